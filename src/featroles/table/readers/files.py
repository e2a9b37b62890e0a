"""From a path to its reader."""

import bz2
import gzip
import lzma
import os
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from featroles.errors import InputError
from featroles.table import limits
from featroles.table.readers import arrow, delimited, variables, workbook
from featroles.table.source import Source

_UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_SIGNATURES = {b"\x1f\x8b": ".gz", b"BZh": ".bz2", b"\xfd7zXZ": ".xz"}
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_R_FILES = (".rdata", ".rda", ".rds")
_UNSUPPORTED = (
    ".json",
    ".jsonl",
    ".pkl",
    ".pickle",
    ".joblib",
    ".h5",
    ".hdf5",
    ".html",
    ".xml",
    ".sav",
    ".dta",
    ".sas7bdat",
    ".arff",
    ".pdf",
    ".zst",
    ".7z",
    ".tar",
    ".tgz",
)


def read_file(
    location: str | os.PathLike[str], *, sheet: str | int | None = None, header: bool | None = None
) -> Source:
    """Read a file by its extension, a folder as Parquet, or "-" as standard input."""
    is_stdin = os.fspath(location) == "-"
    shown = "standard input" if is_stdin else os.fspath(location)
    try:
        with ExitStack() as stack:
            # Readers warn of things that are reported as findings or do not matter here.
            stack.enter_context(warnings.catch_warnings(action="ignore"))
            path = Path(location).expanduser()
            if is_stdin:
                path = stack.enter_context(_spooled(sys.stdin.buffer, None))
            elif path.is_dir():
                return arrow.read_parquet(path)
            elif not path.exists():
                raise InputError("There is no such file. Check the path.")
            elif not path.is_file():
                path = stack.enter_context(_spooled(stack.enter_context(path.open("rb")), None))
            path, suffix = _unpacked(path, stack)
            return _read(path, suffix, sheet, header)
    except InputError as error:
        raise InputError(f"Cannot read {shown}. {error}") from None
    except OSError as error:
        cause = error.strerror or f"{error}. Check that it is complete"
        raise InputError(f"Cannot read {shown}. {cause}.") from error
    except Exception as error:
        # Each library has its own exceptions for a damaged file, and few document them.
        raise InputError(
            f"Cannot read {shown}: {str(error).strip()[:200] or type(error).__name__}. Check that "
            "the file is complete and that its extension matches its format."
        ) from error


def _read(path: Path, suffix: str, sheet: str | int | None, header: bool | None) -> Source:
    if path.stat().st_size == 0:
        raise InputError("It is empty. Check that the export that made it worked.")
    if suffix in (".parquet", ".pq"):
        return arrow.read_parquet(path)
    if suffix == ".npy":
        return variables.read_npy(path)
    limits.check_unpacked(path.stat().st_size, path.stat().st_size)
    if zipfile.is_zipfile(path) and suffix in (*_WORKBOOKS, ".npz"):
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_unpacked(unpacked, path.stat().st_size)
    if suffix in _WORKBOOKS:
        return workbook.read_workbook(path, sheet, header)
    if suffix in _R_FILES:
        return variables.read_r(path, suffix, sheet)
    if suffix == ".mat":
        return variables.read_matlab(path, sheet)
    if suffix == ".npz":
        return variables.read_npz(path, sheet)
    if suffix in (".feather", ".arrow"):
        return arrow.read_feather(path)
    if suffix in _UNSUPPORTED:
        raise InputError(f"{suffix} files are not supported. Save the table as CSV or Parquet.")
    if sheet is not None:
        raise InputError("A text file has no sheets. Leave out the sheet option.")
    return delimited.read_text(path, suffix, header)


def _unpacked(path: Path, stack: ExitStack) -> tuple[Path, str]:
    """A plain file with the same contents, and the extension that gives their format."""
    suffix, size = path.suffix.lower(), path.stat().st_size
    if suffix in _UNPACKERS:
        packing, suffix = suffix, Path(path.stem).suffix.lower()
        stream = stack.enter_context(_UNPACKERS[packing](path))
    elif suffix == ".zip":
        archive = stack.enter_context(zipfile.ZipFile(path))
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not Path(member.filename).name.startswith(".")
        ]
        if len(members) != 1:
            raise InputError(f"The archive holds {len(members)} files. Unpack it and name one.")
        limits.check_unpacked(members[0].file_size, size)
        suffix = Path(members[0].filename).suffix.lower()
        stream = stack.enter_context(archive.open(members[0]))
    elif suffix in _R_FILES:
        # R packs its files without saying so in their names; unpacking here applies the limit.
        with path.open("rb") as file:
            start = file.read(6)
        packings = [kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)]
        if not packings:
            return path, suffix
        stream = stack.enter_context(_UNPACKERS[packings[0]](path))
    else:
        return path, suffix
    if suffix in (".parquet", ".pq", ".npy"):
        raise InputError(f"A {suffix} file is read in place. Unpack it first.")
    return stack.enter_context(_spooled(stream, size)), suffix


@contextmanager
def _spooled(stream: IO[bytes], packed: int | None) -> Iterator[Path]:
    """A temporary file with the stream's bytes, so that a reader can go over them twice."""
    with tempfile.TemporaryDirectory(prefix="featroles-") as folder:
        path = Path(folder) / "table"
        with path.open("wb") as file:
            while chunk := stream.read(2**22):
                file.write(chunk)
                limits.check_unpacked(file.tell(), packed or file.tell())
        yield path
