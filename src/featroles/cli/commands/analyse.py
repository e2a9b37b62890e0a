"""Sort a table's columns into strong, weak and irrelevant for a target, and find their roles.

featroles analyse train.csv --target Survived
featroles analyse churn.xlsx --target Churn --html report.html --csv columns.csv
featroles analyse visits.csv --target outcome --groups patient --exclude notes
featroles analyse sales.csv --target units --causes price --tier season --tier price units
cat numbers.txt | featroles analyse - --no-header --target 0
"""

import argparse
from pathlib import Path

from featroles.cli import options
from featroles.cli.knowledge import add_knowledge_options, knowledge_from
from featroles.cli.outputs import check_outputs
from featroles.cli.saving import add_result_options, result_paths, save_result
lazy from featroles.api import analyse

_ROW_OPTIONS = {
    "groups": "the column that tells which rows belong together, such as a patient's number",
    "time": "the column that puts the rows in time order",
    "weights": "the column of row weights",
    "environment": "the column that tells which setting or experiment a row comes from",
}
_PASSED_ON = (
    *("alpha", "method", "n_strong", "n_weak", "causal", "holdout", "folds", "keep"),
    *("sheet", "header", "seed", "n_jobs", "progress", *_ROW_OPTIONS),
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE --target COL [--html OUT] [--json OUT] [--csv OUT] [options]"
    options.add_table_options(parser)
    add_result_options(parser)

    group = parser.add_argument_group("the analysis")
    group.add_argument(
        "--alpha",
        type=float,
        default=0.05,
        metavar="P",
        help="the chance of any false entry in the strong list, or in the weak (default: 0.05)",
    )
    group.add_argument(
        "--method",
        choices=("auto", "refit"),
        default="auto",
        help="auto: batched tests (default); refit: a random forest refitted without each column",
    )
    for verdict in ("strong", "weak"):
        text = f"the number of {verdict} columns, if you know it"
        group.add_argument(f"--n-{verdict}", type=options.natural, metavar="N", help=text)
    group.add_argument(
        "--holdout",
        type=float,
        metavar="SHARE",
        help="with --method refit, the share of rows to hold out (default: 0.5)",
    )
    group.add_argument(
        "--folds",
        type=options.natural,
        metavar="N",
        help="with --method refit, cross-validate on this many folds instead",
    )
    group.add_argument(
        "--causal",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="whether to look for causal roles (default: yes)",
    )
    options.add_column_list(group, "--keep", "columns to put back if the audit sets them aside")

    group = parser.add_argument_group("the rows")
    for option, text in _ROW_OPTIONS.items():
        group.add_argument(f"--{option}", metavar="COL", help=text)
    add_knowledge_options(parser)
    options.add_run_options(parser)


def run(args: argparse.Namespace) -> None:
    columns = [args.target, *(getattr(args, option) for option in _ROW_OPTIONS)]
    check_outputs(result_paths(args), options.input_files(args.file, *columns))
    result = analyse(
        args.file,
        args.target,
        knowledge=knowledge_from(args),
        **{option: getattr(args, option) for option in _PASSED_ON},
    )
    # Files first: they are still wanted when whatever reads the summary has gone.
    save_result(result, args, "" if args.file == "-" else f"Data: {Path(args.file).name}")
    print(result)
