"""Learning from live matches, in another process so that viewers never wait for it."""

import asyncio
import logging
import subprocess
import sys
import tempfile
from pathlib import Path

from .lineup import LiveAiring

log = logging.getLogger(__name__)


class Learner:
    def __init__(self, model_path: Path | None) -> None:
        self._options = ["--model", str(model_path)] if model_path else []
        self._recordings: asyncio.Queue[bytearray] = asyncio.Queue()

    def take(self, airing: LiveAiring) -> None:
        """Learn from a match once. Call this only after its turn on air: the log would spoil it."""
        result = airing.match.result if airing.match else None
        if airing.recorded and result and result.winner is not None:
            self._recordings.put_nowait(airing.recorded)
            airing.recorded = bytearray()

    async def run(self) -> None:
        while True:
            recording = await self._recordings.get()
            try:
                await self._learn(recording)
            except OSError as error:
                log.warning("Could not learn from the match: %s", error)

    async def _learn(self, recording: bytearray) -> None:
        # A copy, because the game renames its file and uses the name again.
        with tempfile.TemporaryDirectory(prefix="initiative-") as folder:
            path = Path(folder, "match")
            await asyncio.to_thread(path.write_bytes, recording)
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "initiative", "learn", str(path), *self._options),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
            )
            _, errors = await process.communicate()
        if process.returncode == 0:
            log.info("Learned from the match.")
        else:
            last_line = errors.decode(errors="replace").strip().rpartition("\n")[2]
            log.warning("Could not learn from the match: %s", last_line)
