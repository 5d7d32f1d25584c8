"""Scoring files with what is known of their players, and filling the book from folders."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest
from msgspec.structs import replace
from seasons import DAY, START, entry, write
from support import DATA, needs_data, recording

from initiative import InitiativeError, Match, read_match
from initiative.adapters.sources import find_recordings
from initiative.engine.players.book import Book
from initiative.engine.players.pregame import entry_of, find_pregame, known_pregame
from initiative.engine.recordings import filling, pool
from initiative.engine.recordings.many import read_many
from initiative.errors import Withheld

RATED = "aoe2/duels/ae888967def6b6cb.zip"


def knows(first, second):
    """Whether the book has a result of either player."""
    tomorrow = (time.time() - START) / DAY + 1
    return bool(Book().answers([replace(entry(tomorrow, first, second), finished=False)])[0])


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


def test_files_fill_the_book_and_score_the_same_twice(tmp_path):
    first, second, third = (write(tmp_path / f"{day}.jsonl", day, "Ada", "Bo") for day in range(3))
    assert read_match(first).pregame is None
    before = read_match(third)
    assert before.pregame.source == "book" and before.timeline.win[0] > 0.6
    read_match(second)
    assert read_match(first).pregame is None
    assert np.array_equal(read_match(third).timeline.win, before.timeline.win)


def test_an_undated_match_uses_the_book_only_if_it_is_live(tmp_path):
    read_match(write(tmp_path / "old.jsonl", 0, "Ada", "Bo"))
    match = Match()
    match.feed(write(tmp_path / "new.jsonl", None, "Ada", "Bo", None).read_bytes())
    assert find_pregame(entry_of(match)).pregame is None
    assert find_pregame(entry_of(match, live=True)).pregame.source == "book"


def test_a_withheld_match_does_not_enter(tmp_path):
    path = write(tmp_path / "own.jsonl", None, "Ada", "Bo", None, (900, 800), first_person=True)
    with pytest.raises(Withheld):
        read_match(path)
    filling.fill_book([tmp_path])
    assert read_match(path, spectating=True).pregame is None
    assert not knows("Ada", "Bo") and not Book().files()


def test_river_is_imported_only_when_a_new_result_decides_the_chance(tmp_path):
    def imports_river(*paths):
        code = "import initiative, sys; [initiative.read_match(p) for p in sys.argv[1:]]"
        command = [sys.executable, "-c", f"{code}; print('river' in sys.modules)", *paths]
        return subprocess.check_output(command, text=True).strip() == "True"

    rated = [write(tmp_path / f"{day}.jsonl", day, "Ada", "Bo", 0, (900, 800)) for day in (0, 1)]
    remembered = write(tmp_path / "2.jsonl", 2, "Ada", "Bo")
    strangers = write(tmp_path / "3.jsonl", 3, "Cy", "Di")
    learned = write(tmp_path / "4.jsonl", 4, "Cy", "Di")
    assert not imports_river(*rated, remembered, strangers)
    assert read_match(learned).pregame
    assert not imports_river(learned, write(tmp_path / "5.jsonl", 5, "Ada", "Ed"))


def opening_chance(recording, match):
    return match.pregame and round(match.pregame.win[0], 4)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_folder_is_scored_as_if_in_date_order_and_the_same_twice(tmp_path, monkeypatch, jobs):
    count = pool.FEW + 2
    paths = [write(tmp_path / f"{n}.jsonl", count - n, "Ada", "Bo") for n in range(count)]
    (tmp_path / "5 broken.jsonl").write_text("{")
    recordings = find_recordings([tmp_path])

    def run():
        found = dict(read_many(recordings, opening_chance, jobs=jobs))
        assert list(found) == recordings
        assert isinstance(
            found.pop(find_recordings([tmp_path / "5 broken.jsonl"])[0]), InitiativeError
        )
        return list(found.values())

    first = run()
    assert first == run() and first[-2:] == [0.6706, None]
    monkeypatch.setenv("INITIATIVE_HOME", str(tmp_path / "other home"))
    assert first[::-1] == [opening_chance(None, read_match(path)) for path in paths[::-1]]


def dies_on_seven(number):
    if number == 7:
        os._exit(1)
    return 1 / number


@pytest.mark.skipif(sys.platform != "linux", reason="a spawned worker cannot import this file")
def test_neither_a_fault_nor_a_dead_worker_stops_the_rest(monkeypatch):
    monkeypatch.setattr(pool, "_can_fork", lambda: True)
    results = list(pool.each_recording(dies_on_seven, [(n,) for n in range(50)], jobs=2))
    assert "ZeroDivisionError" in str(results[0]) and "stopped" in str(results[7])
    assert results[1:7] + results[8:] == [1 / n for n in range(1, 50) if n != 7]


def test_filling_reads_each_file_once_and_learns_ahead(tmp_path, monkeypatch):
    write(tmp_path / "multi" / "one.jsonl", 0, "Ada", "Bo")
    (tmp_path / "broken.aoe2record").write_bytes(b"\x00" * 99)
    filling.fill_book([tmp_path, tmp_path / "missing"])
    assert knows("Ada", "Bo")
    new, read, decode = write(tmp_path / "two.jsonl", 1, "Cy", "Di"), [], filling.decode
    monkeypatch.setattr(filling, "decode", lambda one: (read.append(one.path), decode(one))[1])
    filling.fill_book([tmp_path])
    monkeypatch.setitem(sys.modules, "river", None)
    assert read == [new] and knows("Cy", "Di")


def test_filling_runs_in_the_background(tmp_path):
    write(tmp_path / "one.jsonl", 0, "Ada", "Bo")
    with filling.filling_book([tmp_path]):
        deadline = time.monotonic() + 300
        while not knows("Ada", "Bo"):
            assert time.monotonic() < deadline
            time.sleep(0.2)
