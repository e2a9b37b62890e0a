"""One residual of a fitted model, and the score of any new terms against it."""

from collections.abc import Callable

import numpy as np
from scipy.special import chdtrc

from featroles.arrays import Floats, Ints
from featroles.independence.rows import Rows, Whitener
from featroles.kernels.expansion import block_moments, nested_statistics
from featroles.learners.softmax import gram, inverse
from featroles.row_runs import cross, is_long, remainder, summed

ByRows = Callable[[slice], Floats]

# A variance that is one third observed and two thirds modelled cancels the skew of the score, as a
# likelihood ratio does. That keeps far tails right for rare classes and rare features.
_OBSERVED = 1 / 3
# Whitened rows are uneven (a jump between groups, a burst in time), so they lean on observation.
_OBSERVED_IF_DEPENDENT = 2 / 3
_MIN_GROUPS = 8
_REFILTERED_CELLS = 100_000


def log_chi2(statistic: Floats, df: Floats) -> Floats:
    """The log of the upper tail, which keeps its order where the tail itself underflows."""
    df = np.maximum(df, 1)
    tail = chdtrc(df, statistic)
    if tail.min(initial=1.0) > 1e-300:
        return np.log(tail)
    far = np.maximum(statistic, df)
    rate = -(far - df - (df - 2) * np.log(far / df)) / 2 - np.log(np.pi * df) / 2
    return np.where(tail > 1e-300, np.log(np.maximum(tail, 1e-300)), np.minimum(rate, -691.0))


class Projection:
    """Weighted least squares on a design of shape (terms, rows), factored once."""

    def __init__(
        self,
        design: Floats,
        weights: Floats | None = None,
        transform: Callable[[Floats], Floats] | None = None,
    ) -> None:
        self.design = design if transform is None else transform(design)
        self.weights, self.transform = weights, transform
        self.inverse = inverse(gram(self.design, weights))

    def coefficients(self, terms: Floats) -> Floats:
        return cross(terms, self.design, self.weights) @ self.inverse

    def residual(self, terms: Floats) -> Floats:
        return remainder(terms, self.coefficients(terms), self.design)

    def prepare(self, terms: Floats) -> Floats:
        """What the design leaves of new terms, on the rows that this projection works in."""
        return self.residual(terms if self.transform is None else self.transform(terms))

    def by_rows(self, terms: Floats) -> ByRows:
        """`prepare`, for any run of rows. A long table's is never held whole."""
        if self.transform is not None or not is_long(terms.shape[1]):
            whole = self.prepare(terms)
            return lambda rows: np.ascontiguousarray(whole[:, rows])
        coefficients = self.coefficients(terms)
        return lambda rows: remainder(terms[:, rows], coefficients, self.design[:, rows])


class Channel:
    """A residual under the hypothesis, with the variance of each row's share of a score."""

    def __init__(
        self, projection: Projection, score: Floats, modelled: Floats, used: int, signal: Floats
    ) -> None:
        self.projection, self.score = projection, score
        self.signal = signal
        """The residual on the table's own rows, for screening."""
        self.correction: Floats = np.zeros(len(projection.design))
        """What allowing for dependent rows adds to the model's coefficients."""
        self.clusters: Ints | None = None
        """Where runs begin within which the rows' scores may still be correlated."""
        self.room = max(used - len(projection.design), 1)
        share = _OBSERVED if projection.transform is None else _OBSERVED_IF_DEPENDENT
        self.variance = (1 - share) * modelled + share * used / self.room * score**2

    def moments(self, prepared: ByRows, offsets: Ints) -> Floats:
        """Each block's scores and their covariance, laid out as by `block_moments`."""
        return summed(
            lambda at: block_moments(prepared(at), offsets, self.score[at], self.variance[at]),
            len(self.score),
        )

    def statistics(self, prepared: ByRows, offsets: Ints) -> Floats:
        """Chi-squared and its df, shape (2, terms), for each block's first 1, 2, ... terms."""
        out = nested_statistics(self.moments(prepared, offsets), offsets)
        if self.clusters is not None:
            self._allow_for_clusters(prepared(slice(None)), offsets, out, self.clusters)
        return out

    def _allow_for_clusters(
        self, prepared: Floats, offsets: Ints, out: Floats, starts: Ints
    ) -> None:
        """A filter is only a model. Where whole runs vary more than it expects, trust the runs."""
        squares, count = np.square(prepared), len(starts)
        sums = np.add.reduceat(prepared * self.score, starts, axis=1)
        shares = np.add.reduceat(squares, starts, axis=1)
        shares /= shares.sum(axis=1, keepdims=True) + 1e-300
        sums -= shares * sums.sum(axis=1, keepdims=True)
        observed = np.square(sums).sum(axis=1) / np.maximum(1 - np.square(shares).sum(axis=1), 0.1)
        ratios = np.append(0.0, np.cumsum(observed / (squares @ self.variance + 1e-200)))
        first, last = np.repeat(offsets[:-1], np.diff(offsets)), np.arange(1, len(prepared) + 1)
        excess = (ratios[last] - ratios[first]) / (last - first)
        # With few runs their variance is itself uncertain, as in Student's t.
        student = (count - 1.5) * np.log1p(out[0] / np.maximum(excess, 1e-9) / (count - 1))
        student = np.maximum(student, out[0] / np.maximum(2 * excess, 1.0))
        out[0] = np.where(excess > 1, np.minimum(out[0], student), out[0])


