"""Bontempi's drop-one procedure: refit a learner without each column, and compare held-out errors.

From the exercise on relevance in "Statistical foundations of machine learning".
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtr
lazy from sklearn.base import clone, is_classifier
lazy from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
lazy from sklearn.utils.validation import has_fit_parameter

from featroles.analysis.shares import independent_units, loss_share
from featroles.analysis.study import Study
from featroles.analysis.verdicts import Verdicts
from featroles.arrays import Bools, Floats, Ints
from featroles.errors import InputError
from featroles.independence.variables import level_terms
from featroles.parallel import run_tasks

MAX_COLUMNS = 5000
# The handbook tests each column at 0.01, uncorrected, where alpha is 0.05 by default.
_LEVEL_PER_ALPHA = 0.2


@dataclass(frozen=True)
class RefitOptions:
    learner: Any = None
    holdout: float = 0.5
    folds: int | None = None


@dataclass(frozen=True)
class _Refits:
    """What every refit shares. `owners` gives the candidate behind each column of `matrix`."""

    matrix: Floats
    owners: Ints
    target: Floats
    n_classes: int
    weights: Floats | None
    tests: list[Bools]
    learner: Any
    seed: int


def refit_verdicts(
    study: Study,
    options: RefitOptions,
    alpha: float,
    counts: tuple[int | None, int | None],
    seed: int,
    n_jobs: int | None,
    progress: bool | None,
) -> Verdicts:
    """Strong columns are those missed from the full model; weak, from the model without those."""
    if len(study.candidates) > MAX_COLUMNS:
        raise InputError(
            f"method='refit' fits a model for each column, and is limited to {MAX_COLUMNS:,}; the "
            f"table has {len(study.candidates):,}. Use method='auto'."
        )
    verdicts = Verdicts(len(study.names), "No refit does clearly worse without it.")
    refits = _set_up(study, options, seed)
    scored = np.any(refits.tests, axis=0)
    rows, numbers = study.test.rows, verdicts.numbers
    weights = (np.ones(rows.count) if rows.weights is None else rows.weights)[scored]
    units = np.unique(independent_units(rows)[scored], return_inverse=True)[1]
    totals = _losses(refits, [])[scored]

    rest = study.candidates.tolist()
    for relevance, count in zip(("strong", "weak"), counts, strict=True):
        if not rest or count == 0:
            continue
        subsets = [rest, *([k for k in rest if k != j] for j in rest)]
        whole, *without = run_tasks(
            _losses,
            refits,
            subsets,
            n_jobs=n_jobs,
            progress=progress,
            label=f"Refits ({relevance})",
        )
        gains = [(losses - whole)[scored] for losses in without]
        shares = np.array([loss_share(gain, totals, weights, units) for gain in gains])
        p_values = np.array([_paired_p_value(weights * gain, units) for gain in gains])
        if relevance == "strong":
            numbers["p_value"][rest] = p_values
            for k, name in enumerate(("unique", "unique_low", "unique_high")):
                numbers[name][rest] = shares[:, k]
        order = np.argsort(-shares[:, 0], kind="stable")
        picked = (
            order[p_values[order] < _LEVEL_PER_ALPHA * alpha] if count is None else order[:count]
        )
        context = (
            "all other columns" if relevance == "strong" else "the columns that are not strong"
        )
        for k in picked.tolist():
            cost = f"{shares[k, 0]:.1%} of the target's total loss (p = {p_values[k]:.1g})"
            verdicts.judged[rest[k]] = (relevance, f"Given {context}, dropping it costs {cost}.")
        rest = [j for j in rest if j not in verdicts.judged]
    verdicts.blanket = verdicts.having("strong")
    return verdicts


def _paired_p_value(gains: Floats, units: Ints) -> float:
    differences = np.bincount(units, gains)
    count = len(differences)
    if count < 2 or not differences.std() > 0:
        return 1.0
    return float(stdtr(count - 1, -differences.mean() / differences.std(ddof=1) * np.sqrt(count)))


def _set_up(study: Study, options: RefitOptions, seed: int) -> _Refits:
    variables, rows, target = study.test.variables, study.test.rows, study.dataset.target
    blocks: list[Floats] = [np.empty((0, rows.count))]
    owners = []
    for j in study.candidates.tolist():
        for k in variables.members(j):
            values = variables.values(k)
            gaps = np.isnan(values)
            if variables.is_category(k):
                blocks.append(level_terms(values))
            elif gaps.any():
                blocks.append(np.array([np.where(gaps, np.median(values[~gaps]), values), gaps]))
            else:
                blocks.append(values[None])
            owners += [j] * len(blocks[-1])
    strata = None if target.classes is None else target.values
    if options.folds is None:
        parts = min(100, len(rows.sizes) if len(rows.sizes) > 1 else rows.count)
        first = np.clip(round(parts * (1 - options.holdout)), 1, parts - 1)
        tests = [rows.folds(parts, seed) >= first]
    else:
        folds = rows.folds(options.folds, seed, strata)
        tests = [folds == k for k in np.unique(folds)]
    learner = (
        _default_forest(target.classes is not None) if options.learner is None else options.learner
    )
    if not (
        hasattr(learner, "fit") and hasattr(learner, "predict") and hasattr(learner, "get_params")
    ):
        raise InputError(f"learner is {learner!r}. Use a scikit-learn estimator, such as Ridge().")
    matrix, n_classes = np.concatenate(blocks).T, len(target.classes or ())
    return _Refits(
        matrix, np.array(owners), target.values, n_classes, rows.weights, tests, learner, seed
    )


def _default_forest(has_classes: bool) -> Any:
    """The defaults of R's randomForest, whose regression splits no node of five rows or fewer."""
    if has_classes:
        return RandomForestClassifier(500, max_features="sqrt")
    return RandomForestRegressor(500, max_features=1 / 3, min_samples_split=6)


