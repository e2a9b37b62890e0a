"""The area under the ROC curve."""

import numpy as np

from featroles.arrays import Bools, Floats


def auc(positive: Bools, scores: Floats) -> float:
    """The chance that a positive outscores a negative, a tie counting half; NaN without both."""
    highs, lows = scores[positive], np.sort(scores[~positive])
    if not (len(highs) and len(lows)):
        return float("nan")
    beaten = lows.searchsorted(highs, "left").sum() + lows.searchsorted(highs, "right").sum()
    return float(beaten / (2 * len(highs) * len(lows)))
