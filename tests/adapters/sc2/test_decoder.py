import bz2
import io
import os
import random
import struct
import sys
from collections import Counter
from itertools import pairwise

import mpyq
import numpy as np
import pytest
import sc2reader
from support import DATA, needs_data, recording, table

from initiative.adapters.events import Capability, Category, Kind
from initiative.adapters.games import decode_whole, decoder_for, grows
from initiative.adapters.sc2 import archive, units
from initiative.adapters.sc2.abilities import meaning_of
from initiative.adapters.sc2.streams import (
    BORN,
    DIED,
    FINISHED,
    MORPHED,
    SETUP,
    STARTED,
    STATS,
    UPGRADED,
)
from initiative.errors import MissingExtra, RecordingError

ROWS = table("sc2/replays.csv")
RESUMED = ("ladder/e0d8582a6507fc16.SC2Replay", "tournament/07f6eb744e111f5c.SC2Replay")
WON, LOST = 1, 2
SHORT = "ladder/454a574c3f85cb0b.SC2Replay"
DUEL = "ladder/01ea6eb43d4e2ca3.SC2Replay"


def sampled():
    """Each version's shortest replay and the resumed ones; all with INITIATIVE_ALL_REPLAYS."""
    if os.environ.get("INITIATIVE_ALL_REPLAYS"):
        return ROWS
    shortest = {row["version"]: row for row in sorted(ROWS, key=lambda row: -int(row["loops"]))}
    return [row for row in ROWS if row is shortest[row["version"]] or row["file"] in RESUMED]


def decoded(name):
    return decode_whole(recording("sc2/" + name), cameras=True)


@needs_data
@pytest.mark.parametrize("row", sampled(), ids=lambda row: row["file"])
def test_a_replay_agrees_with_the_table(row):
    decoder, batch = decoded(row["file"])
    info, events, facts = decoder.info, batch.events, decoder.facts()
    assert (events[-1]["kind"], events[-1]["player"]) == (Kind.END, int(row["winner"]))
    assert facts["resigned"] in ([], [3 - int(row["winner"])])
    assert info.version == row["version"]
    assert (np.diff(events["game_ms"]) >= 0).all()
    assert events[events["kind"] < Kind.RESIGN]["game_ms"].max() < decoder.clock_ms
    assert decoder.clock_ms <= int(row["loops"]) * 62.5
    assert (events["first"] + events["count"]).max() <= len(batch.subjects)
    assert (Capability.SNAPSHOTS in info.capabilities) == (row["file"] != RESUMED[0])
    for player in info.players:
        assert player.faction in ("Terran", "Protoss", "Zerg")
        assert facts["leagues"].get(player.number, 0) == int(
            row[f"highest_league_{player.number}"] or 0
        )
        own = events[events["player"] == player.number]
        for view in own[own["kind"] == Kind.CAMERA][:1]:
            assert np.hypot(view["x"] - player.origin[0], view["y"] - player.origin[1]) < 15
    if facts["action_records"] > 500:  # the build's ability ids were understood
        assert (events["category"] == Category.WORKER).sum() > 10


@needs_data
def test_commands_and_gauges_match_sc2readers_full_load():
    decoder, batch = decoded(DUEL)
    replay = sc2reader.load_replay(str(DATA / "sc2" / DUEL))
    events = batch.events[batch.events["player"] == 1]
    theirs = [e for e in replay.player[1].events if e.frame * 62.5 < decoder.clock_ms]
    commands = [e for e in theirs if "Command" in e.name and "Update" not in e.name]
    actions = events[events["kind"] <= Kind.OTHER]
    assert actions["game_ms"].tolist() == [int(e.frame * 62.5) for e in commands]

    enemies = [replay.objects.get(tag) for tag in actions[actions["target_owner"] == 2]["target"]]
    assert {unit.owner.pid for unit in enemies if unit} == {2}
    orders = actions[actions["category"] == Category.WORKER]
    makers = Counter(replay.objects[batch.subjects[order["first"]]].name for order in orders)
    assert makers.most_common(1) == [("Nexus", pytest.approx(len(orders), rel=0.1))]

    stats = [e for e in replay.tracker_events if e.name == "PlayerStatsEvent" and e.pid == 1]
    workers = events[(events["kind"] == Kind.GAUGE) & (events["item"] == 0)]["value"]
    assert workers.tolist() == [e.workers_active_count for e in stats[: len(workers)]]
    assert len(workers) == decoder.clock_ms // 10_000 + 1


