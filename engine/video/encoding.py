"""The overlay's pictures as a transparent video, and what all our videos share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache
from typing import BinaryIO, NamedTuple, cast

import av
import numpy as np
from av.container import OutputContainer
from av.error import FFmpegError
from av.video.frame import PictureType, VideoFrame
from av.video.reformatter import ColorRange, Colorspace
from av.video.stream import VideoStream

from .page import Area, Picture, Run

MARK = "Rendered by Initiative."  # the comment by which we know our own videos

BT709 = 1  # FFmpeg's number for the colour matrix, the primaries and the curve of HD video
_KEPT_BYTES = 100_000_000  # of encoded frames that may come again
_KEYFRAME_SECONDS = 10


class Codec(NamedTuple):
    container: str
    encoder: str
    pixels: str
    options: dict[str, str]


# A fixed quantiser (4, in FFmpeg's units of 118) takes a seventh of the time of a search for one.
PRORES = Codec(
    "mov",
    "prores_ks",
    "yuva444p10le",
    {"profile": "4444", "vendor": "apl0", "flags": "+qscale", "global_quality": "472"},
)
VP9 = Codec(
    "webm",
    "libvpx-vp9",
    "yuva420p",
    {"deadline": "realtime", "cpu-used": "8", "lag-in-frames": "0", "crf": "2", "b": "0"},
)
H264 = Codec("mp4", "libx264", "yuv420p", {"preset": "veryfast", "crf": "18"})


class Transparent:
    """A video of one area of the overlay, with a frame at every tick of ``fps``."""

    def __init__(self, output: OutputContainer, codec: Codec, area: Area, fps: Fraction) -> None:
        self._output, self._codec, self._area, self._tick = output, codec, area, 1 / fps
        self._stream = add_video(output, codec, area.size, fps, self._tick)
        context = self._stream.codec_context
        context.colorspace = context.color_primaries = context.color_trc = BT709
        context.color_range = ColorRange.MPEG
        context.gop_size = round(_KEYFRAME_SECONDS * fps)
        context.thread_count = 1  # more threads would hold frames back
        nothing = VideoFrame.from_ndarray(np.zeros((*area.size[::-1], 4), np.uint8), "rgba")
        self._empty = planes_of(to_pixels(nothing, codec.pixels))

    def frame_bytes(self, picture: Picture | None) -> int:
        """The size of this picture as a frame that depends on no other."""
        frame = self._frame(picture)
        frame.pict_type = PictureType.I
        packets = self._stream.encode(frame)
        return sum(p.size + p.get_sidedata("matroska_block_additional").data_size for p in packets)

    def write(self, runs: Iterable[Run], frame_bytes: int) -> None:
        """A frame of ProRes depends on no other, so a picture is encoded once and repeated."""
        alone = lru_cache(max(_KEPT_BYTES // frame_bytes, 1))(self._encoded_alone)
        converted = lru_cache(1)(self._frame)
        written = 0
        for picture, until in runs:
            for number in range(written, until):
                if self._codec is PRORES:
                    self._repeat(alone(picture), number)
                else:
                    frame = converted(picture)
                    frame.pts = number
                    self._output.mux(self._stream.encode(frame))
            written = until
        self._output.mux(self._stream.encode())

    def _encoded_alone(self, picture: Picture | None) -> bytes:
        (packet,) = self._stream.encode(self._frame(picture))
        return bytes(packet)

    def _repeat(self, encoded: bytes, number: int) -> None:
        packet = av.Packet(encoded)
        packet.stream, packet.time_base, packet.is_keyframe = self._stream, self._tick, True
        packet.pts, packet.dts, packet.duration = number, number, 1
        self._output.mux(packet)

    def _frame(self, picture: Picture | None) -> VideoFrame:
        """Only what the picture covers is converted, which is a small part of the whole."""
        frame = VideoFrame(*self._area.size, self._codec.pixels)
        frame.colorspace = frame.color_primaries = frame.color_trc = BT709
        planes = planes_of(frame)
        for plane, empty in zip(planes, self._empty, strict=True):
            plane[:] = empty
        if picture and (area := _overlap(picture.area, self._area)):
            part = picture.image().crop(_within(area, picture.area))
            colours = to_pixels(
                VideoFrame.from_ndarray(np.asarray(part), "rgba"), frame.format.name
            )
            for plane, new in zip(planes, planes_of(colours), strict=True):
                part_of(plane, _within(area, self._area), frame.width)[:] = new
        return frame


@contextmanager
def muxing(file: BinaryIO | str, codec: Codec, note: str = "") -> Iterator[OutputContainer]:
    """A failure to write is an OSError that names no file, as it is with Python's own files."""
    try:
        with av.open(file, "w", format=codec.container) as output:
            output.metadata["comment"] = f"{MARK} {note}".strip()
            yield output
    except FFmpegError as error:
        raise OSError(error.errno, error.strerror) from None


def add_video(
    output: OutputContainer,
    codec: Codec,
    size: tuple[int, int],
    fps: Fraction,
    time_base: Fraction | None,
) -> VideoStream:
    stream = output.add_stream(codec.encoder, fps, dict(codec.options), time_base=time_base)
    assert isinstance(stream, VideoStream)
    context = stream.codec_context
    context.width, context.height = size
    context.pix_fmt = codec.pixels
    return stream


def to_pixels(
    rgba: VideoFrame,
    pixels: str,
    matrix: Colorspace = Colorspace.ITU709,
    levels: ColorRange = ColorRange.MPEG,
) -> VideoFrame:
    return rgba.reformat(format=pixels, dst_colorspace=matrix, dst_color_range=levels, threads=1)


def planes_of(frame: VideoFrame) -> list[np.ndarray]:
    """Views of a frame's samples, without the padding at the ends of its lines."""
    sample = np.uint16 if frame.format.components[0].bits > 8 else np.uint8
    return [
        np.frombuffer(cast(bytes, plane), sample).reshape(plane.height, -1)[:, : plane.width]
        for plane in frame.planes
    ]


def part_of(plane: np.ndarray, area: Area, frame_width: int) -> np.ndarray:
    """A plane of colour may be half the size of its frame."""
    left, top, right, bottom = (edge * plane.shape[1] // frame_width for edge in area)
    return plane[top:bottom, left:right]


def _overlap(first: Area, second: Area) -> Area | None:
    area = Area(*map(max, first[:2], second[:2]), *map(min, first[2:], second[2:]))
    return area if min(area.size) > 0 else None


def _within(area: Area, outer: Area) -> Area:
    left, top = area.left - outer.left, area.top - outer.top
    return Area(left, top, left + area.size[0], top + area.size[1])
