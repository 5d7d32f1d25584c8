"""Scoring files with what is known of their players, and filling the book from folders."""

import os
import sys
import time

import numpy as np
import pytest
from seasons import DAY, START, entry, write
from serving import eventually
from support import DATA, needs_data, recording

from initiative import InitiativeError, Match, read_match
from initiative.adapters.sources import find_recordings
from initiative.engine.players.book import Book
from initiative.engine.players.entry import entry_of
from initiative.engine.players.pregame import find_pregame, known_pregame
from initiative.engine.recordings import filling, pool
from initiative.engine.recordings.many import read_many
from initiative.errors import Withheld

RATED = "aoe2/duels/ae888967def6b6cb.zip"


def knows(first, second):
    """Whether the book has a result of either player."""
    tomorrow = (time.time() - START) / DAY + 1
    return bool(find_pregame(entry(tomorrow, first, second)).pregame)


@needs_data
def test_the_sources_and_the_position():
    off = read_match(DATA / RATED, ratings="off")
    assert off.card().pregame is None and not Book().path.exists()
    auto, typed = read_match(DATA / RATED), read_match(DATA / RATED, ratings=(2294, 2801))
    assert (auto.pregame.source, auto.pregame.ratings) == ("recording", (2801, 2294))
    assert auto.timeline.win[0] == pytest.approx(0.961, abs=0.002)
    assert (typed.pregame.source, typed.pregame.win) == ("typed", auto.pregame.win[::-1])
    assert np.array_equal(auto.timeline.position, off.timeline.win)


