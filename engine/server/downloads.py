"""Fetches the match whose id or link the caster has typed in place of a path."""

import asyncio
import os
from pathlib import Path

from ...adapters.games import SUFFIXES
from ...errors import InitiativeError
from ..broadcast.commands import typed_path
from .threads import in_daemon_thread

_PATIENCE_SECONDS = 20.0  # a desk's later commands wait for this one


class Downloads:
    """A slow download goes on, but is not opened unasked, since the cast may have moved on."""

    def __init__(self) -> None:
        self._under_way: tuple[str, asyncio.Future[Path]] | None = None

    async def path_of(self, text: str) -> str:
        """The text itself, unless it names a match. A mistyped path never calls the service."""
        path = typed_path(text)
        if path.anchor or path.suffix.lower() in (".zip", *SUFFIXES) or os.path.lexists(path):
            return text
        if not await asyncio.to_thread(_names_a_match, text):
            return text
        from ..recordings.download import download_match

        if not self._under_way or self._under_way[1].done():
            self._under_way = text, in_daemon_thread(lambda: download_match(text))
        wanted, job = self._under_way
        if wanted != text:
            raise InitiativeError("another match is still downloading; try again in a moment")
        # Nobody may be left to hear of its failure.
        job.add_done_callback(lambda done: done.cancelled() or done.exception())
        await asyncio.wait([job], timeout=_PATIENCE_SECONDS)
        if not job.done():
            raise InitiativeError("the match is still downloading; open it again in a moment")
        return str(job.result())


def _names_a_match(text: str) -> bool:
    """Call it in a thread, since viewers would wait for the first import of the client."""
    from ..recordings.download import names_a_match

    return names_a_match(text)
