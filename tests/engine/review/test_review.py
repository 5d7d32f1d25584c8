"""``initiative review``: whose games, which games, and what the page says of them."""

import csv
import json
import os
import re
import shutil
from collections import Counter
from datetime import date
from html import unescape
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from browsing import HOSTILE_NAMES, spills
from seasons import START, write
from support import DATA, needs_data, table
from typer.testing import CliRunner

from initiative import InitiativeError, read_match
from initiative.adapters import games as adapters
from initiative.engine.cli.app import app
from initiative.engine.recordings import cache
from initiative.engine.review import digest
from initiative.engine.review.practice import Change
from initiative.engine.review.selection import parse_day


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "cache" / "reviews.sqlite"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "games"


def invoke(*args):
    result = CliRunner().invoke(app, ["review", *map(str, args)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def review(*args):
    return json.loads(invoke(*args, "--out", "out", "--json").stdout)


def page_text():
    return unescape(re.sub(r"<[^>]+>", "", Path("out/index.html").read_text("utf-8")))


def rows(name):
    with open(f"out/{name}.csv", encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
        return list(csv.DictReader(file))


@pytest.fixture
def club(folder):
    write(folder / "1.jsonl", 1, ("GL.Ada", "1"), ("[X] Sam", "2"), 0, (1400, 1000), (100, 130))
    write(folder / "2.jsonl", 2, ("DS_Sam", "3"), ("[aM] Ada", "1"), 0, (1000, 1000), (140, 100))
    write(folder / "3.jsonl", 3, ("Bo", "4"), ("Lovelace", "1"), 1, (), (150, 100))
    write(folder / "4.jsonl", 4, ("lovelace", ""), ("Adam", "5"), 0)
    write(folder / "5.jsonl", 5, ("Bo", "4"), ("Adam", "5"), 0, recorder=1)
    return folder


@pytest.mark.parametrize(
    "name", ["Ada", "ADA", " gl.ada ", "[aM]Ada", "[New] Ada", "Lovelace", "1"]
)
def test_a_player_is_found_by_any_name_and_followed_by_id(club, name):
    games = review(club, "--player", name)["games"]
    assert [(game["file"], game["won"], game["opponent"]) for game in games] == [
        (str(club / "1.jsonl"), True, "[X] Sam"),
        (str(club / "2.jsonl"), False, "DS_Sam"),
        (str(club / "3.jsonl"), True, "Bo"),
        (str(club / "4.jsonl"), True, "Adam"),
    ]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("sam", r"could be \[X\] Sam \(1 game, id 2\), DS_Sam \(1 game, id 3\)"),
        ("Lovelance", r"did you mean lovelace \(4 games, id 1\)\?"),
        ("Zed", r"the players are lovelace \(4 games, id 1\), Bo"),
        ("", "nobody is called"),
    ],
)
def test_an_unclear_name_lists_the_candidates(club, name, message):
    with pytest.raises(InitiativeError, match=message):
        review(club, "--player", name)


def test_a_clan_tag_makes_no_new_player_where_there_are_no_ids(folder):
    for day in range(6):
        write(folder / f"{day}.jsonl", day, ("Ada" if day < 2 else "[aM] Ada", ""), f"Rival {day}")
    assert len(review(folder, "--player", "Ada")["games"]) == 6


def test_a_players_own_resignation_in_a_team_game_is_a_loss_unless_the_team_won(folder):
    names = ("Ada", "Bo", "Cy", "Di")
    players = [
        {"number": at + 1, "name": name, "team": at % 2 + 1} for at, name in enumerate(names)
    ]
    for day, resigned in enumerate(([1], [1, 2, 4], [3])):
        path = write(folder / f"{day}.jsonl", day, "Ada", "Bo", None, players=players)
        events = [{"type": "resign", "game_ms": 600_000, "player": number} for number in resigned]
        with path.open("a") as file:
            file.writelines(json.dumps(event) + "\n" for event in events)
    found = review(folder, "--player", "Ada")
    assert [game["won"] for game in found["games"]] == [False, True]
    assert [file["kind"] for file in found["left_out"]] == ["no result"]


@pytest.fixture
def varied(folder):
    """Ada is Elves on even days. Day 0 is 14 November 2023, and the last file has no date."""
    for day, name in enumerate(("Lakes", "Lakes", "Great Lakes", "Hills", "Hills", "Hills")):
        pair = ("Ada", "Bo")[:: 1 - day % 2 * 2]
        write(folder / f"{day}.jsonl", day if day < 5 else None, *pair, map=name)
    return folder


@pytest.mark.parametrize(
    ("options", "days"),
    [
        (("--last", 2), "34"),
        (("--since", "17 Nov 2023"), "34"),
        (("--faction", "elves"), "024"),
        (("--map", "LAKES"), "01"),
        (("--map", "great", "--map", "hill", "--faction", "Elves", "--last", 9), "24"),
        (("--faction", "Orcs", "--last", 1), "3"),
    ],
)
def test_games_can_be_chosen(varied, options, days):
    found = review(varied, "--player", "Ada", *options)
    assert "".join(Path(game["file"]).stem for game in found["games"]) == days
    assert [file["kind"] for file in found["left_out"]] == ["not chosen"] * (6 - len(days))


def test_a_choice_of_no_game_says_why(varied):
    with pytest.raises(InitiativeError, match="no game has the map 'Moon'; the games have Great"):
        review(varied, "--player", "Ada", "--map", "Moon")
    with pytest.raises(InitiativeError, match="no game since 2024-01-01; 1 of their recordings"):
        review(varied, "--player", "Ada", "--since", "2024")


def test_the_latest_games_replace_their_own_page_and_no_other(varied, tmp_path):
    for day in (10, 11):
        write(varied / f"{day}.jsonl", day, "Ada", "Bo")
        invoke(varied, "--player", "Ada")
        assert (
            f"2023-11-{14 + day} (last 1)" in invoke(varied, "--player", "Ada", "--last", 1).stdout
        )
    assert {path.name for path in tmp_path.glob("review-*")} == {"review-Ada", "review-Ada-last-1"}


@pytest.mark.parametrize(
    ("day", "spellings"),
    [
        ("2026-03-04", "2026-03-04|2026/3/4|2026.03.04|20260304|4.3.2026|04.03.26|4. 3. 2026|4.3."),
        ("2026-03-04", " 4 March 2026|March 4th, 2026|4 mar|4-Mar-2026|2026-03-04T10:00:00Z"),
        ("2026-03-25", "25/03/2026|3/25/26|25-03-2026|Mar. 25|25. March 2026"),
        ("2026-03-01", "2026-03|March 2026|march"),
        ("2025-12-01", "December|2025-12"),
        ("2026-01-01", "2026"),
        ("2026-06-09", "Yesterday|1 day ago|1d"),
        ("2026-06-03", "last week|7 days|a week ago|1w|last 7 days"),
        ("2026-03-10", "3 months"),
    ],
)
def test_a_day_can_be_typed_in_many_ways(day, spellings):
    read = {text: str(parse_day(text, date(2026, 6, 10))) for text in spellings.split("|")}
    assert read == dict.fromkeys(read, day)


@pytest.mark.parametrize(
    "text", ["", "7", "monday", "soon", "2026-02-30", "9999 years", "3/4/2026"]
)
def test_an_unclear_day_is_refused(text):
    reason = "could be 4 March 2026 or 3 April 2026" if "/" in text else "is not a date"
    with pytest.raises(InitiativeError, match=reason):
        parse_day(text, date(2026, 6, 10))


def test_a_few_games_get_counts_and_no_verdict(folder):
    write(folder / "1.jsonl", 1, "Ada", "Bo", 1, (2000, 1000))
    review(folder, "--player", "Ada")
    text = page_text()
    assert "too few games to judge by" in text and "As favourite10 of 1" in text
    assert "clearly" not in text and " to 79)" not in text and "By map" not in text


@pytest.mark.parametrize(
    ("earlier", "later", "trend"), [(9, 2, "better"), (1, 8, "worse"), (6, 4, "unclear")]
)
def test_a_trend_needs_more_than_luck(earlier, later, trend):
    assert Change(10, earlier, later).trend == trend


@needs_data
def test_one_game_is_enough_for_lessons():
    path = DATA / "aoe2/duels/0553260f05dc1584.zip"
    lines = invoke(path, "--player", "8312190", "--no-scout", "--out", "out").stdout.splitlines()
    assert lines[1].startswith("1. Unspent resources: In 1 of 1 game") and "4,037" in lines[3]
    (report,) = Path("out/games").iterdir()
    assert "4,037 at the end" in report.read_text("utf-8")
    assert page_text().index("What to practise") < page_text().index("Openings:")


def test_several_accounts_can_be_joined(club):
    assert len(review(club, "--player", "2", "--player", "ds_sam")["games"]) == 2


def test_with_no_arguments_it_reviews_the_recorder_of_the_games_folder(club, tmp_path, monkeypatch):
    (tmp_path / "unused profile").mkdir()
    monkeypatch.setattr(adapters, "game_folders", lambda: [tmp_path / "unused profile", club])
    assert invoke().stdout.startswith("Bo won 1 of 2 games from 2023-11-17 to 2023-11-19.\n")
    assert (tmp_path / "review-Bo" / "index.html").exists()
    (club / "5.jsonl").unlink()
    assert review()["profiles"] == ["1"]  # nobody recorded any, so it is whoever played most
    with pytest.raises(InitiativeError, match="name the player"):
        review(club / "1.jsonl")
    monkeypatch.setattr(adapters, "game_folders", list)
    with pytest.raises(InitiativeError, match="name a folder"):
        review()


def test_the_tables_hold_the_hand_worked_values(club):
    games = review(club, "--player", "Ada")["games"]
    assert [game["expected_by"] for game in games] == ["recording", "recording", "book", "book"]
    assert [game["expected"] for game in games[:2]] == [0.9091, 0.5]
    assert (games[0]["rating"], games[0]["opponent_rating"]) == (1400, 1000)
    (timing,) = rows("timings")
    figures = [float(timing[key]) for key in ("Games", "Player", "Opponents", "Gap", "Gap high")]
    assert figures == pytest.approx([3, 100, 140, -40, -40 + 4.3027 * 10 / 3**0.5], abs=0.01)
    assert [(row["Faction"], row["Games"], row["Won"]) for row in rows("by-faction")] == [
        ("Elves", "2", "1.0"),
        ("Orcs", "2", "0.5"),
    ]
    assert float(rows("chance")[-1]["Chance"]) == 0.75
    assert not any(
        game["expected"] for game in review(club, "--player", "Ada", "--ratings", "off")["games"]
    )


def test_what_is_left_out_and_why(folder):
    write(folder / "a cut off.jsonl", 1, "Ada", "Bo", None, id="one")
    write(folder / "b whole.jsonl", 1, "Ada", "Bo", id="one")
    write(folder / "c other view.jsonl", 1, "Ada", "Bo", id="one")
    write(folder / "d running.jsonl", None, "Ada", "Cy", None, first_person=True)
    (folder / "e.aoe2record").write_bytes(b"\x20\0\0\0" + bytes(99))
    (folder / "f.zip").write_bytes(b"PK\x03\x04 and no more")
    for spectating, running in (((), "unread"), (["--spectating"], "no result"), ((), "unread")):
        found = review(folder, "--player", "Ada", *spectating)
        assert [game["file"] for game in found["games"]] == [str(folder / "b whole.jsonl")]
        kinds = {os.path.basename(file["file"])[0]: file["kind"] for file in found["left_out"]}  # noqa: PTH119
        assert kinds == {"a": "duplicate", "c": "duplicate", "d": running} | dict.fromkeys(
            "ef", "unread"
        )
    with pytest.raises(InitiativeError, match="your own match"):
        review(folder / "d running.jsonl")


@pytest.mark.parametrize(
    ("name", "when", "source"),
    [
        ("MP Replay v101.101.34793.0 @2020.01.20 211023 (1)", "2020-01-20T21:10:23Z", "name"),
        ("rec.20170102-030405", "2017-01-02T03:04:05Z", "name"),
        ("final_2021-06-30_game 2", "2021-06-30T12:00:00Z", "name"),
        ("AgeIIDE_Replay_201905123", "2023-11-14T22:13:20Z", "file"),
        ("2021-02-31", "2023-11-14T22:13:20Z", "file"),
    ],
)
def test_an_undated_game_is_dated_by_its_name_or_file(folder, name, when, source):
    os.utime(write(folder / f"{name}.jsonl", None, "Ada", "Bo"), (START, START))
    (game,) = review(folder, "--player", "Ada")["games"]
    assert (game["date"], game["dated_by"]) == (when, source)
    assert (when[:10] in page_text()) == (source == "name")  # a file's date is no day of play


def test_a_second_review_reads_only_what_changed_and_a_bad_cache_costs_only_time(
    club, own_cache, monkeypatch
):
    read, score = [], digest.score
    monkeypatch.setattr(
        digest, "score", lambda one, *more: read.append(one.name) or score(one, *more)
    )
    first = review(club, "--player", "Ada")
    assert review(club, "--player", "Ada") == first and len(read) == 5
    for damage in (b"", b"garbage" * 999, own_cache.read_bytes()[:5000]):
        own_cache.write_bytes(damage)
        assert review(club, "--player", "Ada") == first
    review(club, "--player", "Ada")
    read.clear()
    write(club / "4.jsonl", 4, ("lovelace", ""), ("Adam", "5"), 1, (900, 900))
    assert review(club, "--player", "Ada")["games"][-1]["won"] is False and read == ["4.jsonl"]


def test_it_replaces_only_its_own_page(club, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "index.html").write_text("mine")
    with pytest.raises(InitiativeError, match=r"index\.html is not marked .* --force"):
        review(club, "--player", "Ada")
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["mine"]
    review(club, "--player", "Ada", "--force")
    review(club, "--player", "Ada")
    with pytest.raises(InitiativeError, match="other matches"):
        review(club, "--player", "Bo")


@pytest.fixture
def real(tmp_path):
    """The review of the player who has the most duels."""
    found = review(DATA / "aoe2" / "duels", "--player", "199325")
    return found, tmp_path / found["page"]


@needs_data
def test_real_duels(real, tmp_path):
    found, page = real
    winners = {row["file"]: int(row["winner"]) for row in table("aoe2/duels.csv")}
    assert len(found["games"]) >= 15 and len({game["name"] for game in found["games"]}) >= 4
    gains = []
    for game in found["games"]:
        match = read_match(game["file"], ratings="off")
        (own,) = (player for player in match.info.players if player.profile == "199325")
        assert game["won"] == (winners[Path(game["file"]).parent.name] == own.number)
        assert game["feudal_age_s"] == match.timeline.milestones(own.number)["Feudal Age"] / 1000
        chance = abs(own.side - match.timeline.position)
        gains.append([game[f"phase_{phase}_gain"] or 0 for phase in range(1, 5)])
        assert sum(gains[-1]) == pytest.approx(chance[-1] - 0.5, abs=0.001)
        if game["turn"]:
            at = match.timeline.count_until(round(game["turn_from_s"] * 1000)) - 1
            assert abs(game["won"] - chance[at]) == pytest.approx(game["turn_peak"], abs=0.01)
            assert game["turn_peak"] >= 0.75 and game["turn_text"]
            assert game["turn"] == ("comeback" if game["won"] else "thrown")
            assert (tmp_path / game["report"]).exists()
    assert any(game["turn"] for game in found["games"])
    costs = Counter()
    for game in found["games"]:
        costs.update({lesson["kind"]: lesson["cost"] for lesson in game["lessons"]})
    assert [(theme["kind"], theme["cost"]) for theme in found["lessons"]] == costs.most_common(3)
    assert any("in these games" in row["yardstick"] for row in rows("lessons"))
    everything, *groups = found["tendencies"]
    openings = Counter(filter(None, (game["opening"] for game in found["games"])))
    assert everything["openings"] == dict(openings.most_common(3))
    assert sum(one["games"] for one in groups if one["by"] == "map") == len(found["games"])
    assert page_text().index("What to expect") < page_text().index("Costliest mistakes")
    first = rows("phases")[0]
    causes = sum(
        float(first[cause]) for cause in ("Map control", "Economy", "Army", "Technology", "Fights")
    )
    assert causes == pytest.approx(np.mean(gains, axis=0)[0], abs=0.001)
    links = re.findall(r'href="([^"]+)"', page.read_text("utf-8"))
    assert len(links) > 10 and all((page.parent / unquote(link)).exists() for link in links)


@needs_data
def test_starcraft_is_reviewed_on_the_clock_that_players_see(folder):
    row = table("sc2/replays.csv")[0]
    folder.mkdir()
    match = read_match(shutil.copy(DATA / "sc2" / row["file"], folder))
    (game,) = review(folder, "--player", match.info.players[0].name)["games"]
    assert game["won"] == (row["winner"] == "1") and game["rating"] == int(row["mmr_1"])
    assert game["length_s"] == pytest.approx(int(row["loops"]) / 22.4, abs=5)
    assert rows("by-race")[0]["Race"] == match.info.players[0].faction


def test_the_page_fits_a_phone_and_paper_and_names_stay_text(folder, tmp_path, visit):
    names = [name[:60] for name in ("=1+1", *HOSTILE_NAMES)]
    for day in range(45):
        rival = (names[day % len(names)], f"rival {day % len(names)}")
        write(folder / f"{day}.jsonl", day, (names[1], "1"), rival, day % 2, (900, 950), (99, 120))
    address = (tmp_path / review(folder, "--player", "1")["page"]).as_uri()
    assert "'=1+1" in [row["opponent"] for row in rows("games")]
    page = visit(address, 390, 800, java_script_enabled=False, color_scheme="dark")
    assert page.locator("h1").inner_text() == f"Review of {names[1]}"
    assert page.locator("img, script").count() == 0 and page.locator("polyline").count() == 3
    page = visit(address, 390, 800, color_scheme="dark")
    assert not spills(page, "main")
    scrolling = "(all) => all.filter((box) => box.scrollWidth > box.clientWidth).length"
    assert page.locator(".scrolls").evaluate_all(scrolling) == 0
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 720, "height": 1000})
    assert page.evaluate("document.documentElement.scrollWidth") <= 720
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
