"""The one owner of what is on air.

A broadcast has two sources of matches: the queue of live ones, and a playlist of recordings. One of
the two is on air. Three things go in, and one comes out:

- ``follower`` takes the bytes of growing files, and ``see_picture`` the clock in the picture.
- ``obey`` takes the caster's commands.
- ``tick`` moves the clocks to the given time, and returns the messages for viewers.

It has no sockets, tasks or timers, and never waits. The server supplies those, and does the slow
jobs that a broadcast hands it: reading a recording, looking up players, and saving the settings.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import asdict, replace

from ...adapters.events import MatchInfo, printable
from ...adapters.sources import Recording
from ...adapters.tail import path_text
from ...errors import InitiativeError, UnsupportedMatch
from ..messages import MatchCard, Message, Pregame, Status
from ..players.people import side_of_first
from ..players.ratings import parse_ratings, typed_pregame
from . import commands as c
from . import gate
from .bookmark import Marks, Rated
from .clock import MAX_SPEED, Now, PictureTime
from .driver import Driver
from .following import Follower
from .lifecycle import Event, Phase
from .playlist import Playlist, Read, read_whole
from .publisher import Publisher
from .queue import Arrival, LiveQueue
from .scene import MAX_CAPTION, AiredGames, Caption, Choices, Look, Scene
from .scoreboard import Scoreboard
from .series import Origin
from .slot import RESULT_SECONDS, Slot, too_fast_to_cast
from .source import NewMatch, Source
from .store import Store

STARTING = "Starting."

_SPECTATING_SECONDS = 12 * 3600
_DOUBLE_CLICK_SECONDS = 0.7
_IDLE_TICK_SECONDS = 0.25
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
    video: bool = False  # an edit may cut most of a game, whose result counts all the same


class Broadcast:
    def __init__(
        self,
        launch: Launch,
        choices: Choices,
        marks: Marks,
        new_match: NewMatch,
        now: Now,
        store: Store | None = None,
    ) -> None:
        """With no ``store``, it starts with no series and no names, and keeps none."""
        self.launch = launch
        self.choices = choices
        self.scoreboard = Scoreboard(store or Store())
        self.publisher = Publisher(self._scene(self.scoreboard.told(None)[0]))
        self.driver = Driver(by_hand=launch.at_head or launch.speed == MAX_SPEED)
        self.queue = LiveQueue(at_head=launch.at_head, waits=self._waits)
        self.follower = Follower(new_match, self._offer, marks.grown, keep=launch.learn)
        self.playlist: Playlist | None = None
        self.replaying = bool(launch.replay or (marks.pack and marks.pack.on_air))
        self.reveal = False  # the caster has asked to see how the match goes on
        self.idle_reason = STARTING  # what to say while there is no live match
        self.done: deque[Source] = deque()  # won matches that have aired, or had their turn
        # How the pre-game chance is found where nothing was typed for the players.
        self.ratings = "off" if parse_ratings(launch.ratings) == "off" else "auto"
        self._typed: Pregame | None = None  # by ``--ratings``, if that is for these players
        self._wall = now.wall
        self._marks = marks
        self._new_match = new_match
        self._spectating_until = now.wall + _SPECTATING_SECONDS if launch.spectating else 0.0
        self._switched_at = -_DOUBLE_CLICK_SECONDS
        self._begun: Slot | None = None  # the match that the scoreboard is set up for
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
        """What was typed for these players, or else what was found for this match."""
        players = self.slot and self.slot.source.players
        return self.scoreboard.pregame or self._typed or (players.pregame if players else None)

    def unaired(self, loaded: Playlist | None = None) -> set[str]:
        """The ids of the matches that nothing on air may draw on.

        ``loaded`` is a playlist that is about to be shown. It must be ``identified``.
        """
        playlist, aired = loaded or self.playlist, self.scoreboard.results_aired()
        pack = playlist.ids_in_order if playlist else []
        live = [source.id for source in self.queue.sources if source.id]
        known = {*aired, *pack, *live}
        to_come = pack[playlist.index :] if playlist and (loaded or self.replaying) else []
        return {match_id for match_id in known if not aired.get(match_id)}.union(to_come)

    @property
    def prompt(self) -> str:
        """Why the caster may want to go to the next match now."""
        if self.replaying:
            has_next = bool(self.playlist and self.playlist.has_next)
        else:
            has_next = self.queue.queued > 0
        if has_next and self.driver.started_again:
            return _STARTED_AGAIN
        return _LEFT_BEHIND if not self.replaying and self.queue.left_behind else ""

    @property
    def undoable(self) -> Literal["end", "next", "reset"] | None:
        if self.slot and self.slot.phase is Phase.ENDED:
            return "end"
        if self.scoreboard.just_reset:
            return "reset"
        if self.replaying and self.playlist and self.playlist.cut_short is not None:
            return "next"
        if not self.replaying and (left := self.queue.cut_short):
            return "end" if left.phase is Phase.ENDED else "next"
        return "reset" if self.scoreboard.series.cleared else None

    @property
    def tick_seconds(self) -> float:
        """How soon ``tick`` is due again, if no bytes or commands come first."""
        slot = self.slot
        moving = slot and slot.phase in (Phase.PLAYING, Phase.FOLLOWING) and not slot.ended
        return slot.clock.tick_seconds if slot and moving else _IDLE_TICK_SECONDS

    def tick(self, now: Now) -> list[Message]:
        """Bring the clocks up to ``now``, and return what viewers must be told."""
        messages: list[Message] = []
        self._wall = now.wall
        while True:
            live, slot = self.queue.current, self.slot
            if live and live is not slot:  # behind a replay, it keeps up with its own picture
                live.advance(now.steady)
            if slot:
                is_live, has_next = not self.replaying, self.queue.queued > 0
                self.driver.steer(slot, live=is_live)
                picture = self.driver.picture_of(slot, live=is_live, has_next=has_next)
                slot.advance(now.steady, picture)
            messages += self._publish(slot, now)
            if not (live and self.queue.queued):
                return messages
            told = live is not slot or self.publisher.captions.all_read(now.steady)
            if not self.queue.move_on(now.steady, withheld=self.withheld(live, now), told=told):
                return messages
            if live is not self.queue.current:
                self._report(live.source)

    def see_picture(self, picture: PictureTime | None, *, on: bool) -> None:
        """``on`` says whether a picture is being read at all."""
        self.driver.see(picture, on=on)

    def obey(self, command: c.BroadcastCommand, now: Now) -> Load | None:
        """Carry out a command, or return the job that does. Call ``tick`` before and after.

        Raises InitiativeError, and changes nothing, if it cannot be carried out now.
        """
        if isinstance(command, c.Head) and self.launch.at_head:
            command = c.Head(confirm=True)
        if isinstance(command, c.Undo) and self.undoable == "reset":
            return self.scoreboard.undo_reset()
        gate.check(command, self._leap(command, now))
        if isinstance(command, c.ClockCommand):
            self._move_clock(command, now)
        elif isinstance(command, c.SeriesCommand):
            self.scoreboard.obey(command)
            self.choices.scene.show_score |= isinstance(command, c.Point | c.Award | c.Earlier)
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
                found.slot.clock.speed = found.slot.launch_speed = launch.speed
            return found

        return load if mark or launch.replay else None

    def playing_on(self, now: Now) -> Load | None:
        """The job that goes to the next recording, if the command line asked for a fast run."""
        playlist = self.playlist
        if not (self.replaying and playlist and playlist.has_next):
            return None
        slot = playlist.slot
        fast = too_fast_to_cast(slot.launch_speed)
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
            source.introduce(self.ratings, now.wall, live=False)
            return source

        return read

    def _waits(self) -> bool:
        return self.choices.wait_for_go or self.driver.drives

    def _offer(self, source: Source, arrival: Arrival) -> None:
        live = bool(arrival.resumed) or not arrival.complete
        source.introduce(self.ratings, self._wall, live=live)
        self.queue.offer(source, arrival)

    def _report(self, source: Source) -> None:
        if source.winner is not None and not source.aired:
            self.done.append(source)

    def _publish(self, slot: Slot | None, now: Now) -> list[Message]:
        if not slot:
            status = Status("waiting", STARTING if self.replaying else self.idle_reason)
        elif self.withheld(slot, now) and not isinstance(slot.source.error, UnsupportedMatch):
            status = _WITHHELD
        else:
            status = slot.status()
            self._follow_match(slot, now)
        if status.state == "stalled" and (prompt := self.prompt):
            status = Status("stalled", prompt)
        shown = None if status.state in _HIDDEN else slot
        if not shown:
            self.scoreboard.leave()
        match = shown.source.match if shown else None
        score, games = self.scoreboard.told(match.pregame if match else None)
        games = games if shown else AiredGames()
        return self.publisher.update(shown, status, self._scene(score), games, now.steady)

    def _follow_match(self, slot: Slot, now: Now) -> None:
        """Bring the series and the pre-game chance up to the match whose turn it is."""
        source, match, result = slot.source, slot.source.match, slot.result
        if not (match and match.info and (card := match.card(-1))) or source.blank:
            return
        if slot is not self._begun:
            self._begun = slot
            self.scoreboard.begin(card, self._origin(source, match.info), now.wall)
            self._typed = self._typed_at_launch(card, match.info.rating_scale)
        pregame = None if self.choices.scene.position_only else self.pregame
        if pregame != match.pregame:
            match.set_pregame(pregame)
        if not (result and slot.phase is Phase.REOPENED):  # or the run before has noted it
            cast = self.launch.video or (slot.was_cast and self.choices.scene.visible)
            self.scoreboard.note_ending(card, result, match.timeline, now.wall, cast)
        self.scoreboard.follow(slot.clock.game_ms, slot.end_ms, result)
        if result and result.winner is not None:
            self._report(source)
            source.aired = True

    def _origin(self, source: Source, info: MatchInfo) -> Origin:
        if self.replaying and (playlist := self.playlist):
            pack = path_text(playlist.path) if len(playlist.labels) > 1 else ""
            return Origin(info.played_at, pack, playlist.ids_in_order)
        # Games whose first lines are alike share an id, if those give neither an id nor a date.
        arrival, nameless = self.queue.arrival, not (info.played_at or info.start_ms)
        seen_before = arrival.resumed or arrival.complete or source.aired or info.simulated
        return Origin(info.played_at, live=not arrival.complete, new=nameless and not seen_before)

    def _typed_at_launch(self, card: MatchCard, rating_scale: float) -> Pregame | None:
        """``--ratings`` is for the players of the first match, also after a restart."""
        marks, typed = self._marks, parse_ratings(self.launch.ratings)
        if isinstance(typed, str):
            return None
        if not marks.rated or marks.rated.ratings != str(typed):
            marks.rated = Rated(str(typed), card.sides)
        side = side_of_first(marks.rated.sides, card.sides)
        return None if side is None else typed_pregame(typed, rating_scale, side)

    def _scene(self, score: tuple[int, int]) -> Scene:
        board = self.scoreboard
        look = asdict(self.choices.scene)
        return Scene(**look, swapped=board.swapped, names=board.store.names.shown, score=score)

    def _leap(self, command: c.BroadcastCommand, now: Now) -> tuple[Source, int] | None:
        """The match and the time that a command would put on air without playing up to there."""
        slot, playlist = self.open_slot(now), self.playlist
        if slot and (to_ms := slot.target(command, self.driver.picture)) is not None:
            return (slot.source, to_ms) if to_ms > slot.clock.game_ms else None
        back = None
        if isinstance(command, c.Live) and self.replaying:
            back = self.queue.current
        elif isinstance(command, c.Undo) and slot and slot.phase is Phase.ENDED:
            back = slot
        elif isinstance(command, c.Undo) and not self.replaying:
            back = self.queue.cut_short
        elif playlist and self._returns_to_pack(command):
            back = playlist.slot
        return (back.source, back.clock.game_ms) if back else None

    def _returns_to_pack(self, command: c.BroadcastCommand) -> bool:
        """Whether the command brings back the pack that was left for live matches, as it stood."""
        if self.replaying or not (playlist := self.playlist):
            return False
        match command:
            case c.Open(path=path):
                return playlist.path == c.typed_path(path).absolute()
            case c.Pick(index=index):
                return index == playlist.index
        return isinstance(command, c.Recordings)

    def _move_clock(self, command: c.ClockCommand, now: Now) -> None:
        if not (slot := self.slot) or slot.source.blank:
            raise InitiativeError("there is no match yet")
        if isinstance(command, c.End):
            return slot.obey(command)
        if self.withheld(slot, now):
            raise InitiativeError(
                "this match is withheld; to move its clock, say that you spectate"
            )
        slot.obey(command)
        self.driver.take_over()

    def _switch(self, command: c.SourceCommand, now: Now) -> Load | None:
        playlist, read = self.playlist, self._reader(now)
        match command:
            case _ if self._returns_to_pack(command):
                self.replaying = True
            case c.Undo():
                return self._undo(read)
            case c.Live():
                if playlist and playlist.slot.phase is not Phase.CUED:
                    playlist.slot.apply(Event.PAUSE)
                self.replaying = False
            case c.Next():
                return self._next(now)
            case c.Open():
                path = c.typed_path(command.path)
                return lambda: Playlist.open(path, read).playable().after(playlist).cued()
            case _ if not playlist:
                raise InitiativeError("no recordings are open")
            case c.Pick(index=index):
                return lambda: playlist.at(index, read).playable().cued()
        return None

    def _next(self, now: Now) -> Load | None:
        if now.steady - self._switched_at < _DOUBLE_CLICK_SECONDS:
            raise InitiativeError("that looked like a double click, so only the first counted")
        load = None
        if self.replaying and self.playlist:
            load = self.playlist.next(self._reader(now), Event.CUE)
        else:
            left = self.queue.current
            self.queue.next()
            assert left
            self._report(left.source)
        self._switched_at = now.steady
        return load

    def _undo(self, read: Read) -> Load | None:
        slot, playlist = self.slot, self.playlist
        if not (slot and self.undoable):
            raise InitiativeError("there is no End, Next or New series to undo")
        if slot.phase is not Phase.ENDED:
            if self.replaying and playlist and (index := playlist.cut_short) is not None:
                return lambda: playlist.at(index, read).cued()
            slot = self.queue.undo()
        slot.apply(Event.UNDO if slot.phase is Phase.ENDED else Event.PAUSE)
        if self.launch.at_head and not self.replaying:
            slot.go_to_head(may_leap=True)
        return None

    def _set_scene(self, command: c.SceneCommand, now: Now) -> None:
        look = self.choices.scene
        match command:
            case c.Show(on=on):
                look.visible = not look.visible if on is None else on
            case c.Rename():
                self.scoreboard.rename(command.name, printable(command.to).strip())
            case c.Ratings():
                self._type_ratings(command, now)
            case c.Say():
                self._say(Caption(printable(command.text).strip(), command.side))
            case c.Curve(on=on):
                self.publisher.open_curve(on, now.steady)
            case c.Set():
                self._set(command, now)

    def _say(self, caption: Caption) -> None:
        if not self.publisher.card:
            raise InitiativeError("no match is on air")
        if len(caption.text) > MAX_CAPTION:
            raise InitiativeError(
                f"a caption has room for {MAX_CAPTION} characters, and this has {len(caption.text)}"
            )
        self.publisher.captions.say(caption if caption.text else Caption())

    def _type_ratings(self, command: c.Ratings, now: Now) -> None:
        ratings, slot = parse_ratings(command.text), self.open_slot(now)
        if not (slot and (players := slot.source.players)):
            raise InitiativeError("there is no match yet")
        if ratings in ("auto", "book"):
            return self.scoreboard.set_pregame(None)
        chance = 0.5 if isinstance(ratings, str) else ratings
        typed = typed_pregame(chance, players.entry.info.rating_scale, command.side)
        self.scoreboard.set_pregame(typed)

    def _set(self, command: c.Set, now: Now) -> None:
        choices, unset = self.choices, msgspec.UNSET
        if command.best_of is not unset:  # first, since it alone can be refused
            self.scoreboard.set_best_of(command.best_of)
            choices.scene.show_score |= command.best_of > 1
        if command.score is not unset:
            self.scoreboard.set_score(command.score)
        if command.spectating is not unset:
            self._spectating_until = now.wall + _SPECTATING_SECONDS if command.spectating else 0.0
        if command.reveal is not unset:
            self.reveal = command.reveal
        given = {name: value for name, value in asdict(command).items() if value is not unset}
        look = {name: given[name] for name in Look.__struct_fields__ if name in given}
        choices.scene = replace(choices.scene, **look)
        choices.wait_for_go = given.get("wait_for_go", choices.wait_for_go)
        choices.text_files = given.get("text_files", choices.text_files)
        choices.ladder = given.get("ladder", choices.ladder)
