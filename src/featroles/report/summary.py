"""The answer in about a dozen lines of text."""

import re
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
LINES = 15

_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")
_ROLES = ("causes", "effects", "neighbours", "spouses")
_GLOSSES = {"strong": "irreplaceable", "weak": "replaceable", "neighbours": "cause or effect"}


def summary(record: Record) -> str:
    """The blanket, the verdicts, the roles and the audit. Long lists are cut short."""
    rows, _, _, *options = answer.settings(record)
    facts = f"{answer.score_sentence(record)} {', '.join([rows, *options])}."
    blanket = answer.ranked(record, record.blanket)
    lines = [answer.headline(record), *textwrap.wrap(facts.strip(), WIDTH)]
    lines += _lines("blanket", blanket)
    for verdict in answer.VERDICTS:
        names = answer.ranked(record, getattr(record, verdict))
        if names or verdict in ("strong", "weak"):
            lines += _lines(verdict, names)
    swaps = [
        f"{listed(others, 36, separator=' or ')} for {shortened(name, 24)}"
        for name in blanket
        if (others := record.substitutes.get(name))
    ]
    if swaps:
        lines += _lines("substitutes", swaps, separator="; ")
    lines += _role_lines(record)
    return "\n".join(lines + _audit_lines(record, max(3, LINES - len(lines))))


def _label(title: str, count: int) -> str:
    return f"  {title} ({count:,}) ".ljust(LABEL_WIDTH)


def _lines(title: str, names: Sequence[Name], separator: str = ", ") -> list[str]:
    """One line, or two for the lists that are the answer itself."""
    label = _label(title, len(names))
    room = WIDTH - len(label)
    texts = [shortened(name, room - 1) for name in names[:WIDTH]]
    fitting = sum(end <= room + 1 for end in accumulate(len(text) + 2 for text in texts))
    if title in ("blanket", "strong") and fitting < len(names):
        second = " " * len(label) + listed(names[fitting:], room)
        return [f"{label}{', '.join(texts[:fitting])},", second]
    line = label + (listed(names, room, separator) if names else "none")
    glossed = f"{line}  [{_GLOSSES[title]}]" if names and title in _GLOSSES else line
    return [glossed if len(glossed) <= WIDTH else line]


def _role_lines(record: Record) -> list[str]:
    roles = {role: answer.ranked(record, getattr(record, role)) for role in _ROLES}
    if record.blanket and len(roles["neighbours"]) == len(record.blanket):
        text = "all of the blanket: the data do not tell cause from effect"
        return [_label("neighbours", len(record.blanket)) + text]
    return [line for role, names in roles.items() if names for line in _lines(role, names)]


def _audit_lines(record: Record, room: int) -> list[str]:
    findings = answer.ranked_findings(record)
    shown = findings if len(findings) <= room else findings[: room - 1]
    wrapped = [_wrap(finding.message, max_lines=3) for finding in shown]
    if sum(map(len, wrapped)) > room - (len(shown) < len(findings)):
        # The first sentence says what was found, and the rest what was done about it.
        firsts = [_SENTENCE_END.split(finding.message, 1)[0] for finding in shown]
        wrapped = [_wrap(sentence, max_lines=1) for sentence in firsts]
    lines = [line for group in wrapped for line in group]
    if rest := findings[len(shown) :]:
        kinds = listed(list(dict.fromkeys(finding.kind for finding in rest)), 40)
        more = counted(len(rest), "more finding")
        lines.append(f"  audit: {more} ({kinds}) in the report and the JSON")
    return lines


def _wrap(message: str, max_lines: int) -> list[str]:
    return textwrap.wrap(
        printable(message),
        WIDTH,
        initial_indent="  audit: ",
        subsequent_indent=" " * 9,
        max_lines=max_lines,
        placeholder=" ...",
    )
