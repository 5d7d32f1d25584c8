import pytest
from scripted import Script, told

from initiative.adapters.events import Gauge, Kind
from initiative.engine.features.clashes import ARMIES
from initiative.engine.text import fill


def fighting(script, *losses, workers_lost=None, start=600, lull=6):
    """Snapshots 10 s apart with these running totals, and then some with no more."""
    size, workers_lost = len(losses[0]), workers_lost or [(0,) * len(losses[0])] * len(losses)
    script.snapshot(start, workers=[25] * size)
    steps = list(zip(losses, workers_lost, strict=True))
    for step, (lost, workers) in enumerate(steps + steps[-1:] * lull, 1):
        script.snapshot(start + 10 * step, workers=[25] * size, losses=lost, workers_lost=workers)
    return script


def fights(script):
    return [moment for moment in script.play().timeline.moments() if moment.until_ms]


@pytest.mark.parametrize(
    ("gauge", "sentence"),
    [
        ({}, "Bo lost 12 units in a fight, and Ada 4"),
        ({"accuracy": "estimate"}, "Bo lost about 12 units in a fight, and Ada about 4"),
        ({"accuracy": "lead"}, "Bo lost more units in a fight"),
        ({"accuracy": "estimate", "lead_after": 10}, "Bo lost more units in a fight"),
    ],
)
def test_a_fight_is_told_after_a_lull_and_as_exactly_as_it_is_known(gauge, sentence):
    (fight,) = fights(fighting(Script(gauge=gauge).train(500, 1, "Archer"), (1, 5), (4, 12)))
    assert (fight.since_ms, fight.until_ms, fight.game_ms) == (600_000, 620_000, 650_000)
    assert (fight.kind, fight.player, fight.text) == ("fight", 2, sentence)


def test_a_raid_and_a_skirmish_too_small_to_tell():
    raid = fighting(Script(), (6, 1), workers_lost=[(5, 0)])
    assert told(raid, "raid") == [(640, "Ada lost 5 villagers to a raid")]
    assert told(fighting(Script(), (1, 2))) == []


def test_estimated_losses_are_no_raid_while_the_opponent_has_no_army():
    script = fighting(Script(gauge={"accuracy": "estimate"}), (6, 1), workers_lost=[(5, 0)])
    assert told(script.train(500, 1, "Archer"), "raid", "fight") == []
    assert told(script.train(500, 2, "Archer"), "raid") != []


def test_a_long_battle_is_one_moment_and_a_raid_within_it_is_another():
    losses = [(3 * step + 15 * (step > 9), 4 * step) for step in range(1, 61)]
    workers = [(15 * (step > 9), 0) for step in range(1, 61)]
    raid, battle = fights(fighting(Script(), *losses, workers_lost=workers))
    assert (raid.game_ms, raid.text, raid.major) == (
        750_000,
        "Ada lost 15 villagers to a raid",
        True,
    )
    assert battle.text == "Bo lost 240 units in 10 minutes of fighting, and Ada 195"


def test_a_trickle_does_not_keep_a_battle_from_being_told():
    trickle = [(10, 60 + step) for step in range(30)]
    assert fights(fighting(Script(), *trickle))[0].game_ms < 680_000


def test_workers_that_fall_among_an_army_are_told_and_earn_a_caption():
    (fight,) = fights(fighting(Script(), (30, 31), workers_lost=[(14, 0)]))
    assert fight.text == "Bo lost 31 units in a fight, and Ada 30 (including 14 villagers)"
    assert fight.major


def test_a_rout_outweighs_an_even_trade():
    even, rout = (fights(fighting(Script(), lost))[0] for lost in ((8, 9), (1, 16)))
    assert (even.major, rout.major) == (False, True) and even.weight < rout.weight


def test_where_costs_are_known_a_few_dear_units_outweigh_many_cheap_ones():
    shown = ("workers", "army", "losses", "workers_lost", "lost_value", "army_value")
    script = Script(gauges=tuple(Gauge(name, "army", 1, 5, shows=name) for name in shown))
    script.snapshot(600, army_value=(3000, 3000))
    for second in range(610, 660, 10):
        script.snapshot(second, losses=(6, 30), lost_value=(2400, 750))
    assert told(script) == [(640, "Ada lost 2,400 resources in a fight, and Bo 750")]


def test_a_team_game_says_who_was_hit():
    (fight,) = fights(fighting(Script(4), (0, 2, 0, 9)))
    assert fight.player == 4
    assert fight.text == "Bo's team lost 11 units in a fight, mostly Di's, and Ada's team none"
    names = {"s0": "X", "s1": "Y", "p4": "Z"}
    assert fill(fight.template, names) == "Y lost 11 units in a fight, mostly Z's, and X none"


def test_the_fight_that_ends_a_match_is_told_before_the_resignation_and_never_dropped():
    script = fighting(Script(), (6, 7), lull=0).add(615, Kind.RESIGN, 2)
    assert told(script) == [(615, "Bo lost 7 units in a fight, and Ada 6"), (615, "Bo resigned")]
    assert fights(script)[0].weight >= 0.9


@pytest.mark.parametrize(("lost", "kinds"), [((6, 7), ["fight", "ending"]), ((1, 16), ["fight"])])
def test_a_last_fight_that_had_no_caption_gets_one_at_the_end(lost, kinds):
    moments = fights(fighting(Script(), lost).add(700, Kind.RESIGN, 2))
    assert [moment.kind for moment in moments] == kinds and moments[-1].major


@pytest.mark.parametrize(("second", "marked"), [(590, True), (700, False)])
def test_a_first_attack_never_follows_a_fight(second, marked):
    script = fighting(Script(), (4, 12)).attack(second, 1)
    labels = [marker.label for marker in script.play().timeline.markers()]
    assert ("First attack" in labels) == marked


def test_a_fight_weighs_more_only_if_the_curve_moved_to_its_winner():
    story = fighting(Script(), (4, 9)).play().timeline.story
    last = len(story.log.readings) - 1

    def weight(move_to_ada):
        def lead_before(game_ms):
            return move_to_ada if game_ms > 600_000 else 0.0

        (fight,) = story.fights.of_span(ARMIES, 0, last, 700_000, lead_before)
        return fight.weight

    assert weight(0.2) > weight(0.0) == weight(-0.2)
