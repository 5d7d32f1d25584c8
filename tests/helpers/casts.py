"""Recorded casts made from the real frames, with a clock that follows a script of ``Shot``s."""

import functools
from fractions import Fraction
from typing import NamedTuple

import av
import numpy as np
from pictures import truth_at, write
from PIL import Image
from support import DATA

WHOLE = (0, 0, 1920, 1080)


class Look(NamedTuple):
    frame: str  # the real one
    play: tuple[int, int, int, int]  # where the camera moves
    clock: tuple[int, int]  # the middle of the clock
    near_clock: tuple[int, int, int, int]  # a part that makes a small video
    style: dict


LOOKS = {
    "captureage": Look(
        "captureage-13-18.jpg",
        (70, 118, 1800, 840),
        (960, 135),
        (720, 0, 1200, 192),
        {"size": 18, "font": "DejaVuSans-Bold.ttf", "fill": "#eeeeee"},
    ),
    "sc2": Look(
        "sc2-01-51.jpg",
        (0, 50, 1650, 720),
        (299, 788),
        (0, 656, 480, 848),
        {"size": 18, "font": "DejaVuSans.ttf", "fill": "#e08a3c"},
    ),
    "aoe2": Look("captureage-13-18.jpg", (0, 140, 1920, 840), (956, 15), (720, 0, 1200, 192), {}),
}


@functools.cache
def _layers(name):
    """The frame without its clock, and a landscape from it that is larger than the picture."""
    frame = Image.open(DATA / "frames" / LOOKS[name].frame).convert("RGB")
    land = np.pad(np.asarray(frame)[260:720, 430:1640], [(0, 1100), (0, 1300), (0, 0)], "reflect")
    if name == "sc2":
        frame.paste("black", (271, 778, 329, 798))
    if name == "aoe2":
        frame.paste(Image.open(DATA / "frames" / "aoe2-no-clock.png").convert("RGB"))
    return frame, Image.fromarray(land)


def picture(shots, seconds, look="captureage", part=WHOLE):
    """What the cast shows at that time. The camera pans, and jumps every seven seconds."""
    frame, land = _layers(look)
    truth, (_, play, middle, _, style) = truth_at(shots, seconds), LOOKS[look]
    moved = seconds + 40 * (seconds // 7)
    x, y = int(280 * (1 + np.sin(moved * 0.31))), int(230 * (1 + np.cos(moved * 0.23)))
    left, top, right, bottom = part
    terrain = land.crop((x + left, y + top, x + right, y + bottom))
    if truth.shot.cutaway:
        return terrain.transpose(Image.Transpose.ROTATE_180)
    image = frame.crop(part)
    inner = (max(play[0] - left, 0), max(play[1] - top, 0), play[2] - left, play[3] - top)
    image.paste(terrain.crop(inner), inner[:2])
    minutes, second = divmod(int(truth.clock), 60)
    text = f"{minutes}:{second:02}"
    if look == "aoe2":
        text = f"{minutes // 60:02}:{minutes % 60:02}:{second:02} (Normal - 1.7)"
    place = (middle[0] - left) / image.width, (middle[1] - top) / image.height
    return write(image, text, *place, anchor="mm", **style)


def frame_times(shots, fps, *, variable=False):
    """In milliseconds. A variable rate drops frames at random, and a pause's for seconds."""
    count = round(sum(shot.seconds for shot in shots) * fps)
    times = [number * 1000 // fps for number in range(count)]
    if not variable:
        return times
    random = np.random.default_rng(0)

    def kept(ms):
        truth = truth_at(shots, ms / 1000)
        paused = not truth.shot.rate and truth.elapsed > 0.2
        return ms in (0, times[-1]) or (not paused and random.random() < 0.6)

    return list(filter(kept, times))


def make_cast(
    path, shots, look="captureage", *, fps=20, small=True, height=None, variable=False, over=None
):
    """H.264 at a stream's quality. A ``small`` one holds only the clock's surroundings.

    ``over(image, seconds)`` may draw on each frame. Returns the time of each.
    """
    part = LOOKS[look].near_clock if small else WHOLE
    times = frame_times(shots, fps, variable=variable)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", fps, {"preset": "superfast", "crf": "26"})
        context = stream.codec_context
        context.width, context.height = part[2] - part[0], part[3] - part[1]
        if height:
            context.width, context.height = context.width * height // context.height, height
        context.time_base = Fraction(1, 1000)
        for ms in times:
            image = picture(shots, ms / 1000, look, part)
            if over:
                over(image, ms / 1000)
            frame = av.VideoFrame.from_image(image)
            frame.pts, frame.time_base = ms, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return times


class Marks(NamedTuple):
    """Of a map, over the frames of a cast."""

    within: float  # the share with the right game to within a second, or rightly with none
    ahead: float  # the most that it is ahead of the game, in seconds
    misplaced: int  # frames with the wrong game, or with one where there is none or the reverse
    early: int  # frames with a second that the picture does not show yet, or with an early result


def mark(mapped, shots, games, times):
    errors, misplaced, early = [], 0, 0
    for ms in times:
        truth, place = truth_at(shots, ms / 1000), mapped.at(ms)
        if (place and place.game) != (None if truth.shot.cutaway else truth.shot.game):
            misplaced += 1
        elif place:
            game = games[place.game - 1]
            end = game.end_ms * game.scale / 1000
            errors.append(place.game_ms * game.scale / 1000 - min(truth.clock, end))
            early_result = place.game_ms >= game.end_ms and truth.clock < end - 0.001
            early += early_result or place.game_ms * game.scale // 1000 > int(truth.clock)
    missed = misplaced + sum(abs(error) > 1 for error in errors)
    return Marks(1 - missed / len(times), max(errors, default=0), misplaced, early)
