"""The penalised likelihood of a child under a flexible regression on its parents.

Variable v has the centred, orthonormal basis ``basis[starts[v]:starts[v + 1]]``, whose first
``cores[v]`` rows always enter a model; `gram` holds the mean products of all rows. Both end in
`SCRATCH` spare rows for products of parents. Scores are in nats.

The mean is additive, with a curve or a product only where it pays for itself. A continuous child
then gets a spread that depends on its parents and a free noise density, without which a linear
model with non-Gaussian noise would fit better backwards. A discrete child gets a free link.
"""

import math

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.kernels.inner import inner
from featroles.kernels.jit import kernel
from featroles.kernels.vectors import lowest_bit

SCRATCH = 16
_MAX_TERMS = 192
_MAX_PARENTS_FOR_PRODUCTS = 10
# A variance below this counts as an exact fit, and a term with less of its own is redundant.
_TINY = 1e-6
_SPREAD_STEPS, _SPREAD_TERMS = 3, 8
_DENSITY_BINS = 64
_LINK_BINS = 32
# From this many rows on, a density is smoothed less.
_SHARP_ROWS = 800
# What a free density or link must gain before it counts: more than chance gives it.
_SHAPE_COST, _SHARP_SHAPE_COST = 10.0, 18.0
_LINK_COST = 5.0
# The most negentropy that the bins alone give a Gaussian.
_BINNING_BIAS = 0.0015
# What a curve, a product or a changing spread costs before its coefficients do.
_FEATURE_COST = 3.0
# The chi-squared, beyond chance, from which a parent has a part in the mean.
_ACTIVE = 12.0


@inner
def _block_cost(gain: float, size: int) -> float:
    """The cost of `size` coefficients, under the g-prior that suits their gain best."""
    return 0.5 * size * (1 + math.log(max(2 * gain / size, 6.0)))


