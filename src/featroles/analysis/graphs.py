"""The classical searches on a table: a whole graph, or one target's Markov blanket."""

import math
from numbers import Integral, Real
from typing import Any

from featroles.errors import InputError
from featroles.findings import Name
from featroles.independence.classical import classical_test
from featroles.parallel import serial_blas
from featroles.search.graph import Graph
from featroles.search.hiton import hiton_mb
from featroles.search.iamb import iamb
from featroles.search.mmhc import mmhc
from featroles.search.pc import pc
from featroles.table.dataset import Dataset
from featroles.table.prepare import as_table

# Every pair of columns is tested, and the links that chance leaves are then tested against each
# other, so the work grows faster than the square of the columns.
MAX_GRAPH_COLUMNS = 5000
MIN_ROWS = 10
# Below this many pairs of columns times rows, starting threads costs more than they save.
_WORTH_THREADS = 200_000_000
# HITON's levels add up to at most this many times alpha, since each link must pass several tests.
_HITON_ALLOWANCE = 10

_GRAPH_SEARCHES = {"pc": pc, "mmhc": mmhc}


def learn_graph(
    data: Any,
    method: str = "pc",
    *,
    alpha: float | None = None,
    max_size: int | None = None,
    n_jobs: int | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
) -> Graph:
    """The causal graph of all columns, as far as independences determine it.

    `data` is anything that `analyse` takes. `method` is ``"pc"`` (PC-stable) or ``"mmhc"``. `alpha`
    is the level of each test: by default 0.01, or 0.05 where MMHC's score will drop false edges.
    `max_size` bounds the conditioning sets; by default they grow until a column would have over
    4,096 of them.

    Both methods assume independent rows, no hidden common causes and no feedback, and linear links
    unless every column is discrete.
    """
    _check_method(method, tuple(_GRAPH_SEARCHES))
    if max_size is not None and not (isinstance(max_size, Integral) and max_size >= 0):
        raise InputError(f"max_size is {max_size!r}. Use a whole number from 0 up, or None.")
    if n_jobs is not None and not (isinstance(n_jobs, Integral) and n_jobs != 0):
        raise InputError(f"n_jobs is {n_jobs!r}. Use a number of threads, or None for all cores.")
    level = () if alpha is None else (_checked(alpha),)
    table = as_table(data, sheet=sheet, header=header).in_name_order()
    if table.n_columns > MAX_GRAPH_COLUMNS:
        raise InputError(
            f"The table has {table.n_columns:,} columns, and a whole graph is limited to "
            f"{MAX_GRAPH_COLUMNS:,}. Find a target's markov_blanket, then learn the graph of that."
        )
    if table.n_rows < MIN_ROWS:
        raise InputError(
            f"Too few rows: {table.n_rows}, and at least {MIN_ROWS} are needed. Add rows."
        )
    if table.n_columns**2 * table.n_rows < _WORTH_THREADS:
        n_jobs = 1
    with serial_blas():
        test = classical_test(table, all_pairs=True)
        marks = _GRAPH_SEARCHES[method](test, *level, max_size=max_size, n_jobs=n_jobs)
    return Graph.from_marks(marks, table.names)


def classical_blanket(dataset: Dataset, method: str, alpha: float = 0.05) -> list[Name]:
    """The target's Markov blanket by ``"hiton"`` or ``"iamb"``, in the order of the columns.

    With p columns, each of IAMB's tests has level alpha / p. HITON starts only if a column passes
    that level, and then tests at 10 alpha / p, but at most alpha. Rows count as independent and of
    equal weight.
    """
    _check_method(method, ("hiton", "iamb"))
    features = dataset.features.in_name_order()
    target = features.n_columns
    level = _checked(alpha) / features.n_columns
    with serial_blas():
        test = classical_test(features, dataset.target)
        if method == "iamb":
            found = iamb(test, target, level)
        elif (test.scan(target, [], range(target)) <= math.log(level)).any():
            found = hiton_mb(test, target, min(alpha, _HITON_ALLOWANCE * level)).members
        else:
            found = []
    chosen = {features.names[j] for j in found}
    return [name for name in dataset.features.names if name in chosen]


def _check_method(method: str, known: tuple[str, ...]) -> None:
    if method not in known:
        raise InputError(f"No method is called {method!r}. Use {' or '.join(map(repr, known))}.")


def _checked(alpha: float) -> float:
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise InputError(f"alpha is {alpha!r}. Use a number between 0 and 1, such as 0.05.")
    return float(alpha)
