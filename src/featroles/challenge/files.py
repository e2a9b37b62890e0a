"""The challenge's files: numbers separated by spaces, with no header."""

import os
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
lazy import pyarrow as pa
lazy from pyarrow import csv

from featroles.arrays import Floats, Ints, Positions
from featroles.atomic import replacing
from featroles.errors import InputError

PathLike = str | os.PathLike[str]


def read_data(path: PathLike) -> Floats:
    """A ``.data`` or ``.predict`` file, as a matrix with one row for each line."""
    remedy = "Give lines of equally many numbers, separated by spaces, with no header."
    try:
        with Path(path).expanduser().open() as lines, warnings.catch_warnings(action="ignore"):
            matrix = np.loadtxt(lines, ndmin=2)
    except (OSError, ValueError) as error:
        raise _unreadable(path, error, remedy) from None
    if not matrix.size:
        raise InputError(f"{str(path)!r} is empty. {remedy}")
    return matrix


def read_targets(path: PathLike) -> Ints:
    """A ``.targets`` file: +1 or -1 on each line."""
    matrix = read_data(path)
    if matrix.shape[1] != 1 or not np.isin(matrix, (-1, 1)).all():
        raise InputError(f"{str(path)!r} is not a list of labels. Put +1 or -1 on each line.")
    return matrix[:, 0].astype(np.int64)


def read_features(path: PathLike) -> list[int]:
    """A ``.ulist`` or ``.slist`` file, as 0-based positions in the file's order."""
    try:
        numbers = [int(word) for word in Path(path).expanduser().read_text().split()]
    except (OSError, ValueError) as error:
        raise _unreadable(path, error, "Give feature numbers separated by spaces.") from None
    for number, count in Counter(numbers).items():
        if number < 1 or count > 1:
            raise InputError(
                f"{str(path)!r} lists feature {number}{' more than once' * (count > 1)}. "
                "Number the features from 1, and list each once."
            )
    return [number - 1 for number in numbers]


def write_data(path: PathLike, values: Any) -> None:
    """Write a matrix, or a vector as one number a line. Floats keep every digit."""
    matrix = np.asarray(values)
    matrix = matrix.view(np.int8) if matrix.dtype == bool else matrix
    columns = list(matrix.reshape(len(matrix), -1).T)
    table = pa.table(columns, names=[str(j) for j in range(len(columns))])
    with replacing(path) as scratch, scratch.open("wb") as file:
        csv.write_csv(table, file, csv.WriteOptions(include_header=False, delimiter=" "))


def write_features(path: PathLike, features: Positions) -> None:
    """Write 0-based positions as a list of feature numbers."""
    with replacing(path) as scratch:
        scratch.write_text(" ".join(str(j + 1) for j in features) + "\n")


def _unreadable(path: PathLike, error: Exception, remedy: str) -> InputError:
    if isinstance(error, OSError):
        return InputError(f"Cannot read {str(path)!r}: {error.strerror}. Check the path.")
    # After a semicolon NumPy gives advice on its own arguments.
    return InputError(
        f"Cannot read {str(path)!r}: {str(error).split(';')[0].rstrip('.')}. {remedy}"
    )
