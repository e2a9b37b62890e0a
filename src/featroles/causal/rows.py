"""The rows that the search uses: equally weighted, bounded in number and without gaps."""

import numpy as np
from numpy.random import Generator

from featroles.arrays import Bools, Floats, Ints
from featroles.table.dataset import Dataset

MAX_ROWS = 20_000
# A column with more gaps than this share is cut into bins, of which the gaps are one.
MOSTLY_PRESENT = 0.3
GAP_BINS = 5
IMPUTATION_ROUNDS = 3
# A bound on the rows times the families that read them, and the rows that are kept regardless.
WORK, LEAST_ROWS = 1e8, 3000


def choose_rows(
    dataset: Dataset, previous: Ints | None, rng: Generator
) -> tuple[Ints | None, float]:
    """The rows to use (`None` for all), and the share of a row that each one is worth.

    Weighted rows are drawn systematically, so a heavy row comes several times. With `previous`,
    only rows that have a predecessor are used.
    """
    rows = np.arange(dataset.features.n_rows) if previous is None else np.flatnonzero(previous >= 0)
    if dataset.weights is None or np.ptp(dataset.weights[rows]) == 0:
        if len(rows) > MAX_ROWS:
            return np.sort(rng.choice(rows, MAX_ROWS, replace=False)), 1.0
        return (None if previous is None else rows), 1.0
    rows = rng.permutation(rows)
    reach = np.cumsum(dataset.weights[rows])
    size = min(2 * len(rows), MAX_ROWS)
    points = (np.arange(size) + rng.random()) * (reach[-1] / size)
    rows = np.sort(rows[np.minimum(np.searchsorted(reach, points), len(rows) - 1)])
    return rows, size / float((np.bincount(rows) ** 2).sum())


def affordable_rows(degrees: Ints) -> int:
    """How many rows regressions can read, for children with these numbers of clear links."""
    return max(int(WORK / (1 + np.exp2(np.minimum(degrees, 15)).sum())), LEAST_ROWS)


def fill_roughly(values: Floats, nominal: Bools) -> Floats:
    """A copy with a level for gaps, or else the median: good enough for a screen."""
    values = values.copy()
    for row, is_nominal in zip(values, nominal, strict=True):
        gaps = np.isnan(row)
        if gaps.any():
            row[gaps] = -1 if is_nominal or gaps.all() else np.median(row[~gaps])
    return values


def close_gaps(values: Floats, nominal: Bools, rng: Generator) -> tuple[Floats, Bools, float]:
    """Values without gaps, which of them are nominal, and the share of a row that each is worth.

    A fixed filler would let dependence leak past a mediator. So complete rows are used where
    there are enough, and otherwise gaps are drawn given the other columns.
    """
    nominal = nominal.copy()
    for v in np.flatnonzero(np.isnan(values).mean(axis=1) > MOSTLY_PRESENT):
        row, gaps = values[v], np.isnan(values[v])
        if not nominal[v] and len(np.unique(row[~gaps])) > GAP_BINS:
            cuts = np.quantile(row[~gaps], np.arange(1, GAP_BINS) / GAP_BINS, method="lower")
            row[:] = np.searchsorted(cuts, row)
        row[gaps] = row[~gaps].max(initial=0) + 1
        nominal[v] = True
    gaps = np.isnan(values)
    complete = ~gaps.any(axis=0)
    if complete.mean() >= 0.8 or (complete.mean() >= 0.4 and complete.sum() >= 400):
        return np.ascontiguousarray(values[:, complete]), nominal, 1.0
    _impute(values, gaps, rng)
    return values, nominal, float(1 - gaps.mean(axis=1).max()) ** 2


def _impute(values: Floats, gaps: Bools, rng: Generator) -> None:
    """Predictive mean matching: a gap takes the value of a row with a like linear prediction."""
    gappy = np.flatnonzero(gaps.any(axis=1))
    for v in gappy:
        values[v, gaps[v]] = rng.choice(values[v, ~gaps[v]], gaps[v].sum())
    centre, scale = values.mean(axis=1), values.std(axis=1)
    scale[scale == 0] = 1
    scores = (values - centre[:, None]) / scale[:, None]
    for _ in range(IMPUTATION_ROUNDS):
        ridge = len(values) * np.eye(len(values))
        precision = np.linalg.inv(scores @ scores.T + ridge)
        for v in gappy:
            predicted = scores[v] - precision[v] @ scores / precision[v, v]
            donors = np.flatnonzero(~gaps[v])
            donors = donors[np.argsort(predicted[donors].round(9), kind="stable")]
            places = np.searchsorted(predicted[donors], predicted[gaps[v]])
            places += rng.integers(-5, 5, len(places))
            values[v, gaps[v]] = values[v, donors[np.clip(places, 0, len(donors) - 1)]]
            scores[v] = (values[v] - centre[v]) / scale[v]
