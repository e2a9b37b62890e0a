"""Text tables: CSV, TSV and space-separated, with any usual separator and decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from featroles.errors import InputError
from featroles.findings import Finding
from featroles.table import limits
from featroles.table.columns import Origin
from featroles.table.labels import without_gaps
from featroles.table.numbers import split_number
from featroles.table.readers import sparse_text
from featroles.table.readers.layout import TOP_ROWS, file_decimal, find_layout, named_body
from featroles.table.source import Source

# In order of preference: a file split by semicolons has commas too, as decimal marks.
_SEPARATORS = "\t;|, "
_TOP_CHARACTERS = 500_000
# The challenge's files have no header by definition.
_HEADERLESS = (".data", ".targets", ".labels")


def read_text(path: Path, suffix: str, header: bool | None) -> Source:
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = _top_lines(file)
            if sparse_text.is_sparse_text(lines, suffix):
                return sparse_text.read_sparse_text(path, lines)
            return _read_delimited(file, lines, suffix, header)
    except UnicodeDecodeError:
        raise InputError(
            'It is not UTF-8 text. Save it as UTF-8 (in Excel: "CSV UTF-8"), or give it the '
            "extension of its format."
        ) from None


def _top_lines(file: TextIO) -> list[str]:
    lines, size = [], 0
    for line in islice(file, 10 * TOP_ROWS):
        lines.append(line)
        size += len(line)
        if size > _TOP_CHARACTERS and len(lines) >= 12:
            break
    return lines


def _records(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's cells, after the number of lines that come before it."""
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    before = 0
    for cells in reader:
        yield before, cells
        before = reader.line_num


def _separator(lines: list[str]) -> str:
    """The separator that splits the most lines into the same number of cells."""
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?', lines[0].rstrip("\n"))):
        return declared[1]
    scores: dict[str, tuple[bool, float, bool]] = {}
    for separator in _SEPARATORS:
        if not any(separator in line for line in lines):
            continue
        try:
            records = islice(_records(lines, separator), TOP_ROWS)
            rows = [cells for _, cells in records if "".join(cells).strip()]
        except csv.Error:
            continue
        widths = [len(cells) for cells in rows]
        # Titles sit at the top, so the lower rows speak for the table.
        lower = widths[len(widths) // 3 :]
        if lower:
            width, count = Counter(lower).most_common(1)[0]
            if width > 1 and (separator != " " or (count >= 0.9 * len(lower) and not scores)):
                has_number = any(split_number(cell.strip()) for cell in rows[-1][:50])
                share = widths.count(width) / len(widths)
                scores[separator] = (count / len(lower) > 0.5, share, has_number)
    return max(scores, key=scores.__getitem__, default=",")


def _read_delimited(file: TextIO, lines: list[str], suffix: str, header: bool | None) -> Source:
    separator = _separator(lines)
    records = list(islice(_records(lines, separator), TOP_ROWS))
    top = [cells for _, cells in records]
    layout = find_layout(top, header)
    body_rows = [cells for cells in top[layout.start :] if "".join(cells).strip()]
    if not body_rows and len(top) < TOP_ROWS:
        raise InputError("It has no rows of data. Check that the export that made it worked.")
    names = None if layout.header is None else top[layout.header]
    width = Counter(map(len, body_rows or top)).most_common(1)[0][0]
    if names is not None:
        if len(names) == width - 1 > 1 and _has_row_names(body_rows):
            names = ["", *names]
        overflows = any("".join(row[len(names) :]).strip() for row in body_rows)
        width = len(names) if overflows else max(len(names), width)
    limits.check_shape(0, width)
    for before, cells in records[layout.start :]:
        if len(cells) > width:
            raise _ragged(before + 1, len(cells), width)

    skipped = records[layout.start][0] if layout.start < len(records) else records[-1][0] + 1
    decimal = file_decimal(body_rows, separator)
    gaps = _gap_spellings(body_rows, width)
    try:
        body = _parse(_after(file, skipped), separator, width, decimal, gaps)
    except pd.errors.ParserError as error:
        with suppress(csv.Error):
            _short_rows(_after(file, skipped), separator, width, skipped)
        raise InputError(
            f"Its quotation marks do not pair up ({str(error).rpartition(': ')[2].strip()}). "
            'Close the open quote, and write a quote inside a cell as "".'
        ) from None
    findings = [f for f in layout.findings if f.kind != "no-header" or suffix not in _HEADERLESS]
    if body.iloc[:, -1].isna().any():
        findings += _short_rows(_after(file, skipped), separator, width, skipped)
    frame, left_out = named_body(body, names)
    return Source([frame], Origin(is_file=True, decimal=decimal), (*findings, *left_out))


def _has_row_names(rows: list[list[str]]) -> bool:
    """Whether rows start with a label that has no name above it, as R writes them."""
    return len({row[0] for row in rows}) == len(rows) and any(row[-1].strip() for row in rows)


def _after(file: TextIO, n_lines: int) -> TextIO:
    file.seek(0)
    for _ in range(n_lines):
        file.readline()
    return file


def _gap_spellings(rows: list[list[str]], width: int) -> list[str] | dict[int, list[str]]:
    """The commonest spellings of a gap, so that most number columns need no second reading."""
    usual = ["", "NaN", "nan", "N/A", "n/a", "#N/A", "NULL", "null", "?"]
    columns = islice(zip_longest(*rows, fillvalue=""), 1000)
    codes = {j for j, cells in enumerate(columns) if without_gaps([*set(cells), "NA"])[-1]}
    if not codes:
        return [*usual, "NA"]
    return {j: usual if j in codes else [*usual, "NA"] for j in range(width)}


def _parse(file: TextIO, separator: str, width: int, decimal: str | None, gaps: Any) -> Any:
    return pd.read_csv(
        file,
        sep=r"\s+" if separator == " " else separator,
        header=None,
        names=range(width),
        skipinitialspace=True,
        decimal=decimal if decimal and decimal != separator else ".",
        keep_default_na=False,
        na_values=gaps,
        # Types are guessed chunk by chunk, and a chunk of a wide file has too few rows for that.
        low_memory=width < 200,
        nrows=limits.MAX_ROWS + 1,
    )


def _ragged(line: int, n_cells: int, width: int) -> InputError:
    return InputError(
        f"Line {line:,} has {n_cells:,} cells, but the table has {width:,} columns. Put quotes "
        "round any cell that holds the separator, or add the missing column names."
    )


def _short_rows(file: TextIO, separator: str, width: int, skipped: int) -> list[Finding]:
    """A finding if rows have too few cells; an error if any has too many."""
    short = []
    for before, cells in _records(file, separator):
        if len(cells) > width:
            raise _ragged(skipped + before + 1, len(cells), width)
        if 1 < len(cells) < width and "".join(cells).strip():
            short.append(skipped + before + 1)
    if not short:
        return []
    if separator == " ":
        raise InputError(
            f"Line {short[0]:,} has fewer than {width:,} cells, and spaces do not show which is "
            "missing. Write NA for a gap."
        )
    message = (
        f"{len(short):,} line(s), the first being line {short[0]:,}, have fewer than {width:,} "
        "cells. Their last cells are read as gaps; check that none is missing from the middle."
    )
    return [Finding("short-rows", [], message)]
