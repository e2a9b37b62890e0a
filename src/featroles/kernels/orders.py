"""Markov chains over the orders of up to 63 variables. A set of variables is a bit mask.

Each order stands for its best graph, found by growing and shrinking each variable's parents, as in
BOSS (Andrews et al. 2023). A step moves one variable to a position drawn by that graph's score.

The chains compute no scores. They look families (a child with its parents) up in a hash table,
enter the ones that are missing, and wait for the caller to fill those in.
"""

import math

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.kernels.inner import inner
from featroles.kernels.jit import kernel
from featroles.kernels.vectors import lowest_bit, popcount

# Rows of `rules`, which holds one mask for each variable.
CANDIDATES, REQUIRED, EARLIER, FIRST_GUESS = range(4)
# A first guess this large is taken whole: trying each part would take many more scores.
LARGE_FAMILY = 12
# Families that score this far below the best one are never drawn.
_NEGLIGIBLE = 10.0
_UNKNOWN = -1e9


@inner
def _slot(child: int, parents: int, size: int) -> int:
    mixed = (parents ^ (parents >> 29)) * 0x2545F4914F6CDD1D + child * 0x5851F42D4C957F2D
    return (((mixed ^ (mixed >> 32)) * 0x2545F4914F6CDD1D) >> 36) & (size - 1)


@inner
def _look_up(child: int, parents: int, slots: Ints, families: Ints, scores: Floats) -> float:
    """A family's score: NaN until the caller has given it, and very low if there is no room.

    Entry 0 of `families` holds the number of entries, and 0 marks an empty slot.
    """
    slot = _slot(child, parents, len(slots))
    while slots[slot]:
        entry = slots[slot]
        if families[entry, 1] == parents and families[entry, 0] == child:
            return scores[entry]
        slot = (slot + 1) & (len(slots) - 1)
    entry = families[0, 0]
    if entry == len(scores):
        return _UNKNOWN
    families[0, 0] += 1
    slots[slot] = entry
    families[entry, 0] = child
    families[entry, 1] = parents
    scores[entry] = math.nan
    return math.nan


@inner
def _best_score(
    child: int, before: int, rules: Ints, slots: Ints, families: Ints, scores: Floats, memo: Ints
) -> float:
    """The score of the parents that grow-shrink picks from `before`; NaN if it must wait."""
    required = rules[REQUIRED, child]
    free = before & rules[CANDIDATES, child] & ~required
    line = _slot(child, free, len(memo))
    if memo[line, 0] == child + 1 and memo[line, 1] == free:
        return _look_up(child, memo[line, 2], slots, families, scores)
    guess = free & rules[FIRST_GUESS, child]
    large = popcount(np.uint64(rules[FIRST_GUESS, child])) >= LARGE_FAMILY
    optional = free & ~guess if large else free
    winner, top = required, -math.inf
    # Shrinking a guess finds parents that only matter together, which growing misses.
    for start in range(large, 1 + (large or popcount(np.uint64(guess)) > 1)):
        parents = required | (guess if start else 0)
        best = _look_up(child, parents, slots, families, scores)
        waiting, change = best != best, 1
        while change:
            change, rest = 0, optional
            while rest:
                bit = rest & -rest
                rest ^= bit
                score = _look_up(child, parents ^ bit, slots, families, scores)
                if score != score:
                    waiting = True
                elif score > best + 1e-6:
                    change, best = bit, score
            if waiting:
                return math.nan
            parents ^= change
        if best > top:
            winner, top = parents, best
    memo[line, 0], memo[line, 1], memo[line, 2] = child + 1, free, winner
    return top