@pytest.mark.parametrize(
    ("name", "kind", "category"),
    [
        ("PsionicStorm", Kind.ABILITY, Category.COMPLEX),
        ("SpawnChangeling", Kind.ABILITY, Category.COMPLEX),
        ("ScannerSweep", Kind.ABILITY, Category.NONE),
        ("CalldownMULE", Kind.ABILITY, Category.NONE),
        ("HallucinateProbe", Kind.ABILITY, Category.NONE),
        ("MorphDrone", Kind.TRAIN, Category.WORKER),
        ("WarpInHighTemplar", Kind.TRAIN, Category.COMPLEX),
        ("TrainAdept", Kind.TRAIN, Category.ARMY),
        ("BuildSiegeTank", Kind.TRAIN, Category.ARMY),
        ("BuildHatchery", Kind.BUILD, Category.BASE),
        ("BuildShieldBattery", Kind.BUILD, Category.DEFENCE),
        ("UpgradeToLair", Kind.BUILD, Category.TECHNOLOGY),
        ("UpgradeGroundArmor1", Kind.RESEARCH, Category.TECHNOLOGY),
    ],
)
def test_ability_coding(name, kind, category):
    assert meaning_of(name, 1)[:2] == (kind, category)


@needs_data
def test_damage_gives_the_match_or_one_line():
    whole, chance = recording("sc2/" + SHORT), random.Random(0)
    failures = 0
    for _ in range(40):
        at = chance.randrange(4, len(whole))
        for content in whole[:at], whole[:at] + chance.randbytes(4) + whole[at + 4 :]:
            decoder = decoder_for(content)
            decoder.feed(content)
            assert bool(decoder.finish().size) == bool(decoder.info) != bool(decoder.error)
            failures += bool(decoder.error)
    assert failures > 50


@needs_data
def test_a_stream_that_unpacks_past_the_limit_is_refused():
    content = bytearray(recording("sc2/" + SHORT))
    packed = mpyq.MPQArchive(io.BytesIO(content), listfile=False)
    block = packed.block_table[packed.get_hash_table_entry("replay.game.events").block_table_index]
    zeros = b"\x10" + bz2.compress(bytes(archive.MAX_UNPACKED_BYTES + 1))
    struct.pack_into(f"{len(zeros)}s", content, packed.header["offset"] + block.offset, zeros)
    with pytest.raises(RecordingError, match="unpacks to more than 16 MB"):
        decode_whole(bytes(content))


def test_an_oversized_file_is_refused():
    with pytest.raises(RecordingError, match="at most 16 MB"):
        decode_whole(b"MPQ\x1b" + bytes(16 << 20))


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sc2reader", None)
    with pytest.raises(MissingExtra, match=r"pip install .*\[sc2\]"):
        decoder_for(b"MPQ\x1b")


def test_replays_do_not_grow():
    assert not grows(b"MPQ\x1b")
    assert grows(b'{"ty')


@needs_data
def test_a_bot_replay_is_read_in_silence(caplog):
    decoder, batch = decode_whole(recording("field/bot.SC2Replay"))
    assert batch.events[-1][["kind", "player"]].tolist() == (Kind.END, 1)
    assert [(p.faction, p.human, p.profile) for p in decoder.info.players] == [
        ("Protoss", True, ""),
        ("Protoss", False, ""),
    ]
    assert (batch.events["kind"] == Kind.TRAIN).sum() > 20  # its expansion's abilities were found
    assert not [record for record in caplog.records if record.name.startswith("sc2reader")]


@needs_data
@pytest.mark.parametrize(("name", "scale"), [(DUEL, 1 / 1.4), (RESUMED[0], 1)])
def test_the_header_agrees_with_sc2reader(name, scale):
    info = decoded(name)[0].info
    replay = sc2reader.load_replay(str(DATA / "sc2" / name), load_level=2)
    assert [(p.name, p.profile) for p in info.players] == [
        (p.name, p.toon_handle) for p in replay.players
    ]
    assert info.played_at == pytest.approx(replay.start_time.timestamp(), abs=2)
    assert replay.frames / 16 * info.clock_scale == pytest.approx(replay.length.seconds, abs=1)
    assert info.clock_scale == scale


# Constructed matches: the short duel's archive, with another lobby and other streams.


