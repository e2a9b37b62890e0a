"""Small simulated problems whose strong and weak columns are known.

Each generator takes ``(seed, n, p)`` and returns a `Case`. Columns are named by position, except
in `shop`. The sizes that they default to are ones at which the signal is clear.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from featroles.arrays import Floats
from featroles.findings import Name


@dataclass(frozen=True)
class Case:
    """A simulated table and target. Columns that are neither strong nor weak are irrelevant."""

    X: Any
    y: Any
    strong: list[Name] = field(default_factory=list)
    weak: list[Name] = field(default_factory=list)


def _normal(seed: int, n: int, p: int) -> tuple[np.random.Generator, Floats, Floats]:
    """A generator, independent columns, and six rows of noise."""
    random = np.random.default_rng(seed)
    return random, random.normal(size=(n, p)), random.normal(size=(6, n))


def _coin(random: np.random.Generator, logit: Floats) -> Floats:
    return (random.logistic(size=len(logit)) < logit).astype(np.float64)


def handbook_exercise(seed: int = 0, n: int = 200, p: int = 50) -> Case:
    """Bontempi's relevance exercise: three folded effects, all made from two other columns."""
    _, X, e = _normal(seed, n, p)
    a, b = np.abs(X[:, 7]), np.abs(X[:, 8])
    X[:, [0, 6, -1]] = np.column_stack([a + b, a * b, np.log(a * b)]) + 0.1 * e[:3].T
    X = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    return Case(X, np.abs(X[:, [0, 6, -1]]).sum(axis=1) + 0.1 * e[3], [0, 6, p - 1], [7, 8])


def friedman1(seed: int = 0, n: int = 500, p: int = 50) -> Case:
    """Friedman's first regression problem."""
    random = np.random.default_rng(seed)
    X = random.uniform(size=(n, p))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2
    return Case(X, y + 10 * X[:, 3] + 5 * X[:, 4] + random.normal(size=n), [0, 1, 2, 3, 4])


def parity(seed: int = 0, n: int = 1000, p: int = 100, order: int = 3) -> Case:
    """The parity of `order` coins, wrong one time in ten."""
    random = np.random.default_rng(seed)
    X = random.integers(2, size=(n, p))
    chosen = sorted(random.choice(p, order, replace=False).tolist())
    return Case(X, (X[:, chosen].sum(axis=1) + (random.random(n) < 0.1)) % 2, chosen)


def xor(seed: int = 0, n: int = 500, p: int = 200) -> Case:
    """Whether two columns differ in sign, wrong one time in ten."""
    random, X, _ = _normal(seed, n, p)
    return Case(X, (X[:, 3] * X[:, -2] > 0) ^ (random.random(n) < 0.1), [3, p - 2])


def spread_only(seed: int = 0, n: int = 1000, p: int = 50) -> Case:
    """One column moves the target's mean; another only its spread."""
    _, X, e = _normal(seed, n, p)
    return Case(X, X[:, 0] + np.exp(0.5 * X[:, 1]) * e[0], [0, 1])


def periodic(seed: int = 0, n: int = 500, p: int = 50) -> Case:
    """A wave with several periods over the column's range."""
    _, X, e = _normal(seed, n, p)
    return Case(X, np.sin(5 * X[:, 0]) + 0.5 * X[:, 1] + 0.5 * e[0], [0, 1])


def proxy_of_cause(seed: int = 0, n: int = 1000, p: int = 50) -> Case:
    """Two causes, each with a noisy copy."""
    _, X, e = _normal(seed, n, p)
    X[:, 2:4] = X[:, :2] + 0.4 * e[:2].T
    return Case(X, X[:, 0] + np.tanh(2 * X[:, 1]) + 0.7 * e[2], [0, 1], [2, 3])


