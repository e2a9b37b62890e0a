"""A dataset made ready for testing: audited, in name order, with its rows understood."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from featroles.analysis.audit import audit
from featroles.analysis.dependence import find_structure
from featroles.arrays import Ints
from featroles.causal.knowledge import Knowledge
from featroles.findings import Finding, Name
from featroles.independence.rows import Rows
from featroles.independence.score import ScoreTest
from featroles.independence.screen import make_screen
from featroles.independence.variables import Variables
from featroles.table.dataset import Dataset
from featroles.table.names import find_column


@dataclass(frozen=True)
class Study:
    """Columns are known by their position in `dataset.features`, which is in name order."""

    dataset: Dataset
    knowledge: Knowledge
    test: ScoreTest
    number_rows: Rows
    """How the rows hang together for links with numeric columns."""
    candidates: Ints
    """The columns to judge: one for each block, and one for each set of copies."""
    excluded: dict[int, str]
    copies: dict[int, list[int]]
    """The other columns that a candidate stands for, because they carry the same information."""
    combinations: list[list[int]]
    findings: list[Finding]

    @property
    def names(self) -> tuple[Name, ...]:
        return self.dataset.features.names

    def columns_of(self, candidates: Iterable[int]) -> list[int]:
        """The candidates, each block in full."""
        return [k for j in candidates for k in self.test.variables.members(j)]


def set_up(
    dataset: Dataset,
    knowledge: Knowledge | None = None,
    keep: Iterable[Name] = (),
    n_jobs: int | None = None,
) -> Study:
    """Audit `dataset`. Columns in `keep`, and known causes and effects, are never set aside."""
    knowledge = knowledge or Knowledge()
    table = dataset.features.in_name_order()
    dataset, places = replace(dataset, features=table), table.positions
    knowledge = knowledge.matched([*table.names, *dict(dataset.set_aside)], dataset.target.name)
    asked = [keep] if isinstance(keep, str | int) else keep
    kept = {find_column(name, table.names, "keep") for name in asked}
    kept |= {name for name in (*knowledge.causes, *knowledge.effects) if name in places}
    report = audit(dataset, keep=kept)
    if len(report.copied_rows):
        dataset = dataset.take_rows(np.delete(np.arange(table.n_rows), report.copied_rows))
        table = dataset.features
    excluded = {places[name]: reason for name, reason in report.excluded.items()}
    unwanted = [places[n] for n in knowledge.with_blocks(knowledge.exclude) if n in places]
    excluded |= dict.fromkeys(unwanted, "It is excluded, as asked.")

    def present(groups: Iterable[Iterable[Name]]) -> list[list[int]]:
        found = (
            [places[n] for n in g if n in places and places[n] not in excluded] for g in groups
        )
        return [sorted(group) for group in found if len(group) > 1]

    blocks = {block[0]: block for block in present(knowledge.blocks)}
    variables = Variables(table, dataset.target, blocks)
    screen = make_screen(table, n_jobs)
    usable = np.delete(np.arange(table.n_columns), list(excluded))
    counters = [places[n] for f in report.findings if f.kind == "identifier" for n in f.columns]
    structure = find_structure(
        dataset, variables, screen, usable, counters[:20], {places[n] for n in kept}
    )
    excluded |= structure.set_aside

    in_blocks = {j for block in blocks.values() for j in block}
    copies = {}
    for group in present(report.copies):
        # A copy that the user has named stands for the rest; otherwise the first by name does.
        free = sorted(set(group) - in_blocks, key=lambda j: (table.names[j] not in kept, j))
        if len(free) > 1:
            copies[free[0]] = free[1:]
    followers = [j for group in copies.values() for j in group] + list(in_blocks - blocks.keys())
    return Study(
        dataset,
        knowledge,
        ScoreTest(variables, structure.rows, screen),
        structure.number_rows,
        np.delete(np.arange(table.n_columns), [*excluded, *followers]),
        excluded,
        copies,
        [group for group in present(report.combinations) if in_blocks.isdisjoint(group)],
        [*structure.findings, *report.findings],
    )
