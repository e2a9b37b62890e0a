"""Cawley's ensembles: on each resample, select features and fit ridge; then average the models."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from scipy import sparse

from featroles.analysis.options import check_common
from featroles.analysis.resamples import held_out_tenths
from featroles.analysis.strategies import ALPHA, Selection, submatrix
from featroles.arrays import Floats, Ints
from featroles.errors import InputError
from featroles.learners.auc import auc, concordance
from featroles.learners.calibration import Calibration, calibrate
from featroles.learners.design import Design, Matrix
from featroles.learners.encoding import Encoding
from featroles.learners.picked import LARGE_CELLS
from featroles.learners.ridge import MAX_ORDER, fit_ridge
from featroles.learners.shared_ridge import SharedRidge
from featroles.parallel import run_tasks, serial_blas
from featroles.table.dataset import Dataset, Target
from featroles.table.table import Table

# Past this many operations for a decomposition, all resamples share one.
SHARED_RIDGE_WORK = 1e8
# A sparse matrix shares one only while its dense basis has no more cells than this.
SPARSE_BASIS_CELLS = 1 << 27
SHARED_GRAM_COLUMNS = 1000
MAX_MODELS = 10_000


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The mean of linear models, which is one linear model. k is 1, or the number of 3+ classes."""

    encoding: Encoding
    coef: Floats  # (encoded columns, k)
    intercept: Floats  # (k,)
    frequency: Floats
    """For each column of the table, the share of members that selected it."""
    strength: Floats
    """For each column of the table, the size of its coefficients at unit variance."""
    held_out_auc: float
    """The members' mean AUC on the rows that each left out."""
    held_out_outputs: Floats  # (n, k)
    """For each row, the output of a member that left it out; NaN if none did."""

    def outputs(self, table: Table) -> Floats:
        return self.outputs_of(self.encoding.matrix(table))

    def outputs_of(self, matrix: Matrix) -> Floats:
        return linear_outputs(matrix, self.coef, self.intercept)

    def calibration(self, targets: Floats) -> Calibration:
        """Log-odds for the training set's `ridge_targets`, fitted on the held-out outputs."""
        known = ~np.isnan(self.held_out_outputs[:, 0])
        return calibrate(self.held_out_outputs[known], targets[known])

    def ranking(self) -> Ints:
        """The columns that any member selected: the most often selected, then strongest, first."""
        order = np.lexsort((-self.strength, -self.frequency))
        return order[: np.count_nonzero(self.frequency)]


@dataclass(frozen=True)
class _Member:
    columns: Ints
    encoded: Ints
    coef: Floats
    intercept: Floats
    auc: float


def fit_ensembles(
    dataset: Dataset,
    strategies: Sequence[str],
    n_models: int = 100,
    *,
    alpha: float | None = None,
    max_size: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = False,
) -> dict[str, Ensemble]:
    """One ensemble for each strategy, on the same resamples. Give the features in name order."""
    if not (isinstance(n_models, Integral) and 1 <= n_models <= MAX_MODELS):
        raise InputError(f"n_models is {n_models!r}. Use a whole number from 1 to {MAX_MODELS:,}.")
    check_common(ALPHA if alpha is None else alpha, seed, n_jobs, None)
    tenths = held_out_tenths(dataset, n_models, seed)
    with serial_blas():
        work = _Work(Selection(dataset, strategies, alpha, max_size))
        members = run_tasks(
            _fit_members, work, tenths, n_jobs=n_jobs, progress=progress, label="models"
        )
        return {
            strategy: work.average([found[strategy] for found in members], tenths)
            for strategy in work.selection.strategies
        }


def ridge_targets(target: Target) -> Floats:
    """Of shape (n, k): the values, or +1 and -1 for each class (of two, for the second only)."""
    if target.classes is None:
        return target.values[:, None]
    codes = np.arange(1 if len(target.classes) == 2 else 0, len(target.classes))
    return np.where(target.values[:, None] == codes, 1.0, -1.0)


def linear_outputs(matrix: Matrix, coef: Floats, intercept: Floats) -> Floats:
    """``matrix @ coef + intercept``, without a float copy of the whole matrix."""
    p = matrix.shape[1]
    return Design(matrix, np.zeros(p), np.ones(p), np.ones(p)).times(coef) + intercept