def independent_channel(
    projection: Projection, residual: Floats, rows: Rows, shape: Floats | None = None
) -> Channel:
    """For a continuous residual, whose variance is in proportion to `shape`."""
    score = residual if rows.weights is None else residual * rows.weights
    modelled = np.ones(rows.count) if shape is None else shape
    if rows.weights is not None:
        modelled = modelled * rows.weights**2
    inflation = rows.used / max(rows.used - len(projection.design), 1)
    modelled = modelled * (inflation * (score @ score) / modelled.sum())
    return Channel(projection, score, modelled, rows.used, score)


def class_channel(design: Floats, residual: Floats, information: Floats, rows: Rows) -> Channel:
    """For a yes-or-no residual, whose variance is `information`."""
    mass = 1.0 if rows.weights is None else rows.weights
    projection = Projection(design, mass * information)
    score = mass * residual
    score -= mass * information * (score @ design.T @ projection.inverse @ design)
    return Channel(projection, score, mass**2 * information, rows.used, score)


def whitened_channel(design: Floats, residual: Floats, scale: Floats, rows: Rows) -> Channel:
    """For dependent rows: generalised least squares. `scale` evens out the residual's variance."""
    refilters = len(design) > 1 and design.size < _REFILTERED_CELLS
    if len(rows.trend):
        design = np.concatenate([design, rows.trend])
    drift = Projection(np.concatenate([design[:1], rows.trend]) * scale)
    whitener = Whitener(rows, drift.residual(residual))
    if refilters:
        # An ordinary fit soaks up slow swings, so the first filter is too weak.
        effects = Projection(whitener(design, scale)).coefficients(whitener(residual))
        whitener = Whitener(rows, residual - effects @ design * scale)
    projection = Projection(design, transform=lambda terms: whitener(terms, scale))
    channel = _even_channel(projection, whitener(residual), rows.used, residual * scale)
    channel.clusters = rows.clusters
    return channel


def between_channel(design: Floats, residual: Floats, scale: Floats, rows: Rows) -> Channel | None:
    """One row per group, for columns that measure a trait of the whole group with noise."""
    if rows.groups is None:
        return None
    totals = rows.group_means(scale[rows.order] ** 2)
    used = int(np.count_nonzero(totals))
    if used < _MIN_GROUPS + len(design):
        return None
    totals[totals == 0] = 1.0

    def means(terms: Floats) -> Floats:
        return rows.group_means((terms * scale**2).take(rows.order, axis=-1)) / totals

    values = rows.group_means((residual * scale)[rows.order]) / totals
    return _even_channel(Projection(design, transform=means), values, used, residual * scale)


def _even_channel(projection: Projection, values: Floats, used: int, signal: Floats) -> Channel:
    correction = projection.coefficients(values)
    score = values - correction @ projection.design
    modelled = np.full(len(score), score @ score / max(used - len(projection.design), 1))
    channel = Channel(projection, score, modelled, used, signal)
    channel.correction = correction
    return channel
