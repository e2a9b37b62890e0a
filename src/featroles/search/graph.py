"""Partly directed graphs: Meek's rules, equivalence classes, and the graph that users get.

The functions work on square boolean matrices. ``marks[a, b]`` alone is the arrow a -> b; together
with ``marks[b, a]`` it is the undirected edge a - b.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
lazy import networkx
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.csgraph import connected_components

from featroles.arrays import Bools
from featroles.findings import Name


@dataclass(frozen=True)
class Graph:
    """A partly directed graph without directed cycles."""

    nodes: list[Name]
    directed: list[tuple[Name, Name]]
    """(cause, effect) pairs."""
    undirected: list[tuple[Name, Name]]
    """Adjacent pairs whose direction is not determined, each listed once."""

    @classmethod
    def from_marks(cls, marks: Bools, names: Sequence[Name]) -> Graph:
        def named(edges: Bools) -> list[tuple[Name, Name]]:
            return [(names[a], names[b]) for a, b in np.argwhere(edges).tolist()]

        return cls(list(names), named(marks & ~marks.T), named(np.triu(marks & marks.T)))

    def to_networkx(self) -> Any:
        """A `networkx.DiGraph`. An undirected edge is two arcs, both with ``directed=False``."""
        graph = networkx.DiGraph()
        graph.add_nodes_from(self.nodes)
        graph.add_edges_from(self.directed, directed=True)
        graph.add_edges_from(self.undirected, directed=False)
        graph.add_edges_from(((b, a) for a, b in self.undirected), directed=False)
        return graph

    def to_dot(self) -> str:
        """The graph in Graphviz's DOT language."""
        lines = [f"{_quoted(node)};" for node in self.nodes]
        lines += [f"{_quoted(a)} -> {_quoted(b)};" for a, b in self.directed]
        lines += [f"{_quoted(a)} -> {_quoted(b)} [dir=none];" for a, b in self.undirected]
        return "digraph {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _quoted(name: Name) -> str:
    # Graphviz reads backslash escapes and HTML entities even inside quotes.
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"}
    return '"' + "".join(escapes.get(character, character) for character in str(name)) + '"'


def orient(marks: Bools, arrows: Iterable[tuple[int, int]] = ()) -> Bools:
    """A copy of `marks` with the (tail, head) `arrows` set, closed under Meek's (1995) rules.

    Arrows are set in simultaneous rounds, so the order of the variables plays no part. An edge
    claimed in both directions, or whose arrow would lie on a directed cycle, stays undirected.
    Arrows already in `marks` are kept.
    """
    marks = marks.copy()
    adjacent, parents, children, sides = ([set[int]() for _ in marks] for _ in range(4))
    for a, b in np.argwhere(marks).tolist():
        adjacent[a].add(b)
        adjacent[b].add(a)
        if marks[b, a]:
            sides[a].add(b)
        else:
            parents[b].add(a)
            children[a].add(b)

    def is_compelled(a: int, b: int) -> bool:
        """Whether one of the four rules turns a - b into a -> b."""
        if not parents[a] <= adjacent[b] or not children[a].isdisjoint(parents[b]):
            return True
        if any(d not in adjacent[c] for c, d in combinations(sides[a] & parents[b], 2)):
            return True
        apart = sides[a] - adjacent[b]
        return any(not apart.isdisjoint(parents[c]) for c in adjacent[a] & parents[b])

    claims = [(a, b) for a, b in arrows if b in sides[a]]
    while True:
        _set_arrows(marks, claims)
        for a, b in claims:
            sides[a].discard(b)
            sides[b].discard(a)
            if not marks[b, a]:
                parents[b].add(a)
                children[a].add(b)
        claims = [(a, b) for a, others in enumerate(sides) for b in others if is_compelled(a, b)]
        if not claims:
            return marks


def _set_arrows(marks: Bools, claims: list[tuple[int, int]]) -> None:
    agreed = set(claims) - {(b, a) for a, b in claims}
    if not agreed:
        return
    for a, b in agreed:
        marks[b, a] = False
    _, component = connected_components(csr_array(marks & ~marks.T), connection="strong")
    for a, b in agreed:
        marks[b, a] = component[a] == component[b]


def dag_to_cpdag(dag: Bools) -> Bools:
    """The equivalence class of a DAG: only the arrows that all its members share stay directed."""
    skeleton = dag | dag.T
    arrows = []
    for child in np.flatnonzero(dag.sum(axis=0) > 1).tolist():
        parents = np.flatnonzero(dag[:, child])
        unshielded = skeleton[np.ix_(parents, parents)].sum(axis=1) < len(parents) - 1
        arrows += [(parent, child) for parent in parents[unshielded].tolist()]
    return orient(skeleton, arrows)
