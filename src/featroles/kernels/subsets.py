"""Stepping through the subsets of a pool."""

from featroles.arrays import Ints
from featroles.kernels.jit import kernel


@kernel
def next_subset(chosen: Ints, size: int, largest: int, pool: Ints, members: Ints) -> int:
    """Step to the next subset of `pool`, by size and then in lexicographic order.

    ``chosen[:size]`` holds positions in the pool, and `members` receives the entries at them.
    Returns the new size, or -1 after the last subset of `largest` entries.
    """
    i = size - 1
    while i >= 0 and chosen[i] == len(pool) - size + i:
        i -= 1
    if i < 0:
        return first_subset(chosen, size + 1, largest, pool, members)
    first = chosen[i] + 1
    for k in range(i, size):
        chosen[k] = first + k - i
        members[k] = pool[chosen[k]]
    return size


@kernel
def first_subset(chosen: Ints, size: int, largest: int, pool: Ints, members: Ints) -> int:
    """Start at the first subset of `size` entries. Returns `size`, or -1 if there is none."""
    if size > min(largest, len(pool)):
        return -1
    for k in range(size):
        chosen[k] = k
        members[k] = pool[k]
    return size


@kernel
def contains(members: Ints, size: int, variable: int) -> bool:
    found = False
    for k in range(size):
        found |= members[k] == variable
    return found
