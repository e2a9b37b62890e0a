"""The whole process of `featroles analyse` on a small file, first and later runs."""

import os
import subprocess
import sys
import tempfile
import time

from benchmarks.harness import DATA, print_table


def seconds(arguments, cache):
    """By the clock. `cache` is the folder for compiled code."""
    start = time.perf_counter()
    # An editable install keeps its bytecode, as pip does for an ordinary one and for the peers.
    environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def run(quick: bool) -> None:
    titanic = ["analyse", str(DATA / "titanic" / "train.csv"), "--target", "Survived"]
    commands = {
        "import pandas, sklearn": ["-c", "import pandas, sklearn"],
        "featroles analyse (titanic)": ["-m", "featroles", *titanic],
        "featroles --help": ["-m", "featroles", "--help"],
    }
    with tempfile.TemporaryDirectory() as cache:
        # In turns, so that a slow spell of the machine hits every command.
        first, *later = (
            {name: seconds(arguments, cache) for name, arguments in commands.items()}
            for _ in range(3 if quick else 12)
        )
    rows = [
        {"command": name, "first run s": spent, "best later run s": min(t[name] for t in later)}
        for name, spent in first.items()
    ]
    print_table("Whole process; the first run compiles", rows)
