"""Kernel ridge regression with a Gaussian kernel, tuned on leave-one-out error at any size."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from featroles.arrays import Floats
from featroles.errors import InputError
from featroles.learners.design import Design, Matrix, blocks
from featroles.learners.kernel_press import Expansion, exact_press
from featroles.learners.kernel_tuning import Setting, Tuner
from featroles.learners.nystrom import Features, fit_logistic, fit_squared

EXACT_ROWS = 2000
MAX_RANK = 10_000
_TUNING_ROWS, _TUNING_CELLS = 12_000, 1 << 23
_POLISH_ROWS, _POLISH_RANK = 5000, 400
_SPARSE_CENTRE_CELLS = 1 << 26


@dataclass(frozen=True)
class KernelFit:
    """A fit of k targets. The `expansion` takes standardised rows."""

    mean: Floats  # (p,)
    factor: Floats  # (p,)
    expansion: Expansion
    gamma: Floats  # (p,): on the scale that the caller asked for
    alpha: float
    loo: Floats  # (n, k)
    """Each row's prediction by the fit that leaves it out, with the same kernel and centres."""

    def predict(self, X: Matrix) -> Floats:
        design = Design(X.tocsr() if sparse.issparse(X) else X, self.mean, self.factor, self.factor)
        parts = blocks(X.shape[0], max(self.expansion.centres.shape), at_least=256)
        return np.vstack([self.expansion(design.rows(rows).dense()) for rows in parts])


def default_rank(n: int) -> int:
    """Every row up to `EXACT_ROWS`; then as many centres as a second or two allows, or 512."""
    return n if n <= EXACT_ROWS else int(np.clip(np.sqrt(1.2e10 / n), 512, 1500))


def fit_kernel_ridge(
    X: Matrix,
    targets: Floats,
    *,
    ard: bool,
    gamma: Floats | float | None = None,
    alpha: float | None = None,
    rank: int | None = None,
    logistic: bool = False,
    standardize: bool = True,
    seed: int | np.random.Generator | None = 0,
) -> KernelFit:
    """Fit `targets`, of shape (n, k), on the finite matrix `X`; `None` tunes a parameter.

    `ard` gives each column its own gamma. `rank` is the number of rows drawn as centres. With
    `logistic`, the one target is +1 or -1, and the fit gives its log-odds.
    """
    n, p = X.shape
    rank = min(n, rank or default_rank(n))
    if rank > MAX_RANK:
        raise InputError(f"rank is {rank:,}, and the most is {MAX_RANK:,}. Lower it.")
    if sparse.issparse(X) and rank * p > _SPARSE_CENTRE_CELLS:
        raise InputError(
            f"{rank:,} centres of {p:,} columns each are too many to hold as dense rows. "
            "Use kernel='linear', lower rank, or select columns first."
        )
    design = Design.of(X.tocsr() if sparse.issparse(X) else X)
    # The work is always on standardised columns; this converts a gamma to that scale.
    unit = (
        design.spread if standardize else design.spread / np.where(design.factor, design.factor, 1)
    )
    unit = unit**2

    size = min(n, max(rank, min(_TUNING_ROWS, _TUNING_CELLS // p)))
    sample = np.random.default_rng(seed).choice(n, size, replace=False)
    tuner = Tuner(design.rows(sample).dense(), targets[sample], rank, alpha)
    if rank < n:
        tuner = replace(tuner, rank=min(rank, _POLISH_RANK, max(size // 2, 1)))
    setting = _tune(tuner, unit, ard, gamma, exact=rank == n)

    loo: Floats
    if rank == n and not logistic:
        fit = exact_press(tuner.points, tuner.targets, setting.gamma, setting.alpha)
        model, alpha, loo = fit.model, setting.alpha, targets - fit.residuals[np.argsort(sample)]
    else:
        features = Features(design, tuner.points[:rank], setting.gamma)
        del tuner
        if logistic:
            # Log-odds span several times the range of the signs, and want that much less penalty.
            start = alpha or float(np.clip(setting.alpha / 4, 1e-3, 1))
            model, alpha, loo = fit_logistic(features, targets[:, 0], start, tune=alpha is None)
        else:
            model, alpha, loo = fit_squared(features, targets, alpha)
    gamma = np.divide(setting.gamma, unit, out=np.zeros(p), where=unit > 0)
    return KernelFit(design.mean, design.factor, model, gamma, alpha, loo)


def _tune(
    tuner: Tuner, unit: Floats, ard: bool, gamma: Floats | float | None, exact: bool
) -> Setting:
    polisher = tuner.rows(slice(None if exact else _POLISH_ROWS))
    if gamma is not None or not unit.any():
        fixed = unit * (0 if gamma is None else gamma)
        if tuner.alpha or not unit.any():
            return Setting(fixed, tuner.alpha or 1.0)
        return polisher.polish(polisher.scan([fixed]), rescale=False)
    if not ard:
        return polisher.shared_width(unit / unit.sum())
    # Only the winner is worth polishing at the exact kernel's cubic cost.
    rough = replace(polisher, rank=min(polisher.rank, _POLISH_RANK))
    shared = rough.shared_width(unit / unit.sum())
    if (found := tuner.relevance(shared)) is not None:
        return polisher.polish(found)
    return shared if rough.rank == polisher.rank else polisher.polish(shared)
