import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from featroles import InputError
from featroles.analysis.audit import audit
from featroles.table.prepare import prepare

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
N = 1000


def base(seed=0, n=N):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 5)), columns=list("abuvw"))
    return frame.assign(y=frame.a + frame.b + rng.normal(size=n)), rng


def run(frame, **options):
    return audit(prepare(frame, "y"), **options)


def kinds(result):
    return [(finding.kind, finding.columns) for finding in result.findings]


def test_a_clean_table_has_no_findings():
    for seed in range(20):
        frame, _ = base(seed, n=30 + 50 * seed)
        assert run(frame).findings == run(frame.assign(y=frame.y > 0)).findings == []


def test_constants():
    frame, _ = base()
    once = np.arange(N) == 501
    flag = np.where(frame.u > 0, 1, np.nan)
    result = run(frame.assign(one=1, word="x", empty=np.nan, once=once, flag=flag))
    assert list(result.excluded) == ["one", "word", "empty"]
    assert ("constant", ["one", "word", "empty"]) in kinds(result)


@pytest.mark.parametrize("n", [100, 6000])
def test_copies_are_grouped_whatever_the_column_order(n):
    frame, rng = base(n=n)
    code = rng.integers(3, size=n)
    frame = frame.assign(
        a2=0.5 * frame.a,
        a3=273 - frame.a * 1e6,
        a4=np.exp(frame.a),
        b2=frame.b.astype(np.float32),
        near=frame.u + 0.01 * rng.normal(size=n),
        all_but_one=np.where(np.arange(n) == 77, 9, frame.v),
        g=np.array(["red", "green", "blue"])[code],
        g2=np.array(["z", "x", "y"])[code],
        g3=np.array([5, 1, 3])[code],
    )
    for columns in (frame.columns, frame.columns[::-1]):
        result = run(frame[columns])
        assert result.copies == [["a", "a2", "a3", "a4"], ["b", "b2"], ["g", "g2", "g3"]]
        assert (result.excluded, result.combinations) == ({}, [])


@pytest.mark.parametrize("n", [100, 3000])
def test_linear_combinations(n):
    frame, rng = base(n=n)
    level = np.append(rng.integers(2, size=n - 2), [2, 2])
    frame = frame.assign(
        total=2 * frame.a - frame.b + 5,
        nearly=frame.u + frame.v + 0.001 * rng.normal(size=n),
        **{f"is{k}": level == k for k in range(3)},
    )
    frame.loc[::10, ["a", "total"]] = np.nan
    assert run(frame).combinations == [["a", "b", "total"], ["is0", "is1", "is2"]]


def test_sparse_and_dense_tables_agree():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(3000, 40)) * (rng.random((3000, 40)) < 0.01)
    y = rng.normal(size=3000)
    y[::50] = np.nan
    matrix[:, 1], matrix[:, 2], matrix[:, 3] = -2 * matrix[:, 0], 0, matrix[:, 4] + matrix[:, 5]
    matrix[:, 6], matrix[3, 7] = np.nan_to_num(y), np.nan
    result = audit(prepare(sparse.csr_array(matrix), y))
    assert (list(result.excluded), result.copies) == ([2, 6], [[0, 1]])
    assert result.combinations == [[3, 4, 5]]
    assert result == audit(prepare(matrix, y))


def test_identifiers():
    frame, rng = base()
    frame = frame.assign(
        position=np.arange(N),
        shuffled=rng.permutation(N) + 5000,
        customerId=rng.choice(10**9, N, replace=False),
        comment=[f"note {i}" for i in rng.integers(5 * N, size=N)],
        tweet_id=10**18 + 37 * np.arange(N),
    )
    names = ["position", "shuffled", "customerId", "comment", "tweet_id"]
    assert list(run(frame).excluded) == names
    for y in (frame.y, frame.y > 0):
        by_target = frame.assign(y=y).sort_values("y").assign(position=np.arange(N))
        assert ("identifier", ["position"]) in kinds(run(by_target))


def test_measurements_and_group_labels_are_not_identifiers():
    frame, rng = base()
    group = np.arange(N) // 40
    frame = frame.assign(
        income=rng.choice(10**6, N, replace=False),
        paid=rng.choice(10**6, N, replace=False),
        date=pd.date_range("2020-01-01", periods=N),
        site_id=group,
        site=[f"site {g}" for g in group],
        altitude=rng.normal(size=25)[group],
        rainfall=rng.normal(size=25)[group],
    )
    result = run(frame)
    assert (result.excluded, result.copies) == ({}, [["site", "site_id"]])


@pytest.mark.parametrize("a", [np.arange(100), np.append(np.arange(100), 1000), np.arange(1000)])
def test_an_integer_predictor_stays(a):
    for seed in range(10):
        y = a + np.random.default_rng(seed).normal(size=len(a))
        for dtype in (np.int64, np.float64):
            assert run({"a": a.astype(dtype), "y": y}).excluded == {}


