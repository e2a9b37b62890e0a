"""MMPC (Tsamardinos, Aliferis and Statnikov, 2003)."""

from featroles.independence.protocol import ConditionalTest
from featroles.search.neighbours import NeighbourSearch


def mmpc(
    test: ConditionalTest,
    target: int,
    alpha: float = 0.05,
    *,
    max_size: int | None = None,
    symmetry: bool = True,
) -> list[int]:
    """The target's parents and children, admitted in order of their weakest association so far."""
    search = NeighbourSearch(test, alpha, max_size, max_min=True)
    return sorted((search.symmetric if symmetry else search.one_sided)(target).members)
