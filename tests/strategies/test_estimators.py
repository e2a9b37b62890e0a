import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import is_regressor
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from featroles import InputError, LOORidgeClassifier, SelectionEnsemble, StrategySelector, simulate

GRAPH = {
    "far": [],
    "cause1": ["far"],
    "cause2": [],
    "y": ["cause1", "cause2"],
    "spouse": [],
    "effect": ["y", "spouse"],
    "echo": ["effect"],
    "noise": [],
}


def rows_of(kind, n=4000):
    rows = simulate.network_on(GRAPH, kind, seed=1).sample(n)
    return rows, rows.pop("y")


@pytest.mark.filterwarnings("ignore:No features were selected")
@parametrize_with_checks(
    [
        StrategySelector(),
        StrategySelector("non-causal"),
        SelectionEnsemble(n_models=2, n_jobs=1),
        SelectionEnsemble("non-causal", 2, task="classification", n_jobs=1),
        SelectionEnsemble("none", 2, task="regression", n_jobs=1),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", ["linear-gaussian", "discrete", "mixed"])
@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        ("blanket", ["cause1", "cause2", "spouse", "effect"]),
        ("causes+effects", ["cause1", "cause2", "effect"]),
        ("causes", ["cause1", "cause2"]),
    ],
)
def test_the_causal_strategies_find_their_sets(kind, strategy, expected):
    selector = StrategySelector(strategy, alpha=0.001).fit(*rows_of(kind))
    assert selector.get_feature_names_out().tolist() == expected


def test_an_empty_selection_predicts_the_base_rate():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 3)), np.arange(400) < 100
    model = SelectionEnsemble("causes", 10, alpha=1e-9).fit(X, y)
    assert not model.selection_frequency_.any()
    assert model.auc_ == 0.5
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], 0.25, atol=0.005)
    amounts = rng.normal(7, 1, 400)
    np.testing.assert_allclose(model.fit(X, amounts).predict(X), amounts.mean())
    assert is_regressor(model)
    assert not hasattr(model, "predict_proba")


@pytest.mark.parametrize("strategy", ["none", "non-causal", "blanket"])
def test_column_order_units_and_threads_change_nothing(strategy):
    X, y = rows_of("mixed", 500)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.05)
    before = X.copy()
    other = X.iloc[:, ::-1].apply(lambda c: 1e6 * c + 1e9 if c.dtype == float else c)
    first = SelectionEnsemble(strategy, 4, n_jobs=1).fit(X, y)
    second = SelectionEnsemble(strategy, 4, n_jobs=2).fit(other, y)
    np.testing.assert_array_equal(first.selection_frequency_, second.selection_frequency_[::-1])
    assert X.columns[first.ranking_].equals(other.columns[second.ranking_])
    assert first.auc_ == pytest.approx(second.auc_)
    assert first.score(X, y) == pytest.approx(second.score(other, y))
    pd.testing.assert_frame_equal(X, before)


def test_sparse_input_gives_the_dense_answer():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 20)) * (rng.random((300, 20)) < 0.3)
    y = X[:, 0] - X[:, 1] + rng.normal(0, 0.3, 300)
    dense, thin = (SelectionEnsemble("non-causal", 3).fit(m, y) for m in (X, sparse.csr_array(X)))
    assert sorted(dense.ranking_[:2]) == [0, 1]
    np.testing.assert_allclose(dense.predict(X), thin.predict(sparse.csr_array(X)), atol=1e-6)


def test_text_dates_gaps_and_unseen_levels_pass_through_a_pipeline():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "colour": rng.choice(["red", "green", "blue"], 600),
            "day": pd.date_range("2020-01-01", periods=600)[rng.permutation(600)],
            "size": rng.normal(size=600),
        }
    )
    y = np.where(2 * (X.colour == "green") + X["size"] + rng.normal(size=600) > 1, "yes", "no")
    selector = StrategySelector().set_output(transform="pandas")
    model = make_pipeline(selector, SelectionEnsemble("none", 5))
    assert cross_val_score(model, X, y, cv=3, scoring="roc_auc").mean() > 0.85
    new = X.head(3).assign(colour=["mauve", None, "green"], size=[0, 0, np.nan])
    assert model.fit(X, y).predict(new).tolist() == ["no", "no", "yes"]
    assert StrategySelector("none").fit_transform(X, y).shape == (600, 3)


def test_selection_does_not_leak_into_validation():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 1000)), rng.permutation(200) % 2
    assert SelectionEnsemble("blanket", 10).fit(X, y).auc_ < 0.62
    model = make_pipeline(StrategySelector(), LOORidgeClassifier())
    assert cross_val_score(model, X, y, scoring="roc_auc").mean() < 0.62


def test_probabilities_are_calibrated():
    X, y = rows_of("discrete", 8000)
    model = SelectionEnsemble("blanket", 10).fit(X[:3000], y[:3000])
    chances = model.predict_proba(X[3000:])
    right = model.classes_[chances.argmax(axis=1)] == y[3000:]
    assert chances.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.03)


@pytest.mark.parametrize(
    "options",
    [{"strategy": "best"}, {"n_models": 0}, {"alpha": 2}, {"max_size": -1}, {"task": "regression"}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        SelectionEnsemble(**options).fit(*rows_of("discrete", 50))


def test_a_target_with_very_many_discrete_causes_is_oriented():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(8000, 70))
    y = X[:, :60].sum(axis=1) + rng.normal(size=8000) > 30
    kept = StrategySelector("causes").fit(X, y).get_support()
    assert kept[:60].sum() >= 55
    assert kept[60:].sum() <= 2
