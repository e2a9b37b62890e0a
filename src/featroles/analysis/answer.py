"""The steps of the main job, in order."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from featroles.analysis.assembly import Causes, allow_for_redundancy, record_fields
from featroles.analysis.blanket import blanket_and_causes, blanket_of, causes_of
from featroles.analysis.effects import measure
from featroles.analysis.refit import RefitOptions, refit_verdicts
from featroles.analysis.relevance import Evidence, gather, judge, with_counts
from featroles.analysis.selection import THOROUGH_BUDGET, Selection, select
from featroles.analysis.study import Study, set_up
from featroles.analysis.verdicts import Verdicts
from featroles.causal.knowledge import Knowledge
from featroles.errors import InputError
from featroles.findings import Name
from featroles.parallel import using_threads
from featroles.table.dataset import Dataset


@dataclass(frozen=True)
class Request:
    """The options of `featroles.analyse`, checked. `refit` is `None` for the default method."""

    alpha: float = 0.05
    n_strong: int | None = None
    n_weak: int | None = None
    causal: bool = True
    knowledge: Knowledge | None = None
    keep: Iterable[Name] = ()
    refit: RefitOptions | None = None
    seed: int = 0
    n_jobs: int | None = None
    progress: bool | None = None


def answer(dataset: Dataset, request: Request) -> dict[str, Any]:
    """The fields of a `Record`, but for the options that it repeats."""
    alpha, seed, counts = request.alpha, request.seed, (request.n_strong, request.n_weak)
    with using_threads(request.n_jobs):
        study = set_up(dataset, request.knowledge, request.keep, request.n_jobs)
        usable = len(study.names) - len(study.excluded)
        if (asked := sum(count or 0 for count in counts)) > usable:
            raise InputError(
                f"n_strong and n_weak ask for {asked} columns, but there are only {usable} to "
                "judge. Lower the counts, or leave them out."
            )
        causes = None
        if request.refit is not None:
            verdicts = refit_verdicts(
                study, request.refit, alpha, counts, seed, request.n_jobs, request.progress
            )
        else:
            selection, evidence, verdicts, causes = _tested(study, request)
            with_counts(study, verdicts, evidence, *counts)
            measure(study, selection, evidence, verdicts, seed)
        if request.causal and (causes is None or set(causes.roles) != set(verdicts.blanket)):
            causes = causes_of(study, verdicts.blanket, seed)
        allow_for_redundancy(study, verdicts)
        return record_fields(study, verdicts, causes)


def chosen_columns(dataset: Dataset, request: Request, keep: str) -> set[Name]:
    """The "blanket", "strong" or "relevant" columns of `answer`, with no work on the rest."""
    with using_threads(request.n_jobs):
        study = set_up(dataset, request.knowledge, request.keep, request.n_jobs)
        if keep == "blanket":
            chosen = blanket_of(study, select(study, request.alpha, THOROUGH_BUDGET), request.seed)
        else:
            verdicts = _tested(study, replace(request, causal=False))[2]
            allow_for_redundancy(study, verdicts)
            chosen = verdicts.having("strong")
            if keep == "relevant":
                chosen += verdicts.having("weak") + verdicts.blanket
    return {study.names[j] for j in study.columns_of(chosen)}


def _tested(study: Study, request: Request) -> tuple[Selection, Evidence, Verdicts, Causes | None]:
    selection = select(study, request.alpha, THOROUGH_BUDGET)
    if request.causal:
        blanket, causes = blanket_and_causes(study, selection, request.seed)
    else:
        blanket, causes = blanket_of(study, selection, request.seed), None
    evidence = gather(study, selection, blanket, request.alpha, request.progress)
    return selection, evidence, judge(study, selection, evidence, blanket), causes
