"""Bayes factors of probability tables, for discrete children of discrete parents."""

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.kernels.bits import empty_sets, pack_flags
from featroles.kernels.table_scores import REMEMBERED, table_scores

# Pseudo-counts for each cell of a table: from nearly deterministic rows to arbitrary ones.
FLAT_PRIORS = (0.05, 0.3, 1.0, 3.0)
# Pseudo-counts for each level, shared out as the child's own levels are: for weak effects.
CENTRED_PRIORS = (0.5, 4.0)
MAX_CELLS = 512


class TableScore:
    """Each family picks its own prior, so neither exact nor faint relations are starved."""

    def __init__(self, codes: Ints, n_levels: Ints, row_weight: float) -> None:
        n_variables, n_rows = codes.shape
        sizes = np.where(n_levels > 1, n_levels + 1, 0)
        owner = np.repeat(np.arange(n_variables), sizes)
        self.starts = np.concatenate([[0], np.cumsum(sizes)])
        level = np.arange(len(owner)) - self.starts[owner]
        whole = level == n_levels[owner]
        flags = codes[owner] == level.astype(np.uint8)[:, None]
        flags[whole] = True
        self.planes = pack_flags(flags)
        self.counts = np.bitwise_count(self.planes).sum(axis=1, dtype=np.int64)
        flat = np.where(whole, n_levels[owner], 1)
        centred = n_levels[owner] * (self.counts + flat) / (n_rows + n_levels[owner])
        self.priors = np.hstack([np.outer(flat, FLAT_PRIORS), np.outer(centred, CENTRED_PRIORS)])
        self.log_weights = np.zeros(self.priors.shape[1])
        self.row_weight = row_weight
        self.terms = np.zeros((len(owner), REMEMBERED + 1, self.priors.shape[1]))
        self.cells = empty_sets(MAX_CELLS, n_rows)
        self.base = np.zeros(n_variables)
        empty = self(np.arange(n_variables), np.zeros(n_variables, np.int64))[0]
        self.base = np.where(n_levels > 1, empty, 0)

    def __call__(self, children: Ints, parents: Ints) -> tuple[Floats, Ints]:
        """Each family's score, minus infinity if it has no table; and its table's size."""
        scores, sizes = np.empty(len(children)), np.zeros(len(children), np.int64)
        table_scores(
            children,
            parents,
            self.planes,
            self.starts,
            self.counts,
            self.priors,
            self.log_weights,
            self.row_weight,
            self.terms,
            self.cells,
            sizes,
            scores,
        )
        return scores - self.base[children], sizes
