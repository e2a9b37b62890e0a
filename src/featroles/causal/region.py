"""The few variables worth searching, and the edges worth trying among them."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from featroles.arrays import Bools, Floats, Ints
from featroles.causal.variables import Variables
from featroles.kernels.local_bases import screen_links

# The screen looks at this many rows of a continuous basis: a line and two bends.
SCREENED_BENDS = 3
# The z-score that a link needs, and the most links that forward selection makes.
BAR = 1.8
# The chance that a noise column gets into the region, and a z-score that noise does not reach.
STRAY, BEYOND_DOUBT = 0.02, 4.5
STEPS = 10
# How many variables beyond the likely blanket the region takes.
OUTER = 24
# Each variable's candidate neighbours: its strongest links alone, and in forward selection.
N_MARGINAL, N_SELECTED = 3, 10
MANY_LINKS, SLOPE_RANGE = 20, (0.02, 0.4)


@dataclass(frozen=True)
class Links:
    """Z-scores of dependence between variables, indexed [variable, other]."""

    marginal: Floats
    selected: Floats
    """Zero unless forward selection for the variable took the other."""

    @property
    def degrees(self) -> Ints:
        """How many selected links of each variable are beyond doubt."""
        return (np.maximum(self.selected, self.selected.T) > BEYOND_DOUBT).sum(axis=1)

    def take(self, members: Ints) -> Links:
        pairs = np.ix_(members, members)
        return Links(self.marginal[pairs], self.selected[pairs])


def typical_slope(links: Links, n_rows: float) -> float:
    """The prior variance of a slope: where the clear links are weak, a faint one is credible."""
    clear = links.selected[links.selected > 3]
    if len(clear) < MANY_LINKS:
        return SLOPE_RANGE[1]
    # Back from the z-score to chi-squared on one degree of freedom.
    squared = (np.median(clear) * np.sqrt(2 / 9) + 7 / 9) ** 3
    return float(np.clip(squared / n_rows, *SLOPE_RANGE))


def find_links(variables: Variables, row_weight: float) -> Links:
    sizes = np.diff(variables.starts)
    everyone = np.arange(len(sizes))
    rows, starts = variables.basis_rows(
        everyone, np.where(variables.n_levels > 1, sizes, np.minimum(sizes, SCREENED_BENDS))
    )
    basis = variables.basis if len(rows) == len(variables.basis) else variables.basis[rows]
    n_rows = basis.shape[1]
    gram = (basis @ basis.T).astype(float) / n_rows
    scores = np.zeros((2, len(sizes), len(sizes)))
    screen_links(gram, starts, variables.widths, n_rows * row_weight, BAR, STEPS, scores)
    # Rounded, so that a change of units cannot break a tie another way.
    marginal, selected = np.nan_to_num(scores).round(3)
    return Links(np.maximum(marginal, marginal.T), selected)


def grow_region(links: Links, core: Bools, limit: int, n_columns: int) -> Ints:
    """The `core`, which holds the target as variable 0, and the variables nearest to it."""
    strength = np.maximum(links.selected, links.selected.T)
    # A link costs less the surer it is; one that both ends selected costs less still.
    mutual = np.minimum(links.selected, links.selected.T) > 0
    with np.errstate(divide="ignore"):
        length = np.where(mutual, 1, 1.3) + 8 / np.minimum(strength, 12) ** 2
    strongest = np.argsort(-links.marginal[0], kind="stable")[:N_MARGINAL]
    strongest = strongest[links.marginal[0, strongest] > BAR]
    length[0, strongest] = np.minimum(length[0, strongest], 1.5)
    length[:, ~_connected(links, core, n_columns)] = np.inf
    # Seeds are nearer than any other column can be.
    distance = np.where(core, 0.8, np.inf)
    distance[0] = 0
    for _ in range(4):
        distance = np.minimum(distance, (distance[:, None] + length).min(axis=0))
    size = min(limit, np.count_nonzero(distance < 1.6) + OUTER, np.isfinite(distance).sum())
    tie_break = -1e-6 * links.marginal[0]
    return np.sort(np.argsort(distance + tie_break, kind="stable")[:size])


def _connected(links: Links, core: Bools, n_columns: int) -> Bools:
    """What is joined to the core by links that are beyond chance, given all the columns tried.

    A faint edge is worth believing between columns that belong to one system. With a column that
    may well be noise it is not, so unless most of the table is one system, it stays out.
    """
    strength = np.maximum(links.marginal, np.maximum(links.selected, links.selected.T))
    in_system = np.count_nonzero(links.marginal.max(axis=1) > BEYOND_DOUBT)
    if core[1:].any() and in_system > n_columns / 2:
        return np.ones_like(core)
    joined = core.copy()
    while (outside := n_columns + 1 - np.count_nonzero(joined)) > 0:
        bar = -NormalDist().inv_cdf(STRAY / outside / np.count_nonzero(joined))
        fresh = (strength[joined] > bar).any(axis=0) & ~joined
        if not fresh.any():
            break
        joined |= fresh
    return joined


def candidate_edges(links: Links) -> Bools:
    """A symmetric mask of each variable's strongest links, alone and in company."""
    wanted = _strongest(links.marginal, N_MARGINAL) | _strongest(links.selected, N_SELECTED)
    return wanted | wanted.T


def _strongest(scores: Floats, count: int) -> Bools:
    bar = np.sort(scores, axis=1)[:, -min(count, len(scores))]
    return (scores >= bar[:, None]) & (scores > BAR)
