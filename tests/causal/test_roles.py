from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.signal import lfilter

import featroles
from featroles import Knowledge
from featroles.analysis.roles import assign_roles
from featroles.causal.neighbourhood import neighbourhood
from featroles.simulate import random_network
from featroles.table.prepare import prepare

N = 1500


def normals(count, seed=0, n=N):
    return np.random.default_rng(seed).standard_normal((count, n))


def uniforms(count, n=N):
    return np.random.default_rng(0).uniform(-1.7, 1.7, (count, n))


def search(columns, seeds, knowledge=None, **per_row):
    dataset = prepare(pd.DataFrame(columns), "y", **per_row)
    dataset = replace(dataset, features=dataset.features.in_name_order())
    found = neighbourhood(
        dataset, [dataset.features.positions[name] for name in seeds], knowledge=knowledge
    )
    return assign_roles(dataset, found, found.blanket, knowledge)


def kinds(result):
    return [finding.kind for finding in result.findings]


def family(seed=0):
    a, b, s, e, f, g = normals(6, seed)
    y = a + b + e
    return {"a": a, "b": b, "s": s, "c": y + s + f, "far": a + g, "y": y}


FAMILY_ROLES = {"a": "cause", "b": "cause", "c": "effect", "s": "spouse"}


def test_lucas(shared_data):
    result = featroles.analyse(shared_data / "lucas" / "lucas0_train.csv", "Lung_cancer", n_jobs=1)
    assert set(result.causes) == {"Smoking", "Genetics"}
    assert set(result.effects) == {"Coughing", "Fatigue"}
    assert (result.spouses, result.irrelevant) == (["Allergy"], ["Born_an_Even_Day"])


def test_colliders_give_every_role_even_without_seeds():
    roles = search(family(), [])
    assert roles.role == FAMILY_ROLES
    assert "'b'" in roles.reasons["a"]
    assert "'c'" in roles.reasons["s"]


def test_roles_ignore_units_and_column_order():
    frame = pd.DataFrame(family())
    other = (frame * [1e6, -1e-6, 3, 1e-3, 1, 1e4] + [0, 0, 5, 0, 1, 273]).iloc[:, ::-1]
    first, second = (featroles.analyse(data, "y", n_jobs=1).table for data in (frame, other))
    assert first["role"][first["in_blanket"]].to_dict() == FAMILY_ROLES
    assert first["role"].to_dict() == second["role"].to_dict()
    assert first["p_cause"].to_dict() == pytest.approx(second["p_cause"].to_dict(), abs=0.05)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("view", [lambda x: x, lambda x: np.exp(x / 2), lambda x: x > 0.5])
def test_two_gaussian_variables_are_neighbours_however_they_are_recorded(view, seed):
    a, e = normals(2, seed)
    roles = search({"a": view(a), "y": view(0.7 * (a + e))}, "a")
    assert roles.neighbours == ["a"]
    assert 0.3 < roles.p_cause[0] < 0.7


@pytest.mark.parametrize("curve", [np.tanh, np.square, lambda x: x**3])
def test_a_curve_with_additive_noise_shows_the_direction(curve):
    x, e = normals(2)
    assert search({"a": x, "y": curve(x) + 0.3 * e}, "a").causes == ["a"]
    assert search({"y": x, "a": curve(x) + 0.3 * e}, "a").effects == ["a"]


def test_non_gaussian_noise_shows_the_direction():
    a, e, f = uniforms(3)
    roles = search({"a": a, "y": a + e, "c": a + e + f}, "ac")
    assert roles.role == {"a": "cause", "c": "effect"}


@pytest.mark.parametrize("n", [N, 25_000])
def test_xor_parents_are_causes(n):
    a, b, c, e = normals(4, n=n)
    columns = {"a": a > 0, "b": b > 0, "c": c > 0, "y": (a > 0) ^ (b > 0) ^ (e > 1.5)}
    assert search(columns, "ab").role == {"a": "cause", "b": "cause"}


def test_proxies_that_patch_a_misfit_stay_out():
    a, b, c, d, e = np.random.default_rng(0).random((5, N))
    noise = normals(3)
    signal = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    columns = dict(zip("abcde", (a, b, c, d, e), strict=True))
    columns |= {"p": signal + 2 * noise[0], "q": a * b + 0.05 * noise[1], "y": signal + noise[2]}
    assert search(columns, "abcde").role == dict.fromkeys("abcde", "cause")


