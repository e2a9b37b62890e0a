"""The marginal likelihood of a discrete child's probability table."""

import math

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.kernels.bits import Bits
from featroles.kernels.inner import inner
from featroles.kernels.jit import kernel
from featroles.kernels.vectors import count_both, lowest_bit, split_set

# Counts below this have their log gamma terms remembered.
REMEMBERED = 48


@inner
def _log_gamma(x: float) -> float:
    if x < 4:
        return math.lgamma(x)
    return (x - 0.5) * math.log(x) - x + 0.9189385332046727 + 1 / (12 * x)


@kernel
def table_scores(
    children: Ints,
    masks: Ints,
    planes: Bits,
    starts: Ints,
    counts: Ints,
    priors: Floats,
    log_weights: Floats,
    row_weight: float,
    terms: Floats,
    cells: Bits,
    n_free: Ints,
    out: Floats,
) -> None:
    """Each family's log marginal likelihood under a mixture of Dirichlet priors.

    Variable v has one bit set for each level in ``planes[starts[v]:starts[v + 1] - 1]``, and then
    the set of all rows; a continuous variable has none. `counts` holds their sizes, and
    ``priors[plane]`` their pseudo-counts under each prior. `terms` is a memo, zero at first. A
    family gets minus infinity if it is not all discrete, or fills more parent cells than `cells`.
    `n_free` gets the number of probabilities in the cells that it fills.
    """
    n_priors = priors.shape[1]
    sizes = np.empty(len(cells), np.int64)
    sums = np.empty(n_priors)
    for family in range(len(children)):
        first, whole = starts[children[family]], starts[children[family] + 1] - 1
        out[family] = -math.inf
        if whole < first:
            continue
        for word in range(cells.shape[1]):
            cells[0, word] = planes[whole, word]
        sizes[0], used, rest = counts[whole], 1, masks[family]
        while rest and used:
            parent = lowest_bit(np.uint64(rest))
            rest &= rest - 1
            n_levels = starts[parent + 1] - starts[parent] - 1
            if n_levels < 0:
                used = 0
            for cell in range(used):
                if used + n_levels > len(cells):
                    used = 0
                    break
                for plane in range(starts[parent], starts[parent] + n_levels - 1):
                    if sizes[cell] == 1:
                        break
                    moved = split_set(cells, cell, used, planes, plane)
                    if moved == sizes[cell]:
                        for word in range(cells.shape[1]):
                            cells[cell, word] = cells[used, word]
                        break
                    if moved:
                        sizes[cell] -= moved
                        sizes[used] = moved
                        used += 1
        if not used:
            continue
        n_free[family] = used * (whole - first - 1)
        for k in range(n_priors):
            sums[k] = log_weights[k]
        for cell in range(used):
            left = sizes[cell]
            for plane in range(first, whole + 1):
                sign = 1.0
                if plane == whole:
                    count, sign = sizes[cell], -1.0
                elif plane == whole - 1 or not left:
                    count = left
                else:
                    count = count_both(cells, cell, planes, plane)
                left -= count
                if not count:
                    continue
                if terms[plane, 0, 0] == 0:
                    for k in range(n_priors):
                        terms[plane, 0, k] = math.lgamma(priors[plane, k]) + 1e-300
                line = min(count, REMEMBERED)
                if line == REMEMBERED or terms[plane, line, 0] == 0:
                    for k in range(n_priors):
                        grown = _log_gamma(priors[plane, k] + row_weight * count)
                        terms[plane, line, k] = grown - terms[plane, 0, k]
                for k in range(n_priors):
                    sums[k] += sign * terms[plane, line, k]
        top, total = -math.inf, 0.0
        for k in range(n_priors):
            top = max(top, sums[k])
        for k in range(n_priors):
            total += math.exp(sums[k] - top)
        out[family] = top + math.log(total)
