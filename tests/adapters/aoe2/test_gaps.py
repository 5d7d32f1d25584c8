"""Longer and unknown records are skipped with a caveat, and damage is still reported."""

from functools import cache
from itertools import accumulate
from random import Random
from struct import pack

import numpy as np
import pytest
from aoe2_files import (
    ACTION,
    CAMERA,
    TICK,
    body_start,
    bytewise,
    decode,
    random_chunks,
    real,
    rewritten,
    scored,
    walk,
)
from builder import build
from support import needs_data, recording

from initiative.adapters.aoe2 import gaps
from initiative.adapters.events import Kind
from initiative.errors import DamagedRecording


@cache
def sound():
    return build(seconds=90, cameras=True)


def with_records(data, make, every, definitive=True):
    """``make(random)`` is put before every so many ticks."""
    random, ticks, parts = Random(1), 0, [data[: body_start(data, definitive)]]
    for operation, record in walk(data, definitive):
        ticks += operation == TICK
        parts += [make(random)] * (operation == TICK and ticks % every == 0) + [record]
    return b"".join(parts)


def assert_reads_as(data, original, caveats, chunkings=None):
    expected = decode(original)
    for chunks in chunkings or ([data], bytewise(data), random_chunks(data, 0)):
        decoded = decode(*chunks)
        assert decoded.decoder.error is None
        assert len(decoded.of(Kind.CAVEAT)) == caveats
        assert decoded.without(Kind.CAVEAT).story == expected.story
        assert decoded.decoder.clock_ms == expected.decoder.clock_ms


@pytest.mark.parametrize("every", [1, 50])
@pytest.mark.parametrize("words", [(0,), *((0xFFFFFFFF, n) for n in (*range(8), 20))], ids=str)
def test_both_known_lengths_of_a_trigger_need_no_caveat(words, every):
    trigger = pack(f"<{1 + len(words)}I", 5, *words)
    assert_reads_as(with_records(sound(), lambda _: trigger, every), sound(), caveats=0)


NEW_RECORDS = {
    "a longer trigger": lambda _: pack("<5I", 5, 0xFFFFFFFF, 2, 1, 3),
    "a bare operation": lambda _: pack("<I", 7),
    "zeros": lambda _: pack("<I", 7) + bytes(40),
    "small numbers": lambda _: pack("<4I", 9, 1, 300, 2),
    "any length": lambda random: pack("<I", 8) + random.randbytes(random.randrange(300)),
}


@pytest.mark.parametrize("every", [1, 3, 100])
@pytest.mark.parametrize("record", NEW_RECORDS)
def test_new_records_are_skipped(record, every):
    data = with_records(sound(), NEW_RECORDS[record], every)
    assert_reads_as(data, sound(), caveats=1, chunkings=([data], random_chunks(data, 0, 3000)))


@pytest.mark.parametrize("extra", [b"\xff" * 4, b"\x40\x00\x80\x3f\x09", pack("<3I", 77, 0, 1)])
@pytest.mark.parametrize("operation", [ACTION, TICK, CAMERA])
def test_longer_records_are_read(operation, extra):
    assert_reads_as(
        rewritten(sound(), operation, lambda record: record + extra), sound(), caveats=1
    )


def test_bytes_that_look_like_a_tick_leave_the_clock_right():
    data = with_records(sound(), lambda _: pack("<3I", 7, 2, 90), 40)
    decoded, expected = decode(data), decode(sound())
    assert decoded.decoder.error is None
    assert (np.diff(decoded.events["game_ms"]) >= 0).all()
    late = decoded.of(Kind.MOVE, Kind.END)["game_ms"] - expected.of(Kind.MOVE, Kind.END)["game_ms"]
    assert 0 <= late.min() <= late.max() <= 180


def test_the_caveat_reaches_the_card_and_the_result_stands():
    match = scored(with_records(sound(), NEW_RECORDS["zeros"], 100))
    assert sum("skipped" in caveat for caveat in match.card().caveats) == 1
    assert match.result.winner == 0


DAMAGE = {
    "zeroed": lambda data, at: data[:at] + bytes(512) + data[at + 512 :],
    "overwritten": lambda data, at: data[:at] + Random(0).randbytes(300) + data[at + 300 :],
    "cut out": lambda data, at: data[:at] + data[at + 301 :],
    "a long stretch": lambda data, at: data[:at] + b"\x99" * 5000 + data[at:],
    "the tail": lambda data, at: data[:at] + b"\x99" * 100,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_reported_at_its_offset_after_the_events_before_it(damage):
    sizes = accumulate((len(record) for _, record in walk(sound())), initial=body_start(sound()))
    at = next(at for at in sizes if at > 9000 and sound()[at] == CAMERA)
    damaged = DAMAGE[damage](sound(), at + 16)
    for chunks in ([damaged], bytewise(damaged)):
        decoded = decode(*chunks)
        assert isinstance(decoded.decoder.error, DamagedRecording)
        assert f"byte {at + 16}" in str(decoded.decoder.error)
        assert decoded.without(Kind.CAVEAT).story == decode(sound()[: at + 16]).story


def test_the_search_is_bounded(monkeypatch):
    monkeypatch.setattr(gaps, "MAX_STEPS", 200)
    data = with_records(sound(), NEW_RECORDS["any length"], 3)
    errors = {str(decode(*chunks).decoder.error) for chunks in ([data], random_chunks(data, 0))}
    assert len(errors) == 1
    assert "damaged" in errors.pop()


@needs_data
def test_a_real_recording_with_twelve_byte_triggers():
    data = recording("field/twelve-byte-operation-5.zip")
    decoded = decode(*random_chunks(data, 0, 3000))
    assert (decoded.decoder.error, len(decoded.of(Kind.CAVEAT))) == (None, 0)
    assert decoded.events[["game_ms", "kind"]][-1].tolist() == (197_024, Kind.END)
    assert decoded.story == decode(data).story


@needs_data
@pytest.mark.parametrize("name", ["68.0", "formats/userpatch-1.5-duel"])
def test_new_records_in_real_recordings(name):
    data = with_records(real(name), NEW_RECORDS["any length"], 97, definitive=name == "68.0")
    assert_reads_as(data, real(name), caveats=1, chunkings=[random_chunks(data, 0)])
