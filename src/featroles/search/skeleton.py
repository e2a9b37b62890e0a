"""An undirected graph with its separating sets, and the arrows that they imply."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from featroles.arrays import Bools
from featroles.independence.protocol import ConditionalTest
from featroles.search.graph import orient
from featroles.search.separation import Separator, separate

# A collider is confirmed on sets of up to this size, from this many of the strongest neighbours.
CONFIRMING_SIZE, CONFIRMING_POOL = 3, 6


@dataclass(frozen=True)
class Skeleton:
    """Its matrices have one row and column for each key of `neighbours`, in that order."""

    neighbours: dict[int, list[int]]
    """Each variable's neighbours, the most strongly associated first."""
    separators: dict[int, dict[int, Separator]]
    """``separators[a][b]`` separated b in a's search. Absent on both sides: the empty set did."""

    def adjacency(self) -> Bools:
        place = {variable: i for i, variable in enumerate(self.neighbours)}
        marks = np.zeros((len(place), len(place)), dtype=bool)
        for variable, others in self.neighbours.items():
            marks[place[variable], [place[other] for other in others]] = True
        return marks

    def oriented(self, test: ConditionalTest, log_alpha: float, *, confirm: bool = True) -> Bools:
        """The skeleton with its colliders, closed under Meek's rules.

        In a - c - b with a and b apart, c is a collider if it is in no set that separated them.
        With data that also catches chains too weak to have needed c, so adding c to each such set
        must make them dependent; and, if `confirm`, the small set of neighbours that separates them
        best must not hold c (Ramsey, 2016). An oracle meets both conditions at every collider.
        """
        place = {variable: i for i, variable in enumerate(self.neighbours)}
        arrows = []
        for middle, others in self.neighbours.items():
            for a, b in combinations(others, 2):
                if b in self.neighbours[a]:
                    continue
                found = {self.separators[a].get(b), self.separators[b].get(a)}
                separators = [s for s in found if s is not None] or [()]
                if (
                    not any(middle in s for s in separators)
                    and all(test.scan(a, [*s, middle], [b])[0] <= log_alpha for s in separators)
                    and not (confirm and self._separates_best(test, a, middle, b))
                ):
                    arrows += [(place[a], place[middle]), (place[b], place[middle])]
        return orient(self.adjacency(), arrows)

    def _separates_best(self, test: ConditionalTest, a: int, middle: int, b: int) -> bool:
        """Whether a and b have their largest p-value given a set that holds `middle`."""
        with_it = without = -np.inf
        for end, other in ((a, b), (b, a)):
            pool = [v for v in self.neighbours[end] if v != middle][:CONFIRMING_POOL]
            sizes = range(CONFIRMING_SIZE + 1)
            with_it = np.fmax(
                with_it, separate(test, end, [middle], pool, sizes[:-1], [other], 0.0)[0][0]
            )
            without = np.fmax(without, separate(test, end, [], pool, sizes, [other], 0.0)[0][0])
        return bool(with_it > without)
