"""Recordings that are on disk already, played one after another."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ...adapters.sources import Recording, find_recordings
from ...adapters.tail import Replaced, Tail, path_text
from ...errors import InitiativeError, UnsupportedMatch
from .bookmark import PackMark
from .lifecycle import Event, Phase
from .slot import Slot
from .source import Growing, NewMatch, Source

_TRIES = 10  # how far into a folder to look for a recording that can be played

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

    @classmethod
    def open(cls, path: Path, read: Read, label: str = "") -> "Playlist":
        """Stand at the recording with that label, or else at the first that can be played."""
        recordings = find_recordings([path.absolute()])
        labels = [path_text(recording.label) for recording in recordings]
        first = labels.index(label) if label in labels else 0
        tried = []
        for index in range(first, min(first + _TRIES, len(recordings))):
            slot = Slot(read(recordings[index]))
            tried.append(cls(path.absolute(), recordings, labels, index, slot))
            if not slot.source.blank:
                return tried[-1]
        return tried[0]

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
                return found
        return None

    def mark(self, *, on_air: bool) -> PackMark:
        return PackMark(
            path=path_text(self.path),
            name=self.labels[self.index],
            game_ms=self.slot.clock.game_ms,
            ended=self.slot.phase is Phase.ENDED,
            on_air=on_air,
        )

    def at(self, index: int, read: Read) -> "Playlist":
        if index >= len(self.recordings):
            raise InitiativeError(f"there are only {len(self.recordings)} recordings")
        slot = Slot(read(self.recordings[index]), self.slot.clock.speed)
        return replace(self, index=index, slot=slot)

    def next(self, read: Read, cue: Event) -> Callable[[], "Playlist"]:
        """The job that reads the next recording. One that is bad takes its turn like any other."""
        if not self.has_next:
            raise InitiativeError("there is no further recording")
        return lambda: self.at(self.index + 1, read).cued(cue)

    def playable(self) -> "Playlist":
        """Itself, or an error that says why its recording has nothing to show."""
        if self.slot.source.blank:
            raise InitiativeError(f"{self.labels[self.index]}: {self.slot.source.error}")
        return self

    def cued(self, event: Event = Event.CUE) -> "Playlist":
        self.slot.apply(event)
        return self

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


def read_whole(recording: Recording, new_match: NewMatch, wall: float, growing: Growing) -> Source:
    from ..match.fair_play import recorder_is_playing
    from ..recordings.one import grows

    source = Source(new_match)
    with source.keeping_errors():
        content, source.changed_at = recording.read(), recording.changed_at
        source.feed(content)
        if source.match and recorder_is_playing(source.match) and recording.member is None:
            source.grew = not source.withheld(wall, growing) and grows(recording, len(content))
            if source.withheld(wall, growing):
                source.tail = Tail(recording.path)
                source.feed(source.tail.read()[len(content) :])
                return source
    source.finish()
    return source
