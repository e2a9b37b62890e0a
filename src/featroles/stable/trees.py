"""Boosted trees for what an additive model misses, kept only if they do better on held-out rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import lightgbm

from featroles.arrays import Floats, Ints
from featroles.stable.additive import Columns, Fits
from featroles.stable.formula import LEAF, Forest, join_forests

MIN_ROWS = 100
N_FOLDS, N_BINS = 3, 63
STRIDE, MAX_TREES = 15, 300
# The held-out gain that trees need: in standard errors, and as a share of the loss.
LEAST_Z, LEAST_GAIN = 1.5, 0.003


@dataclass(frozen=True, eq=False)
class Boost:
    forest: Forest
    held_out: Floats
    """What the trees that did not see each row add to its outputs."""
    loss_ratio: float


def boost(fits: Fits, columns: Columns, tenths: list[Ints]) -> Boost | None:
    """Trees on top of the additive model of `columns`; `None` if they do not help."""
    n = fits.outcomes.shape[1]
    if len(columns) < 2 or n < MIN_ROWS or len(tenths) < N_FOLDS:
        return None
    fit = fits[columns]
    lines = np.concatenate([fits.basis.block(j).lines for j in fit.columns])
    if not len(lines):
        return None
    values = np.vstack([fits.basis.values(j) for j in fit.columns])
    cuts = [_cuts(line) for line in values]
    # LightGBM sees ranks only, so that units play no part.
    codes = np.column_stack([c.searchsorted(v) + 1.0 for c, v in zip(cuts, values, strict=True)])
    base = fits.outputs(fit)
    folds = [np.concatenate(tenths[k::N_FOLDS]) for k in range(N_FOLDS)]
    boosters = [_booster(fits, codes, base, np.delete(np.arange(n), fold)) for fold in folds]

    before = best = fits.losses(base)
    added, best_added, n_rounds = np.zeros_like(base), np.zeros_like(base), 0
    for done in range(0, MAX_TREES // min(base.shape[1], 4), STRIDE):
        for booster, fold in zip(boosters, folds, strict=True):
            start = booster.current_iteration()
            for _ in range(STRIDE):
                booster.update()
            if booster.current_iteration() > start:
                scores = booster.predict(
                    codes[fold], start_iteration=start, raw_score=True, num_threads=1
                )
                added[fold] += fits.scale * scores.reshape(len(fold), -1)
        losses = fits.losses(base + added)
        if losses.mean() >= best.mean() * (1 - LEAST_GAIN / 3):
            break
        best, best_added, n_rounds = losses, added.copy(), done + STRIDE
    gains = before - best
    if gains.mean() <= max(LEAST_Z * gains.std() / n**0.5, LEAST_GAIN * before.mean()):
        return None
    forests = [_forest(b.dump_model(n_rounds), lines, cuts, base.shape[1]) for b in boosters]
    forest = join_forests([(fits.scale / N_FOLDS, forest) for forest in forests])
    return Boost(forest, best_added, float(best.mean() / before.mean()))


def _cuts(line: Floats) -> Floats:
    """Points halfway between neighbouring values, which split the rows about evenly."""
    distinct = np.unique(line)
    places = np.arange(len(distinct) - 1)
    if len(distinct) > N_BINS:
        marks = np.quantile(line, np.arange(1, N_BINS) / N_BINS, method="lower")
        places = np.intersect1d(places, distinct.searchsorted(marks))
    return distinct[places] / 2 + distinct[places + 1] / 2


def _booster(fits: Fits, codes: Floats, base: Floats, rows: Ints) -> Any:
    settings: dict[str, Any] = {
        "objective": {0: "l2", 2: "binary"}.get(fits.n_classes, "multiclass"),
        "num_class": base.shape[1],
        "learning_rate": 0.12,
        "num_leaves": 16 if len(rows) > 1000 else 8,
        "min_data_in_leaf": 10,
        "min_data_in_bin": 1,
        "lambda_l2": 3.0,
        "feature_pre_filter": False,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "verbosity": -1,
    }
    labels = fits.target.values if fits.n_classes else fits.outcomes[0]
    start = (base[rows] - fits.centre) / fits.scale
    start = start[:, 0] if base.shape[1] == 1 else start
    data = lightgbm.Dataset(codes[rows], labels[rows], init_score=start, params=settings)
    return lightgbm.Booster(settings, data)


def _forest(dump: dict[str, Any], lines: Ints, cuts: list[Floats], n_outputs: int) -> Forest:
    roots: list[int] = []
    nodes: list[tuple[int, int]] = []
    values: list[float] = []
    for number, tree in enumerate(dump["tree_info"]):
        roots.append(len(nodes))
        queue = [tree["tree_structure"]]
        for node in queue:
            if "split_feature" in node:
                j = node["split_feature"]
                nodes.append((lines[j], roots[-1] + len(queue)))
                values.append(cuts[j][int(node["threshold"]) - 1])
                queue += [node["left_child"], node["right_child"]]
            else:
                nodes.append((LEAF, number % n_outputs))
                values.append(node["leaf_value"])
    return Forest(np.array(roots, np.int64), np.array(nodes, np.int64), np.array(values, float))
