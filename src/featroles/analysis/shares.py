"""A difference in held-out loss as a share of the target's total, with an interval."""

import numpy as np
from scipy.special import stdtrit

from featroles.arrays import Floats, Ints
from featroles.independence.rows import Rows

_TIME_STRETCHES = 20


def independent_units(rows: Rows) -> Ints:
    """Labels of sets of rows whose losses are independent: groups, stretches of time, or rows."""
    if rows.groups is not None and len(rows.sizes) > 1:
        return rows.groups
    return np.arange(rows.count) if rows.time is None else rows.folds(_TIME_STRETCHES, 0)


def loss_share(
    gains: Floats, totals: Floats, weights: Floats, units: Ints
) -> tuple[float, float, float]:
    """The ratio of the weighted sums, and the ends of its 95% interval by the delta method."""
    total = weights @ totals + 1e-300
    share = weights @ gains / total
    errors = np.bincount(units, weights * (gains - share * totals)) / total
    count = max(int(np.count_nonzero(np.bincount(units))), 2)
    margin = stdtrit(count - 1, 0.975) * np.sqrt(errors @ errors * count / (count - 1))
    return float(share), float(share - margin), float(share + margin)
