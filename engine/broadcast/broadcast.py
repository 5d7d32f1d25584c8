"""The one owner of what is on air.

A broadcast has two sources of matches: the queue of live ones, and a playlist of recordings. One of
the two is on air. Three things go in, and one comes out:

- ``follower`` takes the bytes of growing files, and ``see_picture`` the clock in the picture.
- ``obey`` takes the caster's commands.
- ``tick`` moves the clocks to the given time, and returns the messages for viewers.

It has no sockets, tasks or timers. The server supplies those, and does the slow jobs that a
broadcast hands it: reading a recording, looking up players, and saving.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakSet

import msgspec

from ...adapters.sources import Recording
from ...errors import InitiativeError, UnsupportedMatch
from ..messages import Message, Pregame, Status
from ..players.ratings import parse_ratings, typed_pregame
from . import commands as c
from .bookmark import Marks
from .clock import MAX_SPEED, Now, PictureTime
from .driver import Driver
from .following import Follower
from .lifecycle import Event, Phase
from .playlist import Playlist, Read, read_whole
from .publisher import Publisher
from .queue import Arrival, LiveQueue
from .scene import Caption, Choices
from .series import Scoreboard, turn_pregame
from .slot import RESULT_SECONDS, Slot
from .source import NewMatch, Source

STARTING = "Starting."

_SPECTATING_SECONDS = 12 * 3600
_DOUBLE_CLICK_SECONDS = 0.7
_IDLE_TICK_SECONDS = 0.25
_CAST_SPEED = 4.0  # above this nobody is following a picture
_HIDDEN = ("waiting", "withheld", "unsupported", "failed")  # states in which no match is sent
_WITHHELD = Status(
    "withheld",
    "This may be your own match, so it is withheld until it ends, unless you are spectating.",
)
_LEFT_BEHIND = "The game is recording another match. Press Next to go to it."
_STARTED_AGAIN = "The clock in the picture has started again. Press Next if this is the next game."

Load = Callable[[], Playlist | None]  # a slow job, whose result goes to ``Broadcast.show``


@dataclass(frozen=True, kw_only=True)
class Launch:
    """What the command line asked for."""

    replay: Path | None = None  # with None, live matches
    speed: float = 1.0
    paused: bool = False
    place: Path | None = None  # of live matches; with None, the game's folders
    standard_input: bool = False
    at_head: bool = False
    spectating: bool = False
    learn: bool = False
    model: Path | None = None
    ratings: str = "auto"
    demo: bool = False  # the matches are simulated, so nothing about them is worth keeping


class Broadcast:
    def __init__(
        self, launch: Launch, choices: Choices, marks: Marks, new_match: NewMatch, now: Now
    ) -> None:
        self.launch = launch
        self.choices = choices
        self.scoreboard = Scoreboard(choices, marks.aired)
        self.publisher = Publisher(choices.scene, self.scoreboard)
        self.driver = Driver(by_hand=launch.at_head or launch.speed == MAX_SPEED)
        self.queue = LiveQueue(at_head=launch.at_head, waits=self._waits)
        self.follower = Follower(new_match, self._offer, marks.grown, keep=launch.learn)
        self.playlist: Playlist | None = None
        self.replaying = bool(launch.replay or (marks.pack and marks.pack.on_air))
        self.reveal = False  # the caster has asked to see how the match goes on
        self.idle_reason = STARTING  # what to say while there is no live match
        self.aired: deque[Source] = deque()  # won matches that can no longer be spoiled
        self._marks = marks
        self._new_match = new_match
        self._spectating_until = now.wall + _SPECTATING_SECONDS if launch.spectating else 0.0
        self._switched_at = -_DOUBLE_CLICK_SECONDS
        self._begun: Slot | None = None  # the match that the scoreboard is set up for
        self._reported: WeakSet[Source] = WeakSet()  # those that have been put in ``aired``
        if marks.live and not launch.at_head:
            named = bool(launch.place and launch.place.absolute() == Path(marks.live.path))
            self.follower.resume(marks.live, named=named)

    @property
    def slot(self) -> Slot | None:
        """The match whose turn it is. It may be hidden."""
        if self.replaying:
            return self.playlist.slot if self.playlist else None
        return self.queue.current

    def spectating(self, now: Now) -> bool:
        return now.wall < self._spectating_until

    def withheld(self, slot: Slot | None, now: Now) -> bool:
        if not slot or self.spectating(now):
            return False
        return slot.source.withheld(now.wall, self.follower.may_be_growing)

    def open_slot(self, now: Now) -> Slot | None:
        """The match whose turn it is, if the caster may know anything about it."""
        slot = self.slot
        return None if not slot or slot.source.blank or self.withheld(slot, now) else slot

    @property
    def pregame(self) -> Pregame | None:
        """What was typed for this series, or else what was found for this match."""
        series, players = self.scoreboard.series, self.slot and self.slot.source.players
        return (series and series.pregame) or (players.pregame if players else None)

    @property
    def prompt(self) -> str:
        """Why the caster may want to go to the next match now."""
        has_next = self.playlist and self.playlist.has_next if self.replaying else self.queue.queued
        if has_next and self.driver.started_again:
            return _STARTED_AGAIN
        return _LEFT_BEHIND if not self.replaying and self.queue.left_behind else ""

    @property
    def can_undo(self) -> bool:
        ended = bool(self.slot and self.slot.phase is Phase.ENDED)
        return ended or (not self.replaying and self.queue.can_undo)

    @property
    def award(self) -> int | None:
        """The side whose win is on air and has not been given its point."""
        card, result = self.publisher.card, self.publisher.result
        due = card and not self.scoreboard.is_counted(card.id)
        return result.winner if result and due else None

    @property
    def tick_seconds(self) -> float:
        """How soon ``tick`` is due again, if no bytes or commands come first."""
        slot = self.slot
        moving = slot and slot.phase in (Phase.PLAYING, Phase.FOLLOWING) and not slot.ended
        return slot.clock.tick_seconds if slot and moving else _IDLE_TICK_SECONDS

    def tick(self, now: Now) -> list[Message]:
        """Bring the clocks up to ``now``, and return what viewers must be told."""
        messages: list[Message] = []
        while True:
            live, slot = self.queue.current, self.slot
            if live and live is not slot:  # behind a replay, it keeps up with its own picture
                live.advance(now.steady)
            if slot:
                self.driver.steer(slot, live=not self.replaying)
                slot.advance(now.steady, self.driver.picture)
            messages += self._publish(slot, now)
            if live and live.ended:
                self._report(live.source)
            withheld = bool(self.queue.queued) and self.withheld(live, now)
            if not self.queue.move_on(now.steady, withheld=withheld):
                return messages
            if live and live is not self.queue.current:
                self._report(live.source)

    def see_picture(self, picture: PictureTime | None, *, on: bool) -> None:
        """``on`` says whether a picture is being read at all."""
        self.driver.see(picture, on=on)

    def obey(self, command: c.BroadcastCommand, now: Now) -> Load | None:
        """Carry out a command, or return the job that does. Call ``tick`` before and after.

        Raises InitiativeError, and changes nothing, if it cannot be carried out now.
        """
        if isinstance(command, c.ClockCommand):
            self._move_clock(command)
        elif isinstance(command, c.Follow):
            self.driver.hand_back(self.slot)
        elif isinstance(command, c.SceneCommand):
            self._set_scene(command, now)
        else:
            return self._switch(command, now)
        return None

    def opening(self, now: Now) -> Load | None:
        """The job that opens the playlist of the last run, or of the command line."""
        launch, mark, read = self.launch, self._marks.pack, self._reader(now)

        def load() -> Playlist | None:
            found = mark and Playlist.reopen(mark, read)
            if not found and launch.replay:
                waits = launch.paused or self.driver.drives
                found = Playlist.launch(launch.replay, read).cued(
                    Event.CUE if waits else Event.PLAY
                )
            if found:
                found.slot.clock.speed = launch.speed
            return found

        return load if mark or launch.replay else None

    def playing_on(self, now: Now) -> Load | None:
        """The job that goes to the next recording, if the command line asked for a fast run."""
        playlist = self.playlist
        if not (self.replaying and playlist and playlist.has_next):
            return None
        slot = playlist.slot
        fast = all(not 0 < speed <= _CAST_SPEED for speed in (self.launch.speed, slot.clock.speed))
        if fast and slot.phase is Phase.PLAYING and slot.ended_for(RESULT_SECONDS, now.steady):
            return playlist.next(self._reader(now), Event.PLAY)
        return None

    def show(self, playlist: Playlist | None, *, opening: bool = False) -> None:
        """Take what a ``Load`` has read. None gives up the playlist of the last run."""
        self.playlist = playlist
        self.replaying = bool(playlist) and (self.replaying or not opening)

    def marks(self, now: Now) -> Marks:
        """What a restart should take up. Until a source is back on air, its old mark stands."""
        marks, live, playlist = self._marks, self.queue.current, self.playlist
        if live:
            hidden = live.held or live.source.blank or self.withheld(live, now)
            marks.live = None if hidden or self.launch.at_head else self.queue.mark()
        if playlist:
            # Whoever replays a single recording that has ended wants to see it again.
            again = playlist.slot.ended and len(playlist.labels) == 1 and self.launch.replay
            hidden = self.withheld(playlist.slot, now)
            marks.pack = None if again or hidden else playlist.mark(on_air=self.replaying)
        return marks

    def _reader(self, now: Now) -> Read:
        def read(recording: Recording) -> Source:
            source = read_whole(recording, self._new_match, now.wall, self.follower.may_be_growing)
            source.introduce(self.launch.ratings, live=False)
            return source

        return read

    def _waits(self) -> bool:
        return self.choices.wait_for_go or self.driver.drives

    def _offer(self, source: Source, arrival: Arrival) -> None:
        source.introduce(self.launch.ratings, live=bool(arrival.resumed) or not arrival.complete)
        self.queue.offer(source, arrival)

    def _report(self, source: Source) -> None:
        if source.winner is not None and source not in self._reported:
            self._reported.add(source)
            self.aired.append(source)

    def _publish(self, slot: Slot | None, now: Now) -> list[Message]:
        if not slot:
            reason = STARTING if self.replaying else self.idle_reason
            return self.publisher.update(None, Status("waiting", reason), now.steady)
        if self.withheld(slot, now) and not isinstance(slot.source.error, UnsupportedMatch):
            return self.publisher.update(None, _WITHHELD, now.steady)
        match, status = slot.source.match, slot.status()
        if match and not slot.source.blank:
            if slot is not self._begun and (card := match.card(-1)):
                self._begun = slot
                self.scoreboard.begin(card, now.wall)
            pregame = None if self.choices.scene.position_only else self.pregame
            if pregame != match.pregame:
                match.set_pregame(pregame)
        if status.state == "stalled" and (prompt := self.prompt):
            status = Status("stalled", prompt)
        elif status.state == "finished" and slot.phase is not Phase.ENDED:
            self._report(slot.source)
        return self.publisher.update(None if status.state in _HIDDEN else slot, status, now.steady)

    def _move_clock(self, command: c.ClockCommand) -> None:
        if not self.slot:
            raise InitiativeError("there is no match yet")
        self.slot.obey(command)
        if not isinstance(command, c.End):
            self.driver.take_over()

    def _switch(self, command: c.SourceCommand, now: Now) -> Load | None:
        playlist, read = self.playlist, self._reader(now)
        match command:
            case c.Undo():
                self._undo()
            case c.Live():
                if playlist and playlist.slot.phase is not Phase.CUED:
                    playlist.slot.apply(Event.PAUSE)
                self.replaying = False
            case c.Next():
                return self._next(now)
            case c.Open():
                path = c.typed_path(command.path)
                if self.replaying or not playlist or playlist.path != path.absolute():
                    return lambda: Playlist.open(path, read).playable().cued()
                self.replaying = True
            case _ if not playlist:
                raise InitiativeError("no recordings are open")
            case c.Pick(index=index) if self.replaying or index != playlist.index:
                return lambda: playlist.at(index, read).playable().cued()
            case _:
                self.replaying = True
        return None

    def _next(self, now: Now) -> Load | None:
        if now.steady - self._switched_at < _DOUBLE_CLICK_SECONDS:
            raise InitiativeError("that looked like a double click, so only the first counted")
        load = None
        if self.replaying and self.playlist:
            load = self.playlist.next(self._reader(now), Event.CUE)
        else:
            self._report(self.queue.next())
        self._switched_at = now.steady
        return load

    def _undo(self) -> None:
        if not self.can_undo:
            raise InitiativeError("no match has just been ended by hand")
        if self.slot and self.slot.phase is not Phase.ENDED:
            self.queue.undo()
        assert self.slot
        self.slot.apply(Event.UNDO)
        if self.launch.at_head and not self.replaying:
            self.slot.apply(Event.HEAD)

    def _set_scene(self, command: c.SceneCommand, now: Now) -> None:
        scene, card, result = self.choices.scene, self.publisher.card, self.publisher.result
        match command:
            case c.Show(on=on):
                scene.visible = not scene.visible if on is None else on
            case c.Swap(on=on):
                scene.swapped = not scene.swapped if on is None else on
            case c.Rename():
                self.scoreboard.rename(command.name, command.to)
            case c.Point(side=side):
                won = card and result and result.winner == side
                self.scoreboard.add_point(side, command.by, card.id if card and won else None)
            case c.Award():
                if not (card and result and result.winner is not None):
                    raise InitiativeError("no winner is on air")
                if self.award is not None:
                    self.scoreboard.add_point(result.winner, 1, card.id)
            case c.Ratings():
                self._type_ratings(command, now)
            case c.Say():
                if not card:
                    raise InitiativeError("no match is on air")
                self.publisher.say(Caption(command.text.strip(), command.side))
            case c.Curve(on=on):
                self.publisher.open_curve(on, now.steady)
            case c.Set():
                self._set(command, now)
        self.scoreboard.keep()

    def _type_ratings(self, command: c.Ratings, now: Now) -> None:
        ratings, slot = parse_ratings(command.text), self.open_slot(now)
        series, players = self.scoreboard.series, slot and slot.source.players
        if not (series and players):
            raise InitiativeError("there is no match yet")
        if ratings == "auto":
            series.pregame = None
            return
        typed = typed_pregame(0.5 if ratings == "off" else ratings, players.entry.info.rating_scale)
        series.pregame = turn_pregame(typed) if command.side else typed

    def _set(self, command: c.Set, now: Now) -> None:
        for field, value in msgspec.structs.asdict(command).items():
            if value is msgspec.UNSET:
                continue
            if field == "spectating":
                self._spectating_until = now.wall + _SPECTATING_SECONDS if value else 0.0
            else:
                homes = (self.choices.scene, self.choices, self)
                setattr(next(home for home in homes if hasattr(home, field)), field, value)
