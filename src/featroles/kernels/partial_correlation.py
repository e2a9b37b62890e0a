"""Tests and scores from matrices of cross-products."""

import math

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.kernels.chi_squared import log_chi2_tail
from featroles.kernels.jit import kernel
from featroles.kernels.subsets import contains, first_subset, next_subset

# A column with less than this share of its variance left is a combination of the others.
COLLINEAR = 1e-10


@kernel
def products_in_double(matrix: Floats | Ints, line: Floats) -> Floats:
    """``matrix @ line`` for a matrix of a narrow type, summed in float64 and without a copy."""
    products = np.empty(len(matrix))
    for j in range(len(matrix)):
        total = 0.0
        for k in range(matrix.shape[1]):
            total += line[k] * np.float64(matrix[j, k])
        products[j] = total
    return products


@kernel
def _factor(matrix: Floats, first: int | np.int64, stop: int) -> int:
    """Extend a Cholesky factor, in place in the lower triangle, over rows `first` to `stop`.

    The diagonal holds reciprocals, and 0 for a collinear row, which later rows thereby ignore.
    Returns the number of the new rows that are not collinear.
    """
    rank = 0
    for i in range(first, stop):
        left = matrix[i, i]
        for j in range(i):
            value = matrix[i, j]
            for k in range(j):
                value -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = value = value * matrix[j, j]
            left -= value * value
        matrix[i, i] = 1 / math.sqrt(left) if left > COLLINEAR else 0.0
        rank += left > COLLINEAR
    return rank


@kernel
def log_determinant(matrix: Floats, first: int) -> float:
    """The log determinant of the correlations from `first` on, given those before.

    `matrix` is overwritten. A collinear row counts as having `COLLINEAR` of its variance left.
    """
    _factor(matrix, np.int64(0), len(matrix))
    total = 0.0
    for i in range(first, len(matrix)):
        total += -2 * math.log(matrix[i, i]) if matrix[i, i] else math.log(COLLINEAR)
    return total


@kernel
def separate_correlations(
    correlations: Floats,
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

    The rows of `correlations` are the target, the given variables and the pool. Its columns are the
    same, and then the candidates.
    """
    largest = subsets.shape[1]
    factor = np.empty((n_given + largest + 1, n_given + largest + 1))
    solved = np.empty(n_given + largest)
    places = np.empty(n_given + largest + 1, np.int64)
    chosen, members = np.empty(largest, np.int64), np.empty(largest, np.int64)
    weakest = np.zeros((len(candidates), 2))
    n_open = len(candidates)
    size = first_subset(chosen, smallest, largest, pool, members)
    while size >= 0 and n_open:
        last = n_given + size
        for i in range(last):
            places[i] = 1 + i if i < n_given else 1 + n_given + chosen[i - n_given]
        places[last] = 0
        for i in range(last + 1):
            for j in range(i + 1):
                factor[i, j] = correlations[places[i], places[j]]
        df = n_rows - 2 - _factor(factor, np.int64(0), last + 1)
        for c in range(len(candidates) if df > 0 and factor[last, last] else 0):
            if log_p[c] > log_alpha or contains(members, size, candidates[c]):
                continue
            column = len(correlations) + c
            variance, covariance = 1.0, correlations[0, column]
            for i in range(last):
                value = correlations[places[i], column]
                for k in range(i):
                    value -= factor[i, k] * solved[k]
                solved[i] = value = value * factor[i, i]
                variance -= value * value
                covariance -= value * factor[last, i]
            if variance <= COLLINEAR:
                continue
            squared = min((covariance * factor[last, last]) ** 2 / variance, 1 - 1e-15)
            # A larger correlation on no fewer degrees of freedom has the smaller p-value.
            if squared >= weakest[c, 0] and 0 < weakest[c, 1] <= df:
                continue
            value = log_chi2_tail(df * math.atanh(math.sqrt(squared)) ** 2, 1.0)
            if not value <= log_p[c]:
                log_p[c], weakest[c, 0], weakest[c, 1] = value, squared, df
                for k in range(size):
                    subsets[c, k] = members[k]
                n_open -= value > log_alpha
        size = next_subset(chosen, size, largest, pool, members)


@kernel
def wilks_scan(
    cross: Floats, own: Floats, widths: Ints, n_given: int, n_rows: int, log_p: Floats
) -> None:
    """Fill `log_p` (all NaN at first) with Wilks' test of each candidate's block of columns.

    The rows of `cross` are `n_given` given columns and then the target's; its columns are the same
    and then the candidates', in blocks of `widths`. ``own[i, j]`` is the correlation of candidate
    column i with column j of its own block.
    """
    n_fixed, widest = len(cross), own.shape[1]
    factor = np.empty((n_fixed + widest, n_fixed + widest))
    rest = np.empty((widest, widest))
    for i in range(n_fixed):
        for j in range(i + 1):
            factor[i, j] = cross[i, j]
    given_rank = _factor(factor, np.int64(0), n_given)
    target_rank = _factor(factor, n_given, n_fixed)
    start = 0
    for c in range(len(widths)):
        width = widths[c]
        for i in range(width):
            for j in range(n_fixed):
                factor[n_fixed + i, j] = cross[j, n_fixed + start + i]
            for j in range(i + 1):
                factor[n_fixed + i, n_fixed + j] = own[start + i, j]
        _factor(factor, n_fixed, n_fixed + width)
        for i in range(width):
            for j in range(i + 1):
                value = own[start + i, j]
                for k in range(n_given):
                    value -= factor[n_fixed + i, k] * factor[n_fixed + j, k]
                rest[i, j] = value
        start += width
        rank = _factor(rest, np.int64(0), width)
        log_ratio = 0.0
        for i in range(width):
            if rest[i, i]:
                pivot = factor[n_fixed + i, n_fixed + i]
                log_ratio += 2 * math.log(pivot / rest[i, i]) if pivot else -math.log(COLLINEAR)
        spare = n_rows - 1 - given_rank
        if rank and target_rank and spare >= 2 * (rank + target_rank):
            bartlett = spare - (rank + target_rank + 1) / 2
            log_p[c] = log_chi2_tail(bartlett * log_ratio, float(rank * target_rank))
