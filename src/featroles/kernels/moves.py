"""Choosing the next move of a search over DAGs.

The allowed arcs are numbered. Arc k runs from ``tails[k]`` to ``heads[k]``, ``opposite[k]`` is its
reverse, and the arcs into node v are ``into[starts[v]:starts[v + 1]]``.
"""

import numpy as np

from featroles.arrays import Bools, Floats, Ints
from featroles.kernels.jit import kernel
from featroles.kernels.subsets import contains

# Gains closer than this tie, so that rounding errors do not choose between equivalent DAGs.
TIE = 1e-4


@kernel
def _ancestors(tails: Ints, opposite: Ints, into: Ints, starts: Ints, is_set: Bools) -> Ints:
    """Each node's ancestors as a bit set, passed down in topological order."""
    n_nodes = len(starts) - 1
    ancestors = np.zeros((n_nodes, (n_nodes + 63) // 64), np.int64)
    unseen_parents, order = np.zeros(n_nodes, np.int64), np.zeros(n_nodes, np.int64)
    n_ready = 0
    for node in range(n_nodes):
        for i in range(starts[node], starts[node + 1]):
            unseen_parents[node] += is_set[into[i]]
        if unseen_parents[node] == 0:
            order[n_ready] = node
            n_ready += 1
    for place in range(n_nodes):
        node = order[place]
        for i in range(starts[node], starts[node + 1]):
            if is_set[opposite[into[i]]]:
                child = tails[into[i]]
                for word in range(ancestors.shape[1]):
                    ancestors[child, word] |= ancestors[node, word]
                ancestors[child, node >> 6] |= 1 << (node & 63)
                unseen_parents[child] -= 1
                if unseen_parents[child] == 0:
                    order[n_ready] = child
                    n_ready += 1
    return ancestors


@kernel
def best_move(
    tails: Ints,
    heads: Ints,
    opposite: Ints,
    into: Ints,
    starts: Ints,
    keys: Ints,
    is_set: Bools,
    gains: Floats,
    state: int,
    visited: Ints,
) -> tuple[int, bool]:
    """The arc of the best move that leaves a DAG not yet `visited`, and whether to reverse it.

    An arc that is not reversed is added or deleted, which gains ``gains[k]``. A DAG is known by the
    exclusive or of its arcs' `keys`; `state` is the present one. The arc is -1 if no move is legal.
    """
    ancestors = _ancestors(tails, opposite, into, starts, is_set)
    best, arc, reverses = -np.inf, -1, False
    for k in range(len(tails)):
        tail, head = tails[k], heads[k]
        is_legal = is_set[k] or not (ancestors[tail, head >> 6] >> (head & 63)) & 1
        after = state ^ keys[k]
        if gains[k] > best + TIE and is_legal and not contains(visited, len(visited), after):
            best, arc, reverses = gains[k], k, False
        gain = gains[k] + gains[opposite[k]]
        if is_set[k] and gain > best + TIE:
            is_legal = not contains(visited, len(visited), after ^ keys[opposite[k]])
            for i in range(starts[head], starts[head + 1]):
                if is_set[into[i]] and (ancestors[tails[into[i]], tail >> 6] >> (tail & 63)) & 1:
                    is_legal = False
            if is_legal:
                best, arc, reverses = gain, k, True
    return arc, reverses
