"""D-separation in a known graph, as a test that is never wrong."""

import numpy as np

from featroles.arrays import Bools, Floats, Positions


class DSeparation:
    """The oracle of a DAG in which ``dag[a, b]`` means a -> b."""

    def __init__(self, dag: Bools) -> None:
        self.n_variables = len(dag)
        self._parents = [np.flatnonzero(column).tolist() for column in dag.T]
        self._children = [np.flatnonzero(row).tolist() for row in dag]

    def connected(self, source: int, given: Positions) -> Bools:
        """Which variables are d-connected to `source`, by Shachter's (1998) Bayes ball."""
        observed = set(map(int, given))
        reached = np.zeros(self.n_variables, dtype=bool)
        stack = [(source, True)]
        seen = set(stack)
        while stack:
            node, from_child = stack.pop()
            moves = []
            if node not in observed:
                reached[node] = True
                moves += [(child, False) for child in self._children[node]]
            # The ball climbs on through an unobserved node, and bounces up off an observed one.
            if from_child != (node in observed):
                moves += [(parent, True) for parent in self._parents[node]]
            stack += [move for move in moves if move not in seen]
            seen.update(moves)
        return reached

    def scan(self, target: int, given: Positions, candidates: Positions) -> Floats:
        connected = self.connected(target, given)[np.asarray(candidates, dtype=np.intp)]
        return np.where(connected, -np.inf, 0.0)
