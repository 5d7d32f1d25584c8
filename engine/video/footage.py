"""A video file, through PyAV. Importing this needs the extra ``video``."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from ...errors import InitiativeError, MissingExtra

try:
    import av
    from av.container import InputContainer
    from av.error import FFmpegError, InvalidDataError
    from av.stream import Disposition
    from av.video.frame import VideoFrame
    from av.video.stream import VideoStream
except ModuleNotFoundError:
    raise MissingExtra("Working with a video", "video") from None

_MOST_PIXELS = 8192 * 4608  # a little over 8K
_MOST_FPS = 240  # a higher rate is the time base of a video whose rate varies
_MOST_HOURS = 24


class Footage(NamedTuple):
    path: Path
    width: int
    height: int
    fps: Fraction  # the nominal rate, even if the real one varies
    duration_ms: int


@contextmanager
def opened(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    """The file and its picture. What PyAV raises in the block is blamed on this file."""
    try:
        # FFmpeg would take a name with a colon for an address, and follow a playlist to the web.
        with av.open(f"file:{path}", options={"protocol_whitelist": "file"}) as container:
            streams = container.streams.video
            moving = [one for one in streams if not one.disposition & Disposition.attached_pic]
            if not moving or not moving[0].codec_context:
                raise InitiativeError(f"{path}: it holds no picture that can be read")
            moving[0].codec_context.thread_type = "AUTO"
            yield container, moving[0]
    except FFmpegError as error:
        cause = error.strerror if isinstance(error, OSError) else "not a video, or a damaged one"
        raise InitiativeError(f"{path}: {cause}") from None


def probe(path: Path) -> Footage:
    with opened(path) as (container, stream):
        width, height = stream.codec_context.width, stream.codec_context.height
        rates = (stream.guessed_rate, stream.average_rate)
        fps = next((rate for rate in rates if rate and rate <= _MOST_FPS), Fraction(60))
        duration_ms = _duration_ms(container, stream)
    if not (width and height) or duration_ms * fps < 1500:
        raise InitiativeError(f"{path}: not a video, or a damaged one")
    if width * height > _MOST_PIXELS:
        raise InitiativeError(f"{path}: its picture of {width} by {height} is larger than 8K")
    if duration_ms > _MOST_HOURS * 3_600_000:
        raise InitiativeError(f"{path}: it is longer than {_MOST_HOURS} hours")
    return Footage(path, width, height, fps, duration_ms)


def frames(
    container: InputContainer, stream: VideoStream, skim_until_ms: float = 0
) -> Iterator[tuple[int, VideoFrame]]:
    """Each frame from here on, with its time. Like a player, it passes over damaged ones.

    While it skims, it leaves out the frames that no other is built on, which are about half.
    """
    last_ms = -1
    for packet in container.demux(stream):
        if packet.pts is not None and packet.time_base:
            skims = stamp_ms(container, packet.pts, packet.time_base) < skim_until_ms
            stream.codec_context.skip_frame = "NONREF" if skims else "DEFAULT"
        with suppress(InvalidDataError):
            for frame in stream.decode(packet):
                if (now_ms := video_ms(container, frame)) > last_ms:
                    last_ms = now_ms
                    yield now_ms, frame


def frames_from(
    container: InputContainer, stream: VideoStream, start_ms: int
) -> Iterator[tuple[int, VideoFrame]]:
    if start_ms:  # a file with no index may pass its first key frame in a seek
        container.seek((container.start_time or 0) + start_ms * av.time_base // 1000)
    return dropwhile(lambda timed: timed[0] < start_ms, frames(container, stream, start_ms))


def video_ms(container: InputContainer, frame: VideoFrame) -> int:
    """When the frame appears, counted from the 0:00 of players and editors."""
    return stamp_ms(container, frame.pts or 0, frame.time_base or Fraction(1))


def stamp_ms(container: InputContainer, stamp: int, time_base: Fraction) -> int:
    start = Fraction(container.start_time or 0, av.time_base)
    return max(int((stamp * time_base - start) * 1000), 0)


def _duration_ms(container: InputContainer, stream: VideoStream) -> int:
    if container.duration:
        return container.duration * 1000 // av.time_base
    # A recording that was cut off, or saved as it was streamed, does not state its length.
    ends = (p.pts + (p.duration or 0) for p in container.demux(stream) if p.pts is not None)
    return stamp_ms(container, max(ends, default=0), stream.time_base or Fraction(1))
