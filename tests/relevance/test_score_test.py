"""The default test by itself, and its searches on an oracle."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from featroles.independence.oracle import DSeparation
from featroles.independence.rows import Rows
from featroles.independence.score import ScoreTest
from featroles.independence.screen import make_screen, standardised
from featroles.independence.variables import Variables
from featroles.search.closure import closure
from featroles.search.grow_shrink import grow_shrink
from featroles.search.iamb import iamb
from featroles.table.prepare import as_table, prepare


def score_test(X, y):
    dataset = prepare(X, y)
    table = dataset.features
    return ScoreTest(Variables(table, dataset.target), Rows(table.n_rows), make_screen(table))


TARGETS = {
    "amount": lambda s, r: 2 * np.sin(s) + r.normal(size=len(s)),
    "uneven noise": lambda s, r: s + np.exp(0.5 * s) * r.normal(size=len(s)),
    "count": lambda s, r: r.poisson(np.exp(1.5 + 0.5 * s)),
    "two classes": lambda s, r: 2 * s > r.logistic(size=len(s)),
    "three classes": lambda s, r: np.array(["a", "b", "c"])[
        np.digitize(s + r.normal(size=len(s)), [-1, 1])
    ],
}


@pytest.mark.parametrize("target", TARGETS)
def test_confounded_columns_are_calibrated_and_a_real_one_is_found(target):
    null, real = [], []
    for seed in range(10):
        random = np.random.default_rng(seed)
        cause, other = random.normal(size=(2, 600))
        X = pd.DataFrame(cause[:, None] + random.normal(size=(600, 42)))
        X[0], X[1] = cause, other
        for j in range(2, 12):
            X[j] = X[j] > 0
            X[j + 10] = pd.cut(X[j + 10], [-np.inf, -1, 0, 1, np.inf]).astype(str)
            X[j + 20] = X[j + 20].mask(random.random(600) < 0.2)
        y = TARGETS[target](cause + 0.5 * other, random)
        test = score_test(X, y)
        null += np.exp(test.scan(42, [0, 1], np.arange(2, 42))).tolist()
        real += np.exp(test.scan(42, [0], [1])).tolist()
    assert 0.005 < np.mean(np.array(null) < 0.05) < 0.08
    assert np.median(real) < 1e-3


def test_it_serves_the_classical_searches():
    random = np.random.default_rng(0)
    X = random.normal(size=(500, 12))
    y = np.abs(X[:, 3]) + X[:, 7] ** 2 + 0.5 * random.normal(size=500)
    assert sorted(iamb(score_test(X, y), 12, 0.001)) == [3, 7]


@pytest.mark.parametrize("values", ["binary", "counts"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array, pd.DataFrame])
def test_every_screen_measures_correlation(form, values):
    random = np.random.default_rng(0)
    X = (random.random((2000, 30)) < 0.05) * (1 if values == "binary" else 3.5)
    signals = standardised(
        np.array([X[:, 4] / X.max(), 0 * X[:, 0]]) + random.normal(size=(2, 2000))
    )
    expected = (standardised(X.T.astype(float)) @ signals.T) ** 2 / 2000
    evidence = make_screen(as_table(form(X))).evidence(signals, np.arange(30))
    assert evidence == pytest.approx(expected, rel=0.1, abs=0.6)


class Oracle:
    """D-separation, in the shapes that the two searches ask for. The target is node 0."""

    def __init__(self, dag):
        self.test, self.members = DSeparation(dag), []

    def grow(self, log_level):
        rest = [j for j in range(1, self.test.n_variables) if j not in self.members]
        found = [j for j in rest if self.test.scan(0, self.members, [j])[0] < log_level]
        self.members += found[:2]
        return bool(found)

    def log_p(self, j, log_level, careful=False):
        return self.test.scan(0, [k for k in self.members if k != j], [j])[0]

    def drop(self, j):
        self.members.remove(j)

    def links(self, sources, candidates, log_level):
        pairs = ((int(j), int(s)) for s in sources for j in candidates)
        return {j: (s, -np.inf) for j, s in pairs if self.test.scan(s, [], [j])[0] < log_level}


@pytest.mark.parametrize("seed", range(25))
def test_the_searches_are_exact_with_an_oracle(seed):
    random = np.random.default_rng(seed)
    order = random.permutation(16)
    dag = np.triu(random.random((16, 16)) < 0.12, 1)[np.ix_(order, order)]
    oracle = Oracle(dag)
    grow_shrink(oracle, 15, np.log(0.001))
    blanket = dag[0] | dag[:, 0] | dag[:, dag[0]].any(axis=1)
    assert sorted(oracle.members) == [j for j in np.flatnonzero(blanket) if j]
    component = connected_components(dag, directed=False)[1]
    weak = closure(oracle, oracle.members, np.arange(1, 16), 0.05).links
    assert sorted([0, *oracle.members, *weak]) == np.flatnonzero(component == component[0]).tolist()


@pytest.mark.parametrize("values", ["normal", "binary"])
def test_far_tails_hold_for_classes_on_few_rows(values):
    random = np.random.default_rng(0)
    X = random.normal(size=(50, 6000))
    test = score_test(X > 0 if values == "binary" else X, np.arange(50) % 2)
    # Twelve are expected, so this fails for a test that is far too timid too.
    assert 4 <= np.count_nonzero(test.scan(6000, [], np.arange(6000)) < np.log(0.002)) <= 24
