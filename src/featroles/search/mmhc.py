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
    alpha: float = 0.05,
    *,
    max_size: int | None = None,
    variables: Positions | None = None,
) -> Bools:
    """The marks (see `search.graph`) of the graph on `variables`, in their order; default all.

    MMPC finds the skeleton, and tabu search the best DAG within it, whose equivalence class is the
    result. A test that is not also a `FamilyScore` gets the skeleton oriented as PC does it.
    """
    search = NeighbourSearch(test, alpha, max_size, variables, max_min=True)
    nodes = search.variables.tolist()
    skeleton = Skeleton(
        {v: search.symmetric(v).members for v in nodes},
        {v: search.one_sided(v).separators for v in nodes},
    )
    marks = skeleton.oriented(test, search.log_alpha)
    if not hasattr(test, "family_score"):
        return marks
    return dag_to_cpdag(tabu_search(cast(FamilyScore, test), nodes, marks))
