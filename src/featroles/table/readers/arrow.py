"""Parquet files and folders, left on disk when they are large; and Feather files."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.errors import InputError
from featroles.findings import Finding, Name
from featroles.table import limits
from featroles.table.columns import Column, Origin, type_column
from featroles.table.source import Source, arrow_frame
from featroles.table.table import BLOCK_CELLS, Table

# A table of more cells (200 MB as float64) stays on disk.
MAX_LOADED_CELLS = 25_000_000


@dataclass(frozen=True)
class ParquetStore:
    """Columns read from Parquet files each time that they are asked for."""

    dataset: Any
    fields: Sequence[str]
    n_rows: int
    meanings: Mapping[str, tuple[Any, Floats]]
    """For each text column, its distinct cells and the number or code that each stands for."""

    def block(self, columns: Ints) -> Floats:
        return self._columns(self.dataset, columns, self.n_rows)

    def cells(self, columns: Ints, rows: Ints) -> Floats:
        """Reads only the row groups that hold the rows."""
        import pyarrow.dataset as ds

        whole = self.dataset
        groups = [group for part in whole.get_fragments() for group in part.split_by_row_group()]
        sizes = np.array([group.row_groups[0].num_rows for group in groups])
        ends = np.cumsum(sizes)
        homes = np.searchsorted(ends, rows, side="right")
        needed, places = np.unique(homes, return_inverse=True)
        part = ds.FileSystemDataset(
            [groups[i] for i in needed], whole.schema, whole.format, whole.filesystem
        )
        rows = rows - ends[homes] + np.cumsum(sizes[needed])[places]
        n_read = int(sizes[needed].sum())
        out = np.empty((len(columns), len(rows)))
        width = max(1, BLOCK_CELLS // max(n_read, 1))
        for start in range(0, len(columns), width):
            span = slice(start, start + width)
            out[span] = self._columns(part, columns[span], n_read)[:, rows]
        return out

    def _columns(self, dataset: Any, columns: Ints, n_rows: int) -> Floats:
        fields = [self.fields[j] for j in columns.tolist()]
        out = np.empty((len(fields), n_rows))
        read = _read(dataset, list(dict.fromkeys(fields)))
        for row, field in zip(out, fields, strict=True):
            row[:] = self._decode(field, read[field])
        return out

    def _decode(self, field: str, cells: Any) -> Any:
        import pyarrow as pa

        if field in self.meanings:
            distinct, values = self.meanings[field]
            return values[_places(cells, distinct)]
        if pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type):
            return type_column(field, cells.to_numpy(), Origin()).values
        return _typed(field, cells).values


def read_feather(path: Path) -> Source:
    from pyarrow import feather

    table = feather.read_table(path)
    return Source([arrow_frame(table.select(_fields(table.schema)))])


def read_parquet(path: Path) -> Source:
    """Read one file, or a folder of them whose subfolders may be named ``column=value``."""
    import pyarrow as pa
    import pyarrow.dataset as ds

    files = [path] if path.is_file() else _parquet_files(path)
    options = {"format": "parquet", "partitioning": "hive", "partition_base_dir": str(path)}
    dataset = ds.dataset([str(file) for file in files], **options)
    if len(files) > 1:
        # Otherwise the first file alone would decide which columns exist, and their types.
        schemas = [dataset.schema, *(part.physical_schema for part in dataset.get_fragments())]
        schema = pa.unify_schemas(schemas, promote_options="permissive")
        dataset = ds.dataset([str(file) for file in files], schema=schema, **options)
    # Asking each file keeps its footer in memory for the scans to come.
    n_rows = sum(part.metadata.num_rows for part in dataset.get_fragments())
    fields = _fields(dataset.schema)
    limits.check_shape(n_rows, len(fields))
    if n_rows * len(fields) <= MAX_LOADED_CELLS:
        return Source([arrow_frame(dataset.to_table(columns=fields))])
    return Source([_table_on_disk(dataset, fields, n_rows)], Origin(is_file=True))


def _parquet_files(folder: Path) -> list[Path]:
    files = [
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in (".parquet", ".pq")
        and file.is_file()
        and not any(part[0] in "._" for part in file.relative_to(folder).parts)
    ]
    if not files:
        raise InputError("It is a folder with no .parquet file in it. Name a file.")
    # part.2 comes before part.10, so that rows keep their order.
    return sorted(files, key=lambda f: re.sub(r"\d+", lambda m: m[0].zfill(20), str(f)))


def _fields(schema: Any) -> list[str]:
    return [name for name in schema.names if not re.fullmatch(r"__index_level_\d+__", name)]


def _read(dataset: Any, fields: list[str]) -> Any:
    return dataset.to_table(columns=fields, use_threads=False, batch_size=2**20)


def _typed(field: str, cells: Any) -> Column:
    return type_column(field, cells.to_pandas(date_as_object=False).array, Origin())


def _places(cells: Any, distinct: Any) -> Ints:
    import pyarrow.compute as pc

    return pc.index_in(cells.cast(distinct.type), distinct).to_numpy()


def _table_on_disk(dataset: Any, fields: list[str], n_rows: int) -> Table:
    """Read each text column once, to learn its levels, and keep none of its rows."""
    import pyarrow as pa

    meanings, levels = {}, dict[Name, tuple[str, ...]]()
    dates: set[Name] = set()
    findings: list[Finding] = []
    for field in fields:
        kind = dataset.schema.field(field).type
        if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
            dates.add(field)
        elif not (pa.types.is_floating(kind) or pa.types.is_integer(kind)):
            cells = _read(dataset, [field])[field]
            column = _typed(field, cells)
            plain = cells.cast(kind.value_type) if pa.types.is_dictionary(kind) else cells
            distinct = plain.unique()
            values = np.empty(len(distinct))
            values[_places(plain, distinct)] = column.values
            meanings[field] = (distinct, values)
            findings += column.findings
            if column.levels:
                levels[field] = column.levels
            if column.is_date:
                dates.add(field)
    store = ParquetStore(dataset, fields, n_rows, meanings)
    sources = np.arange(len(fields))
    return Table(store, tuple(fields), sources, levels, frozenset(dates), None, tuple(findings))
