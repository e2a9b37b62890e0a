"""Cawley's loop made of scikit-learn's RidgeCV, cv.glmnet and bnlearn, timed beside ours."""

import signal
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import print_table, run_r, timed
from featroles import compare_strategies
from featroles.analysis.resamples import held_out_tenths
from featroles.analysis.strategy_names import STRATEGIES
from featroles.table.prepare import prepare

CAP = 60  # CPU seconds for each stage of one resample.
PENALTIES = np.logspace(-1, 6, 21)


def compare(X, y, n_models, test=None):
    """Our table and its CPU seconds, with the kernels compiled beforehand."""
    compare_strategies(X[:400, :40].copy("K"), y[:400], 1, n_jobs=1)
    return timed(lambda: compare_strategies(X, y, n_models, test, n_jobs=1))


def print_race(title, X, y, n_models, seconds, n_timed, alphas, ours):
    """Time the peers on our first `n_timed` resamples, and multiply up to `n_models`."""
    tenths = held_out_tenths(prepare(X, y), n_timed, seed=0)
    rows = [{"loop": "featroles", "CPU s": seconds, "ratio": 1, **ours.auc}]
    for alpha in alphas:
        stages, aucs = _peer_loop(X, y, tenths, alpha)
        total = sum(stages.values()) * n_models
        at_least = "over " * any(np.isnan(auc) for auc in aucs.values())
        rows.append(
            {
                "loop": f"peers, alpha {alpha:.2g}",
                "CPU s": f"{at_least}{total:.0f}",
                "ratio": f"{at_least}{total / seconds:.1f}",
                **{name: "capped" if np.isnan(auc) else auc for name, auc in aucs.items()},
                "CPU s a resample": ", ".join(f"{k} {v:.3g}" for k, v in stages.items()),
            }
        )
    print_table(
        f"{title}: 5 strategies x {n_models} models, with held-out AUC. The peers ran {n_timed} "
        f"resample(s), each stage capped at {CAP} s, and their time is multiplied up",
        rows,
    )


def _peer_loop(X, y, tenths, alpha):
    with tempfile.TemporaryDirectory() as folder:
        np.ascontiguousarray(X.T, dtype=np.float64).tofile(Path(folder, "X.bin"))
        y.astype(np.float64).tofile(Path(folder, "y.bin"))
        lines = (" ".join(map(str, held + 1)) + "\n" for held in tenths)
        Path(folder, "held.txt").write_text("".join(lines))
        printed = run_r("cawley_loop.R", folder, *X.shape, alpha, CAP, cap=3600).splitlines()
    seconds, aucs = [], []
    for i, held in enumerate(tenths):
        glmnet, bnlearn, *sets = printed[6 * i : 6 * i + 6]
        start = time.process_time()
        aucs.append([_ridge_auc(X, y, held, columns) for columns in (None, *sets)])
        seconds.append([time.process_time() - start, float(glmnet), float(bnlearn)])
    stages = dict(zip(("RidgeCV", "cv.glmnet", "bnlearn"), np.mean(seconds, axis=0), strict=True))
    return stages, dict(zip(STRATEGIES, np.mean(aucs, axis=0), strict=True))


def _ridge_auc(X, y, held, columns):
    if columns == "capped":
        return np.nan
    if columns == "":
        return 0.5
    X = X if columns is None else X[:, np.array(columns.split(), dtype=int) - 1]
    model = make_pipeline(StandardScaler(), RidgeCV(PENALTIES))
    signal.signal(signal.SIGPROF, _stop)
    signal.setitimer(signal.ITIMER_PROF, CAP)
    try:
        model.fit(np.delete(X, held, axis=0), np.delete(y, held))
    except TimeoutError:
        return np.nan
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return roc_auc_score(y[held], model.predict(X[held]))


def _stop(*_):
    raise TimeoutError
