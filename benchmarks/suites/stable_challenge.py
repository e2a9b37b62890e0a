"""The stable classifier beside Cawley's five strategies, on the simulated challenge sets."""

from benchmarks.harness import print_table, timed
from featroles import LOORidge, SpatialDenoiser, StableClassifier, challenge
from featroles.analysis.ensembles import fit_ensembles
from featroles.analysis.strategy_names import STRATEGIES
from featroles.simulate import stand_in
from featroles.table.prepare import prepare

N_NEW = 2000


def run(quick: bool) -> None:
    for name in ("lucas", "reged", "marti", "cina", "sido")[: 2 if quick else None]:
        print_set(name, 5 if quick else 10)


def print_set(name, n_models):
    versions = [stand_in(name, version) for version in range(3)]
    first = versions[0]
    X, y = first.X_train, first.y_train
    if first.coordinates is not None:
        denoiser = SpatialDenoiser(coordinates=first.coordinates, calibrants=first.calibrants)
        X = denoiser.fit_transform(X)

    def fitted(manipulated="unknown", X_new=None):
        return StableClassifier(manipulated, n_jobs=1).fit(X, y, X_new=X_new).decision_function

    def oracle(data):
        """Ridge on the true blanket, trained on as many rows from the test setting itself."""
        X_own, y_own = data.sample(data.n_train)
        model = LOORidge().fit(X_own[:, data.blanket], y_own)
        return lambda rows: model.predict(rows[:, data.blanket])

    methods = {
        "stable, known": lambda: [fitted(v.manipulated) for v in versions],
        "stable, X_new": lambda: [fitted(X_new=v.sample(N_NEW, 1)[0]) for v in versions],
        "stable, unknown": lambda: [fitted()] * len(versions),
        "oracle": lambda: [oracle(v) for v in versions],
    }
    ensembles = fit_ensembles(prepare(X, y), STRATEGIES, n_models, n_jobs=1)
    rows = [_row(key, versions, [e.outputs_of] * len(versions)) for key, e in ensembles.items()]
    for key, fit in methods.items():
        predictors, seconds = timed(fit)
        rows.append(_row(key, versions, predictors) | {"CPU s": seconds})
    print_table(f"Tscore on simulated {name.upper()}", rows)


def _row(method, versions, predictors):
    pairs = zip(versions, predictors, strict=True)
    scores = {v.version: challenge.auc(v.y_test, predict(v.X_test).ravel()) for v, predict in pairs}
    return {"method": method} | {f"version {k}": f"{float(s):.3f}" for k, s in scores.items()}
