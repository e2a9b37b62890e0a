"""Columns that restate the target, by their values or by where they are missing.

The bar is restatement, not strength: a column must match the target to within rounding, on enough
rows that none of the table's columns would do so by chance.
"""

from math import lgamma, log

import numpy as np

from featroles.arrays import Bools, Floats, Ints
from featroles.table.dataset import Dataset, Target

# Noise, as a share of the target's spread, below which a column is the target again (R² 0.99995).
NOISE = 0.007
# The same within classes, as a share of the distance between the two closest classes.
CLASS_NOISE = 0.015
# The share of a class's rows that may break an otherwise exact rule.
SLIPS = 0.002
# The chance that any of a table's columns meets an exact rule by luck.
CHANCE = 1e-4


def screening_rows(target: Target, count: int) -> Ints:
    """About `count` rows in the target's order, over its whole range and from every class."""
    order = np.argsort(target.values, kind="stable")
    if len(order) <= 2 * count:
        return order
    sizes = [len(order)]
    if target.classes is not None:
        sizes = np.bincount(target.values.astype(np.intp)).tolist()
    each, start, places = max(8, count // len(sizes)), 0, []
    for size in sizes:
        taken = min(each, size)
        places.append(start + np.arange(taken) * (size - 1) // max(taken - 1, 1))
        start += size
    return order[np.concatenate(places)]


def suspects(block: Floats, outcome: Floats, has_classes: bool, is_categorical: Bools) -> Bools:
    """Which columns of a block of screening rows deserve a look at all their rows."""
    filled = ~np.isnan(block)
    low, high = np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)
    scaled = (
        np.where(filled, block - low[:, None], 0) / np.where(high > low, high - low, 1)[:, None]
    )
    varies = (high > low) & (filled.sum(axis=1) > 4)
    if has_classes:
        return _class_suspects(scaled, filled, varies, outcome, is_categorical)
    by_gaps = np.count_nonzero(np.diff(filled, axis=1), axis=1) == 1
    if not filled.all():
        # Each gap takes the value before it, so that it adds no step.
        latest = np.maximum.accumulate(np.where(filled, np.arange(block.shape[1]), 0), axis=1)
        scaled = np.take_along_axis(scaled, np.maximum(latest, filled.argmax(axis=1)[:, None]), 1)
    steps = np.diff(scaled, axis=1)
    by_value = np.abs(steps).sum(axis=1) < 1.6
    # A sparse column whose one value falls at either end would pass too.
    by_value &= np.count_nonzero(scaled, axis=1) > 2
    if is_categorical.any():
        labels = scaled[is_categorical]
        n_steps = np.count_nonzero(np.diff(np.sort(labels, axis=1), axis=1), axis=1)
        by_value[is_categorical] = np.count_nonzero(steps[is_categorical], axis=1) == n_steps
    return by_gaps | (by_value & varies)


def _class_suspects(
    scaled: Floats, filled: Bools, varies: Bools, outcome: Floats, is_categorical: Bools
) -> Bools:
    starts = np.flatnonzero(np.diff(outcome, prepend=-1))
    counts = np.add.reduceat(filled, starts, axis=1, dtype=np.intp)
    rates = counts / np.diff(starts, append=len(outcome))
    least, most = rates.min(axis=1), rates.max(axis=1)
    by_gaps = ((least == 0) | (most == 1)) & (most - least > 0.1)
    sums, squares = np.add.reduceat(scaled, starts, axis=1), (scaled**2).sum(axis=1)
    within = squares - (sums**2 / np.maximum(counts, 1)).sum(axis=1)
    total = squares - sums.sum(axis=1) ** 2 / np.maximum(counts.sum(axis=1), 1)
    by_value = within < 0.1 * total
    if is_categorical.any():
        labels = np.where(filled[is_categorical], scaled[is_categorical], np.nan)
        order = labels.argsort(axis=1, kind="stable")
        same_label = np.diff(np.take_along_axis(labels, order, 1), axis=1) == 0
        by_value[is_categorical] = ~(same_label & (np.diff(outcome[order], axis=1) != 0)).any(
            axis=1
        )
    return by_gaps | (by_value & varies)


def confirm_leak(dataset: Dataset, j: int, is_categorical: bool) -> str | None:
    """How a column gives the target away, judged on all rows; `None` if it does not."""
    values, outcome = dataset.features.column(j), dataset.target.values
    bar = log(CHANCE / dataset.features.n_columns)
    filled = ~np.isnan(values)
    name, classes = dataset.target.name, dataset.target.classes
    if not filled.all():
        if classes is None:
            if _are_bands(filled.astype(np.float64), outcome, bar):
                return f"is filled in for one range of {name!r} and empty for the rest"
        else:
            for marked, state in ((filled, "filled in"), (~filled, "empty")):
                if len(where := _only_classes(marked, outcome.astype(np.intp), bar)):
                    listed = " or ".join(repr(classes[code]) for code in where[:4])
                    more = " or another of a few classes" if len(where) > 4 else ""
                    return f"is {state} only where {name!r} is {listed}{more}"
        values, outcome = values[filled], outcome[filled]
    if len(values) < 5 or np.ptp(values) == 0 or np.ptp(outcome) == 0:
        return None
    n_values = len(np.unique(values))
    one_each = f"has just one value of {name!r} for each of its {n_values:,} labels"
    if classes is not None:
        codes = np.unique(outcome, return_inverse=True)[1]
        if _restates_classes(values, codes, is_categorical, bar):
            return one_each if is_categorical and n_values > len(classes) else f"restates {name!r}"
    elif not is_categorical and _restates_amount(values, outcome, bar):
        return f"restates {name!r}"
    elif _are_bands(values, outcome, bar):
        if n_values == len(np.unique(outcome)):
            return one_each if is_categorical else None
        if _cuts_smoothly(values, outcome):
            return f"is {name!r} rounded or cut into bands"
    return None


def _log_arrangements(counts: Ints) -> float:
    """The log of the number of ways to deal rows into groups of these sizes."""
    sizes, repeats = np.unique(counts, return_counts=True)
    within = sum(n * lgamma(size + 1) for size, n in zip(sizes, repeats, strict=True))
    return lgamma(counts.sum() + 1) - within


def _only_classes(marked: Bools, codes: Ints, bar: float) -> Ints:
    """The classes to which the marked rows are confined, if they are, and are common there."""
    sizes = np.bincount(codes)
    hits = np.bincount(codes[marked], minlength=len(sizes))
    never = hits <= SLIPS * np.minimum(sizes, hits.sum())
    n_outside, n_inside = sizes[never].sum(), sizes[~never].sum()
    if n_outside and n_inside and hits.sum() >= n_inside / 4:
        luck = _log_arrangements(np.array([hits[~never].sum(), n_inside - hits[~never].sum()]))
        luck -= _log_arrangements(np.array([hits.sum(), len(codes) - hits.sum()]))
        if luck + len(sizes) * log(2) < bar:
            return np.flatnonzero(~never)
    return np.empty(0, dtype=np.intp)


def _restates_classes(values: Floats, codes: Ints, is_categorical: bool, bar: float) -> bool:
    sizes = np.bincount(codes)
    distinct, levels = np.unique(values, return_inverse=True)
    if is_categorical or len(distinct) == len(sizes):
        cells, counts = np.unique(levels * len(sizes) + codes, return_counts=True)
        largest = np.zeros(len(distinct), dtype=np.intp)
        np.maximum.at(largest, cells // len(sizes), counts)
        is_exact = bool(len(codes) - largest.sum() <= SLIPS * (len(codes) - sizes.max()))
        return is_exact and len(distinct) * log(len(sizes)) - _log_arrangements(sizes) < bar
    if -_log_arrangements(sizes) >= bar:
        return False
    values = values - distinct[0]
    means = np.bincount(codes, values) / sizes
    noise = np.sqrt(np.mean((values - means[codes]) ** 2))
    return bool(noise < CLASS_NOISE * np.diff(np.sort(means)).min())


def _restates_amount(values: Floats, outcome: Floats, bar: float) -> bool:
    levels, first, counts = np.unique(outcome, return_index=True, return_counts=True)
    if len(levels) < 3 or log(2) - _log_arrangements(counts) >= bar:
        return False
    # Noise on the target's side shows that the column was not made from it.
    is_coarser = (values == np.floor(values)).all() and (levels != np.floor(levels)).any()
    # The quartiles of the distinct values give a spread that neither outliers nor ties distort.
    spread = (levels[3 * len(levels) // 4] - levels[len(levels) // 4]) / 1.35
    # Two series that drift together differ by a slow wander, where a copy differs by its rounding.
    residual = _residual(values, outcome)
    must_be_exact = is_coarser or residual[1:] @ residual[:-1] > 0.6 * (residual @ residual)
    if residual.std() < (1e-6 if must_be_exact else NOISE) * spread:
        return True
    # On ranks, so that a logarithm or any other monotone change counts as well.
    if log(2) - lgamma(len(levels) + 1) >= bar:
        return False
    outcome_ranks = _ranks(outcome)
    noise = 1e-9 if must_be_exact or len(levels) < 0.9 * len(outcome) else NOISE
    if _residual(_ranks(values), outcome_ranks).std() >= noise * outcome_ranks.std():
        return False
    steps = np.diff(outcome)
    if (steps >= 0).all() or (steps <= 0).all():
        # Any two running totals rise together, but only a formula has a slope that changes slowly.
        with np.errstate(all="ignore"):
            slopes = np.diff(values[first]) / np.diff(levels)
            return bool(np.median(np.abs(slopes[1:] / slopes[:-1] - 1)) < 0.2)
    return True


def _ranks(values: Floats) -> Floats:
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[inverse]


def _residual(values: Floats, outcome: Floats) -> Floats:
    """What a straight line leaves of `outcome`."""
    x, y = values - values.mean(), outcome - outcome.mean()
    x /= np.abs(x).max()
    return y - x * (x @ y) / (x @ x)


def _are_bands(values: Floats, outcome: Floats, bar: float) -> bool:
    """Whether each of a column's values covers one range of the target, and no other."""
    order = np.argsort(outcome)
    changes = np.diff(values[order]) != 0
    counts = np.unique(values, return_counts=True)[1]
    return (
        np.count_nonzero(changes) == len(counts) - 1
        and bool(np.diff(outcome[order])[changes].all())
        and lgamma(len(counts) + 1) - _log_arrangements(counts) < bar
    )


def _cuts_smoothly(values: Floats, outcome: Floats) -> bool:
    """Whether bands meet where the target is dense. A cause with a large effect leaves a trough."""
    levels, first = np.unique(outcome, return_index=True)
    cuts = np.flatnonzero(np.diff(values[first]))
    reach = 5
    # On few rows, a cause whose levels happen not to overlap looks the same.
    if len(levels) < (min(150, 6 * (len(cuts) + 4)) if len(cuts) > 2 else 150):
        return False
    # So does a switch, such as a closed shop that has no sales.
    if len(cuts) == 1 and cuts[0] in (0, len(levels) - 2):
        return False
    widths = levels[2 * reach :] - levels[: -2 * reach]
    edges = np.concatenate([[0], cuts, [len(levels)]])
    at_cuts = widths.take(cuts - reach, mode="clip")
    at_centres = widths.take((edges[1:] + edges[:-1]) // 2 - reach, mode="clip")
    thinning = np.median(at_cuts / np.maximum(at_centres[1:], at_centres[:-1]))
    # Nor is the step across a cut much longer than the steps beside it.
    steps, window = np.diff(levels), np.ones(2 * reach + 1)
    is_inside = np.ones(len(steps))
    is_inside[cuts] = 0
    beside = np.convolve(steps * is_inside, window, "same")[cuts]
    n_beside = np.convolve(is_inside, window, "same")[cuts]
    with np.errstate(all="ignore"):
        jump = np.median(np.where(n_beside > 0, steps[cuts] * n_beside / beside, np.inf))
    return bool(thinning < 1.3 + 1.2 / np.sqrt(len(cuts)) and jump < 2 + 8 / np.sqrt(len(cuts)))
