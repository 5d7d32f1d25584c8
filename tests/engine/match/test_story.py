import numpy as np
import pytest
from msgspec.structs import astuple, replace
from scripted import Script, told
from support import DATA, needs_data

from initiative.adapters.events import Capability, Category, Kind, Note, Step
from initiative.engine.recordings.one import score
from initiative.engine.text import fill


def test_ages_first_units_and_key_upgrades_are_told_once():
    script = Script().research(400, 2, "Feudal Age").reach(530, 2, "Feudal Age")
    script.train(5, 1, "Villager", category=Category.WORKER).add(6, Kind.TRAIN, 1, item=999)
    script.train(560, 2, "Mangonel").train(580, 2, "Mangonel").research(600, 2, "Loom").train(
        605, 2, "Spearman"
    )
    script.research(610, 2, "Fletching").research(620, 2, "Fletching").research(630, 1, "Fletching")
    script.research(900, 1, "Cavalier").train(910, 1, "Knight")
    assert told(script) == [
        (400, "Bo clicked up to Feudal Age"),
        (530, "Bo reached Feudal Age"),
        (560, "Bo queued a first Mangonel"),
        (610, "Bo ordered Fletching"),
        (900, "Ada ordered the Cavalier upgrade"),
        (910, "Ada queued a first Cavalier"),
    ]


def test_buildings_are_counted_and_one_placed_again_or_in_a_burst_is_not():
    script = Script().build(900, 1, "Town Center", (20, 10)).build(905, 1, "Town Center", (21, 11))
    script.build(950, 1, "Town Center", (10, 25)).build(960, 1, "Town Center", (10, 10))
    script.build(970, 2, "Castle", (80, 80)).build(980, 2, "Castle", (20, 20))
    script.build(982, 2, "Castle", (25, 25)).build(984, 2, "Castle", (30, 30))
    script.build(990, 2, "Stable", (85, 80)).build(995, 2, "House", (25, 20))
    assert told(script, "base", "building", "forward") == [
        (900, "Ada placed a second Town Center"),
        (950, "Ada placed a third Town Center"),
        (970, "Bo placed a Castle"),
        (980, "Bo placed a forward Castle"),
    ]


def test_a_nomad_s_first_town_centre_is_no_extra_one():
    script = Script(origins=False).build(9, 1, "Town Center", (20, 10))
    script.build(900, 1, "Town Center", (40, 10))
    assert told(script) == [(900, "Ada placed a second Town Center")]


def test_a_restored_game_knows_of_no_firsts(monkeypatch):
    script = Script(capabilities=frozenset({Capability.SNAPSHOTS}), start_age=None)
    script.train(900, 1, "Archer", 5).build(910, 1, "Town Center", (30, 10))
    monkeypatch.setattr("initiative.engine.match.choice.misfit", lambda *_: None)
    assert told(script) == [(910, "Ada placed another Town Center")]


def test_nothing_is_said_of_armies_where_orders_may_lack_their_player():
    script = Script(capabilities=frozenset({Capability.HISTORY})).train(600, 1, "Archer", 5)
    timeline = script.research(900, 2, "Castle Age").play().timeline
    assert [moment.kind for moment in timeline.moments()] == ["age_click"]
    assert timeline.unit_mix(1) == {}


def test_only_what_stands_out_is_worth_a_caption():
    script = Script().build(600, 1, "Town Center", (20, 10)).build(700, 1, "Town Center", (30, 10))
    script.build(800, 1, "Town Center", (40, 10)).build(810, 2, "Stable", (20, 20))
    script.reach(950, 2, "Castle Age").build(1500, 1, "Stable", (80, 80))
    assert [moment.text for moment in script.play().timeline.moments() if moment.major] == [
        "Ada placed a third Town Center",
        "Bo placed a forward Stable",
        "Bo reached Castle Age",
    ]


@pytest.mark.parametrize(("second", "announced"), [(900, 1), (901, 0)])
def test_an_opening_that_is_settled_late_is_not_announced(second, announced):
    script = Script().train(second, 1, "Archer", 2)
    assert len(told(script, "opening")) == announced
    assert script.play().timeline.opening(1) == "archers"


def test_a_unit_that_starts_upgraded_goes_by_that_name():
    script = Script().train(5, 1, "Knight")
    first = replace(script.info.players[0], upgraded=(("Knight", "Paladin"),))
    script.info = replace(script.info, players=(first, script.info.players[1]))
    assert told(script) == [(5, "Ada queued a first Paladin")]
    assert script.play().timeline.unit_mix(1) == {"Paladin": 1}


def test_templates_take_other_names_and_a_team_game_names_players():
    script = Script(4).reach(100, 3, "Feudal Age").add(200, Kind.RESIGN, 2, amount=1)
    age, dropped = script.play().timeline.moments()
    assert (age.player, age.text) == (3, "Cy reached Feudal Age")
    assert fill(age.template, {"p3": "{p3} \\1"}) == "{p3} \\1 reached Feudal Age"
    assert (dropped.text, dropped.major) == ("Bo dropped out", True)


def test_a_recording_s_own_moments_and_caveats_keep_their_words_and_times():
    script = Script().add(1, Kind.MOVE, 1).add(20, Kind.MOMENT, 2, item=0)
    script.add(30, Kind.CAVEAT, item=1).add(40, Kind.CAVEAT, item=1)
    script.notes += [Note("{s0} took the flag", "flag", True), Note("A record was skipped.")]
    match = script.play()
    assert [astuple(moment) for moment in match.timeline.moments()] == [
        (20_000, 2, "flag", "{s0} took the flag", True, "", 0.5, 0, 0)
    ]
    assert match.card().caveats == [*match.card(29_999).caveats, "A record was skipped."]
    assert match.card(30_000) == match.card()


