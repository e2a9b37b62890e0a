"""The G² test of conditional independence for discrete variables."""

from copy import copy

import numpy as np

from featroles.arrays import Floats, Ints, Positions
from featroles.independence.compiled import NO_VARIABLES, untested
from featroles.independence.level_sets import FEW_GAPS, LevelSets
from featroles.kernels.bits import pack_flags
from featroles.kernels.contingency import bdeu, separate_counts

# BDeu's prior counts as this many rows.
PRIOR_ROWS = 1.0


class GSquared:
    """The likelihood-ratio test on contingency tables, with the BDeu score of the same counts.

    Degrees of freedom are adjusted: each stratum adds (levels seen - 1)(levels seen - 1).

    In thin tables G² overstates dependence. `scan`, on whose word variables are admitted, divides
    that out by Williams' (1976) correction. `separate`, on whose word they are removed, does not:
    there the correction lost more true edges than false ones.
    """

    def __init__(self, levels: LevelSets) -> None:
        self.n_variables = len(levels.starts) - 1
        self.has_score = bool(levels.hidden_rows.max() <= FEW_GAPS * levels.n_rows)
        self._levels = levels
        self._hides_rows = levels.hidden_rows > 0
        self._rows = pack_flags(np.ones((1, levels.n_rows), dtype=bool))
        counts = np.arange(levels.n_rows + 1.0)
        self._x_log_x = counts * np.log(np.maximum(counts, 1))

    def without_rows(self, rows: Ints) -> GSquared:
        """The test on all rows but these. It shares the bit sets and differs in one mask."""
        kept = np.ones((1, self._levels.n_rows), dtype=bool)
        kept[0, rows] = False
        test = copy(self)
        test._rows = self._rows & pack_flags(kept)
        return test

    def scan(self, target: int, given: Positions, candidates: Positions) -> Floats:
        given, candidates = np.array(given, np.int64), np.array(candidates, np.int64)
        return self.separate(target, given, NO_VARIABLES, range(1), candidates, 0.0, True)[0]

    def separate(
        self,
        target: int,
        given: Ints,
        pool: Ints,
        sizes: range,
        candidates: Ints,
        log_alpha: float,
        williams: bool = False,
    ) -> tuple[Floats, Ints]:
        found = untested(len(candidates), sizes)
        data = self._levels.planes, self._levels.starts, self._hides_rows, self._rows, self._x_log_x
        separate_counts(
            *data, williams, int(target), given, pool, sizes.start, candidates, log_alpha, *found
        )
        return found

    def family_score(self, child: int, parents: Positions) -> float:
        levels = self._levels
        family = np.array([*parents, child], dtype=np.int64)
        return bdeu(levels.planes, levels.starts, self._rows, levels.n_rows, family, PRIOR_ROWS)
