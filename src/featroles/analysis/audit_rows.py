"""What the audit notices about rows: repeats, rare classes, gaps and too few of them."""

import numpy as np

from featroles.arrays import Ints
from featroles.findings import Finding
from featroles.table.dataset import Target
from featroles.table.table import Table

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
