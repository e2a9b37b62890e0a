"""Analyse a simulated table, and show the truth beside the answer.

featroles demo
featroles demo --html report.html
featroles demo --rows 300 --seed 1
"""

import argparse

from featroles.cli import options
from featroles.cli.outputs import check_outputs
from featroles.cli.saving import add_result_options, result_paths, save_result
lazy from featroles.api import analyse
lazy from featroles.simulate.cases import shop


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rows",
        type=options.natural,
        default=2000,
        metavar="N",
        help="rows to simulate (default: 2000)",
    )
    add_result_options(parser)
    options.add_run_options(parser)


def run(args: argparse.Namespace) -> None:
    check_outputs(result_paths(args), [])
    case = shop(args.rows, args.seed)
    result = analyse(case.X, case.y, seed=args.seed, n_jobs=args.n_jobs, progress=args.progress)
    note = f"Simulated data: a made-up shop, drawn with seed {args.seed}."
    save_result(result, args, note)
    print(f"{note}\n\n{result}\n")

    truth = dict.fromkeys(case.strong, "strong") | dict.fromkeys(case.weak, "weak")
    found = result.table["relevance"].to_dict()
    width = max(len(str(name)) for name in ["column", *found])
    print(f"  {'column':{width}}  {'truth':10}  found")
    for name in [*truth, *(name for name in found if name not in truth)]:
        true = truth.get(name, "irrelevant")
        # The audit is right to set aside a column that has no bearing on the target.
        agrees = found[name] == true or (found[name], true) == ("excluded", "irrelevant")
        print(f"  {name!s:{width}}  {true:10}  {found[name]}{'' if agrees else '  <- differs'}")
    print("\nNow try your own table: featroles analyse FILE --target COL --html report.html")
