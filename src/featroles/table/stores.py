"""Where a table's numbers live. Every store hands out columns as floats, with NaN for a gap."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import isqrt
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from featroles.arrays import Floats, Ints
from featroles.row_runs import over_rows
from featroles.table.mapped import mapping_of, release, scratch_array
lazy from featroles.kernels.gather import gather_columns

# Cells in one block of columns: a bounded work area of 16 MB.
BLOCK_CELLS = 2_000_000
# A file of more cells (200 MB as float64) is not loaded.
MAX_LOADED_CELLS = 25_000_000
# The most that the system maps for one touch, and how much stays mapped between releases.
_PAGE_BYTES, _MAPPED_BYTES = 2**21, 2**25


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

    @property
    def is_row_major(self) -> bool:
        """Whether it is so large, and so laid out, that whole columns are slow to read."""
        matrix = self.matrix
        is_compiled = matrix.dtype.char not in "eg" and matrix.flags.aligned
        return matrix.size > BLOCK_CELLS and matrix.strides[0] > matrix.strides[1] and is_compiled

    def block(self, columns: Ints) -> Floats:
        if self.is_row_major:
            return self._gathered(columns, self._all_rows)
        return np.ascontiguousarray(self.matrix.T[columns], dtype=np.float64)

    def cells(self, columns: Ints, rows: Ints) -> Floats:
        if self.is_row_major:
            return self._gathered(columns, self._all_rows[rows])
        return np.ascontiguousarray(self.matrix.T[np.ix_(columns, rows)], dtype=np.float64)

    @cached_property
    def _all_rows(self) -> Ints:
        return np.arange(self.n_rows)

    def _gathered(self, columns: Ints, rows: Ints) -> Floats:
        out, matrix = np.empty((len(columns), len(rows))), self.matrix.view()
        matrix.flags.writeable = False
        data = matrix, rows, np.array(columns, dtype=np.intp)
        over_rows(lambda run: gather_columns(*data, run.start, run.stop, out), len(rows))
        return out


@dataclass(frozen=True)
class MappedStore(DenseStore):
    """A large memory map, whose pages are let go after each read.

    In a row-major file every column is spread over all the pages. So such a file is read just
    once, into a temporary copy that is column-major.
    """

    lines: NDArray[Any]
    """Shape (n_columns, n_rows)."""

    @classmethod
    def of(cls, matrix: NDArray[Any]) -> MappedStore:
        is_by_column = abs(matrix.strides[0]) <= abs(matrix.strides[1])
        return cls(matrix, matrix.T if is_by_column else _transposed_copy(matrix))

    @property
    def is_row_major(self) -> bool:
        return False

    def block(self, columns: Ints) -> Floats:
        return self._read(columns, None)

    def cells(self, columns: Ints, rows: Ints) -> Floats:
        return self._read(columns, rows)

    def _read(self, columns: Ints, rows: Ints | None) -> Floats:
        out = np.empty((len(columns), self.n_rows if rows is None else len(rows)))
        stride = abs(self.lines.strides[0])
        # A column that is far from the one before it brings in a whole page of its own.
        far = np.diff(columns * stride // _PAGE_BYTES, prepend=-1) != 0
        batches = np.cumsum(stride + far * _PAGE_BYTES) // _MAPPED_BYTES
        edges = np.flatnonzero(np.diff(batches, prepend=-1, append=-1)).tolist()
        for start, stop in pairwise(edges):
            span = columns[start:stop]
            out[start:stop] = self.lines[span if rows is None else np.ix_(span, rows)]
            release(self.lines)
        return out


def _transposed_copy(matrix: NDArray[Any]) -> NDArray[Any]:
    n_rows, n_columns = matrix.shape
    lines = scratch_array((n_columns, n_rows), matrix.dtype)
    # Square tiles keep both the reads and the writes to whole pages.
    height = min(n_rows, max(isqrt(BLOCK_CELLS), BLOCK_CELLS // n_columns))
    width = BLOCK_CELLS // height
    for top in range(0, n_rows, height):
        for left in range(0, n_columns, width):
            rows, columns = slice(top, top + height), slice(left, left + width)
            tile = np.empty_like(matrix[rows, columns], order="C")
            _copy_and_release(matrix[rows, columns], tile)
            _copy_and_release(tile.T, lines[columns, rows])
    return lines


def _copy_and_release(source: NDArray[Any], target: NDArray[Any]) -> None:
    stride = max(abs(source.strides[0]), target.strides[0])
    step = _MAPPED_BYTES // min(stride, _PAGE_BYTES)
    for start in range(0, len(source), step):
        target[start : start + step] = source[start : start + step]
        release(source)
        release(target)


def dense_store(matrix: NDArray[Any]) -> DenseStore:
    """The store that suits a 2-D array of real numbers."""
    is_on_disk = matrix.size > MAX_LOADED_CELLS and mapping_of(matrix) is not None
    return MappedStore.of(matrix) if is_on_disk else DenseStore(matrix)


@dataclass(frozen=True)
class SparseStore:
    """A SciPy CSC array with sorted indices and no repeated entries."""

    matrix: Any

    @property
    def n_rows(self) -> int:
        return self.matrix.shape[0]

    def block(self, columns: Ints) -> Floats:
        if len(columns) == 1:
            # SciPy's slicing costs ten times as much as the copy.
            stored = slice(*self.matrix.indptr[columns[0] : columns[0] + 2])
            out = np.zeros((1, self.n_rows))
            out[0, self.matrix.indices[stored]] = self.matrix.data[stored]
            return out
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