def _losses(refits: _Refits, candidates: list[int]) -> Floats:
    """Each held-out row's squared error; for classes, that of the probabilities (Brier's score)."""
    matrix, target = refits.matrix[:, np.isin(refits.owners, candidates)], refits.target
    outcomes = target[:, None]
    if refits.n_classes:
        outcomes = (outcomes == np.arange(refits.n_classes)).astype(np.float64)
    losses = np.zeros(len(target))
    for test in refits.tests:
        weights = None if refits.weights is None else refits.weights[~test]
        if matrix.shape[1] and np.ptp(target[~test]) > 0:
            predicted = _predict(refits, matrix, outcomes, test)
        else:
            predicted = np.average(outcomes[~test], axis=0, weights=weights)
        losses[test] = np.square(outcomes[test] - predicted).sum(axis=1)
    return losses


def _predict(refits: _Refits, matrix: Floats, outcomes: Floats, test: Bools) -> Floats:
    model = clone(refits.learner)
    unseeded = [
        k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
    ]
    model.set_params(**dict.fromkeys(unseeded, refits.seed))
    options = {}
    if refits.weights is not None:
        if not has_fit_parameter(model, "sample_weight"):
            raise InputError(f"{type(model).__name__} takes no weights. Use another learner.")
        options["sample_weight"] = refits.weights[~test]
    if not is_classifier(model):
        columns = [clone(model).fit(matrix[~test], y[~test], **options) for y in outcomes.T]
        return np.column_stack([fit.predict(matrix[test]) for fit in columns])
    if not refits.n_classes:
        raise InputError(
            f"The target is a number, so {type(model).__name__} cannot learn it. Use a regressor."
        )
    model.fit(matrix[~test], refits.target[~test].astype(np.intp), **options)
    if not hasattr(model, "predict_proba"):
        return np.eye(refits.n_classes)[model.predict(matrix[test])]
    return model.predict_proba(matrix[test]) @ np.eye(refits.n_classes)[model.classes_]
