"""A broadcast that follows a video's clock map as it would follow a live picture."""

import time
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from ...adapters.sources import Recording
from ...errors import InitiativeError, RecordingError, UnsupportedMatch
from ...models.model import Model
from ..broadcast import commands as c
from ..broadcast.bookmark import Marks
from ..broadcast.broadcast import Broadcast, Launch
from ..broadcast.clock import Now, PictureTime
from ..broadcast.playlist import Playlist
from ..broadcast.scene import Caption, Choices
from ..broadcast.slot import Slot
from ..broadcast.source import Players, Source
from ..match.match import Match
from ..messages import Message
from ..players.entry import Entry, entry_of
from ..players.history import History, Played
from ..players.pregame import find_pregame, pregames
from ..players.preview import Preview, preview_of
from ..players.ratings import Ratings
from ..recordings.one import score
from ..recordings.views import View, most_complete
from .clock_map import ClockMap, Place
from .page import Step

MOST_GAMES = 50  # all are held in memory

_MOST_STEPS_A_SECOND = 30
_SLIP_MS = 1500  # a game time that is further than this from where it was heading is a cut


class Loaded(NamedTuple):
    recording: Recording
    match: Match
    players: Players


class Cue(NamedTuple):
    """A caption's time on screen."""

    since_ms: int
    until_ms: int
    text: str


def load_games(
    recordings: Sequence[Recording], model: Model | None, spectating: bool, ratings: Ratings
) -> tuple[list[Loaded], list[InitiativeError]]:
    """The matches in their order, each once, and the errors of the files that hold none."""
    if len(recordings) > MOST_GAMES:
        raise InitiativeError(f"{len(recordings):,} recordings is over the limit of {MOST_GAMES}")
    found: list[tuple[Recording, Match]] = []
    views: list[View] = []
    errors: list[InitiativeError] = []
    for recording in recordings:
        try:
            match = score(recording, model, spectating)
        except (RecordingError, UnsupportedMatch) as error:
            errors.append(error)
            continue
        if not match.info or not len(match.timeline):
            errors.append(InitiativeError(f"{recording}: nothing happens in it"))
            continue
        found.append((recording, match))
        # A cast shows both parts of a game that was saved and restored.
        views.append(View.of(match)._replace(match=(match.info.id, match.info.start_ms)))
    if not found:
        raise errors[0]
    read = [found[at] for at in dict.fromkeys(most_complete(views))]
    entries = [entry_of(match) for _, match in read]
    chances = pregames(entries, ratings)
    players = [
        Players(entry, chances[at], preview=_preview(entries[:at], entries[at:], ratings))
        for at, entry in enumerate(entries)
    ]
    return [Loaded(*one, own) for one, own in zip(read, players, strict=True)], errors


def _preview(aired: list[Entry], to_come: list[Entry], ratings: Ratings) -> Preview | None:
    entry = to_come[0]
    if ratings == "book":
        return find_pregame(entry, unaired=[one.info.id for one in to_come]).preview
    dated = [Played.of(one, at) for one in aired if one.counts and (at := one.info.played_at)]
    return preview_of(entry, History(dated))


class Airing:
    """``commands`` are given while the first game stands at its start. It is good for one video."""

    def __init__(self, games: Sequence[Loaded], commands: Iterable[c.BroadcastCommand]) -> None:
        self.cues: list[Cue] = []  # of the steps so far
        self._games = games
        self._now = Now(0.0, time.time())
        # Fair play was applied in reading the games.
        launch = Launch(ratings="off", spectating=True, video=True)
        self._broadcast = Broadcast(launch, Choices(), Marks(), Match, self._now)
        self._cue = Cue(0, 0, "")
        self._cut_to(Place(1, 0, 0.0))
        for command in commands:
            self._broadcast.obey(command, self._now)
        # The video may cut a game's end, which still counts in the games after it.
        for number, game in enumerate(games, 1):
            self._cut_to(Place(number, game.match.clock_ms, 0.0))
        self._cut_to(Place(1, 0, 0.0))

    def steps(self, clock: ClockMap, fps: Fraction, frames: int) -> Iterator[Step]:
        """A step for each frame that has a cut, and for enough of the others."""
        stride = max(round(fps / _MOST_STEPS_A_SECOND), 1)
        frame_ms = float(1000 / fps)
        before: Place | None = None
        for frame in range(frames):
            video_ms = round(frame * frame_ms)
            place = clock.at(video_ms)
            cut = not frame or _is_cut(before, place, frame_ms)
            before = place
            if cut or (place and frame % stride == 0):
                yield self.step(frame, video_ms, place, cut=cut)
        self._note_caption(round(frames * frame_ms), "")

    def step(self, frame: int, video_ms: int, place: Place | None, *, cut: bool) -> Step:
        """The first one must be of frame 0."""
        broadcast = self._broadcast
        self._now = Now(video_ms / 1000, self._now.wall)
        messages: list[Message] = []
        if cut:
            broadcast.obey(c.Show(on=place is not None), self._now)
            messages = self._cut_to(place) if place else broadcast.tick(self._now)
        elif place:
            self._see(place)
            messages = broadcast.tick(self._now)
        self._note_caption(video_ms, self.caption.text if place else "")
        return Step(frame, video_ms, messages if frame else broadcast.publisher.greeting(), cut)

    @property
    def caption(self) -> Caption:
        return self._broadcast.publisher.caption

    def afresh(self) -> list[Message]:
        """What brings a page to the last step, whatever it showed before."""
        return [Caption(), *self._broadcast.publisher.greeting()]

    @property
    def names(self) -> dict[str, str]:
        return self._broadcast.publisher.scene.names

    def _cut_to(self, place: Place) -> list[Message]:
        broadcast, now = self._broadcast, self._now
        if not broadcast.playlist or broadcast.playlist.index != place.game - 1:
            broadcast.show(self._playlist(place.game - 1))
        game_ms = self._see(place)
        broadcast.obey(c.Seek(game_ms, confirm=True), now)
        messages = broadcast.tick(now)
        broadcast.obey(c.Follow(confirm=True), now)
        return messages + broadcast.tick(now)

    def _see(self, place: Place) -> int:
        match = self._games[place.game - 1].match
        assert match.info
        scale, rate = match.info.clock_scale, max(place.rate, 0)
        game_ms = min(place.game_ms, match.clock_ms)
        if not rate and game_ms < match.clock_ms:
            # A live picture that stops in the last second is taken to have ended. A map is exact.
            game_ms = max(min(game_ms, match.clock_ms - round(1001 / scale)), 0)
        picture = PictureTime(game_ms * scale, rate * scale, self._now.steady)
        self._broadcast.see_picture(picture, on=True)
        return game_ms

    def _playlist(self, index: int) -> Playlist:
        source = Source(Match)
        _, source.match, source.players = self._games[index]
        recordings = [game.recording for game in self._games]
        labels = [recording.label for recording in recordings]
        ids = {at: game.players.entry.info.id for at, game in enumerate(self._games)}
        return Playlist(Path(), recordings, labels, index, Slot(source), ids).cued()

    def _note_caption(self, video_ms: int, text: str) -> None:
        if text != self._cue.text:
            if self._cue.text:
                self.cues.append(self._cue._replace(until_ms=video_ms))
            self._cue = Cue(video_ms, video_ms, text)


def _is_cut(before: Place | None, place: Place | None, frame_ms: float) -> bool:
    if not (before and place):
        return bool(before or place)
    expected_ms = before.game_ms + before.rate * frame_ms
    return place.game != before.game or abs(place.game_ms - expected_ms) > _SLIP_MS
