"""With d-separation in place of a statistical test, every search is exact."""

from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest

from featroles.independence.oracle import DSeparation
from featroles.search.graph import dag_to_cpdag, orient
from featroles.search.hiton import hiton_mb, hiton_pc
from featroles.search.iamb import iamb
from featroles.search.mmhc import mmhc
from featroles.search.mmpc import mmpc
from featroles.search.pc import pc
from featroles.search.separation import largest_size


def random_dag(seed, n_nodes=10):
    rng = np.random.default_rng(seed)
    order = rng.permutation(n_nodes)
    return np.triu(rng.random((n_nodes, n_nodes)) < rng.uniform(0.15, 0.5), 1)[np.ix_(order, order)]


def colliders(dag):
    return {
        (a, c, b)
        for c in range(len(dag))
        for a, b in combinations(np.flatnonzero(dag[:, c]), 2)
        if not (dag[a, b] or dag[b, a])
    }


def equivalent_dags(dag):
    skeleton, wanted = dag | dag.T, colliders(dag)
    for order in map(np.array, permutations(range(len(dag)))):
        if colliders(other := skeleton & (order[:, None] < order)) == wanted:
            yield other


@pytest.mark.parametrize("seed", range(10))
def test_the_oracle_agrees_with_networkx(seed):
    dag, rng = random_dag(seed), np.random.default_rng(seed)
    graph = nx.DiGraph(dag)
    for size in range(5):
        source, *others = rng.permutation(10).tolist()
        given, rest = others[:size], others[size:]
        expected = [nx.is_d_separator(graph, source, other, set(given)) for other in rest]
        assert (DSeparation(dag).scan(source, given, rest) == 0).tolist() == expected


@pytest.mark.parametrize("seed", range(25))
def test_the_class_is_the_union_of_its_dags_also_under_a_known_arrow(seed):
    dag = random_dag(seed, 6)
    members = list(equivalent_dags(dag))
    marks = dag_to_cpdag(dag)
    assert (marks == np.any(members, axis=0)).all()
    for a, b in np.argwhere(marks & marks.T):
        agreeing = [member for member in members if member[a, b]]
        assert (orient(marks, [(a, b)]) == np.any(agreeing, axis=0)).all()


@pytest.mark.parametrize("seed", range(30))
def test_local_searches_are_exact(seed):
    dag = random_dag(seed)
    oracle = DSeparation(dag)
    for target in range(0, 10, 3):
        adjacent = dag[target] | dag[:, target]
        blanket = adjacent | dag[:, dag[target]].any(axis=1)
        blanket[target] = False
        assert hiton_pc(oracle, target) == np.flatnonzero(adjacent).tolist()
        assert mmpc(oracle, target) == np.flatnonzero(adjacent).tolist()
        assert hiton_mb(oracle, target).members == np.flatnonzero(blanket).tolist()
        assert iamb(oracle, target) == np.flatnonzero(blanket).tolist()


@pytest.mark.parametrize("search", [pc, mmhc])
@pytest.mark.parametrize("seed", range(30))
def test_whole_graphs_are_exact(search, seed):
    dag = random_dag(seed)
    assert (search(DSeparation(dag)) == dag_to_cpdag(dag)).all()


def test_symmetry_removes_a_descendant_that_only_a_spouse_separates():
    dag = np.zeros((4, 4), dtype=bool)
    dag[[0, 2, 1, 2], [1, 1, 3, 3]] = True
    assert hiton_pc(DSeparation(dag), 0, symmetry=False) == [1, 3]
    assert hiton_pc(DSeparation(dag), 0) == [1]


@pytest.mark.parametrize("search", [pc, mmhc])
def test_a_graph_on_some_variables_comes_in_their_order(search):
    dag = np.zeros((5, 5), dtype=bool)
    dag[[0, 1, 2, 3], [2, 2, 3, 4]] = True
    marks = search(DSeparation(dag), variables=[4, 0, 2, 1])
    assert np.argwhere(marks).tolist() == [[1, 2], [2, 0], [3, 2]]


@pytest.mark.parametrize("search", [pc, mmhc])
def test_the_conditioning_size_can_be_bounded(search):
    diamond = np.zeros((4, 4), dtype=bool)
    diamond[[0, 0, 1, 2], [1, 2, 3, 3]] = True
    linked = [
        search(DSeparation(diamond), max_size=size)[[0, 3], [3, 0]].any() for size in range(3)
    ]
    assert linked == [True, True, False]
    assert [largest_size(n, None) for n in (3, 12, 29, 30, 500)] == [3, 12, 3, 2, 2]


def test_an_edge_claimed_both_ways_stays_undirected():
    # A hidden cause of 1 and 2 makes both of them colliders.
    dag = np.zeros((5, 5), dtype=bool)
    dag[[0, 4, 4, 3], [1, 1, 2, 2]] = True
    marks = pc(DSeparation(dag), variables=range(4))
    assert np.argwhere(marks).tolist() == [[0, 1], [1, 2], [2, 1], [3, 2]]


@pytest.mark.parametrize("seed", range(30))
def test_any_claims_give_an_acyclic_graph_that_ignores_order(seed):
    rng = np.random.default_rng(seed)
    skeleton = random_dag(seed) | random_dag(seed).T
    claims = np.argwhere(skeleton & (rng.random((10, 10)) < 0.4))
    marks = orient(skeleton, claims.tolist())
    assert ((marks | marks.T) == skeleton).all()
    assert nx.is_directed_acyclic_graph(nx.DiGraph(marks & ~marks.T))
    order = rng.permutation(10)
    shuffled = orient(skeleton[np.ix_(order, order)], order.argsort()[claims].tolist())
    assert (shuffled == marks[np.ix_(order, order)]).all()
