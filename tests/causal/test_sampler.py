from itertools import permutations

import networkx as nx
import numpy as np
import pytest

from featroles.causal.sampler import Rules, sample_graphs, to_flags
from featroles.search.graph import dag_to_cpdag


def free_rules(size):
    nothing = np.zeros((size, size), bool)
    return Rules(~np.eye(size, dtype=bool), nothing, nothing, nothing)


def exact_gaussian_score(dag, rng):
    """BIC on the true covariance: its best graphs are exactly the DAG's equivalence class."""
    size = len(dag)
    slopes = dag * rng.uniform(0.6, 1.2, dag.shape)
    mixing = np.linalg.inv(np.eye(size) - slopes)
    covariance = mixing.T @ mixing

    def family(child, flags):
        shared = covariance[flags, child]
        left = covariance[child, child] - shared @ np.linalg.solve(
            covariance[np.ix_(flags, flags)], shared
        )
        return -50_000 * np.log(left) - 15 * flags.sum()

    return lambda children, masks: np.array(
        list(map(family, children, to_flags(masks, size), strict=True))
    )


@pytest.mark.parametrize("seed", range(8))
def test_an_exact_score_gives_the_true_equivalence_class(seed):
    rng = np.random.default_rng(seed)
    order = rng.permutation(8)
    dag = np.triu(rng.random((8, 8)) < 0.3, 1)[np.ix_(order, order)]
    graphs = sample_graphs(exact_gaussian_score(dag, rng), free_rules(8), rng).graphs
    right = [(dag_to_cpdag(graph) == dag_to_cpdag(dag)).all() for graph in graphs]
    assert np.mean(right) > 0.95


def test_equivalent_graphs_are_drawn_as_often_as_their_orders():
    chain = np.eye(3, k=1, dtype=bool)
    rng = np.random.default_rng(0)
    score = exact_gaussian_score(chain, rng)
    graphs = np.concatenate([sample_graphs(score, free_rules(3), rng).graphs for _ in range(20)])
    # Orders that put the middle variable last need a third edge.
    sparse = [order for order in permutations(range(3)) if order[-1] != 1]
    expected = np.mean([order.index(0) < order.index(1) for order in sparse])
    assert graphs[:, 0, 1].mean() == pytest.approx(expected, abs=0.05)


def test_graphs_are_acyclic_and_obey_the_rules_whatever_the_score():
    rng = np.random.default_rng(1)
    size = 63
    candidates = rng.random((size, size)) < 0.05
    candidates = (candidates | candidates.T) & ~np.eye(size, dtype=bool)
    required, earlier, guess = np.zeros((3, size, size), bool)
    candidates[0, 62] = required[0, 62] = earlier[0, 62] = earlier[5, 6] = True
    candidates[5, 6] = candidates[6, 5] = True
    rules = Rules(candidates, required, earlier, guess)
    graphs = sample_graphs(lambda children, _: rng.normal(0, 3, len(children)), rules, rng).graphs
    assert graphs[:, 62, 0].all()
    assert not graphs[:, 5, 6].any()
    assert not (graphs & ~candidates.T).any()
    assert all(nx.is_directed_acyclic_graph(nx.DiGraph(graph)) for graph in graphs)
