"""Exact leave-one-out residuals at any ridge penalty, and the penalty that makes them smallest.

PRESS (Allen 1974) is their mean square. Everything here works in the eigenbasis of the centred
design, where one penalty costs a pass over the rows and no solve.
"""

from dataclasses import dataclass

import numpy as np

from featroles.arrays import Floats
from featroles.learners.design import blocks

EPSILON = float(np.finfo(np.float64).eps)
_GRID_STEP = 0.75  # In log(penalty). Each direction's shrinkage turns over about four units.


def eigenbasis(gram: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues of `gram` that stand above rounding error, ascending, and their vectors."""
    values, vectors = np.linalg.eigh(gram)
    floor = values.max(initial=0) * EPSILON * max(len(values), 32)
    first = np.searchsorted(values, floor, side="right")
    return values[first:], vectors[:, first:]


@dataclass(frozen=True)
class Smoother:
    """Some or all rows of a ridge fit, at every penalty at once.

    Rows and targets are centred, then multiplied by the root of the row's weight.
    """

    eigenvalues: Floats  # (r,)
    basis: Floats  # (n, r): the left singular vectors
    projection: Floats  # (r, k): the targets in that basis
    free_residual: Floats  # (n, k): the residual with no penalty
    free_room: Floats  # (n,): one minus the leverage with no penalty

    @classmethod
    def of(
        cls, eigenvalues: Floats, basis: Floats, projection: Floats, targets: Floats, share: Floats
    ) -> Smoother:
        """`share` is each row's part of the total weight, which is the intercept's leverage."""
        residual = targets - basis @ projection
        room = 1 - share - np.einsum("ij,ij->i", basis, basis)
        # A row that the unpenalised fit passes through leaves only rounding error in both, which
        # would swamp the true terms at a tiny penalty.
        condition = eigenvalues.max() / eigenvalues.min() if len(eigenvalues) else 1.0
        interpolated = room < np.clip(30 * EPSILON * condition, 1e-13, 1e-9)
        residual[interpolated], room[interpolated] = 0, 0
        return cls(eigenvalues, basis, projection, residual, room)

    def residuals(self, alpha: float) -> Floats:
        """Each row's residual under the fit that leaves it out, of shape (n, k)."""
        removed = alpha / (self.eigenvalues + alpha)
        room = self.free_room + np.einsum("ij,ij,j->i", self.basis, self.basis, removed)
        residual = self.free_residual + self.basis @ (removed[:, None] * self.projection)
        return residual / room[:, None]

    def press(self, log_alphas: Floats) -> tuple[Floats, Floats]:
        """PRESS at each log(penalty), and its derivative."""
        (n, k), rank, count = self.free_residual.shape, len(self.eigenvalues), len(log_alphas)
        alphas = np.exp(log_alphas)[:, None]
        removed = alphas / (self.eigenvalues + alphas)
        factors = np.vstack([removed, removed * self.eigenvalues / (self.eigenvalues + alphas)])
        shrunk = (factors[:, None, :] * self.projection.T).reshape(2 * count * k, rank)
        value, slope = np.zeros((2, count))
        for rows in blocks(n, rank + 4 * count * k, at_least=64):
            basis = self.basis[rows].T
            room, room_slope = (factors @ np.square(basis)).reshape(2, count, 1, -1)
            residual, residual_slope = (shrunk @ basis).reshape(2, count, k, -1)
            room += self.free_room[rows]
            residual += self.free_residual[rows].T
            residual /= room
            residual_slope -= residual * room_slope
            residual_slope /= room
            value += np.einsum("akn,akn->a", residual, residual)
            slope += np.einsum("akn,akn->a", residual, residual_slope)
        return value / (n * k), 2 * slope / (n * k)

    def best_penalty(self) -> float:
        """The penalty of least PRESS: a grid finds every valley, and the gradient their floors."""
        if not len(self.eigenvalues):
            return 1.0
        low, high = np.log([self.eigenvalues.min(), self.eigenvalues.max()])
        # Beyond the spectrum PRESS flattens out, so a few wide steps reach its limits.
        tail = np.array([3.5, 5, 7, 10, 14, 19, 25])
        inner = np.linspace(low - 2.5, high + 2.5, int((high - low + 5) / _GRID_STEP) + 2)
        grid = np.concatenate([low - tail[::-1], inner, high + tail])
        value, slope = self.press(grid)
        best = min(zip(value, grid, strict=True))
        for left in np.flatnonzero((slope[:-1] < 0) & (slope[1:] > 0)):
            ends = slice(left, left + 2)
            deepest = value[ends].min() - np.abs(slope[ends]).max() * np.ptp(grid[ends])
            if deepest < best[0]:
                best = min(best, self._floor(grid[ends].copy(), slope[ends].copy()))
        return float(np.exp(best[1]))

    def _floor(self, ends: Floats, slopes: Floats) -> tuple[float, float]:
        """PRESS and log(penalty) where the slope is zero, by Anderson and Björck's secants."""
        for _ in range(30):
            point = ends[1] - slopes[1] * (ends[1] - ends[0]) / (slopes[1] - slopes[0])
            (value,), (slope,) = self.press(np.array([point]))
            if abs(slope) <= 1e-9 * value or abs(point - ends[1]) < 1e-6:
                break
            if slope * slopes[1] < 0:
                ends[0], slopes[0] = ends[1], slopes[1]
            else:
                slopes[0] *= 1 - slope / slopes[1] if slope / slopes[1] < 1 else 0.5
            ends[1], slopes[1] = point, slope
        return value, point
