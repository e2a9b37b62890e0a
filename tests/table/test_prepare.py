import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from featroles import InputError
from featroles.table import limits
from featroles.table.prepare import as_table, prepare
from featroles.table.schema import Schema, conform
from featroles.table.stores import DenseStore, SparseStore


def everything(table):
    return table.block(range(table.n_columns))


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "amount": np.where(rng.random(60) < 0.1, np.nan, rng.normal(size=60)),
            "count": rng.integers(0, 50, 60),
            "colour": rng.choice(["red", "green", "blue", None], 60),
            "member": rng.random(60) < 0.5,
            "joined": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(60), "D"),
            "churn": rng.choice(["yes", "no"], 60),
        }
    )


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).lazy(),
        pa.table,
        lambda frame: frame.astype(object),
        lambda frame: frame.astype({"colour": "category", "churn": "string"}),
        lambda frame: frame.astype({"colour": pd.CategoricalDtype(["red", "x", "green", "blue"])}),
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.to_dict("records"),
    ],
)
def test_every_container_gives_the_same_table(frame, convert):
    expected, table = as_table(frame), as_table(convert(frame))
    assert Schema.of(table) == Schema.of(expected)
    assert table.levels == {"colour": ("blue", "green", "red"), "churn": ("no", "yes")}
    assert table.column(4)[0] == 19723
    np.testing.assert_array_equal(everything(table), everything(expected))


def test_arrays_frames_and_sparse_matrices_are_not_copied():
    matrix = np.random.default_rng(0).integers(0, 2, (40, 6), dtype=np.uint8)
    for data in (matrix, pd.DataFrame(matrix, copy=False)):
        dataset = prepare(data, 2)
        assert isinstance(dataset.features.store, DenseStore)
        assert np.shares_memory(dataset.features.store.matrix, matrix)
        assert dataset.features.names == (0, 1, 3, 4, 5)
    packed = sparse.csc_array(matrix)
    store = prepare(packed, "2").features.store
    assert isinstance(store, SparseStore)
    assert np.shares_memory(store.matrix.data, packed.data)


def test_the_input_is_left_as_it_was(frame):
    before = frame.copy(deep=True)
    everything(prepare(frame, "churn", groups="colour", weights="count").features)[:] = 0
    pd.testing.assert_frame_equal(frame, before)
    repeated = sparse.csc_array(([1.0, 2.0], [0, 0], [0, 2]), shape=(2, 1))
    assert as_table(repeated).column(0).tolist() == [3, 0]
    assert repeated.data.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("values", "classes"),
    [
        (["b", "a", "c"] * 10, ("a", "b", "c")),
        (["2", "1", "3"] * 10, ("1", "2", "3")),
        ([True, False, True] * 10, (False, True)),
        ([0.5, 1.5, 0.5] * 10, (0.5, 1.5)),
        ([10, 2, -1] * 10, (-1, 2, 10)),
        (pd.Categorical([10, 2, 3] * 10), (2, 3, 10)),
        (["NA", "EU", "AS"] * 10, ("AS", "EU", "NA")),
        ([0.5, 1.5, 2.5] * 10, None),
        (list(range(15)) * 2, None),
    ],
)
def test_the_targets_kind_and_labels(values, classes):
    target = prepare(np.ones((30, 1)), values).target
    assert repr(target.classes) == repr(classes)
    read = target.values if classes is None else [classes[int(code)] for code in target.values]
    assert list(read) == list(values)


