"""Weak relevance: every column joined to the target by a chain of dependences."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf, log

import numpy as np

from featroles.arrays import Ints
from featroles.independence.protocol import LinkTest


@dataclass(frozen=True)
class Closure:
    """`links` gives each column reached the relevant column it depends on, and the log p-value."""

    links: dict[int, tuple[int, float]]
    doubts: dict[int, tuple[int, float]]
    """Links that fell just short."""
    unexplored: int
    """Relevant columns whose own links were not searched."""


def closure(
    test: LinkTest,
    relevant: Iterable[int],
    candidates: Ints,
    alpha: float,
    doubt: float = 1.0,
    max_pairs: float = inf,
) -> Closure:
    """Follow links outwards from `relevant`, testing at most `max_pairs` pairs.

    A first false link joins a relevant column to an irrelevant one, so `alpha` is divided among
    all such pairs. A link is in doubt if it would pass at `doubt` times that level.
    """
    waiting = list(relevant)
    count = len(waiting)
    rest = candidates[~np.isin(candidates, waiting)]
    links: dict[int, tuple[int, float]] = {}
    doubts: dict[int, tuple[int, float]] = {}
    while waiting and len(rest) and max_pairs >= len(rest):
        take = int(min(len(waiting), max_pairs / len(rest), max(8, count // 4)))
        sources, waiting = np.array(waiting[:take]), waiting[take:]
        max_pairs -= take * len(rest)
        level = log(alpha / (count * len(rest)))
        found = test.links(sources, rest, level + log(doubt))
        for j, link in sorted(found.items(), key=lambda item: (item[1][1], item[0])):
            if link[1] < level:
                links[j] = link
                waiting.append(j)
                count += 1
            elif link[1] < doubts.get(j, (0, 0.0))[1]:
                doubts[j] = link
        rest = rest[~np.isin(rest, waiting)]
    doubts = {j: link for j, link in doubts.items() if j not in links}
    return Closure(links, doubts, len(waiting) if len(rest) else 0)
