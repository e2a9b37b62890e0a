import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from featroles import InputError, Knowledge, StableClassifier, StableRegressor


@parametrize_with_checks([StableClassifier(), StableRegressor(), StableRegressor([])])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_a_pipeline_keeps_the_names_under_cross_validation(draw):
    scaler = StandardScaler().set_output(transform="pandas")
    pipeline = make_pipeline(scaler, StableRegressor(["first"]))
    assert cross_val_score(pipeline, *draw(600), cv=3).min() > 0.7


def test_three_classes_are_told_apart():
    assert cross_val_score(StableClassifier([]), *load_iris(return_X_y=True), cv=3).min() > 0.9


def test_a_pickle_and_a_clone_predict_alike(churn_model, customers):
    rows, left = customers(1500)
    expected = churn_model.predict_proba(rows)
    for other in (pickle.loads(pickle.dumps(churn_model)), clone(churn_model).fit(rows, left)):
        np.testing.assert_array_equal(other.predict_proba(rows), expected)
    assert churn_model.feature_names_in_.tolist() == list(rows)


@pytest.mark.parametrize("manipulated", ["unknown", [], ["first"]])
def test_column_order_and_units_play_no_part(draw, manipulated):
    X, y = draw(600)
    other = X.iloc[:, ::-1] * [1e3, 1e-3, 7, 1, 0.1, 5] + 2
    before = other.copy()
    np.testing.assert_allclose(
        StableRegressor(manipulated).fit(other, y).predict(other),
        StableRegressor(manipulated).fit(X, y).predict(X),
        atol=1e-4,
    )
    pd.testing.assert_frame_equal(other, before)


def test_arrays_and_sparse_matrices_name_columns_by_position(draw):
    X, y = draw(600)
    expected = StableRegressor(["first"]).fit(X, y).predict(X)
    for matrix in (X.to_numpy(), sparse.csr_array(X.to_numpy())):
        model = StableRegressor([X.columns.get_loc("first")]).fit(matrix, y)
        assert np.abs(model.predict(matrix) - expected).mean() < 0.05


def test_predict_needs_only_the_columns_in_use(churn_model, customers):
    rows, left = customers(300, seed=1)
    expected = churn_model.predict_proba(rows)
    assert churn_model.score(rows, left) > 0.78
    other = rows.iloc[:, ::-1].drop(columns="name").assign(noise=np.inf, extra="x")
    np.testing.assert_array_equal(churn_model.predict_proba(other), expected)
    np.testing.assert_allclose(churn_model.predict_proba(rows[7:8]), expected[7:8])
    with pytest.raises(InputError, match="'fee'"):
        churn_model.predict(rows.drop(columns="fee"))


def test_an_unseen_category_or_a_gap_counts_as_a_middling_value(churn_model, customers):
    row = customers(1, seed=1)[0]
    basic, unseen, gap, top = (
        churn_model.decision_function(row.assign(plan=plan))[0]
        for plan in ("Basic", "Gold", None, "Max")
    )
    assert basic < unseen == gap < top
    empty = pd.DataFrame(np.nan, index=[0], columns=row.columns)
    assert np.isfinite(churn_model.predict_proba(empty)).all()


def test_a_category_of_many_levels_is_not_lost_as_a_group_label():
    rng = np.random.default_rng(0)
    town = rng.integers(60, size=1500)
    X = pd.DataFrame({"town": [f"t{k}" for k in town], "x": rng.normal(size=1500)})
    y = 2 * rng.normal(size=60)[town] + X["x"] + rng.normal(size=1500)
    assert StableRegressor([]).fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.7


@pytest.mark.parametrize(
    ("options", "fit_options", "message"),
    [
        ({"manipulated": ["frist"]}, {}, "Did you mean 'first'"),
        ({"manipulated": ["target"]}, {}, "is listed as manipulated"),
        ({"manipulated": None}, {}, "Give a list of columns"),
        ({"manipulated": [True, False]}, {}, "Give a list of columns"),
        ({"knowledge": {"causes": "first"}}, {}, "Knowledge"),
        ({"knowledge": Knowledge(causes="frist")}, {}, "frist"),
        ({}, {"environment": [0, 1]}, "lengths differ"),
        ({}, {"X_new": np.zeros((5, 6))}, "too few"),
        ({}, {"X_new": np.zeros((50, 2))}, "In the new rows"),
    ],
)
def test_bad_options_are_refused(draw, options, fit_options, message):
    with pytest.raises(InputError, match=message):
        StableRegressor(**options).fit(*draw(60), **fit_options)
