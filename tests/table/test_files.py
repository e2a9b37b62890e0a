import gzip
import io
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdata
from scipy import io as scipy_io
from scipy import sparse

from featroles import InputError
from featroles.table import limits
from featroles.table.prepare import as_table, prepare
from featroles.table.readers import arrow
from featroles.table.schema import Schema

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "city": RNG.choice(["Zürich", "Oslo, N", "Bern"], 30),
        "amount": np.round(RNG.normal(size=30) * 3000, 2),
        "joined": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(30) * 3, "D"),
        "rate": np.where(np.arange(30) == 4, np.nan, np.round(RNG.random(30), 2)),
        "y": RNG.integers(0, 2, 30),
    }
)
CSV = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CSV.split("\n", 1)
MATRIX = RNG.integers(0, 4, (20, 6)).astype(float) * (RNG.random((20, 6)) < 0.9)
Y = np.arange(20) % 2 * 2 - 1


def assert_same(table, expected):
    expected = as_table(expected)
    assert Schema.of(table) == Schema.of(expected)
    columns = range(table.n_columns)
    np.testing.assert_allclose(table.block(columns), expected.block(columns))


def saved(tmp_path, content, name="table.csv"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def kinds(table):
    return [finding.kind for finding in table.findings]


EUROPEAN = FRAME.assign(
    amount=[f"{a:,.2f}".translate(str.maketrans(",.", ".,")) for a in FRAME["amount"]]
).to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
FORMS = {
    "plain": CSV,
    "byte-order mark and Windows line ends": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old Mac line ends": CSV.replace("\n", "\r"),
    "tabs": FRAME.to_csv(index=False, sep="\t", na_rep="NA"),
    "bars": FRAME.to_csv(index=False, sep="|", na_rep="?"),
    "European": EUROPEAN,
    "declared separator": "sep=;\n" + EUROPEAN,
    "padded": FRAME.to_csv(index=False, sep=";").replace(";", " ; "),
    "thousands": FRAME.assign(amount=FRAME["amount"].map("${:,.2f}".format)).to_csv(index=False),
    "title": "Customers, by city\nExported,2024-05-01,,,\n\n" + CSV,
    "group names": "who,money,,,\n" + CSV,
    "units": f"{HEADER}\n,EUR,,%,\n{BODY}",
    "empty rows": f"\n{HEADER}\n\n,,,,\n{BODY}   \n,,,,\n",
    "empty last column": CSV.replace("\n", ",\n"),
    "totals and a note": CSV + "Total,1234.5,,3,14\n\nSource: the shop\n",
    "unlabelled totals": CSV + f",,,,{FRAME['y'].sum()}\n",
    "names repeated": FRAME[:9].to_csv(index=False) + FRAME[9:].to_csv(index=False),
}


@pytest.mark.parametrize("form", FORMS)
def test_text_as_people_save_it(tmp_path, form):
    assert_same(as_table(saved(tmp_path, FORMS[form])), FRAME)


@pytest.mark.parametrize("ending", ["csv.gz", "csv.bz2", "csv.xz", "csv.zip", "CSV"])
def test_packed_text(tmp_path, ending):
    FRAME.to_csv(tmp_path / f"table.{ending}", index=False)
    assert_same(as_table(tmp_path / f"table.{ending}"), FRAME)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(EUROPEAN.encode())))
    assert_same(as_table("-"), FRAME)


def test_thousands_points_without_any_decimal_comma(tmp_path):
    counts = [987, 1234, 12500, 45, 2001, 3999, 8100]
    text = "a;b\n" + "".join(f"{count:,};x\n".replace(",", ".") for count in counts)
    assert as_table(saved(tmp_path, text)).column(0).tolist() == counts


def test_a_file_without_a_header(tmp_path):
    table = as_table(saved(tmp_path, BODY))
    assert_same(table, FRAME.set_axis(range(5), axis=1))
    assert kinds(table) == ["no-header"]
    assert as_table(saved(tmp_path, BODY), header=True).n_rows == 29
    assert as_table(saved(tmp_path, CSV), header=False).n_rows == 31
    assert as_table(saved(tmp_path, "a,x\nb,y\na,y\nb,x\n")).n_rows == 4


