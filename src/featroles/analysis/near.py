"""The graph search near the target, on a study's candidates."""

from dataclasses import dataclass, replace

import numpy as np

from featroles.analysis.assembly import Causes
from featroles.analysis.roles import assign_roles
from featroles.analysis.study import Study
from featroles.arrays import Ints
from featroles.causal.hints import separate_classes
from featroles.causal.neighbourhood import Neighbourhood, neighbourhood
from featroles.causal.shortlist import NARROW
from featroles.independence.rows import Rows, group_variances
from featroles.table.dataset import Dataset

PLENTY_OF_ROWS, LARGE_CELLS = 2000, 4_000_000


@dataclass(frozen=True)
class Search:
    """`found` is about the features of `dataset`, which are the study's `columns`."""

    study: Study
    dataset: Dataset
    columns: Ints
    found: Neighbourhood
    blanket: list[int]
    """Candidates of the study."""

    def causes(self, blanket: list[int]) -> Causes:
        study, region = self.study, self.found.region
        places = np.searchsorted(self.columns, study.columns_of(blanket))
        roles = assign_roles(self.dataset, self.found, places, study.knowledge)
        shown = np.union1d(region, places).astype(np.intp)
        return Causes(
            {j: (roles.role[study.names[j]], roles.reasons[study.names[j]]) for j in blanket},
            dict(zip(self.columns[shown].tolist(), roles.p_cause[shown].tolist(), strict=True)),
            roles.edges,
            roles.findings,
        )


def search_near(study: Study, members: list[int], seed: int, *, orient: bool) -> Search:
    """Search around `members`, the candidates known to be in the blanket, strongest first."""
    knowledge, rows = study.knowledge, study.number_rows
    leaders = _leaders(study)
    columns = np.union1d(study.candidates, np.array(list(leaders), dtype=np.intp))
    members = with_stated(study, members)
    if not members and (len(columns) > NARROW or rows.dependent):
        # The test has already tried each column alone, and with more care than a search would.
        columns = columns[:0]
    table = study.dataset.features
    dataset = replace(
        study.dataset,
        features=table if len(columns) == table.n_columns else table.take_columns(columns),
        groups=rows.groups,
        time=rows.time,
    )
    found = neighbourhood(
        dataset,
        np.searchsorted(columns, study.columns_of(members)),
        knowledge=knowledge,
        seed=seed,
        orient=orient,
        effective_rows=_effective_rows(study, rows) if rows.dependent else None,
    )
    added = [leaders.get(j, j) for j in columns[found.blanket].tolist()]
    added = added if may_add(study, members) else []
    return Search(study, dataset, columns, found, list(dict.fromkeys([*members, *added])))


def with_stated(study: Study, members: list[int]) -> list[int]:
    """`members`, and then the candidates that the user calls causes or effects."""
    knowledge, places = study.knowledge, study.dataset.features.positions
    leaders = _leaders(study)
    named = (places[name] for name in (*knowledge.causes, *knowledge.effects) if name in places)
    stated = [leaders.get(j, j) for j in named if j in leaders or j in study.candidates]
    return list(dict.fromkeys([*members, *stated]))


def may_add(study: Study, members: list[int]) -> bool:
    """Whether the search may put more columns in the blanket than `members`.

    Not where the test found nothing, since the search has no error control; nor with dependent
    rows, which only the test allows for fully. In a large table the test misses little, and the
    search would take longer than all the rest.
    """
    if not members or study.number_rows.dependent:
        return False
    n_rows, n_columns = study.dataset.features.n_rows, len(study.candidates)
    if n_rows < PLENTY_OF_ROWS or n_columns <= NARROW or n_rows * n_columns < LARGE_CELLS:
        return True
    return separate_classes(study.dataset, np.array(members, dtype=np.intp))


def _leaders(study: Study) -> dict[int, int]:
    """The candidate that stands for each column of a block."""
    return {k: j for j, block in study.test.variables.blocks.items() for k in block}


def _effective_rows(study: Study, rows: Rows) -> float:
    """How many independent rows these are worth, if the columns cluster as the target does."""
    variables = study.test.variables
    outcome = variables.terms(variables.target, 1)[0].astype(float)
    inflation = 1.0
    if rows.groups is not None:
        between, within = group_variances(outcome, rows.groups)
        share = max(between, 0) / (max(between, 0) + within + 1e-300)
        inflation += (rows.count / len(rows.sizes) - 1) * share**2
    if rows.time is not None:
        ordered = outcome[rows.order] - outcome.mean()
        memory = (ordered[1:] @ ordered[:-1] / (ordered @ ordered + 1e-300)) ** 2
        inflation = max(inflation, (1 + memory) / (1 - memory + 1e-9))
    return max(rows.count / inflation, min(rows.count, 10))
