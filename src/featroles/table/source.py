"""Input that is loaded but not yet typed, so that the target can be taken out first."""

import sys
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
lazy import pyarrow as pa
lazy from scipy.sparse import csc_array

from featroles.arrays import Ints
from featroles.errors import InputError
from featroles.findings import Finding, Name
from featroles.table import limits
from featroles.table.columns import Column, Origin, type_column
from featroles.table.stores import ColumnStore, DenseStore, SparseStore, dense_store
from featroles.table.table import Table, join

# From this many columns of one dtype, taking them out together beats one at a time.
_MANY = 200


@dataclass(frozen=True)
class Source:
    """Frames and tables side by side. A file of R or MATLAB variables has several parts."""

    parts: Sequence[pd.DataFrame | Table]
    origin: Origin = field(default_factory=Origin)
    findings: tuple[Finding, ...] = ()

    def __post_init__(self) -> None:
        limits.check_shape(self.n_rows, len(self.names))
        if len(set(self.names)) < len(self.names):
            repeated = [name for name, count in Counter(self.names).items() if count > 1]
            raise InputError(
                f"Column names are repeated: {', '.join(map(repr, repeated[:5]))}. "
                "Give each column a name of its own."
            )

    @cached_property
    def _part_names(self) -> list[tuple[Name, ...]]:
        return [
            part.names if isinstance(part, Table) else column_names(part.columns.tolist())
            for part in self.parts
        ]

    @cached_property
    def names(self) -> tuple[Name, ...]:
        return sum(self._part_names, ())

    @property
    def n_rows(self) -> int:
        first = self.parts[0]
        return first.n_rows if isinstance(first, Table) else len(first)

    def column(self, name: Name) -> Column:
        part, names = next(
            pair for pair in zip(self.parts, self._part_names, strict=True) if name in pair[1]
        )
        j = names.index(name)
        if not isinstance(part, Table):
            return type_column(name, part.iloc[:, j].array, self.origin)
        values, levels = part.column(j), part.levels.get(name)
        if isinstance(part.store, DenseStore | SparseStore):
            values = values.astype(part.store.matrix.dtype)
        return Column(values, levels, levels, name in part.dates)

    def table(self, without: Collection[Name] = ()) -> Table:
        tables = []
        for part, names in zip(self.parts, self._part_names, strict=True):
            kept = np.arange(len(names))
            if without:
                kept = np.flatnonzero([name not in without for name in names])
            if isinstance(part, Table):
                tables.append(part if len(kept) == len(names) else part.take_columns(kept))
            else:
                tables.append(_frame_table(part, names, kept, self.origin))
        table = join([table for table in tables if table.n_columns] or tables[:1])
        return replace(table, findings=self.findings + table.findings) if self.findings else table


def column_names(labels: Sequence[Any]) -> tuple[Name, ...]:
    return tuple(
        name
        if type(name) in (str, int)
        else int(name)
        if isinstance(name, np.integer)
        else str(name)
        for name in labels
    )