def value(item):
    """``item`` as the tracker events store it."""

    def number(n):
        rest, out = abs(n) << 1 | (n < 0), b""
        while rest > 0x7F:
            out, rest = out + bytes([rest & 0x7F | 0x80]), rest >> 7
        return out + bytes([rest])

    if isinstance(item, list):
        fields = b"".join(number(tag) + value(field) for tag, field in enumerate(item))
        return b"\x05" + number(len(item)) + fields
    if isinstance(item, str):
        return b"\x02" + number(len(item)) + item.encode()
    return b"\x04\x00" if item is None else b"\x09" + number(item)


def unit(loop, tag, name, owner, x=20, kind=BORN, creator=None):
    return loop, kind, [tag, 1, name, owner, owner, x, 20, None, None, creator]


def death(loop, tag, killer):
    return loop, DIED, [tag, 1, killer, 0, 0]


def reports(loop, owners):
    return [(loop, STATS, [owner, [owner] * 39]) for owner in owners]


def constructed(monkeypatch, teams, results, tracked=(), leavers=()):
    """``leavers`` are pairs of a loop and a user. Each slot's user is its number less one."""
    made = archive.Archive(recording("sc2/" + SHORT))
    lobby, seats = made.lobby["lobby_state"], range(len(teams))
    slot = lobby["slots"][0]
    lobby["slots"] = [slot | {"user_id": at, "team_id": teams[at]} for at in seats]
    made.details[0] = [made.details[0][0] | {8: result} for result in results]
    made.loops, before, files = 16_000, 0, {"replay.tracker.events": b"", "replay.game.events": b""}
    setup = [(0, SETUP, [at + 1, 1, at, at]) for at in seats]
    for loop, kind, fields in sorted([*setup, *tracked], key=lambda event: event[0]):
        head = b"\x03\x00" + value(loop - before) + value(kind)
        files["replay.tracker.events"] += head + value(fields)
        before = loop
    for (before, _), (loop, user) in pairwise([(0, None), *leavers]):
        high, low = divmod(loop - before, 256)
        files["replay.game.events"] += bytes([high << 2 | 1, low, user | 101 >> 4 << 5, 101 & 15])
    monkeypatch.setattr(made, "read", files.get)
    monkeypatch.setattr("initiative.adapters.sc2.decoder.Archive", lambda content: made)
    decoder, batch = decode_whole(b"MPQ\x1b")
    return decoder, batch.events


def listed(events, *kinds):
    return events[np.isin(events["kind"], kinds)][["game_ms", "kind", "player"]].tolist()


@needs_data
def test_a_team_game_ends_when_a_whole_team_has_left(monkeypatch):
    leavers = [(160, 0), (320, 1), (480, 2), (640, 3)]
    decoder, events = constructed(monkeypatch, [2, 1, 2, 1], [LOST, WON] * 2, leavers=leavers)
    assert [player.side for player in decoder.info.players] == [0, 1, 0, 1]
    assert listed(events, Kind.RESIGN, Kind.END) == [
        (10_000, Kind.RESIGN, 1),
        (30_000, Kind.RESIGN, 3),
        (30_000, Kind.END, 2),
    ]
    assert decoder.recorder == 4


@needs_data
def test_a_free_for_all_has_no_sides(monkeypatch):
    halls = [unit(0, owner, "Nexus", owner) for owner in (1, 2, 3)]
    decoder, events = constructed(monkeypatch, [1, 2, 3], [0] * 3, halls, [(160, 0)])
    assert decoder.info.unsupported == "the match has 3 sides, not two"
    assert events[-1][["kind", "player"]].tolist() == (Kind.END, 0)


