"""Wilks' test between blocks of columns: the linear test for mixed and gappy tables."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from featroles.arrays import Floats, Ints, Positions
from featroles.independence.correlations import Correlations
from featroles.independence.fisher_z import gaussian_bic
from featroles.independence.level_sets import FEW_GAPS
from featroles.kernels.partial_correlation import wilks_scan

# Bytes of downdated correlations that are kept for conditioning sets with gaps.
_KEPT_BYTES = 50_000_000


class Wilks:
    """The likelihood-ratio test of partial canonical correlations, with Bartlett's correction.

    Variable v is the columns ``starts[v]:starts[v + 1]``, of which at most one is non-zero in any
    row. Treating indicators as Gaussian follows Andrews, Ramsey and Cooper (2019). `gaps` lists the
    rows in which a variable is unknown; a test that is given the variable leaves them out.
    """

    def __init__(self, correlations: Correlations, starts: Ints, gaps: Mapping[int, Ints]) -> None:
        self.n_variables = len(starts) - 1
        self.has_score = all(len(rows) <= FEW_GAPS * correlations.n_rows for rows in gaps.values())
        self.correlations = correlations
        self.starts = starts
        self.widths = np.diff(starts)
        self.gaps = gaps
        self._known: dict[frozenset[int], Correlations] = {}

    def without_rows(self, rows: Ints) -> Self:
        """The test on all rows but these, by a downdate of the shared cross-products."""
        return type(self)(self.correlations.without_rows(rows), self.starts, self.gaps)

    def scan(self, target: int, given: Positions, candidates: Positions) -> Floats:
        correlations = self._where_known(given)
        variables = np.concatenate([given, [target], candidates]).astype(np.int64)
        widths = self.widths[variables]
        columns = self.columns_of(variables)
        n_given = int(widths[: len(given)].sum())
        n_fixed = n_given + int(widths[len(given)])
        cross = correlations.block(columns[:n_fixed], columns)
        widths = widths[len(given) + 1 :]
        own = correlations.disjoint_blocks(columns[n_fixed:], widths)
        log_p = np.full(len(widths), np.nan)
        wilks_scan(cross, own, widths, n_given, correlations.n_rows, log_p)
        return log_p

    def family_score(self, child: int, parents: Positions) -> float:
        columns = self.columns_of(np.array([*parents, child]))
        return gaussian_bic(self.correlations, columns, len(columns) - int(self.widths[child]))

    def columns_of(self, variables: Ints) -> Ints:
        widths = self.widths[variables]
        ends = widths.cumsum()
        return np.arange(ends[-1]) + (self.starts[variables + 1] - ends).repeat(widths)

    def _where_known(self, given: Positions) -> Correlations:
        gappy = frozenset(v for v in given if v in self.gaps)
        if not gappy:
            return self.correlations
        if (found := self._known.get(gappy)) is None:
            found = self.correlations.without_rows(np.concatenate([self.gaps[v] for v in gappy]))
            whole = self.correlations
            if 8 * whole.n_columns * whole.n_rows * len(self._known) > _KEPT_BYTES:
                self._known.clear()
            self._known[gappy] = found
        return found
