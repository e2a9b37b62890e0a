"""What a method concludes about each column."""

from dataclasses import dataclass, field

import numpy as np

from featroles.arrays import Floats
from featroles.findings import Finding

NUMBERS = ("p_value", "unique", "unique_low", "unique_high", "alone", "stability")


@dataclass
class Verdicts:
    """Filled in step by step. Keys and indices are a study's candidates."""

    n_columns: int
    default_reason: str
    """Why a column is irrelevant, where `judged` does not say."""
    judged: dict[int, tuple[str, str]] = field(default_factory=dict)
    """The relevance of a column, and the reason."""
    blanket: list[int] = field(default_factory=list)
    substitutes: dict[int, list[int]] = field(default_factory=dict)
    curve: list[tuple[int, float]] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    numbers: dict[str, Floats] = field(init=False)

    def __post_init__(self) -> None:
        self.numbers = {name: np.full(self.n_columns, np.nan) for name in NUMBERS}

    def relevance(self, j: int) -> str:
        return self.judged.get(j, ("irrelevant",))[0]

    def having(self, relevance: str) -> list[int]:
        return [j for j, (own, _) in self.judged.items() if own == relevance]