def test_build_order_unit_mix_and_milestones_as_of_a_time():
    script = Script().train(5, 1, "Villager", 2, Category.WORKER).train(600, 1, "Archer", 3)
    script.build(610, 1, "Watch Tower", (80, 80)).reach(900, 1, "Castle Age")
    script.research(910, 1, "Crossbowman").train(920, 1, "Archer", 4).train(930, 2, "Knight")
    timeline = script.add(940, Kind.TRAIN, 1, item=77, amount=1).play().timeline
    assert timeline.build_order(1) == [
        Step(5000, "unit", "Villager", 2),
        Step(600_000, "unit", "Archer", 3),
        Step(610_000, "building", "Watch Tower", 1, True),
        Step(900_000, "milestone", "Castle Age"),
        Step(910_000, "upgrade", "Crossbowman"),
        Step(920_000, "unit", "Crossbowman", 4),
        Step(940_000, "unit", "Unknown unit"),
    ]
    assert (timeline.unit_mix(1), timeline.unit_mix(1, 909_999)) == (
        {"Crossbowman": 7},
        {"Archer": 3},
    )
    assert (timeline.milestones(1), timeline.milestones(1, 899_999)) == (
        {"Castle Age": 900_000},
        {},
    )
    assert (timeline.opening(1), timeline.opening(1, 599_999)) == ("archers", None)


def test_the_standing_follows_snapshots_and_ages_and_forgets_lost_gauges():
    script = Script(gauge={"accuracy": "estimate", "lead_after": 50}).reach(25, 2, "Feudal Age")
    script.snapshot(10, workers=(7.4, 8), bank=(200, 90)).snapshot(30, losses=(50, 0))
    timeline = script.add(40, Kind.GAUGES_LOST).play().timeline

    def at(second):
        standing = timeline.standing(1000 * second)
        return standing.game_ms // 1000, [astuple(own)[:6] for own in standing.players]

    unknown = (None,) * 4
    assert at(9) == (0, [(1, "Dark Age", *unknown), (2, "Dark Age", *unknown)])
    assert at(24) == (10, [(1, "Dark Age", 7, 0, 0, 200), (2, "Dark Age", 8, 0, 0, 90)])
    assert at(29) == (25, [(1, "Dark Age", 7, 0, 0, 200), (2, "Feudal Age", 8, 0, 0, 90)])
    assert at(99) == (40, [(1, "Dark Age", *unknown), (2, "Feudal Age", *unknown)])
    early, late = timeline.standing(10_000), timeline.standing(30_000)
    assert (early.leads, late.leads) == ([], early.estimated)
    assert early.estimated == ["workers", "army", "losses", "bank"]
    assert [one.game_ms for one in timeline.standings(30_000)] == [10_000, 25_000, 30_000]
    sampled = timeline.sampled_standing(np.array([9000, 10_000, 30_000]))
    np.testing.assert_equal(sampled.figures["workers"][:, 1], [np.nan, 7, 0])
    assert sampled.rough["army"].tolist() == [False, False, True]


def test_a_count_is_never_negative_and_never_wraps_around():
    standing = Script().snapshot(10, workers=(-3, 2.5), bank=(1e30, 7)).play().timeline.standing()
    assert [(own.workers, own.bank) for own in standing.players] == [(0, 2**31 - 1), (2, 7)]


def test_the_story_is_the_same_told_as_it_comes_and_outlasts_the_log_s_buffers():
    script = Script()
    for second in range(0, 3000, 5):
        script.snapshot(second, losses=(second // 200 * 7, second // 300 * 9), workers=(30, 30))
        for _ in range(4):
            script.train(second, 1, f"Unit {second // 500}")
    seen = []

    def watch(match):
        moments = match.timeline.moments()
        assert moments[: len(seen)] == seen
        assert all(moment.game_ms == match.clock_ms for moment in moments[len(seen) :])
        seen[:] = moments

    whole, live = script.play().timeline, script.play(watch).timeline
    assert seen == whole.moments() and len(seen) == 6 + 19
    assert live.standings() == whole.standings() and len(whole.standings()) == 600
    assert len(whole.build_order(1)) == 2400


@pytest.mark.parametrize(
    ("resigning", "winner", "text"),
    [
        ((2, 3, 4), 0, "Bo, Cy and Di resigned"),
        ((2, 2), None, "The recording stops after Bo resigned, with others still playing"),
        ((), None, "The recording stops with no resignation, so it shows no winner"),
    ],
)
def test_the_result_says_who_resigned_and_why_the_recording_stops(resigning, winner, text):
    script = Script(4).add(1, Kind.MOVE, 1)
    for second, player in enumerate(resigning, 10):
        script.add(second, Kind.RESIGN, player)
    match = script.play()
    match.finish()
    assert astuple(match.result)[::3] == (winner, text)
    assert match.result.resigned == list(dict.fromkeys(resigning))


@needs_data
def test_the_arena_game_has_its_towers_and_town_centres():
    moments = score(DATA / "aoe2/duels/ff40e3fbd7f8825f.zip").timeline.moments()
    first, second = ([m.template for m in moments if m.player == number] for number in (1, 2))
    assert "{s0} opened with a tower rush" in first and "{s1} opened with a fast castle" in second
    assert "{s0} placed a ninth forward Watch Tower" in first
    assert "{s1} placed a fourth Town Center" in second


def test_the_first_to_an_age_weighs_more_than_the_second():
    script = Script().reach(1000, 2, "Castle Age").reach(1100, 1, "Castle Age")
    first, second = script.play().timeline.moments()
    assert first.major and first.weight > second.weight
