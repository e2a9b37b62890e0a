"""How one node of a network is drawn from its parents.

A discrete node's values are codes 0, 1, ... into its `levels`; a continuous node has no levels.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from featroles.arrays import Floats

Values = NDArray[Any]
Levels = tuple[str, ...] | tuple[int, ...]

# Each has mean 0 and variance 1.
NOISES: dict[str, Callable[[Generator, int], Floats]] = {
    "normal": lambda rng, n: rng.standard_normal(n),
    "uniform": lambda rng, n: rng.uniform(-(3**0.5), 3**0.5, n),
    "laplace": lambda rng, n: rng.laplace(0, 0.5**0.5, n),
    "exponential": lambda rng, n: rng.standard_exponential(n) - 1,
}
# None grows faster than its input, so that long chains keep moderate tails.
CURVES: dict[str, Callable[[Floats], Floats]] = {
    "line": lambda x: x,
    "step": lambda x: np.tanh(2 * x),
    "hinge": lambda x: np.logaddexp(0, 3 * x) / 3,
    "valley": lambda x: np.hypot(x, 0.5),
    "wave": lambda x: np.sin(1.5 * x + 0.5),
    "bump": lambda x: np.exp(-((x - 0.5) ** 2)),
}


class Mechanism(Protocol):
    """The distribution of a node given its parents."""

    @property
    def levels(self) -> Levels | None: ...

    def draw(self, parents: Sequence[Values], n: int, rng: Generator) -> Values: ...


def code_dtype(levels: Levels) -> np.dtype[Any]:
    """The smallest signed type that holds every code."""
    return np.min_scalar_type(-len(levels))


@dataclass(frozen=True, eq=False)
class ProbabilityTable:
    """A discrete node with discrete parents."""

    levels: Levels
    probabilities: Floats
    """One axis for each parent, then one for the node itself."""

    def draw(self, parents: Sequence[Values], n: int, rng: Generator) -> Values:
        row: Any = 0
        for codes, size in zip(parents, self.probabilities.shape[:-1], strict=True):
            row = row * size + codes.astype(np.intp)
        cumulative = self.probabilities.reshape(-1, len(self.levels)).cumsum(axis=1)
        # Published tables are rounded, so their rows need not sum to exactly 1.
        cumulative /= cumulative[:, -1:]
        uniform = rng.random(n)
        codes = np.zeros(n, code_dtype(self.levels))
        for bound in cumulative.T[:-1]:
            codes += uniform >= bound[row]
        return codes


@dataclass(frozen=True)
class Equation:
    """A continuous node: an intercept, one term for each parent, and noise."""

    weights: tuple[float, ...] = ()
    intercept: float = 0.0
    spread: float = 1.0
    """The standard deviation of the noise."""
    noise: str = "normal"
    curves: tuple[str | tuple[float, ...], ...] | None = None
    """For each parent a key of `CURVES`, or a value for each of its levels. `None` is linear."""
    levels: None = None

    def signal(self, parents: Sequence[Values], n: int) -> Floats:
        total = np.full(n, self.intercept, dtype=np.float64)
        curves = self.curves or ("line",) * len(parents)
        for values, weight, curve in zip(parents, self.weights, curves, strict=True):
            total += weight * term(curve, values)
        return total

    def draw(self, parents: Sequence[Values], n: int, rng: Generator) -> Values:
        return self.signal(parents, n) + self.spread * NOISES[self.noise](rng, n)


@dataclass(frozen=True)
class Thresholds:
    """A discrete node with any parents: the interval in which a hidden continuous value falls."""

    levels: Levels
    hidden: Equation
    cuts: tuple[float, ...]

    def draw(self, parents: Sequence[Values], n: int, rng: Generator) -> Values:
        hidden = self.hidden.draw(parents, n, rng)
        codes = np.zeros(n, code_dtype(self.levels))
        for cut in self.cuts:
            codes += hidden > cut
        return codes


def term(curve: str | tuple[float, ...], values: Values) -> Floats:
    """One parent's part in an `Equation`, before its weight."""
    return CURVES[curve](values) if isinstance(curve, str) else np.array(curve)[values]
