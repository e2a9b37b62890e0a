"""The target's average across the values of one column."""

import numpy as np

from featroles.analysis.record import Relation
from featroles.arrays import Floats, Ints
from featroles.table.dataset import Dataset

_MAX_BINS = 12
_ROWS_PER_BIN = 20
_MAX_LEVELS = 30
_MAX_CLASSES = 8


def relation(dataset: Dataset, j: int) -> Relation:
    table, target = dataset.features, dataset.target
    name, values = table.names[j], table.column(j)
    known = values == values
    bins = np.zeros(len(values), dtype=np.intp)
    if name in table.levels:
        bins[known], labels = _levels(values[known].astype(np.intp), table.levels[name])
        centres: list[float | None] = [None] * len(labels)
    else:
        bins[known], labels, centres = _ranges(values[known], name in table.dates)
    if not known.all():
        bins[~known], labels, centres = len(labels), [*labels, "(missing)"], [*centres, None]
    weights = np.ones(len(values)) if dataset.weights is None else dataset.weights
    if target.classes is None:
        outcomes = {str(target.name): target.values}
    else:
        commonest = np.argsort(-np.bincount(target.values.astype(np.intp)), kind="stable")
        shown = [1] if len(target.classes) == 2 else sorted(commonest[:_MAX_CLASSES].tolist())
        outcomes = {str(target.classes[k]): target.values == k for k in shown}
    mass = np.bincount(bins, weights)
    series = {key: (np.bincount(bins, weights * y) / mass).tolist() for key, y in outcomes.items()}
    return Relation(name, labels, centres, np.bincount(bins).tolist(), series)


def _levels(codes: Ints, levels: tuple[str, ...]) -> tuple[Ints, list[str]]:
    counts = np.bincount(codes, minlength=len(levels))
    present = int(np.count_nonzero(counts))
    shown = np.sort(np.argsort(-counts, kind="stable")[: min(present, _MAX_LEVELS)])
    places = np.full(len(levels), len(shown))
    places[shown] = np.arange(len(shown))
    return places[codes], [levels[k] for k in shown] + ["(others)"] * (present > len(shown))


def _ranges(values: Floats, is_date: bool) -> tuple[Ints, list[str], list[float | None]]:
    ordered = np.sort(values)
    starts = ordered[np.append(True, ordered[1:] > ordered[:-1])[: len(ordered)]]
    if len(starts) > _MAX_BINS:
        count = int(np.clip(len(values) // _ROWS_PER_BIN, 3, _MAX_BINS))
        edges = ordered[np.arange(count) * len(values) // count]
        # A lowest value that fills a bin, such as zero, does not share it with the next ones.
        starts = np.unique(np.append(edges, starts[int(edges[0] == edges[1])]))
    bins = np.searchsorted(starts, values, side="right") - 1
    sizes = np.bincount(bins, minlength=len(starts))

    def text(value: float) -> str:
        return str(np.datetime64(int(value), "D")) if is_date else f"{value:.4g}"

    pairs = zip(starts, ordered[np.cumsum(sizes) - 1], strict=True)
    labels = [text(low) if low == high else f"{text(low)} to {text(high)}" for low, high in pairs]
    means = np.bincount(bins, values, len(starts)) / sizes
    return bins, labels, [None] * len(labels) if is_date else means.tolist()
