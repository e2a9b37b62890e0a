"""Weighted graphs, each with a trust in its effects; and what too few of them support."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from featroles.stable.additive import NOTHING, Columns
from featroles.stable.graphs import Graph

# Shares of the graphs. A manipulated column stays if a use for it is likely, and any other if
# a use is possible. An effect that a manipulated one feeds needs a sure link.
POSSIBLE, LIKELY, SURE = 0.15, 0.4, 0.9


@dataclass(frozen=True)
class Scenario:
    graph: Graph
    trust: Mapping[int, float]
    """The probability that each effect is left alone."""
    weight: float


def majority(
    sets: Sequence[Columns], weights: Sequence[float] | None = None, share: float = 0.5
) -> Columns:
    """The columns that are in this `share` of the sets."""
    pairs = list(zip(sets, weights or [1.0] * len(sets), strict=True))
    least = share * sum(weight for _, weight in pairs) - 1e-9
    return frozenset(
        j for j in NOTHING.union(*sets) if sum(w for own, w in pairs if j in own) >= least
    )


def pruned(scenarios: list[Scenario], touched: Columns) -> list[Scenario]:
    """Cut off the columns that few graphs have a use for; `touched` ones are manipulated.

    A stray arrow then gives a manipulated effect no influence at all.
    """
    weights = [s.weight for s in scenarios]
    links = [s.graph.causes.union(s.graph.effects) for s in scenarios]
    sure = majority(links, weights, SURE)
    scenarios = [
        _distrusting(s, {j for j in s.trust if s.graph.earlier_effects[j] & touched} - sure)
        for s in scenarios
    ]
    uses = [
        s.graph.causes.union(*(s.graph.effects[j] for j in s.trust if s.trust[j] > 0.5))
        for s in scenarios
    ]
    # With nothing else to go by, a less likely cause is still worth a bet.
    has_others = majority(links, weights) - touched or majority(uses, weights)
    dropped = touched - majority(uses, weights, LIKELY if has_others else POSSIBLE)
    anyhow = [
        s.graph.causes.union(*({j, *s.graph.effects[j]} for j in s.trust if s.trust[j] > 0.05))
        for s in scenarios
    ]
    near = NOTHING.union(*(s.graph.blanket for s in scenarios))
    dropped |= near - majority(anyhow, weights, POSSIBLE)
    return [
        replace(_distrusting(s, set(dropped)), graph=s.graph.without_arrows_from(dropped))
        for s in scenarios
    ]


def _distrusting(scenario: Scenario, effects: set[int]) -> Scenario:
    return replace(scenario, trust={j: t * (j not in effects) for j, t in scenario.trust.items()})
