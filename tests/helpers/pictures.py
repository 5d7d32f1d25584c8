"""A generated broadcast: a game's clock over moving scenery, with the truth of every frame."""

import bisect
import functools
import io
import subprocess
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
FRAMES_PER_SECOND = 10
NORMAL = 1.7
CATCH_UP_SECONDS = 2.0

_LONGEST_GUESS_SECONDS = 2.0  # how long a page lets the clock run on after a message
_BITS = 12  # of the frame's number, drawn as blocks along the bottom edge
_STRIP = 1 / 18


class Shot(NamedTuple):
    """A stretch of the broadcast."""

    seconds: float
    rate: float
    jump_to: float | None = None
    cutaway: bool = False  # the clock is out of view, and runs on at ``rate``
    game: int = 1  # of a pack


class Truth(NamedTuple):
    clock: float
    shot: Shot
    index: int  # of the shot
    elapsed: float  # in the shot


def truth_at(shots, seconds):
    """What is shown that long after the start. The last shot goes on for ever."""
    clock = 0.0
    for index, shot in enumerate(shots):
        clock = clock if shot.jump_to is None else shot.jump_to
        if seconds < shot.seconds or index == len(shots) - 1:
            return Truth(clock + shot.rate * seconds, shot, index, seconds)
        clock, seconds = clock + shot.rate * shot.seconds, seconds - shot.seconds
    raise ValueError("the script is empty")


def script(end):
    """A broadcast of a match whose result comes at ``end`` seconds."""
    return [
        Shot(14, NORMAL, jump_to=60),  # the clock is searched for, and nothing is scored
        Shot(5, NORMAL),
        Shot(4, 0),
        Shot(7, NORMAL),
        Shot(3, 8),
        Shot(6, NORMAL),
        Shot(6, NORMAL, jump_to=900.3),
        Shot(3, 4),
        Shot(3, NORMAL, cutaway=True),
        Shot(6, NORMAL),
        Shot(6, NORMAL, jump_to=420.7),
        Shot(4, 0, jump_to=1000.5),
        Shot(4, NORMAL),
        Shot(3, 8, jump_to=end - 26),  # racing towards the result, and stopping 2 s short of it
        Shot(3, 0),
        Shot(2 / NORMAL, NORMAL),
        Shot(3, 0, jump_to=end),
    ]


class Marks(NamedTuple):
    within: float  # the share of the time at normal speed with an error of at most 1 game second
    catching_up: float  # the seconds to be back in step after the worst jump or cutaway
    result_after: float  # the seconds from the picture's last second to the result
    errors: list[float]  # how far the overlay was ahead at each sample, in game seconds


def mark(shots, samples, heard):
    """How well an overlay that ``heard`` (time, message) followed ``samples`` of (time, truth).

    Normal speed includes pauses, and the moments after a pause or a change of speed. It leaves out
    the first shot, and the 2 s after a jump or a cutaway, which have their own target.
    """
    clocks = [(at, message) for at, message in heard if message["type"] == "clock"]
    jumps = [n for n, shot in enumerate(shots[:-1]) if n and (shot.jump_to or shots[n - 1].cutaway)]
    within, errors, catching_up = [], [], dict.fromkeys(jumps, np.inf)
    for now, (true, shot, index, elapsed) in samples:
        at, clock = clocks[max(bisect.bisect(clocks, now, key=lambda pair: pair[0]) - 1, 0)]
        shown = clock["game_ms"] / 1000 + clock["rate"] * min(now - at, _LONGEST_GUESS_SECONDS)
        errors.append(error := shown - true)
        # At a higher speed, being in step is as close in real time as it is at normal speed.
        if index in jumps and abs(error) <= max(shot.rate / NORMAL, 1):
            catching_up[index] = min(catching_up[index], elapsed)
        excused = shot.cutaway or (index in jumps and elapsed < CATCH_UP_SECONDS)
        if index and shot.rate <= NORMAL and not excused:
            within.append(abs(error) <= 1)
    aired = next((at for at, message in heard if message["type"] == "result"), np.inf)
    reached = next(at for at, truth in samples if truth.clock >= int(shots[-1].jump_to))
    return Marks(float(np.mean(within)), max(catching_up.values()), aired - reached, errors)


