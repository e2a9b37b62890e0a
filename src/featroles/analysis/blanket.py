"""The Markov blanket alone, as fast as it can be had."""

from collections.abc import Iterable
from typing import Any

from featroles.analysis.assembly import Causes
from featroles.analysis.graphs import classical_blanket
from featroles.analysis.near import may_add, search_near, with_stated
from featroles.analysis.options import check_choice, check_common
from featroles.analysis.selection import QUICK_BUDGET, Selection, select
from featroles.analysis.study import Study, set_up
from featroles.causal.knowledge import Knowledge
from featroles.causal.sampler import MAX_VARIABLES
from featroles.errors import InputError
from featroles.findings import Name
from featroles.parallel import using_threads
from featroles.table.prepare import prepare


def markov_blanket(
    data: Any,
    target: Any,
    method: str = "auto",
    *,
    alpha: float = 0.05,
    groups: Any = None,
    time: Any = None,
    weights: Any = None,
    environment: Any = None,
    knowledge: Knowledge | None = None,
    keep: Iterable[Name] = (),
    seed: int = 0,
    n_jobs: int | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
) -> list[Name]:
    """One smallest set of columns that carries all the information about `target`.

    The arguments are those of `analyse`. ``method="hiton"`` and ``"iamb"`` run the classical
    searches on the table as it is, with no audit, and take none of the options about rows.
    """
    check_choice("method", method, ("auto", "hiton", "iamb"))
    check_common(alpha, seed, n_jobs, knowledge)
    per_row = {"groups": groups, "time": time, "weights": weights, "environment": environment}
    dataset = prepare(data, target, sheet=sheet, header=header, **per_row)
    if method != "auto":
        for option, value in {**per_row, "knowledge": knowledge}.items():
            if value is not None:
                raise InputError(f"method={method!r} cannot use {option}. Use method='auto'.")
        return classical_blanket(dataset, method, alpha)
    with using_threads(n_jobs):
        study = set_up(dataset, knowledge, keep, n_jobs)
        members = blanket_of(study, select(study, alpha, QUICK_BUDGET), seed)
    chosen = {study.names[j] for j in study.columns_of(members)}
    return [name for name in dataset.features.names if name in chosen]


def blanket_of(study: Study, selection: Selection, seed: int) -> list[int]:
    """The candidates in the blanket: the tested members, and those that the graph search adds."""
    members = with_stated(study, _strongest_first(selection))
    if not may_add(study, members):
        return members
    return search_near(study, members, seed, orient=False).blanket


def blanket_and_causes(study: Study, selection: Selection, seed: int) -> tuple[list[int], Causes]:
    """`blanket_of` and its roles, from one search."""
    search = search_near(study, _strongest_first(selection), seed, orient=True)
    return search.blanket, search.causes(search.blanket)


def causes_of(study: Study, blanket: list[int], seed: int) -> Causes:
    """Roles for a blanket that was chosen in another way."""
    return search_near(study, blanket, seed, orient=True).causes(blanket)


def _strongest_first(selection: Selection) -> list[int]:
    members = selection.model.members or selection.bets
    if len(members) <= MAX_VARIABLES // 3:
        return members
    return sorted(members, key=selection.model.context.wald)
