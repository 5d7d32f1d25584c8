"""Recordings that are on disk already, played one after another."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...adapters.sources import Recording, find_recordings
from ...adapters.tail import Replaced, Tail, path_text
from ...errors import InitiativeError, UnsupportedMatch
from .bookmark import PackMark
from .gate import short_of_ending
from .lifecycle import Event, Phase
from .slot import Slot
from .source import Growing, NewMatch, Source

_TRIES = 10  # how far into a folder to look for a recording that can be played
_IDS_AT_ONCE = 16  # more than a series has, and read in a fraction of a second
_HEADER_BYTES = 256 * 1024

Read = Callable[[Recording], Source]


@dataclass(frozen=True)
class Playlist:
    """A pack, standing at one of its recordings.

    Making one reads that recording whole, so that every seek is instant. That takes a while and
    changes nothing that is on air, so it can be done in a thread.
    """

    path: Path
    recordings: list[Recording]
    labels: list[str]
    index: int
    slot: Slot
    ids: dict[int, str]  # by index, of the matches that are known so far; empty if unreadable
    places: dict[str, int] = field(default_factory=dict)  # by ``_name``, also of earlier packs
    cut_short: int | None = None  # the recording that Next has just left in the middle

    @classmethod
    def open(cls, path: Path, read: Read, label: str = "") -> "Playlist":
        """Stand at the recording with that label, or else at the first that can be played."""
        recordings = find_recordings([path.absolute()])
        labels = [path_text(recording.label) for recording in recordings]
        first = labels.index(label) if label in labels else 0
        tried, ids = [], {}
        for index in range(first, min(first + _TRIES, len(recordings))):
            slot = Slot(read(recordings[index]))
            ids[index] = slot.source.id or ""
            tried.append(cls(path.absolute(), recordings, labels, index, slot, ids))
            if not slot.source.blank:
                break
        found = tried[0] if tried[-1].slot.source.blank else tried[-1]
        found.identify()
        return found

    @classmethod
    def launch(cls, path: Path, read: Read) -> "Playlist":
        """Like ``open``, but a lone file that is no recording at all is an error."""
        found = cls.open(path, read)
        sound = isinstance(found.slot.source.error, UnsupportedMatch)
        return found if sound or len(found.labels) > 1 else found.playable()

    @classmethod
    def reopen(cls, mark: PackMark, read: Read) -> "Playlist | None":
        """Stand where an earlier run stopped, unless that recording has gone since."""
        with suppress(InitiativeError, OSError):
            found = cls.open(Path(mark.path), read, mark.name)
            if found.labels[found.index] == mark.name:
                found.slot.reopen(mark.game_ms, ended=mark.ended)
                return replace(found, places=mark.places)
        return None

    def mark(self, *, on_air: bool) -> PackMark:
        return PackMark(
            path=path_text(self.path),
            name=self.labels[self.index],
            game_ms=self.slot.clock.game_ms,
            ended=self.slot.phase is Phase.ENDED,
            on_air=on_air,
            places=self.places,
        )

    def at(self, index: int, read: Read) -> "Playlist":
        """Stand at another recording. One that was left at its end starts again."""
        if index >= len(self.recordings):
            raise InitiativeError(f"there are only {len(self.recordings)} recordings")
        slot = Slot(read(self.recordings[index]), self.slot.launch_speed)
        self.ids[index] = slot.source.id or ""
        return replace(self, index=index, slot=slot, places=self._places_now(), cut_short=None)

    def after(self, earlier: "Playlist | None") -> "Playlist":
        """With the places that were kept before it was opened. A lone recording starts again."""
        places = earlier._places_now() if earlier else {}
        if len(self.recordings) == 1:
            places.pop(self._name, None)
        return replace(self, places=places)

    def next(self, read: Read, cue: Event) -> Callable[[], "Playlist"]:
        """The job that reads the next recording. One that is bad takes its turn like any other."""
        if not self.has_next:
            raise InitiativeError("there is no further recording")
        cut_short = None if self._played_out else self.index
        return lambda: replace(self.at(self.index + 1, read).cued(cue), cut_short=cut_short)

    def playable(self) -> "Playlist":
        """Itself, or an error that says why its recording has nothing to show."""
        if self.slot.source.blank:
            raise InitiativeError(f"{self.labels[self.index]}: {self.slot.source.error}")
        return self

    def cued(self, event: Event = Event.CUE) -> "Playlist":
        place_ms = self.places.get(self._name, 0)
        if place_ms and event is Event.CUE:
            self.slot.reopen(short_of_ending(self.slot.source, place_ms))
        else:
            self.slot.apply(event)
        return self

    def identify(self) -> None:
        """Find out which matches some more of the recordings hold. It is a slow job."""
        unknown = [index for index in range(len(self.recordings)) if index not in self.ids]
        for index in unknown[:_IDS_AT_ONCE]:
            self.ids[index] = _id_of(self.recordings[index])

    @property
    def identified(self) -> bool:
        return len(self.ids) == len(self.recordings)

    @property
    def ids_in_order(self) -> list[str]:
        return [self.ids.get(index, "") for index in range(len(self.recordings))]

    def _places_now(self) -> dict[str, int]:
        left_ms = 0 if self._played_out else self.slot.clock.game_ms
        places = self.places | {self._name: left_ms}
        return {name: game_ms for name, game_ms in places.items() if game_ms}

    @property
    def _name(self) -> str:
        """Of the current recording. Unlike a label, no other pack has it."""
        return f"{path_text(self.path)}/{self.labels[self.index]}"

    @property
    def _played_out(self) -> bool:
        return self.slot.ended and self.slot.phase is not Phase.ENDED

    @property
    def has_next(self) -> bool:
        return self.index + 1 < len(self.recordings)

    def read_on(self) -> None:
        """Take what a withheld recording has gained, so that it is shown once its match is over."""
        source = self.slot.source
        if source.tail and not source.over:
            try:
                if chunk := source.tail.read():
                    source.grew = True
                    source.feed(chunk)
            except Replaced:
                source.tail = None


def _id_of(recording: Recording) -> str:
    from ..match.transcript import Transcript

    transcript = Transcript(tag=recording.tag)
    with suppress(InitiativeError, OSError):
        content = recording.read()
        for at in range(0, len(content), _HEADER_BYTES):
            if not transcript.info:
                transcript.feed(content[at : at + _HEADER_BYTES])
        if not transcript.info:
            transcript.finish()
    return transcript.info.id if transcript.info else ""


def read_whole(recording: Recording, new_match: NewMatch, wall: float, growing: Growing) -> Source:
    """A slow job. For fair play, it may watch the file for up to 5 s of real time."""
    from ..match.fair_play import recorder_is_playing
    from ..recordings.one import grows

    source = Source(new_match, tag=recording.tag)
    with source.keeping_errors():
        content, source.changed_at = recording.read(), recording.changed_at
        source.feed(content)
        if source.match:
            source.match.transcript.receipt = recording.receipt
        if source.match and recorder_is_playing(source.match) and recording.member is None:
            source.grew = not source.withheld(wall, growing) and grows(recording, len(content))
            if source.withheld(wall, growing):
                source.tail = Tail(recording.path)
                source.feed(source.tail.read()[len(content) :])
                return source
    source.finish()
    return source
