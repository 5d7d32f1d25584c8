"""The gauges: by hand on small recordings, and against the true state of real ones."""

import zlib
from functools import cache

import numpy as np
import pytest
from aoe2_files import (
    ACTION,
    CHECKSUM,
    DUELS,
    Script,
    decode,
    header_of,
    real,
    rewritten,
    scored,
    walk,
)
from builder import build, realms_at_end
from hindsight import GROUPS, readings
from support import needs_data

from initiative.adapters.aoe2.layouts import QUEUE
from initiative.adapters.aoe2.snapshots import GAUGES
from initiative.adapters.aoe2.world import read_world
from initiative.adapters.events import Category, Kind

VILLAGER, MILITIA, GALLEY, HOUSE, CASTLE, PASTURE, FEUDAL_AGE = 83, 74, 539, 70, 82, 1889, 101
CONSCRIPTION, UNKNOWN_UNIT = 315, 4000
KHITANS = "more-duels/ea6e9c260ec34105"


def test_every_gauge_by_hand():
    script = Script()  # 3 villagers, a scout, housing for 5 and a bank of 700
    script.build(HOUSE).queue(VILLAGER, amount=2).research(FEUDAL_AGE)
    script.snapshot(10, bank=75)
    script.snapshot(60, bank=75 + 19, timers=275, excess=3)  # a corpse of 25 s
    gauges = script.gauges()
    # 19 resources in 50 s, averaged with a memory of 45 s, are 0.2 a second.
    expected = {"bank": 94, "income": 0.2, "gathered": 10, "steady_income": 0.2 * 50 / 200}
    expected |= {"dead": 1, "corpses": 3, "losses": 300, "worth": 10 - 75}
    expected |= {
        "age": 10 / 130,
        "ageing": 500,
        "housing": 10,
        "castles": 0,
        "idle": 0,
        "housed": 0,
    }
    # The death goes to the scout and the villagers in the usual odds, 2 * 1/2 to 0.04.
    expected |= {"dead_workers": 1 / 26, "workers": 5 - 1 / 26, "army": 1 / 26, "army_value": 0}
    expected |= {"units": 5, "holdings": 4000, "living": 5 + 2}
    expected |= {"productivity": 0.05 / (8 - 1 / 26)}
    assert gauges == pytest.approx(expected, rel=1e-4)


def test_a_corpse_is_counted_once_and_leaves_after_300_seconds():
    script = Script().snapshot(10)
    for second in range(20, 400, 10):
        left = max(315 - second, 0)
        script.snapshot(second, timers=left, excess=3 * (left > 0))
    assert script.gauges(second=300)["corpses"] == 3
    assert [script.gauges()[name] for name in ("dead", "corpses")] == [1, 0]


def test_soldiers_castles_and_an_idle_town_centre():
    script = Script().queue(VILLAGER).build(HOUSE, builders=4).build(CASTLE, builders=4)
    script.queue(MILITIA, 9000, amount=3)
    script.snapshot(1, bank=700 - 50 - 25 - 650 - 210).snapshot(120, bank=-235)
    gauges = script.gauges()
    assert (gauges["workers"], gauges["army"], gauges["castles"]) == (4, 4, 1)
    assert (gauges["idle"], gauges["housing"], gauges["bank"]) == (95, 30, 0)
    assert 140 < gauges["army_value"] <= 4 * 70
    assert script.gauges(second=1)["army"] == 1


def test_orders_that_were_never_paid_for_make_nobody():
    script = Script().build(HOUSE).queue(VILLAGER).queue(VILLAGER).queue(VILLAGER)
    assert script.snapshot(5, bank=625).snapshot(100, bank=625).gauges()["workers"] == 4


def test_a_cancelled_order_makes_nobody():
    script = Script().build(HOUSE).queue(VILLAGER, amount=3).cancel(1)
    assert script.snapshot(5, bank=575).snapshot(100, bank=575).gauges()["workers"] == 5


