"""Reads a whole recording, under the fair-play rule. Every command that names a file uses this."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from ...adapters.sources import Recording, Source, one_recording
from ...adapters.tail import open_shared
from ...errors import DamagedRecording, InitiativeError, RecordingError, Withheld
from ...models.file import load_model
from ...models.model import Model
from ..match import fair_play
from ..match.match import Match
from ..match.scoring import KeepRows
from ..match.transcript import Listener, Transcript

WITHHELD = (
    "this may be your own match, still being played, so nothing is shown until it ends; "
    "if you are not playing in it, add --spectating"
)
WATCH_S = 5.0  # the game writes every few seconds
_CHUNK_BYTES = 1 << 20  # so that neither a long file nor its events are in memory together
_PAUSE_S = 600  # a file that changed this recently may belong to a paused match


def score(
    source: Source | Recording,
    model: Model | Path | str | None = None,
    spectating: bool = False,
    *,
    keep_rows: KeepRows | None = None,
    listener: Listener | None = None,
) -> Match:
    """Score all of a recording, or of the one in a zip, from the match alone.

    If the game may still be writing it, its ``result`` is None. If it may be the user's own
    running match, this raises Withheld unless ``spectating``.
    """
    recording = source if isinstance(source, Recording) else one_recording(source)
    chosen = load_model(Path(model)) if isinstance(model, str | os.PathLike) else model
    match = Match(chosen, keep_rows=keep_rows, listener=listener, tag=recording.tag)
    with naming(recording):
        match.transcript.receipt = recording.receipt
        _read(recording, match, spectating)
    return match


def decode(
    source: Source | Recording,
    spectating: bool = False,
    *,
    cameras: bool = False,
    listener: Listener | None = None,
) -> Transcript:
    """Like ``score``, with no model, so that a free-for-all is read too.

    Damage after the header raises nothing: it is left in ``decoder.error``.
    """
    recording = source if isinstance(source, Recording) else one_recording(source)
    transcript = Transcript(listener, cameras=cameras, tag=recording.tag)
    with naming(recording):
        transcript.receipt = recording.receipt
        try:
            _read(recording, transcript, spectating)
        except DamagedRecording:
            if not transcript.info:
                raise
    return transcript


@contextmanager
def naming(recording: Recording) -> Iterator[None]:
    """Put the recording's name in front of any error."""
    try:
        yield
    except OSError as error:
        raise RecordingError(f"{recording}: {error.strerror or error}") from None
    except InitiativeError as error:
        if len(error.args) == 1:
            error.args = (f"{recording}: {error}",)
        raise


def _read(recording: Recording, match: Match | Transcript, spectating: bool) -> None:
    with recording.reading() as (file, size):
        try:
            for _ in range(0, size, _CHUNK_BYTES):
                match.feed(file.read(_CHUNK_BYTES))
        except DamagedRecording:  # what came before the damage can still be shown
            _guard(recording, size, match, spectating)
            raise
    _guard(recording, size, match, spectating)
    if match.result or not _may_go_on(recording, match):
        match.finish()


def _guard(recording: Recording, size: int, match: Match | Transcript, spectating: bool) -> None:
    if spectating or not fair_play.recorder_is_playing(match):
        return
    withheld = partial(fair_play.withheld, match, changed_at=recording.changed_at, now=time.time())
    # Watching takes seconds, so it is done only where the dates alone would show the match.
    if withheld(grew=False) or withheld(grew=grows(recording, size)):
        raise Withheld(WITHHELD)


def grows(recording: Recording, size: int) -> bool:
    """Whether the file outgrows ``size`` before it has been quiet for ``WATCH_S``."""
    if not _is_file(recording):
        return False
    with suppress(FileNotFoundError):  # the game renames its file when the match is over
        deadline = time.monotonic() + WATCH_S - _quiet_s(recording.path)
        while _size(recording.path) <= size:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.05)
        return True
    return False


def _quiet_s(path: Path) -> float:
    """For how long the file has certainly not been written to."""
    status, now = path.stat(), time.time()
    if sys.platform == "win32":  # the date may stand still while the game holds the file open
        return max(now - status.st_mtime - fair_play.RUNNING_S, 0)
    return max(now - max(status.st_mtime, status.st_ctime), 0)  # no program can set st_ctime back


def _size(path: Path) -> int:
    with open_shared(path) as file:  # on Windows, only a handle has the size of an open file
        return file.seek(0, os.SEEK_END)


def _is_file(recording: Recording) -> bool:
    return recording.member is None and recording.content is None


def _may_go_on(recording: Recording, match: Match | Transcript) -> bool:
    """Whether the game may yet add to a recording that has no result."""
    if not (match.decoder and match.referee and _is_file(recording)):
        return False
    left = match.decoder.recorder in match.referee.resigned
    return not left and time.time() - recording.changed_at < _PAUSE_S
