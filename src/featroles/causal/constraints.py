"""Knowledge, as rules for the search and as claims to check."""

from collections.abc import Sequence

import numpy as np

from featroles.arrays import Bools, Floats
from featroles.causal.knowledge import Knowledge
from featroles.causal.sampler import Rules
from featroles.findings import Finding, Name

# How sure the data must be to contradict the user.
SURE = 0.9


def obey(rules: Rules, knowledge: Knowledge, names: Sequence[Name]) -> Rules:
    """`rules`, overruled by `knowledge`. `names` are the first variables', from the target on."""
    if not constrains(knowledge):
        return rules

    def among(listed: Sequence[Name]) -> Bools:
        wanted = knowledge.with_blocks(listed)
        flags = np.zeros(len(rules.candidates), bool)
        flags[: len(names)] = [name in wanted for name in names]
        return flags

    required = np.zeros_like(rules.required)
    required[0], required[:, 0] = among(knowledge.causes), among(knowledge.effects)
    numbers = knowledge.tier_numbers()
    tiers = np.full(len(required), np.nan)
    tiers[: len(names)] = [numbers.get(name, np.nan) for name in names]
    earlier = closure(required | (tiers[:, None] > tiers))
    banned = earlier.T.copy()
    banned[0] |= among(knowledge.not_causes)
    required |= rules.required & ~banned
    earlier = closure(earlier | (rules.earlier & ~banned))
    candidates = (rules.candidates | required) & ~banned & ~earlier.T
    return Rules(candidates, required, earlier, rules.first_guess)


def constrains(knowledge: Knowledge) -> bool:
    return bool(knowledge.causes or knowledge.effects or knowledge.not_causes or knowledge.tiers)


def conflicts(
    knowledge: Knowledge, names: Sequence[Name], rules: Rules, free: Floats
) -> list[Finding]:
    """Where the data contradict `knowledge`, which made `rules`.

    ``free[tail, head]`` is each edge's probability when the knowledge is ignored.
    """
    found = []

    def report(nodes: Sequence[int], claim: str, data: str) -> None:
        message = f"You stated that {claim}, but {data}. The analysis follows your statement."
        found.append(Finding("knowledge-conflict", [names[k] for k in nodes if k], message))

    reversed_edges = (free >= SURE) & rules.earlier[: len(names), : len(names)]
    for k, name in enumerate(names):
        for listed, role, opposite in (
            (knowledge.causes, "a direct cause", (0, k)),
            (knowledge.effects, "a direct effect", (k, 0)),
        ):
            if name not in listed:
                continue
            claim = f"{name!r} is {role} of {names[0]!r}"
            block = [j for j, other in enumerate(names) if other in knowledge.with_blocks([name])]
            if reversed_edges[opposite]:
                report([k], claim, "the data point the other way")
                reversed_edges[opposite] = False
            elif (free[block, 0] + free[0, block]).max() <= 1 - SURE:
                report([k], claim, "the data show no direct link (it may be too weak to see)")
        if name in knowledge.not_causes and free[k, 0] >= SURE:
            report([k], f"{name!r} is not a cause of {names[0]!r}", "the data point to it as one")
            reversed_edges[k, 0] = False
    for tail, head in np.argwhere(reversed_edges).tolist():
        claim = f"{names[head]!r} comes before {names[tail]!r}"
        report([head, tail], claim, f"the data point to {names[tail]!r} causing it")
    return found


def turned_round(rules: Rules, obeyed: Floats, free: Floats) -> list[int]:
    """Neighbours of the target whose arrow turns only to suit a statement about other columns.

    `obeyed` and `free` hold each edge's probability, with and without the knowledge.
    """
    size = len(free)
    is_turned = (free >= SURE) & (obeyed.T > 0.5) & ~rules.earlier[:size, :size]
    is_turned &= rules.candidates[:size, :size].T
    return np.flatnonzero(is_turned[0] | is_turned[:, 0]).tolist()


def closure(relation: Bools) -> Bools:
    """The transitive closure of a square boolean array."""
    relation = relation.copy()
    for middle in np.flatnonzero(relation.any(axis=0) & relation.any(axis=1)):
        relation |= np.outer(relation[:, middle], relation[middle])
    return relation
