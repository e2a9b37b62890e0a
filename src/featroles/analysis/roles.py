"""Causes, effects, neighbours and spouses: a verdict and a reason for each blanket column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from featroles.analysis.record import Edge
from featroles.arrays import Floats, Positions
from featroles.causal.evidence import SURE, Evidence
from featroles.causal.knowledge import Knowledge
from featroles.causal.neighbourhood import Neighbourhood
from featroles.findings import Finding, Name
from featroles.table.dataset import Dataset

_DIRECTED = {
    "chain": "the other direction would contradict the independences around it",
    "asymmetry": "the link has a simple form with independent noise in this direction only",
    "tables": "the probability tables around it are simpler in this direction",
    "environment": "the differences between the environments fit this direction only",
    "time": "the previous row's values fit this direction only",
    "joint": "alone it says nothing of {target}, yet it does together with other columns",
    "knowledge": "this follows from what you stated",
}
_DOUBTED = {
    "faint": "on evidence so slight that such arrows are often wrong",
    "disputed": "only under what you stated; without that they point the other way",
    "misfit": "the columns around it show signs of hidden causes or of models that do not fit",
}
_HIDDEN = {
    "two-colliders": "neither passes the influence of its own causes on to the other",
    "factor": "{target}, it and {others} correlate as measures of one quantity do",
    "dependent-noise": "the noise in their link is not independent in either direction",
}


@dataclass(frozen=True)
class Roles:
    """The four lists split the blanket, and keep its order."""

    causes: list[Name]
    effects: list[Name]
    neighbours: list[Name]
    spouses: list[Name]
    role: Mapping[Name, str]
    """ "cause", "effect", "neighbour" or "spouse", for each blanket column."""
    reasons: Mapping[Name, str]
    """A sentence of evidence for each blanket column."""
    p_cause: Floats
    """One entry for each feature column."""
    edges: list[Edge]
    findings: list[Finding]


def assign_roles(
    dataset: Dataset, found: Neighbourhood, blanket: Positions, knowledge: Knowledge | None = None
) -> Roles:
    """Roles for the columns at the positions `blanket`, from the search that gave `found`."""
    knowledge = knowledge or Knowledge()
    table, target = dataset.features, dataset.target.name
    shares = np.stack([found.p_cause, found.p_effect, found.p_spouse])
    evidence = dict(found.evidence)

    def positions(names: Sequence[Name]) -> list[int]:
        wanted = knowledge.with_blocks(names)
        return sorted(table.positions[name] for name in wanted if name in table.positions)

    for block in knowledge.blocks:
        if members := positions(block):
            # A block is adjacent to the target if any member is.
            weights = shares[:, members].T @ [1, 1, 0.5]
            leader = members[int(weights.argmax())]
            shares[:, members] = shares[:, [leader]]
            evidence |= dict.fromkeys(members, evidence.get(leader, Evidence("unlinked")))
    tier = knowledge.tier_numbers()
    if target in tier:
        shares[0, positions([name for name in tier if tier[name] > tier[target]])] = 0
        shares[1, positions([name for name in tier if tier[name] < tier[target]])] = 0
    shares[0, positions(knowledge.not_causes)] = 0
    for row, names in enumerate((knowledge.causes, knowledge.effects)):
        shares[:, positions(names)] = np.eye(3)[:, [row]]
        evidence |= dict.fromkeys(positions(names), Evidence("knowledge"))

    role, reasons, hidden = {}, {}, []
    for j in map(int, blanket):
        name, why = table.names[j], evidence.get(j, Evidence("unlinked"))
        role[name] = _role(*shares[:, j])
        reasons[name] = _reason(role[name], why, target)
        if why.is_hidden_cause and role[name] == "neighbour":
            hidden.append(name)
    findings = list(found.findings)
    if hidden:
        message = (
            f"The data point to a cause outside the table that drives both {target!r} and "
            f"{_listed(hidden)}. Changing one of them may leave {target!r} as it is."
        )
        findings.append(Finding("hidden-cause", hidden, message))
    nodes = [target, *(table.names[j] for j in found.region)]
    causes, effects, neighbours, spouses = (
        [name for name in role if role[name] == kind]
        for kind in ("cause", "effect", "neighbour", "spouse")
    )
    edges = _edges(nodes, found, role, hidden)
    p_cause = shares[0]
    p_cause.flags.writeable = False
    return Roles(causes, effects, neighbours, spouses, role, reasons, p_cause, edges, findings)


def _role(cause: float, effect: float, spouse: float) -> str:
    if max(cause, effect) >= SURE:
        return "cause" if cause > effect else "effect"
    return "spouse" if spouse > max(cause + effect, 0.1) else "neighbour"


def _reason(role: str, why: Evidence, target: Name) -> str:
    words = {"target": repr(target), "others": _listed(why.others)}
    if role == "spouse":
        shared = words["others"] if why.kind == "spouse" and why.others else "another column"
        return f"Spouse: it and {target!r} both bear on {shared}."
    if role == "neighbour":
        if why.is_hidden_cause:
            sign = _HIDDEN[why.kind].format(**words)
            return f"Neighbour, probably through a hidden common cause: {sign}."
        if why.kind in _DOUBTED:
            return f"Neighbour: the best graphs give it a direction, but {_DOUBTED[why.kind]}."
        if why.kind == "unsearched":
            return "Neighbour: the blanket is too large for its direction to be searched."
        if why.kind in ("unlinked", "spouse"):
            return f"Neighbour: it informs on {target!r}, but the causal search cannot place it."
        return f"Neighbour: linked to {target!r}, but the data do not settle the direction."
    if why.kind == "collider" and role == "cause":
        ground = "its link and that of {others} meet at {target} as those of separate causes do"
    elif why.kind == "collider":
        ground = "{target} and {others} meet in it as separate causes do"
    else:
        ground = _DIRECTED.get(why.kind, "most of the graphs that fit the data say so")
    return f"{role.capitalize()}: {ground.format(**words)}."


def _listed(names: Sequence[Name], most: int = 3) -> str:
    shown = [repr(name) for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most} more")
    return " and ".join([", ".join(shown[:-1]), shown[-1]] if len(shown) > 1 else shown)


def _edges(
    nodes: list[Name], found: Neighbourhood, role: Mapping[Name, str], hidden: list[Name]
) -> list[Edge]:
    """The links among the target and its blanket."""
    target, edges, mean = nodes[0], [], found.dags.mean(axis=0)
    for name, kind in role.items():
        if kind == "neighbour":
            edges.append(Edge(name, target, "hidden" if name in hidden else "undirected"))
        elif kind != "spouse":
            edges.append(Edge(*((name, target) if kind == "cause" else (target, name)), "directed"))
    reaches = np.eye(len(nodes), dtype=bool)

    def join(tail: int, head: int) -> None:
        reaches[...] |= np.outer(reaches[:, tail], reaches[head])

    for k, name in enumerate(nodes):
        if role.get(name) in ("cause", "effect"):
            join(*((k, 0) if role[name] == "cause" else (0, k)))
    shown = np.array([name in role for name in nodes])
    linked = np.argwhere(np.triu(mean + mean.T >= 0.5) & shown & shown[:, None]).tolist()
    pairs = [(a, b) if mean[a, b] >= mean[b, a] else (b, a) for a, b in linked]
    for tail, head in sorted(pairs, key=lambda pair: -mean[pair]):
        doubted = found.misfitted or (nodes[tail] in hidden and role[nodes[head]] != "effect")
        directed = mean[tail, head] >= 0.9 and not doubted and not reaches[head, tail]
        if directed:
            join(tail, head)
        edges.append(Edge(nodes[tail], nodes[head], "directed" if directed else "undirected"))
    return edges
