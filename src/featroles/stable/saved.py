"""The saved form of a model: JSON that holds names and numbers, and nothing that runs."""

import hashlib
import json
import os
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np

from featroles.atomic import replacing
from featroles.errors import InputError
from featroles.learners.encoding import GAP, Encoding
from featroles.stable.formula import LEAF, Forest, Formula
from featroles.stable.model import Account, Model
from featroles.table.schema import Schema

FORMAT = "featroles-model"
FORMAT_VERSION = 1

_NAME, _LABEL, _NUMBER = (str, int), (str, int, float, bool), (int, float)
_ACCOUNT = _NAME, _NUMBER, (str,), _NUMBER, (str,), (str,)


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    encoding, formula, forest = model.encoding, model.formula, model.formula.forest
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "target": model.target,
        "classes": model.classes and [_plain_label(label) for label in model.classes],
        "columns": model.columns,
        "schema": model.schema.to_dict(),
        "encoding": {key: values.tolist() for key, values in vars(encoding).items()},
        "formula": {
            "intercept": formula.intercept.tolist(),
            "lines": formula.lines.tolist(),
            "knots": [None if np.isnan(knot) else knot for knot in formula.knots.tolist()],
            "coef": formula.coef.ravel().tolist(),
        },
        "forest": {key: values.ravel().tolist() for key, values in vars(forest).items()},
        "accounts": [[name, *astuple(account)] for name, account in model.accounts.items()],
        "notes": model.notes,
    }
    content["sha256"] = checksum(content)
    lines = [f'  "{key}": {json.dumps(value, allow_nan=False)}' for key, value in content.items()]
    with replacing(path) as scratch:
        scratch.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="ascii")


def load_model(path: str | os.PathLike[str]) -> Model:
    name = repr(str(path))
    remedy = "Give a file that `featroles fit` or `save` wrote."
    try:
        content = json.loads(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. {remedy}") from None
    except ValueError, RecursionError:
        raise InputError(f"{name} is not JSON, or is cut short. {remedy}") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"{name} is not a saved featroles model. {remedy}")
    try:
        version = content["format_version"]
        _require(type(version) is int and version >= 1, "format_version")
        if version <= FORMAT_VERSION:
            _require(content["sha256"] == checksum(content), "checksum")
            return _model(content)
    except KeyError as error:
        raise InputError(f"{name} is damaged: it lacks {error}. {remedy}") from None
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{name} is damaged: {error}. {remedy}") from None
    raise InputError(
        f"{name} has format version {version}, and this featroles reads up to {FORMAT_VERSION}. "
        "Upgrade featroles to open it."
    )


def checksum(content: dict[str, Any]) -> str:
    """Of the values and not the bytes, so that line endings and indentation play no part."""
    fields = {key: value for key, value in content.items() if key != "sha256"}
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def _plain_label(label: Any) -> Any:
    if isinstance(label, np.generic):
        label = label.item()
    return label if isinstance(label, _LABEL) else str(label)


def _require(holds: Any, what: str) -> None:
    if not holds:
        raise ValueError(f"it has a wrong value in its {what}")


def _list(values: Any, kinds: tuple[type, ...], what: str) -> tuple[Any, ...]:
    _require(isinstance(values, list) and set(map(type, values)) <= set(kinds), what)
    return tuple(values)


def _floats(values: Any, size: int, what: str) -> Any:
    array = np.array(_list(values, _NUMBER, what), np.float64)
    _require(len(array) == size and np.isfinite(array).all(), what)
    return array


def _ints(values: Any, low: int, end: float, what: str) -> Any:
    array = np.array(_list(values, (int,), what), np.int64)
    _require(((array >= low) & (array < end)).all(), what)
    return array


def _model(content: dict[str, Any]) -> Model:
    (target,) = _list([content["target"]], _NAME, "target")
    classes = content["classes"]
    if classes is not None:
        classes = _list(classes, _LABEL, "classes")
        _require(len(set(classes)) == len(classes) >= 2, "classes")
    columns = _list(content["columns"], _NAME, "columns")
    _require(0 < len(set(columns)) == len(columns), "columns")
    schema = _schema(content["schema"], set(columns))
    encoding = _encoding(content["encoding"], len(schema.names))
    n_outputs = len(classes) if classes and len(classes) > 2 else 1
    formula = _formula(content["formula"], content["forest"], len(encoding.owners), n_outputs)
    accounts = {}
    for row in _list(content["accounts"], (list,), "accounts"):
        _require(all(type(v) in kinds for v, kinds in zip(row, _ACCOUNT, strict=True)), "accounts")
        accounts[row[0]] = Account(*row[1:])
    notes = _list(content["notes"], (str,), "notes")
    return Model(target, classes, columns, schema, encoding, formula, accounts, notes)


def _schema(saved: Any, columns: set[Any]) -> Schema:
    names = _list(saved["names"], _NAME, "schema")
    _require(len(columns.intersection(names)) == len(names), "schema")
    _list(saved["dates"], _NAME, "schema")
    for _, levels in saved["levels"]:
        _list(levels, (str,), "schema")
    schema = Schema.from_dict(saved)
    _require(schema.dates.union(schema.levels) <= set(names), "schema")
    return schema


def _encoding(saved: Any, n_columns: int) -> Encoding:
    owners = _ints(saved["owners"], 0, n_columns, "encoding")
    parts = _ints(saved["parts"], GAP, np.inf, "encoding")
    _require(len(parts) == len(owners) and (np.diff(owners) >= 0).all(), "encoding")
    _require(len(np.unique(owners)) == n_columns, "encoding")
    return Encoding(owners, parts, _floats(saved["means"], n_columns, "encoding"))


def _formula(saved: Any, trees: Any, n_lines: int, n_outputs: int) -> Formula:
    lines = _ints(saved["lines"], 0, n_lines, "formula")
    knots = np.array(_list(saved["knots"], (*_NUMBER, type(None)), "formula"), np.float64)
    _require(len(knots) == len(lines) and not np.isinf(knots).any(), "formula")
    coef = _floats(saved["coef"], len(lines) * n_outputs, "formula").reshape(-1, n_outputs)
    intercept = _floats(saved["intercept"], n_outputs, "formula")
    return Formula(intercept, lines, knots, coef, _forest(trees, n_lines, n_outputs))


def _forest(saved: Any, n_lines: int, n_outputs: int) -> Forest:
    """Compiled code walks these nodes unchecked, so every step must lead onwards and stay in."""
    nodes = _ints(saved["nodes"], LEAF, np.inf, "forest").reshape(-1, 2)
    lines, onward = nodes.T
    is_leaf = (lines == LEAF) & (onward >= 0) & (onward < n_outputs)
    stays_in = (onward > np.arange(len(nodes))) & (onward < len(nodes) - 1)
    _require((is_leaf | ((lines >= 0) & (lines < n_lines) & stays_in)).all(), "forest")
    roots = _ints(saved["roots"], 0, len(nodes), "forest")
    return Forest(roots, nodes, _floats(saved["values"], len(nodes), "forest"))
