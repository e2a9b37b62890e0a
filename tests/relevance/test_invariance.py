"""The answer depends on the data alone, and the data are left as they were."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import featroles
from featroles.simulate import collider, shop

LISTS = ("strong", "weak", "undecided", "irrelevant", "excluded", "blanket", "causes", "effects")
seeded = settings(max_examples=6, deadline=None, derandomize=True, database=None)


def lists(result):
    return {name: set(getattr(result, name)) for name in LISTS}


@seeded
@given(st.integers(0, 1000))
def test_column_order_does_not_matter(seed):
    case = shop(800, seed)
    shuffled = case.X.sample(frac=1, axis=1, random_state=seed)
    one, other = featroles.analyse(case.X, case.y), featroles.analyse(shuffled, case.y)
    pd.testing.assert_frame_equal(one.table, other.table.loc[one.table.index])


@seeded
@given(st.integers(0, 1000))
def test_units_do_not_matter(seed):
    case = collider(seed, 600, 10)
    scales = 10.0 ** np.random.default_rng(seed).integers(-6, 7, 10)
    one = featroles.analyse(case.X, case.y)
    other = featroles.analyse((case.X + 5) * scales, 1000 * case.y + 273)
    assert lists(one) == lists(other)
    assert other.table["unique"].tolist() == pytest.approx(one.table["unique"].tolist(), abs=1e-6)


def test_threads_do_not_matter():
    case = collider(0, 3000, 1500)
    one, other = (featroles.analyse(case.X, case.y, n_jobs=n_jobs) for n_jobs in (1, 3))
    pd.testing.assert_frame_equal(one.table, other.table)


@pytest.mark.parametrize("is_binary", [True, False])
def test_storage_does_not_matter(is_binary):
    random = np.random.default_rng(0)
    X = (random.random((3000, 200)) < 0.06) * (
        1 if is_binary else random.integers(1, 9, (3000, 200))
    )
    y = (X[:, :3] > 0) @ [2, -2, 2] + random.normal(size=3000)
    for form in (
        X,
        X.astype(np.float32),
        np.asfortranarray(X),
        sparse.csr_array(X),
        pd.DataFrame(X),
    ):
        assert featroles.analyse(form, y, causal=False).strong == [0, 1, 2]
        assert featroles.markov_blanket(form, y) == [0, 1, 2]


def test_inputs_are_not_changed():
    case = shop(500)
    numbers, weights = collider(0, 500, 8).X, np.linspace(1, 2, 500)
    numbers[::7, 1] = np.nan
    before = case.X.copy(), case.y.copy(), numbers.copy(), weights.copy()
    for X in (case.X, numbers):
        featroles.analyse(X, case.y, weights=weights)
        featroles.markov_blanket(X, case.y)
        featroles.RelevanceSelector("relevant").fit(X, case.y).transform(X)
    pd.testing.assert_frame_equal(case.X, before[0])
    pd.testing.assert_series_equal(case.y, before[1])
    np.testing.assert_array_equal(numbers, before[2])
    np.testing.assert_array_equal(weights, before[3])


def odd_column(random, n):
    normal = random.normal(size=n)
    columns = [
        normal,
        normal * 1e300,
        normal * 1e-300,
        np.exp(10 * normal),
        np.where(random.random(n) < 0.8, np.nan, normal),
        np.where(normal > 0, 1.0, np.nan),
        np.full(n, np.nan),
        np.zeros(n),
        np.arange(n),
        np.arange(n) == 3,
        np.sort(normal),
        normal.cumsum(),
        np.arange(n) // 3,
        random.integers(3, size=n),
        random.choice(["a", "b", None], n),
        random.integers(n // 2, size=n).astype(str).astype(object) + "x",
        pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(900, size=n), "D"),
    ]
    return columns[random.integers(len(columns))]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(seeded, max_examples=150)
@given(st.integers(0, 10**6))
def test_odd_tables_give_a_result_or_an_input_error(seed):
    random = np.random.default_rng(seed)
    n = random.choice([10, 13, 30, 120])
    table = pd.DataFrame({f"c{j}": odd_column(random, n) for j in range(random.integers(2, 9))})
    options = {
        "groups": random.integers(random.integers(1, n), size=n),
        "time": random.integers(random.integers(1, n), size=n),
        "weights": random.exponential(size=n),
        "environment": random.integers(3, size=n),
        "n_strong": 1,
        "n_weak": 1,
        "keep": ["c1"],
    }
    options = {name: value for name, value in options.items() if random.random() < 0.15}
    try:
        result = featroles.analyse(table, "c0", **options)
    except featroles.InputError:
        return
    listed = [name for kind in LISTS[:5] for name in getattr(result, kind)]
    assert sorted(listed) == list(table.columns[1:])
    assert set(result.strong) <= set(result.blanket)
    assert not np.isinf(result.table.select_dtypes(float)).any(axis=None)
    assert str(result)
