"""Made-up pictures through each encoder, and back."""

import io
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from initiative.engine.video.encoding import H264, PRORES, VP9, Transparent, muxing
from initiative.engine.video.finishing import finish
from initiative.engine.video.footage import probe
from initiative.engine.video.page import Area, Picture, Run
from initiative.engine.video.rendering import objection

WHOLE, SPOT = Area(0, 0, 320, 180), Area(100, 40, 164, 72)
RED, HALF_BLUE, GREY = (240, 69, 58, 255), (74, 125, 255, 128), (90, 120, 60)


def picture(colour):
    png = io.BytesIO()
    Image.new("RGBA", SPOT.size, colour).save(png, "png")
    return Picture(SPOT, png.getvalue())


RUNS = [Run(None, 2), Run(picture(RED), 5), Run(picture(HALF_BLUE), 6), Run(picture(RED), 8)]


def decoded(path, decoder):
    """Each frame's time in seconds, and its pixels. FFmpeg's own VP9 decoder drops alpha."""
    with av.open(path) as container:
        stream = container.streams.video[0]
        codec = (
            av.CodecContext.create(decoder, "r")
            if decoder == "libvpx-vp9"
            else stream.codec_context
        )
        frames = [frame for packet in container.demux(stream) for frame in codec.decode(packet)]
        rgba = [frame.to_ndarray(format="rgba", src_colorspace="ITU709") for frame in frames]
        return [float(frame.pts * stream.time_base) for frame in frames], rgba


@pytest.mark.parametrize(("codec", "area"), [(PRORES, WHOLE), (VP9, Area(80, 20, 240, 100))])
def test_a_transparent_video_has_every_frame_with_its_colour_and_alpha(tmp_path, codec, area):
    path, fps = str(tmp_path / "overlay"), Fraction(30000, 1001)
    with muxing(path, codec) as output:
        Transparent(output, codec, area, fps).write(RUNS, 1000)
    times, frames = decoded(path, codec.encoder)
    assert times == pytest.approx([number / fps for number in range(8)], abs=0.001)
    assert frames[0].shape[1::-1] == area.size and not frames[1][..., 3].any()
    middles = [frame[56 - area.top, 132 - area.left] for frame in frames[2:]]
    assert np.abs(np.subtract(middles, [RED] * 3 + [HALF_BLUE] + [RED] * 2)).max() <= 4
    rows, columns = np.nonzero(frames[4][..., 3] > 127)
    assert (columns.min() + area.left, rows.min() + area.top, len(rows)) == (100, 40, 64 * 32)
    assert objection(tmp_path / "overlay") is None


def write_cast(path, times_ms, pixels):
    with av.open(path, "w") as container:
        video = container.add_stream("libx264", 10, time_base=Fraction(1, 1000))
        context = video.codec_context
        context.width, context.height, context.pix_fmt = *WHOLE.size, pixels
        tracks = [container.add_stream("aac", 48_000, layout="mono") for _ in range(2)]
        for ms in times_ms:
            frame = av.VideoFrame.from_image(Image.new("RGB", WHOLE.size, GREY))
            frame = frame.reformat(format=pixels, dst_colorspace="ITU709")
            frame.pts, frame.time_base = ms, Fraction(1, 1000)
            container.mux(video.encode(frame))
        container.mux(video.encode())
        for seed, track in enumerate(tracks):
            noise = np.random.default_rng(seed).uniform(-1, 1, (1, 38_400)).astype(np.float32)
            sound = av.AudioFrame.from_ndarray(noise, "fltp", "mono")
            sound.sample_rate, sound.pts = 48_000, 0
            container.mux([*track.encode(sound), *track.encode()])


def sound_of(path):
    with av.open(path) as container:
        packets = container.demux(*container.streams.audio)
        return sorted((p.stream.index, p.pts * p.time_base, bytes(p)) for p in packets if p.size)


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv444p"])
def test_the_finished_video_keeps_each_frames_time_and_every_sound_track(tmp_path, pixels):
    cast, out = tmp_path / "cast.mp4", tmp_path / "out.mp4"
    times_ms = [0, 100, 200, 300, 500, 600, 700]  # a frame is missing
    write_cast(cast, times_ms, pixels)
    with muxing(str(out), H264) as output:
        finish(output, probe(cast)._replace(fps=Fraction(10)), WHOLE, iter(RUNS))
    times, frames = decoded(out, "h264")
    assert times == pytest.approx([ms / 1000 for ms in times_ms])
    mixed = np.add(GREY, HALF_BLUE[:3]) / 2
    expected = [GREY, GREY, RED[:3], RED[:3], mixed, RED[:3], RED[:3]]
    assert np.abs(np.subtract([frame[56, 132, :3] for frame in frames], expected)).max() <= 6
    assert np.abs(np.subtract([frame[150, 20, :3] for frame in frames], GREY)).max() <= 4
    assert len(sound_of(cast)) > 70 and sound_of(out) == sound_of(cast)
    assert objection(cast) and objection(out) is None
