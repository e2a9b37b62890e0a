"""The rows that each member of an ensemble leaves out."""

import numpy as np
from numpy.random import Generator

from featroles.arrays import Floats, Ints
from featroles.errors import InputError
from featroles.table.dataset import Dataset

FOLDS = 10


def held_out_tenths(dataset: Dataset, count: int, seed: int) -> list[Ints]:
    """`count` random tenths of the rows; each run of ten covers every row once.

    A tenth keeps the target's distribution. With groups it is whole groups instead, and with time
    one unbroken period (which may wrap round from the end to the start).
    """
    rng = np.random.default_rng(seed)
    tenths: list[Ints] = []
    while len(tenths) < count:
        folds = _folds(dataset, rng)
        tenths += [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    if dataset.features.n_rows - max(map(len, tenths)) < 2:
        raise InputError(
            "Nearly all rows are in one group or at one time, so none can be held out. "
            "Give labels that divide the rows."
        )
    return tenths[:count]


def _folds(dataset: Dataset, rng: Generator) -> Ints:
    n = dataset.features.n_rows
    if dataset.groups is not None:
        return (rng.permutation(dataset.groups.max() + 1) % FOLDS)[dataset.groups]
    if dataset.time is not None:
        ranks = np.sort(dataset.time).searchsorted(dataset.time)
        return (ranks + rng.integers(n)) % n * FOLDS // n
    keys: Floats | Ints = dataset.target.values
    shuffled = rng.permutation(n)
    folds = np.empty(n, np.intp)
    if dataset.target.classes is None:
        # Each ten neighbouring values go to the ten folds, in a new order every time.
        dealt = rng.permuted(np.tile(np.arange(FOLDS), (n // FOLDS + 1, 1)), axis=1).ravel()[:n]
    else:
        # The rarest class is dealt first, so that it reaches the first folds however small it is.
        codes = keys.astype(np.intp)
        keys = np.bincount(codes).argsort(kind="stable").argsort()[codes]
        dealt = np.arange(n) % FOLDS
    folds[shuffled[keys[shuffled].argsort(kind="stable")]] = dealt
    return folds
