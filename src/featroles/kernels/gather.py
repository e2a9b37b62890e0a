"""Columns out of a row-major matrix, where NumPy would fetch a cache line for every cell."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from featroles.arrays import Floats, Ints
from featroles.kernels.jit import kernel

_ROWS_AT_ONCE = 32


@kernel
def gather_columns(
    matrix: NDArray[Any], rows: Ints, columns: Ints, start: int, stop: int, out: Floats
) -> None:
    """``out[k, i] = matrix[rows[i], columns[k]]`` for i from `start` to `stop`. Not checked."""
    for first in range(start, stop, _ROWS_AT_ONCE):
        own = rows[first : min(first + _ROWS_AT_ONCE, stop)]
        for k in range(len(columns)):
            j, line = np.uint64(columns[k]), out[k, first:]
            for i in range(len(own)):
                line[i] = matrix[np.uint64(own[i]), j]
