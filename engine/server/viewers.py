"""Sending to many viewers without waiting for any."""

import socket
from collections.abc import Iterable

from websockets.asyncio.server import ServerConnection
from websockets.frames import Frame, Opcode
from websockets.protocol import State

from ..messages import Message, Prediction, encode

_SEND_BUFFER_BYTES = 32 * 1024  # the system's own; small, so that a slow viewer is noticed
MAX_BACKLOG_BYTES = 512 * 1024  # a viewer that is further behind is dropped, and can reconnect


def _frames(messages: Iterable[Message]) -> bytes:
    """Compression is off and servers do not mask, so the same bytes serve every viewer."""
    return b"".join(Frame(Opcode.TEXT, encode(one)).serialize(mask=False) for one in messages)


class Viewers:
    """A viewer with a backlog is owed only the latest prediction, and every other message."""

    def __init__(self) -> None:
        self._connections: set[ServerConnection] = set()
        self._owed: dict[ServerConnection, bytes] = {}

    def __len__(self) -> int:
        return len(self._connections)

    def add(self, connection: ServerConnection, greeting: Iterable[Message]) -> None:
        link = connection.transport.get_extra_info("socket")
        link.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)
        # asyncio leaves this out for a listener from socket.create_server, which costs 40 ms.
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._connections.add(connection)
        self.send(connection, greeting)

    def remove(self, connection: ServerConnection) -> None:
        self._connections.discard(connection)
        self._owed.pop(connection, None)

    def send(self, connection: ServerConnection, messages: Iterable[Message]) -> None:
        self._write(connection, _frames(messages))

    def broadcast(self, messages: Iterable[Message]) -> None:
        messages = list(messages)
        frames = _frames(messages)
        skippable = all(isinstance(message, Prediction) for message in messages)
        for connection in self._connections:
            if skippable and connection.transport.get_write_buffer_size():
                self._owed[connection] = frames
            else:
                self._write(connection, frames)

    def settle(self) -> None:
        """Send what is owed to those who have caught up."""
        for connection in list(self._owed):
            if not connection.transport.get_write_buffer_size():
                self._write(connection, b"")

    def drop_laggards(self) -> None:
        """A closing handshake would wait for viewers that never read."""
        for connection in self._connections:
            if connection.transport.get_write_buffer_size():
                connection.transport.abort()

    def _write(self, connection: ServerConnection, frames: bytes) -> None:
        transport = connection.transport
        if connection.protocol.state is not State.OPEN or transport.is_closing():
            return
        if transport.get_write_buffer_size() > MAX_BACKLOG_BYTES:
            transport.abort()
        else:
            transport.write(self._owed.pop(connection, b"") + frames)
