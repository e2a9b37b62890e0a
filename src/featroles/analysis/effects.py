"""How much each column matters, measured on rows that had no part in choosing it."""

from collections.abc import Mapping

import numpy as np

from featroles.analysis.relevance import Evidence
from featroles.analysis.selection import Selection
from featroles.analysis.shares import independent_units, loss_share
from featroles.analysis.study import Study
from featroles.analysis.verdicts import Verdicts
from featroles.arrays import Bools, Floats, Ints
from featroles.independence.context import Term
from featroles.learners.held_out import HeldOut

_FOLDS = 5
_MAX_ROWS = 50_000
_MAX_DESIGN_CELLS = 10_000_000
_RIVALS_EACH = 3
_CURVE_POINTS = 20


class _Folds:
    """A sample of the rows, sorted by fold, on which models are scored."""

    def __init__(self, study: Study, selection: Selection, seed: int) -> None:
        rows, context = study.test.rows, selection.model.context
        self.variables, target = study.test.variables, study.dataset.target
        self.is_class = context.response.is_class
        self.folds = rows.folds(_FOLDS, seed, target.values if self.is_class else None)
        count = min(rows.count, _MAX_ROWS, _MAX_DESIGN_CELLS // len(context.design))
        sample = np.linspace(0, rows.count - 1, count).astype(np.intp)
        self.rows = sample[np.argsort(self.folds[sample], kind="stable")]
        self.edges = np.searchsorted(self.folds[self.rows], np.arange(_FOLDS + 1))
        self.outcomes = context.response.values[:, self.rows]
        if not self.is_class:
            self.outcomes = self.outcomes[-1:]  # the target's own scale
        self.weights = np.ones(count) if rows.weights is None else rows.weights[self.rows]
        self.units = independent_units(rows)[self.rows]
        self.totals = self.model({})[0].losses(np.array([0]))

    def model(self, terms: Mapping[Term, int]) -> tuple[HeldOut, list[Term]]:
        """The models within `terms`, and the term that each row of their design belongs to."""
        blocks = [
            self.variables.product(*item)[0].take(self.rows, axis=1) for item in terms.items()
        ]
        design = np.concatenate([np.ones((1, len(self.rows))), *blocks])
        owners = [(), *(term for term, block in zip(terms, blocks, strict=True) for _ in block)]
        return HeldOut(design, self.outcomes, self.is_class, self.weights, self.edges), owners

    def share(self, gains: Floats) -> tuple[float, float, float]:
        return loss_share(gains, self.totals, self.weights, self.units)


def measure(
    study: Study, selection: Selection, evidence: Evidence, verdicts: Verdicts, seed: int
) -> None:
    """Fill in `unique` with its interval, `alone`, `stability` and the curve.

    The selection is made again without each fold. A column gains nothing on a fold whose training
    rows would not have chosen it, so that a lucky find is not flattered by the rows that made it.
    """
    numbers, candidates = verdicts.numbers, study.candidates
    for name in ("unique", "unique_low", "unique_high", "alone", "stability"):
        numbers[name][candidates] = 0.0
    alone = evidence.on_these_rows
    direct = candidates[alone[candidates] < evidence.log_alone].tolist()
    if not (verdicts.blanket or direct):
        _bound_outsiders(study, evidence, verdicts, 1.0)
        return
    folds = _Folds(study, selection, seed)
    terms = dict(selection.model.context.terms)
    chosen = _chosen_in_folds(selection, evidence, verdicts, folds.folds)
    for j, in_fold in chosen.items():
        numbers["stability"][j] = in_fold.mean()
    gates = {j: chosen[j][folds.folds[folds.rows]] for j in verdicts.blanket}
    for j in {*direct, *verdicts.blanket}:
        model, owners = folds.model({(j,): max(int(evidence.sizes[j]), terms.get((j,), 1))})
        gains = folds.totals - model.losses(np.arange(len(owners)))
        gate = True if alone[j] < evidence.log_alone else gates[j]
        numbers["alone"][j] = max(folds.share(gains * gate)[0], 0.0)

    rivals = {j: evidence.standings[j].rivals[:_RIVALS_EACH] for j in selection.model.members}
    for j, own in rivals.items():
        for k in own:
            terms.setdefault((k,), max(int(evidence.sizes[k]), terms[(j,)]))
    for j in verdicts.blanket:
        terms.setdefault((j,), 1)
    model, owners = folds.model(terms)

    def losses(columns: set[int]) -> Floats:
        return model.losses(np.flatnonzero([columns.issuperset(term) for term in owners]))

    blanket = set(verdicts.blanket)
    whole = losses(blanket)
    _bound_outsiders(study, evidence, verdicts, folds.share(whole)[0])
    for j in blanket:
        offered = blanket.union(rivals.get(j, ()))
        gains = losses(offered - {j}) - (whole if offered == blanket else losses(offered))
        share, low, high = folds.share(gains * gates[j])
        high = max(high, folds.share(gains)[2])
        numbers["unique"][j], numbers["unique_low"][j], numbers["unique_high"][j] = share, low, high

    order = sorted(blanket, key=lambda j: (-numbers["unique"][j] - numbers["alone"][j] / 2, j))
    before, gained = folds.totals, np.zeros(len(folds.rows))
    for count, j in enumerate(order[:_CURVE_POINTS], 1):
        after = losses(set(order[:count]))
        # A column that is clear by itself on four fifths of the rows is no lucky find.
        is_clear = 0.5 * alone[j] < evidence.log_alone
        before, gained = after, gained + (before - after) * (is_clear | gates[j])
        verdicts.curve.append((j, folds.share(gained)[0]))


def _chosen_in_folds(
    selection: Selection, evidence: Evidence, verdicts: Verdicts, folds: Ints
) -> dict[int, Bools]:
    """For the blanket and the columns that nearly joined it: which folds' training rows keep it."""
    model = selection.model
    near = [
        j for j in verdicts.having("undecided") if evidence.given_blanket[j] < evidence.log_doubt
    ]
    extra = [j for j in dict.fromkeys([*verdicts.blanket, *near]) if j not in model.members]
    chosen = {j: np.zeros(_FOLDS, dtype=bool) for j in [*model.members, *extra]}
    for k in range(_FOLDS):
        if chosen and np.count_nonzero(folds != k) > 2:
            training = model.on_rows(folds != k)
            for j in model.members:
                chosen[j][k] = training.log_p(j, selection.log_level) < selection.log_level
            for j, value in zip(
                extra, training.outsiders(np.array(extra, dtype=np.intp)), strict=True
            ):
                chosen[j][k] = value < selection.log_level
    return chosen


def _bound_outsiders(study: Study, evidence: Evidence, verdicts: Verdicts, left: float) -> None:
    """Dropping a column outside the blanket costs nothing; its test bounds what it might add."""
    columns = study.candidates
    z = np.sqrt(-2 * evidence.given_blanket[columns])
    bound = (z + 1.96) ** 2 / study.test.rows.used
    verdicts.numbers["unique_high"][columns] = np.clip(left, 0, 1) * np.minimum(bound, 1)
