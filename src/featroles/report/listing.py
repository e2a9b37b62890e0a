"""The report's table of all columns: its headings, and each cell as text with a key to sort by."""

import math
from dataclasses import dataclass
from typing import Any

from featroles.analysis.record import Record
from featroles.report import answer
from featroles.report.wording import percent, printable


@dataclass(frozen=True)
class Heading:
    """A column of the listing. Its kind is also its cells' CSS class."""

    title: str
    kind: str
    hint: str
    largest_first: bool = False


@dataclass(frozen=True)
class Listing:
    """Cells heading by heading, which keeps the page small.

    The reasons come last in `texts` and have no heading. `keys` is `None` where text is the key.
    """

    headings: list[Heading]
    texts: list[list[str]]
    keys: list[list[Any] | None]


def listing(record: Record) -> Listing:
    """Every column of the data, most important first, without headings that would stand empty."""
    table = answer.ranked_table(record)
    order = {verdict: k for k, verdict in enumerate(answer.VERDICTS)}
    lows, highs = map(percent, table["unique_low"]), map(percent, table["unique_high"])
    intervals = [f"{a} to {b}" if a and b else "" for a, b in zip(lows, highs, strict=True)]

    def numbers(name: str) -> list[float | None]:
        return [float(f"{x:.5g}") if math.isfinite(x) else None for x in table[name].tolist()]

    def shares(name: str) -> tuple[list[str], list[float | None]]:
        return list(map(percent, table[name].tolist())), numbers(name)

    columns: dict[Heading, tuple[list[str], list[Any] | None]] = {
        Heading("Column", "name", "The column's name"): (list(map(printable, table.index)), None),
        Heading("Verdict", "verdict", "How relevant it is"): (
            table["relevance"].tolist(),
            table["relevance"].map(order).tolist(),
        ),
        Heading("Keep", "word", "Whether it is in the blanket"): (
            ["yes" if kept else "" for kept in table["in_blanket"]],
            None,
        ),
        Heading("Role", "word", "Its causal role"): (table["role"].tolist(), None),
        Heading("Unique", "number", "Share lost by dropping it", True): shares("unique"),
        Heading("Interval", "number", "Of the unique share", True): (
            intervals,
            numbers("unique_low"),
        ),
        Heading("Alone", "number", "Share that it explains by itself", True): shares("alone"),
        Heading("P(cause)", "number", "Chance that it is a direct cause", True): shares("p_cause"),
        Heading("Stability", "number", "Share of folds that choose it", True): shares("stability"),
        Heading("p-value", "number", "Of the test behind the verdict"): (
            list(map(_p_value, table["p_value"].tolist())),
            numbers("p_value"),
        ),
    }
    filled = {heading: cells for heading, cells in columns.items() if any(cells[0])}
    texts = [*(cells[0] for cells in filled.values()), list(map(printable, table["reason"]))]
    return Listing(list(filled), texts, [cells[1] for cells in filled.values()])


def _p_value(p: float) -> str:
    if math.isnan(p):
        return ""
    return "<1e-16" if p < 1e-16 else f"{p:.0e}" if p < 0.001 else f"{p:.2g}"
