"""Where a table's numbers live. Every store hands out columns as floats, with NaN for a gap."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from featroles.arrays import Floats, Ints


class Store(Protocol):
    """Columns by position."""

    @property
    def n_rows(self) -> int: ...

    def block(self, columns: Ints) -> Floats:
        """A new C-ordered float64 array of shape (len(columns), n_rows)."""
        ...


@dataclass(frozen=True)
class DenseStore:
    """The caller's own 2-D array or memory map, of any real dtype and order. Never written to."""

    matrix: NDArray[Any]

    @property
    def n_rows(self) -> int:
        return self.matrix.shape[0]

    def block(self, columns: Ints) -> Floats:
        return np.ascontiguousarray(self.matrix.T[columns], dtype=np.float64)


@dataclass(frozen=True)
class SparseStore:
    """A SciPy CSC array with sorted indices and no repeated entries."""

    matrix: Any

    @property
    def n_rows(self) -> int:
        return self.matrix.shape[0]

    def block(self, columns: Ints) -> Floats:
        return np.ascontiguousarray(self.matrix[:, columns].T.toarray(), dtype=np.float64)


@dataclass(frozen=True)
class ColumnStore:
    """One 1-D array per column, each of any real dtype."""

    columns: Sequence[NDArray[Any]]
    n_rows: int

    def block(self, columns: Ints) -> Floats:
        out = np.empty((len(columns), self.n_rows))
        for row, column in zip(out, columns, strict=True):
            row[:] = self.columns[column]
        return out
