"""Draws of graphs, in proportion to any score that is a sum over families."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from featroles.arrays import Bools, Floats, Ints
from featroles.kernels.orders import FIRST_GUESS, LARGE_FAMILY, REQUIRED, advance, draw_parents

MAX_VARIABLES = 63
MAX_FAMILIES = 60_000
N_CHAINS = 4
# Each round melts the best orders so far and cools them again, to leave local optima.
ANNEALING = (np.array([30.0, 10, 5, 2, 1, 0.3]), np.array([8.0, 4, 2, 1, 0.3]))
N_SWEEPS = 20
# A chain that ends a round this many nats behind the best one takes over its order.
BEHIND = 5.0


Score = Callable[[Ints, Ints], Floats]


@dataclass(frozen=True)
class Rules:
    """Square boolean arrays, indexed [child, parent]."""

    candidates: Bools
    required: Bools
    earlier: Bools
    """What must come before each variable. It is transitive, and holds `required`."""
    first_guess: Bools


@dataclass(frozen=True)
class Sample:
    graphs: Bools
    """Shape (draws, parent, child)."""
    cut_short: bool
    """Whether the chains stopped moving because they had scored `MAX_FAMILIES`."""


def to_masks(flags: Bools) -> Ints:
    """Sets along the last axis, as bit masks."""
    return flags @ (1 << np.arange(flags.shape[-1]))


def to_flags(masks: Ints, size: int) -> Bools:
    octets = np.ascontiguousarray(masks, "<i8")[..., None].view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=size, bitorder="little").view(bool)


def sample_graphs(
    score: Score, rules: Rules, rng: Generator, leniency: Score | None = None
) -> Sample:
    """Graphs that obey `rules`.

    ``score(children, parent_masks)`` is the log posterior of each family, up to a constant.
    Orders are drawn by that score; given an order, parents are drawn by it plus `leniency`.
    """
    chains = _Chains(score, rules, rng)
    size = len(rules.candidates)
    # Sorting by the number of predecessors gives an order that obeys the rules.
    keys = rules.earlier.sum(axis=1) + rng.random((N_CHAINS, size))
    # Half of the chains start with a variable that has a first guess at the end, if it can be.
    keys[::2] += rules.first_guess.any(axis=1) * ~rules.earlier.any(axis=0) * size
    orders = np.argsort(keys, axis=1)
    best = np.full(N_CHAINS, -np.inf)
    for heat in ANNEALING:
        trial = orders.copy()
        totals = chains.run(trial, heat)[1][:, -1]
        better = totals > best - 1
        orders[better], best[better] = trial[better], totals[better]
        behind = best < best.max() - BEHIND
        orders[behind], best[behind] = orders[best.argmax()], best.max()
    prefixes, _ = chains.run(orders, np.ones(N_SWEEPS))
    graphs = to_flags(chains.draw(prefixes.reshape(-1, size), leniency), size).transpose(0, 2, 1)
    return Sample(graphs, 8 * chains.n_scored >= 7 * MAX_FAMILIES)


class _Chains:
    """The families scored so far, and the loop that scores the ones that the chains ask for."""

    def __init__(self, score: Score, rules: Rules, rng: Generator) -> None:
        self.score, self.rng = score, rng
        self.rules = to_masks(
            np.stack([rules.candidates, rules.required, rules.earlier, rules.first_guess])
        )
        possible = np.exp2(rules.candidates.sum(axis=1)).sum()
        capacity = int(min(2 * possible + 8, MAX_FAMILIES))
        self.slots = np.zeros(2 << capacity.bit_length(), np.int32)
        self.memo = np.zeros((min(len(self.slots), 2**13), 3), np.int64)
        self.families = np.empty((capacity, 2), np.int64)
        self.scores = np.empty(capacity)
        self.families[0, 0] = self.n_scored = 1

    def run(self, orders: Ints, heat: Floats) -> tuple[Ints, Floats]:
        shape = (len(orders), len(heat), orders.shape[1])
        progress = np.zeros((len(orders), 2), np.int64)
        uniforms = self.rng.random(shape)
        prefixes, totals = np.empty(shape, np.int64), np.empty(shape[:2])
        table = (self.rules, self.slots, self.families, self.scores, self.memo)
        while True:
            advance(orders, progress, heat, uniforms, prefixes, totals, *table)
            asked = slice(self.n_scored, self.families[0, 0])
            if asked.start == asked.stop:
                return prefixes, totals
            self.scores[asked] = self.score(*self.families[asked].T.copy())
            self.n_scored = asked.stop

    def draw(self, prefixes: Ints, leniency: Score | None) -> Ints:
        children, masks = self.families[1 : self.n_scored].T
        scores = self.scores[1 : self.n_scored] + (leniency(children, masks) if leniency else 0)
        ranking = np.argsort(-scores)
        ranking = ranking[np.argsort(children[ranking].astype(np.uint8), kind="stable")]
        starts = np.searchsorted(children[ranking], np.arange(prefixes.shape[1] + 1))
        parents = np.tile(self.rules[REQUIRED], (len(prefixes), 1))
        uniforms = self.rng.random(prefixes.shape)
        draw_parents(prefixes, starts, masks[ranking], scores[ranking], uniforms, parents)
        for child in np.flatnonzero(np.bitwise_count(self.rules[FIRST_GUESS]) >= LARGE_FAMILY):
            drawn, places = np.unique(parents[:, child], return_inverse=True)
            pruned = [self._pruned(int(child), mask, leniency) for mask in drawn.tolist()]
            parents[:, child] = np.array(pruned)[places]
        return parents

    def _pruned(self, child: int, mask: int, leniency: Score | None) -> int:
        """A family that was taken whole, without the parents that do not pay."""
        while True:
            optional = to_flags(mask & ~self.rules[REQUIRED, child], self.rules.shape[1])
            masks = np.append(mask, mask ^ (1 << np.flatnonzero(optional)))
            children = np.full(len(masks), child)
            scores = self.score(children, masks) + (leniency(children, masks) if leniency else 0)
            if not (best := scores.argmax()):
                return mask
            mask = masks[best]
