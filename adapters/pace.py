"""Cuts a finished recording into the pieces in which the game could have written it."""

from collections.abc import Iterator

from .games import decoder_for

_STEP_BYTES = 256


def paced(recording: bytes, every: float) -> Iterator[tuple[float, bytes]]:
    """Pieces about ``every`` real seconds apart, each with the second at which it is due."""
    decoder = decoder_for(recording)
    start, due, next_due = 0, 0.0, 0.0
    for offset in range(0, len(recording), _STEP_BYTES):
        end = offset + _STEP_BYTES
        decoder.feed(recording[offset:end])
        if info := decoder.info:
            due = (decoder.clock_ms - info.start_ms) / 1000 / info.clock_rate
            if due >= next_due:
                yield due, recording[start:end]
                start, next_due = end, due + every
    if start < len(recording):
        yield due, recording[start:]
