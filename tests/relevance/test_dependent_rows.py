"""Grouped and time-ordered rows, declared or not."""

import numpy as np
import pandas as pd
import pytest

import featroles
from featroles.analysis.study import set_up
from featroles.independence.rows import Rows, Whitener
from featroles.kernels.filters import follow_level
from featroles.simulate import grouped_rows, random_walks
from featroles.table.prepare import prepare


def kinds(result):
    return {finding.kind for finding in result.findings}


def tally(cases, **options):
    """How many runs had a false find, and how many found every true column."""
    false = found = 0
    for case in cases:
        result = featroles.analyse(case.X, case.y, causal=False, **options)
        relevant = {*result.strong, *result.weak}
        false += bool(relevant - {*case.strong})
        found += relevant >= {*case.strong}
    return false, found


@pytest.mark.parametrize("effect", [0.0, 0.4])
@pytest.mark.parametrize(
    ("generator", "options"),
    [
        (grouped_rows, {}),
        (grouped_rows, {"groups": "site"}),
        (random_walks, {}),
        (random_walks, {"time": np.arange(500)}),
    ],
)
def test_false_finds_are_rare_and_true_ones_are_kept(generator, options, effect):
    false, found = tally((generator(seed, effect=effect) for seed in range(15)), **options)
    assert false <= 3
    assert found >= 14


def test_the_audit_names_the_structure():
    case = grouped_rows()
    result = featroles.analyse(case.X, case.y)
    assert "grouped-rows" in kinds(result)
    assert result.excluded == ["site"]
    assert "site" in featroles.analyse(case.X, case.y, keep=["site"]).blanket
    case = random_walks()
    assert "ordered-rows" in kinds(featroles.analyse(case.X, case.y))


def test_a_date_gives_the_order_of_shuffled_rows():
    case = random_walks(3)
    table = pd.DataFrame(case.X).add_prefix("x")
    table = table.assign(day=pd.date_range("2020-01-01", periods=500), y=case.y)
    result = featroles.analyse(table.sample(frac=1, random_state=0), "y")
    assert result.strong == ["x0"]
    assert [f.columns for f in result.findings if f.kind == "ordered-rows"] == [["day"]]


def test_series_that_drift_together_are_neither_leaks_nor_relevant():
    false = 0
    for seed in range(10):
        random = np.random.default_rng(seed)
        series = (random.normal(size=(500, 7)) + random.uniform(1, 3, 7)).cumsum(axis=0)
        result = featroles.analyse(series[:, 1:], series[:, 0], causal=False)
        assert "leak" not in kinds(result)
        false += bool(result.strong or result.weak)
    assert false <= 2


@pytest.mark.parametrize("key", ["amount", "class", "feature"])
def test_a_sorted_table_keeps_its_findings(key):
    random = np.random.default_rng(0)
    X = random.normal(size=(500, 8))
    y = X[:, 0] + X[:, 1] + random.normal(size=500)
    y = y > 0 if key == "class" else y
    order = np.argsort(X[:, 0] if key == "feature" else y, kind="stable")
    result = featroles.analyse(X[order], y[order])
    assert result.strong == [0, 1]
    assert "ordered-rows" not in kinds(result)


def test_a_measurement_in_whole_numbers_is_no_group():
    random = np.random.default_rng(0)
    level = random.normal(size=600)
    X = np.round(25 * (level[:, None] + 0.3 * random.normal(size=(600, 6))))
    result = featroles.analyse(X, X[:, 0] + 5 * random.normal(size=600) > 30)
    assert "grouped-rows" not in kinds(result)
    assert result.excluded == []


@pytest.mark.parametrize("shape", [lambda x: 25 * x, lambda x: 15 * np.exp(x / 1.5)])
@pytest.mark.parametrize("rare", [0.03, 0.1])
def test_counts_beside_a_rare_class_are_no_groups(shape, rare):
    for seed in range(8):
        random = np.random.default_rng(seed)
        y = random.random(400) < rare
        level = random.normal(size=400) + 1.5 * y
        X = np.round(shape((level[:, None] + random.normal(size=(400, 60))) / 1.5))
        study = set_up(prepare(X, y))
        assert (study.excluded, study.number_rows.dependent) == ({}, False)


@pytest.mark.parametrize(("n_groups", "size"), [(10, 30), (100, 3)])
def test_numbered_groups_are_noticed_without_a_telling_name(n_groups, size):
    random = np.random.default_rng(0)
    group = random.permutation(n_groups * size) // size
    values = random.normal(size=(n_groups, 13))[group] + 0.6 * random.normal(size=(len(group), 13))
    study = set_up(prepare(np.c_[group + 100, values[:, 1:]], values[:, 0] > 0))
    assert [study.names[j] for j in study.excluded] == [0]
    assert len(study.test.rows.sizes) == n_groups


