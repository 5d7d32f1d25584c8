"""A match that is being read for broadcast, and what is known of the file behind it."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from msgspec.structs import replace

from ...adapters.tail import Tail
from ...errors import InitiativeError, RecordingError
from ..messages import Pregame

if TYPE_CHECKING:
    from ..match.match import Match
    from ..players.entry import Entry
    from ..players.preview import Preview

STALL_SECONDS = 10.0  # the game writes every few seconds
ABANDONED_SECONDS = 600.0  # longer than a pause in a match

Growing = Callable[[str], bool]  # whether any file of the match with that id may be growing


class NewMatch(Protocol):
    def __call__(self, *, tag: str = "") -> "Match": ...


@dataclass
class Players:
    """What has been found out about a match's players."""

    entry: "Entry"  # the match as it was first seen, so that its own end changes nothing
    pregame: Pregame | None
    note: str = ""  # why the pre-game chance is not from a better source
    preview: "Preview | None" = None
    asked_ladder: bool | None = None  # None until the book has been asked


class Source:
    """Feeding it never raises: whatever goes wrong is kept in ``error``.

    ``match`` is None until the first bytes come. Only its reader feeds it: the follower, or the
    playlist. The queue may ``finish`` it, and the broadcast notes ``players`` and ``aired``.
    """

    def __init__(self, new_match: NewMatch, tail: Tail | None = None, tag: str = "") -> None:
        self.match: Match | None = None
        self.error: InitiativeError | None = None  # why no more will be read
        self.tail = tail  # None for a pipe, or a recording that cannot grow
        self.changed_at = 0.0  # the Unix time of its file
        self.grew = False  # we have seen its file grow
        self.silent_seconds = 0.0  # for how long we have watched it without new bytes
        self.copied = False  # it gains game time faster than a game can
        self.lost = False  # its file now holds something else
        self.recorded = bytearray()  # its bytes, kept only to learn from
        self.players: Players | None = None
        self.aired = False  # its winner has been on air
        self._new_match = new_match
        self._tag = tag

    def feed(self, chunk: bytes) -> None:
        with self.keeping_errors():
            self.match = self.match or self._new_match(tag=self._tag)
            self.match.feed(chunk)

    def finish(self) -> None:
        """No more bytes will come, so a match that nobody has lost ends with no winner."""
        if self.match and not self.error:
            with self.keeping_errors():
                self.match.finish()

    def introduce(self, ratings: str, wall: float, *, live: bool) -> None:
        """Take the pre-game chance that needs no look-up, once the header has been read.

        A match that went on air ``live`` never uses the ratings at its end, even after a restart.
        """
        if self.match and not self.players and not self.blank:
            from ..players.entry import entry_of
            from ..players.pregame import known_pregame

            entry = entry_of(self.match)
            if live:
                dated = replace(entry.info, played_at=entry.info.played_at or int(wall))
                entry = replace(entry, info=dated, ratings={})
            self.players = Players(entry, known_pregame(entry, ratings))

    def withheld(self, wall: float, growing: Growing) -> bool:
        """The fair-play rule."""
        if not (self.match and self.id):
            return False
        from ..match.fair_play import withheld

        grew = self.grew or growing(self.id)
        return withheld(self.match, grew=grew, changed_at=self.changed_at, now=wall)

    @contextmanager
    def keeping_errors(self) -> Iterator[None]:
        try:
            yield
        except InitiativeError as error:
            self.error = error.detached()
        except OSError as error:
            self.error = RecordingError(f"cannot be read: {error.strerror}")
        except Exception as error:  # one match must not end a day's broadcast
            logging.getLogger(__name__).exception("Please report this, with the recording:")
            self.error = InitiativeError(f"internal error: {error!r}")

    @property
    def id(self) -> str | None:
        return self.match.info.id if self.match and self.match.info else None

    @property
    def key(self) -> tuple[str, int] | None:
        """Equal for two files of one match, and None before the header is complete.

        A restored game keeps its id but has a later start.
        """
        info = self.match.info if self.match else None
        return (info.id, info.start_ms) if info else None

    @property
    def head_ms(self) -> int:
        """The latest time that can go on air."""
        return self.match.clock_ms if self.match else 0

    @property
    def played_ms(self) -> int:
        return self.head_ms - key[1] if (key := self.key) else 0

    @property
    def over(self) -> bool:
        """No more will be read. The end may not be on air yet, so this is not for viewers."""
        return bool(self.error or (self.match and self.match.result))

    @property
    def winner(self) -> int | None:
        return self.match.result.winner if self.match and self.match.result else None

    @property
    def stalled(self) -> bool:
        return not self.over and self.silent_seconds > STALL_SECONDS

    @property
    def gone(self) -> bool:
        return self.lost or bool(self.tail and self.tail.missing)

    @property
    def blank(self) -> bool:
        """It went wrong before there was anything to show."""
        if not self.match or not self.match.info:
            return True
        return bool(self.error) and not (self.match.card() and len(self.match.timeline))
