"""The caster's commands: packs, restarts, undoing, and the pre-game chance."""

import zipfile

import pytest
from builder import build
from msgspec.structs import replace
from show import Show
from support import DATA, needs_data

from initiative.errors import InitiativeError

GAMES = [
    build(seed=1, seconds=900, names=("Ada", "Bo")),
    build(seed=2, seconds=300, names=("Bo", "Ada")),
    build(seed=3, seconds=200, names=("Ada", "Bo")),
]


@pytest.fixture
def pack(tmp_path):
    with zipfile.ZipFile(tmp_path / "pack.zip", "w") as archive:
        for number, game in enumerate(GAMES, 1):
            archive.writestr(f"Game {number}/rec.aoe2record", game)
    return tmp_path / "pack.zip"


@pytest.fixture
def show(pack):
    return Show(replay=pack, paused=True)


@pytest.fixture
def live(tmp_path):
    """The first game's file is complete, and 10:01 of it is on air."""
    show = Show(tmp_path)
    show.write_live(tmp_path / "rec.aoe2record", GAMES[0], seconds=1)
    show.do("seek", to="10:01")
    return show


def test_ending_by_hand_ends_at_the_on_air_time_and_can_be_undone(live):
    assert live.do("end").undo
    live.wait(5)
    assert [(one.winner, one.game_ms) for one in live.all("result")] == [(None, 601_000)]
    assert max(one.game_ms for one in live.all("prediction")) <= 601_000
    assert live.state == "finished" and live.feed["winner"] == ""
    with pytest.raises(InitiativeError, match="undo"):
        live.do("head", confirm=True)
    live.restart()
    assert live.told.result.winner is None and live.desk.game_ms == 601_000
    desk = live.do("undo")
    assert (desk.undo, desk.game_ms, live.state, live.told.result) == (
        False,
        601_000,
        "paused",
        None,
    )


def test_an_end_can_be_undone_after_the_next_match_has_taken_over(live, tmp_path):
    live.write(tmp_path / "next.aoe2record", GAMES[1][:-9000])
    live.wait(3)
    at_ms = live.do("end").game_ms
    live.wait(4)
    assert live.names == ["Bo", "Ada"] and live.desk.undo
    assert live.do("undo").game_ms == at_ms and live.names == ["Ada", "Bo"]
    live.do("head", confirm=True)
    live.wait(4)
    assert live.names == ["Bo", "Ada"] and live.desk.game_ms < 3000


def test_next_in_the_middle_of_a_live_match_can_be_undone(live, tmp_path):
    live.write(tmp_path / "next.aoe2record", GAMES[1][:-9000])
    live.wait(3)
    at_ms = live.desk.game_ms
    assert live.do("next").undoes == "next" and live.names == ["Bo", "Ada"]
    desk = live.do("undo")
    assert (live.names, desk.game_ms, desk.paused, desk.undo) == (["Ada", "Bo"], at_ms, True, False)


def test_a_pack_keeps_its_place_in_each_game_also_through_a_restart(show):
    show.do("seek", to="5:00")
    show.do("next")
    show.do("seek", to="2:00")
    assert (show.do("undo").pack_index, show.desk.game_ms, show.desk.undo) == (0, 300_000, False)
    show.restart()
    assert show.do("pick", index=1).game_ms == 120_000
    show.to_the_end()
    assert not show.do("next").undo
    assert show.do("pick", index=1).game_ms == 0


@pytest.mark.parametrize("meanwhile", [False, True])
def test_a_pack_that_is_opened_again_has_kept_its_places(show, pack, tmp_path, meanwhile):
    show.do("seek", to="5:00")
    show.do("next")
    show.do("seek", to="2:00")
    if meanwhile:
        (lone := tmp_path / "lone.aoe2record").write_bytes(GAMES[2])
        for _ in range(2):
            assert show.do("open", path=str(lone)).game_ms == 0
            show.do("seek", to="1:00")
        show.restart()
    assert show.do("open", path=str(pack)).game_ms == 300_000
    assert show.do("pick", index=1).game_ms == 120_000


