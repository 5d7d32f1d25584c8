import pytest

from initiative.engine.messages import Pregame
from initiative.engine.players.series import (
    Favour,
    Game,
    chances_if,
    numbered,
    score,
    series_chance,
    undecided,
)


def test_the_score_and_the_numbers_come_from_the_list():
    games = [
        Game(id="a", recorded=0),
        Game(id="remade", recorded=1, struck=True),
        Game(),
        Game(id="overruled", recorded=0, stated=1),
        Game(stated=0),
    ]
    assert score(games) == (2, 1) and undecided(games) == [2]
    assert [(n, game.id) for n, game in numbered(games)][:3] == [
        (1, "a"),
        (2, ""),
        (3, "overruled"),
    ]


@pytest.mark.parametrize(
    ("points", "best_of", "game_chance", "expected"),
    [
        ((0, 0), 1, 0.6, 0.6),
        ((0, 0), 3, 0.6, 0.648),
        ((1, 0), 3, 0.5, 0.75),
        ((0, 2), 5, 0.6, 0.216),
        ((2, 1), 3, 0.1, 1),
        ((1, 4), 7, 0.9, 0),
    ],
)
def test_the_chance_of_a_series(points, best_of, game_chance, expected):
    assert series_chance(points, best_of, Favour(game_chance)) == pytest.approx(expected)
    assert series_chance(points[::-1], best_of, Favour(1 - game_chance)) == pytest.approx(
        1 - expected
    )


def test_a_chance_from_earlier_results_is_not_taken_as_certain():
    """75% is worth three wins in four, so after one more win it is 80%, and after a loss 60%."""
    favour = Favour.of(Pregame((0.75, 0.25), None, "book"))
    if_won, if_lost = 0.8 + 0.2 * 4 / 6, 0.6 * 4 / 6
    assert chances_if((0, 0), 3, favour) == pytest.approx((if_won, if_lost))
    assert series_chance((0, 0), 3, favour) == pytest.approx(0.75 * if_won + 0.25 * if_lost)
    assert Favour.of(Pregame((0.75, 0.25), None, "typed")) == Favour(0.75)
