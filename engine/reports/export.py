"""Tidy tables of predictions, events and moments, for analysts. docs/export.md has the columns.

Each worker turns one match into a block of rows. The blocks wait in a temporary file until all
recordings are read, because only then is it known which features the games have between them, and
which recording of a match is the most complete.
"""

import logging
import os
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...adapters.events import EVENT, UNKNOWN, Batch, Capability, Category, Kind, MatchInfo
from ...adapters.sources import Recording, Source, find_recordings
from ...errors import InitiativeError
from ...models.file import load_model
from ...models.model import Floats, Model
from ...storage import naming
from ..features.fold import columns as feature_columns
from ..match.match import Match
from ..players.entry import date_of
from ..players.ratings import Ratings
from ..recordings.many import read_many
from ..recordings.pool import Progress
from ..text import CAUSES, spreadsheet_text
from .columns import Block, Schema, Values, gather, read_column, read_header
from .match import Coverage
from .output import OTHER_MATCHES
from .samples import FIGURES, SideStandings, joined, predictions_at

FEATURE = "feature_"  # in front of a feature's name
MAX_EVERY_S = 86_400

_log = logging.getLogger("initiative")


def _by_side(name: str, kind: type) -> dict[str, type]:
    return {f"{name}_0": kind, f"{name}_1": kind}


_MATCH: Schema = {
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
        **_MATCH,
        **dict.fromkeys(("win", "position", "initiative"), float),
        **{f"why_{cause}": float for cause in CAUSES},
        **_by_side("age", str),
        **{f"{name}_{part}": int for name in FIGURES for part in (0, 1, "ahead")},
        "estimated": str,
    },
    "events": {
        **_MATCH,
        **_WHO,
        **{"category": str, "item": int, "item_name": str, "amount": int, "cost": float},
        **{"x": float, "y": float, "units": int, "target": int, "target_owner": int},
    },
    "moments": {
        **_MATCH,
        **_WHO,
        **{"text": str, "major": int, "win": float, "position": float},
        **{"since_ms": int, "peak_ms": int, "size": float, "cause": str},
    },
}


class Export(NamedTuple):
    schema: Schema
    blocks: Iterator[Block]  # one for each match; they can be read once
    matches: list[str]  # their ids
    rows: int


def export_table(
    paths: Source | Iterable[Source],
    table: str = "predictions",
    every: float = 10,
    *,
    model: Model | Path | str | None = None,
    spectating: bool = False,
    ratings: Ratings | str = "auto",
) -> dict[str, Values]:
    """What ``initiative export`` writes, as columns by name, for ``pandas.DataFrame`` or polars'.

    ``table`` is "predictions", "events" or "moments". Of the predictions, the last in each span of
    ``every`` game seconds is kept, or all with 0. A recording that fails is logged and left out.
    """
    sources = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
    chosen = load_model(Path(model)) if isinstance(model, str | os.PathLike) else model
    recordings = find_recordings(sources)
    # Other processes would import the caller's script again on Windows and macOS.
    with exporting(recordings, table, every, chosen, spectating, ratings, jobs=1) as found:
        return gather(list(found.blocks), found.schema)


@contextmanager
def exporting(
    recordings: Sequence[Recording],
    table: str,
    every: float,
    model: Model | None,
    spectating: bool,
    ratings: Ratings | str,
    *,
    as_csv: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
    skip: Callable[[str], None] = partial(_log.warning, "Skipped %s"),  # noqa: B008
) -> Iterator[Export]:
    """Read the recordings. ``skip`` is told of each that is left out, and why."""
    if table not in SCHEMAS:
        raise InitiativeError(f"there is no table {table!r}; choose from {', '.join(SCHEMAS)}")
    if not (every == 0 or 0.001 <= every <= MAX_EVERY_S):
        raise InitiativeError(f"--every must be 0, or from 0.001 to {MAX_EVERY_S} seconds")
    work = partial(_block, table, round(every * 1000), as_csv)
    results = read_many(
        recordings,
        work,
        model,
        spectating,
        ratings,
        listen=_EventListener if table == "events" else None,
        keep_rows=table == "predictions",
        jobs=jobs,
        progress=progress,
    )
    schema, errors = dict(SCHEMAS[table]), []
    best: dict[str, _Spooled] = {}
    with naming(Path(tempfile.gettempdir())), tempfile.TemporaryFile() as spool:
        for recording, done in results:
            if isinstance(done, InitiativeError):
                errors.append(done)
                continue
            (match, extent), block = done
            new = _Spooled(recording, block.constants["match"], extent, spool.tell(), block.size)
            if (known := best.setdefault(match, new)) is not new:
                lesser, better = (known, new) if new.extent > known.extent else (new, known)
                best[match] = better
                errors.append(f"{lesser.recording}: the same match as {better.recording}")
            if best[match] is new:
                pickle.dump(block, spool, pickle.HIGHEST_PROTOCOL)
                schema = _widened(schema, block)
        if not best and len(errors) == 1:
            raise errors[0]
        for error in errors:
            skip(str(error))
        if not best:
            raise InitiativeError("no recording could be read, so there is nothing to export")

        def blocks() -> Iterator[Block]:
            for each in best.values():
                spool.seek(each.offset)
                yield pickle.load(spool)

        matches = [each.match for each in best.values()]
        yield Export(schema, blocks(), matches, sum(each.rows for each in best.values()))


