"""The user's own Chromium browser, headless, spoken to in the DevTools protocol over two pipes.

Pipes open no port, and the browser ends by itself when they close, even if we are killed.
"""

import itertools
import os
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from ...errors import InitiativeError

_PATIENCE_SECONDS = 120  # for an answer; the first waits for the browser to start
_CLOSING_SECONDS = 10
_COMMANDS = (
    "msedge", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome",
    "microsoft-edge", "brave-browser",
)  # fmt: skip
_ON_WINDOWS = ("Microsoft/Edge/Application/msedge.exe", "Google/Chrome/Application/chrome.exe")
_ON_MACOS = ("Google Chrome", "Microsoft Edge", "Chromium", "Brave Browser")
_SWITCHES = (
    "--headless",
    "--remote-debugging-pipe",
    "--no-first-run",
    "--no-startup-window",
    "--edge-skip-compat-layer-relaunch",  # a relaunched Edge would not have the pipes
    # Nothing leaves the machine.
    "--host-resolver-rules=MAP * ^NOTFOUND",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-breakpad",
    "--disable-sync",
    "--disable-extensions",
    "--password-store=basic",
    "--use-mock-keychain",
    # Fewer processes, for less memory.
    "--in-process-gpu",
    "--enable-features=NetworkServiceInProcess2",
    "--disable-features=SpareRendererForSitePerProcess,WebUIOmniboxPopup,WebUIOmniboxAimPopup",
    # The same pixels on every machine, and no waiting for a screen.
    "--disable-gpu",
    "--disable-lcd-text",
    "--force-color-profile=srgb",
    "--force-device-scale-factor=1",
    "--hide-scrollbars",
    "--disable-frame-rate-limit",
)


def find_browser(named: Path | None = None) -> str:
    """The program that the user has named, or else Edge, Chrome or Chromium in its usual place."""
    if named:
        if found := shutil.which(named.absolute()) or shutil.which(named):
            return found
        raise InitiativeError(f"{named}: no such program; --browser takes Edge, Chrome or Chromium")
    roots = map(os.environ.get, ("PROGRAMFILES(X86)", "PROGRAMFILES", "LOCALAPPDATA"))
    folders = [root for root in roots if root]
    places = [f"{folder}/{program}" for program in _ON_WINDOWS for folder in folders]
    places += [f"/Applications/{name}.app/Contents/MacOS/{name}" for name in _ON_MACOS]
    if found := next(filter(None, map(shutil.which, (*places, *_COMMANDS))), None):
        return found
    raise InitiativeError(
        "no browser was found to draw with: install Edge, Chrome or Chromium, or give --browser"
    )


class Tab:
    """One page. ``on_event`` gets the name and the parameters of what the browser announces."""

    def __init__(self, program: str, commands: int, answers: int) -> None:
        self.on_event: Callable[[str, dict[str, Any]], None] = lambda name, parameters: None
        self._program, self._commands = program, commands
        self._ids = itertools.count(1)
        self._session: dict[str, str] = {}
        self._inbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=self._listen, args=(answers,), daemon=True).start()
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)

    def send(self, method: str, **parameters: Any) -> int:
        """Give a command whose answer does not matter."""
        number = next(self._ids)
        command = {"id": number, "method": method, "params": parameters} | self._session
        try:
            with open(self._commands, "wb", closefd=False) as pipe:
                pipe.write(msgspec.json.encode(command) + b"\0")
        except OSError:
            raise self._failure("has stopped") from None
        return number

    def call(self, method: str, **parameters: Any) -> dict[str, Any]:
        number = self.send(method, **parameters)
        while (message := self._receive()).get("id") != number:
            if "method" in message:
                self.on_event(message["method"], message["params"])
        if "error" in message:
            raise self._failure(f"refused {method} ({message['error']['message']})")
        return message["result"]

    def _receive(self) -> dict[str, Any]:
        try:
            text = self._inbox.get(timeout=_PATIENCE_SECONDS)
        except queue.Empty:
            raise self._failure("does not answer") from None
        message = msgspec.json.decode(text) if text else None
        if not message or message.get("method") == "Inspector.targetCrashed":
            raise self._failure("has stopped")
        return message

    def _listen(self, answers: int) -> None:
        unread = b""
        with suppress(OSError), open(answers, "rb", buffering=0) as pipe:
            while chunk := pipe.read(1 << 20):
                *whole, unread = (unread + chunk).split(b"\0")
                for text in whole:
                    self._inbox.put(text)
        self._inbox.put(None)

    def _failure(self, what: str) -> InitiativeError:
        return InitiativeError(f"the browser {self._program} {what}; try another with --browser")


@contextmanager
def new_tab(program: str) -> Iterator[Tab]:
    """Start the browser with a profile of its own, of which nothing is left afterwards."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        its_commands, commands = os.pipe()
        answers, its_answers = os.pipe()
        try:
            command = [program, *_SWITCHES, f"--user-data-dir={profile}"]
            process = _start(command, its_commands, its_answers, profile)
        finally:
            os.close(its_commands)
            os.close(its_answers)
        try:
            yield Tab(program, commands, answers)
        finally:
            os.close(commands)
            try:
                process.wait(_CLOSING_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()


def _start(command: list[str], commands: int, answers: int, home: str) -> subprocess.Popen[bytes]:
    """The browser is kept from the terminal's Ctrl+C, so that it can be closed in good order."""
    if sys.platform == "win32":
        import msvcrt

        handles = [msvcrt.get_osfhandle(pipe) for pipe in (commands, answers)]
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        return subprocess.Popen(
            [*command, f"--remote-debugging-io-pipes={handles[0]},{handles[1]}"],
            startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles}),
            creationflags=subprocess.CREATE_NEW_PROCESS_GROUP,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
    # Many Linux systems forbid what the sandbox needs. The browser opens only our own page.
    sandbox = ["--no-sandbox", "--no-zygote"] if sys.platform == "linux" else []
    return subprocess.Popen(
        ["/bin/sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", *command, *sandbox],
        stdin=commands,
        stdout=answers,
        stderr=subprocess.DEVNULL,
        cwd=home,  # it makes a socket under TMPDIR, and a socket's path must be short
        env=os.environ | {"XDG_CONFIG_HOME": home, "XDG_CACHE_HOME": home, "TMPDIR": "."},
        start_new_session=True,
    )
