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
_GRID = np.arange(-9, 6.1, 0.75)
_TUNING_TOLERANCE, _FINAL_TOLERANCE = 1e-3, 1e-9
_MAX_STEPS = 1000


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
        self._shrinkage = kept = values[:, None] / (values[:, None] + self.alphas)
        powers = np.hstack([kept, kept**2])
        diagonals = [np.square(self._basis[rows]) @ powers for rows in blocks(n, len(values), 256)]
        leverage, squares = np.hsplit(np.vstack(diagonals) + 1 / n, 2)
        self._room = 1 - leverage
        # Each row's sum of squared off-diagonal entries of S.
        self._support = np.maximum(squares - leverage**2, 0)

    def fit(self, targets: Floats, held: Ints) -> tuple[Floats, Floats, float]:
        """Coefficients (p, k), intercepts and penalty for `targets` (n, k) without rows `held`."""
        n, k = targets.shape
        kept = np.delete(np.arange(n), held)
        mean = targets[kept].mean(axis=0)
        centred = np.zeros((n, k))
        centred[kept] = targets[kept] - mean
        projection = self._basis.T @ centred

        def fitted(choices: Ints, tolerance: float) -> Floats:
            """The fit on all rows, of shape (n, len(choices), k)."""
            shrinkage = self._shrinkage[:, choices].repeat(k, axis=1)
            room = self._room[held][:, choices].repeat(k, axis=1)
            known = np.tile(projection, len(choices))
            filled = _conjugate_gradients(part, n, shrinkage, room, known, tolerance)
            outputs = self._basis @ (shrinkage * (known + part.T @ filled)) + filled.sum(axis=0) / n
            return outputs.reshape(n, len(choices), k)

        part = self._basis[held]
        residuals = centred[:, None] - fitted(np.arange(len(self.alphas)), _TUNING_TOLERANCE)
        errors = np.square(residuals[kept]).sum(axis=2) / self._room_without(held, kept) ** 2
        best = int(errors.sum(axis=0).argmin())
        outputs = fitted(np.array([best]), _FINAL_TOLERANCE)[:, 0]
        # The dual weights are the residuals over the penalty, and zero on the held-out rows.
        dual = (centred - outputs) / self.alphas[best]
        dual[held] = 0
        coef = self._design.transposed_times(dual)
        return *self._design.in_given_units(coef, mean + outputs.mean(axis=0)), self.alphas[best]

    def _room_without(self, held: Ints, kept: Ints) -> Floats:
        """One minus the kept rows' leverage, with the held-out rows' share of it as its mean.

        The exact value costs as much as a new decomposition. It only chooses the penalty.
        """
        room = self._room[kept]
        lost = len(held) / len(kept) * self._support[kept] / self._room.mean(axis=0)
        return np.maximum(room - lost, room / 2)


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
