"""The whole job: from a dataset and the user's options to a `Model`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from featroles.analysis.options import check_common
from featroles.causal.knowledge import Knowledge
from featroles.errors import InputError
from featroles.findings import Name
from featroles.learners.encoding import VALUE
from featroles.parallel import using_threads
from featroles.stable.basis import narrowed
from featroles.stable.explanation import accounts_of, reliance
from featroles.stable.graphs import TARGET
from featroles.stable.model import Model, read_columns
from featroles.stable.training import Outcome, Trainer
from featroles.table.dataset import Dataset
from featroles.table.names import find_column
from featroles.table.schema import Schema
from featroles.table.table import Table

MIN_NEW_ROWS = 20
_NOTED = ("leak", "grouped-rows", "ordered-rows", "rare-class", "missing-target", "stray-text")


def fit_model(
    dataset: Dataset,
    manipulated: Any = "unknown",
    new: Any = None,
    *,
    knowledge: Knowledge | None = None,
    keep: Iterable[Name] = (),
    seed: int = 0,
    n_jobs: int | None = None,
    header: bool | None = None,
) -> Model:
    """`new` is a table or file of unlabelled rows from the new setting, with that `header`."""
    check_common(0.05, seed, n_jobs, knowledge)
    columns = dataset.features.names
    declared = _declared(manipulated, dataset)
    with using_threads(n_jobs):
        trainer = Trainer(dataset, knowledge, keep, seed, n_jobs, declared or ())
        rows = None if new is None else _new_rows(new, trainer, columns, header)
        return model_of(trainer, trainer.train(declared, rows), columns)


def model_of(trainer: Trainer, outcome: Outcome, columns: tuple[Name, ...]) -> Model:
    basis = trainer.fits.basis
    used = np.unique(basis.encoding.owners[outcome.formula.used_lines])
    table, encoding = basis.table.take_columns(used), narrowed(basis.encoding, used)
    formula = outcome.formula.among(basis.encoding.of_columns(used))
    shares = dict(zip(used.tolist(), reliance(formula, encoding, table).tolist(), strict=True))
    offsets = np.array([outcome.offsets.get(j, 0.0) for j in used.tolist()])
    formula = formula.shifted(offsets[encoding.owners] * (encoding.parts == VALUE))
    encoding = replace(encoding, means=encoding.means + offsets)
    target = trainer.dataset.target
    return Model(
        target.name,
        target.classes,
        columns,
        Schema.of(table),
        encoding,
        formula,
        accounts_of(trainer, outcome, shares),
        tuple(_notes(trainer, outcome, len(used))),
    )


def _declared(manipulated: Any, dataset: Dataset) -> list[Name] | None:
    if isinstance(manipulated, str) and manipulated == "unknown":
        return None
    if isinstance(manipulated, str | int | np.integer):
        manipulated = [manipulated]
    given: list[Any] = list(manipulated) if isinstance(manipulated, Iterable) else [None]
    if not all(isinstance(n, str | int | np.integer) and not isinstance(n, bool) for n in given):
        raise InputError(
            f"manipulated is {manipulated!r:.80}. Give a list of columns, [] if nothing changes, "
            "or 'unknown'."
        )
    table = dataset.features
    names = []
    for name in (str(n) if isinstance(n, str) else int(n) for n in given):
        if name not in table.positions:
            if name == dataset.target.name:
                raise InputError(
                    f"The target {name!r} is listed as manipulated. Nothing predicts a target that "
                    "is set from outside: list only other columns."
                )
            is_position = isinstance(name, int) and 0 <= name < table.n_columns
            if is_position and all(isinstance(own, str) for own in table.names):
                name = table.names[int(name)]
            name = find_column(name, table.names, "manipulated")
        names.append(name)
    return names


def _new_rows(data: Any, trainer: Trainer, columns: tuple[Name, ...], header: bool | None) -> Table:
    usable = trainer.dataset.features.take_columns(sorted(trainer.usable))
    try:
        table = read_columns(data, Schema.of(usable), columns, header=header)
    except InputError as error:
        raise InputError(f"In the new rows: {error}") from None
    if table.n_rows < MIN_NEW_ROWS:
        raise InputError(
            f"The new rows number {table.n_rows}, too few to show what has changed. Give at least "
            f"{MIN_NEW_ROWS}, and hundreds if you can, or leave them out."
        )
    return table


def _notes(trainer: Trainer, outcome: Outcome, n_used: int) -> Iterable[str]:
    yield from (f.message for f in trainer.study.findings if f.kind in _NOTED)
    yield from (f.message for f in trainer.structure.findings)
    if TARGET in outcome.varying:
        yield (
            "The target's own mechanism differs between the environments, or one of its causes is "
            "not in the table. Predictions may be off in a new setting."
        )
    if not n_used:
        yield "No column can be relied on, so every row gets the same prediction."
