"""Row numbers, keys and free text: columns that name a row instead of describing it."""

import re

import numpy as np

from featroles.analysis.audit_profile import Profile
from featroles.arrays import Bools, Floats
from featroles.findings import Name
from featroles.table.columns import FEW_VALUES
from featroles.table.dataset import Dataset, Target
from featroles.table.limits import MAX_LEVELS

_KEY_NAME = re.compile(
    r"(.*[\W_])?(id|key|uid|uuid)|id[\W_].*|(?-i:.*[a-z0-9](Id|ID))|(customer|user|row)id"
    r"|#|no\.?|nr\.?|index|idx|row[\W_]?(no|num|number|names?)?|unnamed: 0|column 1",
    re.IGNORECASE,
)
# "Order number" is a key and "cell number" an amount, so these names are only a hint.
_NUMBER_NAME = re.compile(r".*([\W_]no\.?|[\W_]nr|number|code)", re.IGNORECASE)
_NEARLY_ALL = 0.9


def find_identifiers(
    dataset: Dataset, screen: Profile, n_screened: int, is_categorical: Bools
) -> dict[int, str]:
    """Why each identifier is one, by position. `screen` profiles a few rows."""
    table, found = dataset.features, {}
    for j in np.flatnonzero(is_categorical).tolist():
        if len(table.levels[table.names[j]]) >= FEW_VALUES and (why := _text(table.column(j))):
            found[j] = why
    # As floats, keys of 17 digits or more run together and no longer look distinct.
    for j in np.flatnonzero(screen.high > 2.0**53).tolist():
        if _matches(_KEY_NAME, table.names[j]):
            found[j] = "is a key"
    # A row number still counts the rows that were dropped for having no target.
    span = 1.25 * table.store.n_rows
    distinct = screen.whole & ~is_categorical & (screen.n_distinct >= 0.8 * n_screened)
    could_count = (screen.high - screen.low <= span) & (
        screen.n_distinct >= _NEARLY_ALL * n_screened
    )
    for j in np.flatnonzero(distinct).tolist():
        name = table.names[j]
        is_candidate = could_count[j] or _matches(_KEY_NAME, name) or _matches(_NUMBER_NAME, name)
        if (
            is_candidate
            and name not in table.dates
            and (why := _key(name, table.column(j), dataset.target, span))
        ):
            found[j] = why
    return found


def _matches(pattern: re.Pattern[str], name: Name) -> bool:
    return isinstance(name, str) and pattern.fullmatch(name.strip()) is not None


def _text(codes: Floats) -> str | None:
    filled = codes[~np.isnan(codes)].astype(np.intp)
    n_levels = np.count_nonzero(np.bincount(filled))
    if n_levels >= FEW_VALUES and (
        2 * n_levels > len(codes) or n_levels >= _NEARLY_ALL * len(filled)
    ):
        return f"is a key or free text ({n_levels:,} different values in {len(filled):,} rows)"
    if n_levels > MAX_LEVELS:
        return f"has {n_levels:,} different labels, and the limit is {MAX_LEVELS:,}"
    return None


def _key(name: Name, values: Floats, target: Target, span: float) -> str | None:
    filled = ~np.isnan(values)
    distinct = np.unique(values[filled])
    if len(distinct) < max(5, _NEARLY_ALL * len(values)) or (distinct != np.floor(distinct)).any():
        return None
    counts_rows = distinct[-1] - distinct[0] <= span
    if not _matches(_KEY_NAME, name):
        is_numbering = counts_rows or _matches(_NUMBER_NAME, name)
        if not is_numbering or _drives(values[filled], target.values[filled], target):
            return None
    return "is a row number" if counts_rows else "is a key, with a different number in each row"


def _drives(values: Floats, outcome: Floats, target: Target) -> bool:
    """Whether the target follows a column 0, 1, 2, ... as it would a dose or an age.

    It also follows the row numbers of a table that was sorted by it, but then without noise.
    """
    outcome = outcome[np.argsort(values, kind="stable")]
    steps = np.diff(outcome)
    if target.classes is not None and np.count_nonzero(steps) < len(target.classes):
        return False
    if (steps >= 0).all() or (steps <= 0).all():
        return False
    # Means over stretches of the column catch a bend as well as a slope.
    n_rows = len(outcome)
    n_stretches = min(8, max(2, n_rows // 10))
    stretch = np.arange(n_rows) * n_stretches // n_rows
    centred = outcome - outcome.mean()
    between = (np.bincount(stretch, centred) ** 2 / np.bincount(stretch)).sum()
    within = max(float(centred @ centred - between), 0.0) / (n_rows - n_stretches)
    return bool(between > within * (15 + 2 * n_stretches))
