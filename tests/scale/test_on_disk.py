"""Tables that stay on disk give the answer of the same table in memory, in little memory."""

import errno
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import featroles
from featroles.table import stores
from featroles.table.prepare import as_table
from featroles.table.readers import arrow


@pytest.fixture
def small_limits(monkeypatch):
    """Every table counts as large, and is read in many pieces."""
    for module in (stores, arrow):
        monkeypatch.setattr(module, "MAX_LOADED_CELLS", 10)
        monkeypatch.setattr(module, "BLOCK_CELLS", 2000)
    monkeypatch.setattr(stores, "_PAGE_BYTES", 4096)
    monkeypatch.setattr(stores, "_MAPPED_BYTES", 20_000)


def table(kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 70))
    if kind == "flags":
        X = (X > 0).astype(np.uint8)
    y = X[:, [3, 40, 69]].sum(axis=1) + 0.3 * rng.normal(size=600)
    if kind == "gaps":
        X[::9, 40] = y[::50] = np.nan
    return X, y


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("kind", ["numbers", "flags", "gaps"])
def test_a_memory_map_gives_the_answer_of_the_array(tmp_path, request, kind, order):
    X, y = table(kind)
    expected = featroles.analyse(X, y, causal=False).table
    request.getfixturevalue("small_limits")
    np.save(tmp_path / "x.npy", np.asarray(X, order=order))
    assert isinstance(as_table(tmp_path / "x.npy").store, stores.MappedStore)
    found = featroles.analyse(np.load(tmp_path / "x.npy", mmap_mode="r"), y, causal=False)
    pd.testing.assert_frame_equal(found.table, expected, check_exact=True)


def test_a_parquet_folder_gives_the_answer_of_the_frame(tmp_path, request):
    X, y = table("gaps")
    frame = pd.DataFrame(X).add_prefix("x.").assign(y=y, count=np.arange(600) % 7)
    frame["label"] = np.where(X[:, 3] > 0.5, "high", "low")
    frame.loc[:199, "x.5"] = np.nan
    expected = featroles.analyse(frame, "y", causal=False).table
    request.getfixturevalue("small_limits")
    frame[:200].drop(columns="x.5").to_parquet(tmp_path / "0.parquet")
    frame[200:].to_parquet(tmp_path / "1.parquet", row_group_size=150)
    found = featroles.analyse(tmp_path, "y", causal=False).table
    pd.testing.assert_frame_equal(found.loc[expected.index], expected, check_exact=True)


@pytest.mark.parametrize("mode", ["c", "r+"])
def test_changes_to_a_map_are_seen_and_kept(tmp_path, small_limits, mode):
    X, y = table("numbers")
    np.save(tmp_path / "x.npy", np.zeros_like(X))
    mapped = np.load(tmp_path / "x.npy", mmap_mode=mode)
    mapped[:] = X
    assert featroles.markov_blanket(mapped, y) == [3, 40, 69]
    np.testing.assert_array_equal(mapped, X)


@pytest.mark.parametrize("dtype", [np.float64, np.float16, np.int8, bool])
def test_tiles_of_a_row_major_matrix_hold_its_cells(small_limits, dtype):
    matrix = np.random.default_rng(0).integers(3, size=(300, 90)).astype(dtype)
    columns, rows = np.array([7, 0, 29, 7]), np.array([299, 3, -2])
    for view in (matrix, matrix[::-1, ::3]):
        store = stores.DenseStore(view)
        np.testing.assert_array_equal(store.block(columns), view.T[columns])
        np.testing.assert_array_equal(store.cells(columns, rows), view[rows].T[columns])


def test_a_full_temporary_folder_is_reported(tmp_path, small_limits, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "posix_fallocate", full, raising=False)
    np.save(tmp_path / "x.npy", table("numbers")[0])
    with pytest.raises(featroles.InputError, match=r"No space left.*TMPDIR"):
        featroles.markov_blanket(tmp_path / "x.npy", 0)


GROWTH = """
import sys, numpy as np, featroles
def megabytes(key):
    return int(open("/proc/self/status").read().partition(key)[2].split()[0]) / 1024
X = np.random.default_rng(0).normal(size=(300, 300))
featroles.markov_blanket(X[:, 1:], X[:, 0] + X[:, 1], n_jobs=1)
for path, target in zip(sys.argv[1::2], sys.argv[2::2]):
    before = megabytes("VmRSS:")
    open("/proc/self/clear_refs", "w").write("5")
    (found,) = featroles.markov_blanket(path, target, n_jobs=1)
    print(found, megabytes("VmHWM:") - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_peak_memory_stays_below_the_table(tmp_path):
    X = np.random.default_rng(0).random((8000, 5000))
    X[:, 0] += X[:, 1]
    np.save(tmp_path / "x.npy", X)
    frame = pd.DataFrame(X, copy=False).rename(columns=str)
    frame.to_parquet(tmp_path / "x.parquet", use_dictionary=False, compression=None)
    command = [sys.executable, "-c", GROWTH, "x.npy", "0", "x.parquet", "0"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    for name in ("x.npy", "x.parquet"):
        (tmp_path / name).unlink()
    found, growth = np.loadtxt(output.stdout.splitlines()).T
    assert found.tolist() == [1, 1]
    assert growth.max() < 0.7 * X.nbytes / 2**20
