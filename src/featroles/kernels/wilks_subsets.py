"""Wilks' test over the subsets of a pool."""

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.kernels.jit import kernel
from featroles.kernels.partial_correlation import wilks_scan
from featroles.kernels.subsets import contains, first_subset, next_subset


@kernel
def _append(places: Ints, count: int, starts: Ints, variable: int) -> int:
    for column in range(starts[variable], starts[variable + 1]):
        places[count] = column
        count += 1
    return count


@kernel
def separate_blocks(
    correlations: Floats,
    own: Floats,
    starts: Ints,
    n_rows: int,
    n_given: int,
    pool: Ints,
    smallest: int,
    candidates: Ints,
    log_alpha: float,
    log_p: Floats,
    subsets: Ints,
) -> None:
    """Fill `log_p` (all NaN at first) and `subsets` (all -1) as `SubsetTest.separate` describes.

    The variables are the given ones, the target, the pool and the candidates; variable v has the
    columns ``starts[v]:starts[v + 1]`` of `correlations`, whose rows stop before the candidates.
    `own` has a row for each column, as in `wilks_scan`.
    """
    largest, first_candidate = subsets.shape[1], n_given + 1 + len(pool)
    chosen, members = np.empty(largest, np.int64), np.empty(largest, np.int64)
    places = np.empty(starts[-1], np.int64)
    asked, widths = np.empty(len(candidates), np.int64), np.empty(len(candidates), np.int64)
    found = np.empty(len(candidates))
    n_open = len(candidates)
    size = first_subset(chosen, smallest, largest, pool, members)
    while size >= 0 and n_open:
        n_fixed = int(np.int64(0))
        for v in range(n_given + size):
            variable = v if v < n_given else n_given + 1 + chosen[v - n_given]
            n_fixed = _append(places, n_fixed, starts, variable)
        n_conditions = n_fixed
        n_places = n_fixed = _append(places, n_fixed, starts, n_given)
        n_asked = 0
        for c in range(len(candidates)):
            if not (log_p[c] > log_alpha or contains(members, size, candidates[c])):
                stop = _append(places, n_places, starts, first_candidate + c)
                asked[n_asked], widths[n_asked], found[n_asked] = c, stop - n_places, np.nan
                n_places, n_asked = stop, n_asked + 1
        cross, blocks = np.empty((n_fixed, n_places)), np.empty((n_places - n_fixed, own.shape[1]))
        for i in range(n_fixed):
            for j in range(n_places):
                cross[i, j] = correlations[places[i], places[j]]
        for i in range(len(blocks)):
            for j in range(own.shape[1]):
                blocks[i, j] = own[places[n_fixed + i], j]
        wilks_scan(cross, blocks, widths[:n_asked], n_conditions, n_rows, found[:n_asked])
        for i in range(n_asked):
            c = asked[i]
            if found[i] == found[i] and not found[i] <= log_p[c]:
                log_p[c] = found[i]
                for k in range(size):
                    subsets[c, k] = members[k]
                n_open -= found[i] > log_alpha
        size = next_subset(chosen, size, largest, pool, members)
