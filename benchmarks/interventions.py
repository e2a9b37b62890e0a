"""Simulated prediction problems whose test rows come from a manipulated network."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.harness import DATA
from featroles.learners.auc import auc
from featroles.simulate import KINDS, Network, network_on, random_network, read_network

# Constants were chosen on the first group alone. Each has standard networks, and a seed for the
# random ones.
GROUPS = {
    "tuned on": (("child", "alarm", "hepar2", "ecoli70"), 1),
    "held out": (("asia", "insurance", "andes", "pigs", "magic-niab"), 2),
}
SIZES = (500, 2000, 5000, 1000)
N_TEST, N_NEW, N_ORACLE = 4000, 1000, 20_000


@dataclass(frozen=True)
class Problem:
    name: str
    network: Network
    target: str
    n_rows: int
    seed: int

    @property
    def is_amount(self) -> bool:
        return self.network.mechanisms[self.target].levels is None

    def manipulated(self, every_effect: bool = True) -> list[str]:
        """Every effect or about half of them, and each cause with probability one half."""
        rng = np.random.default_rng(self.seed)
        causes = [node for node in self.network.parents[self.target] if rng.random() < 0.5]
        effects = list(self.network.children[self.target])
        return causes + (effects if every_effect else effects[::2])

    def rows(self, n, stream, manipulated=(), how="randomised"):
        """``(X, y)``. A discrete target is its commonest class against the rest."""
        X = self.network.sample(
            n, 100 * self.seed + stream, manipulated=manipulated, how=how, target=self.target
        )
        y = X.pop(self.target)
        if self.is_amount:
            return X, y.to_numpy()
        usual = self.network.draw(2000)[self.target]
        return X, (y.cat.codes.to_numpy() == np.bincount(usual).argmax()).astype(int)

    def score(self, y, outputs) -> float:
        """AUC. For an amount, that of being above the median."""
        return auc(y > (np.median(y) if self.is_amount else 0), np.ravel(outputs).round(9))

    def oracle(self, X_test, y_test, manipulated, how) -> float:
        """The better of two models of the true blanket, on many rows of the new setting."""
        import lightgbm
        import pandas as pd

        from featroles import LOORidge

        blanket = self.network.blanket(self.target, manipulated)
        X, y = self.rows(N_ORACLE, 3, manipulated, how)
        X, X_test = (pd.get_dummies(rows[blanket]).to_numpy(float) for rows in (X, X_test))
        settings = {"num_threads": 1, "verbosity": -1, "num_leaves": 12, "learning_rate": 0.2}
        models = LOORidge().fit(X, y), lightgbm.train(settings, lightgbm.Dataset(X, y), 40)
        return max(self.score(y_test, model.predict(X_test)) for model in models)


def problems(group: str, per_network: int) -> Iterator[Problem]:
    """Targets that have causes and effects, and no class of more than 90% of the rows."""
    standard, seed = GROUPS[group]
    for name in (*standard, *KINDS):
        if name in KINDS:
            network = random_network(30, name, degree=3, seed=seed)
        else:
            network = read_network(next((DATA / "networks").glob(f"{name}.*")))
        usual = network.draw(2000)
        targets = [
            node
            for node in network.nodes
            if network.parents[node]
            and network.children[node]
            and np.unique(usual[node], return_counts=True)[1].max() < 1800
        ]
        for k, target in enumerate(np.random.default_rng(seed).permutation(targets)[:per_network]):
            own, target = network, str(target)
            if name in KINDS and (k + k // len(SIZES)) % 3:
                own = network_on(network.parents, name, n_levels={target: 2}, seed=seed + k)
            yield Problem(name, own, target, SIZES[k % len(SIZES)], seed + 10 * k)
