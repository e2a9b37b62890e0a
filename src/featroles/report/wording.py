"""Names, counts and shares as people read them."""

import math
import unicodedata
from collections.abc import Sequence

from featroles.findings import Name

# Control characters, lone surrogates and line separators.
_UNPRINTABLE = ("Cc", "Cs", "Zl", "Zp")
# Marks that reverse the direction of the text after them, and two that XML forbids.
_UNSAFE = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufffe\uffff"


def printable(text: object) -> str:
    """`text` on one line, with whatever could steer a terminal spelt out as an escape."""
    string = str(text)
    if string.isprintable():
        return string
    return "".join(
        ascii(c)[1:-1] if c in _UNSAFE or unicodedata.category(c) in _UNPRINTABLE else c
        for c in string
    )


def shortened(text: object, width: int = 40) -> str:
    """Printable text of at most `width` characters. Long names often differ only at the end."""
    string = printable(text)
    if len(string) <= width:
        return string
    tail = (width - 3) // 3
    return f"{string[: width - 3 - tail]}...{string[-tail:]}"


def counted(count: int, noun: str) -> str:
    """ "1 row", "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """A share with the digits that its size deserves; empty where it was not measured."""
    if not math.isfinite(share):
        return ""
    # Adding zero turns -0.0 into 0.0.
    return f"{share:.0%}" if abs(share) >= 0.0995 else f"{round(share, 3) + 0.0:.1%}"


def listed(names: Sequence[Name], width: int, separator: str = ", ") -> str:
    """As many names as fit in `width` characters, and the count of the rest."""
    text = ""
    for k, name in enumerate(names):
        rest = f" and {len(names) - k - 1:,} more" if k + 1 < len(names) else ""
        if k == 0:
            text = shortened(name, width - len(rest))
        elif len(longer := text + separator + printable(name)) + len(rest) <= width:
            text = longer
        else:
            return f"{text} and {len(names) - k:,} more"
    return text
