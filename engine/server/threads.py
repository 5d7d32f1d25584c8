"""Work that may block for long, in a thread that does not hold up the exit."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Value = TypeVar("Value")


def in_daemon_thread(work: Callable[[], Value]) -> asyncio.Future[Value]:
    """``asyncio.to_thread`` would make Ctrl+C wait for a silent pipe or a slow service."""
    outcome = Future[Value]()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(outcome)
