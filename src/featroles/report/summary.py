"""The answer in about a dozen lines of text."""

import textwrap
from collections.abc import Sequence

from featroles.analysis.record import Record
from featroles.findings import Name
from featroles.report import answer
from featroles.report.wording import counted, listed, percent, printable, shortened

WIDTH = 100
LABEL_WIDTH = 21
# The audit takes the lines that the lists leave, and never fewer than three.
LINES = 15


def summary(record: Record) -> str:
    """The verdicts, the blanket with its roles, and the audit. Long lists are cut short."""
    facts = f"{answer.score_sentence(record)} ({', '.join(answer.settings(record))})"
    lines = [answer.headline(record), facts.strip()]
    table = answer.ranked_table(record)
    for verdict in answer.VERDICTS:
        names = table.index[table["relevance"] == verdict].tolist()
        if names or verdict in ("strong", "weak"):
            lines.append(_line(verdict, names))
    blanket = answer.ranked(record, record.blanket)
    lines.append(_blanket_line(record, blanket))
    swaps = [
        f"{shortened(name, 24)} by {listed(others, 36, separator=' or ')}"
        for name in blanket
        if (others := record.substitutes.get(name))
    ]
    if swaps:
        lines.append(_line("replaceable", swaps, separator="; "))
    for role in ("causes", "effects", "neighbours", "spouses"):
        if names := answer.ranked(record, getattr(record, role)):
            lines.append(_line(role, names, " (cause or effect)" if role == "neighbours" else ""))
    return "\n".join(lines + _audit_lines(record, max(3, LINES - len(lines))))


def _line(label: str, names: Sequence[Name], note: str = "", separator: str = ", ") -> str:
    text = listed(names, WIDTH - LABEL_WIDTH - len(note), separator) if names else "none"
    return f"  {label} ({len(names):,})".ljust(LABEL_WIDTH - 1) + f" {text}{note}"


def _blanket_line(record: Record, blanket: list[Name]) -> str:
    shares = [percent(record.table.at[name, "unique"]) for name in blanket]
    entries = [
        f"{shortened(name)} ({share})" if share else shortened(name)
        for name, share in zip(blanket, shares, strict=True)
    ]
    return _line("blanket", entries, "; % lost if dropped" if any(shares) else "")


def _audit_lines(record: Record, room: int) -> list[str]:
    findings = answer.ranked_findings(record)
    shown = findings if len(findings) <= room else findings[: room - 1]
    spare = room - len(findings)
    lines = []
    for finding in shown:
        wrapped = textwrap.wrap(
            printable(finding.message),
            WIDTH,
            initial_indent="  audit: ",
            subsequent_indent=" " * 9,
            max_lines=1 + max(0, min(spare, 2)),
            placeholder=" ...",
        )
        spare -= len(wrapped) - 1
        lines += wrapped
    if rest := findings[len(shown) :]:
        kinds = listed(list(dict.fromkeys(finding.kind for finding in rest)), 40)
        more = counted(len(rest), "more finding")
        lines.append(f"  audit: {more} ({kinds}) in the report and the JSON")
    return lines
