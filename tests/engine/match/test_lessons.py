"""Each habit on a scripted match, and which habits become lessons."""

import pytest
from builder import build
from msgspec.structs import replace
from scripted import Script
from support import DATA, needs_data

from initiative import InitiativeError, Match, read_match
from initiative.adapters.aoe2.catalogue import items
from initiative.adapters.coaching import COACHED, coaching_of
from initiative.adapters.events import Capability, Category, Gauge, Kind
from initiative.adapters.sc2 import story as sc2
from initiative.engine.match.habits import Habit
from initiative.engine.match.lessons import Pupil, lessons_of, winners_among
from initiative.models import yardstick
from initiative.models.yardstick import Norm, Winner, Winners, Yardsticks

LEVEL = {
    "workers": 30, "army": 10, "losses": 0, "bank": 300, "workers_lost": 0, "idle_seconds": 0,
    "housed_seconds": 0, "supply": 40, "supply_cap": 60,
}  # fmt: skip


class Game(Script):
    """Half an hour with a snapshot every 10 s. A figure is a function of the second, for Ada."""

    def __init__(self, game="aoe2", faction="Franks", rival=(), **figures):
        level, first = LEVEL, 3
        if game == "sc2":
            level, first = LEVEL | {"lost_value": 0, "army_supply": 20, "army_value": 1000}, 12
            super().__init__(
                vocabulary=sc2.VOCABULARY,
                capabilities=frozenset(Capability) - {Capability.SKILLCRAFT},
                milestones=("Second base", "Third base"),
                start_age=None,
            )
        else:
            super().__init__()
        gauges = tuple(Gauge(f"own_{name}", "army", 0, 5, shows=name) for name in level)
        players = tuple(replace(player, faction=faction) for player in self.info.players)
        self.info = replace(self.info, game=game, gauges=gauges, players=players)
        for second in range(0, 1801, 10):
            usual = level if second else level | {"workers": first}
            for player, own in enumerate((figures, dict(rival)), 1):
                for item, name in enumerate(level):
                    value = own[name](second) if name in own and second else usual[name]
                    self.add(second, Kind.GAUGE, player, item=item, value=value)
            self.add(second, Kind.SNAPSHOT)

    def told(self, kind):
        habits = self.play().pupil(1).habits
        return [
            (h.since_ms // 1000, h.until_ms // 1000, h.text)
            for h in habits
            if h.kind == kind and h.text
        ]


def rising(since, until, amount, start=0):
    return lambda second: start + amount * min(max((second - since) / (until - since), 0), 1)


def between(since, until, inside, outside):
    return lambda second: inside if since <= second <= until else outside


def test_idle_time_ends_at_castle_age_and_names_the_wait_for_houses():
    def idle(second):
        return rising(300, 470, 170)(second) + rising(1300, 1500, 200)(second)

    game = Game(idle_seconds=idle, housed_seconds=rising(300, 340, 40)).reach(1200, 1, "Castle Age")
    sentence = (
        "The town centre stood idle for about 2:50 before Castle Age, which is 7 villagers. "
        "For at least 0:40 of that, it waited for a house"
    )
    assert game.told("idle") == [(10, 1200, sentence)]


def test_a_wait_for_a_house_is_not_believed_after_losses():
    figures = {"idle_seconds": rising(300, 470, 170), "housed_seconds": rising(300, 340, 40)}
    game = Game(losses=rising(200, 230, 5), **figures).reach(1200, 1, "Castle Age")
    sentence = "The town centre stood idle for about 2:10 before Castle Age, which is 5 villagers"
    assert game.told("idle") == [(10, 1200, sentence)]


def test_a_civilisation_that_starts_without_food_may_idle_at_first():
    ((*_, text),) = Game(faction="Chinese", idle_seconds=rising(10, 60, 50)).told("idle")
    assert "about 0:00" in text


def test_unspent_resources_must_lie_for_a_while_and_not_be_savings():
    def bank(second):
        return (
            9000
            if second == 500
            else 2500
            if second == 950
            else between(900, 1020, 1800, 300)(second)
        )

    sentence = "At least 1,800 resources lay unspent for 2:00, and 2,500 at the most"
    assert Game(bank=bank).told("unspent") == [
        (900, 1020, f"{sentence}. That would have bought about 20 soldiers")
    ]
    for game, free in (
        (Game(bank=bank).research(1030, 1, "Castle Age"), 800),
        (Game(bank=bank, supply=between(800, 850, 195, 40)), 300),
    ):
        (habit,) = (one for one in game.play().pupil(1).habits if one.kind == "unspent")
        assert habit.value * habit.scale == pytest.approx(free)


def test_an_age_is_late_only_behind_the_opponents_and_by_the_players_opening():
    game = (
        Game().reach(600, 1, "Feudal Age").reach(590, 2, "Feudal Age").reach(1100, 2, "Castle Age")
    )
    sentence = "Castle Age had not come by 30:00, 11:40 after the opponent's"
    assert game.told("late_age") == [(1100, 1800, sentence)]
    game.research(660, 1, "Castle Age").reach(1250, 1, "Castle Age")
    assert game.told("late_age") == [
        (1100, 1250, "Castle Age came at 20:50, 2:30 after the opponent's")
    ]
    assert [h.peers for h in game.play().pupil(1).habits if h.subject == "Castle Age"] == [
        "with no Feudal army"
    ]
    game.info = replace(game.info, mode="Empire Wars")
    assert game.told("late_age") == []


@pytest.mark.parametrize(
    ("faction", "rival_s", "count"), [("Franks", 620, 1), ("Burmese", 620, 0), ("Franks", 900, 0)]
)
def test_an_economy_upgrade_is_late_unless_it_is_free_or_the_opponent_waited_too(
    faction, rival_s, count
):
    game = Game(faction=faction).reach(600, 1, "Feudal Age").research(1000, 1, "Double-Bit Axe")
    text = "Double-Bit Axe was ordered at 16:40, 6:40 after Feudal Age, "
    text += "which cost roughly 290 resources"
    game.research(rival_s, 2, "Double-Bit Axe")
    assert game.told("late_economy_upgrade") == [(600, 1000, text)] * count


@pytest.mark.parametrize(("army", "lost", "count"), [(9, 0, 0), (9, 6, 1), (4, 6, 0)])
def test_an_army_upgrade_is_late_only_if_a_living_army_suffered(army, lost, count):
    game = Game(army=lambda second: army, losses=rising(800, 830, lost)).reach(600, 1, "Feudal Age")
    game.train(650, 1, "Archer", 5).train(700, 1, "Skirmisher", 4).research(1000, 1, "Fletching")
    text = (
        "Fletching was ordered at 16:40, 5:00 after 6 archers and skirmishers had been queued, "
        "and meanwhile the opponent won the trades"
    )
    assert game.told("late_army_upgrade") == [(700, 1000, text)] * count


def test_a_raid_counts_unless_it_was_answered():
    raided = {"losses": rising(900, 930, 9), "workers_lost": rising(900, 930, 9)}
    assert Game(**raided).told("raid") == [
        (900, 930, "A raid killed 9 villagers, of 30 at its start")
    ]
    assert Game(rival=raided, **raided).told("raid") == []


def test_no_count_of_the_living_is_given_once_the_estimate_is_rough():
    game = Game(losses=rising(900, 930, 9, start=200), workers_lost=rising(900, 930, 9))
    gauges = [replace(gauge, accuracy="estimate") for gauge in game.info.gauges]
    gauges[:2] = [replace(gauge, lead_after=100) for gauge in gauges[:2]]
    game.info = replace(game.info, gauges=tuple(gauges))
    assert game.train(5, 2, "Archer").told("raid") == [
        (900, 930, "A raid killed about 9 villagers")
    ]


def test_starcrafts_blocks_gaps_and_trades():
    losses = {"losses": rising(900, 930, 12), "lost_value": rising(900, 930, 1500)}
    rival = {"losses": rising(900, 930, 3), "lost_value": rising(900, 930, 300)}
    blocks = {"supply": between(200, 300, 60, 40), "bank": between(250, 400, 400, 100)}
    game = Game("sc2", "Terran", rival, **losses, **blocks)
    for second in (*range(17, 341, 17), *range(442, 700, 17)):
        game.add(second, Kind.TRAINED, 1, "SCV", category=Category.WORKER)
    ((since, until, text),) = game.told("supply_block")
    assert (since, until) == (240, 300) and "about 1:00 with 400 or more" in text
    text = "No worker was in production for 1:25 of the first 11:10, which is 5 workers"
    assert game.told("worker_gap") == [(0, 670, text)]
    text = "A fight that began with 20 army supply against 20 "
    text += "cost units worth 1,500 resources, against 300 of theirs"
    assert game.told("bad_trade") == [(900, 930, text)]
    game.add(100, Kind.PLACED, 1, "Barracks", (85, 85))  # a proxy cuts workers on purpose
    assert game.told("worker_gap") == []


def pupil(*habits, rating=1000, exemplary=False):
    return Pupil(replace(Script().info, game="aoe2"), rating, list(habits), exemplary)


def habit(kind, value, price=10, subject=""):
    return Habit(
        kind=kind,
        subject=subject,
        value=value,
        until_ms=10**6,
        margin=30,
        price=price,
        text="It was so",
    )


def test_a_lesson_needs_a_clear_margin_and_the_costliest_three_are_told():
    topics = ("idle", "late_army_upgrade", "raid", "unspent", "late_age, A", "late_age, B")
    norms = {topic: {0: Norm(99, 0, 0), 1200: Norm(25, 60, 100, 900, 1400)} for topic in topics}
    norms["late_army_upgrade"][1200] = Norm(25, 60, 61, 900, 1400)
    reference = Yardsticks(norms={"aoe2": norms})
    assert (
        lessons_of(pupil(habit("idle", 100), habit("late_army_upgrade", 89)), None, reference) == []
    )
    habits = [habit("idle", 130), habit("late_army_upgrade", 90), habit("raid", 110, 40)]
    habits += [habit("late_age", 200, subject="A"), habit("late_age", 210, subject="B")]
    found = lessons_of(pupil(*habits), None, reference)
    assert [(one.kind, one.cost) for one in found] == [
        ("raid", 2000),
        ("late_age", 1500),
        ("idle", 700),
    ]
    assert found[2].text == "It was so. Winners usually idle for 1:00 in that time."
    assert found[2].yardstick == "25 winners rated 900 to 1,400 in Initiative's reference games"
    (unrated,) = lessons_of(pupil(habit("idle", 40), rating=None), None, reference)
    assert unrated.yardstick.startswith("99 winners in")


@pytest.mark.parametrize(
    ("count", "rating", "source"),
    [(20, 1300, "these"), (19, 1300, "reference"), (20, 1500, "reference")],
)
def test_the_games_at_hand_are_the_yardstick_if_enough_winners_have_a_similar_rating(
    count, rating, source
):
    others = [pupil(habit("idle", 0.01), rating=rating, exemplary=True)] * count
    others += [pupil(habit("idle", 0.9))] * 30  # losers
    (lesson,) = lessons_of(pupil(habit("idle", 99)), winners_among(others, others[0].info))
    assert lesson.yardstick.endswith(f"{source} games")


def test_the_aggregates_take_the_nearest_winners_where_few_are_similar():
    winners = Winners([Winner(1000 + 100 * at, {"idle": at}) for at in range(41)], 400)
    norms = winners.summed_up()["idle"]
    assert norms[0] == Norm(41, 20, 30) and norms[800] == Norm(20, 9.5, 14.25, 1000, 2900)


@pytest.mark.parametrize("game", COACHED)
def test_every_kind_has_a_shipped_yardstick(game):
    kinds = {topic.split(",")[0] for topic in yardstick.shipped().norms[game]}
    assert kinds == set(coaching_of(game).kinds) == set(coaching_of(game).margins)


def test_the_coaching_uses_the_catalogues_names():
    coaching, names = coaching_of("aoe2"), {item.name for item in items().values()}
    used = {name for upgrade in coaching.upgrades for name in (upgrade.name, *upgrade.units)}
    assert used | set(coaching.savings) <= names


def test_the_users_own_running_match_has_no_lessons():
    game = Game(bank=lambda _: 5000)
    assert [lesson.kind for lesson in game.play().lessons(1)] == ["unspent"]
    game.first_person = True
    assert game.play().lessons(1) == []
    assert game.add(1800, Kind.RESIGN, 1).play().lessons(1)


def test_a_match_may_be_empty_but_the_player_must_exist():
    assert Match().lessons(1) == [] and Match()._repr_svg_() is None
    match = read_match(build(seconds=0))
    assert match.lessons(1) == []
    with pytest.raises(InitiativeError, match="no player 5"):
        match.lessons(5)


@needs_data
def test_every_kind_of_recording_has_sound_lessons_or_none():
    told = 0
    for path in sorted([*DATA.glob("aoe2/formats/*"), *DATA.glob("field/*")]):
        try:
            match = read_match(path)
        except InitiativeError:
            continue
        for player in match.info.players:
            for lesson in match.lessons(player.number):
                assert player.human and "nan" not in lesson.text.split()
                assert match.info.start_ms <= lesson.since_ms < lesson.until_ms <= match.clock_ms
                told += 1
    assert told > 10


def test_only_the_winner_is_a_yardstick_for_others():
    match = Game().add(1800, Kind.RESIGN, 1).play()
    assert [match.pupil(number).exemplary for number in (1, 2)] == [False, True]
