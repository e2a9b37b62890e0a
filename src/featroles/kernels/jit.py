"""The one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any, cast

import numba

# Reordered sums let loops use vector instructions. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
}


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile on first call, without the GIL, and keep the machine code on disk."""
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:
        # numba refuses to cache when both the install folder and the home folder are read-only.
        return cast(F, numba.njit(**_OPTIONS)(function))
