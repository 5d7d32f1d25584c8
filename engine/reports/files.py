"""Which files ``initiative report`` writes, and what they are called."""

import hashlib
import re
import tempfile
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import msgspec

from ...adapters.events import MAX_GAME_MS
from ...adapters.sources import Recording
from ...errors import InitiativeError
from ...storage import naming
from ..match.match import Match
from ..match.summary import summarise
from ..skill.profile import SkillListener, profile_of
from .charts import Curve
from .marks import Mark, Marked, marked, not_ours, read_mark
from .match import report_page
from .output import OTHER_MATCHES, STDOUT, Writer, check_folder, ending, write
from .series import Reported, Series, Unread, distinct, series_page

_KINDS = {".html": "html", ".htm": "html", ".png": "png", ".svg": "svg", ".json": "json"}
_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"\\|?*]')  # in a file's name, on some system
_LONGEST_STEM = 200  # bytes
_SPOOL_IN_MEMORY = 32 << 20


class Rendered(NamedTuple):
    content: bytes
    mark: Mark
    game: Reported | None  # for the series page


class _Summary(msgspec.Struct):
    """As much of a match's summary as shows what it is. JSON has no place for a mark."""

    id: str
    game_ms: int
    winner: int | None
    swings: msgspec.Raw
    ending: str


def render(kind: str, recording: Recording, match: Match) -> Rendered:
    """One recording's file. For a page, a ``SkillListener`` must have followed the match."""
    if kind == "json":
        file = recording.label.encode(errors="replace").decode()
        summary = {"file": file, **msgspec.structs.asdict(summarise(match))}
        content = msgspec.json.encode(summary) + b"\n"
        return Rendered(content, _summary_mark(content), None)
    assert match.info
    winner = match.result.winner if match.result else None
    mark = _mark(match.info.id, match.clock_ms - match.info.start_ms, winner)
    if kind == "html":
        assert isinstance(match.listener, SkillListener)
        curve = Curve.of(match)
        page = report_page(match, curve, recording, profile_of(match, match.listener))
        return Rendered(marked(page, mark), mark, Reported.of(match, recording, curve))
    from .image import curve_image

    return Rendered(marked(curve_image(match, recording, kind), mark), mark, None)


def _mark(match_id: str, length_ms: int, winner: int | None) -> Mark:
    """Of two reports, the one with the winner covers more, and then the longer."""
    return Mark("report", (_subject(match_id),), length_ms + (winner is not None) * MAX_GAME_MS)


def _subject(match_id: str) -> str:
    return hashlib.sha256(match_id.encode()).hexdigest()[:16]


def _summary_mark(content: bytes) -> Mark:
    summary = msgspec.json.decode(content, type=_Summary)
    return _mark(summary.id, summary.game_ms, summary.winner)


class ReportFiles:
    """A file for each recording and, where there are several, a page that sums them up.

    ``out`` is a file if it has one of the formats' endings, or is one already. With several
    recordings that file is the summary, and the reports go to a folder beside it.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        recordings: list[Recording],
        out: str | None,
        kind: str | None,
        writer: Writer,
    ) -> None:
        self._writer, self._several = writer, len(recordings) > 1
        self._stems = _stems(paths, recordings)
        self._games: Series = []
        self._waiting: list[tuple[Path, int]] = []  # each with the size of its part of the spool
        self._spool = tempfile.SpooledTemporaryFile(_SPOOL_IN_MEMORY)  # noqa: SIM115
        if not out:
            out = f"{paths[0].resolve().stem}-report/" if self._several else "./"
        named = writer.named(out, _KINDS)
        implied = _KINDS.get(ending(named)) if named else None
        self._file = named if named and (implied or named == STDOUT or named.is_file()) else None
        self._folder = Path(out)
        self.kind = kind or implied or "html"
        if implied and implied != self.kind:
            raise InitiativeError(f"{out} is no name for the format {self.kind}")
        if self._file and self._several:
            if self.kind != "html" or self._file == STDOUT:
                raise InitiativeError(f"there are {len(recordings)} recordings, so name a folder")
            self._folder = self._file.with_name(f"{self._file.stem}-games")
        if self._file:
            writer.check(self._file, partial(self._objection, None))
        if self._several or not self._file:
            check_folder(self._folder)

    def add(self, recording: Recording, done: Rendered) -> None:
        """Check that a recording's file may be written, and keep it for ``save``."""
        path = self._folder / f"{self._stems[recording]}.{self.kind}"
        if self._file and not self._several:
            path = self._file
        self._keep(path, done.content, done.mark)
        if done.game:
            self._games.append(msgspec.structs.replace(done.game, report=path))

    def skip(self, recording: Recording) -> None:
        """A file that cannot be read still takes its place in a series."""
        self._games.append(Unread(file=recording.label))

    def save(self, winners: Sequence[str] = ()) -> list[Path]:
        """Write all the files, the summary last. Returns their paths."""
        if self._several and (games := distinct(self._games)):
            path = self._file or self._folder / "index.html"
            mark = Mark("report", tuple(_subject(game.id) for game in games))
            self._keep(path, marked(series_page(self._games, winners, path.parent), mark), mark)
        with self._spool as spool:
            spool.seek(0)
            for path, size in self._waiting:
                write(path, spool.read(size), durable=False)  # a report can be made again
        return list(dict.fromkeys(path for path, _ in self._waiting if path != STDOUT))

    def _keep(self, path: Path, content: bytes, mark: Mark) -> None:
        self._writer.check(path, partial(self._objection, None if path == self._file else mark))
        with naming(Path(tempfile.gettempdir())):
            self._waiting.append((path, self._spool.write(content)))

    def _objection(self, new: Mark | None, path: Path) -> str | None:
        """``new`` is None for a file that the user named, which may be about any match."""
        found = _read_summary(path) if self.kind == "json" else read_mark(path)
        reason = not_ours(found, "report")
        if reason or not (found and new):
            return reason
        if not set(found.mark.matches) <= set(new.matches):
            return OTHER_MATCHES
        return "is a more complete report" if found.mark.extent > new.extent else None


def _read_summary(path: Path) -> Marked | None:
    try:
        return Marked(_summary_mark(path.read_bytes()), edited=False)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


def _stems(paths: Sequence[Path], recordings: list[Recording]) -> dict[Recording, str]:
    """A zip of one recording gives its own name, unless the user named the recording in it."""
    held = Counter(recording.path for recording in recordings)
    entered = {parent for path in paths for parent in path.parents}
    stems: dict[Recording, str] = {}
    taken = {"index"} if len(recordings) > 1 else set()  # in lower case, as on Windows
    for recording in recordings:
        wrapped = recording.member and held[recording.path] == 1 and recording.path not in entered
        label = PurePosixPath(recording.path.name if wrapped else recording.label)
        stem = _UNSAFE.sub("_", " - ".join((*label.parent.parts, label.stem))).lstrip(". /")
        stem = stem.encode(errors="replace")[-_LONGEST_STEM:].decode(errors="ignore")
        if stem.casefold() in taken:
            numbered = (f"{stem}-{number}" for number in count(2))
            stem = next(name for name in numbered if name.casefold() not in taken)
        stems[recording] = stem
        taken.add(stem.casefold())
    return stems
