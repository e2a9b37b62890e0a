"""Exact verdicts, false finds and dependent rows, on simulated tables with default settings."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import featroles
from benchmarks.harness import print_table
from featroles import simulate

# Seeds below this were used while the method was developed.
FIRST_SEED = 10_000


def draws(
    generator: Callable[..., simulate.Case], count: int
) -> Iterator[tuple[simulate.Case, featroles.Result]]:
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        case = generator(seed)
        yield case, featroles.analyse(case.X, case.y, causal=False, n_jobs=1)


def exactness(name, generator, count):
    runs = list(draws(generator, count))
    exact = sum(
        set(result.strong) == set(case.strong) and set(result.weak) == set(case.weak)
        for case, result in runs
    )
    undecided = [len(result.undecided) for _, result in runs]
    return {
        "case": name,
        "shape": "{} x {}".format(*runs[0][0].X.shape),
        "both sets exact": f"{exact} of {count}",
        "mean undecided": float(np.mean(undecided)),
        "most undecided": max(undecided),
    }


def false_finds(name, generator, count):
    results = [result for _, result in draws(generator, count)]
    shares = {
        listing: float(np.mean([bool(getattr(result, listing)) for result in results]))
        for listing in ("strong", "weak", "undecided", "blanket")
    }
    return {"case": name, "runs": count, **shares}


def dependent_rows(generator, count):
    unrelated = draws(partial(generator, effect=0.0), count)
    false = [bool(result.strong or result.weak) for _, result in unrelated]
    found = [case.strong[0] in result.strong for case, result in draws(generator, count)]
    return {
        "case": generator.__name__,
        "runs": count,
        "any false find": float(np.mean(false)),
        "real predictor found": float(np.mean(found)),
    }


def run(quick: bool) -> None:
    few, many = (5, 20) if quick else (20, 200)
    rows = [exactness("handbook_exercise", simulate.handbook_exercise, 5 * few)]
    rows += [exactness(*kind, few) for kind in simulate.KINDS_OF_DEPENDENCE.items()]
    print_table("Strong and weak sets (simulated)", rows)
    print_table(
        "Nothing to find: share of runs in which a list is not empty (simulated)",
        [false_finds(*null, many) for null in simulate.NULLS.items()],
    )
    print_table(
        "Dependent rows, nothing declared (simulated)",
        [dependent_rows(g, 5 * few) for g in (simulate.grouped_rows, simulate.random_walks)],
    )
