"""How well a set of parents explains a child: a log Bayes factor against no parents."""

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.causal.sampler import to_flags
from featroles.causal.variables import Variables
from featroles.kernels.bits import empty_sets, pack_flags
from featroles.kernels.regression_scores import SCRATCH, regression_scores
from featroles.kernels.table_scores import REMEMBERED, table_scores

# Pseudo-counts for each cell of a table: from nearly deterministic rows to arbitrary ones.
FLAT_PRIORS = (0.03, 0.2, 1.0)
# Pseudo-counts for each level, shared out as the child's own levels are: for weak effects.
CENTRED_PRIORS = (0.3, 3.0, 15.0)
MAX_CELLS = 512
SLOPE = 0.1
STARVED = 0
MINP = 1


class FamilyScore:
    """Scores families among some of `variables`; parents are a bit mask over `members`.

    A discrete child with discrete parents takes the better of a probability table and a
    regression, which does not starve when the table would. Other families take the regression.
    """

    def __init__(
        self, variables: Variables, members: Ints, row_weight: float, watched: Ints
    ) -> None:
        rows, self.starts = variables.basis_rows(members, np.diff(variables.starts)[members])
        self.codes = variables.codes[members]
        self.n_levels = variables.n_levels[members]
        self.row_weight = row_weight
        n_rows = self.codes.shape[1]
        self.n_effective = n_rows * row_weight
        self.cores = np.where(variables.nominal[members], self.n_levels - 1, 1)
        self.basis = np.empty((len(rows) + SCRATCH, n_rows), np.float32)
        np.take(variables.basis, rows, axis=0, out=self.basis[: len(rows)], mode="clip")
        self.gram = np.zeros((len(self.basis), len(self.basis)))
        # Single precision cannot tell a close fit of a continuous child from an exact one.
        used = self.basis[: len(rows)].astype(float if 1 in self.n_levels else "f4", copy=False)
        self.gram[: len(rows), : len(rows)] = used @ used.T
        self.gram /= n_rows
        self.work = np.empty((4, n_rows), np.float32)
        self.slope_cost = 0.5 * np.log(1 + SLOPE * self.n_effective)
        self._prepare_tables()
        self.flexible = True
        self.watched = watched
        self.corrections: dict[tuple[int, int], float] = {}
        self.table_base = self.base = np.zeros(len(members))
        everyone, nobody = np.arange(len(members)), np.zeros(len(members), np.int64)
        self.table_base = np.nan_to_num(self._tables(everyone, nobody), neginf=0)
        self.base = self(everyone, nobody)
        if not (self.base.any() or self._has_curves()):
            # Nothing departs from a linear Gaussian model, unless it shows only given the core.
            family = everyone[:1], watched[:1]
            full = self(*family)[0]
            self.flexible = False
            self.flexible = bool(full > self(*family)[0] + 3)

    def __call__(self, children: Ints, parents: Ints) -> Floats:
        scores = self._tables(children, parents)
        # A table with many rows in each cell needs no help.
        wanted = np.isinf(scores)
        if STARVED:
            wanted |= (self.n_cells * STARVED > self.n_effective) & (
                np.bitwise_count(parents) > MINP
            )
        if wanted.any():
            scores[wanted] = self._regressions(children[wanted], parents[wanted], scores[wanted])
        return scores - self.base[children]

    def gain(self, child: int, given: int, parent: int) -> float:
        """What `parent` adds to the mask of parents `given`."""
        scores = self(
            np.array([child, child]), np.array([given | 1 << parent, given & ~(1 << parent)])
        )
        return float(scores[0] - scores[1])

    def residuals(self, child: int, parents: int) -> Floats:
        """A continuous child's residuals: as they are, and divided by their fitted spread."""
        self._run(np.array([child]), np.array([parents]), np.empty(0, np.int64))
        return self.work[[3, 0]].astype(float)

    def is_straight(self, child: int, parents: int) -> bool:
        """Whether curves and products add under a tenth to what a linear mean explains."""
        rows = [
            row
            for v in np.flatnonzero(to_flags(np.array(parents), len(self.cores)).ravel())
            for row in range(self.starts[v], self.starts[v] + self.cores[v])
        ]
        shared = self.gram[rows, self.starts[child]]
        linear = shared @ np.linalg.lstsq(self.gram[np.ix_(rows, rows)], shared)[0]
        return bool(1 - self.residuals(child, parents)[0].var() < 1.1 * linear)

    def _regressions(self, children: Ints, parents: Ints, rivals: Floats) -> Floats:
        """The better of the regression and its rival.

        Reading the rows takes ten times as long as the rest. Parents that have no part in the
        mean hardly change what the rows add, so that is worked out once without them.
        """
        active = np.empty_like(parents)
        scores = self._run(children, parents, active)
        if not self.flexible:
            return scores
        hopeful = np.flatnonzero(scores + 0.05 * np.abs(scores) > rivals)
        active |= parents & self.watched[children]
        keys = list(zip(children[hopeful].tolist(), active[hopeful].tolist(), strict=True))
        if new := [key for key in dict.fromkeys(keys) if key not in self.corrections]:
            pairs = np.array(new).T.copy()
            full = self._run(*pairs, active[:0])
            quick = self._run(*pairs, np.empty(len(new), np.int64))
            self.corrections.update(zip(new, (full - quick).tolist(), strict=True))
        scores[hopeful] += [self.corrections[key] for key in keys]
        return np.maximum(scores, rivals)

    def _run(self, children: Ints, parents: Ints, active: Ints) -> Floats:
        scores = np.empty(len(children))
        regression_scores(
            children,
            parents,
            self.basis,
            self.gram,
            self.starts,
            self.cores,
            self.codes,
            self.n_levels,
            self.n_effective,
            self.slope_cost,
            self.flexible,
            active,
            self.work,
            scores,
        )
        return scores

    def _has_curves(self) -> bool:
        """Whether anything departs from a linear Gaussian model, pair by pair."""
        if (self.n_levels > 1).any():
            return True
        lines = self.starts[:-1]
        bends = self.gram[: self.starts[-1], : self.starts[-1]].copy()
        correlation = bends[np.ix_(lines, lines)]
        curved = np.add.reduceat(bends[:, lines] ** 2, lines) - correlation**2
        return bool((self.n_effective * curved > 36 * (1 - correlation**2) + 1e-3).any())

    def _prepare_tables(self) -> None:
        sizes = np.where(self.n_levels > 1, self.n_levels + 1, 0)
        self.plane_starts = np.concatenate([[0], np.cumsum(sizes)])
        if not sizes.any():
            return
        owner = np.repeat(np.arange(len(sizes)), sizes)
        level = np.arange(len(owner)) - self.plane_starts[owner]
        whole = level == self.n_levels[owner]
        flags = self.codes[owner] == level.astype(np.uint8)[:, None]
        flags[whole] = True
        self.planes = pack_flags(flags)
        self.counts = np.bitwise_count(self.planes).sum(axis=1, dtype=np.int64)
        n_levels, n_rows = self.n_levels[owner], flags.shape[1]
        flat = np.where(whole, n_levels, 1)
        centred = n_levels * (self.counts + flat) / (n_rows + n_levels)
        self.priors = np.hstack([np.outer(flat, FLAT_PRIORS), np.outer(centred, CENTRED_PRIORS)])
        self.log_weights = np.zeros(self.priors.shape[1])
        self.terms = np.zeros((len(owner), REMEMBERED + 1, self.priors.shape[1]))
        self.cells = empty_sets(MAX_CELLS, n_rows)

    def _tables(self, children: Ints, parents: Ints) -> Floats:
        scores = np.full(len(children), -np.inf)
        self.n_cells = np.zeros(len(children), np.int64)
        if self.plane_starts[-1]:
            table_scores(
                children,
                parents,
                self.planes,
                self.plane_starts,
                self.counts,
                self.priors,
                self.log_weights,
                self.row_weight,
                self.terms,
                self.cells,
                self.n_cells,
                scores,
            )
            scores -= self.table_base[children]
        return scores
