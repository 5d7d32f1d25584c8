"""A recording of any game and any kind of match, decoded as its bytes come."""

from collections.abc import Callable

from msgspec.structs import replace

from ...adapters.downloads import Receipt
from ...adapters.events import Batch, Decoder, Kind, MatchInfo
from ...adapters.games import SNIFF_BYTES, decoder_for
from ...errors import InitiativeError
from ..features.outcome import Referee
from ..messages import PlayerCard, Result, Side
from .fair_play import recorder_is_playing

Listener = Callable[[MatchInfo, Batch], None]
Take = Callable[[Batch], None]  # uses the events, and shows the referee those that may end a match

_SLICE_BYTES = 1 << 23  # a usual recording is not copied, and a huge one's events stay few


class Transcript:
    """Knows who plays and how the match ends, and scores nothing.

    After an error it stays failed, and what it had read stays usable.
    """

    def __init__(
        self, listener: Listener | None = None, *, cameras: bool = False, tag: str = ""
    ) -> None:
        """``listener`` gets each batch of events, and must copy what it keeps.

        ``tag`` is added to the match's id.
        """
        self.info: MatchInfo | None = None
        self.decoder: Decoder | None = None
        self.referee: Referee | None = None
        self.receipt = Receipt()  # whoever feeds a downloaded recording sets it
        self.listener, self._cameras, self._tag = listener, cameras, tag
        self._start = b""  # the first bytes, until they tell the game
        self._stopped: Result | None = None
        self._error: InitiativeError | None = None

    @property
    def result(self) -> Result | None:
        return self._stopped or (self.referee and self.referee.result)

    @property
    def clock_ms(self) -> int:
        """The game time read so far, up to the result."""
        if result := self.result:
            return result.game_ms
        return self.decoder.clock_ms if self.decoder else 0

    @property
    def may_be_playing(self) -> bool:
        """Whether this looks like the user's own match against a human, with more bytes to come."""
        return not self.result and recorder_is_playing(self)

    @property
    def recorder(self) -> int | None:
        """The number of the player whose game wrote the recording, if it tells."""
        return self.decoder.recorder if self.decoder else None

    @property
    def ratings(self) -> dict[int, int]:
        """By player number, from before the match. A file's own may come only after the result."""
        if not (self.decoder and self.info):
            return {}
        return self.receipt.completed(self.info, self.decoder.facts().get("ratings", {}))

    def feed(self, chunk: bytes, take: Take | None = None) -> None:
        """Take the next bytes. They may stop in the middle of a record."""
        if self._error:
            raise self._error.detached()
        if self._stopped:
            return
        if len(chunk) > _SLICE_BYTES:
            for at in range(0, len(chunk), _SLICE_BYTES):
                self.feed(chunk[at : at + _SLICE_BYTES], take)
            return
        try:
            if self.decoder:
                self._receive(self.decoder, self.decoder.feed(bytes(chunk)), take)
            else:
                self._start += bytes(chunk)
                if len(self._start) >= SNIFF_BYTES:
                    self._open(take)
        except InitiativeError as error:
            self._error = error.detached()
            raise

    def finish(self, take: Take | None = None) -> None:
        """No more bytes will come. A match that nobody lost ends with no winner."""
        if self._error:
            raise self._error.detached()
        if self._stopped:
            return
        try:
            decoder = self.decoder or self._open(take)
            self._receive(decoder, decoder.finish(), take)
        except InitiativeError as error:
            self._error = error.detached()
            raise
        if self.referee:
            self._stopped = self.result or self.referee.undecided(self.clock_ms)

    def _open(self, take: Take | None) -> Decoder:
        start, self._start = self._start, b""
        decoder = self.decoder = decoder_for(start, cameras=self._cameras)
        self._receive(decoder, decoder.feed(start), take)
        return decoder

    def _receive(self, decoder: Decoder, batch: Batch, take: Take | None) -> None:
        if self.info is None and decoder.info:
            self.info = replace(decoder.info, id=decoder.info.id + self._tag)
            self.referee = Referee(self.info)
        if self.info is not None:
            if self.listener:
                self.listener(self.info, batch)
            (take or self._judge)(batch)
        # Decoding goes on after the result, for the ratings, but damage there spoils nothing.
        if decoder.error and not self.result:
            raise decoder.error.detached()

    def _judge(self, batch: Batch) -> None:
        assert self.referee
        events = batch.events[: batch.size]
        for event in events[(events["kind"] == Kind.RESIGN) | (events["kind"] == Kind.END)]:
            self.referee.judge(event)


def sides_of(info: MatchInfo) -> list[Side]:
    """The two sides, without observers."""
    sides = [Side([]), Side([])]
    for p in info.players:
        if p.side is not None:
            card = PlayerCard(p.number, p.name, p.faction, p.colour, p.profile)
            sides[p.side].players.append(card)
    return sides
