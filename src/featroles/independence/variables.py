"""Every column, whatever its type, as a few numeric terms."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import zip_longest
from math import prod

import numpy as np

from featroles.arrays import Floats, Ints, Positions
from featroles.independence.smooth import Ranking, smooth_terms
from featroles.parallel import on_threads
from featroles.row_runs import is_long, over_rows
from featroles.table.dataset import Target
from featroles.table.table import BLOCK_CELLS, Table

# Levels past this many, and levels seen once, are pooled.
MAX_LEVELS = 400
_CACHE_BYTES = 120_000_000
_RANKED_ROWS = 16_000_000
# Fewer cells than this are expanded sooner than threads can share them.
_THREADED_CELLS = 50_000
_DAYS_IN_YEAR = 365.2425


def level_terms(codes: Floats) -> Floats:
    """A centred indicator of unit variance for each level but the commonest. A gap is a level."""
    labels = np.where(codes == codes, codes + 1, 0).astype(np.intp)
    counts = np.bincount(labels)
    # Equal counts are ordered by first row, so that the levels' spelling does not matter.
    first = np.zeros(len(counts), dtype=np.intp)
    first[labels[::-1]] = np.arange(len(labels))[::-1]
    order = np.lexsort((first, -counts))[: np.count_nonzero(counts)]
    room = max(2, min(MAX_LEVELS, len(codes) // 3, 20 * BLOCK_CELLS // len(codes)))
    own = max(1, min(room, int(np.count_nonzero(counts > 1))))
    place = np.full(len(counts), own)
    place[order[:own]] = np.arange(own)
    terms = (place[labels] == np.arange(1, own + (len(order) > own))[:, None]).astype(np.float64)
    share = terms.mean(axis=1, keepdims=True)
    terms -= share
    terms /= np.sqrt(share * (1 - share))
    return terms


def _calendar_terms(days: Floats) -> list[Floats]:
    """Waves over the year, the week and the day, for the cycles that the dates cover."""
    known = days[days == days]
    if len(known) == 0:
        return []
    waves = []
    for period, harmonics in ((_DAYS_IN_YEAR, 3), (7.0, 3), (1.0, 3)):
        if np.ptp(known) >= 1.5 * period and np.ptp(known % period) > 0:
            for k in range(1, harmonics + 1):
                angle = 2 * np.pi * k / period * days
                waves += [np.nan_to_num(np.cos(angle)), np.nan_to_num(np.sin(angle))]
    return [wave - wave.mean() for wave in waves]


@lru_cache(maxsize=1024)
def _plainest_first(shapes: tuple[tuple[int, int, int], ...], size: int) -> tuple[Ints, list[int]]:
    """The place of each product of terms, and how many there are at sizes 1, 2, ...

    A factor's shape is its number of terms, its number at size 1, and its growth.
    """
    grade = np.zeros(1, dtype=np.intp)
    for count, first, growth in shapes:
        own = -((first - np.arange(1, count + 1)) // max(growth, 1))
        grade = np.maximum.outer(grade, np.clip(own, 0, size - 1)).ravel()
    places = np.argsort(np.argsort(grade, kind="stable"))
    return places, np.bincount(grade, minlength=size).cumsum().tolist()


def _multiplied(factors: list[Floats], places: Ints) -> Floats:
    """Every product of one term from each factor, moved from row-major order to `places`."""
    out = np.empty((len(places), factors[0].shape[1]))

    def multiply(rows: slice) -> None:
        block = factors[0][:, rows]
        for factor in factors[1:]:
            block = (block[:, None] * factor[:, rows]).reshape(-1, block.shape[1])
        out[places, rows] = block

    over_rows(multiply, out.shape[1])
    return out


class Variables:
    """The features, numbered by position, and the target after them.

    A block is known by its first column; `members` gives the others.
    """

    def __init__(
        self, table: Table, target: Target, blocks: Mapping[int, Sequence[int]] | None = None
    ) -> None:
        self.table, self.blocks = table, dict(blocks or {})
        self.n_rows, self.target = table.n_rows, table.n_columns
        self._target = target
        self._terms: dict[int, tuple[int, Floats]] = {}
        self._base: dict[int, int] = {}
        self._most: dict[int, int] = {}
        self._has_gaps: set[int] = set()
        self._bytes = 0
        self._firsts: dict[int, int] = {}
        self._growths: dict[int, int] = {}
        self._rankings: dict[int, Ranking] = {}

    def members(self, j: int) -> Sequence[int]:
        return self.blocks.get(j, (j,))

    def values(self, j: int) -> Floats:
        return self._target.values if j == self.target else self.table.column(j)

    def is_category(self, j: int) -> bool:
        if j == self.target:
            return self._target.classes is not None
        return self.table.names[j] in self.table.levels

    def is_ordered(self, j: int) -> bool:
        """Whether it is the target, and its classes are numbers."""
        classes = self._target.classes if j == self.target else None
        return classes is not None and not any(isinstance(label, str) for label in classes)

    def terms(self, j: int, size: int) -> Floats:
        """Shape (terms, n_rows): `size` smooth terms at most, or all the levels of a category.

        The indicator of a column's gaps comes on top of `size`, as does each column of a block.
        """
        if j in self.blocks:
            parts = [self._column_terms(k, size) for k in self.blocks[j]]
            rows = [row for rank in zip_longest(*parts) for row in rank if row is not None]
            return np.array(rows).reshape(-1, self.n_rows)
        return self._column_terms(j, size)

    def observed_terms(self, j: int, size: int) -> Floats:
        """Like `terms`, less the indicator of a numeric column's gaps."""
        terms = self.terms(j, size)
        return np.delete(terms, 1, axis=0) if j in self._has_gaps and len(terms) > 1 else terms

    def by_block(
        self, measure: Callable[[Floats, Ints], Floats], signals: Floats, columns: Ints
    ) -> Floats:
        """``measure(signals, columns)``, where a block gets the highest value of its columns."""
        found = measure(signals, columns)
        for k in np.flatnonzero(np.isin(columns, list(self.blocks))) if self.blocks else ():
            found[k] = measure(signals, np.array(self.blocks[columns[k]])).max(axis=0)
        return found

    def product(self, term: Sequence[int], size: int) -> tuple[Floats, list[int]]:
        """The products of several variables' terms, and how many there are at sizes 1, 2, ..."""
        factors = [self.terms(j, size) for j in term]
        if len(term) == 1:
            first, growth = self._first(term[0]), self.growth(term[0])
            return factors[0], [min(first + growth * k, len(factors[0])) for k in range(size)]
        shapes = [
            (len(f), self._first(j), self.growth(j)) for j, f in zip(term, factors, strict=True)
        ]
        places, counts = _plainest_first(tuple(shapes), size)
        return _multiplied(factors, places), counts

    def width(self, term: Sequence[int], size: int) -> int:
        """How many rows `product` would have, at most."""
        return prod(self._first(j) + (size - 1) * self.growth(j) for j in term)

    def _first(self, j: int) -> int:
        """The number of terms at size 1, which outlasts the terms' own place in the cache."""
        if j not in self._firsts:
            self._firsts[j] = len(self.terms(j, 1))
        return self._firsts[j]

    def growth(self, j: int) -> int:
        """How many terms a variable gains, at most, from one size to the next."""
        if j not in self._growths:
            self.terms(j, 1)
            self._growths[j] = sum(
                self._most.get(k, 0) != self._base[k] + 1 and not self.is_category(k)
                for k in self.members(j)
            )
        return self._growths[j]

    def load(self, columns: Positions, size: int) -> None:
        """Read many columns at once, which costs far less than one at a time."""
        wanted = [j for j in columns if j != self.target and self._terms.get(j, (0,))[0] < size]
        if (
            not is_long(self.n_rows)
            and len(wanted) > 1
            and len(wanted) * self.n_rows <= BLOCK_CELLS
        ):
            block = self.table.block(wanted)
            each = on_threads if block.size >= _THREADED_CELLS else map
            found = each(lambda k: self._expand(wanted[k], block[k], size), range(len(wanted)))
            for j, (built, terms) in zip(wanted, found, strict=True):
                self._remember(j, built, terms)

    def _ranking(self, j: int, values: Floats) -> Ranking | None:
        """A long column's ranking is kept: it is dearer than the terms, and far smaller."""
        if not is_long(self.n_rows):
            return None
        ranking = self._rankings.pop(j) if j in self._rankings else Ranking.of(values)
        self._rankings[j] = ranking
        if len(self._rankings) * self.n_rows > _RANKED_ROWS:
            del self._rankings[next(iter(self._rankings))]
        return ranking

    def _column_terms(self, j: int, size: int) -> Floats:
        built, terms = self._terms.get(j, (0, None))
        if terms is None or built < size:
            built, terms = self._expand(j, self.values(j), size)
            self._remember(j, built, terms)
        else:
            # The cache forgets what was used longest ago.
            self._terms[j] = self._terms.pop(j)
        return terms[: self._base[j] + size]

    def _expand(self, j: int, values: Floats, size: int) -> tuple[int, Floats]:
        """The largest size that the terms serve, and the terms. Threads may call it together."""
        if self.is_category(j):
            terms = level_terms(values)
            self._base[j], size = len(terms), MAX_LEVELS
        else:
            self._base[j] = int(np.isnan(values.sum()))
            if self._base[j] and j not in self.blocks:
                self._has_gaps.add(j)
            size = max(size, 2)
            terms = smooth_terms(values, size + self._base[j], self._ranking(j, values))
            if len(terms) < size + self._base[j]:
                terms, size, self._most[j] = terms.copy(), MAX_LEVELS, len(terms)
            if j != self.target and self.table.names[j] in self.table.dates:
                waves, first = _calendar_terms(values), 1 + self._base[j]
                self._base[j] += len(waves)
                terms = np.vstack([terms[:first], *waves, terms[first:]])
        return size, terms

    def _remember(self, j: int, size: int, terms: Floats) -> None:
        if j in self._terms:
            self._bytes -= self._terms.pop(j)[1].nbytes
        is_tight = self._bytes + terms.nbytes > _CACHE_BYTES / 2 or terms.nbytes > _CACHE_BYTES / 4
        if is_tight and len(terms) > self._base[j] + 1:
            # Only the first term is asked for again and again.
            size, terms = 1, terms[: self._base[j] + 1].copy()
        while self._terms and self._bytes + terms.nbytes > _CACHE_BYTES:
            self._bytes -= self._terms.pop(next(iter(self._terms)))[1].nbytes
        self._terms[j] = (size, terms)
        self._bytes += terms.nbytes
