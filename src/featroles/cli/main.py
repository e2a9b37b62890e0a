"""The ``featroles`` command: finds the subcommands, and turns failures into exit codes."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from pkgutil import iter_modules
from textwrap import dedent, indent

from featroles import InputError, __version__
from featroles.cli import commands
from featroles.report.wording import printable
lazy from featroles.cluster import connected

BAD_INPUT = 2
# What a shell reports for a process that SIGINT or SIGPIPE ended.
INTERRUPTED = 130
BROKEN_PIPE = 141

EXAMPLES = """\
featroles demo
featroles analyse churn.csv --target Churn --html report.html
featroles analyse --help
"""


def _examples(text: str) -> str | None:
    lines = dedent(text).strip("\n").removeprefix("Examples:").strip("\n")
    return f"examples:\n{indent(dedent(lines), '  ')}" if lines else None


def build_parser() -> argparse.ArgumentParser:
    """A parser with one subcommand for each module of `featroles.cli.commands`."""
    parser = argparse.ArgumentParser(
        prog="featroles",
        description="Which columns of a table matter for a target, and which are its causes.",
        epilog=_examples(EXAMPLES),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"featroles {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for found in iter_modules(commands.__path__):
        module = import_module(f"{commands.__name__}.{found.name}")
        summary, _, examples = (module.__doc__ or "").partition("\n")
        subparser = subparsers.add_parser(
            found.name,
            help=summary,
            description=summary,
            epilog=_examples(examples),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.configure(subparser)
        subparser.set_defaults(run=module.run)
    return parser


def _workers(scheduler: str | None) -> AbstractContextManager[None]:
    if scheduler is None:
        return nullcontext()
    return connected(scheduler)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    # Collecting among the libraries' objects, as they load and at exit, slows a small run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal's encoding lacks must not cost the user the answer.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = build_parser().parse_args(argv)
        with _workers(getattr(args, "scheduler", None)):
            args.run(args)
        sys.stdout.flush()
    except InputError as error:
        message = "\n".join(map(printable, str(error).split("\n")))
        print(f"featroles: error: {message}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("\nfeatroles: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output once more as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    return 0
