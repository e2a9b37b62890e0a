"""Columns that a member sums up, as a score or a total does its parts.

Given such a member, each part adds almost nothing, so none would join by itself. Together they
give the signal without the member's noise.
"""

from dataclasses import dataclass

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.independence.context import Context, Terms
from featroles.independence.refine import refine
from featroles.independence.response import Response
from featroles.independence.rows import Rows
from featroles.independence.screen import Screen
from featroles.table.table import BLOCK_CELLS

_MOST_TERMS = 40
_PART_LEVEL = np.log(0.003)
# The closest columns may be parts through a curve or a product alone.
_MAY_BEND = 6


@dataclass(frozen=True)
class Sources:
    """The terms that predict a member, and their prediction, of shape (1, rows)."""

    terms: Terms
    fitted: Floats


def sources_of(context: Context, j: int, closest: Ints, screen: Screen) -> Sources | None:
    """A model of `j` on the columns `closest` to it; `None` unless two of them have a part."""
    variables, n_rows = context.variables, context.rows.count
    room = min(_MOST_TERMS, context.room // 4, 4 * BLOCK_CELLS // n_rows)
    widths = np.cumsum([variables.width((k,), 1) for k in closest[:room].tolist()])
    columns = closest[: np.count_nonzero(widths <= room)].tolist()
    if len(columns) < 2 or not variables.growth(j):
        return None
    response = Response(variables.terms(j, 1)[:1], with_spread=False)
    model = Context(variables, Rows(n_rows), response, {(k,): 1 for k in columns})
    kept = columns[:_MAY_BEND] + _parts(model)
    model = refine(model.changed({(k,): 1 for k in kept}), screen)
    if len(parts := _parts(model)) < 2:
        return None
    terms = {term: size for term, size in model.terms.items() if set(term) <= set(parts)}
    return Sources(terms, model.coefficients @ model.design)


def _parts(model: Context) -> list[int]:
    return [k for k in model.members if model.is_exact or model.wald(k) < _PART_LEVEL]