def test_a_fast_speed_on_the_desk_never_plays_through_the_pack(show):
    show.do("speed", times=1000, confirm=True)
    show.do("play")
    show.wait(30)
    assert show.desk.pack_index == 0 and len(show.all("result")) == 1


def test_a_fast_speed_on_the_command_line_does(pack):
    show = Show(replay=pack, speed=1000)
    show.wait(30)
    assert [result.game_ms for result in show.all("result")] == [900_000, 300_000, 200_000]


def test_a_double_click_on_next_skips_no_game(show):
    show.do("next")
    show.skip(0.3)
    with pytest.raises(InitiativeError, match="double click"):
        show.do("next")
    assert show.desk.pack_index == 1
    show.wait(1)
    assert show.do("next").pack_index == 2


def test_a_restart_comes_back_on_the_result_of_the_right_game(pack):
    show = Show(replay=pack)
    assert show.do("next").pack == [f"Game {n}/rec.aoe2record" for n in (1, 2, 3)]
    show.to_the_end()
    show.restart()
    show.wait(10)
    assert (show.desk.pack_index, show.state, show.feed["winner"]) == (1, "finished", "Bo")


def test_one_recording_that_has_ended_is_played_again(tmp_path):
    (tmp_path / "game.aoe2record").write_bytes(GAMES[2])
    show = Show(replay=tmp_path / "game.aoe2record")
    show.to_the_end()
    show.restart()
    assert show.state == "playing" and show.desk.game_ms < 1000


@pytest.mark.parametrize("way_back", ["recordings", "pick", "open"])
def test_going_to_live_and_back_returns_to_where_the_pack_stood(pack, tmp_path, way_back):
    show = Show(tmp_path / "savegame")
    show.do("open", path=str(pack))
    show.do("next")
    show.do("seek", to="2:00")
    show.do("play")
    assert show.do("live").source == "live" and show.state == "waiting"
    show.wait(20)
    show.restart()
    assert show.desk.source == "live" and not show.all("match")
    fields = {"pick": {"index": 1}, "open": {"path": str(pack)}}.get(way_back, {})
    desk = show.do(way_back, **fields)
    assert (desk.source, desk.pack_index, desk.game_ms, desk.paused) == ("replay", 1, 120_000, True)


@pytest.mark.parametrize(
    "content", [b"", bytes(range(200, 256)), build(teams=(0, 0, 0), seconds=9)]
)
def test_a_bad_file_leaves_the_cast_on_air(live, tmp_path_factory, content):
    (bad := tmp_path_factory.mktemp("downloads") / "bad.aoe2record").write_bytes(content)
    with pytest.raises(InitiativeError, match=r"bad\.aoe2record: \w"):
        live.do("open", path=str(bad))
    live.wait(1)
    assert (live.state, live.desk.source, live.names) == ("playing", "live", ["Ada", "Bo"])


def test_the_feed_agrees_with_the_overlay_after_the_result(show):
    show.to_the_end()
    assert (show.feed["left_percent"], show.feed["right_percent"]) == ("100%", "0%")
    show.do("nudge", seconds=-5)
    assert show.feed["left_percent"] == f"{show.told.prediction.win[0]:.0%}"


def test_the_standing_follows_a_seek(show):
    rows = []
    for to in ("12:00", "2:00", "12:00"):
        show.do("seek", to=to)
        rows.append(show.feed)
        assert show.all("standing")[-1].game_ms <= show.desk.game_ms
    assert rows[0] == rows[2] and rows[0]["left_age"] != rows[1]["left_age"]


def test_the_prep_sheet_is_behind_the_spoiler_switch(show):
    assert show.desk.prep == []
    prep = show.do("set", reveal=True).prep
    assert prep and max(point.game_ms for point in prep) > 300_000
    assert not show.all("moment")


def test_typed_ratings_redraw_the_curve_and_follow_the_players(show):
    show.do("seek", to="3:00")
    position = show.told.prediction.position
    desk = show.do("ratings", text="2300, 2000", side=1)
    assert desk.pregame.ratings == (2000, 2300) and show.all("match")[-1].pregame == desk.pregame
    assert show.all("history")[-1].win[0] == pytest.approx(desk.pregame.win[0], abs=0.02)
    assert show.told.prediction.position == position != show.told.prediction.win
    assert show.do("set", position_only=True).pregame == desk.pregame
    assert show.told.prediction.win == position and show.feed["left_pregame"] == ""
    show.do("set", position_only=False)
    start = len(show.all("match"))
    show.do("next")  # Bo is now side 0
    assert [card.pregame.ratings for card in show.all("match")[start:]] == [(2300, 2000)]
    assert show.do("ratings", text="").pregame is None


