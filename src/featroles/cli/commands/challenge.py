"""Make an entry to the Causation and Prediction Challenge from its files, or score one.

featroles simulate reged --version 1 --out sets
featroles challenge sets/reged1 --out entry --strategy blanket --nested
featroles challenge sets/reged1 --score entry
"""

import argparse
from pathlib import Path

from featroles.analysis.strategy_names import STRATEGIES
from featroles.cli import options
from featroles.cli.folders import made_folder
from featroles.cli.outputs import check_outputs
from featroles.cli.strategies import add_models_option
from featroles.errors import InputError
lazy from featroles import challenge
lazy from featroles.arrays import Ints
lazy from featroles.challenge import Submission
lazy from featroles.challenge.submission import SUFFIXES
lazy from featroles.estimators.denoiser import SpatialDenoiser
lazy from featroles.table.prepare import as_table
lazy from featroles.table.table import Table

# Each file that may lie beside the training data: its ending, and what it holds.
_BESIDE = {
    "targets": ("_train.targets", "the training labels"),
    "test": ("_test.data", "the test rows"),
    "test_targets": ("_test.targets", "the test labels, for Tscore"),
    "blanket": ("_blanket.ulist", "the test setting's Markov blanket, for Fscore"),
    "spots": ("_spots.data", "each feature's x and y, to filter the training rows' spatial noise"),
    "calibrants": ("_calibrants.ulist", "the spots that hold no signal"),
}
Files = dict[str, Path]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("stem", metavar="STEM", help="the path of STEM_train.data, or just STEM")
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("-o", "--out", metavar="DIR", help="write an entry into this folder")
    action.add_argument("--score", metavar="DIR", help="score the entry in this folder")
    group = parser.add_argument_group("the entry")
    group.add_argument(
        "--strategy", choices=STRATEGIES, default="non-causal", help="(default: non-causal)"
    )
    add_models_option(group)
    group.add_argument(
        "--nested", action="store_true", help="predict from the best 1, 2, 4, ... features too"
    )
    group = parser.add_argument_group("files, if they are not beside the training data")
    for name, (ending, text) in _BESIDE.items():
        flag = f"--{name.replace('_', '-')}"
        group.add_argument(flag, metavar="FILE", help=f"{text} (default: STEM{ending})")
    options.add_run_options(parser)


def run(args: argparse.Namespace) -> None:
    stem = Path(args.stem.removesuffix("_train.data")).expanduser()
    files = {"train": Path(f"{stem}_train.data"), "targets": Path(f"{stem}_train.targets")}
    for name, (ending, _) in _BESIDE.items():
        if (given := getattr(args, name)) or Path(f"{stem}{ending}").exists():
            files[name] = Path(given or f"{stem}{ending}")
    X, y = _read_rows(files["train"]), challenge.read_targets(files["targets"])
    y_test = challenge.read_targets(files["test_targets"]) if "test_targets" in files else None
    blanket = challenge.read_features(files["blanket"]) if "blanket" in files else None
    if args.score:
        entry = challenge.Submission.read(Path(args.score) / stem.name)
    else:
        entry = _enter(args, files, made_folder(args.out) / stem.name, X, y)
    y_test = None if entry.test is None else y_test
    scores = challenge.score(entry, y, y_test, blanket=blanket, n_features=X.n_columns)
    print(f"Fnum    {scores.fnum}")
    for name in ("Fscore", "Dscore", "Tscore"):
        if (value := getattr(scores, name.lower())) is not None:
            print(f"{name}  {value:.4f}")


def _read_rows(path: Path) -> Table:
    """Dense, sparse or sparse binary."""
    return as_table(path, header=False)


def _enter(args: argparse.Namespace, files: Files, stem: Path, X: Table, y: Ints) -> Submission:
    check_outputs([f"{stem}{ending}" for ending in SUFFIXES], files.values())
    if "test" not in files and Path(old := f"{stem}_test.predict").exists():
        raise InputError(
            f"There are no test rows, so {old!r} would be left beside an entry that it does not "
            "belong to. Give --test, or another --out."
        )
    X_test = _read_rows(files["test"]) if "test" in files else None
    if "spots" in files:
        calibrants = challenge.read_features(files["calibrants"]) if "calibrants" in files else None
        spots = challenge.read_data(files["spots"])
        # Only the training rows carry the noise.
        X = SpatialDenoiser(coordinates=spots, calibrants=calibrants).fit_transform(
            X.block(range(X.n_columns)).T
        )
    entry = challenge.make_submission(
        X,
        y,
        X_test,
        strategy=args.strategy,
        n_models=args.models,
        nested=args.nested,
        seed=args.seed,
        n_jobs=args.n_jobs,
        progress=args.progress,
    )
    entry.write(stem)
    print(f"Wrote {stem}_feat.slist and its predictions.")
    return entry
