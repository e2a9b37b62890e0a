"""Compare five ways to select features by how well an ensemble of ridge models then predicts.

featroles compare train.csv --target Survived
featroles compare train.csv --target y --test later.csv --csv table.csv
featroles compare reged0_train.data --target reged0_train.targets --models 20
"""

import argparse
import sys
import warnings
from pathlib import Path

lazy import pandas as pd

from featroles.analysis.strategy_names import STRATEGIES
from featroles.atomic import replacing
from featroles.cli import options
from featroles.cli.outputs import check_outputs
from featroles.cli.strategies import add_models_option
from featroles.errors import InputError
from featroles.report.wording import listed, printable
lazy from featroles.estimators.comparison import DataWarning, compare_strategies

_PASSED_ON = (
    *("alpha", "groups", "time", "exclude", "keep"),
    *("sheet", "header", "seed", "n_jobs", "progress"),
)
_MEANINGS = {
    "Fnum": "columns per model",
    "Dscore": "the ensemble's {} on the rows it was trained on",
    "AUC": "the models' mean {} on the tenth of the rows that each left out",
    "Tscore": "the ensemble's {} on the test rows",
}


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_table_options(parser)
    parser.add_argument("--csv", metavar="OUT", help="also write the table here")
    group = parser.add_argument_group("the comparison")
    group.add_argument("--test", metavar="FILE", help="a table of test rows, for Tscore")
    group.add_argument(
        "--test-target", metavar="FILE", help="their labels, if they are in a file of their own"
    )
    add_models_option(group)
    group.add_argument(
        "--strategies",
        nargs="+",
        choices=STRATEGIES,
        default=STRATEGIES,
        metavar="NAME",
        help=f"some of {', '.join(STRATEGIES)} (default: all)",
    )
    group.add_argument(
        "--alpha",
        type=float,
        metavar="P",
        help="each test's level (default: 0.05, less past 1,000 columns)",
    )
    group.add_argument("--groups", metavar="COL", help="hold out whole groups of this column")
    group.add_argument("--time", metavar="COL", help="hold out unbroken periods of this column")
    options.add_column_list(group, "--exclude", "columns to leave out")
    options.add_column_list(group, "--keep", "columns to put back if the audit sets them aside")
    options.add_run_options(parser)


def run(args: argparse.Namespace) -> None:
    inputs = options.input_files(args.file, args.target, args.groups, args.time)
    check_outputs([args.csv], [*inputs, args.test, args.test_target])
    if args.test_target and not args.test:
        raise InputError("--test-target labels the test rows. Give those with --test.")
    with warnings.catch_warnings():
        warnings.simplefilter("always", DataWarning)
        warnings.showwarning = _show_note
        table = compare_strategies(
            args.file,
            args.target,
            args.models,
            (args.test, Path(args.test_target)) if args.test_target else args.test,
            strategies=args.strategies,
            **{option: getattr(args, option) for option in _PASSED_ON},
        )
    if args.csv:
        with replacing(args.csv) as scratch:
            table.to_csv(scratch)
    print(_as_text(table))


def _show_note(message: object, *_: object, **__: object) -> None:
    print(f"note: {printable(message)}", file=sys.stderr)


def _as_text(table: pd.DataFrame) -> str:
    headings = list(_MEANINGS)[: table.shape[1]]
    lines = [f"{'Selection':<15}{''.join(f'{h:>9}' for h in headings)}  Kept by most models"]
    for strategy, (fnum, *scores) in zip(table.index, table.to_numpy(), strict=True):
        shares = table.attrs["selection_frequency"][strategy]
        usual = listed([name for name, share in shares.items() if share > 0.5], 44) or "nothing"
        cells = "".join(f"{score:9.4f}" for score in scores)
        lines.append(f"{strategy:<15}{fnum:9.2f}{cells}  {'all' if strategy == 'none' else usual}")
    measure = {0: "concordance", 2: "AUC"}.get(table.attrs["n_classes"], "one-against-the-rest AUC")
    return "\n".join([*lines, "", *(f"{h}: {_MEANINGS[h].format(measure)}." for h in headings)])
