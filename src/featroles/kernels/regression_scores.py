"""The penalised likelihood of a child under a flexible regression on its parents.

The additive mean gets products of parents where they pay for themselves. A continuous child then
gets a spread that depends on its parents and a free noise density, without which a linear model
with non-Gaussian noise would fit better backwards. A discrete child gets a free link.

The arrays are those of `additive_scores`. `basis` and `gram` end in `SCRATCH` rows for products.
"""

import math

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.kernels.additive_scores import (
    DISCRETE_FLOOR,
    FEATURE_COST,
    MAX_TERMS,
    TINY,
    append_term,
    block_cost,
    fit_additive,
)
from featroles.kernels.inner import inner
from featroles.kernels.jit import kernel
from featroles.kernels.noise_models import (
    DENSITY_BINS,
    SHARP_ROWS,
    histograms,
    information,
    mean_product,
    negentropy,
    spread_gain,
)
from featroles.kernels.vectors import lowest_bit, popcount

SCRATCH = 16
_MAX_PARENTS_FOR_PRODUCTS = 10
_LINK_BINS = 32
# What a free density or link must gain before it counts: more than chance gives it.
_SHAPE_COST, _SHARP_SHAPE_COST = 10.0, 18.0
_LINK_COST = 5.0
# The most negentropy that the bins alone give a Gaussian.
_BINNING_BIAS = 0.0015


@inner
def write_fit(
    direction: Floats,
    width: int,
    used: int,
    basis: Floats,
    terms: Ints,
    factor: Floats,
    out: Floats,
) -> None:
    """Write the least-squares fit of one combination of the responses to `out`."""
    slopes = factor[MAX_TERMS]
    for row in range(len(out)):
        out[row] = 0
    for i in range(used - 1, -1, -1):
        value = 0.0
        for response in range(width):
            value += direction[response] * factor[i, MAX_TERMS + response]
        for k in range(i + 1, used):
            value -= factor[k, i] * slopes[k]
        slopes[i] = value * factor[i, i]
        slope, values = np.float32(slopes[i]), basis[terms[i]]
        for row in range(len(out)):
            out[row] += slope * values[row]


@inner
def _turn_to_best(direction: Floats, turned: Floats, width: int, used: int, factor: Floats) -> None:
    """Power iteration, to the combination of the responses that is best explained."""
    for _ in range(12 if width > 1 else 0):
        for response in range(width):
            turned[response] = 1e-9 * direction[response]
        for i in range(used):
            loading = 0.0
            for response in range(width):
                loading += direction[response] * factor[i, MAX_TERMS + response]
            for response in range(width):
                turned[response] += loading * factor[i, MAX_TERMS + response]
        length = 0.0
        for response in range(width):
            length += turned[response] ** 2
        for response in range(width):
            direction[response] = turned[response] / math.sqrt(length)


@inner
def _best_pair(
    mask: int, tried: int, basis: Floats, starts: Ints, residuals: Floats, row_weight: float
) -> tuple[int, int, int]:
    """The two parents whose product best explains `residuals` (-1 if none), and their bit."""
    best, one, other, found = 2 * FEATURE_COST, -1, -1, 0
    pair, later = 1, mask
    while later:
        i = lowest_bit(np.uint64(later))
        later &= later - 1
        earlier = mask & ((1 << i) - 1)
        while earlier:
            k = lowest_bit(np.uint64(earlier))
            earlier &= earlier - 1
            if not tried & pair:
                a, b = basis[starts[i]], basis[starts[k]]
                total, square = np.float32(0), np.float32(1e-20)
                for row in range(len(residuals)):
                    value = a[row] * b[row] * residuals[row]
                    total += value
                    square += value * value
                gain = float(0.5 * total * total / square * row_weight)
                if gain > best:
                    best, one, other, found = gain, i, k, pair
            pair <<= 1
    return one, other, found


@inner
def _multiply(
    i: int, j: int, product: int, least: float, basis: Floats, gram: Floats, residuals: Floats
) -> bool:
    """Write the centred product of two basis rows; say whether it explains a variance `least`."""
    values, a, b, mean = basis[product], basis[i], basis[j], np.float32(gram[i, j])
    for row in range(len(values)):
        values[row] = a[row] * b[row] - mean
    return mean_product(values, residuals) ** 2 >= least * mean_product(values, values)


@inner
def _append_product(
    product: int,
    used: int,
    first: int,
    width: int,
    basis: Floats,
    gram: Floats,
    terms: Ints,
    factor: Floats,
) -> float:
    """`append_term` for a row that is not yet in `gram`."""
    terms[used] = product
    for t in range(used + 1 + width):
        term = terms[t] if t <= used else first + t - used - 1
        gram[product, term] = mean_product(basis[product], basis[term])
    return append_term(product, used, first, width, gram, terms, factor)


