"""A series is a record of games, and belongs to people, whatever sides and slots they take."""

import json
import sqlite3
from contextlib import closing

import pytest
from builder import build
from show import Show
from support import DATA, needs_data

from initiative.engine.broadcast.names import Names, side_name
from initiative.engine.broadcast.store import Store
from initiative.engine.messages import PlayerCard, Pregame, Side
from initiative.errors import InitiativeError

# Side 0 wins each. So Ada takes games 1 and 3, and Bo game 2. Then others play.
PLAYERS = [("Ada", "Bo"), ("Bo", "Ada"), ("Ada", "Bo"), ("Cy", "Di")]
GAMES = [build(seed=seed, seconds=600, names=names) for seed, names in enumerate(PLAYERS)]


@pytest.fixture
def pack(tmp_path):
    (pack := tmp_path / "pack").mkdir()
    for number, game in enumerate(GAMES):
        (pack / f"{number}.aoe2record").write_bytes(game)
    return pack


@pytest.fixture
def show(pack):
    return Show(replay=pack, paused=True)


def score(show):
    """As the feed has it, such as "Ada 1, Bo 0"."""
    return "{left_name} {left_score}, {right_name} {right_score}".format(**show.feed)


def listed(show):
    """The number and the winner of each game that a break shows."""
    winner = dict(enumerate(show.names))
    return [(game.number, winner.get(game.winner)) for game in show.told.games.games]


def play(show, *indexes):
    for index in indexes:
        show.do("pick", index=index)
        show.to_the_end()


def test_results_give_their_points_and_the_score_follows_the_players(show):
    play(show, 0, 1)
    assert score(show) == "Ada 1, Bo 1" and listed(show) == [(1, "Ada"), (2, "Bo")]
    first = show.told.games.games[0]
    assert first.end_ms == 600_000 and len(first.win) > 20
    show.do("pick", index=3)
    assert score(show) == "Cy 0, Di 0" and listed(show) == []
    show.restart()
    play(show, 2)
    assert score(show) == "Ada 2, Bo 1"
    assert show.told.games.games[0].win[-1] == pytest.approx(1 - first.win[-1])


@pytest.mark.parametrize("alone", [False, True])
def test_a_look_at_the_last_game_gives_nothing_away(show, pack, alone):
    show.do("open", path=str(pack / "2.aoe2record")) if alone else show.do("pick", index=2)
    show.to_the_end()
    show.do("open", path=str(pack))
    show.restart()
    assert all(scene.score == (0, 0) for scene in [show.told.scene, *show.all("scene")])
    assert listed(show) == [] and len(show.desk.games) == 1
    play(show, 0, 1)
    show.wait(1)
    show.do("next")
    assert (score(show), show.desk.game_ms) == ("Ada 1, Bo 1", 0)
    assert [game.winner for game in show.desk.games] == [0, 1, None]


@pytest.mark.parametrize("peeked", [0, 1])
def test_a_look_at_a_result_does_not_count_when_the_cast_slips_past_that_game(show, peeked):
    play(show, peeked)
    show.do("pick", index=0)
    show.restart()
    for _ in range(2):
        show.wait(1)
        show.do("next")
    assert show.desk.pack_index == 2 and show.told.scene.score == (0, 0) and listed(show) == []
    assert show.broadcast.unaired() == set(show.broadcast.playlist.ids_in_order)


@pytest.mark.parametrize(
    ("times", "visible", "points"), [(4, True, 1), (8, True, 0), (4, False, 0)]
)
def test_a_game_that_was_cast_keeps_its_point_after_a_rewind(show, times, visible, points):
    show.do("show", on=visible)
    show.do("speed", times=times)
    show.do("play")
    show.wait(100, step=1)
    assert show.state == "finished"
    show.do("seek", to="5:00")
    show.do("next")
    assert show.told.scene.score == (0, points)


