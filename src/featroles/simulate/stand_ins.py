"""Simulated stand-ins, of the real sizes, for the Causation and Prediction Challenge's sets.

They share the real sets' shapes and kinds of column, not their parameters, so scores on them are
not comparable with published ones.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from featroles.arrays import Floats, Ints
from featroles.errors import InputError
from featroles.simulate.lucas_tables import LUCAS_MANIPULATED, LUCAS_TARGET, lucas_network
from featroles.simulate.networks import Network
from featroles.simulate.stand_in_networks import TARGET, ProbeDesign, gene_network, probe_network

# Training and test rows.
SIZES = {
    "reged": (500, 20_000),
    "sido": (12_678, 10_000),
    "cina": (16_033, 10_000),
    "marti": (500, 20_000),
    "lucas": (2000, 10_000),
}
_PROBE_DESIGNS = {
    "sido": ProbeDesign(1644, 3288, 25, 40, 0.036, 0.0, (0.01, 0.5), (0.001, 0.012)),
    "cina": ProbeDesign(44, 88, 15, 20, 0.246, 0.18, (0.02, 0.6), (0.01, 0.12)),
}

SIDE = 32
# The challenge numbers its features from 1.
CALIBRANTS = tuple(
    spot - 1
    for first, count in ((34, 4), (199, 3), (354, 4), (519, 3), (674, 4), (839, 3), (994, 4))
    for spot in range(first, first + 10 * count, 10)
)
# MARTI's noise: its standard deviation, about twice a gene's, and its width in spots.
NOISE_SPREAD = 250.0
NOISE_WIDTH = 5.0

Rows = tuple[NDArray[Any], Ints]


@dataclass(frozen=True, eq=False)
class StandIn:
    """One version of a simulated set. Columns are 0-based positions, and labels are -1 and +1.

    Column j is the node ``X{j + 1}`` of `network` (LUCAS keeps its own names). Rows are drawn when
    first used.
    """

    name: str
    version: int
    seed: int
    n_train: int
    n_test: int
    network: Network = field(repr=False)
    target: str = field(repr=False)
    manipulated_nodes: tuple[str, ...] = field(repr=False)
    how: str = field(repr=False)

    @cached_property
    def columns(self) -> list[str]:
        if self.name == "marti":
            return [f"X{j + 1}" for j in range(SIDE**2)]
        return [node for node in self.network.nodes if node != self.target]

    @property
    def manipulated(self) -> list[int]:
        return self._positions(self.manipulated_nodes)

    @property
    def causes(self) -> list[int]:
        return self._positions(self.network.parents[self.target])

    @property
    def effects(self) -> list[int]:
        return self._positions(self.network.children[self.target])

    @property
    def spouses(self) -> list[int]:
        return self._positions(self.network.spouses(self.target))

    @property
    def blanket(self) -> list[int]:
        """The Markov blanket in the test setting, against which Fscore is taken."""
        return self._positions(self.network.blanket(self.target, self.manipulated_nodes))

    @property
    def coordinates(self) -> Floats | None:
        """MARTI's (x, y) for each column: the spots fill the array column by column."""
        if self.name != "marti":
            return None
        return np.column_stack(np.divmod(np.arange(SIDE**2), SIDE)).astype(np.float64)

    @property
    def calibrants(self) -> list[int]:
        """MARTI's spots that hold no gene."""
        return list(CALIBRANTS) if self.name == "marti" else []

    @cached_property
    def X_train(self) -> NDArray[Any]:
        """Unmanipulated, and the same in every version. In MARTI it carries spatial noise."""
        if self.name != "marti":
            return self.X_train_clean
        noise = _spatial_noise(self.n_train, np.random.default_rng([self.seed, 2]))
        return _read_only(self.X_train_clean + noise.round().astype(np.int16))

    @property
    def X_train_clean(self) -> NDArray[Any]:
        """`X_train` without the spatial noise."""
        return self._train[0]

    @property
    def y_train(self) -> Ints:
        return self._train[1]

    @property
    def X_test(self) -> NDArray[Any]:
        return self._test[0]

    @property
    def y_test(self) -> Ints:
        return self._test[1]

    def sample(self, n: int, seed: int = 0) -> Rows:
        """Fresh labelled rows ``(X, y)`` from the test setting, as an oracle would train on."""
        return self._rows(n, 2 + seed, self.manipulated_nodes)

    @cached_property
    def _train(self) -> Rows:
        X, y = self._rows(self.n_train, 0, ())
        return _read_only(X), _read_only(y)

    @cached_property
    def _test(self) -> Rows:
        X, y = self._rows(self.n_test, 1, self.manipulated_nodes)
        return _read_only(X), _read_only(y)

    def _rows(self, n: int, stream: int, manipulated: tuple[str, ...]) -> Rows:
        seed = int(np.random.SeedSequence([self.seed, stream]).generate_state(1)[0])
        nodes = self.network.draw(
            n, seed, manipulated=manipulated, how=self.how, target=self.target
        )
        y = 2 * nodes.pop(self.target).astype(np.int64) - 1
        if self.name in ("reged", "marti"):
            return self._expression(nodes, n, np.random.default_rng([seed, 1])), y
        return np.array(list(nodes.values())).T, y

    def _expression(self, genes: dict[str, Floats], n: int, rng: Generator) -> Ints:
        """Readings from 0 to 999, skewed to the right; a calibrant reads 500, give or take 5."""
        scales = np.random.default_rng([self.seed, 3])
        readings = np.empty((len(self.columns), n), np.int16)
        for row, column in zip(readings, self.columns, strict=True):
            median = scales.uniform(170, 450)
            slope = scales.uniform(0.6, 1) * np.log(999 / median) / 2.5
            if column in genes:
                row[:] = np.minimum(median * np.exp(slope * genes[column]), 999).round()
            else:
                row[:] = rng.normal(500, 5, n).round()
        return readings.T

    def _positions(self, nodes: Iterable[str]) -> list[int]:
        wanted = set(nodes)
        return [j for j, column in enumerate(self.columns) if column in wanted]


