"""What a restart finds on disk."""

import time

import pytest
from support import ROOT

from initiative.engine.broadcast.bookmark import Bookmark, LiveMark, Marks, PackMark

STORED = (ROOT / "tests" / "stored" / "on-air-1.json").read_bytes()


def loaded(content, hours_later=0):
    Bookmark("live").save(content)
    return Bookmark("live").load(time.time() + 3600 * hours_later)


def test_the_stored_sample_opens_whole():
    marks = loaded(STORED)
    assert marks.live == LiveMark(path="savegame/rec.aoe2record", game_ms=754_000, head=b"head")
    assert marks.pack == PackMark(path="final.zip", game_ms=61_000, name="Game 2", on_air=False)
    assert [game.winner for game in marks.aired["series"]] == [1]
    assert marks.grown == ["match"]


def test_so_does_that_of_format_2():
    marks = loaded((ROOT / "tests" / "stored" / "on-air-2.json").read_bytes())
    assert (marks.pack.places, marks.rated.ratings) == ({"final.zip/Game 1": 300_000}, "0.65")


@pytest.mark.parametrize(("content", "hours_later"), [(STORED, 7), (STORED[:50], 0), (b"", 0)])
def test_an_old_or_damaged_one_starts_afresh(content, hours_later):
    assert loaded(content, hours_later) == Marks()
