"""Fisher's z test of partial correlation."""

import math

import numpy as np

from featroles.arrays import Floats, Ints, Positions
from featroles.independence.compiled import NO_VARIABLES, untested
from featroles.independence.correlations import Correlations
from featroles.kernels.partial_correlation import log_determinant, separate_correlations


class FisherZ:
    """sqrt(n - |given| - 3) atanh(partial correlation), with the linear-Gaussian BIC score.

    It sees linear dependence only. Given variables that are collinear count once.
    """

    has_score = True

    def __init__(self, correlations: Correlations) -> None:
        self.n_variables = correlations.n_columns
        self._correlations = correlations

    def without_rows(self, rows: Ints) -> FisherZ:
        """The test on all rows but these, by a downdate of the shared cross-products."""
        return FisherZ(self._correlations.without_rows(rows))

    def scan(self, target: int, given: Positions, candidates: Positions) -> Floats:
        given, candidates = np.array(given, np.int64), np.array(candidates, np.int64)
        return self.separate(target, given, NO_VARIABLES, range(1), candidates, 0.0)[0]

    def separate(
        self, target: int, given: Ints, pool: Ints, sizes: range, candidates: Ints, log_alpha: float
    ) -> tuple[Floats, Ints]:
        found = untested(len(candidates), sizes)
        columns = np.concatenate([[target], given, pool, candidates])
        block = self._correlations.block(columns[: len(columns) - len(candidates)], columns)
        n_rows = self._correlations.n_rows
        separate_correlations(
            block, n_rows, len(given), pool, sizes.start, candidates, log_alpha, *found
        )
        return found

    def family_score(self, child: int, parents: Positions) -> float:
        return gaussian_bic(self._correlations, np.array([*parents, child]), len(parents))


def gaussian_bic(correlations: Correlations, columns: Ints, n_parents: int) -> float:
    """BIC of the regression of the other `columns` on the first `n_parents`, up to a constant."""
    log_spread = log_determinant(correlations.block(columns, columns), n_parents)
    n_rows = correlations.n_rows
    return -0.5 * (n_rows * log_spread + n_parents * (len(columns) - n_parents) * math.log(n_rows))
