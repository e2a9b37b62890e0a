"""Every column, whatever its type, as a few numeric terms."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import zip_longest
from math import prod

import numpy as np
from scipy.special import ndtri

from featroles.arrays import Floats, Ints, Positions
from featroles.kernels.expansion import smooth_basis
from featroles.table.dataset import Target
from featroles.table.table import BLOCK_CELLS, Table

# Levels past this many, and levels seen once, are pooled.
MAX_LEVELS = 400
_CACHE_BYTES = 200_000_000
_DAYS_IN_YEAR = 365.2425


@cache
def _normal_quantiles() -> Floats:
    return ndtri((np.arange(2**16) + 0.5) / 2**16)


def smooth_terms(values: Floats, size: int) -> Floats:
    """Up to `size` orthonormal smooth functions of `values`, plainest first."""
    out = np.empty((size, len(values)))
    values = np.array(values, dtype=np.float64)
    return out[: smooth_basis(values, np.argsort(values), _normal_quantiles(), out)]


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
        block = self.terms(term[0], size)
        if len(term) == 1:
            first, growth = len(self.terms(term[0], 1)), self.growth(term[0])
            return block, [min(first + growth * k, len(block)) for k in range(size)]
        grade = self._grades(term[0], size)
        for j in term[1:]:
            block = (block[:, None] * self.terms(j, size)).reshape(-1, self.n_rows)
            grade = np.maximum.outer(grade, self._grades(j, size)).ravel()
        if size > 1:
            block = block[np.argsort(grade, kind="stable")]
        return block, np.bincount(grade, minlength=size).cumsum().tolist()

    def width(self, term: Sequence[int], size: int) -> int:
        """How many rows `product` would have, at most."""
        return prod(len(self.terms(j, 1)) + (size - 1) * self.growth(j) for j in term)

    def growth(self, j: int) -> int:
        """How many terms a variable gains, at most, from one size to the next."""
        if j not in self._base:
            self.terms(j, 1)
        return sum(
            self._most.get(k, 0) != self._base[k] + 1 and not self.is_category(k)
            for k in self.members(j)
        )

    def _grades(self, j: int, size: int) -> Ints:
        extra = np.arange(1, len(self.terms(j, size)) + 1) - len(self.terms(j, 1))
        return np.clip(-(-extra // max(self.growth(j), 1)), 0, size - 1)

    def load(self, columns: Positions, size: int) -> None:
        """Read many columns at once, which costs far less than one at a time."""
        wanted = [j for j in columns if j != self.target and self._terms.get(j, (0,))[0] < size]
        if len(wanted) > 1 and len(wanted) * self.n_rows <= BLOCK_CELLS:
            for j, values in zip(wanted, self.table.block(wanted), strict=True):
                self._expand(j, values, size)

    def _column_terms(self, j: int, size: int) -> Floats:
        built, terms = self._terms.get(j, (0, None))
        if terms is None or built < size:
            terms = self._expand(j, self.values(j), size)
        return terms[: self._base[j] + size]

    def _expand(self, j: int, values: Floats, size: int) -> Floats:
        if self.is_category(j):
            terms = level_terms(values)
            self._base[j], size = len(terms), MAX_LEVELS
        else:
            self._base[j] = int(np.isnan(values.sum()))
            if self._base[j] and j not in self.blocks:
                self._has_gaps.add(j)
            size = max(size, 2)
            terms = smooth_terms(values, size + self._base[j])
            if len(terms) < size + self._base[j]:
                terms, size, self._most[j] = terms.copy(), MAX_LEVELS, len(terms)
            if j != self.target and self.table.names[j] in self.table.dates:
                waves, first = _calendar_terms(values), 1 + self._base[j]
                self._base[j] += len(waves)
                terms = np.vstack([terms[:first], *waves, terms[first:]])
        self._remember(j, size, terms)
        return terms

    def _remember(self, j: int, size: int, terms: Floats) -> None:
        if j in self._terms:
            self._bytes -= self._terms.pop(j)[1].nbytes
        if self._bytes + terms.nbytes > _CACHE_BYTES / 2 and len(terms) > self._base[j] + 1:
            # Only the first term is asked for again and again.
            size, terms = 1, terms[: self._base[j] + 1].copy()
        while self._terms and self._bytes + terms.nbytes > _CACHE_BYTES:
            self._bytes -= self._terms.pop(next(iter(self._terms)))[1].nbytes
        self._terms[j] = (size, terms)
        self._bytes += terms.nbytes