def proxy_of_signal(seed: int = 0, n: int = 1000, p: int = 50) -> Case:
    """A signal that is no sum of its columns' effects, and a noisy copy of that signal."""
    _, X, e = _normal(seed, n, p)
    signal = 2 * np.sin(X[:, 0] * X[:, 1]) + np.maximum(X[:, 1], X[:, 2])
    X[:, 3] = signal + 0.7 * e[0]
    return Case(X, signal + 0.5 * e[1], [0, 1, 2], [3])


def proxy_of_logit(seed: int = 0, n: int = 2000, p: int = 50) -> Case:
    """A class target, and a noisy copy of its log-odds."""
    random, X, e = _normal(seed, n, p)
    logit = 2 * X[:, 0] - 2 * X[:, 1] + 1.5 * X[:, 2]
    X[:, 3] = logit + 1.5 * e[0]
    return Case(X, _coin(random, logit), [0, 1, 2], [3])


def collider(seed: int = 0, n: int = 1000, p: int = 50) -> Case:
    """A grandparent, a parent, a child, a spouse, the spouse's parent and a grandchild."""
    _, X, e = _normal(seed, n, p)
    X[:, 1] += X[:, 0]
    y = X[:, 1] + e[0]
    X[:, 3] += X[:, 4]
    X[:, 2] += y + X[:, 3]
    X[:, 5] += X[:, 2]
    return Case(X, y, [1, 2, 3], [0, 4, 5])


def wide(seed: int = 0, n: int = 150, p: int = 3000) -> Case:
    """Twenty times more columns than rows."""
    _, X, e = _normal(seed, n, p)
    return Case(X, X[:, :4] @ [1.0, -1.0, 1.0, 1.0] + 0.7 * e[0], [0, 1, 2, 3])


def copies(seed: int = 0, n: int = 500, p: int = 30) -> Case:
    """Three causes: one with an exact copy, one with a copy in other units, and one alone."""
    _, X, e = _normal(seed, n, p)
    X[:, 3], X[:, 4] = X[:, 0], 32 - 1.8 * X[:, 1]
    return Case(X, X[:, :3].sum(axis=1) + e[0], [2], [0, 1, 3, 4])


def many_levels(seed: int = 0, n: int = 3000, p: int = 20) -> Case:
    """Categories of 30 levels. Three have effects, and a fourth often repeats the first."""
    random = np.random.default_rng(seed)
    codes = random.integers(30, size=(n, p))
    codes[:, 3] = np.where(random.random(n) < 0.5, codes[:, 0], codes[:, 3])
    y = sum(random.normal(size=30)[codes[:, j]] for j in range(3)) + random.normal(size=n)
    return Case(_labelled(codes), y, [0, 1, 2], [3])


def _labelled(codes: Any) -> pd.DataFrame:
    labels = [f"level {k}" for k in range(codes.max() + 1)]
    return pd.DataFrame({j: pd.Categorical.from_codes(c, labels) for j, c in enumerate(codes.T)})


def null_heavy_tails(seed: int = 0, n: int = 300, p: int = 50) -> Case:
    """Nothing to find, among Cauchy and log-normal values."""
    random, X, _ = _normal(seed, n, p)
    X[:, ::2], X[:, 1::2] = X[:, ::2] / random.normal(size=X[:, ::2].shape), np.exp(2 * X[:, 1::2])
    return Case(X, random.standard_cauchy(n))


