"""The bit-set kernels beside this machine's memory bandwidth, and their instructions."""

import re
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from benchmarks.harness import print_table, timed
from featroles.independence.classical import classical_test
from featroles.kernels import bits, contingency
from featroles.table.prepare import as_table

N_ROWS, N_COLUMNS = 12_000, 5000


def fastest(work: Callable[[], Any]) -> float:
    return min(timed(work)[1] for _ in range(7))


def vector_instructions(kernel: Any, pattern: str) -> str:
    """The instructions on vector registers, matching `pattern`, in a fresh compilation."""
    # Code loaded from the disk cache cannot be inspected.
    options = {key: kernel.targetoptions[key] for key in ("fastmath", "error_model")}
    fresh = numba.njit(kernel.signatures[0], **options)(kernel.py_func)
    assembly = fresh.inspect_asm(fresh.signatures[0])
    found = re.findall(rf"^\s+({pattern})\s.*?([xyz]mm|v\d+\.)", assembly, re.MULTILINE)
    return ", ".join(sorted({f"{name} ({register})" for name, register in found})) or "none"


def run(quick: bool) -> None:
    n_columns = N_COLUMNS // 5 if quick else N_COLUMNS
    rng = np.random.default_rng(0)
    binary = rng.integers(0, 2, (N_ROWS, n_columns), dtype=np.uint8)
    forms = {
        "uint8, by rows": binary,
        "uint8, by columns": np.asfortranarray(binary),
        "float64, by rows": binary.astype(np.float64),
        "float64, by columns": np.asfortranarray(binary).astype(np.float64),
    }
    rows = []

    def add(name: str, work: Callable[[], Any], n_bytes: int, data: np.ndarray) -> None:
        words = data.ravel(order="K").view(np.uint64)
        seconds, plain = fastest(work), fastest(words.max)
        speeds = {"GB/s": n_bytes / seconds / 1e9, "plain read, GB/s": data.nbytes / plain / 1e9}
        rows.append({"work": name, "MB": data.nbytes / 1e6, "ms": 1000 * seconds} | speeds)

    for name, matrix in forms.items():
        add(f"pack {name}", lambda m=matrix: bits.pack_binary(m), matrix.nbytes, matrix)
    sets, _ = bits.pack_binary(binary)
    add(
        "count one set in all",
        lambda: bits.cross_counts(sets, np.arange(1), sets),
        sets.nbytes,
        sets,
    )
    test = classical_test(as_table(binary))
    for given in ([], [1, 2, 3]):
        name = f"G² of all columns given {len(given)}"
        add(name, lambda g=given: test.scan(0, g, np.arange(4, n_columns)), sets.nbytes, sets)
    print_table(
        f"Binary {N_ROWS} x {n_columns}; a plain read is NumPy's max of the same bytes", rows
    )

    counting, comparing = r"vpopcnt\w*|vpshufb|cnt", r"vp?cmp\w*|vptestn?m\w*|f?cmeq"
    kernels = [
        (bits._pack_rows, comparing),
        (bits._pack_columns, comparing),
        (bits.cross_counts, counting),
        (contingency.separate_counts, counting),
    ]
    print_table(
        "Vector instructions",
        [{"kernel": k.__name__, "found": vector_instructions(k, wanted)} for k, wanted in kernels],
    )
