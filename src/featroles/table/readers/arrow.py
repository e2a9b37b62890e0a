"""Parquet files and folders, unpacked on disk when they are large; and Feather files."""

import re
from pathlib import Path
from typing import Any

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.dataset as ds
lazy from pyarrow import feather
lazy from pyarrow.parquet import ParquetFile

from featroles.arrays import Floats
from featroles.errors import InputError
from featroles.findings import Finding, Name
from featroles.table import limits
from featroles.table.columns import Origin, type_column
from featroles.table.mapped import release, scratch_array
from featroles.table.source import Source, arrow_frame
from featroles.table.stores import BLOCK_CELLS, MAX_LOADED_CELLS, MappedStore
from featroles.table.table import Table

# The reader needs some 20 kB for each column that it has open.
_MOST_FIELDS = 1000
_FIT_FLOAT32 = {"bool", "int8", "uint8", "int16", "uint16", "halffloat", "float"}


def read_feather(path: Path) -> Source:
    table = feather.read_table(path)
    return Source([arrow_frame(table.select(_fields(table.schema)))])


def read_parquet(path: Path) -> Source:
    """Read one file, or a folder of them whose subfolders may be named ``column=value``."""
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


def _table_on_disk(dataset: Any, fields: list[str], n_rows: int) -> Table:
    """Decode a block of columns at a time into a temporary file.

    An analysis goes over the table a dozen times, and Parquet would be decoded anew for each.
    """
    types = dict(zip(dataset.schema.names, dataset.schema.types, strict=True))
    fits_float32 = {str(types[field]) for field in fields} <= _FIT_FLOAT32
    lines = scratch_array((len(fields), n_rows), np.float32 if fits_float32 else np.float64)
    numbers = {f for f in fields if pa.types.is_floating(types[f]) or pa.types.is_integer(types[f])}
    # The rest may be a folder's name, or be missing from a file, which the dataset sees to.
    for part in dataset.get_fragments():
        numbers.intersection_update(part.physical_schema.names)
    _copy_numbers(dataset, {f: j for j, f in enumerate(fields) if f in numbers}, lines)

    levels: dict[Name, tuple[str, ...]] = {}
    dates: set[Name] = set()
    findings: list[Finding] = []
    for span in _spans([j for j, field in enumerate(fields) if field not in numbers], n_rows):
        block = dataset.to_table(columns=[fields[j] for j in span], use_threads=False)
        for j, cells in zip(span, block.columns, strict=True):
            column = type_column(fields[j], cells.to_pandas(date_as_object=False).array, Origin())
            lines[j] = column.values
            findings += column.findings
            if column.levels:
                levels[fields[j]] = column.levels
            if column.is_date:
                dates.add(fields[j])
        release(lines)
    store, sources = MappedStore(lines.T, lines), np.arange(len(fields))
    return Table(store, tuple(fields), sources, levels, frozenset(dates), None, tuple(findings))


def _copy_numbers(dataset: Any, places: dict[str, int], lines: Floats) -> None:
    """File by file, since each call of the dataset's own reader pays for all its columns."""
    top = 0
    for part in dataset.get_fragments():
        rows = slice(top, top := top + part.metadata.num_rows)
        with ParquetFile(part.path, metadata=part.metadata) as file:
            # Mapped pages are large, so even a short piece of each line counts as a whole one.
            for span in _spans(list(places), lines.shape[1]):
                block = file.read(span, use_threads=False)
                for field in span:
                    values = type_column(field, block[field].to_numpy(), Origin()).values
                    lines[places[field], rows] = values
                release(lines)


def _spans(columns: list[Any], n_rows: int) -> list[list[Any]]:
    width = min(max(1, BLOCK_CELLS // n_rows), _MOST_FIELDS)
    return [columns[start : start + width] for start in range(0, len(columns), width)]
