"""L1-penalised logistic and softmax regression by proximal Newton steps on a working set."""

from dataclasses import replace

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.kernels.lasso import descend
from featroles.learners.class_scores import softmax
from featroles.learners.design import Design, blocks
from featroles.learners.picked import Picked

_MAX_STEPS = 200
_MAX_SWEEPS = 1000


class _WorkingColumns:
    """The columns that have ever been candidates, gathered so that passes over them are quick."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.positions = np.empty(0, dtype=np.intp)
        self._slot = np.full(design.shape[1], -1)
        self._view = design.columns(self.positions)
        n, p = design.shape
        # A large tall matrix ends with most of its columns here, so it is used where it lies.
        in_place = design.is_sparse or (isinstance(design.values, Picked) and n > 100 * p)
        # The system hands over a page only when it is written, so unused lines cost nothing.
        self._store = None if in_place else np.empty((p * design.values.dtype.itemsize // 8, n))

    def add(self, columns: Ints) -> Ints:
        """Gather those of `columns` that are new, and return the slot of each."""
        new, start = np.unique(columns[self._slot[columns] < 0]), len(self.positions)
        self._slot[new] = start + np.arange(len(new))
        self.positions = np.concatenate([self.positions, new])
        if self._store is None:
            view = self.design.columns(self.positions)
            self._view = replace(view, values=view.values.tocsr()) if view.is_sparse else view
        else:
            if len(self.positions) > len(self._store):
                self._store = np.pad(self._store, [(0, len(self.positions)), (0, 0)])
            for rows in blocks(self.design.shape[0], len(new)):
                cells = self.design.rows(rows).columns(new).dense()
                self._store[start : start + len(new), rows] = cells.T
        return self._slot[columns]

    def scores(self, coef: Floats) -> Floats:
        if self._store is None:
            return self._view.times(coef).T
        return coef.T @ self._store[: len(coef)]

    def gradient(self, residual: Floats) -> Floats:
        if self._store is None:
            return self._view.transposed_times(residual.T)
        return self._store[: len(self.positions)] @ residual.T

    def lines(self, slots: Ints, rows: slice) -> Floats:
        """A new array with one line for each of `slots`."""
        if self._store is None:
            return self._view.rows(rows).dense().T[slots]
        return self._store[slots, rows]

    def gram(self, slots: Ints, weights: Floats) -> Floats:
        if self._store is None:
            return self._view.columns(slots).column_gram(weights)
        gram, root = np.zeros((len(slots), len(slots))), np.sqrt(weights)
        for rows in blocks(len(weights), len(slots), at_least=1024):
            lines = self.lines(slots, rows)
            lines *= root[rows]
            gram += lines @ lines.T
        return gram


class L1Logistic:
    """A fit that moves from one penalty to the next, starting from the intercepts alone.

    `indicators` has shape (k, n): one line per class, or a single line for two classes. The
    parameters are the k intercepts, then one weight for each (column, class) in the working set.
    """

    def __init__(self, design: Design, indicators: Floats, row_weights: Floats) -> None:
        if design.is_sparse:
            design = replace(design, values=design.values.tocsc())
        self._design, self._indicators, self._row_weights = design, indicators, row_weights
        self._columns = _WorkingColumns(design)
        self._k = k = len(indicators)
        self._slots = self._classes = np.empty(0, dtype=np.intp)
        self._outside = np.repeat(design.factor[:, None] > 0, k, axis=1)
        self._movable = np.ones(k, dtype=bool)
        rate = indicators @ row_weights / row_weights.sum()
        self._parameters = np.log(rate / (1 - rate) if k == 1 else rate)
        self._move_to(self._parameters, *self._evaluate(self._parameters))
        self._hessian = self._new_hessian()
        self.penalty = float(np.abs(self._full_gradient()).max(initial=0))
        """At first, the smallest penalty that keeps every weight at zero."""

    @property
    def count(self) -> int:
        """The number of non-zero weights."""
        return int(np.count_nonzero(self._parameters[self._k :]))

    @property
    def norm(self) -> float:
        """The sum of the weights' sizes."""
        return float(np.abs(self._parameters[self._k :]).sum())

    def model(self) -> tuple[Floats, Floats]:
        """Coefficients of shape (p, k) and intercepts, for the columns of the design."""
        coef = np.zeros(self._outside.shape)
        coef[self._columns.positions] = self._working_coef(self._parameters)
        return coef, self._parameters[: self._k].copy()

    def solve(self, penalty: float, tolerance: float) -> None:
        """Step until the optimality conditions hold to `tolerance` times the penalty."""
        self.penalty = float(penalty)
        self._admit(tolerance)
        previous = np.inf
        for _ in range(_MAX_STEPS):
            violation = self._violation()
            if violation > tolerance * penalty:
                # The Hessian is the dear part, so it is kept for as long as it works well.
                if violation > 0.5 * previous:
                    self._hessian = self._new_hessian()
                previous = violation
                if self._step(0.02 * violation):
                    continue
            if not self._admit(tolerance):
                return
            previous = np.inf

    def _working_coef(self, parameters: Floats) -> Floats:
        coef = np.zeros((len(self._columns.positions), self._k))
        coef[self._slots, self._classes] = parameters[self._k :]
        return coef

    def _evaluate(self, parameters: Floats) -> tuple[Floats, float]:
        scores = self._columns.scores(self._working_coef(parameters)) + parameters[: self._k, None]
        probabilities, loss = softmax(scores)
        loss -= np.einsum("kn,kn->n", scores, self._indicators)
        return probabilities, float(loss @ self._row_weights)

    def _move_to(self, parameters: Floats, probabilities: Floats, loss: float) -> None:
        self._parameters, self._probabilities, self._loss = parameters, probabilities, loss
        self._residual = (probabilities - self._indicators) * self._row_weights
        working = self._columns.gradient(self._residual)[self._slots, self._classes]
        self._gradient = np.concatenate([self._residual.sum(axis=1), working])
        self._known_gradient: Floats | None = None

    def _full_gradient(self) -> Floats:
        if self._known_gradient is None:
            self._known_gradient = self._design.transposed_times(self._residual.T)
        return self._known_gradient

    def _violation(self) -> float:
        weights, gradient = self._parameters, self._gradient
        idle = np.abs(gradient) - self.penalty
        gaps = np.where(weights != 0, np.abs(gradient + self.penalty * np.sign(weights)), idle)
        gaps[: self._k] = np.abs(gradient[: self._k])
        return float(gaps[self._movable].max())

    def _admit(self, tolerance: float) -> bool:
        """Widen the working set if a weight outside it should not be zero."""
        if not self._outside.any():
            return False
        gradient = self._full_gradient()
        pull = (np.abs(gradient) * self._outside).ravel()
        if pull.max() <= self.penalty * (1 + tolerance):
            return False
        # Near misses come too, which saves passes. Strongest first makes the order of the sweeps,
        # and so the result, independent of the order of the columns.
        wanted = np.flatnonzero(pull > 0.9 * self.penalty)
        order = np.argsort(-pull[wanted].astype(np.float32), kind="stable")
        room = max(32, 2 * np.count_nonzero(self._parameters))
        columns, classes = np.divmod(wanted[order[:room]], self._k)
        self._outside[columns, classes] = False
        self._slots = np.concatenate([self._slots, self._columns.add(columns)])
        self._classes = np.concatenate([self._classes, classes])
        self._parameters = np.concatenate([self._parameters, np.zeros(len(columns))])
        self._gradient = np.concatenate([self._gradient, gradient[columns, classes]])
        self._hessian = hessian = self._new_hessian()
        # A copy of an earlier column would share its weight and be counted twice in the penalty.
        size, new = np.sqrt(hessian.diagonal()), len(hessian) - len(columns)
        same = np.abs(hessian[new:]) > (1 - 1e-10) * np.outer(size[new:], size)
        copies = np.tril(same, new - 1)[:, self._k :].any(axis=1)
        self._movable = np.concatenate([self._movable, ~copies])
        return True

    def _new_hessian(self) -> Floats:
        k, size, chances = self._k, len(self._parameters), self._probabilities
        hessian = np.zeros((size, size))
        for label in range(k):
            curvature = chances[label] * self._row_weights
            if k == 1:
                curvature *= 1 - chances[0]
            members = np.flatnonzero(self._classes == label)
            slots, places = self._slots[members], members + k
            hessian[np.ix_(places, places)] = self._columns.gram(slots, curvature)
            hessian[label, label] = curvature.sum()
            mixed = self._columns.gradient(curvature[None])[slots, 0]
            hessian[label, places] = hessian[places, label] = mixed
        if k > 1:
            for rows in blocks(chances.shape[1], size, at_least=1024):
                scaled = chances[:, rows] * np.sqrt(self._row_weights[rows])
                lines = self._columns.lines(self._slots, rows) * scaled[self._classes]
                lines = np.vstack([scaled, lines])
                hessian -= lines @ lines.T
        # Rows fitted with certainty have no curvature; the line search absorbs what this adds.
        np.fill_diagonal(hessian, np.maximum(hessian.diagonal(), 1e-100))
        return hessian

    def _step(self, tolerance: float) -> bool:
        """One damped Newton step; false if rounding error leaves no way down."""
        k, start = self._k, self._parameters
        goal, gradient = start.copy(), self._gradient.copy()
        order = np.flatnonzero(self._movable)
        descend(self._hessian, gradient, goal, order, k, self.penalty, tolerance, _MAX_SWEEPS)
        ceiling = (self._loss + self.penalty * self.norm) * (1 + 1e-12)
        for _ in range(40):
            probabilities, loss = self._evaluate(goal)
            if loss + self.penalty * np.abs(goal[k:]).sum() <= ceiling:
                self._move_to(goal, probabilities, loss)
                return True
            goal = (start + goal) / 2
        return False
