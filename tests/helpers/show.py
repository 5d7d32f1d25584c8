"""A broadcast on real files and a made-up clock, with no server and no sleeping."""

import os
import time
from pathlib import Path

import msgspec

from initiative import Match
from initiative.adapters.watch import Watcher, places_for
from initiative.engine.broadcast.bookmark import Marks
from initiative.engine.broadcast.broadcast import Broadcast, Launch
from initiative.engine.broadcast.clock import Now, PictureTime
from initiative.engine.broadcast.commands import BroadcastCommand
from initiative.engine.broadcast.scene import Choices
from initiative.engine.broadcast.store import Store
from initiative.engine.server.access import links_for
from initiative.engine.server.desk import desk_view
from initiative.engine.server.feeds import flat_row

STEP = 0.25  # seconds between two looks


class Show:
    """It drives a ``Broadcast`` as the server's runner does, and keeps what viewers were sent."""

    def __init__(self, place=None, store=None, **launch):
        self.launch = Launch(place=place, **{"ratings": "off"} | launch)
        self.now = Now(1000.0, time.time())
        self.sent, self.store = [], store or Store()
        self._start(Choices(), Marks())

    def _start(self, choices, marks):
        self.broadcast = Broadcast(self.launch, choices, marks, Match, self.now, self.store)
        self.watcher = Watcher(places_for(self.launch.place) if self.launch.place else list)
        if load := self.broadcast.opening(self.now):
            self.broadcast.show(load(), opening=True)
        self.wait(STEP)

    def restart(self):
        """Start again from what a server would have saved."""
        saved = (self.broadcast.choices, self.broadcast.marks(self.now))
        self.sent = []
        self._start(*(msgspec.json.decode(msgspec.json.encode(s), type=type(s)) for s in saved))

    def wait(self, seconds, step=STEP):
        for _ in range(max(round(seconds / step), 1)):
            self.skip(step)
            self._look()

    def skip(self, seconds):
        """Let time pass while the process does nothing."""
        self.now = Now(self.now.steady + seconds, self.now.wall + seconds)

    def _look(self):
        broadcast, follower = self.broadcast, self.broadcast.follower
        for sighting in self.watcher.scan(self.now.wall):
            follower.notice(sighting)
        follower.receive(follower.look(), *self.now)
        while follower.work(self.now.steady):
            pass
        if broadcast.playlist:
            broadcast.playlist.read_on()
        if load := broadcast.playing_on(self.now):
            broadcast.show(load())
        self.tick()

    def tick(self):
        self.sent += self.broadcast.tick(self.now)

    def do(self, kind, /, **fields):
        """Carry out a command, and return the desk as it is afterwards."""
        command = msgspec.convert({"type": kind, **fields}, BroadcastCommand)
        if load := self.broadcast.obey(command, self.now):
            self.broadcast.show(load())
        self.tick()
        return self.desk

    def see(self, shown_ms, rate=1.7):
        """The picture shows this time, or with None no clock."""
        picture = None if shown_ms is None else PictureTime(shown_ms, rate, self.now.steady)
        self.broadcast.see_picture(picture, on=True)
        self.tick()

    def write(self, path, content, *, mode="wb", age=0):
        with Path(path).open(mode) as file:
            file.write(content)
        os.utime(path, (self.now.wall - age,) * 2)

    def write_live(self, path, content, seconds):
        """All but the end of a recording, and the end so many seconds later."""
        self.write(path, content[:-9000])
        self.wait(seconds)
        self.append(path, content[-9000:])
        self.wait(1)

    def append(self, path, content, age=0):
        self.write(path, content, mode="ab", age=age)

    def to_the_end(self):
        return self.do("seek", to="99:00", confirm=True)

    @property
    def told(self):
        return self.broadcast.publisher

    @property
    def state(self):
        return self.told.status.state

    @property
    def names(self):
        """Who is on air, by side."""
        return self.told.card and [side.players[0].name for side in self.told.card.sides]

    @property
    def desk(self):
        links = links_for(1, "token", lan=False)
        return desk_view(self.broadcast, self.now, places=[], viewers=0, links=links)

    @property
    def feed(self):
        return flat_row(self.told, self.told.scene)

    def all(self, kind):
        return [message for message in self.sent if type(message).__struct_config__.tag == kind]
