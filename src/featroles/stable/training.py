"""From a dataset, and what is known of the new setting, to a stable predictor."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featroles.analysis.fair_splits import for_fair_splits
from featroles.analysis.near import search_near
from featroles.analysis.resamples import held_out_tenths
from featroles.analysis.selection import select
from featroles.analysis.study import Study, set_up
from featroles.causal.constraints import constrains
from featroles.causal.knowledge import Knowledge
from featroles.findings import Name
from featroles.independence.products import Effort
from featroles.stable.additive import Columns, Fits
from featroles.stable.basis import Basis
from featroles.stable.best import best_formula
from featroles.stable.changes import NewRows, Verdict
from featroles.stable.environments import Environments
from featroles.stable.formula import Formula
from featroles.stable.graphs import TARGET, graphs_of
from featroles.stable.masked import Masked, unmask
from featroles.stable.pooling import Boosts, Scenario, pool
from featroles.table.dataset import Dataset
from featroles.table.table import Table

NOTHING: Columns = frozenset()
MAX_ROWS = 50_000
SEARCH_BUDGET = Effort(3e9, tries_likeliest=True)
# The trust in an effect that no environment has touched, and in one that may be manipulated if no
# column is a cause in even `SOME_CAUSE` of the graphs.
INVARIANT_TRUST, LAST_RESORT, SOME_CAUSE = 0.9, 0.5, 0.25
# The prior that an effect is untouched, once the new rows show that something near it is not.
UNTOUCHED = 0.2
# A graph's weight falls by this factor for each changed mechanism that it needs, and by this many
# of them if it needs the target's own to change.
PARSIMONY, TARGET_CHANGES = 0.2, 2
# The share of the graphs that must have a use for a manipulated column.
LIKELY, POSSIBLE = 0.4, 0.15
SURE = 0.9
# The share of the classes' entropy below which the selected columns may be hiding others.
SEPARATED = 0.25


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
        self.study = study = _study(dataset, knowledge, keep, declared, n_jobs)
        self.names = study.names
        rows = replace(study.dataset, groups=study.test.rows.groups, time=study.test.rows.time)
        self.dataset = _bounded(rows, seed)
        self.fits = Fits(Basis(self.dataset.features), self.dataset.target)
        self.boosts = Boosts(self.fits, _tenths(self.dataset, seed))
        model = select(study, 0.05, SEARCH_BUDGET).model
        members = sorted(model.members, key=model.context.wald)
        masked = Masked([], {})
        if self._separates(frozenset(study.columns_of(members))):
            masked = unmask(self.dataset, study.candidates)
        members = list(dict.fromkeys([*members, *masked.neighbours]))
        self.search = search_near(study, members, seed, orient=True)
        is_told = constrains(study.knowledge)
        self.graphs = graphs_of(self.search, {} if is_told else masked.directions)
        self.near: Columns = frozenset().union(*(graph.blanket for graph in self.graphs))
        self.usable = frozenset(study.columns_of(study.candidates.tolist()))

    def train(self, manipulated: Iterable[Name] | None, new: Table | None = None) -> Outcome:
        """`manipulated` is `None` if unknown. `new` has the usable columns."""
        known = self._with_followers(manipulated or ())
        varying = [NOTHING] * len(self.graphs)
        if self.environments is not None:
            varying = [self.environments.varying(g, self.near | {TARGET}) for g in self.graphs]
        seen = None if new is None else self._look_at(new, known)
        changed = [v.changed - known for v in seen.verdicts] if seen else [NOTHING] * len(varying)
        weights = PARSIMONY ** _above_least(
            len(a & self.near) + len(b) + (TARGET_CHANGES - 1) * (TARGET in b)
            for a, b in zip(changed, varying, strict=True)
        )
        found, varied = _majority(changed, weights), _majority(varying, weights)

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
            for graph, trust, weight in zip(self.graphs, trusts, weights.tolist(), strict=True)
            if weight > 0.01
        ]
        touched = (
            known | found | (varied - {TARGET} if manipulated is None and not seen else NOTHING)
        )
        scenarios = _without_faint_effects(scenarios, touched)
        scenarios = _without_doubtful(scenarios, touched, self.near if prior == 0 else NOTHING)

        moved, offsets = (seen.moved, seen.offsets) if seen else (NOTHING, {})
        blanket = frozenset(self.study.columns_of(self.search.blanket))
        is_blend = prior == 1 and not offsets and not touched & (blanket | self._likely_effects)
        if is_blend:
            # What a manipulated column feeds is no longer a fair proxy for anything.
            usable = blanket if touched or moved else self.usable
            formula = best_formula(self.boosts, blanket, usable)
        else:
            formula = pool(scenarios, self.boosts)
        return Outcome(formula, scenarios, known, found, varied, moved, offsets, is_blend)

    def _separates(self, columns: Columns) -> bool:
        fits = self.fits
        if not fits.n_classes:
            return False
        left, whole = (fits.losses(fits.outputs(fits[c])).sum() for c in (columns, NOTHING))
        return bool(left < SEPARATED * whole)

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
        return 0.0 if _majority(causes, np.ones(len(causes)), SOME_CAUSE) else LAST_RESORT

    @cached_property
    def environments(self) -> Environments | None:
        labels = self.dataset.environment
        return None if labels is None else Environments(self.fits, labels, len(self.near) + 1)

    @cached_property
    def _likely_effects(self) -> Columns:
        return _majority([frozenset(g.effects) for g in self.graphs], np.ones(len(self.graphs)))

    def _with_followers(self, names: Iterable[Name]) -> Columns:
        """The columns' positions. Blocks and exact copies share one fate."""
        study = self.study
        places = study.dataset.features.positions
        found = {places[name] for name in study.knowledge.with_blocks(names) if name in places}
        found.update(j for j, others in study.copies.items() if found.intersection(others))
        return frozenset(found)


