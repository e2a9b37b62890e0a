"""Effect sizes: right where there is an effect, and not flattered where there is none."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict

import featroles
from featroles.learners.held_out import HeldOut
from featroles.learners.softmax import effect_penalties, fit_softmax, indicators


def test_shares_match_the_population():
    random = np.random.default_rng(0)
    X = random.normal(size=(20_000, 5))
    X[:, 2] += X[:, 0]
    table = featroles.analyse(X, X[:, 0] + X[:, 1] + random.normal(size=20_000)).table
    # Column 2 holds half of column 0's variance, and the target's variance is 3.
    assert table["unique"][:3].tolist() == pytest.approx([1 / 6, 1 / 3, 0], abs=0.015)
    assert table["alone"][:4].tolist() == pytest.approx([1 / 3, 1 / 3, 1 / 6, 0], abs=0.02)
    assert table["stability"].tolist() == [1, 1, 0, 0, 0]


def test_intervals_cover():
    covered = 0
    for seed in range(100):
        random = np.random.default_rng(seed)
        X = random.normal(size=(400, 4))
        y = X[:, 0] + X[:, 1] + random.normal(size=400)
        row = featroles.analyse(X, y, causal=False).table.loc[0]
        covered += row["unique_low"] < 1 / 3 < row["unique_high"]
    assert covered >= 87


def test_the_luckiest_noise_column_is_credited_with_nothing():
    shares = []
    for seed in range(10):
        random = np.random.default_rng(seed)
        X, y = random.normal(size=(100, 500)), random.normal(size=100)
        result = featroles.analyse(X, y, n_strong=1, causal=False)
        assert np.corrcoef(X[:, result.strong[0]], y)[0, 1] ** 2 < 0.3
        shares.append(result.table.loc[result.strong[0], ["unique", "alone"]].tolist())
    # On the rows that chose it, such a column explains about a tenth of the variance.
    assert (np.mean(shares, axis=0) < 0.02).all()


def test_held_out_squared_errors_match_refits():
    random = np.random.default_rng(1)
    X = random.uniform(-1, 1, size=(2000, 3))
    y = X @ [1, -1, 0.5] + random.normal(size=2000)
    model = HeldOut(
        np.vstack([np.ones(2000), X.T]), y[None], False, np.ones(2000), np.arange(6) * 400
    )
    refitted = cross_val_predict(LinearRegression(), X[:, [0, 2]], y, cv=KFold(5))
    assert model.losses(np.array([0, 1, 3])) == pytest.approx((y - refitted) ** 2, abs=0.05)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("far_out", [0.0, 400.0])
def test_softmax_reaches_its_optimum_from_any_start(n_classes, far_out):
    random = np.random.default_rng(2)
    design = np.vstack([np.ones(600), random.normal(size=(4, 600))])
    logits = random.normal(size=(n_classes, 5)) @ design + random.gumbel(size=(n_classes, 600))
    outcomes, penalties = (
        indicators(logits.argmax(axis=0), n_classes),
        effect_penalties(design, 0.1),
    )
    start = far_out * random.normal(size=(n_classes - 1, 5))
    coefficients, fitted, _ = fit_softmax(design, outcomes, None, penalties, start)
    gradient = (outcomes - fitted) @ design.T - penalties * coefficients
    assert np.abs(gradient).max() < 0.005 * 600
