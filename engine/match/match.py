"""One match, from its first byte to its result: decode, fold, score."""

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from ...adapters.events import EVENT, Batch, Capability, Decoder, Kind, MatchInfo, Record, Records
from ...adapters.games import SIMULATED
from ...errors import ModelError
from ...kernel import direct, kernel
from ...models.model import Floats, Model
from ...models.pregame import Blend
from ...models.scorer import Scorer, score_rows
from ..features.fold import ROW_WIDTH, Fold, column_names, fold
from ..features.outcome import Referee
from ..messages import MatchCard, PlayerCard, Pregame, Side
from .choice import choose_model, misfit
from .timeline import Timeline
from .transcript import Listener, Transcript

_BLOCK_ROWS = 512
_SNAPSHOTS_LOST = "The recording's snapshots look implausible, so only commands are scored."
_MOST_CAVEATS = 20  # a recording with damage throughout would otherwise add one without end


class Match(Transcript):
    """Feed it a recording's bytes, in chunks of any size, and read ``timeline``.

    After an error it stays failed, and what it had read stays usable.
    """

    def __init__(
        self,
        model: Model | None = None,
        *,
        keep_rows: bool = False,
        listener: Listener | None = None,
    ) -> None:
        """With no ``model``, the best shipped one for the recording is chosen.

        ``keep_rows`` is for ``features``. A ``listener`` also gets the events, cameras included.
        """
        super().__init__(listener, cameras=listener is not None)
        self.timeline = Timeline()
        self.cards: list[tuple[int, MatchCard]] = []  # each with the time from which it holds
        self.pregame: Pregame | None = None
        self._opening_model = model
        self._keep_rows = keep_rows
        self._scoring: _Scoring | None = None

    @property
    def model(self) -> Model | None:
        """The model that scores the latest bytes."""
        return self._scoring.model if self._scoring else self._opening_model

    @property
    def features(self) -> tuple[list[str], NDArray[np.float32]]:
        """The columns' names, and each prediction's row. The match must have kept its rows."""
        assert self.info and isinstance(self._scoring, _KeepingRows)
        names = column_names(self.info.gauges)
        return names, np.concatenate(self._scoring.kept)[:, : len(names)]

    def card(self, game_ms: int | None = None) -> MatchCard | None:
        """The ``match`` message as it stood at ``game_ms``, or the latest."""
        known = [card for since, card in self.cards if game_ms is None or since <= game_ms]
        return known[-1] if known else None

    def set_pregame(self, pregame: Pregame | None) -> None:
        """Give the chance before the match, at any time. It changes all of ``win`` at once."""
        self.pregame, self.timeline.blend = pregame, None
        self.cards[:] = [(since, replace(card, pregame=pregame)) for since, card in self.cards]
        if pregame and self.info and self._opening_model:
            self.timeline.blend = Blend(
                self._opening_model.card, pregame.win[0], self.info.start_ms
            )

    def finish(self) -> None:
        super().finish()
        self.timeline.end_ms = self.clock_ms

    def _begin(self, decoder: Decoder, info: MatchInfo, referee: Referee) -> None:
        kind = _KeepingRows if self._keep_rows else _Scoring
        self._scoring = scoring = kind(decoder, info, referee, self)
        self._opening_model = scoring.model
        self.set_pregame(self.pregame)
        if not self.listener:  # this spares each live action a call
            self._take = scoring.take

    def _take(self, batch: Batch) -> None:
        assert self.info and self.listener and self._scoring
        self.listener(self.info, batch)
        self._scoring.take(batch)


