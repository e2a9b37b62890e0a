"""The graph around the target, averaged over the graphs that fit the data."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from featroles.arrays import Bools, Floats, Ints, Positions
from featroles.causal.constraints import conflicts, constrains, obey, turned_round
from featroles.causal.evidence import RELIABILITY, Evidence, weigh_evidence
from featroles.causal.knowledge import Knowledge
from featroles.causal.problem import Problem, set_problem
from featroles.causal.sampler import Rules, to_masks
from featroles.causal.trust import Trust
from featroles.findings import Finding, Name
from featroles.table.dataset import Dataset

# No column joins the blanket with a lower probability than this.
LEAST_CHANCE = 0.15
# The share of one column that another must explain to be a possible substitute.
REPEATS = 0.8
_MISFIT = (
    "No simple causal graph fits the columns near the target, which points to hidden causes or "
    "coarse measurements. Only the strongest links are given a direction."
)


@dataclass(frozen=True)
class Neighbourhood:
    """Probabilities have one entry for each feature column; other arrays hold positions."""

    p_blanket: Floats
    p_cause: Floats
    p_effect: Floats
    p_spouse: Floats
    blanket: Ints
    region: Ints
    """The columns that were searched. Node 0 of `dags` is the target; node k is `region[k - 1]`."""
    dags: Bools
    """Equally likely graphs: ``dags[draw, parent, child]``."""
    evidence: Mapping[int, Evidence]
    """What the role of each column of the region rests on; empty without `orient`."""
    findings: tuple[Finding, ...]
    misfitted: bool = False
    """Whether the data reject the graphs' assumptions; always false without `orient`."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False


def neighbourhood(
    dataset: Dataset,
    seeds: Positions,
    *,
    knowledge: Knowledge | None = None,
    seed: int = 0,
    orient: bool = True,
    effective_rows: float | None = None,
) -> Neighbourhood:
    """Search the graphs on the target, the `seeds` and the columns near them.

    `seeds` are the positions of columns known to bear on the target, strongest first.
    `effective_rows` is the number of independent rows that dependent ones are worth. Without
    `orient` the blanket is the same, but no evidence on direction is weighed.

    Where a regression on the seeds is clearly improved by another column, the test that chose them
    is trusted: the column is taken to patch the regression's misfit, and is left out.
    """
    table, knowledge = dataset.features, knowledge or Knowledge()
    stated = knowledge.with_blocks(knowledge.causes + knowledge.effects)
    known = sorted(table.positions[name] for name in stated if name in table.positions)
    core = np.array(list(dict.fromkeys([*known, *map(int, seeds)])), dtype=np.intp)
    rng = np.random.default_rng(seed)
    problem = set_problem(dataset, core, effective_rows, rng)
    rules = obey(problem.rules, knowledge, problem.names)
    sample = problem.sample(rules, rng)
    size = len(problem.names)
    dags = np.ascontiguousarray(sample.graphs[:, :size, :size])
    held = _roles_held(dags)
    shares: Floats = held.mean(axis=1)
    within = held.any(axis=0)
    p_blanket, roles = np.zeros(table.n_columns), np.zeros((3, table.n_columns))
    p_blanket[problem.region] = within.mean(axis=0)[1:]
    left_out = np.setdiff1d(core, problem.region)
    p_blanket[left_out], roles[:, left_out] = 1, 1 / 3
    trust = Trust(problem, sample.graphs, within.mean(axis=0))
    evidence: dict[int, Evidence] = {}
    findings = []
    if orient:
        if problem.lagged:
            shares = _with_lagged_links(sample.graphs, shares, rules)
        by_node, shares = weigh_evidence(trust, rules, shares)
        evidence = {int(problem.region[k - 1]): found for k, found in by_node.items()}
        evidence |= dict.fromkeys(left_out.tolist(), Evidence("unsearched"))
        if constrains(knowledge):
            free = problem.sample(problem.rules, rng).graphs[:, :size, :size]
            findings += conflicts(knowledge, problem.names, rules, free.mean(axis=0))
            for k in turned_round(rules, dags.mean(axis=0), free.mean(axis=0)):
                shares[:2, k] = shares[:2, k].mean()
                evidence[int(problem.region[k - 1])] = Evidence("disputed")
        if len(left_out) or sample.cut_short:
            findings.append(_search_limit([table.names[j] for j in left_out]))
        if trust.is_misfitted and len(core):
            findings.append(Finding("causal-misfit", [], _MISFIT))
    roles[:, problem.region] = shares[:, 1:]
    blanket = np.union1d(core, problem.region[_chosen(trust, dags, held)])
    cause, effect, spouse = roles * RELIABILITY
    return Neighbourhood(
        p_blanket,
        cause,
        effect,
        spouse,
        blanket,
        problem.region,
        dags,
        evidence,
        tuple(findings),
        orient and trust.is_misfitted,
    )