def test_a_rewind_takes_the_point_back_until_the_result_airs_again(show):
    show.to_the_end()
    show.do("award")
    show.do("point", side=0)
    assert score(show) == "Ada 1, Bo 0"
    show.do("seek", to="5:00")
    assert score(show) == "Ada 0, Bo 0" and listed(show) == []
    show.to_the_end()
    assert score(show) == "Ada 1, Bo 0"


@pytest.mark.parametrize(("kind", "fields"), [("point", {"side": 0}), ("set", {"score": [1, 0]})])
def test_a_point_just_before_the_end_is_that_games_point(show, kind, fields):
    show.do("seek", to="9:40")
    for _ in range(2):
        show.do(kind, **fields)
    assert score(show) == "Ada 1, Bo 0" and listed(show) == []
    show.do("seek", to="5:00")
    assert score(show) == "Ada 0, Bo 0"
    show.to_the_end()
    assert score(show) == "Ada 1, Bo 0" and listed(show) == [(1, "Ada")]


def test_so_it_is_while_the_game_has_yet_to_write_its_end(tmp_path):
    show, path = Show(tmp_path), tmp_path / "rec.aoe2record"
    show.write(path, GAMES[0][:-600])
    show.wait(1)
    show.do("head")
    show.do("point", side=0)
    show.append(path, GAMES[0][-600:])
    show.wait(15)
    assert show.state == "finished" and score(show) == "Ada 1, Bo 0"


def test_points_at_the_start_are_earlier_games_and_are_not_counted_twice(show):
    show.do("pick", index=2)
    show.do("point", side=0)
    show.do("earlier", side=1)
    show.to_the_end()
    assert score(show) == "Ada 2, Bo 1" and listed(show) == [(3, "Ada")]
    play(show, 1, 2)
    assert score(show) == "Ada 2, Bo 1" and listed(show) == [(2, "Bo"), (3, "Ada")]


@pytest.mark.parametrize(
    ("kind", "fields"), [("point", {"side": 1, "by": -1}), ("set", {"score": [1, 0]})]
)
def test_taking_back_a_point_for_the_loser_restores_the_result(show, kind, fields):
    show.to_the_end()
    show.do("point", side=1)
    assert score(show) == "Ada 0, Bo 1"
    show.do(kind, **fields)
    assert score(show) == "Ada 1, Bo 0" and listed(show) == [(1, "Ada")]


def test_a_winner_can_be_changed_and_a_game_struck_out(show):
    play(show, 0, 1)
    show.do("winner", index=0, side=0)  # Bo is side 0 now
    assert score(show) == "Ada 0, Bo 2" and listed(show) == [(1, "Bo"), (2, "Bo")]
    show.do("winner", index=0)
    show.do("strike", index=0)
    assert score(show) == "Ada 0, Bo 1" and listed(show) == [(1, "Bo")]
    assert show.do("point", side=0, by=-1).award == 0 and score(show) == "Ada 0, Bo 0"
    assert show.do("award").award is None and score(show) == "Ada 0, Bo 1"
    with pytest.raises(InitiativeError, match="no such game"):
        show.do("strike", index=2)


@pytest.mark.parametrize(("kind", "fields"), [("newseries", {}), ("set", {"score": [0, 0]})])
def test_a_new_series_forgets_the_games_and_they_can_be_cast_again(show, kind, fields):
    play(show, 0, 1)
    show.do(kind, **fields)
    show.restart()
    assert score(show) == "Ada 0, Bo 0" and listed(show) == []
    play(show, 0, 1)
    assert score(show) == "Ada 1, Bo 1"


@pytest.mark.parametrize(("kind", "fields"), [("newseries", {}), ("set", {"score": [0, 0]})])
def test_a_new_series_can_be_undone_after_a_double_click_a_restart_and_next(show, kind, fields):
    play(show, 0, 1)
    for _ in range(2):
        assert show.do(kind, **fields).undoes == "reset"
    show.restart()
    show.do("next")
    assert show.do("undo").undoes is None
    assert score(show) == "Ada 1, Bo 1" and listed(show) == [(1, "Ada"), (2, "Bo")]


