"""Runs a broadcast in real time: it supplies the timer, and does the slow jobs in threads."""

import asyncio
import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence

from ...adapters.tail import path_text
from ...adapters.watch import Watcher, places_for
from ..broadcast.bookmark import Marks
from ..broadcast.broadcast import Broadcast, Launch, Load
from ..broadcast.clock import Now
from ..broadcast.commands import BroadcastCommand
from ..broadcast.following import Look
from ..broadcast.playlist import Playlist
from ..broadcast.scene import Choices
from ..broadcast.source import Players
from ..broadcast.store import Store
from ..messages import Message
from .alarm import Alarm
from .models import Models

_SCAN_SECONDS = 0.25
_LOOK_SECONDS = 0.2  # the longest time between two looks at a file
_POLL_SECONDS = 0.004  # the same without an alarm, while viewers wait for the next bytes
_PIPE_BYTES = 128 * 1024
_WAITING = "Waiting for a match."
_NO_FOLDER = "The game's folder was not found yet. Try: initiative doctor"


class Runner:
    """``publish`` gets every message for viewers, in order."""

    def __init__(
        self,
        launch: Launch,
        choices: Choices,
        marks: Marks,
        publish: Callable[[Sequence[Message]], None],
        store: Store | None = None,
    ) -> None:
        self.models = Models(launch.model)
        self.broadcast = Broadcast(launch, choices, marks, self.models.new_match, Now.real(), store)
        self.watcher = Watcher(places_for(launch.place))
        self.started = asyncio.Event()  # what the user named has been found usable
        self._launch = launch
        self._publish = publish
        self._timer: asyncio.TimerHandle | None = None
        self._loading, self._entering = asyncio.Lock(), asyncio.Lock()
        self._keeps_book = self.broadcast.ratings != "off" and not launch.demo
        self._lessons = asyncio.Queue[bytes]()
        self._live_wanted, self._has_files = asyncio.Event(), asyncio.Event()
        self._has_players, self._has_aired = asyncio.Event(), asyncio.Event()
        self._alarm = Alarm()

    async def run(self) -> None:
        """Run until cancelled."""
        jobs = [self.models.warm_up, self._play, self._follow]
        jobs += [self._look_up, self._remember, self._learn]
        try:
            async with asyncio.TaskGroup() as tasks:
                for job in jobs:
                    tasks.create_task(job())
                self.refresh()
        finally:
            if self._timer:
                self._timer.cancel()

    def refresh(self) -> None:
        """Bring the clocks up to now, and viewers up to the clock."""
        broadcast = self.broadcast
        if self._timer:
            self._timer.cancel()
        loop = asyncio.get_running_loop()
        try:
            if messages := broadcast.tick(Now.real()):
                self._publish(messages)
        finally:
            self._timer = loop.call_later(broadcast.tick_seconds, self.refresh)
        if broadcast.done:
            self._has_aired.set()
        if self._unasked():
            self._has_players.set()
        if not broadcast.replaying:
            self._live_wanted.set()

    async def obey(self, command: BroadcastCommand) -> None:
        """Raises InitiativeError or OSError if it cannot be carried out."""
        self.refresh()  # so that a pause stops the clock now, not at its last tick
        if load := self.broadcast.obey(command, Now.real()):
            await self._load(load)
        self.refresh()

    async def _load(self, load: Load, *, opening: bool = False) -> None:
        async with self._loading:
            await self.models.ready.wait()
            playlist = await asyncio.to_thread(load)
            # The book is asked now, so that the first number on air is already the right one.
            if playlist and playlist.identified and (players := playlist.slot.source.players):
                await self._ask(players, playlist, ladder=False)
            self.broadcast.show(playlist, opening=opening)

    async def _play(self) -> None:
        """Open what the launch or the last run names, and then keep the playlist going."""
        if self._launch.model:
            await self.models.ready.wait()
        if load := self.broadcast.opening(Now.real()):
            await self._load(load, opening=True)
        self.started.set()
        self.refresh()
        while True:
            await asyncio.sleep(_SCAN_SECONDS)
            if playlist := self.broadcast.playlist:
                playlist.read_on()
            if not self._loading.locked() and (load := self.broadcast.playing_on(Now.real())):
                await self._load(load)
                self.refresh()

    async def _follow(self) -> None:
        if self._launch.replay:
            await self._live_wanted.wait()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._listen() if self._launch.standard_input else self._scan())
            while True:
                if not self.broadcast.follower.files:
                    self._has_files.clear()
                    await self._has_files.wait()
                await self._absorb(await self._next_looks())

    async def _scan(self) -> None:
        while True:
            for sighting in await asyncio.to_thread(self.watcher.scan):
                self.broadcast.follower.notice(sighting)
                self._has_files.set()
            if self.models.ready.is_set():
                self.broadcast.idle_reason = _WAITING if self.watcher.places else _NO_FOLDER
            await asyncio.sleep(_SCAN_SECONDS)

    async def _next_looks(self) -> list[Look]:
        """Wait for new bytes, but not for long."""
        follower, live = self.broadcast.follower, self.broadcast.queue.current
        urgent = bool(live and live.caught_up)
        looks = await asyncio.to_thread(self._look, urgent)
        if _gained(looks) or not await self._alarm.rings(_LOOK_SECONDS):
            return looks
        # What has just been written is in memory, and reading it is quicker than waking a thread.
        alone = urgent and len(looks) == 1
        return follower.look() if alone else await asyncio.to_thread(follower.look)

    def _look(self, urgent: bool) -> list[Look]:
        """Set the alarm and look once, or else poll in this thread."""
        follower, until = self.broadcast.follower, Now.real().steady + _LOOK_SECONDS
        tails = [file.source.tail for file in follower.files]
        self._alarm.set(tail.path for tail in tails if tail)
        while True:
            looks, left = follower.look(), until - Now.real().steady
            if self._alarm.is_set or left <= 0 or _gained(looks):
                return looks
            time.sleep(_POLL_SECONDS if urgent else left)

    async def _absorb(self, looks: list[Look]) -> None:
        """Bytes are taken even while the kernels compile, since their timing tells what is live."""
        follower = self.broadcast.follower
        follower.receive(looks, *Now.real())
        if self.models.ready.is_set():
            while follower.work(Now.real().steady):
                await asyncio.sleep(0)
            self.refresh()

    async def _listen(self) -> None:
        """Read one match from standard input."""
        await self.models.ready.wait()
        self.broadcast.idle_reason = _WAITING
        file = self.broadcast.follower.pipe()
        self._has_files.set()
        while not file.source.over:
            await self._absorb([(file, await _read_input() or None)])

    def _unasked(self) -> Players | None:
        """The players of the match on air, if they are yet to be looked up."""
        slot, ladder = self.broadcast.slot, self.broadcast.choices.ladder
        players = slot.source.players if slot else None
        due = players and players.asked_ladder != ladder and self.broadcast.open_slot(Now.real())
        return players if due else None

    async def _look_up(self) -> None:
        """Ask the book, which is quick, and then the ladder if that is switched on."""
        while True:
            await self._has_players.wait()
            self._has_players.clear()
            while (playlist := self.broadcast.playlist) and not playlist.identified:
                await asyncio.to_thread(playlist.identify)
            if players := self._unasked():
                first = players.asked_ladder is None
                await self._ask(players, None, ladder=self.broadcast.choices.ladder and not first)
                self.refresh()

    async def _ask(self, players: Players, loaded: Playlist | None, *, ladder: bool) -> None:
        from ..players.pregame import find_pregame

        ratings, unaired = self.broadcast.ratings, self.broadcast.unaired(loaded)
        await self._enter_done()  # so that the last game counts, however soon this one follows
        found = await asyncio.to_thread(
            find_pregame, players.entry, ratings, ladder=ladder, unaired=unaired
        )
        players.pregame, players.note = found.pregame, path_text(found.note)
        players.preview, players.asked_ladder = found.preview, ladder

    async def _remember(self) -> None:
        """Fill the player book from the game's folders, and from each result once it has aired."""
        await self.models.ready.wait()
        from ..recordings.filling import filling_book

        with filling_book() if self._keeps_book else contextlib.nullcontext():
            while True:
                await self._has_aired.wait()
                self._has_aired.clear()
                await self._enter_done()

    async def _enter_done(self) -> None:
        from ..players.entry import entry_of
        from ..players.pregame import enter_match

        async with self._entering:
            while self.broadcast.done:
                source = self.broadcast.done.popleft()
                if source.recorded:
                    self._lessons.put_nowait(bytes(source.recorded))
                    source.recorded.clear()
                if self._keeps_book and source.aired and source.match:
                    await asyncio.to_thread(enter_match, entry_of(source.match, live=source.grew))

    async def _learn(self) -> None:
        while True:
            await asyncio.to_thread(self.models.learn, await self._lessons.get())


def _gained(looks: list[Look]) -> bool:
    return any(chunk != b"" for _, chunk in looks)


async def _read_input() -> bytes:
    """From a thread that does not hold up the exit, since a read of a pipe cannot be cancelled."""
    loop, chunks = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def read() -> None:
        chunk = os.read(sys.stdin.fileno(), _PIPE_BYTES)
        if not loop.is_closed():
            loop.call_soon_threadsafe(chunks.put_nowait, chunk)

    threading.Thread(target=read, daemon=True).start()
    return await chunks.get()