@pytest.mark.parametrize(("objects", "workers"), [(3, 5), (2, 4)], ids=["born", "not born"])
def test_the_count_of_objects_settles_an_order_that_the_bank_leaves_open(objects, workers):
    script = Script().build(HOUSE).wait(2).queue(VILLAGER).queue(VILLAGER)
    script.snapshot(5, bank=590, objects=1).snapshot(30, bank=590, objects=2)
    script.snapshot(55, bank=590, objects=objects).snapshot(60, bank=590, objects=objects)
    assert script.gauges()["workers"] == workers


def test_a_villager_who_was_never_born_does_not_delay_the_age():
    script = Script().build(HOUSE).wait(2).queue(VILLAGER).queue(VILLAGER)
    script.snapshot(5, bank=590, objects=1).research(FEUDAL_AGE)
    for second in (30, 55, 60, 92):
        script.snapshot(second, bank=90, objects=2)
    assert script.gauges()["age"] == pytest.approx((92 - 27) / 130)


def test_a_birth_that_comes_a_snapshot_late_is_kept():
    script = Script().build(HOUSE).wait(2).queue(VILLAGER).queue(VILLAGER)
    script.snapshot(5, bank=590, objects=1).snapshot(30, bank=590, objects=2)
    script.snapshot(55, bank=590, objects=2).snapshot(60, bank=590, objects=3)
    assert script.gauges()["workers"] == 5


def test_an_order_that_was_not_hasty_is_kept_whatever_the_bank_says():
    script = Script().build(HOUSE).wait(2).queue(VILLAGER).wait(4).queue(VILLAGER)
    assert script.snapshot(5, bank=700, objects=1).snapshot(60, objects=3).gauges()["workers"] == 5


def test_a_building_that_never_appeared_is_taken_back():
    script = Script().snapshot(10).build(CASTLE, builders=3).snapshot(20).snapshot(300)
    assert script.gauges()["castles"] == 0


@pytest.mark.parametrize(("trained", "workers"), [(0, 5), (1, 5), (2, 5), (3, 6)])
def test_new_builders_prove_villagers_once(trained, workers):
    script = Script().build(HOUSE).queue(VILLAGER, amount=trained)
    script.snapshot(5, bank=675 - 50 * trained, objects=1).wait(100)
    for _ in range(2):
        script.build(HOUSE, builders=2, first_builder=9001)
    assert script.snapshot(110, bank=400, objects=3 + workers - 3).gauges()["workers"] == workers


def test_a_later_birth_cannot_stand_for_an_earlier_id():
    script = Script().build(HOUSE).patrol(9500).wait(2).queue(VILLAGER)
    script.snapshot(5, bank=625, objects=1).wait(40).build(HOUSE, first_builder=9001)
    assert script.snapshot(50, bank=600, objects=4).gauges()["workers"] == 5


def test_sheep_that_are_found_as_a_house_is_placed_are_no_death():
    script = Script().snapshot(10).build(HOUSE).build(HOUSE)
    found = {"objects": 5, "timers": 300, "excess": 0, "ids": 3 * 3900 + 2 * 4050}
    assert script.snapshot(20, bank=650, **found).gauges()["dead"] == 0


def test_a_delivery_of_many_loads_takes_back_no_death():
    script = Script().snapshot(10).snapshot(20, timers=295, excess=3)
    script.snapshot(30, bank=850, timers=285 - 150, excess=3)
    script.snapshot(40, bank=850, timers=275 + 295 - 100, excess=6)
    assert script.gauges()["dead"] == 2


def test_there_are_never_more_units_than_objects():
    gauges = Script().snapshot(10).snapshot(20, objects=-13).gauges()
    assert (gauges["workers"], gauges["army"]) == (2, 0)


