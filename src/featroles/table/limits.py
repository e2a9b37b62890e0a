"""The largest input that is accepted. Each limit is far above real use."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featroles.errors import InputError
from featroles.findings import Name
from featroles.table.mapped import release

MAX_ROWS = 50_000_000
MAX_COLUMNS = 2_000_000
MAX_CLASSES = 200
MAX_LEVELS = 10_000
# Sums of squares of products of such numbers still fit in a float64.
MAX_MAGNITUDE = 1e60
MAX_UNPACKED_BYTES = 4 * 2**30
# A file that unpacks to more than SMALL_BYTES may be at most MAX_PACKING times its packed size.
MAX_PACKING = 500
SMALL_BYTES = 256 * 2**20
# A sheet is loaded as the whole rectangle up to its last cell.
MAX_SHEET_CELLS = 200_000_000

_CHECKED_AT_ONCE = 2**18


def check_shape(n_rows: int, n_columns: int) -> None:
    if n_rows > MAX_ROWS:
        raise InputError(
            f"The table has {n_rows:,} rows; the limit is {MAX_ROWS:,}. Use a random sample."
        )
    if n_columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}. Drop some first."
        )


def check_unpacked(unpacked: int, packed: int) -> None:
    limit = min(MAX_UNPACKED_BYTES, max(SMALL_BYTES, MAX_PACKING * packed))
    if unpacked > limit:
        raise InputError(
            f"The file's contents are over the limit of {limit / 2**20:,.0f} MB. "
            "Save the table as Parquet or .npy, which are read in blocks."
        )


def check_finite(matrix: NDArray[Any], names: Sequence[Name]) -> None:
    """Refuse infinite and absurdly large values in a matrix of shape (n_rows, len(names))."""
    if matrix.dtype.kind != "f" or matrix.size == 0:
        return
    stored = matrix.T if matrix.strides[0] < matrix.strides[1] else matrix
    step = max(1, _CHECKED_AT_ONCE // stored.shape[1])
    for start in range(0, len(stored), step):
        block = stored[start : start + step]
        found = first_too_large(block)
        release(matrix)
        if found is not None:
            i, j = divmod(found, block.shape[1])
            raise too_large(names[j if stored is matrix else start + i], block[i, j])


def first_too_large(values: NDArray[Any]) -> int | None:
    """The flat position of the first value that is infinite or past `MAX_MAGNITUDE`."""
    if values.flags.c_contiguous:
        # One BLAS pass clears the usual block, which has no gaps.
        with np.errstate(all="ignore"):
            if float(np.vdot(values, values)) < MAX_MAGNITUDE**2:
                return None
    large = np.abs(values) > np.float64(MAX_MAGNITUDE)
    return int(large.argmax()) if large.any() else None


def too_large(name: Name, value: float) -> InputError:
    if np.isinf(value):
        return InputError(
            f"Column {name!r} has infinite values, so its variance is undefined. "
            "Replace them, leave those cells empty, or drop the column."
        )
    return InputError(
        f"Column {name!r} holds {value:.3g}; the limit is {MAX_MAGNITUDE:.0e}. "
        "Rescale the column, or leave the cell empty if the number stands for a gap."
    )
