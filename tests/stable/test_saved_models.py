import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from featroles import InputError, StableClassifier, StableRegressor
from featroles.stable.saved import checksum

V1 = Path(__file__).with_name("model_v1.json")


def test_version_1_still_gives_its_predictions():
    """The file holds 1 + 2 x + 3 max(x - 1, 0) + 10 [b], and a tree: 100 if x > 2."""
    rows = pd.DataFrame({"kind": ["a", "b", "new", "c"], "x": [0, 2, 3, np.nan]})
    model = StableRegressor.load(V1)
    assert model.predict(rows).tolist() == [1, 18, 113, 2]
    assert model.used_ == ["x", "kind"]


def test_a_classifier_survives_saving(churn_model, customers, tmp_path):
    churn_model.save(tmp_path / "m.json")
    loaded, rows = StableClassifier.load(tmp_path / "m.json"), customers(200, seed=1)[0]
    np.testing.assert_array_equal(loaded.predict_proba(rows), churn_model.predict_proba(rows))
    assert loaded.predict(rows).tolist() == churn_model.predict(rows).tolist()
    pd.testing.assert_frame_equal(loaded.explanation_, churn_model.explanation_)
    with pytest.raises(InputError, match=r"StableClassifier\.load"):
        StableRegressor.load(tmp_path / "m.json")


@pytest.mark.parametrize("strength", [0, 2])
def test_trees_and_an_empty_model_survive_saving(tmp_path, strength):
    X = np.random.default_rng(0).normal(size=(800, 3))
    model = StableRegressor([]).fit(X[:, :2], strength * X[:, 0] * X[:, 1] + X[:, 2])
    assert bool(len(model.model_.formula.forest.roots)) == bool(model.used_) == bool(strength)
    model.save(tmp_path / "m.json")
    loaded = StableRegressor.load(tmp_path / "m.json")
    np.testing.assert_array_equal(loaded.predict(X[:, :2]), model.predict(X[:, :2]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:-40], "cut short"),
        (lambda text: pickle.dumps([1]), "not JSON"),
        (lambda text: b"[1]", "not a saved featroles model"),
        (lambda text: text.replace(b"100.0", b"700.0"), "damaged.*checksum"),
        (lambda text: text.replace(b'"format_version": 1', b'"format_version": 2'), "Upgrade"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, change, message):
    (tmp_path / "m.json").write_bytes(change(V1.read_bytes()))
    with pytest.raises(InputError, match=message):
        StableRegressor.load(tmp_path / "m.json")


@pytest.mark.parametrize(
    ("part", "key", "value"),
    [
        ("forest", "nodes", [3, 0, -1, 0, -1, 0]),  # a loop
        ("forest", "nodes", [3, 2, -1, 0, -1, 0]),  # past the last node
        ("forest", "nodes", [4, 1, -1, 0, -1, 0]),  # past the last line
        ("forest", "nodes", [3, 1, -1, 1, -1, 0]),  # past the last output
        ("forest", "roots", [3]),
        ("formula", "lines", [3, 3, 10**30]),
        ("formula", "coef", [1, 2]),
        ("formula", "intercept", [float("nan")]),
        ("formula", "knots", "text"),
        ("encoding", "owners", [1, 0, 0, 0]),
        ("schema", "names", ["x", "x"]),
        ("schema", "levels", [["kind", [1, 2]]]),
    ],
)
def test_wrong_contents_are_refused_even_with_a_right_checksum(tmp_path, part, key, value):
    content = json.loads(V1.read_text())
    content[part][key] = value
    (tmp_path / "m.json").write_text(json.dumps(content | {"sha256": checksum(content)}))
    with pytest.raises(InputError, match="is damaged"):
        StableRegressor.load(tmp_path / "m.json")
