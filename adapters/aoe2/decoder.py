"""The incremental decoder: header, preamble, records, chapters, post-game block."""

import zlib
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from ...errors import DamagedRecording, RecordingError
from ..events import EVENT, UNKNOWN, Batch, Capability, Kind, MatchInfo
from . import records
from .catalogue import AGES, catalogue
from .header import MAX_HEADER_BYTES, Header, read_header
from .layouts import MOVE, ORDER, QUEUE, Generation, Style, layouts
from .postgame import END_MARKER, read_ratings
from .records import NEED_DATA, read_records
from .snapshots import GAUGES
from .state import NEVER, OWNER_SLOTS, STATE

_FIRST_SIZED_BUILD, _FIRST_SIZED_SAVE = 71094, 26.3
_MAX_CHAPTER_BYTES = 256 << 20  # inflated; a chapter is a saved game, about as large as a header

# A stage returns how many of the pending bytes it has used, or None to wait for more.
Stage = Callable[[], int | None]


class Aoe2Decoder:
    """Meets the ``Decoder`` protocol."""

    def __init__(self, cameras: bool = False) -> None:
        self.info: MatchInfo | None = None
        self.error: RecordingError | None = None
        self._states = np.zeros(1, STATE)
        self._state = self._states[0]
        self._state["wants_cameras"] = cameras
        self._batch = Batch(np.zeros(1024, EVENT), np.zeros(4096, np.int32), 0)
        self._stage: Stage | None = self._read_header  # None while in ordinary records
        self._pending = bytearray()
        self._offset = 0  # of `_pending` in the file
        self._chapter = zlib.decompressobj(-15)
        self._chapter_bytes = 0
        self._ratings: dict[int, int] = {}

    @property
    def clock_ms(self) -> int:
        return int(self._state["clock_ms"])

    @property
    def first_person(self) -> bool:
        """A player's game records its camera on every tick, and a spectator's never does."""
        return bool(self._state["saw_camera"])

    def feed(self, chunk: bytes) -> Batch:
        batch = self._batch
        if self._stage is None and not self._pending:  # the usual live case copies nothing
            stop, at, batch.size = read_records(
                self._states, chunk, 0, batch.events, batch.subjects
            )
            self._offset += at
            if stop == NEED_DATA and at == len(chunk):
                return batch
            self._pending += chunk[at:]
            if stop == NEED_DATA:
                return batch
            self._turn(stop)
        else:
            self._pending += chunk
            batch.size = 0
        self._run()
        return batch

    def finish(self) -> Batch:
        if self.info is None and self.error is None:
            size = self._offset + len(self._pending)
            self.error = RecordingError(
                f"the file ends inside its header, after {size} bytes"
                if size
                else "the file is empty"
            )
        self._batch.size = 0
        return self._batch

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
        }

    def _run(self) -> None:
        """Go through the stages until one waits for bytes."""
        try:
            while (used := (self._stage or self._read_records)()) is not None:
                self._consume(used)
        except RecordingError as error:
            self.error, self._stage = error, self._ignore
        self._state["size"] = self._state["subjects_size"] = 0

    def _consume(self, count: int) -> None:
        del self._pending[:count]
        self._offset += count

    def _read_records(self) -> int | None:
        batch = self._batch
        data = bytes(self._pending)
        stop, at, batch.size = read_records(self._states, data, 0, batch.events, batch.subjects)
        if stop == NEED_DATA:
            return self._consume(at)
        self._turn(stop)
        return at

    def _turn(self, stop: int) -> None:
        """Act on whatever stopped the kernel."""
        batch = self._batch
        if stop == records.NEED_ROOM:
            batch.events = np.concatenate([batch.events, np.zeros(3 * len(batch.events), EVENT)])
            batch.subjects = np.resize(batch.subjects, 4 * len(batch.subjects))
        else:
            self._stage = {
                records.AT_CHAPTER: self._open_chapter,
                records.AT_POSTGAME: self._read_postgame,
                records.AT_DAMAGE: self._report_damage,
            }[stop]

    def _read_header(self) -> int | None:
        if len(self._pending) < 8:
            return None
        length = int.from_bytes(self._pending[:4], "little")
        if not 8 < length <= MAX_HEADER_BYTES:
            raise RecordingError("not a recording of a game that this program reads")
        if len(self._pending) < length:
            return None
        self._start(read_header(bytes(memoryview(self._pending)[8:length])))
        self._stage = self._skip_preamble
        return length

    def _start(self, header: Header) -> None:
        info, state = header.info, self._state
        sized = (
            header.build >= _FIRST_SIZED_BUILD if header.build else header.save > _FIRST_SIZED_SAVE
        )
        generation = Generation.SIZED if sized else Generation.EARLY
        state["layouts"] = layouts(generation if header.definitive else Generation.CLASSIC)
        state["catalogue"] = catalogue()
        state["definitive"] = header.definitive
        state["clock_ms"] = info.start_ms
        state["next_age_ms"] = state["age_ms"] = NEVER
        state["owners"][header.object_ids % OWNER_SLOTS] = header.object_owners + 1
        for player in info.players:
            state["is_ai"][player.number] = not player.human
        numbers = [player.number for player in info.players]
        for sender, number in (
            enumerate(header.slots, 1) if sized else zip(numbers, numbers, strict=True)
        ):
            state["numbers"][sender] = number
            state["senders"][number] += 1
        gauges = GAUGES if Capability.SNAPSHOTS in info.capabilities else ()
        self.info = msgspec.structs.replace(info, gauges=gauges, milestones=AGES)

    def _skip_preamble(self) -> int | None:
        length = 32 if self._state["definitive"] else 28
        if len(self._pending) < length:
            return None
        self._stage = None
        return length

    def _open_chapter(self) -> int | None:
        """A chapter states where it ends, but maybe not yet, so inflate it to find out."""
        if len(self._pending) < 8:
            return None
        self._chapter, self._chapter_bytes = zlib.decompressobj(-15), 0
        self._stage = self._skip_chapter
        return 8

    def _skip_chapter(self) -> int | None:
        piece = bytes(self._pending[: 1 << 14])
        if not piece:
            return None
        try:
            self._chapter_bytes += len(self._chapter.decompress(piece))
        except zlib.error:
            self._report_damage()
        if self._chapter_bytes > _MAX_CHAPTER_BYTES:
            self._report_damage()
        if self._chapter.eof:
            self._stage = None
        return len(piece) - len(self._chapter.unused_data)

    def _read_postgame(self) -> int | None:
        end = self._pending.find(END_MARKER, 0, records.MAX_RECORD_BYTES)
        if end < 0:
            return self._report_damage() if len(self._pending) >= records.MAX_RECORD_BYTES else None
        numbers = self._state["numbers"]
        ratings = read_ratings(bytes(self._pending[4:end])).items()
        self._ratings = {
            int(numbers[s]): rating for s, rating in ratings if 0 < s < 256 and numbers[s]
        }
        nowhere = (UNKNOWN, np.nan, np.nan, UNKNOWN, UNKNOWN)
        self._batch.events[self._batch.size] = (
            self.clock_ms,
            Kind.END,
            0,
            0,
            *nowhere,
            0,
            0,
            0,
            0,
            0,
        )
        self._batch.size += 1
        self._stage = self._ignore  # a decoy's padding may follow
        return end

    def _report_damage(self) -> None:
        raise DamagedRecording(f"the recording is damaged at byte {self._offset}")

    def _ignore(self) -> None:
        self._pending.clear()


new_decoder = Aoe2Decoder
