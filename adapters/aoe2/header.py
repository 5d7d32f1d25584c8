"""From a recording's compressed header to what is known before its first event."""

import hashlib
import re
import struct
import zlib
from contextlib import suppress
from statistics import fmean
from typing import NamedTuple, cast

import deflate
import numpy as np
from msgspec.structs import replace

from ...errors import DamagedRecording, RecordingError, UnreadableBuild
from ..events import MAX_PLAYERS, Capability, MatchInfo, Player
from .landmarks import Objects
from .layouts import Generation
from .lobby import read_lobby
from .rules import Rules
from .settings import PLAUSIBLE_DATES, Settings, Slot, readable
from .world import FAR, Missing, Stock, World, read_world

# The largest real header seen has 1.6 MB, which inflate to 17 MB.
MAX_HEADER_BYTES = 32 << 20
MAX_INFLATED_BYTES = 128 << 20

_USUAL_ROOM = 28 << 20  # only the part that is written to costs time

# glibc gives large freed blocks back to the system, so that each match would pay to have its pages
# mapped again, which takes as long as inflating. It stops once it has seen a larger block freed.
np.empty(31 << 20, np.uint8)

_SIGNATURE = re.compile(rb"(VER|MCP|TRL) \d\.[\dA-Z]\x00")
# A player's state describes each type of unit: its id, and that of the unit which it has become.
_UNIT_TYPE = re.compile(rb"\x21\x16\x46(..)(..)\1", re.DOTALL)
_FIRST_HD_SAVE, _FIRST_DE_SAVE, _FIRST_SAVE_WITH_BUILD = 12.0, 12.97, 25.22
_FIRST_SAVE_WITH_SIGNED_QUEUES = 12.5  # HD 5.8; earlier queue commands name no player
_FIRST_WHOLE_SAVE, _FIRST_SIZED_BUILD = 37, 71094
_HIGH_RESOURCES = 2500  # a player's stock: "standard" is 700, "medium" 1,700 and "high" 3,500
_SIMULATED = b"simulat"  # how the GUID of a match that this project made up starts
_RATING_SCALE = 365.0  # the best fit to the results of 5,648 rated duels
_ROTATION = -45  # the game shows (0, 0) in the left corner, and x rising to the top one


class Header(NamedTuple):
    info: MatchInfo  # without gauges
    rules: Rules
    generation: Generation
    slots: tuple[int, ...]  # the player number of each lobby slot; co-op partners share one
    objects: Objects
    stocks: dict[int, Stock]  # by player number
    population_limit: int


class Version(NamedTuple):
    edition: str
    save: float
    build: int | None = None
    played_at: int | None = None

    @property
    def definitive(self) -> bool:
        return self.edition == "DE"

    @property
    def generation(self) -> Generation:
        if not self.definitive:
            return Generation.HD if self.edition == "HD" else Generation.CLASSIC
        sized = self.save >= _FIRST_WHOLE_SAVE or (self.build or 0) >= _FIRST_SIZED_BUILD
        return Generation.SIZED if sized else Generation.EARLY

    def __str__(self) -> str:
        return f"{self.edition}, save {self.save}" + (f", build {self.build}" if self.build else "")


def read_header(deflated: bytes | bytearray) -> Header:
    """Read the raw deflate stream that starts at byte 8 of a recording."""
    header = _inflate(deflated)
    version = _version(header)
    try:
        world = read_world(header)
        settings = _settings(header, version, world)
        if not world.objects.owners.any() and "scenario" not in settings.irregular:
            raise Missing("the starting units")
    except Missing as part:
        raise UnreadableBuild(
            f"cannot find {part} in this recording ({version}); if the game has just been patched, "
            "send us a short recording and the output of `initiative doctor`"
        ) from None
    rules = Rules(settings.dataset, version.save)
    info = _match_info(version, rules, world, settings)
    if world.start_ms or any(state.stock.age for state in world.players.values()):
        players = tuple(_with_upgrades(player, header, rules, world) for player in info.players)
        info = replace(info, players=players)
    seated = set(settings.numbers) == set(world.players) and len(settings.numbers) <= MAX_PLAYERS
    slots = settings.numbers if seated else tuple(world.players)
    stocks = {number: state.stock for number, state in world.players.items()}
    limit = settings.population_limit
    return Header(info, rules, version.generation, slots, world.objects, stocks, limit)


