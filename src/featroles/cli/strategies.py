"""What the commands that fit selection ensembles share."""

import argparse

from featroles.cli.options import natural


def add_models_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--models",
        "--n-models",
        type=natural,
        default=100,
        metavar="N",
        help="models in each ensemble (default: 100)",
    )
