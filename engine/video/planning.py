"""What a video will be before it is drawn: its size, and the part of the picture that it holds."""

import io
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from ..broadcast.commands import BroadcastCommand
from ..messages import Message
from . import finishing
from .airing import Airing, Loaded
from .clock_map import ClockMap, Place
from .encoding import H264, PRORES, VP9, Codec, Transparent, muxing
from .footage import Footage
from .page import Area, Picture, Step, overlay_page

_SKIM_FPS = Fraction(1)
_SAMPLES = 5  # frames that are drawn beforehand, for each kind of caption and for none
# Beyond either of these, the whole picture is not practical.
_LARGEST_WHOLE_BYTES = 4_000_000_000
_MOST_WHOLE_VP9_PIXELS = 1920 * 1080 * 3600  # it must look at each pixel of every frame
# After its first frame, VP9 stores only changes. A second takes about this share of such a frame.
_VP9_SECOND, _VP9_STILL_BYTES = 0.9, 80


class Job(NamedTuple):
    games: Sequence[Loaded]
    commands: Sequence[BroadcastCommand]
    clock: ClockMap
    codec: Codec
    cast: Footage | None
    size: tuple[int, int]  # of the whole picture
    fps: Fraction
    duration_ms: int
    browser: str

    @property
    def frames(self) -> int:
        return max(round(self.duration_ms * self.fps / 1000), 1)


class Plan(NamedTuple):
    area: Area  # of the picture, that the video holds
    size: int  # in bytes: an estimate, or for a finished video a bound
    placement: str = ""  # where a cropped video belongs


class _Sample(NamedTuple):
    picture: Picture | None
    share: float  # of the video, that it stands for


def plan(job: Job, crop: bool | None) -> Plan:
    """With ``crop`` None, the video is cropped only if the whole picture is not practical."""
    samples: list[_Sample] = []
    areas: list[Area] = []
    # Even with nothing to draw, so that a broken browser is found before the cast's clock is read.
    with overlay_page(job.browser, job.size) as page:
        if job.codec is H264:
            assert job.cast
            most_bytes = finishing.most_bits_a_second(job.cast) * job.duration_ms // 8000
            return Plan(page.whole, most_bytes)
        for number, (messages, share) in enumerate([*_stills(job), *_endings(job)]):
            *_, last = page.runs([Step(number, 1000 * number, messages, cut=True)], number + 1)
            samples.append(_Sample(last.picture, share))
            if last.picture:
                areas.append(page.reach())
    whole = Plan(page.whole, _size(job, page.whole, samples))
    if crop is None:
        slow = job.codec is VP9 and math.prod(job.size) * job.frames > _MOST_WHOLE_VP9_PIXELS
        crop = slow or whole.size > _LARGEST_WHOLE_BYTES
    if not crop:
        return whole
    reach = reduce(Area.joined, areas) if areas else page.whole
    return Plan(reach, _size(job, reach, samples), _placement(reach, job.size))


def _stills(job: Job) -> Iterator[tuple[list[Message], float]]:
    """What is on air here and there, each with the share of the video that it stands for.

    A caption can open the curve, which takes many times the bytes of the strip alone. So the video
    is first skimmed, with no browser, for how long each kind of caption shows.
    """
    frames = math.ceil(job.duration_ms * _SKIM_FPS / 1000)
    by_caption: dict[str, list[int]] = defaultdict(list)
    airing = Airing(job.games, job.commands)
    for step in airing.steps(job.clock, _SKIM_FPS, frames):
        if job.clock.at(step.video_ms):
            by_caption[airing.caption.text and airing.caption.kind].append(step.frame)

    shares: dict[int, float] = defaultdict(float)  # by frame
    for alike in by_caption.values():
        for part in range(_SAMPLES):
            middle = alike[int((part + 0.5) * len(alike) / _SAMPLES)]
            shares[middle] += len(alike) / frames / _SAMPLES
    airing = Airing(job.games, job.commands)
    for step in airing.steps(job.clock, _SKIM_FPS, max(shares, default=-1) + 1):
        if step.frame in shares:
            yield airing.afresh(), shares[step.frame]


def _endings(job: Job) -> Iterator[tuple[list[Message], float]]:
    """They stand for none of the video, but show all that the overlay may cover in each game."""
    airing = Airing(job.games, job.commands)
    for number, game in enumerate(job.games, 1):
        airing.step(number, 1000 * number, Place(number, game.match.clock_ms, 0.0), cut=True)
        yield airing.afresh(), 0.0


def _size(job: Job, area: Area, samples: Sequence[_Sample]) -> int:
    empty = _Sample(None, 1 - sum(sample.share for sample in samples))
    with muxing(io.BytesIO(), job.codec) as output:
        video = Transparent(output, job.codec, area, job.fps)
        frame_bytes = sum(
            share * video.frame_bytes(picture) for picture, share in (*samples, empty) if share
        )
    if job.codec is PRORES:
        return round(frame_bytes * job.frames)
    like_frames = 1 + _VP9_SECOND * job.duration_ms / 1000
    return round(frame_bytes * like_frames + _VP9_STILL_BYTES * job.frames)


def _placement(area: Area, whole: tuple[int, int]) -> str:
    """Editors place a clip by its centre, and OBS by its corner."""
    centre = f"{(area.left + area.right) // 2}, {(area.top + area.bottom) // 2}"
    return (
        f"It is cropped. In a picture of {whole[0]}x{whole[1]}, put its top left corner at "
        f"{area.left}, {area.top} (its centre at {centre}), unscaled."
    )
