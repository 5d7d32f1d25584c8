"""From games and a clock map to a video: what it will be, and then its frames."""

import io
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from fractions import Fraction
from functools import reduce
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ...errors import InitiativeError
from ..broadcast.commands import BroadcastCommand
from . import finishing
from .airing import Airing, Loaded
from .clock_map import ClockMap
from .encoding import H264, MARK, PRORES, VP9, Codec, Transparent, muxing
from .footage import Footage, opened
from .page import Area, OverlayPage, Picture, Run

CODECS = {".mov": PRORES, ".webm": VP9, ".mp4": H264}

_SAMPLES = 16  # frames that are drawn beforehand, to learn the size
_RUNS_AHEAD = 64  # by which drawing may lead encoding
# Beyond either of these, the whole picture is not practical.
_LARGEST_WHOLE_BYTES = 4_000_000_000
_MOST_WHOLE_VP9_PIXELS = 1920 * 1080 * 3600  # it must look at each pixel of every frame
# VP9 stores only changes. A second takes about this share of a frame that stands alone.
_VP9_SECOND, _VP9_STILL_BYTES = 0.5, 80


class Job(NamedTuple):
    games: Sequence[Loaded]
    commands: Sequence[BroadcastCommand]
    clock: ClockMap
    codec: Codec
    cast: Footage | None
    fps: Fraction
    duration_ms: int

    @property
    def frames(self) -> int:
        return max(round(self.duration_ms * self.fps / 1000), 1)


class Plan(NamedTuple):
    area: Area  # of the picture, that the video holds
    size: int  # in bytes: an estimate, or for a finished video a bound


def plan(job: Job, page: OverlayPage, crop: bool | None) -> Plan:
    """With ``crop`` None, the video is cropped only if the whole picture is not practical."""
    if job.codec is H264:
        assert job.cast
        return Plan(page.whole, finishing.most_bits_a_second(job.cast) * job.duration_ms // 8000)
    pictures, reach = _samples(job, page)
    width, height = page.whole.size
    slow = job.codec is VP9 and width * height * job.frames > _MOST_WHOLE_VP9_PIXELS
    whole = Plan(page.whole, _size(job, page.whole, pictures))
    if crop is None:
        crop = slow or whole.size > _LARGEST_WHOLE_BYTES
    return Plan(reach, _size(job, reach, pictures)) if crop else whole


def placement(area: Area, whole: Area) -> str:
    """Editors place a clip by its centre, and OBS by its corner."""
    centre = f"{(area.left + area.right) // 2}, {(area.top + area.bottom) // 2}"
    return (
        f"It is cropped. In a picture of {whole.right}x{whole.bottom}, put its top left corner at "
        f"{area.left}, {area.top} (its centre at {centre}), unscaled."
    )


def _samples(job: Job, page: OverlayPage) -> tuple[list[Picture | None], Area]:
    """Pictures from all along the video, and all that the overlay may cover in any of its games."""
    times = [job.duration_ms * (2 * at + 1) // (2 * _SAMPLES) for at in range(_SAMPLES)]
    places = [job.clock.at(video_ms) for video_ms in times]
    rows = [row for row in job.clock.rows if row.game and row.video_ms < job.duration_ms]
    places += {row.game: job.clock.at(row.video_ms) for row in rows}.values()
    airing = Airing(job.games, job.commands)
    pictures, areas = [], []
    page.load()
    for frame, place in enumerate(places):
        *_, last = page.runs([airing.step(frame, 1000 * frame, place, cut=True)], frame + 1)
        pictures.append(last.picture)
        areas += [page.reach()] if last.picture else []
    return pictures[:_SAMPLES], reduce(Area.joined, areas) if areas else page.whole


def _size(job: Job, area: Area, pictures: Sequence[Picture | None]) -> int:
    with muxing(io.BytesIO(), job.codec) as output:
        video = Transparent(output, job.codec, area, job.fps)
        frame_bytes = sum(map(video.frame_bytes, pictures)) / len(pictures)
    if job.codec is PRORES:
        return round(frame_bytes * job.frames)
    return round(frame_bytes * _VP9_SECOND * job.duration_ms / 1000 + _VP9_STILL_BYTES * job.frames)


def draw(
    job: Job, page: OverlayPage, planned: Plan, file: BinaryIO, progress: Callable[[float], None]
) -> Airing:
    """Write the video. ``progress`` gets the share that is done."""
    airing = Airing(job.games, job.commands)
    page.load()
    drawn = page.runs(airing.steps(job.clock, job.fps, job.frames), job.frames)

    def reported(runs: Iterator[Run]) -> Iterator[Run]:
        for run in runs:
            yield run
            progress(run.until / job.frames)

    note = "" if planned.area == page.whole else placement(planned.area, page.whole)
    # FFmpeg opens the file itself, since it could swallow a Ctrl+C while it wrote through ours.
    with closing(_ahead(drawn)) as runs, muxing(f"file:{file.name}", job.codec, note) as output:
        if job.codec is H264:
            assert job.cast
            finishing.finish(output, job.cast, planned.area, reported(runs))
        else:
            video = Transparent(output, job.codec, planned.area, job.fps)
            video.write(reported(runs), planned.size // job.frames)
    return airing


def _ahead(runs: Iterator[Run]) -> Generator[Run, None, None]:
    """Draw in another thread, so that the browser and the encoder work at the same time."""
    pool = ThreadPoolExecutor(1)
    try:
        coming = deque(pool.submit(next, runs, None) for _ in range(_RUNS_AHEAD))
        while run := coming.popleft().result():
            coming.append(pool.submit(next, runs, None))
            yield run
    finally:
        pool.shutdown(cancel_futures=True)


def objection(path: Path) -> str | None:
    try:
        with opened(path) as (container, _):
            if any(text.startswith(MARK) for text in container.metadata.values()):
                return None
    except InitiativeError:
        pass
    return "is not a video that Initiative rendered"
