"""--json, --csv and --html: the files that a result can be saved to."""

import argparse

lazy from featroles.result import Result

_FORMATS = {
    "html": "the report: one file that works offline",
    "json": "the whole result, which featroles.load reads back",
    "csv": "the table, with one row for each column",
}


def add_result_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("files to write")
    for kind, text in _FORMATS.items():
        group.add_argument(f"--{kind}", metavar="OUT", help=text)


def result_paths(args: argparse.Namespace) -> list[str | None]:
    return [getattr(args, kind) for kind in _FORMATS]


def save_result(result: Result, args: argparse.Namespace, note: str) -> None:
    """Write the files that were asked for. `note` goes under the report's title."""
    if args.json:
        result.to_json(args.json)
    if args.csv:
        result.to_csv(args.csv)
    if args.html:
        result.to_html(args.html, note=note)
