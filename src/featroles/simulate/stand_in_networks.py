"""Networks shaped like the Causation and Prediction Challenge's, with invented parameters."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from featroles.simulate.mechanisms import Equation, Mechanism, Thresholds, Values
from featroles.simulate.networks import Network
from featroles.simulate.random_networks import unit_variance

TARGET = "target"
PILOT_ROWS = 4000
Range = tuple[float, float]


@dataclass(frozen=True)
class ProbeDesign:
    """Real columns, some of which cause the target, among probes that cause nothing real."""

    n_real: int
    n_probes: int
    n_causes: int
    n_effects: int
    positive_rate: float
    numeric_share: float
    density: Range
    """The range of a binary column's share of ones."""
    effect_strength: Range
    """The range of the share of an effect's hidden variance that its parents explain."""


class _Growing:
    """A network built in causal order, with each feature in a random column."""

    def __init__(self, columns: Sequence[int], rng: Generator) -> None:
        self.rng = rng
        self.names = [f"X{j + 1}" for j in columns]
        self.unused = [self.names[j] for j in rng.permutation(len(columns))]
        self.parents: dict[str, tuple[str, ...]] = {}
        self.mechanisms: dict[str, Mechanism] = {}
        self.pilot: dict[str, Values] = {}

    def pick(self, nodes: Sequence[str], count: int) -> list[str]:
        chosen = self.rng.choice(len(nodes), min(count, len(nodes)), replace=False)
        return [nodes[j] for j in chosen]

    def add(
        self, parents: list[str], strength: Range, rate: float | None = None, name: str = ""
    ) -> str:
        """Add a node: binary with this `rate` of ones, or else continuous."""
        rng, node = self.rng, name or self.unused.pop()
        values = [self.pilot[parent] for parent in parents]
        weights = tuple(
            rng.choice([-1, 1], p=[0.3, 0.7]) * rng.uniform(0.5, 1) / (column.std() or 1.0)
            for column in values
        )
        equation = unit_variance(Equation(weights), values, rng.uniform(*strength))
        self.parents[node], self.mechanisms[node] = tuple(parents), equation
        self.pilot[node] = hidden = equation.draw(values, PILOT_ROWS, rng)
        if rate is not None:
            cut = float(np.quantile(hidden, 1 - rate))
            self.mechanisms[node] = Thresholds((0, 1), equation, (cut,))
            self.pilot[node] = (hidden > cut).astype(np.int8)
        return node

    def network(self) -> Network:
        return Network({n: self.parents[n] for n in (*self.names, TARGET)}, self.mechanisms)


def gene_network(columns: Sequence[int], rng: Generator) -> Network:
    """Genes, and a rare diagnosis with 2 direct causes, 13 direct effects and 6 spouses."""
    net = _Growing(columns, rng)
    genes: list[str] = []

    def grow(count: int) -> None:
        for _ in range(count):
            n_parents = rng.choice(4, p=[0.2, 0.55, 0.2, 0.05])
            genes.append(net.add(net.pick(genes, n_parents), (0.4, 0.8)))

    grow(len(columns) // 8)
    upstream = net.pick(genes, 8)
    net.add(upstream[:2], (0.75, 0.75), rate=0.118, name=TARGET)
    genes += [net.add([TARGET, spouse], (0.3, 0.7)) for spouse in upstream[2:]]
    genes += [net.add([TARGET], (0.1, 0.45)) for _ in range(7)]
    grow(len(net.unused))
    return net.network()


def probe_network(design: ProbeDesign, rng: Generator) -> tuple[Network, list[str]]:
    """The network and its probes: effects of the target, echoes of other columns, and noise."""
    net = _Growing(range(design.n_real + design.n_probes), rng)

    def add(parents: list[str], strength: Range) -> str:
        rate = float(np.exp(rng.uniform(*np.log(design.density))))
        return net.add(parents, strength, None if rng.random() < design.numeric_share else rate)

    real: list[str] = []
    for _ in range(design.n_real):
        # Parents among the latest few make families of correlated columns.
        real.append(add(net.pick(real[-12:], rng.choice(3, p=[0.15, 0.5, 0.35])), (0.3, 0.8)))
    net.add(net.pick(real, design.n_causes), (0.6, 0.6), design.positive_rate, TARGET)
    probes = [add([], (0, 0)) for _ in range(design.n_probes // 4)]
    probes += [
        add([TARGET, *net.pick(real + probes, rng.choice(2))], design.effect_strength)
        for _ in range(design.n_effects)
    ]
    while net.unused:
        sources = real if rng.random() < 0.5 else probes
        probes.append(add(net.pick(sources, int(rng.choice([1, 2]))), (0.3, 0.8)))
    return net.network(), probes
