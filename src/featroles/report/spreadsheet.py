"""CSV that a spreadsheet opens without running anything in it."""

import csv

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@")


def as_text(cell: object) -> object:
    """The cell, behind an apostrophe if it is text that a spreadsheet could take for a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell


def to_text(table: pd.DataFrame) -> str:
    """A result's table as CSV, with the names in a first field, `column`."""
    return csv_text(table.rename_axis("column").reset_index())


def csv_text(rows: pd.DataFrame) -> str:
    """Any table as CSV, without its index."""
    cells = rows.copy()
    words = cells.select_dtypes(exclude=["number", "bool"]).columns
    cells[words] = cells[words].map(as_text)
    # Quoted, so that a semicolon in a name starts no new cell where that is the list separator.
    return cells.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
