"""Apply a model that `featroles fit` saved to the rows of a table.

featroles predict model.json next_week.csv --out predictions.csv
featroles predict model.json customers.xlsx --sheet March
cat rows.csv | featroles predict model.json -
"""

import argparse
import sys

lazy import numpy as np
lazy import pandas as pd
lazy from scipy.special import softmax

from featroles.atomic import replacing
from featroles.cli.outputs import check_outputs
from featroles.report.wording import printable
lazy from featroles.report.spreadsheet import csv_text
lazy from featroles.stable.saved import load_model


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="the file that featroles fit wrote")
    parser.add_argument(
        "file",
        metavar="FILE",
        help="the rows, with the model's columns in any order; - for standard input",
    )
    parser.add_argument(
        "-o",
        "--out",
        metavar="OUT",
        help="a CSV file with a line for each row: the prediction and, for classes, their "
        "probabilities (default: standard output)",
    )
    parser.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    parser.add_argument(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether the first row holds the column names (default: judge by its cells)",
    )


def run(args: argparse.Namespace) -> None:
    check_outputs([args.out], [args.model, args.file])
    model = load_model(args.model)
    table = model.read(args.file, sheet=args.sheet, header=args.header)
    for finding in table.findings:
        print(f"featroles: note: {printable(finding.message)}", file=sys.stderr)
    outputs = model.outputs(table)
    if model.classes is None:
        rows = pd.DataFrame({"prediction": outputs[:, 0]})
    else:
        chances = softmax(outputs * [0, 1] if outputs.shape[1] == 1 else outputs, axis=1)
        rows = pd.DataFrame(chances, columns=[f"probability_{label}" for label in model.classes])
        rows.insert(0, "prediction", np.array(model.classes, object)[chances.argmax(axis=1)])
    if args.out is None:
        sys.stdout.write(csv_text(rows))
    else:
        with replacing(args.out) as scratch:
            scratch.write_text(csv_text(rows), encoding="utf-8", newline="")
