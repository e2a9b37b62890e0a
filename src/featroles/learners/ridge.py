"""Ridge regression with an unpenalised intercept, tuned on exact leave-one-out error.

It minimises ``sum(weights * (y - X @ coef - intercept)**2) + alpha * sum(coef**2)``. One
eigendecomposition, of the columns' or the rows' Gram matrix, whichever is smaller, serves every
penalty and every target.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np
from scipy import linalg, sparse

from featroles.arrays import Floats, Ints
from featroles.errors import InputError
from featroles.learners.design import Design, Matrix, blocks
from featroles.learners.picked import LARGE_CELLS, Picked
from featroles.learners.press import EPSILON, Smoother, eigenbasis

MAX_ORDER = 20_000
"""The largest Gram matrix that is decomposed: about 13 GB of work area."""
_BASIS_CELLS = 1 << 26
_TUNING_ROWS = 10_000
# A Gram matrix squares the condition number; past this, fewer than nine digits would be left.
_WORST_CONDITION = 1e7


@dataclass(frozen=True)
class RidgeFit:
    """A fit in the units of the given columns. A 1-D target drops the axis of length k."""

    coef: Floats  # (p, k)
    intercept: Floats  # (k,)
    alpha: float
    press: float
    """The weighted mean, over rows and targets, of the squared leave-one-out residuals."""
    loo: Floats  # (n, k)
    """Each row's prediction by the fit that leaves it out."""

    def predict(self, X: Matrix) -> Floats:
        return X @ self.coef + self.intercept


def fit_ridge(
    X: Matrix,
    y: Floats,
    *,
    alpha: float | None = None,
    weights: Floats | None = None,
    standardize: bool = True,
    gram: Floats | None = None,
) -> RidgeFit:
    """Fit `y`, of shape (n,) or (n, k), on the finite matrix `X`; no columns gives the mean.

    ``alpha=None`` tunes one penalty for all targets. `weights` are positive. `gram`, if the caller
    has it, is ``X.T @ diag(weights) @ X`` of the columns as given, neither centred nor scaled; it
    saves that product when there are more rows than columns.
    """
    n, p = X.shape
    if n < 2:
        raise InputError("Leave-one-out needs 2 rows or more, but there is 1 sample. Add rows.")
    if min(n, p) > MAX_ORDER:
        raise InputError(
            f"Ridge needs the rows or the columns to number at most {MAX_ORDER:,}, but the table "
            f"is {n:,} by {p:,}. Select columns first."
        )
    design = Design.of(X.tocsr() if sparse.issparse(X) else X, weights, standardize)
    targets = np.asarray(y, dtype=np.float64).reshape(n, -1)
    share = np.full(n, 1 / n) if weights is None else weights / weights.sum()
    root = np.ones((n, 1)) if weights is None else np.sqrt(weights)[:, None]
    mean = share @ targets
    problem = _Problem(design, weights, root, share, root * (targets - mean), alpha, gram)
    solve = problem.primal if n > p else problem.dual

    variances = design.spread[design.spread > 0] ** 2
    careful = len(variances) > 0 and variances.max() > _WORST_CONDITION * variances.min()
    coef, residuals, chosen, values = solve(bool(careful))
    if not careful and len(values) and values[-1] > _WORST_CONDITION * (values[0] + chosen):
        coef, residuals, chosen, _ = solve(True)

    residuals /= root
    press = float(share @ np.mean(residuals**2, axis=1))
    coef, intercept = design.in_given_units(coef, mean)
    loo = targets - residuals
    if np.ndim(y) == 1:
        return RidgeFit(coef[:, 0], intercept[0], chosen, press, loo[:, 0])
    return RidgeFit(coef, intercept, chosen, press, loo)


