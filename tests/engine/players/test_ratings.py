"""Typed ratings, and the chance that ratings stand for."""

import numpy as np
import pytest
from msgspec.structs import replace
from seasons import entry
from support import DATA, needs_data, table

from initiative import InitiativeError, read_match
from initiative.engine.players.pregame import pregames
from initiative.engine.players.ratings import from_ratings, parse_ratings, rated_pregame


@pytest.mark.parametrize(
    "text",
    ["2801,2294", " 2801 , 2294 ", "2801 2294", "2801 vs. 2294", "2801V2294", "2801-2294",
     "2801 – 2294", "2801/2294", "2801;2294", "2801:2294", "2,801 vs 2,294", "2,801, 2,294",
     "2.801 - 2.294", "2 801 / 2 294", "2'801 2'294", "(2801, 2294)", "2801.0,2294.0",
     "２８０１，２２９４", "2801 Elo vs 2294 Elo", "2.801k 2,294k", "2801\t2294"],
)  # fmt: skip
def test_two_ratings_in_any_spelling(text):
    assert parse_ratings(text) == (2801, 2294)


@pytest.mark.parametrize(
    "text", ["65%", "65", "65 %", "0.65", ".65", "65,0%", "65-35", "65/35", "65% 35%", "65％", 0.65]
)
def test_a_percentage_in_any_spelling(text):
    assert parse_ratings(text) == pytest.approx(0.65)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("", "auto"), (" AUTO", "auto"), ("Off", "off"), ("900,850", (900, 850)),
     ("950 1200", (950, 1200)), ("1200,800", (1200, 800)), ([1200, 800], (1200, 800)),
     ("1%", 0.01), ("99%", 0.99)],
)  # fmt: skip
def test_other_answers(text, expected):
    assert parse_ratings(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [("2801", "only one rating"), ("2,801", "only one rating"), ("1,2,3", "cannot be read"),
     ("100%", "1% to 99%"), ("0", "1% to 99%"), ("60-30", "add up to 100"),
     ("65,5", "add up to 100"), ("nan,nan", "cannot be read"), ("-100,2000", "cannot be read"),
     ("28010000,2294", "20,000"), ("1" * 10_000, "cannot be read"), (True, "cannot be read"),
     ((float("nan"), 1), "20,000"), (None, "cannot be read"), ("1", "1%")],
    ids=lambda value: str(value)[:20],
)  # fmt: skip
def test_what_is_unclear_is_refused(text, cause):
    with pytest.raises(InitiativeError, match=cause):
        parse_ratings(text)


def test_one_scale_of_ratings_is_odds_of_ten_and_sides_swap_exactly():
    assert from_ratings((1400, 1000), 400, "typed").win == pytest.approx((10 / 11, 1 / 11))
    there, back = (from_ratings(pair, 365, "typed").win for pair in ((1234, 987), (987, 1234)))
    assert there == back[::-1]
    assert from_ratings((3000, 100), 365, "typed").win[0] == 0.99


def test_a_team_has_the_mean_of_its_known_ratings():
    info = entry(0, "Ada+Bo+Cy", "Di+Ed+Flo").info
    ratings = {1: 1000, 2: 1200, 4: 900, 5: 1000, 6: 1100}
    assert rated_pregame(info, ratings).ratings == (1100, 1000)
    assert rated_pregame(info, ratings | {2: 0}) is None


def test_half_of_a_team_is_not_enough():
    info = entry(0, "Ada+Bo", "Cy+Di").info
    assert rated_pregame(info, {1: 1000, 3: 900, 4: 900}) is None


def test_ratings_say_nothing_of_uneven_sides_or_an_ai():
    assert rated_pregame(entry(0, "Ada", "Bo+Cy").info, {1: 2000, 2: 900, 3: 900}) is None
    info = entry(0, "Ada", "Bo").info
    against_ai = replace(info, players=(info.players[0], replace(info.players[1], human=False)))
    assert rated_pregame(against_ai, {1: 2000, 2: 900}) is None


@needs_data
def test_the_scale_of_age_of_empires_fits_the_published_duels():
    scale = read_match(DATA / "aoe2/duels/ae888967def6b6cb.zip").info.rating_scale
    rows = table("published/rated-duels.csv")
    won = np.array([row["winner"] == "1" for row in rows])
    pairs = [(float(row["rating_1"]), float(row["rating_2"])) for row in rows]

    def brier(scale):
        return np.mean(
            ([from_ratings(pair, scale, "typed").win[0] for pair in pairs] - 1.0 * won) ** 2
        )

    assert brier(scale) == pytest.approx(0.2256, abs=0.0002)
    assert brier(scale) < min(brier(0.8 * scale), brier(1.25 * scale))


def test_typed_ratings_follow_the_players_of_the_first_match_and_no_others():
    games = [entry(0, "Ada", "Bo"), entry(1, "Bo", "Ada"), entry(2, "Cy", "Di")]
    first, second, strangers = pregames(games, (2750, 2470))
    assert (first.ratings, second.ratings, strangers) == ((2750, 2470), (2470, 2750), None)
