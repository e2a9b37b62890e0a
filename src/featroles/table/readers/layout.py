"""Where the table lies among a sheet's or a text file's rows: titles, names, units and totals."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from featroles.errors import InputError
from featroles.findings import Finding, Name
from featroles.table.dates import looks_like_date
from featroles.table.labels import label
from featroles.table.numbers import NUMBER_GAPS, decimal_mark, split_number

# The layout is judged on the top rows, and on so many columns from each side.
TOP_ROWS = 100
_SIDE = 20
_TOTAL = re.compile(r"(grand |overall )?(totals?|sum|summe|gesamt|average|mean)\b.{0,20}", re.I)
_THOUSANDS_POINTS = re.compile(r"[1-9][0-9]{0,2}(\.[0-9]{3})*|0")
_GAP, _VALUE, _TEXT = range(3)


@dataclass(frozen=True)
class Layout:
    """Row numbers count from 0."""

    header: int | None
    start: int
    """The first row of data."""
    findings: tuple[Finding, ...]


def find_layout(top: Sequence[Sequence[Any]], header: bool | None) -> Layout:
    """Find the row of names and the first row of data in the top rows of a grid."""
    width = max(map(len, top), default=0)
    places = [j for j in range(width) if j < _SIDE or j >= width - _SIDE]
    rows = {
        i: cells
        for i, row in enumerate(top)
        if any(cells := [label(row[j]) if j < len(row) else "" for j in places])
    }
    if not rows:
        raise InputError("It is empty. Check that the export that made it worked.")
    kinds = {i: np.array([_kind(cell) for cell in cells]) for i, cells in rows.items()}
    filled = {i: sum(map(bool, cells)) for i, cells in rows.items()}
    usual = np.median(list(filled.values())[len(rows) // 2 :])
    wide = [i for i in rows if filled[i] > 0.6 * usual]
    lower = np.array([kinds[i] for i in wide[len(wide) // 3 :]])
    holds_values = (lower == _VALUE).sum(axis=0) > (lower == _TEXT).sum(axis=0)

    def is_data(i: int) -> bool:
        own = kinds[i][holds_values]
        return bool((own == _VALUE).any() and (own != _TEXT).all())

    first_data = next((i for i in wide if is_data(i) and filled[i] >= usual - 1), None)
    above = [i for i in wide[:12] if first_data is None or i < first_data]
    if first_data is not None:
        above = [i for i in above if not is_data(i)]
    at: int | None
    if above:
        # Names are all there and all differ; a title, a row of groups or one of units falls short.
        n_names = {i: len(set(rows[i]) - {""}) for i in above}
        best = [i for i in above if n_names[i] >= min(max(n_names.values()), usual)]
        # Of rows as good as each other, those above an empty row are notes.
        at = next((i for i in best if i + 1 in rows), best[-1])
        if first_data is None and _recurs(at, rows):
            at = best[0] if header or not _recurs(best[0], rows) else None
    else:
        at = wide[0] if header or _are_numbered_names(wide[0], rows, holds_values) else None
    findings = []
    if header is False or at is None:
        at, start = None, min(wide[0], next((i for i in rows if is_data(i)), wide[0]))
        if header is None:
            message = (
                "The first row looks like data, so columns are named by position from 0. "
                "If it holds names, say so with the header option."
            )
            findings.append(Finding("no-header", [], message))
    else:
        start = at + 1
        if start in rows and _are_units(start, rows, kinds[start], holds_values):
            findings.append(_left_out(f"Row {start + 1}, under the names,", rows[start]))
            start += 1
    first = min(rows)
    if first < (start if at is None else at):
        last = start if at is None else at
        findings.append(_left_out(f"The text above row {last + 1}", rows[first]))
    return Layout(at, start, tuple(findings))


def _kind(cell: str) -> int:
    if cell.lower() in NUMBER_GAPS:
        return _GAP
    return _VALUE if split_number(cell) is not None or looks_like_date(cell) else _TEXT


def _below(at: int, rows: dict[int, list[str]]) -> list[tuple[str, ...]]:
    """The columns of the rows after one row."""
    return list(zip(*(cells for i, cells in rows.items() if i > at), strict=True))


def _recurs(at: int, rows: dict[int, list[str]]) -> bool:
    """Whether most of a row's cells turn up again in their columns, as labels do."""
    again = [
        cell in column for cell, column in zip(rows[at], _below(at, rows), strict=False) if cell
    ]
    return 2 * sum(again) > len(again)


def _are_numbered_names(at: int, rows: dict[int, list[str]], holds_values: Any) -> bool:
    """Whether a row of numbers is a header all the same: 0, 1, 2 or years or wavelengths."""
    below = _below(at, rows)
    if len(rows) < 6 or len(set(rows[at])) < len(rows[at]):
        return False
    strangers = [
        cell not in column
        for cell, column, is_value in zip(rows[at], below, holds_values, strict=True)
        if not is_value and cell and 10 * len(set(column)) <= len(column)
    ]
    if strangers:
        return all(strangers)

    def steps_evenly(cells: list[str]) -> bool:
        own = [
            cell for cell, is_value in zip(cells[:_SIDE], holds_values, strict=False) if is_value
        ]
        numbers = [int(cell) for cell in own if cell.isdecimal()]
        steps = {b - a for a, b in pairwise(numbers)}
        are_years = all(1900 <= number <= 2100 for number in numbers)
        return len(numbers) > 2 - are_years and len(steps) == 1 and min(steps) > 0

    n_whole = sum(all(cell.isdecimal() for cell in column) for column in below)
    could_be_chance = n_whole == len(below) < 5
    others = (cells for i, cells in rows.items() if i > at)
    return not could_be_chance and steps_evenly(rows[at]) and not any(map(steps_evenly, others))


