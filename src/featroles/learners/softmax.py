"""Lightly penalised multinomial regression on a dense design of shape (terms, rows).

Class 0 is the reference, so K classes have K - 1 rows of coefficients.
"""

import numpy as np
from scipy.linalg import lapack

from featroles.arrays import Floats, Ints
from featroles.row_runs import cross, over_rows, summed

# From this many terms, a Hessian that only steers the steps is formed in single precision.
_MANY_TERMS = 64


def gram(design: Floats, weights: Floats | None = None, dtype: type = np.float64) -> Floats:
    """``design @ diag(weights) @ design.T``, with a bounded work area of that `dtype`."""

    def product(rows: slice) -> Floats:
        part = design[:, rows]
        if weights is not None:
            part = np.multiply(part, np.sqrt(weights[rows]), dtype=dtype)
        return (part @ part.T).astype(np.float64, copy=False)

    return summed(product, design.shape[1])


def inverse(matrix: Floats) -> Floats:
    """The inverse of a Gram matrix, with jitter enough for collinear terms."""
    diagonal = matrix.diagonal()
    for jitter in (1e-10, 1e-6, 1e-2):
        padded = matrix.copy()
        padded.flat[:: len(matrix) + 1] += jitter * (diagonal + 1e-6 * diagonal.max()) + 1e-200
        factor, failed = lapack.dpotrf(padded, lower=1, clean=1)
        if not failed:
            break
    root, _ = lapack.dtrtri(factor, lower=1)
    return root.T @ root


def probabilities(logits: Floats) -> tuple[Floats, Floats]:
    """The probabilities of classes 1, 2, ... along axis 0, and the log of their normaliser."""
    top = np.maximum(logits[0] if len(logits) == 1 else logits.max(axis=0), 0.0)
    if top.max() < 500:
        top = 0.0
    odds = np.exp(logits - top)
    total = np.exp(-top) + (odds[0] if len(odds) == 1 else odds.sum(axis=0))
    odds /= total
    return odds, np.log(total) + top


def indicators(labels: Ints, n_classes: int) -> Floats:
    return (labels == np.arange(1, n_classes)[:, None]).astype(np.float64)


def effect_penalties(design: Floats, strength: float) -> Floats:
    """Ridge penalties that give a rare level's effect the same prior as a common one's."""
    peaks = over_rows(lambda rows: np.abs(design[:, rows]).max(axis=1), design.shape[1])
    peak = np.max(peaks, axis=0)
    penalties = strength * np.maximum(peak**2 / 4, 1.0)
    penalties[0] = 1e-3
    return penalties


def fit_softmax(
    design: Floats,
    outcomes: Floats,
    weights: Floats | None,
    penalties: Floats,
    start: Floats,
    blocks: list[Floats] | None = None,
) -> tuple[Floats, Floats, float]:
    """Coefficients, probabilities and the penalised log-loss, by damped Newton steps.

    The design's first row is the constant.
    `outcomes` holds `indicators`; `start` has shape (classes - 1, terms). `blocks` are inverse
    Hessians, one for each class, that are near enough to begin with.
    """
    mass = np.ones(design.shape[1]) if weights is None else weights
    observed = cross(outcomes, design, weights)

    def evaluate(coefficients: Floats) -> tuple[Floats, Floats, float]:
        fitted = np.empty(outcomes.shape)

        def normaliser(rows: slice) -> float:
            fitted[:, rows], logs = probabilities(coefficients @ design[:, rows])
            return float(mass[rows] @ logs)

        penalty = np.vdot(coefficients, 0.5 * penalties * coefficients - observed)
        return coefficients, fitted, float(summed(normaliser, len(mass)) + penalty)

    current = evaluate(start)
    counts = np.append(observed[:, 0], mass.sum() - observed[:, 0].sum()).clip(1e-3)
    if current[2] > -counts @ np.log(counts / counts.sum()):
        # Terms that cancelled each other are far out once one has gone; the base rates are nearer.
        start = np.zeros_like(start)
        start[:, 0] = np.log(counts[:-1] / counts[-1])
        current, blocks = evaluate(start), None
    gain = 0.0
    for _ in range(50):
        coefficients, fitted, loss = current
        gradient = observed - cross(fitted, design, weights) - penalties * coefficients
        # Near the optimum the curvature no longer changes, and the last one serves.
        if blocks is None or gain > 0.01 * loss:
            ridge = np.diag(penalties)
            dtype = np.float32 if len(design) >= _MANY_TERMS else np.float64
            # The floor keeps products clear of subnormal numbers, which are slow.
            curvatures = mass * np.maximum(fitted * (1 - fitted), 1e-12)
            blocks = [inverse(gram(design, own, dtype) + ridge) for own in curvatures]
        step = newton_step(design, fitted, mass, penalties, blocks, gradient)
        if np.vdot(step, gradient) < 0.05:
            break
        trial = evaluate(coefficients + step)
        for _ in range(20):
            if trial[2] <= loss:
                break
            step /= 2
            trial = evaluate(coefficients + step)
        gain, current = loss - trial[2], trial
    return current


def newton_step(
    design: Floats,
    fitted: Floats,
    mass: Floats,
    penalties: Floats,
    blocks: list[Floats],
    gradient: Floats,
) -> Floats:
    """Conjugate gradients, preconditioned by each class's own block: exact for two classes."""

    def precondition(values: Floats) -> Floats:
        return np.array([block @ row for block, row in zip(blocks, values, strict=True)])

    direction = precondition(gradient)
    if len(fitted) == 1:
        return direction
    step, rest = np.zeros_like(gradient), gradient.copy()
    first = size = np.vdot(rest, direction)
    for _ in range(12):
        if size <= 1e-3 * first:
            break
        curved = _hessian_times(design, fitted, mass, direction) + penalties * direction
        length = size / np.vdot(direction, curved)
        step += length * direction
        rest -= length * curved
        better = precondition(rest)
        size, previous = np.vdot(rest, better), size
        direction = better + size / previous * direction
    return step


def _hessian_times(design: Floats, fitted: Floats, mass: Floats, direction: Floats) -> Floats:
    def product(rows: slice) -> Floats:
        change = direction @ design[:, rows]
        change -= np.einsum("kn,kn->n", fitted[:, rows], change)
        return (fitted[:, rows] * change * mass[rows]) @ design[:, rows].T

    return summed(product, len(mass))
