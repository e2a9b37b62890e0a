"""Threads, processes and runs of rows change no answer."""

import os
import threading

import joblib
import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import featroles
from featroles import row_runs
from featroles.independence.smooth import smooth_terms
from featroles.parallel import on_threads, run_tasks, serial_blas, thread_count, using_threads


def table(n, p, classes=None):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    y = X[:, 0] + X[:, 1] ** 2 + X[:, 2] * X[:, 3] + rng.normal(size=n)
    X[:, 4] += X[:, 0]
    return X, y if classes is None else np.digitize(y, classes)


@pytest.mark.parametrize(
    ("n", "p", "classes"), [(34_000, 6, None), (34_000, 6, [1]), (800, 3000, None)]
)
def test_any_number_of_threads_gives_the_same_digits(n, p, classes):
    X, y = table(n, p, classes)
    one, three = (featroles.analyse(X, y, causal=False, n_jobs=k) for k in (1, 3))
    assert {0, 1} <= set(one.strong) and 4 in one.weak
    pd.testing.assert_frame_equal(one.table, three.table, check_exact=True)


@pytest.mark.parametrize("classes", [None, [0, 2]])
def test_runs_of_rows_give_what_the_whole_table_gives(monkeypatch, classes):
    X, y = table(1500, 8, classes)
    whole = featroles.analyse(X, y, causal=False).table
    monkeypatch.setattr(row_runs, "RUN_ROWS", 400)
    pd.testing.assert_frame_equal(featroles.analyse(X, y, causal=False).table, whole, rtol=1e-3)


COLUMNS = {
    "normal": lambda x: x,
    "long tails": lambda x: np.exp(3 * x),
    "gaps": lambda x: np.where(x % 0.1 < 0.02, np.nan, x),
    "counts": lambda x: np.exp(x).round(),
    "flags": lambda x: (x > 1).astype(float),
    "mostly zero": lambda x: np.where(abs(x) > 1.5, x, 0),
    "constant": np.ones_like,
    "empty": lambda x: x * np.nan,
}


@pytest.mark.parametrize("size", [2, 8, 32])
@pytest.mark.parametrize("kind", COLUMNS)
def test_a_long_column_gets_the_basis_of_gram_schmidt(monkeypatch, kind, size):
    values = COLUMNS[kind](np.random.default_rng(0).normal(size=3000))
    order = np.argsort(values)
    expected = smooth_terms(values[order], size)
    monkeypatch.setattr(row_runs, "RUN_ROWS", 700)
    terms = smooth_terms(values, size)
    np.testing.assert_allclose(terms[:8, order], expected[:8], atol=1e-5)
    np.testing.assert_allclose(terms @ terms.T / 3000, np.eye(len(expected)), atol=1e-2)


def test_threads_really_run_side_by_side():
    together = threading.Barrier(3, timeout=30)
    with using_threads(3):
        assert sorted(on_threads(lambda _: together.wait(), range(3))) == [0, 1, 2]
    assert sorted(run_tasks(lambda b, _: b.wait(), together, range(3), n_jobs=3)) == [0, 1, 2]


def test_an_error_on_a_thread_reaches_the_caller_and_leaves_no_thread():
    before = set(threading.enumerate())
    with using_threads(3), pytest.raises(ZeroDivisionError):
        on_threads(lambda k: 1 / k, [3, 2, 0, 1])
    assert set(threading.enumerate()) <= before


def test_blas_is_restored_by_the_last_of_two_overlapping_calls():
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with serial_blas():
        pass
    with threadpool_limits(2, "blas"):
        first, second = serial_blas(), serial_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__()
        assert counts() == {1}
        second.__exit__()
        assert counts() == {2}


def test_the_default_thread_count_yields_to_the_callers_settings(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert thread_count(None) == thread_count(-1) == joblib.cpu_count()
    monkeypatch.setenv("OMP_NUM_THREADS", "5")
    assert (thread_count(None), thread_count(2)) == (5, 2)
    with joblib.parallel_config(n_jobs=7):
        assert thread_count(None) == 7
    calls = [joblib.delayed(thread_count)(None)] * 2
    assert joblib.Parallel(2, backend="threading")(calls) == [1, 1]
    assert run_tasks(lambda _, n_jobs: thread_count(n_jobs), None, [4, 4], n_jobs=2) == [1, 1]


def test_loky_processes_fit_the_same_members():
    # Over 1 MB, so that joblib hands its workers a read-only memory map.
    X, y = table(5000, 30, [1])
    alone = featroles.compare_strategies(X, y, 4, n_jobs=1)
    with joblib.parallel_config(backend="loky", n_jobs=2):
        assert os.getpid() not in run_tasks(lambda *_: os.getpid(), None, range(4))
        spread = featroles.compare_strategies(X, y, 4)
    pd.testing.assert_frame_equal(spread, alone, check_exact=True)


def test_an_analysis_runs_inside_loky_workers():
    X, y = table(5000, 30)
    calls = [joblib.delayed(featroles.markov_blanket)(X, y, n_jobs=k) for k in (None, 2)]
    assert joblib.Parallel(2, backend="loky")(calls) == [[0, 1, 2, 3]] * 2
