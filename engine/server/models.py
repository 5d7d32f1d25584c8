"""Loads the kernels and the model in the background, and learns from matches that have aired."""

import asyncio
import gc
import logging
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from ...errors import InitiativeError

if TYPE_CHECKING:
    from ...models.model import Model
    from ..match.match import Match

log = logging.getLogger(__name__)


class _Learned(msgspec.Struct):
    name: str
    drift: bool


class _Skipped(msgspec.Struct):
    reason: str


class _Lesson(msgspec.Struct):
    """The part of ``initiative learn --json`` that a caster cares about."""

    learned: int
    models: list[_Learned]
    skipped: list[_Skipped]


class Models:
    """Numba is imported here and not before, so that the socket is up first."""

    def __init__(self, path: Path | None = None) -> None:
        self.ready = asyncio.Event()
        self._path = path
        self._model: Model | None = None

    async def warm_up(self) -> None:
        await asyncio.to_thread(self._load)
        gc.freeze()  # or each full collection would walk all of Numba while viewers wait
        self.ready.set()

    def new_match(self, *, tag: str = "") -> "Match":
        from ..match.match import Match

        gc.collect()  # earlier matches: few objects but large arrays, so Python sees no hurry
        return Match(self._model, tag=tag)

    def learn(self, recording: bytes) -> None:
        """It blocks while another process does the work. The log gives the match away."""
        try:
            lesson = self._run_learn(recording)
            self._load()  # a model that the user named has been updated in place
        except (OSError, InitiativeError, msgspec.DecodeError) as error:
            log.warning("Could not learn from the match: %s", error)
            return
        if lesson.learned:
            log.info("Learned from 1 match.")
        for skipped in lesson.skipped:
            log.info("Did not learn from the match: %s.", skipped.reason)
        for name in (model.name for model in lesson.models if model.drift):
            log.info("Drift: %s has lately done worse than it used to. Consider training.", name)

    def _run_learn(self, recording: bytes) -> _Lesson:
        # A copy, because the game renames its file and uses the name again.
        with tempfile.TemporaryDirectory(prefix="initiative-") as folder:
            (path := Path(folder, "match")).write_bytes(recording)
            command = [sys.executable, "-m", "initiative", "learn", path, "--json"]
            done = subprocess.run(
                command + (["--model", self._path] if self._path else []),
                stdin=subprocess.DEVNULL,
                capture_output=True,
            )
        if done.returncode:
            lines = done.stderr.decode(errors="replace").splitlines()
            raise InitiativeError(lines[-1] if lines else f"exit code {done.returncode}")
        return msgspec.json.decode(done.stdout, type=_Lesson)

    def _load(self) -> None:
        from ...models.file import load_model
        from ..match.match import warm_up
        from ..players import pregame  # noqa: F401 (or the first match would wait for it)

        if self._path:
            self._model = load_model(self._path)
        warm_up()
