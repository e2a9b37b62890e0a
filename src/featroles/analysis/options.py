"""Checks of the options that several entry points share."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

from featroles.causal.knowledge import Knowledge
from featroles.errors import InputError


def check_choice(option: str, value: Any, known: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in known:
        raise InputError(f"No {option} is called {value!r}. Use {' or '.join(map(repr, known))}.")


def check_share(option: str, value: Any, example: float) -> None:
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise InputError(f"{option} is {value!r}. Use a number between 0 and 1, such as {example}.")


def check_count(option: str, value: Any, least: int = 0) -> None:
    """`None` passes: it stands for "not given"."""
    if value is not None and not (isinstance(value, Integral) and int(value) >= least):
        raise InputError(f"{option} is {value!r}. Use a whole number from {least} up.")


def check_common(alpha: Any, seed: Any, n_jobs: Any, knowledge: Any) -> None:
    check_share("alpha", alpha, 0.05)
    check_count("seed", "None" if seed is None else seed)
    if n_jobs is not None and not (isinstance(n_jobs, Integral) and n_jobs != 0):
        raise InputError(f"n_jobs is {n_jobs!r}. Use a number of threads, or None for all cores.")
    if knowledge is not None and not isinstance(knowledge, Knowledge):
        raise InputError(
            f"knowledge is a {type(knowledge).__name__}. Use featroles.Knowledge(causes=[...])."
        )