def _study(
    dataset: Dataset,
    knowledge: Knowledge | None,
    keep: Iterable[Name],
    declared: Iterable[Name],
    n_jobs: int | None,
) -> Study:
    """The audited dataset, with some columns put back that a predictor is entitled to."""
    kept = [keep] if isinstance(keep, str | int) else list(keep)
    study = set_up(dataset, knowledge, kept, n_jobs)
    # Of exact copies, the one that will be set from outside is the one to follow.
    copies = {study.names[j] for others in study.copies.values() for j in others}
    wanted = [name for name in declared if name in copies]
    if study.test.rows.groups is not None and len(study.candidates):
        # A category with many levels looks like a label of groups, and may well be a cause.
        fair = for_fair_splits(dataset, [], kept, n_jobs)[0].features.positions
        labels = (f.columns[0] for f in study.findings if f.kind == "grouped-rows")
        wanted += [name for name in labels if name in fair]
    return set_up(dataset, knowledge, kept + wanted, n_jobs) if wanted else study


def _without_faint_effects(scenarios: list[Scenario], touched: Columns) -> list[Scenario]:
    """Distrust an effect that a manipulated one feeds, unless its own link is beyond doubt."""
    links = [s.graph.causes.union(s.graph.effects) for s in scenarios]
    sure = _majority(links, np.array([s.weight for s in scenarios]), SURE)

    def trust(s: Scenario, j: int) -> float:
        return s.trust[j] if j in sure or not s.graph.earlier_effects[j] & touched else 0.0

    return [replace(s, trust={j: trust(s, j) for j in s.trust}) for s in scenarios]


def _without_doubtful(
    scenarios: list[Scenario], touched: Columns, at_risk: Columns
) -> list[Scenario]:
    """Drop the manipulated columns, and those at risk, that few graphs have a use for."""
    uses = [
        s.graph.causes.union(*(s.graph.effects[j] for j in s.trust if s.trust[j] > 0.5))
        for s in scenarios
    ]
    weights = np.array([s.weight for s in scenarios])
    # With nothing else to go by, a less likely cause is still worth a bet.
    linked = _majority([s.graph.causes.union(s.graph.effects) for s in scenarios], weights)
    has_others = linked - touched or _majority(uses, weights)
    dropped = touched - _majority(uses, weights, LIKELY if has_others else POSSIBLE)
    dropped |= at_risk - _majority(uses, weights, POSSIBLE)
    return [
        Scenario(
            s.graph.without_arrows_from(dropped),
            {j: trust * (j not in dropped) for j, trust in s.trust.items()},
            s.weight,
        )
        for s in scenarios
    ]


def _above_least(counts: Iterable[int]) -> np.ndarray:
    found = np.array(list(counts))
    return found - found.min()


def _majority(sets: list[Columns], weights: np.ndarray, share: float = 0.5) -> Columns:
    return frozenset(
        j
        for j in frozenset().union(*sets)
        if weights[[j in own for own in sets]].sum() >= share * weights.sum()
    )


def _bounded(dataset: Dataset, seed: int) -> Dataset:
    """At most about `MAX_ROWS` rows, with every class among them."""
    values = dataset.target.values
    if len(values) <= MAX_ROWS:
        return dataset
    rows = np.random.default_rng(seed).choice(len(values), MAX_ROWS, replace=False)
    firsts = np.unique(values, return_index=True)[1] if dataset.target.classes else rows[:0]
    return dataset.take_rows(np.union1d(rows, firsts))


def _tenths(dataset: Dataset, seed: int) -> list[np.ndarray]:
    """Folds that cover every row once."""
    tenths = held_out_tenths(dataset, 10, seed)
    sizes = np.cumsum([len(tenth) for tenth in tenths])
    return tenths[: int(sizes.searchsorted(dataset.features.n_rows)) + 1]
