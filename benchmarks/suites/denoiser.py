"""The noise that SpatialDenoiser leaves on simulated MARTI, beside simpler filters."""

import numpy as np

from benchmarks.challenge_sets import reged0
from benchmarks.harness import print_table, timed
from featroles import SpatialDenoiser
from featroles.learners.spatial_noise import fit_noise_filter
from featroles.simulate import stand_in


def run(quick: bool) -> None:
    real = reged0()[0]
    results = {"simulated genes": [], "REGED0's genes": []}
    for seed in range(1 if quick else 3):
        marti = stand_in("marti", seed=seed)
        clean = marti.X_train_clean.astype(np.float64)
        noise = marti.X_train - clean
        results["simulated genes"].append(_errors(marti, clean, noise))
        clean[:, np.setdiff1d(np.arange(clean.shape[1]), marti.calibrants)] = real
        results["REGED0's genes"].append(_errors(marti, clean, noise))
    print_table(
        "Simulated MARTI noise: the root mean square left",
        [
            {"signal": name} | {key: np.mean([draw[key] for draw in draws]) for key in draws[0]}
            for name, draws in results.items()
        ],
    )


def _errors(marti, clean, noise):
    X, places = clean + noise, marti.coordinates
    model, seconds = timed(lambda: SpatialDenoiser(places, marti.calibrants).fit(X))
    one, each = np.zeros(len(places), int), np.arange(len(places))
    cleaned = {
        "no filter": X,
        "one variance": fit_noise_filter(X, places, one, correlated=False).remove(X),
        "a variance per spot": fit_noise_filter(X, places, each, correlated=False).remove(X),
        "SpatialDenoiser": model.transform(X),
        "without calibrants": SpatialDenoiser(places).fit_transform(X),
    }
    errors = {name: np.sqrt(np.mean((table - clean) ** 2)) for name, table in cleaned.items()}
    ratio = errors["SpatialDenoiser"] / errors["one variance"]
    return errors | {"ratio": ratio, "width": model.width_, "CPU s": seconds}
