"""Kernel ridge regression and classification that tune themselves on leave-one-out error."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin

from featroles.arrays import Floats
from featroles.errors import InputError
from featroles.estimators.log_odds import LogOddsClassifier
from featroles.estimators.validation import (
    checked_regression_data,
    checked_rows,
    checked_training_data,
    class_codes,
    positive_or_none,
)
from featroles.learners.calibration import calibrate, signed_targets
from featroles.learners.design import Matrix
from featroles.learners.kernel_ridge import EXACT_ROWS, KernelFit, fit_kernel_ridge
from featroles.learners.ridge import RidgeFit, fit_ridge
from featroles.parallel import serial_blas


class _KernelRidge(BaseEstimator):
    def __init__(
        self,
        kernel: str = "ard",
        *,
        alpha: float | None = None,
        gamma: Any = None,
        rank: int | None = None,
        standardize: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.kernel = kernel
        self.alpha = alpha
        self.gamma = gamma
        self.rank = rank
        self.standardize = standardize
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fit(self, X: Matrix, targets: Floats, logistic: bool = False) -> Floats:
        """Set the attributes, and return the leave-one-out outputs."""
        if self.kernel not in ("ard", "rbf", "linear"):
            raise InputError(f"kernel is {self.kernel!r}. Use 'ard', 'rbf' or 'linear'.")
        if not (self.rank is None or (isinstance(self.rank, int | np.integer) and self.rank > 0)):
            raise InputError(f"rank is {self.rank!r}. Give a positive whole number, or None.")
        alpha = positive_or_none("alpha", self.alpha)
        self.model_: RidgeFit | KernelFit
        if self.kernel == "linear":
            self.model_ = fit_ridge(X, targets, alpha=alpha, standardize=self.standardize)
        else:
            # The fit alternates between NumPy's BLAS and SciPy's, whose threads stall each other.
            with serial_blas():
                self.model_ = fit_kernel_ridge(
                    X,
                    targets,
                    ard=self.kernel == "ard",
                    gamma=self._checked_gamma(X.shape[1]),
                    alpha=alpha,
                    rank=self.rank,
                    logistic=logistic,
                    standardize=self.standardize,
                    seed=self.random_state,
                )
            gamma = self.model_.gamma
            self.gamma_ = gamma if self.kernel == "ard" else float(gamma.max())
            self.rank_ = len(self.model_.expansion.centres)
        self.alpha_, loo = self.model_.alpha, self.model_.loo
        self.loo_predictions_ = np.tanh(loo / 2) if logistic else loo
        self.press_ = float(np.mean((targets - self.loo_predictions_) ** 2))
        return loo

    def _checked_gamma(self, p: int) -> Floats | float | None:
        if self.kernel == "rbf" or np.ndim(self.gamma) == 0:
            return positive_or_none("gamma", self.gamma)
        gamma = np.asarray(self.gamma, dtype=np.float64)
        if gamma.shape != (p,) or not (np.isfinite(gamma).all() and gamma.min() >= 0):
            raise InputError(f"gamma needs a number of zero or more for each of the {p} columns.")
        return gamma

    def _outputs(self, X: Any) -> Floats:
        X = checked_rows(self, X)
        return self.model_.predict(X)


class LOOKernelRidge(MultiOutputMixin, RegressorMixin, _KernelRidge):
    """Kernel ridge regression with its widths and penalty tuned on leave-one-out error.

    Parameters
    ----------
    kernel : {"ard", "rbf", "linear"}, default="ard"
        "rbf" is ``exp(-gamma * sum((x - z)**2))``. "ard" gives each column its own gamma where that
        predicts held-out rows better, and is otherwise the same.
    alpha : float, optional
        The penalty. By default it is tuned.
    gamma : float, or one per column for "ard", optional
        By default it is tuned.
    rank : int, optional
        How many rows to draw as centres. By default all, up to 2,000 rows; beyond, 512 to 1,500.
    standardize : bool, default=True
        Apply the kernel to the columns at unit variance.
    random_state : int, default=0
        Draws the centres, and the rows on which the widths are tuned.

    Attributes
    ----------
    alpha_ : float
    gamma_ : float, or array of shape (columns,) for "ard"
    rank_ : int
        The number of centres in use.
    press_ : float
        The mean squared leave-one-out error. Tuning "ard" on it makes it optimistic.
    loo_predictions_ : array
        Each training row's prediction by the fit that leaves it out.
    """

    def fit(self, X: Any, y: Any) -> Self:
        X, y = checked_regression_data(self, X, y)
        self._fit(X, y.reshape(len(y), -1))
        self.loo_predictions_ = self.loo_predictions_.reshape(y.shape)
        return self

    def predict(self, X: Any) -> Floats:
        return self._outputs(X).reshape(-1, *self.loo_predictions_.shape[1:])


class LOOKernelRidgeClassifier(LogOddsClassifier, _KernelRidge):
    """Kernel ridge on +1 and -1 for each class, with probabilities calibrated by leave-one-out.

    The parameters and attributes are those of `LOOKernelRidge`, and:

    Parameters
    ----------
    reweight : bool, default=True
        With two classes, a Gaussian kernel and more than 2,000 rows, reweight the rows until the
        final fit minimises log loss. Squared error spends the limited centres on rows that are
        already safely classified. The leave-one-out outputs are then approximate.
    """

    def __init__(
        self,
        kernel: str = "ard",
        *,
        alpha: float | None = None,
        gamma: Any = None,
        rank: int | None = None,
        reweight: bool = True,
        standardize: bool = True,
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            kernel,
            alpha=alpha,
            gamma=gamma,
            rank=rank,
            standardize=standardize,
            random_state=random_state,
        )
        self.reweight = reweight

    def fit(self, X: Any, y: Any) -> Self:
        X, y = checked_training_data(self, X, y)
        self.classes_, codes = class_codes(y)
        targets = signed_targets(codes)
        suits = len(self.classes_) == 2 and self.kernel != "linear" and len(y) > EXACT_ROWS
        self.calibration_ = calibrate(self._fit(X, targets, self.reweight and suits), targets)
        return self

    def _log_odds(self, X: Any) -> Floats:
        return self._outputs(X) * self.calibration_.slope + self.calibration_.offsets
