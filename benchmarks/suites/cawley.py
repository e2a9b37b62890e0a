"""Cawley's tables on the real REGED0 and CINA0 training sets, and the peers' loop on REGED0."""

from scipy.io import loadmat

from benchmarks.cawley_loop import compare, print_race
from benchmarks.harness import DATA, print_table
from featroles import challenge, compare_strategies

# Fnum, Dscore and held-out AUC in Cawley (2008), by strategy. His first AUC is printed as .9612.
PUBLISHED = {
    "REGED0": [
        (999, 1.0, 0.9962),
        (14.69, 1.0, 0.9997),
        (26.86, 0.9999, 0.9994),
        (8.60, 0.9999, 0.9978),
        (1.56, 0.9984, 0.9346),
    ],
    "CINA0": [
        (132, 0.9677, 0.9664),
        (29.44, 0.9682, 0.9660),
        (55.30, 0.9669, 0.9660),
        (21.21, 0.9654, 0.9653),
        (1.02, 0.7923, 0.5351),
    ],
}


def run(quick: bool) -> None:
    n_models, n_timed = (10, 2) if quick else (100, 10)
    X = challenge.read_data(DATA / "reged0/reged0_train.data")
    y = challenge.read_targets(DATA / "reged0/reged0_train.targets")
    seconds = _print_beside_cawley("REGED0", X, y, n_models)
    same_resamples = compare_strategies(X, y, n_timed, n_jobs=1)
    alphas = (0.05, 0.05 / X.shape[1])
    print_race("Real REGED0", X, y, n_models, seconds, n_timed, alphas, same_resamples)
    X = loadmat(DATA / "cina0/CINA_train_scale.mat")["A"]
    y = loadmat(DATA / "cina0/CINA_labels.mat")["b"].ravel()
    _print_beside_cawley("CINA0", X, y, n_models)


def _print_beside_cawley(name, X, y, n_models):
    table, seconds = compare(X, y, n_models)
    rows = [
        {"selection": strategy}
        | {
            key: f"{value:.2f}" if column == "fnum" else f"{value:.4f}"
            for column, his in zip(table.columns, published, strict=True)
            for key, value in ((column, ours[column]), (f"his {column}", his))
        }
        for (strategy, ours), published in zip(table.iterrows(), PUBLISHED[name], strict=True)
    ]
    print_table(f"Real {name}, {n_models} models, {seconds:.1f} CPU s", rows)
    return seconds
