import json

import numpy as np
import pandas as pd
import pytest

from featroles import challenge, simulate
from featroles.cli.main import main


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_stand_in_is_written_in_the_challenges_layout():
    command = "simulate marti --version 1 --rows 30 --test-rows 20 --out sets"
    assert main(command.split()) == 0
    marti = simulate.stand_in("marti", 1, n_train=30, n_test=20)
    np.testing.assert_array_equal(challenge.read_data("sets/marti1_train.data"), marti.X_train)
    np.testing.assert_array_equal(challenge.read_targets("sets/marti1_test.targets"), marti.y_test)
    assert challenge.read_features("sets/marti1_blanket.ulist") == marti.blanket
    assert challenge.read_features("sets/marti1_calibrants.ulist") == marti.calibrants


def test_a_random_network_is_written_with_its_truth(tmp_path):
    command = "simulate mixed --nodes 9 -t X1 --manipulate X2 --out a.parquet --truth a.json"
    assert main(command.split()) == 0
    network = simulate.random_network(9, "mixed")
    pd.testing.assert_frame_equal(
        pd.read_parquet("a.parquet"), network.sample(1000, manipulated=["X2"], target="X1")
    )
    truth = json.loads((tmp_path / "a.json").read_text())
    assert truth["blanket"] == network.blanket("X1", ["X2"])


@pytest.mark.parametrize(
    "arguments",
    [
        "nothing --out a.csv",
        "mixed --out a.txt",
        "mixed --out a.csv --version 1",
        "mixed --out a.csv --target nobody",
        "mixed --out a.csv --rows 9999999999",
        "lucas --out a.csv --manipulate Smoking",
        "lucas --out a.csv --truth a.csv",
    ],
)
def test_bad_requests_exit_2_and_write_nothing(arguments, tmp_path):
    assert main(["simulate", *arguments.split()]) == 2
    assert not list(tmp_path.iterdir())
