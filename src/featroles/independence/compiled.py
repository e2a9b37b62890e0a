"""The arguments that every loop over conditioning sets starts from."""

import numpy as np

from featroles.arrays import Floats, Ints

NO_VARIABLES = np.empty(0, dtype=np.int64)


def untested(n_candidates: int, sizes: range) -> tuple[Floats, Ints]:
    """The log p-values and subsets of candidates that no test has reached yet."""
    log_p, subsets = np.empty(n_candidates), np.empty((n_candidates, sizes.stop - 1), np.int64)
    log_p.fill(np.nan)
    subsets.fill(-1)
    return log_p, subsets
