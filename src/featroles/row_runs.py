"""Algebra on arrays of shape (terms, rows), a run of rows at a time.

A run stays in the cache and needs no large temporary, and runs go to the threads of
`parallel.using_threads`. Their bounds are fixed, so sums keep one order at any thread count.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from featroles.arrays import Floats
from featroles.parallel import on_threads

RUN_ROWS = 16_384


def is_long(n_rows: int) -> bool:
    """Whether there are rows enough to be worth cutting into runs."""
    return n_rows > 2 * RUN_ROWS


def over_rows[T](function: Callable[[slice], T], n_rows: int) -> list[T]:
    """`function` of each run of rows, in order."""
    if not is_long(n_rows):
        return [function(slice(0, n_rows))]
    starts = range(0, n_rows, RUN_ROWS)
    return on_threads(function, [slice(at, min(at + RUN_ROWS, n_rows)) for at in starts])


def summed(function: Callable[[slice], Any], n_rows: int) -> Any:
    """The sum of `function` over the runs of rows."""
    first, *rest = over_rows(function, n_rows)
    return sum(rest, first)


def cross(left: Floats, right: Floats, weights: Floats | None = None) -> Floats:
    """``left @ diag(weights) @ right.T``. `left` may be a single term."""

    def product(rows: slice) -> Floats:
        part = left[..., rows] if weights is None else left[..., rows] * weights[rows]
        return part @ right[:, rows].T

    return summed(product, right.shape[1])


def remainder(terms: Floats, coefficients: Floats, design: Floats) -> Floats:
    """``terms - coefficients @ design``."""
    out = np.empty(terms.shape)

    def subtract(rows: slice) -> None:
        fitted = np.matmul(coefficients, design[:, rows], out=out[..., rows])
        np.subtract(terms[..., rows], fitted, out=fitted)

    over_rows(subtract, design.shape[1])
    return out


def stacked(blocks: Sequence[Floats], dtype: Any = np.float64) -> Floats:
    """The blocks one below another. A single block is not copied."""
    if len(blocks) == 1:
        return blocks[0].astype(dtype, copy=False)
    out = np.empty((sum(map(len, blocks)), blocks[0].shape[1]), dtype)
    over_rows(
        lambda rows: np.concatenate([block[:, rows] for block in blocks], out=out[:, rows]),
        out.shape[1],
    )
    return out
