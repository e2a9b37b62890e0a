"""Orthonormal smooth functions of one numeric column."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from scipy.special import ndtri

from featroles.arrays import Floats, Ints
from featroles.kernels import expansion
from featroles.parallel import on_threads
from featroles.row_runs import is_long, over_rows, summed

# A Cholesky factor squares the condition number. A term with less than this share of its own goes
# to Gram-Schmidt instead.
_LEAST_SHARE = 1e-7
_RANGES = 16


@cache
def _normal_quantiles() -> Floats:
    return ndtri((np.arange(2**16) + 0.5) / 2**16)


@dataclass(frozen=True)
class Ranking:
    """What sorting a column tells; see `expansion.rank_rows`. It is the dear part of a basis."""

    places: Ints
    summary: Floats

    @classmethod
    def of(cls, values: Floats) -> Ranking:
        places = np.empty(len(values), np.int32)
        order, ordered = _sorted(_plain(values))
        return cls(places, expansion.rank_rows(ordered, order, _normal_quantiles(), places))


def smooth_terms(values: Floats, size: int, ranking: Ranking | None = None) -> Floats:
    """Up to `size` orthonormal smooth functions of `values`, plainest first."""
    values = _plain(values)
    ranking = ranking or Ranking.of(values)
    out = np.empty((size, len(values)))
    column = values, ranking.places, _normal_quantiles(), ranking.summary
    if is_long(len(values)) and (count := _in_two_passes(column, out)):
        return out[:count]
    return out[: expansion.smooth_basis(*column, out)]


def _in_two_passes(column: tuple[Floats, Ints, Floats, Floats], out: Floats) -> int:
    """`smooth_basis` from the plain terms' products with each other; 0 if that is unsafe."""
    n_rows = out.shape[1]

    def products(rows: slice) -> Floats:
        terms = out[: expansion.plain_terms(*column, rows.start, rows.stop, out), rows]
        return np.vstack([terms.sum(axis=1), terms @ terms.T])

    moments = summed(products, n_rows) / n_rows
    means, squares = moments[0], moments[1:]
    try:
        factor = np.linalg.cholesky(squares - np.outer(means, means))
    except np.linalg.LinAlgError:
        return 0
    # The inverse's entries show collinearity that builds up over several terms; pivots would not.
    mixture = np.tril(np.linalg.inv(factor))
    if not (mixture**2 * squares.diagonal() < 1 / _LEAST_SHARE).all():
        return 0

    def mix(rows: slice) -> None:
        terms = out[: len(means), rows]
        np.matmul(mixture, terms - means[:, None], out=terms)

    over_rows(mix, n_rows)
    return len(means)


def _plain(values: Floats) -> Floats:
    """The one array type that the kernels are compiled for."""
    is_plain = values.dtype == np.float64 and values.flags.carray
    return values if is_plain else np.array(values, dtype=np.float64)


def _sorted(values: Floats) -> tuple[Ints, Floats]:
    """The order of the values, gaps last, and the values in that order.

    A long column is first dealt into ranges of values, which fit the cache and go to threads.
    """
    if not is_long(len(values)):
        order = _order(values)
        return order, values[order]
    sample = np.sort(values[:: 1 + len(values) // 2048])
    edges = np.unique(sample[:: 1 + len(sample) // _RANGES])
    edges = edges[~np.isnan(edges)]
    ranges = np.zeros(len(values), np.uint8)

    def deal(rows: slice) -> Ints:
        ranges[rows] = len(edges) - (values[rows] < edges[:, None]).sum(axis=0, dtype=np.uint8)
        return np.bincount(ranges[rows], minlength=len(edges) + 1)

    ends = summed(deal, len(values)).cumsum().tolist()
    order, ordered = ranges.argsort(kind="stable"), np.empty(len(values))

    def sort(at: slice) -> None:
        own = values[order[at]]
        within = _order(own)
        order[at], ordered[at] = order[at][within], own[within]

    on_threads(sort, [slice(*pair) for pair in pairwise([0, *ends]) if pair[0] < pair[1]])
    return order, ordered


def _order(values: Floats) -> Ints:
    """`values.argsort()`, which is at its slowest on flags, small counts and runs of zeros."""
    start = values[:64]
    if (start == start.round()).all() and values.min() >= 0 and values.max() < 256:
        small = values.astype(np.uint8)
        if (small == values).all():
            return small.argsort(kind="stable")
    if 2 * np.count_nonzero(start) > len(start):
        return values.argsort()
    is_zero = values == 0
    rest = np.flatnonzero(~is_zero)
    rest = rest[values[rest].argsort()]
    below = values[rest].searchsorted(0)
    return np.concatenate([rest[:below], np.flatnonzero(is_zero), rest[below:]])
