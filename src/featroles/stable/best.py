"""Whatever predicts best when nothing changes: several models, blended on held-out rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from featroles.analysis.ensembles import linear_outputs, ridge_targets
from featroles.analysis.strategies import submatrix
from featroles.arrays import Floats, Ints
from featroles.learners.blogreg import fit_blogreg
from featroles.learners.calibration import calibrate
from featroles.learners.design import Matrix
from featroles.learners.ridge import fit_ridge
from featroles.stable.additive import Columns, Fits
from featroles.stable.basis import narrowed
from featroles.stable.formula import Formula, weighted_sum
from featroles.stable.pooling import Boosts

Candidate = tuple[Formula, Floats]

# Operations allowed to ridge on all columns, and cells to each fit of sparse logistic regression.
RIDGE_WORK, BLOGREG_CELLS = 3e10, 1e8
# A table with no more columns than this also gets an additive model of them all.
FEW_COLUMNS = 40
N_FOLDS = 5
LEAST_SHARE = 0.1


def best_formula(boosts: Boosts, blanket: Columns, usable: Columns) -> Formula:
    """Blend models of the `blanket` and of all the `usable` columns."""
    fits = boosts.fits
    folds = [np.concatenate(boosts.tenths[k::N_FOLDS]) for k in range(N_FOLDS) if boosts.tenths[k:]]
    sets = [blanket]
    if blanket and blanket != usable and len(usable) <= min(FEW_COLUMNS, len(folds[0]) / 4):
        sets.append(usable)
    candidates = [_flexible(boosts, columns, folds) for columns in sets]
    for columns in dict.fromkeys([blanket, usable]):
        candidates += _linear(fits, columns, folds, sparse_too=columns == usable)
    outputs = np.array([held_out for _, held_out in candidates])
    shares = _blend(fits, outputs)
    gains = fits.losses(outputs[0]) - fits.losses(np.tensordot(shares, outputs, 1))
    # With nothing selected, many weak columns may yet predict, but they must prove it.
    if not blanket and gains.mean() <= gains.std() / len(gains) ** 0.5:
        return candidates[0][0]
    return weighted_sum([(s, c[0]) for s, c in zip(shares, candidates, strict=True) if s])


def _flexible(boosts: Boosts, columns: Columns, folds: list[Ints]) -> Candidate:
    fits = boosts.fits
    formula, outputs = fits.formula(fits[columns]), fits.held_out(fits[columns], folds)
    if trees := boosts[columns]:
        return replace(formula, forest=trees.forest), outputs + trees.held_out
    return formula, outputs


def _linear(
    fits: Fits, chosen: Columns, folds: list[Ints], sparse_too: bool
) -> Iterator[Candidate]:
    basis, columns = fits.basis, np.array(sorted(chosen), np.intp)
    lines = basis.encoding.of_columns(columns)
    if not len(lines):
        return
    matrix = narrowed(basis.encoding, columns).matrix(basis.table.take_columns(columns))
    n, p = matrix.shape
    if n * p * min(n, p) <= RIDGE_WORK:
        targets = ridge_targets(fits.target)
        ridge = fit_ridge(matrix, targets)
        slope = 1.0
        offsets: Floats = np.zeros(1)
        if fits.n_classes:
            calibration = calibrate(ridge.loo, targets)
            slope, offsets = calibration.slope, calibration.offsets
        formula = Formula.linear(slope * ridge.intercept + offsets, lines, slope * ridge.coef)
        yield formula, slope * ridge.loo + offsets
    if sparse_too and fits.n_classes and n * p * len(fits.outcomes) <= BLOGREG_CELLS:
        yield from _sparse(matrix, lines, fits.target.values.astype(np.intp), folds)


def _sparse(matrix: Matrix, lines: Ints, labels: Ints, folds: list[Ints]) -> Iterator[Candidate]:
    """The mean of the folds' BLogReg models, if every fold leaves rows of every class."""
    everything, counts = np.arange(len(lines)), np.bincount(labels)
    if any((np.bincount(labels[fold], minlength=len(counts)) == counts).any() for fold in folds):
        return
    parts, outputs = [], np.zeros((len(labels), 1 if len(counts) == 2 else len(counts)))
    for fold in folds:
        rest = np.delete(np.arange(len(labels)), fold)
        fit = fit_blogreg(submatrix(matrix, rest, everything), labels[rest])
        outputs[fold] = linear_outputs(submatrix(matrix, fold, everything), fit.coef, fit.intercept)
        parts.append((1 / len(folds), Formula.linear(fit.intercept, lines, fit.coef)))
    yield weighted_sum(parts), outputs


def _blend(fits: Fits, outputs: Floats) -> Floats:
    """Shares in tenths, by greedy selection with replacement (Caruana et al. 2004)."""
    counts, total = np.zeros(len(outputs)), np.zeros_like(outputs[0])
    for size in range(1, round(1 / LEAST_SHARE) + 1):
        losses = np.array([fits.losses((total + own) / size).mean() for own in outputs])
        choice = int(losses.round(10).argmin())
        counts[choice] += 1
        total += outputs[choice]
    return counts / counts.sum()