def test_units_wait_for_housing():
    script = Script().queue(VILLAGER, amount=4).snapshot(5, bank=500).snapshot(200, 500, objects=1)
    assert script.gauges()["workers"] == 4
    gauges = script.build(HOUSE).snapshot(300, bank=475, objects=5).gauges()
    assert gauges["workers"] == 7
    # The second villager is ready at 50 s, and the house after a walk of 5 s and 25 s of work.
    assert gauges["housed"] == pytest.approx(200 + 5 + 25 - 50, abs=1)


def test_a_villager_with_no_house_does_not_hold_up_an_age():
    script = Script().queue(VILLAGER, amount=2).research(FEUDAL_AGE).snapshot(5, bank=100)
    gauges = script.snapshot(200, bank=100, objects=1).gauges()
    assert [gauges[name] for name in ("workers", "housed", "age")] == [4, 0, 1]


def test_a_full_population_is_not_being_housed():
    script = Script().snapshot(1)
    for _ in range(10):
        script.build(CASTLE, builders=20)
    for second in range(100, 5400, 100):
        script.wait(second).queue(VILLAGER, amount=4)
    gauges = script.snapshot(5500, bank=-20_000, objects=210).gauges()
    assert (gauges["units"], gauges["housed"]) == (200, 0)


@pytest.mark.parametrize(("conscription", "army"), [(False, 1 + 9), (True, 1 + 12)])
def test_conscription_hastens_soldiers(conscription, army):
    script = Script().build(CASTLE, builders=20).wait(40)
    if conscription:
        script.research(CONSCRIPTION)
    script.queue(MILITIA, 9000, amount=15).snapshot(41, bank=-2000)
    assert round(script.snapshot(235, bank=-2000, objects=16).gauges()["army"]) == army


@pytest.mark.parametrize(
    "sums",
    [{"timers": 300}, {"excess": 14, "objects": 14, "types": 14 * 112}],
    ids=["three sheep", "flares"],
)
def test_what_is_no_death(sums):
    gauges = Script().snapshot(10).snapshot(20, **sums).gauges()
    assert [gauges[name] for name in ("dead", "corpses", "losses", "units")] == [0, 0, 0, 4]


def test_a_pasture_is_one_building():
    script = Script().snapshot(10).build(PASTURE).snapshot(20, bank=590)
    gauges = script.snapshot(70, bank=590, objects=26, types=55_000, timers=400, excess=10).gauges()
    assert [gauges[name] for name in ("dead", "units", "living")] == [0, 4, 6]


def test_deleted_starting_walls_are_no_deaths():
    script = Script().snapshot(10)
    for wall in range(200, 220):
        script.delete(wall)
    assert script.snapshot(20, timers=20 * 55, excess=20).gauges()["dead"] == 0


@pytest.mark.parametrize(("target", "workers"), [(4001, 2), (9002, 3)], ids=["raid", "fight"])
def test_a_death_goes_to_whoever_was_clicked_on(target, workers):
    script = Script().build(HOUSE).queue(MILITIA, 9000).patrol(9002)
    script.snapshot(10, bank=605)
    for _ in range(20):
        script.attack(target)
    assert round(script.snapshot(20, 605, timers=295, excess=3).gauges()["workers"]) == workers


def test_ships_that_stop_turning_up_are_losses():
    script = Script().build(CASTLE).queue(GALLEY, 9000, amount=10).snapshot(1, bank=-1150)
    script.snapshot(700, bank=-1150).patrol(*range(9001, 9011))
    for second in range(710, 900, 10):
        script.patrol(*range(9001, 9005)).snapshot(second, bank=-1150)
    assert [round(script.gauges()[name]) for name in ("army", "dead")] == [
        4,
        pytest.approx(6, abs=1),
    ]


