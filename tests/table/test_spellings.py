import numpy as np
import pytest

from featroles import InputError
from featroles.table.prepare import as_table

NAN = np.nan
JANUARY_31 = 19753


def read(cells):
    return as_table({"x": cells})


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", " 20 ", "-3e2"], [1234.5, 20, -300]),
        (["1.234,5", "20,75", "1.000"], [1234.5, 20.75, 1000]),
        (["1\u00a0234,5", "0,125", "7"], [1234.5, 0.125, 7]),
        (["1'234.5", "12,34,567", "7"], [1234.5, 1234567, 7]),
        (["$1,200.00", "($30.50)", "-$4", "5"], [1200, -30.5, -4, 5]),
        (["12,5 €", "3 €", "7-"], [12.5, 3, -7]),
        (["\u22127.5", "\uff11\uff12", "+3"], [-7.5, 12, 3]),
        (["12%", "7.5 %", "0"], [0.12, 0.075, 0]),
        (["1 kg", "2.5 kg", "3kg", "500 g"], [1, 2.5, 3, NAN]),
        (["1", "?", "NA", "-", "#DIV/0!", "null", "2"], [1, NAN, NAN, NAN, NAN, NAN, 2]),
        ([1.5, "2,5", 3], [1.5, 2.5, 3]),
    ],
)
def test_numbers(cells, expected):
    table = read(cells)
    assert not table.levels
    np.testing.assert_allclose(table.column(0), expected)


def test_stray_text_leaves_a_number_column_and_is_reported():
    table = read([*map(str, range(50)), "see note", "about 7"])
    assert not table.levels
    assert np.isnan(table.column(0)).sum() == 2
    (finding,) = table.findings
    assert (finding.kind, finding.columns) == ("stray-text", ["x"])
    assert "'see note'" in finding.message


@pytest.mark.parametrize(
    "labels",
    [
        ("0", "1", "2", "3+"),
        ("1st", "2nd", "3rd"),
        ("AA", "Aa", "aa"),
        ("+", "-"),
        ("None", "Some"),
    ],
)
def test_labels_stay_labels(labels):
    assert read(list(labels) * 10).levels == {"x": labels}


def test_spellings_of_one_label_are_merged():
    table = read(["Yes", "yes", "Y", "TRUE", "No", "no ", "Yes", "No"])
    assert table.levels == {"x": ("No", "Yes")}
    assert table.column(0).tolist() == [1, 1, 1, 1, 0, 0, 1, 0]
    table = read(["Zürich"] * 8 + ["Zu\u0308rich", "ZÜRICH", "Bern"])
    assert table.levels == {"x": ("Bern", "Zürich")}
    assert [finding.kind for finding in table.findings] == ["spelling"]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024-02-01"],
        ["2024/1/31", "2024/2/1"],
        ["31/01/2024", "01/02/2024"],
        ["1/31/24", "2/1/24"],
        ["31.01.2024", "01.02.2024"],
        ["31 Jan 2024", "1-Feb-24"],
        ["January 31, 2024", "Thu, 1 Feb 2024"],
        ["2024-01-31T01:00:00+01:00", "2024-02-01 00:00:00Z"],
        ["1/31/2024 12:00 AM", "2/1/2024 0:00"],
        ["24-01-31", "24-02-01", "24-02-15"],
    ],
)
def test_dates(cells):
    table = read(cells)
    assert table.dates == {"x"}
    assert table.column(0)[:2].tolist() == [JANUARY_31, JANUARY_31 + 1]


def test_times_of_day_are_numbers():
    assert read(["06:00", "6:00 PM", "12:00:00"]).column(0).tolist() == [0.25, 0.75, 0.5]


@pytest.mark.parametrize("cells", [["01/02/2024", "03/04/2024"], ["13/01/2024", "01/13/2024"]])
def test_dates_of_unclear_order_are_refused(cells):
    with pytest.raises(InputError, match=f"{cells[0]}.*year first"):
        read(cells)
