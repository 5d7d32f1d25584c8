"""Every column's value, worked out by hand. test_features.py has those of the initiative paper."""

import numpy as np
import pytest
from pytest import approx

from initiative.adapters.events import (
    EVENT,
    Batch,
    Capability,
    Category,
    Gauge,
    Kind,
    MatchInfo,
    Player,
)
from initiative.engine.features import pressure, production
from initiative.engine.features.fold import column_names, columns
from initiative.engine.features.table import feature_table

MINUTE, RECENT = 59 / 60, 199 / 200  # what a second leaves of a sum
FORWARD, HOME = {"x": 85, "y": 10}, {"x": 20, "y": 10}  # for player 1: depths of 0.75 and 0.1
TICK = {"kind": Kind.SNAPSHOT, "player": 0}


def rows_of(*lines, gauges=(), sides=(0, 1)):
    """Each row by column name, for events given as dictionaries. Player 1 is the default."""
    players = tuple(
        Player(number=number, side=side, name="", origin=(10 + 100 * side, 10))
        for number, side in enumerate(sides, 1)
    )
    info = MatchInfo(
        game="test", id="", version="", map="", map_size=(120, 120), players=players,
        clock_rate=1, capabilities=frozenset(Capability), gauges=gauges, milestones=("I", "II"),
    )  # fmt: skip
    events = np.zeros(len(lines), EVENT)
    events[["x", "y", "target", "target_owner"]] = (np.nan, np.nan, -1, -1)
    for event, line in zip(events, lines, strict=True):
        for field, value in {"player": 1, "count": 1, "amount": 1, **line}.items():
            event[field] = value
    table = feature_table(info, Batch(events, np.arange(100, dtype=np.int32), len(events)))
    return [dict(zip(column_names(gauges), row, strict=False)) for row in table.rows.tolist()]


def order(kind, category, value, **more):
    return {"kind": kind, "category": category, "value": value, **more}


STRIKE = {"kind": Kind.ORDER, **FORWARD, "target": 7, "target_owner": 2}
WORKERS = order(Kind.TRAIN, Category.WORKER, 50, work_ms=25_000)
CLICK = order(Kind.RESEARCH, Category.AGE, 500, work_ms=40_000)
SPENDING = [
    order(Kind.TRAIN, Category.ARMY, 300),
    order(Kind.TRAIN, Category.COMPLEX, 100),
    order(Kind.RESEARCH, Category.TECHNOLOGY, 250),
    order(Kind.RESEARCH, Category.ECONOMY, 150),
    order(Kind.BUILD, Category.BASE, 400),
]

# The events at 0:00, and the column's value ten seconds later.
CASES = {
    "depth": ([FORWARD, HOME], 0.85 * MINUTE**10 / (2 * MINUTE**10 + 5)),
    "army_depth": (
        [{**FORWARD, "count": 10}, {**HOME, "count": 99}, {**FORWARD, "kind": Kind.RALLY}],
        (7.5 + 4) * RECENT**10 / (50 * RECENT**10 + 20),  # a group counts as 40 at most
    ),
    "strikes": (
        [STRIKE, STRIKE, {**STRIKE, "target_owner": 0}, {**STRIKE, "target_owner": 1}],
        2 * RECENT**10 / (2 * RECENT**10 + 10),
    ),
    "attack_moves": ([{"kind": Kind.ATTACK, **HOME}, HOME], RECENT**10 / (RECENT**10 + 10)),
    "all_attack_moves": ([{"kind": Kind.ATTACK, **HOME}, HOME], 1 / (1 + 20)),
    "forward_buildings": (
        [order(Kind.BUILD, 0, 200, **FORWARD), order(Kind.BUILD, 0, 900, **HOME)],
        200 * RECENT**10 / (200 * RECENT**10 + 600),
    ),
    "tempo": ([{}, {}, HOME, {"player": 2}], 2 * RECENT**10 / (4 * RECENT**10 + 30)),
    "all_actions": ([{}, {}, HOME, {"player": 2}], 2 / (4 + 100)),
    "worker_production": (
        [{**WORKERS, "amount": 9}, {**WORKERS, "player": 2, "work_ms": 4000}],
        (10 - 4) / (14 + 250),  # seconds of work, and not the length of the queue
    ),
    "economy_upgrades": (SPENDING, 1 / (1 + 4)),
    "bases": (SPENDING, 1 / (1 + 3)),
    "research": (SPENDING, 400 / (400 + 1000)),
    "milestones": ([{"kind": Kind.MILESTONE}], 1 / (1 + 4)),
    "recent_spending": (SPENDING, 1200 * RECENT**10 / (1200 * RECENT**10 + 600)),
    "recent_army": (SPENDING, 400 * RECENT**10 / (400 * RECENT**10 + 600)),
    "recent_upgrades": (SPENDING, 250 * RECENT**10 / (250 * RECENT**10 + 600)),
    "age": ([{"kind": Kind.MILESTONE}, CLICK], 1.25),
}