def test_rows_without_target_or_weight_leave_every_part(frame):
    frame.loc[[0, 1], "churn"] = [None, "N/A"]
    weights = np.arange(60.0) - 2
    weights[:2] = 1
    dataset = prepare(frame, "churn", time="joined", groups=np.arange(60) // 6, weights=weights)
    assert [finding.kind for finding in dataset.findings] == ["missing-target", "zero-weight"]
    assert dataset.features.column(1).tolist() == frame["count"][3:].tolist()
    assert (dataset.weights[0], dataset.time[0], len(dataset.groups)) == (1, 19726, 57)
    assert [name for name, _ in dataset.set_aside] == ["joined"]
    assert dataset.column_order == tuple(frame.columns[:-1])


@pytest.mark.parametrize(
    ("change", "target", "message"),
    [
        (None, "chrun", "Did you mean 'churn'"),
        (None, None, "No target"),
        (None, np.zeros(59), "60 rows but the target has 59"),
        (None, np.ones(60), "constant"),
        (None, ["churn", "count"], "Several labels"),
        (None, "churn,count", "survival"),
        (None, np.eye(60, 2), "Several labels"),
        (None, np.zeros(60, dtype=[("event", bool), ("time", float)]), "survival"),
        (None, [f"row {i}" for i in range(60)], "60 different labels"),
        (lambda f: f.head(4), "churn", "Too few rows"),
        (lambda f: f[["churn"]], "churn", "no column beside"),
        (lambda f: f.assign(amount=np.inf), "churn", "'amount' has infinite"),
        (lambda f: f.assign(amount=1e200), "churn", "Rescale"),
        (lambda f: f.assign(amount=1j), "churn", "Complex"),
        (lambda f: f.assign(amount=[[1]] * 60), "churn", "'amount' holds lists"),
        (lambda f: f.rename(columns={"count": "amount"}), "churn", "repeated: 'amount'"),
        (lambda f: {"a": [1, 2], "b": [1]}, "a", "same length"),
        (lambda f: np.arange(60), 0, "Reshape"),
        (lambda f: np.where(np.eye(60, 5, 3), np.inf, 0).T.copy().T, 0, "3 has infinite"),
        (lambda f: sparse.csr_array(([np.inf], ([7], [2])), (60, 5)), 0, "2 has infinite"),
        (lambda f: np.broadcast_to(1, (limits.MAX_ROWS + 1, 2)), 0, "the limit is"),
        (lambda f: np.broadcast_to(1, (20, limits.MAX_COLUMNS + 1)), 0, "the limit is"),
    ],
)
def test_bad_input_names_its_cause(frame, change, target, message):
    with pytest.raises(InputError, match=message):
        prepare(change(frame) if change else frame, target)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": -np.ones(60)}, "negative"),
        ({"weights": np.zeros(60)}, "all zero"),
        ({"time": "churn"}, "is the target"),
        ({"time": "colour"}, "no order in time"),
        ({"time": "amount"}, "time is missing"),
        ({"groups": "color"}, "Did you mean 'colour'"),
    ],
)
def test_bad_row_options(frame, options, message):
    with pytest.raises(InputError, match=message):
        prepare(frame, "churn", **options)


def test_new_rows_conform_by_name_through_json(frame):
    fitted = prepare(frame, "churn").features
    schema = Schema.from_dict(json.loads(json.dumps(Schema.of(fitted).to_dict())))
    for i in range(10):
        row = conform(frame.iloc[[i], ::-1], schema)
        np.testing.assert_array_equal(everything(row)[:, 0], everything(fitted)[:, i])
    new = {"colour": ["RED", "pink"], "member": ["yes", "no"], "count": ["7", "n/a"]}
    new |= {"joined": ["1970-01-03", None], "amount": [None, None]}
    expected = [[np.nan, 7, 2, 1, 2], [np.nan, np.nan, np.nan, 0, np.nan]]
    np.testing.assert_array_equal(everything(conform(new, schema)).T, expected)


def test_labels_that_look_like_numbers_keep_their_codes():
    schema = Schema.of(as_table({"size": ["1", "2", "3+"] * 5, "flag": ["no", "yes", "no"] * 5}))
    assert everything(conform({"size": [2, 1], "flag": [True, False]}, schema)).tolist() == [
        [1, 0],
        [1, 0],
    ]


def test_new_rows_that_cannot_conform(frame):
    schema = Schema.of(as_table(frame))
    for data, message in [
        (frame.drop(columns="count"), "no column 'count'"),
        (np.ones((3, 2)), "expecting 6 features"),
        (frame.assign(count="many"), "'count' held numbers"),
        (frame.assign(joined=3), "'joined' held dates"),
        (frame.assign(joined="01/02/2024"), "day or the month"),
    ]:
        with pytest.raises(InputError, match=message):
            conform(data, schema)
