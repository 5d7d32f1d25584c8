"""A review finds the patterns that are there, and next to none that are not."""

import random
import re
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import astuple, replace
from scipy import stats
from seasons import entry

from initiative.adapters.sources import Recording
from initiative.engine.players.pregame import known_pregame
from initiative.engine.review import figures
from initiative.engine.review.digest import Digest, Play
from initiative.engine.review.findings import findings
from initiative.engine.review.game import Game
from initiative.engine.review.people import Cast
from initiative.engine.review.season import Season
from initiative.models.model import GROUPS

MAPS = ("Lakes", "Hills", "Dunes", "Isles", "Woods")


def game(day, dice, chance=lambda **_: 0.5, rival_rating=lambda **_: 1000, late_s=0, drift=0.0):
    """One of Ada's games, won with ``chance``. Her curve and age-up go with the result."""
    facts = {"map": dice.choice(MAPS), "rival": f"Rival {dice.randrange(12)}"}
    won = dice.random() < chance(**facts)
    match = entry(day, "Ada", facts["rival"], 1 - won, (1000, rival_rating(**facts)))
    players = tuple(replace(p, faction=dice.choice("ABCDEFGH")) for p in match.info.players)
    info = replace(match.info, players=players, map=facts["map"], milestones=("Second Age",))
    edges = np.array([[dice.gauss(0.004 * (2 * won - 1), 0.01) for _ in GROUPS] for _ in range(9)])
    edges[2:4, 1] += drift
    causes = np.vstack([np.zeros(len(GROUPS)), edges.cumsum(0)])
    course = np.column_stack([causes.sum(1), causes]).astype(np.float32)
    times = (dice.gauss(600 + late_s - 30 * (won - 0.5), 30), dice.gauss(600, 30))
    plays = {
        number: Play(
            {"Second Age": time},
            dice.choice(["scouts", "archers"]),
            dice.gauss(60, 20),
            [],
            [],
            False,
        )
        for number, time in enumerate(times, 1)
    }
    end_ms = dice.randrange(120_000, 270_000)
    digest = Digest(
        replace(match, info=info), 1, info.played_at, "header", end_ms, [], plays,
        course.tobytes(), (False, False), None,
    )  # fmt: skip
    return Game(Recording(Path()), digest, players[0], facts["rival"], known_pregame(digest.entry))


def season(games):
    return Season([Cast([games[0].digest]).named("Ada")], games, [])


def played(seed, count=200, **options):
    dice = random.Random(seed)
    return [game(day, dice, **options) for day in range(count)]


def weak_on_isles(**facts):
    return 0.15 if facts["map"] == "Isles" else 0.59


def test_it_finds_what_was_planted(monkeypatch):
    games = played(0, 300, chance=weak_on_isles, late_s=40, drift=-0.03)
    three = findings(season(games))
    monkeypatch.setattr("initiative.engine.review.findings.SHOWN", 99)
    found = {finding.family: finding for finding in findings(season(games))}
    assert three == sorted(found.values(), key=lambda finding: -finding.wins_at_stake)[:3]
    assert {finding.headline for finding in found.values()} == {
        "Ada does worse on Isles",
        "Ada reaches Second Age later than the opponents",
        "Ada loses ground from 1:00 to 2:00",
        "Ada loses ground through economy",
    }
    assert not any(finding.good for finding in found.values())
    assert found["map"].games == sum(one.info.map == "Isles" for one in games)
    for family, truth in {"map": -44, "timing": 40, "phase": -6}.items():
        assert found[family].size.low < truth < found[family].size.high


@pytest.mark.parametrize("count", [25, 150])
def test_on_shuffled_results_it_finds_next_to_none(count):
    games, dice = played(1, count, chance=weak_on_isles, late_s=40, drift=-0.03), random.Random(2)
    winners, claims = [one.digest.entry.winner for one in games], 0
    for _ in range(200):
        dice.shuffle(winners)
        for one, winner in zip(games, winners, strict=True):
            one.digest.entry = replace(one.digest.entry, winner=winner)
        claims += bool(findings(season(games)))
    assert claims <= 10  # the design allows about 3.5%, or 7


def test_a_map_is_no_weakness_when_the_ratings_explain_it():
    def rival_rating(**facts):
        return 1000 - 400 * np.log10(weak_on_isles(**facts) / (1 - weak_on_isles(**facts)))

    assert findings(season(played(3, 300, chance=weak_on_isles, rival_rating=rival_rating))) == []


def test_a_few_games_support_nothing():
    assert findings(season(played(4, 11, late_s=300, drift=-0.1))) == []


def test_games_against_the_ai_are_in_no_finding():
    games = played(0, 300, chance=weak_on_isles)
    assert [found.family for found in findings(season(games))] == ["map"]
    for one in games:
        if one.info.map == "Isles":
            ada, rival = one.info.players
            one.info = replace(one.info, players=(ada, replace(rival, human=False)))
    assert "map" not in [found.family for found in findings(season(games))]


def test_no_part_of_a_gain_is_called_larger_than_the_whole(monkeypatch):
    games = played(0, 300, drift=-0.03)
    for one in games:  # the army makes up for some of the economy
        course = one.digest.course
        course[3:, [0, 3]] += 0.02
        one.digest.samples = course.astype(np.float32).tobytes()
    monkeypatch.setattr("initiative.engine.review.findings.SHOWN", 99)
    (phase,) = (found for found in findings(season(games)) if found.family == "phase")
    pattern = r"falls by (\S+) .* It falls by (\S+) through economy, .* rises by (\S+)\.$"
    total, part, rest = map(float, re.search(pattern, phase.detail).groups())
    assert part - rest == pytest.approx(total) and rest > 1


def test_the_surplus_is_wins_less_expected_wins():
    gap = figures.surplus(np.array([1.0, 1, 1, 0, 1]), np.array([0.5, 0.5, 0.5, 0.5, np.nan]))
    assert gap.value == 0.25 and gap.low < 0.25 < gap.high


@pytest.mark.parametrize(("wins", "games"), [(0, 6), (3, 10), (19, 20), (40, 90)])
def test_the_figures_agree_with_scipy(wins, games):
    split = [[wins, games - wins], [60 - wins, 70 - games + wins]]
    tails = [stats.fisher_exact(split, side).pvalue for side in ("less", "greater")]
    assert figures.p_of_split(wins, games, 60, 130) == pytest.approx(min(2 * min(tails), 1))
    wilson = stats.binomtest(wins, games).proportion_ci(method="wilson")
    assert astuple(figures.share(wins, games)) == pytest.approx((wins / games, *wilson), abs=1e-6)
