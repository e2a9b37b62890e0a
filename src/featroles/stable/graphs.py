"""The sampled graphs round the target, in the form that a predictor needs."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featroles.analysis.near import Search
from featroles.causal.neighbourhood import RELIABILITY
from featroles.stable.additive import Columns

# The target's number among the columns' positions.
TARGET = -1
N_GRAPHS = 20


@dataclass(frozen=True, eq=False)
class Graph:
    parents: Mapping[int, Columns]
    """Of the target and of each column near it."""

    @property
    def causes(self) -> Columns:
        return self.parents[TARGET]

    @cached_property
    def effects(self) -> dict[int, Columns]:
        """Each child of the target, with its other parents."""
        return {j: found - {TARGET} for j, found in self.parents.items() if TARGET in found}

    @cached_property
    def blanket(self) -> Columns:
        return self.causes.union(self.effects, *self.effects.values())

    @cached_property
    def earlier_effects(self) -> dict[int, Columns]:
        """For each effect, the effects that are its ancestors."""
        earlier = {}
        for j, spouses in self.effects.items():
            seen, stack = {TARGET, *spouses}, list(spouses)
            while stack:
                fresh = self.parents[stack.pop()] - seen
                seen |= fresh
                stack += fresh
            earlier[j] = frozenset(seen.intersection(self.effects))
        return earlier

    @cached_property
    def effects_in_order(self) -> list[int]:
        """Each after its ancestors."""
        return sorted(self.effects, key=lambda j: (len(self.earlier_effects[j]), j))

    def without_arrows_from(self, columns: Columns) -> Graph:
        return Graph({j: found - columns for j, found in self.parents.items()})


def graphs_of(search: Search, settled: Mapping[int, bool]) -> list[Graph]:
    """Equally likely graphs, in which each column is a cause about as often as `p_cause` says.

    The draws alone are too sure: `p_cause` also allows for hidden causes and weak asymmetries.
    Where other evidence has `settled` whether a column is a cause, that counts instead.
    """
    found = search.found
    nodes = np.array([TARGET, *search.columns[found.region]])
    picks = np.linspace(0, len(found.dags) - 1, N_GRAPHS).round().astype(np.intp)
    drawn = [
        {int(j): set(nodes[flags].tolist()) for j, flags in zip(nodes, dag.T, strict=True)}
        for dag in found.dags[picks]
    ]
    members = search.study.columns_of(search.blanket)
    chances = found.p_cause / RELIABILITY
    chances[search.columns.searchsorted(list(settled))] = list(settled.values())
    linked = Counter(j for parents in drawn for j in _graph(parents).blanket)
    for turn, j in enumerate(sorted({*members, *linked})):
        # Each column starts at another draw, so that their changes do not coincide.
        order = drawn[7 * turn % N_GRAPHS :] + drawn[: 7 * turn % N_GRAPHS]
        for parents in order:
            parents.setdefault(j, set())
            if j in members and 2 * linked[j] < N_GRAPHS and j not in _graph(parents).blanket:
                # The test found that it informs on the target, though the search cannot say how.
                _make_effect(parents, j)
        wanted = round(N_GRAPHS * chances[search.columns.searchsorted(j)])
        as_cause = [parents for parents in order if j in parents[TARGET]]
        as_effect = [parents for parents in order if TARGET in parents[j]]
        if abs(wanted - len(as_cause)) > 1:
            for parents in as_cause[wanted:]:
                _make_effect(parents, j)
            for parents in as_effect[: max(wanted - len(as_cause), 0)]:
                _make_cause(parents, j)
    return [_graph(parents) for parents in drawn]


def _graph(parents: dict[int, set[int]]) -> Graph:
    return Graph({j: frozenset(found) for j, found in parents.items()})


def _ancestors(parents: dict[int, set[int]], j: int) -> set[int]:
    seen, stack = {j}, [j]
    while stack:
        fresh = parents[stack.pop()] - seen
        seen |= fresh
        stack += fresh
    return seen


def _make_effect(parents: dict[int, set[int]], j: int) -> None:
    parents[TARGET].discard(j)
    for k in _ancestors(parents, TARGET):
        parents[k].discard(j)
    # It is linked to the causes given the target, as it was when it stood among them.
    parents[j] |= {TARGET, *parents[TARGET]}


def _make_cause(parents: dict[int, set[int]], j: int) -> None:
    parents[j] = {k for k in parents[j] if TARGET not in _ancestors(parents, k)}
    parents[TARGET].add(j)
