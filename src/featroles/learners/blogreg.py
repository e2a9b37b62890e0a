"""Sparse logistic regression with no penalty to tune.

BLogReg (Cawley and Talbot 2006) and its softmax form SBMLR (Cawley, Talbot and Girolami 2007)
integrate the scale of a Laplace prior out. The result is an L1 fit whose penalty equals the number
of non-zero weights over the sum of their sizes.

The papers let the penalty follow the weights, and it can cycle: a column enters, which raises the
penalty, which expels it. Here every fit is convex, at a fixed penalty, and a bracket closes round
the penalty that satisfies the rule. If the rule jumps over that point as a column enters, the fit
stops on that column's threshold. It is always an exact L1 optimum, and meets the rule to within
about one column.
"""

from dataclasses import dataclass

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.learners.class_scores import indicators_of
from featroles.learners.design import Design, Matrix
from featroles.learners.l1_logistic import L1Logistic

_ROUGH, _EXACT = 0.02, 1e-9


@dataclass(frozen=True)
class BLogRegFit:
    """A fit in the units of the given columns; k is 1 for two classes, else their number."""

    coef: Floats  # (p, k)
    intercept: Floats  # (k,)
    penalty: float

    @property
    def selected(self) -> Ints:
        """The positions of the columns that have a non-zero weight for some class."""
        return np.flatnonzero(self.coef.any(axis=1))


def fit_blogreg(
    X: Matrix, y: Ints, *, weights: Floats | None = None, standardize: bool = True
) -> BLogRegFit:
    """Fit the labels `y`, of two classes or more, on the finite matrix `X`.

    `weights` are positive, and count as repeats of a row. A matrix that is mostly zeros is
    quickest as CSC.
    """
    design = Design.of(X, weights, standardize)
    fit = L1Logistic(design, indicators_of(y), np.ones(len(y)) if weights is None else weights)
    empty = BLogRegFit(*design.in_given_units(*fit.model()), fit.penalty)
    if not _find_support(fit):
        return empty
    fit.solve(_crossing(fit), _EXACT)
    return BLogRegFit(*design.in_given_units(*fit.model()), fit.penalty)


def _excess(fit: L1Logistic) -> float:
    """The log of the penalty over the one that the weights imply."""
    return float(np.log(fit.penalty * fit.norm / fit.count)) if fit.count else -np.inf


def _find_support(fit: L1Logistic) -> bool:
    """Lower the penalty until the weights imply a lower one still; false if they never do."""
    if fit.penalty < 1e-9:
        return False
    # One column alone comes nearest to that at half the penalty that first admits it.
    for penalty in fit.penalty * np.array([0.7, 0.5, 0.35, 0.25, 0.15]):
        fit.solve(penalty, _ROUGH / 10)
        if _excess(fit) > 0.01:
            return True
    return False


def _crossing(fit: L1Logistic) -> float:
    """The penalty, to a thousandth, below which the weights imply a higher one."""
    high, above, low, below = fit.penalty, _excess(fit), 0.0, 0.0
    for _ in range(200):
        if not low:
            # Whole crowds of idle columns enter below the crossing, so overshooting is dear.
            step = min(0.6 * above + 0.01, 0.7)
            fit.solve(high * np.exp(-step), _ROUGH * step)
        elif (width := np.log(high / low)) > 1e-3:
            share = np.clip(above / (above - below), 0.3, 0.7)
            fit.solve(high * np.exp(-share * width), _ROUGH * width)
        else:
            break
        if (excess := _excess(fit)) > 0:
            high, above = fit.penalty, excess
        else:
            low, below = fit.penalty, excess
    return high