@needs_data
@pytest.mark.parametrize(
    ("teams", "players", "numbers"),
    [([0, 1, 2, 3], (2, 4), (2, 4)), ([0] * 4, (1, 3), (1, 3)), (range(12), (3, 11), (1, 2))],
)
def test_casters_in_players_slots_are_not_sides(monkeypatch, teams, players, numbers):
    """GameHeart's own lobby lasts until loop 800, and one caster leaves in the middle."""
    everyone, (loser, winner) = range(1, len(teams) + 1), players
    tracked = [unit(0, 100 + owner, "BeaconArmy", owner) for owner in everyone]
    tracked += [unit(800, 1, "Hatchery", loser), unit(801, 2, "CommandCenter", winner, x=90)]
    tracked += [*reports(640, everyone), *reports(960, everyone), *reports(1120, players)]
    caster = min(set(everyone) - set(players))
    leavers = [(1000, caster - 1), (2400, loser - 1)]
    results = [WON if owner == winner else LOST for owner in everyone]
    decoder, events = constructed(monkeypatch, teams, results, tracked, leavers)
    assert [(p.number, p.side, p.faction, p.origin[0]) for p in decoder.info.players] == [
        (numbers[0], 0, "Zerg", 20),
        (numbers[1], 1, "Terran", 90),
    ]
    assert listed(events, Kind.SNAPSHOT, Kind.RESIGN, Kind.END, Kind.PLACED) == [
        (10_000, Kind.SNAPSHOT, 0),
        (20_000, Kind.SNAPSHOT, 0),
        (100_000, Kind.RESIGN, numbers[0]),
        (100_000, Kind.END, numbers[1]),
    ]


def duel(monkeypatch, *tracked):
    start = [unit(0, 1, "Hatchery", 1), unit(0, 2, "Nexus", 2, x=150)]
    return constructed(monkeypatch, [0, 1], [WON, LOST], [*start, *tracked])


@needs_data
def test_a_base_counts_when_more_stand_finished_than_ever(monkeypatch):
    def hatchery(loop, tag, x, done=True):
        started = unit(loop, tag, "Hatchery", 1, x, STARTED)
        return [started, *[(loop + 160, FINISHED, [tag, 1])] * done]

    _, events = duel(
        monkeypatch,
        *hatchery(160, 10, 45, done=False),
        death(200, 10, killer=1),  # cancelled
        *hatchery(320, 11, 45),
        death(640, 11, killer=2),
        *hatchery(800, 12, 45),  # rebuilt
        *hatchery(1120, 13, 27),  # beside the first, for its larvae
        (1300, MORPHED, [1, 1, "Lair"]),
        *hatchery(1440, 14, 70),
        *hatchery(1760, 15, 95),
    )
    reached = events[events["kind"] == Kind.MILESTONE][["game_ms", "player", "item"]]
    assert reached.tolist() == [(30_000, 1, 0), (100_000, 1, 1)]


@needs_data
def test_units_are_named_and_counted_as_a_player_would(monkeypatch):
    decoder, events = duel(
        monkeypatch,
        *(unit(0, tag, "Drone", 1) for tag in (10, 11)),
        *(unit(16, tag, name, 1) for tag, name in enumerate(["Roach", "Larva", "Broodling"], 20)),
        unit(16, 30, "Phoenix", 2, creator="HallucinationPhoenix"),
        *(unit(16, tag, "HighTemplar", 2, kind=STARTED) for tag in (31, 32)),
        *((32, FINISHED, [tag, 1]) for tag in (31, 32)),
        *((48, MORPHED, [20, 1, name]) for name in ("RavagerCocoon", "Ravager")),
        *((64, MORPHED, [20, 1, name]) for name in ("RavagerBurrowed", "Ravager")),
        *((80, UPGRADED, [2, name, 1]) for name in ("BlinkTech", "SprayProtoss")),
        *reports(160, [1, 2]),
        death(170, 10, killer=None),  # it became a building
        *(death(170, tag, killer=2) for tag in (11, 20, 22)),
        *(death(170, tag, killer=None) for tag in (31, 32)),
        unit(170, 33, "Archon", 2),
        death(170, 30, killer=1),
        *reports(320, [1, 2]),
    )
    made = events[events["kind"] >= Kind.PLACED]
    names = [decoder.name_of(event["kind"], event["item"]) for event in made]
    assert names == ["Roach", "High Templar", "High Templar", "Ravager", "Blink", "Archon"]

    def readings(shows):
        item = [gauge.shows for gauge in decoder.info.gauges].index(shows)
        return events[(events["kind"] == Kind.GAUGE) & (events["item"] == item)]["value"].tolist()

    assert readings("army") == [1, 2, 0, 1]
    assert readings("losses") == [0, 0, 2, 0]
    assert readings("workers_lost") == [0, 0, 1, 0]
    assert readings("bank") == [2, 4, 2, 4]
    assert readings("army_supply") == [3, 4, 0, 4]
    assert readings("lost_value") == [0, 0, 250, 0]  # the drone and the ravager


def test_every_unit_has_a_worth():
    assert all(units.worth(name)[0] >= 25 for name in units.UNITS)
