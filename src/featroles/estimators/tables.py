"""Input for estimators that take raw tables, with text, dates and gaps."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from featroles.errors import InputError
from featroles.table.dataset import Dataset
from featroles.table.prepare import prepare
from featroles.table.schema import Schema, conform
from featroles.table.table import Table


class TableInputMixin:
    """Declares what `training_set` and `new_rows` accept."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.target_tags.required = True
        return tags


def training_set(estimator: Any, X: Any, y: Any, **row_options: Any) -> Dataset:
    """`prepare(X, y)`; the estimator records the columns, their types in ``schema_``."""
    if y is None:
        raise InputError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    X = checked(estimator, X, reset=True)
    if not hasattr(y, "to_numpy"):
        try:
            y = column_or_1d(y, warn=True)
        except ValueError as error:
            raise InputError(str(error)) from None
    dataset = prepare(X, y, min_rows=3, **row_options)
    if len(dataset.set_aside) > isinstance(row_options.get("environment"), str | int):
        raise InputError("Give groups and time as values, one for each row, not as columns of X.")
    estimator.schema_ = Schema.of(dataset.features)
    return dataset


def in_name_order(dataset: Dataset) -> tuple[Dataset, list[int]]:
    """The dataset with its features sorted by name, and where each original column has gone."""
    features = dataset.features.in_name_order()
    return replace(dataset, features=features), [
        features.positions[n] for n in dataset.features.names
    ]


def new_rows(estimator: Any, X: Any) -> Table:
    """`X` with the columns and codes that the estimator was fitted on."""
    check_is_fitted(estimator)
    return conform(checked(estimator, X, reset=False), estimator.schema_)


def label_dtype(y: Any) -> Any:
    """The type of `y`, but not the floats into which a gap turns pandas' integers and booleans."""
    return np.asarray(y.dropna() if hasattr(y, "dropna") else y).dtype


def checked(estimator: Any, X: Any, reset: bool) -> Any:
    """`X` after scikit-learn's checks of its shape and names, which `reset` records."""
    try:
        if not hasattr(X, "columns"):
            # As objects, the numbers in a list of rows stay numbers beside its text.
            is_mixed = isinstance(X, list) and np.asarray(X).dtype.kind in "US"
            X = np.array(X, dtype=object) if is_mixed else X
            X = check_array(X, accept_sparse=True, dtype=None, ensure_all_finite=False)
        return validate_data(estimator, X, reset=reset, skip_check_array=True)
    except ValueError as error:
        raise InputError(str(error)) from None
