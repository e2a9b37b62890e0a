"""Sparse logistic regression with no penalty to tune.

BLogReg (Cawley and Talbot 2006) and its softmax form SBMLR (Cawley, Talbot and Girolami 2007)
integrate the scale of a Laplace prior out. The result is an L1 fit whose penalty equals the number
of non-zero weights over the sum of their sizes.

The papers let the penalty follow the weights, and it can cycle: a column enters, which raises the
penalty, which expels it. Here every fit is convex, at a fixed penalty, and a bracket closes round
the penalty that satisfies the rule. If the rule jumps over that point as a column enters, the set
of columns is closed there and the rule is met exactly within it.
"""

from dataclasses import dataclass

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.learners.design import Design, Matrix
from featroles.learners.l1_logistic import L1Logistic, indicators_of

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
    _settle(fit, *_bracket(fit))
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


def _bracket(fit: L1Logistic) -> tuple[float, float]:
    """Two penalties on either side of the rule, with hardly a column's difference between them."""
    high, above, high_count = fit.penalty, _excess(fit), fit.count
    low, below, low_count = 0.0, 0.0, 0
    for _ in range(200):
        if not low:
            # Whole crowds of idle columns enter below the solution, so overshooting is dear.
            step = min(0.6 * above + 0.01, 0.7)
            fit.solve(high * np.exp(-step), _ROUGH * step)
        elif (width := np.log(high / low)) > (1e-3 if abs(low_count - high_count) > 1 else 0.02):
            share = np.clip(above / (above - below), 0.2, 0.8)
            fit.solve(high * np.exp(-share * width), _ROUGH * width)
        else:
            break
        if (excess := _excess(fit)) > 0:
            high, above, high_count = fit.penalty, excess, fit.count
        else:
            low, below, low_count = fit.penalty, excess, fit.count
    return low, high


def _settle(fit: L1Logistic, low: float, high: float) -> None:
    """Meet the rule exactly, on the columns of one end of the bracket or the other."""
    if not (_meet_rule(fit, high) or _meet_rule(fit, low) or _meet_rule(fit, high, lower=True)):
        # Nothing near meets it: this is the exact L1 fit at the point where the rule jumps.
        fit.solve(high, _EXACT)


def _meet_rule(fit: L1Logistic, start: float, lower: bool = False) -> bool:
    """Solve ``penalty * norm = count`` near `start`, admitting no further columns.

    Of two solutions it takes the nearer, or the `lower`.
    """
    fit.solve(start, 1e-5)
    last, last_norm, penalty = start, fit.norm, 0.995 * start
    for _ in range(30):
        fit.solve(penalty, max(_EXACT, 1e-4 * abs(penalty / last - 1)), closed=True)
        if abs(_excess(fit)) < 1e-8:
            fit.solve(penalty, _EXACT, closed=True)
            return True
        # On a fixed set the norm is close to linear in the penalty, so the rule is a quadratic.
        slope = (fit.norm - last_norm) / (last - penalty)
        if slope <= 0 or not fit.count:
            return abs(_excess(fit)) < 1e-6
        middle = (fit.norm / slope + penalty) / 2
        # The norm is convex, so a root may be there though the line misses it: try the vertex.
        reach = np.sqrt(max(middle**2 - fit.count / slope, 0))
        if not reach and abs(middle / penalty - 1) < 1e-3:
            return False
        last, last_norm = penalty, fit.norm
        penalty = middle - reach if lower or penalty < middle else middle + reach
        if not 0.5 < penalty / start < 1.1:
            return False
    return False
