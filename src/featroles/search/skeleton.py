"""An undirected graph with its separating sets, and the arrows that they imply."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from featroles.arrays import Bools
from featroles.independence.protocol import ConditionalTest
from featroles.search.graph import orient
from featroles.search.separation import Separator


@dataclass(frozen=True)
class Skeleton:
    """Its matrices have one row and column for each key of `neighbours`, in that order."""

    neighbours: dict[int, list[int]]
    separators: dict[int, dict[int, Separator]]
    """``separators[a][b]`` separated b in a's search. Absent on both sides: the empty set did."""

    def adjacency(self) -> Bools:
        place = {variable: i for i, variable in enumerate(self.neighbours)}
        marks = np.zeros((len(place), len(place)), dtype=bool)
        for variable, others in self.neighbours.items():
            marks[place[variable], [place[other] for other in others]] = True
        return marks

    def oriented(self, test: ConditionalTest, log_alpha: float) -> Bools:
        """The skeleton with its colliders, closed under Meek's rules.

        In a - c - b with a and b apart, c is a collider if it is in no set that separated them and
        makes them dependent on joining each. The second condition is implied for an oracle; with
        data it spares chains too weak to have needed c.
        """
        place = {variable: i for i, variable in enumerate(self.neighbours)}
        marks = self.adjacency()
        arrows = []
        for middle, others in self.neighbours.items():
            for a, b in combinations(others, 2):
                if marks[place[a], place[b]]:
                    continue
                found = {self.separators[a].get(b), self.separators[b].get(a)}
                separators = [s for s in found if s is not None] or [()]
                if not any(middle in s for s in separators) and all(
                    test.scan(a, [*s, middle], [b])[0] <= log_alpha for s in separators
                ):
                    arrows += [(place[a], place[middle]), (place[b], place[middle])]
        return orient(marks, arrows)
