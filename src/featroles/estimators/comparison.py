"""Cawley's table, for any data."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from featroles.analysis.ensembles import fit_ensembles, ranking_score, ridge_targets
from featroles.analysis.fair_splits import for_fair_splits
from featroles.analysis.strategy_names import STRATEGIES
from featroles.errors import InputError
from featroles.findings import Name
from featroles.table.dataset import Dataset, Target
from featroles.table.labels import label
from featroles.table.prepare import as_table, prepare
from featroles.table.schema import Schema, conform
from featroles.table.table import Table

# With fewer, a held-out tenth is one row and has no AUC.
MIN_ROWS = 20


class DataWarning(UserWarning):
    """The audit found something in the table that bears on the scores."""


def compare_strategies(
    data: Any,
    target: Any,
    n_models: int = 100,
    test: Any = None,
    *,
    strategies: Sequence[str] = STRATEGIES,
    alpha: float | None = None,
    max_size: int | None = None,
    groups: Any = None,
    time: Any = None,
    exclude: Sequence[Name] = (),
    keep: Sequence[Name] = (),
    sheet: str | int | None = None,
    header: bool | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Score an ensemble of `n_models` ridge models under each selection strategy.

    `data` and `target` are as for `analyse`, whose audit sets identifiers, leaks and constants
    aside here too unless they are in `keep`. `test` is a table with the target column, or a pair
    ``(X, y)``. With `groups` or `time`, given or found by the audit, members leave out whole
    groups or periods.

    The table has a row for each strategy: ``fnum``, the members' mean number of columns;
    ``dscore``, the ensemble's AUC on the rows it was trained on; ``auc``, the members' mean on the
    tenth that each left out; and ``tscore``, the ensemble's on `test`. For more than two classes
    AUC is the mean of each against the rest, and for an amount it is the concordance.
    ``attrs["selection_frequency"]`` maps each strategy to the columns that its members selected,
    with their shares.
    """
    whole = prepare(
        data, target, groups=groups, time=time, sheet=sheet, header=header, min_rows=MIN_ROWS
    )
    dataset, notes = for_fair_splits(whole, _as_list(exclude), _as_list(keep), n_jobs)
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=2)
    table = dataset.features
    parts = {"dscore": (table, dataset.target)}
    if test is not None:
        parts["tscore"] = _test_set(test, whole, table, header)
    ensembles = fit_ensembles(
        dataset,
        _as_list(strategies),
        n_models,
        alpha=alpha,
        max_size=max_size,
        seed=seed,
        n_jobs=n_jobs,
        progress=progress,
    )
    scores = {
        "fnum": [ensemble.frequency.sum() for ensemble in ensembles.values()],
        "auc": [ensemble.held_out_auc for ensemble in ensembles.values()],
    }
    for name, (rows, truth) in parts.items():
        matrix = next(iter(ensembles.values())).encoding.matrix(rows)
        targets, is_continuous = ridge_targets(truth), truth.classes is None
        scores[name] = [
            ranking_score(targets, ensemble.outputs_of(matrix), is_continuous)
            for ensemble in ensembles.values()
        ]
    order = [name for name in ("fnum", "dscore", "auc", "tscore") if name in scores]
    result = pd.DataFrame(scores, index=pd.Index(list(ensembles), name="strategy"))[order]
    result.attrs["n_classes"] = len(dataset.target.classes or ())
    result.attrs["selection_frequency"] = {
        strategy: {table.names[j]: float(ensemble.frequency[j]) for j in ensemble.ranking()}
        for strategy, ensemble in ensembles.items()
    }
    return result


def _as_list(names: Any) -> list[Any]:
    return [names] if isinstance(names, str | int) else list(names)


def _test_set(test: Any, train: Dataset, used: Table, header: bool | None) -> tuple[Table, Target]:
    """The test rows, with the `used` columns and the codes of the training set."""
    is_pair = isinstance(test, tuple) and len(test) == 2
    data, labels = test if is_pair else (test, train.target.name)
    try:
        table = as_table(data, header=header)
        labelled = prepare(table, labels, min_rows=2)
        # Where one side has no names, columns are matched by position among all the features.
        has_names = set(used.names) <= set(labelled.features.names)
        table = conform(labelled.features, Schema.of(used if has_names else train.features))
    except InputError as error:
        raise InputError(f"In the test set: {error}") from None
    table = table.take_columns([table.positions[name] for name in used.names])
    return table, _recoded(labelled.target, train.target)


def _recoded(own: Target, train: Target) -> Target:
    distinct, codes = np.unique(own.values, return_inverse=True)
    labels = own.classes or distinct.tolist()
    if train.classes is None:
        meanings = [value if isinstance(value, int | float) else None for value in labels]
    else:
        known = {label(name): code for code, name in enumerate(train.classes)}
        # True and 1 are equal, and so are "1" and 1 as text.
        same = {name: code for code, name in enumerate(train.classes)}
        meanings = [same.get(name, known.get(label(name))) for name in labels]
    if None in meanings:
        raise InputError(
            f"The test set's target has the value {labels[meanings.index(None)]!r}, which is "
            "unlike any in the training set. Label both sets in the same way."
        )
    return replace(train, values=np.array(meanings, dtype=np.float64)[codes])
