"""Arrays that live in files, used without keeping their pages in the process's memory."""

import mmap
import os
import tempfile
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featroles.errors import InputError


def mapping_of(array: NDArray[Any]) -> mmap.mmap | None:
    """The map that holds `array`, if the file has all its contents.

    A copy-on-write map does not count: releasing its pages would undo the caller's changes.
    """
    while isinstance(array.base, np.ndarray):
        array = array.base
    is_shared = isinstance(array, np.memmap) and array.mode != "c"
    return array.base if is_shared and isinstance(array.base, mmap.mmap) else None


def release(array: NDArray[Any]) -> None:
    """Hand a mapped array's pages back to the system's file cache. Other arrays are left alone."""
    if hasattr(mmap, "MADV_DONTNEED") and (mapping := mapping_of(array)) is not None:
        mapping.madvise(mmap.MADV_DONTNEED)


def scratch_array(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """An array in a nameless temporary file, which goes when the array does."""
    size = prod(shape) * np.dtype(dtype).itemsize
    try:
        with tempfile.TemporaryFile() as file:
            if hasattr(os, "posix_fallocate"):
                # A full disk is an error here, but a crash when a mapped page is first written.
                os.posix_fallocate(file.fileno(), 0, size)
            return np.asarray(np.memmap(file, dtype=dtype, mode="w+", shape=shape))
    except OSError as error:
        raise InputError(
            f"A table this large needs {size / 2**20:,.0f} MB of temporary space in "
            f"{tempfile.gettempdir()} ({error.strerror}). Set TMPDIR to a folder that has room."
        ) from error
