"""Settings of formats 1 and 2, which also held the names and each series' score."""

import time
from typing import Any

import msgspec
from msgspec import field

from ..broadcast.names import Names
from ..broadcast.scene import AiredGame, Points
from ..broadcast.series import CastGame, Series
from ..broadcast.store import Store
from ..messages import PlayerCard, Pregame, Side
from ..players.people import bare_name
from ..players.series import score

_LOOK = ("position", "theme", "scale", "x", "y", "css")
_MOVED = ("series", "current", "renamed", "players", "set_by", "names", "score", "swapped", "type")


class _Scene(msgspec.Struct):
    names: dict[str, str] = {}
    score: tuple[Points, Points] = (0, 0)
    swapped: bool = False


class _Series(msgspec.Struct):
    sides: list[Side]
    score: tuple[Points, Points] = (0, 0)
    swapped: bool = False
    pregame: Pregame | None = None
    aired_at: float = 0.0


class OldSettings(msgspec.Struct):
    """The part that today's format does not have."""

    scene: _Scene = field(default_factory=_Scene)
    series: dict[str, _Series] = {}
    renamed: dict[str, str] = {}
    set_by: dict[str, str] = {}  # from a field of the scene to the port that set it
    ports: dict[str, dict[str, Any]] = {}  # fields of the scene
    players: list[list[str]] = []  # format 1 had one score, for these names by side


def migrated(
    stored: dict[str, Any], store: Store, aired: dict[str, list[AiredGame]]
) -> dict[str, Any]:
    """Move the series and the names to ``store``, and return the rest in today's format."""
    old = msgspec.convert(stored, OldSettings, strict=False)
    with store.changing() as keys:
        for key, series in (old.series or _only_series(old)).items():
            store.series.setdefault(key, _with_games(key, series, aired.get(key, [])))
            keys.add(key)
        owners = {_identity(who, name): name for who, name in old.renamed.items()}
        store.names = Names(old.scene.names | store.names.shown, owners | store.names.owners)
    scene = stored.get("scene", {})
    rest = {name: value for name, value in stored.items() if name not in _MOVED}
    switches = {
        name: rest[name] for name in ("wait_for_go", "text_files", "ladder") if name in rest
    }
    ports = {port: switches | {"scene": _look(scene | own)} for port, own in old.ports.items()}
    last = next((port for port in old.set_by.values() if port not in ports), "")
    return rest | {"scene": _look(scene), "port": last, "ports": ports}


def _look(scene: dict[str, Any]) -> dict[str, Any]:
    """A look that the user has chosen keeps the layout that was the default then."""
    look = {name: value for name, value in scene.items() if name not in _MOVED}
    return {"layout": "curve"} | look if any(look.get(name) for name in _LOOK) else look


def _only_series(old: OldSettings) -> dict[str, _Series]:
    """The score of format 1, or one that was typed before any match."""
    named = len(old.players) == 2 and all(old.players)
    if not (named or any(old.scene.score) or old.scene.swapped):
        return {}
    sides = [Side([PlayerCard(0, name, "", "") for name in side]) for side in old.players if named]
    return {"first": _Series(sides, old.scene.score, old.scene.swapped, aired_at=time.time())}


def _with_games(key: str, old: _Series, aired: list[AiredGame]) -> Series:
    """The score stays: games that aired make it up, and the rest become games entered by hand."""
    games: list[CastGame] = []
    for game in aired:
        if game.winner is None or score(games)[game.winner] < old.score[game.winner]:
            games.append(CastGame(id=game.id, recorded=game.winner, map=game.map, ending=game))
    missing = [old.score[side] - score(games)[side] for side in range(2)]
    by_hand = [CastGame(stated=side) for side in range(2) for _ in range(missing[side])]
    return Series(
        key=key,
        sides=old.sides,
        games=by_hand + games,
        swapped=old.swapped,
        pregame=old.pregame,
        aired_at=old.aired_at,
    )


def _identity(who: str, name: str) -> str:
    """Players without a profile id were known by their bare name alone."""
    bare = {bare_name(one) for one in name.split(", ")}
    return "+".join(sorted(f"name:{part}" if part in bare else part for part in who.split("+")))
