"""Runs one task for each of many recordings, on every core, in bounded memory.

It uses the standard library's process pool, which forks where it can. A worker then starts with
the kernels and models already loaded, where a fresh one would spend half a second on them.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain, islice
from typing import Any, TypeVar

from ...errors import InitiativeError, RecordingError

Value = TypeVar("Value")
Progress = Callable[[Iterable[Any], str, int | None], Iterable[Any]]  # items, label, total
Call = tuple[Any, ...]  # a recording, and any further arguments

FEW = 12  # up to this many recordings, starting processes does not pay
_MOST_JOBS = 8  # each holds a match and its decoder, about 200 MB
_CHUNK, _CHUNKS_AHEAD = 4, 4  # per job


def each_recording(
    task: Callable[..., Value],
    calls: Sequence[Call],
    *,
    jobs: int | None = None,
    progress: Progress | None = None,
    label: str = "Reading",
) -> Iterator[Value | InitiativeError]:
    """``task(*call)`` for each call, in order. A recording that fails gives its error instead."""
    jobs = min(jobs if jobs and jobs > 0 else _cores(), len(calls) // _CHUNK)
    if jobs == 1 or len(calls) <= FEW:
        results: Iterator[Any] = (_attempt(task, call) for call in calls)
    else:
        # The first call loads what the workers will inherit. They start with the second, which
        # is before a progress bar starts its thread.
        first, rest = _attempt(task, calls[0]), _in_pool(task, calls[1:], jobs)
        results = chain([first, next(rest)], rest)
    return iter(progress(results, label, len(calls))) if progress and len(calls) > FEW else results


def _cores() -> int:
    usable = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(usable, _MOST_JOBS)


def _attempt(task: Callable[..., Any], call: Call) -> Any:
    try:
        return task(*call)
    except InitiativeError as error:
        return error.detached()
    except OSError as error:
        return RecordingError(f"{call[0]}: {error.strerror or error}")
    except Exception as error:  # a fault of ours on one file must not cost the other thousand
        return RecordingError(f"{call[0]}: it could not be read, by a fault here ({error!r})")


def _attempt_all(task: Callable[..., Any], calls: Sequence[Call]) -> list[Any]:
    return [_attempt(task, call) for call in calls]


def _in_pool(task: Callable[..., Any], calls: Sequence[Call], jobs: int) -> Iterator[Any]:
    done = 0
    while done < len(calls):
        try:
            for result in _until_broken(task, calls[done:], jobs):
                done += 1
                yield result
        except BrokenProcessPool:  # a worker died, and any of the calls under way may be why
            for call in calls[done : done + _CHUNK * _CHUNKS_AHEAD * jobs]:
                done += 1
                yield _alone(task, call)


def _alone(task: Callable[..., Any], call: Call) -> Any:
    try:
        (result,) = _until_broken(task, [call], 1)
    except BrokenProcessPool:
        return RecordingError(f"{call[0]}: the process that was reading it stopped")
    return result


def _until_broken(task: Callable[..., Any], calls: Sequence[Call], jobs: int) -> Iterator[Any]:
    context = multiprocessing.get_context("fork" if _can_fork() else "spawn")
    sys.stdout.flush()  # or each forked worker would print what is waiting there again
    pool = ProcessPoolExecutor(jobs, context, initializer=_start_worker)
    try:
        chunks = (calls[at : at + _CHUNK] for at in range(0, len(calls), _CHUNK))
        futures = (pool.submit(_attempt_all, task, chunk) for chunk in chunks)
        ahead: deque[Future[list[Any]]] = deque(islice(futures, _CHUNKS_AHEAD * jobs))
        while ahead:
            yield from ahead.popleft().result()
            ahead += islice(futures, 1)
    finally:
        pool.shutdown(cancel_futures=True)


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