AMOUNT_LEAKS = {
    "noisy": lambda y, e: y + 0.001 * e,
    "rescaled": lambda y, e: 5 - 1000 * y,
    "monotone": lambda y, e: np.exp(y),
    "monotone and noisy": lambda y, e: np.exp(y + 0.0001 * e),
    "rounded": lambda y, e: y.round(),
    "banded": lambda y, e: pd.qcut(y, 4, labels=["low", "mid", "high", "top"]),
    "with gaps": lambda y, e: y.where(e > -1),
    "by gaps": lambda y, e: np.where(y > 1, e, np.nan),
}
CLASS_LEAKS = {
    "noisy": lambda y, e: y + 0.001 * e,
    "relabelled": lambda y, e: y.map({0: "stay", 1: "leave", 2: "pause"}),
    "recoded": lambda y, e: y.map({0: 7, 1: -1, 2: 3}),
    "finer": lambda y, e: y.map({0: "a", 1: "b", 2: "c"}) + np.where(e > 0, "x", "z"),
    "filled for one class": lambda y, e: np.where((y == 1) & (e > -1), e, np.nan),
    "empty for one class": lambda y, e: np.where(y == 1, np.nan, e),
}


@pytest.mark.parametrize(
    ("has_classes", "form"),
    [(False, form) for form in AMOUNT_LEAKS] + [(True, form) for form in CLASS_LEAKS],
)
def test_leaks_are_set_aside(has_classes, form):
    for seed, n in enumerate([100, 300, 1000, 1000, 5000]):
        frame, rng = base(seed, n)
        if has_classes:
            frame["y"] = np.digitize(frame.y, [-0.7, 0.7])
        leak = (CLASS_LEAKS if has_classes else AMOUNT_LEAKS)[form]
        result = run(frame.assign(c=leak(frame.y, rng.normal(size=n))))
        assert list(result.excluded) == ["c"]
        assert kinds(result)[0] == ("leak", ["c"])


def test_a_count_target_restated_with_noise():
    frame, rng = base()
    y = rng.poisson(8, N) * (frame.a > 0)
    assert list(run(frame.assign(y=y, c=y + 0.001 * rng.normal(size=N))).excluded) == ["c"]


def test_strong_predictors_are_never_set_aside():
    for seed in range(20):
        frame, rng = base(seed, n=[50, 200, 1000][seed % 3])
        e, g = rng.normal(size=len(frame)), frame.u > 0
        for changes in (
            {"y": frame.a + 0.03 * e},
            {"y": frame.a > 0},
            {"y": g, "c": g + 0.1 * e},
            {"y": g, "c": g ^ (np.arange(len(g)) % 100 == 0)},
            {"y": g, "c": np.where(rng.random(len(g)) < 0.15 + 0.7 * g, np.nan, e)},
            {"y": 4 * g + e, "c": g},
            {"y": 7 * g + e, "c": g},
            {"y": g * np.exp(e), "c": g},
            {"y": np.exp(e).cumsum(), "c": frame.v.abs().cumsum()},
            {"y": (3 * frame.v).round() + 0.1 * e, "c": (3 * frame.v).round()},
            {"y": 30 * g + e, "c": g.map({True: "on", False: "off"})},
        ):
            assert run(frame.assign(**changes)).excluded == {}, (seed, changes)


def test_chance_agreement_in_a_tiny_sample_is_no_leak():
    matrix = np.random.default_rng(0).integers(2, size=(12, 20_000))
    y = np.arange(12) % 2
    assert (y == matrix.T).all(axis=1).any()
    found = {finding.kind for finding in audit(prepare(matrix, y)).findings}
    assert "low-power" in found
    assert "leak" not in found


def test_keep_puts_a_column_back():
    frame, _ = base()
    frame = frame.assign(c=frame.y, id=np.arange(N))
    result = run(frame, keep=["c"])
    assert list(result.excluded) == ["id"]
    assert "kept" in result.findings[0].message
    with pytest.raises(InputError, match="no column 'cc'"):
        run(frame, keep=["cc"])


def test_rare_classes_gaps_and_repeated_rows():
    frame, rng = base(n=200)
    frame["y"] = np.repeat(["big", "mid", "odd"], [120, 79, 1])
    frame.loc[:4, "a"] = np.nan
    result = run(pd.concat([frame, frame[:7]]).assign(id=range(207)))
    messages = {finding.kind: finding.message for finding in result.findings}
    assert "'odd' (1 row)" in messages["rare-class"]
    assert messages["repeated-rows"].startswith("7 of 207")
    assert "10 of 207" in messages["missing-values"]
    assert audit(prepare(rng.integers(2, size=(500, 6)), 0)).findings == []


@pytest.mark.parametrize(
    ("file", "target", "excluded"),
    [
        ("titanic/train.csv", "Survived", "PassengerId,Name,Ticket"),
        ("ames/train.csv", "SalePrice", "Id"),
        ("bank_marketing/bank.csv", "y", ""),
        ("beijing_pm25/pollution.csv", "pm2.5", "No"),
        (
            "telco_churn/Telco_customer_churn.xlsx",
            "Churn Value",
            "CustomerID,Count,Country,State,Churn Label,Churn Reason",
        ),
    ],
)
def test_business_tables(shared_data, file, target, excluded):
    result = audit(prepare(shared_data / file, target))
    assert ",".join(result.excluded) == excluded
    assert "repeated-rows" not in dict(kinds(result))