def _chosen(trust: Trust, dags: Bools, held: Bools) -> Bools:
    """Which columns of the region belong in the blanket. `held` is from `_roles_held`."""
    problem, within = trust.problem, held[0] | held[1] | held[2]
    sure = problem.tested[1:]
    # A test on separated classes is no authority.
    defers = sure.any() and not problem.separated
    if defers and problem.misfit_cost and _seeds_interact(problem):
        # A noisy copy of a signal that is no sum passes for a neighbour, since no local model fits
        # the signal. So only the other parents of tested effects may join.
        shares_effect = (dags & (dags[:, 0] & problem.tested)[:, None]).any(axis=2)
        within &= problem.tested | (held[2] & shares_effect)
    chosen = best_blanket(within[:, 1:], sure, problem.fit.overlaps(len(sure) + 1)[1:, 1:])
    return sure if defers and (chosen & ~sure).any() and not trust.may_overrule_test else chosen


def _seeds_interact(problem: Problem) -> bool:
    seeds = int(to_masks(problem.tested)) - 1
    return bool(problem.rules.required[0].any()) or problem.fit.interact(0, seeds)


def _roles_held(dags: Bools) -> Bools:
    """Shape (3, draws, nodes): whether a node is a cause, an effect and a spouse."""
    cause, effect = dags[:, :, 0], dags[:, 0]
    spouse = (dags & effect[:, None]).any(axis=2) & ~cause & ~effect
    spouse[:, 0] = False
    return np.stack([cause, effect, spouse])


def best_blanket(within: Bools, sure: Bools, overlaps: Floats) -> Bools:
    """The set that holds `sure` and has the best expected F1 against the sampled blankets.

    `within` has shape (draws, columns). A column that largely repeats a sure one counts only in
    draws that need both: otherwise it is a substitute.
    """
    repeats = (overlaps > REPEATS) & sure
    needed = within & ~(~within @ repeats.T)
    chances = np.where(sure, 2, needed.mean(axis=0))
    ranking = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances >= LEAST_CHANCE)]
    chosen = sure.copy()
    if len(ranking):
        hits = (needed | sure)[:, ranking].cumsum(axis=1)
        sizes = (within | sure).sum(axis=1)[:, None] + np.arange(1, len(ranking) + 1)
        chosen[ranking[: (hits / sizes).mean(axis=0).argmax() + 1]] = True
    return chosen


def _with_lagged_links(graphs: Bools, shares: Floats, rules: Rules) -> Floats:
    """A column whose previous value drives the target is a cause; the reverse is an effect.

    A link within the row takes precedence, and feedback counts half each way.
    """
    size = shares.shape[1]
    free = ~graphs[:, :size, 0] & ~graphs[:, 0, :size]
    leads = graphs[:, size : 2 * size, 0] & free & rules.candidates[0, :size]
    follows = graphs[:, size, :size] & free & rules.candidates[:size, 0]
    added = np.stack([leads * (1 - follows / 2), follows * (1 - leads / 2)]).mean(axis=1)
    return np.vstack([shares[:2] + added, np.minimum(shares[2], 1 - (shares[:2] + added).sum(0))])


def _search_limit(left_out: list[Name]) -> Finding:
    if left_out:
        message = (
            f"The blanket is too large for one causal search, so its {len(left_out)} weakest "
            "columns are called neighbours without one."
        )
    else:
        message = (
            "The columns near the target are so densely linked that the causal search stopped at "
            "its limit. Treat the roles as a first guess."
        )
    return Finding("search-limit", left_out, message)
