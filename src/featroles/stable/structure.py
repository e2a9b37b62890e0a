"""The causal structure round the target, as a predictor needs it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from featroles.analysis.fair_splits import for_fair_splits
from featroles.analysis.near import search_near
from featroles.analysis.selection import select
from featroles.analysis.study import Study, set_up
from featroles.causal.constraints import constrains
from featroles.causal.knowledge import Knowledge
from featroles.findings import Finding, Name
from featroles.independence.products import Effort
from featroles.stable.additive import NOTHING, Columns, Fits
from featroles.stable.basis import Basis
from featroles.stable.environments import Environments
from featroles.stable.graphs import Graph, graphs_of
from featroles.stable.masked import Masked, unmask
from featroles.table.dataset import Dataset

SEARCH_BUDGET = Effort(3e9, tries_likeliest=True)
# The share of the classes' entropy below which the selected columns may be hiding others.
SEPARATED = 0.25
# So many of the largest environments may be searched alone, if they have rows enough.
MOST_ALONE, ROWS_ALONE = 3, 50


@dataclass(frozen=True)
class Structure:
    graphs: list[Graph]
    blanket: Columns
    findings: tuple[Finding, ...]


def study_for_prediction(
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
    if study.test.rows.groups is not None and dataset.groups is None and len(study.candidates):
        # A category with many levels looks like a label of groups, and may well be a cause.
        fair = for_fair_splits(dataset, [], kept, n_jobs)[0].features.positions
        labels = (f.columns[0] for f in study.findings if f.kind == "grouped-rows")
        wanted += [name for name in labels if name in fair]
    return set_up(dataset, knowledge, kept + wanted, n_jobs) if wanted else study


def find_structure(study: Study, fits: Fits, seed: int) -> Structure:
    model = select(study, 0.05, SEARCH_BUDGET).model
    members = sorted(model.members, key=model.context.wald)
    masked = Masked([], {})
    if fits.n_classes:
        sets = frozenset(study.columns_of(members)), NOTHING
        left, whole = (fits.losses(fits.outputs(fits[columns])).sum() for columns in sets)
        if left < SEPARATED * whole:
            masked = unmask(study.dataset, study.candidates)
    members = list(dict.fromkeys([*members, *masked.neighbours]))
    search = search_near(study, members, seed, orient=True)
    graphs = graphs_of(search, {} if constrains(study.knowledge) else masked.directions)
    return Structure(graphs, frozenset(study.columns_of(search.blanket)), search.found.findings)


def invariant_structure(
    study: Study, pooled: Structure, environments: Environments, seed: int, n_jobs: int | None
) -> Structure:
    """`pooled`, unless only one environment's own graphs leave the target's mechanism invariant.

    A link that differs between environments fits no pooled model, and can turn every arrow round.
    """
    labels = study.dataset.environment
    if labels is None or any(map(environments.keeps_target, pooled.graphs)):
        return pooled
    counts = np.bincount(labels)
    for label in np.argsort(-counts, kind="stable")[:MOST_ALONE]:
        rows = replace(study.dataset, environment=None).take_rows(np.flatnonzero(labels == label))
        if counts[label] < ROWS_ALONE or not _has_every_class(rows):
            continue
        usable = [study.names[j] for j in study.columns_of(study.candidates.tolist())]
        others = sorted(set(study.names).difference(usable), key=str)
        knowledge = Knowledge(**vars(study.knowledge) | {"exclude": others})
        own = set_up(rows, knowledge, usable, n_jobs)
        found = find_structure(own, Fits(Basis(rows.features), rows.target), seed)
        if any(map(environments.keeps_target, found.graphs)):
            return found
    return pooled


def _has_every_class(dataset: Dataset) -> bool:
    target = dataset.target
    return len(np.unique(target.values)) >= max(len(target.classes or ()), 2)
