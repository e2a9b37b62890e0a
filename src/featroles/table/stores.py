"""Where a table's numbers live. Every store hands out columns as floats, with NaN for a gap."""

from collections.abc import Iterator, Sequence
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

    def cells(self, columns: Ints, rows: Ints) -> Floats:
        """Like `block`, for a few rows and at their cost."""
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

    def cells(self, columns: Ints, rows: Ints) -> Floats:
        return np.ascontiguousarray(self.matrix[np.ix_(rows, columns)].T, dtype=np.float64)


@dataclass(frozen=True)
class SparseStore:
    """A SciPy CSC array with sorted indices and no repeated entries."""

    matrix: Any

    @property
    def n_rows(self) -> int:
        return self.matrix.shape[0]

    def block(self, columns: Ints) -> Floats:
        return np.ascontiguousarray(self.matrix[:, columns].T.toarray(), dtype=np.float64)

    def cells(self, columns: Ints, rows: Ints) -> Floats:
        return np.ascontiguousarray(self.matrix[:, columns][rows].T.toarray(), dtype=np.float64)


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

    def cells(self, columns: Ints, rows: Ints) -> Floats:
        out = np.empty((len(columns), len(rows)))
        for row, column in zip(out, columns, strict=True):
            row[:] = self.columns[column][rows]
        return out


@dataclass(frozen=True)
class JoinedStore:
    """Columns drawn from several stores with the same rows."""

    stores: Sequence[Store]
    owners: Ints
    """For each column, which store holds it."""
    sources: Ints
    """For each column, its position in that store."""

    @property
    def n_rows(self) -> int:
        return self.stores[0].n_rows

    def block(self, columns: Ints) -> Floats:
        out = np.empty((len(columns), self.n_rows))
        for store, places, sources in self._shares(columns):
            out[places] = store.block(sources)
        return out

    def cells(self, columns: Ints, rows: Ints) -> Floats:
        out = np.empty((len(columns), len(rows)))
        for store, places, sources in self._shares(columns):
            out[places] = store.cells(sources, rows)
        return out

    def _shares(self, columns: Ints) -> Iterator[tuple[Store, Ints, Ints]]:
        owners = self.owners[columns]
        for owner in np.unique(owners):
            places = np.flatnonzero(owners == owner)
            yield self.stores[owner], places, self.sources[columns[places]]
