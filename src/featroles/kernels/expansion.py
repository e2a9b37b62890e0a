"""Smooth bases of one column, and score statistics on the leading terms of a basis."""

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.kernels.jit import kernel

# The entries of a column's summary.
_KNOWN, _DISTINCT, _MIDDLE, _SPAN, _RAW_MEAN, _SCORE_MEAN, _MILD, _LOW, _HIGH = range(9)
# The rows of the work area from which terms are made.
_TAME, _RAW, _SEEN, _FIRST, _LAST, _BEFORE = range(6)
# Rows whose work area fits the nearest cache.
_TILE = 512


@kernel
def rank_rows(values: Floats, order: Ints, normal: Floats, places: Ints) -> Floats:
    """Write twice each row's mid-rank to `places`, 0 for a gap, and return the column's summary.

    `values` are sorted, gaps last, and `order` holds their rows. `normal` holds normal quantiles at
    evenly spaced probabilities.
    """
    known, summary = len(values), np.zeros(9)
    while known > 0 and values[known - 1] != values[known - 1]:
        known -= 1
        places[order[known]] = 0
    if known == 0:
        return summary
    middle, least, most = values[known // 2], values[0], values[known - 1]
    span = max(most - middle, middle - least, 1e-300)
    start, distinct, z_least, z = 0, 0, 0.0, 0.0
    x_sum, z_sum, xx, xz, zz = 0.0, 0.0, 0.0, 0.0, 0.0
    while start < known:
        stop, value = start + 1, values[start]
        while stop < known and values[stop] == value:
            stop += 1
        for k in range(start, stop):
            places[order[k]] = start + stop
        x, z = (value - middle) / span, normal[int((start + stop) / (2.0 * known) * len(normal))]
        z_least = z if start == 0 else z_least
        count = stop - start
        x_sum, z_sum = x_sum + count * x, z_sum + count * z
        xx, xz, zz = xx + count * x * x, xz + count * x * z, zz + count * z * z
        distinct += 1
        start = stop
    x_mean, z_mean = x_sum / known, z_sum / known
    xx, xz, zz = xx - x_mean * x_sum, xz - x_mean * z_sum, zz - z_mean * z_sum
    mild = xz * xz >= 0.75 * xx * zz
    summary[_KNOWN], summary[_DISTINCT], summary[_MILD] = known, distinct, mild
    summary[_MIDDLE], summary[_SPAN] = middle, span
    summary[_RAW_MEAN], summary[_SCORE_MEAN] = x_mean, z_mean
    summary[_LOW] = (least - middle) / span - x_mean if mild else z_least - z_mean
    summary[_HIGH] = (most - middle) / span - x_mean if mild else z - z_mean
    return summary


@kernel
def smooth_basis(values: Floats, places: Ints, normal: Floats, summary: Floats, out: Floats) -> int:
    """Fill `out` (size, n_rows) with centred orthonormal terms, plainest first; return how many.

    The terms are the column (its normal scores if it has long tails), the indicator of its gaps,
    its square, the long-tailed column itself, then cosines of rising frequency. `places` and
    `summary` are from `rank_rows`.
    """
    size, n = out.shape
    limit, filled, step = _most_terms(summary, size, n), 0, 0
    work = np.empty((6, n))
    _begin(values, places, normal, summary, work)
    while filled < limit and step < size + 8:
        step += 1
        if _has_step(summary, n, step) and (step < 5 or size > 2):
            _plain_term(step, places, summary, work, out[filled])
            filled += _orthonormalise(out, filled)
    return filled


@kernel
def plain_terms(
    values: Floats,
    places: Ints,
    normal: Floats,
    summary: Floats,
    start: int,
    stop: int,
    out: Floats,
) -> int:
    """The terms of `smooth_basis` before they are made orthonormal, for some of the rows."""
    size, n = out.shape
    limit, work = _most_terms(summary, size, n), np.empty((6, _TILE))
    for first in range(start, stop, _TILE):
        last, step = min(first + _TILE, stop), 0
        _begin(values[first:last], places[first:last], normal, summary, work)
        for k in range(limit):
            step += 1
            while not _has_step(summary, n, step):
                step += 1
            _plain_term(step, places[first:last], summary, work, out[k][first:last])
    return limit


@kernel
def _most_terms(summary: Floats, size: int, n: int) -> int:
    return min(size, int(summary[_DISTINCT]) - 1 + (summary[_KNOWN] < n))


@kernel
def _has_step(summary: Floats, n: int, step: int) -> bool:
    return not ((step == 2 and summary[_KNOWN] == n) or (step == 4 and summary[_MILD] > 0))


@kernel
def _begin(values: Floats, places: Ints, normal: Floats, summary: Floats, work: Floats) -> None:
    tame, raw, seen = work[_TAME], work[_RAW], work[_SEEN]
    middle, span, mean = summary[_MIDDLE], summary[_SPAN], summary[_RAW_MEAN]
    for i in range(len(values)):
        seen[i] = places[i] > 0
        tame[i] = raw[i] = (values[i] - middle) / span - mean if places[i] else 0.0
    if not summary[_MILD]:
        total, mean = 2.0 * summary[_KNOWN], summary[_SCORE_MEAN]
        for i in range(len(values)):
            tame[i] = normal[int(places[i] / total * len(normal))] - mean if places[i] else 0.0


@kernel
def _plain_term(step: int, places: Ints, summary: Floats, work: Floats, term: Floats) -> None:
    """From step 5 on, each step continues a recurrence from the one before."""
    n, tame, seen = len(term), work[_TAME], work[_SEEN]
    first, last, before = work[_FIRST], work[_LAST], work[_BEFORE]
    if step == 2:
        for i in range(n):
            term[i] = 1.0 - seen[i]
    elif step == 3:
        for i in range(n):
            term[i] = tame[i] ** 2
    elif step < 5:
        source = tame if step == 1 else work[_RAW]
        for i in range(n):
            term[i] = source[i]
    else:
        if step == 5:
            # Half rank, half range: detail goes both where rows are dense and to the tails.
            low, per_rank = summary[_LOW], 0.5 / summary[_KNOWN]
            per_value = 1.0 / (summary[_HIGH] - low)
            for i in range(n):
                first[i] = _cosine(places[i] * per_rank + (tame[i] - low) * per_value)
            for i in range(n):
                last[i], before[i] = 1.0, first[i]
        for i in range(n):
            last[i], before[i] = 2.0 * first[i] * last[i] - before[i], last[i]
        for i in range(n):
            term[i] = last[i] * seen[i]


@kernel
def _cosine(quarters: float) -> float:
    """The cosine of 0 to 2 right angles, by a series that runs on vectors as libm's does not."""
    x = np.pi / 2 * (1.0 - quarters)
    total = 1.0
    for k in range(20, 0, -2):
        total = 1.0 - total * x * x * (1.0 / (k * (k + 1)))
    return x * total


@kernel
def _orthonormalise(terms: Floats, k: int) -> int:
    """Make term `k` orthonormal to a constant and to those before it; 0 if nothing is left."""
    term, n = terms[k], terms.shape[1]
    mean, whole, left = 0.0, 0.0, 0.0
    for i in range(n):
        mean += term[i]
        whole += term[i] ** 2
    if whole == 0.0:
        return 0
    for i in range(n):
        term[i] -= mean / n
    for j in range(k):
        other, overlap = terms[j], 0.0
        for i in range(n):
            overlap += term[i] * other[i]
        overlap /= n
        for i in range(n):
            term[i] -= overlap * other[i]
    for i in range(n):
        left += term[i] ** 2
    if left <= 1e-10 * whole:
        return 0
    scale = np.sqrt(n / left)
    for i in range(n):
        term[i] *= scale
    return 1


@kernel
def block_moments(terms: Floats, offsets: Ints, score: Floats, variance: Floats) -> Floats:
    """For each block of terms, its scores and then their covariance; last of all, the variance.

    Block c is ``terms[offsets[c]:offsets[c + 1]]``. Everything is a sum over the rows, so the
    moments of several runs of rows add.
    """
    n, count = len(score), 1
    for c in range(len(offsets) - 1):
        count += (offsets[c + 1] - offsets[c]) * (offsets[c + 1] - offsets[c] + 1)
    moments, roots, at, whole = np.zeros(count), np.empty(n), 0, 0.0
    for i in range(n):
        roots[i] = np.sqrt(variance[i])
        whole += variance[i]
    moments[-1] = whole
    for c in range(len(offsets) - 1):
        d = offsets[c + 1] - offsets[c]
        if d == 0:
            continue
        scaled = np.empty((d, n))
        for a in range(d):
            term, row, total = terms[offsets[c] + a], scaled[a], 0.0
            for i in range(n):
                total += term[i] * score[i]
                row[i] = term[i] * roots[i]
            moments[at + a] = total
        covariance = np.dot(scaled, scaled.T)
        at += d
        for a in range(d):
            for b in range(d):
                moments[at + b] = covariance[a, b]
            at += d
    return moments


@kernel
def nested_statistics(moments: Floats, offsets: Ints) -> Floats:
    """Chi-squared statistics and their df, shape (2, terms), of each block's first 1, 2, ... terms.

    `moments` are from `block_moments`, of terms that had about unit variance before the context was
    taken out, and are used up. A term that those before it all but determine adds nothing.
    """
    out, floor, at = np.zeros((2, offsets[-1])), 1e-250 + 1e-7 * moments[-1], 0
    for c in range(len(offsets) - 1):
        start, d = offsets[c], offsets[c + 1] - offsets[c]
        whitened, factor = moments[at : at + d], moments[at + d :]
        at += d * (d + 1)
        # The covariance is overwritten, row by row, with its Cholesky factor.
        statistic, df = 0.0, 0.0
        for a in range(d):
            row = factor[a * d : (a + 1) * d]
            rest, left = whitened[a], row[a]
            for b in range(a):
                value, other = row[b], factor[b * d : (b + 1) * d]
                for k in range(b):
                    value -= row[k] * other[k]
                value = value / other[b] if other[b] > 0.0 else 0.0
                row[b] = value
                left -= value * value
                rest -= value * whitened[b]
            row[a], whitened[a] = 0.0, 0.0
            if left > floor:
                row[a] = np.sqrt(left)
                whitened[a] = rest / row[a]
                statistic += whitened[a] ** 2
                df += 1.0
            out[0, start + a], out[1, start + a] = statistic, df
    return out
