"""How well the blanket predicts on real sets, with the selection inside the folds."""

import numpy as np
import rdata
from scipy.io import loadmat
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

import featroles
from benchmarks.challenge_sets import cina0, reged0
from benchmarks.harness import DATA, print_table, timed


def arcene():
    variables = loadmat(DATA / "arcene" / "arcene.mat")
    return variables["X"], variables["Y"].ravel()


def colon():
    alon = rdata.read_rda(DATA / "colon" / "alon.RData")["alon"]
    return np.asarray(alon["x"]), np.asarray(alon["y"]) == "t"


def ridge_scores(X, y, X_test, columns):
    if not len(columns):
        return np.zeros(len(X_test))
    model = featroles.LOORidgeClassifier().fit(X[:, columns], y)
    return model.decision_function(X_test[:, columns])


def blanket(X, y, X_test):
    columns = featroles.RelevanceSelector().fit(X, y).get_support(indices=True)
    return ridge_scores(X, y, X_test, columns), len(columns)


def relevant(X, y, X_test):
    columns = featroles.RelevanceSelector(keep="relevant").fit(X, y).get_support(indices=True)
    return ridge_scores(X, y, X_test, columns), len(columns)


def all_columns(X, y, X_test):
    return ridge_scores(X, y, X_test, np.arange(X.shape[1])), X.shape[1]


def l1_logistic(X, y, X_test):
    scaler = StandardScaler().fit(X)
    model = LogisticRegressionCV(
        Cs=np.logspace(-2, 1, 7),
        cv=3,
        l1_ratios=(1,),
        solver="liblinear",
        scoring="neg_log_loss",
        tol=1e-3,
        random_state=0,
        use_legacy_attributes=False,
    ).fit(scaler.transform(X), y)
    return model.decision_function(scaler.transform(X_test)), np.count_nonzero(model.coef_)


def compare(load, n_folds):
    X, y = load()
    X, row = X.astype(np.float64), {"set": load.__name__}
    folds = list(StratifiedKFold(n_folds, shuffle=True, random_state=0).split(X, y))
    for method in (blanket, relevant, all_columns, l1_logistic):
        fits = [method(X[train], y[train], X[test]) for train, test in folds]
        aucs = [roc_auc_score(y[test], fit[0]) for fit, (_, test) in zip(fits, folds, strict=True)]
        row[method.__name__] = f"{np.mean(aucs):.4f} ({np.mean([fit[1] for fit in fits]):.0f})"
    row["analyse s"] = timed(lambda: featroles.analyse(X, y, n_jobs=1))[1]
    return row


def run(quick: bool) -> None:
    sets = (reged0, colon) if quick else (reged0, cina0, arcene, colon)
    print_table(
        "Five-fold AUC (mean columns kept); ridge is fitted on each selection",
        [compare(load, 5) for load in sets],
    )
