"""Excel and OpenDocument workbooks."""

import re
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from featroles.errors import InputError
from featroles.findings import Finding
from featroles.table.columns import Origin
from featroles.table.limits import MAX_SHEET_CELLS
from featroles.table.names import match_name
from featroles.table.readers.layout import TOP_ROWS, file_decimal, find_layout, named_body
from featroles.table.source import Source

_LAST_CELL = re.compile(r'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')


def read_workbook(path: Path, sheet: str | int | None, header: bool | None) -> Source:
    """Read the sheet with this name or position from 0; by default the first with a table."""
    _check_extent(path)
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    names = book.sheet_names
    if sheet is not None:
        return _read_sheet(book.get_sheet_by_name(_named(sheet, names)), header)
    visible = [
        entry.name
        for entry in book.sheets_metadata
        if entry.typ == SheetTypeEnum.WorkSheet and entry.visible == SheetVisibleEnum.Visible
    ]
    sheets = [book.get_sheet_by_name(name) for name in visible or names]
    sizes = [candidate.height * max(candidate.width - 1, 0) for candidate in sheets]
    # Notes, legends and summaries are far smaller than the data that they describe.
    chosen = next(c for c, size in zip(sheets, sizes, strict=True) if 5 * size >= max(sizes))
    source = _read_sheet(chosen, header)
    others = [repr(other.name) for other in sheets if other is not chosen and other.height]
    if not others:
        return source
    message = f"Sheet {chosen.name!r} was read. The sheet option picks {' or '.join(others[:5])}."
    return replace(source, findings=(Finding("sheet", [], message), *source.findings))


def _check_extent(path: Path) -> None:
    """Refuse an .xlsx file in which a far-off cell would make a sheet too large for memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            if member.startswith("xl/worksheets/"):
                with archive.open(member) as sheet:
                    corner = _LAST_CELL.search(sheet.read(4096).decode(errors="replace"))
                if corner is not None:
                    width = sum((ord(c) - 64) * 26**k for k, c in enumerate(corner[1][::-1]))
                    if width * int(corner[2]) > MAX_SHEET_CELLS:
                        raise InputError(
                            f"A sheet reaches to cell {corner[1]}{corner[2]}; the limit is "
                            f"{MAX_SHEET_CELLS:,} cells. Delete the unused rows and columns."
                        )


def _named(sheet: str | int, names: list[str]) -> str:
    found = match_name(sheet, names) if isinstance(sheet, str) else None
    if found is not None:
        return str(found)
    if str(sheet).isdecimal() and int(sheet) < len(names):
        return names[int(sheet)]
    raise InputError(f"It has no sheet {sheet!r}. Its sheets are {', '.join(map(repr, names))}.")


def _read_sheet(sheet: Any, header: bool | None) -> Source:
    rows = sheet.to_python()
    layout = find_layout(rows[:TOP_ROWS], header)
    cells = np.array(rows[layout.start :], dtype=object).reshape(-1, len(rows[0]))
    cells[cells == ""] = np.nan
    names = None if layout.header is None else rows[layout.header]
    frame, left_out = named_body(pd.DataFrame(cells, dtype=object), names)
    texts = [[c if isinstance(c, str) else "" for c in row] for row in cells[:TOP_ROWS].tolist()]
    origin = Origin(is_file=True, decimal=file_decimal(texts))
    return Source([frame.infer_objects()], origin, (*layout.findings, *left_out))
