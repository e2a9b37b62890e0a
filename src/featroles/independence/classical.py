"""The classical test that suits a table: G², Fisher's z, or Wilks' test."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.errors import InputError
from featroles.independence.correlations import Correlations
from featroles.independence.fisher_z import FisherZ
from featroles.independence.g_squared import GSquared
from featroles.independence.level_sets import MOSTLY_GAPS, level_sets, pool_rare_levels
from featroles.independence.wilks import Wilks
from featroles.table.dataset import Target
from featroles.table.stores import ColumnStore, SparseStore
from featroles.table.table import Table

ClassicalTest = GSquared | FisherZ | Wilks

# A category becomes at most this many indicators, each of at least this many rows.
MAX_INDICATORS = 24
MIN_LEVEL_ROWS = 5
# The most columns, indicators included, whose whole correlation matrix is held.
MAX_ALL_PAIRS = 8000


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
    parts: list[Any] = []
    widths: list[int] = []
    gaps: dict[int, Ints] = {}
    for table in tables:
        if (sparse := _sparse_columns(table)) is not None:
            parts.append(sparse)
            widths += [1] * table.n_columns
            continue
        for span in table.spans():
            values = table.block(span)
            is_category = [len(table.levels.get(table.names[j], ())) > 2 for j in span.tolist()]
            is_plain = ~(np.isnan(values.sum(axis=1)) | is_category)
            if is_plain.all():
                parts.append(_centre(values))
                widths += [1] * len(span)
                continue
            for column, category in zip(values, is_category, strict=True):
                missing = np.isnan(column)
                if 0 < missing.sum() <= MOSTLY_GAPS * len(column):
                    gaps[len(widths)] = np.flatnonzero(missing)
                parts.append(_coded(column, missing, category))
                widths.append(len(parts[-1]))
    if all_pairs and sum(widths) > MAX_ALL_PAIRS:
        raise InputError(
            f"With an indicator for each level and for gaps, the table has {sum(widths):,} columns, "
            f"and a whole graph is limited to {MAX_ALL_PAIRS:,}. Use fewer columns or levels."
        )
    correlations = Correlations(_stacked(parts), all_pairs)
    if max(widths) == 1 and not gaps:
        return FisherZ(correlations)
    return Wilks(correlations, np.cumsum([0, *widths]), gaps)


def _as_table(target: Target) -> Table:
    levels = {} if target.classes is None else {target.name: tuple(map(str, target.classes))}
    values = (
        target.values.astype(np.uint8) if 0 < len(target.classes or ()) < 256 else target.values
    )
    return Table(ColumnStore([values], len(values)), (target.name,), np.zeros(1, np.intp), levels)


def _sparse_columns(table: Table) -> Any:
    """A sparse table without gaps as a CSR array (n_columns, n_rows); otherwise `None`."""
    if not isinstance(table.store, SparseStore):
        return None
    matrix = table.store.matrix[:, table.sources]
    columns = (matrix if table.rows is None else matrix[table.rows]).T.astype(np.float64).tocsr()
    return None if np.isnan(columns.data).any() else columns


def _centre(values: Floats) -> Floats:
    """Centre and scale each row in place, so that products neither cancel nor overflow."""
    low, high = values.min(axis=1, keepdims=True), values.max(axis=1, keepdims=True)
    values -= low
    values /= np.where(high > low, high - low, 1)
    values -= values.mean(axis=1, keepdims=True)
    return values


def _coded(column: Floats, missing: Any, is_category: bool) -> Floats:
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
        coded[:, ~missing] = _centre(column[None, ~missing])
    # The indicator of a few gaps would let those few rows decide a test.
    if missing.sum() >= MIN_LEVEL_ROWS:
        coded = np.vstack([coded, missing])
    return coded.astype(np.float64) if len(coded) else np.zeros((1, len(column)))


def _stacked(parts: list[Any]) -> Any:
    if not all(isinstance(part, np.ndarray) for part in parts):
        from scipy import sparse

        return sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")
    # Each part is freed once copied, so the two copies never both exist in full.
    columns = np.empty((sum(map(len, parts)), parts[0].shape[1]))
    stop = len(columns)
    while parts:
        part = parts.pop()
        columns[stop - len(part) : stop] = part
        stop -= len(part)
    return columns
