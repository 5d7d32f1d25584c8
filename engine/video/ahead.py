"""Lets two stages of a video's work run at the same time."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")

_LEAD = 64  # items


@contextmanager
def ahead(items: Iterator[Item]) -> Iterator[Iterator[Item]]:
    """The same items, made in another thread before they are needed. None of them may be None."""
    pool = ThreadPoolExecutor(1)

    def made() -> Iterator[Item]:
        coming = deque(pool.submit(next, items, None) for _ in range(_LEAD))
        while (item := coming.popleft().result()) is not None:
            coming.append(pool.submit(next, items, None))
            yield item

    try:
        yield made()
    finally:
        pool.shutdown(cancel_futures=True)
