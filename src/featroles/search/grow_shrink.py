"""Forward and backward selection of a Markov blanket."""

from math import log

from featroles.independence.protocol import GrowingTest

# Columns enter while about this many would by chance. The search can then get past a first step
# that is not significant until its partners have joined.
_ENTRIES_BY_CHANCE = 0.5


def grow_shrink(test: GrowingTest, n_candidates: int, log_level: float) -> dict[int, float]:
    """Leave a blanket in `test.members`; return the last log p-value of each column removed."""
    entry = max(log_level, min(log(_ENTRIES_BY_CHANCE / n_candidates), log(0.02)))
    while test.grow(entry):
        pass
    # Hopeless members go by the plain test. Among the rest, a column that only patches the model
    # of the others must go before the columns that it masks are judged.
    return {**shrink(test, log(0.05)), **shrink(test, log_level, careful=True)}


def shrink(test: GrowingTest, log_level: float, careful: bool = False) -> dict[int, float]:
    """Remove members, weakest first, until each is significant given the others."""
    removed: dict[int, float] = {}
    logs: dict[int, float] = {}
    while True:
        # A removal takes no guard away, so members that passed by far need only the plain test.
        logs = {
            j: test.log_p(j, log_level, careful and logs.get(j, 0.0) > 1.5 * log_level)
            for j in test.members
        }
        failing = sorted((j for j in logs if logs[j] >= log_level), key=lambda j: (-logs[j], -j))
        if not failing:
            return removed
        for j in failing:
            value = logs[j] if j == failing[0] else test.log_p(j, log_level, careful)
            if value >= log_level:
                removed[j] = value
                test.drop(j)
