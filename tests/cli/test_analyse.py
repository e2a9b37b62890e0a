import inspect
import io
import json
import sys

import numpy as np
import pandas as pd
import pytest

import featroles
from featroles import api
from featroles.cli.main import main


@pytest.fixture(autouse=True)
def frame(tmp_path, monkeypatch):
    """data.csv in the working folder, where y = a + b + noise."""
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 5)), columns=list("abcdy"))
    frame["y"] += frame["a"] + frame["b"]
    frame.to_csv("data.csv", index=False)
    return frame


def run(command):
    return main(["analyse", *command.split()])


def test_the_summary_and_the_three_files_agree(capsys):
    assert run("data.csv --target y -j 1 --json r.json --csv r.csv --html r.html") == 0
    result = featroles.load("r.json")
    assert result.strong == ["a", "b"]
    assert capsys.readouterr() == (f"{result}\n", "")
    assert pd.read_csv("r.csv")["relevance"].tolist() == result.table["relevance"].tolist()
    with open("r.html", encoding="utf-8") as page:
        assert "2 of 4 columns" in page.read()


def test_a_real_result_survives_saving(frame):
    result = featroles.analyse(frame.drop(columns="y").to_numpy(), frame["y"] > 0, n_jobs=1)
    result.to_json("r.json")
    loaded = featroles.load("r.json")
    pd.testing.assert_frame_equal(loaded.table, result.table, check_exact=True)
    assert (loaded.strong, loaded.relations, loaded.curve) == (
        [0, 1],
        result.relations,
        result.curve,
    )


def test_positions_name_the_columns_of_a_headerless_file_on_standard_input(frame, monkeypatch):
    text = frame.to_csv(index=False, header=False)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert run("- --no-header --target 4 --exclude 2 --causes 0 -j 1 --json r.json") == 0
    result = featroles.load("r.json")
    assert (result.target, result.strong, result.excluded) == (4, [0, 1], [2])
    assert 0 in result.causes


def test_every_option_of_analyse_has_a_flag(monkeypatch):
    signature, received = inspect.signature(api.analyse), {}

    def record(*args, **options):
        received.update(signature.bind(*args, **options).arguments)

    monkeypatch.setattr("featroles.cli.commands.analyse.analyse", record)
    run("data.csv --target y")
    defaults = {name: option.default for name, option in signature.parameters.items()}
    assert received | {"learner": None} == defaults | {
        "data": "data.csv",
        "target": "y",
        "keep": [],
    }

    run(
        "data.csv -t y --alpha 0.1 --method refit --holdout 0.3 --folds 4 --n-strong 2 --n-weak 0 "
        "--no-causal --groups g --time t --weights w --environment e --keep k l --keep m --seed 7 "
        "--jobs 3 --progress --sheet s --no-header --causes a --not-causes b --effects c "
        "--exclude d --tier a b --tier y --block u v --block w x"
    )
    assert received == {
        **{"data": "data.csv", "target": "y", "alpha": 0.1, "method": "refit", "holdout": 0.3},
        **{"n_strong": 2, "n_weak": 0, "causal": False, "groups": "g", "time": "t", "weights": "w"},
        **{"environment": "e", "keep": ["k", "l", "m"], "seed": 7, "n_jobs": 3, "progress": True},
        **{"folds": 4, "sheet": "s", "header": False},
        "knowledge": featroles.Knowledge(
            "a", "b", "c", [["a", "b"], ["y"]], "d", [["u", "v"], ["w", "x"]]
        ),
    }


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("absent.csv -t y", "absent.csv"),
        ("data.csv -t absent --json r.json", "no column 'absent'"),
        ("data.csv -t y --exclude absent", "'absent'"),
        ("data.csv -t y --alpha 5", "alpha"),
        ("data.csv -t y --json r.json --csv data.csv", "also an input"),
        ("data.csv -t absent --html absent/r.html", "no folder"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(command, message, capsys, tmp_path):
    before = (tmp_path / "data.csv").read_bytes()
    assert run(command) == 2
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert message in error
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_the_demo_is_labelled_simulated_and_shows_the_truth(capsys, tmp_path):
    from featroles.simulate.cases import shop

    assert main(["demo", "-j", "1", "--json", "r.json", "--html", "r.html"]) == 0
    out = capsys.readouterr().out
    assert out.startswith("Simulated data")
    assert b"Simulated data" in (tmp_path / "r.html").read_bytes()
    rows = [line.split() for line in out.splitlines()]
    case = shop(2000, 0)
    assert all([name, "strong", "strong"] in rows for name in case.strong)
    assert set(json.loads((tmp_path / "r.json").read_bytes())["strong"]) == set(case.strong)
