import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from featroles import InputError, LOORidge, LOORidgeClassifier
from featroles.learners import ridge
from featroles.learners.press import Smoother, eigenbasis
from featroles.learners.ridge import fit_ridge


def refit(X, y, alpha, weights):
    """Ridge by least squares on the table with the penalty's rows appended."""
    x_mean, y_mean = np.average(X, 0, weights), np.average(y, 0, weights)
    root = np.sqrt(weights)[:, None]
    left = np.vstack([(X - x_mean) * root, np.sqrt(alpha) * np.eye(X.shape[1])])
    size = np.linalg.norm(left, axis=0)
    right = np.vstack([(y - y_mean) * root, np.zeros((X.shape[1], y.shape[1]))])
    coef = np.linalg.lstsq(left / size, right)[0] / size[:, None]
    return coef, y_mean - x_mean @ coef


def brute_force(X, y, alpha, weights=None):
    weights = np.ones(len(y)) if weights is None else weights
    held_out = []
    for row in range(len(y)):
        rest = np.arange(len(y)) != row
        coef, intercept = refit(X[rest], y[rest].reshape(len(y) - 1, -1), alpha, weights[rest])
        held_out.append(X[row] @ coef + intercept)
    return np.reshape(held_out, y.shape)


def problem(n, p, seed=0, noise=1.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    return X, X[:, :3].sum(axis=1) + noise * rng.normal(size=n)


def test_worked_example():
    X, y = np.array([[1, 2], [2, 0], [3, 1], [4, 3], [5, 1]]), np.array([1, 2, 2, 5, 4])
    model = LOORidge(alpha=1, standardize=False).fit(X, y)
    assert_allclose(model.coef_, [0.779762, 0.422619], atol=1e-6)
    assert_allclose([model.intercept_, model.press_], [-0.130952, 1.949067], atol=1e-6)
    residuals = [-1.469027, 1.333333, -0.815385, 2.212389, -0.5]
    assert_allclose(y - model.loo_predictions_, residuals, atol=1e-6)

    centred, targets = X - X.mean(axis=0), (y - y.mean())[:, None]
    values, basis = eigenbasis(centred @ centred.T)
    dual = Smoother.of(values, basis, basis.T @ targets, targets, np.full(5, 0.2))
    assert_allclose(dual.press(np.zeros(1)), [[1.949067], [-0.263582]], atol=1e-6)


@pytest.mark.parametrize("shape", [(40, 7), (20, 19), (20, 20), (15, 60)])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("weighted", [False, True])
def test_leave_one_out_equals_refits(shape, container, weighted):
    rng = np.random.default_rng(1)
    X = (rng.normal(size=shape) + 2) * (rng.random(shape) < 0.6)
    y = rng.normal(size=(len(X), 2)) + X[:, :2]
    weights = rng.uniform(0.1, 5, len(X)) if weighted else np.ones(len(X))
    model = LOORidge(standardize=False).fit(container(X), y, weights if weighted else None)
    expected = brute_force(X, y, model.alpha_, weights)
    assert_allclose(model.loo_predictions_, expected, atol=1e-8)
    assert_allclose(model.press_, np.average(((y - expected) ** 2).mean(1), 0, weights), rtol=1e-8)
    coef, intercept = refit(X, y, model.alpha_, weights)
    assert_allclose(model.predict(container(X)), X @ coef + intercept, atol=1e-8)


@pytest.mark.parametrize("shape", [(300, 60), (60, 300)])
def test_very_sparse_equals_dense(shape):
    rng = np.random.default_rng(0)
    X = sparse.random_array(shape, density=0.03, rng=rng, format="csr")
    y, weights = X @ rng.normal(size=shape[1]) + rng.normal(size=shape[0]), rng.random(shape[0])
    ours, dense = (fit_ridge(x, y, weights=weights, alpha=3.0) for x in (X, X.toarray()))
    assert_allclose(ours.coef, dense.coef, atol=1e-9)
    assert_allclose(ours.loo, dense.loo, atol=1e-9)


def test_sparse_rows_past_the_work_area_are_streamed(monkeypatch):
    X, y = problem(600, 20)
    monkeypatch.setattr(ridge, "_BASIS_CELLS", 20 * 250)
    streamed = fit_ridge(sparse.csr_array(X), y)
    assert_allclose(streamed.loo, fit_ridge(X, y, alpha=streamed.alpha).loo, atol=1e-9)
    assert streamed.press < 1.02 * fit_ridge(X, y).press


@pytest.mark.parametrize("seed", range(12))
def test_tuned_press_beats_a_fine_grid(seed):
    rng = np.random.default_rng(seed)
    X, y = problem(rng.integers(8, 40), rng.integers(3, 40), seed, rng.choice([0.01, 1, 30]))
    X *= np.exp(rng.normal(size=X.shape[1]))
    grid = [fit_ridge(X, y, alpha=a, standardize=False).press for a in np.logspace(-8, 8, 200)]
    assert fit_ridge(X, y, standardize=False).press <= min(grid) * (1 + 1e-9)


@pytest.mark.parametrize("noise", [0, 1])
def test_tiny_penalty(noise):
    X, _ = problem(100, 50)
    beta = np.arange(50.0)
    y = X @ beta + noise * np.random.default_rng(1).normal(size=100)
    model = LOORidge(alpha=1e-15).fit(X, y)
    assert_allclose(model.coef_, beta, atol=1e-9 + noise)
    assert_allclose(model.loo_predictions_, brute_force(X, y, 1e-15), atol=1e-8)


@pytest.mark.parametrize("kind", ["wide", "copied column", "lone indicator"])
def test_tiny_penalty_where_least_squares_is_not_unique(kind):
    X, y = problem(20, 50 if kind == "wide" else 5)
    if kind != "wide":
        X[:, 4] = X[:, 0] if kind == "copied column" else np.arange(20) == 3
    expected = []
    for row in range(20):
        A, b = np.delete(X, row, 0), np.delete(y, row)
        expected.append(b.mean() + (X[row] - A.mean(0)) @ np.linalg.pinv(A - A.mean(0), 1e-10) @ b)
    assert_allclose(fit_ridge(X, y, alpha=1e-15, standardize=False).loo, expected, atol=1e-8)


@pytest.mark.parametrize("shape", [(50, 6), (12, 30)])
@pytest.mark.parametrize("alpha", [1e-3, 1.0])
def test_columns_of_very_different_sizes_as_given(shape, alpha):
    X, y = problem(*shape)
    X[:, 1] *= 1e6
    X[:, 0] *= 1e-6
    fit = fit_ridge(X, y, alpha=alpha, standardize=False)
    assert_allclose(fit.loo, brute_force(X, y, alpha), atol=1e-7)
    coef, intercept = refit(X, y[:, None], alpha, np.ones(len(y)))
    assert_allclose(fit.predict(X), X @ coef[:, 0] + intercept, atol=1e-6)


def test_nearly_equal_columns_at_a_tiny_penalty():
    X, y = problem(60, 5)
    X[:, 1] = X[:, 0] + 1e-5 * X[:, 1]
    fit = fit_ridge(X, y, alpha=1e-15, standardize=False)
    assert_allclose(fit.loo, brute_force(X, y, 1e-15), atol=1e-8)


def test_units_order_and_constant_columns_do_not_matter():
    X, y = problem(80, 5)
    other = np.column_stack([(X * [1e6, 1e-6, 1, 1, 1] + [0, 0, 1e7, 0, 0])[:, ::-1], [0.1] * 80])
    model = LOORidge().fit(other, y)
    assert_allclose(model.predict(other), LOORidge().fit(X, y).predict(X), atol=1e-6)
    assert model.coef_[-1] == 0


@pytest.mark.parametrize("dtype", [np.int64, np.uint16, np.float32])
def test_any_dtype_gives_the_same_fit(dtype):
    a = np.append(np.arange(100), 1000)[:, None]
    y = a[:, 0] + np.random.default_rng(0).normal(size=101)
    ours, expected = (LOORidge().fit(a.astype(kind), y) for kind in (dtype, np.float64))
    assert_allclose([ours.press_, *ours.coef_], [expected.press_, *expected.coef_], rtol=1e-10)


def test_no_columns_gives_the_mean():
    fit = fit_ridge(np.empty((4, 0)), np.array([1.0, 2, 3, 6]))
    assert_allclose(fit.predict(np.empty((2, 0))), [3, 3])
    assert_allclose(fit.loo, [11 / 3, 10 / 3, 3, 2])


@pytest.mark.parametrize("p", [6, 70])
def test_a_given_gram_matrix_agrees_with_the_plain_fit(p):
    X, y = problem(50, p)
    X += 5
    gram = X.T @ X - X[45:].T @ X[45:]
    plain = fit_ridge(X[:45], y[:45])
    assert_allclose(fit_ridge(X[:45], y[:45], gram=gram).loo, plain.loo, atol=1e-8)


def test_copied_rows_do_not_talk_a_wide_model_out_of_its_penalty():
    X, y = problem(30, 80, noise=5)
    once, twice = LOORidge().fit(X, y), LOORidge().fit(np.tile(X, (2, 1)), np.tile(y, 2))
    assert_allclose([twice.press_, twice.alpha_], [once.press_, 2 * once.alpha_], rtol=1e-5)


@pytest.mark.parametrize("offsets", [[0, -4], [0, 1, -1]])
def test_probabilities_are_close_to_the_true_ones(offsets):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 30))
    logits = 1.5 * X[:, : len(offsets)] + offsets
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    truth = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    chances = LOORidgeClassifier().fit(X[:3000], y[:3000]).predict_proba(X[3000:])
    assert log_loss(y[3000:], chances) < log_loss(y[3000:], truth[3000:]) + 0.04


