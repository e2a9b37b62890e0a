"""The whitening of dependent rows."""

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.kernels.jit import kernel


@kernel
def whiten(
    terms: Floats, scale: Floats, order: Ints, sizes: Ints, filters: Floats, shares: Floats
) -> Floats:
    """Scale each row of `terms`, sort it by `order`, filter it and take out shares of group means.

    The groups are runs of `sizes` in `order`. ``filters[k]`` holds the weights of a value and of
    the k before it; a group's first values have fewer before them, and take the shorter filters.
    """
    n, lags = len(order), len(filters) - 1
    out, source = np.zeros((len(terms), n)), np.empty(n)
    for t in range(len(terms)):
        term, row = terms[t], out[t]
        for i in range(n):
            source[i] = term[order[i]] * scale[order[i]]
        for lag in range(lags + 1):
            weight, later, earlier = filters[lags, lag], row[lag:], source[: n - lag]
            for i in range(n - lag):
                later[i] += weight * earlier[i]
        start = 0
        for g in range(len(sizes)):
            for age in range(min(lags, sizes[g])):
                row[start + age] = 0.0
                for lag in range(age + 1):
                    row[start + age] += filters[age, lag] * source[start + age - lag]
            group, total = row[start : start + sizes[g]], 0.0
            if shares[g] > 0.0:
                for i in range(len(group)):
                    total += group[i]
                for i in range(len(group)):
                    group[i] -= shares[g] * total / len(group)
            start += sizes[g]
    return out


@kernel
def follow_level(terms: Floats, sizes: Ints, drift: float) -> float:
    """Replace values by their surprises under a wandering level; return the log determinant.

    This is Kalman's filter for a random walk seen through noise, started afresh in each run of
    `sizes`. `drift` is the variance of the walk's steps over that of the noise.
    """
    longest = sizes.max()
    gains, scales, logs = np.ones(longest), np.zeros(longest), np.zeros(longest)
    doubt, previous, log_variance = 1.0 + drift, 0.0, 0.0
    for age in range(1, longest):
        if abs(doubt - previous) > 1e-6 * doubt:
            gains[age], scales[age] = doubt / (1 + doubt), 1 / np.sqrt(1 + doubt)
            log_variance, previous, doubt = np.log1p(doubt), doubt, gains[age] + drift
        else:
            gains[age], scales[age] = gains[age - 1], scales[age - 1]
        logs[age] = logs[age - 1] + log_variance
    start, determinant = 0, 0.0
    for size in sizes:
        for t in range(len(terms)):
            run, level = terms[t, start : start + size], 0.0
            for age in range(size):
                surprise = run[age] - level
                level += gains[age] * surprise
                run[age] = scales[age] * surprise
        start += size
        determinant += logs[max(size - 1, 0)]
    return determinant
