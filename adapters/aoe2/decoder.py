"""The incremental decoder: header, preamble, records, chapters, post-game block."""

from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn

import msgspec
import numpy as np

from ...errors import DamagedRecording, RecordingError
from ...kernel import direct
from ..events import EVENT, UNKNOWN, Batch, Kind, MatchInfo, Note
from . import records
from .catalogue import BUILDINGS, TECHNOLOGIES, UNITS
from .gaps import Gap, stated_times
from .header import MAX_HEADER_BYTES, Header, is_age_of_kings, read_header
from .layouts import MOVE, ORDER, POSTGAME, QUEUE, Operation, Style
from .notices import notice_sender
from .postgame import END_MARKER, read_ratings, read_victors
from .records import NEED_DATA, read_records
from .rules import Rules
from .settings import ladder_id
from .snapshots import gauges_of
from .start import start
from .state import NEVER, SKIPPED, STATE
from .story import VOCABULARY, vocabulary
from .streams import StreamSkipper

_PREFIX = 8  # before the header and before each chapter: where it ends, and the next chapter
_PREAMBLE, _MAX_PREAMBLE = 28, 128
_NOTICE_SLACK_MS = 20_000  # an age may come this early, by a bonus that is not known here
_TABLES: dict[int, int] = {Kind.TRAIN: UNITS, Kind.BUILD: BUILDINGS, Kind.RESEARCH: TECHNOLOGIES}
_SIGNATURE_BYTES = 1024  # of a deflated header, which are enough to tell its edition
_AGE_OF_KINGS = (
    "this is a recording of The Age of Kings (1999), which cannot be read; "
    "The Conquerors and all later editions can"
)
_KNOWN_TRIGGER_GAPS = (0, 4)  # the record has 8 bytes in save 20.06, and 12 in 66.3
_BYTES_PER_EVENT, _BYTES_PER_SUBJECT = 128, 32  # of a body; few files have fewer
_SHORTEST_RUN = 16
_NOTES = (  # as state.py numbers them
    Note("Parts of this recording were not understood and were skipped; the game may be newer."),
    Note("A unit is newer than this program, and counts as an average one of its building."),
)
_DECOY_END = b"DUMMYREC"  # closes the padding of a tournament pack's decoy

# A stage reads from an offset and returns where it stopped. One that neither moves on nor hands
# over to another stage is waiting for bytes. Stages are kept unbound: a bound method would form a
# cycle, and keep megabytes of state alive until the next full garbage collection.
Stage = Callable[["Aoe2Decoder", bytes, int], int]


