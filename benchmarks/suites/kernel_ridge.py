"""Kernel ridge on the real CINA0 beside LightGBM, and on simulated rows up to a million."""

import tracemalloc
from functools import partial

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.datasets import make_friedman1
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from benchmarks.challenge_sets import cina0
from benchmarks.harness import print_table, timed
from featroles import LOOKernelRidge, LOOKernelRidgeClassifier, LOORidgeClassifier

MODELS = {
    "LOOKernelRidgeClassifier()": LOOKernelRidgeClassifier(),
    "reweight=False": LOOKernelRidgeClassifier(reweight=False),
    'kernel="rbf"': LOOKernelRidgeClassifier("rbf"),
    "LOORidgeClassifier()": LOORidgeClassifier(),
    "LightGBM, default settings": LGBMClassifier(n_jobs=1, verbose=-1),
}


def run(quick: bool) -> None:
    X, y = cina0()
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))[: 1 if quick else 5]
    print_table(
        f"Real CINA0: held-out AUC over {len(folds)} of 5 folds",
        [{"model": name} | _held_out(model, X, y, folds) for name, model in MODELS.items()],
    )
    sizes = [200, 2000, 10_000] + ([] if quick else [100_000, 1_000_000])
    print_table(
        "Simulated Friedman 1, with 20 columns and noise of variance 1", list(map(_friedman, sizes))
    )


def _held_out(model, X, y, folds):
    aucs, seconds = [], []
    for train, test in folds:
        seconds.append(timed(partial(model.fit, X[train], y[train]))[1])
        aucs.append(roc_auc_score(y[test], model.predict_proba(X[test])[:, 1]))
    return {"AUC": np.mean(aucs), "worst fold": min(aucs), "CPU s a fit": np.mean(seconds)}


def _friedman(n):
    X, y = make_friedman1(n, 20, noise=1, random_state=0)
    X_new, y_new = make_friedman1(20_000, 20, noise=1, random_state=1)
    tracemalloc.start()
    model, seconds = timed(lambda: LOOKernelRidge().fit(X, y))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {
        "rows": n,
        "centres": model.rank_,
        "press_": model.press_,
        "error on new rows": np.mean((model.predict(X_new) - y_new) ** 2),
        "CPU s": seconds,
        "work area MB": round(peak / 1e6),
    }