@pytest.mark.parametrize(
    ("maker", "category", "costs"),
    [
        (109, Category.WORKER, (50, 50)),
        (84, Category.ECONOMY, (150, 150)),
        (12, Category.ARMY, (60, 100)),
        (49, Category.ARMY, (200, 400)),
        (3999, Category.ARMY, (100, 160)),
    ],
    ids=["town centre", "market", "barracks", "siege workshop", "unknown building"],
)
def test_an_unknown_unit_is_an_average_one_of_its_building(maker, category, costs):
    script = Script().build(HOUSE).queue(UNKNOWN_UNIT, maker=maker).wait(2)
    script.queue(UNKNOWN_UNIT, maker=maker).snapshot(3, bank=0).snapshot(110, bank=0, objects=3)
    decoded = script.decoded()
    first, second = decoded.of(Kind.TRAIN)
    assert first["category"] == second["category"] == category
    assert costs[0] <= first["value"] == second["value"] <= costs[1]
    assert round(script.gauges()["army"]) == 1 + 2 * (category == Category.ARMY)
    assert round(script.gauges()["units"]) == 6
    assert len(decoded.of(Kind.CAVEAT)) == 1


@pytest.mark.parametrize("save", [26.18, 68.0])
def test_a_match_with_an_unknown_unit_reads_much_the_same_and_has_a_caveat(save):
    def rename(record):
        at = 8 + (12 if save > 50 else 6)  # of the unit in a queue order
        if record[8] != QUEUE or record[at] == VILLAGER:
            return record
        return record[:at] + UNKNOWN_UNIT.to_bytes(2, "little") + record[at + 2 :]

    data = build(seconds=1500, save=save, winner=None)
    known, unknown = scored(data), scored(rewritten(data, ACTION, rename))
    assert np.abs(unknown.timeline.win - known.timeline.win).mean() < 0.02
    new = set(unknown.card().caveats) - set(known.card().caveats)
    assert ["average one of its building" in caveat for caveat in new] == [True]


@pytest.mark.parametrize("seed", range(3))
def test_the_standing_of_a_simulated_match(seed):
    decoded = decode(build(seed=seed, seconds=1200))
    for realm in realms_at_end(seed=seed, seconds=1200):
        gauges = decoded.gauges(realm.number)[-1]
        assert gauges["dead"] == pytest.approx(realm.dead, abs=3)
        assert gauges["army"] == pytest.approx(len(realm.army), abs=4, rel=0.25)
        assert gauges["workers"] == pytest.approx(len(realm.villagers), abs=3, rel=0.2)


@cache
def chapter_readings():
    """The true stock and our gauges, with whether each figure was still shown as a number."""
    found = []
    for name in (KHITANS, "duels/e0bcf454eb23ab64"):
        decoded = decode(real(name))
        limits = {gauge.name: gauge.lead_after for gauge in decoded.decoder.info.gauges}
        for operation, record in walk(real(name)):
            if operation is None and record[0] != 6:
                world = read_world(zlib.decompress(record[8:], -15))
                ours = [decoded.gauges(number, world.start_ms)[-1] for number in (1, 2)]
                shown = {name for name in limits if max(g["dead"] for g in ours) < limits[name]}
                found += [(world.players[n].stock, ours[n - 1], shown) for n in (1, 2)]
    return found


@needs_data
@pytest.mark.parametrize(
    ("gauge", "field", "share", "count", "numbers"),
    [
        ("workers", "workers", 0.1, 3, 16),
        ("army", "army", 0.25, 4, 16),
        ("dead", "losses", 0.15, 3, 18),
    ],
)
def test_against_saved_chapters(gauge, field, share, count, numbers):
    hits = [
        (
            round(float(ours[gauge])) == pytest.approx(getattr(true, field), rel=share, abs=count),
            gauge in shown,
        )
        for true, ours, shown in chapter_readings()
    ]
    print(f"{field}: {sum(hit for hit, _ in hits)} of {len(hits)} readings are within the aim.")
    assert len(hits) == 18
    assert sum(hit for hit, _ in hits) >= 17
    assert [hit for hit, shown in hits if shown] == [True] * numbers