def stand_in(
    name: str,
    version: int = 0,
    *,
    seed: int = 0,
    n_train: int | None = None,
    n_test: int | None = None,
) -> StandIn:
    """A simulated ``"reged"``, ``"sido"``, ``"cina"``, ``"marti"`` or ``"lucas"``.

    Version 0 is unmanipulated. In REGED and MARTI, version 1 randomises 100 genes, 6 of the 13
    effects among them, and version 2 half of all genes, with every effect. In SIDO and CINA,
    version 1 randomises the probes and version 2 turns them against the target. The seed chooses
    the network and the rows.
    """
    name = name.lower()
    if name not in SIZES:
        raise InputError(f"No stand-in is called {name!r}. Use {', '.join(SIZES)}.")
    if version not in (0, 1, 2):
        raise InputError(f"{name.upper()} has no version {version!r}. Use 0, 1 or 2.")
    rng = np.random.default_rng(seed)
    target, how = TARGET, "randomised"
    if name == "lucas":
        network, target, how = lucas_network(), LUCAS_TARGET, "shifted"
        manipulated = list(LUCAS_MANIPULATED[version])
    elif name in _PROBE_DESIGNS:
        network, probes = probe_network(_PROBE_DESIGNS[name], rng)
        manipulated = probes if version else []
        how = "adversarial" if version == 2 else how
    else:
        spots = range(999) if name == "reged" else sorted(set(range(SIDE**2)) - set(CALIBRANTS))
        network = gene_network(spots, rng)
        manipulated = _manipulated_genes(network, version, rng)
    n_train = SIZES[name][0] if n_train is None else n_train
    n_test = SIZES[name][1] if n_test is None else n_test
    return StandIn(name, version, seed, n_train, n_test, network, target, tuple(manipulated), how)


def _manipulated_genes(network: Network, version: int, rng: Generator) -> list[str]:
    effects = network.children[TARGET]
    others = [node for node in network.nodes if node not in (*effects, TARGET)]
    n_effects, total = ((0, 0), (6, 100), (len(effects), 500))[version]
    return [
        *rng.choice(effects, n_effects, replace=False).tolist(),
        *rng.choice(others, total - n_effects, replace=False).tolist(),
    ]


def _spatial_noise(n: int, rng: Generator) -> Floats:
    """For each row, a Gaussian field with covariance exp(-distance^2 / (2 width^2))."""
    steps = np.arange(SIDE)
    spread, axes = np.linalg.eigh(np.exp(-((steps[:, None] - steps) ** 2) / (2 * NOISE_WIDTH**2)))
    # The symmetric root, because the signs of eigenvectors differ between LAPACK builds.
    root = (axes * np.sqrt(np.maximum(spread, 0))) @ axes.T
    return NOISE_SPREAD * (root @ rng.standard_normal((n, SIDE, SIDE)) @ root).reshape(n, -1)


def _read_only(values: NDArray[Any]) -> NDArray[Any]:
    values.flags.writeable = False
    return values
