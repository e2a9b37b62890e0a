"""Finding the column that a user means."""

import difflib
from collections.abc import Sequence

from featroles.errors import InputError
from featroles.findings import Name
from featroles.table.labels import label


def match_name(wanted: Name, names: Sequence[Name]) -> Name | None:
    """The column called `wanted`, or else the only one that differs just in case or padding.

    A command line gives positions as text, so "3" finds column 3; -1 is the last position.
    """
    if wanted in names:
        return wanted
    key = label(wanted).casefold()
    if key == "-1" and names and names[-1] == len(names) - 1:
        return names[-1]
    alike = [name for name in names if label(name).casefold() == key]
    return alike[0] if len(alike) == 1 else None


def find_column(wanted: Name, names: Sequence[Name], role: str) -> Name:
    """Like `match_name`, but a miss is an error with a suggestion. `role` says who asked."""
    found = match_name(wanted, names)
    if found is None:
        raise InputError(f"There is no column {wanted!r} for {role}. {_advice(wanted, names)}")
    return found


def _advice(wanted: Name, names: Sequence[Name]) -> str:
    if not names:
        return "The table has no columns."
    if all(isinstance(name, int) for name in names):
        return (
            f"The columns have no names: give a position from {names[0]} to {names[-1]}. "
            "If the file's first row holds names, say so with the header option."
        )
    by_key = {label(name).casefold(): name for name in names}
    key = label(wanted).casefold()[:200]
    close = difflib.get_close_matches(key, by_key, n=3) or [k for k in by_key if key in k][:3]
    if close:
        return f"Did you mean {' or '.join(repr(by_key[k]) for k in close)}?"
    shown = [repr(name) for name in names] if len(names) <= 12 else None
    shown = shown or [*map(repr, names[:8]), "...", *map(repr, names[-3:])]
    return f"The columns are {', '.join(shown)}."