def test_groups_show_in_a_count_of_few_values():
    for seed in range(10):
        random = np.random.default_rng(seed)
        group = np.repeat(np.arange(150), 4)
        traits = random.normal(size=(150, 6))[group] + 0.4 * random.normal(size=(600, 6))
        y = np.minimum(random.poisson(np.exp(0.5 + 0.55 * traits[:, 0])), 7)
        table = np.c_[random.permutation(150)[group], traits[:, 1:]]
        assert set_up(prepare(table, y)).number_rows.groups is not None


def test_folds_keep_groups_whole_and_time_unbroken():
    random = np.random.default_rng(0)
    groups, time = random.integers(12, size=200), random.permutation(200).astype(float)
    folds = Rows(200, groups=groups).folds(5, 0)
    assert all(len(set(folds[groups == g])) == 1 for g in range(12))
    assert (np.diff(Rows(200, time=time).folds(5, 0)[np.argsort(time)]) >= 0).all()


def test_whitening_turns_a_walk_into_its_steps():
    steps = np.random.default_rng(0).normal(size=2000)
    whitened = Whitener(Rows(2000, time=np.arange(2000.0)), steps.cumsum())(steps.cumsum())
    assert np.corrcoef(whitened[1:], steps[1:])[0, 1] > 0.99


DRIFTING_TARGETS = {
    "level under noise": lambda walk, x, noise: walk + x + 2 * noise,
    "classes": lambda walk, x, noise: walk + x > 0,
    "slope": lambda walk, x, noise: 3 * walk + (2 + 0.7 * walk) * x + noise,
}


@pytest.mark.parametrize("kind", DRIFTING_TARGETS)
def test_a_slow_drift_does_not_tie_the_target_to_other_walks(kind):
    exact = 0
    for seed in range(10):
        random = np.random.default_rng(seed)
        X = random.normal(size=(1000, 8)).cumsum(axis=0)
        walk = (X[:, 0] - X[:, 0].mean()) / X[:, 0].std()
        X[:, 0], noise = random.normal(size=(2, 1000))
        result = featroles.analyse(X, DRIFTING_TARGETS[kind](walk, X[:, 0], noise), causal=False)
        exact += (result.strong, result.weak) == ([0], [])
    assert exact >= 8


def test_following_a_level_is_generalised_least_squares():
    values, drift = np.random.default_rng(0).normal(size=50), 0.05
    steps = np.diff(np.eye(50), axis=0)
    covariance = steps @ steps.T + drift * np.eye(49)
    surprises = values[None].copy()
    determinant = follow_level(surprises, np.array([50]), drift)
    assert determinant == pytest.approx(np.linalg.slogdet(covariance)[1], rel=1e-4)
    expected = np.linalg.solve(np.linalg.cholesky(covariance), steps @ values)
    assert surprises[0, 1:] == pytest.approx(expected, abs=1e-4)


def test_groups_without_a_label_show_in_their_repeated_measurements():
    random = np.random.default_rng(0)
    person = random.permutation(800) // 20
    X = random.normal(size=(40, 8))[person]
    X[:, 0] = random.normal(size=800)
    y = random.normal(size=40)[person] + 0.4 * X[:, 0] + 0.5 * random.normal(size=800)
    result = featroles.analyse(X, y, causal=False)
    assert (result.strong, result.weak, result.excluded) == ([0], [], [])
    assert "grouped-rows" in [finding.kind for finding in result.findings]


def test_oversampled_rows_are_counted_once():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(500, 20)), np.arange(500) % 16 == 0
    rows = random.permutation(np.r_[0:500, random.choice(np.flatnonzero(y), 440)])
    result = featroles.analyse(X[rows], y[rows])
    assert (result.strong, result.weak, result.blanket, result.n_rows) == ([], [], [], 500)
    assert "ordered-rows" not in kinds(result)


@pytest.mark.parametrize("design", ["inactive rows", "repeated trials"])
def test_rows_that_repeat_by_nature_all_count(design):
    random = np.random.default_rng(1)
    X = random.exponential(size=(1200, 6))
    if design == "inactive rows":
        X[random.random(1200) < 0.4] = 0
    else:
        X = X[random.integers(100, size=1200)]
    result = featroles.analyse(X, X[:, 0] + random.logistic(size=1200) > 1, causal=False)
    assert result.n_rows == 1200
    assert 0 in result.blanket


def test_stacked_environments_are_no_time_series():
    cause, *noise = np.random.default_rng(0).normal(size=(4, 1500))
    site = np.repeat([0, 1, 2], 500)
    y = (cause := cause + site) + noise[0]
    table = pd.DataFrame({"cause": cause, "effect": y + 2 * (site == 1) + noise[1], "x": noise[2]})
    result = featroles.analyse(table, y, environment=site)
    assert (result.causes, result.effects, kinds(result)) == (["cause"], ["effect"], set())
