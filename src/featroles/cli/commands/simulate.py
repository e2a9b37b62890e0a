"""Write simulated data whose causal graph is known.

featroles simulate reged --version 1 --out sets
featroles simulate lucas --version 2 --rows 5000 --out lucas2.csv
featroles simulate alarm.bif.gz --rows 2000 --manipulate HR BP --out alarm.csv
featroles simulate mixed --nodes 40 --target X1 --out rows.parquet --truth truth.json
"""

import argparse
import json
import os

lazy import pandas as pd

from featroles.atomic import replacing
from featroles.cli.folders import made_folder
from featroles.cli.options import add_column_list, add_seed_option, natural
from featroles.cli.outputs import check_outputs
from featroles.errors import InputError
from featroles.report.wording import counted
lazy from featroles.challenge.folder import stand_in_files, write_stand_in
lazy from featroles.simulate import KINDS, Network, StandIn, random_network, read_network, stand_in
lazy from featroles.simulate.stand_ins import SIZES

TABLES = (".csv", ".parquet")
NETWORK_ROWS, NETWORK_NODES = 1000, 30
MAX_CELLS, MAX_NODES = 10**9, 100_000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help="a stand-in (reged, sido, cina, marti, lucas); a kind of random network "
        "(linear-gaussian, linear-non-gaussian, non-linear, discrete, mixed); "
        "or a network in a .bif or .json file",
    )
    parser.add_argument(
        "-o",
        "--out",
        required=True,
        metavar="PATH",
        help="a .csv or .parquet file; for a stand-in, also a folder for the challenge's files",
    )
    parser.add_argument(
        "-n",
        "--rows",
        type=natural,
        metavar="N",
        help=f"rows, or a folder's training rows (default: the real set's, or {NETWORK_ROWS})",
    )
    parser.add_argument("--truth", metavar="JSON", help="also write the graph and the roles here")
    add_seed_option(parser)
    group = parser.add_argument_group("stand-ins")
    group.add_argument(
        "--version", type=int, choices=(0, 1, 2), help="0 is unmanipulated (default: 0)"
    )
    group.add_argument("--test-rows", type=natural, metavar="N", help="a folder's test rows")
    group = parser.add_argument_group("networks")
    group.add_argument(
        "--nodes", type=natural, metavar="N", help=f"of a random network (default: {NETWORK_NODES})"
    )
    group.add_argument("-t", "--target", metavar="COL", help="for --truth, and for an adversary")
    add_column_list(group, "--manipulate", "cut the arrows into these nodes")
    group.add_argument(
        "--how",
        choices=("randomised", "shifted", "adversarial"),
        help="what sets the manipulated nodes (default: randomised)",
    )


def run(args: argparse.Namespace) -> None:
    if 0 in (args.rows, args.test_rows):
        raise InputError("Cannot simulate 0 rows. Ask for 1 or more.")
    if args.source.lower() in SIZES:
        _refuse(args, "a stand-in", "nodes", "target", "manipulate", "how")
        _run_stand_in(args)
    else:
        _refuse(args, "a network", "version", "test_rows")
        _run_network(args)


def _run_stand_in(args: argparse.Namespace) -> None:
    data = stand_in(
        args.source, args.version or 0, seed=args.seed, n_train=args.rows, n_test=args.test_rows
    )
    _check_size(max(data.n_train, data.n_test), len(data.columns))
    if args.out.lower().endswith(TABLES):
        _refuse(args, "a single table", "test_rows")
        check_outputs([args.out, args.truth], [])
        # Only the test setting differs between versions.
        X, y = data.sample(data.n_train) if data.version else (data.X_train, data.y_train)
        _write_table(pd.DataFrame(X, columns=data.columns).assign(**{data.target: y}), args.out)
    else:
        stem = made_folder(args.out) / f"{data.name}{data.version}"
        check_outputs([*stand_in_files(data, stem), args.truth], [])
        write_stand_in(data, stem)
        print(f"Wrote {stem}_*: {_described(data)}.")
    if args.truth:
        _write_truth(data.network, data.target, list(data.manipulated_nodes), args.truth)


def _run_network(args: argparse.Namespace) -> None:
    if not args.out.lower().endswith(TABLES):
        raise InputError(f"Cannot write a table to {args.out!r}. End the name in .csv or .parquet.")
    if args.how and not args.manipulate:
        raise InputError("--how says how nodes are manipulated. Name them with --manipulate.")
    is_random = args.source in KINDS
    check_outputs([args.out, args.truth], [] if is_random else [args.source])
    if is_random:
        n_nodes = NETWORK_NODES if args.nodes is None else args.nodes
        _check_size(args.rows or NETWORK_ROWS, n_nodes)
        network = random_network(n_nodes, args.source, seed=args.seed)
    elif os.path.exists(os.path.expanduser(args.source)):
        _refuse(args, "a network from a file", "nodes")
        network = read_network(args.source)
        _check_size(args.rows or NETWORK_ROWS, len(network.nodes))
    else:
        raise InputError(
            f"{args.source!r} is neither a file nor a generator. "
            f"Use a .bif or .json file, or one of {', '.join([*SIZES, *KINDS])}."
        )
    rows = network.sample(
        args.rows or NETWORK_ROWS,
        args.seed,
        manipulated=args.manipulate,
        how=args.how or "randomised",
        target=args.target,
    )
    _write_table(rows, args.out)
    if args.truth:
        _write_truth(network, args.target, args.manipulate, args.truth)


def _refuse(args: argparse.Namespace, what: str, *options: str) -> None:
    for option in options:
        if getattr(args, option) not in (None, []):
            raise InputError(
                f"--{option.replace('_', '-')} does not apply to {what}. Leave it out."
            )


def _check_size(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MAX_CELLS or n_columns > MAX_NODES:
        raise InputError(
            f"{n_rows:,} rows of {n_columns:,} columns are past the limit of {MAX_CELLS:,} cells "
            f"and {MAX_NODES:,} columns. Ask for fewer."
        )


def _described(data: StandIn) -> str:
    return (
        f"simulated {data.name.upper()}{data.version}, {data.n_train:,} training and "
        f"{data.n_test:,} test rows of {len(data.columns):,} features, "
        f"{len(data.manipulated):,} of them manipulated in the test rows"
    )


def _write_table(rows: pd.DataFrame, path: str) -> None:
    with replacing(path) as scratch:
        if path.lower().endswith(".csv"):
            rows.to_csv(scratch, index=False)
        else:
            rows.to_parquet(scratch, index=False)
    print(f"Wrote {path}: {counted(len(rows), 'simulated row')} of {rows.shape[1]:,} columns.")


def _write_truth(network: Network, target: str | None, manipulated: list[str], path: str) -> None:
    truth: dict[str, object] = {"format_version": 1, "manipulated": manipulated}
    if target is not None:
        truth |= {
            "target": target,
            "causes": network.parents[target],
            "effects": network.children[target],
            "spouses": network.spouses(target),
            "blanket": network.blanket(target, manipulated),
        }
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(truth | {"edges": network.edges}) + "\n")
