"""Smooth bases of one column, and score statistics on the leading terms of a basis."""

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.kernels.jit import kernel


@kernel
def smooth_basis(values: Floats, order: Ints, normal: Floats, out: Floats) -> int:
    """Fill `out` (size, n_rows) with centred orthonormal terms, plainest first; return how many.

    The terms are the column (its normal scores if it has long tails), the indicator of its gaps,
    its square, the long-tailed column itself, then cosines of rising frequency. `order` sorts
    `values`, gaps last; `normal` holds normal quantiles at evenly spaced probabilities.
    """
    size, n = out.shape
    known = n
    while known > 0 and values[order[known - 1]] != values[order[known - 1]]:
        known -= 1
    if known == 0:
        return 0
    rank, score, raw, seen = np.zeros(n), np.zeros(n), np.zeros(n), np.zeros(n)
    middle = values[order[known // 2]]
    span = max(values[order[known - 1]] - middle, middle - values[order[0]], 1e-300)
    start, distinct, raw_mean, score_mean = 0, 0, 0.0, 0.0
    while start < known:
        stop = start + 1
        while stop < known and values[order[stop]] == values[order[start]]:
            stop += 1
        share = (start + stop) / (2.0 * known)
        x, z = (values[order[start]] - middle) / span, normal[int(share * len(normal))]
        for k in range(start, stop):
            i = order[k]
            rank[i], score[i], raw[i], seen[i] = share, z, x, 1.0
        raw_mean += x * (stop - start) / known
        score_mean += z * (stop - start) / known
        distinct += 1
        start = stop
    xx, xz, zz = 0.0, 0.0, 0.0
    for i in range(n):
        raw[i] -= raw_mean * seen[i]
        score[i] -= score_mean * seen[i]
        xx, xz, zz = xx + raw[i] ** 2, xz + raw[i] * score[i], zz + score[i] ** 2
    mild = xz * xz >= 0.75 * xx * zz
    tame = raw if mild else score
    low, high = tame[order[0]], tame[order[known - 1]]

    limit = min(size, distinct - 1 + (known < n))
    filled, step = 0, 0
    first, last, before = rank, np.ones(n if size > 2 else 0), np.ones(n if size > 2 else 0)
    while filled < limit and step < size + 8:
        term = out[filled]
        step += 1
        if step == 2:
            for i in range(n):
                term[i] = 1.0 - seen[i]
        elif step < 4:
            for i in range(n):
                term[i] = tame[i] if step == 1 else tame[i] ** 2
        elif step == 4 or size <= 2:
            for i in range(n):
                term[i] = 0.0 if mild else raw[i]
        else:
            if step == 5:
                # Half rank, half range: detail goes both where rows are dense and to the tails.
                for i in range(n):
                    first[i] = np.cos(np.pi / 2 * (rank[i] + (tame[i] - low) / (high - low)))
                    before[i] = first[i]
            for i in range(n):
                last[i], before[i] = 2.0 * first[i] * last[i] - before[i], last[i]
                term[i] = last[i] * seen[i]
        filled += _orthonormalise(out, filled)
    return filled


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
def nested_statistics(
    terms: Floats, offsets: Ints, score: Floats, variance: Floats, out: Floats
) -> None:
    """Add chi-squared statistics of each block's first 1, 2, ... terms to out[0], df to out[1].

    Block c is ``terms[offsets[c]:offsets[c + 1]]``, of terms that had about unit variance before
    the context was taken out. A term that those before it all but determine adds nothing.
    """
    n = terms.shape[1]
    roots, floor = np.empty(n), 1e-250
    for i in range(n):
        roots[i] = np.sqrt(variance[i])
        floor += 1e-7 * variance[i]
    for c in range(len(offsets) - 1):
        start, d = offsets[c], offsets[c + 1] - offsets[c]
        if d == 0:
            continue
        scaled, whitened = np.empty((d, n)), np.zeros(d)
        for a in range(d):
            term, row, total = terms[start + a], scaled[a], 0.0
            for i in range(n):
                total += term[i] * score[i]
                row[i] = term[i] * roots[i]
            whitened[a] = total
        # The covariance is overwritten, row by row, with its Cholesky factor.
        factor = np.dot(scaled, scaled.T)
        statistic, df = 0.0, 0.0
        for a in range(d):
            row, rest, left = factor[a], whitened[a], factor[a, a]
            for b in range(a):
                value, other = row[b], factor[b]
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
            out[0, start + a] += statistic
            out[1, start + a] += df
