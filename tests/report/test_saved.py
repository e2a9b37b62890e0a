import csv
import json
import math
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from featroles import InputError, load
from featroles.analysis.record import TABLE_COLUMNS, CurvePoint, Record

FIXTURE = Path(__file__).with_name("result_v1.json")


def assert_same(one, other):
    pd.testing.assert_frame_equal(one.table, other.table, check_exact=True)
    for field in fields(Record):
        if field.name != "table":
            assert getattr(one, field.name) == getattr(other, field.name), field.name


def read_strictly(path):
    return json.loads(path.read_bytes(), parse_constant=pytest.fail)


@pytest.mark.parametrize(
    "names", [list("abcdefgh"), list(range(8)), [0, "0", "#4", "4", 4, "x", 7, "7"]]
)
def test_json_round_trip_keeps_names_and_their_types(make_result, tmp_path, names):
    result = make_result(names)
    result.to_json(tmp_path / "r.json")
    assert_same(load(tmp_path / "r.json"), result)


def test_odd_and_empty_results_round_trip(hostile, empty, tmp_path):
    for result in (hostile, empty):
        result.to_json(tmp_path / "r.json")
        assert_same(load(tmp_path / "r.json"), result)


def test_json_is_strict_and_has_the_lists_at_top_level(make_result, tmp_path):
    curve = [CurvePoint("price", np.float32("nan"))]
    result = make_result(n_rows=np.int64(9), curve=curve)
    result.to_json(tmp_path / "r.json")
    content = read_strictly(tmp_path / "r.json")
    assert (content["format_version"], content["n_rows"]) == (1, 9)
    lists = "strong weak irrelevant undecided excluded blanket causes effects neighbours spouses"
    for name in [*lists.split(), "substitutes"]:
        assert content[name] == getattr(result, name)
    assert content["table"][0]["p_value"] is None
    assert math.isnan(load(tmp_path / "r.json").curve[0].score)


def test_a_version_1_file_still_opens(make_result):
    assert_same(load(FIXTURE), make_result())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "Upgrade featroles"),
        ({"format_version": "1"}, "damaged"),
        ({"format": "featroles-model"}, "not a saved featroles result"),
        ({"strong": "price"}, "damaged"),
        ({"strong": ["absent"]}, "damaged"),
        ({"table": [{"column": "a"}]}, "lacks 'relevance'"),
        ({"findings": [{"kind": "leak"}]}, "lacks 'columns'"),
        ({"substitutes": {"absent": []}}, "lacks 'absent'"),
    ],
)
def test_newer_and_damaged_files_are_refused(tmp_path, change, message):
    (tmp_path / "r.json").write_text(json.dumps(read_strictly(FIXTURE) | change))
    with pytest.raises(InputError, match=message):
        load(tmp_path / "r.json")


@pytest.mark.parametrize("content", [b"", b"[1]", b"a,b\n1,2", b"\x80\x04\x95", b"[" * 10**5, None])
def test_foreign_and_absent_files_are_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "r.json").write_bytes(content)
    with pytest.raises(InputError, match="to_json"):
        load(tmp_path / "r.json")


def test_csv_holds_the_table(make_result, tmp_path):
    result = make_result()
    result.to_csv(tmp_path / "r.csv")
    read = pd.read_csv(tmp_path / "r.csv", index_col="column").fillna({"role": ""})
    pd.testing.assert_frame_equal(read, result.table, check_index_type=False)


def test_formulas_stay_text_in_csv_and_negative_numbers_stay_numbers(hostile, tmp_path):
    hostile.to_csv(tmp_path / "r.csv")
    with open(tmp_path / "r.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == ["column", *TABLE_COLUMNS]
    assert [row["column"].removeprefix("'") for row in rows] == hostile.table.index.tolist()
    assert not any(row[key][0] in "=+-@" for row in rows for key in ("column", "reason"))
    assert "-0.001" in [row["alone"] for row in rows]


@pytest.mark.parametrize("method", ["to_json", "to_csv", "to_html"])
def test_outputs_spare_the_input_and_name_a_bad_path(empty, tmp_path, method):
    data = tmp_path / "data.csv"
    data.write_text("a,b\n")
    write = getattr(replace(empty, source=data), method)
    with pytest.raises(InputError, match="file that was analysed"):
        write(tmp_path / ".." / tmp_path.name / "data.csv")
    with pytest.raises(InputError, match="Cannot write"):
        write(tmp_path / "absent" / "out")
    assert data.read_text() == "a,b\n"
    assert list(tmp_path.iterdir()) == [data]
