"""scikit-learn's input checks, with failures raised as `InputError`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from featroles.arrays import Floats, Ints
from featroles.errors import InputError
from featroles.learners.design import Matrix, blocks


@contextmanager
def _as_input_errors() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from None


def checked_training_data(estimator: Any, X: Any, y: Any, **options: Any) -> tuple[Matrix, Any]:
    """A finite numeric matrix and its target; the estimator records the column names."""
    _refuse_text(X)
    with _as_input_errors():
        X, y = validate_data(estimator, X, y, **_options(estimator), **options)
    return _finite(estimator, X), y


def checked_regression_data(estimator: Any, X: Any, y: Any) -> tuple[Matrix, Floats]:
    """As `checked_training_data`, with one numeric target or several, and two rows or more."""
    X, y = checked_training_data(estimator, X, y, multi_output=True, ensure_min_samples=2)
    try:
        return X, check_array(
            y.toarray() if sparse.issparse(y) else y, ensure_2d=False, dtype=np.float64
        )
    except ValueError:
        raise InputError(
            "The target holds values that are not finite numbers. For classes, use a classifier."
        ) from None


def checked_rows(estimator: Any, X: Any, reset: bool = False) -> Matrix:
    """A finite numeric matrix, with the columns that were fitted unless `reset` records them."""
    if not reset:
        check_is_fitted(estimator)
    _refuse_text(X)
    with _as_input_errors():
        X = validate_data(estimator, X, reset=reset, **_options(estimator))
    return _finite(estimator, X)


def weighted_rows(X: Matrix, y: Any, sample_weight: Any) -> tuple[Matrix, Any, Floats | None]:
    """The rows that have a positive weight, and those weights."""
    if sample_weight is None:
        return X, y, None
    if np.isscalar(sample_weight):
        sample_weight = np.full(len(y), sample_weight)
    with _as_input_errors():
        weights = check_array(
            sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
        )
    if weights.shape != (len(y),):
        raise InputError(
            f"sample_weight has shape {weights.shape}, but there are {len(y)} rows. "
            "Give one weight per row."
        )
    if weights.min() < 0 or not weights.any():
        raise InputError(
            "sample_weight is negative somewhere, or all weights are zero. "
            "Give weights of zero or more, with at least one non-zero number."
        )
    kept = weights > 0
    return (X, y, weights) if kept.all() else (X[kept], y[kept], weights[kept])


def class_codes(y: Any) -> tuple[Any, Ints]:
    """The classes in order, and each row's position among them."""
    with _as_input_errors():
        check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError(
            f"The target has only one class, {classes.tolist()[0]!r}, so there is nothing to tell "
            "apart. Add rows of another class."
        )
    return classes, codes


def positive_or_none(name: str, value: Any) -> float | None:
    if value is None:
        return None
    if not isinstance(value, int | float | np.number) or not 0 < value < np.inf:
        raise InputError(f"{name} is {value!r}. Give a positive number, or None to have it tuned.")
    return float(value)


def _options(estimator: Any) -> dict[str, Any]:
    takes_sparse = estimator.__sklearn_tags__().input_tags.sparse
    return {"accept_sparse": takes_sparse and ("csr", "csc"), "ensure_all_finite": False}


def _refuse_text(X: Any) -> None:
    for name, dtype in X.dtypes.items() if hasattr(X, "iloc") and X.ndim == 2 else ():
        if dtype.kind not in "biufc":
            try:
                if dtype.kind in "mM":
                    raise TypeError
                np.asarray(X[name], dtype=np.float64)
            except TypeError, ValueError:
                raise InputError(
                    f"Column {name!r} holds {dtype} values, not numbers. Encode it, for instance "
                    "with OneHotEncoder, or drop it."
                ) from None


def _finite(estimator: Any, X: Matrix) -> Matrix:
    if X.dtype.kind == "O" or X.dtype.itemsize > 8:
        X = X.astype(np.float64)
    if X.dtype.kind != "f":
        return X
    if sparse.issparse(X):
        bad = [] if np.isfinite(X.data).all() else X.tocoo().col[~np.isfinite(X.data)]
    else:
        finite = [np.isfinite(X[rows]).all(axis=0) for rows in blocks(len(X), X.shape[1], 64)]
        bad = np.flatnonzero(~np.all(finite, axis=0))
    if len(bad):
        names = getattr(estimator, "feature_names_in_", range(X.shape[1]))
        raise InputError(
            f"Column {names[bad[0]]!r} has missing (NaN) or infinite values. Fill them, for "
            "instance with SimpleImputer, or drop the column."
        )
    return X
