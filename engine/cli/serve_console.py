"""The terminal of a running server: where to point OBS, one line of status, and a few keys."""

import asyncio
import contextlib
import logging
import shutil
import sys
import threading
import webbrowser

from rich.cells import set_cell_size

from ..server import protocol as p
from ..server.feeds import flat_row
from ..server.station import Station
from ..text import clock
from .serve_keys import keyboard
from .terminal import printable

_KEYS: dict[str, p.AnyCommand] = {
    " ": p.Toggle(),
    "l": p.Head(),
    "-": p.Nudge(-5),
    "+": p.Nudge(5),
    "=": p.Nudge(5),
    "n": p.Next(),
    "h": p.Show(),
}
_HELP = (
    "space play/pause   l go to live   t type a time   - + nudge 5 s   n next match",
    "h hide/show   s I am spectating   o open the desk   q quit",
)
_KEY_SECONDS, _LOG_SECONDS = 0.1, 0.25


class Console:
    """On a terminal the last line is redrawn in place. A pipe gets a line for each change."""

    def __init__(self, station: Station) -> None:
        self._station = station
        self._redraws = sys.stderr.isatty()
        self._line = ""
        self._news: dict[str, str] = {}
        self._typed: str | None = None  # the time, while one is being typed

    async def run(self) -> None:
        """Returns when the user quits."""
        piped = self._station.studio.programme.standard_input
        for handler in logging.getLogger("initiative").handlers:
            handler.addFilter(self._make_room)
        with contextlib.nullcontext() if piped else keyboard() as pressed:
            self._greet(keys=pressed is not None)
            try:
                while True:
                    self._draw()
                    await asyncio.sleep(_KEY_SECONDS if pressed else _LOG_SECONDS)
                    for key in pressed() if pressed else "":
                        if key == "\x03" or (key in "qQ" and self._typed is None):
                            return
                        await self._press(key.lower())
            finally:
                self._make_room()

    def open_desk(self) -> None:
        # Some browsers do not return until they are closed.
        desk = self._station.links.desk
        threading.Thread(target=webbrowser.open, args=(desk,), daemon=True).start()

    def _greet(self, *, keys: bool) -> None:
        links = self._station.links
        self._say(f"Overlay   {links.overlay}")
        self._say(f"In OBS    add a Browser source with the local file {links.obs_file}")
        self._say(f"Desk      {links.desk}")
        for label, line in zip(("Keys", ""), _HELP if keys else (), strict=False):
            self._say(f"{label:10}{line}")

    async def _press(self, key: str) -> None:
        command = None
        if self._typed is None:
            command = _KEYS.get(key)
            if key == "s":
                command = p.Set(spectating=not self._station.studio.spectating)
            elif key == "t":
                self._typed = ""
            elif key == "o":
                self.open_desk()
        elif key in "\r\n":
            command, self._typed = p.Seek(self._typed) if self._typed else None, None
        elif key == "\x1b":
            self._typed = None
        else:
            self._typed = self._typed[:-1] if key in "\b\x7f" else (self._typed + key)[:12]
        if command and (error := (await self._station.obey(command)).error):
            self._say(error)

    def _draw(self) -> None:
        channel, desk = self._station.studio.channel, self._station.desk()
        row = flat_row(channel, p.Scene(names=self._station.settings.scene.names))
        news = {
            "Watching": ", ".join(desk.folders),
            "Match": f"{row['left_name']} against {row['right_name']}" if channel.card else "",
            "Note": row["caveats"],
            "Status": f"{channel.status.state}: {channel.status.reason}".removesuffix(": "),
        }
        for label, text in news.items():
            if text and text != self._news.get(label):
                self._say(f"{label:10}{text}")
        self._news = news
        if self._redraws and (line := self._status_line(row, desk)) != self._line:
            self._overwrite(line)

    def _status_line(self, row: dict[str, str], desk: p.Desk) -> str:
        if self._typed is not None:
            return f"Time on the picture (m:ss), then Enter: {self._typed}"
        parts = [row["state"], row["clock"]]
        if row["left_percent"]:
            parts.append(f"{row['left_percent']} : {row['right_percent']}")
        if desk.lag_ms is not None:
            parts.append(f"lag {clock(desk.lag_ms)}")
        if desk.source == "replay" and len(desk.pack) > 1:
            parts.append(f"game {desk.pack_index + 1}")
        flags = {
            "l live, t time": desk.held,
            "next is waiting": desk.queued,
            "hidden": not self._station.settings.scene.visible,
            "spectating": desk.spectating,
            f"viewers {desk.viewers}": True,
        }
        return "  ".join(filter(None, [*parts, *(flag for flag, on in flags.items() if on)]))

    def _overwrite(self, line: str) -> None:
        # Carriage returns only: an old Windows console does not know escape codes.
        fitted = set_cell_size(printable(line), shutil.get_terminal_size().columns - 1)
        print(f"\r{fitted}\r{fitted.rstrip()}", end="", file=sys.stderr, flush=True)
        self._line = line

    def _make_room(self, _: logging.LogRecord | None = None) -> bool:
        if self._line:
            self._overwrite("")
        return True

    def _say(self, text: str) -> None:
        self._make_room()
        with contextlib.suppress(OSError):  # whoever read the log has left, but viewers have not
            print(printable(text), file=sys.stderr, flush=True)
