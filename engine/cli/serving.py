"""Runs a server in the terminal until it is stopped."""

import asyncio
import contextlib
import logging
import signal
import sys
import time
import webbrowser
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...adapters.games import SIMULATED, SNIFF_BYTES, grows
from ...adapters.pace import paced
from ...adapters.tail import open_shared
from ..broadcast.broadcast import Launch
from ..server.access import AlreadyRunning, listen
from ..server.server import Server
from .console import Console
from .screen import Screen

_STOP_SIGNALS = ("SIGTERM", "SIGHUP", "SIGBREAK")  # the last comes when a Windows console closes
_DEMO_WRITE_SECONDS, _DEMO_BREAK_SECONDS = 0.2, 15.0


def never_grows(path: Path) -> bool:
    """Whether this is a zip, or from a game that writes its file only at the end."""
    try:
        with open_shared(path) as file:
            start = file.read(SNIFF_BYTES)
            return len(start) == SNIFF_BYTES and (not grows(start) or zipfile.is_zipfile(file))
    except OSError:
        return False


def serve(launch: Launch, port: int, *, lan: bool, open_desk: bool, demo_speed: float = 0) -> None:
    try:
        listener = listen(port, lan=lan)
    except AlreadyRunning as running:
        if not open_desk:
            raise
        print(f"Initiative is already running. Opening {running.desk}", file=sys.stderr)
        webbrowser.open(running.desk)
        return
    with listener, _screen() as screen, contextlib.suppress(KeyboardInterrupt):
        try:
            asyncio.run(_run(Server(launch, listener, lan=lan), screen, open_desk, demo_speed))
        except ExceptionGroup as group:
            while isinstance(group, ExceptionGroup):
                group = group.exceptions[0]
            raise group from group.__cause__


@contextlib.contextmanager
def _screen() -> Iterator[Screen]:
    """Send all logging to a screen that never makes the event loop wait."""
    screen, ours, root = Screen(), logging.getLogger("initiative"), logging.getLogger()
    handlers, ours.handlers = ours.handlers, []
    root.addHandler(screen)
    try:
        yield screen
    finally:
        root.removeHandler(screen)
        ours.handlers = handlers
        screen.drain()


async def _run(server: Server, screen: Screen, open_desk: bool, demo_speed: float) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    loop.set_exception_handler(_report_faults_only)
    for number in (getattr(signal, name) for name in _STOP_SIGNALS if hasattr(signal, name)):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(
                number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stop.set)
            )

    async def talk() -> None:
        console = Console(server, screen)
        await server.runner.started.wait()
        if open_desk:
            console.open_desk()
        await console.run()
        stop.set()

    async with asyncio.TaskGroup() as tasks:
        jobs = [server.run(), talk()]
        if demo_speed and (path := server.broadcast.launch.place):
            jobs.append(_play_the_games_part(path, demo_speed, server.runner.models.ready))
        running = [tasks.create_task(job) for job in jobs]
        await stop.wait()
        for task in running:
            task.cancel()


def _report_faults_only(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Windows reports a client that resets its connection, which is no fault of ours."""
    error = context.get("exception")
    if not isinstance(error, ConnectionError) and not getattr(error, "winerror", None):
        loop.default_exception_handler(context)


async def _play_the_games_part(path: Path, speed: float, ready: asyncio.Event) -> None:
    """Write the simulated match to a file, again and again."""
    await ready.wait()
    recording = SIMULATED.read_bytes()
    pieces = await asyncio.to_thread(lambda: list(paced(recording, _DEMO_WRITE_SECONDS * speed)))
    while True:
        start = time.monotonic()
        with path.open("wb", buffering=0) as file:
            for due, piece in pieces:
                await asyncio.sleep(start + due / speed - time.monotonic())
                file.write(piece)
        await asyncio.sleep(_DEMO_BREAK_SECONDS)
