"""One match as rows of predictions, events or moments. docs/export.md has the columns."""

import os
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...adapters.events import EVENT, UNKNOWN, Batch, Capability, Category, Kind, MatchInfo, Records
from ...adapters.sources import Recording
from ...models.forest import Floats32
from ...models.model import Floats
from ...models.scorer import LEAD, SCORE_WIDTH
from ..features.fold import ROW_WIDTH
from ..features.fold import columns as feature_columns
from ..match.match import Match
from ..match.timeline import Timeline, why_of
from ..players.entry import date_of
from ..text import CAUSES
from .columns import Block, Schema, Values
from .samples import FIGURES, SideStandings, joined, predictions_at

FEATURE = "feature_"  # in front of a feature's name
_BLOCK_ROWS = 2000  # about so many rows are in memory together
_ROWS_IN_MEMORY = 8 << 20  # bytes

Columns = dict[str, Values]
Times = NDArray[np.int64]


def _by_side(name: str, kind: type) -> dict[str, type]:
    return {f"{name}_0": kind, f"{name}_1": kind}


MATCH: Schema = {
    **dict.fromkeys(("match", "file", "game", "map", "played_at"), str),
    **_by_side("players", str),
    **_by_side("profiles", str),
    **_by_side("factions", str),
    **_by_side("rating", float),
    "pregame": float,
    "pregame_source": str,
    "model": str,
    **dict.fromkeys(("length_ms", "winner", "game_ms", "shown_ms"), int),
}
_WHO: Schema = {"side": int, "player": int, "player_name": str, "kind": str}
SCHEMAS: dict[str, Schema] = {
    "predictions": {
        **MATCH,
        **dict.fromkeys(("win", "position", "initiative"), float),
        **{f"why_{cause}": float for cause in CAUSES},
        **_by_side("age", str),
        **{f"{name}_{part}": int for name in FIGURES for part in (0, 1, "ahead")},
        "estimated": str,
    },
    "events": {
        **MATCH,
        **_WHO,
        **{"category": str, "item": int, "item_name": str, "amount": int, "cost": float},
        **{"x": float, "y": float, "units": int, "target": int, "target_owner": int},
    },
    "moments": {
        **MATCH,
        **_WHO,
        **{"text": str, "major": int, "win": float, "position": float},
        **{"since_ms": int, "peak_ms": int, "size": float, "cause": str},
    },
}


def blocks_of(table: str, recording: Recording, match: Match) -> Iterator[Block]:
    """For predictions a ``RowKeeper`` must have followed the match, and for events an
    ``EventKeeper``."""
    assert match.info
    constants = _constants(recording, match)
    parts = {"predictions": _predictions, "events": _events, "moments": _moments}[table]
    for columns in parts(match):
        game_ms = np.asarray(columns["game_ms"])
        columns["shown_ms"] = np.round(game_ms * match.info.clock_scale)
        yield Block(len(game_ms), constants, columns)


def _constants(recording: Recording, match: Match) -> dict[str, Any]:
    info, card, pregame = match.info, match.card(), match.pregame
    assert info and card
    played_at, source = date_of(info, recording)
    moment = datetime.fromtimestamp(played_at, UTC).isoformat(timespec="seconds")
    found = {
        "match": info.id,
        "file": str(recording).encode(errors="replace").decode(),
        "game": info.game,
        "map": info.map or None,
        "played_at": None if source == "file" else moment,
        "pregame": pregame and pregame.win[0],
        "pregame_source": pregame and pregame.source,
        "model": card.model,
        "length_ms": match.clock_ms,
        "winner": match.result and match.result.winner,
    }
    for at, side in enumerate(card.sides):
        found[f"players_{at}"] = joined([player.name for player in side.players])
        found[f"profiles_{at}"] = joined([player.profile for player in side.players])
        found[f"factions_{at}"] = joined([player.faction for player in side.players])
        found[f"rating_{at}"] = pregame.ratings[at] if pregame and pregame.ratings else None
    return found


_KEPT = np.dtype(
    [
        ("game_ms", "i8"),
        ("initiative", "f8"),
        ("scores", "f8", (SCORE_WIDTH,)),
        ("features", "f4", (ROW_WIDTH,)),
    ]
)


class RowKeeper:
    """Keeps the last prediction of each span with its features, on disk if they are many.

    The timeline forgets what has been seen here, so memory does not grow with the match.
    """

    def __init__(self, every_ms: int) -> None:
        self._every_ms = every_ms
        self._span: int | None = None  # of the last that was kept
        self._spool = tempfile.SpooledTemporaryFile(_ROWS_IN_MEMORY)  # noqa: SIM115

    def __call__(self, rows: Floats32, timeline: Timeline) -> None:
        if not timeline:
            return
        game_ms, picks = timeline.records["game_ms"], np.arange(len(timeline))
        if self._every_ms:
            spans = game_ms // self._every_ms
            if spans[0] == self._span:  # so that one was not the last of its span after all
                self._spool.seek(-_KEPT.itemsize, os.SEEK_CUR)
            (picks,) = np.append(spans[:-1] != spans[1:], True).nonzero()
            self._span = spans[-1]
        kept = np.empty(len(picks), _KEPT)
        kept["game_ms"], kept["initiative"] = game_ms[picks], timeline.records["initiative"][picks]
        kept["scores"], kept["features"] = timeline.scores[picks], rows[picks]
        self._spool.write(kept.tobytes())
        timeline.forget()

    def parts(self) -> Iterator[Records]:
        """What was kept, which can be read once. A match with no prediction has an empty part."""
        with self._spool as spool:
            size, part_size = spool.tell(), _BLOCK_ROWS * _KEPT.itemsize
            spool.seek(0)
            for _ in range(0, max(size, 1), part_size):
                yield np.frombuffer(spool.read(part_size), _KEPT)