def objection(table: str, matches: list[str] | None, path: Path) -> str | None:
    """Why a file may not give way to that table. Given ``matches``, it may hold no others."""
    header = read_header(path)
    if header[: len(_MATCH)] != list(_MATCH):
        return "is not a table that Initiative exported"
    if any(name not in SCHEMAS[table] and not name.startswith(FEATURE) for name in header):
        return f"has other columns than a table of {table}"
    if matches is None:
        return None
    held = read_column(path)
    return OTHER_MATCHES if held is None or held - set(map(spreadsheet_text, matches)) else None


class _Spooled(NamedTuple):
    recording: Recording
    match: str
    extent: int
    offset: int
    rows: int


def _widened(schema: Schema, block: Block) -> dict[str, type]:
    """With the features that the block has and the schema lacks."""
    return {**schema, **{name: float for name in block.columns if name not in schema}}


def _block(
    table: str, every_ms: int, as_csv: bool, recording: Recording, match: Match
) -> tuple[Coverage, Block]:
    assert match.info
    if table == "predictions":
        columns = _predictions(match, every_ms)
    else:
        columns = _events(match) if table == "events" else _moments(match)
    game_ms = np.asarray(columns["game_ms"])
    columns["shown_ms"] = np.round(game_ms * match.info.clock_scale)
    block = Block(len(game_ms), _constants(recording, match), columns)
    return Coverage.of(match), block.with_csv(_widened(SCHEMAS[table], block)) if as_csv else block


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


def _predictions(match: Match, every_ms: int) -> dict[str, Values]:
    timeline, info = match.timeline, match.info
    assert info
    picks = timeline.thinned(every_ms) if every_ms else np.arange(len(timeline))
    game_ms = timeline.game_ms[picks]
    standing = SideStandings.at(match, game_ms)
    found: dict[str, Values] = {
        "game_ms": game_ms,
        "win": timeline.win[picks],
        "position": timeline.position[picks],
        "initiative": timeline.records["initiative"][picks],
        **{f"why_{cause}": values[picks] for cause, values in timeline.why.items()},
        **{f"age_{side}": ages for side, ages in enumerate(standing.ages)},
        "estimated": [" ".join(standing.estimated) or None] * len(picks),
    }
    for name in FIGURES:
        found[f"{name}_0"], found[f"{name}_1"] = standing.figures[name]
        found[f"{name}_ahead"] = standing.ahead[name]
    names, rows = match.features
    by_name = dict(zip(names, rows[picks].T, strict=True))
    # The model changes only if the snapshots turn implausible, which leaves their columns stale.
    first = match.cards[0][1].model
    lost_ms = min((since for since, card in match.cards if card.model != first), default=np.inf)
    for column in feature_columns(info.gauges):
        if Capability.SNAPSHOTS in column.needs:
            by_name[column.name][game_ms >= lost_ms] = np.nan
        if column.needs <= info.capabilities:  # otherwise the row has a zero that means nothing
            found[FEATURE + column.name] = by_name[column.name]
    return found


class _EventListener:
    """Keeps a match's commands, milestones and resignations as it is read."""

    def __init__(self) -> None:
        self.parts = [np.empty(0, EVENT)]

    def __call__(self, info: MatchInfo, batch: Batch) -> None:
        events = batch.events[: batch.size]
        rare = np.isin(events["kind"], (Kind.MILESTONE, Kind.RESIGN))
        self.parts.append(events[(events["kind"] <= Kind.OTHER) | rare])


def _events(match: Match) -> dict[str, Values]:
    info, decoder = match.info, match.decoder
    assert info and decoder and isinstance(match.listener, _EventListener)
    events = np.concatenate(match.listener.parts)
    events = events[events["game_ms"] <= match.clock_ms]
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


def _who(match: Match, numbers: list[int | None]) -> dict[str, Values]:
    assert match.info
    sides = {player.number: player.side for player in match.info.players}
    names = {player.number: player.name for player in match.info.players}
    return {
        "side": np.array([sides.get(number or 0) for number in numbers], float),
        "player": np.array([number or None for number in numbers], float),
        "player_name": [names.get(number or 0) for number in numbers],
    }


def _moments(match: Match) -> dict[str, Values]:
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
    return found | {
        **{name: np.array(field(name), float) for name in numbers},
        **{"kind": field("kind"), "text": field("text"), "cause": field("label")},
        **{"win": win, "position": position},
    }
