"""The columns that the error-controlled test selects."""

from dataclasses import dataclass
from math import log

import numpy as np

from featroles.analysis.study import Study
from featroles.independence.products import Effort
from featroles.independence.score import scan_context
from featroles.independence.target_model import TargetModel
from featroles.search.grow_shrink import grow_shrink

# The share of alpha that the strong list spends. Its tests are approximate, and this is the margin.
_STRONG_SHARE = 0.5
_MOST_POOLED = 50
QUICK_BUDGET = Effort(1e9, tries_likeliest=False)
THOROUGH_BUDGET = Effort(1.5e10, tries_likeliest=True)


@dataclass(frozen=True)
class Selection:
    """`model.members` are significant at `log_level`, each given the others."""

    model: TargetModel
    log_level: float
    removed: dict[int, float]
    """The last log p-value of each column that entered and was removed again."""
    bets: list[int]
    """Where there are no members: what the blanket should hold all the same."""


def select(study: Study, alpha: float, budget: Effort) -> Selection:
    count = max(len(study.candidates), 1)
    log_level = log(_STRONG_SHARE * alpha / count)
    model = TargetModel(study.test, study.candidates, budget)
    removed = grow_shrink(model, count, log_level) if len(study.candidates) else {}
    return Selection(
        model, log_level, removed, [] if model.members else _best_bet(model, log_level)
    )


def _best_bet(model: TargetModel, log_level: float) -> list[int]:
    """The likeliest column, if by Simes's test too many come close for all to be irrelevant."""
    if not len(model.candidates):
        return []
    columns = model.candidates[model.shortlist(model.empty, log_level / 2, _MOST_POOLED)[0]]
    logs = scan_context(model.empty, columns)[0]
    passes = np.sort(logs) < log_level + np.log(np.arange(1, len(logs) + 1))
    return [int(columns[logs.argmin()])] if passes.any() else []
