"""`learn_graph` and the classical blankets on sampled tables."""

from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from featroles import InputError, learn_graph
from featroles.analysis.graphs import classical_blanket
from featroles.independence.classical import classical_test
from featroles.search.graph import Graph
from featroles.search.mmhc import mmhc
from featroles.search.pc import pc
from featroles.search.tabu import tabu_search
from featroles.simulate.random_networks import random_network
from featroles.table.prepare import as_table, prepare

GRAPH_METHODS = pytest.mark.parametrize("method", ["pc", "mmhc"])
BLANKET_METHODS = pytest.mark.parametrize("method", ["hiton", "iamb"])
KINDS = pytest.mark.parametrize("kind", ["linear-gaussian", "discrete", "mixed"])


def known_table(form):
    """e - a -> c <- b and c -> d, with an unrelated column."""
    rng = np.random.default_rng(1)
    n = 4000
    noise = dict(zip("abcdef", rng.normal(size=(6, n)), strict=True))
    coded = {"continuous": "", "gappy": "", "mixed": "bd"}.get(form, "abcdef")
    frame = pd.DataFrame()
    for node, parents in {"e": "", "a": "e", "b": "", "c": "ab", "d": "c", "f": ""}.items():
        values = noise[node] + sum(frame[parent] for parent in parents)
        frame[node] = np.digitize(values, [-0.6, 0.6]) - 1.0 if node in coded else values
    if form.startswith("gappy"):
        frame = frame.mask(rng.random(frame.shape) < 0.15)
    for node in coded:
        frame[node] = frame[node].map({-1: "low", 0: "middle", 1: "high"})
    return frame


FORMS = pytest.mark.parametrize("form", ["continuous", "discrete", "mixed", "gappy", "gappy text"])


@GRAPH_METHODS
@FORMS
def test_a_known_graph_is_found(method, form):
    graph = learn_graph(known_table(form), method)
    assert graph.directed == [("a", "c"), ("b", "c"), ("c", "d")]
    assert graph.undirected == [("a", "e")]
    assert graph.nodes == list("abcdef")


@BLANKET_METHODS
@FORMS
def test_a_known_blanket_is_found(method, form):
    assert classical_blanket(prepare(known_table(form), "a"), method) == ["e", "b", "c"]


@BLANKET_METHODS
def test_noise_seldom_has_a_blanket(method):
    tables = np.random.default_rng(0).normal(size=(100, 100, 60))
    assert sum(bool(classical_blanket(prepare(table, 0), method)) for table in tables) <= 10


@BLANKET_METHODS
def test_the_blanket_of_lucas(method, shared_data):
    dataset = prepare(pd.read_csv(shared_data / "lucas" / "lucas0_train.csv"), "Lung_cancer")
    expected = {"Smoking", "Genetics", "Coughing", "Fatigue", "Allergy"}
    assert set(classical_blanket(dataset, method)) == expected


@BLANKET_METHODS
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("is_class", [True, False])
def test_wide_binary_matrices_in_any_form(method, form, is_class):
    rng = np.random.default_rng(0)
    X = (rng.random((2000, 400)) < 0.2).astype(np.uint8)
    y = X[:, [3, 50, 399]].sum(axis=1) + 0.3 * rng.normal(size=2000)
    dataset = prepare(form(X), y > 0.7 if is_class else y)
    assert classical_blanket(dataset, method, alpha=0.001) == [3, 50, 399]


@BLANKET_METHODS
@pytest.mark.parametrize("form", ["continuous", "discrete"])
def test_a_copied_column_is_not_lost(method, form):
    frame = known_table(form).assign(twin=lambda table: table["c"])
    found = set(classical_blanket(prepare(frame, "a"), method))
    assert found - {"twin"} == {"e", "b", "c"}


@GRAPH_METHODS
@KINDS
def test_no_cycle_and_no_trace_of_column_order_even_without_names(method, kind):
    for seed in range(3):
        frame = random_network(14, kind, degree=4, seed=seed).sample(400, seed)
        order = np.random.default_rng(seed).permutation(14)
        graph = learn_graph(frame.set_axis(range(14), axis=1), method)
        other = learn_graph(frame.iloc[:, order].set_axis(range(14), axis=1), method)
        assert nx.is_directed_acyclic_graph(nx.DiGraph(graph.directed))
        renamed = nx.relabel_nodes(other.to_networkx(), dict(enumerate(order.tolist())))
        assert set(renamed.edges) == set(graph.to_networkx().edges) != set()


@pytest.mark.parametrize("search", [pc, mmhc])
@KINDS
def test_threads_change_nothing(search, kind):
    test = classical_test(as_table(random_network(15, kind, seed=1).sample(500)))
    assert (search(test, n_jobs=2) == search(test, n_jobs=1)).all()


@pytest.mark.parametrize("seed", range(5))
def test_tabu_search_finds_the_best_dag_of_a_small_skeleton(seed):
    network = random_network(6, degree=2.5, seed=seed)
    test = classical_test(as_table(network.sample(1000, seed)))
    edges = [tuple(map(network.nodes.index, edge)) for edge in network.edges][:6]
    skeleton = nx.to_numpy_array(nx.compose(nx.empty_graph(6), nx.Graph(edges))) > 0

    def total(arcs):
        return sum(test.family_score(v, [a for a, b in arcs if b == v]) for v in range(6))

    choices = product(*[(None, edge, edge[::-1]) for edge in edges])
    graphs = ([arc for arc in choice if arc] for choice in choices)
    best = max(total(arcs) for arcs in graphs if nx.is_directed_acyclic_graph(nx.DiGraph(arcs)))
    assert total(np.argwhere(tabu_search(test, list(range(6)), skeleton))) == pytest.approx(best)


@GRAPH_METHODS
@pytest.mark.parametrize("form", ["continuous", "discrete"])
def test_columns_with_no_information_stand_alone(method, form):
    frame = known_table(form)
    cluttered = frame.assign(same=1, empty=np.nan, key=[f"row {i}x" for i in range(len(frame))])
    assert learn_graph(cluttered, method).directed == learn_graph(frame, method).directed
    assert learn_graph(frame[["a"]], method) == Graph(["a"], [], [])


def test_exports_keep_names_as_text():
    graph = Graph(['say "hi"\\', 3, "a&lt;b"], [('say "hi"\\', 3)], [(3, "a&lt;b")])
    assert '  "say \\"hi\\"\\\\" -> "3";\n  "3" -> "a&amp;lt;b" [dir=none];\n' in graph.to_dot()
    assert list(graph.to_networkx().edges(data="directed")) == [
        ('say "hi"\\', 3, True),
        (3, "a&lt;b", False),
        ("a&lt;b", 3, False),
    ]


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((50, 3), {"method": "ges"}, "No method is called 'ges'"),
        ((50, 3), {"alpha": 0}, "alpha is 0"),
        ((50, 3), {"max_size": -1}, "max_size is -1"),
        ((50, 3), {"n_jobs": 0}, "n_jobs is 0"),
        ((5, 3), {}, "Too few rows"),
        ((20, 5001), {}, "limited to 5,000"),
    ],
)
def test_bad_input_is_refused(shape, options, message):
    with pytest.raises(InputError, match=message):
        learn_graph(np.zeros(shape), **options)
