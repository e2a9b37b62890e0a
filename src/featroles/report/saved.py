"""The JSON form of a result. Its layout follows the fields and annotations of `Record`."""

import json
import math
import os
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd

from featroles.analysis.record import TABLE_COLUMNS, Record
from featroles.errors import InputError
from featroles.findings import Name

FORMAT = "featroles-result"
FORMAT_VERSION = 1

_LISTS = [field.name for field in fields(Record) if field.type == list[Name]]
_CELL_TYPES: dict[str, Any] = dict.fromkeys(TABLE_COLUMNS, float) | {
    "relevance": str,
    "in_blanket": bool,
    "role": str,
    "reason": str,
}


def to_text(record: Record) -> str:
    """Strict JSON, with null for a number that was not measured."""
    content = {"format": FORMAT, "format_version": FORMAT_VERSION}
    content |= {field.name: getattr(record, field.name) for field in fields(Record)}
    keys = _object_keys(record.table.index.tolist())
    content["substitutes"] = {keys[name]: others for name, others in record.substitutes.items()}
    content["table"] = record.table.rename_axis("column").reset_index().to_dict("records")
    # One line for each field and each row: easy to read, to search and to compare.
    lines = []
    for key, value in _plain(content).items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            text = "[\n" + ",\n".join(f"    {_dumps(item)}" for item in value) + "\n  ]"
        else:
            text = _dumps(value)
        lines.append(f'  "{key}": {text}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def read_fields(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The fields of the `Record` that is saved at `path`."""
    name = repr(str(path))
    remedy = "Give a file that `to_json` or `--json` wrote."
    try:
        content = json.loads(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. {remedy}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not JSON, or is cut short. {remedy}") from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"{name} is not a saved featroles result. {remedy}")
    try:
        version = _typed(content["format_version"], int)
        if version <= FORMAT_VERSION:
            return _record_fields(content)
    except KeyError as error:
        raise InputError(f"{name} is damaged: it lacks {error}. {remedy}") from error
    except (TypeError, OverflowError) as error:
        raise InputError(f"{name} is damaged: {error}. {remedy}") from error
    raise InputError(
        f"{name} has format version {version}, and this featroles reads up to {FORMAT_VERSION}. "
        "Upgrade featroles to open it."
    )


def _record_fields(content: dict[str, Any]) -> dict[str, Any]:
    rows = _typed(content["table"], list[dict])
    index = [_typed(row["column"], Name) for row in rows]
    columns = {
        heading: pd.array([_typed(row[heading], kind) for row in rows], dtype=kind)
        for heading, kind in _CELL_TYPES.items()
    }
    names = {key: name for name, key in _object_keys(index).items()}
    substitutes = _typed(content["substitutes"], dict[str, list[Name]])
    found = _typed_fields(content, Record, but=("table", "substitutes"))
    if unknown := set().union(*(found[key] for key in _LISTS)).difference(index):
        raise KeyError(unknown.pop())
    return found | {
        "table": pd.DataFrame(columns, index=pd.Index(index, dtype=object, name="column")),
        "substitutes": {names[key]: others for key, others in substitutes.items()},
    }


def _object_keys(names: list[Name]) -> dict[Name, str]:
    """JSON's keys are text, so the name 7 becomes "7"; or "#7" if "7" is a column too."""
    texts = {name for name in names if isinstance(name, str)}
    keys = {}
    for name in names:
        key = str(name)
        while not isinstance(name, str) and key in texts:
            key = f"#{key}"
        keys[name] = key
    return keys


_dumps = json.JSONEncoder(allow_nan=False, ensure_ascii=False).encode


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return _plain(vars(value)) if is_dataclass(value) else value


def _typed_fields(content: dict, kind: Any, but: tuple[str, ...] = ()) -> dict[str, Any]:
    # A field that has a default may be absent: the file is then older than the field.
    return {
        name: _typed(content[name], hint)
        for name, hint in get_type_hints(kind).items()
        if name not in but and (name in content or not hasattr(kind, name))
    }


def _typed(value: Any, hint: Any) -> Any:
    """`value` as the annotated type, or a `TypeError` if it is something else."""
    if type(value) is hint:
        return value
    if hint is float and (value is None or type(value) is int):
        return math.nan if value is None else float(value)
    origin, inner = get_origin(hint), get_args(hint)
    if origin is UnionType:
        return value if type(value) in inner else _typed(value, inner[0])
    if origin is list and isinstance(value, list):
        return [_typed(item, inner[0]) for item in value]
    if origin is dict and isinstance(value, dict):
        return {key: _typed(item, inner[1]) for key, item in value.items()}
    if isinstance(hint, type) and is_dataclass(hint) and isinstance(value, dict):
        return hint(**_typed_fields(value, hint))
    raise TypeError(f"it has {value!r:.40} where a value of type {hint.__name__} belongs")