def is_age_of_kings(start: bytes) -> bool:
    """Its files have no word for the next chapter, so that their header starts at byte 4."""
    with suppress(zlib.error):
        return bool(_SIGNATURE.match(zlib.decompressobj(-15).decompress(start[4:], 8)))
    return False


def _inflate(deflated: bytes | bytearray) -> bytes:
    """With libdeflate, which must be given the room and cannot say why it failed.

    It cannot stop early either, but ISA-L, which can, takes longer for the four fifths that we use.
    """
    try:
        header = cast(bytes, deflate.deflate_decompress(deflated, _USUAL_ROOM))  # never changed
    except deflate.DeflateError:
        header = _inflate_unusual(deflated)
    if not _SIGNATURE.match(header):
        raise RecordingError("not a recording")
    return header


def _inflate_unusual(deflated: bytes | bytearray) -> bytes:
    inflater = zlib.decompressobj(-15)
    try:
        header = inflater.decompress(deflated, MAX_INFLATED_BYTES + 1)
    except zlib.error:
        raise DamagedRecording("not a recording, or one with a damaged header") from None
    if _SIGNATURE.match(header) and len(header) > MAX_INFLATED_BYTES:
        raise RecordingError(f"the header inflates past the limit of {MAX_INFLATED_BYTES >> 20} MB")
    if _SIGNATURE.match(header) and not inflater.eof:
        raise DamagedRecording(f"the header is damaged: it breaks off at byte {8 + len(deflated)}")
    return header


def _version(header: bytes) -> Version:
    game, save, *words = struct.unpack("<7sxf3I", header[:24].ljust(24, b"\0"))
    if save == -1:  # an integer follows: 37 itself, and later ones in 65,536ths
        whole, *words = words
        save = whole / 65536 if whole > 65535 else float(whole)
    save = round(save, 2)
    if save >= _FIRST_SAVE_WITH_BUILD:
        return Version("DE", save, words[0], words[1] if words[1] in PLAUSIBLE_DATES else None)
    if save >= _FIRST_DE_SAVE:
        return Version("DE", save)
    if game != b"VER 9.4":
        return Version("UserPatch", save)
    return Version("HD" if save >= _FIRST_HD_SAVE else "The Conquerors", save)


def _settings(header: bytes, version: Version, world: World) -> Settings:
    if version.definitive:
        return read_lobby(header, world.clock_at)
    from .classic import read_classic  # imports mgz, which takes long

    return read_classic(header, world, hd=version.edition == "HD")


def _match_info(version: Version, rules: Rules, world: World, settings: Settings) -> MatchInfo:
    playing = _without_observers(world)
    sides, unsupported = _sides(playing, settings)
    if unsupported:
        sides, unsupported = _sides(world, settings)
    else:
        world = playing
    players = tuple(_player(n, sides.get(n), rules, world, settings) for n in world.players)
    offered = {
        Capability.HISTORY: world.start_ms == 0,
        Capability.SNAPSHOTS: version.definitive and not rules.rome,
        Capability.PRODUCTION: version.save >= _FIRST_SAVE_WITH_SIGNED_QUEUES,
    }
    irregular = {
        "cheats": world.cheats,
        "AI": not all(player.human for player in players),
        "high resources": any(p.stock.bank > _HIGH_RESOURCES for p in world.players.values()),
    }
    unread = {
        "players' names": not all(state.name for state in world.players.values()),
        "civilisations": not all(player.faction for player in players),
        "map's name": not settings.map,
    }
    caveats = [f"The {part} could not be read." for part, lost in unread.items() if lost]
    if settings.guid.startswith(_SIMULATED):
        caveats.append("This is a simulated match.")
    if rules.rome:  # the estimates rest on how the base game's objects show in a snapshot
        caveats.append("Return of Rome is scored from commands alone, by the base game's model.")
    ages = {state.stock.age for state in world.players.values()}
    return MatchInfo(
        game="aoe2",
        id=settings.guid.hex() or _fingerprint(world),
        version=str(version),
        map=settings.map or "Unknown map",
        mode=settings.mode,
        map_size=(float(world.size), float(world.size)),
        map_rotation=_ROTATION,
        players=players,
        clock_rate=round(world.speed, 2),
        rating_scale=_RATING_SCALE,
        capabilities=frozenset(name for name, applies in offered.items() if applies),
        milestones=rules.ages[1:],
        faction_word="civilisation",
        simulated=settings.guid.startswith(_SIMULATED),
        start_age=rules.ages[ages.pop()] if len(ages) == 1 else None,
        start_ms=world.start_ms,
        played_at=version.played_at or settings.played_at,
        caveats=tuple(caveats),
        irregular=(*settings.irregular, *(why for why, applies in irregular.items() if applies)),
        unsupported=unsupported,
    )


