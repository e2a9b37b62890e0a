"""Cawley's five feature selection strategies as a scikit-learn selector."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from featroles.analysis.strategies import Selection
from featroles.arrays import Bools
from featroles.estimators.tables import TableInputMixin, in_name_order, training_set
from featroles.parallel import serial_blas


class StrategySelector(TableInputMixin, SelectorMixin, BaseEstimator):
    """Keep the columns that one of Cawley's (2008) strategies selects.

    Columns may hold numbers, text, dates and gaps; the target may be classes or an amount.

    Parameters
    ----------
    strategy : str, default="blanket"
        ``"none"`` keeps every column, ``"non-causal"`` those that BLogReg gives a weight, and
        ``"blanket"`` those that HITON-MB finds. In the graph of that blanket, by MMHC if all is
        discrete and by PC if not, ``"causes+effects"`` keeps the target's neighbours and
        ``"causes"`` those with an arrow into it.
    alpha : float, optional
        The level of each independence test: by default 0.05, or 50 / columns if that is less.
    max_size : int, optional
        The largest conditioning set: by default 3, or less if the target has very many neighbours.

    Attributes
    ----------
    support_ : boolean array of shape (columns,)

    Examples
    --------
    >>> from featroles.simulate import lucas
    >>> rows = lucas(5000)
    >>> y = rows.pop("Lung_cancer")
    >>> StrategySelector("causes").fit(rows, y).get_feature_names_out().tolist()
    ['Smoking', 'Genetics']
    """

    def __init__(
        self, strategy: str = "blanket", *, alpha: float | None = None, max_size: int | None = None
    ) -> None:
        self.strategy = strategy
        self.alpha = alpha
        self.max_size = max_size

    def fit(self, X: Any, y: Any) -> Self:
        dataset, places = in_name_order(training_set(self, X, y))
        with serial_blas():
            chosen = Selection(dataset, [self.strategy], self.alpha, self.max_size).select()
        self.support_ = np.isin(places, chosen[self.strategy])
        return self

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_
