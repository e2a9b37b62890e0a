"""What a search knows of a conditional independence test."""

from typing import Protocol

from featroles.arrays import Floats, Ints, Positions


class ConditionalTest(Protocol):
    """Variables are numbered from 0; the target of an analysis is one of them."""

    @property
    def n_variables(self) -> int: ...

    def scan(self, target: int, given: Positions, candidates: Positions) -> Floats:
        """Log p-value of "`target` is independent of it, given `given`", for each candidate.

        NaN says that the data cannot tell: the rows are too few, or `given` fixes the target or
        the candidate. Searches then neither admit the candidate nor count it as separated.
        """
        ...


class SubsetTest(ConditionalTest, Protocol):
    """A test that runs the loop over conditioning sets itself, for speed."""

    def separate(
        self, target: int, given: Ints, pool: Ints, sizes: range, candidates: Ints, log_alpha: float
    ) -> tuple[Floats, Ints]:
        """What `featroles.search.separation.separate_by_scans` gives, or lower p-values."""
        ...


class FamilyScore(Protocol):
    """A score of DAGs that is a sum over their nodes, and equal for equivalent DAGs."""

    @property
    def has_score(self) -> bool:
        """Whether the score is sound on these data."""
        ...

    def family_score(self, child: int, parents: Positions) -> float:
        """The log marginal likelihood of `child` given `parents`, or an approximation to it."""
        ...


class GrowingTest(Protocol):
    """A test of one target that keeps its conditioning set, and so can reuse its fits."""

    @property
    def members(self) -> list[int]: ...

    def grow(self, log_level: float) -> bool:
        """Admit some columns that are significant given the members; False if there are none."""
        ...

    def log_p(self, j: int, log_level: float, careful: bool = False) -> float:
        """Test member `j` given the others. Far below `log_level` the value may be rough.

        `careful` asks for whatever further guard the test has against its own model's misfit.
        """
        ...

    def drop(self, j: int) -> None: ...


class LinkTest(Protocol):
    """Finds which columns depend, by themselves, on which."""

    def links(
        self, sources: Ints, candidates: Ints, log_level: float
    ) -> dict[int, tuple[int, float]]:
        """For each candidate that depends on a source: one such source, and the log p-value."""
        ...