def test_many_level_parents_do_not_starve():
    rng = np.random.default_rng(0)
    codes = dict(zip("abcd", rng.integers(0, 20, (4, 4000)), strict=True))
    logit = sum(rng.standard_normal(20)[column] for column in codes.values())
    columns = {name: pd.Categorical(column) for name, column in codes.items()}
    columns["y"] = logit + rng.logistic(size=4000) > 0
    assert search(columns, "abcd").causes == list("abcd")


def test_a_near_copy_is_not_added_beside_its_original():
    a, b, e, f = normals(4)
    columns = {"a": a, "twin": a + 0.02 * f, "b": b, "y": a + b + e}
    for seed in ("a", "twin"):
        assert set(search(columns, [seed, "b"]).role) == {seed, "b"}


def test_two_colliders_reveal_a_hidden_cause():
    a, b, h, e, f = normals(5, seed=1)
    roles = search({"a": a, "b": b, "x": b + h + e / 2, "y": a + h + f / 2}, "abx")
    assert roles.role == {"a": "cause", "b": "spouse", "x": "neighbour"}
    assert [(f.kind, f.columns) for f in roles.findings] == [("hidden-cause", ["x"])]
    assert [edge.tail for edge in roles.edges if edge.kind == "hidden"] == ["x"]


def test_measures_of_one_hidden_quantity_are_not_causes():
    h, *noises = normals(5)
    roles = search({name: h + e for name, e in zip("abcy", noises, strict=True)}, "abc")
    assert roles.neighbours == list("abc")
    assert kinds(roles) == ["hidden-cause"]


def test_environments_orient_a_gaussian_chain():
    e, f, g = normals(3)
    site = np.arange(N) % 3
    columns = {"a": site + e, "y": site + e + f, "c": site + e + f + g * (1 + site)}
    roles = search(columns, "ac", environment=site)
    assert roles.role == {"a": "cause", "c": "effect"}
    assert "environments" in roles.reasons["a"]


def test_time_orients_a_gaussian_chain():
    e, f, g = normals(3)
    a = lfilter([1], [1, -0.8], e)
    y = lfilter([1], [1, -0.8], a / 2 + f)
    shuffled = np.random.default_rng(0).permutation(N)
    columns = {"a": a, "y": y, "c": lfilter([1], [1, -0.8], y / 2 + g)}
    roles = search({k: v[shuffled] for k, v in columns.items()}, "ac", time=shuffled)
    assert roles.role == {"a": "cause", "c": "effect"}


def test_rows_without_weight_have_no_say():
    x, e = normals(2, n=2 * N)
    first = np.arange(2 * N) < N
    curve = np.tanh(2 * x) + 0.3 * e
    columns = {"a": np.where(first, x, curve), "y": np.where(first, curve, x)}
    assert search(columns, "a", weights=first + 1e-9).causes == ["a"]
    assert search(columns, "a", weights=~first + 1e-9).effects == ["a"]


@pytest.mark.parametrize("share", [0.05, 0.25])
def test_gaps_change_no_role(share):
    rng = np.random.default_rng(1)
    columns = {
        name: np.where(rng.random(N) < share * (name != "y"), np.nan, values)
        for name, values in family().items()
    }
    assert search(columns, "abcs").role == FAMILY_ROLES


def test_knowledge_is_obeyed_and_a_conflict_is_reported():
    roles = search(family(), "abcs", Knowledge(tiers=[["c"], ["y"]]))
    assert "c" not in roles.effects
    assert any(f.kind == "knowledge-conflict" and "c" in f.columns for f in roles.findings)
    roles = search(family(), "abcs", Knowledge(causes=["far"], not_causes=["b"]))
    assert "far" in roles.causes
    assert "b" not in roles.causes
    conflicts = [f.columns for f in roles.findings if f.kind == "knowledge-conflict"]
    assert ["far"] in conflicts
    assert ["b"] in conflicts


def test_true_knowledge_orients_further_and_raises_no_conflict():
    a, e, f = normals(3)
    roles = search({"a": a, "y": a + e, "c": a + e + f}, "ac", Knowledge(causes="a"))
    assert roles.role == {"a": "cause", "c": "effect"}
    assert roles.p_cause[0] == 1
    assert not roles.findings


