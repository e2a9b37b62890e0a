"""Columns as bit sets: packing them, and counting with them.

Row r is bit ``r % 64`` of word ``r // 64``. Sets are padded with zeros to whole vectors. Inside
other kernels, count with `featroles.kernels.vectors.count_both`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from featroles.arrays import Bools, Ints
from featroles.kernels.jit import kernel
from featroles.kernels.vectors import LANES, count_both, equal_word, lowest_bit, popcount

Bits = NDArray[np.uint64]

# Columns packed together from a row-major matrix: their work area stays in the cache.
_TILE = 8192


def empty_sets(count: int, n_rows: int) -> Bits:
    """`count` bit sets with no bit set, aligned so that no vector straddles two cache lines."""
    n_words = -(-n_rows // (64 * LANES)) * LANES
    buffer = np.zeros(count * n_words + LANES, dtype=np.uint64)
    start = -buffer.ctypes.data // 8 % LANES
    return buffer[start : start + count * n_words].reshape(count, n_words)


def pack_flags(flags: Bools) -> Bits:
    """The bit sets of a boolean array of shape (count, n_rows)."""
    sets = empty_sets(*flags.shape)
    packed = np.packbits(flags, axis=1, bitorder="little")
    sets.view(np.uint8)[:, : packed.shape[1]] = packed
    return sets


def pack_binary(matrix: Any) -> tuple[Bits, Bools]:
    """Each column's set of ones, and whether the column holds nothing but 0 and 1.

    `matrix` has shape (n_rows, n_columns): a real array in any order, or a SciPy CSC array.
    """
    n_rows, n_columns = matrix.shape
    sets = empty_sets(n_columns, n_rows)
    other = np.zeros(n_columns, dtype=np.uint8)
    if not isinstance(matrix, np.ndarray):
        _pack_sparse(matrix.indptr, matrix.indices, kernel_view(matrix.data), sets, other)
    elif matrix.flags.f_contiguous:
        _pack_columns(kernel_view(matrix.T), sets, other)
    else:
        # A strided view is made contiguous a bounded run of rows at a time.
        step = n_rows if matrix.flags.c_contiguous else 64 * max(1, 2**15 // n_columns)
        for start in range(0, n_rows, step):
            _pack_rows(kernel_view(matrix[start : start + step]), start // 64, sets, other)
    return sets, other == 0


def kernel_view(values: NDArray[Any]) -> NDArray[Any]:
    """`values` as a read-only C array in one of few dtypes, so that few versions get compiled.

    Integers become unsigned, which keeps 0, 1 and equality.
    """
    if not values.dtype.isnative or values.dtype.char in "eg":
        values = values.astype(np.float64)
    values = np.ascontiguousarray(values)
    view = values.view(values.dtype if values.dtype.kind == "f" else f"u{values.itemsize}")
    view.flags.writeable = False
    return view


@kernel
def _pack_rows(matrix: NDArray[Any], first_word: int, sets: Bits, other: Ints) -> None:
    n_rows, n_columns = matrix.shape
    octet = np.empty(_TILE, np.uint8)
    words = np.empty((LANES, _TILE), np.uint64)
    for left in range(0, n_columns, _TILE):
        width = min(_TILE, n_columns - left)
        flags = other[left : left + width]
        for top in range(0, n_rows, 64 * LANES):
            bottom = min(top + 64 * LANES, n_rows)
            for first in range(top, bottom, 8):
                for j in range(width):
                    octet[j] = 0
                for row in range(first, min(first + 8, bottom)):
                    values = matrix[row, left : left + width]
                    bit = np.uint8(1 << (row - first))
                    for j in range(width):
                        one = values[j] == 1
                        octet[j] |= bit if one else np.uint8(0)
                        flags[j] |= np.uint8((values[j] != 0) & (not one))
                lane = words[(first - top) // 64]
                shift = np.uint64(first % 64)
                kept = ~np.uint64(0) if shift else np.uint64(0)
                for j in range(width):
                    lane[j] = (lane[j] & kept) | (np.uint64(octet[j]) << shift)
            for j in range(width):
                for k in range((bottom - top + 63) // 64):
                    sets[left + j, first_word + top // 64 + k] = words[k, j]


@kernel
def _pack_columns(columns: NDArray[Any], sets: Bits, other: Ints) -> None:
    n_rows = columns.shape[1]
    for j in range(len(columns)):
        valid = ~np.uint64(0)
        for word in range(n_rows // 64):
            ones = equal_word(columns, j, 64 * word, 1)
            valid &= ones | equal_word(columns, j, 64 * word, 0)
            sets[j, word] = ones
        other[j] = popcount(valid) < 64
        for row in range(n_rows - n_rows % 64, n_rows):
            if columns[j, row] == 1:
                sets[j, row // 64] |= np.uint64(1) << np.uint64(row % 64)
            elif columns[j, row] != 0:
                other[j] = 1


@kernel
def _pack_sparse(starts: Ints, rows: Ints, values: NDArray[Any], sets: Bits, other: Ints) -> None:
    for j in range(len(sets)):
        for k in range(starts[j], starts[j + 1]):
            if values[k] == 1:
                sets[j, rows[k] >> 6] |= np.uint64(1) << np.uint64(rows[k] & 63)
            elif values[k] != 0:
                other[j] = 1


@kernel
def pack_levels(
    columns: NDArray[Any], limits: Ints, work: Bits, planes: Bits, counts: Ints, gaps: Ints
) -> int:
    """Write one set per distinct value of each of the `columns` (n_columns, n_rows) to `planes`.

    The commonest value gets no set, and the set of NaN comes last. `counts` receives the number of
    sets of each column and `gaps` its number of NaN. `work` has ``max(limits) + 2`` sets. Returns
    the number of columns done: it stops at the first with more distinct numbers than its limit.
    """
    n_rows = columns.shape[1]
    n_words = (n_rows + 63) // 64
    left = len(work) - 1
    used = 0
    for j in range(len(columns)):
        for word in range(n_words):
            work[left, word] = ~np.uint64(0) >> np.uint64(max(0, 64 * word + 64 - n_rows))
        n_levels, commonest, largest, gap_level = 0, 0, 0, -1
        for first in range(n_words):
            while work[left, first]:
                value = columns[j, 64 * first + lowest_bit(work[left, first])]
                if value != value:
                    gap_level = n_levels
                elif n_levels - (gap_level >= 0) == limits[j]:
                    return j
                size = 0
                for word in range(n_words):
                    if word < n_rows // 64:
                        found = equal_word(columns, j, 64 * word, value)
                    else:
                        found = np.uint64(0)
                        for k in range(n_rows % 64):
                            cell = columns[j, 64 * word + k]
                            if cell == value or (cell != cell and value != value):
                                found |= np.uint64(1) << np.uint64(k)
                    work[n_levels, word] = found
                    work[left, word] &= ~found
                    size += popcount(found)
                if gap_level == n_levels:
                    gaps[j] = size
                elif size > largest:
                    commonest, largest = n_levels, size
                n_levels += 1
        counts[j] = n_levels - 1
        for k in range(n_levels):
            level = (gap_level + 1 + k) % n_levels
            if level != commonest:
                for word in range(n_words):
                    planes[used, word] = work[level, word]
                used += 1
    return len(columns)


@kernel
def cross_counts(left: Bits, chosen: Ints, right: Bits) -> Ints:
    """``counts[i, k]``: the number of rows in both ``left[chosen[i]]`` and ``right[k]``."""
    counts = np.empty((len(chosen), len(right)), np.int64)
    for i in range(len(chosen)):
        for k in range(len(right)):
            counts[i, k] = count_both(left, chosen[i], right, k)
    return counts
