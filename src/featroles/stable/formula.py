"""A fitted predictor as plain numbers: lines, hinges and trees. Weighted sums keep that form."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from featroles.arrays import Floats, Ints
from featroles.learners.design import Design, Matrix, blocks
lazy from featroles.kernels.forest import add_leaves

LEAF = -1


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees in one list of nodes.

    A split is ``(line, k)``: a row goes to node k, or to k + 1 if its line exceeds the node's
    value. A leaf is ``(LEAF, output)``, and adds its value to that output.
    """

    roots: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    nodes: Ints = field(default_factory=lambda: np.zeros((0, 2), np.int64))
    values: Floats = field(default_factory=lambda: np.zeros(0))

    @property
    def lines(self) -> Ints:
        return np.unique(self.nodes[self.nodes[:, 0] != LEAF, 0])

    def among(self, lines: Ints) -> Forest:
        """The same trees on a matrix that holds only the sorted `lines`."""
        nodes, splits = self.nodes.copy(), self.nodes[:, 0] != LEAF
        nodes[splits, 0] = lines.searchsorted(nodes[splits, 0])
        return replace(self, nodes=nodes)


@dataclass(frozen=True, eq=False)
class Formula:
    """Outputs as a function of the lines (columns) of an encoded table.

    There is one output for an amount or for two classes (log-odds), and otherwise one per class.
    """

    intercept: Floats  # (outputs,)
    lines: Ints  # (terms,)
    knots: Floats
    """NaN for a term that is the line itself; otherwise the term is ``max(line - knot, 0)``."""
    coef: Floats  # (terms, outputs)
    forest: Forest = field(default_factory=Forest)

    @classmethod
    def linear(cls, intercept: Floats, lines: Ints, coef: Floats) -> Formula:
        return cls(intercept, lines, np.full(len(lines), np.nan), coef)

    @property
    def used_lines(self) -> Ints:
        return np.union1d(self.lines, self.forest.lines)

    def among(self, lines: Ints) -> Formula:
        """The same function of a matrix that holds only the sorted `lines`."""
        return replace(self, lines=lines.searchsorted(self.lines), forest=self.forest.among(lines))

    def shifted(self, offsets: Floats) -> Formula:
        """The function that gives the same outputs once `offsets` are added to the lines."""
        straight, splits = np.isnan(self.knots), self.forest.nodes[:, 0]
        values = self.forest.values + np.append(offsets, 0)[splits]
        return replace(
            self,
            intercept=self.intercept - offsets[self.lines[straight]] @ self.coef[straight],
            knots=self.knots + offsets[self.lines],
            forest=replace(self.forest, values=values),
        )

    def outputs(self, matrix: Matrix) -> Floats:
        """Of shape (rows, outputs)."""
        n, p = matrix.shape
        totals = np.tile(self.intercept, (n, 1))
        straight = np.isnan(self.knots)
        if straight.any():
            slopes = np.zeros((p, len(self.intercept)))
            np.add.at(slopes, self.lines[straight], self.coef[straight])
            totals += Design(matrix, np.zeros(p), np.ones(p), np.ones(p)).times(slopes)
        bent = np.union1d(self.lines[~straight], self.forest.lines)
        if not len(bent):
            return totals
        places, forest = bent.searchsorted(self.lines[~straight]), self.forest.among(bent)
        for rows in blocks(n, len(bent) + len(places), 256):
            values = dense(matrix[rows][:, bent])
            hinges = np.maximum(values[:, places] - self.knots[~straight], 0)
            totals[rows] += hinges @ self.coef[~straight]
            if len(forest.roots):
                add_leaves(values, forest.roots, forest.nodes, forest.values, totals[rows])
        return totals


def dense(matrix: Matrix) -> Floats:
    cells = matrix.toarray() if hasattr(matrix, "toarray") else matrix
    return np.ascontiguousarray(cells, dtype=np.float64)


def weighted_sum(parts: Sequence[tuple[float, Formula]]) -> Formula:
    lines = np.concatenate([part.lines for _, part in parts])
    knots = np.concatenate([part.knots for _, part in parts])
    keys = np.column_stack([lines, np.nan_to_num(knots, nan=-np.inf)])
    _, first, places = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    intercept = np.sum([weight * part.intercept for weight, part in parts], axis=0)
    coef = np.zeros((len(first), len(intercept)))
    np.add.at(coef, places.ravel(), np.concatenate([weight * part.coef for weight, part in parts]))
    kept = coef.any(axis=1)
    forest = join_forests([(weight, part.forest) for weight, part in parts])
    return Formula(intercept, lines[first[kept]], knots[first[kept]], coef[kept], forest)


def join_forests(parts: Sequence[tuple[float, Forest]]) -> Forest:
    roots, nodes, values, offset = [], [], [], 0
    for weight, forest in parts:
        leaves = forest.nodes[:, 0] == LEAF
        roots.append(forest.roots + offset)
        nodes.append(forest.nodes + np.outer(~leaves, [0, offset]))
        values.append(forest.values * np.where(leaves, weight, 1))
        offset += len(leaves)
    return Forest(np.concatenate(roots), np.concatenate(nodes), np.concatenate(values))
