"""Folds a match's events and scores each row, into its timeline."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from ...adapters.events import EVENT, Batch, Capability, Kind, MatchInfo, Record, Records
from ...errors import ModelError
from ...kernel import direct, kernel
from ...models.model import Floats, Model
from ...models.scorer import score_rows
from ..features.fold import ROW_WIDTH, Fold, fold
from ..messages import MatchCard
from ..text import CAUSES
from .choice import choose_model, misfit, scorer_for
from .timeline import Timeline
from .transcript import Transcript, sides_of

# Gets the features of the timeline's newest predictions, and must copy them. It may ``forget``.
KeepRows = Callable[[NDArray[np.float32], Timeline], None]

_BLOCK_ROWS = 512
_SNAPSHOTS_LOST = "The recording's snapshots look implausible, so only commands are scored."
_FAR_OUT = "The gap in {} is far beyond any that the model was fitted on, so its effect is limited."
_MOST_CAVEATS = 20  # a recording with damage throughout would otherwise add one without end


class Scoring(Fold):
    """Scores the fold's rows into a match's timeline, and adds a card whenever a caveat arises."""

    def __init__(
        self,
        transcript: Transcript,
        model: Model | None,
        timeline: Timeline,
        keep_rows: KeepRows | None,
    ) -> None:
        """The transcript must have its header. With no ``model``, one is chosen."""
        decoder, info, referee = transcript.decoder, transcript.info, transcript.referee
        assert decoder and info and referee
        super().__init__(info, referee)
        if model and (problem := misfit(model, info, info.capabilities)):
            raise ModelError(problem)
        self.model = self.opening_model = model or choose_model(info, info.capabilities)
        self.cards = [(-1, _card(info, self.model))]  # each with the time from which it holds
        self._decoder, self._info, self._timeline = decoder, info, timeline
        self._keep_rows = keep_rows
        timeline.begin(decoder, info, self.states, self.log)
        self._scorer = scorer = scorer_for(self.model, info)
        self._rows = np.empty((_BLOCK_ROWS, ROW_WIDTH), np.float32)
        self._fold_and_score = direct(
            _fold_and_score, self.states, np.empty(0, EVENT), np.empty(0, np.int32), 0, 0,
            self._rows, timeline.record_room, timeline.scores, 0,
            scorer.states, scorer.nodes, scorer.leaves,
        )  # fmt: skip

    def _step(self, batch: Batch, at: int) -> tuple[int, bool]:
        timeline, scorer, first = self._timeline, self._scorer, self._timeline.size
        if first + _BLOCK_ROWS > timeline.room:
            timeline.reserve(_BLOCK_ROWS)
        at, timeline.size, stopped, noted = self._fold_and_score(
            self.states, batch.events, batch.subjects, at, batch.size,
            self._rows, timeline.record_room, timeline.scores, first,
            scorer.states, scorer.nodes, scorer.leaves,
        )  # fmt: skip
        if self._keep_rows:
            self._keep_rows(self._rows[: timeline.size - first], timeline)
        if noted:
            for since_ms, group in scorer.far_out():
                self._add_caveat(since_ms, _FAR_OUT.format(CAUSES[group].lower()))
        return at, stopped

    def _act_on(self, event: Record) -> None:
        super()._act_on(event)
        info, game_ms, kind = self._info, int(event["game_ms"]), int(event["kind"])
        if self.referee.result:
            self._timeline.end_ms = game_ms
        elif kind == Kind.CAVEAT:
            self._add_caveat(game_ms, self._decoder.notes[event["item"]].text)
        elif kind == Kind.GAUGES_LOST and Capability.SNAPSHOTS in self.model.card.needs:
            before, self.model = self._scorer, choose_model(info, self.capabilities)
            self._scorer = scorer_for(self.model, info)
            self._scorer.continue_from(before)
            card = self.cards[-1][1]
            caveats = [*card.caveats, _SNAPSHOTS_LOST]
            self.cards.append((game_ms, replace(card, model=self.model.card.name, caveats=caveats)))

    def _add_caveat(self, since_ms: int, caveat: str) -> None:
        card = self.cards[-1][1]
        if caveat not in card.caveats and len(card.caveats) < _MOST_CAVEATS:
            self.cards.append((since_ms, replace(card, caveats=[*card.caveats, caveat])))


@kernel
def _fold_and_score(
    features: Records, events: Records, subjects: NDArray[np.int32], at: int, end: int,
    rows: NDArray[np.float32], records: Records, scores: Floats, first: int,
    scoring: Records, nodes: Records, leaves: NDArray[np.float32],
) -> tuple[int, int, bool, bool]:  # fmt: skip
    """``fold`` and then ``score_rows``. This spares each live action a call from Python."""
    at, made, stopped = fold(features, events, subjects, at, end, rows, records, first)
    return at, first + made, stopped, score_rows(scoring, nodes, leaves, rows, made, scores, first)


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
    return MatchCard(
        info.id, info.game, info.map, model.card.name, caveats, sides_of(info), info.clock_rate,
        info.map_size, info.map_rotation, info.clock_scale, simulated=info.simulated,
    )  # fmt: skip
