"""The interleaved search for one variable's parents and children, behind HITON-PC and MMPC.

Aliferis, Statnikov, Tsamardinos, Mani and Koutsoukos (2010) show the two to be one algorithm with
two orders of admission.
"""

import math
from dataclasses import dataclass

import numpy as np

from featroles.arrays import Positions
from featroles.independence.protocol import ConditionalTest
from featroles.search.separation import (
    Separator,
    all_variables,
    as_separator,
    associated,
    largest_size,
    separate,
)


@dataclass(frozen=True)
class Neighbourhood:
    """The variables that no subset of themselves separates from the target."""

    members: list[int]
    separators: dict[int, Separator]
    """The set that separated each other variable; none is listed where the empty set did."""


class NeighbourSearch:
    """Searches with one test and one level, each variable's run at most once."""

    def __init__(
        self,
        test: ConditionalTest,
        alpha: float,
        max_size: int | None = None,
        variables: Positions | None = None,
        *,
        max_min: bool = False,
    ) -> None:
        self.test = test
        self.log_alpha = math.log(alpha)
        self.variables = all_variables(test, variables)
        self._max_size = max_size
        self._max_min = max_min
        self._found: dict[int, Neighbourhood] = {}

    def one_sided(self, target: int) -> Neighbourhood:
        """The parents and children, and perhaps descendants that only a spouse would separate."""
        if target not in self._found:
            self._found[target] = self._search(target)
        return self._found[target]

    def symmetric(self, target: int) -> Neighbourhood:
        """`one_sided`, less the members whose own search rejects the target."""
        found = self.one_sided(target)
        members, separators = [], dict(found.separators)
        for member in found.members:
            theirs = self.one_sided(member)
            if target in theirs.members:
                members.append(member)
            else:
                separators[member] = theirs.separators.get(target, ())
        return Neighbourhood(members, separators)

    def _search(self, target: int) -> Neighbourhood:
        waiting, weakest = associated(self.test, target, self.variables, self.log_alpha)
        members: list[int] = []
        separators: dict[int, Separator] = {}
        if self._max_size == 0:
            return Neighbourhood(waiting.tolist(), separators)
        while len(waiting):
            newcomer = int(waiting[0])
            waiting, weakest = waiting[1:], weakest[1:]
            # Only the subsets that hold the newcomer are new, so each subset is tried once.
            sizes = range(largest_size(len(members) + 1, self._max_size))
            asked = np.concatenate([waiting, members]) if members else waiting
            log_p, subsets = separate(
                self.test, target, [newcomer], members, sizes, asked, self.log_alpha
            )
            is_separated = log_p > self.log_alpha
            n_waiting = len(waiting)
            if is_separated.any():
                lost = zip(
                    asked[is_separated].tolist(), subsets[is_separated].tolist(), strict=True
                )
                found = {v: (newcomer, *as_separator(subset)) for v, subset in lost}
                members = self._prune(target, members, newcomer, sizes, found)
                separators.update(found)
            members.append(newcomer)
            stays = ~is_separated[:n_waiting]
            waiting, weakest = waiting[stays], np.fmax(weakest, log_p[:n_waiting])[stays]
            if self._max_min:
                order = weakest.argsort(kind="stable")
                waiting, weakest = waiting[order], weakest[order]
        return Neighbourhood(members, separators)

    def _prune(
        self,
        target: int,
        members: list[int],
        newcomer: int,
        sizes: range,
        found: dict[int, Separator],
    ) -> list[int]:
        """Remove the members in `found`, latest first, and from `found` those that stay after all.

        Two near-copies separate each other. Once one has gone, the other needs another separator.
        """
        kept = members.copy()
        for member in reversed(members):
            if member not in found:
                continue
            if not set(found[member]) <= {newcomer, *kept}:
                log_p, subsets = separate(
                    self.test, target, [newcomer], kept, sizes, [member], self.log_alpha
                )
                if not log_p[0] > self.log_alpha:
                    del found[member]
                    continue
                found[member] = (newcomer, *as_separator(subsets[0].tolist()))
            kept.remove(member)
        return kept
