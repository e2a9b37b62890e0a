"""svmlight files, and the challenge's sparse and sparse binary ``.data`` files."""

import io
import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
lazy from sklearn.datasets import load_svmlight_file

from featroles.table import limits
from featroles.table.columns import Origin
from featroles.table.source import Source, matrix_part
from featroles.table.target import several_targets

LABEL = "label"
_PAIRS = re.compile(r"(\S+\s+)?(qid:\d+\s+)?(\d+:[-+.\deE]+(\s+|$))+")


def _content(lines: list[str]) -> list[str]:
    return [text for line in lines[:50] if (text := line.partition("#")[0].strip())]


def _are_index_lists(lines: list[str]) -> bool:
    rows = [line.split() for line in lines]
    return len({len(row) for row in rows}) > 2 and all(
        all(map(str.isdecimal, row)) and all(int(a) < int(b) for a, b in pairwise(row))
        for row in rows
    )


def is_sparse_text(lines: list[str], suffix: str) -> bool:
    content = _content(lines)
    if suffix in (".svm", ".svmlight", ".libsvm"):
        return True
    if suffix == ".data" and _are_index_lists(content):
        return True
    # A row with no feature is a bare label; a header, or a clock time in a CSV, is neither.
    with_pairs = [line for line in content if len(line.split(maxsplit=1)) > 1]
    return (
        suffix not in (".csv", ".tsv")
        and bool(with_pairs)
        and all(_PAIRS.fullmatch(line) for line in with_pairs)
    )


def read_sparse_text(path: Path, lines: list[str]) -> Source:
    """Columns are named by their index in the file; svmlight's first field is called "label"."""
    content = _content(lines)
    first_fields = [line.split()[0] for line in content]
    if any("," in field for field in first_fields):
        raise several_targets("in this file has several labels in a row")
    index_lists = _are_index_lists(content)
    labelled = not index_lists and not any(":" in field for field in first_fields)
    with path.open("rb") as file:
        if labelled:
            matrix, labels = load_svmlight_file(file, zero_based=True)
        else:
            ending = b":1 " if index_lists else b" "
            rows = (b"0 " + b"".join(cell + ending for cell in line.split()) for line in file)
            matrix, labels = load_svmlight_file(io.BytesIO(b"\n".join(rows)), zero_based=True)
    limits.check_shape(*matrix.shape)
    first = 0 if np.any(matrix.indices == 0) else 1
    parts = [matrix_part(matrix[:, first:], range(first, matrix.shape[1]))]
    if labelled:
        parts.append(pd.DataFrame({LABEL: labels}))
    return Source(parts, Origin(is_file=True))
