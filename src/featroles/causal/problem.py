"""From a data set to a small search problem: variables, a score and rules."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from featroles.arrays import Bools, Floats, Ints
from featroles.causal.context import previous_rows, values_at
from featroles.causal.hints import hints
from featroles.causal.region import Links, candidate_edges, find_links, grow_region, typical_slope
from featroles.causal.rows import affordable_rows, choose_rows, close_gaps, fill_roughly
from featroles.causal.sampler import MAX_VARIABLES, Rules, Sample, sample_graphs, to_masks
from featroles.causal.scores import FamilyScore
from featroles.causal.shortlist import shortlist
from featroles.causal.variables import encode
from featroles.findings import Name
from featroles.kernels.orders import LARGE_FAMILY
from featroles.table.dataset import Dataset

# Nats that an edge is let off once the order is drawn. Directions rest on the sparsest graph being
# the true one, so they need a firmer price for edges than the detection of a faint edge can bear.
LENIENCY = 2.0
# What an edge of a flexible model must gain for each row beyond its price, and at most in all:
# no such model is exact, and with many rows an edge can pay for itself by patching one.
MISFIT_PER_ROW, MOST_MISFIT = 0.003, 16.0
# Places in the region that seeds cannot take, so that something is left to orient them by.
SPARE = 6

# The z-scores below which a column alone says nothing of the target, and nothing of another seed.
UNLINKED = 2.5, 3.5


@dataclass(frozen=True)
class Problem:
    """Variable 0 is the target, and variable k is the feature column ``region[k - 1]``.

    Context variables come last: each variable's previous value if `lagged`, then the environment.
    """

    region: Ints
    names: tuple[Name, ...]
    tested: Bools
    """For each variable that is no context, whether it is the target or a seed."""
    separated: bool
    """Whether the seeds and hints separate the classes, so that a test could find no more."""
    lagged: bool
    fit: FamilyScore
    rules: Rules
    edge_cost: float
    misfit_cost: float
    untested: Ints
    """For each child, the mask of parents whose link is not one of a seed with the target."""

    def sample(self, rules: Rules, rng: Generator) -> Sample:
        return sample_graphs(self._score, rules, rng, self._leniency)

    def _score(self, children: Ints, parents: Ints) -> Floats:
        prior = self.edge_cost * np.bitwise_count(parents)
        if self.misfit_cost:
            prior += self.misfit_cost * np.bitwise_count(parents & self.untested[children])
        return self.fit(children, parents) - prior

    def _leniency(self, children: Ints, parents: Ints) -> Floats:
        untested = np.bitwise_count(parents & self.untested[children])
        return LENIENCY * np.bitwise_count(parents) + self.misfit_cost / 2 * untested


def set_problem(
    dataset: Dataset, seeds: Ints, effective_rows: float | None, rng: Generator
) -> Problem:
    table, target = dataset.features, dataset.target
    previous = previous_rows(dataset)
    limit = MAX_VARIABLES - (dataset.environment is not None)
    limit //= 1 if previous is None else 2
    seeds = seeds[: limit - SPARE]
    further = hints(dataset, seeds)
    separated = further is not None
    likely = seeds if further is None else np.concatenate([seeds, further])[: limit - SPARE]
    rows, worth = choose_rows(dataset, previous, rng)
    n_rows = table.n_rows if rows is None else len(rows)
    row_weight = worth if effective_rows is None else min(worth, effective_rows / n_rows)

    columns = shortlist(table, target.values, likely, rng)
    values = values_at(dataset, columns, rows)
    labelled = (table.names[j] in table.levels for j in columns.tolist())
    nominal = np.array([target.classes is not None, *labelled])
    gappy = np.isnan(values.sum(axis=1))
    variables = encode(fill_roughly(values, nominal) if gappy.any() else values, nominal)
    links = find_links(variables, row_weight)
    slope_prior = typical_slope(links, n_rows * row_weight)
    core = np.concatenate([[True], np.isin(columns, seeds)])
    near = np.concatenate([[True], np.isin(columns, likely)])
    members = grow_region(links, near, limit, table.n_columns)
    region = columns[members[1:] - 1]
    links, core, near, gappy = links.take(members), core[members], near[members], gappy[members]

    most_rows = affordable_rows(_readers(links, core, variables.n_levels[members], previous))
    thinned = n_rows > most_rows
    if thinned:
        rows = np.sort(rng.choice(n_rows if rows is None else rows, most_rows, replace=False))
        row_weight = min(worth, row_weight * n_rows / most_rows)

    if thinned or gappy.any() or previous is not None or dataset.environment is not None:
        chosen = np.arange(n_rows) if rows is None else rows
        parts = [(values_at(dataset, region, rows), nominal[members])]
        if previous is not None:
            parts.append((values_at(dataset, region, previous[chosen]), nominal[members]))
            if dataset.groups is None:
                # Given the previous row, little dependence between rows is left.
                row_weight = max(row_weight, worth / 2)
        if dataset.environment is not None:
            parts.append((dataset.environment[None, chosen].astype(float), np.array([True])))
        values, nominal = map(np.concatenate, zip(*parts, strict=True))
        values, nominal, kept = close_gaps(values, nominal, rng)
        variables, members = encode(values, nominal), np.arange(len(values))
        row_weight *= kept

    rules = _rules(links, core, near, len(members), previous is not None)
    watched = to_masks(rules.first_guess)
    if dataset.environment is not None:
        watched |= 1 << (len(members) - 1)
    fit = FamilyScore(variables, members, row_weight, watched, slope_prior)
    joint = _act_only_jointly(links, core, fit)
    rules.required[0, joint] = rules.earlier[0, joint] = True
    cost = _edge_cost(table.n_columns)
    if not separated:
        patches = _patches(fit, rules, core, cost)
        rules.candidates[patches] = rules.candidates[:, patches] = False
    names = (target.name, *(table.names[j] for j in region.tolist()))
    misfit = 0.0
    if fit.flexible and 1 in fit.n_levels:
        misfit = min(MISFIT_PER_ROW * fit.n_effective, MOST_MISFIT)
    untested = ~to_masks(rules.first_guess | rules.first_guess.T)
    if np.count_nonzero(core[1:]) >= LARGE_FAMILY:
        # A large first guess is taken whole, so it must not hold the seeds that may be spouses.
        rules.first_guess[0, : len(core)] &= links.marginal[0] >= UNLINKED[0]
        rules.candidates[0, : len(core)] &= near
    lagged = previous is not None
    return Problem(region, names, core, separated, lagged, fit, rules, cost, misfit, untested)


def _readers(links: Links, core: Bools, n_levels: Ints, previous: Ints | None) -> Ints:
    """The number of clear links of each child whose scores read the rows."""
    degrees, n_seeds = links.degrees, np.count_nonzero(core) - 1
    degrees[0] = max(degrees[0], n_seeds) * (1 if previous is None else 2)
    if n_levels[0] > 1 and n_seeds >= LARGE_FAMILY:
        degrees[0] = 0
    return degrees if 1 in n_levels else degrees[:0]


def _edge_cost(n_columns: int) -> float:
    """Minus the log prior odds of an edge. Past 200 columns, they fall faster than their number."""
    width = max(n_columns, 2)
    return float(LENIENCY + 0.6 * np.log(width / 2) + 0.6 * np.log(max(width / 200, 1)))


def _patches(fit: FamilyScore, rules: Rules, core: Bools, edge_cost: float) -> Ints:
    """The variables that improve the target's regression on the seeds, though none is a seed.

    The search is there to find what the seeds mask. What they do not mask, the test has weighed
    with a richer model and turned down. Only a faint gain on a straight fit may yet be real.
    """
    size = len(core)
    others = np.flatnonzero(~core)
    if not fit.flexible or not core[1:].any() or fit.n_levels[:size][core].min() > 1:
        return others[:0]
    seeds = int(to_masks(rules.first_guess[0]))
    scores = fit(np.zeros(len(others) + 1, np.int64), np.append(seeds | 1 << others, seeds))
    straight = fit.n_levels[0] == 1 and fit.is_straight(0, seeds)
    return others[scores[:-1] - scores[-1] > (edge_cost + 4 if straight else 1)]


def _rules(links: Links, core: Bools, near: Bools, n_variables: int, lagged: bool) -> Rules:
    size = len(core)
    candidates, required, earlier, guess = np.zeros((4, n_variables, n_variables), bool)
    within = candidate_edges(links)
    within[0] |= near
    within[:, 0] |= near
    candidates[:size, :size] = within
    candidates[:size, size:] = earlier[:size, size:] = True
    if lagged:
        across = np.eye(size, dtype=bool)
        across[0], across[:, 0] = within[0], within[0]
        candidates[:size, size : 2 * size] = across
    np.fill_diagonal(candidates, False)
    guess[0, 1:size] = core[1:]
    return Rules(candidates, required, earlier, guess)


def _act_only_jointly(links: Links, core: Bools, fit: FamilyScore) -> list[int]:
    """The seeds that are independent of the target and of the seeds linked to it, as in XOR.

    The scores of such a triple tie. The seed is taken for a cause, since the user chose the target
    as the outcome.
    """
    linked = core & (links.marginal[0] >= UNLINKED[0])
    linked[0] = False
    alone = core & ~linked & (links.marginal[:, linked] < UNLINKED[1]).all(axis=1)
    seeds = int(to_masks(core)) - 1
    found = (np.flatnonzero(alone[1:]) + 1).tolist()
    return [k for k in found if fit.gain(0, seeds, k) > 10]
