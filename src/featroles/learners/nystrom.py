"""Kernel models on a sample of centres, fitted to any number of rows in bounded memory."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg
from scipy.special import expit

from featroles.arrays import Floats, Ints
from featroles.learners.design import Design, blocks
from featroles.learners.kernel_press import Expansion, gaussian_kernel
from featroles.learners.press import Smoother, eigenbasis
from featroles.learners.ridge import tune_in_blocks

_HELD_CELLS = 1 << 24
_BLOCK_ROWS = 2048


class Features:
    """Each row's kernel with the centres, in a basis where the ridge penalty is the kernel's own.

    They are kept if they fit the work area, and otherwise computed afresh in each pass.
    """

    def __init__(
        self, design: Design, centres: Floats, gamma: Floats, tolerance: float = 1e-10
    ) -> None:
        # Pivoting drops centres that the others already span, which in few dimensions is most.
        kernel = gaussian_kernel(centres, centres, gamma)
        factor, order, rank, _ = linalg.lapack.dpstrf(kernel, tol=tolerance, lower=True)
        self._unmix = linalg.lapack.dtrtri(np.tril(factor[:rank, :rank]), lower=True)[0]
        self._design, self._centres, self._gamma = design, centres[order[:rank] - 1], gamma
        self.n, self.rank, self.held_rows = design.shape[0], rank, _HELD_CELLS // rank
        self._kept: Floats | None = None
        if self.n <= self.held_rows:
            self._kept = self[:]

    def __getitem__(self, rows: slice | Ints) -> Floats:
        if self._kept is not None:
            return self._kept[rows]
        design = self._design.rows(rows)
        features = np.empty((design.shape[0], self.rank))
        for part in blocks(*design.shape, at_least=256):
            features[part] = gaussian_kernel(design.rows(part).dense(), self._centres, self._gamma)
        return linalg.blas.dtrmm(1, self._unmix, features.T, lower=True, overwrite_b=True).T

    def expansion(self, coef: Floats, intercept: Floats) -> Expansion:
        return Expansion(self._centres, self._gamma, self._unmix.T @ coef, intercept)


def _passes(features: Features | Floats, n: int) -> Iterator[tuple[slice, Floats]]:
    return ((rows, features[rows]) for rows in blocks(n, _BLOCK_ROWS, at_least=_BLOCK_ROWS))


def fit_squared(
    features: Features, targets: Floats, alpha: float | None
) -> tuple[Expansion, float, Floats]:
    """The ridge fit, its penalty, and its exact leave-one-out predictions."""
    n, mean = features.n, targets.mean(axis=0)
    centred = targets - mean
    # A rough centre, taken off before the products, keeps their digits.
    centre = features[:: -(-n // _BLOCK_ROWS)].mean(axis=0)
    gram, total = np.zeros((features.rank,) * 2), np.zeros(features.rank)
    cross = np.zeros((features.rank, targets.shape[1]))
    for rows, part in _passes(features, n):
        part = part - centre
        gram += part.T @ part
        total += part.sum(axis=0)
        cross += part.T @ centred[rows]
    centre += total / n
    values, vectors = eigenbasis(gram - np.outer(total, total / n))
    vectors /= np.sqrt(values)
    projection = vectors.T @ cross

    def smoother_of(rows: slice) -> Smoother:
        chosen = np.arange(*rows.indices(n))
        basis = np.empty((len(chosen), len(values)))
        for part in blocks(len(chosen), _BLOCK_ROWS, at_least=_BLOCK_ROWS):
            basis[part] = (features[chosen[part]] - centre) @ vectors
        return Smoother.of(values, basis, projection, centred[rows], np.full(len(basis), 1 / n))

    alpha, residuals = tune_in_blocks(smoother_of, n, features.held_rows, alpha)
    coef = vectors @ (projection * (values / (values + alpha))[:, None])
    return features.expansion(coef, mean - centre @ coef), alpha, targets - residuals


def fit_logistic(
    features: Features, signs: Floats, alpha: float, tune: bool
) -> tuple[Expansion, float, Floats]:
    """Ridge, reweighted until it minimises the log loss of `signs` (+1 or -1).

    Returns the fit, its penalty, and leave-one-out log-odds from one Newton step without each row
    (Cawley and Talbot 2008). With `tune`, the penalty moves from `alpha` to minimise their loss.
    """
    n, rate = features.n, np.mean(signs > 0)
    theta = np.append(np.zeros(features.rank), np.log(rate / (1 - rate)))
    # Rows are spaced evenly within each class, so that a sample holds both.
    stride = -(-n // features.held_rows)
    rows = np.concatenate([np.flatnonzero(signs == sign)[::stride] for sign in (-1, 1)])
    sample, labels = (features, signs) if stride == 1 else (features[rows], signs[rows])
    theta, held_out, loss = _reweight(sample, labels, theta, alpha)
    for factor in (1 / 3, 3) if tune else ():
        begin = alpha
        while 1e-8 < alpha * factor < 1e6:
            trial = _reweight(sample, labels, theta, alpha * factor)
            if trial[2] > loss * (1 - 1e-3):
                break
            alpha, (theta, held_out, loss) = alpha * factor, trial
        if alpha != begin:
            break
    if stride > 1:
        del sample
        theta, held_out, _ = _reweight(features, signs, theta, alpha)
    return features.expansion(theta[:-1, None], theta[-1:]), alpha, held_out[:, None]


def _reweight(
    features: Features | Floats, signs: Floats, theta: Floats, alpha: float
) -> tuple[Floats, Floats, float]:
    """Damped Newton steps from `theta`, whose last entry is the intercept.

    Returns the solution, the leave-one-out log-odds and their loss.
    """
    n, size = len(signs), len(theta)
    ridge = np.append(np.full(size - 1, alpha), 1e-12)
    ceiling, step = np.inf, np.zeros(size)
    for _ in range(60):
        loss, gradient, hessian = ridge @ theta**2 / 2, ridge * theta, np.diag(ridge)
        for rows, part in _passes(features, n):
            margin = signs[rows] * (part @ theta[:-1] + theta[-1])
            miss = expit(-margin)
            loss += np.logaddexp(0, -margin).sum()
            gradient -= np.append((signs[rows] * miss) @ part, signs[rows] @ miss)
            root = np.sqrt(miss * (1 - miss))[:, None]
            scaled = np.hstack([part * root, root])
            hessian += scaled.T @ scaled
        if loss > ceiling:
            step /= 2
            theta = theta + step
            continue
        hessian.flat[:: size + 1] *= 1 + 1e-12
        factor = linalg.cholesky(hessian, lower=True, check_finite=False)
        ceiling, step = loss, linalg.cho_solve((factor, True), gradient, check_finite=False)
        theta = theta - step
        # Convergence is quadratic, so the step just taken leaves far less than this to gain.
        if step @ gradient < 5e-3 * loss:
            break
    held_out, whiten = np.empty(n), linalg.lapack.dtrtri(factor, lower=True)[0]
    for rows, part in _passes(features, n):
        margin = signs[rows] * (part @ theta[:-1] + theta[-1])
        miss, part = expit(-margin), np.hstack([part, np.ones((len(part), 1))])
        white = linalg.blas.dtrmm(1, whiten, part.T, lower=True, overwrite_b=True)
        reach = np.einsum("ij,ij->j", white, white)
        held_out[rows] = margin - reach * miss / np.maximum(1 - reach * miss * (1 - miss), 1e-3)
    return theta, signs * held_out, float(np.logaddexp(0, -held_out).sum())
