"""Labels and scores with one line per class, or a single line for two classes."""

import numpy as np

from featroles.arrays import Floats, Ints


def indicators_of(labels: Ints) -> Floats:
    """One line of zeros and ones for each class in order; of two classes, only the second's."""
    classes = np.unique(labels)
    return (labels == classes[1 if len(classes) == 2 else 0 :, None]).astype(np.float64)


def softmax(scores: Floats) -> tuple[Floats, Floats]:
    """Probabilities and log normalisers of `scores`, of shape (k, n).

    A single line of scores holds the log-odds of the second of two classes.
    """
    binary = len(scores) == 1
    top = np.maximum(scores[0], 0) if binary else scores.max(axis=0)
    odds = np.exp(scores - top)
    total = odds[0] + np.exp(-top) if binary else odds.sum(axis=0)
    return odds / total, top + np.log(total)
