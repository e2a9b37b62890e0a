"""Tabu search for the best-scoring DAG within a skeleton."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from featroles.arrays import Bools
from featroles.independence.protocol import FamilyScore

# The DAGs that may not be revisited, and the moves allowed without a new best: the paper's values.
MEMORY = 100
PATIENCE = 15
# Gains are rounded, so that moves between equivalent DAGs tie whatever the rounding errors.
DECIMALS = 4

Arc = tuple[int, int]
Family = Callable[[int, frozenset[int]], float]


def tabu_search(score: FamilyScore, variables: list[int], marks: Bools) -> Bools:
    """The best DAG found whose edges are among those of the partly directed graph `marks`.

    One climb starts from the empty graph and one from the arrows of `marks`. Each connected
    component keeps the better.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    @cache
    def family(child: int, parents: frozenset[int]) -> float:
        return score.family_score(variables[child], [variables[p] for p in sorted(parents)])

    def gain(tail: int, head: int) -> float:
        return family(head, frozenset([tail])) - family(head, frozenset())

    arcs: list[Arc] = [(a, b) for a, b in np.argwhere(marks | marks.T).tolist()]
    # Ties go to the earlier arc, so the arcs are put in an order that the data fix.
    strength = np.zeros((len(marks), 2))
    for a, b in arcs:
        strength[a] += gain(a, b), 0
        strength[a, 1] = family(a, frozenset())
    rank = strength.round(DECIMALS).tolist()
    arcs.sort(key=lambda arc: (rank[arc[0]], rank[arc[1]]), reverse=True)

    _, component = connected_components(csr_array(marks), directed=False)
    members: dict[int, list[Arc]] = {}
    for arc in arcs:
        members.setdefault(component[arc[0]], []).append(arc)
    dag = np.zeros_like(marks)
    for allowed in members.values():
        arrows = [(a, b) for a, b in allowed if not marks[b, a]]
        climbs = [
            _Climb(family, allowed, start).run() for start in ([], arrows)[: 1 + bool(arrows)]
        ]
        for child, parents in max(climbs, key=lambda climb: round(climb[0], DECIMALS))[1].items():
            dag[list(parents), child] = True
    return dag


class _Climb:
    """One run. Move 2k adds or deletes arc k, and move 2k + 1 reverses it."""

    def __init__(self, family: Family, arcs: list[Arc], start: Iterable[Arc]) -> None:
        self.family = family
        self.arcs = arcs
        number = {arc: k for k, arc in enumerate(arcs)}
        self.opposite = np.array([number[b, a] for a, b in arcs])
        self.into: dict[int, list[int]] = {}
        for k, (_, head) in enumerate(arcs):
            self.into.setdefault(head, []).append(k)
        self.parents = {node: frozenset[int]() for node in self.into}
        self.is_set = np.zeros(len(arcs), dtype=bool)
        self.gains = np.zeros(len(arcs))
        """What adding or deleting each arc would gain."""
        self.state = 0
        """The arcs that are set, as the bits of an integer."""
        self._toggle([number[arc] for arc in start])
        self._rescore(self.into)

    def run(self) -> tuple[float, dict[int, frozenset[int]]]:
        """The best score met, and each node's parents there."""
        total = best = sum(self.family(*entry) for entry in self.parents.items())
        changes: list[list[int]] = []
        visited = deque([self.state], maxlen=MEMORY)
        while len(changes) <= PATIENCE and (move := self._best_move(visited)):
            total += self.gains[move].sum()
            self._toggle(move)
            self._rescore(self.arcs[k][1] for k in move)
            visited.append(self.state)
            changes.append(move)
            if total > best + 10**-DECIMALS:
                best, changes = total, []
        for move in changes:
            self._toggle(move)
        return best, self.parents

    def _best_move(self, visited: deque[int]) -> list[int]:
        """The arcs that the best legal move toggles; none if no move is legal."""
        gains = np.empty((len(self.arcs), 2))
        gains[:, 0] = np.where(self.is_set[self.opposite], -np.inf, self.gains)
        gains[:, 1] = np.where(self.is_set, self.gains + self.gains[self.opposite], -np.inf)
        flat = gains.round(DECIMALS).ravel()
        while flat[best := int(flat.argmax())] > -np.inf:
            flat[best] = -np.inf
            k, reverses = divmod(best, 2)
            move = [k, int(self.opposite[k])] if reverses else [k]
            if self.state ^ sum(1 << arc for arc in move) in visited:
                continue
            is_deletion = self.is_set[k] and not reverses
            if is_deletion or not self._closes_cycle(*self.arcs[move[-1]]):
                return move
        return []

    def _closes_cycle(self, tail: int, head: int) -> bool:
        """Whether `head` reaches `tail` other than by the single arc between them."""
        seen = set(self.parents[tail] - {head})
        stack = list(seen)
        while stack and head not in seen:
            fresh = self.parents[stack.pop()] - seen
            seen |= fresh
            stack += fresh
        return head in seen

    def _toggle(self, arcs: list[int]) -> None:
        for k in arcs:
            tail, head = self.arcs[k]
            self.parents[head] ^= {tail}
            self.is_set[k] ^= True
            self.state ^= 1 << k

    def _rescore(self, heads: Iterable[int]) -> None:
        for head in heads:
            parents = self.parents[head]
            now = self.family(head, parents)
            for k in self.into[head]:
                self.gains[k] = self.family(head, parents ^ {self.arcs[k][0]}) - now
