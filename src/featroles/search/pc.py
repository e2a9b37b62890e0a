"""PC-stable (Colombo and Maathuis, 2014)."""

import math

from featroles.arrays import Bools, Ints, Positions
from featroles.independence.protocol import ConditionalTest
from featroles.parallel import run_tasks
from featroles.search.separation import (
    Separator,
    all_variables,
    as_separator,
    associated,
    largest_size,
    separate,
)
from featroles.search.skeleton import Skeleton


def pc(
    test: ConditionalTest,
    alpha: float = 0.01,
    *,
    max_size: int | None = None,
    variables: Positions | None = None,
    n_jobs: int | None = 1,
) -> Bools:
    """The marks (see `search.graph`) of the graph on `variables`, in their order; default all."""
    log_alpha = math.log(alpha)
    nodes = all_variables(test, variables)
    found = run_tasks(_linked, (test, nodes, log_alpha), nodes.tolist(), n_jobs=n_jobs)
    neighbours = dict(zip(nodes.tolist(), found, strict=True))
    separators: dict[int, dict[int, Separator]] = {v: {} for v in neighbours}
    # A node with too many neighbours for its next size waits until it has lost some.
    size = dict.fromkeys(neighbours, 1)
    while True:
        standing = {v: set(pool) - separators[v].keys() for v, pool in neighbours.items()}
        neighbours = {
            v: [other for other in pool if other in standing[v] and v in standing[other]]
            for v, pool in neighbours.items()
        }
        due = [
            (v, pool, size[v])
            for v, pool in neighbours.items()
            if pool and size[v] <= largest_size(len(pool) - 1, max_size)
        ]
        if not due:
            return Skeleton(neighbours, separators).oriented(test, log_alpha)
        results = run_tasks(_separated, (test, log_alpha), due, n_jobs=n_jobs)
        for (v, _, _), lost in zip(due, results, strict=True):
            separators[v].update(lost)
            size[v] += 1


def _linked(shared: tuple[ConditionalTest, Ints, float], target: int) -> list[int]:
    # Strongest first: the likeliest separators are tried early, in an order that the data fix.
    test, nodes, log_alpha = shared
    return associated(test, target, nodes, log_alpha)[0].tolist()


def _separated(
    shared: tuple[ConditionalTest, float], task: tuple[int, list[int], int]
) -> dict[int, Separator]:
    """The neighbours that `size` of the others separate from the target."""
    (test, log_alpha), (target, pool, size) = shared, task
    log_p, subsets = separate(test, target, [], pool, range(size, size + 1), pool, log_alpha)
    lost = (log_p > log_alpha).nonzero()[0]
    return {pool[i]: as_separator(subsets[i].tolist()) for i in lost.tolist()}