def test_a_block_gets_one_role():
    b, e = normals(2)
    colour = np.arange(N) % 3
    np.random.default_rng(0).shuffle(colour)
    frame = pd.DataFrame({f"is{k}": 1 * (colour == k) for k in range(3)})
    frame = frame.assign(b=b, y=2 * (colour == 1) + b + e)
    knowledge = Knowledge(blocks=[["is0", "is1", "is2"]])
    assert set(featroles.analyse(frame, "y", knowledge=knowledge, n_jobs=1).causes) == set(
        frame
    ) - {"y"}


@pytest.mark.parametrize("seed", range(5))
def test_the_picture_has_no_cycle_and_keeps_stated_edges(seed):
    e = normals(5, seed, n=200)
    a = e[0]
    b = a + e[1]
    c = b + e[2]
    d = a + c + e[3]
    columns = {"a": a, "b": b, "c": c, "d": d, "y": a + b + c + d + e[4]}
    roles = search(columns, "abcd", Knowledge(causes="d", tiers=[["a"], ["b"]]))
    directed = {(edge.tail, edge.head) for edge in roles.edges if edge.kind == "directed"}
    assert ("d", "y") in directed
    assert ("b", "a") not in directed
    assert nx.is_directed_acyclic_graph(nx.DiGraph(directed))


def test_the_search_adds_nothing_to_noise():
    empty = 0
    for seed in range(100):
        *columns, y = normals(13, seed, n=200)
        empty += not len(neighbourhood(prepare(np.array(columns).T, y), []).blanket)
    assert empty >= 94


@pytest.mark.parametrize("store", [np.asarray, sparse.csc_array])
def test_a_wide_table_yields_the_spouse_and_no_noise(store):
    for seed in range(3):
        x = normals(3001, seed, n=150)
        y = 2 * x[0] + 2 * x[1] + x[-1]
        x[2] = x[2] / 2 + y + 3 * x[2500]
        found = neighbourhood(prepare(store(x[:-1].T), y), [0, 1, 2])
        assert found.blanket.tolist() == [0, 1, 2, 2500]


def test_a_blanket_too_large_for_the_region_is_reported():
    x = normals(71, n=600)
    dataset = prepare(x[:70].T, x.sum(axis=0))
    found = neighbourhood(dataset, range(70))
    roles = assign_roles(dataset, found, found.blanket)
    assert len(roles.role) == 70
    assert not roles.effects
    assert "search-limit" in kinds(roles)


@pytest.mark.parametrize("kind", ["linear-gaussian", "non-linear", "discrete", "mixed"])
def test_causes_on_random_networks_are_precise_and_calibrated(kind):
    network = random_network(14, kind, degree=3, seed=11)
    frame = network.sample(1000, seed=0)
    chances, truth = [], []
    for target in network.nodes:
        dataset = prepare(frame, target)
        found = neighbourhood(dataset, [])
        assert found.blanket.tolist() == neighbourhood(dataset, [], orient=False).blanket.tolist()
        chances += found.p_cause[found.blanket].tolist()
        truth += [dataset.features.names[j] in network.parents[target] for j in found.blanket]
    named, truth = np.array(chances) >= 0.75, np.array(truth)
    assert truth[named].mean() >= 0.85
    assert named[truth].mean() >= 0.5
    assert abs(np.mean(chances) - truth.mean()) < 0.1


@pytest.mark.parametrize("noise", [0.0, 1e-3])
def test_the_parts_of_an_exact_sum_are_its_causes(noise):
    a, b, c, e = normals(4)
    result = featroles.analyse(pd.DataFrame({"a": a, "b": b, "c": c}), a + b + noise * e)
    assert (result.causes, result.effects) == (["a", "b"], [])


def test_a_disputed_statement_does_not_turn_other_arrows_round():
    a, b, e, f = normals(4)
    table = pd.DataFrame({"a": a, "b": b, "y": a + b + e, "c": a + b + e + f})
    result = featroles.analyse(table, "y", knowledge=Knowledge(tiers=[["c"], ["y"]]))
    assert result.effects == []
    assert "knowledge-conflict" in [finding.kind for finding in result.findings]
