"""HITON-PC and HITON-MB (Aliferis, Tsamardinos and Statnikov, 2003)."""

from dataclasses import dataclass

from featroles.independence.protocol import ConditionalTest
from featroles.search.neighbours import NeighbourSearch


@dataclass(frozen=True)
class MarkovBlanket:
    """A target's blanket, split into the adjacent variables and its children's other parents."""

    parents_and_children: list[int]
    spouses: list[int]

    @property
    def members(self) -> list[int]:
        return sorted(self.parents_and_children + self.spouses)


def hiton_pc(
    test: ConditionalTest,
    target: int,
    alpha: float = 0.05,
    *,
    max_size: int | None = None,
    symmetry: bool = True,
) -> list[int]:
    """The target's parents and children, admitted in order of marginal association."""
    search = NeighbourSearch(test, alpha, max_size)
    return sorted((search.symmetric if symmetry else search.one_sided)(target).members)


def hiton_mb(
    test: ConditionalTest,
    target: int,
    alpha: float = 0.05,
    *,
    max_size: int | None = None,
    symmetry: bool = True,
) -> MarkovBlanket:
    """The target's Markov blanket.

    A neighbour's neighbour is a spouse if it depends on the target again once that neighbour joins
    its separating set. Without `symmetry` the search is quicker and keeps more, but is not exact.
    """
    search = NeighbourSearch(test, alpha, max_size)
    near = (search.symmetric if symmetry else search.one_sided)(target)
    spouses: set[int] = set()
    for child in near.members:
        for other in search.one_sided(child).members:
            separator = near.separators.get(other, ())
            if other == target or other in near.members or other in spouses or child in separator:
                continue
            if test.scan(target, [*separator, child], [other])[0] <= search.log_alpha and (
                not symmetry or child in search.one_sided(other).members
            ):
                spouses.add(other)
    return MarkovBlanket(sorted(near.members), sorted(spouses))
