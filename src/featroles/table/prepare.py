"""The one door for input: any table or file becomes a `Table`, or with its target a `Dataset`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from featroles.arrays import Floats, Ints
from featroles.errors import InputError
from featroles.findings import Finding, Name
from featroles.table.columns import Column, Origin, type_column
from featroles.table.dataset import Dataset
from featroles.table.names import find_column, match_name
from featroles.table.source import Source, as_array, column_names, from_memory, is_sparse
from featroles.table.table import Table
from featroles.table.target import as_target, several_targets
lazy from featroles.table.readers.files import read_file

_REASONS = {
    "groups": "It labels the groups of rows.",
    "time": "It gives the rows' order in time.",
    "weights": "It holds the rows' weights.",
    "environment": "It labels the environments.",
}


def as_table(data: Any, *, sheet: str | int | None = None, header: bool | None = None) -> Table:
    """Type a path, a pandas, polars or Arrow table, a dense or sparse matrix, or a list of rows.

    Numeric arrays are wrapped, not copied. `sheet` picks a workbook's sheet (or a variable of an R,
    MATLAB or .npz file); `header` says whether the first row holds names, if it should not be
    judged from the cells.
    """
    if isinstance(data, Table):
        return data
    table = load(data, sheet, header).table()
    if table.n_rows == 0 or table.n_columns == 0:
        raise InputError(
            f"The table is empty: it has {table.n_rows} rows and {table.n_columns} columns. "
            "Check that the export or the filter that made it worked."
        )
    return table


def prepare(
    data: Any,
    target: Any,
    *,
    groups: Any = None,
    time: Any = None,
    weights: Any = None,
    environment: Any = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    min_rows: int = 10,
) -> Dataset:
    """Split a table into features, target and what is known about its rows.

    The target and the four row options are each a column's name, the values (matched to rows by
    position), or the path of a file with one column. Rows with no target or no weight are dropped.
    """
    if target is None:
        raise InputError("No target was given. Name the column to explain, or pass its values.")
    source = load(data, sheet, header)
    given = {"groups": groups, "time": time, "weights": weights, "environment": environment}
    name, is_named, column = _pick("target", target, source, data)
    taken = {name: ""} if is_named else {}
    extras = {}
    for role, value in given.items():
        if value is not None:
            extra_name, extra_is_named, extras[role] = _pick(role, value, source, data)
            if extra_is_named:
                if is_named and extra_name == name:
                    raise InputError(f"{name!r} is the target, so it cannot also be the {role}.")
                taken.setdefault(extra_name, _REASONS[role])
    while not is_named and name in source.names:
        name = f"{name} (target)"

    features = source.table(without=taken)
    if features.n_columns == 0:
        raise InputError(
            f"The table has no column beside the target {name!r}. Add the columns to judge; "
            "in a text file, separate them with commas, semicolons or tabs."
        )
    findings = [*features.findings, *column.findings]
    findings += [finding for extra in extras.values() for finding in extra.findings]
    rows, dropped = _usable_rows(name, column, extras.get("weights"))
    if rows is not None:
        features = features.take_rows(rows)
        column = replace(column, values=column.values[rows])
        extras = {role: replace(c, values=c.values[rows]) for role, c in extras.items()}
    if features.n_rows < max(min_rows, 1):
        raise InputError(
            f"Too few rows: {features.n_rows} sample(s) with a value of the target {name!r}, and "
            f"at least {max(min_rows, 1)} are needed. Add rows, or check that this is the target."
        )
    return Dataset(
        features,
        as_target(name, column, from_file=source.origin.is_file),
        groups=_codes(extras.get("groups")),
        time=_times(extras.get("time")),
        weights=None if weights is None else extras["weights"].values.astype(np.float64),
        environment=_codes(extras.get("environment")),
        set_aside=tuple(item for item in taken.items() if item[1]),
        findings=(*findings, *dropped),
        column_order=features.names
        if len(taken) == is_named
        else tuple(other for other in source.names if other != name),
    )


def load(data: Any, sheet: str | int | None = None, header: bool | None = None) -> Source:
    if isinstance(data, str | os.PathLike):
        return read_file(data, sheet=sheet, header=header)
    return from_memory(data)


def _pick(role: str, value: Any, source: Source, data: Any) -> tuple[Name, bool, Column]:
    """The name and the cells that an option stands for, and whether they are a column of `data`."""
    if isinstance(value, list | tuple) and 0 < len(value) != source.n_rows:
        parts = [part for part in value[:20] if isinstance(part, str)]
        if len(parts) == len(value) and all(part in source.names for part in parts):
            if len(parts) > 1:
                raise _not_one_column(role, f"names {len(parts)} columns")
            value = parts[0]
    name: Name = role
    if isinstance(value, str | int | np.integer):
        (wanted,) = column_names([value])
        found = match_name(wanted, source.names)
        if found is not None:
            return found, True, source.column(found)
        if isinstance(data, pd.DataFrame) and wanted in data.index.names:
            value = data.index.get_level_values(data.index.names.index(wanted))
        elif (value := _second_file(wanted, data)) is None:
            parts = str(wanted).split(",")
            if len(parts) > 1 and all(part.strip() in source.names for part in parts):
                raise _not_one_column(role, f"names {len(parts)} columns")
            find_column(wanted, source.names, f"the {role}")
    if isinstance(value, os.PathLike):
        second = load(value)
        if len(second.names) != 1:
            raise _not_one_column(role, f"file {Path(value).name} has {len(second.names)} columns")
        column = second.column(second.names[0])
        name = second.names[0] if isinstance(second.names[0], str) else role
    else:
        own_name = getattr(value, "name", None)
        name = own_name if isinstance(own_name, str) and own_name else role
        column = type_column(name, _vector(role, value), Origin())
    if len(column.values) != source.n_rows:
        raise InputError(
            f"The lengths differ: the table has {source.n_rows:,} rows but the {role} has "
            f"{len(column.values):,} values. Give one value for each row."
        )
    return name, False, column


def _second_file(wanted: Name, data: Any) -> Path | None:
    """The file that a name points at, from here or from the data's folder."""
    if isinstance(wanted, str) and isinstance(data, str | os.PathLike):
        for path in (Path(wanted), Path(data).parent / wanted):
            if os.path.isfile(path):
                return path
    return None