@pytest.mark.parametrize("name", CASES)
def test_a_column_has_its_value_and_the_other_side_negates_it(name):
    lines, expected = CASES[name]
    assert rows_of(*lines, {**TICK, "game_ms": 10_000})[-1][name] == approx(expected)
    mirrored = [line | {"x": 120 - line["x"]} if "x" in line else line for line in lines]
    swapped = rows_of(*mirrored, {**TICK, "game_ms": 10_000}, sides=(1, 0))
    assert swapped[-1][name] == approx(-expected)


def test_no_column_of_pressure_or_production_lacks_a_case():
    assert {c.name for c in (*pressure.COLUMNS, *production.COLUMNS) if c.fitted} == set(CASES)


def test_an_age_counts_from_its_click_and_only_once():
    ticks = [{**TICK, "game_ms": 1000 * second} for second in (20, 50, 60, 90)]
    again, reached = {**CLICK, "amount": 0, "game_ms": 10_000}, {"kind": Kind.MILESTONE}
    rows = rows_of(CLICK, again, *ticks[:2], {**reached, "game_ms": 60_000}, *ticks[2:])
    assert [row["age"] for row in rows] == [0, 0.25, 0.5, 1, 1, 1]


def test_each_resignation_counts_once_as_a_share_of_the_team():
    resign = {"kind": Kind.RESIGN}
    lines = [TICK, resign, resign, TICK, {**resign, "player": 6}, TICK]
    rows = rows_of(*lines, sides=(0, 0, 0, 0, 1, 1))
    assert [row["players_remaining"] for row in rows] == [0, -0.25, 0.25]


def snapshot(second, *by_player):
    readings = [
        {"kind": Kind.GAUGE, "player": player, "item": item, "value": value}
        for player, values in enumerate(by_player, 1)
        for item, value in enumerate(values)
    ]
    return [line | {"game_ms": 1000 * second} for line in (*readings, TICK)]


def test_a_gauge_gives_a_lead_a_margin_and_a_trend():
    gauges = Gauge("income", "economy", 1, 5, trend=False), Gauge("losses", "army", -1, 10)
    first, second = rows_of(
        *snapshot(0, (30, 10), (15, 20)), *snapshot(200, (30, 50), (15, 20)), gauges=gauges
    )
    assert column_names(gauges)[-4:] == [
        "gauge_income",
        "gauge_losses",
        "margin_losses",
        "trend_losses",
    ]
    assert list(first.values())[-4:] == approx([15 / 50, -10 / 40, -10 / 230, 0])
    # After 200 s, the moving average has gone half of the way from 10 to 50.
    assert list(second.values())[-3:] == approx([30 / 80, 30 / 270, 20 / 90])
    assert [column.sign for column in columns(gauges)[-4:]] == [1, -1, -1, -1]


def test_a_team_s_gauge_is_its_players_mean():
    gauges = (Gauge("bank", "economy", 1, 10),)
    (row,) = rows_of(*snapshot(0, [50], [10], [30]), gauges=gauges, sides=(0, 1, 1))
    assert row["gauge_bank"] == approx(30 / 80)


@pytest.mark.parametrize(
    ("second", "workers", "expected"),
    [(0, (3, 33), -np.log(33 / 8)), (0, (6, 3), 0), (0, (30, 27), 0), (60, (33, 3), 0)],
)
def test_only_an_unfair_start_is_a_head_start_and_it_fades(second, workers, expected):
    gauges = (Gauge("workers", "economy", 1, 20, shows="workers"),)
    lines = *snapshot(second, *zip(workers)), *snapshot(600, [80], [10])
    assert [row["head_start"] for row in rows_of(*lines, gauges=gauges)] == approx(
        [expected, expected / 2]
    )


def test_the_army_s_gauges_wait_for_an_army():
    gauges = (
        Gauge("soldiers", "army", 1, 7, shows="army"),
        Gauge("dead", "fights", -1, 7),
        Gauge("dead_workers", "fights", -1, 7, unarmed=True),
    )
    readings = [snapshot(at, (soldiers, 3, 3), (1, 0, 0)) for at, soldiers in enumerate((1, 2, 0))]
    rows = rows_of(*(line for lines in readings for line in lines), gauges=gauges)
    assert [row["gauge_dead"] for row in rows] == approx([0, 0.3, 0.3])
    assert [row["gauge_dead_workers"] for row in rows] == approx([0.3, 0.3, 0.3])
