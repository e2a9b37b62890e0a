"""PC-stable (Colombo and Maathuis, 2014)."""

import math

from featroles.arrays import Bools, Positions
from featroles.independence.protocol import ConditionalTest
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
) -> Bools:
    """The marks (see `search.graph`) of the graph on `variables`, in their order; default all."""
    log_alpha = math.log(alpha)
    return _skeleton(test, log_alpha, max_size, variables).oriented(test, log_alpha)


def _skeleton(
    test: ConditionalTest, log_alpha: float, max_size: int | None, variables: Positions | None
) -> Skeleton:
    nodes = all_variables(test, variables)
    # Strongest first: the likeliest separators are tried early, in an order that the data fix.
    neighbours = {v: associated(test, v, nodes, log_alpha)[0].tolist() for v in nodes.tolist()}
    separators: dict[int, dict[int, Separator]] = {v: {} for v in neighbours}
    # A node with too many neighbours for the next size waits until it has lost some.
    done = dict.fromkeys(neighbours, 0)
    while True:
        standing = {v: set(others) - separators[v].keys() for v, others in neighbours.items()}
        neighbours = {
            v: [other for other in others if other in standing[v] and v in standing[other]]
            for v, others in neighbours.items()
        }
        due = [
            v for v, pool in neighbours.items() if done[v] < largest_size(len(pool) - 1, max_size)
        ]
        if not due:
            return Skeleton(neighbours, separators)
        for v in due:
            done[v] += 1
            pool, sizes = neighbours[v], range(done[v], done[v] + 1)
            log_p, subsets = separate(test, v, [], pool, sizes, pool, log_alpha)
            for i in (log_p > log_alpha).nonzero()[0].tolist():
                separators[v][pool[i]] = as_separator(subsets[i].tolist())
