"""The port: taking it, finding out who has it, and the addresses that lead to it."""

import errno
import http.client
import socket

from ...errors import InitiativeError
from ...storage import data_folder
from . import DEFAULT_PORT
from .protocol import Links

_LOOPBACK = "127.0.0.1"


class AlreadyRunning(InitiativeError):
    def __init__(self, port: int) -> None:
        self.desk = f"http://{_LOOPBACK}:{port}/desk"
        super().__init__(f"port {port} is in use: Initiative is already running, at {self.desk}")


def listen(port: int, *, lan: bool = False) -> socket.socket:
    """A listening socket. Port 0 takes any that is free."""
    try:
        return socket.create_server(("0.0.0.0" if lan else _LOOPBACK, port), backlog=1024)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            why = f"cannot use port {port} ({error.strerror})"
        elif _is_initiative(port):
            raise AlreadyRunning(port) from None
        else:
            why = f"port {port} is busy: it is in use by another program"
        raise InitiativeError(f"{why}; choose another with --port") from None


def links_for(port: int, token: str, *, lan: bool) -> Links:
    base = f"http://{socket.gethostname() if lan else _LOOPBACK}:{port}"
    own = "" if port == DEFAULT_PORT else f"-{port}"  # two servers do not share their files
    return Links(
        overlay=f"{base}/overlay",
        desk=f"{base}/desk?token={token}" if lan else f"{base}/desk",
        feed=f"{base}/feed.json",
        action=f"{base}/action/NAME?token={token}",
        obs_file=str(data_folder().absolute() / f"overlay{own}.html"),
        text_folder=str(data_folder().absolute() / f"text{own}"),
    )


def _is_initiative(port: int) -> bool:
    connection = http.client.HTTPConnection(_LOOPBACK, port, timeout=1.5)
    try:
        connection.request("GET", "/ping")
        return connection.getresponse().read(64).startswith(b"initiative ")
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()