@pytest.mark.parametrize("names", [range(6), range(2019, 2025), ["y", *range(400, 450, 10)]])
def test_a_header_of_numbers(tmp_path, names):
    frame = pd.DataFrame(MATRIX, columns=[str(name) for name in names])
    assert_same(as_table(saved(tmp_path, frame.to_csv(index=False))), frame)


def test_a_first_row_with_stray_text_or_gaps_is_still_data(tmp_path):
    for first in ("Bern,unknown,2024-01-01,0.5,1", "Bern,,,,1", ",,,NA,1"):
        table = as_table(saved(tmp_path, f"{HEADER}\n{first}\n{BODY}"))
        assert (table.names, table.n_rows) == (tuple(FRAME.columns), 31)


def test_row_names_as_r_writes_them(tmp_path):
    text = FRAME.to_csv(sep="\t", index_label=False)
    assert_same(as_table(saved(tmp_path, text)), FRAME.reset_index(names="column 1"))


def test_short_rows_are_reported(tmp_path):
    table = as_table(saved(tmp_path, CSV + "Bern,12\n" + BODY))
    assert kinds(table) == ["short-rows"]
    assert "line 32" in table.findings[0].message


def test_workbooks(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Made up"]}).to_excel(book, sheet_name="Notes", index=False)
        FRAME.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
        book.sheets["Data"]["A1"] = "Customers"
        FRAME[:20].to_excel(book, sheet_name="Old", index=False)
    assert_same(as_table(path), FRAME)
    assert kinds(as_table(path)) == ["sheet", "skipped-rows"]
    assert_same(as_table(path, sheet="Old"), FRAME[:20])
    assert_same(as_table(path, sheet=2), FRAME[:20])
    with pytest.raises(InputError, match="sheets are 'Notes', 'Data', 'Old'"):
        as_table(path, sheet="New")


@pytest.mark.parametrize("on_disk", [False, True])
def test_parquet_files_and_folders(tmp_path, monkeypatch, on_disk):
    if on_disk:
        monkeypatch.setattr(arrow, "MAX_LOADED_CELLS", 10)
    frame = FRAME.assign(
        kind=pd.Categorical(["a", None, "b"] * 10), member=[True, None, False] * 10, none=None
    )
    frame.set_axis(np.arange(30) ** 2).to_parquet(tmp_path / "one.parquet", row_group_size=7)
    for part in range(15):
        folder = tmp_path / "many" / f"part={part}"
        folder.mkdir(parents=True)
        frame[2 * part : 2 * part + 2].to_parquet(folder / "rows.parquet", index=False)
    (tmp_path / "many" / "_SUCCESS").touch()
    table = as_table(tmp_path / "one.parquet")
    assert isinstance(table.store, arrow.MappedStore) == on_disk
    assert_same(pickle.loads(pickle.dumps(table)), frame)
    assert_same(as_table(tmp_path / "many"), frame.assign(part=np.arange(30) // 2))
    np.testing.assert_array_equal(
        table.cells([4, 1], np.array([5, 2])), table.block([4, 1])[:, [5, 2]]
    )
    assert prepare(tmp_path / "many", "kind").target.classes == ("a", "b")


def test_feather(tmp_path):
    FRAME.to_feather(tmp_path / "table.feather")
    assert_same(as_table(tmp_path / "table.feather"), FRAME)


def test_npy_is_mapped_and_never_unpickled(tmp_path):
    np.save(tmp_path / "x.npy", MATRIX)
    np.save(tmp_path / "y.npy", Y)
    dataset = prepare(tmp_path / "x.npy", "y.npy")
    assert isinstance(dataset.features.store.matrix.base, np.memmap)
    assert_same(dataset.features, MATRIX)
    assert dataset.target.classes == (-1, 1)
    np.savez(tmp_path / "objects.npz", X=MATRIX.astype(object))
    with pytest.raises(InputError, match="pickle"):
        as_table(tmp_path / "objects.npz")


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.npz", lambda path: np.savez(path, X=MATRIX, Y=Y, seed=3)),
        ("a.mat", lambda path: scipy_io.savemat(path, {"X": MATRIX, "Y": Y[:, None]})),
        ("a.mat", lambda path: scipy_io.savemat(path, {"X": sparse.csc_array(MATRIX), "Y": Y})),
        ("a.mat", lambda path: scipy_io.savemat(path, {"set": {"X": MATRIX.T, "Y": Y}})),
        ("a.RData", lambda path: rdata.write_rda(path, {"X": MATRIX, "Y": Y})),
        ("a.rds", lambda path: rdata.write_rds(path, {"X": MATRIX, "Y": Y}, compression="xz")),
    ],
)
def test_files_of_variables(tmp_path, name, write):
    write(tmp_path / name)
    dataset = prepare(tmp_path / name, "Y")
    assert_same(dataset.features, pd.DataFrame(MATRIX, columns=[f"X{j}" for j in range(1, 7)]))
    assert dataset.target.values.tolist() == (Y > 0).tolist()


def test_r_data_frames(tmp_path):
    frame = FRAME.drop(columns="joined").astype({"city": "category"})
    rdata.write_rda(tmp_path / "a.rda", {"train": frame, "test": frame[:12]})
    assert_same(as_table(tmp_path / "a.rda"), frame)
    assert kinds(as_table(tmp_path / "a.rda")) == ["sheet"]
    assert_same(as_table(tmp_path / "a.rda", sheet="test"), frame[:12])


def test_the_challenges_formats_and_svmlight(tmp_path):
    pairs = [[(j + 1, v) for j, v in enumerate(row) if v] for row in MATRIX]
    sparse_rows = [" ".join(f"{j}:{v}" for j, v in row) for row in pairs]
    named = pd.DataFrame(MATRIX, columns=range(1, 7))
    saved(tmp_path, "\n".join(map(str, Y)), "a.targets")
    for rows, expected in [
        ([" ".join(f"{v:g}" for v in row) + " " for row in MATRIX], MATRIX),
        (sparse_rows, named),
        ([" ".join(str(j) for j, _ in row) for row in pairs], named > 0),
    ]:
        dataset = prepare(saved(tmp_path, "\n".join(rows), "a.data"), str(tmp_path / "a.targets"))
        assert_same(dataset.features, expected)
        assert (dataset.target.classes, dataset.findings) == ((-1, 1), ())
    text = "\n".join(f"{y:+} {row}" for y, row in zip(Y, sparse_rows, strict=True))
    assert_same(prepare(saved(tmp_path, text, "a.txt"), "label").features, named)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", HEADER, "no rows"),
        ("a.csv", CSV.encode("cp1252"), "not UTF-8"),
        ("a.csv", CSV.encode("utf-16"), "not UTF-8"),
        ("a.csv", CSV + "Bern,1,234.5,2024-01-01,0.5,1\n", "Line 32 has 6 cells"),
        ("a.csv", CSV + BODY * 4 + "Bern,1,234.5,2024-01-01,0.5,1\n", "Line 152 has 6 cells"),
        ("a.csv", CSV + '"Bern,1,2024-01-01,0.5,1\n', "quotation marks"),
        ("a.csv", CSV.replace("rate", "amount"), "repeated: 'amount'"),
        ("a.txt", "a b c\n" + "1 2 3\n" * 30 + "1 2\n", "Line 32 has fewer"),
        ("a.csv.gz", gzip.compress(CSV.encode(), mtime=0)[:-30], "complete"),
        ("a.svm", "1,2 1:0.5\n", "Several labels"),
        ("a.pkl", "x", "not supported"),
        *[(f"a.{end}", CSV, "Cannot read") for end in ("xlsx", "parquet", "mat", "rds", "npy")],
    ],
    ids=lambda value: str(value)[:15],
)
def test_unreadable_files(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        as_table(saved(tmp_path, content, name))


def test_missing_files_and_empty_folders(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        as_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match=r"no \.parquet file"):
        as_table(tmp_path)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.RData", "a.xlsx", "a.zip"])
def test_a_file_that_unpacks_past_the_limit(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "SMALL_BYTES", 10_000)
    path = saved(tmp_path, gzip.compress(bytes(5_000_000)), name)
    if name.endswith(("xlsx", "zip")):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.csv", bytes(5_000_000))
    with pytest.raises(InputError, match="over the limit"):
        as_table(path)


def test_reading_a_csv_imports_no_other_heavy_library(tmp_path):
    script = (
        "import sys; from featroles.table.prepare import prepare; prepare(sys.argv[1], 'y');"
        "print({'scipy', 'sklearn', 'numba', 'rdata', 'python_calamine'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, str(saved(tmp_path, CSV))]
    assert subprocess.check_output(command, text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("file", "target", "shape", "classes"),
    [
        ("bonus4/bonus4.Rdata", "Y", (200, 50), None),
        ("colon/alon.RData", "y", (62, 2000), ("n", "t")),
        ("madelon/madelon.mat", "Y", (2600, 500), (-1, 1)),
        ("reged0/reged0_train.data", "reged0_train.targets", (500, 999), (-1, 1)),
        ("cina0/CINA_train_scale.mat", "CINA_labels.mat", (16033, 132), (-1, 1)),
    ],
)
def test_public_files(shared_data, file, target, shape, classes):
    dataset = prepare(shared_data / file, target)
    assert (dataset.features.n_rows, dataset.features.n_columns) == shape
    assert dataset.target.classes == classes


def test_na_is_a_gap_except_among_country_codes(tmp_path):
    table = as_table(saved(tmp_path, "land,size,pool\nDE,1,Good\nNA,NA,NA\nFR,3,Fair\n"))
    assert table.levels == {"land": ("DE", "FR", "NA"), "pool": ("Fair", "Good")}
    assert np.isnan(table.column(1)).tolist() == [False, True, False]


def test_a_long_column_with_odd_cells(tmp_path):
    cells = [f"{i / 8}" for i in range(5000)]
    cells[4001:4004] = ['"1,234.5"', "(2.5)", "oops"]
    table = as_table(saved(tmp_path, "x,y\n" + "".join(f"{cell},1\n" for cell in cells)))
    np.testing.assert_array_equal(table.column(0)[4000:4005], [500, 1234.5, -2.5, np.nan, 500.5])


def test_a_gap_in_a_file_of_targets_keeps_its_row(tmp_path):
    targets = saved(tmp_path, "\n".join(["1", "NA", *map(str, Y[2:])]), "a.targets")
    assert_same(prepare(MATRIX, targets).features, np.delete(MATRIX, 1, axis=0))


def test_names_above_an_empty_row_in_a_table_of_labels(tmp_path):
    table = as_table(saved(tmp_path, "left,right\n\n" + "a,x\nb,y\n" * 5))
    assert (table.names, table.n_rows) == (("left", "right"), 10)


def test_a_sheet_with_a_far_off_cell(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        FRAME.to_excel(book, index=False)
        book.sheets["Sheet1"]["XFD20000"] = "x"
    with pytest.raises(InputError, match="XFD20000"):
        as_table(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("top", "row", "names", "n_rows"),
    [
        ("city,2019,2020\n", "c{0},{0}.5,{0}.25\n", ("city", "2019", "2020"), 20),
        ("a,b\noops,k\n", "{0},z{0}\n", ("a", "b"), 21),
        ("# by x, y\na,b,c\n", "{0},2,1\n", ("a", "b", "c"), 20),
        ("  a    b\n", "{0:3} {0:4}\n", ("a", "b"), 20),
        ("", "{0},x|y,3\n", (0, 1, 2), 20),
        ("", "{0},5;{0},25;1\n", (0, 1, 2), 20),
    ],
)
def test_layouts_that_could_be_read_two_ways(tmp_path, top, row, names, n_rows):
    table = as_table(saved(tmp_path, top + "".join(map(row.format, range(20)))))
    assert (table.names, table.n_rows) == (names, n_rows)


def test_a_workspace_saved_by_r():
    """save(X, day, grade, f): a sparse matrix, dates, a factor and a function."""
    table = as_table(Path(__file__).with_name("workspace.RData"))
    assert (table.names, table.dates) == (("a", "b", "day", "grade"), {"day"})
    assert table.levels == {"grade": ("1", "2")}
    expected = [[5, 0, 0], [0, 0, 7], [19723, np.nan, 19725], [1, 0, np.nan]]
    np.testing.assert_array_equal(table.block(range(4)), expected)
