"""Predictions and probabilities for classifiers whose decision function gives log-odds."""

from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import ClassifierMixin

from featroles.arrays import Floats


class LogOddsClassifier(ClassifierMixin):
    classes_: Any

    def _log_odds(self, X: Any) -> Floats:
        """Of shape (n, classes), or (n, 1) for the second of two."""
        raise NotImplementedError

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second of two classes, or one softmax score for each of more."""
        scores = self._log_odds(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, in the order of `classes_`."""
        scores = self._log_odds(X)
        return expit(scores * [-1, 1]) if scores.shape[1] == 1 else softmax(scores, axis=1)

    def predict(self, X: Any) -> Any:
        """The most probable class."""
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(1)]
