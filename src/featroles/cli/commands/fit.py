"""Fit a model that goes on predicting after some columns are manipulated, and save it.

featroles fit sales.csv --target units --manipulated price discount --out model.json
featroles fit sales.csv --target units --out model.json
featroles fit sales.csv --target units --new this_week.csv --out model.json
featroles fit sales.csv --target units --environment region --out model.json --csv why.csv
featroles fit churn.xlsx --target Churn --nothing-manipulated --out model.json
"""

import argparse
from dataclasses import replace

from featroles.atomic import replacing
from featroles.cli import options
from featroles.cli.knowledge import add_knowledge_options, knowledge_from
from featroles.cli.outputs import check_outputs
from featroles.errors import InputError
from featroles.report.wording import counted, listed, percent, printable, shortened
lazy from featroles.report.spreadsheet import to_text
lazy from featroles.stable.fitting import fit_model
lazy from featroles.stable.model import Model
lazy from featroles.stable.saved import save_model
lazy from featroles.table.prepare import prepare
lazy from featroles.table.target import for_task

_MOST_SHOWN = 15


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE --target COL --out MODEL [--manipulated COL ...] [options]"
    options.add_table_options(parser)
    group = parser.add_argument_group("files to write")
    group.add_argument("-o", "--out", required=True, metavar="MODEL", help="the model, as JSON")
    group.add_argument("--csv", metavar="OUT", help="why each column is used or not")

    group = parser.add_argument_group("the new setting (by default, anything may be manipulated)")
    either = group.add_mutually_exclusive_group()
    options.add_column_list(either, "--manipulated", "the columns that will be set from outside")
    either.add_argument("--nothing-manipulated", action="store_true", help="nothing will change")
    group.add_argument("--new", metavar="FILE", help="rows from the new setting; need no target")
    group.add_argument(
        "--environment", metavar="COL", help="the column that tells each training row's setting"
    )

    group = parser.add_argument_group("the model")
    group.add_argument(
        "--task",
        choices=("auto", "classification", "regression"),
        default="auto",
        help="whether the target is classes or an amount (default: judge by its values)",
    )
    options.add_column_list(group, "--keep", "columns to put back if the audit sets them aside")
    options.add_seed_option(group)
    add_knowledge_options(parser)


def run(args: argparse.Namespace) -> None:
    inputs = options.input_files(args.file, args.target, args.environment)
    check_outputs([args.out, args.csv], [*inputs, args.new])
    if args.file == args.new == "-":
        raise InputError("Standard input can hold only one table. Give a file for --new.")
    dataset = prepare(
        args.file, args.target, environment=args.environment, sheet=args.sheet, header=args.header
    )
    model = fit_model(
        replace(dataset, target=for_task(dataset.target, args.task)),
        [] if args.nothing_manipulated else args.manipulated or "unknown",
        args.new,
        knowledge=knowledge_from(args),
        keep=args.keep,
        seed=args.seed,
        header=args.header,
    )
    save_model(model, args.out)
    if args.csv:
        with replacing(args.csv) as scratch:
            scratch.write_text(to_text(model.explanation()), encoding="utf-8", newline="")
    print(_summary(model))


def _summary(model: Model) -> str:
    table = model.explanation()
    kind = "an amount" if model.classes is None else f"{len(model.classes)} classes"
    lines = [
        f"The model of {shortened(model.target)} ({kind}) uses {table['used'].sum():,} of "
        f"{counted(len(table), 'column')}."
    ]
    for status, heading in (
        ("changed", "Changed in the new rows"),
        ("varies", "Differing between environments"),
    ):
        if names := table.index[table["status"] == status].tolist():
            lines.append(f"{heading}: {listed(names, 80)}")
    told = table[table["used"] | (table["role"] != "") | (table["status"] == "excluded")]
    shown = told[:_MOST_SHOWN]
    width = max((len(shortened(name, 24)) for name in shown.index), default=0)
    for name, share, reason in zip(shown.index, shown["reliance"], shown["reason"], strict=True):
        amount = percent(share) if share else ""
        lines.append(f"  {shortened(name, 24):{width}} {amount:>5}  {printable(reason)}")
    if len(told) > len(shown):
        lines.append(f"  and {len(told) - len(shown):,} more, which --csv lists")
    return "\n".join([*lines, *(f"Note: {printable(note)}" for note in model.notes)])
