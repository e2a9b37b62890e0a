"""Predictors that survive interventions, as scikit-learn estimators."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from featroles.arrays import Floats
from featroles.causal.knowledge import Knowledge
from featroles.errors import InputError
from featroles.estimators.log_odds import LogOddsClassifier
from featroles.estimators.tables import TableInputMixin, checked, label_dtype, training_set
from featroles.findings import Name
from featroles.stable.fitting import fit_model
from featroles.stable.model import Model
from featroles.stable.saved import load_model, save_model
from featroles.table.target import for_task

_DOCUMENTATION = """

    Columns may hold numbers, text, dates and gaps. `predict` matches them by name, and needs only
    those in use.

    Parameters
    ----------
    manipulated : list of columns, or "unknown", default="unknown"
        The columns that will be set from outside when the model is used; ``[]`` if nothing changes.
    knowledge, keep, seed, n_jobs
        As in `featroles.analyse`.

    Attributes
    ----------
    explanation_ : DataFrame indexed by column, the most relied on first
        ``used``, ``reliance``, ``role``, ``p_cause``, ``status`` and ``reason``.
    used_ : list
        The columns that predictions depend on, in that order.
    changed_ : list
        The columns whose mechanism differs in `X_new` or between the environments.
    notes_ : list of str
        What else to know about the table and the fit.
    """


class _Stable(TableInputMixin):
    n_features_in_: int
    feature_names_in_: Any
    _task: ClassVar[str]

    def __init__(
        self,
        manipulated: Iterable[Name] | str = "unknown",
        *,
        knowledge: Knowledge | None = None,
        keep: Iterable[Name] = (),
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.manipulated = manipulated
        self.knowledge = knowledge
        self.keep = keep
        self.seed = seed
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # A hedge gives up accuracy in the training setting on purpose.
        hedges = isinstance(self.manipulated, str) and self.manipulated == "unknown"
        (tags.classifier_tags or tags.regressor_tags).poor_score = hedges
        return tags

    def fit(self, X: Any, y: Any, environment: Any = None, X_new: Any = None) -> Self:
        """`environment` labels each row's setting, or names the column of `X` that does.
        `X_new` is unlabelled rows from the setting in which the model will be used."""
        dataset = training_set(self, X, y, environment=environment)
        if self._task == "classification" and label_dtype(y).kind in "mM":
            raise InputError("The target holds dates or durations. As classes, give them as text.")
        model = fit_model(
            replace(dataset, target=for_task(dataset.target, self._task)),
            self.manipulated,
            X_new,
            knowledge=self.knowledge,
            keep=self.keep,
            seed=self.seed,
            n_jobs=self.n_jobs,
        )
        return self._adopt(model, y)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model as JSON, for `load` or ``featroles predict``."""
        check_is_fitted(self)
        save_model(self.model_, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """The fitted model that `save` or ``featroles fit`` wrote. Loading runs no code."""
        model = load_model(path)
        if (model.classes is None) != (cls._task == "regression"):
            other = "StableRegressor" if model.classes is None else "StableClassifier"
            raise InputError(f"{str(path)!r} holds another kind of model. Use {other}.load.")
        estimator = cls()
        estimator.n_features_in_ = len(model.columns)
        if all(isinstance(name, str) for name in model.columns):
            estimator.feature_names_in_ = np.array(model.columns, dtype=object)
        return estimator._adopt(model)

    def _adopt(self, model: Model, y: Any = None) -> Self:
        self.model_ = model
        self.explanation_ = table = model.explanation()
        self.used_ = table.index[table["used"]].tolist()
        found = set(table.index[table["status"].isin(["changed", "varies"])])
        self.changed_ = [name for name in model.columns if name in found]
        self.notes_ = list(model.notes)
        if model.classes is not None:
            self.classes_ = np.array(model.classes, dtype=None if y is None else label_dtype(y))
        return self

    def _outputs(self, X: Any) -> Floats:
        check_is_fitted(self, "model_")
        # scikit-learn would refuse a table whose columns have names but another order.
        rows = X if hasattr(X, "columns") else checked(self, X, reset=False)
        return self.model_.outputs(self.model_.read(rows))


class StableClassifier(_Stable, LogOddsClassifier, BaseEstimator):
    __doc__ = "Predict classes in a setting where some columns are manipulated." + _DOCUMENTATION
    _task = "classification"

    def _log_odds(self, X: Any) -> Floats:
        return self._outputs(X)


class StableRegressor(_Stable, RegressorMixin, BaseEstimator):
    __doc__ = "Predict an amount in a setting where some columns are manipulated." + _DOCUMENTATION
    _task = "regression"

    def predict(self, X: Any) -> Floats:
        """The expected amount."""
        return self._outputs(X)[:, 0]
