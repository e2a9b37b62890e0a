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
# The loss from which the graphs count as misfitted.
MISFITTED = 1.9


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
        unplaced = max(missing.sum() - 1, 0) / max(len(missing), 1)
        return float(
            PER_STRAY * np.clip(self._stray_dependence(), 0, 0.5)
            + PER_TRIANGLE * min(triangles, 1.2)
            + PER_UNPLACED * unplaced
        )

    @property
    def is_misfitted(self) -> bool:
        return self.loss > MISFITTED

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
        )
        if by_asymmetry:
            odds += NUMERIC_ASYMMETRY if fit.n_levels[[0, k]].max() == 1 else CLASS_ASYMMETRY
        return float(1 / (1 + np.exp(-odds)))

    def is_untested(self, k: int) -> bool:
        """Whether a test chose seeds, and passed `k` over."""
        return bool(self.problem.tested[1:].any() and not self.problem.tested[k])

    def _stray_dependence(self) -> float:
        """The mean chi-squared between the noises of unlinked variables, beyond chance."""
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
        covariance = noises @ gram @ noises.T
        variances = np.maximum(covariance.diagonal(), 1e-4)
        chi_squared = fit.n_effective * covariance**2 / np.outer(variances, variances)
        apart = np.minimum(chi_squared[np.triu(self.adjacent < 0.5, 1)], 9)
        return float(apart.mean() - 1 - np.sqrt(2 / len(apart))) if len(apart) else 0.0
