"""What the search may add to the blanket, and when it holds back a direction."""

import numpy as np
import pandas as pd
import pytest

import featroles
from featroles.analysis import near
from featroles.causal import rows
from featroles.simulate import NULLS, random_network
from featroles.simulate.stand_ins import stand_in


def analyse(data, target, **options):
    return featroles.analyse(data, target, n_jobs=1, progress=False, **options)


def test_the_search_adds_nothing_where_the_test_found_nothing():
    cases = map(NULLS["null_rare"], range(60))
    assert sum(bool(featroles.markov_blanket(c.X, c.y, n_jobs=1)) for c in cases) <= 6


def test_separated_classes_still_get_most_of_their_blanket():
    for seed in range(2):
        genes = stand_in("reged", seed=seed)
        found = set(featroles.markov_blanket(genes.X_train, genes.y_train, n_jobs=1))
        assert 2 * len(found & set(genes.blanket)) / (len(found) + len(genes.blanket)) > 0.7


def test_a_large_table_needs_no_search_for_its_blanket(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (4000, 1200), dtype=np.uint8)
    y = X[:, :3].sum(axis=1) + rng.logistic(size=4000) > 1.5
    result = analyse(X, y)
    assert result.blanket == [0, 1, 2]
    monkeypatch.setattr(near, "neighbourhood", None)
    assert featroles.markov_blanket(X, y, n_jobs=1) == [0, 1, 2]


def test_a_large_family_is_split_into_causes_effects_and_spouses():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((4000, 20))
    y = X[:, :10].sum(axis=1) / 2 + rng.logistic(size=4000) > 0
    X[:, 10:16] += 1.0 * y[:, None]
    X[:, 10:12] += X[:, 16:18]
    result = analyse(X, y)
    assert result.causes == list(range(10))
    assert (result.effects, result.spouses) == (list(range(10, 16)), [16, 17])


@pytest.mark.parametrize("seed", range(3))
def test_coarse_measures_of_hidden_traits_get_no_arrows(seed):
    rng = np.random.default_rng(seed)
    latent = rng.standard_normal((4000, 3)) @ rng.standard_normal((3, 14))
    answers = np.digitize(latent + rng.standard_normal(latent.shape), [-1.0, 0.7])
    result = analyse(pd.DataFrame(answers).add_prefix("q"), "q0")
    assert len(result.blanket) >= 4
    assert len(result.causes + result.effects) <= 1


def test_causes_stay_precise_when_the_hubs_are_hidden():
    network = random_network(24, "linear-gaussian", degree=4, seed=3)
    hidden = sorted(network.nodes, key=lambda node: -len(network.children[node]))[:5]
    frame = network.sample(2000, seed=0).drop(columns=hidden)

    def causes_of(node):
        parents = network.parents[node]
        return set().union(*(causes_of(p) if p in hidden else {p} for p in parents))

    right = [name in causes_of(t) for t in frame for name in analyse(frame, t).causes]
    assert len(right) >= 3
    assert np.mean(right) >= 0.8


def test_a_column_that_the_test_passed_over_is_never_a_sure_cause():
    network = random_network(20, "discrete", degree=3, seed=1)
    frame = network.sample(400, seed=0)
    tables = pd.concat(analyse(frame, target).table for target in network.nodes)
    added = tables[tables["reason"].str.contains("The graph puts|the graph picks")]
    assert len(added) >= 5
    assert added["p_cause"].max() < 0.82


def test_roles_survive_a_thinning_of_the_rows(monkeypatch):
    monkeypatch.setattr(rows, "WORK", 0)
    a, b, s, e, f = np.random.default_rng(0).standard_normal((5, 8000))
    frame = pd.DataFrame({"a": a, "b": b, "s": s, "y": a + b + e, "c": a + b + e + s + f})
    result = analyse(frame, "y")
    assert (result.causes, result.effects, result.spouses) == (["a", "b"], ["c"], ["s"])


@pytest.mark.parametrize(
    ("path", "target"),
    [("ames/train.csv", "SalePrice"), ("telco_churn/Telco_customer_churn.xlsx", "Churn Value")],
)
def test_tangled_real_tables_are_reported_as_such(shared_data, path, target):
    result = analyse(shared_data / path, target)
    assert "causal-misfit" in [finding.kind for finding in result.findings]
    assert not result.effects


@pytest.mark.parametrize("classes", [False, True])
def test_the_target_does_not_pose_as_the_factor_behind_its_causes(classes):
    extras = effects = 0
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((1500, 12)) + rng.standard_normal((1500, 1))
        y = X[:, :4] @ [1, 1, -1, 0.7] + 2 * rng.standard_normal(1500)
        result = analyse(X, y > 0 if classes else y)
        extras += len(set(result.blanket) - {0, 1, 2, 3})
        effects += len(result.effects)
    assert extras <= 1
    assert effects <= 1


@pytest.mark.parametrize("classes", [False, True])
def test_a_noisy_copy_of_a_product_stays_out_of_the_blanket(classes):
    exact = 0
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((800, 8))
        signal = X[:, 0] * X[:, 1]
        X[:, 2] = signal + 0.7 * X[:, 2]
        y = signal + 0.5 * rng.standard_normal(800)
        exact += featroles.markov_blanket(X, y > 0 if classes else y, n_jobs=1) == [0, 1]
    assert exact >= 4


def test_a_cause_that_is_independent_of_the_others_is_no_effect():
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.standard_normal((1500, 2)), columns=["age", "income"])
        region = rng.integers(25, size=1500)
        risk = 0.7 * (X.age + X.income + rng.standard_normal(25)[region])
        y = risk + rng.standard_normal(1500) > 2.3
        assert analyse(X.assign(region=pd.Categorical(region)), y).effects == []