@inner
def _append(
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
    factor[used, used] = 1 / math.sqrt(own) if own > _TINY else 0.0
    terms[used] = row
    explained = 0.0
    for response in range(width):
        value = gram[row, first + response]
        for i in range(used):
            value -= factor[used, i] * factor[i, _MAX_TERMS + response]
        value *= factor[used, used]
        factor[used, _MAX_TERMS + response] = value
        explained += value * value
    return explained


@inner
def _fit(
    direction: Floats,
    width: int,
    used: int,
    basis: Floats,
    terms: Ints,
    factor: Floats,
    out: Floats,
) -> None:
    """Write the least-squares fit of one combination of the responses to `out`."""
    slopes = factor[_MAX_TERMS]
    for row in range(len(out)):
        out[row] = 0
    for i in range(used - 1, -1, -1):
        value = 0.0
        for response in range(width):
            value += direction[response] * factor[i, _MAX_TERMS + response]
        for k in range(i + 1, used):
            value -= factor[k, i] * slopes[k]
        slopes[i] = value * factor[i, i]
        slope, values = np.float32(slopes[i]), basis[terms[i]]
        for row in range(len(out)):
            out[row] += slope * values[row]


@inner
def _mean_product(left: Floats, right: Floats) -> float:
    total = np.float32(0)
    for row in range(len(left)):
        total += left[row] * right[row]
    return total / len(left)


@inner
def _histograms(values: Floats, codes: Ints, n_levels: int, places: Floats, counts: Floats) -> None:
    """Counts of `values` at each level, on an axis that squeezes the tails.

    Linear binning keeps the counts smooth in the values, so a useless parent changes them little.
    """
    n_bins = counts.shape[1]
    scale = np.float32(1 / (3 * math.sqrt(_mean_product(values, values) + 1e-30)))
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
        for _ in range(0 if n_levels > 1 else 1 if len(values) >= _SHARP_ROWS else 3):
            previous = counts[level, 0]
            for k in range(n_bins):
                here = counts[level, k]
                counts[level, k] = (previous + here + counts[level, min(k + 1, n_bins - 1)]) / 3
                previous = here


@inner
def _information(counts: Floats, first: int, n_levels: int, split: bool) -> float:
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
def _spread_gain(
    mask: int, basis: Floats, starts: Ints, n_levels: Ints, n_effective: float, work: Floats
) -> tuple[float, float]:
    """Divide the residuals in ``work[0]`` by a fitted spread, if that pays.

    Returns what it pays, and the share of that owed to continuous parents.
    """
    residuals, sizes, spread = work[0], work[1], work[2]
    n_rows = len(residuals)
    variance = _mean_product(residuals, residuals) + 1e-30
    limit, total = np.float32(4 * math.sqrt(variance)), np.float32(0)
    for row in range(n_rows):
        sizes[row] = min(abs(residuals[row]), limit)
        total += sizes[row]
    mean = np.float32(total / n_rows)
    for row in range(n_rows):
        sizes[row] -= mean
        spread[row] = mean
    scatter, cost = _mean_product(sizes, sizes) + 1e-30, 0.0
    smooth, whole = 0.0, 0.0
    for _ in range(_SPREAD_STEPS):
        rest, best, chosen, kept, paid = mask, 0.0, -1, 0, 0.0
        while rest:
            parent = lowest_bit(np.uint64(rest))
            rest &= rest - 1
            gain = 0.0
            for k in range(min(starts[parent + 1] - starts[parent], _SPREAD_TERMS)):
                slope = _mean_product(sizes, basis[starts[parent] + k])
                gain += 0.5 * n_effective * slope * slope / scatter
                price = _FEATURE_COST + _block_cost(gain, k + 1)
                if gain - price > best:
                    best, chosen, kept, paid = gain - price, parent, k + 1, price
        if chosen < 0:
            break
        cost += paid
        mask ^= 1 << chosen
        smooth, whole = smooth + best * (n_levels[chosen] == 1), whole + best
        for k in range(kept):
            values = basis[starts[chosen] + k]
            step = np.float32(_mean_product(sizes, values))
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
    ratio = (variance + _TINY) / (_mean_product(sizes, sizes) + _TINY)
    gain = n_effective * (0.5 * math.log(ratio) - logs / n_rows) - cost
    if gain <= 0:
        return 0.0, 0.0
    for row in range(n_rows):
        residuals[row] = sizes[row]
    return gain, smooth / whole


@inner
def _negentropy(counts: Floats, n_rows: int) -> float:
    """How far the entropy of a smoothed histogram is below that of a Gaussian with its variance."""
    entropy, mean, square = 0.0, 0.0, 0.0
    middle = (_DENSITY_BINS - 1) / 2
    for k in range(_DENSITY_BINS):
        share = counts[0, k] / n_rows
        if share > 0:
            place = (k - middle) / (middle + 0.02)
            squeeze = 1 / math.sqrt(1 - place * place)
            entropy += share * math.log(3 * squeeze**3 / (middle * share))
            value = 3 * place * squeeze
            mean += share * value
            square += share * min(value * value, 100.0)
    return 0.5 * math.log(2 * math.pi * math.e * max(square - mean * mean, 1.0)) - entropy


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
                slope += column[k] * factor[k, _MAX_TERMS + response]
            gains[owners[i]] += slope * slope / length / bar - 1.5
        # Terms that others make redundant hide each other's worth.
        if gains[owners[i]] > _ACTIVE or length > 1e3:
            active |= 1 << owners[i]
    return active


@kernel
def regression_scores(
    children: Ints,
    masks: Ints,
    basis: Floats,
    gram: Floats,
    starts: Ints,
    cores: Ints,
    codes: Ints,
    n_levels: Ints,
    n_effective: float,
    slope_cost: float,
    flexible: bool,
    active: Ints,
    work: Floats,
    out: Floats,
) -> None:
    """Write each family's score to `out`. Without `flexible`, means are linear.

    `codes` (variables, rows) holds the levels of discrete variables, and zeros for the others,
    whose `n_levels` is 1.

    If `active` is not empty, no rows are read: every child is taken to be Gaussian with an additive
    mean, and `active` gets the parents that have a part in it. Otherwise the last child's residuals
    stay in ``work[3]``, and divided by their spread in ``work[0]``.
    """
    n_rows, most_levels = basis.shape[1], 2
    for count in n_levels:
        most_levels = max(most_levels, count)
    terms = np.empty(_MAX_TERMS, np.int64)
    parents, owners = np.empty(64, np.int64), np.empty(_MAX_TERMS, np.int64)
    column, gains = np.empty(_MAX_TERMS), np.empty(64)
    factor = np.empty((_MAX_TERMS + 1, _MAX_TERMS + most_levels))
    direction, turned = np.empty(most_levels), np.empty(most_levels)
    counts, density = np.empty((most_levels, _LINK_BINS)), np.empty((1, _DENSITY_BINS))
    fitted, spare = work[0], work[1]
    for family in range(len(children)):
        child, rest, n_parents = children[family], masks[family], 0
        first, discrete = starts[child], n_levels[child] > 1
        width = n_levels[child] - 1 if discrete else 1
        while rest:
            parents[n_parents] = lowest_bit(np.uint64(rest))
            rest &= rest - 1
            n_parents += 1

        # `left` is the unexplained variance of an average response.
        used, left, cost, scale = np.int64(0), 1.0, 0.0, 0.5 * n_effective * width
        floor = 0.1 if discrete else _TINY
        for stage in range(2 if flexible else 1):
            for k in range(n_parents):
                core_end = starts[parents[k]] + cores[parents[k]]
                begin = core_end if stage else starts[parents[k]]
                end = min(starts[parents[k] + 1] if stage else core_end, begin + _MAX_TERMS - used)
                trial, best, kept, kept_left, paid = left, 0.0, 0, left, 0.0
                for size in range(1, end - begin + 1):
                    added = _append(
                        begin + size - 1, used + size - 1, first, width, gram, terms, factor
                    )
                    trial = max(trial - added / width, floor)
                    if stage or size == end - begin:
                        gain = scale * math.log(left / trial)
                        if stage:
                            price = _FEATURE_COST + _block_cost(gain, size * width)
                        elif size * width > 1:
                            price = slope_cost + _block_cost(gain, size * width - 1)
                        else:
                            price = slope_cost
                        if not stage or gain - price > best:
                            best, kept, kept_left, paid = gain - price, size, trial, price
                for i in range(used, used + kept):
                    owners[i] = parents[k]
                used, left, cost = used + kept, kept_left, cost + paid
        if len(active):
            out[family] = -scale * math.log(left) - cost
            if flexible:
                bar = left / n_effective
                active[family] = _active_parents(used, width, owners, factor, bar, column, gains)
            continue

        for response in range(width):
            direction[response] = 1 / math.sqrt(width) + 0.01 * response
        product_row, tried = len(basis) - SCRATCH, 0
        while True:
            # Power iteration finds the combination of the responses that is best explained.
            for _ in range(12 if width > 1 else 0):
                for response in range(width):
                    turned[response] = 1e-9 * direction[response]
                for i in range(used):
                    loading = 0.0
                    for response in range(width):
                        loading += direction[response] * factor[i, _MAX_TERMS + response]
                    for response in range(width):
                        turned[response] += loading * factor[i, _MAX_TERMS + response]
                length = 0.0
                for response in range(width):
                    length += turned[response] ** 2
                for response in range(width):
                    direction[response] = turned[response] / math.sqrt(length)
            _fit(direction, width, used, basis, terms, factor, fitted)
            for row in range(n_rows):
                spare[row] = -fitted[row]
            for response in range(width):
                slope, values = np.float32(direction[response]), basis[first + response]
                for row in range(n_rows):
                    spare[row] += slope * values[row]
            full = product_row + 4 > len(basis) or used + 4 > _MAX_TERMS
            if full or not flexible or n_parents > _MAX_PARENTS_FOR_PRODUCTS:
                break
            best, one, other, pair = 2 * _FEATURE_COST, -1, -1, 0
            for i in range(n_parents):
                for k in range(i):
                    a, b = basis[starts[parents[i]]], basis[starts[parents[k]]]
                    total, square = np.float32(0), np.float32(1e-20)
                    for row in range(n_rows):
                        value = a[row] * b[row] * spare[row]
                        total += value
                        square += value * value
                    gain = 0.5 * total * total / square * n_effective / n_rows
                    bit = 1 << (i * (i - 1) // 2 + k)
                    if gain > best and not tried & bit:
                        best, one, other, pair = gain, parents[i], parents[k], bit
            if one < 0:
                break
            tried |= pair
            for k in range(4):
                i, j = starts[one] + k // 2, starts[other] + k % 2
                if i >= starts[one + 1] or j >= starts[other + 1]:
                    continue
                values, mean = basis[product_row], np.float32(gram[i, j])
                for row in range(n_rows):
                    values[row] = basis[i, row] * basis[j, row] - mean
                terms[used] = product_row
                for t in range(used + 1 + width):
                    term = terms[t] if t <= used else first + t - used - 1
                    gram[product_row, term] = _mean_product(values, basis[term])
                added = _append(product_row, used, first, width, gram, terms, factor)
                trial = max(left - added / width, floor)
                gain = scale * math.log(left / trial)
                price = _FEATURE_COST + _block_cost(gain, width)
                if gain > price:
                    used, left, cost, product_row = used + 1, trial, cost + price, product_row + 1
        gaussian = -scale * math.log(left)

        if not discrete:
            for row in range(n_rows):
                fitted[row] = work[3, row] = spare[row]
            if left > 100 * _TINY:
                spread, smooth = _spread_gain(
                    masks[family], basis, starts, n_levels, n_effective, work
                )
                # A smooth spread lets many additive links fit backwards too, so beside an effect
                # on the mean it counts half.
                gaussian += spread - 0.5 * min(smooth * spread, gaussian)
                _histograms(fitted, codes[child], np.int64(1), spare, density)
                shape = _negentropy(density, n_rows) - _BINNING_BIAS
                price = _SHARP_SHAPE_COST if n_rows >= _SHARP_ROWS else _SHAPE_COST
                gaussian += max(n_effective * shape - price, 0.0)
            out[family] = gaussian - cost
            continue
        _histograms(fitted, codes[child], n_levels[child], spare, counts)
        free = _information(counts, np.int64(0), n_levels[child], np.bool_(False))
        elsewhere = n_effective * (width * (1 - left) - _mean_product(fitted, fitted))
        if width > 1 and elsewhere > 2 * used * width + 0.1 * free:
            # Unordered classes need an index each: tell each one from those after it.
            apart = 0.0
            for level in range(width):
                for response in range(width):
                    direction[response] = response == level
                _fit(direction, width, used, basis, terms, factor, fitted)
                _histograms(fitted, codes[child], n_levels[child], spare, counts)
                apart += _information(counts, level, n_levels[child], np.bool_(True))
            free = max(free, apart)
        free *= n_effective / n_rows
        # The Gaussian gain is the steadier when weak, but overrates rare levels and close fits.
        gain = min(max(gaussian, free - _LINK_COST * width), free)
        out[family] = gain - cost
