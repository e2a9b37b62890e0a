import os
import sys

import pytest

from featroles import InputError
from featroles.cli.options import input_files
from featroles.cli.outputs import check_outputs


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sub").mkdir()
    for name in ("data.csv", "old.json", "sub/labels.txt"):
        (tmp_path / name).touch()
    os.symlink("data.csv", "soft.csv")
    os.link("data.csv", "hard.csv")
    os.symlink(".", "here")
    os.mkfifo("pipe")


def test_new_files_and_earlier_outputs_may_be_written():
    before = sorted(os.listdir())
    check_outputs(["new.csv", None, "old.json", "sub/new.csv"], ["data.csv", None])
    assert sorted(os.listdir()) == before


@pytest.mark.parametrize("output", ["data.csv", "sub/../data.csv", "soft.csv", "hard.csv"])
def test_the_input_is_refused_under_any_name(output):
    for name in ("data.csv", "soft.csv", "here/data.csv"):
        with pytest.raises(InputError, match="also an input"):
            check_outputs([output], [name])


def test_a_file_on_standard_input_is_an_input(monkeypatch):
    with open("data.csv") as file:
        monkeypatch.setattr(sys, "stdin", file)
        with pytest.raises(InputError, match="also an input"):
            check_outputs(["data.csv"], ["-"])


def test_a_file_of_target_values_is_an_input():
    check_outputs(["churn"], input_files("data.csv", "churn", None))
    with pytest.raises(InputError, match="also an input"):
        check_outputs(["sub/labels.txt"], input_files("sub/table.data", "labels.txt"))


def test_a_file_in_a_folder_that_is_read_is_an_input():
    with pytest.raises(InputError, match="folder is an input"):
        check_outputs(["sub/labels.txt"], ["sub"])


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        (["out", "here/out"], "also another output"),
        (["sub"], "it is a folder"),
        (["new/"], "it is a folder"),
        (["absent/out"], "there is no folder 'absent'"),
        (["data.csv/out"], "there is no folder"),
        (["pipe"], "a device or a pipe"),
        (["-"], "not a file name"),
        ([""], "not a file name"),
    ],
)
def test_impossible_outputs_are_refused(outputs, message):
    with pytest.raises(InputError, match=message):
        check_outputs(outputs, [])


def test_a_read_only_place_is_refused(monkeypatch):
    # Permissions do not bind root, which the tests may run as.
    monkeypatch.setattr(os, "access", lambda path, mode: str(path) != "sub")
    with pytest.raises(InputError, match="may not write"):
        check_outputs(["sub/out"], [])
