"""A real server in its own process, and real clients of it."""

import contextlib
import http.client
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from websockets.sync.client import connect

from initiative.engine.match.match import Match
from initiative.engine.messages import encode

PATIENCE = 90  # seconds; the first run compiles, perhaps on a busy machine
HANDSHAKE = (
    b"GET /ws HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)


def eventually(check, seconds=PATIENCE):
    """The first true value of ``check()``."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def append(path, data):
    with Path(path).open("ab") as file:
        file.write(data)


class Client:
    """Keeps all that it has received in ``messages``."""

    def __init__(self, socket):
        self.socket = socket
        self.messages = []

    def receive(self, timeout=PATIENCE):
        text = self.socket.recv(timeout)
        assert isinstance(text, str)
        self.messages.append(json.loads(text))
        return self.messages[-1]

    def until(self, kind, check=lambda message: True, /, **fields):
        """The next message of that type which has these fields and passes the check."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            message = self.receive()
            if message["type"] == kind and fields.items() <= message.items() and check(message):
                return message
        raise AssertionError(f"no {kind} with {fields}; the last were {self.messages[-4:]}")

    def catch_up(self):
        """Receive and return all that the server has sent so far: a ping is answered after it."""
        start = len(self.messages)
        assert self.socket.ping().wait(PATIENCE)
        with contextlib.suppress(TimeoutError):
            while True:
                self.receive(0)
        return self.messages[start:]

    def all(self, kind):
        return [message for message in self.messages if message["type"] == kind]

    def last(self, kind):
        return self.all(kind)[-1]

    def ask(self, kind, /, **fields):
        self.socket.send(json.dumps({"type": kind, **fields}))
        return self.until("reply")

    def command(self, kind, /, **fields):
        """Carry out a command, and return the desk as it is afterwards."""
        assert self.ask(kind, **fields)["error"] == ""
        return self.last("desk")


class Server:
    def __init__(self, process, log, clients):
        self.process = process
        self._log = log
        self._clients = clients
        found = eventually(lambda: re.search(r":(\d+)/overlay", self.log) or process.poll())
        assert isinstance(found, re.Match), self.log
        self.port = int(found[1])
        self.url = f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return self._log.read_text("utf-8", "replace")

    def viewer(self, route="/ws", **options):
        address = f"ws://127.0.0.1:{self.port}{route}"
        options = {"proxy": None, "max_queue": None, "open_timeout": PATIENCE} | options
        return Client(self._clients.enter_context(connect(address, close_timeout=0.2, **options)))

    def desk(self, query=""):
        desk = self.viewer("/ws/desk" + query)
        desk.until("desk")
        return desk

    def request(self, route, method="GET", body=None, **headers):
        """The response, with its body as ``text``."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        with contextlib.closing(connection):
            connection.request(method, route, body, headers)
            response = connection.getresponse()
            response.text = response.read().decode(errors="replace")
            return response

    def feed(self):
        (row,) = json.loads(self.request("/feed.json").text)
        return row


@contextlib.contextmanager
def serving(*args, port=0, **options):
    """Run ``initiative ARGS``. It is killed at the end, and must not have shown a traceback."""
    command = [sys.executable, "-m", "initiative", *map(str, args), "--port", str(port)]
    # On Windows, a child of the killed server can hold the log open for a moment longer.
    scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    with scratch as folder, contextlib.ExitStack() as clients:
        log = Path(folder, "log")
        options = {"stdin": subprocess.DEVNULL} | options
        with log.open("wb") as file, subprocess.Popen(command, stderr=file, **options) as process:
            try:
                yield Server(process, log, clients)
            finally:
                process.kill()
                text = log.read_text("utf-8", "replace")
                print(text)
        assert "Traceback" not in text


def predictions_of(recording):
    """Every prediction of a recording, as a client decodes it."""
    match = Match()
    match.feed(recording)
    match.finish()
    return [json.loads(encode(match.timeline.prediction(n))) for n in range(len(match.timeline))]


def times_in(value):
    """Every game time anywhere in a message."""
    if isinstance(value, list | tuple):
        return [time for item in value for time in times_in(item)]
    if not isinstance(value, dict):
        return []
    own = [field for name, field in value.items() if name.endswith("_ms")]
    flat = [time for field in own for time in (field if isinstance(field, list) else [field])]
    return flat + times_in(list(value.values()))
