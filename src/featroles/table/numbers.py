"""Numbers as people write them: decimal commas, thousands marks, currencies and units."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from featroles.arrays import Floats, Ints

# Spellings of a gap in any column, in lower case.
GAPS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "nat", "null", "<na>", "(null)", "\\n", "?"}
    | {"#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
# Among numbers or dates these are gaps too; among labels they may be categories.
NUMBER_GAPS = GAPS | {"-", "--", "---", "\u2013", "\u2014", ".", "..", "none", "nil", "missing"}

# So many of a column's cells vote on its decimal mark.
_VOTERS = 1000

_CURRENCY = "[$€£¥₹₩₽]|R\\$|US\\$|USD|EUR|GBP|CHF"
_IS_CURRENCY = re.compile(_CURRENCY)
_WRITTEN = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?:(?P<currency>{_CURRENCY}) ?)?(?P<inner>[-(])?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,]|[ '](?=[0-9]{3}))*)(?P<power>[eE][-+]?[0-9]{1,3})?"
    r"(?P<trailing>-)?(?P<close>\))? ?(?P<unit>[^\W\d_][^\s()]{0,11}|[%°$€£¥₹₩₽][A-Z]?)?"
    r"(?P<last>\))?"
)
_DIGITS = {
    ".": re.compile(
        r"(?:[0-9]*|[1-9][0-9]{0,2}(?:[, '][0-9]{2,3})*[, '][0-9]{3})(?:\.[0-9]*)?",
    ),
    ",": re.compile(r"(?:[0-9]*|[1-9][0-9]{0,2}(?:[. '][0-9]{3})+)(?:,[0-9]*)?"),
}
_TO_PLAIN = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
_TYPOGRAPHY = str.maketrans("\u2212\u2013\u2019", "--'")
_INFINITIES = frozenset({"inf", "+inf", "-inf", "infinity", "+infinity", "-infinity"})


class Written(NamedTuple):
    """A number's parts, before it is known which mark is the decimal one."""

    negative: bool
    digits: str
    power: str
    unit: str


def split_number(text: str) -> Written | None:
    if len(text) > 60:
        return None
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    match = _WRITTEN.fullmatch(text)
    if match is None:
        return None
    bracket, sign, currency, inner, digits, power, trailing, close, unit, last = match.groups("")
    opened = bool(bracket) or inner == "("
    if opened != bool(close or last) or (unit and digits[-1] in ".,"):
        return None
    negative = opened or "-" in (sign, inner, trailing)
    return Written(negative, digits, power, currency or unit)


def decimal_mark(digits: Iterable[str]) -> str | None:
    """The decimal mark that one column's numbers show, or `None` if both marks fit as well."""
    votes: Counter[str] = Counter()
    for number in digits:
        point, comma = (_DIGITS[mark].fullmatch(number) is not None for mark in ".,")
        if point != comma:
            votes["." if point else ","] += 1
    return votes.most_common(1)[0][0] if votes else None


def parse_numbers(
    cells: Sequence[Any], counts: Ints, decimal: str | None = None
) -> tuple[Floats, bool]:
    """Each distinct cell as a number, NaN where it is none; and whether a comma was in doubt.

    `decimal` settles columns that do not show their own mark. Only numbers in the column's usual
    unit are read: "500 g" among kilograms is not 500.
    """
    values = np.full(len(cells), np.nan)
    step = max(1, len(cells) // _VOTERS)
    sample = [split_number(cell) for cell in cells[::step] if isinstance(cell, str)]
    shown = decimal_mark(parts.digits for parts in sample if parts)
    if step > 1 and (shown or decimal) == "." and not any(p.unit for p in sample if p):
        # A long column of plain numbers is read in bulk, which leaves only its odd cells.
        values[:] = pd.to_numeric(np.array(cells, dtype=object), errors="coerce")
    unread = np.isnan(values)
    written: dict[int, Written] = {}
    units = Counter({"": int(counts[~unread].sum())})
    for i in np.flatnonzero(unread).tolist():
        cell = cells[i]
        if not isinstance(cell, str) or cell.lower() in _INFINITIES:
            values[i] = float(cell)
            units[""] += counts[i]
        elif (parts := split_number(cell)) is not None:
            written[i] = parts
            units[parts.unit] += counts[i]
    if not written:
        return values, False
    shown = shown or decimal_mark(
        parts.digits for parts in written.values() if not parts.digits.isdigit()
    )
    mark = shown or decimal or "."
    usual = units.most_common(1)[0][0]
    # An amount is the same with or without the column's one currency sign.
    currencies = [unit for unit in units if _IS_CURRENCY.fullmatch(unit)]
    accepted = {usual}
    if len(currencies) == 1 and usual in ("", *currencies):
        accepted = {"", *currencies}
    for i, (negative, digits, power, unit) in written.items():
        if _DIGITS[mark].fullmatch(digits):
            value = float(digits.translate(_TO_PLAIN[mark]) + power)
            if unit in accepted or value == 0:
                values[i] = (-value if negative else value) / (100 if unit == "%" else 1)
    doubt = not (shown or decimal) and any("," in parts.digits for parts in written.values())
    return values, doubt
