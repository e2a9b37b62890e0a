"""A typed column becomes a target: classes or a continuous amount."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from featroles.errors import InputError
from featroles.findings import Name
from featroles.table.columns import FEW_VALUES, Column, are_few
from featroles.table.dataset import Target
from featroles.table.limits import MAX_CLASSES


def several_targets(what: str) -> InputError:
    return InputError(
        f"The target {what}. Several labels at once and survival targets (a time with an event) "
        "are not supported. Analyse one column at a time; for survival, use a yes/no column "
        "such as 'event within a year'."
    )


def as_target(name: Name, column: Column, *, from_file: bool = False) -> Target:
    """The target held in a column without gaps."""
    values = column.values
    labels: list[Any]
    if column.labels is not None:
        used = np.flatnonzero(np.bincount(values.astype(np.intp)))
        labels = [column.labels[code] for code in used.tolist()]
        _check_class_count(name, len(labels), len(values))
    else:
        # The first rows usually show that the target is continuous.
        used = pd.unique(values[:100].astype(np.float64))
        if len(used) <= FEW_VALUES:
            used = np.unique(values)
        whole = bool((used == np.round(used.astype(np.float64))).all())
        if len(used) > 2 and (column.is_date or not (whole and are_few(len(used), len(values)))):
            return Target(name, values.astype(np.float64))
        labels = [int(value) for value in used] if whole and from_file else used.tolist()
    if len(labels) == 1:
        raise InputError(
            f"The target {name!r} is constant: every row has one class or value, {labels[0]!r}. "
            "Choose a column that varies, or add rows with other values."
        )
    order = list(range(len(labels)))
    # Labels of mixed types have no order of their own and keep that of their text.
    with suppress(TypeError):
        order = sorted(order, key=labels.__getitem__)
    codes = np.argsort(order).astype(np.float64)[np.searchsorted(used, values)]
    return Target(name, codes, tuple(labels[i] for i in order))


def _check_class_count(name: Name, n_classes: int, n_rows: int) -> None:
    if n_classes > MAX_CLASSES or (n_classes > FEW_VALUES and 2 * n_classes > n_rows):
        raise InputError(
            f"The target {name!r} has {n_classes:,} different labels in {n_rows:,} rows; the limit "
            f"is {MAX_CLASSES} classes, with two rows each on average. Merge rare labels, or, "
            "if it should hold numbers, remove the text from it."
        )


def for_task(target: Target, task: str) -> Target:
    """The target as classes or as an amount, if `task` says which."""
    if task == "regression" and target.classes is not None:
        try:
            return Target(target.name, np.array(target.classes, float)[target.values.astype(int)])
        except TypeError, ValueError:
            raise InputError(
                f"The target holds labels such as {target.classes[0]!r}, not amounts. "
                "Treat it as classification."
            ) from None
    if task == "classification" and target.classes is None:
        classes, codes = np.unique(target.values, return_inverse=True)
        if (classes != classes.round()).any() or len(classes) > MAX_CLASSES:
            raise InputError(
                f"Unknown label type: the target is continuous, with {len(classes):,} different "
                "values. Treat it as regression."
            )
        return Target(target.name, codes.astype(np.float64), tuple(classes.tolist()))
    return target
