"""Names, counts and shares as people read them."""

import math
import unicodedata
from collections.abc import Sequence

from featroles.findings import Name

# Control characters, line separators and lone surrogates; and the marks that reverse the
# direction of the text after them.
_UNPRINTABLE = ("Cc", "Cs", "Zl", "Zp")
_REORDERING = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def printable(text: object) -> str:
    """`text` on one line, with whatever could steer a terminal spelt out as an escape."""
    string = str(text)
    if string.isprintable():
        return string
    return "".join(
        ascii(c)[1:-1] if c in _REORDERING or unicodedata.category(c) in _UNPRINTABLE else c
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


def listed(names: Sequence[Name], width: int) -> str:
    """As many names as fit in `width` characters, and the count of the rest."""
    shown: list[str] = []
    for name in names:
        longer = [*shown, shortened(name, max(40, width - 20))]
        rest = len(names) - len(longer)
        if shown and len(", ".join(longer) + (f" and {rest:,} more" if rest else "")) > width:
            return f"{', '.join(shown)} and {rest + 1:,} more"
        shown = longer
    return ", ".join(shown)
