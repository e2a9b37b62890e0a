"""Leave-one-out residuals of kernel ridge, and their gradient in every parameter.

The kernel is ``exp(-sum(gamma * (x - z)**2))`` with one `gamma` per column, and the intercept is
not penalised. PRESS sums over the targets and averages over the rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from featroles.arrays import Floats
from featroles.learners.design import blocks
from featroles.learners.press import EPSILON


def gaussian_kernel(points: Floats, centres: Floats, gamma: Floats) -> Floats:
    """The kernel between each of `points` and each of `centres`, which should lie around zero."""
    own, other = (np.einsum("ij,ij,j->i", side, side, gamma) for side in (points, centres))

    def product(part: slice) -> Floats:
        if points is centres:
            # A matrix times itself is symmetric, which halves the work.
            scaled = points[:, part] * np.sqrt(2 * gamma[part])
            return scaled @ scaled.T
        return points[:, part] @ (centres[:, part] * (2 * gamma[part])).T

    products = map(product, _column_blocks(centres))
    kernel = next(products)
    for more in products:
        kernel += more
    for rows in blocks(*kernel.shape):
        part = kernel[rows]
        part -= own[rows, None]
        part -= other
        # The floor keeps products of these clear of subnormal numbers, which are very slow.
        np.exp(np.clip(part, -80, 0, out=part), out=part)
    return kernel


def _inverse(matrix: Floats) -> Floats:
    """The inverse of a positive definite `matrix`, which is overwritten."""
    factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    lower, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
    full = lower + lower.T
    np.fill_diagonal(full, lower.diagonal())
    return full


@dataclass(frozen=True)
class Expansion:
    """The function ``kernel(x, centres) @ dual + intercept``."""

    centres: Floats  # (m, p)
    gamma: Floats  # (p,)
    dual: Floats  # (m, k)
    intercept: Floats  # (k,)

    def __call__(self, points: Floats) -> Floats:
        return gaussian_kernel(points, self.centres, self.gamma) @ self.dual + self.intercept


@dataclass(frozen=True)
class Press:
    """A fit, its leave-one-out residuals, and PRESS's slopes in log(gamma) and log(alpha)."""

    model: Expansion
    residuals: Floats  # (n, k)
    by_gamma: Floats  # (p,)
    by_alpha: float

    @property
    def value(self) -> float:
        return float(np.vdot(self.residuals, self.residuals) / len(self.residuals))


def exact_press(points: Floats, targets: Floats, gamma: Floats, alpha: float) -> Press:
    """With every row a centre (Cawley and Talbot 2007); it costs about ``2 n**3``."""
    n, mean = len(points), targets.mean(axis=0)
    kernel = gaussian_kernel(points, points, gamma)
    np.fill_diagonal(kernel, 1)
    system = kernel.copy()
    # A penalty below the kernel's rounding error could leave the system indefinite.
    system.flat[:: n + 1] += max(alpha, 100 * n * EPSILON)
    precision = _inverse(system)
    totals = precision.sum(axis=0)
    precision -= np.outer(totals, totals / totals.sum())
    dual, diagonal = precision @ (targets - mean), precision.diagonal()[:, None].copy()
    model = Expansion(points, gamma, dual, mean + totals @ (targets - mean) / totals.sum())
    residuals = dual / diagonal

    pull = 2 / n * residuals / diagonal
    adjoint = precision @ pull
    precision *= np.sqrt((pull * residuals).sum(axis=1))
    by_kernel = precision @ precision.T
    by_kernel -= adjoint @ dual.T
    by_alpha = alpha * np.trace(by_kernel)
    by_kernel *= kernel
    return Press(model, residuals, _by_gamma(by_kernel, points, points, gamma), by_alpha)


def low_rank_press(
    points: Floats, targets: Floats, gamma: Floats, alpha: float, rank: int
) -> Press:
    """With the first `rank` rows as centres (Nyström); it costs about ``6 n rank**2``."""
    n, centres = len(points), points[:rank]
    kernel = gaussian_kernel(points, centres, gamma)
    kernel_mean, mean = kernel.mean(axis=0), targets.mean(axis=0)
    features, targets = kernel - kernel_mean, targets - mean
    system = features.T @ features + alpha * kernel[:rank]
    system.flat[:: rank + 1] += 1e-13 * (np.trace(system) + 1e-12)
    influence = features @ _inverse(system)
    coef = influence.T @ targets
    errors = targets - features @ coef
    room = np.maximum(1 - 1 / n - np.einsum("ij,ij->i", influence, features), 1e-9)
    residuals = errors / room[:, None]

    by_error = residuals * (2 / n / room)[:, None]
    root = np.sqrt(2 / n * (residuals**2).sum(axis=1) / room)[:, None]
    adjoint = influence.T @ by_error
    influence *= root
    spread = influence.T @ influence
    influence *= 2 * root
    by_kernel = blas.dgemm(-2, spread, features.T, 1, influence.T, overwrite_c=True)
    left, right = np.hstack([features @ adjoint - by_error, -errors]), np.hstack([coef, adjoint])
    by_kernel = blas.dgemm(1, right, left.T, 1, by_kernel, overwrite_c=True).T
    by_kernel -= by_kernel.mean(axis=0)
    by_penalty = alpha * (adjoint @ coef.T - spread)
    by_kernel[:rank] += by_penalty
    by_kernel *= kernel
    by_alpha = float(np.vdot(by_penalty, kernel[:rank]))
    model = Expansion(centres, gamma, coef, mean - kernel_mean @ coef)
    return Press(model, residuals, _by_gamma(by_kernel, points, centres, gamma), by_alpha)


def _by_gamma(by_log_kernel: Floats, points: Floats, centres: Floats, gamma: Floats) -> Floats:
    row_sums, column_sums = by_log_kernel.sum(axis=1), by_log_kernel.sum(axis=0)
    slopes = -np.einsum("i,ij,ij->j", row_sums, points, points)
    for part in _column_blocks(centres):
        pull = 2 * (by_log_kernel.T @ points[:, part]) - column_sums[:, None] * centres[:, part]
        slopes[part] += np.einsum("ij,ij->j", pull, centres[:, part])
    return gamma * slopes


def _column_blocks(centres: Floats) -> Iterator[slice]:
    return blocks(centres.shape[1], len(centres), at_least=2048)
