"""Cuts the body into records. Each starts with a four-byte operation.

The kernel reads the common records, and returns to the decoder for anything rare.
"""

import numpy as np
from numpy.typing import NDArray

from ...kernel import inlined, inner, kernel, wide
from ..events import MAX_GAME_MS, MAX_GAUGES, MAX_PLAYERS, Kind, Record, Records
from .actions import read_action
from .layouts import CHAPTER, POSTGAME, Operation
from .production import finish_jobs
from .snapshots import read_snapshot
from .state import MAX_SUBJECTS, emit
from .words import f32, u8, u32

MAX_RECORD_BYTES = 1 << 17  # an action states its length in 16 bits; real ones reach 2 KB

# Why `read_records` returned. The last three stand before a whole record that it has not read.
NEED_DATA, NEED_ROOM, AT_UNKNOWN, AT_CHAT, AT_ACHIEVEMENTS, AT_ACTION_AFTER_GAP = range(6)

_CHECKSUM, _ACTION, _TICK, _CAMERA, _CHAT, _TRIGGER, _POSTGAME = map(int, Operation)
_MAX_CHECKSUM_BYTES = 1024
_MOST_EVENTS = MAX_PLAYERS * MAX_GAUGES + 3  # from one record, and the CAVEAT and END that follow


@kernel
def read_records(
    states: Records, data: bytes, at: int, events: Records, subjects: NDArray[np.int32]
) -> tuple[int, int, int]:
    """Decode the whole records from ``at`` on. Returns why it stopped, where, and the event count.

    Events are appended, until a return with NEED_DATA closes the batch.
    """
    state = states[0]
    most_events, most_subjects = len(events) - _MOST_EVENTS, len(subjects) - MAX_SUBJECTS
    stop = NEED_DATA
    while stop == NEED_DATA:
        at = _skip_quiet_records(state, data, at)
        if at + 8 > len(data):
            break
        operation, word = u32(data, at), u32(data, at + 4)
        length = _length(state, data, at, operation, word)
        if length == 0:
            stop = AT_UNKNOWN
        elif at + length > len(data):
            break
        elif state["size"] > most_events or state["subjects_size"] > most_subjects:
            stop = NEED_ROOM
        elif operation == _CHAT:
            stop = AT_CHAT
        elif operation == _ACTION and u8(data, at + 8) == POSTGAME:
            stop = AT_ACHIEVEMENTS
        elif operation == _ACTION and state["gap_at"]:
            stop = AT_ACTION_AFTER_GAP
        else:
            state["operation"] = operation
            if operation == _TICK:
                state["clock_ms"] += word
                if state["clock_ms"] >= state["due_ms"]:
                    finish_jobs(state, events)
            elif operation == _CAMERA:
                _read_camera(state, data, at, events)
            elif operation == _ACTION:
                read_action(state, data, at + 8, word, events, subjects)
                state["chapter_due"] |= u8(data, at + 8) == CHAPTER
                state["lag_ms"] = u32(data, at + 8 + word) - state["clock_ms"]
            elif operation == _CHECKSUM and state["definitive"]:
                if u32(data, at + length - 4) == state["clock_ms"]:
                    state["gap_at"] = 0
                if not state["gap_at"]:
                    read_snapshot(state, data, at + 4, events)
            at += length
    size = state["size"]
    if stop == NEED_DATA:
        state["size"] = state["subjects_size"] = 0
    return stop, at, size


@inlined
def _skip_quiet_records(state: Record, data: bytes, at: int) -> int:
    """Nearly all records are ticks on which nothing is due, and cameras that tell nothing new."""
    clock_ms, last = state["clock_ms"], state["operation"]
    until_ms = min(state["due_ms"], MAX_GAME_MS)
    tick_bytes, camera_bytes = state["lengths"][_TICK], state["lengths"][_CAMERA]
    skips_cameras = state["recorder"] > 0 and not state["wants_cameras"]
    while at + 8 <= len(data):
        operation, then_ms = u32(data, at), clock_ms + u32(data, at + 4)
        if operation == _TICK and then_ms < until_ms and at + tick_bytes <= len(data):
            clock_ms, at = then_ms, at + tick_bytes
        elif operation == _CAMERA and skips_cameras and at + camera_bytes <= len(data):
            at += camera_bytes
        else:
            break
        last = operation
    state["clock_ms"], state["operation"] = clock_ms, last
    return at


@inner
def _length(state: Record, data: bytes, at: int, operation: int, word: int) -> int:
    """The record's length, or as much as is needed to tell it; 0 if it cannot be framed."""
    lengths = state["lengths"]
    if operation == _TICK:
        return lengths[_TICK] if state["clock_ms"] + word <= MAX_GAME_MS else 0
    if operation == _CAMERA:
        return lengths[_CAMERA]
    if operation == _ACTION:
        return lengths[_ACTION] + word if 0 < word <= MAX_RECORD_BYTES else 0
    if operation == _CHAT:
        text = u32(data, at + 8) if at + 12 <= len(data) else 0
        return lengths[_CHAT] + text if text <= MAX_RECORD_BYTES else 0
    if operation == _TRIGGER:
        return lengths[_TRIGGER] * state["trigger_measured"]
    if operation != _CHECKSUM or state["operation"] != _TICK:
        return 0
    usual = lengths[_CHECKSUM]
    if not state["definitive"]:
        return usual
    # The block ends with the time, which also shows its end if a patch has lengthened it.
    for length in range(usual, _MAX_CHECKSUM_BYTES, 4):
        if at + length > len(data):
            return length
        word = u32(data, at + length - 4)
        if word == state["clock_ms"]:
            return length
        if length == usual + 4 and _ACTION <= word <= _POSTGAME:
            return usual  # no such time, but the next record starts where it used to
    return 0


@inner
def _read_camera(state: Record, data: bytes, at: int, events: Records) -> None:
    player = wide(state["numbers"][u8(data, at + 12)])
    state["saw_camera"], state["recorder"] = True, state["recorder"] or player
    x, y, camera = f32(data, at + 4), f32(data, at + 8), state["camera"]
    if state["wants_cameras"] and (x != camera[0] or y != camera[1]) and abs(x) + abs(y) < 1e4:
        event = emit(state, events, Kind.CAMERA.value, player)
        event["x"] = camera[0] = x
        event["y"] = camera[1] = y
