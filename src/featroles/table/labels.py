"""Text cells as the levels of a category."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from featroles.arrays import Ints
from featroles.table.numbers import GAPS

TRUTH = {
    **dict.fromkeys(("false", "f", "no", "n", "0"), 0),
    **dict.fromkeys(("true", "t", "yes", "y", "1"), 1),
}
_TYPOGRAPHY = str.maketrans("\u00a0\u202f\u2018\u2019\u201c\u201d", "  ''\"\"")
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00\u200b\ufeff\ud800-\udfff]")


def label(cell: Any) -> str:
    """A cell as text, without padding or invisible marks; 3.0 and 3 are one label."""
    if isinstance(cell, str):
        if not (cell.isascii() and cell.isprintable()):
            cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).translate(_TYPOGRAPHY)
        return str(cell.strip())
    if isinstance(cell, bytes):
        return label(cell.decode(errors="backslashreplace"))
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return str(cell)


def fold(text: str) -> str:
    """What is left of a label when letter case, letter width and a final stop are ignored."""
    return (text if text.isascii() else unicodedata.normalize("NFKC", text)).casefold().rstrip(".")


def without_gaps(labels: Sequence[str]) -> list[str | None]:
    """The labels, with `None` for each spelling of a gap."""
    kept = [None if text.lower() in GAPS else text for text in labels]
    if "NA" in labels:
        # Among two-letter codes, NA is North America or Namibia.
        others = [text for text in kept if text is not None]
        if len(others) > 1 and all(len(t) == 2 and t.isalpha() and t.isupper() for t in others):
            return ["NA" if raw == "NA" else t for raw, t in zip(labels, kept, strict=True)]
    return kept


def _oddity(text: str) -> tuple[bool, int, bool, str]:
    return not text.isascii(), len(text), text.isupper(), text


def respellings(labels: Sequence[str | None], counts: Ints) -> dict[str, str]:
    """Labels that are another label typed differently, each with the usual spelling."""
    totals: dict[str, int] = defaultdict(int)
    for text, count in zip(labels, counts.tolist(), strict=True):
        if text is not None:
            totals[text] += count
    folded = {text: fold(text) for text in totals}
    # A lone N beside Y means no; beside T it could as well be a nucleotide or a tissue.
    keys = set(folded.values())
    is_boolean = keys <= TRUTH.keys() and any(len(key) > 1 or key == "y" for key in keys)
    spellings: dict[str | int, list[str]] = defaultdict(list)
    for text, key in folded.items():
        spellings[TRUTH[key] if is_boolean else key].append(text)
    changes = {}
    for texts in spellings.values():
        if len(texts) == 1:
            continue
        usual, *others = sorted(texts, key=lambda text: (-totals[text], _oddity(text)))
        for text in others:
            # Case can carry meaning (genotypes AA, Aa, aa), so only a rare spelling is a slip.
            rare = totals[text] <= max(1, totals[usual] // 4)
            if is_boolean or (rare and len(usual) > 2):
                changes[text] = usual
    return changes
