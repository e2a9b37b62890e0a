"""Find the order, if any, in which rows form a time series."""

from dataclasses import replace

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.independence.channels import Projection
from featroles.independence.rows import Rows
from featroles.independence.screen import standardised
from featroles.independence.smooth import smooth_terms
from featroles.independence.variables import Variables, level_terms

_MOST_COMPARED = 40
_MEMORY_Z = 3.7
_FAINT_MEMORY_Z = 1.5


def find_order(
    variables: Variables, rows: Rows, outcome: Floats, usable: Ints, counters: list[int]
) -> tuple[int | None, Floats] | None:
    """The order in which the target has memory: a date's or a counter's, or the table's own."""
    table = variables.table
    clocks = [table.positions[name] for name in table.dates if name in table.positions]
    clocks += [j for j in counters if not variables.is_category(j)]
    best = None
    for by in [None, *sorted(set(clocks))]:
        time = np.arange(rows.count, dtype=np.float64) if by is None else variables.values(by)
        if by is not None and (not np.ptp(time) > 0 or (np.diff(time) >= 0).all()):
            continue
        ordered = replace(rows, time=time)
        strength = _memory(outcome, ordered)
        is_best = strength > (_MEMORY_Z if best is None else 1.2 * best[0])
        if best is None and _FAINT_MEMORY_Z < strength <= _MEMORY_Z:
            # Beside columns that drift, even a faint drift of the target makes false links.
            lasting = [_memory(t, ordered) > 2 * _MEMORY_Z for t in _some_lines(variables, usable)]
            is_best = sum(lasting) >= max(2, len(lasting) / 4)
        if is_best and not _is_merely_sorted(variables, ordered, outcome, usable):
            best = (strength, by, time)
    return None if best is None else best[1:]


def _some_lines(variables: Variables, usable: Ints) -> list[Floats]:
    """The first term of a few columns, spread over the table."""
    columns = usable[:: max(1, len(usable) // _MOST_COMPARED)].tolist()
    return [terms for j in columns if len(terms := variables.terms(j, 1)[:1])]


def _memory(signals: Floats, rows: Rows) -> float:
    """The largest z of the signals' correlation with the last row, or with the last many."""
    series = signals.take(rows.order, axis=1)
    series = series - np.repeat(rows.group_means(series), rows.sizes, axis=1)
    series = np.clip(standardised(series), -3, 3)
    series -= series.mean(axis=1, keepdims=True)
    totals = np.cumsum(series, axis=1) - series
    best, each = 0.0, np.arange(rows.count)
    for reach in (1, int(np.sqrt(rows.sizes.mean())) + 1):
        products = series * (totals - totals[:, each - np.minimum(rows.age, reach)])
        scale = np.sqrt(np.einsum("ij,ij->i", products, products)) + 1e-300
        best = max(best, float((products.sum(axis=1) / scale).max()))
    return best


def _is_sorted(values: Floats, is_category: bool) -> bool:
    """Whether values rise, or fall, or come in runs, but for a few fresh starts."""
    steps = np.diff(values)
    up, down = int(np.count_nonzero(steps > 0)), int(np.count_nonzero(steps < 0))
    if is_category or up + down < len(values) / 20:
        return 0 < up + down < 3 * len(np.unique(values)) < len(values)
    return min(up, down) <= 0.05 * max(up, down)


def _is_merely_sorted(variables: Variables, rows: Rows, outcome: Floats, usable: Ints) -> bool:
    """Whether the target's memory comes from the table being sorted, by the target or a feature."""
    table, target, ones = variables.table, variables.target, np.ones((1, rows.count))
    if _is_sorted(variables.values(target)[rows.order], variables.is_category(target)):
        projection = Projection(np.vstack([ones, variables.terms(target, 16)]))
        blocks = _some_lines(variables, usable)
        lasting = sum(_memory(projection.residual(terms), rows) > _MEMORY_Z for terms in blocks)
        return lasting <= max(1, len(blocks) / 2)
    keys: list[Floats] = [ones]
    features = table.take_columns(usable)
    for span in features.spans():
        for j, values in zip(usable[span].tolist(), features.block(span), strict=True):
            is_category = variables.is_category(j)
            if len(keys) < 6 and _is_sorted(values[rows.order], is_category):
                keys.append(level_terms(values)[:50] if is_category else smooth_terms(values, 8))
    if len(keys) == 1:
        return False
    return _memory(Projection(np.vstack(keys)).residual(outcome), rows) <= _MEMORY_Z
