"""Networks from files: discrete ones in BIF, and linear-Gaussian ones in JSON."""

import gzip
import json
import os
import re
import zlib
from pathlib import Path

import numpy as np

from featroles.arrays import Floats
from featroles.errors import InputError
from featroles.simulate.mechanisms import Equation, ProbabilityTable
from featroles.simulate.networks import Network

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/|\bproperty\s[^;\n]*;", re.DOTALL)
_VARIABLE = re.compile(r'\bvariable\s+("[^"]*"|[^\s{]+)\s*\{[^{}]*\{([^{}]*)\}')
_PROBABILITY = re.compile(r"\bprobability\s*\(([^)]*)\)\s*\{([^{}]*)\}")
_ENTRY = re.compile(r"(?:\(([^;]*)\)|(table|default))([^;()]*);")
_WORD = re.compile(r'"[^"]*"|[^\s,|]+')


def read_network(path: str | os.PathLike[str]) -> Network:
    """Read a ``.bif`` or ``.json`` network; either may also end in ``.gz``.

    The JSON holds ``nodes`` and ``cpds``; a node's entry has ``parents``, ``variance`` and
    ``coefficients`` (one for each parent, and ``"(Intercept)"``).
    """
    file = Path(path).expanduser()
    name = file.name.lower()
    parse = _parse_json if name.removesuffix(".gz").endswith(".json") else _parse_bif
    try:
        raw = file.read_bytes()
        return parse((gzip.decompress(raw) if name.endswith(".gz") else raw).decode("utf-8-sig"))
    except KeyError as error:
        cause = f"it has no entry for {error}"
    except OSError as error:
        cause = error.strerror or str(error)
    except (ValueError, TypeError, IndexError, EOFError, zlib.error) as error:
        cause = str(error).rstrip(".")
    raise InputError(
        f"Cannot read the network {str(path)!r}: {cause}. "
        "Give a discrete network in BIF or a linear-Gaussian one in JSON."
    )


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.strip('"') for word in _WORD.findall(text))


def _parse_bif(text: str) -> Network:
    text = _COMMENT.sub("", text)
    levels = {name.strip('"'): _words(states) for name, states in _VARIABLE.findall(text)}
    if not levels:
        raise ValueError("it declares no variable")
    parents, tables = {}, {}
    for head, body in _PROBABILITY.findall(text):
        node, *given = _words(head)
        parents[node] = tuple(given)
        table = _parse_table(body, [levels[name] for name in (*given, node)])
        if not (np.all(table >= 0) and np.allclose(table.sum(axis=-1), 1, atol=0.02)):
            raise ValueError(f"a row of the table of {node!r} is missing or does not sum to 1")
        tables[node] = ProbabilityTable(levels[node], table)
    return Network({node: parents[node] for node in levels}, tables)


def _parse_table(body: str, axes: list[tuple[str, ...]]) -> Floats:
    shape = [len(levels) for levels in axes]
    codes = [{level: code for code, level in enumerate(levels)} for levels in axes[:-1]]
    table = np.full(shape, np.nan)
    default = np.full(shape[-1], np.nan)
    for states, keyword, numbers in _ENTRY.findall(body):
        values = np.array(_words(numbers), dtype=float)
        if keyword == "default":
            default[:] = values
        elif keyword == "table":
            # In a flat table the node's own level changes slowest.
            table[...] = np.moveaxis(values.reshape(shape[-1], *shape[:-1]), 0, -1)
        else:
            row = tuple(code[state] for code, state in zip(codes, _words(states), strict=True))
            table[row] = values
    return np.where(np.isnan(table), default, table)


def _parse_json(text: str) -> Network:
    document = json.loads(text)
    parents, equations = {}, {}
    for node in document["nodes"]:
        entry = document["cpds"][node]
        parents[node] = tuple(entry["parents"])
        intercept, *weights = (
            _number(entry["coefficients"][name]) for name in ("(Intercept)", *parents[node])
        )
        if not (variance := _number(entry["variance"])) >= 0:
            raise ValueError(f"the variance of {node!r} is {variance}")
        equations[node] = Equation(tuple(weights), intercept, variance**0.5)
    return Network(parents, equations)


def _number(value: float | list[float]) -> float:
    # Files written from R wrap each number in a list.
    return np.asarray(value, dtype=float).item()
