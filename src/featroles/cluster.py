"""Tasks on a Dask cluster, over data that is sent once."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

lazy from distributed import KilledWorker
lazy from joblib import parallel_config

from featroles.errors import InputError
from featroles.parallel import as_task

CONNECT_SECONDS = 5
WORKER_SECONDS = 30
# Data that is lost this often with no task done in between is itself what ends the workers.
_MOST_LOSSES = 4


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Make the scheduler at `address` joblib's backend, for the length of a command."""
    if not address.strip():
        raise InputError("The scheduler's address is empty. Give it as tcp://HOST:PORT.")
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "A scheduler needs Dask, which is not installed. Run: pip install distributed"
        ) from None
    try:
        # A client that fails to start spends 10 s more on closing, and then prints a traceback.
        asyncio.run(_knock(address))
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address!r} ({error}). Check that it is running, "
            "and give its address as tcp://HOST:PORT."
        ) from None
    # Dask logs a traceback for each dropped connection, which is then mended or reported here.
    logging.disable(logging.ERROR)
    try:
        with client, parallel_config(backend="dask", client=client):
            yield
    finally:
        logging.disable(logging.NOTSET)


async def _knock(address: str) -> None:
    from distributed import Security
    from distributed.comm import connect

    security = Security().get_connection_args("client")
    await (await connect(address, timeout=CONNECT_SECONDS, **security)).close()


def _lost(error: BaseException) -> InputError:
    return InputError(
        f"The Dask cluster has lost the work ({error}). Check that the scheduler is running, "
        "and that each worker has featroles and enough memory."
    )


def worker_threads(client: Any) -> dict[str, int]:
    """Each worker's number of threads, by address. Waits a while for the first worker."""
    try:
        while not (threads := client.nthreads()):
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise InputError(
            f"The Dask cluster has had no worker for {WORKER_SECONDS} s. "
            f"Start one with: dask worker {client.scheduler.address}"
        ) from None
    except OSError as error:
        raise _lost(error) from error
    return threads


@dataclass(frozen=True)
class _Sealed:
    """Dask looks inside lists and tuples for keys and calls; it leaves this alone."""

    content: Any


class Spread:
    """Parts of the data, each kept on one worker, or on all if `everywhere`.

    joblib's own Dask calls would send the data anew with every batch, and fail when a worker dies
    with it. Here a part is sent when it is first needed, and again only if it has been lost.
    """

    def __init__(self, client: Any, parts: Sequence[Any], *, everywhere: bool = False) -> None:
        self._client, self._parts, self._everywhere = client, parts, everywhere
        self._sent: dict[int, tuple[Any, list[str] | None]] = {}

    def map[T](
        self, function: Callable[[Any, Any], T], tasks: Sequence[tuple[int, Any]]
    ) -> Iterator[T]:
        """``function(parts[k], task)`` for each ``(k, task)``, in order."""
        done = losses = 0
        while done < len(tasks):
            futures = []
            try:
                futures = [self._submit(function, *task) for task in tasks[done:]]
                for future in futures:
                    yield future.result()
                    done, losses = done + 1, 0
            except InputError:
                raise
            except Exception as error:
                if self._client.status != "running":
                    raise _lost(error) from error
                if not isinstance(error, CancelledError | KilledWorker | OSError):
                    raise
                losses += 1
                if losses == _MOST_LOSSES:
                    raise _lost(error) from error
                self._sent = {
                    k: sent for k, sent in self._sent.items() if sent[0].status == "finished"
                }
            finally:
                for future in futures:
                    future.release()

    def _submit(self, function: Callable[[Any, Any], Any], k: int, task: Any) -> Any:
        if k not in self._sent:
            self._sent[k] = self._send(k)
        part, home = self._sent[k]
        return self._client.submit(
            _run,
            part,
            _Sealed((function, task)),
            key=f"featroles_{function.__name__.strip('_')}-{uuid4().hex}",
            workers=home,
            allow_other_workers=home is not None,
        )

    def _send(self, k: int) -> tuple[Any, list[str] | None]:
        threads = worker_threads(self._client)
        seats = [address for address, count in sorted(threads.items()) for _ in range(count)]
        home = None if self._everywhere else [seats[k % len(seats)]]
        part = _Sealed(self._parts[k])
        return self._client.scatter(part, home, broadcast=self._everywhere, hash=False), home


def _run(part: _Sealed, call: _Sealed) -> Any:
    function, task = call.content
    return as_task(function, part.content, task)
