"""A server in its own process, and viewers light enough not to be what is measured."""

import contextlib
import json
import os
import selectors
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil
from websockets.sync.client import ClientConnection, connect

PATIENCE = 60.0

_HANDSHAKE = (
    b"GET /ws HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)


class Rig:
    """A running server."""

    def __init__(self, process: psutil.Popen, port: int, stack: contextlib.ExitStack) -> None:
        self.process = process
        self.port = port
        self._stack = stack

    def client(self, route: str = "/ws") -> ClientConnection:
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                address = f"ws://127.0.0.1:{self.port}{route}"
                return self._stack.enter_context(connect(address, proxy=None, max_queue=None))
            except ConnectionRefusedError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.005)

    def bare_viewer(self, *, reads: bool = True) -> socket.socket:
        viewer = self._stack.enter_context(socket.socket())
        if not reads:
            viewer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)
        viewer.connect(("127.0.0.1", self.port))
        viewer.sendall(_HANDSHAKE)
        return viewer

    def megabytes(self) -> float:
        return self.process.memory_info().rss / 1e6

    def cpu_seconds(self) -> float:
        return sum(self.process.cpu_times()[:2])

    def handles(self) -> int:
        return self.process.num_handles() if sys.platform == "win32" else self.process.num_fds()


def live(
    folder: Path, *options: str, home: Path | None = None
) -> contextlib.AbstractContextManager[Rig]:
    return started("live", folder, "--spectating", *options, home=home)


@contextlib.contextmanager
def started(*args: object, home: Path | None = None) -> Iterator[Rig]:
    """Run ``initiative ARGS`` on a free port, by default with an empty home."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "initiative", *map(str, args), "--port", str(port)]
    with tempfile.TemporaryDirectory() as empty, contextlib.ExitStack() as stack:
        process = psutil.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"INITIATIVE_HOME": str(home or empty)},
        )
        try:
            yield Rig(process, port, stack)
        finally:
            process.kill()
            process.wait()


def until(client: ClientConnection, kind: str, **fields: object) -> dict[str, Any]:
    deadline = time.monotonic() + PATIENCE
    while True:
        message = json.loads(client.recv(deadline - time.monotonic()))
        if message["type"] == kind and fields.items() <= message.items():
            return message


def append(path: Path, data: bytes) -> None:
    with path.open("ab") as file:
        file.write(data)


def arrivals(viewers: selectors.BaseSelector, message: bytes) -> list[float]:
    """When each viewer has exactly these bytes, by ``time.perf_counter``."""
    waiting = {key.fileobj: b"" for key in viewers.get_map().values()}
    times = []
    while waiting:
        if not (ready := viewers.select(PATIENCE)):
            raise TimeoutError(f"{len(waiting)} viewers never got {message!r}")
        for key, _ in ready:
            if not (data := key.data.recv(1 << 16)):
                raise ConnectionError("a viewer that reads was dropped")
            if key.fileobj in waiting:
                waiting[key.fileobj] += data
                if message in waiting[key.fileobj]:
                    times.append(time.perf_counter())
                    del waiting[key.fileobj]
    return times
