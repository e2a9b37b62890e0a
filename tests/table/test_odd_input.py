"""Whatever comes in, the reader and the audit give a result or an `InputError`."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from featroles import InputError
from featroles.analysis.audit import audit
from featroles.table.prepare import prepare
from featroles.table.schema import Schema, conform

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
seeded = settings(
    max_examples=150,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

WORDS = [
    "",
    " ",
    "NA",
    "-",
    "yes",
    "No",
    "1,5",
    "1.234",
    "$3",
    "(4)",
    "5 kg",
    "1e999",
    "Total",
    "0",
]
WORDS += ["2024-02-30", "2024-01-31", "31/01/2024", "0001-01-01", "25:61", "10:30", "1 Jan 24", "²"]
KINDS = [
    st.sampled_from(WORDS),
    st.text(max_size=4),
    st.text("0123456789.,-+ eE%/:", max_size=8),
    st.integers(-3, 3),
    st.integers(),
    st.floats(),
    st.floats(-1e3, 1e3),
    st.floats(-1e-300, 1e-300),
    st.booleans(),
    st.none(),
    st.dates(),
    st.datetimes(),
    st.timedeltas(datetime.timedelta(-9), datetime.timedelta(9)),
    st.sampled_from([Decimal("1.5"), Decimal("NaN"), b"x", pd.NA, pd.NaT, (1, 2), 1j]),
]


@st.composite
def tables(draw):
    """Columns that repeat a few cells, of one kind or of two."""
    n_rows = draw(st.sampled_from([0, 1, 3, 12, 40, 150]))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    columns = {"y": draw(st.sampled_from([rng.normal(size=n_rows), rng.integers(3, size=n_rows)]))}
    for name in draw(st.lists(st.sampled_from(["a", "id", "y", 0, ""]), min_size=1, unique=True)):
        kinds = draw(st.lists(st.sampled_from(KINDS), min_size=1, max_size=2))
        cells = draw(st.lists(st.one_of(kinds), min_size=1, max_size=12))
        columns[name] = [cells[i] for i in rng.integers(len(cells), size=n_rows)]
    return columns


def check(data, target):
    try:
        dataset = prepare(data, target, min_rows=2)
    except InputError as error:
        # A slip in a reader would be reported as a damaged file.
        assert not isinstance(error.__cause__, LookupError | TypeError | AttributeError)
        return None
    values = dataset.features.block(range(dataset.features.n_columns))
    assert values.shape[1] == len(dataset.target.values)
    assert not np.isinf(values).any()
    assert np.isfinite(dataset.target.values).all()
    assert set(audit(dataset).excluded) <= set(dataset.features.names)
    return dataset


@seeded
@given(tables())
def test_tables_in_memory(columns):
    dataset = check(columns, "y")
    if dataset and not dataset.findings:
        features, every = dataset.features, range(dataset.features.n_columns)
        again = conform(columns, Schema.of(features))
        np.testing.assert_array_equal(again.block(every), features.block(every))


@seeded
@given(
    tables(), st.sampled_from(",;\t "), st.booleans(), st.text(',;"\n1a ', max_size=6), st.data()
)
def test_text_files_with_a_slip(tmp_path, columns, separator, header, slip, data):
    text = pd.DataFrame(columns, dtype=object).to_csv(sep=separator, index=False, header=header)
    at = data.draw(st.integers(0, len(text)))
    (tmp_path / "odd.csv").write_text(text[:at] + slip + text[at:], encoding="utf-8")
    check(tmp_path / "odd.csv", "y" if header else 0)


@seeded
@given(st.text(',;\t"\n\r 12.:ay#', max_size=60), st.sampled_from(["csv", "data"]))
def test_arbitrary_text(tmp_path, text, ending):
    (tmp_path / f"odd.{ending}").write_text(text, encoding="utf-8")
    check(tmp_path / f"odd.{ending}", -1)