def _player(
    number: int, side: int | None, rules: Rules, world: World, settings: Settings
) -> Player:
    slot = settings.slots.get(number, Slot())
    centres = world.objects.town_centres.get(number)
    return Player(
        number=number,
        side=side,
        name=readable(world.players[number].name, settings.encoding) or f"Player {number}",
        faction=rules.faction(slot.faction),
        colour=slot.colour,
        origin=(fmean(x for x, _ in centres), fmean(y for _, y in centres)) if centres else None,
        human=slot.human,
        profile=slot.profile,
    )


def _with_upgrades(player: Player, header: bytes, rules: Rules, world: World) -> Player:
    """In a Death Match, for example, an order for a Spearman gives a Halberdier from the start."""
    start = world.players[player.number].at
    end = min(
        (state.at for state in world.players.values() if state.at > start), default=start + FAR
    )
    forms: dict[int, int] = {}
    for ordered, given in _UNIT_TYPE.findall(header, start, end):
        forms.setdefault(int.from_bytes(ordered, "little"), int.from_bytes(given, "little"))
    return replace(player, upgraded=rules.upgraded(forms))


def _without_observers(world: World) -> World:
    """Casters may sit in player slots, with no town centre and no worker."""
    playing = {
        number: state
        for number, state in world.players.items()
        if state.stock.workers or number in world.objects.town_centres
    }
    return world._replace(players=playing)


def _sides(world: World, settings: Settings) -> tuple[dict[int, int], str | None]:
    """Each player's side, or else why there are not two."""
    count = len(world.players)
    teams = _teams(world, settings)
    if count <= 1:
        return {}, "there is only one player"
    if teams is None:
        return {}, "the teams could not be read"
    if sum(map(len, teams)) != count:
        return {}, "the alliances do not form teams"
    if len(teams) == 1:
        return {}, "all players are on one team"
    if len(teams) > 2:
        kind = (
            f"a free-for-all of {count} players" if len(teams) == count else f"{len(teams)} teams"
        )
        return {}, f"there are more than two sides: {kind}"
    return {n: side for side, team in enumerate(sorted(teams, key=min)) for n in team}, None


def _teams(world: World, settings: Settings) -> set[frozenset[int]] | None:
    """As the lobby set them, or else as the players' stances show."""
    chosen = {number: settings.slots.get(number, Slot()).team for number in world.players}
    if None not in chosen.values():
        return {
            frozenset(other for other in chosen if other == number or 0 != team == chosen[other])
            for number, team in chosen.items()
        }
    allied = [state.team for state in world.players.values()]
    return {team.intersection(world.players) for team in allied if team} if all(allied) else None


def _fingerprint(world: World) -> str:
    """What every player's file of one match shares, where there is no GUID."""
    start = world.seeds + world.objects.ids.tobytes() + repr(world.objects.town_centres).encode()
    return hashlib.sha256(start).hexdigest()[:32]