def tune_in_blocks(
    smoother_of: Callable[[slice], Smoother], n: int, held_rows: int, alpha: float | None
) -> tuple[float, Floats]:
    """The penalty and all leave-one-out residuals, with `held_rows` of the basis in memory.

    Where that is not every row, the penalty minimises the exact leave-one-out error of evenly
    spaced rows, each still predicted from all the others.
    """
    stride = -(-n // held_rows)
    smoother = smoother_of(slice(0, n, stride))
    alpha = smoother.best_penalty() if alpha is None else alpha
    if stride == 1:
        return alpha, smoother.residuals(alpha)
    rank = len(smoother.eigenvalues)
    del smoother
    return alpha, np.vstack([smoother_of(rows).residuals(alpha) for rows in blocks(n, rank, 4096)])


_Solution = tuple[Floats, Floats, float, Floats]


@dataclass(frozen=True)
class _Problem:
    """Both forms return coefficients, leave-one-out residuals, the penalty and the spectrum."""

    design: Design
    weights: Floats | None
    root: Floats
    share: Floats
    targets: Floats
    alpha: float | None
    gram: Floats | None

    def primal(self, careful: bool) -> _Solution:
        design, (n, p) = self.design, self.design.shape
        if careful:
            parts = (design.rows(rows).dense() * self.root[rows] for rows in blocks(n, p, 4 * p))
            values, vectors = _eigenbasis_by_qr(parts, design.spread)
        else:
            values, vectors = eigenbasis(design.column_gram(self.weights, self.gram))
        vectors /= np.sqrt(values)
        projection = vectors.T @ design.transposed_times(self.root * self.targets)

        def smoother_of(rows: slice) -> Smoother:
            basis = design.rows(rows).times(vectors)
            if self.weights is not None:
                basis *= self.root[rows]
            if len(basis) == n:
                # This route keeps the digits that the one above loses on nearly equal columns.
                projection[:] = basis.T @ self.targets
            return Smoother.of(values, basis, projection, self.targets[rows], self.share[rows])

        held_rows = _BASIS_CELLS // max(p, 1) if design.is_sparse else n
        if isinstance(design.values, Picked):
            # The basis would be the very copy that picking avoids.
            held_rows = max(LARGE_CELLS // 4 // max(p, 1), _TUNING_ROWS)
        alpha, residuals = tune_in_blocks(smoother_of, n, held_rows, self.alpha)
        coef = vectors @ (projection * (values / (values + alpha))[:, None])
        return coef, residuals, alpha, values

    def dual(self, careful: bool) -> _Solution:
        design, (n, p) = self.design, self.design.shape
        if careful:
            order = np.argsort(-design.spread)
            parts = (
                (design.columns(order[columns]).dense() * self.root).T
                for columns in blocks(p, n, 4 * n)
            )
            values, basis = _eigenbasis_by_qr(parts, np.ones(n))
        else:
            gram = design.row_gram()
            values, basis = eigenbasis(
                gram if self.weights is None else gram * self.root * self.root.T
            )
        # Centring takes one dimension, whatever rounding has left of it.
        values, basis = values[1 - n :], basis[:, 1 - n :]
        smoother = Smoother.of(values, basis, basis.T @ self.targets, self.targets, self.share)
        alpha = smoother.best_penalty() if self.alpha is None else self.alpha
        dual = basis @ (smoother.projection / (values + alpha)[:, None])
        coef = design.transposed_times(self.root * dual)
        if careful:
            # That product cancels in the large columns; a step of refinement restores them.
            left = self.targets - alpha * dual - self.root * design.times(coef)
            dual = basis @ (basis.T @ left / (values + alpha)[:, None])
            coef += design.transposed_times(self.root * dual)
        return coef, smoother.residuals(alpha), alpha, values


def _eigenbasis_by_qr(parts: Iterable[Floats], sizes: Floats) -> tuple[Floats, Floats]:
    """As `eigenbasis` of ``A.T @ A``, from blocks of A's rows, without forming that product.

    `sizes` are the relative sizes of A's columns: with the largest first, small ones keep their
    digits.
    """
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    triangle: Any = np.empty((0, len(order)))
    for part in parts:
        triangle = np.linalg.qr(np.vstack([triangle, part[:, order]]), mode="r")
    _, singular, right = linalg.svd(triangle, full_matrices=False, lapack_driver="gesvd")
    noise = np.abs(right) @ np.linalg.norm(triangle, axis=0) * EPSILON * max(len(order), 32)
    kept = np.flatnonzero(singular > noise)[::-1]
    vectors = np.zeros((len(sizes), len(kept)))
    vectors[order] = right[kept].T
    return singular[kept] ** 2, vectors


def copies_of_rows(X: Matrix, y: Floats) -> Ints:
    """For each row, the position of the first row that has the same cells and target."""
    n, p = X.shape
    # A few columns usually show that there are none.
    if p > 512 and np.array_equal(copies_of_rows(X[:, :: p // 128], y), np.arange(n)):
        return np.arange(n)
    if sparse.issparse(X):
        X = sparse.csr_array(X).sorted_indices()
        cuts = X.indptr[1:-1]
        lines: Iterable[tuple[Floats, ...]] = zip(
            np.split(X.indices, cuts), np.split(X.data, cuts), y, strict=True
        )
    else:
        lines = zip(X, y, strict=True)
    first: dict[bytes, int] = {}
    keys = (sha256(b"".join(part.tobytes() for part in line)).digest() for line in lines)
    return np.array([first.setdefault(key, row) for row, key in enumerate(keys)])
