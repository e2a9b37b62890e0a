"""Functions that only kernels call."""

from collections.abc import Callable
from typing import Any, cast

from numba.extending import register_jitable

from featroles.kernels.jit import _OPTIONS


def inner[F: Callable[..., Any]](function: F) -> F:
    """Compile into the calling kernel, with no reference counting; it must allocate nothing.

    Counting references to array arguments costs several times a hash-table look-up.
    """
    options = {name: _OPTIONS[name] for name in ("error_model", "fastmath")}
    return cast(F, register_jitable(_nrt=False, **options)(function))