@functools.cache
def _landscape(width, height):
    """Coloured noise, from broad patches to fine grain, half as large again as the picture."""
    random = np.random.default_rng(1)
    size = (width * 3 // 2, height * 3 // 2)
    land = np.zeros((size[1], size[0], 3), np.float32)
    for cells, weight in ((8, 0.5), (60, 0.3), (400, 0.2)):
        noise = Image.fromarray(random.integers(0, 256, (cells * 9 // 16, cells, 3), np.uint8))
        land += weight * np.asarray(noise.resize(size, Image.Resampling.BICUBIC))
    return Image.fromarray(((land - 128) * 1.8 + (115, 140, 85)).clip(0, 255).astype(np.uint8))


def scenery(width, height, seconds=0.0):
    x = round(width / 4 * (1 + np.sin(seconds * 0.31)))
    y = round(height / 4 * (1 + np.cos(seconds * 0.23)))
    return _landscape(width, height).crop((x, y, x + width, y + height))


@functools.cache
def _font(name, size):
    return ImageFont.truetype(str(FONTS / name), size)


def write(image, text, x, y, size=16, font="STIXGeneralBol.ttf", anchor="lm", **style):
    """White text with a dark edge, at shares of the picture. The default is like the game's."""
    style = {"fill": "white", "stroke_width": 1, "stroke_fill": "black"} | style
    place = (x * image.width, y * image.height)
    ImageDraw.Draw(image).text(place, text, font=_font(font, size), anchor=anchor, **style)
    return image


def frame(shots, seconds, width=1280, height=720):
    """The clock has the game's size and place, among other numbers and the time of day."""
    truth = truth_at(shots, seconds)
    size = max(round(height / 60), 12)
    if truth.shot.cutaway:
        image = scenery(width, height, seconds * 3 + 40)
        return write(
            image, f"Back in 4:{59 - int(truth.elapsed):02}", 0.5, 0.5, 4 * size, anchor="mm"
        )
    image = scenery(width, height, seconds)
    minutes, second = divmod(int(truth.clock), 60)
    text = f"{minutes // 60:02}:{minutes % 60:02}:{second:02} (Normal - 1.7)"
    write(image, text, 0.44, 0.018, size)
    write(image, f"{200 + int(truth.clock) % 90}      317      50      21/25", 0.03, 0.025, size)
    return write(image, "19:45", 0.94, 0.9, size, "DejaVuSans.ttf")


def jpeg(image, quality=85):
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", quality=quality)
    return encoded.getvalue()


def make_video(path, shots, width, height):
    """H.264 at a stream's bit rate for each frame: 6 Mbit/s at 1080p and 30 frames a second."""
    rate = 6e6 * width * height / (1920 * 1080) * FRAMES_PER_SECOND / 30
    command = (
        f"ffmpeg -v error -y -f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {FRAMES_PER_SECOND} "
        f"-i - -c:v libx264 -preset superfast -b:v {rate:.0f} -pix_fmt yuv420p"
    )
    with subprocess.Popen([*command.split(), path], stdin=subprocess.PIPE) as ffmpeg:
        for number in range(round(sum(shot.seconds for shot in shots) * FRAMES_PER_SECOND)):
            image = frame(shots, number / FRAMES_PER_SECOND, width, height)
            for bit in range(_BITS):
                block = (bit * width // _BITS, round(height * (1 - _STRIP)))
                colour = "white" if number >> bit & 1 else "black"
                image.paste(colour, (*block, (bit + 1) * width // _BITS, height))
            ffmpeg.stdin.write(image.tobytes())
    assert ffmpeg.returncode == 0


def video_seconds(screenshot):
    """How far into a video of ``make_video`` a screenshot is, from its blocks and with no OCR."""
    image = Image.open(io.BytesIO(screenshot)).convert("L")
    y = int(image.height * (1 - _STRIP / 2))
    bits = (
        image.getpixel((int((bit + 0.5) * image.width / _BITS), y)) > 128 for bit in range(_BITS)
    )
    return sum(on << bit for bit, on in enumerate(bits)) / FRAMES_PER_SECOND
