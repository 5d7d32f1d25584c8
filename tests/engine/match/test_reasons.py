import re

import pytest
from scripted import Script
from support import DATA, needs_data

from initiative.adapters.aoe2 import story as aoe2
from initiative.adapters.events import Category, Gauge, Kind
from initiative.adapters.sc2 import story as sc2
from initiative.engine.match.changes import Stretch
from initiative.engine.match.reasons import explain
from initiative.engine.match.recruits import plural
from initiative.engine.recordings.one import score
from initiative.engine.text import CAUSES, fill


def reasons(script, since=1000, now=1100, **gains):
    """The cause and the sentence, if Ada's causes had gained so much."""
    timeline = script.add(1, Kind.MOVE, 1).play().timeline
    gains = dict.fromkeys(CAUSES, 0.0) | gains
    span = 1000 * since, 1000 * now, 1000 * now
    cause, template = explain(Stretch(timeline.story, timeline.records, 0, gains, *span))
    return cause, fill(template, timeline.story.names)


def eventful(**gauge):
    script = Script(gauge=gauge).reach(1010, 1, "Castle Age").reach(1090, 2, "Castle Age")
    script.snapshot(1000, workers=(40, 46), army=(10, 10), losses=(5, 5))
    return script.snapshot(1100, workers=(52, 40), army=(10, 10), losses=(7, 17))


@pytest.mark.parametrize(
    ("cause", "opening"),
    [
        ("technology", "Ada reached Castle Age 1:20 earlier"),
        ("economy", "Ada took the lead in villagers (52 to 40"),
        ("fights", "Bo lost 12 units against 2"),
    ],
)
def test_a_sentence_opens_with_a_fact_of_the_cause_that_moved_most(cause, opening):
    gains = {"technology": 0.05, "economy": 0.05, "fights": 0.05} | {cause: 0.2}
    label, sentence = reasons(eventful(), **gains)
    assert label == cause and sentence.startswith(opening)


def test_a_cause_with_no_fact_gives_way_and_one_that_fell_is_left_out():
    assert reasons(eventful(), army=0.3, technology=-0.1, economy=-0.1) == (
        "fights",
        "Bo lost 12 units against 2",
    )


def test_estimates_are_hedged_and_rough_ones_are_no_numbers():
    hedged, rough = (
        reasons(eventful(accuracy=how), economy=0.3)[1] for how in ("estimate", "lead")
    )
    assert "(about 52 to 40, from 6 behind)" in hedged and "lost about 12 units" in hedged
    assert not re.search(r"\d\d ", rough.replace("1:20", ""))


def test_nothing_later_is_told():
    assert reasons(eventful(), now=1050, technology=0.3)[1] == "Ada reached Castle Age first"


def test_a_side_that_never_went_forward_does_not_pull_back():
    def play(theirs):
        script = Script()
        for second in range(880, 1100, 5):
            script.add(second, Kind.MOVE, 2, at=theirs if second < 1000 else (90, 90))
        return reasons(script, initiative=0.3)[1]

    assert play((20, 20)) == "Bo pulled back"
    assert play((90, 90)) == "Ada gained with no event that stands out"


def test_a_big_fight_leads_a_slight_fact_of_the_cause_that_moved_most():
    script = (
        Script().snapshot(1000, workers=(65, 77)).snapshot(1100, workers=(68, 76), losses=(9, 40))
    )
    cause, sentence = reasons(script, economy=0.15, fights=0.1)
    assert cause == "fights" and sentence.startswith("Bo lost 40 units against 9")


def test_more_gathered_outweighs_a_late_first_age_and_a_cheap_upgrade_is_not_told():
    gauges = (Gauge("gathered", "economy", 1, 5, shows="gathered"),)
    script = Script(gauges=gauges).reach(950, 2, "Feudal Age").reach(1050, 1, "Feudal Age")
    script.add(1020, Kind.RESEARCH, 1, "Loom", category=Category.ECONOMY, value=50)
    script.snapshot(1000, gathered=(2000, 2000)).snapshot(1100, gathered=(3400, 3000))
    cause, sentence = reasons(script, technology=0.15, economy=0.1)
    assert cause == "economy" and sentence.startswith("Ada gathered about 40% more resources")
    assert "Loom" not in sentence


@pytest.mark.parametrize(
    ("army", "sentence"),
    [(0, "Ada gained with no event that stands out"), (8, "Ada moved out")],
)
def test_only_an_army_moves_out(army, sentence):
    script = Script().snapshot(1000, army=(army, army)).snapshot(1100, army=(army, army))
    for second in range(880, 1100, 5):
        script.add(second, Kind.MOVE, 2, at=(20, 20))
        script.add(second, Kind.MOVE, 1, at=(20, 20) if second < 1000 else (90, 90))
    assert reasons(script, initiative=0.3)[1] == sentence


def test_an_attack_that_cost_its_units_was_beaten_back():
    script = Script().snapshot(900, army=(8, 8)).snapshot(1100, army=(4, 4), losses=(4, 4))
    for second in range(880, 1100, 5):
        script.add(second, Kind.MOVE, 2, at=(20, 20) if second < 1000 else (90, 90))
    assert reasons(script, initiative=0.3) == ("initiative", "Ada beat back Bo's attack")