def test_undo_takes_back_the_later_of_next_and_a_new_series(show):
    play(show, 0)
    for _ in range(2):
        show.wait(1)
        show.do("next")
    show.do("newseries")
    assert show.do("undo").pack_index == 2 and score(show) == "Ada 1, Bo 0"
    assert show.do("undo").pack_index == 1


def test_a_new_series_at_a_result_starts_with_the_next_game_and_stays_after_its_result(show):
    play(show, 0)
    show.do("newseries")
    play(show, 1)
    assert listed(show) == [(1, "Bo")] and not show.desk.undo


def test_a_restart_after_a_new_series_does_not_list_the_finished_game_again(show):
    play(show, 0)
    show.do("newseries")
    for _ in range(2):
        show.restart()
        assert show.desk.games == []
    play(show, 1)
    assert listed(show) == [(1, "Bo")] and len(show.desk.games) == 1


@pytest.mark.parametrize("regulars", [True, False])
def test_only_the_latest_games_keep_their_curves(tmp_path, monkeypatch, regulars):
    monkeypatch.setattr("initiative.engine.broadcast.series._MAX_ENDINGS", 2)
    show = Show(tmp_path, at_head=True, store=Store(path := tmp_path / "s.sqlite"))
    for seed in range(6):
        names = PLAYERS[0] if regulars else (f"Ada {seed}", f"Bo {seed}")
        cast_live(show, tmp_path, seed, names, to_its_end=seed < 5)
    with closing(show.store), closing(Store(path)) as reopened:
        for store in (show.store, reopened):
            kept = sorted(store.series.values(), key=lambda series: series.aired_at)
            games = [game for series in kept for game in series.games]
            assert [game.winner for game in games] == [0] * 5 + [None]
            assert [at for at, game in enumerate(games) if game.ending] == [3, 4]


def test_an_end_that_was_undone_leaves_no_game_in_the_list(show):
    show.do("end")
    assert listed(show) == [(1, None)]
    show.do("undo")
    show.do("next")
    assert listed(show) == []
    for kind, fields in (("seek", {"to": "1:00"}), ("end", {}), ("next", {}), ("undo", {})):
        show.wait(1)
        show.do(kind, **fields)
    show.do("next")
    assert listed(show) == []


def test_a_rematch_from_another_pack_or_days_later_is_a_new_series(show, pack, tmp_path):
    (rematch := tmp_path / "rematch").mkdir()
    for seed in (8, 9):
        (rematch / f"{seed}.aoe2record").write_bytes(build(seed=seed, seconds=9, names=PLAYERS[0]))
    play(show, 0)
    show.do("open", path=str(rematch))
    assert score(show) == "Ada 0, Bo 0"
    for days, expected in ((2, "Ada 1, Bo 0"), (4, "Bo 0, Ada 0")):
        show.skip(days * 86_400)
        show.do("open", path=str(pack / "1.aoe2record"))
        assert score(show) == expected


def test_games_that_are_opened_one_by_one_go_by_their_start_times(tmp_path):
    show = Show(tmp_path / "savegame")
    for hour in (2, 1):
        game = build(
            seed=hour, seconds=600, names=PLAYERS[0], played_at=1_780_000_000 + 3600 * hour
        )
        (path := tmp_path / f"{hour}.aoe2record").write_bytes(game)
        show.do("open", path=str(path))
        assert score(show) == "Ada 0, Bo 0"
        show.do("earlier", side=1)
        show.to_the_end()
    assert score(show) == "Ada 1, Bo 1"


@pytest.mark.parametrize(("best_of", "expected"), [(1, "Ada 0, Bo 0"), (3, "Ada 1, Bo 0")])
def test_live_games_go_on_until_the_series_is_decided(tmp_path, best_of, expected):
    show = Show(tmp_path, at_head=True)
    show.do("set", best_of=best_of)
    show.write(tmp_path / "1.aoe2record", GAMES[0][:-3000])
    show.wait(3)
    show.append(tmp_path / "1.aoe2record", GAMES[0][-3000:])
    show.write(tmp_path / "2.aoe2record", GAMES[2][:-3000])
    show.wait(3)
    assert show.state == "playing" and score(show) == expected


