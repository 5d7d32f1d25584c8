"""Runs a broadcast in real time: it supplies the timer, and does the slow jobs in threads."""

import asyncio
import os
import sys
import time
from collections.abc import Callable, Sequence

from ...adapters.watch import Watcher, places_for
from ..broadcast.bookmark import Marks
from ..broadcast.broadcast import Broadcast, Launch, Load
from ..broadcast.clock import Now
from ..broadcast.commands import BroadcastCommand, Open
from ..broadcast.following import Look
from ..broadcast.scene import Choices
from ..broadcast.store import Store
from ..messages import Message
from .alarm import Alarm
from .downloads import Downloads
from .lookups import Lookups
from .models import Models
from .threads import in_daemon_thread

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
        self._loading = asyncio.Lock()
        self._lookups = Lookups(self.broadcast, self.models, self.refresh)
        self._downloads = Downloads()
        self._live_wanted, self._has_files = asyncio.Event(), asyncio.Event()
        self._alarm = Alarm()

    async def run(self) -> None:
        """Run until cancelled."""
        jobs = (self.models.warm_up, self._play, self._follow, self._lookups.run)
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
        self._lookups.notice()
        if not broadcast.replaying:
            self._live_wanted.set()

    async def obey(self, command: BroadcastCommand) -> None:
        """Raises InitiativeError or OSError if it cannot be carried out."""
        if isinstance(command, Open):
            path = await self._downloads.path_of(command.path)
            command = Open(path, confirm=command.confirm)
        self.refresh()  # so that a pause stops the clock now, not at its last tick
        if load := self.broadcast.obey(command, Now.real()):
            await self._load(load)
        self.refresh()

    async def _load(self, load: Load, *, opening: bool = False) -> None:
        async with self._loading:
            await self.models.ready.wait()
            playlist = await asyncio.to_thread(load)
            if playlist:
                await self._lookups.prepare(playlist)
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
            chunk = await in_daemon_thread(lambda: os.read(sys.stdin.fileno(), _PIPE_BYTES))
            await self._absorb([(file, chunk or None)])


def _gained(looks: list[Look]) -> bool:
    return any(chunk != b"" for _, chunk in looks)
