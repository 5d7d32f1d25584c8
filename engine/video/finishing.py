"""The finished video: the cast with the overlay laid over it, and its sound as it was."""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache

import av
import numpy as np
from av.container import OutputContainer
from av.error import InvalidDataError
from av.stream import Stream
from av.video.frame import PictureType, VideoFrame
from av.video.reformatter import ColorRange, Colorspace
from av.video.stream import VideoStream

from ...errors import InitiativeError
from .encoding import BT709, H264, add_video, part_of, planes_of, to_pixels
from .footage import Footage, opened, video_ms
from .page import Area, Picture, Run

_RGB, _BT601 = 0, (5, 6)  # FFmpeg's numbers for these colour matrices

Colours = tuple[Colorspace, ColorRange]
Layer = list[tuple[np.ndarray, np.ndarray]]  # by plane: what is added, and what shows through


def most_bits_a_second(cast: Footage) -> int:
    """A little over the cast's own rate, and enough to keep type sharp."""
    own = 8000 * cast.path.stat().st_size / cast.duration_ms
    return round(max(1.25 * own, 0.05 * cast.width * cast.height * cast.fps))


def finish(output: OutputContainer, cast: Footage, whole: Area, runs: Iterator[Run]) -> None:
    """Each frame keeps its time, even where the rate varies."""
    rate = most_bits_a_second(cast)
    codec = H264._replace(options=H264.options | {"maxrate": str(rate), "bufsize": str(2 * rate)})
    with opened(cast.path) as (source, original):
        stream = add_video(output, codec, whole.size, cast.fps, original.time_base)
        colours = _copy_colours(original, stream)
        sounds = {sound.index: _copy_sound(sound, output, cast) for sound in source.streams.audio}
    layer = lru_cache(1)(_layer)
    run = next(runs)
    for part in _parts(cast, sounds):
        if isinstance(part, av.Packet):
            output.mux(part)
            continue
        number, frame = part
        while number >= run.until and (following := next(runs, None)):
            run = following
        if frame.format.name != H264.pixels or (frame.width, frame.height) != whole.size:
            matrix, levels = colours
            frame = frame.reformat(*whole.size, H264.pixels, matrix, matrix, dst_color_range=levels)
        if run.picture:
            _blend(frame, run.picture.area, layer(run.picture, colours))
        frame.pict_type = PictureType.NONE
        output.mux(stream.encode(frame))
    output.mux(stream.encode())
    for _ in runs:  # the sound may be longer than the picture
        pass


def _parts(
    cast: Footage, sounds: dict[int, Stream]
) -> Iterator[av.Packet | tuple[int, VideoFrame]]:
    """From the cast's 0:00: packets for the new ``sounds``, and frames with their numbers."""
    with opened(cast.path) as (source, original):
        start, last_pts = Fraction(source.start_time or 0, av.time_base), -math.inf
        for packet in source.demux(original, *source.streams.audio):
            lead = round(start / packet.time_base)
            if packet.stream is not original:
                if packet.pts is not None and packet.dts is not None:
                    packet.pts, packet.dts = packet.pts - lead, packet.dts - lead
                    packet.stream = sounds[packet.stream.index]
                    yield packet
                continue
            decoded = []
            with suppress(InvalidDataError):  # like a player, it passes over damage
                decoded = original.decode(packet)
            for frame in decoded:
                if frame.pts is not None and frame.pts > last_pts:
                    number = (video_ms(source, frame) + 1) * cast.fps // 1000  # it is rounded down
                    last_pts, frame.pts = frame.pts, frame.pts - lead
                    yield number, frame


def _copy_sound(sound: Stream, output: OutputContainer, cast: Footage) -> Stream:
    try:
        copy = output.add_stream_from_template(sound, opaque=True)
    except ValueError:
        raise InitiativeError(
            f"{cast.path}: an MP4 cannot hold its sound unchanged; render a .mov instead"
        ) from None
    copy.metadata.update(sound.metadata)
    return copy


def _copy_colours(original: VideoStream, copy: VideoStream) -> Colours:
    """Tag the copy like the original, and say how the overlay must be converted to match it."""
    old, new = original.codec_context, copy.codec_context
    new.colorspace = BT709 if old.colorspace == _RGB else old.colorspace
    new.color_range = old.color_range
    new.color_primaries, new.color_trc = old.color_primaries, old.color_trc
    new.thread_type = "AUTO"
    if old.sample_aspect_ratio:
        new.sample_aspect_ratio = old.sample_aspect_ratio
    matrix = Colorspace.ITU601 if old.colorspace in _BT601 else Colorspace.ITU709
    return matrix, ColorRange.JPEG if old.color_range == ColorRange.JPEG else ColorRange.MPEG


def _layer(picture: Picture, colours: Colours) -> Layer:
    rgba = VideoFrame.from_ndarray(np.asarray(picture.image()), "rgba")
    *planes, alpha = planes_of(to_pixels(rgba, "yuva420p", *colours))
    full = alpha.astype(np.uint16)
    half = (full[::2, ::2] + full[::2, 1::2] + full[1::2, ::2] + full[1::2, 1::2]) // 4
    covered = zip(planes, (full, half, half), strict=True)
    return [(plane * cover + 127, 255 - cover) for plane, cover in covered]


def _blend(frame: VideoFrame, area: Area, layer: Layer) -> None:
    frame.make_writable()  # the decoder still needs the frame as it was
    for plane, (added, through) in zip(planes_of(frame), layer, strict=True):
        part = part_of(plane, area, frame.width)
        part[:] = (part * through + added) // 255
