"""What the tests with a compiled loop over conditioning sets share."""

from abc import ABC, abstractmethod

import numpy as np

from featroles.arrays import Floats, Ints, Positions

NO_VARIABLES = np.empty(0, dtype=np.int64)


class CompiledTest(ABC):
    """A `SubsetTest` whose `scan` is a search of the empty pool."""

    @abstractmethod
    def separate(
        self, target: int, given: Ints, pool: Ints, sizes: range, candidates: Ints, log_alpha: float
    ) -> tuple[Floats, Ints]: ...

    def scan(self, target: int, given: Positions, candidates: Positions) -> Floats:
        given, candidates = (np.array(v, dtype=np.int64) for v in (given, candidates))
        return self.separate(int(target), given, NO_VARIABLES, range(1), candidates, 0.0)[0]


def untested(n_candidates: int, sizes: range) -> tuple[Floats, Ints]:
    """The log p-values and subsets of candidates that no test has reached yet."""
    log_p, subsets = np.empty(n_candidates), np.empty((n_candidates, sizes.stop - 1), np.int64)
    log_p.fill(np.nan)
    subsets.fill(-1)
    return log_p, subsets
