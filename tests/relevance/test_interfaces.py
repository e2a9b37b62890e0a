"""The selector, the refit method, and options that cannot be used."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import featroles
from featroles import InputError, RelevanceSelector
from featroles.analysis.refit import _default_forest
from featroles.simulate import collider, copies, handbook_exercise, shop


@pytest.mark.filterwarnings("ignore:No features were selected")
@parametrize_with_checks([RelevanceSelector(), RelevanceSelector("relevant")])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("case", [shop(1500), copies(1)], ids=["mixed", "copies"])
def test_the_selector_agrees_with_analyse(case):
    table = pd.DataFrame(case.X).rename(columns=str)
    result = featroles.analyse(table, case.y)
    wanted = {"blanket": result.blanket, "strong": result.strong}
    wanted["relevant"] = [*result.strong, *result.weak, *result.blanket]
    for keep, names in wanted.items():
        selector = RelevanceSelector(keep).set_output(transform="pandas")
        assert set(selector.fit_transform(table, case.y).columns) == set(names)
    assert featroles.markov_blanket(table, case.y) == result.blanket


def test_the_selector_works_in_a_pipeline():
    case = collider(0, 400, 30)
    pipeline = make_pipeline(RelevanceSelector(), LinearRegression())
    assert cross_val_score(pipeline, case.X, case.y, cv=3).mean() > 0.75


@pytest.mark.filterwarnings("ignore:No features were selected")
def test_an_empty_selection_has_no_columns():
    random = np.random.default_rng(0)
    X = random.normal(size=(100, 1000))
    assert RelevanceSelector().fit_transform(X, random.integers(2, size=100)).shape == (100, 0)


@pytest.mark.parametrize("error", [{}, {"holdout": 0.3}, {"folds": 4}])
def test_refits_find_strong_columns_then_weak_ones_without_them(error):
    case = collider(0, 3000, 10)
    result = featroles.analyse(case.X, case.y, method="refit", learner=LinearRegression(), **error)
    assert (result.strong, result.weak) == (case.strong, case.weak)
    # Without the parent, the noise left is 0.6 in place of 0.5, out of a variance of 3.
    assert result.table.loc[1, "unique"] == pytest.approx(0.1 / 3 * 5 / 3, abs=0.025)


@pytest.mark.parametrize(
    "learner", [LogisticRegression(max_iter=5000), RidgeClassifier(), LinearRegression()]
)
def test_refits_take_a_raw_table_and_classes(learner):
    case = shop(3000)
    result = featroles.analyse(case.X, case.y, method="refit", learner=learner, n_strong=2, folds=3)
    assert len(result.strong) == 2
    assert set(result.strong) < set(case.strong)


def test_the_handbook_procedure_with_a_forest():
    case = handbook_exercise(0, 600, 10)
    options = {"learner": RandomForestRegressor(20), "n_strong": 3, "n_weak": 2, "causal": False}
    one, other = (featroles.analyse(case.X, case.y, method="refit", **options) for _ in range(2))
    assert sorted(one.strong + one.weak) == sorted(case.strong + case.weak)
    pd.testing.assert_frame_equal(one.table, other.table)
    forest = _default_forest(has_classes=False)
    assert (forest.n_estimators, forest.max_features) == (500, 1 / 3)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"alpha": 5}, "between 0 and 1"),
        ({"method": "boruta"}, "No method"),
        ({"n_strong": -1}, "whole number"),
        ({"n_strong": 6, "n_weak": 6}, "only 8"),
        ({"seed": None}, "seed"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"knowledge": {"causes": [1]}}, "Knowledge"),
        ({"learner": LinearRegression()}, "method='refit'"),
        ({"method": "refit", "learner": "forest"}, "scikit-learn estimator"),
        ({"method": "refit", "learner": LogisticRegression()}, "regressor"),
        ({"method": "refit", "holdout": 0.2, "folds": 3}, "Choose one"),
        ({"keep": ["nowhere"]}, "nowhere"),
    ],
)
def test_bad_options_are_named(options, words):
    case = collider(0, 100, 8)
    with pytest.raises(InputError, match=words):
        featroles.analyse(case.X, case.y, **options)
