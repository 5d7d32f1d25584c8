import json
import os
import threading
import time
import zipfile

import pytest
from builder import PLAYED_AT, build
from support import DATA, needs_data

from initiative import Match
from initiative.adapters.sources import one_recording
from initiative.engine.match.fair_play import RUNNING_S, withheld
from initiative.engine.match.transcript import Transcript
from initiative.engine.recordings import one
from initiative.errors import Withheld

OWN = {"seconds": 30, "cameras": True, "winner": None, "postgame": False}
READERS = [one.score, one.decode]


def own_match(players, recorder, *resigned):
    """A JSON Lines recording, which has no date. Each player is a team and whether human."""
    roster = [
        {"number": number, "name": "x", "team": team, "human": human}
        for number, (team, human) in enumerate(players, 1)
    ]
    head = {"type": "match", "format": 1, "game": "g", "map_size": [9, 9], "players": roster}
    lines = [head | {"first_person": True, "recorder": recorder}]
    lines += [{"type": "resign", "game_ms": 5, "player": number} for number in resigned]
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def fed(content, kind=Transcript):
    match = kind()
    match.feed(content)
    return match


DUEL, TEAMS = [(1, True), (2, True)], [(1, True), (2, True), (1, True), (2, True)]
FREE_FOR_ALL = [(1, True), (2, False), (3, True)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (own_match(DUEL, 1), True),
        (own_match(DUEL, None), True),
        (own_match(DUEL, 1, 2), False),
        (own_match([(1, True), (2, False)], 1), False),
        (own_match([(1, True), (1, True), (2, False)], 1), False),
        (own_match(TEAMS, 1, 3), True),
        (own_match(TEAMS, 1, 1), False),
        (own_match(TEAMS, None, 1), True),
        (own_match(FREE_FOR_ALL, 1), True),
        (own_match(FREE_FOR_ALL, 1, 1), False),
        (own_match([(1, True), (2, False), (3, False)], 1), False),
        (build(**OWN), True),
        (build(**OWN | {"cameras": False}), False),
        (build(**OWN | {"postgame": True}), False),
    ],
    ids=range(14),
)
def test_whose_running_match_is_withheld(content, expected):
    assert withheld(fed(content), grew=True, changed_at=0, now=0) is expected


def test_the_header_dates_a_match_and_the_file_only_without_one():
    dated, undated = fed(build(**OWN)), fed(own_match(DUEL, 1))
    start = dated.info.played_at
    assert withheld(dated, grew=False, changed_at=0, now=start + RUNNING_S - 1)
    late = start + RUNNING_S
    assert not withheld(dated, grew=False, changed_at=late, now=late)
    assert withheld(dated, grew=True, changed_at=0, now=late)
    assert withheld(undated, grew=False, changed_at=100, now=99 + RUNNING_S)
    assert not withheld(undated, grew=False, changed_at=100, now=100 + RUNNING_S)
    assert withheld(undated, grew=False, changed_at=None, now=late)


def test_finishing_a_file_that_just_stops_lifts_nothing():
    match = fed(own_match(DUEL, 1), Match)
    assert match.may_be_playing
    match.finish()
    assert match.result.winner is None and not match.may_be_playing
    assert withheld(match, grew=False, changed_at=0, now=0)


@pytest.mark.parametrize("read", READERS)
def test_a_recent_match_is_withheld_as_a_file_a_zip_and_bytes(tmp_path, read):
    content, path = own_match(DUEL, 1), tmp_path / "own.jsonl"
    path.write_bytes(content)
    os.utime(path, (0, time.time() - 11 * 60))
    with zipfile.ZipFile(tmp_path / "own.zip", "w") as archive:
        archive.write(path, path.name)
    for source in (path, tmp_path / "own.zip", content):
        with pytest.raises(Withheld, match="--spectating"):
            read(source)
        assert read(source, spectating=True).info.game == "g"


def test_damage_at_the_end_reveals_nothing():
    with pytest.raises(Withheld):
        one.decode(own_match(DUEL, 1) + b"damage\n")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "rec.aoe2record"
    path.write_bytes(build(**OWN, played_at=PLAYED_AT))
    return path


@pytest.mark.parametrize("read", READERS)
def test_a_fresh_copy_of_an_old_recording_is_shown(old, read, monkeypatch):
    monkeypatch.setattr(one, "WATCH_S", 0.1)
    assert read(old).clock_ms == 30_000


@pytest.mark.parametrize("read", READERS)
def test_a_file_that_grows_is_withheld_whatever_its_dates(old, read, monkeypatch):
    monkeypatch.setattr(one, "WATCH_S", 120)
    content, done = old.read_bytes(), threading.Event()
    old.write_bytes(content[:-3000])

    def write():
        for byte in content[-3000:]:
            with old.open("ab") as file:
                file.write(bytes([byte]))
            # Any program can set all of a file's dates on Windows, so half a day is allowed for.
            os.utime(old, (0, time.time() - RUNNING_S + 600 if os.name == "nt" else 0))
            if done.wait(0.05):
                return

    writer = threading.Thread(target=write)
    writer.start()
    try:
        with pytest.raises(Withheld):
            read(old)
    finally:
        done.set()
        writer.join()


@needs_data
def test_the_real_captures_of_a_game_against_the_ai_are_shown():
    for path in (DATA / "aoe2" / "live").iterdir():
        assert not withheld(fed(one_recording(path).read()), grew=True, changed_at=0, now=0)
