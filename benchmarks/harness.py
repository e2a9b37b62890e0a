"""What the benchmarks share: the data folder, a clock, tables and R."""

import os
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
R_SCRIPTS = Path(__file__).parent / "peers"


def timed[T](work: Callable[[], T]) -> tuple[T, float]:
    """The result of `work`, and the CPU seconds that it took."""
    start = time.process_time()
    result = work()
    return result, time.process_time() - start


def print_table(title: str, rows: Sequence[Mapping[str, Any]]) -> None:
    """Print rows as a Markdown table."""
    keys = list(dict.fromkeys(key for row in rows for key in row))
    print(f"\n### {title}\n\n| {' | '.join(keys)} |\n|{' --- |' * len(keys)}")
    for row in rows:
        cells = (row.get(key, "") for key in keys)
        print("|", " | ".join(f"{c:.4g}" if isinstance(c, float) else str(c) for c in cells), "|")
    print(flush=True)


def run_r(script: str, *arguments: object, rscript: str = "RSCRIPT", cap: float = 60) -> str | None:
    """What ``peers/<script>`` prints, or `None` if it runs for more than `cap` seconds.

    `rscript` names the environment variable that holds the path of the Rscript to use.
    """
    command = [os.environ.get(rscript, "Rscript"), str(R_SCRIPTS / script), *map(str, arguments)]
    try:
        return subprocess.run(
            command, stdout=subprocess.PIPE, text=True, check=True, timeout=cap
        ).stdout
    except subprocess.TimeoutExpired:
        return None


def in_fresh_process[T](function: Callable[..., T], *arguments: object) -> tuple[T, float]:
    """The result of `function` in a new interpreter, and that process's peak memory in MB."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, arguments).result()


def _with_peak[T](function: Callable[..., T], arguments: Sequence[object]) -> tuple[T, float]:
    result = function(*arguments)
    # Linux only. getrusage would count the parent's peak too.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return result, int(peak) / 1024
