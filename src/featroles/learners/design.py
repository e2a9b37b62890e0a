"""A matrix seen with centred, scaled columns, without a copy and without making it dense."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from featroles.arrays import Floats, Ints
from featroles.learners.picked import Picked

Matrix = Any  # A 2-D array of any numeric dtype, a `Picked` one, or a SciPy CSR or CSC matrix.

_CACHED_CELLS = 1 << 17
# Below this share of non-zero cells, a sparse product with itself beats BLAS on dense blocks.
_SPARSE_PRODUCT_DENSITY = 0.04


def blocks(length: int, width: int, at_least: int = 1) -> Iterator[slice]:
    """Cut `length` lines of `width` cells into blocks that fit the processor's cache.

    Matrix products ask for `at_least` some hundreds of lines, as they are slow on thin blocks.
    """
    step = max(at_least, _CACHED_CELLS // max(width, 1))
    return (slice(start, min(start + step, length)) for start in range(0, length, step))


@dataclass(frozen=True)
class Design:
    """The matrix ``(values - mean) * factor``. A constant column has a factor of zero."""

    values: Matrix
    mean: Floats
    factor: Floats
    spread: Floats
    """The standard deviation of each column as seen through this view."""

    @classmethod
    def of(cls, X: Matrix, weights: Floats | None = None, standardize: bool = True) -> Design:
        """Centre the columns of `X` and, with `standardize`, give them unit variance."""
        share = np.full(X.shape[0], 1 / X.shape[0]) if weights is None else weights / weights.sum()
        if sparse.issparse(X):
            X = (sparse.csc_array if X.format == "csc" else sparse.csr_array)(X, dtype=np.float64)
            mean = share @ X
            variance = share @ X.multiply(X) - mean**2
            variance[variance <= 1e-12 * mean**2] = 0
        else:
            mean, variance = _dense_moments(X, share)
        deviation = np.sqrt(variance)
        factor = (deviation > 0).astype(np.float64)
        if standardize:
            np.divide(factor, deviation, out=factor, where=deviation > 0)
        return cls(X, mean, factor, deviation * factor)

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.values)

    @property
    def is_very_sparse(self) -> bool:
        cells = int(self.shape[0]) * int(self.shape[1])
        return self.is_sparse and self.values.nnz < _SPARSE_PRODUCT_DENSITY * cells

    def rows(self, which: slice | Ints) -> Design:
        return Design(self.values[which], self.mean, self.factor, self.spread)

    def columns(self, which: slice | Ints) -> Design:
        return Design(
            self.values[:, which], self.mean[which], self.factor[which], self.spread[which]
        )

    def dense(self) -> Floats:
        """The cells, in a new array."""
        if self.is_sparse:
            cells = self.values.toarray()
            cells -= self.mean
        else:
            cells = np.asarray(self.values) - self.mean
        cells *= self.factor
        return cells

    def times(self, right: Floats) -> Floats:
        """``self @ right``, for `right` of shape (p, k)."""
        right = right * self.factor[:, None]
        if self.is_very_sparse or (self.is_sparse and right.shape[1] < 32):
            product = self.values @ right
            product -= self.mean @ right
            return product
        if isinstance(self.values, Picked) and self.values.is_quick and right.shape[1] < 8:
            return self.values.times(right) - self.mean @ right
        product = np.empty((self.shape[0], right.shape[1]))
        for rows in blocks(*self.shape, at_least=min(4 * right.shape[1], 1024)):
            cells = self.values[rows].toarray() if self.is_sparse else np.asarray(self.values[rows])
            np.matmul(cells - self.mean, right, out=product[rows])
        return product

    def transposed_times(self, right: Floats) -> Floats:
        """``self.T @ right``, for `right` of shape (n, k)."""
        values = self.values
        if isinstance(values, Picked) and values.is_quick:
            product = values.transposed_times(right)
        elif self.is_sparse or (isinstance(values, np.ndarray) and values.dtype == np.float64):
            # BLAS is twice as quick with the thin matrix on the left.
            product = values.T @ right if self.is_sparse else (right.T @ values).T
        else:
            # One product would first copy the whole matrix to float64.
            product = np.zeros((self.shape[1], right.shape[1]))
            for rows in blocks(*self.shape, 16):
                product += np.asarray(values[rows]).T @ right[rows]
        return (product - np.outer(self.mean, right.sum(axis=0))) * self.factor[:, None]

    def column_gram(self, weights: Floats | None = None, raw: Floats | None = None) -> Floats:
        """``self.T @ diag(weights) @ self``; `raw` is that product of the uncentred values."""
        n, p = self.shape
        if raw is None and not self.is_very_sparse:
            gram: Floats = np.zeros((p, p))
            for rows in blocks(n, p, at_least=min(4 * p, 4096)):
                cells = self.rows(rows).dense()
                if weights is not None:
                    cells *= np.sqrt(weights[rows, None])
                gram += cells.T @ cells
            return gram
        weights = np.ones(n) if weights is None else weights
        if raw is None:
            raw = (self.values.T @ self.values.multiply(weights[:, None])).toarray()
        unshifted = Design(self.values, np.zeros(p), np.ones(p), self.spread)
        half = unshifted.transposed_times(weights[:, None])[:, 0] - weights.sum() / 2 * self.mean
        gram = np.subtract(raw, np.outer(half, self.mean))
        gram -= np.outer(self.mean, half)
        gram *= self.factor
        gram *= self.factor[:, None]
        return gram

    def row_gram(self) -> Floats:
        """``self @ self.T``."""
        n, p = self.shape
        if self.is_very_sparse:
            scaled, centre = self.values.multiply(self.factor).tocsr(), self.mean * self.factor
            half = scaled @ centre - centre @ centre / 2
            return (scaled @ scaled.T).toarray() - half - half[:, None]
        gram = np.zeros((n, n))
        for columns in blocks(p, n, at_least=min(4 * n, 4096)):
            cells = self.columns(columns).dense()
            gram += cells @ cells.T
        return gram

    def in_given_units(self, coef: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        """Turn a linear model of this view, `coef` of shape (p, k), into one of the values."""
        coef = coef * self.factor[:, None]
        return coef, intercept - self.mean @ coef


def _dense_moments(X: Matrix, share: Floats) -> tuple[Floats, Floats]:
    # Measured from one of its own cells, a large offset costs a column no digits, and a constant
    # column has a variance of exactly zero.
    origin = np.asarray(X[[share.argmax()]], np.float64)[0]
    first, second = np.zeros((2, X.shape[1]))
    for rows in blocks(X.shape[0], X.shape[1], at_least=8):
        cells = np.asarray(X[rows]) - origin
        first += share[rows] @ cells
        second += share[rows] @ np.square(cells, out=cells)
    return origin + first, np.maximum(second - first**2, 0)
