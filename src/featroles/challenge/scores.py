"""Fnum, Fscore, Dscore and Tscore."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featroles.arrays import Floats, Positions
from featroles.challenge.submission import Submission, nested_sizes
from featroles.errors import InputError
from featroles.learners import auc as roc


@dataclass(frozen=True)
class Scores:
    """A score is `None` where its truth was not given."""

    fnum: int
    """The length of the list, or the size of the best nested subset."""
    fscore: float | None
    dscore: float
    """AUC on the training rows."""
    tscore: float | None
    """AUC on the test rows."""


def auc(targets: Any, predictions: Any) -> float:
    """The area under the ROC curve; labels above 0 are the positive class, and ties count half."""
    positive, scores = np.ravel(targets) > 0, np.ravel(predictions).astype(np.float64)
    if len(positive) != len(scores):
        raise InputError(
            f"There are {len(scores)} predictions for {len(positive)} labels. Give one for each."
        )
    if np.isnan(scores).any():
        raise InputError("A prediction is NaN, so it cannot be ranked. Give a number for each row.")
    if positive.all() or not positive.any():
        raise InputError("The labels are all of one class, so AUC is undefined. Give both classes.")
    return roc.auc(positive, scores)


def fscore(
    features: Positions, blanket: Positions, n_features: int, ordered: bool = False
) -> float:
    """The AUC of a list as a classifier of features into the blanket and the rest.

    Unlisted features tie for last place, and those of an unordered list tie for first.
    """
    for j in (*features, *blanket):
        if not 0 <= j < n_features:
            raise InputError(
                f"A list has feature number {j + 1} (position {j}), but the data have "
                f"{n_features} features. Check that the lists belong to these data."
            )
    merit = np.zeros(n_features)
    merit[list(features)] = np.arange(len(features), 0, -1) if ordered else 1
    return roc.auc(np.isin(np.arange(n_features), blanket), merit)


def score(
    submission: Submission,
    train_targets: Any,
    test_targets: Any = None,
    *,
    blanket: Positions | None = None,
    n_features: int | None = None,
) -> Scores:
    """Score an entry. `blanket` is that of the test setting, out of `n_features`.

    Of nested subsets the one with the best Tscore counts, as in the challenge, which flatters
    Tscore. Without test labels it is the one with the best Dscore. Ties go to the smaller.
    """
    dscores, tscores = _column_aucs(train_targets, submission.train), None
    if test_targets is not None:
        if submission.test is None:
            raise InputError("There are test labels but no test predictions. Give both or neither.")
        tscores = _column_aucs(test_targets, submission.test)
    best = int(np.argmax(tscores or dscores))
    length = len(submission.features)
    agreement = None
    if blanket is not None:
        if n_features is None:
            raise InputError("Fscore ranks all the features. Give n_features with the blanket.")
        agreement = fscore(submission.features, blanket, n_features, submission.ordered)
    fnum = nested_sizes(length)[best] if len(dscores) > 1 else length
    return Scores(fnum, agreement, dscores[best], tscores[best] if tscores else None)


def _column_aucs(targets: Any, predictions: Floats) -> list[float]:
    return [auc(targets, column) for column in predictions.reshape(len(predictions), -1).T]