def cast_live(show, folder, seed, names, *, to_its_end=True, **options):
    game = build(seed=seed, seconds=600, names=names, **options)
    path = folder / f"{seed}.aoe2record"
    show.write(path, game[:-3000])
    show.wait(3)
    if to_its_end:
        show.append(path, game[-3000:])
        show.wait(1)


@pytest.mark.parametrize(
    ("best_of", "minutes", "meanwhile", "points"),
    [
        (0, 20, None, 1),
        (0, 90, None, 0),
        (5, 90, None, 1),
        (0, 20, ("Cy", "Di"), 1),
        (0, 20, ("Cy", "Bo"), 0),
    ],
)
def test_a_live_rematch_is_a_new_series_after_a_long_break_or_another_opponent(
    tmp_path, best_of, minutes, meanwhile, points
):
    show = Show(tmp_path, at_head=True)
    show.do("set", best_of=best_of)
    cast_live(show, tmp_path, 0, PLAYERS[0])
    if meanwhile:
        cast_live(show, tmp_path, 1, meanwhile)
    show.skip(60 * minutes)
    cast_live(show, tmp_path, 2, PLAYERS[0], to_its_end=False)
    assert show.state == "playing" and score(show) == f"Ada {points}, Bo 0"


def test_a_live_game_comes_last_though_its_header_dates_it_earlier(tmp_path):
    show = Show(tmp_path, at_head=True)
    cast_live(show, tmp_path, 0, PLAYERS[0], played_at=1_780_003_600)
    cast_live(show, tmp_path, 1, PLAYERS[0], played_at=1_780_000_000, to_its_end=False)
    assert score(show) == "Ada 1, Bo 0"
    show.do("newseries")
    show.do("undo")
    assert score(show) == "Ada 1, Bo 0"


def test_a_length_that_is_set_once_a_series_is_decided_holds_for_the_next(tmp_path):
    show = Show(tmp_path, at_head=True)
    show.do("set", best_of=1)
    cast_live(show, tmp_path, 0, PLAYERS[0])
    show.do("set", best_of=5)
    cast_live(show, tmp_path, 1, PLAYERS[3], to_its_end=False)
    assert (show.names, show.desk.best_of) == (["Cy", "Di"], 5)


def test_live_games_whose_first_lines_are_alike_are_different_games(tmp_path):
    players = [{"number": n, "name": name} for n, name in enumerate(PLAYERS[0], 1)]
    first = json.dumps(
        {"type": "match", "format": 1, "game": "chess", "map_size": [8, 8], "players": players}
    )
    show = Show(tmp_path, at_head=True)
    for loser in (1, 2):
        show.write(path := tmp_path / f"{loser}.jsonl", f"{first}\n".encode())
        show.wait(3)
        last = json.dumps({"type": "resign", "game_ms": 9000, "player": loser})
        show.append(path, f"{last}\n".encode())
        show.wait(1)
    assert score(show) == "Ada 1, Bo 1"


def test_a_swap_and_a_length_stay_with_their_series(show):
    show.do("swap")
    show.do("set", best_of=5)
    assert show.do("pick", index=3).best_of == 0 and score(show) == "Cy 0, Di 0"
    assert show.do("pick", index=1).best_of == 5 and score(show) == "Bo 0, Ada 0"


def test_the_chance_of_the_series_and_match_point(show):
    show.do("set", best_of=3)
    show.do("ratings", text="60%")
    assert show.told.games.chance_if == pytest.approx((0.84, 0.36))
    assert (show.feed["left_series_percent"], show.feed["best_of"]) == ("65%", "3")
    play(show, 0)
    assert (show.feed["left_series_percent"], show.feed["right_series_percent"]) == ("84%", "16%")
    show.do("next")
    show.do("seek", to="8:00")
    ada = show.told.prediction.win[1]
    assert show.feed["left_series_percent"] == f"{min(ada + (1 - ada) * 0.6, 0.99):.0%}"
    assert (show.feed["left_match_point"], show.feed["right_match_point"]) == ("Match point", "")
    play(show, 1, 2)
    assert (show.feed["left_series_percent"], show.feed["left_match_point"]) == ("100%", "")
    with pytest.raises(InitiativeError, match="odd number"):
        show.do("set", best_of=4)


