"""Each column's terms in an additive model: its encoded lines, and hinges for a number's bends."""

from dataclasses import dataclass

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.learners.encoding import VALUE, Encoding
from featroles.stable.formula import dense
from featroles.table.table import Table

KNOTS = np.array([0.04, 0.14, 0.3, 0.5, 0.7, 0.86, 0.96])
ROWS_FOR_BENDS = 40


def narrowed(encoding: Encoding, columns: Ints) -> Encoding:
    """The encoding of a table that holds only these sorted columns."""
    lines = encoding.of_columns(columns)
    owners = columns.searchsorted(encoding.owners[lines])
    return Encoding(owners, encoding.parts[lines], encoding.means[columns])


@dataclass(frozen=True, eq=False)
class Block:
    """One column's terms: its lines, then a hinge of the first line at each knot.

    They are centred and free of units, and the hinges have their trend taken out.
    """

    lines: Ints
    knots: Floats
    centres: Floats
    mixing: Floats
    """From centred raw terms to the terms themselves."""
    is_amount: bool

    def terms(self, values: Floats) -> Floats:
        """Of shape (terms, rows), from the lines' `values` (lines, rows)."""
        return self.mixing @ (_raw_terms(values, self.knots) - self.centres[:, None])


class Basis:
    """The blocks of a training table, made when first needed."""

    def __init__(self, table: Table) -> None:
        self.table, self.encoding = table, Encoding.of(table)
        self._made: dict[int, tuple[Block, Floats]] = {}

    def values(self, j: int, table: Table | None = None) -> Floats:
        """Column j's lines, of shape (lines, rows), in the training table or one like it."""
        table = self.table if table is None else table
        own = table.take_columns([table.positions[self.table.names[j]]])
        return dense(narrowed(self.encoding, np.array([j])).matrix(own).T)

    def block(self, j: int) -> Block:
        return self._entry(j)[0]

    def terms(self, j: int) -> Floats:
        return self._entry(j)[1]

    def _entry(self, j: int) -> tuple[Block, Floats]:
        if j not in self._made:
            lines, values = self.encoding.of_columns(np.array([j])), self.values(j)
            block = _block(lines, values, self.encoding.parts[lines[:1]].tolist() == [VALUE])
            self._made[j] = block, block.terms(values)
        return self._made[j]


def _raw_terms(values: Floats, knots: Floats) -> Floats:
    return np.vstack([values, np.maximum(values[0] - knots[:, None], 0)]) if len(knots) else values


def _block(lines: Ints, values: Floats, is_number: bool) -> Block:
    knots, is_amount = np.zeros(0), False
    if is_number:
        low, high = values[0].min(), values[0].max()
        is_amount = bool(((values[0] > low) & (values[0] < high)).any())
        if values.shape[1] >= ROWS_FOR_BENDS:
            knots = np.unique(np.quantile(values[0], KNOTS, method="nearest"))
            knots = knots[(knots > low) & (knots < high)]
    raw = _raw_terms(values, knots)
    centres, mixing = raw.mean(axis=1), np.eye(len(raw))
    if is_number and high > low:
        spread = values[0].std() if is_amount else high - low
        trend = (values[0] - centres[0]) / spread
        hinges = np.arange(len(lines), len(raw))
        mixing[0, 0] = mixing[hinges, hinges] = 1 / spread
        mixing[hinges, 0] = -(raw[hinges] / spread @ trend) / len(trend) / spread
    return Block(lines, knots, centres, mixing, is_amount)
