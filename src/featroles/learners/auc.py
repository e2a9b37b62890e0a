"""The area under the ROC curve."""

import numpy as np
lazy from scipy.stats import kendalltau

from featroles.arrays import Bools, Floats


def auc(positive: Bools, scores: Floats) -> float:
    """The chance that a positive outscores a negative, a tie counting half; NaN without both."""
    highs, lows = scores[positive], np.sort(scores[~positive])
    if not (len(highs) and len(lows)):
        return float("nan")
    beaten = lows.searchsorted(highs, "left").sum() + lows.searchsorted(highs, "right").sum()
    return float(beaten / (2 * len(highs) * len(lows)))


def concordance(values: Floats, scores: Floats) -> float:
    """AUC for an amount: the chance that the higher of two values has the higher score."""
    unequal_values, unequal_scores = _unequal_pairs(values), _unequal_pairs(scores)
    if not unequal_values:
        return float("nan")
    if not unequal_scores:
        return 0.5
    tau = kendalltau(values, scores, method="auto" if len(values) < 3 else "asymptotic").statistic
    return float(0.5 + 0.5 * tau * (unequal_scores / unequal_values) ** 0.5)


def _unequal_pairs(values: Floats) -> int:
    counts = np.unique(values, return_counts=True)[1]
    return (len(values) ** 2 - int(counts @ counts)) // 2
