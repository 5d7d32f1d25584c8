"""``initiative render``."""

import math
import re
import shutil
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...errors import InitiativeError
from .options import Force, ModelPath, RatingsOption, Spectating
from .terminal import printable

if TYPE_CHECKING:
    from ..broadcast.commands import BroadcastCommand
    from ..video.airing import Loaded
    from ..video.clock_map import ClockMap
    from ..video.footage import Footage
    from ..video.planning import Job, Plan

app = typer.Typer()

_USUAL_SIZE, _USUAL_FPS = "1920x1080", 30.0
_SMALLEST, _LARGEST = (320, 180), (7680, 4320)


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


@app.command()
def render(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="RECORDING...", help="Recordings, folders or zips, in cast order."),
    ],
    out: Annotated[
        str,
        _option("FILE", "A transparent .mov (ProRes) or .webm (VP9), or a finished .mp4."),
    ],
    video: Annotated[Path | None, _option("CAST", "Keep in step with this video.")] = None,
    box: Annotated[
        str | None, _option("L,T,R,B", "The edges of the game's clock in the video, in pixels.")
    ] = None,
    start: Annotated[
        str | None,
        _option("M:SS", "When the game starts in the video. It then plays at its own speed."),
    ] = None,
    clock: Annotated[
        Path | None, _option("CSV", "Take the times from this NAME.clock.csv, and read none.")
    ] = None,
    layout: Annotated[
        str, _option("NAME", "auto (the default), strip, curve, bar, panel, series or preview.")
    ] = "auto",
    position: Annotated[str, _option("PLACE", "Such as top (the default) or bottom-left.")] = "top",
    theme: Annotated[str, _option("dark|light", "The overlay's colours.")] = "dark",
    scale: Annotated[float, _option("TIMES", "The overlay's size, from 0.4 to 3.")] = 1.0,
    x: Annotated[float, typer.Option("--x", help="Move it right, in pixels at 1080p.")] = 0.0,
    y: Annotated[float, typer.Option("--y", help="Move it down, in pixels at 1080p.")] = 0.0,
    css: Annotated[Path | None, _option("FILE", "Custom CSS.")] = None,
    title: Annotated[str, _option("TEXT", "Such as 'Grand final'.")] = "",
    names: Annotated[
        str | None, _option("A,B", "What to call the two sides of the first recording.")
    ] = None,
    score: Annotated[
        str | None, _option("A-B", "The score before the first recording, by its sides.")
    ] = None,
    best_of: Annotated[int, _option("N", "Show the chance of a series of this length.")] = 0,
    swap: Annotated[bool, typer.Option("--swap", help="Draw the second side on the left.")] = False,
    captions: Annotated[bool, typer.Option(help="Caption swings, moments and the result.")] = True,
    crop: Annotated[
        bool | None,
        typer.Option(
            "--crop/--no-crop",
            help="Keep only the overlay's part of the picture. By default, only a long video does.",
            show_default=False,
        ),
    ] = None,
    size: Annotated[
        str | None, _option("WxH", f"Without --video; {_USUAL_SIZE} by default.")
    ] = None,
    fps: Annotated[
        float | None, _option("N", f"Without --video; {_USUAL_FPS:g} by default.")
    ] = None,
    browser: Annotated[Path | None, _option("PATH", "The Edge, Chrome or Chromium to use.")] = None,
    ratings: RatingsOption = "auto",
    model: ModelPath = None,
    spectating: Spectating = False,
    force: Force = False,
) -> None:
    """Draw the overlay as a video, by itself or in step with a cast that is already recorded."""
    from ..video.footage import probe  # first, since it names the extra if that is missing

    # isort: split
    from rich.filesize import decimal

    from ...adapters.sources import find_recordings
    from ...models.file import load_model
    from ..players.ratings import parse_ratings
    from ..reports.output import Writer, ending
    from ..text import listed
    from ..video import planning, rendering
    from ..video.airing import load_games
    from ..video.browser import find_browser
    from ..video.sidecars import Sidecars

    path = Path(out)
    if ending(path) not in rendering.CODECS or path.is_dir():
        raise InitiativeError(f"{out}: --out must end in .mov, .webm or .mp4")
    if not video and (box or ending(path) == ".mp4"):
        raise InitiativeError(f"{'--box' if box else 'a finished .mp4'} needs the cast, as --video")
    if video and (size or fps):
        raise InitiativeError("--size and --fps are those of --video, so leave them out")
    if sum(option is not None for option in (box, start, clock)) > 1:
        raise InitiativeError("give only one of --box, --start and --clock")
    look = {"layout": layout, "position": position, "theme": theme, "scale": scale, "x": x, "y": y}
    look |= {"title": title, "captions": captions, "best_of": best_of}
    look["css"] = css.read_text("utf-8-sig", "replace") if css else ""
    commands = _settings(look, score, swap)

    cast = probe(video) if video else None
    dimensions = (cast.width, cast.height) if cast else _dimensions(size or _USUAL_SIZE)
    rate = cast.fps if cast else _rate(_USUAL_FPS if fps is None else fps)
    program, recordings = find_browser(browser), find_recordings(paths)
    inputs = [*(one.path for one in recordings), *filter(None, (video, clock, css, model))]
    writer, sidecars = Writer(inputs, force), Sidecars.beside(path)
    beside = [one for one in sidecars if one != sidecars.clock or not writer.is_input(one)]
    writer.check(path, rendering.objection)
    for sidecar in beside:
        writer.check(sidecar, sidecars.objection)

    chosen = load_model(model) if model else None
    games, errors = load_games(recordings, chosen, spectating, parse_ratings(ratings))
    for error in errors:
        _say(f"Skipped {error}")
    commands += _renames(names, games[0]) if names else []
    times = _known_times(games, cast, start, clock)
    duration_ms = cast.duration_ms if cast else times.end_ms
    codec = rendering.CODECS[ending(path)]
    job = planning.Job(games, commands, times, codec, cast, dimensions, rate, duration_ms, program)

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are removed then too
    plan = planning.plan(job, crop)
    _announce(job, plan, path)
    if cast and start is None and not clock:
        job = job._replace(clock=_read_times(games, cast, box))
        guess, plan = plan, planning.plan(job, crop)  # the cast may dwell on other things
        if plan.area != guess.area or not math.isclose(plan.size, guess.size, rel_tol=0.1):
            _announce(job, plan, path)
    with _progress("Drawing") as done:
        rendering.save(job, plan, path, beside, done)
    others = listed([sidecar.name for sidecar in beside])
    print(printable(f"Wrote {path} ({decimal(path.stat().st_size)}), with {others}"))


