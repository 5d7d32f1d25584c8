"""Writes valid Definitive Edition recordings of simulated matches.

``build(seed=3, seconds=600)`` returns a file's bytes; ``Options`` lists what else can be chosen.
``python tests/helpers/builder.py`` rewrites the match that ``initiative demo`` plays.
"""

import hashlib
import json
import math
import zlib
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from random import Random
from struct import pack

from simulation import RESOURCES, TOWN_CENTRE, VILLAGER, Realm, upper_hand

COLOURS = ("Blue", "Red", "Green", "Yellow", "Teal", "Purple", "Grey", "Orange")
AGES = ("Feudal Age", "Castle Age", "Imperial Age")
BUILDS = {68.0: 180059, 62.0: 118476, 50.7: 94056, 26.18: 62085, 20.06: None}  # by save version
PLAYED_AT = 1_780_000_000
SNAPSHOT_SECONDS = 8

DEMO = {"seed": 0}
DEMO_FILE = Path(__file__).parents[2] / "adapters" / "aoe2" / "assets" / "simulated.aoe2record"

SEPARATOR = b"\xa3\x5f\x02\x00"
END_MARKER = bytes.fromhex("cea459b105db7b43")


@dataclass(frozen=True)
class Options:
    seed: int = 0
    seconds: int = 1800  # of play in the file; the story is squeezed or stretched to fit
    teams: tuple[int, ...] = (0, 0)  # one per player: 1 to 4, or 0 for none
    names: tuple[str, ...] = ()  # "Blue (simulated)" and so on for players not named
    civilisations: tuple[int, ...] = (1, 2, 12, 11, 16, 5, 9, 17)  # Britons, Franks, Mongols, ...
    ai: tuple[int, ...] = ()  # player numbers
    winner: int | None = 0  # a side; all other players resign. With None nobody does
    postgame: bool = True  # winner=None with postgame=False is a match still being played
    cameras: bool = False  # True is a player's own file, and False a spectator's
    save: float = 68.0  # a key of BUILDS, which decides the layout of header and actions
    restored_seconds: int = 0  # the time at which the file starts
    town_centres: bool = True  # without them, each player places one after 12 seconds
    cheats: bool = False
    notices: bool = True  # the game's own chat lines about ages
    played_at: int | None = None  # by default a day in 2026 that depends on the seed; 0 is no date
    profiles: tuple[int, ...] = ()  # by player; without them there are no profile ids
    chapters: int = 0
    chapter_offsets: bool = True  # False leaves them zero, as a file that still grows may
    ticks_per_second: int = 5  # a divisor of 1000; real files have 40 to 80


def build(**options):
    """The bytes of a recording. The same options always give the same match."""
    return _write(Options(**options))[0]


def _write(options):
    random = Random(options.seed)
    realms = _realms(options, random)
    for second in range(options.restored_seconds):
        _play(options, realms, second)
    header = _header(options, realms)
    file = bytearray(with_header(header, pack("<8I", 5, 500, 1, 1, len(realms), 0, 0, 0)))
    start, end = options.restored_seconds, options.restored_seconds + options.seconds
    saves = {
        start + options.seconds * (n + 1) // (options.chapters + 1) for n in range(options.chapters)
    }
    for second in range(start, end):
        if second in saves:
            file += _chapter(options, header, len(file), second * 1000)
        file += _second(options, realms, second, random)
    return bytes(file + _ending(options, realms, end * 1000)), realms


def with_header(header, body):
    """A recording from an inflated header and everything that follows it."""
    deflated = zlib.compress(header, 1, -15)
    return pack("<II", 8 + len(deflated), 0) + deflated + body


def split(recording):
    """The reverse of ``with_header``."""
    length = int.from_bytes(recording[:4], "little")
    return zlib.decompress(recording[8:length], -15), recording[length:]


def string(text):
    data = text.encode()
    return b"\x60\x0a" + pack("<H", len(data)) + data


def action(payload, clock_ms=0):
    return pack("<II", 1, len(payload)) + payload + pack("<I", clock_ms)


def chat(**fields):
    text = json.dumps(fields).encode()
    return pack("<IiI", 4, -1, len(text)) + text


def notice(player, age):
    """The game's own line about a player who has reached an age, of which Feudal is 1."""
    text = f"<player_id,{player},0> advanced to the {AGES[age - 1]}."
    return chat(player=player, channel=0, message=text, tauntNumber=-1, messageAGP="")


def realms_at_end(**options):
    """The true state of each player where the file that ``build`` writes ends."""
    return _write(Options(**options))[1]


