import numpy as np
import pandas as pd
import pytest

from featroles import InputError, challenge, compare_strategies, simulate
from featroles.cli.main import main
from featroles.estimators.comparison import DataWarning

TARGET = simulate.LUCAS_TARGET


def test_on_lucas_only_the_causes_survive_manipulation():
    table = compare_strategies(simulate.lucas(5000), TARGET, 10, simulate.lucas(5000, 2, seed=1))
    assert list(table.columns) == ["fnum", "dscore", "auc", "tscore"]
    assert list(table.index) == ["none", "non-causal", "blanket", "causes+effects", "causes"]
    # The best predictors' AUCs, found by enumeration.
    np.testing.assert_allclose(table.auc[["blanket", "causes"]], [0.9188, 0.7969], atol=0.02)
    assert table.tscore["causes"] == pytest.approx(0.8704, abs=0.02)
    assert table.tscore["blanket"] < 0.8


def test_a_test_set_is_matched_by_name_or_by_position():
    train, test = (simulate.lucas(400, seed=seed).astype(int) for seed in (0, 1))
    named = compare_strategies(train, TARGET, 2, test.iloc[:, ::-1], strategies=["none"])
    arrays = [(rows.iloc[:, :-1].to_numpy(), rows[TARGET].to_numpy()) for rows in (train, test)]
    plain = compare_strategies(*arrays[0], 2, arrays[1], strategies=["none"])
    np.testing.assert_allclose(named, plain)
    with pytest.raises(InputError, match="has the value 2"):
        compare_strategies(train, TARGET, 2, test + 1)
    with pytest.raises(InputError, match=r"test set.*Smoking"):
        compare_strategies(train, TARGET, 2, test.drop(columns="Smoking"))


def test_a_leak_is_set_aside_with_a_warning():
    rows = simulate.lucas(400).assign(copy=lambda rows: rows[TARGET])
    with pytest.warns(DataWarning, match="'copy'"):
        table = compare_strategies(rows, TARGET, 10, strategies=["none"], exclude=["Anxiety"])
    assert table.fnum["none"] == 10
    assert table.auc["none"] < 0.96


def test_groups_declared_or_found_remove_the_score_that_grouping_gives():
    rng = np.random.default_rng(0)
    group = np.arange(40).repeat(20)
    X = rng.normal(size=(40, 30))[group] + rng.normal(0, 0.1, (800, 30))
    y = rng.normal(size=40)[group] + rng.normal(0, 0.3, 800)
    assert compare_strategies(X, y, 30, strategies="none", groups=group).auc["none"] < 0.62
    rows = pd.DataFrame(X).add_prefix("x").assign(patient=group, y=y).sample(frac=1, random_state=0)
    with pytest.warns(DataWarning, match="groups by 'patient'"):
        assert compare_strategies(rows, "y", 30, strategies="none").auc["none"] < 0.62


def test_rows_sorted_by_class_are_not_held_out_as_periods():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], 200)
    table = compare_strategies(y[:, None] + rng.normal(size=(400, 2)), y, 10, strategies="none")
    assert table.auc["none"] == pytest.approx(0.84, abs=0.04)


def test_a_class_of_one_row_is_survived():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 2], [120, 79, 1])
    with pytest.warns(DataWarning):
        table = compare_strategies(y[:, None] + rng.normal(size=(200, 2)), y, 10)
    assert table.auc["none"] > 0.7
    assert table.notna().all().all()


def test_reged0_reaches_cawleys_figures(shared_data):
    stem = shared_data / "reged0/reged0_train"
    table = compare_strategies(f"{stem}.data", f"{stem}.targets", 20, n_jobs=1)
    np.testing.assert_allclose(table.auc[:4], [0.9962, 0.9997, 0.9994, 0.9978], atol=0.003)


def test_the_compare_command_prints_and_saves_the_table(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = simulate.lucas(500).astype(int)
    rows.to_csv("rows.csv", index=False)
    command = ["compare", "rows.csv", "--target", TARGET, "--models", "3", "--test", "rows.csv"]
    assert main([*command, "--csv", "table.csv"]) == 0
    saved = pd.read_csv("table.csv", index_col=0)
    pd.testing.assert_frame_equal(saved, compare_strategies(rows, TARGET, 3, rows))
    assert f"{saved.auc['blanket']:.4f}" in capsys.readouterr().out
    assert main([*command, "--csv", "rows.csv"]) == 2


def test_the_challenge_command_goes_from_files_to_a_scored_entry(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    data = simulate.stand_in("lucas", 2)
    challenge.write_stand_in(data, "lucas2")
    assert main(["challenge", "lucas2_train.data", "-o", "out", "--models", "3", "--nested"]) == 0
    made = capsys.readouterr().out.splitlines()[1:]
    entry = challenge.Submission.read("out/lucas2")
    assert entry.test.shape == (10_000, len(challenge.nested_sizes(len(entry.features))))
    tscore = max(challenge.auc(data.y_test, column) for column in entry.test.T)
    assert made[-1] == f"Tscore  {tscore:.4f}"
    assert tscore > 0.7
    assert main(["challenge", "lucas2", "--score", "out"]) == 0
    assert capsys.readouterr().out.splitlines() == made
    assert main(["challenge", "lucas2", "-o", "out", "--test", "lucas2_test.targets"]) == 2