def test_the_series_chance_at_a_result_is_the_one_that_was_foretold(show):
    show.do("set", best_of=5)
    show.broadcast.slot.source.players.pregame = Pregame((0.75, 0.25), None, "book")
    show.tick()
    if_won, _ = show.told.games.chance_if
    show.to_the_end()
    assert show.told.games.chance_if == pytest.approx((if_won, if_won))


def test_a_score_typed_before_the_first_match_is_that_matchs(tmp_path):
    show = Show(tmp_path)
    show.do("set", score=[2, 1])
    show.restart()
    show.write(tmp_path / "rec.aoe2record", GAMES[0][:-3000])
    show.wait(1)
    assert score(show) == "Ada 2, Bo 1"


def test_two_servers_keep_each_others_changes(pack, tmp_path):
    one, other = (Show(replay=pack, store=Store(tmp_path / "s.sqlite")) for _ in range(2))
    one.do("earlier", side=0)
    other.do("earlier", side=1)
    one.do("rename", name="Ada", to="A")
    other.do("rename", name="Bo", to="B")
    one.store.refresh()
    one.tick()
    assert score(one) == score(other) == "A 1, B 1"
    for show in (one, other):
        show.store.close()


def test_a_change_that_met_a_locked_file_is_saved_with_the_next(pack, tmp_path, monkeypatch):
    monkeypatch.setattr("initiative.engine.broadcast.store._BUSY_SECONDS", 0)
    show = Show(replay=pack, store=Store(path := tmp_path / "s.sqlite"))
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        show.do("rename", name="Ada", to="A")
    show.do("earlier", side=0)
    show.store.refresh()
    show.tick()
    assert score(show) == "A 1, Bo 0"
    show.store.close()


def test_a_file_that_cannot_be_used_is_left_alone_and_the_show_goes_on(pack, tmp_path, caplog):
    (path := tmp_path / "s.sqlite").write_bytes(b"my notes " * 200)
    show = Show(replay=pack, store=Store(path))
    play(show, 0, 1)
    assert score(show) == "Ada 1, Bo 1" and caplog.text.count("Cannot use") == 1
    assert path.read_bytes() == b"my notes " * 200


def sides(*teams):
    """Each player is a name and, after #, a profile id."""
    people = [[one.partition("#") for one in team.split(", ")] for team in teams]
    return [Side([PlayerCard(0, name, "", "", id) for name, _, id in team]) for team in people]


def test_names_follow_a_new_clan_tag_and_a_change_of_slots():
    first, later = sides("Ada#1, Bo#2", "Cy#3, Di#4"), sides("Ed#5, [X]Cy#3", "Bo#2, [Y]Ada#1")
    names = Names().renamed("Ada, Bo", "Owls", first).renamed("Cy", "Cyril", first)
    shown = names.carried_to(later).shown
    assert [side_name(side, shown) for side in later] == ["Ed, Cyril", "Owls"]


@needs_data
def test_a_changed_clan_tag_keeps_the_point_with_its_player(tmp_path):
    show, sides = Show(tmp_path), []
    for name in ("cd5e106de4a9dd62", "8939c4bfccf4f40d"):
        show.do("open", path=str(DATA / f"aoe2/duels/{name}.zip"))
        sides.append([side.players[0] for side in show.told.card.sides])
        if len(sides) == 1:
            show.do("point", side=0)
    assert {one.name for one in sides[0]} != {one.name for one in sides[1]}
    leader = sides[1][show.told.scene.score.index(1)]
    assert leader.profile == sides[0][0].profile
