"""A fitted stable predictor, with all that is needed to apply and to explain it."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from featroles.arrays import Floats
from featroles.findings import Name
from featroles.learners.encoding import Encoding
from featroles.stable.formula import Formula
from featroles.table.names import find_column
from featroles.table.prepare import load
from featroles.table.schema import Schema, conform, matching_names
from featroles.table.table import Table


@dataclass(frozen=True)
class Account:
    """What the predictor does with one column, and why."""

    reliance: float = 0.0
    """The column's share of how much predictions move when columns are shuffled one by one."""
    role: str = ""
    p_cause: float = 0.0
    status: str = ""
    reason: str = "Not used: it adds nothing to the other columns."


@dataclass(frozen=True, eq=False)
class Model:
    target: Name
    classes: tuple[Any, ...] | None
    columns: tuple[Name, ...]
    """Every column that it was fitted on, in the order given."""
    schema: Schema
    """Of the columns in use, to which `encoding` and `formula` refer."""
    encoding: Encoding
    formula: Formula
    accounts: dict[Name, Account]
    """A column that is absent has the default account."""
    notes: tuple[str, ...]

    def read(self, data: Any, *, sheet: str | None = None, header: bool | None = None) -> Table:
        """The columns in use, from a table or a file."""
        return read_columns(data, self.schema, self.columns, sheet, header)

    def outputs(self, table: Table) -> Floats:
        """The amount, or the log-odds, for each row that `read` gave. See `Formula`."""
        return self.formula.outputs(self.encoding.matrix(table))

    def explanation(self) -> pd.DataFrame:
        """Every column's account, the most relied on first."""
        rows = [vars(self.accounts.get(name, Account())) for name in self.columns]
        table = pd.DataFrame(rows, index=pd.Index(self.columns, dtype=object, name="column"))
        table.insert(0, "used", table.index.isin(self.schema.names))
        return table.sort_values(["reliance", "p_cause"], ascending=False, kind="stable")


def read_columns(
    data: Any,
    schema: Schema,
    columns: tuple[Name, ...],
    sheet: str | None = None,
    header: bool | None = None,
) -> Table:
    """The schema's columns of `data`, which is laid out like `columns` if it has no names.

    No other column is read, so the others may hold anything or, with names, be absent.
    """
    source = load(data, sheet, header)
    if any(all(isinstance(name, int) for name in names) for names in (source.names, columns)):
        own = dict(zip(columns, matching_names(source.names, columns), strict=True))
        wanted = [own[name] for name in schema.names]
    else:
        present = set(source.names)
        # A column that is another of the model's by name does not stand in for a missing one.
        spare = tuple(present.difference(columns)) or source.names
        wanted = [n if n in present else find_column(n, spare, "the model") for n in schema.names]
    table = source.table(without=set(source.names).difference(wanted))
    table = table.take_columns([table.positions[name] for name in wanted])
    renamed = dict(zip(wanted, schema.names, strict=True))
    as_read = Schema(
        tuple(wanted),
        {own: schema.levels[name] for own, name in renamed.items() if name in schema.levels},
        frozenset(own for own, name in renamed.items() if name in schema.dates),
    )
    return replace(
        conform(table, as_read), names=schema.names, levels=schema.levels, dates=schema.dates
    )
