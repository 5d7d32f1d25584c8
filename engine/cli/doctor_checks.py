"""What ``doctor`` looks at. Its output is meant to be sent to others, so it names no player."""

import contextlib
import platform
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ... import __version__
from ...adapters.events import Decoder
from ...adapters.games import SIMULATED, SNIFF_BYTES, decoder_for
from ...adapters.sources import Recording, find_recordings
from ...adapters.tail import Replaced, Tail, list_folder
from ...adapters.watch import Watcher, places_for
from ...errors import InitiativeError, MissingExtra, RecordingError
from ...models.file import load_model
from ...models.model import Model
from ...storage import data_folder
from ..match.match import Match
from ..picture.choices import load_choices
from ..picture.protocol import JOB
from ..picture.service import is_installed
from ..server.access import listen
from ..text import clock
from .terminal import printable

_SAMPLE = 8
_GROWTH_SECONDS = 5.0
_FORGET_SECONDS = 60.0  # a file that has been silent for this long is no longer logged
_NO_FOLDER = "none found; give yours, as in: initiative live FOLDER"


def check(path: Path | None, port: int, model_path: Path | None) -> None:
    _say("Initiative", f"{__version__}, Python {platform.python_version()}, {platform.platform()}")
    _say("Settings", str(data_folder()))
    try:
        listen(port).close()
        _say("Port", f"{port} is free")
    except InitiativeError as error:
        _say("Port", str(error))
    watcher = Watcher(places_for(path))
    recent = watcher.scan()
    for place in watcher.places:
        _say("Folder" if place.is_dir() else "Path", f"{place}{_contents(place)}")
    if not watcher.places:
        _say("Folder", _NO_FOLDER)
    _say("Growing", ", ".join(_growing(watcher)) if recent else "nothing changed in 10 minutes")
    _say("Picture", _picture())
    try:
        model = load_model(model_path) if model_path else None
    except InitiativeError as error:
        _say("Model", str(error))
        return
    _say("Model", f"the bundled match is {_verdict(Recording(SIMULATED), model)[1]}")
    recordings = []
    with contextlib.suppress(RecordingError):  # there are none
        recordings = find_recordings(watcher.candidates() or watcher.places)[:_SAMPLE]
    verdicts = Counter(_verdict(recording, model) for recording in recordings)
    for (build, verdict), count in sorted(verdicts.items()):
        _say("Build", f"{build}: {verdict} ({count} of {verdicts.total()} read)")


def _say(label: str, text: str) -> None:
    print(f"{label:12}{printable(text)}", flush=True)


def _contents(place: Path) -> str:
    if not place.exists():
        return " (does not exist yet)"
    return f" ({len(list_folder(place)[0])} files)" if place.is_dir() else ""


def _growing(watcher: Watcher) -> list[str]:
    deadline = time.monotonic() + _GROWTH_SECONDS
    while not (changed := watcher.scan()) and time.monotonic() < deadline:
        time.sleep(0.25)
    return [file.path.name for file in changed] or [f"nothing in {_GROWTH_SECONDS:g} seconds"]


def _picture() -> str:
    choices = load_choices()
    if choices.client:
        return "the game's client is asked for its clock"
    if not is_installed():
        return str(MissingExtra(JOB, "picture"))
    if not choices.view:
        return "the clock can be read from OBS or a screen; choose one on the desk"
    return f"the clock is read from {'OBS' if choices.source else f'screen {choices.screen}'}"


def _verdict(recording: Recording, model: Model | None) -> tuple[str, str]:
    """The recording's build, and what comes of reading it. It tells nothing of the position."""
    match, fault = Match(model), "the header is incomplete"
    try:
        match.feed(recording.read())
        if not match.info:  # a format that is read only as a whole
            match.finish()
        card = match.card()
    except InitiativeError as error:
        card, fault = None, str(error)
    except OSError as error:
        card, fault = None, error.strerror or "it cannot be read"
    build = f"{match.info.game} {match.info.version}" if match.info else "unknown"
    return build, "; ".join([f"readable with model {card.model}", *card.caveats]) if card else fault


class _Watched:
    def __init__(self, path: Path) -> None:
        self.tail = Tail(path)
        self.grew_at = time.monotonic()
        self._decoder: Decoder | None = None
        self._unread = b""

    def look(self) -> str:
        before, chunk = self.tail.path, self.tail.read()
        self._unread += chunk
        if len(self._unread) >= (1 if self._decoder else SNIFF_BYTES):
            self._decoder = self._decoder or decoder_for(self._unread)
            self._decoder.feed(self._unread)
            self._unread, self.grew_at = b"", time.monotonic()
        notes = [f"size {self.tail.offset} (+{len(chunk)})", *self._state()]
        notes += [f"renamed from {before.name}"] if before != self.tail.path else []
        return "  ".join(notes + ["missing"] * self.tail.missing)

    def _state(self) -> Iterator[str]:
        if not (decoder := self._decoder) or not (decoder.info or decoder.error):
            yield "header incomplete"
            return
        if decoder.info:
            yield f"game time {clock(decoder.clock_ms)}"
            yield f"camera {'yes' if decoder.first_person else 'no'}"
        if decoder.error:
            yield str(decoder.error)


def watch(path: Path | None) -> None:
    watcher, files = Watcher(places_for(path)), list[_Watched]()
    with contextlib.suppress(KeyboardInterrupt):
        while True:
            changed = [sighting.path for sighting in watcher.scan()]
            files = [file for file in files if _log(file)]
            for new in set(changed) - {file.tail.path for file in files}:
                files += filter(_log, [_Watched(new)])
            if not files:
                idle = "nothing grows" if watcher.places else f"folder: {_NO_FOLDER}"
                _say(time.strftime("%H:%M:%S"), idle)
            time.sleep(1 - time.monotonic() % 1)


def _log(file: _Watched) -> bool:
    """Print a file's line, and say whether to go on with it."""
    try:
        line, goes_on = file.look(), time.monotonic() - file.grew_at < _FORGET_SECONDS
    except Replaced:
        line, goes_on = "replaced by another recording", False
    _say(time.strftime("%H:%M:%S"), f"{file.tail.path.name}  {line}")
    return goes_on
