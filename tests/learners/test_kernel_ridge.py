import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_friedman1
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from featroles import InputError, LOOKernelRidge, LOOKernelRidgeClassifier, LOORidge
from featroles.learners import nystrom
from featroles.learners.design import Design
from featroles.learners.kernel_press import exact_press, low_rank_press


def kernel(A, B, gamma):
    return np.exp(-cdist(A * np.sqrt(gamma), B * np.sqrt(gamma), "sqeuclidean"))


def waves(n, p, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] ** 2 / 2 + 0.2 * rng.normal(size=n)


def test_worked_example():
    X, y = np.array([[1, 2], [2, 0], [3, 1], [4, 3], [5, 1]]), np.array([1, 2, 2, 5, 4])
    model = LOOKernelRidge("ard", alpha=1, gamma=[0.5, 0.25], standardize=False).fit(X, y)
    residuals = [-2.145940, -0.474449, -0.976313, 2.542454, 1.188028]
    assert_allclose(y - model.loo_predictions_, residuals, atol=1e-6)
    assert_allclose([model.press_, *model.predict([[99, 99]])], [2.731767, 2.842471], atol=1e-6)
    fit = exact_press(X * 1.0, y[:, None] * 1.0, np.array([0.5, 0.25]), 1.0)
    assert_allclose([fit.by_alpha, *fit.by_gamma], [0.251752, 0.260183, 0.472635], atol=1e-6)


@pytest.mark.parametrize("name", ["rbf", "ard"])
def test_leave_one_out_equals_refits(name):
    X, y = waves(40, 3)
    model = LOOKernelRidge(name, standardize=False).fit(X, y)
    full = kernel(X, X, model.gamma_)
    for row in range(40):
        rest = np.arange(40) != row
        system = np.pad(full[rest][:, rest] + model.alpha_ * np.eye(39), (0, 1), constant_values=1)
        system[-1, -1] = 0
        solution = np.linalg.solve(system, np.append(y[rest], 0))
        expected = np.append(full[row, rest], 1) @ solution
        assert model.loo_predictions_[row] == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("held_cells", [1 << 20, 12 * 25])
def test_low_rank_leave_one_out_equals_refits(monkeypatch, held_cells):
    monkeypatch.setattr(nystrom, "_HELD_CELLS", held_cells)
    X, y = waves(60, 3)
    model = LOOKernelRidge("rbf", rank=12, gamma=0.3).fit(X, y)
    points, centres = (X - X.mean(0)) / X.std(0), model.model_.expansion.centres
    features = np.column_stack([kernel(points, centres, 0.3), np.ones(60)])
    penalty = np.pad(model.alpha_ * kernel(centres, centres, 0.3), (0, 1))

    def refit(rows):
        A = features[rows]
        return features @ np.linalg.solve(A.T @ A + penalty, A.T @ y[rows])

    expected = [refit(np.arange(60) != row)[row] for row in range(60)]
    assert_allclose(model.loo_predictions_, expected, atol=1e-8)
    assert_allclose(model.predict(X), refit(slice(None)), atol=1e-8)


@pytest.mark.parametrize("press", [exact_press, lambda *given: low_rank_press(*given, 10)])
def test_gradients_equal_finite_differences(press):
    X, y = waves(30, 3)
    targets, theta = np.column_stack([y, X[:, 2]]), np.log([0.5, 0.2, 0.1, 0.3])

    def at(theta):
        return press(X, targets, np.exp(theta[:3]), np.exp(theta[3]))

    slopes = [(at(theta + step).value - at(theta - step).value) / 2e-5 for step in 1e-5 * np.eye(4)]
    assert_allclose([*at(theta).by_gamma, at(theta).by_alpha], slopes, atol=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_tuned_press_beats_a_grid(seed):
    X, y = waves(60, 3, seed)
    points = (X - X.mean(0)) / X.std(0)
    grid = [
        exact_press(points, y[:, None], np.full(3, gamma), alpha).value
        for gamma in np.logspace(-2, 1, 10)
        for alpha in np.logspace(-6, 2, 20)
    ]
    assert LOOKernelRidge("rbf").fit(X, y).press_ <= min(grid)


def test_linear_kernel_is_ridge():
    X, y = waves(30, 4)
    assert_allclose(LOOKernelRidge("linear").fit(X, y).predict(X), LOORidge().fit(X, y).predict(X))


def test_ard_finds_the_columns_that_matter():
    X, y = make_friedman1(700, 20, noise=1, random_state=0)
    model = LOOKernelRidge().fit(X[:200], y[:200])
    assert set(np.argsort(model.gamma_)[-5:]) == {0, 1, 2, 3, 4}
    assert model.score(X[200:], y[200:]) > 0.9


@pytest.mark.parametrize("signal", [0, 1])
def test_ard_does_not_overfit_when_no_column_stands_out(signal):
    ratios = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(600, 40))
        y = signal * X.sum(axis=1) + 4 * rng.normal(size=600)
        fits = (LOOKernelRidge(name).fit(X[:120], y[:120]) for name in ("ard", "rbf"))
        ratios.append(np.divide(*(1 - fit.score(X[120:], y[120:]) for fit in fits)))
    assert np.mean(ratios) < 1.1


