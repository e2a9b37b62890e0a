"""Files of named variables (R, MATLAB, NumPy), whose matrices and vectors form one table."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
lazy import rdata
lazy from scipy.io import loadmat, whosmat
lazy from scipy.sparse import csc_array, load_npz

from featroles.errors import InputError
from featroles.findings import Finding
from featroles.table import limits
from featroles.table.source import Source, as_array, from_memory, is_sparse, matrix_part
from featroles.table.table import Table


def read_npy(path: Path) -> Source:
    """Map the file into memory: the system reads, and forgets, pages as they are needed."""
    array = np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    return from_memory(array[:, None] if array.ndim == 1 and not array.dtype.names else array)


def read_npz(path: Path, chosen: str | int | None) -> Source:
    with np.load(path, allow_pickle=False) as archive:
        if {"format", "shape", "data"} <= set(archive):
            return from_memory(load_npz(path))
        return _assemble(dict(archive), chosen)


def read_matlab(path: Path, chosen: str | int | None) -> Source:
    try:
        dense = [shape for _, shape, kind in whosmat(path) if kind != "sparse"]
    except NotImplementedError:
        raise InputError("It is a MATLAB 7.3 file. Save it again with the -v7 option.") from None
    limits.check_unpacked(sum(map(math.prod, dense)), path.stat().st_size)
    found = loadmat(path, simplify_cells=True)
    return _assemble({k: v for k, v in found.items() if not k.startswith("__")}, chosen)


def read_r(path: Path, suffix: str, chosen: str | int | None) -> Source:
    parsed = rdata.parser.parse_file(path, extension=".rds" if suffix == ".rds" else ".rda")
    entry, types = parsed.object, rdata.parser.RObjectType
    # A saved workspace often holds functions, which rdata cannot always convert.
    while entry.info.type == types.LIST:
        value, rest = entry.value
        if value.info.type == types.CLO:
            entry.value = (entry.tag, rest)
        entry = rest
    found: Any = rdata.conversion.convert(
        parsed,
        constructor_dict={
            **rdata.conversion.DEFAULT_CLASS_MAP,
            "Date": lambda days, _: pd.to_datetime(as_array(days), unit="D"),
            "POSIXct": lambda seconds, _: pd.to_datetime(as_array(seconds), unit="s"),
        },
        default_encoding="utf-8",
    )
    return _assemble(found if isinstance(found, Mapping) else {"X": found}, chosen)


def _flatten(variables: Mapping[Any, Any], chosen: str | None) -> Iterator[tuple[str, Any]]:
    """Each array under its own name, from inside lists and structs too."""
    for key, value in variables.items():
        wanted = None if str(key) == chosen else chosen
        if isinstance(value, SimpleNamespace) and "dgCMatrix" in getattr(value, "class", ()):
            value = _r_sparse(value)
        if isinstance(value, Mapping):
            yield from _flatten(value, wanted)
        elif wanted is None and len(getattr(value, "shape", ())) in (1, 2) and min(value.shape):
            yield str(key), value


def _r_sparse(slots: Any) -> Any:
    matrix = csc_array((slots.x, slots.i, slots.p), shape=tuple(slots.Dim))
    matrix.column_names = slots.Dimnames[1]
    return matrix


def _assemble(variables: Mapping[Any, Any], chosen: str | int | None) -> Source:
    """The largest variable, beside all others with as many rows."""
    arrays = list(_flatten(variables, None if chosen is None else str(chosen)))
    if not arrays:
        if chosen is None:
            raise InputError("It holds no data frame, matrix or vector. Save the table as one.")
        listed = ", ".join(repr(str(key)) for key in variables)
        raise InputError(f"It has no table called {chosen!r}. Its variables are {listed}.")
    main_name, main = max(arrays, key=lambda pair: math.prod(pair[1].shape))
    if chosen is not None and len(arrays) == 1:
        # A chosen matrix still needs the vector that holds its target.
        vectors = [pair for pair in _flatten(variables, None) if pair[1].ndim == 1]
        arrays += [pair for pair in vectors if pair[1] is not main]
    lengths = {len(value) for _, value in arrays if value.ndim == 1 and not _is_names(value)}
    findings = []
    if main.ndim == 2 and main.shape[0] not in lengths and main.shape[1] in lengths:
        message = f"{main_name!r} has one column for each sample, so it was transposed."
        findings.append(Finding("transposed", [], message))
        turned = main.T
        arrays = [(name, turned if value is main else value) for name, value in arrays]
        main = turned
    n_rows = main.shape[0]
    # A second data frame is another table (a test set, say) rather than more columns.
    used = [
        (name, value)
        for name, value in arrays
        if value is main
        or (
            value.shape[0] == n_rows
            and not (isinstance(value, pd.DataFrame) and value.shape[1] > 1)
        )
    ]
    if chosen is None and len(used) < len(arrays):
        unused = [repr(name) for name, value in arrays if not any(value is v for _, v in used)]
        message = (
            f"{main_name!r} was read, and not {', '.join(unused[:5])}. "
            "The sheet option picks another variable."
        )
        findings.append(Finding("sheet", [], message))
    return Source([_part(name, value) for name, value in used], findings=tuple(findings))


def _is_names(vector: Any) -> bool:
    """Whether a vector labels the columns of a matrix, rather than describing samples."""
    return vector.dtype.kind in "OUS" and len({str(cell) for cell in vector}) == len(vector)


def _part(name: str, value: Any) -> pd.DataFrame | Table:
    if isinstance(value, pd.DataFrame):
        return value
    if isinstance(value, pd.Series | pd.Index):
        value = value.array
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return pd.DataFrame({name: value})
    matrix = value if is_sparse(value) else as_array(value)
    if matrix.ndim == 1:
        return pd.DataFrame({name: matrix})
    own_names = getattr(value, "column_names", None)
    # R's dense matrices with column names arrive as xarray's arrays.
    if not is_sparse(value) and hasattr(value, "coords") and value.dims[1] in value.coords:
        own_names = value.coords[value.dims[1]].values
    if own_names is not None:
        return matrix_part(matrix, [str(own) for own in own_names])
    limits.check_shape(*matrix.shape)
    width = matrix.shape[1]
    return matrix_part(matrix, [f"{name}{j + 1}" for j in range(width)] if width > 1 else [name])