def _not_one_column(role: str, what: str) -> InputError:
    if role == "target":
        return several_targets(what)
    return InputError(f"The {role} option {what}. Combine them into one column.")


def _vector(role: str, value: Any) -> Any:
    """Values given directly, as a 1-D NumPy or pandas array."""
    if isinstance(value, pd.DataFrame) and value.shape[1] == 1:
        value = value.iloc[:, 0]
    elif not isinstance(value, pd.Series | pd.DataFrame) and hasattr(value, "to_pandas"):
        return _vector(role, value.to_pandas())
    if isinstance(value, pd.Series | pd.Index):
        return value.array
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return value
    if is_sparse(value) and min(value.shape) == 1:
        value = value.toarray()
    try:
        array = value if is_sparse(value) else as_array(value)
    except ValueError:
        raise _not_one_column(role, "has several values in a row") from None
    if array.dtype.names is not None:
        raise _not_one_column(role, f"has the fields {', '.join(array.dtype.names)}")
    if array.ndim == 0:
        raise InputError(f"The {role} must be a column's name or its values, not {value!r}.")
    if array.ndim > 1 and sum(size != 1 for size in array.shape) > 1:
        raise _not_one_column(role, f"has shape {array.shape}")
    array = array.reshape(-1)
    if array.dtype == object and len(array):
        if isinstance(array[0], list | tuple | set | np.ndarray):
            raise _not_one_column(role, "has several values in a row")
        return pd.Series(array, dtype=object).infer_objects().array
    return array


def _usable_rows(
    name: Name, target: Column, weights: Column | None
) -> tuple[Ints | None, list[Finding]]:
    """The rows with a target and a positive weight, or `None` if that is all of them."""
    usable = ~np.isnan(target.values)
    findings = []
    if count := len(usable) - np.count_nonzero(usable):
        message = f"{count:,} of {len(usable):,} rows have no value of {name!r} and are left out."
        findings.append(Finding("missing-target", [name], message))
    if weights is not None:
        amounts = weights.values
        if weights.levels is not None or not (amounts[usable] >= 0).all():
            raise InputError(
                "The weights must be numbers, none negative or missing. "
                "Give a weight of 0 to leave a row out."
            )
        if count := np.count_nonzero(usable & (amounts == 0)):
            usable &= amounts > 0
            if not usable.any():
                raise InputError("The weights are all zero. Give some rows a positive weight.")
            message = f"Rows of weight 0 ({count:,}) are left out."
            findings.append(Finding("zero-weight", [], message))
    return (np.flatnonzero(usable) if findings else None), findings


def _codes(column: Column | None) -> Ints | None:
    """Codes 0, 1, ... in the labels' order. Rows without a label share the last code."""
    return None if column is None else np.unique(column.values, return_inverse=True)[1]


def _times(column: Column | None) -> Floats | None:
    if column is None:
        return None
    values = column.values.astype(np.float64)
    if column.levels is not None:
        try:
            values = np.append(np.array(column.levels, dtype=np.float64), np.nan)[
                np.nan_to_num(values, nan=-1).astype(np.intp)
            ]
        except ValueError:
            raise InputError(
                f"The time column holds text such as {column.levels[0]!r}, which has no order in "
                "time. Use numbers, or dates like 2024-01-31."
            ) from None
    if count := np.count_nonzero(np.isnan(values)):
        raise InputError(f"The time is missing in {count:,} row(s). Fill it in or drop those rows.")
    return values
