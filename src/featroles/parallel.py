"""Independent tasks on threads, or on whichever joblib backend the caller has chosen."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


@cache
def _thread_pools() -> Any:
    # Both libraries bring their own BLAS, and only loaded ones can be found.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS on one thread, so that tasks own the cores and sums keep one order."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


def with_progress(items: Iterable[T], total: int, label: str, progress: bool | None) -> Iterable[T]:
    """Show a bar on standard error for long work; `None` shows it on a terminal only."""
    if progress is False:
        return items
    from tqdm import tqdm

    return tqdm(
        items, total=total, desc=label, delay=1, leave=False, disable=False if progress else None
    )


def run_tasks(
    function: Callable[[Any, Any], T],
    shared: Any,
    tasks: Sequence[Any],
    *,
    n_jobs: int | None = None,
    progress: bool | None = False,
    label: str = "",
    in_place: bool = False,
) -> list[T]:
    """Return ``[function(shared, task) for task in tasks]``, computed in parallel.

    `function` is a module-level function and `shared` holds the large data, so that both can go
    to another process. ``n_jobs=None`` uses every core. `in_place` keeps the tasks on threads,
    for those that write into `shared`.
    """
    with serial_blas():
        if n_jobs == 1 or len(tasks) < 2:
            results: Iterable[T] = (function(shared, task) for task in tasks)
        else:
            from joblib import Parallel, delayed

            where = {"backend": "threading"} if in_place else {"prefer": "threads"}
            pool = Parallel(n_jobs=n_jobs or -1, return_as="generator", **where)
            results = pool(delayed(function)(shared, task) for task in tasks)
        return list(with_progress(results, len(tasks), label, progress))
