"""Products of two or three columns against a residual: effects that no single column shows."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from featroles.arrays import Floats, Ints, Positions
from featroles.independence.context import Term
from featroles.independence.variables import Variables
from featroles.parallel import on_threads
from featroles.table.table import BLOCK_CELLS, Table

_MIN_ROWS = 600
_FEW_ROWS = 5000
_MAX_ROWS = 50_000
# Where the budget cannot cover the table, this many of the likeliest columns are searched.
_LIKELIEST = {2: 1000, 3: 100}
_PROPOSALS = 4
_CURVED = 4
_THREADED_CELLS = 100_000


@dataclass(frozen=True)
class Reach:
    """What a scan of products covers."""

    columns: int
    rows: int
    size: int = 1
    """The terms of each numeric column: more than one only where the table is small."""


@dataclass(frozen=True)
class Effort:
    """The multiplications allowed to one scan, and what to do if they cannot cover all columns."""

    budget: float
    tries_likeliest: bool


def mean_width(table: Table) -> float:
    """How many terms a column brings to a scan, on average: a category brings several."""
    extra = sum(min(len(levels) - 1, _CURVED) - 1 for levels in table.levels.values() if levels[2:])
    return 1 + extra / max(table.n_columns, 1)


def reach(order: int, n_columns: int, width: float, n_rows: int, effort: Effort) -> Reach:
    """All columns on as many rows as the budget allows, or else the likeliest, or else none."""
    n_terms = n_columns * width
    rows = int(min(effort.budget * order / n_terms**order, 10 * BLOCK_CELLS / n_terms))
    if rows >= min(n_rows, _MIN_ROWS):
        is_small = order == 2 and n_rows * (_CURVED * n_columns) ** 2 <= effort.budget / 100
        return Reach(n_columns, min(rows, n_rows, _MAX_ROWS), _CURVED if is_small else 1)
    likeliest = min(n_columns, int(_LIKELIEST[order] / width))
    return Reach(likeliest * effort.tries_likeliest, min(n_rows, _FEW_ROWS))


class ProductScan:
    """The columns, tamed and standardised on a sample of rows, ready to be multiplied."""

    def __init__(self, variables: Variables, columns: Ints, extent: Reach) -> None:
        table = variables.table
        self.rows = np.linspace(0, table.n_rows - 1, extent.rows).astype(np.intp)
        is_expanded = np.array(
            [extent.size > 1 or variables.is_category(j) for j in columns.tolist()]
        )
        plain, expanded = columns[~is_expanded], columns[is_expanded].tolist()
        runs = np.array_split(plain, 1 + len(plain) * extent.rows // (BLOCK_CELLS // 4))

        def tamed(run: Ints) -> Floats:
            is_whole = extent.rows == table.n_rows
            values = table.block(run) if is_whole else table.cells(run, self.rows)
            return _tamed(values).astype(np.float32)

        blocks, owners = on_threads(tamed, runs), [plain]
        variables.load(expanded, 2 * extent.size)
        for j in expanded:
            blocks.append(variables.terms(j, extent.size)[:_CURVED, self.rows])
            owners.append(np.full(len(blocks[-1]), j))
        self.terms = np.concatenate(blocks, dtype=np.float32)
        self.owners = np.concatenate(owners)

    def pairs(self, signal: Floats, floor: float, known: Positions = ()) -> list[Term]:
        """The pairs whose product has a squared z above `floor`, best first; none in `known`."""
        signal, terms = self._sampled(signal), self.terms
        is_open = ~np.isin(self.owners, known)
        step = max(64, min(BLOCK_CELLS // len(terms), -(-len(terms) // 4)))

        def best(start: int) -> list[tuple[float, Term]]:
            run = slice(start, start + step)
            scores = (terms[run] * signal * is_open[run, None]) @ terms[start:].T
            scores *= is_open[start:] & (self.owners[run, None] != self.owners[start:])
            return self._best(scores, signal, floor, start, start, ())

        return self._leaders(best, range(0, len(terms), step))

    def triples(self, signal: Floats, floor: float) -> list[Term]:
        signal, terms = self._sampled(signal), self.terms

        def best(middle: int) -> list[tuple[float, Term]]:
            scores = (terms[:middle] * (terms[middle] * signal)) @ terms[middle + 1 :].T
            return self._best(scores, signal, floor, 0, middle + 1, (middle,))

        return self._leaders(best, range(1, len(terms) - 1))

    def _leaders(self, best: Callable[[int], list[tuple[float, Term]]], steps: range) -> list[Term]:
        each = on_threads if self.terms.size >= _THREADED_CELLS else map
        found = sorted(chain.from_iterable(each(best, steps)))
        return list(dict.fromkeys(term for _, term in found))[:_PROPOSALS]

    def _sampled(self, signal: Floats) -> Floats:
        signal = signal[self.rows] - signal[self.rows].mean()
        return (signal / (np.linalg.norm(signal) + 1e-300)).astype(np.float32)

    def _best(
        self, scores: Floats, signal: Floats, floor: float, top: int, left: int, fixed: Term
    ) -> list[tuple[float, Term]]:
        np.square(scores, out=scores)
        if scores.max() < floor:
            return []
        at = np.flatnonzero(scores >= floor)
        at = at[np.argsort(-scores.flat[at], kind="stable")[:64]]
        a, b = np.divmod(at, scores.shape[1])
        a, b = a + top, b + left
        # Products of rare or correlated columns are not of unit variance, so measure theirs.
        products = self.terms[a] * self.terms[b] * self.terms[list(fixed)].prod(axis=0)
        variances = products**2 @ (2 / len(signal) + signal**2) / 3
        found = []
        for i, k, value in zip(a, b, scores.flat[at] / (variances + 1e-6), strict=True):
            term = tuple(sorted(set(self.owners[[i, k, *fixed]].tolist())))
            if value >= floor and len(term) == 2 + len(fixed):
                found.append((-float(value), term))
        return found


def _tamed(values: Floats) -> Floats:
    """Centred on the median and cut off at the tails' start, then standardised; gaps at 0."""
    sample = np.sort(values[:, :: max(1, values.shape[1] // 200)], axis=1)
    known = np.maximum(np.count_nonzero(sample == sample, axis=1), 1)
    each = np.arange(len(values))
    low, middle, high = (sample[each, (known * q).astype(np.intp), None] for q in (0.05, 0.5, 0.95))
    flat = low == high
    np.clip(values, np.where(flat, -np.inf, low), np.where(flat, np.inf, high), out=values)
    values -= middle
    values[values != values] = 0.0
    values -= values.mean(axis=1, keepdims=True)
    values /= np.sqrt(np.einsum("ij,ij->i", values, values) / values.shape[1])[:, None] + 1e-300
    return values
