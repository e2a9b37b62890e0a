"""What a fit leaves: the spread and density of its noise, and the classes along its index."""

import math

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.kernels.additive_scores import FEATURE_COST, TINY, block_cost
from featroles.kernels.inner import inner
from featroles.kernels.vectors import lowest_bit

DENSITY_BINS = 64
# From this many rows on, a density is smoothed less.
SHARP_ROWS = 800
_SPREAD_STEPS, _SPREAD_TERMS = 3, 8


@inner
def mean_product(left: Floats, right: Floats) -> float:
    total = np.float32(0)
    for row in range(len(left)):
        total += left[row] * right[row]
    return float(total / len(left))


@inner
def histograms(values: Floats, codes: Ints, n_levels: int, places: Floats, counts: Floats) -> None:
    """Counts of `values` at each level, on an axis that squeezes the tails.

    Linear binning keeps the counts smooth in the values, so a useless parent changes them little.
    """
    n_bins = counts.shape[1]
    scale = np.float32(1 / (3 * math.sqrt(mean_product(values, values) + 1e-30)))
    middle = np.float32((n_bins - 1) / 2)
    for row in range(len(values)):
        value = values[row] * scale
        places[row] = middle + np.float32(0.999) * middle * value / np.sqrt(
            np.float32(1) + value * value
        )
    for level in range(n_levels):
        for k in range(n_bins):
            counts[level, k] = 0
    for row in range(len(values)):
        left = np.uint32(places[row])
        part = places[row] - np.float32(left)
        counts[codes[row], left] += 1 - part
        counts[codes[row], left + np.uint32(1)] += part
    for level in range(n_levels):
        for _ in range(0 if n_levels > 1 else 1 if len(values) >= SHARP_ROWS else 3):
            previous = counts[level, 0]
            for k in range(n_bins):
                here = counts[level, k]
                counts[level, k] = (previous + here + counts[level, min(k + 1, n_bins - 1)]) / 3
                previous = here


@inner
def information(counts: Floats, first: int, n_levels: int, split: bool) -> float:
    """The log-likelihood that the bins gain for the levels from `first` on.

    With `split`, only for level `first` against the later ones together.
    """
    gain, total, n_bins = 0.0, 0.0, counts.shape[1]
    n_groups = 2 if split else n_levels - first
    for group in range(n_groups):
        size = 0.0
        for k in range(n_bins):
            count = counts[first + group, k]
            if split and group:
                for level in range(first + 2, n_levels):
                    count += counts[level, k]
            size += count
            gain += count * math.log(count) if count > 0 else 0.0
        total += size
        gain -= size * math.log(size + 1e-30)
    for k in range(n_bins):
        count = 0.0
        for level in range(first, n_levels):
            count += counts[level, k]
        gain -= count * math.log(count / total) if count > 0 else 0.0
    return gain


@inner
def spread_gain(
    mask: int, basis: Floats, starts: Ints, n_levels: Ints, n_effective: float, work: Floats
) -> tuple[float, float]:
    """Divide the residuals in ``work[0]`` by a fitted spread, if that pays.

    Returns what it pays, and the share of that owed to continuous parents.
    """
    residuals, sizes, spread = work[0], work[1], work[2]
    n_rows = len(residuals)
    variance = mean_product(residuals, residuals) + 1e-30
    limit, total = np.float32(4 * math.sqrt(variance)), np.float32(0)
    for row in range(n_rows):
        sizes[row] = min(abs(residuals[row]), limit)
        total += sizes[row]
    mean = np.float32(total / n_rows)
    for row in range(n_rows):
        sizes[row] -= mean
        spread[row] = mean
    scatter, cost = mean_product(sizes, sizes) + 1e-30, 0.0
    smooth, whole = 0.0, 0.0
    for _ in range(_SPREAD_STEPS):
        rest, best, chosen, kept, paid = mask, 0.0, -1, 0, 0.0
        while rest:
            parent = lowest_bit(np.uint64(rest))
            rest &= rest - 1
            gain = 0.0
            for k in range(min(starts[parent + 1] - starts[parent], _SPREAD_TERMS)):
                slope = mean_product(sizes, basis[starts[parent] + k])
                gain += 0.5 * n_effective * slope * slope / scatter
                price = FEATURE_COST + block_cost(gain, k + 1)
                if gain - price > best:
                    best, chosen, kept, paid = gain - price, parent, k + 1, price
        if chosen < 0:
            break
        cost += paid
        mask ^= 1 << chosen
        smooth, whole = smooth + best * (n_levels[chosen] == 1), whole + best
        for k in range(kept):
            values = basis[starts[chosen] + k]
            step = np.float32(mean_product(sizes, values))
            for row in range(n_rows):
                sizes[row] -= step * values[row]
                spread[row] += step * values[row]
    if not cost:
        return 0.0, 0.0
    logs = 0.0
    for row in range(n_rows):
        spread[row] = max(spread[row] / mean, np.float32(0.15))
        sizes[row] = residuals[row] / spread[row]
    for start in range(0, n_rows, 128):
        product = 1.0
        for value in spread[start : start + 128]:
            product *= value
        logs += math.log(product)
    ratio = (variance + TINY) / (mean_product(sizes, sizes) + TINY)
    gain = n_effective * (0.5 * math.log(ratio) - logs / n_rows) - cost
    if gain <= 0:
        return 0.0, 0.0
    for row in range(n_rows):
        residuals[row] = sizes[row]
    return gain, smooth / whole


@inner
def negentropy(counts: Floats, n_rows: int) -> float:
    """How far the entropy of a smoothed histogram is below that of a Gaussian with its variance."""
    entropy, mean, square = 0.0, 0.0, 0.0
    middle = (DENSITY_BINS - 1) / 2
    for k in range(DENSITY_BINS):
        share = counts[0, k] / n_rows
        if share > 0:
            place = (k - middle) / (middle + 0.02)
            squeeze = 1 / math.sqrt(1 - place * place)
            entropy += share * math.log(3 * squeeze**3 / (middle * share))
            value = 3 * place * squeeze
            mean += share * value
            square += share * min(value * value, 100.0)
    return 0.5 * math.log(2 * math.pi * math.e * max(square - mean * mean, 1.0)) - entropy
