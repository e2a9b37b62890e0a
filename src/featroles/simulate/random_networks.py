"""Random networks whose names, column order and variances say nothing of the causal order.

In a simulation with fixed noise, variance grows down the graph, and sorting by it recovers the
order. Here every continuous node is scaled to variance 1 before its children
are made.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from featroles.errors import InputError
from featroles.simulate.mechanisms import (
    CURVES,
    NOISES,
    Equation,
    Levels,
    Mechanism,
    ProbabilityTable,
    Thresholds,
    Values,
    term,
)
from featroles.simulate.networks import Network

KINDS = ("linear-gaussian", "linear-non-gaussian", "non-linear", "discrete", "mixed")
# Rows on which each node's scale is measured.
PILOT_ROWS = 10_000


def random_network(
    n_nodes: int,
    kind: str = "linear-gaussian",
    *,
    degree: float = 2.5,
    max_parents: int = 4,
    seed: int = 0,
) -> Network:
    """A random graph on nodes ``X1``, ``X2``, ... with about `degree` neighbours each."""
    if n_nodes < 1 or degree < 0 or max_parents < 0 or seed < 0:
        raise InputError("A network needs a node or more, and no negative degree, limit or seed.")
    rng = np.random.default_rng([seed, n_nodes])
    names = [f"X{j + 1}" for j in range(n_nodes)]
    order = rng.permutation(n_nodes)
    chance = min(1.0, degree / max(n_nodes - 1, 1))
    parents: dict[str, tuple[str, ...]] = dict.fromkeys(names, ())
    for earlier, j in enumerate(order):
        count = min(rng.binomial(earlier, chance), max_parents)
        chosen = order[rng.choice(earlier, count, replace=False)]
        parents[names[j]] = tuple(names[i] for i in sorted(chosen))
    return network_on(parents, kind, seed=seed)


def network_on(
    parents: Mapping[str, Sequence[str]],
    kind: str = "linear-gaussian",
    *,
    n_levels: Mapping[str, int] | None = None,
    seed: int = 0,
) -> Network:
    """Random mechanisms of one of `KINDS` on a given graph.

    `n_levels` makes the nodes that it names discrete, whatever the kind: ``{"y": 2}`` gives a
    binary target among continuous columns.
    """
    if kind not in KINDS:
        raise InputError(f"No kind of network is called {kind!r}. Use {', '.join(KINDS)}.")
    graph = Network({node: tuple(given) for node, given in parents.items()}, {})
    rng = np.random.default_rng(seed)
    mechanisms: dict[str, Mechanism] = {}
    pilot: dict[str, Values] = {}
    for node in graph.order:
        discrete = kind == "discrete" or (kind == "mixed" and rng.random() < 0.5)
        size = (n_levels or {}).get(node, int(rng.integers(2, 5)) if discrete else 0)
        values = [pilot[parent] for parent in graph.parents[node]]
        sizes = [len(mechanisms[parent].levels or ()) for parent in graph.parents[node]]
        if not size:
            mechanisms[node] = _equation(values, sizes, kind, rng)
        elif all(sizes):
            mechanisms[node] = _table(_letters(size), sizes, rng)
        else:
            hidden = _equation(values, sizes, kind, rng)
            shares = rng.dirichlet(np.full(size, 8.0)).cumsum()[:-1]
            cuts = np.quantile(hidden.draw(values, PILOT_ROWS, rng), shares)
            mechanisms[node] = Thresholds(_letters(size), hidden, tuple(cuts))
        pilot[node] = mechanisms[node].draw(values, PILOT_ROWS, rng)
    return replace(graph, mechanisms=mechanisms)


def unit_variance(equation: Equation, parents: Sequence[Values], explained: float) -> Equation:
    """`equation` with mean 0 and variance 1, of which these parents explain the given share."""
    if not parents:
        return replace(equation, intercept=0.0, spread=1.0)
    signal = equation.signal(parents, len(parents[0]))
    scale = explained**0.5 / (signal.std() or 1.0)
    return replace(
        equation,
        weights=tuple(float(weight * scale) for weight in equation.weights),
        intercept=float((equation.intercept - signal.mean()) * scale),
        spread=(1 - explained) ** 0.5,
    )


def _letters(size: int) -> Levels:
    return tuple("abcdefghijklmnopqrstuvwxyz"[:size]) if size <= 26 else tuple(range(size))


def _equation(parents: list[Values], sizes: list[int], kind: str, rng: Generator) -> Equation:
    shapes = {"non-linear": list(CURVES)[1:], "mixed": ["line", "line", "step", "hinge"]}
    noises = {"linear-non-gaussian": list(NOISES)[1:], "mixed": list(NOISES)}
    curves = tuple(
        tuple(rng.permutation(size).tolist())
        if size
        else str(rng.choice(shapes.get(kind, ["line"])))
        for size in sizes
    )
    weights = tuple(
        rng.choice([-1, 1]) * rng.uniform(0.5, 1) / (term(curve, values).std() or 1.0)
        for curve, values in zip(curves, parents, strict=True)
    )
    noise = str(rng.choice(noises.get(kind, ["normal"])))
    equation = Equation(weights, noise=noise, curves=curves)
    return unit_variance(equation, parents, rng.uniform(0.3, 0.8))


def _table(levels: Levels, sizes: list[int], rng: Generator) -> ProbabilityTable:
    """Each parent moves the log odds by a set amount, so that no edge is there in name only."""
    shape = (*sizes, len(levels))
    logits = rng.normal(0, 0.3, shape)
    for axis, size in enumerate(sizes):
        effect = rng.standard_normal((size, len(levels)))
        effect -= effect.mean(axis=0)
        effect -= effect.mean(axis=1, keepdims=True)
        effect *= rng.uniform(0.5, 1) / (effect.std() or 1.0)
        logits += np.expand_dims(effect, tuple(k for k in range(len(sizes)) if k != axis))
    odds = np.exp(logits)
    return ProbabilityTable(levels, odds / odds.sum(axis=-1, keepdims=True))
