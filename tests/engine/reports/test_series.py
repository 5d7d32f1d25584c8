"""The page that sums up several matches."""

import re

import pytest
from browsing import spills
from playwright.sync_api import expect
from reporting import command, skirmish
from support import DATA, needs_data

from initiative import InitiativeError


def test_a_series_counts_each_match_once_whoever_has_which_side(visit, tmp_path):
    first = skirmish("1", ("Ada", "Bo"), winner=0)
    games = {
        "0 cut off": first[: first.index(b"\n", len(first) // 2) + 1],
        "1": first,
        "2": skirmish("2", ("Bo", "[Clan] Ada"), winner=0, seconds=400),
        "3": skirmish("3", ("Bo", "Ada"), winner=1, seconds=500),
        "4 decoy": first,
        "5 decoy": skirmish("5", ("Ada", "<i>Cy")),
        "6 decoy": b"no recording",
    }
    (folder := tmp_path / "final").mkdir()
    for name, content in games.items():
        (folder / f"{name}.jsonl").write_bytes(content)
    command("report", folder, "--out", tmp_path / "out", "--ratings", "off", code=1)
    page = visit((tmp_path / "out" / "index.html").as_uri(), 390, 844)
    expect(page.locator(".series h2")).to_have_text("Ada 2 – 1 Bo")
    expect(page.locator(".game h3")).to_have_text(
        ["Game 1: Ada won in 5:00", "Game 2: Bo won in 6:40", "Game 3: Ada won in 8:20"]
    )
    adas = page.locator(".readout .cool")
    expect(adas.locator("bdi")).to_have_text(["Ada", "[Clan] Ada", "Ada"])
    chances = [int(text[:-1]) for text in adas.locator(".chance").all_inner_texts()]
    assert [chance > 50 for chance in chances] == [True, False, True]
    expect(page.locator("tbody a")).to_have_text(["Ada v <i>Cy"])
    expect(page.locator("main")).to_contain_text("6 decoy.jsonl")
    assert not spills(page, "main")
    page.get_by_role("link", name="Game 1").click()
    expect(page.locator(".outcome")).to_have_text("Bo resigned.")


def texts(path, name):
    found = re.findall(rf"<{name}\b.*?</{name}>", path.read_text("utf-8"))
    return [re.sub("<.*?>", "", one) for one in found]


@pytest.fixture
def pack(tmp_path):
    (folder := tmp_path / "final").mkdir()
    games = [skirmish("1"), b"damaged", skirmish("3", ("Bo", "Ada"), None, played_at=None)]
    for number, content in enumerate(games, 1):
        (folder / f"{number}.jsonl").write_bytes(content)
    return ("report", folder, "--out", tmp_path / "all.html", "--spectating")


def test_an_unreadable_game_keeps_its_number_and_winners_can_be_stated(pack, tmp_path):
    page = tmp_path / "all.html"
    command(*pack, code=1)
    assert [text[:15] for text in texts(page, "h3")] == [
        "Game 1: Ada won",
        "Game 2: 2.jsonl",
        "Game 3: The rec",
    ]
    assert "games 2 and 3 have no winner" in page.read_text("utf-8")
    command(*pack, "--winner", "2=bo", "--winner", " 3 = [X] BO", code=1)
    assert texts(page, "h2")[0] == "Ada 1 – 2 Bo"
    assert texts(page, "h3")[2] == "Game 3: Bo won, as stated"
    assert "incomplete" not in page.read_text("utf-8")


@pytest.mark.parametrize(
    ("statement", "cause"), [("Bo", "number and a player"), ("4=Bo", "game 4"), ("2=Cy", "of Cy")]
)
def test_a_winner_that_fits_no_game_stops_before_anything_is_written(pack, statement, cause):
    with pytest.raises(InitiativeError, match=cause):
        command(*pack, "--winner", statement)
    assert not pack[3].exists()


@needs_data
def test_two_undecided_team_games_are_said_to_be_so(tmp_path):
    games = [DATA / f"aoe2/teams/{name}.zip" for name in ("36b0e4f318da8f56", "f8f5811d9e5ed786")]
    command("report", *games, "--out", tmp_path / "all.html")
    assert "games 1 and 2 have no winner" in (tmp_path / "all.html").read_text("utf-8")


def test_games_go_by_their_start_times_and_not_by_their_files_names(tmp_path):
    (folder := tmp_path / "final").mkdir()
    for name, winner, played_at in (("a", 1, 1_700_009_000), ("b", 0, 1_700_000_000)):
        (folder / f"{name}.jsonl").write_bytes(skirmish(name, winner=winner, played_at=played_at))
    command("report", folder, "--out", page := tmp_path / "all.html", "--ratings", "off")
    assert texts(page, "h3") == ["Game 1: Ada won in 5:00", "Game 2: Bo won in 5:00"]
