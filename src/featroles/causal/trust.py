"""How far to believe the graphs, which assume that nothing is hidden and that their models hold.

Where that fails, a search still settles on arrows, with certainty. The signs are triangles, faint
edges and dependence that no edge explains. Their weights come from a logistic regression of "the
arrow is right" on simulated networks: whole, with hidden nodes, and coarsely measured.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featroles.arrays import Bools, Floats
from featroles.causal.problem import Problem
from featroles.causal.sampler import to_masks

# Log odds that an arrow is right: the constant, then for the log of the nats that its edge gains,
# the log of those for each row, each neighbour that its ends share, and an end that no test chose.
BASE, PER_GAIN, PER_GAIN_PER_ROW, PER_SHARED, UNTESTED = 1.9, 0.7, 0.3, -0.7, -0.8
# Log odds for an asymmetry between numbers, and for one that involves classes.
NUMERIC_ASYMMETRY, CLASS_ASYMMETRY = 2.0, -1.4
# Log odds that every arrow loses for stray dependence, for triangles and for seeds with no place.
PER_STRAY, PER_TRIANGLE, PER_UNPLACED = 2.4, 1.5, 6.0
# Stray dependence beyond this tells against effects alone.
USUAL_STRAY = 0.5
# The same where the data are this many nats against the dependence that spouses should show.
IDLE_SPOUSES, CONTRADICTED = 3.5, 2.0
# The loss below which the graphs count as sound, and above which as tangled and as misfitted.
SOUND, TANGLED, MISFITTED = 0.7, 0.95, 1.9
# Among fewer variables than this, there is too little to check for graphs to count as sound.
CHECKABLE = 8


@dataclass(frozen=True)
class Trust:
    """`graphs` has shape (draws, parent, child); `placed` is each variable's chance of a role."""

    problem: Problem
    graphs: Bools
    placed: Floats

    @cached_property
    def typical(self) -> Bools:
        """The draw that agrees best with the others, above all on the target's own edges."""
        agreement = 2 * self.graphs.mean(axis=0) - 1
        agreement[0] *= 10
        agreement[:, 0] *= 10
        return self.graphs[(self.graphs.reshape(len(self.graphs), -1) @ agreement.ravel()).argmax()]

    @cached_property
    def adjacent(self) -> Floats:
        size = len(self.placed)
        mean = self.graphs[:, :size, :size].mean(axis=0)
        return mean + mean.T

    @cached_property
    def loss(self) -> float:
        """What the state of the whole neighbourhood takes from each arrow's log odds."""
        near = np.flatnonzero(self.adjacent[0] > 0.5)
        triangles = self.adjacent[np.ix_(near, near)].sum() / 2 / (len(near) + 1)
        missing = 1 - self.placed[1:][self.problem.tested[1:]]
        # One seed may be the test's own mistake.
        unplaced = max(float(missing.sum()) - 1, 0) / max(len(missing), 1)
        return float(
            PER_STRAY * min(self.stray, USUAL_STRAY)
            + PER_TRIANGLE * min(float(triangles), 1.2)
            + PER_UNPLACED * unplaced
            + IDLE_SPOUSES * (self._support_for_spouses() < -CONTRADICTED)
        )

    @property
    def may_overrule_test(self) -> bool:
        """Whether a column that the test passed over should join the blanket on the graphs' word.

        Among numbers the test misses little, so there the graphs must be nearly beyond doubt.
        """
        most = TANGLED if 1 in self.problem.fit.n_levels else MISFITTED
        return self.loss + self.fork_loss < most

    @property
    def fork_loss(self) -> float:
        """What arrows out of the target lose besides: it can pose as any factor that is hidden."""
        return float(PER_STRAY * np.clip(self.stray - USUAL_STRAY, 0, 3 * USUAL_STRAY))

    @property
    def is_sound(self) -> bool:
        return len(self.placed) >= CHECKABLE and self.loss < SOUND

    @property
    def is_misfitted(self) -> bool:
        return self.loss + self.fork_loss > MISFITTED

    def in_arrow(self, k: int, by_asymmetry: bool) -> float:
        """The chance that the typical graph's arrow between the target and `k` is right."""
        fit, dag = self.problem.fit, self.typical
        tail, head = (k, 0) if dag[k, 0] else (0, k)
        gain = fit.gain(head, int(to_masks(dag[:, head])), tail)
        odds = (
            BASE
            + PER_GAIN * np.log(np.clip(gain, 2, 300))
            + PER_GAIN_PER_ROW * np.log(np.clip(gain / fit.n_effective, 0.002, 0.3))
            + PER_SHARED * min(self.adjacent[0] @ self.adjacent[k], 3)
            + UNTESTED * self.is_untested(k)
            - self.loss
            - self.fork_loss * (tail == 0)
        )
        if by_asymmetry:
            odds += NUMERIC_ASYMMETRY if fit.n_levels[[0, k]].max() == 1 else CLASS_ASYMMETRY
        return float(1 / (1 + np.exp(-odds)))

    def is_untested(self, k: int) -> bool:
        """Whether a test chose seeds, and passed `k` over."""
        return bool(self.problem.tested[1:].any() and not self.problem.tested[k])

    def _support_for_spouses(self) -> float:
        """The log likelihood ratio for untested spouses showing the dependence that is implied.

        Among columns that share a hidden factor, a graph saves edges by making the target's causes
        its effects. Their other parents should then inform on the target, and do not.
        """
        fit, size = self.problem.fit, len(self.placed)
        dag = self.typical[:size, :size]
        adjacent = dag[0] | dag[:, 0]
        effects = dag[0] & (fit.n_levels[:size] == 1)
        spouses = dag[:, effects].any(axis=1) & ~adjacent & ~self.problem.tested
        spouses &= fit.n_levels[:size] <= 2
        if not spouses.any() or fit.n_levels[0] > 2 or self.problem.separated:
            return 0.0
        kept = adjacent | dag[:, dag[0]].any(axis=1)
        lines = fit.starts[:size][kept]
        precision = np.linalg.inv(fit.gram[np.ix_(lines, lines)] + 1e-6 * np.eye(len(lines)))
        scales = np.sqrt(precision.diagonal())
        partial = -precision / np.outer(scales, scales)
        slopes = self.noises[effects][:, lines]
        variances = np.maximum(self.covariance.diagonal()[effects, None], 1e-4)
        paths = -slopes[:, :1] * slopes / variances / (scales[0] * scales)
        implied = np.take_along_axis(paths, np.abs(paths).argmax(axis=0)[None], axis=0)[0]
        return float(fit.n_effective * (implied * (partial[0] - implied / 2))[spouses[kept]].sum())

    @cached_property
    def noises(self) -> Floats:
        """Each variable's line less its regression on its parents, as weights on the bases."""
        fit, dag, size = self.problem.fit, self.typical, len(self.placed)
        end = fit.starts[len(dag)]
        gram, owners = (
            fit.gram[:end, :end],
            np.repeat(np.arange(len(dag)), np.diff(fit.starts)[: len(dag)]),
        )
        noises = np.zeros((size, end))
        for v, line in enumerate(fit.starts[:size]):
            rows = np.flatnonzero(dag[owners, v])
            products = gram[rows][:, rows] + 1e-6 * np.eye(len(rows))
            noises[v, line], noises[v, rows] = 1, -np.linalg.solve(products, gram[rows, line])
        return noises

    @cached_property
    def covariance(self) -> Floats:
        """Of the `noises`."""
        end = self.noises.shape[1]
        return self.noises @ self.problem.fit.gram[:end, :end] @ self.noises.T

    @cached_property
    def stray(self) -> float:
        """The mean chi-squared between the noises of unlinked variables, beyond chance."""
        variances = np.maximum(self.covariance.diagonal(), 1e-4)
        shares = self.covariance**2 / np.outer(variances, variances)
        apart = np.minimum(
            self.problem.fit.n_effective * shares[np.triu(self.adjacent < 0.5, 1)], 9
        )
        return max(float(apart.mean() - 1 - np.sqrt(2 / len(apart))), 0.0) if len(apart) else 0.0
