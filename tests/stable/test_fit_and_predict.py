import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from featroles import StableRegressor
from featroles.cli.main import main


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command):
    return main(command.split())


def test_the_commands_agree_with_the_estimator(draw, capsys):
    (X, y), new = draw(800), draw(400, seed=1, second="randomised")[0]
    X.assign(y=y).to_csv("train.csv", index=False)
    new.to_csv("new.csv", index=False)
    assert run("fit train.csv -t y --new new.csv --out m.json --csv why.csv") == 0
    assert "Changed in the new rows: second\n" in capsys.readouterr().out
    assert run("predict m.json new.csv --out p.csv") == 0
    model = StableRegressor().fit(X, y, X_new=new)
    np.testing.assert_allclose(pd.read_csv("p.csv")["prediction"], model.predict(new), atol=1e-6)
    assert pd.read_csv("why.csv").query("used")["column"].tolist() == model.used_


def test_a_file_without_names_is_matched_by_position(draw, capsys):
    X, y = draw(500)
    np.savetxt("train.txt", np.column_stack([y, X]))
    np.savetxt("new.txt", X)
    assert run("fit train.txt -t 0 --manipulated 4 5 -o m.json") == 0
    assert run("predict m.json new.txt -o a.csv") == run("predict m.json train.txt -o b.csv") == 0
    assert Path("a.csv").read_text() == Path("b.csv").read_text()
    assert (pd.read_csv("a.csv")["prediction"] - X.cause1 + X.cause2).abs().mean() < 0.2


@pytest.mark.parametrize(
    "write",
    [
        lambda rows: rows.to_csv(index=False),
        lambda rows: rows.to_csv(index=False, sep=";", decimal=","),
        lambda rows: rows.to_csv(index=False).lower(),
        lambda rows: rows.to_csv(index=False).upper(),
        lambda rows: rows.iloc[:, ::-1].to_csv(index=False, sep="\t"),
        lambda rows: rows.assign(zone=rows["zone"].astype(int)).to_csv(index=False),
    ],
)
def test_a_file_saved_another_way_gives_the_same_predictions(churn_model, customers, write, capsys):
    # Without zone 3b, that column looks numeric.
    rows = customers(60, seed=1)[0].query("zone != '3b'")
    churn_model.save("m.json")
    Path("rows.csv").write_text(write(rows))
    assert run("predict m.json rows.csv") == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    np.testing.assert_allclose(printed["probability_yes"], churn_model.predict_proba(rows)[:, 1])
    assert printed["prediction"].tolist() == churn_model.predict(rows).tolist()


def test_text_among_numbers_is_a_gap_and_is_reported(churn_model, customers, capsys):
    rows = customers(60, seed=1)[0].astype({"fee": object})
    rows.loc[0, "fee"] = "about 50"
    rows.to_csv("rows.csv", index=False)
    churn_model.save("m.json")
    assert run("predict m.json rows.csv -o p.csv") == 0
    assert "'about 50'" in capsys.readouterr().err
    gap = churn_model.predict_proba(rows[:1].assign(fee=np.nan))[0, 1]
    assert pd.read_csv("p.csv")["probability_yes"][0] == pytest.approx(gap)


def test_labels_and_names_stay_text_in_a_spreadsheet(draw):
    X, y = draw(300, classes=2)
    X = X.rename(columns={"cause1": "=cause1"})
    X.assign(y=np.array(["=1+1", "@x"])[y]).to_csv("train.csv", index=False)
    assert run("fit train.csv -t y --nothing-manipulated -o m.json --csv why.csv") == 0
    assert run("predict m.json train.csv -o p.csv") == 0
    assert set(pd.read_csv("p.csv")["prediction"]) == {"'=1+1", "'@x"}
    assert "'=cause1" in pd.read_csv("why.csv")["column"].tolist()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit rows.csv -t fee -o rows.csv", "also an input"),
        ("fit rows.csv -t fee --new m.json -o m.json", "also an input"),
        ("fit rows.csv -t fee --manipulated pln -o m.json", "Did you mean 'plan'"),
        ("predict m.json rows.csv -o m.json", "also an input"),
        ("predict m.json rows.csv -o ./rows.csv", "also an input"),
        ("predict rows.csv m.json", "is not JSON"),
        ("predict m.json short.csv -o rows.csv", "no column 'fee'"),
    ],
)
def test_a_mistake_costs_no_file(churn_model, customers, capsys, command, message):
    rows = customers(60)[0]
    rows.to_csv("rows.csv", index=False)
    rows.drop(columns="fee").to_csv("short.csv", index=False)
    churn_model.save("m.json")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert run(command) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
