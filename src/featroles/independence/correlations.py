"""Correlations between columns, computed as they are asked for."""

from copy import copy
from typing import Any

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.kernels.partial_correlation import COLLINEAR, products_in_double

# Up to this many columns, one matrix product for all pairs costs less than a few single rows.
NARROW = 256
_ROWS_AT_ONCE = 2048


class Correlations:
    """The correlations of the rows of `columns`, a dense or CSR array (n_columns, n_rows).

    Dense columns should be roughly centred already, and may be float32. A constant column has
    correlation 0 with every column, itself included. `all_pairs` says that every row of the matrix
    will be wanted.
    """

    def __init__(self, columns: Any, all_pairs: bool = False) -> None:
        self.n_columns, self.n_rows = columns.shape
        self._columns = columns
        self._products: dict[int, Floats] = {}
        self._all_products = None
        if all_pairs or self.n_columns <= NARROW:
            self._all_products = _all_products(columns)
        self._all_sums = columns.sum(axis=1, dtype=np.float64)
        self._all_squares = _squares(columns)
        self._left_out: Ints = np.empty(0, dtype=np.intp)
        self._leave_out(self._left_out)

    def without_rows(self, rows: Ints) -> "Correlations":
        """The same on all rows but these: their cross-products are taken from the shared ones."""
        rest = copy(self)
        rest._leave_out(np.union1d(self._left_out, rows).astype(np.intp))
        return rest

    def _leave_out(self, rows: Ints) -> None:
        self._left_out = rows
        self.n_rows = self._columns.shape[1] - len(rows)
        self._held = self._columns[:, rows].astype(np.float64, copy=False)
        sums = self._all_sums - self._held.sum(axis=1)
        self._means = sums / max(self.n_rows, 1)
        spread = self._all_squares - _squares(self._held) - sums * self._means
        self.varies = spread > COLLINEAR * self._all_squares
        self._scales = self.varies / np.sqrt(np.where(self.varies, spread, 1))
        self._rows: dict[int, Floats] = {}

    def block(self, rows: Ints, columns: Ints) -> Floats:
        """A new array of shape (len(rows), len(columns))."""
        found = np.empty((len(rows), len(columns)))
        for out, i in zip(found, rows.tolist(), strict=True):
            self._row(i).take(columns, out=out, mode="clip")
        return found

    def disjoint_blocks(self, columns: Ints, widths: Ints) -> Floats:
        """Correlations within runs of `columns`, of which at most one is non-zero in any row.

        Entry [i, j] pairs ``columns[i]`` with column j of its own run. No product is needed.
        """
        centres = self._means[columns] * self._scales[columns]
        firsts = (widths.cumsum() - widths).repeat(widths)
        partners = centres.take(firsts[:, None] + np.arange(widths.max(initial=0)), mode="clip")
        found = -self.n_rows * centres[:, None] * partners
        places = np.arange(len(columns))
        found[places, places - firsts] = self.varies[columns]
        return found

    def _row(self, i: int) -> Floats:
        if (row := self._rows.get(i)) is None:
            row = self._product(i) - self.n_rows * self._means[i] * self._means
            if len(self._left_out):
                row -= _times_own_row(self._held, i)
            row *= self._scales[i] * self._scales
            self._rows[i] = row
        return row

    def _product(self, i: int) -> Floats:
        if self._all_products is not None:
            return self._all_products[i]
        # Threads may race here, but each stores the same numbers.
        if i not in self._products:
            self._products[i] = _times_own_row(self._columns, i)
        return self._products[i]


def _dense(matrix: Any) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def _all_products(matrix: Any) -> Floats:
    if matrix.dtype == np.float64:
        return _dense(matrix @ matrix.T)
    products = np.zeros((len(matrix), len(matrix)))
    for start in range(0, matrix.shape[1], _ROWS_AT_ONCE):
        part = matrix[:, start : start + _ROWS_AT_ONCE].astype(np.float64)
        products += part @ part.T
    return products


def _times_own_row(matrix: Any, i: int) -> Floats:
    if matrix.dtype == np.float32:
        return products_in_double(matrix, i)
    return matrix @ _dense(matrix[i : i + 1])[0]


def _squares(matrix: Any) -> Floats:
    if isinstance(matrix, np.ndarray):
        return np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64)
    return matrix.multiply(matrix).sum(axis=1)
