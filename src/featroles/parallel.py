"""Independent tasks on threads, or on whichever joblib backend the caller has chosen."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from contextvars import copy_context
from functools import cache, cached_property, partial
from typing import Any

lazy from joblib import Parallel, cpu_count, delayed
lazy from joblib.parallel import get_active_backend
lazy from threadpoolctl import ThreadpoolController
lazy from tqdm import tqdm

lazy from featroles.cluster import Spread

_this_thread = threading.local()


@cache
def _thread_pools() -> Any:
    # Both libraries bring their own BLAS, and only loaded ones can be found.
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()


class _SerialBlas:
    """The limit is the whole process's, so the last thread to leave must be the one to lift it."""

    def __init__(self) -> None:
        self.lock, self.limit, self.users = threading.Lock(), ExitStack(), 0

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                self.limit.close()


_SERIAL_BLAS = _SerialBlas()


def serial_blas() -> _SerialBlas:
    """Keep BLAS on one thread, so that tasks own the cores and sums keep one order."""
    return _SERIAL_BLAS


def with_progress[T](
    items: Iterable[T], total: int, label: str, progress: bool | None
) -> Iterable[T]:
    """Show a bar on standard error for long work; `None` shows it on a terminal only."""
    if progress is None:
        progress = sys.stderr is not None and sys.stderr.isatty()
    return tqdm(items, total=total, desc=label, delay=1, leave=False) if progress else items


def thread_count(n_jobs: int | None) -> int:
    """`n_jobs` as joblib reads it. `None` is every core, unless others are using them already."""
    if getattr(_this_thread, "in_task", False):
        return 1
    if n_jobs is None:
        backend, n_jobs = _joblib_choice()
        if getattr(backend, "nesting_level", 0) or _is_dask_worker():
            return 1
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if n_jobs is None and limit.isdecimal() and int(limit):
        return int(limit)
    return max(1, _cores() + 1 + (n_jobs or -1))


def dask_client(n_jobs: int | None) -> Any:
    """The client of joblib's Dask backend, if work should go there; otherwise `None`."""
    if n_jobs == 1 or getattr(_this_thread, "in_task", False) or _is_dask_worker():
        return None
    return getattr(_joblib_choice()[0], "client", None)


def run_tasks[T](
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
    for those that write into `shared` or are too short to send anywhere.
    """
    with serial_blas(), ExitStack() as stack:
        results: Iterable[T]
        n_threads = 1 if len(tasks) < 2 else thread_count(n_jobs)
        if not in_place and len(tasks) > 1 and (client := dask_client(n_jobs)):
            spread = Spread(client, [shared], everywhere=True)
            results = spread.map(function, [(0, task) for task in tasks])
        elif n_threads == 1:
            results = (function(shared, task) for task in tasks)
        elif not in_place and _has_chosen_processes():
            pool = Parallel(n_jobs=n_threads, return_as="generator")
            results = pool(delayed(as_task)(function, shared, task) for task in tasks)
        else:
            # joblib's own threads are polled every 10 ms, longer than many a whole screen takes.
            threads = ThreadPoolExecutor(min(n_threads, len(tasks)))
            stack.callback(threads.shutdown, cancel_futures=True)
            results = threads.map(partial(as_task, function, shared), tasks)
        return list(with_progress(results, len(tasks), label, progress))


@contextmanager
def using_threads(n_jobs: int | None) -> Iterator[None]:
    """Let `on_threads` use `n_jobs` threads, and keep BLAS on one."""
    with serial_blas(), closing(_Crew(n_jobs)) as crew, _setting("crew", crew):
        yield


def on_threads[T](function: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
    """``[function(item) for item in items]``, for short steps deep inside `using_threads`."""
    crew = getattr(_this_thread, "crew", None)
    if crew is None or len(items) < 2 or getattr(_this_thread, "in_task", False):
        return [function(item) for item in items]
    return crew.map(function, items)


class _Crew:
    """Threads that start when first needed, and share out a list of items with the caller."""

    def __init__(self, n_jobs: int | None) -> None:
        self.n_jobs = n_jobs
        self.pool: ThreadPoolExecutor | None = None

    @cached_property
    def size(self) -> int:
        return thread_count(self.n_jobs)

    def map[T](self, function: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
        results: list[Any] = [None] * len(items)
        waiting, lock = list(range(len(items)))[::-1], threading.Lock()

        def take() -> int | None:
            with lock:
                return waiting.pop() if waiting else None

        def work() -> None:
            try:
                with _setting("in_task", True):
                    for k in iter(take, None):
                        results[k] = function(items[k])
            finally:
                # After an error or an interrupt, the others stop at their next item.
                with lock:
                    waiting.clear()

        helpers = []
        if self.size > 1:
            self.pool = self.pool or ThreadPoolExecutor(self.size - 1)
            count = min(self.size, len(items)) - 1
            # The context carries NumPy's error state.
            helpers = [self.pool.submit(copy_context().run, work) for _ in range(count)]
        work()
        for helper in helpers:
            helper.result()
        return results

    def close(self) -> None:
        if self.pool is not None:
            self.pool.shutdown()


def as_task[T](function: Callable[[Any, Any], T], shared: Any, task: Any) -> T:
    """Call `function` in a worker, where it has one core and starts no workers of its own."""
    with serial_blas(), _setting("in_task", True):
        return function(shared, task)


@contextmanager
def _setting(name: str, value: object) -> Iterator[None]:
    before = getattr(_this_thread, name, None)
    setattr(_this_thread, name, value)
    try:
        yield
    finally:
        setattr(_this_thread, name, before)


@cache
def _cores() -> int:
    # Unlike the standard library's count, joblib's knows a container's quota.
    return cpu_count()


def _joblib_choice(**hint: str) -> tuple[Any, int | None]:
    """The active backend and number of jobs. A program without joblib has chosen neither."""
    if "joblib" not in sys.modules:
        return None, None
    return get_active_backend(**hint)


def _has_chosen_processes() -> bool:
    backend, _ = _joblib_choice(prefer="threads")
    return backend is not None and not getattr(backend, "supports_sharedmem", False)


def _is_dask_worker() -> bool:
    try:
        return "distributed" in sys.modules and bool(sys.modules["distributed"].get_worker())
    except ValueError:
        return False
