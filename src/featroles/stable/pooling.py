"""From graphs and a trust in each effect to one predictor.

After an intervention, P(y | x) is proportional to P(y | causes) times P(effect | y, spouses) over
the effects that are left alone. By Bayes' rule an effect's factor is P(y | effect, spouses) over
P(y | spouses), so the whole is a signed sum of the log-odds of ordinary models of the target. For
an amount the same holds of Gaussian models, whose means add up weighted by their precisions.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from featroles.arrays import Ints
from featroles.stable.additive import Columns, Fits
from featroles.stable.formula import Formula, weighted_sum
from featroles.stable.graphs import Graph
from featroles.stable.scenarios import Scenario
from featroles.stable.trees import Boost, boost

Mixture = dict[Columns, float]

# Trees are tried on this many of the heaviest models, and on more while they help.
FIRST_BOOSTED, MOST_BOOSTED = 2, 10
NEGLIGIBLE = 0.02
TRUST_STEP = 0.05


class Boosts:
    """The trees on each set of columns, fitted once."""

    def __init__(self, fits: Fits, tenths: list[Ints]) -> None:
        self.fits, self.tenths = fits, tenths
        self._fitted: dict[Columns, Boost | None] = {}

    def __getitem__(self, columns: Columns) -> Boost | None:
        if columns not in self._fitted:
            self._fitted[columns] = boost(self.fits, columns, self.tenths)
        return self._fitted[columns]


def with_factors(start: Columns, graph: Graph, effects: Iterable[int]) -> Mixture:
    """The model on `start`, times each effect's factor."""
    mixture: Mixture = defaultdict(float, {start: 1.0})
    for j in sorted(effects):
        mixture[graph.effects[j] | {j}] += 1
        mixture[graph.effects[j]] -= 1
    return {columns: power for columns, power in mixture.items() if power}


def as_weights(fits: Fits, mixture: Mixture, ratios: Mapping[Columns, float] = {}) -> Mixture:
    """The weights of the models' outputs. `ratios` are what trees leave of their variances."""
    if fits.n_classes:
        return mixture
    parts = {c: power / fits[c].variance / ratios.get(c, 1) for c, power in mixture.items()}
    total = sum(parts.values())
    return {c: part / total for c, part in parts.items()} if total > 0.5 else {frozenset(): 1.0}


def mixture_of(graph: Graph, trusted: Columns) -> Mixture:
    """One joint model of the causes and the trusted effects, as far as that is safe."""
    # A joint model would learn the severed link of a manipulated effect that feeds a trusted one,
    # so that one enters as a factor instead.
    joined = {j for j in trusted if graph.earlier_effects[j] <= trusted}
    joint = graph.causes.union(joined, *(graph.effects[j] for j in joined))
    return with_factors(joint, graph, trusted - joined)


def _cases(scenario: Scenario) -> Iterator[tuple[float, Mixture]]:
    """Nested sets of trusted effects, weighted so that each effect has its trust."""
    trusts = {j: round(trust / TRUST_STEP) * TRUST_STEP for j, trust in scenario.trust.items()}
    for low, high in pairwise(sorted({0.0, 1.0, *trusts.values()})):
        trusted = frozenset(j for j, trust in trusts.items() if trust >= high)
        yield scenario.weight * (high - low), mixture_of(scenario.graph, trusted)


def pool(scenarios: Sequence[Scenario], boosts: Boosts) -> Formula:
    """The scenarios' predictors, averaged by their weights."""
    fits, total = boosts.fits, sum(scenario.weight for scenario in scenarios)
    shares = [(weight / total, mixture) for s in scenarios for weight, mixture in _cases(s)]

    def pooled(ratios: Mapping[Columns, float]) -> Mixture:
        weights: Mixture = defaultdict(float)
        for share, mixture in shares:
            for columns, weight in as_weights(fits, mixture, ratios).items():
                weights[columns] += share * weight
        return weights

    weights = pooled({})
    ranking = sorted((c for c in weights if len(c) > 1), key=lambda c: -abs(weights[c]))
    trees: dict[Columns, Boost] = {}
    for rank, columns in enumerate(ranking[:MOST_BOOSTED]):
        if abs(weights[columns]) < NEGLIGIBLE or (rank >= FIRST_BOOSTED and not trees):
            break
        if found := boosts[columns]:
            trees[columns] = found
    parts = []
    for columns, weight in pooled({c: found.loss_ratio for c, found in trees.items()}).items():
        formula = fits.formula(fits[columns])
        if columns in trees:
            formula = replace(formula, forest=trees[columns].forest)
        parts.append((weight, formula))
    return weighted_sum(parts)
