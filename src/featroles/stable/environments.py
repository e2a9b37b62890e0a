"""What labelled rows from several environments say of each graph and each effect."""

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.stable.additive import Columns, Fits
from featroles.stable.changes import ALPHA, LEAST_SIZE, spread_rows
from featroles.stable.graphs import TARGET, Graph
from featroles.stable.invariance import compare

# The largest environments are each compared with the rest, if they have rows enough.
MOST_COMPARED, LEAST_ROWS = 8, 15
# The usual number of mechanisms that are tested, over which the level is shared.
N_TESTED = 10


class Environments:
    def __init__(self, fits: Fits, labels: Ints) -> None:
        self.fits, self.rows = fits, spread_rows(len(labels))
        labels = labels[self.rows]
        counts = np.bincount(labels)
        largest = np.argsort(-counts, kind="stable")[: 1 if len(counts) == 2 else MOST_COMPARED]
        enough = np.minimum(counts, len(labels) - counts) >= LEAST_ROWS
        self.contrasts = [labels == label for label in largest if enough[label]]
        self.level = ALPHA / N_TESTED / max(len(self.contrasts), 1)
        self._varies: dict[tuple[int, Columns], bool] = {}

    def varying(self, graph: Graph, columns: Columns) -> Columns:
        """Those of `columns`, which may hold the target, whose mechanism is not invariant."""
        return frozenset(j for j in columns if self._differs(j, graph.parents[j]))

    def keeps_target(self, graph: Graph) -> bool:
        return not self._differs(TARGET, graph.causes)

    def _differs(self, j: int, parents: Columns) -> bool:
        if (j, parents) not in self._varies:
            none = np.zeros((0, len(self.rows)))
            given = np.vstack([none, *(self._terms(k, bends=True) for k in sorted(parents))])
            slopes = np.vstack([none, *(self._terms(k) for k in sorted(parents))])
            basis = self.fits.basis
            is_amount = not self.fits.n_classes if j == TARGET else basis.block(j).is_amount
            changes = (compare(self._terms(j), given, slopes, c, is_amount) for c in self.contrasts)
            self._varies[j, parents] = any(
                change.p_value < self.level and change.size > LEAST_SIZE for change in changes
            )
        return self._varies[j, parents]

    def _terms(self, j: int, bends: bool = False) -> Floats:
        if j != TARGET:
            terms = self.fits.basis.terms(j)[:, self.rows]
            return terms if bends else terms[: len(self.fits.basis.block(j).lines)]
        outcomes = self.fits.outcomes[:, self.rows]
        if bends and not self.fits.n_classes:
            return np.vstack([outcomes, *(np.maximum(outcomes - k, 0) for k in (-1, 0, 1))])
        return outcomes
