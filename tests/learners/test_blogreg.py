import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import cross_val_score

from featroles import BLogReg, InputError
from featroles.learners.blogreg import fit_blogreg


def problem(n, p, classes, seed, strength=2.0, shared=0.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    logits = np.zeros((n, classes))
    logits[:, 1:] = strength * (
        X[:, :3].sum(1, keepdims=True) if classes == 2 else X[:, : classes - 1]
    )
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    return X + shared * rng.normal(size=(n, 1)), y


def assert_optimal(model, X, y):
    residual = (model.predict_proba(X) - (y[:, None] == model.classes_))[:, -len(model.coef_) :]
    pull = -residual.T @ ((X - X.mean(0)) / X.std(0)) / model.alpha_
    weights = model.coef_ * X.std(0)
    active = weights != 0
    assert_allclose(residual.sum(axis=0), 0, atol=1e-6)
    assert_allclose(pull[active], np.sign(weights[active]), atol=1e-6)
    assert np.abs(pull[~active]).max(initial=0) < 1 + 1e-6
    # The rule is met, or a column on its threshold makes up the difference.
    gap = model.alpha_ * np.abs(weights).sum() - active.sum()
    assert abs(gap) < 0.1 or (abs(gap) < 1.2 and np.abs(pull[~active]).max() > 0.99)


@pytest.mark.parametrize("seed", range(20))
def test_converges_where_the_plain_scheme_cycles(seed):
    X, y = problem(100, 50, 2, seed)
    model = BLogReg().fit(X, y)
    assert_optimal(model, X, y)
    assert model.support_[:3].all()
    assert model.support_.sum() < 25


@pytest.mark.parametrize("classes", [2, 3, 5])
@pytest.mark.parametrize(("n", "p", "shared"), [(400, 20, 0), (150, 600, 0), (400, 30, 3)])
def test_optimality_conditions(classes, n, p, shared):
    X, y = problem(n, p, classes, 0, 3, shared)
    model = BLogReg().fit(X, y)
    assert model.coef_.shape == (1 if classes == 2 else classes, p)
    assert_optimal(model, X, y)
    assert model.support_[:2].all()


def test_separable_classes_have_finite_weights():
    X, _ = problem(200, 10, 2, 0)
    y = X[:, 0] > 0
    model = BLogReg().fit(X, y)
    assert_optimal(model, X, y)
    assert model.score(X, y) > 0.98


def test_no_signal_gives_the_base_rate():
    X = np.column_stack([np.tile([0, 1], 20), np.ones(40)])
    y = np.repeat([0, 0, 0, 1], 10)
    assert_allclose(BLogReg().fit(X, y).predict_proba(X)[:, 1], 0.25)
    assert_allclose(fit_blogreg(X[:, :0], y).intercept, np.log(1 / 3))


def test_selection_does_not_leak_into_validation():
    X, y = problem(100, 1000, 2, 0, strength=0)
    assert cross_val_score(BLogReg(), X, y).mean() < 0.65


def test_order_units_and_copies_do_not_matter():
    X, y = problem(200, 80, 2, 3)
    plain = fit_blogreg(X, y)
    order, units = np.random.default_rng(0).permutation(80), np.logspace(-6, 6, 80)
    moved = fit_blogreg((X * units)[:, order], y)
    assert_allclose(moved.coef[:, 0], (plain.coef[:, 0] / units)[order], rtol=1e-5)
    copied = fit_blogreg(np.column_stack([X, X[:, :3]]), y)
    assert_array_equal(copied.selected, plain.selected)


@pytest.mark.parametrize("density", [0.03, 0.3])
@pytest.mark.parametrize("classes", [2, 3])
def test_sparse_and_small_integers_equal_floats(density, classes):
    rng = np.random.default_rng(0)
    X = rng.random((1500, 60)) < density
    y = (4 * X[:, :classes] + rng.gumbel(size=(1500, classes))).argmax(axis=1)
    expected = fit_blogreg(X.astype(float), y).coef
    for same in (X.astype(np.uint8), sparse.csr_array(X), sparse.csc_matrix(X)):
        assert_allclose(fit_blogreg(same, y).coef, expected, atol=1e-6)


def test_a_class_of_one_row():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 2], [120, 79, 1])
    X = np.column_stack([y + rng.normal(size=200), rng.normal(size=(200, 5))])
    model = BLogReg().fit(X, y)
    assert_optimal(model, X, y)
    assert model.support_[0]


def test_one_class_is_refused():
    with pytest.raises(InputError, match="only one class, 'a'"):
        BLogReg().fit(np.eye(3), ["a"] * 3)
