"""What a search knows of a conditional independence test."""

from typing import Protocol

from featroles.arrays import Floats, Positions


class ConditionalTest(Protocol):
    """Variables are numbered from 0; the target of an analysis is one of them."""

    @property
    def n_variables(self) -> int: ...

    def scan(self, target: int, given: Positions, candidates: Positions) -> Floats:
        """Log p-value of "`target` is independent of it, given `given`", for each candidate."""
        ...
