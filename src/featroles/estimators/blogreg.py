"""Sparse logistic regression with no penalty to tune."""

from typing import Any, Self

from sklearn.base import BaseEstimator

from featroles.arrays import Floats
from featroles.estimators.log_odds import LogOddsClassifier
from featroles.estimators.validation import (
    checked_rows,
    checked_training_data,
    class_codes,
    weighted_rows,
)
from featroles.learners.blogreg import fit_blogreg


class BLogReg(LogOddsClassifier, BaseEstimator):
    """L1 logistic regression whose penalty is integrated out (Cawley and Talbot 2006).

    More than two classes get the softmax form, SBMLR. The selection has no error control: it
    usually holds some idle columns.

    Parameters
    ----------
    standardize : bool, default=True
        Penalise the columns at unit variance, so that their units do not matter.

    Attributes
    ----------
    coef_ : array of shape (1, columns) or (classes, columns)
        In the units of the given columns; most are zero.
    intercept_ : array of shape (1,) or (classes,)
    alpha_ : float
        The penalty on the sum of the weights' sizes, beside the summed log loss.
    support_ : boolean array of shape (columns,)
        The columns with a non-zero weight for some class.
    """

    def __init__(self, *, standardize: bool = True) -> None:
        self.standardize = standardize

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit; a row's `sample_weight` counts as that many repeats of it."""
        X, y, weights = weighted_rows(*checked_training_data(self, X, y), sample_weight)
        self.classes_, codes = class_codes(y)
        fit = fit_blogreg(X, codes, weights=weights, standardize=self.standardize)
        self.coef_, self.intercept_, self.alpha_ = fit.coef.T, fit.intercept, fit.penalty
        self.support_ = fit.coef.any(axis=1)
        return self

    def _log_odds(self, X: Any) -> Floats:
        return checked_rows(self, X) @ self.coef_.T + self.intercept_
