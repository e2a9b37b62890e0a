"""How time and memory grow with a table's size, and what a second thread gains.

The tables are simulated. Each case runs in a fresh process, after a call on a smaller table that
loads the kernels.
"""

import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import featroles
from benchmarks.harness import in_fresh_process, print_table, timed

MB = 2**20
CAUSES = 8
CALLS = ("markov_blanket", "analyse")
# The larger shape of each pair, and the smaller one beside it.
TALL, WIDE = ((1_000_000, 100), (100_000, 100)), ((1000, 100_000), (1000, 10_000))


def simulate(kind: str, n_rows: int, n_columns: int) -> tuple[Any, Any, int]:
    """A table whose first columns are the target's causes, the target, and the table's bytes."""
    rng = np.random.default_rng(0)
    if kind == "sparse":
        X = sparse.random_array((n_rows, n_columns), density=0.02, format="csc", rng=rng)
        y = 5 * X[:, :CAUSES].sum(axis=1) + 0.5 * rng.normal(size=n_rows)
        return X, y, X.data.nbytes + X.indices.nbytes + X.indptr.nbytes
    if kind == "categories":
        codes = rng.integers(4, size=(n_columns, n_rows), dtype=np.int8)
        y = 2 * (codes[:CAUSES] % 2).sum(axis=0) + rng.logistic(size=n_rows) > CAUSES
        dtype = pd.CategoricalDtype(list("abcd"))
        columns = [pd.Categorical.from_codes(own, dtype=dtype) for own in codes]
        return pd.DataFrame(dict(enumerate(columns)), copy=False), y, codes.nbytes
    X = rng.standard_normal((n_rows, n_columns))
    y = X[:, :CAUSES] @ np.linspace(0.5, 1, CAUSES) + rng.normal(size=n_rows)
    X[:, CAUSES : CAUSES + 4] += X[:, :4]
    return X, y, X.nbytes


def blanket(call: str, data: Any, target: Any, n_jobs: int) -> list[Any]:
    found = getattr(featroles, call)(data, target, n_jobs=n_jobs)
    return found if call == "markov_blanket" else found.blanket


def warm_up(call: str, kind: str) -> None:
    blanket(call, *simulate(kind, 2000, 1100)[:2], 1)


def in_memory(call: str, kind: str, shape: tuple[int, int]) -> tuple[list[Any], float, int]:
    warm_up(call, kind)
    X, y, size = simulate(kind, *shape)
    return *timed(lambda: blanket(call, X, y, 1)), size


def on_disk(call: str, path: Path, target: Path) -> tuple[list[Any], float]:
    warm_up(call, "numbers")
    return timed(lambda: blanket(call, path, target, 1))


def by_the_clock(call: str, shape: tuple[int, int]) -> tuple[float, float, bool]:
    warm_up(call, "numbers")
    X, y, _ = simulate("numbers", *shape)
    seconds, found = {1: np.inf, 2: np.inf}, []
    for n_jobs in (1, 2, 1, 2):
        start = time.perf_counter()
        found.append(blanket(call, X, y, n_jobs))
        seconds[n_jobs] = min(seconds[n_jobs], time.perf_counter() - start)
    return seconds[1], seconds[2], all(own == found[0] for own in found)


def write_files(folder: Path, shape: tuple[int, int]) -> dict[str, Path]:
    X, y, _ = simulate("numbers", *shape)
    np.save(folder / "y.npy", y)
    np.save(folder / "c.npy", X)
    np.save(folder / "f.npy", np.asfortranarray(X))
    (folder / "parts").mkdir()
    for k, part in enumerate(np.array_split(X, 1 + shape[0] // 250_000)):
        frame = pd.DataFrame(part).rename(columns=str)
        frame.to_parquet(folder / "parts" / f"{k}.parquet", use_dictionary=False)
    names = {".npy, C order": "c.npy", ".npy, Fortran order": "f.npy", "Parquet folder": "parts"}
    return {label: folder / name for label, name in names.items()}


def case(call: str, kind: str, shape: tuple[int, int]) -> dict[str, Any]:
    return {"call": call, "table": f"{shape[0]:,} x {shape[1]:,}, {kind}"}


def score(found: list[Any]) -> str:
    right = sum(int(name) < CAUSES for name in found)
    return f"{right} of {CAUSES}, {len(found) - right} false"


def growth(call: str, kind: str, large: tuple[int, int], small: tuple[int, int]) -> dict[str, Any]:
    (_, before, _), _ = in_fresh_process(in_memory, call, kind, small)
    (found, after, size), peak = in_fresh_process(in_memory, call, kind, large)
    return case(call, kind, large) | {
        "CPU s": after,
        "a tenth of it": before,
        "ratio": after / before,
        "peak MB": round(peak),
        "2 x data + 500": round(2 * size / MB + 500),
        "blanket": score(found),
    }


def run(quick: bool) -> None:
    pairs = [TALL, WIDE]
    if quick:
        pairs = [((100_000, 100), (10_000, 100)), ((1000, 10_000), (1000, 1000))]
    kinds = ("numbers", "categories", "sparse")
    print_table(
        "Ten times the rows or columns (simulated)",
        [growth(call, kind, *pair) for kind in kinds for pair in pairs for call in CALLS],
    )

    rows = []
    for shape in [(10_000, 3000)] if quick else [(250_000, 1000), WIDE[0]]:
        with tempfile.TemporaryDirectory() as folder:
            for kind, path in write_files(Path(folder), shape).items():
                (found, seconds), peak = in_fresh_process(
                    on_disk, "analyse", path, Path(folder) / "y.npy"
                )
                figures = {"data MB": round(8 * shape[0] * shape[1] / MB), "peak MB": round(peak)}
                figures |= {"CPU s": seconds, "blanket": score(found)}
                rows.append(case("analyse", kind, shape) | figures)
    print_table("Tables on disk (simulated)", rows)

    rows = []
    for shape in [large for large, _ in pairs] + [(20_000, 5000)] * (not quick):
        for call in CALLS:
            (one, two, is_same), _ = in_fresh_process(by_the_clock, call, shape)
            figures = {"1 thread, s": one, "2 threads, s": two, "gain": one / two}
            rows.append(case(call, "numbers", shape) | figures | {"same blanket": is_same})
    print_table("Two threads, by the clock (simulated; needs an idle machine)", rows)
