"""The result of an analysis: what it found, and the ways to show and save it."""

import os
from dataclasses import dataclass, field
from pathlib import Path

lazy from matplotlib.figure import Figure

from featroles.analysis.record import Record
from featroles.atomic import replacing
from featroles.errors import InputError
from featroles.report import saved, spreadsheet
from featroles.report.summary import summary
lazy from featroles.report.figures import pyplot_figures
lazy from featroles.report.page import document, fragment

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
class Result(Record):
    """What `featroles.analyse` found. Print it for the answer; `table` has the evidence.

    Attributes
    ----------
    strong, weak, irrelevant, undecided, excluded
        Lists of column names; together, every column once.
    blanket
        One smallest set of columns that carries all the information about the target.
    substitutes
        For a column of the blanket, the columns that could stand in its place.
    causes, effects, neighbours, spouses
        Lists that split the blanket by causal role.
    findings
        The audit of the data.
    table
        A DataFrame with one row for each column.
    """

    source: Path | None = field(default=None, kw_only=True)
    """The file that was analysed, which no output may replace. It is not saved."""

    def __repr__(self) -> str:
        return summary(self)

    def _repr_html_(self) -> str:
        return fragment(self)

    def to_json(self, path: PathLike) -> None:
        """Save everything, in a form that `featroles.load` reads back."""
        self._write(path, saved.to_text(self))

    def to_csv(self, path: PathLike) -> None:
        """Save `table`, with text that a spreadsheet will not take for a formula."""
        self._write(path, spreadsheet.to_text(self.table))

    def to_html(self, path: PathLike, *, note: str = "") -> None:
        """Save the report as one file that works offline, with `note` under its title."""
        self._write(path, document(self, note))

    def plot(self) -> list[Figure]:
        """The report's charts as pyplot figures, leaving out any that would be empty.

        Their labels are "neighbourhood", "relevance", "relations" and "curve".
        """
        return pyplot_figures(self)

    def _write(self, path: PathLike, text: str) -> None:
        with replacing(path) as scratch:
            final = Path(path).expanduser()
            both_exist = self.source is not None and self.source.exists() and final.exists()
            if both_exist and final.samefile(str(self.source)):
                raise InputError(
                    f"Cannot write {str(path)!r}: it is the file that was analysed, and would be "
                    "lost. Choose another name."
                )
            scratch.write_bytes(text.encode("utf-8", "backslashreplace"))


def load(path: PathLike) -> Result:
    """Read a result that `Result.to_json` saved. Nothing in the file is run."""
    return Result(**saved.read_fields(path))
