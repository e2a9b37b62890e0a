"""The search for a conditioning set that separates a candidate from the target."""

from functools import cache
from itertools import combinations
from math import comb

import numpy as np

from featroles.arrays import Floats, Ints, Positions
from featroles.independence.compiled import untested
from featroles.independence.protocol import ConditionalTest

# Unless the caller fixes the size, a pool is searched as deep as this many subsets allow.
SUBSET_BUDGET = 4096
ALWAYS_TRIED = 2

Separator = tuple[int, ...]


@cache
def largest_size(n_pool: int, max_size: int | None) -> int:
    """The size of the largest subsets of a pool to condition on."""
    if max_size is not None:
        return min(max_size, n_pool)
    size, total = 0, 1
    while size < n_pool:
        total += comb(n_pool, size + 1)
        if total > SUBSET_BUDGET and size >= ALWAYS_TRIED:
            break
        size += 1
    return size


def separate(
    test: ConditionalTest,
    target: int,
    given: Positions,
    pool: Positions,
    sizes: range,
    candidates: Positions,
    log_alpha: float,
) -> tuple[Floats, Ints]:
    """`separate_by_scans`, through the test's own quicker loop if it is a `SubsetTest`."""
    given, pool, candidates = (np.array(v, dtype=np.int64) for v in (given, pool, candidates))
    if hasattr(test, "separate"):
        return test.separate(target, given, pool, sizes, candidates, log_alpha)
    return separate_by_scans(test, target, given, pool, sizes, candidates, log_alpha)


def separate_by_scans(
    test: ConditionalTest,
    target: int,
    given: Ints,
    pool: Ints,
    sizes: range,
    candidates: Ints,
    log_alpha: float,
) -> tuple[Floats, Ints]:
    """Each candidate's largest log p-value, given `given` and a subset of `pool`; and that subset.

    Subsets go by size and then in the pool's order. A candidate skips those that hold it, and stops
    at the first that takes it past `log_alpha`. Subsets are padded with -1, and the log p-value is
    NaN if no test could tell.
    """
    log_p, subsets = untested(len(candidates), sizes)
    for size in sizes:
        for subset in combinations(pool.tolist(), size):
            is_open = ~(log_p > log_alpha)
            if not is_open.any():
                return log_p, subsets
            for member in subset:
                is_open &= candidates != member
            if not len(asked := np.flatnonzero(is_open)):
                continue
            found = test.scan(target, [*subset, *given.tolist()], candidates[asked])
            is_weaker = ~(np.isnan(found) | (found <= log_p[asked]))
            log_p[asked[is_weaker]] = found[is_weaker]
            subsets[asked[is_weaker], :size] = subset
    return log_p, subsets


def as_separator(subset: list[int]) -> Separator:
    return tuple(subset[: len(subset) - subset.count(-1)])


def associated(
    test: ConditionalTest, target: int, variables: Ints, log_alpha: float
) -> tuple[Ints, Floats]:
    """The `variables` that depend on `target` marginally, strongest first; and their log p."""
    others = variables[variables != target]
    log_p = test.scan(target, [], others)
    kept = np.flatnonzero(log_p <= log_alpha)
    kept = kept[log_p[kept].argsort(kind="stable")]
    return others[kept], log_p[kept]


def all_variables(test: ConditionalTest, variables: Positions | None) -> Ints:
    return np.arange(test.n_variables) if variables is None else np.array(variables, np.int64)
