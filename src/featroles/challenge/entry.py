"""From training and test rows to an entry, by Cawley's pipeline."""

from typing import Any

import numpy as np

from featroles.challenge.submission import Submission, nested_subsets
from featroles.errors import InputError
lazy from featroles.analysis.ensembles import fit_ensembles, linear_outputs, ridge_targets
lazy from featroles.learners.ridge import fit_ridge
lazy from featroles.table.prepare import prepare
lazy from featroles.table.schema import Schema, conform


def make_submission(
    X: Any,
    y: Any,
    X_test: Any = None,
    *,
    strategy: str = "non-causal",
    n_models: int = 100,
    nested: bool = False,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Submission:
    """The predictions of a selection ensemble, and its features, the most often selected first.

    With `nested`, ridge models on the best 1, 2, 4, ... features predict too, and the ensemble,
    which uses the whole list, comes last.
    """
    dataset = prepare(X, y)
    if len(dataset.target.classes or ()) != 2 or dataset.features.rows is not None:
        raise InputError("The challenge's labels are of two classes. Give +1 or -1 for every row.")
    tables = [dataset.features]
    if X_test is not None:
        tables.append(conform(X_test, Schema.of(dataset.features)))
    (ensemble,) = fit_ensembles(
        dataset, [strategy], n_models, seed=seed, n_jobs=n_jobs, progress=progress
    ).values()
    ranking = ensemble.ranking().tolist()
    matrices = [ensemble.encoding.matrix(table) for table in tables]
    models = []
    for subset in nested_subsets(ranking)[:-1] if nested else ():
        encoded = ensemble.encoding.of_columns(np.array(subset))
        fit = fit_ridge(matrices[0][:, encoded], ridge_targets(dataset.target))
        models.append((np.zeros_like(ensemble.coef), fit.intercept))
        models[-1][0][encoded] = fit.coef
    coef, intercept = map(np.hstack, zip(*models, (ensemble.coef, ensemble.intercept), strict=True))
    return Submission(ranking, True, *(linear_outputs(m, coef, intercept) for m in matrices))
