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
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def run(quick: bool) -> None:
    titanic = ["analyse", str(DATA / "titanic" / "train.csv"), "--target", "Survived"]
    commands = {
        "import pandas, sklearn": ["-c", "import pandas, sklearn"],
        "featroles analyse (titanic)": ["-m", "featroles", *titanic],
        "featroles --help": ["-m", "featroles", "--help"],
    }
    rows = []
    for name, arguments in commands.items():
        with tempfile.TemporaryDirectory() as cache:
            first, *later = (seconds(arguments, cache) for _ in range(3 if quick else 6))
        rows.append({"command": name, "first run s": first, "best later run s": min(later)})
    print_table("Whole process; the first run compiles", rows)
