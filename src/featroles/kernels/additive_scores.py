"""A child's additive least-squares fit on its parents, from mean products alone.

Variable v has the centred, orthonormal basis ``basis[starts[v]:starts[v + 1]]``, whose first
``cores[v]`` rows always enter a model; `gram` holds the mean products of all rows. A curve enters
only where it pays for itself. Scores are in nats.
"""

import math

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.kernels.inner import inner
from featroles.kernels.jit import kernel
from featroles.kernels.vectors import lowest_bit

MAX_TERMS = 192
# A variance below this counts as an exact fit, and a term with less of its own is redundant.
TINY = 1e-6
# The least variance that a discrete child is taken to leave unexplained.
DISCRETE_FLOOR = 0.1
# What a curve, a product or a changing spread costs before its coefficients do.
FEATURE_COST = 3.0
# The chi-squared, beyond chance, from which a parent has a part in the mean.
_ACTIVE = 12.0


@inner
def block_cost(gain: float, size: int) -> float:
    """The cost of `size` coefficients, under the g-prior that suits their gain best."""
    return 0.5 * size * (1 + math.log(max(2 * gain / size, 6.0)))


@inner
def append_term(
    row: int, used: int, first: int, width: int, gram: Floats, terms: Ints, factor: Floats
) -> float:
    """Extend the Cholesky `factor` by one basis row, and return the variance that it explains.

    The responses are rows ``first`` to ``first + width``. Their loadings are kept to the right of
    the factor. A redundant row gets zeros.
    """
    own = gram[row, row]
    for i in range(used):
        value = gram[row, terms[i]]
        for k in range(i):
            value -= factor[used, k] * factor[i, k]
        value *= factor[i, i]
        factor[used, i] = value
        own -= value * value
    # The diagonal holds reciprocals.
    factor[used, used] = 1 / math.sqrt(own) if own > TINY else 0.0
    terms[used] = row
    explained = 0.0
    for response in range(width):
        value = gram[row, first + response]
        for i in range(used):
            value -= factor[used, i] * factor[i, MAX_TERMS + response]
        value *= factor[used, used]
        factor[used, MAX_TERMS + response] = value
        explained += value * value
    return explained


@inner
def fit_additive(
    child: int,
    mask: int,
    gram: Floats,
    starts: Ints,
    cores: Ints,
    n_levels: Ints,
    n_effective: float,
    slope_cost: float,
    curves: bool,
    terms: Ints,
    owners: Ints,
    factor: Floats,
) -> tuple[int, float, float]:
    """Fill `factor`, with each term's basis row in `terms` and its parent in `owners`.

    Returns the number of terms, the unexplained variance of an average response, and the cost.
    """
    first, width = starts[child], max(n_levels[child] - 1, 1)
    used, left, cost, scale = int(np.int64(0)), 1.0, 0.0, 0.5 * n_effective * width
    floor = DISCRETE_FLOOR if n_levels[child] > 1 else TINY
    for stage in range(2 if curves else 1):
        rest = mask
        while rest:
            parent = lowest_bit(np.uint64(rest))
            rest &= rest - 1
            core_end = starts[parent] + cores[parent]
            begin = core_end if stage else starts[parent]
            end = min(starts[parent + 1] if stage else core_end, begin + MAX_TERMS - used)
            trial, best, kept, kept_left, paid = left, 0.0, 0, left, 0.0
            for size in range(1, end - begin + 1):
                row, place = begin + size - 1, used + size - 1
                added = append_term(row, place, first, width, gram, terms, factor)
                trial = max(trial - added / width, floor)
                if stage or size == end - begin:
                    gain = scale * math.log(left / trial)
                    if stage:
                        price = FEATURE_COST + block_cost(gain, size * width)
                    elif size * width > 1:
                        price = slope_cost + block_cost(gain, size * width - 1)
                    else:
                        price = slope_cost
                    if not stage or gain - price > best:
                        best, kept, kept_left, paid = gain - price, size, trial, price
            for i in range(used, used + kept):
                owners[i] = parent
            used, left, cost = used + kept, kept_left, cost + paid
    return used, left, cost


@inner
def _active_parents(
    used: int, width: int, owners: Ints, factor: Floats, bar: float, column: Floats, gains: Floats
) -> int:
    """The parents whose terms, each given the rest, explain clearly more than chance, `bar`."""
    for i in range(used):
        gains[owners[i]] = 0.0
    active = 0
    for i in range(used):
        # Column i of the factor's inverse.
        column[i] = factor[i, i]
        length = column[i] ** 2 + 1e-30
        for k in range(i + 1, used):
            value = 0.0
            for j in range(i, k):
                value -= factor[k, j] * column[j]
            column[k] = value * factor[k, k]
            length += column[k] ** 2
        for response in range(width):
            slope = 0.0
            for k in range(i, used):
                slope += column[k] * factor[k, MAX_TERMS + response]
            gains[owners[i]] += slope * slope / length / bar - 1.5
        # Terms that others make redundant hide each other's worth.
        if gains[owners[i]] > _ACTIVE or length > 1e3:
            active |= 1 << owners[i]
    return active


@kernel
def additive_scores(
    children: Ints,
    masks: Ints,
    gram: Floats,
    starts: Ints,
    cores: Ints,
    n_levels: Ints,
    n_effective: float,
    slope_cost: float,
    curves: bool,
    factor: Floats,
    active: Ints,
    out: Floats,
) -> None:
    """Write each family's score to `out`, as if every child were Gaussian.

    With `curves`, `active` gets the parents that have a part in the mean. `factor` is a work area
    of ``MAX_TERMS + 1`` rows, and ``MAX_TERMS`` columns more than any child has responses.
    """
    terms, owners = np.empty(MAX_TERMS, np.int64), np.empty(MAX_TERMS, np.int64)
    column, gains = np.empty(MAX_TERMS), np.empty(64)
    model = (gram, starts, cores, n_levels, n_effective, slope_cost, curves)
    for family in range(len(children)):
        child = children[family]
        width = max(n_levels[child] - 1, 1)
        used, left, cost = fit_additive(child, masks[family], *model, terms, owners, factor)
        out[family] = -0.5 * n_effective * width * math.log(left) - cost
        if curves:
            bar = left / n_effective
            active[family] = _active_parents(used, width, owners, factor, bar, column, gains)