def _announce(job: "Job", plan: "Plan", path: Path) -> None:
    from rich.filesize import decimal

    from ..text import clock
    from ..video.encoding import H264

    width, height = plan.area.size
    about = "up to about" if job.codec is H264 else "about"
    shape = f"{clock(job.duration_ms)} of {width}x{height} at {float(job.fps):.4g} frames a second"
    print(printable(f"{path} will take {about} {decimal(plan.size)}: {shape}."), flush=True)
    if plan.placement:
        print(plan.placement, flush=True)
    folder = next(folder for folder in path.absolute().parents if folder.exists())
    if plan.size > (free := shutil.disk_usage(folder).free):
        raise InitiativeError(f"{path}: its disk has only {decimal(free)} free")


def _settings(look: dict[str, Any], score: str | None, swap: bool) -> list["BroadcastCommand"]:
    """The desk's own commands, so the same values are allowed."""
    from typing import get_args

    import msgspec

    from ..broadcast import commands as c
    from ..broadcast.scene import Layout, Position, Theme

    for name, kind in (("layout", Layout), ("position", Position), ("theme", Theme)):
        look[name] = look[name].strip().lower().replace("center", "centre")
        if look[name] not in get_args(kind):
            raise InitiativeError(f"--{name} must be one of {', '.join(get_args(kind))}")
    if score is not None:
        if not (found := re.fullmatch(r"\s*(\d\d?)\s*[-–:, ]\s*(\d\d?)\s*", score)):
            raise InitiativeError(f"--score must be two numbers, such as 2-1, not {score!r}")
        look |= {"score": (int(found[1]), int(found[2])), "show_score": True}
    commands: list[BroadcastCommand] = [c.Swap(on=swap)]
    for name, value in look.items():
        try:
            commands.append(msgspec.convert({name: value}, c.Set))
        except msgspec.ValidationError as error:
            cause = str(error).partition(" - at")[0].replace("`", "").lower()
            raise InitiativeError(f"--{name.replace('_', '-')}: {cause}") from None
    return commands


