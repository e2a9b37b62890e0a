"""The typed table that every layer above works on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from featroles.arrays import Floats, Ints, Positions
from featroles.findings import Finding, Name
from featroles.table.stores import BLOCK_CELLS, JoinedStore, Store


@dataclass(frozen=True)
class Table:
    """Named columns over a store. Taking rows or columns makes a view and copies no data.

    A categorical column holds codes 0, 1, ... into its entry of `levels`, which is sorted. A date
    column holds days since 1970. Any other column is numeric. NaN is a gap in all of them.
    """

    store: Store
    names: tuple[Name, ...]
    sources: Ints
    """Each column's position in the store."""
    levels: Mapping[Name, tuple[str, ...]] = field(default_factory=dict)
    dates: frozenset[Name] = frozenset()
    rows: Ints | None = None
    """The store's rows that are in this table; `None` for all."""
    findings: tuple[Finding, ...] = ()
    """What was noticed while the table was read."""

    @property
    def n_rows(self) -> int:
        return self.store.n_rows if self.rows is None else len(self.rows)

    @property
    def n_columns(self) -> int:
        return len(self.names)

    @cached_property
    def positions(self) -> dict[Name, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    def block(self, columns: Positions) -> Floats:
        """A new float64 array of shape (len(columns), n_rows)."""
        values = self.store.block(self.sources[np.asarray(columns, dtype=np.intp)])
        return values if self.rows is None else values.take(self.rows, axis=1)

    def cells(self, columns: Positions, rows: Ints) -> Floats:
        """Like `block`, for a few rows and at their cost."""
        sources = self.sources[np.asarray(columns, dtype=np.intp)]
        return self.store.cells(sources, rows if self.rows is None else self.rows[rows])

    def column(self, j: int) -> Floats:
        return self.block([j])[0]

    def spans(self) -> Iterator[Ints]:
        """All column positions, in runs whose blocks fit the work area."""
        width = max(1, BLOCK_CELLS // max(self.store.n_rows, 1))
        for start in range(0, self.n_columns, width):
            yield np.arange(start, min(start + width, self.n_columns))

    def take_columns(self, columns: Positions) -> Table:
        columns = np.asarray(columns, dtype=np.intp)
        names = tuple(map(self.names.__getitem__, columns.tolist()))
        return replace(self, names=names, sources=self.sources[columns])

    def take_rows(self, rows: Ints) -> Table:
        return replace(self, rows=rows if self.rows is None else self.rows[rows])

    def in_name_order(self) -> Table:
        """The columns sorted by name, so that ties broken by position are broken by name."""
        names = self.names
        is_mixed = len(set(map(type, names))) > 1
        keys: Sequence[Any] = [(isinstance(n, str), n) for n in names] if is_mixed else names
        return self.take_columns(sorted(range(len(names)), key=keys.__getitem__))


def join(tables: Sequence[Table]) -> Table:
    """Tables with the same rows, side by side."""
    if len(tables) == 1:
        return tables[0]
    owners = np.repeat(np.arange(len(tables)), [table.n_columns for table in tables])
    sources = np.concatenate([table.sources for table in tables])
    return Table(
        JoinedStore([table.store for table in tables], owners, sources),
        tuple(name for table in tables for name in table.names),
        np.arange(len(owners)),
        {name: levels for table in tables for name, levels in table.levels.items()},
        frozenset().union(*(table.dates for table in tables)),
        tables[0].rows,
        tuple(finding for table in tables for finding in table.findings),
    )