@needs_data
def test_starcraft_times_are_those_on_the_players_clock():
    show = Show(replay=DATA / "sc2/ladder/019817bde5929d6d.SC2Replay", paused=True)
    assert show.do("seek", to="10:00").game_ms == 840_000 and show.feed["clock"] == "10:00"
    show.do("nudge", seconds=-5)
    assert show.feed["clock"] == "9:55"
    show.see(300_000, 0)
    assert show.desk.game_ms == 420_000


def test_ratings_on_the_command_line_follow_their_players_and_skip_strangers(tmp_path):
    for seed, names in enumerate([("Ada", "Bo"), ("Bo", "[X] Ada"), ("Cy", "Di")]):
        (tmp_path / f"{seed}.aoe2record").write_bytes(build(seed=seed, seconds=30, names=names))
    show = Show(replay=tmp_path, paused=True, ratings="2750,2470")
    assert show.told.card.pregame.ratings == (2750, 2470)
    assert show.do("next").pregame.ratings == (2470, 2750)
    show.restart()
    assert show.told.card.pregame.ratings == (2470, 2750)
    pregame = show.do("next").pregame
    assert not pregame or pregame.source == "recording"


def test_only_results_that_aired_before_this_game_may_shape_its_pregame_chance(show):
    ids = show.broadcast.playlist.ids_in_order
    assert show.broadcast.unaired() == set(ids) and len(set(ids)) == 3
    show.do("pick", index=2)
    show.to_the_end()
    show.do("pick", index=0)
    show.to_the_end()
    show.do("pick", index=1)
    assert show.broadcast.unaired() == set(ids[1:])


def test_a_match_that_was_ended_by_mistake_has_not_aired(live, tmp_path):
    first = live.told.card.id
    live.write(tmp_path / "next.aoe2record", GAMES[1][:-9000])
    live.do("end")
    live.wait(5)
    assert live.names == ["Bo", "Ada"] and first in live.broadcast.unaired()
    assert [source.aired for source in live.broadcast.done] == [False]


def test_the_feed_gives_each_cause_its_fact_until_the_result(show):
    show.do("seek", to="14:00")
    why, row = show.told.prediction.why, show.feed
    assert why.economy > 0.005 and row["economy_points"] == f"+{100 * why.economy:.0f}"
    assert row["economy_favours"] == "Ada"
    assert row["economy_fact"] == show.all("facts")[-1].causes["economy"][0] != ""
    show.to_the_end()
    assert not any(text for field, text in show.feed.items() if field.startswith("economy"))


def test_no_control_character_reaches_the_feed(show):
    show.do("rename", name="Ada", to="A\x00d\x1b[2Ja")
    show.do("set", title="Grand\r\nfinal\x07")
    show.do("say", text="Look\there")
    assert all(text.isprintable() for text in show.feed.values())
    assert (show.feed["title"], show.feed["caption"]) == ("Grand final", "Look here")


def test_the_curve_opens_on_demand_and_closes_by_itself_or_by_a_second_press(show):
    for _ in range(3):
        show.do("curve")
    assert show.told.greeting()[-3].on
    show.wait(21, step=1)
    assert [one.on for one in show.all("spotlight")] == [True, False, True, False]


def test_the_feed_gives_each_side_its_own_rating_and_its_own_lead(show):
    show.do("ratings", text="2100, 1900")
    show.do("seek", to="14:00")
    show.do("swap")
    assert (show.feed["right_name"], show.feed["right_rating"]) == ("Ada", "2100")
    standing = show.told.standing
    ada, bo = standing.players
    players = [replace(ada, workers=50), replace(bo, workers=30)]
    show.told.standing = replace(standing, players=players, leads=["workers"])
    assert (show.feed["left_workers"], show.feed["right_workers"]) == ("fewer", "more")
