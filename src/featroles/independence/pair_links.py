"""Columns that bear on a selected column only in pairs, as the two sides of an exclusive or do."""

from collections.abc import Collection, Sequence
from math import comb, log

import numpy as np

from featroles.independence.context import Context
from featroles.independence.refine import probe
from featroles.independence.response import Response
from featroles.independence.target_model import TargetModel

_BUDGET = 3e9


def pair_links(
    model: TargetModel, sources: Sequence[int], relevant: Collection[int], alpha: float
) -> dict[int, tuple[int, float]]:
    """For each column outside `relevant` that is in such a pair: the source and the log p-value."""
    variables, rows, extent = model.variables, model.context.rows, model.reaches.get(2)
    count = len(model.candidates)
    if not sources or extent is None or extent.columns < count or len(relevant) == count:
        return {}
    scan = model.scan_of(extent, np.zeros(count))
    level = log(alpha / (len(sources) * comb(count, 2)))
    found: dict[int, tuple[int, float]] = {}
    for source in sources[: int(_BUDGET / (len(scan.terms) * scan.terms.size + 1))]:
        own = variables.observed_terms(source, 1)[:1]
        pairs = scan.pairs(own[0], -1.5 * level, known=list(relevant)) if len(own) else []
        for pair in pairs:
            if source not in pair and variables.width(pair, 4) < rows.used // 8:
                context = Context(variables, rows, Response(own), {(j,): 4 for j in pair})
                value = float(context.test([probe(variables, pair, (1, 2, 4))])[0][0])
                if value < level:
                    found |= {j: (source, value) for j in pair if j not in relevant}
    return found
