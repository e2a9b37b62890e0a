"""Notice rows that come in groups or in time order, where the user has declared neither."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import fdtrc

from featroles.arrays import Floats, Ints
from featroles.findings import Finding
from featroles.independence.channels import Projection
from featroles.independence.rows import Rows, group_variances
from featroles.independence.screen import Screen, standardised
from featroles.independence.variables import Variables, level_terms, smooth_terms
from featroles.table.dataset import Dataset

_MIN_GROUPS = 8
# A column with fewer values than this is more often a plain category than a label of groups.
_MANY_GROUPS = 20
_MOST_CHECKED = 30
_MOST_COMPARED = 40
_MEMORY_Z = 3.7
_GROUP_NAME = re.compile(
    r"(?i:(^|[^a-z])(id|group|cluster|subject|patient|participant|batch|session|household)\d*$)"
    r"|[a-z](Id|ID)$"
)


@dataclass(frozen=True)
class Structure:
    """How the rows hang together."""

    rows: Rows
    number_rows: Rows
    """For links with numeric columns. It has groups also where a category stays a feature."""
    set_aside: dict[int, str] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()


def find_structure(
    dataset: Dataset,
    variables: Variables,
    screen: Screen,
    usable: Ints,
    counters: list[int],
    kept: Collection[int],
) -> Structure:
    """Columns outside `usable` may still label groups, and `counters` may give an order."""
    weights = None if dataset.weights is None else dataset.weights / dataset.weights.mean()
    groups = None if dataset.groups is None else np.unique(dataset.groups, return_inverse=True)[1]
    rows = number_rows = Rows(variables.n_rows, weights, groups, dataset.time)
    outcome = standardised(variables.terms(variables.target, 1)[:3])
    names, findings, set_aside = variables.table.names, [], {}
    if groups is None and (grouping := _find_groups(variables, screen, outcome, usable)):
        j, codes, is_label = grouping
        number_rows = replace(rows, groups=codes)
        message = f"The rows come in {codes.max() + 1:,} groups by {names[j]!r}, and "
        if is_label and j not in kept:
            rows, set_aside[j] = number_rows, "It labels the groups of rows."
            message += "tests and splits allow for that. The keep option makes it a feature again."
        else:
            message += (
                "links that these alone explain are not counted. If it only labels the rows, "
                "name it as the groups."
            )
        findings.append(Finding("grouped-rows", [names[j]], message))
    if rows.time is None and (
        order := _find_order(variables, number_rows, outcome, usable, counters)
    ):
        by, time = order
        is_same = number_rows is rows
        rows = replace(rows, time=time)
        number_rows = rows if is_same else replace(number_rows, time=time)
        where = "in the table's order" if by is None else f"in the order of {names[by]!r}"
        message = (
            f"Rows that are near each other {where} have like values of the target, as in a time "
            "series. Tests and splits allow for that."
        )
        findings.append(Finding("ordered-rows", [] if by is None else [names[by]], message))
    return Structure(rows, number_rows, set_aside, tuple(findings))


def _find_groups(
    variables: Variables, screen: Screen, outcome: Floats, usable: Ints
) -> tuple[int, Ints, bool] | None:
    """The column that groups the rows, its codes, and whether it is a mere label."""
    found = []
    for j in _possible_labels(variables, screen, outcome):
        codes = np.unique(variables.values(j), return_inverse=True)[1]
        count = int(codes.max()) + 1
        if not _MIN_GROUPS <= count <= len(codes) / 2 or np.bincount(codes).max() > len(codes) / 3:
            continue
        is_number = not variables.is_category(j)
        is_named = bool(_GROUP_NAME.search(str(variables.table.names[j])))
        share = max(_clustering(signal, codes) for signal in outcome)
        if share < 0.05 or (is_number and not is_named and _is_curve(variables, j, codes, outcome)):
            continue
        others = _clustered_columns(variables, usable[usable != j], codes, outcome[0])
        is_label = bool(is_named or j not in usable or np.mean(others > 0.5) >= 0.5)
        if count >= _MANY_GROUPS:
            matters = others.max() > 0.1
            is_label |= is_number and matters and share >= 0.15
        else:
            matters = others.max() > 0.3 and share >= 0.2
        if is_label or (matters and not is_number):
            found.append((is_label, share, -j, codes))
    if not found:
        return None
    is_label, _, j, codes = max(found, key=lambda item: item[:3])
    return -j, codes, is_label


def _possible_labels(variables: Variables, screen: Screen, outcome: Floats) -> list[int]:
    """Categories and whole numbers with many values; of many such, those the target follows."""
    table = variables.table
    columns = np.arange(table.n_columns)
    sample = table.cells(columns, np.linspace(0, table.n_rows - 1, 12).astype(np.intp))
    columns = columns[~(sample % 1 > 0).any(axis=1)]
    if len(columns) > _MOST_CHECKED:
        evidence = screen.evidence(outcome, columns).max(axis=1)
        columns = columns[np.argsort(-evidence, kind="stable")[:_MOST_CHECKED]]
    sample = np.sort(table.cells(columns, np.linspace(0, table.n_rows - 1, 200).astype(np.intp)))
    distinct = np.count_nonzero(np.diff(sample) > 0, axis=1) + 1
    return columns[distinct >= _MIN_GROUPS].tolist()


def _is_curve(variables: Variables, j: int, codes: Ints, outcome: Floats) -> bool:
    """Whether a number's effect is smoother than that of arbitrary labels: it is a measurement."""
    sizes = np.bincount(codes)
    curve = variables.terms(j, min(8, 1 + len(sizes) // 8))
    smooth = np.square(outcome @ curve.T).sum() / len(codes)
    between = sum(np.square(np.bincount(codes, signal)) @ (1 / sizes) for signal in outcome)
    return bool(smooth > between * (len(curve) + 3 * np.sqrt(2 * len(curve)) + 3) / len(sizes))


def _clustering(values: Floats, codes: Ints) -> float:
    """The share of the variance that lies between groups; 0 unless it is beyond doubt."""
    between, within = group_variances(values, codes)
    count = int(codes.max()) + 1
    ratio = 1 + between / (within + 1e-300) * len(codes) / count
    is_clear = between > 0 and fdtrc(count - 1, len(codes) - count, ratio) < 1e-4
    return between / (between + within) if is_clear else 0.0


def _clustered_columns(variables: Variables, columns: Ints, codes: Ints, outcome: Floats) -> Floats:
    """The clustering of some numeric columns; 0 where their group means are the target's."""
    sizes = np.bincount(codes)
    own = np.bincount(codes, outcome) / sizes
    shares = []
    for j in columns[:: max(1, len(columns) // _MOST_COMPARED)].tolist():
        terms = variables.terms(j, 1)
        if len(terms) == 1 or (len(terms) and not variables.is_category(j)):
            share, means = _clustering(terms[0], codes), np.bincount(codes, terms[0]) / sizes
            shares.append(share if share and abs(np.corrcoef(means, own)[0, 1]) < 0.85 else 0.0)
    return np.array(shares or [0.0])


def _find_order(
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
        if is_best and not _is_merely_sorted(variables, ordered, outcome, usable):
            best = (strength, by, time)
    return None if best is None else best[1:]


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
        columns = usable[:: max(1, len(usable) // _MOST_COMPARED)].tolist()
        blocks = [terms for j in columns if len(terms := variables.terms(j, 1)[:1])]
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
