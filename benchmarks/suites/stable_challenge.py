"""The stable classifier beside Cawley's five strategies, on the simulated challenge sets."""

from benchmarks.harness import print_table, timed
from benchmarks.suites.stand_ins import oracle_auc, versions_and_rows
from featroles import StableClassifier, challenge
from featroles.analysis.ensembles import fit_ensembles
from featroles.analysis.strategy_names import STRATEGIES
from featroles.table.prepare import prepare

N_NEW = 2000


def run(quick: bool) -> None:
    for name in ("lucas", "reged", "marti", "cina", "sido")[: 2 if quick else None]:
        print_set(name, 5 if quick else 10)


def print_set(name, n_models):
    versions, X, y = versions_and_rows(name)

    def fitted(manipulated="unknown", X_new=None):
        return StableClassifier(manipulated, n_jobs=1).fit(X, y, X_new=X_new).decision_function

    methods = {
        "stable, known": lambda: [fitted(v.manipulated) for v in versions],
        "stable, X_new": lambda: [fitted(X_new=v.sample(N_NEW, 1)[0]) for v in versions],
        "stable, unknown": lambda: [fitted()] * len(versions),
    }
    ensembles = fit_ensembles(prepare(X, y), STRATEGIES, n_models, n_jobs=1)
    rows = [_row(key, versions, [e.outputs_of] * len(versions)) for key, e in ensembles.items()]
    for key, fit in methods.items():
        predictors, seconds = timed(fit)
        rows.append(_row(key, versions, predictors) | {"CPU s": seconds})
    rows.append({"method": "oracle"} | {f"version {v.version}": oracle_auc(v) for v in versions})
    print_table(f"Tscore on simulated {name.upper()}", rows)


def _row(method, versions, predictors):
    pairs = zip(versions, predictors, strict=True)
    scores = {v.version: challenge.auc(v.y_test, predict(v.X_test).ravel()) for v, predict in pairs}
    return {"method": method} | {f"version {k}": f"{float(s):.3f}" for k, s in scores.items()}
