"""Options that several commands share. Their `dest`s are the Python API's argument names."""

import argparse
import os
from pathlib import Path


def add_table_options(parser: argparse.ArgumentParser) -> None:
    """FILE, --target, --sheet and --no-header, as `file`, `target`, `sheet` and `header`."""
    parser.add_argument(
        "file",
        metavar="FILE",
        help="the table: CSV, TSV, Excel, Parquet, R, MATLAB, NumPy or svmlight; "
        "- for standard input",
    )
    group = parser.add_argument_group("the table")
    group.add_argument(
        "-t",
        "--target",
        required=True,
        metavar="COL",
        help="the column to explain (without a header, its position from 0), or a file of values",
    )
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    group.add_argument(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether the first row holds the column names (default: judge by its cells)",
    )


def add_run_options(parser: argparse.ArgumentParser) -> None:
    """--seed, --jobs and --progress, as `seed`, `n_jobs` and `progress`; and --scheduler."""
    group = parser.add_argument_group("the run")
    add_seed_option(group)
    workers = group.add_mutually_exclusive_group()
    workers.add_argument(
        "-j",
        "--jobs",
        "--n-jobs",
        dest="n_jobs",
        type=int,
        metavar="N",
        help="threads to use (default: one for each core)",
    )
    workers.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="spread the work over the Dask cluster at this address, such as tcp://10.0.0.5:8786",
    )
    group.add_argument(
        "--progress",
        action=argparse.BooleanOptionalAction,
        help="show progress on long work (default: on a terminal only)",
    )


def add_seed_option(parser: argparse._ActionsContainer) -> None:
    """--seed alone."""
    parser.add_argument(
        "--seed", type=natural, default=0, metavar="N", help="the random seed (default: 0)"
    )


def add_column_list(parser: argparse._ActionsContainer, flag: str, help: str) -> None:
    """An option that takes one or more columns, and may be repeated."""
    parser.add_argument(flag, nargs="+", action="extend", default=[], metavar="COL", help=help)


def input_files(file: str, *columns: str | None) -> list[str | Path]:
    """Every file that may be read: an option for a column may name a file, here or beside FILE."""
    folders = (Path(), Path(file).expanduser().parent)
    paths = [folder / column for column in columns if column for folder in folders]
    return [file, *filter(os.path.isfile, paths)]


def natural(text: str) -> int:
    """An argparse type: 0, 1, 2, ..."""
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)
