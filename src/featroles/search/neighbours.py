"""The interleaved search for one variable's parents and children, behind HITON-PC and MMPC.

Aliferis, Statnikov, Tsamardinos, Mani and Koutsoukos (2010) show the two to be one algorithm with
two orders of admission.
"""

import math
from dataclasses import dataclass

import numpy as np

from featroles.arrays import Floats, Ints, Positions
from featroles.independence.protocol import ConditionalTest
from featroles.parallel import run_tasks
from featroles.search.separation import (
    ALWAYS_TRIED,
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

    def search_all(self, n_jobs: int | None) -> None:
        """Run every variable's search ahead of its use, in parallel."""
        targets = self.variables.tolist()
        found = run_tasks(NeighbourSearch._search, self, targets, n_jobs=n_jobs)
        self._found = dict(zip(targets, found, strict=True))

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
        eager = ALWAYS_TRIED if self._max_size is None else min(ALWAYS_TRIED, self._max_size)
        if eager == 0:
            return Neighbourhood(waiting.tolist(), separators)
        while len(waiting):
            newcomer = int(waiting[0])
            waiting, weakest = waiting[1:], weakest[1:]
            # Only the subsets that hold the newcomer are new, so each subset is tried once.
            log_p = self._sift(target, [newcomer], members, range(eager), waiting, separators)
            members.append(newcomer)
            stays = ~(log_p > self.log_alpha)
            waiting, weakest = waiting[stays], np.fmax(weakest, log_p)[stays]
            if self._max_min:
                order = weakest.argsort(kind="stable")
                waiting, weakest = waiting[order], weakest[order]
        # Larger subsets are many, so they are spent only on the variables that got this far.
        size = eager + 1
        while members and size <= largest_size(len(members) - 1, self._max_size):
            self._sift(target, [], members, range(size, size + 1), waiting, separators)
            size += 1
        return Neighbourhood(members, separators)

    def _sift(
        self,
        target: int,
        given: list[int],
        members: list[int],
        sizes: range,
        waiting: Ints,
        separators: dict[int, Separator],
    ) -> Floats:
        """Test `waiting` and `members` given subsets of `members`; return the former's log p.

        Whatever is separated enters `separators` and leaves `members`.
        """
        asked = np.concatenate([waiting, members[::-1]]) if members else waiting
        log_p, subsets = separate(self.test, target, given, members, sizes, asked, self.log_alpha)
        lost = (log_p > self.log_alpha).nonzero()[0]
        for variable, subset in zip(asked[lost].tolist(), subsets[lost].tolist(), strict=True):
            if variable in members:
                # Two near-copies separate each other: once the later has gone, the earlier needs
                # another separator.
                if any(other in separators for other in subset):
                    again, found = separate(
                        self.test, target, given, members, sizes, [variable], self.log_alpha
                    )
                    if not again[0] > self.log_alpha:
                        continue
                    subset = found[0].tolist()
                members.remove(variable)
            separators[variable] = (*given, *as_separator(subset))
        return log_p[: len(waiting)]
