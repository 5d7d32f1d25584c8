import pytest

from initiative.engine.players.series import Game, numbered, score, series_chance, undecided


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
    assert series_chance(points, best_of, game_chance) == pytest.approx(expected)
    assert series_chance(points[::-1], best_of, 1 - game_chance) == pytest.approx(1 - expected)
