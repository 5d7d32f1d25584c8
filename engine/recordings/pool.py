"""The one process pool: it spreads calls over this machine's cores, or over a Dask cluster.

It is the standard library's pool, which forks where it can. A worker then starts with the kernels
and models already loaded, where a fresh one would spend half a second on them. Only a few results
wait to be taken, so memory does not grow with the number of calls.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from ...errors import InitiativeError, MissingExtra, RecordingError

Value = TypeVar("Value")
Progress = Callable[[Iterable[Any], str, int | None], Iterable[Any]]  # items, label, total
Call = tuple[Any, ...]  # the arguments of one call

FEW = 12  # up to this many recordings, starting processes does not pay
_MOST_CORES = 8  # each worker holds a match and its decoder, about 200 MB
_CHUNK = 4  # recordings that go to a worker together
_CHUNKS_AHEAD = 4  # for each worker
_CONNECT_S = 10


def every_core() -> int:
    usable = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(usable, _MOST_CORES)


@dataclass(frozen=True)
class Workers:
    """Results come in the order of the calls. With one job, all runs in this process."""

    jobs: int = 1
    progress: Progress = lambda items, label, total: items
    cluster: Executor | None = None

    def map(
        self, function: Callable[..., Value], calls: Sequence[Call], label: str
    ) -> Iterator[Value]:
        """For calls that each take long, such as a fit. An error in any of them is raised."""
        if len(calls) > 1 and (self.cluster or self.jobs > 1):
            results = _started(self._spread(function, calls, 1))
        else:
            results = (function(*call) for call in calls)
        return iter(self.progress(results, label, len(calls)))

    def read(
        self, task: Callable[..., Value], calls: Sequence[Call], label: str = "Reading"
    ) -> Iterator[Value | InitiativeError]:
        """For calls that each begin with a recording. One that fails gives its error instead."""
        attempt = partial(_attempt, task)
        results: Iterator[Any] = (attempt(*call) for call in calls)
        if len(calls) <= FEW:
            return results
        if self.cluster or self.jobs > 1:
            first = next(results)  # this loads what the workers will inherit
            results = chain([first], _started(self._surviving(attempt, calls[1:])))
        return iter(self.progress(results, label, len(calls)))

    def _surviving(self, attempt: Callable[..., Any], calls: Sequence[Call]) -> Iterator[Any]:
        """If a worker dies, any call under way may be why, so those are each made alone."""
        done = 0
        while done < len(calls):
            try:
                for result in self._spread(attempt, calls[done:], _CHUNK):
                    done += 1
                    yield result
            except BrokenProcessPool:
                for call in calls[done : done + _CHUNK * _CHUNKS_AHEAD * self.jobs]:
                    done += 1
                    yield self._alone(attempt, call)

    def _alone(self, attempt: Callable[..., Any], call: Call) -> Any:
        try:
            (result,) = self._spread(attempt, [call], 1)
        except BrokenProcessPool:
            return RecordingError(f"{call[0]}: the process that was reading it stopped")
        return result

    def _spread(self, function: Callable[..., Any], calls: Sequence[Call], size: int) -> Iterator:
        chunks = [calls[at : at + size] for at in range(0, len(calls), size)]
        pool = self.cluster or _new_pool(min(self.jobs, len(chunks)))
        ahead: deque[Future[list[Any]]] = deque()
        try:
            futures = (pool.submit(_call_all, function, chunk) for chunk in chunks)
            ahead += islice(futures, _CHUNKS_AHEAD * self.jobs)
            while ahead:
                yield from ahead.popleft().result()
                ahead += islice(futures, 1)
        finally:
            # The pool's own `cancel_futures` waits for ever on a call that could not be pickled.
            for future in ahead:
                future.cancel()
            if not self.cluster:
                pool.shutdown()


@contextmanager
def on_cluster(scheduler: str, progress: Progress) -> Iterator[Workers]:
    """The workers of the Dask cluster at that address."""
    try:
        from distributed import Client
    except ImportError:
        raise MissingExtra("Working on a cluster", "dask") from None
    try:
        client = Client(scheduler, timeout=_CONNECT_S)
    except (OSError, ValueError):
        raise InitiativeError(f"no Dask scheduler answers at {scheduler}") from None
    with client:
        threads: Any = client.nthreads()
        if not threads:
            raise InitiativeError(f"the Dask cluster at {scheduler} has no workers")
        yield Workers(sum(threads.values()), progress, client.get_executor(pure=False))


def _started(results: Iterator[Value]) -> Iterator[Value]:
    """Start the workers now, since they cannot fork once a progress bar has started its thread."""
    return chain([next(results)], results)


def _attempt(task: Callable[..., Any], recording: object, *more: Any) -> Any:
    try:
        return task(recording, *more)
    except InitiativeError as error:
        return error.detached()
    except OSError as error:
        return RecordingError(f"{recording}: {error.strerror or error}")
    except Exception as error:  # a fault of ours on one file must not cost the other thousand
        return RecordingError(f"{recording}: it could not be read, by a fault here ({error!r})")


def _call_all(function: Callable[..., Any], calls: Sequence[Call]) -> list[Any]:
    return [function(*call) for call in calls]


def _new_pool(size: int) -> Executor:
    context = multiprocessing.get_context("fork" if _can_fork() else "spawn")
    sys.stdout.flush()  # or each forked worker would print what is waiting there again
    return ProcessPoolExecutor(size, context, initializer=_start_worker)


def _can_fork() -> bool:
    """Another thread might hold a lock that the child would then wait on for ever."""
    return sys.platform == "linux" and threading.active_count() == 1


def _start_worker() -> None:
    """Ctrl+C is for the parent to handle, and a worker does not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
