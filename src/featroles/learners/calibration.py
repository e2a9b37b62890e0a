"""Class probabilities from a least-squares classifier's leave-one-out outputs (Platt 1999)."""

from dataclasses import dataclass

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.learners.class_scores import indicators_of, softmax

# Leaving a row out moves the mean away from it, so the outputs of a model that has learnt nothing
# point the wrong way. A slope held just above zero gives the base rate and keeps the ranking.
_LEAST_SLOPE = 1e-3


@dataclass(frozen=True)
class Calibration:
    """Log-odds as ``slope * outputs + offsets``."""

    slope: float
    offsets: Floats  # (k,)


def signed_targets(labels: Ints) -> Floats:
    """+1 for a row's class and -1 for the others, of shape (n, k); two classes need one column."""
    return 2 * indicators_of(labels).T - 1


def calibrate(outputs: Floats, targets: Floats, weights: Floats | None = None) -> Calibration:
    """Fit by Newton's method; `outputs` are held-out predictions of the `signed_targets`."""
    scores, truth = np.ascontiguousarray(outputs.T), (targets.T > 0).astype(np.float64)
    k, n = scores.shape
    weights = np.ones(n) if weights is None else weights * (n / weights.sum())
    # Platt's softened labels keep the slope finite when the classes are separated.
    counts = truth @ weights
    own = counts @ truth if k > 1 else np.where(truth[0], counts, n - counts)
    truth = (truth * own + 1) / (own + max(k, 2))

    def loss_at(theta: Floats) -> tuple[Floats, float]:
        logits = theta[0] * scores + theta[1:, None]
        chances, normaliser = softmax(logits)
        return chances, float((normaliser - (logits * truth).sum(axis=0)) @ weights)

    rate = truth @ weights / n
    theta = np.concatenate([[_LEAST_SLOPE], np.log(rate / (1 - rate) if k == 1 else rate)])
    chances, loss = loss_at(theta)
    for _ in range(100):
        residual, mass = (chances - truth) * weights, chances * weights
        gradient = np.concatenate([[np.vdot(residual, scores)], residual.sum(axis=1)])
        if theta[0] == _LEAST_SLOPE and gradient[0] >= 0:
            break
        mean = np.vstack([(chances * scores).sum(axis=0), chances])
        hessian = np.diag(np.concatenate([[np.vdot(mass, scores**2)], mass.sum(axis=1)]))
        hessian[0, 1:] = hessian[1:, 0] = (mass * scores).sum(axis=1)
        hessian -= (mean * weights) @ mean.T
        step = np.linalg.lstsq(hessian, gradient, rcond=1e-12)[0]
        for _ in range(40):
            chances, trial = loss_at(theta - step)
            if theta[0] - step[0] >= _LEAST_SLOPE and trial <= loss * (1 + 1e-12):
                break
            step /= 2
        else:
            break
        theta, loss = theta - step, trial
        if step @ gradient < 1e-12 * n:
            break
    return Calibration(float(theta[0]), theta[1:])
