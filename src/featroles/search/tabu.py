"""Tabu search for the best-scoring DAG within a skeleton."""

from collections.abc import Callable, Iterable
from functools import cache

import numpy as np
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.csgraph import connected_components

from featroles.arrays import Bools
from featroles.independence.protocol import FamilyScore
from featroles.kernels.moves import TIE, best_move

# The DAGs that may not be revisited, and the moves allowed without a new best: the paper's values.
MEMORY = 100
PATIENCE = 15

Arc = tuple[int, int]
Family = Callable[[int, frozenset[int]], float]


def tabu_search(score: FamilyScore, variables: list[int], marks: Bools) -> Bools:
    """The best DAG found whose edges are among those of the partly directed graph `marks`.

    One climb starts from the empty graph and one from the arrows of `marks`. Each connected
    component keeps the better.
    """

    @cache
    def family(child: int, parents: frozenset[int]) -> float:
        return score.family_score(variables[child], [variables[p] for p in sorted(parents)])

    _, component = connected_components(csr_array(marks), directed=False)
    members: dict[int, list[Arc]] = {}
    for arc in _ordered_arcs(family, marks):
        members.setdefault(component[arc[0]], []).append(arc)
    dag = np.zeros_like(marks)
    for arcs in members.values():
        best, parents = _Climb(family, arcs, []).run()
        if arrows := [k for k, (a, b) in enumerate(arcs) if not marks[b, a]]:
            total, found = _Climb(family, arcs, arrows).run()
            parents = found if total > best + TIE else parents
        for child, chosen in parents.items():
            dag[list(chosen), child] = True
    return dag


def _ordered_arcs(family: Family, marks: Bools) -> list[Arc]:
    """Both arcs of every edge. Ties go to the earlier arc, so the data must fix their order."""
    arcs = [(a, b) for a, b in np.argwhere(marks | marks.T).tolist()]
    strength = np.zeros((len(marks), 2))
    for a, b in arcs:
        strength[a, 0] += family(b, frozenset([a])) - family(b, frozenset())
        strength[a, 1] = family(a, frozenset())
    rank = (strength / TIE).round().tolist()
    return sorted(arcs, key=lambda arc: (rank[arc[0]], rank[arc[1]]), reverse=True)


class _Climb:
    """One run over a connected set of `arcs`, from the DAG of those numbered in `start`."""

    def __init__(self, family: Family, arcs: list[Arc], start: list[int]) -> None:
        self.family = family
        self.arcs = arcs
        number = {arc: k for k, arc in enumerate(arcs)}
        self.opposite = [number[b, a] for a, b in arcs]
        self.into: dict[int, list[int]] = {}
        for k, (_, head) in enumerate(arcs):
            self.into.setdefault(head, []).append(k)
        place = {node: i for i, node in enumerate(self.into)}
        self.keys = np.random.default_rng(0).integers(2**63, size=len(arcs))
        self.layout = (
            np.array([place[a] for a, _ in arcs]),
            np.array([place[b] for _, b in arcs]),
            np.array(self.opposite),
            np.array([k for entering in self.into.values() for k in entering]),
            np.cumsum([0, *map(len, self.into.values())]),
            self.keys,
        )
        self.parents = {node: frozenset[int]() for node in self.into}
        self.is_set = np.zeros(len(arcs), dtype=bool)
        self.gains = np.zeros(len(arcs))
        self.state = 0
        self._toggle(start)
        self._rescore(self.into)

    def run(self) -> tuple[float, dict[int, frozenset[int]]]:
        """The best score met, and each node's parents there."""
        total = best = sum(self.family(*entry) for entry in self.parents.items())
        since_best: list[list[int]] = []
        visited = np.full(MEMORY, self.state)
        n_moves = 0
        while len(since_best) <= PATIENCE:
            k, reverses = best_move(*self.layout, self.is_set, self.gains, self.state, visited)
            if k < 0:
                break
            move = [k, self.opposite[k]] if reverses else [k]
            total += sum(self.gains[arc] for arc in move)
            self._toggle(move)
            self._rescore(self.arcs[arc][1] for arc in move)
            n_moves += 1
            visited[n_moves % MEMORY] = self.state
            since_best.append(move)
            if total > best + TIE:
                best, since_best = total, []
        for move in since_best:
            self._toggle(move)
        return best, self.parents

    def _toggle(self, arcs: list[int]) -> None:
        for k in arcs:
            tail, head = self.arcs[k]
            self.parents[head] ^= {tail}
            self.is_set[k] = tail in self.parents[head]
            self.state ^= self.keys.item(k)

    def _rescore(self, heads: Iterable[int]) -> None:
        for head in heads:
            parents = self.parents[head]
            now = self.family(head, parents)
            for k in self.into[head]:
                self.gains[k] = self.family(head, parents ^ {self.arcs[k][0]}) - now
