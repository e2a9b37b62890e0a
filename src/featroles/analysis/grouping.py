"""Find the column by which rows come in groups."""

import re

import numpy as np
from scipy.special import fdtrc

from featroles.arrays import Floats, Ints
from featroles.independence.rows import group_variances
from featroles.independence.screen import Screen
from featroles.independence.variables import Variables

_MIN_GROUPS = 8
# A column with fewer values than this is more often a plain category than a label of groups.
_MANY_GROUPS = 20
_MOST_CHECKED = 30
_MOST_MEASURED = 4
_MOST_COMPARED = 40
_LIKENESS_Z = 3.0
# Whole numbers pass for labels only if they explain this much of the other columns on average.
_LABEL_SHARE = 0.015
_GROUP_NAME = re.compile(
    r"(?i:(^|[^a-z])(id|group|cluster|subject|patient|participant|batch|session|household)\d*$)"
    r"|[a-z](Id|ID)$"
)


def find_groups(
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
        # Rows with an equal measurement are alike too, but by a curve of it. Labels are arbitrary.
        curve: Floats = np.empty((0, len(codes)))
        if is_number and not is_named:
            curve = variables.terms(j, min(8, 1 + count // 8))
        share = max(_clustering(signal, codes, curve) for signal in outcome)
        if share < 0.05 or _is_smooth(outcome, codes, curve):
            continue
        others = _clustered_columns(variables, usable[usable != j], codes, curve, outcome[0])
        is_label = bool(is_named or j not in usable or np.mean(others > 0.5) >= 0.5)
        if count >= _MANY_GROUPS:
            matters = float(others.max()) > 0.1
            is_whole = not (variables.values(j) % 1 > 0).any()
            is_label |= (
                is_number and is_whole and float(others.mean()) > _LABEL_SHARE and share >= 0.15
            )
        else:
            matters = float(others.max()) > 0.3 and share >= 0.2
        if is_label or (matters and not is_number):
            found.append((is_label, share, -j, codes))
    if not found:
        return None
    is_label, _, j, codes = max(found, key=lambda item: item[:3])
    return -j, codes, is_label


def _possible_labels(variables: Variables, screen: Screen, outcome: Floats) -> list[int]:
    """Columns with many values that repeat; of many such, those that the target follows."""
    table = variables.table
    columns = np.arange(table.n_columns)
    sample = table.cells(columns, np.linspace(0, table.n_rows - 1, 12).astype(np.intp))
    is_whole = ~(sample % 1 > 0).any(axis=1)
    measured = columns[~is_whole]
    measured = measured[:: 1 + len(measured) // _MOST_CHECKED]
    sample = np.sort(table.cells(measured, np.arange(min(table.n_rows, 2000))))
    measured = measured[np.mean(np.diff(sample) == 0, axis=1) > 0.3]
    columns = columns[is_whole]
    if len(columns) > _MOST_CHECKED:
        evidence = screen.evidence(outcome, columns).max(axis=1)
        columns = columns[np.argsort(-evidence, kind="stable")[:_MOST_CHECKED]]
    columns = np.append(columns, measured[:_MOST_MEASURED])
    sample = np.sort(table.cells(columns, np.linspace(0, table.n_rows - 1, 200).astype(np.intp)))
    distinct = np.count_nonzero(np.diff(sample) > 0, axis=1) + 1
    return columns[distinct >= _MIN_GROUPS].tolist()


def _is_smooth(outcome: Floats, codes: Ints, curve: Floats) -> bool:
    """Whether the `curve` of a number explains more of its effect than that of labels would."""
    sizes = np.bincount(codes)
    smooth = np.square(outcome @ curve.T).sum() / len(codes)
    between = sum(np.square(np.bincount(codes, signal)) @ (1 / sizes) for signal in outcome)
    return bool(smooth > between * (len(curve) + 3 * np.sqrt(2 * len(curve)) + 3) / len(sizes))


def _clustering(values: Floats, codes: Ints, curve: Floats) -> float:
    """The share of the variance that lies between groups; 0 unless it is beyond doubt."""
    between, within = group_variances(values, codes)
    count = int(codes.max()) + 1
    ratio = 1 + between / (within + 1e-300) * len(codes) / count
    if between <= 0 or fdtrc(count - 1, len(codes) - count, ratio) >= 1e-4:
        return 0.0
    rest = values - values.mean() - curve @ values @ curve / len(codes)
    return between / (between + within) if _likeness(rest, codes) > _LIKENESS_Z else 0.0


def _likeness(residual: Floats, codes: Ints) -> float:
    """The z-score of the products of rows that share a group.

    Fisher's F is misled by a rare class or an outlier in a group of its own. This needs many pairs.
    """
    sums, squares, fourths = (np.bincount(codes, residual**power) for power in (1, 2, 4))
    variance = 2 * np.sum(squares**2 - fourths)
    return float(np.sum(sums**2 - squares) / np.sqrt(max(variance, 1e-300)))


def _clustered_columns(
    variables: Variables, columns: Ints, codes: Ints, curve: Floats, outcome: Floats
) -> Floats:
    """The clustering of some numeric columns; 0 where their group means are the target's."""
    sizes = np.bincount(codes)
    own = np.bincount(codes, outcome) / sizes
    shares = []
    for j in columns[:: max(1, len(columns) // _MOST_COMPARED)].tolist():
        terms = variables.terms(j, 1)
        if len(terms) == 1 or (len(terms) and not variables.is_category(j)):
            share, means = _clustering(terms[0], codes, curve), np.bincount(codes, terms[0]) / sizes
            counts = share and not _is_smooth(terms[:1], codes, curve)
            shares.append(share if counts and abs(np.corrcoef(means, own)[0, 1]) < 0.85 else 0.0)
    return np.array(shares or [0.0])
