"""Checks on output paths, made before the work so that a mistake costs no time and no data."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from featroles.errors import InputError

PathLike = str | os.PathLike[str]


def _identity(path: PathLike) -> object:
    """A value that is equal for two names of one file, through symbolic and hard links."""
    real = os.path.realpath(os.path.expanduser(path))
    try:
        # A shell may have opened a file as standard input: `featroles analyse - < data.csv`.
        status = os.fstat(sys.stdin.fileno()) if path == "-" else os.stat(real)
    except OSError:
        return real
    return status.st_dev, status.st_ino


def _obstacle(path: PathLike) -> str | None:
    """Why no file can be written at `path`, with the remedy."""
    if path in ("", "-"):
        return "it is not a file name. Give the name of a file"
    file = Path(os.path.expanduser(path))
    if os.path.isdir(file) or os.fspath(path).endswith(os.sep):
        return "it is a folder. Give the name of a file"
    if os.path.exists(file) and not os.path.isfile(file):
        return "it is a device or a pipe. Give the name of a file"
    if not os.path.isdir(file.parent):
        return f"there is no folder {str(file.parent)!r}. Create it, or choose another"
    if not all(os.access(place, os.W_OK) for place in (file.parent, file) if os.path.exists(place)):
        return "you may not write there. Choose another file"
    return None


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None]) -> None:
    """Raise `InputError` unless each output can be written, and is no input and no other output.

    `None` stands for an option that was not given, and an input ``"-"`` for standard input.
    """
    taken = {_identity(path): "an input" for path in inputs if path is not None}
    for path in outputs:
        if path is None:
            continue
        if obstacle := _obstacle(path):
            raise InputError(f"Cannot write {os.fspath(path)!r}: {obstacle}.")
        identity = _identity(path)
        if identity in taken:
            raise InputError(
                f"Cannot write {os.fspath(path)!r}: that file is also {taken[identity]} of this "
                "command, and would be lost. Choose another name."
            )
        if os.path.exists(path) and _identity(Path(path).absolute().parent) in taken:
            raise InputError(
                f"Cannot replace {os.fspath(path)!r}: its folder is an input of this command. "
                "Choose a file outside it."
            )
        taken[identity] = "another output"