class _Scoring(Fold):
    """Scores the fold's rows into a match's timeline, and adds a card whenever a caveat arises."""

    def __init__(self, decoder: Decoder, info: MatchInfo, referee: Referee, match: Match) -> None:
        super().__init__(info, referee)
        if match.model and (problem := misfit(match.model, info, info.capabilities)):
            raise ModelError(problem)
        self.model = match.model or choose_model(info, info.capabilities)
        self._decoder, self._info = decoder, info
        self._cards, self._timeline = match.cards, match.timeline
        self._cards.append((-1, _card(info, self.model)))
        self._timeline.begin(decoder, info, self.states, self.log)
        self._scorer = scorer = Scorer(self.model, column_names(info.gauges), info.start_ms)
        self._rows = np.empty((_BLOCK_ROWS, ROW_WIDTH), np.float32)
        self._fold_and_score = direct(
            _fold_and_score, self.states, np.empty(0, EVENT), np.empty(0, np.int32), 0, 0,
            self._rows, match.timeline.record_room, match.timeline.scores, 0,
            scorer.states, scorer.nodes, scorer.leaves,
        )  # fmt: skip

    def _step(self, batch: Batch, at: int) -> tuple[int, bool]:
        timeline, scorer = self._timeline, self._scorer
        if timeline.size + _BLOCK_ROWS > timeline.room:
            timeline.reserve(_BLOCK_ROWS)
        at, timeline.size, stopped, noted = self._fold_and_score(
            self.states, batch.events, batch.subjects, at, batch.size,
            self._rows, timeline.record_room, timeline.scores, timeline.size,
            scorer.states, scorer.nodes, scorer.leaves,
        )  # fmt: skip
        if noted:
            for since_ms, caveat in scorer.caveats():
                self._add_caveat(since_ms, caveat)
        return at, stopped

    def _act_on(self, event: Record) -> None:
        super()._act_on(event)
        info, game_ms = self._info, int(event["game_ms"])
        if self.referee.result:
            self._timeline.end_ms = game_ms
        elif event["kind"] == Kind.CAVEAT:
            self._add_caveat(game_ms, self._decoder.notes[event["item"]].text)
        elif event["kind"] == Kind.GAUGES_LOST and Capability.SNAPSHOTS in self.model.card.needs:
            before, self.model = self._scorer, choose_model(info, self.capabilities)
            self._scorer = Scorer(self.model, column_names(info.gauges), info.start_ms)
            self._scorer.continue_from(before)
            card = self._cards[-1][1]
            caveats = [*card.caveats, _SNAPSHOTS_LOST]
            self._cards.append(
                (game_ms, replace(card, model=self.model.card.name, caveats=caveats))
            )

    def _add_caveat(self, since_ms: int, caveat: str) -> None:
        card = self._cards[-1][1]
        if caveat not in card.caveats and len(card.caveats) < _MOST_CAVEATS:
            self._cards.append((since_ms, replace(card, caveats=[*card.caveats, caveat])))


@kernel
def _fold_and_score(
    features: Records, events: Records, subjects: NDArray[np.int32], at: int, end: int,
    rows: NDArray[np.float32], records: Records, scores: Floats, first: int,
    scoring: Records, nodes: Records, leaves: NDArray[np.float32],
) -> tuple[int, int, bool, bool]:  # fmt: skip
    """``fold`` and then ``score_rows``. This spares each live action a call from Python."""
    at, made, stopped = fold(features, events, subjects, at, end, rows, records, first)
    return at, first + made, stopped, score_rows(scoring, nodes, leaves, rows, made, scores, first)


class _KeepingRows(_Scoring):
    def __init__(self, decoder: Decoder, info: MatchInfo, referee: Referee, match: Match) -> None:
        super().__init__(decoder, info, referee, match)
        self.kept = [self._rows[:0]]

    def _step(self, batch: Batch, at: int) -> tuple[int, bool]:
        first, stop = self._timeline.size, super()._step(batch, at)
        self.kept.append(self._rows[: self._timeline.size - first])
        self._rows = np.empty_like(self._rows)
        return stop


def _card(info: MatchInfo, model: Model) -> MatchCard:
    caveats = list(info.caveats)
    if len(info.players) > 2:
        caveats.append(
            "Team game: the number comes from per-player means and a model fitted on duels."
        )
    if not all(player.human for player in info.players):
        caveats.append("The model was fitted on games between humans, and an AI plays here.")
    if Capability.HISTORY not in info.capabilities:
        caveats.append("Restored game: nothing before the restore point is known.")
    if model.card.game is None:
        caveats.append("No model fits this recording better than one that reads initiative alone.")
    sides = [Side([]), Side([])]
    for p in info.players:
        if p.side is not None:
            sides[p.side].players.append(
                PlayerCard(p.number, p.name, p.faction, p.colour, p.profile)
            )
    return MatchCard(
        info.id, info.game, info.map, model.card.name, caveats, sides, info.clock_rate,
        info.map_size, info.map_rotation, info.clock_scale, simulated=info.simulated,
    )  # fmt: skip


def warm_up() -> None:
    """Load or compile every kernel now, so that the first match does not wait for it."""
    Match().feed(SIMULATED.read_bytes())
