"""A finished recording's feature rows, with no model: where training and the studies start."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...adapters.events import Batch, Capability, Kind, MatchInfo, Records
from ...adapters.games import decode_whole
from ...errors import UnsupportedMatch
from ..messages import Result
from .fold import MOMENT, ROW_WIDTH, fold, new_state
from .outcome import Referee


@dataclass(frozen=True)
class FeatureTable:
    """One row for each prediction that the match would get."""

    info: MatchInfo
    capabilities: frozenset[Capability]  # those that held to the end
    rows: NDArray[np.float32]  # named by `fold.column_names(info.gauges)`
    moments: Records
    counts: NDArray[Any]  # the tally at the end: bucket, side, zone, what
    escalation_ms: int | None
    result: Result | None  # None if the recording just stops


def read_table(content: bytes) -> tuple[FeatureTable, Batch, dict[str, Any]]:
    """A recording's table, with its events and facts."""
    decoder, batch = decode_whole(content)
    assert decoder.info
    table = feature_table(decoder.info, batch)
    if decoder.error and not table.result:
        raise decoder.error.detached()
    return table, batch, decoder.facts()


def feature_table(
    info: MatchInfo, batch: Batch, edges: Sequence[int] | None = None
) -> FeatureTable:
    """Fold all of a match's events. ``edges`` replace the 200 s windows."""
    if info.unsupported:
        raise UnsupportedMatch(info.unsupported)
    states, referee, capabilities = new_state(info, edges), Referee(info), info.capabilities
    room = 1 + int(np.count_nonzero(batch.events["kind"][: batch.size] <= Kind.SNAPSHOT))
    rows, moments = np.empty((room, ROW_WIDTH), np.float32), np.empty(room, MOMENT)
    at, size, result = 0, 0, None
    while at < batch.size and not result:
        at, count, _ = fold(
            states, batch.events, batch.subjects, at, batch.size, rows[size:], moments, size
        )
        size += count
        result = referee.judge(batch.events[at - 1])
        if batch.events[at - 1]["kind"] == Kind.GAUGES_LOST:
            capabilities -= {Capability.SNAPSHOTS}
    attention, tally = states[0]["attention"], states[0]["tally"]
    escalation_ms = int(attention["escalation_ms"]) if attention["escalator"] else None
    counts = tally["counts"][: tally["buckets"]].copy()
    return FeatureTable(
        info, capabilities, rows[:size], moments[:size], counts, escalation_ms, result
    )
