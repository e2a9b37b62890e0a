"""A variable in the form in which it is modelled."""

from dataclasses import dataclass

import numpy as np

from featroles.arrays import Floats
from featroles.independence.smooth import smooth_terms
from featroles.learners.softmax import indicators

_MIN_CLASS = 3
_MAX_CLASSES = 50


@dataclass(frozen=True)
class Response:
    """What is modelled: indicators of classes 1, 2, ..., or a number on one or two scales."""

    values: Floats
    is_class: bool = False
    is_ordered: bool = False
    with_spread: bool = True
    """Whether a number's spread is tested beside its mean."""

    @classmethod
    def of_numbers(cls, values: Floats) -> Response:
        """Long tails are offered as normal scores too; a fit uses the scale that suits it."""
        tame = smooth_terms(values, 1)
        if len(tame) == 0:
            return cls(np.zeros((1, len(values))))
        raw = np.nan_to_num(values - np.nanmean(values))
        raw /= np.abs(raw).max() + 1e-300
        raw /= raw.std() + 1e-300
        return cls(tame if np.allclose(raw, tame[0], atol=1e-6) else np.vstack([tame, raw]))

    @classmethod
    def of_classes(cls, codes: Floats, is_ordered: bool = False) -> Response:
        """Classes too rare to model join the one before them. A gap is a class."""
        _, labels, counts = np.unique(codes, return_inverse=True, return_counts=True)
        own = np.zeros(len(counts), dtype=bool)
        ranking = np.argsort(-counts, kind="stable")
        own[ranking[: np.clip(np.count_nonzero(counts >= _MIN_CLASS), 2, _MAX_CLASSES)]] = True
        labels = np.maximum(np.cumsum(own) - 1, 0)[labels]
        return cls(indicators(labels, max(int(own.sum()), 2)), True, is_ordered and own.sum() > 2)
