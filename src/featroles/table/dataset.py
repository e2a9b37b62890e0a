"""A table together with its target and what is known about its rows."""

from dataclasses import dataclass, replace
from typing import Any

from featroles.arrays import Floats, Ints
from featroles.findings import Finding, Name
from featroles.table.table import Table


@dataclass(frozen=True)
class Target:
    """The column to explain. It has no gaps."""

    name: Name
    values: Floats
    """The numbers themselves, or codes 0, 1, ... into `classes`."""
    classes: tuple[Any, ...] | None = None
    """Sorted labels, as the user wrote them; `None` for a continuous target."""


@dataclass(frozen=True)
class Dataset:
    """What an analysis starts from. `features` holds neither the target nor the columns below."""

    features: Table
    target: Target
    groups: Ints | None = None
    time: Floats | None = None
    weights: Floats | None = None
    environment: Ints | None = None
    set_aside: tuple[tuple[Name, str], ...] = ()
    """Columns of the input that are not features (groups, time, ...), each with the reason."""
    findings: tuple[Finding, ...] = ()
    column_order: tuple[Name, ...] = ()
    """The features and the columns set aside, in the input's order."""

    def take_rows(self, rows: Ints) -> Dataset:
        per_row = {
            name: values[rows]
            for name in ("groups", "time", "weights", "environment")
            if (values := getattr(self, name)) is not None
        }
        target = replace(self.target, values=self.target.values[rows])
        return replace(self, features=self.features.take_rows(rows), target=target, **per_row)
