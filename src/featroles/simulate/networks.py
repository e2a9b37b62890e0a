"""Causal networks with known truth, sampled as they are or under manipulation."""

import zlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

import numpy as np
from numpy.random import Generator
lazy import pandas as pd

from featroles.arrays import Ints
from featroles.errors import InputError
from featroles.simulate.mechanisms import Mechanism, Values, code_dtype

MANIPULATIONS = ("randomised", "shifted", "adversarial")
SHIFT = 2.0
# Manipulated nodes take their values from at least this many unmanipulated rows.
MIN_REFERENCE_ROWS = 4096


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """A directed acyclic graph with a mechanism at each node. Lists come in column order."""

    parents: Mapping[str, tuple[str, ...]]
    """Its keys are the nodes, in the order of a sample's columns."""
    mechanisms: Mapping[str, Mechanism]

    def __post_init__(self) -> None:
        self._known(parent for parents in self.parents.values() for parent in parents)
        try:
            _ = self.order
        except CycleError as error:
            cycle = " -> ".join(error.args[1])
            raise InputError(f"The network has a cycle, {cycle}. Remove one arc of it.") from None

    def __repr__(self) -> str:
        return f"Network({len(self.parents)} nodes, {len(self.edges)} edges)"

    @property
    def nodes(self) -> list[str]:
        return list(self.parents)

    @property
    def edges(self) -> list[tuple[str, str]]:
        return [(parent, node) for node, parents in self.parents.items() for parent in parents]

    @cached_property
    def children(self) -> Mapping[str, tuple[str, ...]]:
        children: dict[str, list[str]] = {node: [] for node in self.parents}
        for parent, node in self.edges:
            children[parent].append(node)
        return {node: tuple(found) for node, found in children.items()}

    @cached_property
    def order(self) -> tuple[str, ...]:
        """The nodes, each after its parents."""
        return tuple(TopologicalSorter(self.parents).static_order())

    def blanket(self, target: str, manipulated: Collection[str] = ()) -> list[str]:
        """The target's Markov blanket once the arrows into `manipulated` are cut."""
        self._known([target])
        cut = set(self._known(manipulated))
        members = set(self.parents[target])
        for child in set(self.children[target]) - cut:
            members.update([child, *self.parents[child]])
        return self._listed(members - {target})

    def spouses(self, target: str) -> list[str]:
        """The members of the blanket that are neither parents nor children."""
        blanket = self.blanket(target)
        return self._listed(set(blanket) - {*self.parents[target], *self.children[target]})

    def ancestors(self, node: str) -> list[str]:
        return self._listed(self._reach([node], self.parents.__getitem__) - {node})

    def descendants(self, node: str) -> list[str]:
        return self._listed(self._reach([node], self.children.__getitem__) - {node})

    def connected(self, target: str) -> list[str]:
        """The nodes joined to the target by a path: the strongly and the weakly relevant."""
        joined = self._reach([target], lambda node: self.parents[node] + self.children[node])
        return self._listed(joined - {target})

    def sample(
        self,
        n: int,
        seed: int = 0,
        *,
        manipulated: Collection[str] = (),
        how: str = "randomised",
        target: str | None = None,
    ) -> pd.DataFrame:
        """Draw `n` rows. Discrete nodes are categoricals; continuous ones are floats.

        The arrows into the `manipulated` nodes are cut, and `how` says what sets them instead:

        - ``"randomised"``: independent draws from the node's usual distribution.
        - ``"shifted"``: the same, moved up or down by two standard deviations. A discrete node
          takes each level equally often.
        - ``"adversarial"``: the values of a row whose `target` is at the opposite rank, which
          reverses the node's link with it. The target's own ancestors cannot depend on it, so
          they are shifted.

        The seed chooses the rows and not the setting, so two seeds give two samples of one
        distribution.
        """
        drawn = self.draw(n, seed, manipulated=manipulated, how=how, target=target)
        columns = {
            node: values
            if (levels := self.mechanisms[node].levels) is None
            else pd.Categorical.from_codes(values, list(levels), validate=False)
            for node, values in drawn.items()
        }
        return pd.DataFrame(columns)

    def draw(
        self,
        n: int,
        seed: int = 0,
        *,
        manipulated: Collection[str] = (),
        how: str = "randomised",
        target: str | None = None,
    ) -> dict[str, Values]:
        """What `sample` gives, as plain arrays, with codes for the levels of discrete nodes."""
        cut = set(self._known(manipulated))
        _check_request(n, seed, cut, how, target)
        upstream = self._reach([] if target is None else [target], self.parents.__getitem__)
        reference = self._reference(cut | upstream, n, seed) if cut else {}
        values: dict[str, Values] = {}
        opposite = None
        # The target comes as early as it can, so that an adversary sees it.
        for node in sorted(self.order, key=lambda node: node not in upstream):
            # A stream for each node: a manipulation leaves all but its descendants as they were.
            rng = _stream(seed, node)
            if node not in cut:
                values[node] = self._draw_node(node, values, n, rng)
            elif opposite is not None:
                values[node] = reference[node][opposite]
            elif how == "randomised":
                values[node] = rng.choice(reference[node], n, replace=False)
            else:
                values[node] = self._shifted(node, reference[node], n, rng)
            if node == target and cut and how == "adversarial":
                opposite = _opposite_rows(values[node], reference[node], rng)
        return {node: values[node] for node in self.parents}

    def _draw_node(self, node: str, values: Mapping[str, Values], n: int, rng: Generator) -> Values:
        return self.mechanisms[node].draw([values[p] for p in self.parents[node]], n, rng)

    def _reference(self, nodes: set[str], n: int, seed: int) -> dict[str, Values]:
        """Fresh unmanipulated rows of `nodes`."""
        needed = self._reach(nodes, self.parents.__getitem__)
        rng = np.random.default_rng(seed)
        values: dict[str, Values] = {}
        for node in self.order:
            if node in needed:
                values[node] = self._draw_node(node, values, max(n, MIN_REFERENCE_ROWS), rng)
        return values

    def _shifted(self, node: str, usual: Values, n: int, rng: Generator) -> Values:
        if (levels := self.mechanisms[node].levels) is not None:
            return rng.integers(len(levels), size=n).astype(code_dtype(levels))
        direction = _stream(0, node).choice([-1, 1])
        return rng.choice(usual, n, replace=False) + direction * SHIFT * usual.std()

    def _known(self, nodes: Iterable[str]) -> list[str]:
        nodes = [nodes] if isinstance(nodes, str) else list(nodes)
        for node in nodes:
            if node not in self.parents:
                some = ", ".join(self.nodes[:12]) + (", ..." if len(self.parents) > 12 else "")
                raise InputError(f"The network has no node {node!r}. Its nodes are {some}.")
        return nodes

    def _reach(self, start: Iterable[str], step: Callable[[str], Iterable[str]]) -> set[str]:
        stack = self._known(start)
        reached = set(stack)
        while stack:
            fresh = set(step(stack.pop())) - reached
            reached |= fresh
            stack.extend(fresh)
        return reached

    def _listed(self, nodes: set[str]) -> list[str]:
        return [node for node in self.parents if node in nodes]


def _check_request(n: int, seed: int, cut: set[str], how: str, target: str | None) -> None:
    if n < 1 or seed < 0:
        raise InputError(f"Cannot draw {n} rows with seed {seed}. Use rows >= 1 and seed >= 0.")
    if how not in MANIPULATIONS:
        raise InputError(f"No manipulation is called {how!r}. Use {', '.join(MANIPULATIONS)}.")
    if target in cut:
        raise InputError(f"The target {target!r} cannot be manipulated. Leave it off the list.")
    if cut and how == "adversarial" and target is None:
        raise InputError("An adversarial manipulation works against a target. Name the target.")


def _stream(seed: int, node: str) -> Generator:
    name = node.encode()
    return np.random.default_rng([seed, zlib.crc32(name), *name])


def _opposite_rows(target: Values, reference: Values, rng: Generator) -> Ints:
    """For each row, a reference row whose target ranks as far from the top as its own from the
    bottom."""
    order = np.argsort(reference, kind="stable")
    ranked = reference[order]
    ranks = rng.uniform(ranked.searchsorted(target, "left"), ranked.searchsorted(target, "right"))
    return order[::-1][np.minimum(ranks.astype(np.intp), len(order) - 1)]
