"""From games and a clock map to a video: what it will be, and then its frames."""

import io
import math
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from fractions import Fraction
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from av.container import OutputContainer

from ...errors import InitiativeError
from ..broadcast.commands import BroadcastCommand
from ..reports.output import writing
from . import finishing, sidecars
from .airing import Airing, Loaded
from .clock_map import ClockMap, Place
from .encoding import H264, MARK, PRORES, VP9, Codec, Transparent, muxing
from .footage import Footage, opened
from .page import Area, OverlayPage, Picture, Run, overlay_page

CODECS = {".mov": PRORES, ".webm": VP9, ".mp4": H264}

Progress = Callable[[float], None]  # gets the share that is done

_SAMPLES = 16  # frames that are drawn beforehand, to learn the size
_RUNS_AHEAD = 64  # by which drawing may lead encoding
# Beyond either of these, the whole picture is not practical.
_LARGEST_WHOLE_BYTES = 4_000_000_000
_MOST_WHOLE_VP9_PIXELS = 1920 * 1080 * 3600  # it must look at each pixel of every frame
# VP9 stores only changes. A second takes about this share of a frame that stands alone.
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


def plan(job: Job, crop: bool | None) -> Plan:
    """With ``crop`` None, the video is cropped only if the whole picture is not practical."""
    with overlay_page(job.browser, job.size) as page:
        pictures, reach = _samples(job, page)
    if job.codec is H264:
        assert job.cast
        return Plan(page.whole, finishing.most_bits_a_second(job.cast) * job.duration_ms // 8000)
    whole = Plan(page.whole, _size(job, page.whole, pictures))
    if crop is None:
        slow = job.codec is VP9 and math.prod(job.size) * job.frames > _MOST_WHOLE_VP9_PIXELS
        crop = slow or whole.size > _LARGEST_WHOLE_BYTES
    return Plan(reach, _size(job, reach, pictures), _placement(reach, job.size)) if crop else whole


def _placement(area: Area, whole: tuple[int, int]) -> str:
    """Editors place a clip by its centre, and OBS by its corner."""
    centre = f"{(area.left + area.right) // 2}, {(area.top + area.bottom) // 2}"
    return (
        f"It is cropped. In a picture of {whole[0]}x{whole[1]}, put its top left corner at "
        f"{area.left}, {area.top} (its centre at {centre}), unscaled."
    )


def _samples(job: Job, page: OverlayPage) -> tuple[list[Picture | None], Area]:
    """Pictures from all along the map, and all that the overlay may cover in any of the games."""
    times = [job.clock.end_ms * (2 * at + 1) // (2 * _SAMPLES) for at in range(_SAMPLES)]
    places = [job.clock.at(video_ms) for video_ms in times]
    places += [Place(at, game.match.clock_ms, 0.0) for at, game in enumerate(job.games, 1)]
    airing = Airing(job.games, job.commands)
    pictures, areas = [], []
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


def save(job: Job, planned: Plan, path: Path, beside: Sequence[Path], progress: Progress) -> None:
    """Write the video and these of its sidecars, all of them checked, or else change none."""
    airing, files = Airing(job.games, job.commands), sidecars.Sidecars.beside(path)
    with ExitStack() as drafts:
        draft = drafts.enter_context(writing(path))
        # FFmpeg opens the file itself. Writing through ours, it could swallow a Ctrl+C.
        with muxing(f"file:{draft.name}", job.codec, planned.placement) as output:
            _draw(job, planned, airing, output, progress)
        matches = [game.match for game in job.games]
        corrected = files.clock not in beside and files.objection(files.clock)
        contents = files.contents(
            sidecars.subtitles(airing.cues),
            sidecars.chapters(matches, job.clock, job.duration_ms),
            b"" if corrected else job.clock.csv(),  # so that it never passes for ours
            sidecars.markers(matches, airing.names, job.clock, job.fps, job.frames),
        )
        for sidecar in beside:
            drafts.enter_context(writing(sidecar)).write(contents[sidecar])


def _draw(
    job: Job, planned: Plan, airing: Airing, output: OutputContainer, progress: Progress
) -> None:
    def reported(runs: Iterator[Run]) -> Iterator[Run]:
        for run in runs:
            yield run
            progress(run.until / job.frames)

    steps = airing.steps(job.clock, job.fps, job.frames)
    with (
        overlay_page(job.browser, job.size) as page,
        closing(_ahead(page.runs(steps, job.frames))) as runs,
    ):
        if job.codec is H264:
            assert job.cast
            finishing.finish(output, job.cast, planned.area, reported(runs))
        else:
            video = Transparent(output, job.codec, planned.area, job.fps)
            video.write(reported(runs), planned.size // job.frames)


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
