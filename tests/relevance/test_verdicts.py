"""The verdicts on simulated tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import featroles
from featroles.simulate import KINDS_OF_DEPENDENCE, NULLS, Case, handbook_exercise


def exact_draws(generator, draws):
    count = 0
    for seed in range(draws):
        case = generator(seed)
        result = featroles.analyse(case.X, case.y, causal=False)
        count += set(result.strong) == set(case.strong) and set(result.weak) == set(case.weak)
    return count


def normal(seed, n, p):
    random = np.random.default_rng(seed)
    return random, random.normal(size=(n, p)), random.normal(size=(3, n))


def test_handbook_exercise():
    assert exact_draws(handbook_exercise, 60) >= 54


@pytest.mark.parametrize("kind", KINDS_OF_DEPENDENCE)
def test_each_kind_of_dependence(kind):
    assert exact_draws(KINDS_OF_DEPENDENCE[kind], 6) >= 4


SIGNALS = {
    "product": lambda a, b: a * b,
    "fold": lambda a, b: np.abs(a - b),
    "quadrants": lambda a, b: np.sign(a * b),
    "swinging slope": lambda a, b: a * np.sin(2 * b),
}


@pytest.mark.parametrize("shape", SIGNALS)
def test_a_noisy_copy_of_the_signal_is_weak(shape):
    def generator(seed):
        _, X, e = normal(seed, 1500, 10)
        signal = SIGNALS[shape](X[:, 0], X[:, 1])
        X[:, 2] = signal / signal.std() + e[0]
        return Case(X, signal / signal.std() + 0.5 * e[1], [0, 1], [2])

    assert exact_draws(generator, 8) >= 6


def test_columns_that_reach_a_strong_one_only_as_a_pair_are_weak():
    def generator(seed):
        _, X, e = normal(seed, 800, 20)
        X = (X > 0).astype(int)
        X[:, 0] = X[:, 1] ^ X[:, 2] ^ (e[0] > 1.3)
        return Case(X, X[:, 0] + 0.5 * e[1], [0], [1, 2])

    assert exact_draws(generator, 5) >= 4


@pytest.mark.parametrize("kind", NULLS)
def test_nothing_is_found_where_there_is_nothing(kind):
    draws = 60
    results = [featroles.analyse(c.X, c.y, causal=False) for c in map(NULLS[kind], range(draws))]
    for listing in ("strong", "weak", "blanket"):
        finds = sum(bool(getattr(result, listing)) for result in results)
        assert finds <= binom.ppf(0.995, draws, 0.05)


@pytest.mark.parametrize("noise", [0.0, 0.01])
def test_copies_are_weak_and_stand_in_for_each_other(noise):
    _, X, e = normal(1, 1000, 6)
    table = pd.DataFrame(X, columns=list("abcdef")).assign(c=0.5 * X[:, 0] + noise * e[0])
    result = featroles.analyse(table, X[:, 0] + X[:, 1] + e[1])
    assert (result.strong, result.weak) == (["b"], ["a", "c"])
    assert result.substitutes in ({"a": ["c"]}, {"c": ["a"]})
    assert sorted(result.blanket) == sorted(["b", *result.substitutes])
    assert result.table.loc[["a", "c"], "unique"].abs().max() < 0.01


def test_a_total_and_its_parts_are_all_weak():
    _, X, e = normal(2, 1000, 10)
    X[:, 5] = X[:, :5].sum(axis=1) + 0.02 * e[0]
    result = featroles.analyse(X, X[:, :5].sum(axis=1) + e[1], causal=False)
    assert (result.strong, result.weak) == ([], [0, 1, 2, 3, 4, 5])


def test_gaps_cost_no_rows():
    random, X, e = normal(3, 1000, 7)
    y = X[:, 0] + X[:, 1] + e[0]
    X[random.random(X.shape) < 0.1] = np.nan
    X[3:, 6] = np.nan
    result = featroles.analyse(X, y)
    assert (result.strong, result.n_rows) == ([0, 1], 1000)
    assert 6 in result.undecided


def test_forty_binary_causes():
    _, X, e = normal(4, 2500, 80)
    y = (X[:, :40] > 0).sum(axis=1) + e[0]
    assert featroles.markov_blanket(X > 0, y) == list(range(40))


def test_several_classes_and_a_rare_one():
    _, X, e = normal(5, 200, 5)
    y = np.repeat([0, 1, 2], [120, 79, 1])[np.argsort(e[0])]
    X[:, 0] += 1.5 * y
    assert featroles.analyse(X, y).strong == [0]


def test_a_block_is_judged_as_one():
    random, X, e = normal(6, 800, 3)
    colour = random.choice(["red", "green", "blue", "grey"], 800)
    table = pd.get_dummies(colour, dtype=int).join(pd.DataFrame(X, columns=["u", "v", "w"]))
    block = ["blue", "green", "grey", "red"]
    knowledge = featroles.Knowledge(blocks=[block], exclude=["w"])
    result = featroles.analyse(table, 2 * (colour == "red") + X[:, 0] + e[0], knowledge=knowledge)
    assert result.strong == result.blanket == [*block, "u"]
    assert result.excluded == ["w"]


def test_a_date_acts_through_the_day_of_the_week():
    random, X, e = normal(7, 1000, 2)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(1500, size=1000), "D")
    table = pd.DataFrame({"when": days, "noise": X[:, 0]})
    assert featroles.analyse(table, (days.day_of_week > 4) + 0.7 * e[0]).strong == ["when"]


def test_weights_choose_the_population():
    _, X, e = normal(8, 2000, 6)
    first = e[1] > 0
    y = np.where(first, X[:, 0], X[:, 1]) + e[0]
    assert featroles.analyse(X, y, weights=np.where(first, 1, 1e-3), causal=False).strong == [0]
    assert featroles.analyse(X, y, causal=False).strong == [0, 1]


@pytest.mark.parametrize(("n_strong", "n_weak"), [(3, 2), (2, 1), (5, 6), (0, 0)])
def test_known_counts_are_obeyed(n_strong, n_weak):
    case = handbook_exercise(1)
    result = featroles.analyse(case.X, case.y, n_strong=n_strong, n_weak=n_weak)
    assert (len(result.strong), len(result.weak)) == (n_strong, n_weak)
    assert set(result.strong) <= set(result.blanket)
    assert len(set(result.strong) & set(case.strong)) == min(n_strong, 3)
    roles = result.causes + result.effects + result.neighbours + result.spouses
    assert sorted(roles) == result.blanket


def test_many_near_misses_give_a_blanket_but_no_strong_column():
    _, X, e = normal(9, 100, 400)
    y = e[0] - e[0].mean()
    # Twenty columns get a correlation of exactly 0.385, just short of the level for 400 columns.
    noise = X[:, :20] - X[:, :20].mean(axis=0)
    noise -= np.outer(y, y @ noise / (y @ y))
    shared = noise[:, :1] + 0.2 * noise
    X[:, :20] = 0.385 * y[:, None] / y.std() + np.sqrt(1 - 0.385**2) * shared / shared.std(axis=0)
    result = featroles.analyse(X, y)
    assert result.strong == []
    assert 0 < len(result.blanket) <= 2
    assert max(result.blanket) < 20


def test_triples_of_many_categories_are_bounded_and_the_result_says_so():
    random = np.random.default_rng(0)
    codes = random.integers(5, size=(1000, 300))
    table = pd.DataFrame(codes).astype("category")
    result = featroles.analyse(table, codes[:, 0] % 2 + random.normal(size=1000), causal=False)
    assert result.strong == [0]
    assert any("triples among the 25 likeliest" in finding.message for finding in result.findings)


def test_a_near_copy_stands_in_for_a_column_that_acts_only_in_a_product():
    _, X, e = normal(10, 1000, 8)
    X[:, 3] = X[:, 0] + 0.01 * e[0]
    result = featroles.analyse(X, X[:, 0] * X[:, 1] * X[:, 2] + 0.5 * e[1], causal=False)
    assert (result.strong, result.weak) == ([1, 2], [0, 3])
    assert result.substitutes in ({0: [3]}, {3: [0]})
