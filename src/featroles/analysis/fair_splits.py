"""Rid a dataset of what would flatter a held-out score: leaks, identifiers, dependent rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from featroles.analysis.study import set_up
from featroles.arrays import Ints
from featroles.causal.knowledge import Knowledge
from featroles.errors import InputError
from featroles.findings import Name
from featroles.independence.rows import group_variances
from featroles.table.dataset import Dataset
from featroles.table.names import find_column
from featroles.table.table import Table

_ABOUT_COLUMNS = ("leak", "identifier")
_ABOUT_ORDER = ("grouped-rows", "ordered-rows")
_BEARING_ON_SCORES = (*_ABOUT_COLUMNS, *_ABOUT_ORDER, "repeated-rows", "rare-class")
_COMPARED_COLUMNS = 100
# Other columns give a row's group away when this share of their variance, on average, is its.
_TELLING_SHARE = 0.15


def for_fair_splits(
    dataset: Dataset, exclude: Sequence[Name], keep: Sequence[Name], n_jobs: int | None
) -> tuple[Dataset, list[str]]:
    """The usable features in name order, with any groups and time found; and notes for the user."""
    unwanted = [find_column(name, dataset.features.names, "exclude") for name in exclude]
    study = set_up(dataset, Knowledge(exclude=unwanted), keep, n_jobs)
    table, excluded = study.dataset.features, set(study.excluded)
    findings = [
        finding
        for finding in study.findings
        if finding.kind in _BEARING_ON_SCORES
        and not (finding.kind in _ABOUT_COLUMNS and set(finding.columns) <= set(unwanted))
    ]
    groups, time = study.test.rows.groups, study.test.rows.time
    if groups is not None and dataset.groups is None:
        (label,) = next(finding.columns for finding in findings if finding.kind == "grouped-rows")
        if not _give_away(_without(table, excluded), groups):
            # A column with many values that only the target follows may be a measurement or a
            # category, and a predictor is then entitled to it.
            groups, time = None, dataset.time
            findings = [finding for finding in findings if finding.kind not in _ABOUT_ORDER]
            if label not in {*unwanted, *(name for f in findings for name in f.columns)}:
                excluded.discard(table.positions[label])
    if len(excluded) == table.n_columns:
        raise InputError(
            "Every column is excluded, or is an identifier, a leak or a constant. "
            "Add columns, or put some back with the keep option."
        )
    fair = replace(dataset, features=_without(table, excluded), groups=groups, time=time)
    return fair, [finding.message for finding in findings]


def _without(table: Table, columns: set[int]) -> Table:
    return table.take_columns(np.delete(np.arange(table.n_columns), sorted(columns)))


def _give_away(table: Table, groups: Ints) -> bool:
    """Whether a model could tell a row's group from these columns."""
    shares = []
    for j in range(0, table.n_columns, table.n_columns // _COMPARED_COLUMNS + 1):
        values = table.column(j)
        known = ~np.isnan(values)
        if known.any():
            between, within = group_variances(values[known], groups[known])
            shares.append(between / (between + within) if between > 0 else 0.0)
    return bool(shares) and sum(shares) >= _TELLING_SHARE * len(shares)
