"""A discrete table as one bit set of rows for each level of each column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featroles.arrays import Floats, Ints
from featroles.kernels.bits import Bits, empty_sets, kernel_view, pack_binary, pack_levels
from featroles.table.stores import ColumnStore, DenseStore, SparseStore
from featroles.table.table import Table

# A numeric column with more distinct values than this is continuous.
MAX_NUMBERS = 12
# A categorical column with more levels than this has its rarest levels pooled.
MAX_LEVELS = 64
# A variable that is missing in more than this share of rows is conditioned on with the gap as a
# level: leaving those rows out would leave a test so weak that it separates everything.
MOSTLY_GAPS = 0.5
# Scores must all use the same rows, so they count a gap as a value. That hides part of a parent and
# favours false arrows, so a table has a score only if no variable hides more than this share.
FEW_GAPS = 0.02


@dataclass(frozen=True)
class LevelSets:
    """Variable v owns ``planes[starts[v]:starts[v + 1]]``; its commonest level has no set."""

    planes: Bits
    starts: Ints
    hidden_rows: Ints
    """The rows that are in no stratum when the variable is given: its gaps, in its last set."""
    n_rows: int


def level_sets(tables: Sequence[Table]) -> LevelSets | None:
    """The columns of `tables`, one after another, or `None` if any of them is continuous."""
    parts = []
    # The narrowest first: a continuous target settles the matter before any other work.
    for i in sorted(range(len(tables)), key=lambda i: tables[i].n_columns):
        for part in _packed(tables[i]):
            if part is None:
                return None
            parts.append((i, *part))
    parts.sort(key=lambda part: part[0])
    _, planes, counts, gaps = zip(*parts, strict=True)
    n_rows = tables[0].n_rows
    starts = np.concatenate([[0], *counts]).cumsum()
    missing = np.concatenate(gaps)
    hidden_rows = np.where(missing <= MOSTLY_GAPS * n_rows, missing, 0)
    joined = np.concatenate(planes, out=empty_sets(starts[-1], n_rows))
    return LevelSets(joined, starts, hidden_rows, n_rows)


def pool_rare_levels(codes: Floats, n_levels: int, least: int = 0) -> Floats:
    """`codes` with all but the `n_levels` - 1 commonest as one level, -1.

    Levels with fewer than `least` rows are pooled too. Levels of equal size share their fate, so
    their labels play no part.
    """
    values, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    if len(values) > n_levels:
        least = max(least, np.sort(counts)[-n_levels] + 1)
    return np.where(np.isin(codes, values[counts < least]), -1.0, codes)


def _packed(table: Table) -> Iterator[tuple[Bits, Ints, Ints] | None]:
    """For each run of columns: their sets, each one's number of sets and its number of gaps."""
    if (sets := _binary_sets(table)) is not None:
        yield sets, np.ones(len(sets), np.int64), np.zeros(len(sets), np.int64)
        return
    n_levels = np.array([len(table.levels.get(name, ())) for name in table.names])
    limits = np.where(n_levels, np.minimum(n_levels, MAX_LEVELS), MAX_NUMBERS)
    work = empty_sets(limits.max(initial=0) + 2, table.n_rows)
    for span in table.spans():
        crowded = np.flatnonzero(n_levels[span] > MAX_LEVELS)
        values = table.block(span) if len(crowded) else _stored_block(table, span)
        for j in crowded:
            values[j] = pool_rare_levels(values[j], MAX_LEVELS)
        planes = empty_sets(limits[span].sum(), table.n_rows)
        counts, gaps = np.zeros((2, len(span)), np.int64)
        done = pack_levels(kernel_view(values), limits[span], work, planes, counts, gaps)
        yield (planes[: counts.sum()], counts, gaps) if done == len(span) else None


def _binary_sets(table: Table) -> Bits | None:
    """The sets of ones, if the table is most of a matrix and holds only 0 and 1."""
    store = table.store
    if not isinstance(store, DenseStore | SparseStore) or table.rows is not None:
        return None
    if 4 * table.n_columns < store.matrix.shape[1]:
        return None
    if isinstance(store, DenseStore):
        top = store.matrix[:8, table.sources]
        if not ((top == 0) | (top == 1)).all():
            return None
    sets, is_binary = pack_binary(store.matrix)
    return sets[table.sources] if is_binary[table.sources].all() else None


def _stored_block(table: Table, span: Ints) -> NDArray[Any]:
    """`table.block(span)`, but in bytes where the columns are stored as bytes."""
    store, sources = table.store, table.sources[span]
    if table.rows is None:
        if isinstance(store, DenseStore) and store.matrix.itemsize == 1:
            return store.matrix.T[sources]
        if isinstance(store, ColumnStore):
            columns = [store.columns[j] for j in sources.tolist()]
            if all(column.itemsize == 1 for column in columns):
                return np.array(columns)
    return table.block(span)
