"""MMHC (Tsamardinos, Brown and Aliferis, 2006)."""

from typing import cast

from featroles.arrays import Bools, Positions
from featroles.independence.protocol import ConditionalTest, FamilyScore
from featroles.search.graph import dag_to_cpdag
from featroles.search.neighbours import NeighbourSearch
from featroles.search.skeleton import Skeleton
from featroles.search.tabu import tabu_search


def mmhc(
    test: ConditionalTest,
    alpha: float | None = None,
    *,
    max_size: int | None = None,
    variables: Positions | None = None,
    n_jobs: int | None = 1,
) -> Bools:
    """The marks (see `search.graph`) of the graph on `variables`, in their order; default all.

    MMPC finds the skeleton, and tabu search the best DAG within it, whose equivalence class is the
    result. A test without a sound `FamilyScore` gets the skeleton oriented as PC does it.
    `alpha` is by default 0.05 where a score will drop false edges, and otherwise 0.01.
    """
    has_score = getattr(test, "has_score", False)
    if alpha is None:
        alpha = 0.05 if has_score else 0.01
    search = NeighbourSearch(test, alpha, max_size, variables, max_min=True)
    nodes = search.variables.tolist()
    search.search_all(n_jobs)
    skeleton = Skeleton(
        {v: search.symmetric(v).members for v in nodes},
        {v: search.one_sided(v).separators for v in nodes},
    )
    if not has_score:
        return skeleton.oriented(test, search.log_alpha)
    start = skeleton.oriented(test, search.log_alpha, confirm=False)
    return dag_to_cpdag(tabu_search(cast(FamilyScore, test), nodes, start))