@pytest.mark.parametrize("seed", range(4))
def test_noise_gives_no_confidence(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(200, 500)), rng.random(100) < 0.3
    chances = LOORidgeClassifier().fit(X[:100], y).predict_proba(X[100:])[:, 1]
    assert np.abs(chances - y.mean()).mean() < 0.15


def test_names_and_labels_survive_a_pipeline():
    X, y = problem(120, 4)
    frame, labels = pd.DataFrame(X, columns=list("abcd")), np.where(y > 0, "yes", "no")
    pipeline = make_pipeline(StandardScaler(), LOORidgeClassifier()).set_output(transform="pandas")
    assert cross_val_score(pipeline, frame, labels).mean() > 0.75
    assert list(pipeline.fit(frame, labels)[-1].feature_names_in_) == list("abcd")


@pytest.mark.parametrize("cell", [np.nan, np.inf, "red"])
def test_a_bad_cell_is_reported_by_column(cell):
    frame = pd.DataFrame({"age": [1.0, 2, 3], "colour": [1.0, 2, cell]})
    with pytest.raises(InputError, match="Column 'colour'"):
        LOORidge().fit(frame, [1, 2, 3])


def test_bad_options_and_sizes_are_refused():
    X, y = problem(10, 3)
    with pytest.raises(InputError, match="alpha is -1"):
        LOORidge(alpha=-1).fit(X, y)
    with pytest.raises(InputError, match="use a classifier"):
        LOORidge().fit(X, ["yes", "no"] * 5)
    with pytest.raises(InputError, match="negative"):
        LOORidge().fit(X, y, sample_weight=-np.ones(10))
    with pytest.raises(InputError, match="at most 20,000"):
        LOORidge().fit(sparse.eye_array(30_000, format="csr"), np.arange(30_000))
