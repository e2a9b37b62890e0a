"""Rid a dataset of what would flatter a held-out score: leaks, identifiers, dependent rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from featroles.analysis.study import set_up
from featroles.causal.knowledge import Knowledge
from featroles.errors import InputError
from featroles.findings import Name
from featroles.parallel import using_threads
from featroles.table.dataset import Dataset
from featroles.table.names import find_column

_ABOUT_COLUMNS = ("leak", "identifier")
_ABOUT_ROWS = ("grouped-rows", "ordered-rows", "repeated-rows", "rare-class")


def for_fair_splits(
    dataset: Dataset, exclude: Sequence[Name], keep: Sequence[Name], n_jobs: int | None
) -> tuple[Dataset, list[str]]:
    """The usable features in name order, with any groups and time found; and notes for the user."""
    unwanted = [find_column(name, dataset.features.names, "exclude") for name in exclude]
    with using_threads(n_jobs):
        study = set_up(dataset, Knowledge(exclude=unwanted), keep, n_jobs)
    table, excluded = study.dataset.features, set(study.excluded)
    findings = [
        finding
        for finding in study.findings
        if finding.kind in (*_ABOUT_COLUMNS, *_ABOUT_ROWS)
        and not (finding.kind in _ABOUT_COLUMNS and set(finding.columns) <= set(unwanted))
    ]
    groups, time = study.test.rows.groups, study.test.rows.time
    if len(excluded) == table.n_columns:
        raise InputError(
            "Every column is excluded, or is an identifier, a leak or a constant. "
            "Add columns, or put some back with the keep option."
        )
    usable = table.take_columns(np.delete(np.arange(table.n_columns), sorted(excluded)))
    fair = replace(study.dataset, features=usable, groups=groups, time=time)
    return fair, [finding.message for finding in findings]