def is_sparse(data: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(data)


def from_memory(data: Any) -> Source:
    """Wrap a table, frame, array, sparse matrix, mapping of columns or list of rows."""
    if isinstance(data, Table | pd.DataFrame):
        return Source([data])
    if isinstance(data, pd.Series):
        return Source([data.to_frame()])
    if is_sparse(data):
        return Source([matrix_part(data)])
    if hasattr(data, "collect") and hasattr(data, "collect_schema"):
        data = data.collect()
    try:
        if hasattr(data, "__arrow_c_stream__"):
            return Source([arrow_frame(data.to_arrow() if hasattr(data, "to_arrow") else data)])
        if isinstance(data, Mapping) or _is_records(data):
            return Source([pd.DataFrame(data)])
        matrix = as_array(data)
    except InputError:
        raise
    except (ValueError, TypeError) as error:
        raise InputError(
            f"The data is not a table ({error}). Give every column the same length."
        ) from None
    return Source([matrix_part(matrix)])


def arrow_frame(table: Any) -> pd.DataFrame:
    return pa.table(table).to_pandas(date_as_object=False, ignore_metadata=True)


def _is_records(data: Any) -> bool:
    if isinstance(data, np.ndarray):
        return data.dtype.names is not None
    return isinstance(data, list | tuple) and len(data) > 0 and isinstance(data[0], Mapping)


def as_array(data: Any) -> Any:
    if isinstance(data, np.ma.MaskedArray):
        return np.ma.filled(data.astype(float if data.dtype.kind in "biuf" else object), np.nan)
    matrix = np.asarray(data)
    if matrix.dtype.kind in "US" and not isinstance(data, np.ndarray):
        # NumPy would turn the numbers beside the text into text.
        return np.array(data, dtype=object)
    return matrix


def matrix_part(matrix: Any, names: Sequence[Name] | None = None) -> pd.DataFrame | Table:
    """A dense or sparse matrix, without a copy if it holds real numbers."""
    if matrix.ndim != 2:
        raise InputError(
            f"The data must be a table of rows and columns, but its shape is {matrix.shape}. "
            "Reshape your data to 2 dimensions, or pass a DataFrame or a file's path."
        )
    limits.check_shape(*matrix.shape)
    names = tuple(range(matrix.shape[1]) if names is None else names)
    if is_sparse(matrix):
        return _sparse_table(matrix, names)
    if matrix.dtype.kind not in "biuf":
        return pd.DataFrame(matrix, columns=list(names))
    if not matrix.dtype.isnative:
        matrix = matrix.astype(matrix.dtype.newbyteorder("="))
    limits.check_finite(matrix, names)
    return Table(dense_store(matrix), names, np.arange(len(names)))


def _sparse_table(matrix: Any, names: tuple[Name, ...]) -> Table:
    if matrix.dtype.kind not in "biuf":
        raise InputError("Complex data not supported. Split it into real and imaginary parts.")
    matrix = csc_array(matrix)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    if matrix.dtype.kind == "f" and (found := limits.first_too_large(matrix.data)) is not None:
        j = int(np.searchsorted(matrix.indptr, found, side="right")) - 1
        raise limits.too_large(names[j], matrix.data[found])
    return Table(SparseStore(matrix), names, np.arange(len(names)))


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf" and dtype.isnative


def _is_sparse_number(dtype: Any) -> bool:
    return isinstance(dtype, pd.SparseDtype) and dtype.kind in "biuf" and dtype.fill_value == 0


def _frame_table(frame: pd.DataFrame, names: tuple[Name, ...], kept: Ints, origin: Origin) -> Table:
    dtypes = frame.dtypes.tolist()
    kept_names = tuple(names[j] for j in kept.tolist())
    first = dtypes[kept[0]] if len(kept) else None
    is_uniform = _is_plain(first) or _is_sparse_number(first)
    if is_uniform and all(dtypes[j] is first or dtypes[j] == first for j in kept.tolist()):
        if not _is_plain(first):
            return _sparse_table(frame.iloc[:, kept].sparse.to_coo(), kept_names)
        if dtypes.count(first) == len(dtypes):
            # The whole frame is one block, which a selection of its columns might not be.
            matrix, matrix_names, sources = frame.to_numpy(), names, kept
        else:
            matrix, matrix_names = frame.iloc[:, kept].to_numpy(), kept_names
            sources = np.arange(len(kept))
        limits.check_finite(matrix, matrix_names)
        return Table(dense_store(matrix), kept_names, sources)

    arrays = _plain_arrays(frame, names, dtypes, kept) if len(kept) >= _MANY else {}
    rest = [j for j in kept.tolist() if j not in arrays]
    labels = frame.columns.tolist()
    columns = {j: type_column(names[j], frame[labels[j]].array, origin) for j in rest}
    arrays.update({j: column.values for j, column in columns.items()})
    return Table(
        ColumnStore([arrays[j] for j in kept.tolist()], len(frame)),
        kept_names,
        np.arange(len(kept)),
        {names[j]: column.levels for j, column in columns.items() if column.levels},
        frozenset(names[j] for j, column in columns.items() if column.is_date),
        findings=tuple(finding for column in columns.values() for finding in column.findings),
    )


def _plain_arrays(
    frame: pd.DataFrame, names: tuple[Name, ...], dtypes: list[Any], kept: Ints
) -> dict[int, Any]:
    """The columns of each numeric dtype that many columns share, by position."""
    by_dtype: dict[Any, list[int]] = {}
    for j in kept.tolist():
        if _is_plain(dtypes[j]):
            by_dtype.setdefault(dtypes[j], []).append(j)
    arrays: dict[int, Any] = {}
    for positions in by_dtype.values():
        if len(positions) >= _MANY:
            matrix = frame.iloc[:, positions].to_numpy()
            limits.check_finite(matrix, [names[j] for j in positions])
            arrays.update(zip(positions, matrix.T, strict=True))
    return arrays
