"""Whether other columns can replace a selected one.

A column that is significant given the rest of the blanket may still be a near copy, or the total,
of columns that were left out because it was chosen first. So it is tested again, given those too.
"""

from dataclasses import dataclass
from math import log

import numpy as np

from featroles.arrays import Ints
from featroles.independence.context import Context, Term
from featroles.independence.members import member_log_p
from featroles.independence.score import ScoreTest, scan_context
from featroles.independence.target_model import TargetModel

_MOST_NEIGHBOURS = 40
_MOST_RIVALS = 25
_MOST_SUBSTITUTES = 10
# The closest neighbours are rivals even where their own effect does not show, as in a product.
_ALWAYS_RIVALS = 8
# The most by which the second test's log level is eased: it also guards against misfit.
_MOST_RELIEF = 2.0


@dataclass(frozen=True)
class Standing:
    """A column's log p-value given the (other) members and its `rivals`, best rival first."""

    log_p: float
    rivals: list[int]
    substitutes: list[int]
    is_irreplaceable: bool
    closest: list[int]
    """The columns outside the blanket that depend on it most."""


def standing(
    model: TargetModel, j: int, neighbours: Ints, log_level: float, log_doubt: float
) -> Standing:
    """`neighbours` are the columns outside the blanket that depend on `j`, closest first."""
    full, variables = model.context, model.variables
    null = full.without(j) if j in full.members else full
    neighbours = neighbours[:_MOST_NEIGHBOURS]
    logs, sizes = scan_context(null, neighbours)
    rivals: dict[int, int] = {}
    room = min(null.rows.used // 8, null.room // 2)
    for k in np.argsort(logs, kind="stable").tolist():
        width = variables.width((neighbours[k],), sizes[k])
        is_rival = logs[k] < log(0.01) or k < _ALWAYS_RIVALS
        if is_rival and width <= room and len(rivals) < _MOST_RIVALS:
            rivals[int(neighbours[k])] = int(sizes[k])
            room -= width
    offered: dict[Term, int] = {(k,): size for k, size in rivals.items()}
    twins = [k for k in neighbours[:1].tolist() if k in rivals]
    for k in twins:
        offered |= _products_with(full, j, k)
    log_p = model.log_p_given(j, offered, null)
    if rivals:
        # It has passed among all columns already; this test need only allow for those in play.
        in_play = len(full.members) + len(rivals)
        log_level += float(np.clip(log(len(model.candidates) / in_play / 2), 0, _MOST_RELIEF))
    substitutes = []
    if log_p >= log_level and null is not full:
        gains = dict(zip(neighbours.tolist(), logs.tolist(), strict=True))
        hopeful = [k for k in rivals if gains[k] < log_doubt or k in twins]
        for k in hopeful[:_MOST_SUBSTITUTES]:
            own = {(k,): max(rivals[k], full.terms[(j,)]), **_products_with(full, j, k)}
            swapped = null.changed({**null.terms, **own})
            if member_log_p(full, swapped, j, model.choices) > max(log_doubt, gains[k] / 2):
                substitutes.append(k)
    return Standing(log_p, list(rivals), substitutes, log_p < log_level, neighbours.tolist())


def from_its_side(test: ScoreTest, j: int, others: list[int]) -> float:
    """The log p-value of column `j` depending on the target, in a model of `j` on `others`.

    Where `others` all but separate the classes, a model of the target has no doubt left to test
    on. In this test every row has a say, but a step in the column's model can mislead it.
    """
    variables = test.variables
    others = [k for k in dict.fromkeys(others) if k != j]
    widths = np.cumsum([variables.width((k,), 1) for k in others])
    given = others[: np.count_nonzero(widths <= test.rows.used // 3)]
    return float(test.scan(j, given, [variables.target])[0])


def _products_with(full: Context, j: int, k: int) -> dict[Term, int]:
    """The interactions of `j`, with `k` in its place, as far as they are no wider."""
    swapped = {
        tuple(sorted({*term, k} - {j})): (term, size)
        for term, size in full.terms.items()
        if j in term and len(term) > 1
    }
    width = full.variables.width
    return {
        new: size
        for new, (old, size) in swapped.items()
        if width(new, size) <= 2 * width(old, size)
    }
