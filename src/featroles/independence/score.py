"""The default conditional test: score tests of flexible terms against a fitted model."""

from collections.abc import Sequence

import numpy as np

from featroles.arrays import Floats, Ints, Positions
from featroles.independence.context import Context, Probe, Terms
from featroles.independence.refine import refine
from featroles.independence.response import Response
from featroles.independence.rows import Rows
from featroles.independence.screen import Screen
from featroles.independence.variables import Variables
from featroles.table.table import BLOCK_CELLS

USUAL_SIZE = 8
LARGEST_SIZE = 32


def response_of(variables: Variables, j: int) -> Response:
    values = variables.values(j)
    if variables.is_category(j):
        return Response.of_classes(values, variables.is_ordered(j))
    if len(variables.terms(j, 2)) == 1:
        return Response.of_classes(values)
    return Response.of_numbers(values)


def main_probe(variables: Variables, j: int, size: int = USUAL_SIZE) -> Probe:
    """A variable's own terms: its trend first, then ever finer curves."""
    block = variables.terms(j, min(size, max(2, variables.n_rows // 8)))
    first, growth = len(variables.terms(j, 1)), variables.growth(j)
    sizes = {min(first + growth * (step - 1), len(block)) for step in (1, 2, 4, 8, size)}
    if growth and j not in variables.blocks:
        sizes.add(1)
    return block, sorted(sizes)


def scan_context(
    context: Context, candidates: Positions, size: int = USUAL_SIZE
) -> tuple[Floats, Ints]:
    """Each candidate's log p-value, and the size of basis that suits it. Memory is bounded."""
    variables = context.variables
    logs, sizes = np.zeros(len(candidates)), np.ones(len(candidates), dtype=np.intp)
    step = max(1, BLOCK_CELLS // (size * variables.n_rows))
    for start in range(0, len(candidates), step):
        run = [int(j) for j in candidates[start : start + step]]
        variables.load(run, size)
        found, _, counts = context.test_in_turn(lambda j: main_probe(variables, j, size), run)
        logs[start : start + step] = found
        for k, j in enumerate(run):
            more = counts[k] - variables.width((j,), 1)
            sizes[start + k] += max(0, more) // max(variables.growth(j), 1)
    return logs, sizes


class ScoreTest:
    """Tests any mix of numeric, count, binary and categorical columns, gaps included.

    The target is modelled on the given columns, with the curves and interactions that it needs.
    Each candidate's terms, less what that model's terms explain of them, are then scored against
    the residual and against its spread. Either model being right keeps the test valid.
    """

    def __init__(self, variables: Variables, rows: Rows, screen: Screen) -> None:
        self.variables, self.rows, self.screen = variables, rows, screen
        self.n_variables = variables.target + 1

    def context(self, target: int, given: Sequence[int]) -> Context:
        response = response_of(self.variables, target)
        terms: Terms = {(int(j),): 1 for j in given}
        return refine(Context(self.variables, self.rows, response, terms), self.screen)

    def scan(self, target: int, given: Positions, candidates: Positions) -> Floats:
        return scan_context(self.context(target, list(given)), candidates)[0]
