"""Cawley's (2008) five ways to select features, on all rows or on any resample of them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from featroles.analysis.options import check_choice, check_count, check_share
from featroles.analysis.strategy_names import STRATEGIES
from featroles.arrays import Ints
from featroles.independence.classical import ClassicalTest, classical_test
from featroles.independence.filled_wilks import FilledWilks
from featroles.independence.fisher_z import FisherZ
from featroles.independence.g_squared import GSquared
from featroles.independence.wilks import Wilks
from featroles.learners.blogreg import fit_blogreg
from featroles.learners.design import Matrix
from featroles.learners.encoding import Encoding
from featroles.learners.picked import LARGE_CELLS, Picked
from featroles.search.hiton import hiton_mb, hiton_pc
from featroles.search.mmhc import mmhc
from featroles.search.pc import pc
from featroles.table.dataset import Dataset

_CAUSAL = frozenset(STRATEGIES[2:])
_ORIENTED = frozenset(STRATEGIES[3:])
# The level of each test, and the most columns that chance may take through the first of them.
ALPHA, CHANCE_COLUMNS = 0.05, 50
# The search costs about the number of neighbours to the power of the conditioning sets' size, so
# sets of 2 and of 3 are tried only up to this many neighbours. A test of categories costs the most.
MOST_NEIGHBOURS = {FisherZ: (400, 100), GSquared: (150, 50), FilledWilks: (60, 15)}
# MMHC scores a table over all of a node's parents, which is hopeless past this many.
MOST_FOR_MMHC = 50
# BLogReg's passes over a matrix with fewer non-zero cells than this are quicker in sparse form.
_SPARSE_DENSITY = 0.25

NO_ROWS = np.empty(0, dtype=np.intp)


class Selection:
    """What the strategies share across resamples: the encoded matrix, and the test's counts.

    Give it the features in name order, so that ties are broken by name.
    """

    def __init__(
        self,
        dataset: Dataset,
        strategies: Sequence[str],
        alpha: float | None = None,
        max_size: int | None = None,
    ) -> None:
        for strategy in strategies or [""]:
            check_choice("strategy", strategy, STRATEGIES)
        check_share("alpha", ALPHA if alpha is None else alpha, ALPHA)
        check_count("max_size", max_size)
        self.dataset, self.strategies = dataset, tuple(dict.fromkeys(strategies))
        self._target, self._n_columns = dataset.target, dataset.features.n_columns
        self._alpha = alpha or min(ALPHA, CHANCE_COLUMNS / dataset.features.n_columns)
        self._max_size = max_size
        if _CAUSAL.intersection(strategies):
            test = classical_test(dataset.features, dataset.target)
            self._test = FilledWilks.like(test) if isinstance(test, Wilks) else test
        if "non-causal" in strategies:
            self._matrix = _quickest_form(self.matrix)

    def __getstate__(self) -> dict[str, Any]:
        """A worker gets the encoded matrix and the test, and has no use for the table."""
        return {name: value for name, value in vars(self).items() if name != "dataset"}

    @cached_property
    def encoding(self) -> Encoding:
        return Encoding.of(self.dataset.features)

    @cached_property
    def matrix(self) -> Matrix:
        return self.encoding.matrix(self.dataset.features)

    def select(self, held: Ints = NO_ROWS) -> dict[str, Ints]:
        """Each strategy's columns, ascending, as chosen without the rows `held`."""
        found: dict[str, Ints] = {"none": np.arange(self._n_columns)}
        if "non-causal" in self.strategies:
            found["non-causal"] = self._sparse_logistic(held)
        if _CAUSAL.intersection(self.strategies):
            found |= self._causal(held)
        return {strategy: found[strategy] for strategy in self.strategies}

    def _sparse_logistic(self, held: Ints) -> Ints:
        target = self._target
        kept = np.delete(np.arange(len(target.values)), held)
        values = target.values[kept]
        labels = _halves(values) if target.classes is None else values.astype(np.intp)
        if labels.min() == labels.max() or not self._matrix.shape[1]:
            return NO_ROWS
        matrix = submatrix(self._matrix, kept) if len(held) else self._matrix
        return np.unique(self.encoding.owners[fit_blogreg(matrix, labels).selected])

    def _causal(self, held: Ints) -> dict[str, Ints]:
        test = self._test.without_rows(held) if len(held) else self._test
        target, alpha = self._n_columns, self._alpha
        max_size = _depth(test, target, alpha) if self._max_size is None else self._max_size
        # The symmetry check trades true neighbours for a shorter list, a loss to a predictor.
        found = hiton_mb(test, target, alpha, max_size=max_size, symmetry=False)
        members = found.members
        blanket = np.array(members, dtype=np.intp)
        if not _ORIENTED.intersection(self.strategies):
            return {"blanket": blanket}
        can_score = isinstance(test, GSquared) and len(found.parents_and_children) <= MOST_FOR_MMHC
        search = mmhc if can_score else pc
        marks = search(test, alpha, max_size=max_size, variables=[*members, target])
        inward, outward = marks[:-1, -1], marks[-1, :-1]
        return {
            "blanket": blanket,
            "causes+effects": blanket[inward | outward],
            "causes": blanket[inward & ~outward],
        }


def submatrix(matrix: Matrix, rows: Ints, columns: Ints | None = None) -> Matrix:
    """Some rows and columns, gathered along whichever axis is contiguous, unless too many."""
    picked = np.arange(matrix.shape[1]) if columns is None else columns
    if not sparse.issparse(matrix):
        if len(rows) * len(picked) * matrix.itemsize > 8 * LARGE_CELLS:
            return Picked(matrix, rows, picked)
        if len(matrix) * len(picked) > LARGE_CELLS and len(picked) < matrix.shape[1]:
            return np.asarray(Picked(matrix, rows, picked))
    if columns is not None and len(columns) < matrix.shape[1]:
        matrix = matrix[:, columns]
    if sparse.issparse(matrix) or not matrix.flags.f_contiguous:
        return matrix[rows]
    return matrix.T.take(rows, axis=1).T


def _depth(test: ClassicalTest, target: int, alpha: float) -> int:
    """3, unless a shallower search leaves too many neighbours to afford the next size."""
    most = MOST_NEIGHBOURS[type(test)]
    for size, limit in enumerate(most, 1):
        near = hiton_pc(test, target, alpha, max_size=size, symmetry=False)
        # The neighbours' own searches, for spouses, are many and may be the dearer part.
        theirs = [len(hiton_pc(test, v, alpha, max_size=size, symmetry=False)) for v in near[:2]]
        count = max([len(near), *theirs])
        if count > limit:
            return size
        if count <= most[-1]:
            break
    return 3


def _halves(values: Any) -> Ints:
    """A continuous target as the classes low and high; equal values stay together."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (2 * (counts.cumsum() - counts / 2) // len(values)).astype(np.intp)[places]


def _quickest_form(matrix: Matrix) -> Matrix:
    if sparse.issparse(matrix):
        return matrix
    is_thin = matrix.shape[1] > 256 and np.count_nonzero(matrix) < _SPARSE_DENSITY * matrix.size
    return sparse.csc_array(matrix, dtype=np.float64) if is_thin else matrix
