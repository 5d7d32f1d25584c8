"""What is said of the players before a match."""

from msgspec.structs import replace
from seasons import entry

from initiative.engine.players.history import History, Played
from initiative.engine.players.preview import Record, UsualOpening, preview_of


def game(day, first, second, winner=0, factions=("Elves", "Orcs"), opening=None, **more):
    made = entry(day, first, second, winner, **more)
    players = tuple(replace(p, faction=factions[p.side]) for p in made.info.players)
    return replace(made, info=replace(made.info, players=players), openings={1: opening})


def preview(match, *earlier):
    return preview_of(match, History(Played.of(one, one.info.played_at) for one in earlier))


def test_each_figure_counts_the_right_earlier_games():
    found = preview(
        game(10, "Bo", "Ada", factions=("Orcs", "Elves")),
        game(0, "Ada", "Bo", opening="scouts", ratings=(1500, 1400)),
        game(1, "Ada", "Bo", opening="scouts"),
        game(2, "Ada", "Cy", 1, opening="archers", map="Hills"),
        game(3, "Bo", "Ada"),
        game(4, "Ada", "Di", opening="scouts"),
        game(5, "Ada", "Bo", None),
        game(6, "Ada+Cy", "Bo+Di"),
        game(11, "Ada", "Bo"),
    )
    bo, ada = found.players
    assert found.head_to_head == (1, 2)
    assert (ada.games, ada.rating, ada.form) == (5, 1500, [True, True, False, False, True])
    assert (ada.on_map, ada.with_faction) == (Record(3, 4), Record(3, 4))
    assert ada.opening == UsualOpening("scouts", 3, 4)
    assert (bo.on_map, bo.with_faction, bo.opening) == (Record(1, 3), None, None)


def test_two_games_make_a_head_to_head_and_nothing_else():
    found = preview(game(5, "Ada", "Bo"), game(0, "Ada", "Bo"), game(1, "Ada", "Bo"))
    ada = found.players[0]
    assert (found.head_to_head, ada.games, ada.form, ada.on_map) == ((2, 0), 2, [], None)


def test_form_is_the_latest_games_and_a_rare_opening_is_no_habit():
    openings = ["scouts"] * 3 + ["archers", "towers", "castle", "monks", "ships"]
    earlier = [game(day, "Ada", "Bo", int(day < 4), opening=openings[day]) for day in range(8)]
    ada = preview(game(9, "Ada", "Bo"), *earlier).players[0]
    assert (ada.form, ada.opening) == ([False, True, True, True, True], None)
