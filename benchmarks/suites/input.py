"""What typing a table and auditing it cost, on simulated tables of every shape."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.harness import print_table, timed
from featroles.analysis.audit import audit
from featroles.table.prepare import prepare


def tables(quick: bool) -> Iterator[tuple[str, Any, Any]]:
    rng = np.random.default_rng(0)
    yield "200 x 50, float64", rng.normal(size=(200, 51)), 50
    labels = pd.DataFrame(rng.choice(["low", "normal", "high"], (5000, 37)))
    yield "5,000 x 37, categories", labels.astype("category"), 0
    yield "5,000 x 37, strings", labels, 0
    if quick:
        return
    rates = rng.beta(0.5, 5, 5000)
    yield "12,000 x 5,000, uint8, many rare", (rng.random((12_000, 5000)) < rates).view("u1"), 0
    for n_rows, n_columns in [(100_000, 100), (1_000_000, 100), (1000, 10_000), (1000, 100_000)]:
        matrix = rng.random((n_rows, n_columns), dtype=np.float32)
        yield f"{n_rows:,} x {n_columns:,}, float32", matrix, 0
    matrix = sparse.random_array((100_000, 100_000), density=2e-4, format="csc", rng=rng)
    yield "100,000 x 100,000, sparse (2 million values)", matrix, rng.normal(size=100_000)


def milliseconds(function: Any, *arguments: Any) -> float:
    return 1000 * min(timed(lambda: function(*arguments))[1] for _ in range(3))


def run(quick: bool) -> None:
    rows = [
        {
            "table": name,
            "prepare (ms)": milliseconds(prepare, data, target),
            "audit (ms)": milliseconds(audit, prepare(data, target)),
        }
        for name, data, target in tables(quick)
    ]
    print_table("Input and audit, CPU time, best of 3", rows)
