"""Neighbours of a class target that a few strong effects hide.

Once some columns all but separate the classes, no other column adds to them, and selection stops.
The hidden ones matter as soon as those few are manipulated. They show in the other direction: the
target still helps to explain them, given the columns that they are closest to.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import chdtri

from featroles.arrays import Floats, Ints
from featroles.learners.softmax import fit_softmax, indicators, probabilities
from featroles.stable.changes import spread_rows
from featroles.table.dataset import Dataset

N_SCREENED, N_GIVEN, MOST_FOUND = 300, 5, 40
# The expected number of irrelevant columns that are found.
ALPHA = 0.2
# Chi-squared on one degree of freedom: the least that shows a link, and the most that shows none.
CLOSE, UNLINKED = 7.0, 4.0


@dataclass(frozen=True)
class Masked:
    neighbours: list[int]
    """Strongest first."""
    directions: dict[int, bool]
    """Whether a neighbour is a cause, where a collider at the target settles it."""


def unmask(dataset: Dataset, candidates: Ints) -> Masked:
    """Search the numeric and two-valued `candidates`, with linear models."""
    table = dataset.features
    rows = spread_rows(table.n_rows)
    classes = np.unique(dataset.target.values[rows], return_inverse=True)[1]
    marks = np.eye(classes.max() + 1)[classes]
    marks /= np.sqrt(marks.sum(axis=0))
    ordered = [j for j in candidates.tolist() if len(table.levels.get(table.names[j], ())) <= 2]
    if marks.shape[1] < 2 or not ordered:
        return Masked([], {})
    own, n = table.take_columns(ordered).take_rows(rows), len(rows)
    alone = np.concatenate([((_unit(own.block(s)) @ marks) ** 2).sum(axis=1) for s in own.spans()])
    bar = chdtri(marks.shape[1] - 1, min(ALPHA / len(ordered), 0.001)) / n
    screened = np.argsort(-alone.round(9), kind="stable")[: min(N_SCREENED, (alone > bar).sum())]
    values = _evened(own.block(screened), marks)
    total, between = values @ values.T, values @ marks
    within = total - between @ between.T

    def is_neighbour(k: int, others: list[int]) -> bool:
        pairs = np.ix_([k, *others], [k, *others])
        return _gain(total[pairs], within[pairs], CLOSE / n) > bar

    found: list[int] = []
    for k in range(len(screened)):
        if len(found) < MOST_FOUND and is_neighbour(k, found):
            found.append(k)
    for k in found[::-1]:
        if not is_neighbour(k, others := [other for other in found if other != k]):
            found = others
    neighbours = [ordered[j] for j in screened[found]]
    pairs = np.ix_(found, found)
    apart, together = n * _shares(total[pairs]), n * _shares(within[pairs])
    causes = {
        k
        for pair in combinations(range(len(found)), 2)
        if apart[pair] < UNLINKED and together[pair] > CLOSE
        for k in pair
        if _fits_as_causes(values[[found[k] for k in pair]], classes)
    }
    # A column that the target parts from the causes would, as a cause, be linked to them too.
    parted = np.flatnonzero((together[sorted(causes)] < CLOSE).all(axis=0) & bool(causes))
    directions = dict.fromkeys(parted, False) | dict.fromkeys(causes, True)
    return Masked(neighbours, {neighbours[k]: is_cause for k, is_cause in directions.items()})


def _fits_as_causes(values: Floats, classes: Ints) -> bool:
    """Whether these are likelier one Gaussian cloud that the target cuts than one for each class.

    Two columns can also be uncorrelated because the paths between them happen to cancel.
    """
    n, counts = len(classes), np.bincount(classes)
    design = np.vstack([np.ones(n), values * n**0.5])
    outcomes, start = indicators(classes, len(counts)), np.zeros((len(counts) - 1, len(design)))
    logits = fit_softmax(design, outcomes, None, np.full(len(design), 0.01), start)[0] @ design
    explained = (logits * outcomes).sum() - probabilities(logits)[1].sum()
    means = np.array([np.bincount(classes, line) for line in values]) / counts
    total, within = (np.linalg.slogdet(v @ v.T)[1] for v in (values, values - means[:, classes]))
    return bool(explained - n / 2 * total > counts @ np.log(counts / n) - n / 2 * within)


def _shares(products: Floats) -> Floats:
    variances = products.diagonal().clip(1e-9)
    return products**2 / np.outer(variances, variances)


def _evened(block: Floats, marks: Floats) -> Floats:
    """`_unit` of each column or of its logarithm, whichever is nearer Gaussian within classes."""
    least = np.fmin.reduce(block, axis=1, keepdims=True)
    floor = np.where(block > 0, block, np.inf).min(axis=1, keepdims=True)
    can_log = (least >= 0) & np.isfinite(floor)
    logs = np.log(np.where(can_log, np.maximum(block, floor / 2), 1))
    views = np.array([_unit(block), _unit(logs)])
    residuals = views - views @ marks @ marks.T
    skews = np.abs((residuals**3).sum(axis=2)) / ((residuals**2).sum(axis=2) ** 1.5 + 1e-300)
    return np.where(can_log & (skews[1] < skews[0] - 1e-9)[:, None], views[1], views[0])


def _unit(block: Floats) -> Floats:
    """Each column centred, with zero for a gap, and of length one."""
    filled = ~np.isnan(block)
    means = np.nansum(block, axis=1, keepdims=True) / filled.sum(axis=1, keepdims=True).clip(1)
    block = np.where(filled, block - means, 0)
    return block / np.linalg.norm(block, axis=1, keepdims=True).clip(1e-300)


def _gain(total: Floats, within: Floats, close: float) -> float:
    """The log of the ratio by which the target cuts column 0's variance, given its closest."""
    given: list[int] = []
    for _ in range(N_GIVEN):
        shared, variances = _left(within, given)
        shares = shared**2 / (variances * variances[0])
        shares[[0, *given]] = 0
        if shares.max() < close:
            break
        given.append(int(shares.round(9).argmax()))
    return float(np.log(_left(total, given)[1][0] / _left(within, given)[1][0]))


def _left(products: Floats, given: list[int]) -> tuple[Floats, Floats]:
    """Each column's covariance with column 0, and its variance, given some columns."""
    own = products[np.ix_(given, given)] + 1e-9 * np.eye(len(given))
    slopes = np.linalg.solve(own, products[given])
    variances = products.diagonal() - (slopes * products[given]).sum(axis=0)
    return products[0] - products[0, given] @ slopes, variances.clip(1e-9)
