"""The main job as a scikit-learn selector."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from featroles.analysis.answer import Request, chosen_columns
from featroles.analysis.options import check_choice, check_common
from featroles.arrays import Bools
from featroles.causal.knowledge import Knowledge
from featroles.estimators.tables import TableInputMixin, training_set


class RelevanceSelector(TableInputMixin, SelectorMixin, BaseEstimator):
    """Keep the columns that `featroles.analyse` finds.

    Columns may hold numbers, text, dates and gaps; the target may be classes or an amount.

    Parameters
    ----------
    keep : {"blanket", "strong", "relevant"}, default="blanket"
        ``"relevant"`` is the strong, the weak and the rest of the blanket.
    alpha, knowledge, seed, n_jobs
        As in `featroles.analyse`.

    Attributes
    ----------
    support_ : boolean array of shape (columns,)

    Examples
    --------
    >>> from featroles.simulate import handbook_exercise
    >>> case = handbook_exercise()
    >>> RelevanceSelector("relevant").fit(case.X, case.y).get_support(indices=True).tolist()
    [0, 6, 7, 8, 49]
    """

    def __init__(
        self,
        keep: str = "blanket",
        *,
        alpha: float = 0.05,
        knowledge: Knowledge | None = None,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.keep = keep
        self.alpha = alpha
        self.knowledge = knowledge
        self.seed = seed
        self.n_jobs = n_jobs

    def fit(
        self, X: Any, y: Any, *, groups: Any = None, time: Any = None, weights: Any = None
    ) -> Self:
        """`groups`, `time` and `weights` have one value for each row."""
        check_choice("keep", self.keep, ("blanket", "strong", "relevant"))
        check_common(self.alpha, self.seed, self.n_jobs, self.knowledge)
        dataset = training_set(self, X, y, groups=groups, time=time, weights=weights)
        request = Request(
            self.alpha, knowledge=self.knowledge, seed=self.seed, n_jobs=self.n_jobs, progress=False
        )
        chosen = chosen_columns(dataset, request, self.keep)
        self.support_ = np.array([name in chosen for name in dataset.features.names])
        return self

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_