class Aoe2Decoder:
    """Meets the ``Decoder`` protocol."""

    notes = _NOTES

    def __init__(self, cameras: bool = False) -> None:
        self.info: MatchInfo | None = None
        self.error: RecordingError | None = None
        self.vocabulary, self._name_of = VOCABULARY, Rules().name_of  # until the header tells
        self._names: dict[int, str] = {}
        self._states = np.zeros(1, STATE)
        self._state = self._states[0]
        self._state["wants_cameras"] = cameras
        self._batch = Batch(np.zeros(1024, EVENT), np.zeros(4096, np.int32), 0)
        self._read_records = direct(
            read_records, self._states, b"", 0, self._batch.events, self._batch.subjects
        )
        self._stage: Stage | None = Aoe2Decoder._open_header  # None while in ordinary records
        self._held = b""  # the start of a record
        self._offset = 0  # of `_held` in the file
        self._header, self._header_end = bytearray(), 0
        self._prefix = b""
        self._streams = StreamSkipper()
        self._slots: tuple[int, ...] = ()
        self._whole = False  # whether no more bytes will come
        self._has_skipped = False
        self._last_ignored = b""
        self._ladder = 0
        self._ratings: dict[int, int] = {}

    @property
    def clock_ms(self) -> int:
        return int(max(self._state["clock_ms"], self._state["floor_ms"]))

    @property
    def first_person(self) -> bool:
        """A player's game records its camera on every tick, and a spectator's never does."""
        return bool(self._state["saw_camera"])

    @property
    def recorder(self) -> int | None:
        """The player whose game wrote the file, as the camera records name them."""
        return int(self._state["recorder"]) or None

    def feed(self, chunk: bytes) -> Batch:
        data, at, batch = self._held + chunk, 0, self._batch
        batch.size = 0
        while True:
            if self._stage is None:  # the usual live case is this one call
                stop, at, batch.size = self._read_records(
                    self._states, data, at, batch.events, batch.subjects
                )
                if stop == NEED_DATA:
                    break
                self._turn(stop, len(data) - at)
            else:
                stage, began = self._stage, at
                at = self._run(stage, data, at)
                if at == began and self._stage is stage:
                    self._state["size"] = self._state["subjects_size"] = 0  # closes the batch
                    break
        self._held = data[at:]
        self._offset += at
        return batch

    def finish(self) -> Batch:
        self._whole = True
        batch = self.feed(b"")  # a gap near the end may have been waiting for more records
        if self.info is None and self.error is None:
            size = self._offset + len(self._held)
            problem = f"ends inside its header, after {size} bytes" if size else "is empty"
            self.error = RecordingError(f"the file {problem}")
        elif self.info and self._last_ignored == _DECOY_END:
            self.error = None
        return batch

    def name_of(self, kind: int, item: int) -> str | None:
        return self._name_of(_TABLES[kind], item) if kind in _TABLES else None

    def facts(self) -> dict[str, Any]:
        state = self._state
        actions, unknown = state["actions"], state["layouts"]["style"] == Style.UNKNOWN
        return {
            "action_records": int(actions.sum()),
            "moves": int(actions[MOVE]),
            "orders": int(actions[ORDER]),
            "queues": int(actions[QUEUE]),
            "unknown_actions": int(actions[unknown].sum()),
            "malformed_actions": int(state["malformed"]),
            "snapshots": int(state["snapshots"]),
            "resigned": state["resigned"][: state["resignations"]].tolist(),
            "ratings": self._ratings,
            "recorder": self.recorder,
        }

    def _run(self, stage: Stage, data: bytes, at: int) -> int:
        try:
            return stage(self, data, at)
        except RecordingError as error:
            self.error, self._stage = error.detached(), Aoe2Decoder._ignore
            return at

    def _turn(self, stop: int, left: int) -> None:
        """Act on whatever stopped the kernel, ``left`` bytes before the end."""
        batch = self._batch
        if stop == records.NEED_ROOM:
            batch.events = _enlarged(batch.events, batch.size, left // _BYTES_PER_EVENT)
            used = int(self._state["subjects_size"])
            batch.subjects = _enlarged(batch.subjects, used, left // _BYTES_PER_SUBJECT)
        else:
            self._stage = {
                records.AT_UNKNOWN: Aoe2Decoder._sort_unknown,
                records.AT_CHAT: Aoe2Decoder._read_chat,
                records.AT_ACHIEVEMENTS: Aoe2Decoder._read_achievements,
                records.AT_ACTION_AFTER_GAP: Aoe2Decoder._check_time,
            }[stop]

    def _emit(self, kind: Kind, player: int = 0, item: int = UNKNOWN) -> None:
        event = np.zeros((), EVENT)
        event[["game_ms", "kind", "player", "item"]] = (self.clock_ms, kind, player, item)
        event[["x", "y", "target", "target_owner"]] = (np.nan, np.nan, UNKNOWN, UNKNOWN)
        self._batch.events[self._batch.size] = event
        self._batch.size = self._state["size"] = self._batch.size + 1

    def _open_header(self, data: bytes, at: int) -> int:
        if len(data) < _PREFIX:
            return at
        self._header_end, self._prefix = _word(data, 0), data[:_PREFIX]
        if 0 < self._header_end <= _PREFIX or self._header_end > MAX_HEADER_BYTES:
            raise RecordingError("not a recording of a game that this program reads")
        self._stage = Aoe2Decoder._read_header
        return _PREFIX

    def _read_header(self, data: bytes, at: int) -> int:
        if self._header_end:
            end = min(self._header_end - self._offset, len(data))
            complete = self._offset + end == self._header_end
        else:  # older editions are reported to fill in the length later
            end, complete = self._skip_stream(data, at)
        self._header += memoryview(data)[at:end]
        if len(self._header) > MAX_HEADER_BYTES:
            self._report_damage(data, at)
        if complete:
            if is_age_of_kings(self._prefix + self._header[:_SIGNATURE_BYTES]):
                raise RecordingError(_AGE_OF_KINGS)
            self._start(read_header(self._header))
            self._header.clear()
            self._stage = Aoe2Decoder._skip_preamble
        return end

    def _start(self, header: Header) -> None:
        start(self._state, header)
        self.info = msgspec.structs.replace(header.info, gauges=gauges_of(header.info))
        self.vocabulary, self._name_of = vocabulary(header.rules), cache(header.rules.name_of)
        self._slots, self._ladder = header.slots, ladder_id(header.info)
        self._names = {player.number: player.name for player in header.info.players}

    def _read_chat(self, data: bytes, at: int) -> int:
        """A notice brings on the age that is due. Those left from another game come too soon."""
        state, size = self._state, _word(data, at + 8)
        number = notice_sender(data[at + 12 : at + 12 + size], self._names)
        if number:
            player, soon_ms = state["players"][number], self.clock_ms + _NOTICE_SLACK_MS
            if player["earliest_ms"].min() <= soon_ms:
                state["patience_ms"] = NEVER
            if player["earliest_ms"][player["age"]] <= soon_ms:
                player["age_ms"] = state["due_ms"] = 0
        return self._pass(Operation.CHAT, at + size)

    def _read_achievements(self, data: bytes, at: int) -> int:
        size, players = _word(data, at + 4), self._state["players"]
        slots = read_victors(data[at + 8 : at + 8 + size])
        victors = [number for slot, number in enumerate(self._slots) if slot in slots]
        victors = [number for number in victors if number in self._names]
        one_side = len({players[number]["side"] for number in victors}) == 1
        self._state["actions"][POSTGAME] += 1
        self._emit(Kind.END, victors[0] if one_side else 0)
        return self._pass(Operation.ACTION, at + size)

    def _pass(self, operation: Operation, at: int) -> int:
        """Hand back to the kernel after a record, given its offset plus its payload."""
        self._stage, self._state["operation"] = None, operation
        return at + int(self._state["lengths"][operation])

    def _sort_unknown(self, data: bytes, at: int) -> int:
        """A chapter has no operation. It follows the actions of the tick that saves it."""
        operation = _word(data, at)
        if operation == Operation.POSTGAME:
            self._stage = Aoe2Decoder._read_postgame
        elif operation == Operation.TRIGGER:
            self._stage = Aoe2Decoder._measure_trigger
        elif self._state["chapter_due"] and not Operation.ACTION <= operation <= Operation.CHAT:
            self._stage, self._state["chapter_due"] = Aoe2Decoder._open_chapter, False
        else:
            self._stage = Aoe2Decoder._skip_gap
        return at

    def _measure_trigger(self, data: bytes, at: int) -> int:
        end = at + int(self._state["lengths"][Operation.TRIGGER])
        return self._resume(data, end, Operation.TRIGGER, _KNOWN_TRIGGER_GAPS) or at

    def _skip_gap(self, data: bytes, at: int) -> int:
        return self._resume(data, at, int(self._state["operation"])) or at

    def _resume(self, data: bytes, at: int, before: int, known: tuple[int, ...] = ()) -> int | None:
        """Where the records go on, or None until that can be told. ``known`` gaps get no caveat."""
        state = self._state
        gap = Gap(state, data, self._whole)
        try:
            found = gap.find_end(at, before)
        except EOFError:
            return None
        state["gap_steps"] = gap.steps  # a search that had to wait is not counted twice
        if found is None or (found.at == at and not known):
            if self._whole and len(data) - at < _SHORTEST_RUN:
                return None  # the file is cut off here
            self._report_damage(data, at)
        if found.lasting:
            state["lengths"][before] += found.at - at
            state["trigger_measured"] |= before == Operation.TRIGGER
        if found.at - at not in known:
            state["gap_at"] = state["gap_at"] or self._offset + at
            if not self._has_skipped:
                self._has_skipped = True
                self._emit(Kind.CAVEAT, item=SKIPPED)
        self._stage, state["operation"] = None, before
        return found.at

    def _check_time(self, data: bytes, at: int) -> int:
        """Ticks that went missing in a gap mean damage. Extra ones were part of a new record."""
        state = self._state
        stated_ms = _word(data, at + 8 + _word(data, at + 4))
        if stated_ms not in stated_times(state):
            self._report_damage(data, state["gap_at"] - self._offset)
        state["floor_ms"] = self.clock_ms
        state["clock_ms"] = min(state["clock_ms"], max(stated_ms - state["lag_ms"], 0))
        self._stage, state["gap_at"] = None, 0
        return at

    def _skip_preamble(self, data: bytes, at: int) -> int:
        """Editions differ in how many zero words end it, and no record starts with one."""
        for end in range(at + _PREAMBLE, min(at + _MAX_PREAMBLE, len(data) - 3), 4):
            if any(data[end : end + 4]):
                self._stage = None
                return end
        return at if len(data) < at + _MAX_PREAMBLE else self._report_damage(data, at)

    def _open_chapter(self, data: bytes, at: int) -> int:
        """A chapter states where it ends, but maybe not yet, so inflate it to find out."""
        if len(data) < at + _PREFIX:
            return at
        self._stage = Aoe2Decoder._skip_chapter
        return at + _PREFIX

    def _skip_chapter(self, data: bytes, at: int) -> int:
        end, complete = self._skip_stream(data, at)
        if complete:
            self._stage = None
        return end

    def _skip_stream(self, data: bytes, at: int) -> tuple[int, bool]:
        try:
            return self._streams.step(data, at)
        except ValueError:
            part = "a saved chapter" if self.info else "its header"
            raise DamagedRecording(f"the recording is damaged in {part}") from None

    def _read_postgame(self, data: bytes, at: int) -> int:
        end = data.find(END_MARKER, at, at + records.MAX_RECORD_BYTES)
        if end < 0:
            return (
                at if len(data) < at + records.MAX_RECORD_BYTES else self._report_damage(data, at)
            )
        numbers = self._state["numbers"]
        ratings = read_ratings(data[at + 4 : end], self._ladder).items()
        self._ratings = {int(numbers[s]): r for s, r in ratings if 0 < s < 256 and numbers[s]}
        self._emit(Kind.END)
        self._stage = Aoe2Decoder._ignore
        return end

    def _report_damage(self, _: bytes, at: int) -> NoReturn:
        raise DamagedRecording(f"the recording is damaged at byte {self._offset + at}")

    def _ignore(self, data: bytes, at: int) -> int:
        self._last_ignored = (self._last_ignored + data[max(at, len(data) - 8) :])[-8:]
        return len(data)


def _enlarged(array: np.ndarray, used: int, expected: int) -> np.ndarray:
    """With room for as many items again as are used, and for those expected."""
    larger = np.empty(max(2 * used + expected, len(array)), array.dtype)
    kept = array[:used].view(np.uint8)  # as bytes, it is one fast copy
    larger.view(np.uint8)[: len(kept)] = kept
    return larger


def _word(data: bytes, at: int) -> int:
    return int.from_bytes(data[at : at + 4], "little")


new_decoder = Aoe2Decoder
