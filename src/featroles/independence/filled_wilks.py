"""Wilks' test on a table as a linear predictor sees it, with its gaps filled."""

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.independence.compiled import untested
from featroles.independence.wilks import Wilks
from featroles.kernels.wilks_subsets import separate_blocks


class FilledWilks(Wilks):
    """A gap is a level of its variable even when that variable is given, so no rows are dropped.

    That asks what a column adds to a predictor that has the same gaps. All tests then share one
    correlation matrix, and the loop over conditioning sets is compiled.
    """

    @classmethod
    def like(cls, test: Wilks) -> FilledWilks:
        return cls(test.correlations, test.starts, {})

    def separate(
        self, target: int, given: Ints, pool: Ints, sizes: range, candidates: Ints, log_alpha: float
    ) -> tuple[Floats, Ints]:
        found = untested(len(candidates), sizes)
        variables = np.concatenate([given, [target], pool, candidates])
        columns, widths = self.columns_of(variables), self.widths[variables]
        starts = np.concatenate([[0], widths.cumsum()])
        correlations = self.correlations
        block = correlations.block(columns[: starts[len(variables) - len(candidates)]], columns)
        data = block, correlations.disjoint_blocks(columns, widths), starts, correlations.n_rows
        separate_blocks(*data, len(given), pool, sizes.start, candidates, log_alpha, *found)
        return found
