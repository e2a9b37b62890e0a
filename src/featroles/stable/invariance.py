"""Is a column's distribution, given other columns, the same in two sets of rows?

A weighted generalised covariance measure: residuals of the column are multiplied by residuals of
the label "this row is new". It stays valid when the given columns have moved, as long as one of
the two regressions is about right.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from featroles.arrays import Bools, Floats
from featroles.learners.softmax import fit_softmax, gram, inverse

MAX_RESPONSES, MAX_SLOPES = 6, 12
# No model is exact: the share of a column's variance below which its noise is not believed.
LEAST_NOISE = 0.02
# What misfit alone may do to the slope of a column on its prediction.
SLOPE_ERROR = 0.15


@dataclass(frozen=True)
class Change:
    p_value: float
    size: float
    """The mean square of the change, in units of the column's noise."""
    kept: float
    """The log-likelihood ratio for "it still follows the given columns" against "it does not"."""


def compare(
    responses: Floats, given: Floats, slopes: Floats, is_new: Bools, spread: bool
) -> Change:
    """Arrays have shape (terms, rows). Look for a change of level, of `slopes` and of `spread`."""
    responses = responses[np.argsort(-responses.var(axis=1), kind="stable")[:MAX_RESPONSES]]
    responses = responses[responses.var(axis=1) > 1e-12]
    if not len(responses):
        return Change(1.0, 0.0, 0.0)
    design = np.vstack([np.ones(len(is_new)), given])
    penalties = np.append(1e-6, np.ones(len(given)))
    start = np.zeros((1, len(design)))
    start[0, 0] = np.log(is_new.sum() / (~is_new).sum())
    (chance,) = fit_softmax(design, is_new[None].astype(float), None, penalties, start)[1]
    overlap = chance * (1 - chance)
    projection = inverse(gram(design, overlap) + np.diag(penalties / 20)) @ (design * overlap)

    def fitted(values: Floats) -> Floats:
        return values @ projection.T @ design

    residuals = responses - fitted(responses)
    probes = np.vstack([design[0], slopes[:MAX_SLOPES]]) * (is_new - chance)
    probes -= probes @ design.T @ projection
    products = (residuals[:, None] * probes).reshape(-1, len(is_new))
    floor = np.kron(np.diag(LEAST_NOISE * responses.var(axis=1)), gram(probes))
    if spread:
        sizes = np.abs(residuals[:1])
        products = np.vstack([products, (sizes - fitted(sizes)) * probes[0]])
        first, floor = floor[0, 0], np.pad(floor, (0, 1))
        floor[-1, -1] = first
    totals = products.sum(axis=1)
    statistic = float(totals @ inverse(gram(products) + floor) @ totals)
    size = max(statistic - len(totals), 0) / (overlap.sum() + 1)
    kept = still_follows(responses, given, is_new)
    return Change(float(chdtrc(len(totals), statistic)), size, kept)


def still_follows(responses: Floats, given: Floats, is_new: Bools) -> float:
    """In the new rows the slope on the old model's prediction is 1 if the links hold, 0 if cut."""
    design = np.vstack([np.ones(len(is_new)), given])
    old, new = design[:, ~is_new], design[:, is_new]
    covariance = inverse(gram(old) + 5 * np.eye(len(old)))
    predicted, seen = responses[:, ~is_new] @ old.T @ covariance @ new, responses[:, is_new]
    predicted -= predicted.mean(axis=1, keepdims=True)
    products = (predicted * (seen - seen.mean(axis=1, keepdims=True))).sum(axis=0)
    signal = float((predicted**2).sum())
    if signal < 1e-9:
        return 0.0
    # Part of the prediction is the old rows' noise, which no new rows would follow.
    noise = (len(old) - 1) * responses.var(axis=1).sum() * new.shape[1] / old.shape[1]
    real = max(1 - noise / signal, 0)
    variance = len(products) * products.var() / signal**2 + SLOPE_ERROR**2
    return real * (products.sum() / signal - real / 2) / variance
