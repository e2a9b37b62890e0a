"""Everything that an analysis found, as plain data."""

from dataclasses import dataclass

import pandas as pd

from featroles.findings import Finding, Name

TABLE_COLUMNS = (
    "relevance",
    "in_blanket",
    "role",
    "p_cause",
    "p_value",
    "unique",
    "unique_low",
    "unique_high",
    "alone",
    "stability",
    "reason",
)


@dataclass(frozen=True)
class Edge:
    """A link in the target's neighbourhood, from `tail` to `head` if its kind is "directed"."""

    tail: Name
    head: Name
    kind: str
    """ "directed", "undirected", or "hidden" for a hidden common cause."""


@dataclass(frozen=True)
class Relation:
    """The target's average over bins (or levels) of one column."""

    column: Name
    labels: list[str]
    centres: list[float | None]
    """Each bin's mean value of the column; `None` for a level, or for the bin of gaps."""
    counts: list[int]
    series: dict[str, list[float]]
    """The target's mean under its name, or the share of each class (one class of two)."""


@dataclass(frozen=True)
class CurvePoint:
    """The held-out share of the target explained once `column` joins the columns before it."""

    column: Name
    score: float


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    """The verdicts, roles and evidence of one analysis."""

    target: Name
    classes: list[str] | None
    n_rows: int
    alpha: float
    method: str
    causal: bool
    strong: list[Name]
    weak: list[Name]
    irrelevant: list[Name]
    undecided: list[Name]
    excluded: list[Name]
    blanket: list[Name]
    substitutes: dict[Name, list[Name]]
    causes: list[Name]
    effects: list[Name]
    neighbours: list[Name]
    spouses: list[Name]
    findings: list[Finding]
    table: pd.DataFrame
    """One row per column, in the input's order, with `TABLE_COLUMNS`. NaN where not measured."""
    edges: list[Edge]
    relations: list[Relation]
    curve: list[CurvePoint]
