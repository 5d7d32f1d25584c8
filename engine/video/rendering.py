"""Draws a planned video, and writes it with the files beside it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from av.container import OutputContainer

from ...errors import InitiativeError
from ..reports.output import writing
from . import finishing, sidecars
from .ahead import ahead
from .airing import Airing
from .encoding import H264, MARK, PRORES, VP9, Transparent, muxing
from .footage import opened
from .page import Run, overlay_page
from .planning import Job, Plan

CODECS = {".mov": PRORES, ".webm": VP9, ".mp4": H264}

Progress = Callable[[float], None]  # gets the share that is done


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
        ahead(page.runs(steps, job.frames)) as runs,  # the browser draws while we encode
    ):
        if job.codec is H264:
            assert job.cast
            finishing.finish(output, job.cast, planned.area, reported(runs))
        else:
            video = Transparent(output, job.codec, planned.area, job.fps)
            video.write(reported(runs), planned.size // job.frames)


def objection(path: Path) -> str | None:
    try:
        with opened(path) as (container, _):
            if any(text.startswith(MARK) for text in container.metadata.values()):
                return None
    except InitiativeError:
        pass
    return "is not a video that Initiative rendered"
