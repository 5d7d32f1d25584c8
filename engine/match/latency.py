"""Times the live path one action at a time."""

import itertools
from collections.abc import Iterator, Sequence
from time import perf_counter_ns

import numpy as np

from ...adapters.events import Kind
from ...adapters.games import SNIFF_BYTES, decoder_for, grows
from ...errors import RecordingError
from ...models.model import Model
from ...models.scorer import SCORE_WIDTH, score_rows
from ..features.fold import RECORD, ROW_WIDTH, fold, new_state
from ..features.log import ENTRIES, READINGS
from ..messages import Pregame, encode
from .choice import scorer_for
from .match import Match
from .timeline import Timeline

STAGES = ("decode", "features", "score", "encode", "total")

_STRIDE = 8  # no record that gives a prediction is shorter


def action_chunks(content: bytes) -> list[bytes]:
    """Cut a recording after each action and snapshot, to within a few bytes.

    The first chunk has the header, and each later one an action and the ticks before it.
    """
    if not grows(content[:SNIFF_BYTES]):
        raise RecordingError("this game's replays are only read whole, never action by action")
    decoder, cuts, at = decoder_for(content), [0], 0
    while at < len(content) and not decoder.error:
        step = _STRIDE if decoder.info else 4096
        batch = decoder.feed(content[at : at + step])
        at += step
        if batch.size and batch.events["kind"][: batch.size].min() <= Kind.SNAPSHOT:
            cuts.append(at)
    return [content[start:end] for start, end in itertools.pairwise(cuts)]


def time_whole(
    chunks: list[bytes], model: Model | None = None, pregame: Pregame | None = None
) -> tuple[Match, list[int]]:
    """Nanoseconds from each chunk's bytes to its encoded messages, the story's included."""
    match, times = Match(model), []
    match.set_pregame(pregame)
    match.feed(chunks[0])
    timeline, news = match.timeline, _News(match.timeline)
    counts = timeline.news
    for chunk in chunks[1:]:
        start = perf_counter_ns()
        match.feed(chunk)
        if not timeline.size:
            continue
        encode(timeline.prediction(timeline.size - 1))
        if counts[READINGS] + counts[ENTRIES] != news.seen:
            news.encode()
        end = perf_counter_ns()
        if match.result:
            break
        times.append(end - start)
    return match, times


class _News:
    """Encodes each moment, marker and standing once, as a server would."""

    def __init__(self, timeline: Timeline) -> None:
        self.seen = self._moments = self._markers = 0
        self._timeline, self._standing = timeline, None

    def encode(self) -> None:
        timeline = self._timeline
        moments, markers, standing = timeline.moments(), timeline.markers(), timeline.standing()
        for message in moments[self._moments :] + markers[self._markers :]:
            encode(message)
        if standing is not self._standing:
            encode(standing)
        self._moments, self._markers, self._standing = len(moments), len(markers), standing
        self.seen = timeline.news[READINGS] + timeline.news[ENTRIES]


def time_stages(chunks: list[bytes], model: Model) -> Iterator[tuple[int, int, int]]:
    """Nanoseconds to decode, fold and score each chunk after the first."""
    decoder = decoder_for(chunks[0])
    batch = decoder.feed(chunks[0])
    assert decoder.info
    features, scorer = new_state(decoder.info), scorer_for(model, decoder.info)
    rows, records = np.empty((8, ROW_WIDTH), np.float32), np.empty(8, RECORD)
    scores = np.empty((8, SCORE_WIDTH))
    for chunk in chunks[1:]:
        start = perf_counter_ns()
        batch = decoder.feed(chunk)
        decoding, folding, scoring, at = perf_counter_ns() - start, 0, 0, 0
        while at < batch.size:
            start = perf_counter_ns()
            at, count, _ = fold(
                features, batch.events, batch.subjects, at, batch.size, rows, records, 0
            )
            folded = perf_counter_ns()
            score_rows(scorer.states, scorer.nodes, scorer.leaves, rows, count, scores, 0)
            folding, scoring = folding + folded - start, scoring + perf_counter_ns() - folded
        yield decoding, folding, scoring


def _time_encoding(timeline: Timeline, count: int) -> Iterator[int]:
    for seq in range(count):
        start = perf_counter_ns()
        encode(timeline.prediction(seq))
        yield perf_counter_ns() - start


def measure(
    content: bytes, model: Model | None = None, pregame: Pregame | None = None
) -> dict[str, dict[str, float]]:
    """p50, p99 and maximum in microseconds, by stage. The total is timed in a run of its own."""
    chunks = action_chunks(content)
    match, total = time_whole(chunks, model, pregame) if len(chunks) > 1 else (Match(), [])
    if not total or not match.model:
        raise RecordingError("there is no action to time")
    staged = np.array(list(time_stages(chunks[: len(total) + 1], match.model)))
    columns = (*staged.T.tolist(), list(_time_encoding(match.timeline, len(total))), total)
    return {stage: _summary(column) for stage, column in zip(STAGES, columns, strict=True)}


def _summary(nanoseconds: Sequence[int]) -> dict[str, float]:
    p50, p99, most = (np.percentile(nanoseconds, (50, 99, 100)) / 1000).round(2).tolist()
    return {"actions": len(nanoseconds), "p50_us": p50, "p99_us": p99, "max_us": most}
