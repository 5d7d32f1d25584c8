"""What viewers have been told, in the flat forms that broadcast software reads."""

import contextlib
import os
from pathlib import Path

import msgspec

from ...adapters.events import printable
from ...storage import write_atomically
from ..broadcast.names import side_name
from ..broadcast.publisher import Publisher
from ..broadcast.scene import Scene
from ..messages import (
    Marker,
    Moment,
    Side,
    Standing,
)
from ..text import CAUSES, clock, percentages

_MATCH_FIELDS = ("title", "map", "clock", "winner", "caveats", "caption", "moment", "swing")
_COUNTS = ("workers", "army", "losses", "bank")
_SIDE_FIELDS = ("name", "faction", "colour", "percent", "score", "pregame", "rating", "age")
_SERIES_FIELDS = ("series_percent", "match_point")
_PLACES = ("left", "right")
_BLANK_ROW = dict.fromkeys(
    [
        "state",
        "best_of",
        *_MATCH_FIELDS,
        *(f"{p}_{field}" for p in _PLACES for field in _SIDE_FIELDS + _SERIES_FIELDS + _COUNTS),
        *(f"{cause}_{field}" for cause in CAUSES for field in ("points", "favours", "fact")),
    ],
    "",
)


def flat_row(told: Publisher, scene: Scene) -> dict[str, str]:
    """Text by field. All but ``state`` is empty whenever the overlay is transparent."""
    row = _BLANK_ROW | {"state": told.status.state}
    if not (card := told.card) or not scene.visible:
        return row
    row |= {"title": scene.title, "map": card.map, "clock": clock(told.game_ms, card.clock_scale)}
    row |= {"caveats": "; ".join(card.caveats), "caption": told.caption.text}
    for field, kind in (("moment", Moment), ("swing", Marker)):
        if latest := next((one for one in reversed(told.story) if isinstance(one, kind)), None):
            row[field] = told.sentence(latest)
    winner, series = told.result.winner if told.result else None, told.games
    row["best_of"] = str(series.best_of or "")
    for place, side in zip(_PLACES, (1, 0) if scene.swapped else (0, 1), strict=True):
        players = card.sides[side].players
        own = {
            "name": side_name(card.sides[side], scene.names),
            "faction": ", ".join(player.faction for player in players),
            "colour": players[0].colour,
            "score": str(scene.score[side]),
        }
        if winner is not None:
            own["percent"] = "100%" if winner == side else "0%"
        elif told.prediction:
            own["percent"] = f"{percentages(told.prediction.win[0])[side]}%"
        if series.chance_if:
            latest = told.prediction or card.pregame
            if_won, if_lost = series.chance_if
            chance = if_lost + (latest.win[0] if latest else 0.5) * (if_won - if_lost)
            own["series_percent"] = f"{percentages(chance)[side]}%"
            own["match_point"] = "Match point" if series.match_point[side] else ""
        if card.pregame:
            own["pregame"] = f"{percentages(card.pregame.win[0])[side]}%"
            own["rating"] = f"{card.pregame.ratings[side]:.0f}" if card.pregame.ratings else ""
        if told.standing:
            own |= _standing(told.standing, card.sides[side], card.sides[1 - side])
        if winner == side:
            row["winner"] = own["name"]
        row |= {f"{place}_{field}": text for field, text in own.items()}
    row |= _causes(told, [side_name(side, scene.names) for side in card.sides])
    return {field: printable(text) for field, text in row.items()}


def _causes(told: Publisher, names: list[str]) -> dict[str, str]:
    """Each cause's size, whom it favours and why. A result leaves nothing to explain."""
    if told.result or not told.prediction:
        return {}
    found, facts = {}, told.facts.causes if told.facts else {}
    for cause, lead in msgspec.structs.asdict(told.prediction.why).items():
        points, side = int(abs(lead) * 100 + 0.5), int(lead < 0)
        found[f"{cause}_points"] = f"+{points}" if points else "0"
        if points:
            found[f"{cause}_favours"] = names[side]
            found[f"{cause}_fact"] = facts.get(cause, ("", ""))[side]
    return found


def _standing(standing: Standing, ours: Side, theirs: Side) -> dict[str, str]:
    """A side's totals. An estimate has a tilde, and a rough one says only who is ahead."""

    def values(side: Side, field: str) -> list:
        numbers = {player.number for player in side.players}
        return [getattr(one, field) for one in standing.players if one.number in numbers]

    found = {"age": ", ".join(filter(None, values(ours, "age")))}
    for field in _COUNTS:
        own, other = values(ours, field), values(theirs, field)
        if not own or None in own + other:
            continue
        if field in standing.leads:
            gap = sum(own) - sum(other)
            found[field] = "more" if gap > 0 else "fewer" if gap else "level"
        else:
            found[field] = f"{'~' * (field in standing.estimated)}{sum(own)}"
    return found


class TextFiles:
    """One file for each field of the flat row. A file is emptied rather than left stale."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._written: dict[str, str] = {}

    def has(self, row: dict[str, str]) -> bool:
        return row == self._written

    def write(self, row: dict[str, str]) -> None:
        for field, text in row.items():
            if self._written.get(field) != text:
                path, content = self._folder / f"{field}.txt", text.encode(errors="replace")
                try:
                    write_atomically(path, content, durable=False)  # a restart writes it anew
                    self._written[field] = text
                except PermissionError:
                    pass  # on Windows, OBS is reading it; the next write tries again
                except OSError:
                    self.clear()
                    raise

    def clear(self) -> None:
        """Empty every file that is there, which takes no room on a full disk."""
        self._written = {}
        for field in _BLANK_ROW:
            with contextlib.suppress(OSError):
                os.truncate(self._folder / f"{field}.txt", 0)