@needs_data
def test_a_match_followed_live_does_not_use_the_ratings_at_its_end():
    content, match = recording(RATED), Match()
    match.feed(content[: len(content) // 2])
    opened = entry_of(match, live=True)
    match.feed(content[len(content) // 2 :])
    assert known_pregame(opened) is None and known_pregame(entry_of(match))


@needs_data
def test_a_team_game_has_the_ratings_of_the_team_ladder():
    match = read_match(DATA / "aoe2/formats/team-4v4-non-unicode-chat.zip")
    assert len(match.ratings) == 8  # only six of them have a rating in duels
    sides = [[match.ratings[p.number] for p in side.players] for side in match.card().sides]
    assert match.pregame.ratings == pytest.approx(np.mean(sides, axis=1))


def test_only_asking_for_the_book_reads_or_fills_it(tmp_path):
    first, second = (write(tmp_path / f"{day}.jsonl", day, "Ada", "Bo") for day in range(2))
    read_match(first)
    assert len(list(read_many(find_recordings([tmp_path]), opening_chance))) == 2
    assert not Book().path.exists()
    assert read_match(second, ratings="book").pregame is None
    assert read_match(first, ratings="book").pregame is None
    assert read_match(second, ratings="book").pregame.win[0] == pytest.approx(0.6706, abs=1e-4)
    assert read_match(second).pregame is None


def test_typed_ratings_follow_the_players_of_the_first_recording(tmp_path):
    (tmp_path / "0 broken.jsonl").write_text("{")
    write(tmp_path / "1.jsonl", None, "Ada", "Bo")
    write(tmp_path / "2.jsonl", None, "Bo", "Ada")
    write(tmp_path / "3.jsonl", None, "Ada", "Cy")
    write(tmp_path / "4.jsonl", None, "Cy", "Di", ratings=(1000, 1400))
    found = read_many(find_recordings([tmp_path]), opening_chance, ratings="70%")
    assert [chance for _, chance in found][1:] == [0.7, 0.3, None, 0.0909]


@needs_data
def test_typed_ratings_follow_a_player_to_another_slot():
    paths = [DATA / f"aoe2/duels/{name}.zip" for name in ("f87edc0d9a749a5d", "b5efde302be97c45")]

    def by_name(recording, match):
        return dict(
            zip((p.profile for p in match.info.players), match.pregame.ratings, strict=True)
        )

    (_, first), (_, second) = read_many(find_recordings(paths), by_name, ratings="2750,2470")
    assert first == second and list(first) == list(second)[::-1]


def test_games_with_one_first_line_are_one_match_only_if_one_begins_the_other(tmp_path):
    won = write(tmp_path / "a.jsonl", None, "Ada", "Bo", id=None).read_bytes()
    (tmp_path / "a saved again.jsonl").write_bytes(won.replace(b"\n", b"\r\n"))
    write(tmp_path / "b.jsonl", None, "Ada", "Bo", ages=(100, 200), id=None)
    write(tmp_path / "a begun.jsonl", None, "Ada", "Bo", None, id=None)

    def ids(*paths):
        found = read_many(find_recordings(paths), lambda recording, match: match.card().id)
        return {recording.path.stem: id_ for recording, id_ in found}

    together = ids(tmp_path)
    assert together["a"] == together["a begun"] == together["a saved again"] != together["b"]
    assert ids(*tmp_path.glob("a*"))["a"] == ids(tmp_path / "a.jsonl")["a"]


def test_an_undated_match_uses_the_book_only_if_it_is_live(tmp_path):
    read_match(write(tmp_path / "old.jsonl", 0, "Ada", "Bo"), ratings="book")
    match = Match()
    match.feed(write(tmp_path / "new.jsonl", None, "Ada", "Bo", None).read_bytes())
    assert find_pregame(entry_of(match)).pregame is None
    assert find_pregame(entry_of(match, live=True)).pregame.source == "book"


def test_a_withheld_match_does_not_enter(tmp_path):
    path = write(tmp_path / "own.jsonl", None, "Ada", "Bo", None, (900, 800), first_person=True)
    with pytest.raises(Withheld):
        read_match(path)
    filling.fill_book([tmp_path])
    assert read_match(path, spectating=True, ratings="book").pregame is None
    assert not knows("Ada", "Bo") and not Book().files()


def opening_chance(recording, match):
    return match.pregame and round(match.pregame.win[0], 4)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_folder_is_scored_as_if_in_date_order_and_the_same_twice(tmp_path, monkeypatch, jobs):
    count = pool.FEW + 2
    paths = [write(tmp_path / f"{n}.jsonl", count - n, "Ada", "Bo") for n in range(count)]
    (tmp_path / "5 broken.jsonl").write_text("{")
    recordings = find_recordings([tmp_path])

    def run():
        found = dict(read_many(recordings, opening_chance, workers=pool.Workers(jobs)))
        assert list(found) == recordings
        assert isinstance(
            found.pop(find_recordings([tmp_path / "5 broken.jsonl"])[0]), InitiativeError
        )
        return list(found.values())

    first = run()
    assert first == run() and first[-2:] == [0.6706, None]
    monkeypatch.setenv("INITIATIVE_HOME", str(tmp_path / "other home"))
    assert first[::-1] == [
        opening_chance(None, read_match(path, ratings="book")) for path in paths[::-1]
    ]


def dies_on_seven(number):
    if number == 7:
        os._exit(1)
    return 1 / number


@pytest.mark.skipif(sys.platform != "linux", reason="a spawned worker cannot import this file")
def test_neither_a_fault_nor_a_dead_worker_stops_the_rest(monkeypatch):
    monkeypatch.setattr(pool, "_can_fork", lambda: True)
    results = list(pool.Workers(2).read(dies_on_seven, [(n,) for n in range(50)]))
    assert "ZeroDivisionError" in str(results[0]) and "stopped" in str(results[7])
    assert results[1:7] + results[8:] == [1 / n for n in range(1, 50) if n != 7]


def test_filling_reads_each_file_once(tmp_path, monkeypatch):
    write(tmp_path / "multi" / "one.jsonl", 0, "Ada", "Bo")
    (tmp_path / "broken.aoe2record").write_bytes(b"\x00" * 99)
    filling.fill_book([tmp_path, tmp_path / "missing"])
    assert knows("Ada", "Bo")
    new, read, score = write(tmp_path / "two.jsonl", 1, "Cy", "Di"), [], filling.score
    monkeypatch.setattr(filling, "score", lambda one: (read.append(one.path), score(one))[1])
    filling.fill_book([tmp_path])
    assert read == [new] and knows("Cy", "Di")


def test_filling_runs_in_the_background(tmp_path):
    write(tmp_path / "one.jsonl", 0, "Ada", "Bo")
    with filling.filling_book([tmp_path]):
        assert eventually(lambda: knows("Ada", "Bo"), seconds=300)
