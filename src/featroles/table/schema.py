"""The columns that a model was fitted on, and new data brought into line with them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featroles.arrays import Floats
from featroles.errors import InputError
from featroles.findings import Name
from featroles.table.dates import parse_dates
from featroles.table.labels import TRUTH, fold, label
from featroles.table.names import find_column
from featroles.table.numbers import NUMBER_GAPS, parse_numbers
from featroles.table.prepare import load
from featroles.table.stores import ColumnStore
from featroles.table.table import Table, join


@dataclass(frozen=True)
class Schema:
    """A table's column names and types, without its rows."""

    names: tuple[Name, ...]
    levels: Mapping[Name, tuple[str, ...]]
    dates: frozenset[Name]

    @classmethod
    def of(cls, table: Table) -> Schema:
        names = table.positions
        levels = {name: found for name, found in table.levels.items() if name in names}
        return cls(table.names, levels, frozenset(name for name in table.dates if name in names))

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, in which positions stay numbers."""
        return {
            "names": list(self.names),
            "levels": [[name, list(levels)] for name, levels in self.levels.items()],
            "dates": [name for name in self.names if name in self.dates],
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Schema:
        levels = {name: tuple(found) for name, found in saved["levels"]}
        return cls(tuple(saved["names"]), levels, frozenset(saved["dates"]))


def conform(
    data: Any, schema: Schema, *, sheet: str | int | None = None, header: bool | None = None
) -> Table:
    """`data` with the schema's columns, in its order and with its codes.

    Columns are matched by name and others are ignored. If only one side has names, they are matched
    by position and must be as many. A category that the schema lacks becomes a gap.
    """
    source = load(data, sheet, header)
    if source.names == schema.names:
        table = source.table()
    else:
        wanted = matching_names(source.names, schema.names)
        table = source.table(without=set(source.names) - set(wanted))
        table = table.take_columns([table.positions[name] for name in wanted])
    if not (table.levels or schema.levels or table.dates or schema.dates):
        return replace(table, names=schema.names)

    guessed = {f.columns[0] for f in table.findings if f.kind == "assumed-format"} & table.dates
    recoded: dict[int, Floats] = {}
    for j, (own, name) in enumerate(zip(table.names, schema.names, strict=True)):
        if own in guessed:
            raise InputError(
                f"The dates in {own!r} do not show whether the day or the month comes first. "
                "Write them year first, like 2024-01-31."
            )
        has, needs = table.levels.get(own), schema.levels.get(name)
        if has != needs:
            recoded[j] = _recode(name, table.column(j), has, needs, name in schema.dates)
        elif (own in table.dates) != (name in schema.dates) and not np.isnan(table.column(j)).all():
            raise _changed_type(name, "dates" if name in schema.dates else "numbers")
    if recoded:
        table = _with_columns(table, recoded)
    return replace(table, names=schema.names, levels=schema.levels, dates=schema.dates)


def matching_names(present: tuple[Name, ...], needed: tuple[Name, ...]) -> list[Name]:
    """For each needed column, the present one that stands for it."""
    known = set(present)
    if known.issuperset(needed):
        return list(needed)
    if any(all(isinstance(name, int) for name in names) for names in (present, needed)):
        if len(present) != len(needed):
            raise InputError(
                f"X has {len(present)} features, but the model is expecting {len(needed)} features "
                "as input. Give the columns that it was fitted on, in the same order."
            )
        return list(present)
    return [name if name in known else find_column(name, present, "the model") for name in needed]


def _changed_type(name: Name, expected: str) -> InputError:
    return InputError(
        f"Column {name!r} held {expected} when the model was fitted, and now it does not. "
        "Write it as it was written then."
    )


def _recode(
    name: Name,
    values: Floats,
    has: Sequence[str] | None,
    needs: Sequence[str] | None,
    is_date: bool,
) -> Floats:
    filled = ~np.isnan(values)
    distinct, codes = np.unique(values[filled], return_inverse=True)
    texts = [label(value) if has is None else has[int(value)] for value in distinct.tolist()]
    if needs is not None:
        meanings = _codes_among(texts, needs)
    elif is_date:
        meanings = parse_dates(name, texts)[0]
    elif all(fold(text) in TRUTH for text in texts):
        meanings = np.array([TRUTH[fold(text)] for text in texts], dtype=np.float64)
    else:
        meanings = parse_numbers(texts, np.bincount(codes))[0]
    if needs is None and np.isnan(meanings).all() and {t.lower() for t in texts} - NUMBER_GAPS:
        raise _changed_type(name, "dates" if is_date else "numbers")
    values[filled] = meanings[codes]
    return values


def _codes_among(texts: Sequence[str], levels: Sequence[str]) -> Floats:
    """Each text's position among the levels: as written, or else by what it means."""
    exact = {level: code for code, level in enumerate(levels)}
    if all(text in exact for text in texts):
        return np.array([exact[text] for text in texts], dtype=np.float64)
    is_boolean = all(fold(level) in TRUTH for level in levels)
    is_caseless = len(set(map(fold, levels))) == len(levels)

    def meanings(labels: Sequence[str]) -> list[Any]:
        if is_boolean:
            return [TRUTH.get(fold(text), text) for text in labels]
        numbers = parse_numbers(labels, np.ones(len(labels), np.intp))[0].tolist()
        return [
            (fold(text) if len(text) > 2 or is_caseless else text) if np.isnan(number) else number
            for text, number in zip(labels, numbers, strict=True)
        ]

    loose = {meaning: code for code, meaning in enumerate(meanings(levels))}
    pairs = zip(texts, meanings(texts), strict=True)
    return np.array([exact.get(text, loose.get(key, np.nan)) for text, key in pairs], np.float64)


def _with_columns(table: Table, columns: Mapping[int, Floats]) -> Table:
    """The table with other values in some columns."""
    arrays = list(columns.values())
    if table.rows is not None:
        arrays = [np.full(table.store.n_rows, np.nan) for _ in arrays]
        for array, values in zip(arrays, columns.values(), strict=True):
            array[table.rows] = values
    names = tuple(table.names[j] for j in columns)
    patch = Table(ColumnStore(arrays, table.store.n_rows), names, np.arange(len(names)))
    positions = np.arange(table.n_columns)
    positions[list(columns)] = table.n_columns + np.arange(len(names))
    return join([table, patch]).take_columns(positions)
