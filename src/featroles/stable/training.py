"""From a dataset, and what is known of the new setting, to a stable predictor."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from featroles.analysis.resamples import held_out_tenths
from featroles.arrays import Ints
from featroles.causal.knowledge import Knowledge
from featroles.findings import Name
from featroles.stable.additive import NOTHING, Columns, Fits
from featroles.stable.basis import Basis
from featroles.stable.best import best_formula
from featroles.stable.changes import NewRows, Verdict
from featroles.stable.environments import Environments
from featroles.stable.formula import Formula
from featroles.stable.graphs import TARGET
from featroles.stable.pooling import Boosts, pool
from featroles.stable.scenarios import Scenario, majority, pruned
from featroles.stable.structure import find_structure, invariant_structure, study_for_prediction
from featroles.table.dataset import Dataset
from featroles.table.table import Table

# A longer table is sampled: so many rows, or up to ten times as many to hold enough of each class.
MAX_ROWS, CLASS_ROWS = 50_000, 1000
# The trust in an effect that no environment has touched, and in one that may be manipulated if no
# column is a cause in even `SOME_CAUSE` of the graphs.
INVARIANT_TRUST, LAST_RESORT, SOME_CAUSE = 0.9, 0.5, 0.25
# The prior that an effect is untouched, once the new rows show that something near it is not.
UNTOUCHED = 0.2
# A graph's weight falls by this factor for each changed mechanism that it needs, and by this many
# of them if it needs the target's own to change.
PARSIMONY, TARGET_CHANGES = 0.2, 4


@dataclass(frozen=True, eq=False)
class Outcome:
    """Columns are positions in `Trainer.names`."""

    formula: Formula
    scenarios: list[Scenario]
    known: Columns
    changed: Columns
    """Found in the new rows."""
    varying: Columns
    """Found between the environments; it may hold the target."""
    moved: Columns
    offsets: dict[int, float]
    """Effects that have changed in level alone. The formula expects them as they were."""
    is_blend: bool
    """Whether nothing near the target changes, so that the formula is whatever predicts best."""


@dataclass(frozen=True)
class Seen:
    """What the new rows show: a verdict for each graph, and the rest as in `Outcome`."""

    verdicts: list[Verdict]
    moved: Columns
    offsets: dict[int, float]


class Trainer:
    """The graphs and models of one training set, which serve any number of new settings."""

    def __init__(
        self,
        dataset: Dataset,
        knowledge: Knowledge | None = None,
        keep: Iterable[Name] = (),
        seed: int = 0,
        n_jobs: int | None = None,
        declared: Iterable[Name] = (),
    ) -> None:
        dataset = _bounded(dataset, seed)
        self.study = study = study_for_prediction(dataset, knowledge, keep, declared, n_jobs)
        self.names, rows = study.names, study.test.rows
        self.dataset = replace(study.dataset, groups=rows.groups, time=rows.time)
        self.usable = frozenset(study.columns_of(study.candidates.tolist()))
        self.fits = Fits(Basis(self.dataset.features), self.dataset.target)
        self.boosts = Boosts(self.fits, _tenths(self.dataset, seed))
        self.structure = find_structure(study, self.fits, seed)
        self.environments = None
        if dataset.environment is not None:
            self.environments = Environments(self.fits, dataset.environment)
            pooled = self.structure
            self.structure = invariant_structure(study, pooled, self.environments, seed, n_jobs)
        self.graphs = self.structure.graphs
        self.near = NOTHING.union(*(graph.blanket for graph in self.graphs))
        self._likely_effects = majority([frozenset(graph.effects) for graph in self.graphs])

    def train(self, manipulated: Iterable[Name] | None, new: Table | None = None) -> Outcome:
        """`manipulated` is `None` if unknown. `new` has the usable columns."""
        known = self._with_followers(manipulated or ())
        varying = [NOTHING] * len(self.graphs)
        if self.environments is not None:
            varying = [self.environments.varying(g, self.near | {TARGET}) for g in self.graphs]
        seen = None if new is None else self._look_at(new, known)
        changed = [v.changed - known for v in seen.verdicts] if seen else [NOTHING] * len(varying)
        costs = [
            len(a & self.near) + len(b) + (TARGET_CHANGES - 1) * (TARGET in b)
            for a, b in zip(changed, varying, strict=True)
        ]
        weights = [PARSIMONY ** (cost - min(costs)) for cost in costs]
        found, varied = majority(changed, weights), majority(varying, weights)

        if seen:
            prior = UNTOUCHED if manipulated is None and found else 1.0
            trusts = [
                {j: verdict.trust(j, prior) for j in graph.effects}
                for graph, verdict in zip(self.graphs, seen.verdicts, strict=True)
            ]
        else:
            prior = 1.0 if manipulated is not None else self._blind_trust(varied)
            cuts = varying if manipulated is None else [known] * len(varying)
            trusts = [
                {j: prior * (j not in cut) for j in graph.effects}
                for graph, cut in zip(self.graphs, cuts, strict=True)
            ]
        scenarios = [
            Scenario(graph, trust, weight)
            for graph, trust, weight in zip(self.graphs, trusts, weights, strict=True)
            if weight > 0.01
        ]
        touched = known | found
        if manipulated is None and not seen:
            touched |= varied - {TARGET}
        scenarios = pruned(scenarios, touched)

        moved, offsets = (seen.moved, seen.offsets) if seen else (NOTHING, {})
        blanket = self.structure.blanket
        is_blend = prior == 1 and not offsets and not touched & (blanket | self._likely_effects)
        if is_blend:
            # What a manipulated column feeds is no longer a fair proxy for anything.
            usable = blanket if touched or moved else self.usable
            formula = best_formula(self.boosts, blanket, usable)
        else:
            formula = pool(scenarios, self.boosts)
        return Outcome(formula, scenarios, known, found, varied, moved, offsets, is_blend)

    def _look_at(self, new: Table, known: Columns) -> Seen:
        region = frozenset(self.graphs[0].parents) - {TARGET}
        rows, likely = NewRows(self.fits, new, len(region)), self._likely_effects
        typical = min(self.graphs, key=lambda graph: len(likely ^ set(graph.effects)))
        offsets = rows.recentre(typical, likely - known)
        verdicts = [rows.verdict(graph, region, known) for graph in self.graphs]
        return Seen(verdicts, frozenset(rows.moved(sorted(self.usable - region))), offsets)

    def _blind_trust(self, varied: Columns) -> float:
        """In an effect, when nothing is known of the new setting."""
        if varied:
            return INVARIANT_TRUST
        causes = [graph.causes for graph in self.graphs]
        return 0.0 if majority(causes, share=SOME_CAUSE) else LAST_RESORT

    def _with_followers(self, names: Iterable[Name]) -> Columns:
        """The columns' positions. Blocks and exact copies share one fate."""
        study = self.study
        places = study.dataset.features.positions
        found = {places[name] for name in study.knowledge.with_blocks(names) if name in places}
        found.update(j for j, others in study.copies.items() if found.intersection(others))
        return frozenset(found)


def _bounded(dataset: Dataset, seed: int) -> Dataset:
    values, size = dataset.target.values, MAX_ROWS
    firsts = np.zeros(0, np.intp)
    if dataset.target.classes and len(values) > size:
        _, firsts, counts = np.unique(values, return_index=True, return_counts=True)
        size = int(np.clip(CLASS_ROWS * len(values) / counts.min(), size, 10 * size))
    if len(values) <= size:
        return dataset
    rows = np.random.default_rng(seed).choice(len(values), size, replace=False)
    return dataset.take_rows(np.union1d(rows, firsts))


def _tenths(dataset: Dataset, seed: int) -> list[Ints]:
    """Folds that cover every row once."""
    tenths = held_out_tenths(dataset, 10, seed)
    sizes = np.cumsum([len(tenth) for tenth in tenths])
    return tenths[: int(sizes.searchsorted(dataset.features.n_rows)) + 1]
