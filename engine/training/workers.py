"""Spreads work over this machine's cores or a Dask cluster, through joblib."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs, parallel_config

from ...errors import InitiativeError, MissingExtra

Result = TypeVar("Result")
Progress = Callable[[Iterable[Any], str, int | None], Iterable[Any]]  # items, label, total

# joblib holds finished results until they are taken, so work is handed out in bounded rounds.
_ROUND_PER_JOB = 64
_CONNECT_S = 10


@dataclass(frozen=True)
class Workers:
    jobs: int = 1  # -1 is every core
    progress: Progress = lambda items, label, total: items

    def map(
        self,
        function: Callable[..., Result],
        arguments: Sequence[tuple[Any, ...]],
        label: str,
        inline_up_to: int = 1,
    ) -> Iterator[Result]:
        """Results in order. So few calls that starting processes would not pay run in this one."""
        jobs = self.jobs if len(arguments) > inline_up_to else 1
        return iter(self.progress(_in_rounds(function, arguments, jobs), label, len(arguments)))


def _in_rounds(
    function: Callable[..., Any], arguments: Sequence[tuple[Any, ...]], jobs: int
) -> Iterator[Any]:
    size = _ROUND_PER_JOB * effective_n_jobs(jobs)
    for first in range(0, len(arguments), size):
        calls = (delayed(function)(*each) for each in arguments[first : first + size])
        yield from Parallel(jobs, return_as="generator", max_nbytes=None)(calls)


@contextmanager
def backend(scheduler: str | None = None) -> Iterator[None]:
    """Inside this block, work runs in local processes, or on the Dask cluster at ``scheduler``."""
    if scheduler is None:
        with parallel_config("loky", inner_max_num_threads=1):
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise MissingExtra("Working on a cluster", "dask") from None
    try:
        client = Client(scheduler, timeout=_CONNECT_S)
    except (OSError, ValueError):
        raise InitiativeError(f"no Dask scheduler answers at {scheduler}") from None
    with client:
        if not client.nthreads():
            raise InitiativeError(f"the Dask cluster at {scheduler} has no workers")
        with parallel_config("dask"):
            yield