@pytest.mark.parametrize(("raided", "held"), [(0, True), (9, False)])
def test_a_rush_is_held_only_if_the_workers_live(raided, held):
    script = Script().build(480, 2, "Watch Tower", (15, 15)).snapshot(500, workers=(20, 20))
    script.snapshot(600, workers=(20, 20), workers_lost=(raided, 0))
    sentence = reasons(script, since=500, now=600, initiative=0.3)[1]
    assert (sentence == "Ada held against Bo's forward Watch Tower") == held


def test_a_proxy_that_has_not_attacked_is_not_held():
    script = Script().build(480, 2, "Archery Range", (15, 15))
    script.snapshot(500, workers=(20, 20)).snapshot(600, workers=(20, 20))
    sentence = reasons(script, since=500, now=600, initiative=0.3)[1]
    assert sentence == "Bo's forward Archery Range had yet to pay off"


def test_a_heavy_raid_is_told_in_place_of_the_totals():
    script = Script().snapshot(1000, workers=(90, 90))
    script.snapshot(1100, workers=(90, 60), losses=(40, 80), workers_lost=(2, 30))
    assert reasons(script, fights=0.3)[1].startswith("Bo lost 30 villagers against 2")


def test_an_unequal_start_is_called_one():
    script = Script().snapshot(60, workers=(99, 14))
    sentence = reasons(script, since=10, now=70, economy=0.3)[1]
    assert sentence == "Ada began an unequal game with more villagers (99 to 14)"


def test_a_narrow_win_of_the_race_to_a_late_age_is_told():
    script = Script().reach(1050, 1, "Castle Age").reach(1060, 2, "Castle Age")
    assert reasons(script, technology=0.3)[1] == "Ada reached Castle Age just ahead"


def test_an_army_s_gain_names_its_new_units_as_upgraded_by_then():
    script = Script().snapshot(1000, army=(5, 5)).snapshot(1100, army=(20, 5))
    script.train(900, 1, "Knight", 30).train(1010, 1, "Archer", 12).train(1020, 1, "Monk")
    script.research(1030, 1, "Crossbowman").research(1200, 1, "Arbalester")
    script.train(1040, 2, "Scorpion", 20)
    sentence = reasons(script, army=0.3)[1]
    assert sentence == "Ada pulled ahead in army units (20 to 5) with Crossbowmen"


def test_each_game_has_its_own_plurals():
    names = ("Knight", "Pikeman", "Janissary", "Barracks", "Light Cavalry", "Man-at-Arms", "Obuch")
    assert [plural(name, aoe2.VOCABULARY) for name in names] == [
        "Knights", "Pikemen", "Janissaries", "Barracks", "Light Cavalry", "Men-at-Arms", "Obuchs",
    ]  # fmt: skip
    names = ("Colossus", "High Templar", "Roach", "Phoenix")
    expected = ["Colossi", "High Templar", "Roaches", "Phoenixes"]
    assert [plural(name, sc2.VOCABULARY) for name in names] == expected


def test_an_earlier_expansion_is_told_while_it_pays():
    script = Script().build(900, 1, "Town Center", (20, 10)).build(1020, 2, "Town Center", (80, 90))
    assert reasons(script, economy=0.3)[1] == "Ada placed a second Town Center 2:00 earlier"


@pytest.mark.parametrize(("amount", "verb"), [(0, "resigned"), (1, "dropped out")])
def test_a_team_s_swing_names_who_left(amount, verb):
    script = Script(4).add(1050, Kind.RESIGN, 4, amount=amount)
    assert reasons(script, players=0.3) == ("players", f"Di {verb}")


def test_each_cause_has_a_fact_for_the_side_that_it_speaks_for():
    script = eventful(accuracy="estimate").research(1020, 2, "Fletching")
    script.add(1030, Kind.RESEARCH, 2, "Wheelbarrow", category=Category.ECONOMY)
    script.train(1040, 2, "Knight", 4).attack(1050, 2)
    timeline = script.play().timeline
    assert timeline.facts(1_100_000).causes == {
        "initiative": ("", "100% of orders forward to 0%"),
        "economy": ("about 52 villagers to 40", "1 economy upgrade to 0"),
        "army": ("", "4 new army units to 0"),
        "technology": ("Castle Age 1:20 earlier", "1 upgrade to 0"),
        "fights": ("lost about 7 units to 17", ""),
    }
    assert timeline.facts(1_015_000).causes == {
        "economy": ("", "about 46 villagers to 40"),
        "technology": ("first to Castle Age", ""),
    }
    assert timeline.facts(999_000) is None


@needs_data
def test_a_caption_says_that_it_is_a_swing_and_quotes_the_standing_on_screen():
    quoted = 0
    for path in sorted((DATA / "sc2/tournament").iterdir())[:8]:
        timeline = score(path).timeline
        for swing in (marker for marker in timeline.markers() if marker.kind == "swing"):
            on_air_ms = swing.game_ms + 20_000
            caption, detail = timeline.caption(swing, on_air_ms)
            assert re.fullmatch(
                rf"\d+-point swing to \{{s{swing.side}\}} since \d+:\d\d: ",
                caption.removesuffix(detail),
            )
            if said := re.search(r"army supply \((\d+) to (\d+)", detail):
                shown = [own.army_supply for own in timeline.standing(on_air_ms).players]
                assert [int(said[1 + swing.side]), int(said[2 - swing.side])] == shown
                quoted += 1
    assert quoted


def test_a_fact_gives_no_number_for_what_is_only_known_as_a_lead():
    causes = eventful(accuracy="lead").play().timeline.facts(1_100_000).causes
    assert (causes["economy"][0], causes["fights"][0]) == ("more villagers", "lost fewer units")
