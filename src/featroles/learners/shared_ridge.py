"""Ridge on many resamples of one large matrix, from a single eigendecomposition.

Leaving rows out gives the same fit as keeping them with their targets replaced by that fit's own
predictions. Those solve a small linear system in the whole matrix's hat matrix S:
``(I - S[held, held]) z = S[held, kept] y[kept]``. The held-out targets are never read.
"""

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.learners.design import Design, Matrix, blocks
from featroles.learners.press import eigenbasis

# The penalties tried, as logs of multiples of the mean eigenvalue.
_GRID = np.concatenate([[-17, -13.5, -11, -9, -7.5], np.arange(-6, 4, 0.75), [5, 7]])
_TUNING_TOLERANCE, _FINAL_TOLERANCE = 1e-4, 1e-9
_MAX_STEPS = 1000
_PROBE_CELLS = 1000


class SharedRidge:
    """Columns are standardised once, on all rows. The basis takes ``n * min(n, p)`` floats."""

    def __init__(self, X: Matrix) -> None:
        n, p = X.shape
        self._design = design = Design.of(X)
        values, vectors = eigenbasis(design.column_gram() if n > p else design.row_gram())
        # Centring takes one dimension, whatever rounding has left of it.
        values, vectors = values[1 - n :], vectors[:, 1 - n :]
        self._basis = design.times(vectors / np.sqrt(values)) if n > p else vectors.copy()
        self.alphas = (values.mean() if len(values) else 1.0) * np.exp(_GRID)
        self._values = values[:, None]
        self._shrinkage = self._values / (self._values + self.alphas)
        squares = (np.square(self._basis[rows]) for rows in blocks(n, len(values), 256))
        self._room = 1 - 1 / n - np.vstack([square @ self._shrinkage for square in squares])
        self._probes = np.random.default_rng(0).choice([-1.0, 1.0], (n, -(-_PROBE_CELLS // n)))

    def fit(self, targets: Floats, held: Ints) -> tuple[Floats, Floats, float]:
        """Coefficients (p, k), intercepts and penalty for `targets` (n, k) without rows `held`."""
        n, k = targets.shape
        kept = np.delete(np.arange(n), held)
        mean = targets[kept].mean(axis=0)
        sides = np.hstack([targets, self._probes])
        sides[kept] -= sides[kept].mean(axis=0)
        sides[held] = 0
        part, projection = self._basis[held], (sides.T @ self._basis).T

        def completed(choices: Ints, width: int, tolerance: float) -> tuple[Floats, Floats]:
            """The first `width` sides, filled in at each penalty: in the basis, and their means."""
            shrinkage = self._shrinkage[:, choices].repeat(width, axis=1)
            room = self._room[held][:, choices].repeat(width, axis=1)
            known = np.tile(projection[:, :width], len(choices))
            filled = _conjugate_gradients(part, n, shrinkage, room, known, tolerance)
            return known + part.T @ filled, filled.sum(axis=0) / n

        width = sides.shape[1]
        whole, means = completed(np.arange(len(self.alphas)), width, _TUNING_TOLERANCE)
        fitted = (self._shrinkage.repeat(width, axis=1) * whole).T @ self._basis.T + means[:, None]
        residuals = sides.T - fitted.reshape(-1, width, n)
        residuals[..., held] = 0
        # The leverages without the held-out rows would cost a new decomposition. Those of the whole
        # matrix are scaled to their sum, which the residuals of random signs give (Hutchinson).
        total_room = np.einsum("ajn,nj->a", residuals[:, k:], sides[:, k:]) / (width - k)
        room = self._room.T * (total_room / self._room[kept].sum(axis=0))[:, None]
        best = np.square(residuals[:, :k] / room[:, None]).sum(axis=(1, 2)).argmin()
        whole, means = completed(np.array([best]), k, _FINAL_TOLERANCE)
        alpha = float(self.alphas[best])
        coef = self._design.transposed_times(self._basis @ (whole / (self._values + alpha)))
        return *self._design.in_given_units(coef, mean + means), alpha


def _conjugate_gradients(
    part: Floats, n: int, shrinkage: Floats, room: Floats, projection: Floats, tolerance: float
) -> Floats:
    """The held-out predictions z, for each column of `shrinkage`; `part` is their basis rows."""
    residual = part @ (shrinkage * projection)
    solution, direction = np.zeros_like(residual), residual / room
    size = np.einsum("ij,ij->j", residual, direction)
    goal = tolerance**2 * size
    for _ in range(_MAX_STEPS):
        live = np.flatnonzero(size > goal)
        if not len(live):
            break
        along = direction[:, live]
        image = along - part @ (shrinkage[:, live] * (part.T @ along)) - along.sum(axis=0) / n
        step = size[live] / np.einsum("ij,ij->j", along, image)
        solution[:, live] += step * along
        residual[:, live] -= step * image
        scaled = residual[:, live] / room[:, live]
        smaller = np.einsum("ij,ij->j", residual[:, live], scaled)
        direction[:, live] = scaled + smaller / size[live] * along
        size[live] = smaller
    return solution
