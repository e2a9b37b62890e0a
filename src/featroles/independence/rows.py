"""How rows hang together, and the filters that make dependent rows independent."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featroles.arrays import Bools, Floats, Ints
from featroles.kernels.filters import follow_level, whiten

_MAX_LAGS = 16
_MAX_WAVES = 64
_WAVE_CELLS = 500_000
_MIN_CLUSTERS = 10
_UNIT_ROOT = 30
_FITTED_ROWS = 10_000
# A level's drift is fitted too low as often as not, and only that side ties it to other series.
# So it is set as high as the data allow, to within this deviance.
_DRIFT_DOUBT = 4.0


@dataclass(frozen=True)
class Rows:
    """Weights (of mean 1), group codes 0, 1, ... and times; each is `None` where it has no part."""

    count: int
    weights: Floats | None = None
    groups: Ints | None = None
    time: Floats | None = None

    @property
    def dependent(self) -> bool:
        return self.groups is not None or self.time is not None

    @cached_property
    def used(self) -> int:
        return self.count if self.weights is None else int(np.count_nonzero(self.weights))

    @cached_property
    def order(self) -> Ints:
        """The rows by group, and within a group by time."""
        keys = [key for key in (self.time, self.groups) if key is not None]
        return np.lexsort(keys) if keys else np.arange(self.count)

    @cached_property
    def sizes(self) -> Ints:
        return np.array([self.count]) if self.groups is None else np.bincount(self.groups)

    @cached_property
    def starts(self) -> Ints:
        """Where each group begins in `order`."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def age(self) -> Ints:
        """For each row in `order`, how many rows of its group come before it."""
        return np.arange(self.count) - np.repeat(self.starts, self.sizes)

    @cached_property
    def clusters(self) -> Ints | None:
        """Where nearly independent runs begin in `order`: groups, or else stretches of time."""
        if len(self.sizes) >= _MIN_CLUSTERS:
            return self.starts
        if self.time is None or self.count < 4 * _MIN_CLUSTERS:
            return None
        count = max(int(np.sqrt(self.count)), 2 * _MIN_CLUSTERS)
        return np.arange(count) * self.count // count

    @cached_property
    def trend(self) -> Floats:
        """Shape (terms, rows): the drift that any two series may share without being related."""
        if self.time is None:
            return np.empty((0, self.count))
        place = 2 * self._progress - 1
        return np.array([place, place**2])

    @cached_property
    def waves(self) -> Floats:
        """Shape (terms, rows): slow cosines in time, along which an effect's size may wander."""
        if self.time is None:
            return np.empty((0, self.count))
        count = min(_MAX_WAVES, self.count // 30, _WAVE_CELLS // self.count)
        return np.cos(np.pi * np.outer(np.arange(1, count + 1), self._progress))

    @cached_property
    def _progress(self) -> Floats:
        """How far through the distinct times each row is, from 0 to 1."""
        place = np.unique(np.asarray(self.time), return_inverse=True)[1]
        return place / max(int(place.max()), 1)

    def only(self, kept: Bools) -> Rows:
        """The same rows, with no weight on those not kept."""
        return replace(self, weights=kept * (1.0 if self.weights is None else self.weights))

    def folds(self, count: int, seed: int, strata: Floats | None = None) -> Ints:
        """A fold for each row: whole groups, unbroken stretches of time, or balanced strata."""
        random = np.random.default_rng(seed)
        if self.groups is not None and len(self.sizes) > 1:
            return (random.permutation(len(self.sizes)) % count)[self.groups]
        folds = np.empty(self.count, dtype=np.intp)
        if self.time is not None:
            folds[self.order] = np.arange(self.count) * count // self.count
            return folds
        order = random.permutation(self.count)
        if strata is not None:
            order = order[np.argsort(strata[order], kind="stable")]
        folds[order] = np.arange(self.count) % count
        return folds

    def group_means(self, ordered: Floats) -> Floats:
        """Means over the last axis, which is in `order`."""
        return np.add.reduceat(ordered, self.starts, axis=-1) / self.sizes


def group_variances(values: Floats, groups: Ints) -> tuple[float, float]:
    """The variance between groups and within them, by one-way analysis of variance."""
    sizes = np.bincount(groups)
    count, n = np.count_nonzero(sizes), len(values)
    if count < 2 or count == n:
        return 0.0, float(values.var())
    centred = values - values.mean()
    explained = np.sum(np.bincount(groups, centred) ** 2 / np.maximum(sizes, 1))
    within = max(float(centred @ centred - explained), 0.0) / (n - count)
    typical = (n - sizes @ sizes / n) / (count - 1)
    return max(0.0, (explained / (count - 1) - within) / typical), within


class Whitener:
    """A linear map of the rows under which one residual has no memory and no group effect.

    Time is handled by an autoregression, so a random walk becomes its steps, and then by following
    any slow level that noise has hidden from it. Groups are handled by taking out the share of each
    group's mean that a random effect would explain.
    """

    def __init__(self, rows: Rows, residual: Floats) -> None:
        self.rows = rows
        self.filters: Floats = np.ones((1, 1))
        self.shares = np.zeros(len(rows.sizes))
        self.drift = 0.0
        if rows.time is not None:
            self.filters = _time_filters(residual[rows.order], rows.age)
            if self.filters[0, 0]:  # Otherwise they take differences, which leaves no level.
                self.drift = _drift(self(residual), rows.sizes)
        if rows.groups is not None and not self.drift:
            between, within = group_variances(self(residual), rows.groups[rows.order])
            within = max(within, 1e-3 * between, 1e-300)
            self.shares = 1 - np.sqrt(within / (within + rows.sizes * between))

    def __call__(self, terms: Floats, scale: Floats | None = None) -> Floats:
        """Filter ``terms * scale`` along the last axis, which comes out in the rows' `order`."""
        rows = self.rows
        scale = np.ones(rows.count) if scale is None else scale
        flat = np.ascontiguousarray(terms).reshape(-1, rows.count)
        out = whiten(flat, scale, rows.order, rows.sizes, self.filters, self.shares)
        if self.drift:
            follow_level(out, rows.sizes, self.drift)
        return out.reshape(terms.shape)


def _drift(series: Floats, sizes: Ints) -> float:
    """The variance of the steps of a level beneath `series`, over that of the noise."""
    length = sizes @ sizes / len(series)
    if length < 20:
        return 0.0
    drifts, deviances = [0.0], []
    while True:
        surprises = series[None].copy()
        determinant = follow_level(surprises, sizes, drifts[-1])
        squares = surprises[0] @ surprises[0] + 1e-300
        deviances.append((len(series) - len(sizes)) * np.log(squares) + determinant)
        if deviances[-1] > min(deviances) + _DRIFT_DOUBT or drifts[-1] > 1:
            break
        drifts.append(3 * drifts[-1] or 10 / length**2)
    # Following each group's level gives up what the groups' means say, so that needs evidence.
    is_needed = len(sizes) == 1 or deviances[0] > min(deviances) + _DRIFT_DOUBT
    return drifts[-2] if is_needed else 0.0


def _time_filters(series: Floats, age: Ints) -> Floats:
    """Lower-triangular: row k filters a value that has k before it, and gives unit variance."""
    filters = _autoregressions(series, age)
    weights = filters[-1]
    # Dickey and Fuller's statistic. A fitted root is biased below 1, and the little memory that
    # this leaves is enough to tie a random walk to any smooth column.
    pull, lag = weights.sum(), -weights @ np.arange(len(weights))
    if len(weights) == 1 or (age.mean() * 2 + 1) * pull > _UNIT_ROOT * lag or age.mean() < 10:
        return filters
    later = age[1:] > 0
    steps = _autoregressions(np.diff(series)[later], age[1:][later] - 1)
    filters = np.zeros((len(steps) + 1, len(steps) + 1))
    filters[1:, :-1] = steps
    filters[1:, 1:] -= steps
    return filters


def _autoregressions(series: Floats, age: Ints) -> Floats:
    """Filters of 0, 1, ... lags, up to the last that earns its place, each giving unit variance."""
    lags = min(_MAX_LAGS, int(len(series) ** (1 / 3)), int(age.mean()))
    at = np.flatnonzero(age >= lags)
    at = at[:: 1 + len(at) // _FITTED_ROWS]
    if lags == 0 or not series[at].any():
        return np.ones((1, 1))
    history = series[at - np.arange(lags + 1)[:, None]]
    gram = history @ history.T / len(at)
    gram += 1e-10 * gram[0, 0] * np.eye(lags + 1)
    filters = np.zeros_like(gram)
    for k in range(lags + 1):
        weights = np.linalg.solve(gram[: k + 1, : k + 1], np.eye(k + 1)[0])
        filters[k, : k + 1] = weights / np.sqrt(weights[0])
    kept = 1 + int(np.argmin(2 * np.arange(lags + 1) - len(at) * np.log(filters[:, 0])))
    return filters[:kept, :kept].copy()