@needs_data
@pytest.mark.parametrize(
    ("group", "workers", "army", "shown"),
    [("duels", 0.002, 0.006, 0.91), ("team games", 0.01, 0.015, 0.72)],
)
def test_against_the_bounds_of_hindsight(group, workers, army, shown):
    found = readings(GROUPS[group])
    assert len(found.workers) > 5000
    assert found.workers_too_low() < workers
    assert found.army_too_low() < army
    assert found.too_high() == 0
    assert found.shown.mean() > shown


@needs_data
@pytest.mark.parametrize(
    ("name", "player", "second", "alive"),
    [
        ("duels/93ffb6a56266693c", 2, 487, 18),
        ("teams/a9177032bf13f0ae", 4, 430, 20),
        ("teams/9ffc5204f5540e0b", 3, 1698, 106),
        ("teams/36b0e4f318da8f56", 2, 20, 33),
    ],
)
def test_villagers_who_are_known_to_be_alive_are_counted(name, player, second, alive):
    assert decode(real(name)).gauges(player, 1000 * second)["workers"][-1] >= 0.9 * alive


@needs_data
@pytest.mark.parametrize(
    ("name", "workers"),
    [
        ("duels/c8ba224cc5d10edb", [9, 9]),
        ("more-duels/59eb14e83543a574", [8, 8]),
        ("duels/05db808054b86c50", [3, 3]),
        ("teams/96d9306f1944b618", [3, 3]),
        ("duels/61e05c23b0ee7418", [6, 6]),
    ],
    ids=["added by a script", "by another", "map revealers", "sheep and gates", "Chinese"],
)
def test_the_villagers_of_the_start(name, workers):
    decoded = decode(real(name))
    assert [decoded.gauges(number)["workers"][0] for number in (1, 2)] == workers


@needs_data
def test_the_estimates_of_every_duel_are_possible():
    assert len(DUELS) == 167
    for name in DUELS:
        decoded = decode(real(name))
        trained = decoded.of(Kind.TRAIN)
        for number, stock in header_of(real(name)).stocks.items():
            gauges = decoded.gauges(number)
            signed = {"worth"}
            assert all(gauges[g.name].min() >= 0 for g in GAUGES if g.name not in signed), name
            housing = np.maximum(gauges["housing"], stock.workers + stock.army)
            assert (gauges["workers"].round() + gauges["army"].round() <= housing).all(), name
            assert (np.diff(gauges["dead"]) >= 0).all(), name
            soldiers = trained[(trained["player"] == number) & (trained["item"] != VILLAGER)]
            before = gauges["game_ms"] <= soldiers["game_ms"].min(initial=2**31 - 1)
            assert (gauges["army"][before].round() <= stock.army).all(), name


@needs_data
def test_no_gauge_depends_on_type_ids_or_on_the_parts_of_buildings():
    def enlarge(record):
        words = np.frombuffer(record, "<i4", 88, 4).reshape(8, 11).copy()
        words[0, [3, 6]] += [2 * 50, 50]
        words[0, 2] *= 5
        return record[:4] + words.tobytes() + record[-4:]

    assert decode(rewritten(real("68.0"), CHECKSUM, enlarge)).story == decode(real("68.0")).story


@needs_data
def test_pastures_are_no_army():
    sicilians, khitans = (decode(real(KHITANS)).gauges(n, 1_470_000)[-1] for n in (1, 2))
    assert sicilians["army"] > 2 * khitans["army"]
    assert 1 < khitans["holdings"] / sicilians["holdings"] < 1.25  # 51 units against 45


@needs_data
def test_a_start_in_debt_keeps_its_snapshots():
    decoded = decode(real("teams/f8f5811d9e5ed786"))
    assert len(decoded.of(Kind.GAUGES_LOST)) == 0
    assert decoded.gauges(1)["bank"][0] == 0


@needs_data
def test_huns_get_no_lead_from_needing_no_houses():
    huns = decode(real("formats/team-2v2")).gauges(1)
    assert (huns["housing"] - huns["units"]) == pytest.approx(17)
