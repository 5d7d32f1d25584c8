"""The terminal of a running server: where to point OBS, one line of status, and a few keys."""

import asyncio
import contextlib
import threading
import time
import webbrowser

from msgspec.structs import replace

from ..broadcast import commands as c
from ..broadcast.scene import Scene
from ..server.feeds import flat_row
from ..server.protocol import Desk
from ..server.server import Server
from ..text import clock
from .keyboard import keyboard
from .screen import Screen

KEYS: dict[str, c.BroadcastCommand] = {
    " ": c.Toggle(),
    "l": c.Head(),
    "-": c.Nudge(-5),
    "+": c.Nudge(5),
    "=": c.Nudge(5),
    "n": c.Next(),
    "h": c.Show(),
    "f": c.Follow(),
    "c": c.Curve(),
    "u": c.Undo(),
}
_HELP = (
    "space play/pause   l go to live   t type a time   - + nudge 5 s   n next match   u undo",
    "h hide/show   c curve   s I am spectating   f follow the picture   o open the desk   q quit",
)
_KEY_SECONDS, _LOG_SECONDS = 0.1, 0.25
_REPEAT_SECONDS = 1.0  # a key that comes again this soon may be held down


class Console:
    """On a terminal the last line is redrawn in place. A pipe gets a line for each change."""

    def __init__(self, server: Server, screen: Screen) -> None:
        self._server = server
        self._screen = screen
        self._say = screen.say
        self._news: dict[str, str] = {}
        self._typed: str | None = None  # the time, while one is being typed
        self._asked: c.BroadcastCommand | None = None  # what "y" would carry out
        self._last_key, self._last_key_at = "", 0.0

    async def run(self) -> None:
        """Returns when the user quits."""
        piped = self._server.broadcast.launch.standard_input
        with contextlib.nullcontext() if piped else keyboard() as pressed:
            self._greet(keys=pressed is not None)
            while True:
                self._draw()
                await asyncio.sleep(_KEY_SECONDS if pressed else _LOG_SECONDS)
                for key in pressed() if pressed else "":
                    if key == "\x03" or (key in "qQ" and self._typed is None):
                        return
                    await self._press(key.lower())

    def open_desk(self) -> None:
        # Some browsers do not return until they are closed.
        desk = self._server.links.desk
        threading.Thread(target=webbrowser.open, args=(desk,), daemon=True).start()

    def _greet(self, *, keys: bool) -> None:
        links = self._server.links
        self._say(f"Overlay   {links.overlay}")
        self._say(f"In OBS    add a Browser source with the local file {links.obs_file}")
        self._say(f"Desk      {links.desk}")
        for label, line in zip(("Keys", ""), _HELP if keys else (), strict=False):
            self._say(f"{label:10}{line}")

    async def _press(self, key: str) -> None:
        held = key == self._last_key and time.monotonic() - self._last_key_at < _REPEAT_SECONDS
        self._last_key, self._last_key_at = key, time.monotonic()
        if held and key == "n":
            return
        command, asked, self._asked = None, self._asked, None
        if self._typed is None:
            command = asked if key == "y" else KEYS.get(key)
            if key == "s":
                command = c.Set(spectating=not self._server.desk().spectating)
            elif key == "t":
                self._typed = ""
            elif key == "o":
                self.open_desk()
        elif key in "\r\n":
            command = c.Seek(self._typed) if self._typed else None
            self._typed = None
        elif key == "\x1b":
            self._typed = None
        else:
            self._typed = self._typed[:-1] if key in "\b\x7f" else (self._typed + key)[:12]
        if command and (reply := await self._server.obey(command)).error:
            self._say(reply.error + ("; press y to do it all the same" if reply.confirm else ""))
            self._asked = replace(command, confirm=True) if reply.confirm else None

    def _draw(self) -> None:
        told, desk = self._server.broadcast.publisher, self._server.desk()
        row = flat_row(told, Scene(names=told.scene.names))
        news = {
            "Watching": ", ".join(desk.folders),
            "Match": f"{row['left_name']} against {row['right_name']}" if told.card else "",
            "Note": row["caveats"],
            "Status": f"{told.status.state}: {told.status.reason}".removesuffix(": "),
            "Next": "" if desk.prompt == told.status.reason else desk.prompt,
            "Ratings": desk.pregame_note,
        }
        for label, text in news.items():
            if text and text != self._news.get(label):
                self._say(f"{label:10}{text}")
        self._news = news
        if self._screen.redraws:
            self._screen.show(self._status_line(row, desk))

    def _status_line(self, row: dict[str, str], desk: Desk) -> str:
        if self._typed is not None:
            return f"Time on the picture (m:ss), then Enter: {self._typed}"
        parts = [row["state"], row["clock"]]
        if row["left_percent"]:
            parts.append(f"{row['left_percent']} : {row['right_percent']}")
        if desk.lag_ms is not None:
            parts.append(f"lag {clock(desk.lag_ms, desk.clock_scale)}")
        if desk.source == "replay" and len(desk.pack) > 1:
            parts.append(f"game {desk.pack_index + 1}")
        flags = {
            "l live, t time": desk.held,
            "next is waiting": desk.queued,
            "f follow the picture": desk.driver == "hand",
            "hidden": not self._server.broadcast.publisher.scene.visible,
            "spectating": desk.spectating,
            f"viewers {desk.viewers}": True,
        }
        return "  ".join(filter(None, [*parts, *(flag for flag, on in flags.items() if on)]))