def _renames(names: str, first: "Loaded") -> list["BroadcastCommand"]:
    from ..broadcast.commands import Rename
    from ..broadcast.names import side_name
    from ..broadcast.scene import MAX_TEXT

    card, given = first.match.card(), names.split(",")
    assert card
    if len(given) != len(card.sides):
        own = " and ".join(side_name(side, {}) for side in card.sides)
        raise InitiativeError(f"--names takes two names with a comma between them, for {own}")
    return [
        Rename(side_name(side, {}), name.strip()[:MAX_TEXT])
        for side, name in zip(card.sides, given, strict=True)
    ]


def _known_times(
    loaded: Sequence["Loaded"], cast: "Footage | None", start: str | None, saved: Path | None
) -> "ClockMap":
    """The map that needs no reading. For a cast that must be read, it serves to plan with."""
    from ..broadcast.clock import parse_clock
    from ..video.clock_map import Game, at_own_speed, read_clock_map

    games = [Game.of(one.match) for one in loaded]
    if saved:
        return read_clock_map(saved, games)
    start_ms = parse_clock("0:00" if start is None else start)
    if cast and start_ms >= cast.duration_ms:
        raise InitiativeError(f"--start {start} is after the end of {cast.path}")
    return at_own_speed(games, start_ms)


def _read_times(loaded: Sequence["Loaded"], cast: "Footage", box: str | None) -> "ClockMap":
    from ..text import clock
    from ..video.clock_map import Game
    from ..video.following import follow, parse_box

    games = [Game.of(one.match) for one in loaded]
    edges = parse_box(box, cast) if box else None
    with _progress("Reading the clock") as done:
        read = follow(cast, games, edges, lambda video_ms: done(video_ms / cast.duration_ms))
    for number, game in enumerate(loaded, 1):  # so that a wrong match is noticed early
        times = [clock(row.video_ms) for row in read.rows if row.game == number]
        seen = f"in view from {times[0]} to {times[-1]}" if times else "not in view"
        _say(f"Game {number}, {game.recording}, is {seen}.")
    return read


def _dimensions(text: str) -> tuple[int, int]:
    if found := re.fullmatch(r"\s*(\d{1,5})\s*[x×:,*]\s*(\d{1,5})\s*", text.lower()):
        width, height = int(found[1]), int(found[2])
        if _SMALLEST[0] <= width <= _LARGEST[0] and _SMALLEST[1] <= height <= _LARGEST[1]:
            return width, height
    raise InitiativeError(f"--size must be from 320x180 to 7680x4320, not {text!r}")


def _rate(fps: float) -> Fraction:
    if not 1 <= fps <= 240:
        raise InitiativeError("--fps must be from 1 to 240")
    television = Fraction(1000 * math.ceil(fps), 1001)  # as 29.97 stands for
    if fps % 1 and abs(television - fps) < 0.005:
        return television
    return Fraction(f"{fps:.3f}")


@contextmanager
def _progress(label: str) -> Iterator[Callable[[float], None]]:
    """A bar, and the function that takes the share that is done. A log gets each tenth."""
    from rich.console import Console
    from rich.progress import Progress

    console, tenths = Console(stderr=True), 0
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=1)

        def done(share: float) -> None:
            nonlocal tenths
            bar.update(task, completed=share)
            if not console.is_terminal and int(10 * share) > tenths:
                tenths = int(10 * share)
                _say(f"{label}: {10 * tenths}%")

        yield done


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr)