@kernel
def advance(
    orders: Ints,
    progress: Ints,
    heat: Floats,
    uniforms: Floats,
    prefixes: Ints,
    totals: Floats,
    rules: Ints,
    slots: Ints,
    families: Ints,
    scores: Floats,
    memo: Ints,
) -> None:
    """Run each chain until it must wait for scores, or has made one sweep for each of `heat`.

    `orders` has shape (chains, variables). ``progress[chain]`` holds the number of sweeps done and
    the variables already moved in this one. After each sweep, ``prefixes[chain, sweep]`` gets the
    set before each variable, and ``totals[chain, sweep]`` the order's score.
    """
    size = orders.shape[1]
    everything = ((1 << (size - 1)) - 1) * 2 + 1
    others = np.empty(size, np.int64)
    odds = np.empty(size)
    for chain in range(len(orders)):
        order = orders[chain]
        while progress[chain, 0] < len(heat):
            sweep = progress[chain, 0]
            # With the table full, moves would only favour the families that happen to be in it.
            rest = everything & ~progress[chain, 1] if 8 * families[0, 0] < 7 * len(scores) else 0
            finished = True
            while rest:
                mover = lowest_bit(np.uint64(rest))
                bit = 1 << mover
                rest ^= bit
                count = 0
                neighbours = rules[CANDIDATES, mover]
                for node in order:
                    if node != mover:
                        others[count] = node
                        count += 1
                before, passed, own, top, last = int(np.int64(0)), 0.0, 0.0, -math.inf, 0
                waiting, stale = False, True
                for place in range(size):
                    legal = not rules[EARLIER, mover] & ~before
                    last, odds[place] = place, -math.inf
                    if legal:
                        if stale:
                            own = _best_score(mover, before, rules, slots, families, scores, memo)
                            stale = False
                        odds[place] = own + passed
                        waiting |= odds[place] != odds[place]
                        top = max(top, odds[place])
                    if place == count or rules[EARLIER, others[place]] & bit:
                        break
                    node = others[place]
                    if legal and rules[CANDIDATES, node] & bit:
                        passed += _best_score(node, before, rules, slots, families, scores, memo)
                        passed -= _best_score(
                            node, before | bit, rules, slots, families, scores, memo
                        )
                    before |= 1 << node
                    stale |= (neighbours >> node) & 1 == 1
                if waiting:
                    finished = False
                    continue
                total = 0.0
                for place in range(last + 1):
                    total += math.exp((odds[place] - top) / heat[sweep])
                    odds[place] = total
                chosen = 0
                while chosen < last and odds[chosen] <= uniforms[chain, sweep, mover] * total:
                    chosen += 1
                for place in range(count):
                    order[place + (place >= chosen)] = others[place]
                order[chosen] = mover
                progress[chain, 1] |= bit
            if not finished:
                break
            before, total = int(np.int64(0)), 0.0
            for node in order:
                prefixes[chain, sweep, node] = before
                total += _best_score(node, before, rules, slots, families, scores, memo)
                before |= 1 << node
            if total != total:
                break
            totals[chain, sweep] = total
            progress[chain, 0], progress[chain, 1] = sweep + 1, 0


@kernel
def draw_parents(
    prefixes: Ints, starts: Ints, masks: Ints, scores: Floats, uniforms: Floats, parents: Ints
) -> None:
    """For each order, draw each variable's parents from the scored families that fit it.

    A variable's families are ``masks[starts[v]:starts[v + 1]]``, best first.
    """
    for draw in range(len(prefixes)):
        for child in range(prefixes.shape[1]):
            later = ~prefixes[draw, child]
            top, total, chance = -math.inf, 0.0, uniforms[draw, child]
            for entry in range(starts[child], starts[child + 1]):
                if scores[entry] < top - _NEGLIGIBLE:
                    break
                if not masks[entry] & later:
                    top = max(top, scores[entry])
                    weight = math.exp(scores[entry] - top)
                    total += weight
                    # Reservoir sampling, which rescales one uniform number instead of drawing more.
                    share = weight / total
                    if chance < share:
                        parents[draw, child] = masks[entry]
                        chance /= share
                    else:
                        chance = (chance - share) / (1 - share)
