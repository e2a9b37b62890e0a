"""Work on a real Dask cluster of separate processes gives the answer of one process."""

import os
import signal
import socket
import sys
import threading
import time
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import featroles
from featroles import cluster
from featroles.cli.main import main
from featroles.parallel import run_tasks

distributed = pytest.importorskip("distributed")


def local_cluster(n_workers):
    # Without a dashboard Dask still serves its health checks, so those get a free port too.
    return distributed.LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=100,
    )


class Recorder(distributed.SchedulerPlugin):
    """Which worker finished each task, and which data was scattered."""

    name = "recorder"

    def __init__(self):
        self.finished, self.scattered = [], []

    def transition(self, key, start, finish, *_, **details):
        if (start, finish) == ("processing", "memory"):
            self.finished.append((key.rpartition("-")[0], details["worker"]))

    def workers_of(self, name):
        return [worker for task, worker in self.finished if task == f"featroles_{name}"]


@pytest.fixture(scope="module")
def running():
    with local_cluster(2) as processes, distributed.Client(processes) as client:
        yield client


@pytest.fixture
def client(running):
    running.wait_for_workers(2, timeout=60)
    return running


@pytest.fixture
def record(client, monkeypatch):
    recorder, scatter = Recorder(), distributed.Client.scatter

    def counted(self, data, *args, **kwargs):
        recorder.scattered.append(type(getattr(data, "content", data)).__name__)
        return scatter(self, data, *args, **kwargs)

    monkeypatch.setattr(distributed.Client, "scatter", counted)
    with warnings.catch_warnings(action="ignore"):
        client.cluster.scheduler.add_plugin(recorder)
    return recorder


