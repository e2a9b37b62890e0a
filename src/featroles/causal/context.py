"""Variables that nothing in the table can cause: the environment, and the previous row."""

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.table.dataset import Dataset

# Below this share of rows with a single row just before them, time gives no sequence.
SEQUENTIAL = 0.7


def previous_rows(dataset: Dataset) -> Ints | None:
    """Each row's predecessor in time within its group, or -1; `None` if rows form no sequence."""
    if dataset.time is None:
        return None
    groups = np.zeros(len(dataset.time), np.intp) if dataset.groups is None else dataset.groups
    order = np.lexsort((dataset.time, groups))
    follows = (np.diff(groups[order]) == 0) & (np.diff(dataset.time[order]) > 0)
    if follows.sum() < SEQUENTIAL * len(order):
        return None
    previous = np.full(len(order), -1)
    previous[order[1:][follows]] = order[:-1][follows]
    return previous


def values_at(dataset: Dataset, columns: Ints, rows: Ints | None) -> Floats:
    """The target and then `columns`, at `rows` (`None` for all)."""
    if rows is None:
        return np.vstack([dataset.target.values, dataset.features.block(columns)])
    return np.vstack([dataset.target.values[rows], dataset.features.cells(columns, rows)])