def _predictions(match: Match) -> Iterator[Columns]:
    assert isinstance(match.keep_rows, RowKeeper)
    blend = match.timeline.blend
    for kept in match.keep_rows.parts():
        game_ms, scores = kept["game_ms"], kept["scores"]
        alone = scores[:, LEAD]
        lead = blend(alone, game_ms) if blend else alone
        yield {
            "game_ms": game_ms,
            "win": 0.5 + lead,
            "position": 0.5 + alone,
            "initiative": kept["initiative"],
            **{f"why_{cause}": part for cause, part in why_of(scores, lead).items()},
            **_standing(match, game_ms),
            **_features(match, game_ms, kept["features"]),
        }


def _standing(match: Match, game_ms: Times) -> Columns:
    standing = SideStandings.at(match, game_ms)
    found: Columns = {f"age_{side}": ages for side, ages in enumerate(standing.ages)}
    found["estimated"] = [" ".join(standing.estimated) or None] * len(game_ms)
    for name in FIGURES:
        found[f"{name}_0"], found[f"{name}_1"] = standing.figures[name]
        found[f"{name}_ahead"] = standing.ahead[name]
    return found


def _features(match: Match, game_ms: Times, rows: Floats32) -> Columns:
    assert match.info
    # The model changes only if the snapshots turn implausible, which leaves their columns stale.
    first = match.cards[0][1].model
    changes = [since for since, card in match.cards if card.model != first]
    found: Columns = {}
    for column, values in zip(feature_columns(match.info.gauges), rows.T[1:], strict=False):
        if changes and Capability.SNAPSHOTS in column.needs:
            values = np.where(game_ms < changes[0], values, np.nan)
        if column.needs <= match.info.capabilities:  # otherwise its zeros mean nothing
            found[FEATURE + column.name] = values
    return found


class EventKeeper:
    """Keeps a match's commands, milestones and resignations as it is read."""

    def __init__(self) -> None:
        self.parts = [np.empty(0, EVENT)]

    def __call__(self, info: MatchInfo, batch: Batch) -> None:
        events = batch.events[: batch.size]
        rare = np.isin(events["kind"], (Kind.MILESTONE, Kind.RESIGN))
        self.parts.append(events[(events["kind"] <= Kind.OTHER) | rare])


def _events(match: Match) -> Iterator[Columns]:
    assert isinstance(match.listener, EventKeeper)
    events = np.concatenate(match.listener.parts)
    events = events[events["game_ms"] <= match.clock_ms]
    for first in range(0, len(events), _BLOCK_ROWS):
        yield _event_columns(match, events[first : first + _BLOCK_ROWS])


def _event_columns(match: Match, events: Records) -> Columns:
    info, decoder = match.info, match.decoder
    assert info and decoder
    kinds, items = events["kind"].tolist(), events["item"].tolist()
    names = {pair: decoder.name_of(*pair) for pair in set(zip(kinds, items, strict=True))}
    names |= {(Kind.MILESTONE, item): name for item, name in enumerate(info.milestones)}
    return {
        "game_ms": events["game_ms"],
        **_who(match, events["player"].tolist()),
        "kind": [_KINDS[kind] for kind in kinds],
        "category": [_CATEGORIES[category] for category in events["category"].tolist()],
        "item": _known(events["item"], UNKNOWN),
        "item_name": [names[pair] for pair in zip(kinds, items, strict=True)],
        "amount": _known(events["amount"], 0),
        "cost": _known(events["value"], 0),
        "x": events["x"],
        "y": events["y"],
        "units": _known(events["count"], 0),
        "target": _known(events["target"], UNKNOWN),
        "target_owner": _known(events["target_owner"], UNKNOWN),
    }


_KINDS = {kind.value: kind.name.lower() for kind in Kind}
_CATEGORIES = {each.value: each.name.lower() if each else None for each in Category}


def _known(values: NDArray[Any], gap: int) -> Floats:
    return np.where(values == gap, np.nan, values)


def _who(match: Match, numbers: list[int | None]) -> Columns:
    assert match.info
    sides = {player.number: player.side for player in match.info.players}
    names = {player.number: player.name for player in match.info.players}
    return {
        "side": np.array([sides.get(number or 0) for number in numbers], float),
        "player": np.array([number or None for number in numbers], float),
        "player_name": [names.get(number or 0) for number in numbers],
    }


def _moments(match: Match) -> Iterator[Columns]:
    """The moments and the swings, in the order in which they were known."""
    timeline = match.timeline
    swings = [marker for marker in timeline.markers() if marker.kind == "swing"]
    told = sorted([*timeline.moments(), *swings], key=lambda each: each.game_ms)

    def field(name: str) -> list[Any]:
        return [getattr(each, name, None) for each in told]

    found = _who(match, field("player"))
    found["side"] = np.fmin(found["side"], np.array(field("side"), float))
    win, position, _ = predictions_at(match, np.array(field("game_ms"), np.int64))
    numbers = ("game_ms", "major", "since_ms", "peak_ms", "size")
    yield found | {
        **{name: np.array(field(name), float) for name in numbers},
        **{"kind": field("kind"), "text": field("text"), "cause": field("label")},
        **{"win": win, "position": position},
    }
