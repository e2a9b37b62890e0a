import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from featroles import Knowledge, StableClassifier, StableRegressor, challenge, simulate

CAUSES = {"cause1", "cause2"}
CUTS = ["randomised", "shifted", "constant", "flipped"]


def error(model, X, y):
    return np.mean((model.predict(X) - y) ** 2)


def best_without_first(X):
    """E[y | x] in `draw` once `first` is cut off: two readings of y, each with unit noise."""
    return (X["cause1"] - X["cause2"] + X["second"] - X["spouse"] - X["first"]) / 2


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_manipulated_cause_stays_and_manipulated_effects_have_no_influence(draw, classes):
    X, y = draw(2000, classes=classes)
    kind = StableClassifier if classes else StableRegressor
    model = kind(["cause1", "first", "second"]).fit(X, y)
    predict = model.predict_proba if classes else model.predict
    assert set(model.used_) == CAUSES
    np.testing.assert_array_equal(predict(X.assign(first=99, second=-99)), predict(X))
    why = model.explanation_
    assert why.loc["cause1", ["role", "status"]].tolist() == ["cause", "manipulated"]
    assert why.loc["first", "reason"].startswith("Not used: it is an effect")
    assert why["reliance"].sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("how", CUTS)
def test_a_manipulated_effect_that_is_a_spouse_keeps_only_that_part(draw, how):
    model = StableRegressor(["first"]).fit(*draw(3000))
    X, _ = draw(1000, seed=1, first=how)
    assert error(model, X, best_without_first(X)) < 0.03


def test_the_spouse_trap_gives_the_exact_probabilities_of_classes():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 5000))
    y = rng.random(5000) < expit(a - b)
    first = y + rng.normal(size=5000)
    X = pd.DataFrame({"a": a, "b": b, "first": first, "second": y + first + rng.normal(size=5000)})
    knowledge = Knowledge(causes=["a", "b"], tiers=[["first"], ["second"]])
    model = StableClassifier(["first"], knowledge=knowledge).fit(X, y)
    exact = expit(a - b + X["second"] - first - 0.5)
    assert np.abs(model.predict_proba(X)[:, 1] - exact).mean() < 0.025


def test_unknown_manipulations_leave_the_causes(draw):
    model = StableRegressor().fit(*draw(2000))
    assert set(model.used_) == CAUSES
    assert error(model, *draw(2000, seed=1, first="flipped", cause2="shifted")) < 1.1


def test_a_direction_that_the_data_cannot_tell_is_hedged_until_it_is_known():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=2000), "noise": rng.normal(size=2000)})
    y = X["x"] + rng.normal(size=2000)

    def slope(model):
        return np.polyfit(X["x"], model.fit(X, y).predict(X), 1)[0]

    assert 0.25 < slope(StableRegressor()) < 0.75
    assert slope(StableRegressor(["x"], knowledge=Knowledge(causes="x"))) == pytest.approx(1, 0.06)
    assert abs(slope(StableRegressor(["x"], knowledge=Knowledge(effects="x")))) < 1e-9


@pytest.mark.parametrize("how", CUTS)
def test_new_rows_show_which_effect_was_cut(draw, how):
    model = StableRegressor().fit(*draw(2000), X_new=draw(1000, seed=2, second=how)[0])
    assert model.changed_ == ["second"]
    assert "first" in model.used_
    # The causes alone leave 1, and with `first` they leave 0.33.
    assert error(model, *draw(2000, seed=1, second=how)) < 0.37


def test_a_shift_in_a_cause_is_not_blamed_on_its_descendants(draw):
    model = StableRegressor().fit(*draw(2000), X_new=draw(1000, seed=2, cause1="shifted")[0])
    assert model.changed_ == ["cause1"]
    assert error(model, *draw(2000, seed=1, cause1="shifted")) < 0.28


def test_an_effect_that_has_only_an_offset_is_corrected_and_kept(draw):
    model = StableRegressor().fit(*draw(2000), X_new=draw(2000, seed=2, first="offset")[0])
    assert "first" in model.changed_
    assert "offset of +" in model.explanation_.loc["first", "reason"]
    assert error(model, *draw(2000, seed=1, first="offset")) < 0.28


@pytest.mark.parametrize("seed", range(6))
def test_unchanged_rows_show_no_change(draw, seed):
    classes = seed % 2 * 2
    kind = StableClassifier if classes else StableRegressor
    model = kind().fit(*draw(800, seed, classes), X_new=draw(800, seed + 50, classes)[0])
    assert model.changed_ == []
    assert {"first", "second"} <= set(model.used_)


def test_environments_keep_the_invariant_effect_and_drop_the_other(draw):
    settings = [{}, {"second": "offset", "cause1": "shifted"}, {"second": "flipped"}]
    parts = [draw(800, seed, **setting) for seed, setting in enumerate(settings)]
    X, y = pd.concat(part[0] for part in parts), np.concatenate([part[1] for part in parts])
    site = np.repeat(["a", "b", "c"], 800)
    model = StableRegressor().fit(X, y, environment=site)
    assert model.changed_ == ["cause1", "second"]
    assert set(model.used_) == {*CAUSES, "first"}
    assert error(model, *draw(2000, seed=9, second="shifted")) < 0.4
    by_name = StableRegressor().fit(X.assign(site=site), y, environment="site")
    np.testing.assert_array_equal(by_name.predict(X), model.predict(X))


def test_trees_are_added_only_where_they_validate():
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(3000, 4)), rng.normal(size=3000)
    straight = StableRegressor([]).fit(X, X[:, 0] + X[:, 1] + noise)
    assert not len(straight.model_.formula.forest.roots)
    y = 2 * np.sign(X[:, 0]) * X[:, 1] + noise
    assert error(StableRegressor([]).fit(X[:2000], y[:2000]), X[2000:], y[2000:]) < 1.5


def test_effects_that_stronger_ones_hide_are_there_when_those_are_cut():
    data = simulate.stand_in("reged", 1, n_test=3000)
    model = StableClassifier(data.manipulated).fit(data.X_train, data.y_train)
    assert challenge.auc(data.y_test, model.decision_function(data.X_test)) > 0.99


def test_an_effect_cut_from_the_target_is_noticed_though_it_still_follows_its_spouse():
    def rows(seed, is_cut):
        a, b, spouse, *noise = np.random.default_rng(seed).normal(size=(7, 600))
        y = 0.35 * (a + b) + noise[0]
        source = 0.35 * 2**0.5 * noise[1] + noise[2] if is_cut else y
        effect = source + 2 * spouse + 0.7 * noise[3]
        return pd.DataFrame({"a": a, "b": b, "spouse": spouse, "effect": effect}), y

    knowledge = Knowledge(causes=["a", "b"], effects=["effect"])
    model = StableRegressor(knowledge=knowledge).fit(*rows(0, False), X_new=rows(1, True)[0])
    assert set(model.used_) == {"a", "b"}
