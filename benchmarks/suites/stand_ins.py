"""Cawley's table on the simulated stand-ins, where the test settings and the truth are known."""

import numpy as np

from benchmarks.harness import print_table
from featroles import LOORidge, SpatialDenoiser, challenge
from featroles.analysis.ensembles import fit_ensembles
from featroles.analysis.strategy_names import STRATEGIES
from featroles.simulate import stand_in
from featroles.table.prepare import prepare


def run(quick: bool) -> None:
    n_models = 10 if quick else 100
    for name in ("reged", "marti", "cina"):
        print_stand_in(name, n_models)


def versions_and_rows(name):
    """A set's three versions, and the training rows that they share, filtered if they need it."""
    versions = [stand_in(name, version) for version in range(3)]
    first = versions[0]
    X, y = first.X_train, first.y_train
    if first.coordinates is not None:
        denoiser = SpatialDenoiser(coordinates=first.coordinates, calibrants=first.calibrants)
        X = denoiser.fit_transform(X)
    return versions, X, y


def print_stand_in(name, n_models):
    versions, X, y = versions_and_rows(name)
    rows = []
    for strategy, ensemble in fit_ensembles(prepare(X, y), STRATEGIES, n_models, n_jobs=1).items():
        fscores = [
            challenge.fscore(ensemble.ranking(), v.blanket, X.shape[1], True) for v in versions
        ]
        tscores = [challenge.auc(v.y_test, ensemble.outputs_of(v.X_test)) for v in versions]
        rows.append(
            {
                "selection": strategy,
                "Fnum": f"{ensemble.frequency.sum():.1f}",
                "AUC": f"{ensemble.held_out_auc:.4f}",
                "Fscore 0 / 1 / 2": _triple(fscores),
                "Tscore 0 / 1 / 2": _triple(tscores),
            }
        )
    oracle = [oracle_auc(version) for version in versions]
    rows.append({"selection": "oracle", "Tscore 0 / 1 / 2": _triple(oracle)})
    print_table(f"Simulated {name.upper()}, {n_models} models", rows)


def oracle_auc(data):
    """Ridge on the true blanket, trained on as many rows from the test setting itself."""
    X, y = data.sample(data.n_train)
    model = LOORidge().fit(X[:, data.blanket], y)
    return challenge.auc(data.y_test, model.predict(data.X_test[:, data.blanket]))


def _triple(scores):
    return " / ".join(f"{score:.3f}" for score in np.ravel(scores))
