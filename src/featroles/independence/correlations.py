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
    will be wanted. Where it will not, and there are over `NARROW` columns, `more` may hold further
    dense ones; the first may then be bytes, whose sums are exact.
    """

    def __init__(self, columns: Any, all_pairs: bool = False, more: Floats | None = None) -> None:
        self._parts = [columns] if more is None else [columns, more]
        self.n_columns, self.n_rows = sum(part.shape[0] for part in self._parts), columns.shape[1]
        self._products: dict[int, Floats] = {}
        self._all_products = None
        if all_pairs or self.n_columns <= NARROW:
            self._all_products = _all_products(columns)
        self._all_sums = np.concatenate([own.sum(axis=1, dtype=float) for own in self._parts])
        self._all_squares = np.concatenate([_squares(part) for part in self._parts])
        self._left_out: Ints = np.empty(0, dtype=np.intp)
        self._leave_out(self._left_out)

    def without_rows(self, rows: Ints) -> Correlations:
        """The same on all rows but these: their cross-products are taken from the shared ones."""
        rest = copy(self)
        rest._leave_out(np.union1d(self._left_out, rows).astype(np.intp))
        return rest

    def _leave_out(self, rows: Ints) -> None:
        self._left_out = rows
        self.n_rows = self._parts[0].shape[1] - len(rows)
        first, *more = (part[:, rows].astype(np.float64, copy=False) for part in self._parts)
        self._held = np.vstack([first, *more]) if more else first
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
                row -= self._held @ _dense(self._held[i : i + 1])[0]
            row *= self._scales[i] * self._scales
            self._rows[i] = row
        return row

    def _product(self, i: int) -> Floats:
        if self._all_products is not None:
            return self._all_products[i]
        # Threads may race here, but each stores the same numbers.
        if i not in self._products:
            first, last = self._parts[0], self._parts[-1]
            home, at = (first, i) if i < first.shape[0] else (last, i - first.shape[0])
            line = _dense(home[at : at + 1])[0].astype(np.float64)
            self._products[i] = np.concatenate([_times(part, line) for part in self._parts])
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


def _times(matrix: Any, line: Floats) -> Floats:
    return matrix @ line if matrix.dtype == np.float64 else products_in_double(matrix, line)


def _squares(matrix: Any) -> Floats:
    if isinstance(matrix, np.ndarray):
        return np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64)
    return matrix.multiply(matrix).sum(axis=1)
