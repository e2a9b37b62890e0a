"""Kernel widths and the penalty, by gradient descent on leave-one-out error.

Points here are standardised and in random order, so that any leading rows are a fair sample.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from featroles.arrays import Bools, Floats
from featroles.learners.kernel_press import Press, exact_press, gaussian_kernel, low_rank_press
from featroles.learners.press import Smoother, eigenbasis

# A kernel's sharpness is the sum of its gammas. One flatter than the first of these is a linear
# model in disguise, and with about as many columns as rows PRESS then rewards interpolation.
_SHARPNESS = (0.03, 0.1, 0.3, 1, 3, 10, 30, 100)
_LOG_SHARPNESS_BOUNDS = (np.log(_SHARPNESS[0]), np.log(1e5))
_LOG_ALPHA_BOUNDS = (np.log(1e-8), np.log(1e4))
_SCAN_ROWS = 400
_ARD_EXACT_ROWS, _ARD_RANK = 500, 200
_ARD_STEPS, _ARD_PATIENCE = 40, 10
_ARD_FOLDS, _ENOUGH_HELD_OUT = 5, 600
_SPARSITY = 2.0


@dataclass(frozen=True)
class Setting:
    gamma: Floats  # (p,)
    alpha: float


@dataclass(frozen=True)
class Tuner:
    points: Floats  # (n, p)
    targets: Floats  # (n, k)
    rank: int
    """How many rows serve as centres; n or more is the exact kernel."""
    alpha: float | None
    """The penalty, if it is not to be tuned."""

    def press(self, setting: Setting) -> Press:
        if self.rank >= len(self.points):
            return exact_press(self.points, self.targets, setting.gamma, setting.alpha)
        return low_rank_press(self.points, self.targets, setting.gamma, setting.alpha, self.rank)

    def rows(self, which: slice | Bools) -> Tuner:
        return replace(self, points=self.points[which], targets=self.targets[which])

    def scan(self, gammas: list[Floats]) -> Setting:
        """The best of `gammas`, each at its best penalty, on a few hundred rows."""
        points, targets = self.points[:_SCAN_ROWS], self.targets[:_SCAN_ROWS]
        targets, share = targets - targets.mean(axis=0), np.full(len(points), 1 / len(points))
        scored = []
        for gamma in gammas:
            kernel = gaussian_kernel(points, points, gamma)
            kernel -= kernel.mean(axis=0)
            values, basis = eigenbasis(kernel - kernel.mean(axis=1, keepdims=True))
            smoother = Smoother.of(values, basis, basis.T @ targets, targets, share)
            alpha = self.alpha or np.clip(smoother.best_penalty(), *np.exp(_LOG_ALPHA_BOUNDS))
            scored.append((np.mean(smoother.residuals(alpha) ** 2), Setting(gamma, float(alpha))))
        best = min(scored, key=lambda pair: pair[0])[1]
        # More rows may show what these do not, and at an extreme penalty there is no gradient.
        return self._moderate(best) if len(self.points) > _SCAN_ROWS else best

    def shared_width(self, shape: Floats) -> Setting:
        """The best multiple of `shape`, which sums to one. PRESS has several valleys."""
        return self.polish(self.scan([sharpness * shape for sharpness in _SHARPNESS]))

    def polish(self, start: Setting, rescale: bool = True) -> Setting:
        """Descend in the penalty and, with `rescale`, in one factor on all the gammas."""
        total = start.gamma.sum()

        def setting(theta: Floats) -> Setting:
            return Setting(start.gamma * np.exp(theta[0]), self.alpha or float(np.exp(theta[1])))

        def objective(theta: Floats) -> tuple[float, Floats]:
            value, by_gamma, by_alpha = self._evidence(self.press(setting(theta)))
            return value, np.array([by_gamma.sum(), by_alpha])

        limits = tuple(_LOG_SHARPNESS_BOUNDS - np.log(total)) if rescale else (0, 0)
        begin = np.array([0, np.log(start.alpha)])
        steps = 30 if len(self.points) <= _SCAN_ROWS else 8
        return setting(_descend(objective, begin, [limits, _LOG_ALPHA_BOUNDS], steps))

    def relevance(self, shared: Setting) -> Setting | None:
        """One gamma per column, or `None` if that predicts held-out rows no better than `shared`.

        So many parameters over-fit PRESS. Three things guard it: a prior that favours few columns,
        stopping at the step that does best on rows which the descent never saw, and averaging over
        the folds. Such rows also decide whether to keep the result at all.
        """
        n = len(self.points)
        if n < 4 * _ARD_FOLDS or len(shared.gamma) < 2:
            return None
        tuner = replace(self, rank=self.rank if n <= _ARD_EXACT_ROWS else min(self.rank, _ARD_RANK))
        # A moderate width shows the gradient curves and interactions that `shared` may have missed.
        varying = shared.gamma > 0
        start = self._moderate(self.scan([varying / varying.sum() / 2]))
        folds = min(_ARD_FOLDS, -(-_ENOUGH_HELD_OUT * _ARD_FOLDS // n))
        baseline, paths = 0.0, []
        for fold in range(folds):
            held = np.arange(n) % _ARD_FOLDS == fold
            fitting, judge = tuner.rows(~held), tuner.rows(held)
            baseline += judge._error(fitting.press(shared))
            paths.append(fitting._path(start, judge))
        steps = [[path[min(step, len(path) - 1)] for path in paths] for step in range(_ARD_STEPS)]
        best = min(steps, key=lambda step: sum(error for error, _ in step))
        if sum(error for error, _ in best) >= baseline:
            return None
        gamma = np.mean([setting.gamma for _, setting in best], axis=0)
        return Setting(gamma, float(np.exp(np.mean([np.log(s.alpha) for _, s in best]))))

    def _path(self, start: Setting, judge: Tuner) -> list[tuple[float, Setting]]:
        """Each step of the descent in all the gammas, with its error on the rows of `judge`."""
        p, unit = np.count_nonzero(start.gamma), np.sqrt(start.gamma.sum()) / 3
        path: list[tuple[float, Setting]] = []
        latest: list[tuple[Press, Setting]] = []

        # In the roots of the gammas, an idle column reaches zero in a few steps.
        def objective(theta: Floats) -> tuple[float, Floats]:
            roots = theta[:-1]
            gamma = (unit * roots) ** 2
            setting = Setting(gamma, self.alpha or float(np.exp(theta[-1])))
            latest[:] = [(self.press(setting), setting)]
            value, by_gamma, by_alpha = self._evidence(latest[0][0])
            share, weight = p * gamma / gamma.sum(), 2 * _SPARSITY / len(self.points)
            by_share = share / (1 + share)
            by_gamma += weight * (by_share - by_share.sum() * share / p)
            by_roots = np.divide(2 * by_gamma, roots, out=np.zeros_like(roots), where=roots != 0)
            return value + weight * np.log1p(share).sum(), np.append(by_roots, by_alpha)

        def record(_: Floats) -> None:
            path.append((judge._error(latest[0][0]), latest[0][1]))
            if len(path) - np.argmin([error for error, _ in path]) > _ARD_PATIENCE:
                raise StopIteration

        begin = np.append(np.sqrt(start.gamma) / unit, np.log(start.alpha))
        bounds = [(-300, 300)] * len(start.gamma) + [_LOG_ALPHA_BOUNDS]
        _descend(objective, begin, bounds, _ARD_STEPS, record)
        return path or [(np.inf, start)]

    def _error(self, fit: Press) -> float:
        return float(np.sum((self.targets - fit.model(self.points)) ** 2))

    def _evidence(self, fit: Press) -> tuple[float, Floats, float]:
        """log(PRESS), which is free of the target's units, and its slopes."""
        value = max(fit.value, 1e-300)
        return np.log(value), fit.by_gamma / value, 0.0 if self.alpha else fit.by_alpha / value

    def _moderate(self, setting: Setting) -> Setting:
        return Setting(setting.gamma, self.alpha or float(np.clip(setting.alpha, 1e-4, 1)))


def _descend(
    objective: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    bounds: Sequence[tuple[float, ...]],
    steps: int,
    callback: Callable[[Floats], None] | None = None,
) -> Floats:
    options = {"maxiter": steps, "maxfun": 2 * steps, "maxls": 6, "ftol": 1e-6, "gtol": 1e-6}
    return minimize(
        objective,
        start,
        method="L-BFGS-B",
        jac=True,
        bounds=bounds,
        callback=callback,
        options=options,
    ).x
