"""Fingerprints of columns: equal for columns that order, or group, the rows alike."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featroles.arrays import Bools, Floats, Ints
from featroles.parallel import on_threads
from featroles.table.stores import ColumnStore, DenseStore, MappedStore, SparseStore
from featroles.table.table import BLOCK_CELLS, Table

Hashes = NDArray[np.uint64]

# Profiling makes about ten temporary arrays, which this many cells keep in the cache.
_CELLS = BLOCK_CELLS // 16


@dataclass(frozen=True)
class Profile:
    """One entry per column. A gap counts as one more value in the hashes only."""

    n_distinct: Ints
    has_gaps: Bools
    low: Floats
    high: Floats
    whole: Bools
    order_hash: Hashes
    """Equal for columns that are rising or falling functions of each other."""
    partition_hash: Hashes
    """Equal for columns that are relabellings of each other."""

    @property
    def is_constant(self) -> Bools:
        rounding = 4 * np.finfo(float).eps * np.abs(self.high)
        return (self.n_distinct == 0) | (~self.has_gaps & (self.high - self.low <= rounding))


def concatenate(profiles: list[Profile]) -> Profile:
    if len(profiles) == 1:
        return profiles[0]
    return Profile(
        *(np.concatenate([getattr(p, f.name) for p in profiles]) for f in fields(Profile))
    )


def scramble(keys: Hashes) -> Hashes:
    """A fixed one-to-one map after which sums of keys no longer agree by arithmetic."""
    for factor in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93):
        keys = (keys ^ (keys >> np.uint64(32))) * np.uint64(factor)
    return keys ^ (keys >> np.uint64(32))


def _row_keys(n_rows: int) -> Hashes:
    return scramble(np.arange(1, n_rows + 1, dtype=np.uint64))


def spans(columns: Ints, n_rows: int, cells: int = _CELLS) -> list[Ints]:
    width = max(1, cells // n_rows)
    return [columns[start : start + width] for start in range(0, len(columns), width)]


def sparse_columns(table: Table, columns: Ints) -> Any:
    """The columns as a CSC array, or `None` if the table is not sparse."""
    if not isinstance(table.store, SparseStore):
        return None
    matrix = table.store.matrix[:, table.sources[columns]]
    return matrix if table.rows is None else matrix[table.rows].tocsc()


def profile_block(block: Floats, keys: Hashes | None = None) -> Profile:
    """The profile of an array of shape (n_columns, n_rows)."""
    n_columns, n_rows = block.shape
    keys = _row_keys(n_rows) if keys is None else keys
    order = block.argsort(axis=1)
    starts = np.arange(n_columns) * n_rows
    return _summarise(np.sort(block, axis=1).ravel(), keys[order].ravel(), starts)


def profile_table(table: Table, columns: Ints, rows: Ints | None = None) -> Profile:
    """The profile of some columns, over some rows or all."""
    keys = _row_keys(table.n_rows if rows is None else len(rows))
    if rows is None and (matrix := sparse_columns(table, columns)) is not None:
        parts = spans(np.arange(len(columns)), 1 + matrix.nnz // len(columns), BLOCK_CELLS)
        return concatenate([_profile_sparse(matrix[:, part], keys) for part in parts])

    def profile(part: Ints) -> Profile:
        return profile_block(table.block(part) if rows is None else table.cells(part, rows), keys)

    return concatenate(on_threads(profile, spans(columns, len(keys))))


def _profile_sparse(matrix: Any, keys: Hashes) -> Profile:
    """All of a column's unstored zeros stand as one entry, with the sum of their rows' keys."""
    n_rows, n_columns = matrix.shape
    lengths = np.diff(matrix.indptr)
    stored = keys[matrix.indices]
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(stored)])
    with_zeros = np.flatnonzero(lengths < n_rows)
    unstored = keys.sum() - np.diff(running[matrix.indptr])[with_zeros]
    owners = np.concatenate([np.repeat(np.arange(n_columns), lengths), with_zeros])
    values = np.concatenate([matrix.data.astype(np.float64), np.zeros(len(with_zeros))])
    order = np.lexsort((values, owners))
    starts = np.searchsorted(owners[order], np.arange(n_columns))
    return _summarise(values[order], np.concatenate([stored, unstored])[order], starts)


def _summarise(values: Floats, keys: Hashes, starts: Ints) -> Profile:
    """From each column's sorted values, laid end to end, and the keys of their rows."""
    is_new = np.empty(len(values), dtype=bool)
    is_new[1:] = (values[1:] != values[:-1]) & ~np.isnan(values[:-1])
    is_new[starts] = True
    heads = np.flatnonzero(is_new)
    distinct, weights = values[heads], np.add.reduceat(keys, heads)
    first = np.searchsorted(heads, starts)
    last = np.append(first[1:], len(heads)) - 1
    has_gaps = np.isnan(distinct[last])
    top = last - has_gaps
    # Ranks centred on zero change only their sign when a column is turned upside down.
    ranks = 2 * np.arange(len(heads)) - np.repeat(first + top, last - first + 1)
    ranks[last[has_gaps]] = 0
    signed = np.add.reduceat(ranks.astype(np.uint64) * weights, first)
    return Profile(
        n_distinct=top - first + 1,
        has_gaps=has_gaps,
        low=distinct[first],
        high=distinct[np.maximum(top, first)],
        whole=~np.logical_or.reduceat(distinct > np.floor(distinct), first),
        order_hash=np.minimum(signed, -signed) + scramble(weights[last] * has_gaps),
        partition_hash=np.add.reduceat(scramble(weights), first),
    )


def count_gaps(table: Table) -> Ints:
    """The number of gaps in each column."""
    counts = np.zeros(table.n_columns, dtype=np.intp)
    suspects = np.flatnonzero(_may_have_gaps(table))
    if len(suspects) and (matrix := sparse_columns(table, suspects)) is not None:
        counts[suspects] = np.diff(np.append(0, np.cumsum(np.isnan(matrix.data)))[matrix.indptr])
        return counts

    def count(part: Ints) -> None:
        counts[part] = np.isnan(table.block(part)).sum(axis=1)

    on_threads(count, spans(suspects, table.store.n_rows, BLOCK_CELLS))
    return counts


def _may_have_gaps(table: Table) -> Bools:
    store = table.store
    if isinstance(store, ColumnStore):
        return np.array([store.columns[j].dtype.kind == "f" for j in table.sources.tolist()], bool)
    if not isinstance(store, DenseStore | SparseStore):
        return np.ones(table.n_columns, dtype=bool)
    matrix = store.matrix
    if matrix.dtype.kind != "f" or isinstance(store, MappedStore):
        return np.full(table.n_columns, matrix.dtype.kind == "f")
    # A sum is one pass in the matrix's own order, and any gap spoils it.
    count = 1 if isinstance(store, SparseStore) else min(1 + matrix.size // (4 * BLOCK_CELLS), 8)
    with np.errstate(all="ignore"):
        slabs = np.array_split(matrix, count) if count > 1 else [matrix]
        sums = on_threads(lambda slab: slab.sum(axis=0), slabs)
    return np.isnan(np.array(sums)[:, table.sources].sum(axis=0))