def table(kind, n=400, p=300):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    if kind != "numbers":
        X = (X > 0).astype(np.uint8) if kind == "flags" else np.where(X > 1.4, X, 0)
    y = X[:, [1, p // 2, p - 1]].sum(axis=1) + 0.3 * rng.normal(size=n)
    return sparse.csr_array(X) if kind == "sparse" else X, y


def kill_one(client):
    pids = client.run(os.getpid)
    os.kill(pids[min(pids)], signal.SIGKILL)


@pytest.mark.parametrize(
    ("kind", "screen"), [("numbers", "Bin"), ("flags", "Bit"), ("sparse", "Sparse")]
)
def test_a_wide_analysis_is_screened_on_every_worker_from_blocks_sent_once(record, kind, screen):
    X, y = table(kind)
    alone = featroles.analyse(X, y, causal=False, n_jobs=1)
    with joblib.parallel_config(backend="dask"):
        spread = featroles.analyse(X, y, causal=False)
    assert alone.strong == [1, 150, 299]
    pd.testing.assert_frame_equal(spread.table, alone.table, check_exact=True)
    workers = record.workers_of("screen_block")
    assert len(set(workers)) == 2 < len(workers)
    assert record.scattered == [f"{screen}Screen"] * 2


def test_ensemble_members_are_fitted_on_every_worker(record):
    X, y = table("numbers", p=20)
    alone = featroles.SelectionEnsemble("blanket", n_models=12, n_jobs=1).fit(X, y)
    with joblib.parallel_config(backend="dask"):
        spread = featroles.SelectionEnsemble("blanket", n_models=12).fit(X, y)
    np.testing.assert_array_equal(spread.predict(X), alone.predict(X))
    workers = record.workers_of("fit_members")
    assert (len(workers), len(set(workers)), len(record.scattered)) == (12, 2, 1)


def test_the_commands_take_a_scheduler(client, record, tmp_path, capsys):
    X, y = table("numbers", p=220)
    data = str(tmp_path / "table.parquet")
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_parquet(data)
    assert main(["simulate", "lucas", "--out", str(tmp_path)]) == 0
    stem = str(next(tmp_path.glob("*_train.data")))
    for command, task in [
        (["analyse", data, "-t", "y", "--no-causal"], "screen_block"),
        (["compare", data, "-t", "y", "--models", "4"], "fit_members"),
        (["challenge", stem, "--out", str(tmp_path / "entry"), "--models", "4"], "fit_members"),
    ]:
        capsys.readouterr()
        record.finished.clear()
        assert main([*command, "--jobs", "1"]) == 0
        alone = capsys.readouterr().out
        assert not record.finished
        assert main([*command, "--scheduler", client.scheduler.address]) == 0
        assert capsys.readouterr().out == alone
        assert record.workers_of(task)


def test_an_analysis_inside_a_worker_stays_there(record):
    X, y = table("numbers")
    with joblib.parallel_config(backend="dask"):
        call = joblib.delayed(featroles.markov_blanket)
        found = joblib.Parallel()(call(X, sign * y) for sign in (1, -1))
    assert found == [[1, 150, 299]] * 2
    assert not record.workers_of("screen_block")


def test_an_error_in_a_task_reaches_the_caller(client):
    with joblib.parallel_config(backend="dask"), pytest.raises(ZeroDivisionError):
        run_tasks(divmod, 1, [1, 0, 2])


def test_resamples_survive_a_worker_killed_half_way(client, record):
    X, y = table("numbers", p=40)
    alone = featroles.compare_strategies(X, y, 40, n_jobs=1)
    done_before = []

    def kill_half_way():
        while len(record.finished) < 15 and not done_before:
            time.sleep(0.002)
        os.kill(pid, signal.SIGKILL)
        done_before.append(len(record.finished))

    pid = min(client.run(os.getpid).values())
    killer = threading.Thread(target=kill_half_way, daemon=True)
    killer.start()
    with joblib.parallel_config(backend="dask"):
        spread = featroles.compare_strategies(X, y, 40)
    killer.join(5)
    assert done_before[0] < 40
    pd.testing.assert_frame_equal(spread, alone, check_exact=True)
    assert spread.attrs == alone.attrs


def test_a_block_of_columns_that_dies_with_its_worker_is_sent_again(client, record, monkeypatch):
    X, y = table("numbers")
    alone = featroles.analyse(X, y, causal=False, n_jobs=1)
    spread_map, calls = cluster.Spread.map, []

    def map_and_kill(self, function, tasks):
        calls.append(function)
        if len(calls) == 3:
            kill_one(client)
        return spread_map(self, function, tasks)

    monkeypatch.setattr(cluster.Spread, "map", map_and_kill)
    with joblib.parallel_config(backend="dask"):
        spread = featroles.analyse(X, y, causal=False)
    pd.testing.assert_frame_equal(spread.table, alone.table, check_exact=True)
    assert len(record.scattered) == 3


def test_a_cluster_with_no_worker_is_reported(monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.2)
    with (
        local_cluster(0) as empty,
        cluster.connected(empty.scheduler_address),
        pytest.raises(featroles.InputError, match="no worker"),
    ):
        run_tasks(divmod, 1, [1, 2])


@pytest.fixture
def closed_address():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.parametrize("scheme", ["tcp", "tls", "http"])
def test_a_scheduler_that_is_not_there_is_reported(closed_address, scheme, monkeypatch, capsys):
    closed_address = closed_address.replace("tcp", scheme)
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    assert main(["analyse", "table.csv", "-t", "y", "--scheduler", closed_address]) == 2
    assert f"Cannot reach a Dask scheduler at '{closed_address}'" in capsys.readouterr().err


def test_a_missing_extra_is_reported(closed_address, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert main(["compare", "table.csv", "-t", "y", "--scheduler", closed_address]) == 2
    assert "pip install distributed" in capsys.readouterr().err


def test_an_empty_address_is_refused_before_dask_picks_one(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert main(["compare", "table.csv", "-t", "y", "--scheduler", ""]) == 2
    assert "address is empty" in capsys.readouterr().err
