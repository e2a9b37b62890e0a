"""Cawley's ensemble of ridge models, each with its own selection of features."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import r2_score
from sklearn.utils import ClassifierTags, RegressorTags
from sklearn.utils.metaestimators import available_if

from featroles.analysis.ensembles import fit_ensembles, ridge_targets
from featroles.analysis.options import check_choice
from featroles.arrays import Floats
from featroles.estimators.log_odds import LogOddsClassifier
from featroles.estimators.tables import (
    TableInputMixin,
    in_name_order,
    label_dtype,
    new_rows,
    training_set,
)
from featroles.table.target import for_task

TASKS = ("auto", "classification", "regression")


def _classifies(ensemble: SelectionEnsemble) -> bool:
    if hasattr(ensemble, "ensemble_"):
        return hasattr(ensemble, "classes_")
    return ensemble.task != "regression"


class SelectionEnsemble(TableInputMixin, LogOddsClassifier, BaseEstimator):
    """The mean of ridge models, each selecting and fitting on a random nine tenths of the rows.

    Columns may hold numbers, text, dates and gaps. A member that selects nothing predicts the base
    rate, or the mean.

    Parameters
    ----------
    strategy, alpha, max_size
        As for `StrategySelector`.
    n_models : int, default=100
    task : {"auto", "classification", "regression"}, default="auto"
        ``"auto"`` judges by the target. Until it has seen one it tells scikit-learn that it is a
        classifier, so say ``"regression"`` to have an amount of whole numbers cross-validated
        without stratification.
    random_state : int, default=0
    n_jobs : int, optional
        Threads; by default one for each core.

    Attributes
    ----------
    selection_frequency_ : array of shape (columns,)
        The share of members that selected each column.
    ranking_ : array
        The positions of the columns ever selected: the most often selected, then strongest, first.
    auc_ : float
        The members' mean AUC on the rows that each left out (for an amount, the concordance).
    classes_, calibration_
        For classes. Probabilities are calibrated on the members' held-out outputs.
    """

    def __init__(
        self,
        strategy: str = "blanket",
        n_models: int = 100,
        *,
        task: str = "auto",
        alpha: float | None = None,
        max_size: int | None = None,
        random_state: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.strategy = strategy
        self.n_models = n_models
        self.task = task
        self.alpha = alpha
        self.max_size = max_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if _classifies(self):
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
            # It does not refuse a continuous target, as a plain classifier must.
            tags.no_validation = self.task == "auto"
        else:
            tags.estimator_type, tags.classifier_tags = "regressor", None
            tags.regressor_tags = RegressorTags()
        return tags

    def fit(self, X: Any, y: Any, groups: Any = None, time: Any = None) -> Self:
        """With `groups` or `time`, one value for each row, members leave out whole groups or
        periods."""
        dataset, places = in_name_order(training_set(self, X, y, groups=groups, time=time))
        check_choice("task", self.task, TASKS)
        target = for_task(dataset.target, self.task)
        self.ensemble_ = ensemble = fit_ensembles(
            replace(dataset, target=target),
            [self.strategy],
            self.n_models,
            alpha=self.alpha,
            max_size=self.max_size,
            seed=self.random_state,
            n_jobs=self.n_jobs,
        )[self.strategy]
        self.selection_frequency_ = ensemble.frequency[places]
        self.ranking_ = np.argsort(places)[ensemble.ranking()]
        self.auc_ = ensemble.held_out_auc
        if target.classes is None:
            for name in ("classes_", "calibration_"):
                self.__dict__.pop(name, None)
        else:
            self.classes_ = np.array(target.classes, dtype=label_dtype(y))
            self.calibration_ = ensemble.calibration(ridge_targets(target))
        return self

    decision_function = available_if(_classifies)(LogOddsClassifier.decision_function)
    predict_proba = available_if(_classifies)(LogOddsClassifier.predict_proba)

    def predict(self, X: Any) -> Any:
        """The most probable class, or the predicted amount."""
        return super().predict(X) if _classifies(self) else self._outputs(X)[:, 0]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy for classes, and R² for an amount."""
        if _classifies(self):
            return super().score(X, y, sample_weight)
        return r2_score(y, self.predict(X), sample_weight=sample_weight)

    def _outputs(self, X: Any) -> Floats:
        table = new_rows(self, X).in_name_order()
        return self.ensemble_.outputs(table)

    def _log_odds(self, X: Any) -> Floats:
        return self._outputs(X) * self.calibration_.slope + self.calibration_.offsets
