"""The files beside a video, at its times: captions, chapters, markers and the clock map.

Only the markers' format has room for a mark of ours. So their title holds a digest of each file,
and a file that the user has edited, or that was never ours, is not replaced.
"""

import hashlib
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from ..broadcast.names import sentence_names
from ..match.match import Match
from ..text import clock as spelt
from ..text import fill
from .airing import Cue
from .clock_map import ClockMap

_TITLE = b"TITLE: Initiative"
_MOST_BYTES = 100_000_000
_SHORTEST_CHAPTER_MS, _FEWEST_CHAPTERS = 10_000, 3  # YouTube ignores any other list
_FIGHTS = ("fight", "raid")
_FIRST_HOUR = 1  # at which an editor's timeline starts
_NO_TAGS = str.maketrans("<>{}\\", "‹›()/")  # players of SRT would obey them


class Sidecars(NamedTuple):
    captions: Path
    chapters: Path
    clock: Path
    markers: Path

    @classmethod
    def beside(cls, video: Path) -> "Sidecars":
        endings = (".srt", ".chapters.txt", ".clock.csv", ".markers.edl")
        return cls(*(video.with_name(video.stem + ending) for ending in endings))

    def objection(self, path: Path) -> str | None:
        if self.markers.is_file() and path.stat().st_size < _MOST_BYTES:
            title, _, events = self.markers.read_bytes().partition(b"\n")
            content = events if path == self.markers else path.read_bytes()
            if title.startswith(_TITLE) and _digest(content) in title.split():
                return None
        if path == self.clock:
            return "may hold your corrections, which --clock would use"
        return "is not as Initiative wrote it"

    def contents(
        self, captions: str, chapters: str, clock: bytes, events: str
    ) -> dict[Path, bytes]:
        own = [captions.encode(), chapters.encode(), clock, events.encode()]
        title = b" ".join([_TITLE, *map(_digest, own)])
        return dict(zip(self, [*own[:-1], title + b"\n" + own[-1]], strict=True))


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest()[:10].encode()


def subtitles(cues: Sequence[Cue]) -> str:
    def time(ms: int) -> str:
        return f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02},{ms % 1000:03}"

    return "".join(
        f"{number}\n{time(since_ms)} --> {time(until_ms)}\n{text.translate(_NO_TAGS)}\n\n"
        for number, (since_ms, until_ms, text) in enumerate(cues, 1)
    )


def chapters(matches: Sequence[Match], clock: ClockMap, duration_ms: int) -> str:
    """They are read before watching, so they name no side and number no game.

    A pack's name no map either, which would make its games easy to count.
    """
    found = []
    for game, match in enumerate(matches, 1):
        assert match.info
        start_ms = next((row.video_ms for row in clock.rows if row.game == game), None)
        where = f" on {match.info.map}" if len(matches) == 1 and match.info.map else ""
        found.append((start_ms, f"Opening{where}"))
        found += [(clock.first_showing(game, ms), title) for ms, title in _phases(match)]
    kept: list[tuple[int, str]] = []
    for video_ms, title in sorted((ms, title) for ms, title in found if ms is not None):
        if video_ms > duration_ms - _SHORTEST_CHAPTER_MS:
            break
        if not kept:
            late = video_ms >= _SHORTEST_CHAPTER_MS
            kept = [(0, "Introduction"), (video_ms, title)] if late else [(0, title)]
        elif video_ms - kept[-1][0] >= _SHORTEST_CHAPTER_MS and title != kept[-1][1]:
            kept.append((video_ms, title))
    if len(kept) < _FEWEST_CHAPTERS:
        kept = [
            (duration_ms * at // 3, title) for at, title in enumerate(("Start", "Middle", "End"))
        ]
    return "".join(f"{spelt(video_ms):0>5} {title}\n" for video_ms, title in kept)


def _phases(match: Match) -> Iterator[tuple[int, str]]:
    seen = set()
    for marker in match.timeline.markers():
        if marker.kind != "swing" and marker.label not in seen:
            seen.add(marker.label)
            yield marker.game_ms, marker.label
    for moment in match.timeline.moments():
        if moment.major and moment.kind in _FIGHTS:
            yield moment.since_ms or moment.game_ms, f"A {moment.kind}"


class _Span(NamedTuple):
    since_ms: int
    until_ms: int
    colour: str
    text: str


def markers(
    matches: Sequence[Match], names: dict[str, str], clock: ClockMap, fps: Fraction, frames: int
) -> str:
    """The swings and fights that the video shows, as an EDL without its title."""
    shown = []
    for game, match in enumerate(matches, 1):
        for span in _spans(match, names):
            ends = [clock.first_showing(game, game_ms) for game_ms in span[:2]]
            at = [ms * fps // 1000 for ms in ends if ms is not None]
            if at and at[0] < frames:
                shown.append((at[0], max(min(at[-1], frames) - at[0], 1), span))
    lines = ["FCM: NON-DROP FRAME", ""]
    for number, (frame, length, span) in enumerate(sorted(shown), 1):
        times = f"{_timecode(frame, fps)} {_timecode(frame + 1, fps)}"
        note = f" |C:ResolveColor{span.colour} |M:{span.text.replace('|', '/')} |D:{length}"
        lines += [f"{number:03}  001      V     C        {times} {times}", note, ""]
    return "".join(f"{line}\n" for line in lines)


def _spans(match: Match, names: dict[str, str]) -> Iterator[_Span]:
    card = match.card()
    assert card
    shown = sentence_names(card.sides, names)
    for swing in match.timeline.markers():
        if swing.kind == "swing":
            text = fill(swing.template, shown) or swing.text
            gain = f"Swing +{100 * swing.size:.0f} for {shown[f's{swing.side}']}"
            yield _Span(swing.since_ms, swing.peak_ms, "Yellow", f"{gain}: {text}")
    for fight in match.timeline.moments():
        if fight.kind in _FIGHTS:
            since_ms, until_ms = fight.since_ms or fight.game_ms, fight.until_ms or fight.game_ms
            yield _Span(since_ms, until_ms, "Red", fill(fight.template, shown) or fight.text)


def _timecode(frame: int, fps: Fraction) -> str:
    seconds, frames = divmod(frame, max(round(fps), 1))
    hours = _FIRST_HOUR + seconds // 3600
    return f"{hours:02}:{seconds // 60 % 60:02}:{seconds % 60:02}:{frames:02}"
