"""The classical test that suits a table: G², Fisher's z, or Wilks' test."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
lazy from scipy import sparse

from featroles.arrays import Bools, Floats, Ints
from featroles.errors import InputError
from featroles.independence.correlations import NARROW, Correlations
from featroles.independence.fisher_z import FisherZ
from featroles.independence.g_squared import GSquared
from featroles.independence.level_sets import MOSTLY_GAPS, level_sets, pool_rare_levels
from featroles.independence.wilks import Wilks
from featroles.table.dataset import Target
from featroles.table.stores import ColumnStore, DenseStore, SparseStore
from featroles.table.table import Table

ClassicalTest = GSquared | FisherZ | Wilks

# A category becomes at most this many indicators, each of at least this many rows.
MAX_INDICATORS = 24
MIN_LEVEL_ROWS = 5
# The most columns, indicators included, whose whole correlation matrix is held.
MAX_ALL_PAIRS = 8000
# Past this many cells the centred copy is float32, to bound memory. Its rounding errors, 6e-8 of a
# value, are far below what a test can see or takes for collinearity.
DOUBLE_CELLS = 25_000_000


def classical_test(
    table: Table, target: Target | None = None, *, all_pairs: bool = False
) -> ClassicalTest:
    """A test whose variables are the table's columns and then, if there is one, the target.

    G² when all are discrete; Fisher's z when all are complete and numeric or two-level; Wilks' test
    otherwise. `all_pairs` says that the search will visit every variable.
    """
    tables = [table] if target is None else [table, _as_table(target)]
    levels = level_sets(tables)
    return linear_test(tables, all_pairs) if levels is None else GSquared(levels)


def linear_test(tables: Sequence[Table], all_pairs: bool = False) -> FisherZ | Wilks:
    """The linear test on the columns of `tables`, one after another."""
    if not all_pairs and (lines := _byte_lines(tables)) is not None:
        return FisherZ(Correlations(lines, more=_centre(tables[1].block([0]))))
    widths: list[int] = []
    gaps: dict[int, Ints] = {}
    parts = (part for table in tables for part in _parts(table, widths, gaps))
    if any(isinstance(table.store, SparseStore) for table in tables):
        columns = sparse.vstack(list(map(sparse.csr_array, parts)), format="csr", dtype=np.float64)
    else:
        columns = _stacked(parts, tables)
    if all_pairs and sum(widths) > MAX_ALL_PAIRS:
        raise InputError(
            f"With indicators for levels and gaps, the table has {sum(widths):,} columns, "
            f"and a whole graph is limited to {MAX_ALL_PAIRS:,}. Use fewer columns or levels."
        )
    correlations = Correlations(columns, all_pairs)
    if max(widths) == 1 and not gaps:
        return FisherZ(correlations)
    return Wilks(correlations, np.cumsum([0, *widths]), gaps)


def _byte_lines(tables: Sequence[Table]) -> Ints | None:
    """A large wide matrix of bytes, beside the target, stays bytes: a quarter the size."""
    table, store = tables[0], tables[0].store
    is_large = table.n_columns > NARROW and table.n_rows * table.n_columns > DOUBLE_CELLS
    if not (is_large and isinstance(store, DenseStore) and store.matrix.itemsize == 1):
        return None
    others = [other.n_columns for other in tables[1:]]
    if others != [1] or any(len(levels) > 2 for own in tables for levels in own.levels.values()):
        return None
    lines = np.empty((table.n_columns, table.n_rows), store.matrix.dtype)
    for span in table.spans():
        lines[span] = table.block(span)
    return lines


def _as_table(target: Target) -> Table:
    levels = {} if target.classes is None else {target.name: tuple(map(str, target.classes))}
    values = (
        target.values.astype(np.uint8) if 0 < len(target.classes or ()) < 256 else target.values
    )
    return Table(ColumnStore([values], len(values)), (target.name,), np.zeros(1, np.intp), levels)


def _parts(table: Table, widths: list[int], gaps: dict[int, Ints]) -> Iterator[Any]:
    """The coded columns, as arrays (n_columns, n_rows). Notes each variable's width and gaps."""
    if isinstance(table.store, SparseStore) and not np.isnan(table.store.matrix.data).any():
        matrix = table.store.matrix[:, table.sources]
        widths += [1] * table.n_columns
        yield (matrix if table.rows is None else matrix[table.rows]).T
        return
    # Centring would fill in the zeros of a sparse table.
    centre = (lambda values: values) if isinstance(table.store, SparseStore) else _centre
    for span in table.spans():
        values = table.block(span)
        is_category = [len(table.levels.get(table.names[j], ())) > 2 for j in span.tolist()]
        if not (any(is_category) or np.isnan(values.sum())):
            widths += [1] * len(span)
            yield centre(values)
            continue
        for column, category in zip(values, is_category, strict=True):
            missing = np.isnan(column)
            if 0 < missing.sum() <= MOSTLY_GAPS * len(column):
                gaps[len(widths)] = np.flatnonzero(missing)
            coded = _coded(column, missing, category, centre)
            widths.append(len(coded))
            yield coded


def _centre(values: Floats) -> Floats:
    """Centre and scale each row in place, so that products neither cancel nor overflow."""
    low, high = values.min(axis=1, keepdims=True), values.max(axis=1, keepdims=True)
    values -= low
    values /= np.where(high > low, high - low, 1)
    values -= values.mean(axis=1, keepdims=True)
    return values


def _coded(
    column: Floats, missing: Bools, is_category: bool, centre: Callable[[Floats], Floats]
) -> Floats:
    """One variable as rows of which at most one is non-zero in any place. A gap is a level."""
    if missing.all():
        return np.zeros((1, len(column)))
    if is_category:
        codes = pool_rare_levels(column, MAX_INDICATORS + 1, MIN_LEVEL_ROWS)
        levels, counts = np.unique(codes[~missing], return_counts=True)
        counts[counts.argmax()] = 0
        coded = codes == levels[counts >= MIN_LEVEL_ROWS, None]
    else:
        coded = np.zeros((1, len(column)))
        coded[:, ~missing] = centre(column[None, ~missing])
    # The indicator of a few gaps would let those few rows decide a test.
    if missing.sum() >= MIN_LEVEL_ROWS:
        coded = np.vstack([coded, missing])
    return coded if len(coded) else np.zeros((1, len(column)))


def _stacked(parts: Iterator[Floats], tables: Sequence[Table]) -> Floats:
    n_rows, n_variables = tables[0].n_rows, sum(table.n_columns for table in tables)
    n_indicators = sum(
        min(len(table.levels.get(name, ())), MAX_INDICATORS)
        for table in tables
        for name in table.names
    )
    # Room for an indicator of every column's gaps costs no memory until it is written to.
    dtype = np.float64 if n_rows * n_variables <= DOUBLE_CELLS else np.float32
    columns = np.empty((2 * n_variables + n_indicators, n_rows), dtype)
    stop = 0
    for part in parts:
        columns[stop : stop + len(part)] = part
        stop += len(part)
    return columns[:stop]
