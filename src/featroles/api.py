"""The main job: a table and a target go in, and a verdict on every column comes out."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from featroles.analysis.answer import Request, answer
from featroles.analysis.options import check_choice, check_common, check_count, check_share
from featroles.analysis.refit import RefitOptions
from featroles.causal.knowledge import Knowledge
from featroles.errors import InputError
from featroles.findings import Name
from featroles.result import Result
from featroles.table.prepare import prepare


def analyse(
    data: Any,
    target: Any,
    *,
    alpha: float = 0.05,
    method: str = "auto",
    n_strong: int | None = None,
    n_weak: int | None = None,
    causal: bool = True,
    groups: Any = None,
    time: Any = None,
    weights: Any = None,
    environment: Any = None,
    knowledge: Knowledge | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    learner: Any = None,
    holdout: float | None = None,
    folds: int | None = None,
    keep: Iterable[Name] = (),
    sheet: str | int | None = None,
    header: bool | None = None,
) -> Result:
    """Say which columns are strongly relevant, weakly relevant or irrelevant, and their roles.

    Parameters
    ----------
    data
        A path; a pandas, polars or Arrow table; or a 2-D dense or sparse array.
    target
        A column's name, or the values.
    alpha
        The chance that the strong list holds any column that is not strong; likewise that the weak
        list holds any irrelevant one.
    method
        ``"auto"`` for the batched tests, or ``"refit"`` for Bontempi's drop-one procedure.
    n_strong, n_weak
        The lengths of the two lists, where they are known.
    causal
        Whether to find causes, effects and spouses.
    groups, time, weights, environment
        Each a column's name or the values. Groups and time order are also noticed undeclared.
    knowledge
        What is known of the columns; it is always obeyed.
    seed
        For the folds and the search over graphs.
    n_jobs
        Threads; ``None`` uses every core. The answer does not depend on it.
    progress
        Whether long work shows a bar; ``None`` shows it on a terminal only.
    learner, holdout, folds
        For ``"refit"``: any scikit-learn estimator (a random forest by default), and either the
        share of rows to hold out (half by default) or a number of folds to cross-validate on.
    keep
        Columns to put back if the audit sets them aside.
    sheet, header
        For files: a workbook's sheet, and whether the first row holds names.

    Examples
    --------
    >>> from featroles.simulate import handbook_exercise
    >>> case = handbook_exercise()
    >>> result = analyse(case.X, case.y)
    >>> result.strong, result.weak
    ([0, 6, 49], [7, 8])
    """
    check_choice("method", method, ("auto", "refit"))
    check_common(alpha, seed, n_jobs, knowledge)
    check_count("n_strong", n_strong)
    check_count("n_weak", n_weak)
    refit = _refit_options(method, learner, holdout, folds)
    per_row = {"groups": groups, "time": time, "weights": weights, "environment": environment}
    dataset = prepare(data, target, sheet=sheet, header=header, **per_row)
    request = Request(
        alpha, n_strong, n_weak, causal, knowledge, keep, refit, seed, n_jobs, progress
    )
    source = Path(data).expanduser().absolute() if isinstance(data, str | os.PathLike) else None
    fields = answer(dataset, request)
    return Result(**fields, alpha=float(alpha), method=method, causal=bool(causal), source=source)


def _refit_options(
    method: str, learner: Any, holdout: float | None, folds: int | None
) -> RefitOptions | None:
    if method != "refit":
        if not (learner is None and holdout is None and folds is None):
            raise InputError("learner, holdout and folds belong to method='refit'. Add that.")
        return None
    check_count("folds", folds, least=2)
    if holdout is None:
        return RefitOptions(learner, folds=folds)
    check_share("holdout", holdout, 0.5)
    if folds is not None:
        raise InputError("Both holdout and folds are given. Choose one way to measure the error.")
    return RefitOptions(learner, holdout)