def null_rare(seed: int = 0, n: int = 600, p: int = 200) -> Case:
    """Nothing to find, with a rare class and rare features."""
    random = np.random.default_rng(seed)
    X = (random.random((n, p)) < random.uniform(0.005, 0.1, p)).astype(np.uint8)
    return Case(X, random.permutation(n) < max(2, n // 30))


def null_correlated(seed: int = 0, n: int = 300, p: int = 50) -> Case:
    """Nothing to find, among columns that share three factors."""
    random, X, e = _normal(seed, n, p)
    return Case(0.5 * X + e[:3].T @ random.normal(size=(3, p)), e[3])


def null_gaps(seed: int = 0, n: int = 300, p: int = 50) -> Case:
    """Nothing to find, for three classes, with up to 60% of each column missing."""
    random, X, _ = _normal(seed, n, p)
    X[random.random((n, p)) < random.uniform(0, 0.6, p)] = np.nan
    return Case(X, random.choice(["a", "b", "c"], n, p=[0.6, 0.3, 0.1]))


def null_many_levels(seed: int = 0, n: int = 500, p: int = 20) -> Case:
    """Nothing to find, among categories of up to 100 levels of uneven size."""
    random = np.random.default_rng(seed)
    codes = (random.random((n, p)) ** 2 * random.integers(5, 100, p)).astype(np.intp)
    return Case(_labelled(codes), random.exponential(size=n))


def grouped_rows(seed: int = 0, n: int = 1200, p: int = 6, effect: float = 0.3) -> Case:
    """Groups of 40 rows, in which every column and the target have a level of their own.

    Only "x0" has an effect. The column "site" names the groups.
    """
    random, X, e = _normal(seed, n, p)
    site = random.permutation(n) // 40
    levels = random.normal(size=(site.max() + 1, p + 1))[site]
    table = pd.DataFrame(levels[:, :p] + 0.3 * X).add_prefix("x")
    y = levels[:, p] + effect * table["x0"].to_numpy() + 0.3 * e[0]
    table["site"] = [f"site {k}" for k in site]
    return Case(table, y, ["x0"] if effect else [])


def random_walks(seed: int = 0, n: int = 500, p: int = 10, effect: float = 0.5) -> Case:
    """Independent random walks. Only the first has an effect on the target, itself a walk."""
    _, steps, e = _normal(seed, n, p)
    X = steps.cumsum(axis=0)
    return Case(X, effect * X[:, 0] + e[0].cumsum(), [0] if effect else [])


def shop(n: int = 3000, seed: int = 0) -> Case:
    """Customers of an imaginary subscription shop, and whether each one left."""
    random, _, e = _normal(seed, n, 0)
    plan = random.choice(["monthly", "yearly", "two-year"], n, p=[0.5, 0.3, 0.2])
    seats = 1 + random.poisson(3, n)
    bill = np.round(20 + 9 * seats + 8 * e[0], 2)
    outages = random.poisson(1.2, n)
    logit = (
        np.select([plan == "monthly", plan == "yearly"], [0.6, -0.9], -2.0)
        + 0.045 * (bill - 56)
        + 0.8 * (outages - 1.2)
    )
    left = _coin(random, logit - 0.4)
    age = np.round(np.clip(42 + 12 * e[1], 18, 90))
    table = pd.DataFrame(
        {
            "customer_id": [f"C{k:06d}" for k in random.permutation(n)],
            "plan": plan,
            "monthly_bill": bill,
            "outages": outages,
            "exit_page_visits": random.poisson(0.5 + 1.5 * left),
            "seats": seats,
            "support_tickets": random.poisson(0.3 + outages),
            "age": np.where(random.random(n) < 0.1, np.nan, age),
            "region": random.choice(["north", "east", "south", "west"], n),
            "newsletter": random.random(n) < 0.4,
        }
    )
    y = pd.Series(np.where(left > 0, "yes", "no"), name="churned")
    strong: list[Name] = ["plan", "monthly_bill", "outages", "exit_page_visits"]
    return Case(table, y, strong, ["seats", "support_tickets"])


KINDS_OF_DEPENDENCE: dict[str, Callable[..., Case]] = {
    generator.__name__: generator
    for generator in (
        friedman1,
        xor,
        parity,
        spread_only,
        periodic,
        proxy_of_cause,
        proxy_of_signal,
        proxy_of_logit,
        collider,
        wide,
        copies,
        many_levels,
    )
}
NULLS: dict[str, Callable[..., Case]] = {
    generator.__name__: generator
    for generator in (null_heavy_tails, null_rare, null_correlated, null_gaps, null_many_levels)
}