def _realms(options, random):
    keys = [team or -number for number, team in enumerate(options.teams, 1)]
    sides = [list(dict.fromkeys(keys)).index(key) for key in keys]
    seating = sorted(range(len(sides)), key=sides.__getitem__)
    ids, middle, turn = count(4000), _map_size(options) / 2, random.uniform(0, math.tau)
    realms = []
    for index, side in enumerate(sides):
        angle = turn + math.tau * seating.index(index) / len(sides)
        home = tuple(round(middle * (1 + 0.6 * wave(angle))) for wave in (math.cos, math.sin))
        realms.append(Realm(index + 1, side, home, ids, random, options.town_centres))
    return realms


def _map_size(options):
    return 120 if len(options.teams) <= 2 else 200


def _play(options, realms, second):
    edge = upper_hand(second / (options.restored_seconds + options.seconds))
    commands = []
    for realm in realms:
        enemies = [other for other in realms if other.side != realm.side] or [realm]
        enemy = enemies[(realm.number - 1) // 2 % len(enemies)]
        commands += realm.play(
            second, enemy, edge if realm.side == (options.winner or 0) else -edge
        )
    return commands


def _header(options, realms):
    start_ms, size = options.restored_seconds * 1000, _map_size(options)
    clock = pack(
        "<4xI16xfxIi2IHBx?", start_ms, 1.69, 4000, -2, 7, 7, 1, len(realms) + 1, options.cheats
    )
    terrain = bytes(36) + b"\xad\xde\xad\xde" + pack("<4I", 3, size, size, 0) + bytes(size * size)
    gaia = _state("Gaia", [1] + [4] * len(realms))
    gaia += b"".join(
        _object(10, 0, 349, tree, (tree % size, 1 + tree // size)) for tree in RESOURCES
    )
    states = pack("<3I", start_ms, 0, 40600) + gaia
    for realm in realms:
        stances = (
            1 if other is realm else 2 if other.side == realm.side else 4 for other in realms
        )
        states += _state(_name(options, realm.number), [0, *stances], realm)
        for identity, kind in realm.objects().items():
            group = 80 if kind == TOWN_CENTRE else 70
            states += _object(group, realm.number, kind, identity, realm.home)
    return _lobby(options) + bytes(4) + clock + terrain + states + bytes(8192)


def _name(options, number):
    named = number <= len(options.names)
    return options.names[number - 1] if named else f"{COLOURS[number - 1]} (simulated)"


def _lobby(options):
    save, players = options.save, len(options.teams)
    block = b"VER 9.4\0" + (pack("<fI", -1, round(save * 65536)) if save > 37 else pack("<f", save))
    played_at = PLAYED_AT + options.seed if options.played_at is None else options.played_at
    block += pack("<II", BUILDS[save], played_at) if BUILDS[save] else b""
    block += pack("<f3II", 1123, 1000, 1, 1, 2) + pack("<10I", 3, 0, 9, 9, 0, 1, 0, 2, 5, 0)
    block += (
        2 * SEPARATOR
        + pack("<f5I", 1.69, 0, 200, players, 0, 0)
        + SEPARATOR
        + bytes(23)
        + SEPARATOR
    )
    block += b"".join(_slot(options, number) for number in range(1, 9))
    digest = hashlib.sha256(repr(_identity(options)).encode()).digest()
    guid = b"simulat\x40\x80" + digest[:7]  # the header reader labels a match by this start
    block += bytes(12) + SEPARATOR + bytes(17) + string("NONE:NONE:::false") + bytes(24)
    return block + guid + string("") + bytes(8) + string("") + bytes(60)


def _identity(options):
    """What makes it another match, and not another recording of the same one."""
    return options.seed, options.seconds, options.teams, options.names, options.winner


def _slot(options, number):
    taken = number <= len(options.teams)
    name, team = (_name(options, number), options.teams[number - 1]) if taken else ("", 0)
    sitter = (4 if number in options.ai else 2) if taken else 1
    civilisation = options.civilisations[number - 1] if taken else 1
    head = pack("<Ii3B9xI", 15, number - 1, 255, team + 1, team + 1, civilisation)
    head += bytes(4 if options.save >= 61.5 else 0)
    names = string("") + b"\0" + string("") + string(name) * (2 if options.save >= 66.3 else 1)
    profile = options.profiles[number - 1] if number <= len(options.profiles) else 0
    tail = pack("<Ii4xi2xiI", sitter, profile, number if taken else -1, -1, 100)
    return head + names + tail + (bytes(4) + string("") if options.save >= 67.2 else b"")


def _state(name, stances, realm=None):
    text = name.encode() + b"\0"
    diplomacy = b"\x01\x0b" + bytes(len(stances)) + pack(f"<{len(stances)}I5x", *stances)
    table = [0] * 160
    if realm:
        workers, army = len(realm.villagers), len(realm.army)
        table[0], table[4], table[6] = realm.bank, realm.housing - workers - army, realm.age
        table[11], table[37], table[40], table[154] = workers + army, workers, army, realm.dead
    resources = b"\x16" + pack("<I", len(table)) + b"\x21" + pack(f"<{len(table)}f", *table)
    return diplomacy + pack("<H", len(text)) + text + resources + bytes(32)


def _object(group, owner, kind, identity, place):
    return pack("<BBHHifB3xIx3f16x", group, owner, kind, 0, -1, 100, 2, identity, *place, 0)


def _second(options, realms, second, random):
    """The records of one second: ticks, with the commands scattered among them."""
    ticks, tick_ms = options.ticks_per_second, 1000 // options.ticks_per_second
    commands = _play(options, realms, second)
    moments = sorted(random.randrange(ticks) for _ in commands)
    records = [[pack("<II", 2, tick_ms)] for _ in range(ticks)]
    if second % SNAPSHOT_SECONDS == SNAPSHOT_SECONDS - 1:
        sums = b"".join(pack("<11i", *realm.sums(second)) for realm in realms)
        records[-1].append(bytes(4) + sums.ljust(352, b"\0") + pack("<I", (second + 1) * 1000))
    if options.cameras:
        view = realms[0].front if second % 7 < 4 else realms[0].home
        for tick in records:
            tick.append(pack("<IffI", 3, *view, 1))
    for moment, command in zip(moments, commands, strict=True):
        if command.verb == "notice":
            records[moment] += [notice(command.player, command.item)] * options.notices
            continue
        payload = (sized_action if options.save >= 37 else early_action)(options, *command)
        records[moment].append(action(payload, second * 1000 + (moment + 1) * tick_ms))
    return b"".join(record for tick in records for record in tick)


def _maker(unit):
    return TOWN_CENTRE if unit == VILLAGER else 87


def sized_action(options, verb, player, subjects, place, item):
    """An action from build 71094 on."""
    size, (x, y), longer = len(subjects), place, options.save >= 62
    match verb:
        case "move" | "order":
            kind, fixed = (
                3 * (verb == "move"),
                pack("<iffh4x", item, x, y, size) + bytes(2 * longer),
            )
        case "attack":
            kind, fixed = 33, pack("<IIf36xf36x", size, 1, x, y)
        case "rally":
            kind, fixed = 120, pack("<Iffiix", size, x, y, -1, -1)
        case "build":
            kind, fixed = 102, pack("<IffIii4x", size, x, y, item, -1, -1)
        case "queue":
            kind, fixed = 129, pack("<H4xHHH", size, _maker(item), item, 1) + bytes(4 * longer)
        case _:
            kind, fixed = 101, pack("<IHHix", subjects[0], size, item, -1)
    return pack("<BBH", kind, player, len(fixed) + 4 * size) + fixed + pack(f"<{size}i", *subjects)


def early_action(_, verb, player, subjects, place, item):
    """An action before build 71094."""
    size, (x, y) = len(subjects), place
    match verb:
        case "move" | "order":
            fixed = pack("<BB2xiIff8x", 3 * (verb == "move"), player, item, size, x, y)
        case "attack":
            fixed = pack("<BBHf36xf36x", 33, size, 1, x, y)
        case "rally":
            fixed = pack("<BB2xiiff", 120, size, -1, -1, x, y)
        case "build":
            fixed = pack("<BBHffIi4x", 102, size, player, x, y, item, -1)
        case "queue":
            fixed = pack("<BBHBxHH2x", 129, player, _maker(item), size, item, 1)
        case _:
            fixed = pack("<B3xIHHIi", 101, subjects[0], player, size, item, -1)
    return fixed + pack(f"<{size}i", *subjects)


def _chapter(options, header, at, clock_ms):
    opening, saved = action(pack("<BBH", 32, 1, 0), clock_ms), zlib.compress(header, 1, -15)
    resume = at + len(opening) + 8 + len(saved)
    return opening + pack("<II", resume if options.chapter_offsets else 0, 0) + saved


def _ending(options, realms, clock_ms):
    losers = [realm for realm in realms if options.winner not in (None, realm.side)]
    slots = [(loser.number, 1 if options.save >= 37 else loser.number) for loser in losers]
    ending = b"".join(action(pack("<BBHx", 11, *slot), clock_ms) for slot in slots)
    if not options.postgame or options.save < 26.16:
        return ending
    ladder = pack("<IIHI", 1, 3, 257, len(realms))
    ladder += b"".join(pack("<3i", index, 1, 1500 + 10 * index) for index in range(len(realms)))
    sections = pack("<3I", clock_ms, 4, 1) + ladder + pack("<2I", len(ladder), 2)
    return ending + pack("<I", 6) + sections + pack("<2I", 2, 1) + END_MARKER


if __name__ == "__main__":
    DEMO_FILE.write_bytes(build(**DEMO))