def _are_units(at: int, rows: dict[int, list[str]], kinds: Any, holds_values: Any) -> bool:
    own = kinds[holds_values]
    if (own == _VALUE).any() or not ((own == _TEXT).any() or "-" in rows[at]):
        return False
    if (own == _TEXT).sum() == 1 and (kinds == _TEXT).all():
        return False
    pairs = zip(rows[at], _below(at, rows), strict=False)
    return not any(cell in column for cell, column in pairs if cell.lower() not in NUMBER_GAPS)


def _left_out(what: str, cells: Sequence[str]) -> Finding:
    text = ", ".join([cell for cell in cells if cell][:3])[:60]
    return Finding("skipped-rows", [], f"{what} is not data and is left out ({text!r}).")


def file_decimal(rows: Sequence[Sequence[str]], separator: str | None = None) -> str | None:
    """The decimal mark of a file as a whole, if its top rows show one."""
    marks: Counter[str | None] = Counter()
    grouped = False
    for j in range(min(100, max(map(len, rows), default=0))):
        cells = [row[j].strip() for row in rows if j < len(row)]
        if separator == "," and not any("," in cell for cell in cells):
            continue
        digits = [parts.digits for parts in map(split_number, cells) if parts]
        if 2 * len(digits) < sum(map(bool, cells)):
            continue
        marks[decimal_mark(number for number in digits if not number.isdigit())] += 1
        # 987 beside 1.234 and 12.500: decimals would not all run to three places or to none.
        n_pointed = sum("." in number for number in digits)
        if 5 <= n_pointed < len(digits) - 1 and all(map(_THOUSANDS_POINTS.fullmatch, digits)):
            grouped = True
    if marks[","] > marks["."] or (grouped and separator == ";" and not marks["."]):
        return ","
    return "." if marks["."] or separator == "," else None


def named_body(
    body: pd.DataFrame, names: Sequence[Any] | None
) -> tuple[pd.DataFrame, list[Finding]]:
    """The body under its names, without empty rows and margins, totals, notes or repeated names.

    Empty cells of `body` are NaN.
    """
    if body.shape[1] > len(body) / 10:
        # A copy gathers a wide frame's columns into a few blocks, which makes each step below fast.
        body = body.copy()
    filled = body.notna().to_numpy()
    texts = [label(name) for name in names or ()]
    texts += [""] * (body.shape[1] - len(texts))
    is_used = filled.any(axis=0)
    # In a single column, such as a file of targets, a gap holds a row's place.
    keep = filled.any(axis=1) | (body.shape[1] == 1)
    findings = []
    if names is None:
        used = np.flatnonzero(is_used)
        columns = np.arange(used[0], used[-1] + 1) if len(used) else used
        labels: list[Name] = list(range(len(columns)))
    else:
        columns = np.flatnonzero(is_used | np.array([bool(text) for text in texts]))
        labels = [texts[j] or f"column {k + 1}" for k, j in enumerate(columns.tolist())]
        repeats = keep.copy()
        for j in columns[-3:].tolist():
            repeats &= (body.iloc[:, j] == names[j]).to_numpy() if j < len(names) else False
        if len(columns) > 1 and repeats.any() and isinstance(names[columns[-1]], str):
            for i in np.flatnonzero(repeats).tolist():
                keep[i] = _row(body, i) != texts
            if not keep[repeats].all():
                findings.append(_left_out("A repeat of the row of names", texts))
    rows = np.flatnonzero(keep)
    while len(rows) > 2 and len(findings) < 20 and _is_footer(body, rows, len(columns)):
        findings.append(_left_out("A row below the table", _row(body, rows[-1])))
        rows = rows[:-1]
    if len(rows) == 0:
        raise InputError("It has no rows of data. Check that the export that made it worked.")
    if len(columns) < body.shape[1]:
        body = body.iloc[:, columns]
    if len(rows) < len(body):
        body = body.iloc[rows]
    return body.set_axis(pd.Index(labels, dtype=object), axis=1), findings


def _row(body: pd.DataFrame, i: int) -> list[str]:
    cells = body.iloc[i]
    return ["" if gap else label(cell) for cell, gap in zip(cells, cells.isna(), strict=True)]


def _is_footer(body: pd.DataFrame, rows: Any, width: int) -> bool:
    """Whether the last row is a note or holds totals."""
    cells = _row(body.iloc[:, : 2 * _SIDE], rows[-1])
    places = [j for j, cell in enumerate(cells) if cell]
    if not places:
        return False
    earlier = body.iloc[rows[-TOP_ROWS:-1], : 2 * _SIDE]
    first = cells[places[0]]
    if _kind(first) == _TEXT:
        if (body.iloc[rows[:-1], places[0]] == body.iat[rows[-1], places[0]]).any():
            return False
        if len(places) == 1 and (width > 2 or not any(map(str.isalnum, first))):
            return True
        rest_are_numbers = all(_kind(cells[j]) != _TEXT for j in places[1:])
        if not (_TOTAL.fullmatch(first) and rest_are_numbers and width > 1):
            return False
        if " " not in first.lower().removeprefix("grand "):
            return True
        places = places[1:]
    # An unlabelled row is a total if it lacks cells that others have, and its numbers add up.
    elif len(places) >= earlier.notna().sum(axis=1).median():
        return False
    for j in places:
        column = pd.to_numeric(body.iloc[rows, j], errors="coerce").to_numpy(float, na_value=np.nan)
        if np.count_nonzero(column[:-1] > 0) > 3 and np.isclose(np.nansum(column[:-1]), column[-1]):
            return True
    return False
