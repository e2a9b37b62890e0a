"""What the audit notices about rows: repeats, rare classes, gaps and too few of them."""

import numpy as np

from featroles.analysis.audit_profile import scramble
from featroles.arrays import Ints
from featroles.findings import Finding
from featroles.table.dataset import Dataset, Target
from featroles.table.table import BLOCK_CELLS, Table

RARE = 10


def rare_classes(target: Target) -> list[Finding]:
    if target.classes is None:
        return []
    sizes = np.bincount(target.values.astype(np.intp), minlength=len(target.classes))
    rare = np.flatnonzero((sizes > 0) & (sizes < min(RARE, max(3, sizes.max() / 3))))
    if not len(rare):
        return []
    listed = ", ".join(
        f"{target.classes[code]!r} ({sizes[code]} row{'s' * int(sizes[code] > 1)})"
        for code in rare[:5]
    )
    more = f" and {len(rare) - 5} more" if len(rare) > 5 else ""
    message = (
        f"{target.name!r} has a rare class: {listed}{more}. Little can be learnt about a class "
        "from so few rows; merge it with another, or check it for a typing slip."
    )
    return [Finding("rare-class", [target.name], message)]


def missing_values(table: Table, columns: Ints, n_gaps: Ints) -> list[Finding]:
    gappy = columns[n_gaps[columns] > 0]
    if not len(gappy):
        return []
    worst = min(gappy.tolist(), key=lambda j: (-n_gaps[j], str(table.names[j])))
    name, share = table.names[worst], f"{n_gaps[worst]:,} of {table.n_rows:,} rows"
    opening = f"{len(gappy):,} columns have gaps, most of all {name!r} ({share})"
    if len(gappy) == 1:
        opening = f"{name!r} has gaps ({share})"
    message = f"{opening}. No row is dropped for a gap in a column other than the target."
    return [Finding("missing-values", [table.names[j] for j in gappy.tolist()], message)]


def low_power(n_rows: int, n_columns: int) -> list[Finding]:
    if n_columns <= n_rows:
        return []
    message = (
        f"With {n_columns:,} columns and only {n_rows:,} rows, power is low: only large effects "
        "can be told from chance, and a column that is not found may still matter."
    )
    return [Finding("low-power", [], message)]


def repeated_rows(
    dataset: Dataset, columns: Ints, n_distinct: Ints, n_screened: int
) -> list[Finding]:
    """Rows equal in `columns` and the target, if the columns are too varied for that to be chance.

    `n_distinct` counts each column's values on `n_screened` rows.
    """
    table = dataset.features
    variety = n_distinct[columns].astype(np.float64)
    # Two rows agree in a column one time in so many, to judge by its ties on those rows.
    # Columns of a few categories are left out: they depend on each other and repeat by nature.
    n_pairs = n_screened * (n_screened - 1) / 2
    one_in = np.minimum(variety**2, n_pairs / np.maximum(n_screened - variety, 0.01))
    is_varied = variety >= min(12, n_screened / 2)
    if np.log(one_in[is_varied]).sum() <= 2 * np.log(table.n_rows):
        return []
    columns = columns[np.argsort(-variety, kind="stable")]
    rows = np.arange(table.n_rows)
    hashes = scramble((dataset.target.values + 0.0).view(np.uint64))
    done = 0
    while True:
        ranked = np.sort(hashes)
        repeats = ranked[1:][ranked[1:] == ranked[:-1]]
        if not len(repeats):
            return []
        if done == len(columns):
            break
        still_equal = np.isin(hashes, repeats)
        rows, hashes = rows[still_equal], hashes[still_equal]
        part = columns[done : done + max(1, min(2 * done, BLOCK_CELLS // len(rows)))]
        block = np.nan_to_num(table.cells(part, rows), nan=np.inf) + 0.0
        salts = scramble(part.astype(np.uint64) + np.uint64(1))[:, None]
        hashes += scramble(block.view(np.uint64) ^ salts).sum(axis=0)
        done += len(part)
    message = (
        f"{len(repeats):,} of {table.n_rows:,} rows repeat an earlier row exactly. "
        "If they were entered twice, drop the repeats: they are not new evidence."
    )
    return [Finding("repeated-rows", [], message)]
