"""What the server finds on disk, and what it writes there, off the event loop."""

import asyncio
import logging
import threading
from collections.abc import Callable
from pathlib import Path

import msgspec

from ...errors import InitiativeError
from ...storage import data_folder, write_atomically
from ..broadcast.bookmark import Bookmark, Marks
from ..broadcast.broadcast import Broadcast, Launch
from ..broadcast.clock import MAX_SPEED, Now
from ..broadcast.store import Store
from . import DEFAULT_PORT
from .access import links_for
from .feeds import TextFiles, flat_row
from .routes import PAGES
from .settings import SettingsFile

_SAVE_SECONDS = 1.0

log = logging.getLogger(__name__)


class Saver:
    """Loads what an earlier run left, and keeps it current.

    A full or read-only disk is reported once, and the broadcast goes on.
    """

    def __init__(self, launch: Launch, port: int, *, lan: bool) -> None:
        self._bookmark = _bookmark_for(launch, port)
        self.marks = self._bookmark.load(Now.real().wall) if self._bookmark else Marks()
        self.store = Store(data_folder() / "series.sqlite")
        self._file = SettingsFile(port)
        self.token, self.choices = self._file.load(self.store, self.marks.aired)
        self.marks.aired = {}
        self.links = links_for(port, self.token, lan=lan)
        self._port = port
        self._texts = TextFiles(Path(self.links.text_folder))
        # By job, what it last wrote.
        self._saved: dict[str, object] = {"settings": msgspec.to_builtins(self.choices)}
        self._turn, self._writing = asyncio.Lock(), threading.Lock()
        self._failing = self._stopped = False

    async def run(self, broadcast: Broadcast) -> None:
        try:
            while True:
                self.store.refresh()
                await self.save(broadcast)
                await asyncio.sleep(_SAVE_SECONDS)
        finally:
            with self._writing:  # a write that is under way must not come after this one
                self._stopped = True
                self._texts.clear()
            self.store.close()

    async def save(self, broadcast: Broadcast) -> None:
        async with self._turn:
            told = broadcast.publisher
            row = flat_row(told, told.scene) if self.choices.text_files else None
            wanted: dict[str, tuple[Callable[..., None], object]] = {
                "page": (self._write_page, self._port),
                "texts": (self._write_texts, row),
                "settings": (self._file.save, msgspec.to_builtins(self.choices)),
            }
            if self._bookmark:
                marks = msgspec.json.encode(broadcast.marks(Now.real()))
                wanted["marks"] = (self._bookmark.save, marks)
            due = {
                job: (write, content)
                for job, (write, content) in wanted.items()
                if job not in self._saved or self._saved[job] != content
            }
            if row and not self._texts.has(row):
                due["texts"] = wanted["texts"]
            if due:
                await asyncio.to_thread(self._write, due)

    def _write(self, due: dict[str, tuple[Callable[..., None], object]]) -> None:
        errors = []
        with self._writing:
            if self._stopped:
                return
            for job, (write, content) in due.items():
                try:
                    write(content)
                    self._saved[job] = content
                except (OSError, InitiativeError) as error:
                    errors.append(error)
        if errors and not self._failing:
            log.warning("Cannot save, so a restart would lose your settings: %s", errors[0])
        self._failing = bool(errors)

    def _write_page(self, port: int) -> None:
        page = (PAGES / "obs.html").read_bytes()
        page = page.replace(b"127.0.0.1:%d" % DEFAULT_PORT, b"127.0.0.1:%d" % port)
        write_atomically(Path(self.links.obs_file), page)

    def _write_texts(self, row: dict[str, str] | None) -> None:
        if row:
            self._texts.write(row)
        else:
            self._texts.clear()  # also what a killed run left behind


def _bookmark_for(launch: Launch, port: int) -> Bookmark | None:
    if launch.speed == MAX_SPEED or launch.standard_input or launch.demo:
        return None
    if launch.replay:  # the same recording on another port is another showing
        return Bookmark(f"replay {launch.replay.absolute()} {port}")
    return Bookmark(f"live {launch.place and launch.place.absolute()}")
