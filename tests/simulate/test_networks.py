import gzip
import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from featroles import InputError, simulate

BIF = """
network garden { property "a note; with a semicolon" ; }
variable rain { type discrete [ 2 ] { no, yes }; }  // a comment
variable hose { type discrete [ 3 ] { <5, 5-12, 12+ }; }
variable wet { type discrete [ 2 ] { no, yes }; }
variable mud { type discrete [ 2 ] { no, yes }; }
probability ( rain ) { table 0.7, 0.3; }
probability ( hose ) { table 0.2, 0.3, 0.5; }
probability ( wet | rain, hose ) { (no, <5) 1.0, 0.0; (yes, 12+) 0.0, 1.0; default 0.4, 0.6; }
probability ( mud | wet ) { table 0.9, 0.2, 0.1, 0.8; }
"""


def test_a_bif_sample_follows_its_tables(tmp_path):
    (tmp_path / "garden.bif.gz").write_bytes(gzip.compress(BIF.encode()))
    rows = simulate.read_network(tmp_path / "garden.bif.gz").sample(40_000)
    assert list(rows.hose.cat.categories) == ["<5", "5-12", "12+"]
    wet = (rows.wet == "yes").groupby([rows.rain, rows.hose]).mean()
    np.testing.assert_allclose(wet, [0, 0.6, 0.6, 0.6, 0.6, 1], atol=0.03)
    np.testing.assert_allclose((rows.mud == "yes").groupby(rows.wet).mean(), [0.1, 0.8], atol=0.01)


def test_a_json_sample_follows_its_equations(tmp_path):
    cpds = {
        "b": {"coefficients": {"(Intercept)": [1], "a": [-2]}, "variance": [9], "parents": ["a"]},
        "a": {"coefficients": {"(Intercept)": 3}, "variance": 4, "parents": []},
    }
    (tmp_path / "line.json").write_text(json.dumps({"nodes": ["b", "a"], "cpds": cpds}))
    rows = simulate.read_network(tmp_path / "line.json").sample(100_000)
    np.testing.assert_allclose(rows.mean(), [-5, 3], atol=0.06)
    np.testing.assert_allclose(rows.cov(), [[25, -8], [-8, 4]], rtol=0.02)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2", "no variable"),
        (BIF.replace("default 0.4, 0.6;", ""), "'wet' is missing"),
        (BIF.replace("(no, <5)", "(no, never)"), "'never'"),
        (BIF.replace("( rain ) { table 0.7, 0.3", "( rain | mud ) { default 0.7, 0.3"), "cycle"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "bad.bif").write_text(text)
    with pytest.raises(InputError, match=cause):
        simulate.read_network(tmp_path / "bad.bif")


@pytest.mark.parametrize(
    ("name", "nodes", "edges"),
    [("child.bif.gz", 20, 25), ("pigs.bif.gz", 441, 592), ("ecoli70.json", 46, 70)],
)
def test_the_standard_networks_have_their_published_sizes(shared_data, name, nodes, edges):
    network = simulate.read_network(shared_data / "networks" / name)
    assert network.sample(5).shape == (5, nodes)
    assert len(network.edges) == edges


def test_lucas_has_its_published_blanket_and_base_rate():
    network, target = simulate.lucas_network(), simulate.LUCAS_TARGET
    assert network.blanket(target) == ["Smoking", "Genetics", "Fatigue", "Allergy", "Coughing"]
    assert network.spouses(target) == ["Allergy"]
    assert "Born_an_Even_Day" not in network.connected(target)
    assert network.blanket(target, simulate.LUCAS_MANIPULATED[2]) == ["Smoking", "Genetics"]
    assert simulate.lucas(200_000)[target].astype(int).mean() == pytest.approx(0.7363, abs=0.004)


@pytest.mark.parametrize(("version", "exact"), [(0, 0.7969), (1, 0.8356), (2, 0.8704)])
def test_lucas_parents_reach_the_auc_found_by_enumeration(version, exact):
    from sklearn.metrics import roc_auc_score

    rows = simulate.lucas(100_000, version).astype(int)
    chance = np.array([0.23146, 0.86996, 0.83934, 0.99351])[2 * rows.Smoking + rows.Genetics]
    assert roc_auc_score(rows.Lung_cancer, chance) == pytest.approx(exact, abs=0.006)


@pytest.mark.parametrize("kind", simulate.KINDS)
def test_random_networks_repeat_and_hide_their_order(kind):
    network = simulate.random_network(60, kind, seed=1)
    rows = network.sample(20_000, 2)
    pd.testing.assert_frame_equal(rows, simulate.random_network(60, kind, seed=1).sample(20_000, 2))
    numeric = rows.select_dtypes("number")
    assert {"discrete": numeric.empty, "mixed": 0 < numeric.shape[1] < 60}.get(
        kind, numeric.shape[1] == 60
    )
    np.testing.assert_allclose(numeric.var().astype(float), 1, atol=0.12)
    depth = [len(network.ancestors(node)) for node in network.nodes]
    assert abs(spearmanr(depth, range(60)).statistic) < 0.4


def test_each_manipulation_does_what_it_says():
    network = simulate.network_on({"a": [], "y": ["a"], "b": ["y"], "c": ["b"]})
    usual = network.sample(20_000)
    link = usual.b.corr(usual.y)
    assert abs(link) > 0.5

    def sample(how, seed=0):
        return network.sample(20_000, seed, manipulated=["b"], how=how, target="y")

    random = sample("randomised")
    assert random.y.equals(usual.y)
    assert random.b.corr(random.y) == pytest.approx(0, abs=0.03)
    assert random.b.corr(random.c) == pytest.approx(usual.b.corr(usual.c), abs=0.03)
    shifts = [sample("shifted", seed).b.mean() for seed in range(6)]
    np.testing.assert_allclose(shifts, 2 * np.sign(shifts[0]), atol=0.1)
    against = sample("adversarial")
    assert against.b.corr(against.y) == pytest.approx(-link, abs=0.03)


@pytest.mark.parametrize(
    "options",
    [
        {"manipulated": ["nobody"]},
        {"manipulated": ["Fatigue"], "how": "adversarial"},
        {"manipulated": ["Fatigue"], "target": "Fatigue"},
        {"how": "gently"},
    ],
)
def test_an_impossible_manipulation_is_refused(options):
    with pytest.raises(InputError):
        simulate.lucas_network().sample(10, **options)
