"""Rows that were entered more than once, as by a join or by oversampling."""

import numpy as np

from featroles.analysis.audit_profile import scramble
from featroles.arrays import Ints
from featroles.findings import Finding
from featroles.table.dataset import Dataset
from featroles.table.table import BLOCK_CELLS

# Copies are left out only if this many different rows have them.
_MANY_COPIED = 8
_INSPECTED_ROWS, _INSPECTED_COLUMNS = 64, 2000


def repeated_rows(
    dataset: Dataset, columns: Ints, n_distinct: Ints, n_screened: int
) -> tuple[Ints, list[Finding]]:
    """The rows to leave out as copies, and a finding if any rows repeat beyond chance.

    Rows are compared in `columns`. `n_distinct` counts each column's values on `n_screened` rows.
    """
    table, nothing = dataset.features, np.empty(0, dtype=np.intp)
    if not _is_varied(n_distinct[columns], n_screened, table.n_rows):
        return nothing, []
    columns = columns[np.argsort(-n_distinct[columns].astype(np.intp), kind="stable")]
    rows, hashes = _equal_rows(dataset, columns)
    if not len(rows):
        return nothing, []
    _, first, kinds, counts = np.unique(hashes, True, True, True)
    message = f"{len(rows) - len(first):,} of {table.n_rows:,} rows repeat an earlier row exactly. "
    # A row that is far commoner than the rest is a common state, such as "no activity".
    is_copied = counts <= max(10, 5 * np.median(counts))
    if not _are_accidents(dataset, columns, np.sort(rows[first[is_copied]])):
        message += "If they were entered twice, drop the repeats: they are not new evidence."
        return nothing, [Finding("repeated-rows", [], message)]
    copies = np.setdiff1d(rows[is_copied[kinds]], rows[first])
    if copies[0] < table.n_rows - len(copies):
        # Unless the copies were appended, one is kept at random: in a shuffled table, the first
        # of many comes early, which would pass for a drift in time.
        mixed = np.argsort(scramble(rows.astype(np.uint64)))
        copies = np.setdiff1d(rows[is_copied[kinds]], rows[mixed[np.unique(kinds[mixed], True)[1]]])
    message += f"Copies are not new evidence, so {len(copies):,} are left out."
    return copies, [Finding("repeated-rows", [], message)]


def _is_varied(n_distinct: Ints, n_screened: int, n_rows: int) -> bool:
    """Whether columns with these counts of values would hardly make two rows equal by chance."""
    variety = n_distinct.astype(np.float64)
    # Two rows agree in a column one time in so many, to judge by its ties on the screened rows.
    # Columns of a few categories are left out: they depend on each other and repeat by nature.
    n_pairs = n_screened * (n_screened - 1) / 2
    one_in = np.minimum(variety**2, n_pairs / np.maximum(n_screened - variety, 0.01))
    is_varied = variety >= min(12, n_screened / 2)
    return bool(np.log(one_in[is_varied]).sum() > 2 * np.log(n_rows))


def _equal_rows(dataset: Dataset, columns: Ints) -> tuple[Ints, Ints]:
    """The rows that have an equal, and their hashes. Most part ways within a few columns."""
    table = dataset.features
    rows, hashes = np.arange(table.n_rows), np.zeros(table.n_rows, dtype=np.uint64)
    for values in (dataset.target.values, dataset.groups, dataset.time, dataset.environment):
        if values is not None:
            hashes = scramble(hashes ^ (values.astype(np.float64) + 0.0).view(np.uint64))
    done = 0
    while True:
        ranked = np.sort(hashes)
        still_equal = np.isin(hashes, ranked[1:][ranked[1:] == ranked[:-1]])
        rows, hashes = rows[still_equal], hashes[still_equal]
        if done == len(columns) or not len(rows):
            return rows, hashes
        part = columns[done : done + max(1, min(2 * done, BLOCK_CELLS // len(rows)))]
        block = np.nan_to_num(table.cells(part, rows), nan=np.inf) + 0.0
        salts = scramble(part.astype(np.uint64) + np.uint64(1))[:, None]
        hashes += scramble(block.view(np.uint64) ^ salts).sum(axis=0)
        done += len(part)


def _are_accidents(dataset: Dataset, columns: Ints, originals: Ints) -> bool:
    """Whether the repeated rows are as varied as any, and differ in more than the target.

    Otherwise they are repeated trials of a few settings, and each one counts.
    """
    if len(originals) < _MANY_COPIED:
        return False
    columns = columns[:_INSPECTED_COLUMNS]
    originals = originals[: BLOCK_CELLS // len(columns)]
    cells = np.nan_to_num(dataset.features.cells(columns, originals), nan=np.inf)
    if np.unique(cells, axis=1).shape[1] < 0.98 * len(originals):
        return False
    few = np.sort(cells[:, :_INSPECTED_ROWS])
    n_distinct = 1 + np.count_nonzero(few[:, 1:] != few[:, :-1], axis=1)
    return _is_varied(n_distinct, few.shape[1], dataset.features.n_rows)
