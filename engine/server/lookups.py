"""What the player book and the ladder say of the players on air, and what the book is told."""

import asyncio
import contextlib
from collections.abc import Callable

from ...adapters.tail import path_text
from ..broadcast.broadcast import Broadcast
from ..broadcast.clock import Now
from ..broadcast.playlist import Playlist
from ..broadcast.source import Players
from .models import Models
from .threads import in_daemon_thread


class Lookups:
    """``changed`` is called once an answer has come."""

    def __init__(self, broadcast: Broadcast, models: Models, changed: Callable[[], None]) -> None:
        self._broadcast, self._models, self._changed = broadcast, models, changed
        self._keeps_book = broadcast.ratings != "off" and not broadcast.launch.demo
        self._has_players, self._has_done = asyncio.Event(), asyncio.Event()
        self._entering = asyncio.Lock()
        self._to_learn = asyncio.Queue[bytes]()

    async def run(self) -> None:
        await self._models.ready.wait()
        from ..recordings.filling import filling_book

        with filling_book() if self._keeps_book else contextlib.nullcontext():
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._look_up(tasks))
                tasks.create_task(self._learn())
                while True:
                    await self._has_done.wait()
                    self._has_done.clear()
                    await self._enter_done()

    def notice(self) -> None:
        """Call this after each tick."""
        if self._broadcast.done:
            self._has_done.set()
        if self._unasked():
            self._has_players.set()

    async def prepare(self, playlist: Playlist) -> None:
        """Ask the book before a recording is shown, so that its first number is the right one."""
        if playlist.identified and (players := playlist.slot.source.players):
            players.asked_ladder = False
            await self._ask(players, playlist, ladder=False)

    def _unasked(self) -> Players | None:
        """The players of the match on air, if they are yet to be looked up."""
        slot, ladder = self._broadcast.slot, self._broadcast.choices.ladder
        players = slot.source.players if slot else None
        due = players and players.asked_ladder != ladder and self._broadcast.open_slot(Now.real())
        return players if due else None

    async def _look_up(self, tasks: asyncio.TaskGroup) -> None:
        """Ask the book, which is quick, and then the ladder, for which nothing waits."""
        while True:
            await self._has_players.wait()
            self._has_players.clear()
            while (playlist := self._broadcast.playlist) and not playlist.identified:
                await asyncio.to_thread(playlist.identify)
            if not (players := self._unasked()):
                continue
            ladder = self._broadcast.choices.ladder and players.asked_ladder is not None
            players.asked_ladder = ladder
            asking = tasks.create_task(self._ask(players, None, ladder=ladder))
            if not ladder:
                await asking

    async def _ask(self, players: Players, loaded: Playlist | None, *, ladder: bool) -> None:
        from ..players.pregame import find_pregame

        ratings, unaired = self._broadcast.ratings, self._broadcast.unaired(loaded)
        await self._enter_done()  # so that the last game counts, however soon this one follows
        found = await in_daemon_thread(
            lambda: find_pregame(players.entry, ratings, ladder=ladder, unaired=unaired)
        )
        if players.asked_ladder == ladder:  # or the switch has been thrown meanwhile
            players.pregame, players.preview = found.pregame, found.preview
            players.note = path_text(found.note)
            self._changed()

    async def _enter_done(self) -> None:
        """Only a result that has aired goes into the book."""
        from ..players.entry import entry_of
        from ..players.pregame import enter_match

        async with self._entering:
            while self._broadcast.done:
                source = self._broadcast.done.popleft()
                if source.recorded:
                    self._to_learn.put_nowait(bytes(source.recorded))
                    source.recorded.clear()
                if self._keeps_book and source.aired and source.match:
                    await asyncio.to_thread(enter_match, entry_of(source.match, live=source.grew))

    async def _learn(self) -> None:
        while True:
            await asyncio.to_thread(self._models.learn, await self._to_learn.get())
