"""Things about the data that the user should know."""

from dataclasses import dataclass

# A column's name: its label, or its 0-based position in an array.
Name = str | int


@dataclass(frozen=True)
class Finding:
    """One observation of the audit: its kind, the columns concerned and a plain message."""

    kind: str
    columns: list[Name]
    message: str
