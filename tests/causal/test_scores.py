import numpy as np
import pandas as pd
import pytest
from scipy.special import gammaln, logsumexp

from featroles.causal.scores import FamilyScore
from featroles.causal.tables import CENTRED_PRIORS, FLAT_PRIORS
from featroles.causal.variables import encode


def scorer(*columns, nominal=False, row_weight=1.0):
    size = len(columns)
    variables = encode(np.array(columns, float), np.full(size, nominal))
    return FamilyScore(variables, np.arange(size), row_weight, np.zeros(size, np.int64))


@pytest.mark.parametrize("row_weight", [1.0, 0.3])
def test_tables_match_the_dirichlet_formula(row_weight):
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 4, 700), rng.integers(0, 7, 700) ** 2 // 9
    child = (a * (b > 0) + (rng.random(700) < 0.2)) % 3
    shares = (np.bincount(child) + 1) / 703
    priors = [np.full(3, k) for k in FLAT_PRIORS] + [3 * k * shares for k in CENTRED_PRIORS]

    def evidence(cells):
        counts = pd.crosstab(cells, child).to_numpy() * row_weight
        return logsumexp(
            [
                (gammaln(counts + prior) - gammaln(prior)).sum()
                - (gammaln(counts.sum(axis=1) + prior.sum()) - gammaln(prior.sum())).sum()
                for prior in priors
            ]
        )

    fit = scorer(child, a, b, nominal=True, row_weight=row_weight)
    expected = evidence(10 * a + b) - evidence(0 * a)
    assert fit(np.array([0]), np.array([0b110]))[0] == pytest.approx(expected, abs=0.01)


def test_gaussian_scores_match_least_squares_and_tie_both_ways():
    a, b, noise = np.random.default_rng(0).standard_normal((3, 800))
    y = a - 2 * b + noise
    fit = scorer(y, a, b)
    unexplained = np.linalg.lstsq(np.c_[np.ones(800), a, b], y)[1][0] / 800 / y.var()
    expected = -400 * np.log(unexplained) - 2 * fit.slope_cost
    assert fit(np.array([0]), np.array([0b110]))[0] == pytest.approx(expected, abs=0.01)
    assert fit.gain(0, 0, 1) == pytest.approx(fit.gain(1, 0, 0), abs=0.01)


@pytest.mark.parametrize("kind", ["uniform", "heavy", "rare", "levels"])
def test_an_unrelated_parent_seldom_gains(kind):
    rng = np.random.default_rng(0)
    child = {
        "uniform": rng.random(600),
        "heavy": rng.standard_t(2, 600),
        "rare": rng.random(600) < 0.03,
        "levels": rng.integers(0, 6, 600),
    }[kind]
    fit = scorer(child, *rng.standard_normal((30, 600)), *rng.exponential(size=(30, 600)))
    gains = fit(np.zeros(60, np.int64), 1 << np.arange(1, 61))
    assert np.count_nonzero(gains > 2) <= 1
