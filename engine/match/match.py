"""One match, from its first byte to its result: a transcript, scored."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ...adapters.events import Batch, Decoder, MatchInfo
from ...adapters.games import SIMULATED
from ...models.model import Model
from ...models.pregame import Blend
from ..features.outcome import Referee
from ..messages import MatchCard, Pregame, Result
from .scoring import KeepRows, Scoring
from .timeline import Timeline
from .transcript import Listener, Transcript

if TYPE_CHECKING:
    from .lessons import Lesson, Pupil


class Match:
    """Feed it a recording's bytes, in chunks of any size, and read ``timeline``.

    After an error it stays failed, and what it had read stays usable.
    """

    def __init__(
        self,
        model: Model | None = None,
        *,
        keep_rows: KeepRows | None = None,
        listener: Listener | None = None,
        tag: str = "",
    ) -> None:
        """With no ``model``, the best shipped one for the recording is chosen.

        ``keep_rows`` gets the features, and ``listener`` the events, cameras included.
        ``tag`` is the ``Recording``'s.
        """
        self.transcript = Transcript(listener, cameras=listener is not None, tag=tag)
        self.timeline = Timeline()
        self.pregame: Pregame | None = None
        self._given_model, self.keep_rows = model, keep_rows
        self._scoring: Scoring | None = None

    def feed(self, chunk: bytes) -> None:
        """Take the next bytes. They may stop in the middle of a record."""
        self.transcript.feed(chunk, self._scoring.take if self._scoring else self._score)

    def finish(self) -> None:
        """No more bytes will come. A match that nobody lost ends with no winner."""
        self.transcript.finish(self._score)
        self.timeline.end_ms = self.clock_ms

    def set_pregame(self, pregame: Pregame | None) -> None:
        """Give the chance before the match, at any time. It changes all of ``win`` at once."""
        self.pregame, self.timeline.blend = pregame, None
        if not (self._scoring and self.info):
            return
        self.cards[:] = [(since, replace(card, pregame=pregame)) for since, card in self.cards]
        if pregame:
            card = self._scoring.opening_model.card
            self.timeline.blend = Blend(card, pregame.win[0], self.info.start_ms)

    def card(self, game_ms: int | None = None) -> MatchCard | None:
        """The ``match`` message as it stood at ``game_ms``, or the latest."""
        known = [card for since, card in self.cards if game_ms is None or since <= game_ms]
        return known[-1] if known else None

    def lessons(self, player: int, among: Iterable["Match"] = ()) -> list["Lesson"]:
        """Up to three mistakes of the player with that number, the costliest first.

        The yardstick is the winners ``among`` those matches where there are enough of a similar
        rating, and else the shipped one. The user's own running match has no lessons.
        """
        from .lessons import lessons_of, winners_among

        if not (self.info and self._scoring) or self.may_be_playing:
            return []
        pupils = (m.pupil(p.number) for m in among if m.info and m.result for p in m.info.players)
        return lessons_of(self.pupil(player), winners_among(pupils, self.info))

    def pupil(self, player: int) -> "Pupil":
        """What that player's lessons are drawn from. The header must have been read."""
        from .lessons import pupil_of

        assert self.info
        rating, given = self.ratings.get(player), self.pregame
        side = next((p.side for p in self.info.players if p.number == player), None)
        if given and given.ratings and given.source in ("typed", "ladder") and side is not None:
            rating = round(given.ratings[side])
        winner = self.result.winner if self.result else None
        return pupil_of(self.timeline, player, rating, self.clock_ms, winner)

    def _repr_svg_(self) -> str | None:
        """In a notebook, a match shows as its curve."""
        from .sketch import sketch

        if not (self.info and self.timeline):
            return None
        return sketch(self.info, self.timeline, self.clock_ms)

    @property
    def cards(self) -> list[tuple[int, MatchCard]]:
        """Each ``match`` message, with the time from which it holds."""
        return self._scoring.cards if self._scoring else []

    @property
    def model(self) -> Model | None:
        """The model that scores the latest bytes."""
        return self._scoring.model if self._scoring else self._given_model

    # The rest is the transcript's, where it is described.

    @property
    def info(self) -> MatchInfo | None:
        return self.transcript.info

    @property
    def result(self) -> Result | None:
        return self.transcript.result

    @property
    def clock_ms(self) -> int:
        return self.transcript.clock_ms

    @property
    def may_be_playing(self) -> bool:
        return self.transcript.may_be_playing

    @property
    def ratings(self) -> dict[int, int]:
        return self.transcript.ratings

    @property
    def decoder(self) -> Decoder | None:
        return self.transcript.decoder

    @property
    def referee(self) -> Referee | None:
        return self.transcript.referee

    @property
    def listener(self) -> Listener | None:
        return self.transcript.listener

    def _score(self, batch: Batch) -> None:
        if not self._scoring:
            self._scoring = Scoring(
                self.transcript, self._given_model, self.timeline, self.keep_rows
            )
            self.set_pregame(self.pregame)
        self._scoring.take(batch)


def warm_up() -> None:
    """Load or compile every kernel now, so that the first match does not wait for it."""
    match = Match()
    match.feed(SIMULATED.read_bytes())
    match.timeline.markers()
    match.timeline.facts()
