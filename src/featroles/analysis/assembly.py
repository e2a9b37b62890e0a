"""From verdicts on candidates to a record of every column, by name and in the input's order."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from featroles.analysis.record import TABLE_COLUMNS, CurvePoint, Edge
from featroles.analysis.relations import relation
from featroles.analysis.relevance import quoted
from featroles.analysis.study import Study
from featroles.analysis.verdicts import Verdicts
from featroles.findings import Finding, Name

_RELEVANCES = ("strong", "weak", "irrelevant", "undecided", "excluded")
_ROLES = ("cause", "effect", "neighbour", "spouse")
_MOST_RELATIONS = 24


@dataclass(frozen=True)
class Causes:
    """The causal part of an answer. Keys are a study's candidates."""

    roles: dict[int, tuple[str, str]] = field(default_factory=dict)
    """The role of each candidate in the blanket, and the evidence."""
    p_cause: dict[int, float] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def allow_for_redundancy(study: Study, verdicts: Verdicts) -> None:
    """A column that others determine exactly is never strong, and costs nothing to drop."""
    standing = {k: j for j, group in study.copies.items() for k in group}
    combinations = [[standing.get(j, j) for j in group] for group in study.combinations]
    for group in [*combinations, *([j, *others] for j, others in study.copies.items())]:
        if any(verdicts.relevance(j) in ("strong", "weak") or j in verdicts.blanket for j in group):
            for j in group:
                others = quoted(study, [k for k in group if k != j])
                verdicts.judged[j] = ("weak", f"It is relevant, but follows exactly from {others}.")
                for name in ("unique", "unique_low", "unique_high"):
                    verdicts.numbers[name][j] = 0.0
                verdicts.numbers["p_value"][j] = 1.0
    for j in verdicts.blanket:
        found = [j, *verdicts.substitutes.get(j, ())]
        for group in combinations:
            outside = [k for k in group if k not in verdicts.blanket]
            found += outside if j in group and len(outside) == 1 else []
        found = [k for own in dict.fromkeys(found) for k in (own, *study.copies.get(own, ()))]
        if found[1:]:
            verdicts.substitutes[j] = found[1:]


def record_fields(study: Study, verdicts: Verdicts, causes: Causes | None) -> dict[str, Any]:
    """The fields of a `Record`, but for the options that it repeats."""
    dataset, names = study.dataset, study.names
    order = dataset.column_order or names
    table = _table(study, verdicts, causes).take(_places(study, order))
    table.index = pd.Index(order, dtype=object, name="column")
    labels = np.array(order, dtype=object)

    def named(candidates: Iterable[int]) -> list[Name]:
        return [names[j] for j in study.columns_of(candidates)]

    def having(heading: str, value: object) -> list[Name]:
        return labels[table[heading].to_numpy() == value].tolist()

    unique = np.nan_to_num(verdicts.numbers["unique"])
    shown = study.columns_of(sorted(verdicts.blanket, key=lambda j: (-unique[j], j)))
    return {
        "target": dataset.target.name,
        "classes": None
        if dataset.target.classes is None
        else list(map(str, dataset.target.classes)),
        "n_rows": dataset.features.n_rows,
        **{relevance: having("relevance", relevance) for relevance in _RELEVANCES},
        **{f"{role}s": having("role", role) for role in _ROLES},
        "blanket": having("in_blanket", True),
        "substitutes": {
            names[j]: named(others)
            for j, others in sorted(verdicts.substitutes.items())
            if j in verdicts.blanket
        },
        "findings": [*study.findings, *verdicts.findings, *(causes.findings if causes else ())],
        "table": table,
        "edges": causes.edges if causes else [],
        "relations": [relation(dataset, j) for j in shown[:_MOST_RELATIONS]],
        "curve": [CurvePoint(names[j], score) for j, score in verdicts.curve],
    }


def _places(study: Study, order: Iterable[Name]) -> list[int]:
    """Where each name is among the features, followed by the columns set aside."""
    aside = {name: k for k, (name, _) in enumerate(study.dataset.set_aside, len(study.names))}
    places = study.dataset.features.positions | aside
    return [places[name] for name in order]


def _table(study: Study, verdicts: Verdicts, causes: Causes | None) -> pd.DataFrame:
    count = len(study.names) + len(study.dataset.set_aside)
    text = {"relevance": "irrelevant", "role": "", "reason": verdicts.default_reason}
    cells: dict[str, Any] = {
        key: np.full(count, value, dtype=object) for key, value in text.items()
    }
    cells["in_blanket"] = np.isin(np.arange(count), verdicts.blanket)
    padding = np.full(count - len(study.names), np.nan)
    cells |= {name: np.append(values, padding) for name, values in verdicts.numbers.items()}
    cells["p_cause"] = np.full(count, np.nan)
    aside = enumerate((reason for _, reason in study.dataset.set_aside), len(study.names))
    excluded = {j: ("excluded", reason) for j, reason in [*study.excluded.items(), *aside]}
    for j, (relevance, reason) in (verdicts.judged | excluded).items():
        cells["relevance"][j], cells["reason"][j] = relevance, reason
    if causes:
        cells["p_cause"][study.candidates] = 0.0
        cells["p_cause"][list(causes.p_cause)] = list(causes.p_cause.values())
        for j, (role, evidence) in causes.roles.items():
            cells["role"][j] = role
            cells["reason"][j] += f" {evidence}"
    for j, copies in study.copies.items():
        # No test can tell copies apart, so they share the chance of being the cause.
        is_named = study.names[j] in study.knowledge.causes
        cells["p_cause"][j] /= 1 if is_named else 1 + len(copies)
        for heading in cells.keys() - {"in_blanket", "role", "reason"}:
            cells[heading][copies] = 0.0 if is_named and heading == "p_cause" else cells[heading][j]
        if copies[0] not in verdicts.judged:
            cells["reason"][copies] = cells["reason"][j]
    for j, block in study.test.variables.blocks.items():
        for column in cells.values():
            column[list(block)] = column[j]
    return pd.DataFrame({heading: cells[heading] for heading in TABLE_COLUMNS})
