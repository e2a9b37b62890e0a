"""Ridge regression and classification that tune their penalty on leave-one-out error."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin

from featroles.arrays import Floats
from featroles.estimators.log_odds import LogOddsClassifier
from featroles.estimators.validation import (
    checked_regression_data,
    checked_rows,
    checked_training_data,
    class_codes,
    positive_or_none,
    weighted_rows,
)
from featroles.learners.calibration import calibrate, signed_targets
from featroles.learners.design import Matrix
from featroles.learners.ridge import copies_of_rows, fit_ridge


class _Ridge(BaseEstimator):
    def __init__(self, alpha: float | None = None, *, standardize: bool = True) -> None:
        self.alpha = alpha
        self.standardize = standardize

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fit(self, X: Matrix, y: Floats, weights: Floats | None) -> tuple[Floats, Floats, Any]:
        """Set the attributes; return the distinct rows' held-out outputs, targets and weights."""
        alpha = positive_or_none("alpha", self.alpha)
        n, p = X.shape
        place = np.arange(n)
        if alpha is None and n <= 2 * p:
            # A wide model predicts a row perfectly from its copy, so leaving out one copy at a
            # time would always choose no penalty. They go out together, as one heavier row.
            distinct, merged = np.unique(copies_of_rows(X, y), return_inverse=True)
            if 2 < len(distinct) <= min(p, n - 1):
                X, y, place = X[distinct], y[distinct], merged
                weights = np.bincount(place, weights).astype(np.float64)
        fit = fit_ridge(X, y, alpha=alpha, weights=weights, standardize=self.standardize)
        self.alpha_, self.press_ = fit.alpha, fit.press
        self.coef_, self.intercept_ = fit.coef.T, fit.intercept
        self.loo_predictions_ = fit.loo[place]
        return fit.loo, y, weights

    def _outputs(self, X: Any) -> Floats:
        return checked_rows(self, X) @ self.coef_.T + self.intercept_


class LOORidge(MultiOutputMixin, RegressorMixin, _Ridge):
    """Ridge regression, of one target or several, tuned on exact leave-one-out error.

    Parameters
    ----------
    alpha : float, optional
        The penalty on the squared coefficients. By default it minimises `press_`.
    standardize : bool, default=True
        Penalise the columns at unit variance, so that their units do not matter. False fits them
        as given. Either way `coef_` is in the given units and the intercept is not penalised.

    Attributes
    ----------
    alpha_ : float
    press_ : float
        The weighted mean squared leave-one-out error.
    coef_ : array of shape (columns,) or (targets, columns)
    intercept_ : float or array of shape (targets,)
    loo_predictions_ : array
        For each training row of non-zero weight, its prediction by the fit that leaves it out.

    Examples
    --------
    >>> X, y = [[1, 2], [2, 0], [3, 1], [4, 3], [5, 1]], [1, 2, 2, 5, 4]
    >>> round(LOORidge(alpha=1, standardize=False).fit(X, y).press_, 6)
    1.949067
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = checked_regression_data(self, X, y)
        self._fit(*weighted_rows(X, y, sample_weight))
        return self

    def predict(self, X: Any) -> Floats:
        return self._outputs(X)


class LOORidgeClassifier(LogOddsClassifier, _Ridge):
    """Ridge regression on +1 and -1 for each class, with calibrated probabilities.

    The parameters and attributes are those of `LOORidge`; `coef_` has one line per class, or a
    single line for two classes. `calibration_` maps the ridge outputs to log-odds. It is fitted on
    the leave-one-out outputs, so it needs no rows of its own.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y, weights = weighted_rows(*checked_training_data(self, X, y), sample_weight)
        self.classes_, codes = class_codes(y)
        self.calibration_ = calibrate(*self._fit(X, signed_targets(codes), weights))
        return self

    def _log_odds(self, X: Any) -> Floats:
        return self._outputs(X) * self.calibration_.slope + self.calibration_.offsets