def ranking_score(targets: Floats, outputs: Floats, is_continuous: bool) -> float:
    """AUC; for more classes the mean of each against the rest; for amounts, the concordance."""
    # Rounding in a matrix product can differ between equal rows, and must not break their tie.
    outputs = ((outputs - outputs[0]) / (np.ptp(outputs) or 1.0)).round(11)
    if is_continuous:
        return concordance(targets[:, 0], outputs[:, 0])
    return _mean_of_known([auc(t > 0, o) for t, o in zip(targets.T, outputs.T, strict=True)])


class _Work:
    """What every member needs, computed once."""

    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        dataset = selection.dataset
        self.encoding = selection.encoding
        self.matrix = matrix = selection.matrix
        self.targets = ridge_targets(dataset.target)
        self.is_continuous = dataset.target.classes is None
        design = Design.of(matrix, standardize=False)
        self.deviations = design.spread
        n, p = matrix.shape
        self.shared_ridge, self.gram = None, None
        if n * p * min(n, p) > SHARED_RIDGE_WORK:
            fits = not sparse.issparse(matrix) or n * min(n, p) <= SPARSE_BASIS_CELLS
            # On a large tall table the shared basis is another copy of it, and saves little.
            fits &= n * p <= LARGE_CELLS or n < 100 * p
            if "none" in selection.strategies and fits and min(n, p) <= MAX_ORDER:
                self.shared_ridge = SharedRidge(matrix)
        # Uncentred products lose the digits of a column whose mean dwarfs its spread.
        if (
            p < min(n, SHARED_GRAM_COLUMNS)
            and (np.abs(design.mean) * design.factor <= 100 * design.spread).all()
        ):
            self.gram = _raw_gram(matrix)

    def fit(self, columns: Ints, held: Ints) -> _Member:
        encoded = self.encoding.of_columns(columns)
        unseen = submatrix(self.matrix, held, encoded)
        if self.shared_ridge is not None and len(encoded) == self.matrix.shape[1]:
            coef, intercept, _ = self.shared_ridge.fit(self.targets, held)
        else:
            kept = np.delete(np.arange(len(self.targets)), held)
            gram = self.gram
            if gram is not None:
                gram = gram[np.ix_(encoded, encoded)] - _raw_gram(unseen)
            fit = fit_ridge(submatrix(self.matrix, kept, encoded), self.targets[kept], gram=gram)
            coef, intercept = fit.coef, fit.intercept
        outputs = linear_outputs(unseen, coef, intercept)
        score = ranking_score(self.targets[held], outputs, self.is_continuous)
        return _Member(columns, encoded, coef, intercept, score)

    def average(self, members: list[_Member], tenths: list[Ints]) -> Ensemble:
        n_columns = self.selection.dataset.features.n_columns
        coef = np.zeros((self.matrix.shape[1], self.targets.shape[1]))
        counts = np.zeros(n_columns)
        outputs = np.full(self.targets.shape, np.nan)
        for member, held in zip(members, tenths, strict=True):
            coef[member.encoded] += member.coef / len(members)
            counts[member.columns] += 1
            if np.isnan(outputs[held, 0]).any():
                unseen = submatrix(self.matrix, held, member.encoded)
                outputs[held] = linear_outputs(unseen, member.coef, member.intercept)
        squares = np.square(coef * self.deviations[:, None]).sum(axis=1)
        return Ensemble(
            self.encoding,
            coef,
            np.mean([member.intercept for member in members], axis=0),
            counts / len(members),
            np.sqrt(np.bincount(self.encoding.owners, squares, n_columns)),
            _mean_of_known([member.auc for member in members]),
            outputs,
        )


def _fit_members(work: _Work, held: Ints) -> dict[str, _Member]:
    chosen = work.selection.select(held)
    # Strategies often agree, and then one fit serves them all.
    distinct = {columns.tobytes(): columns for columns in chosen.values()}
    fits = {key: work.fit(columns, held) for key, columns in distinct.items()}
    return {strategy: fits[columns.tobytes()] for strategy, columns in chosen.items()}


def _raw_gram(matrix: Matrix) -> Floats:
    p = matrix.shape[1]
    return Design(matrix, np.zeros(p), np.ones(p), np.ones(p)).column_gram()


def _mean_of_known(scores: list[float]) -> float:
    """A part that holds a single class has no AUC."""
    known = [score for score in scores if not np.isnan(score)]
    return sum(known) / len(known) if known else float("nan")
