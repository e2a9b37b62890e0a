"""LOORidge beside scikit-learn's RidgeCV, and BLogReg beside cv.glmnet."""

import tempfile
from pathlib import Path

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.metrics import roc_auc_score

from benchmarks.challenge_sets import cina0, reged0
from benchmarks.harness import print_table, run_r, timed
from featroles import BLogReg, LOORidge

PENALTIES = np.logspace(-2, 6, 50)


def run(quick: bool) -> None:
    shapes = [(500, 1000, 5), (16_000, 132, 5), (2000, 800, 1) if quick else (6000, 2500, 1)]
    print_table("Ridge on simulated Gaussian columns", [_ridge(*shape) for shape in shapes])
    print_table(
        "Sparse logistic regression on real sets: 80% of the rows, with AUC on the rest",
        [_logistic("REGED0", *reged0()), _logistic("CINA0", *cina0())],
    )


def _best_of(repeats, work):
    return min((timed(work) for _ in range(repeats)), key=lambda pair: pair[1])


def _ridge(n, p, repeats):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    y = X @ rng.normal(size=p) / np.sqrt(p) + rng.normal(size=n)
    ours, seconds = _best_of(repeats, lambda: LOORidge(standardize=False).fit(X, y))
    peer, peer_seconds = _best_of(repeats, lambda: RidgeCV(PENALTIES).fit(X, y))
    return {
        "shape": f"{n} x {p}",
        "LOORidge s": seconds,
        "RidgeCV s": peer_seconds,
        "ratio": peer_seconds / seconds,
        "PRESS": f"{ours.press_:.6f}",
        "RidgeCV PRESS": f"{-peer.best_score_:.6f}",
    }


def _logistic(name, X, y):
    order, cut = np.random.default_rng(0).permutation(len(y)), int(0.8 * len(y))
    X, y = X[order].astype(np.float64), y[order].astype(np.float64)
    ours, seconds = _best_of(5, lambda: BLogReg().fit(X[:cut], y[:cut]))
    with tempfile.TemporaryDirectory() as folder:
        X.T.tofile(Path(folder, "X.bin"))
        y.tofile(Path(folder, "y.bin"))
        printed = run_r("glmnet_logistic.R", folder, *X.shape, cut, cap=600)
    peer_seconds, kept, *scores = map(float, printed.split())
    return {
        "set": name,
        "BLogReg s": seconds,
        "cv.glmnet s": peer_seconds,
        "ratio": peer_seconds / seconds,
        "AUC": roc_auc_score(y[cut:], ours.decision_function(X[cut:])),
        "cv.glmnet AUC": roc_auc_score(y[cut:], scores),
        "columns": int(ours.support_.sum()),
        "cv.glmnet columns": int(kept),
    }