def test_units_order_constants_and_sparsity_do_not_matter():
    X, y = waves(80, 4)
    expected = LOOKernelRidge().fit(X, y).predict(X)
    other = np.column_stack([X[:, ::-1] * [1e6, 1, 1e-6, 1], np.ones(80)])
    for table in (other, sparse.csc_array(other)):
        model = LOOKernelRidge().fit(table, 1000 * y + 273)
        assert_allclose((model.predict(table) - 273) / 1000, expected, atol=1e-3)


def test_constant_columns_or_target_give_the_mean():
    X, y = waves(30, 2)
    assert_allclose(LOOKernelRidge().fit(0 * X, y).predict(X), y.mean())
    assert_allclose(LOOKernelRidge().fit(X, np.full(30, 2.0)).predict(X), 2)


def test_many_rows_move_to_low_rank_and_log_loss():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 2))
    truth = 1 / (1 + np.exp(-3 * X[:, 0] * X[:, 1]))
    y = rng.random(5000) < truth
    model = LOOKernelRidgeClassifier("rbf").fit(X[:2500], y[:2500])
    assert model.rank_ < 1000
    ours = log_loss(y[2500:], model.predict_proba(X[2500:]))
    assert ours < log_loss(y[2500:], truth[2500:]) + 0.01


@pytest.mark.parametrize("held_cells", [1 << 20, 10 * 40])
def test_approximate_leave_one_out_log_odds_are_close_to_refits(monkeypatch, held_cells):
    monkeypatch.setattr(nystrom, "_HELD_CELLS", held_cells)
    X, y = waves(150, 2)
    signs = np.sign(y + np.random.default_rng(1).normal(size=150))
    design = Design.of(X)
    features = nystrom.Features(design, design.dense()[:10], np.full(2, 0.5))
    model, _, held_out = nystrom.fit_logistic(features, signs, 0.3, tune=False)
    table, ridge = np.column_stack([features[:], np.ones(150)]), np.diag([0.3] * 10 + [0])

    def refit(rows):
        A, theta = table[rows], np.zeros(11)
        for _ in range(10):
            chance = 1 / (1 + np.exp(-A @ theta))
            slope = A.T @ (chance - (signs[rows] > 0)) + ridge @ theta
            theta -= np.linalg.solve(A.T * chance * (1 - chance) @ A + ridge, slope)
        return table @ theta

    expected = np.array([refit(np.arange(150) != row)[row] for row in range(150)])
    fitted = refit(slice(None))
    assert_allclose(model(design.dense())[:, 0], fitted, atol=0.05)
    assert np.abs(held_out[:, 0] - expected).mean() < 0.2 * np.abs(fitted - expected).mean()


@pytest.mark.parametrize(
    "option", [{"kernel": "poly"}, {"gamma": [1, 2]}, {"gamma": -1}, {"rank": 0}, {"alpha": 0}]
)
def test_bad_options_are_refused_by_name(option):
    with pytest.raises(InputError, match=next(iter(option))):
        LOOKernelRidge(**option).fit(*waves(10, 3))


def test_the_fit_does_not_depend_on_the_threads_of_blas():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4))
    y = np.sin(X[:, 0]) + 0.3 * rng.normal(size=200)
    fits = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            fits.append(LOOKernelRidge().fit(X, y).loo_predictions_)
    assert np.array_equal(*fits)