@kernel
def regression_scores(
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
    basis: Floats,
    codes: Ints,
    work: Floats,
    out: Floats,
) -> None:
    """Write each family's score to `out`. Without `curves`, means are linear.

    `codes` (variables, rows) holds the levels of discrete variables, and zeros for the others,
    whose `n_levels` is 1. The last child's residuals stay in ``work[3]``, and divided by their
    spread in ``work[0]``.
    """
    n_rows, most_levels = basis.shape[1], factor.shape[1] - MAX_TERMS
    terms, owners = np.empty(MAX_TERMS, np.int64), np.empty(MAX_TERMS, np.int64)
    direction, turned = np.empty(most_levels), np.empty(most_levels)
    counts, density = np.empty((most_levels, _LINK_BINS)), np.empty((1, DENSITY_BINS))
    model = (gram, starts, cores, n_levels, n_effective, slope_cost, curves)
    fitted, spare, row_weight = work[0], work[1], n_effective / n_rows
    # Not a literal, for which numba would compile the callees a second time.
    zero = int(np.int64(0))
    for family in range(len(children)):
        child, mask = children[family], masks[family]
        first, discrete, width = starts[child], n_levels[child] > 1, max(n_levels[child] - 1, 1)
        scale, floor = 0.5 * n_effective * width, DISCRETE_FLOOR if discrete else TINY
        used, left, cost = fit_additive(child, mask, *model, terms, owners, factor)

        for response in range(width):
            direction[response] = 1 / math.sqrt(width) + 0.01 * response
        product_row, tried = len(basis) - SCRATCH, zero
        multiplies = curves and popcount(np.uint64(mask)) <= _MAX_PARENTS_FOR_PRODUCTS
        while True:
            _turn_to_best(direction, turned, width, used, factor)
            write_fit(direction, width, used, basis, terms, factor, fitted)
            for row in range(n_rows):
                spare[row] = -fitted[row]
            for response in range(width):
                slope, values = np.float32(direction[response]), basis[first + response]
                for row in range(n_rows):
                    spare[row] += slope * values[row]
            if not multiplies or product_row + 4 > len(basis) or used + 4 > MAX_TERMS:
                break
            one, other, pair = _best_pair(mask, tried, basis, starts, spare, row_weight)
            if one < 0:
                break
            tried |= pair
            for k in range(4):
                i, j = starts[one] + k // 2, starts[other] + k % 2
                if i >= starts[one + 1] or j >= starts[other + 1]:
                    continue
                # Most products of bends explain nothing, which two passes over the rows show.
                least = left * FEATURE_COST / n_effective if k else 0.0
                if not _multiply(i, j, product_row, least, basis, gram, spare):
                    continue
                added = _append_product(product_row, used, first, width, basis, gram, terms, factor)
                trial = max(left - added / width, floor)
                gain = scale * math.log(left / trial)
                price = FEATURE_COST + block_cost(gain, width)
                if gain > price:
                    used, left, cost, product_row = used + 1, trial, cost + price, product_row + 1
        gaussian = -scale * math.log(left)

        if not discrete:
            for row in range(n_rows):
                fitted[row] = work[3, row] = spare[row]
            if left > 100 * TINY:
                spread, smooth = spread_gain(mask, basis, starts, n_levels, n_effective, work)
                # A smooth spread lets many additive links fit backwards too, so beside an effect
                # on the mean it counts half.
                gaussian += spread - 0.5 * min(smooth * spread, gaussian)
                histograms(fitted, codes[child], zero + 1, spare, density)
                shape = negentropy(density, n_rows) - _BINNING_BIAS
                price = _SHARP_SHAPE_COST if n_rows >= SHARP_ROWS else _SHAPE_COST
                gaussian += max(n_effective * shape - price, 0.0)
            out[family] = gaussian - cost
            continue
        histograms(fitted, codes[child], n_levels[child], spare, counts)
        free = information(counts, zero, n_levels[child], zero > 0)
        elsewhere = n_effective * (width * (1 - left) - mean_product(fitted, fitted))
        if width > 1 and elsewhere > 2 * used * width + 0.1 * free:
            # Unordered classes need an index each: tell each one from those after it.
            apart = 0.0
            for level in range(width):
                for response in range(width):
                    direction[response] = response == level
                write_fit(direction, width, used, basis, terms, factor, fitted)
                histograms(fitted, codes[child], n_levels[child], spare, counts)
                apart += information(counts, level, n_levels[child], zero == 0)
            free = max(free, apart)
        free *= row_weight
        # The Gaussian gain is the steadier when weak, but overrates rare levels and close fits.
        gain = min(max(gaussian, free - _LINK_COST * width), free)
        out[family] = gain - cost
