"""The answer in about a dozen lines of text."""

import textwrap
from collections.abc import Sequence
from itertools import accumulate

from featroles.analysis.record import Record
from featroles.findings import Name
from featroles.report import answer
from featroles.report.wording import counted, listed, printable, shortened

WIDTH = 100
LABEL_WIDTH = 22
# The audit takes the lines that the lists leave, and never fewer than three.
LINES = 14

_ROLES = ("causes", "effects", "neighbours", "spouses")
_GLOSSES = {"strong": "irreplaceable", "weak": "replaceable", "neighbours": "cause or effect"}


def summary(record: Record) -> str:
    """The blanket, the verdicts, the roles and the audit. Long lists are cut short."""
    rows, _, _, *options = answer.settings(record)
    facts = f"{answer.score_sentence(record)} ({', '.join([rows, *options])})"
    blanket = answer.ranked(record, record.blanket)
    lines = [answer.headline(record), facts.strip(), *_blanket_lines(record, blanket)]
    for verdict in answer.VERDICTS:
        names = answer.ranked(record, getattr(record, verdict))
        if names or verdict in ("strong", "weak"):
            lines.append(_line(verdict, names))
    swaps = [
        f"{listed(others, 36, separator=' or ')} for {shortened(name, 24)}"
        for name in blanket
        if (others := record.substitutes.get(name))
    ]
    if swaps:
        lines.append(_line("substitutes", swaps, separator="; "))
    lines += _role_lines(record)
    return "\n".join(lines + _audit_lines(record, max(3, LINES - len(lines))))


def _label(title: str, count: int) -> str:
    return f"  {title} ({count:,}) ".ljust(LABEL_WIDTH)


def _line(title: str, names: Sequence[Name], separator: str = ", ") -> str:
    label = _label(title, len(names))
    if not names:
        return f"{label}none"
    gloss = f"  [{_GLOSSES[title]}]" if title in _GLOSSES else ""
    return label + listed(names, WIDTH - len(label + gloss), separator) + gloss


def _blanket_lines(record: Record, blanket: list[Name]) -> list[str]:
    """The answer itself, so it may take a second line."""
    if not blanket:
        return [_line("blanket", blanket)]
    names = [shortened(name, 50) for name in blanket]
    room = WIDTH - LABEL_WIDTH
    first = sum(end <= room + 1 for end in accumulate(len(name) + 2 for name in names))
    lines = [_label("blanket", len(names)) + ", ".join(names[:first])]
    if names[first:]:
        return [f"{lines[0]},", " " * LABEL_WIDTH + listed(names[first:], room)]
    return lines


def _role_lines(record: Record) -> list[str]:
    roles = {role: answer.ranked(record, getattr(record, role)) for role in _ROLES}
    if record.blanket and len(roles["neighbours"]) == len(record.blanket):
        text = "all of the blanket: the data do not tell cause from effect"
        return [_label("neighbours", len(record.blanket)) + text]
    return [_line(role, names) for role, names in roles.items() if names]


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
