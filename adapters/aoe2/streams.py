"""Finds the end of deflate streams whose length the file does not state, or not yet."""

import zlib

# Over one file. A chapter is a saved game, about as large as the header, and few files have any.
MAX_STREAMS = 1000
MAX_STREAM_BYTES = 2 << 30  # inflated

_PIECE = 1 << 13  # inflates to 8 MB at most


class StreamSkipper:
    """Steps through one stream after another, and keeps nothing of what they hold."""

    def __init__(self) -> None:
        self._inflater = zlib.decompressobj(-15)
        self._streams = self._inflated = 0

    def step(self, data: bytes, at: int) -> tuple[int, bool]:
        """How far the stream is known to reach, and whether it ends there.

        Raises ValueError for damage, which includes more than any real file holds.
        """
        piece = data[at : at + _PIECE]
        try:
            self._inflated += len(self._inflater.decompress(piece))
        except zlib.error as error:
            raise ValueError from error
        if self._inflated > MAX_STREAM_BYTES or self._streams >= MAX_STREAMS:
            raise ValueError
        end, ended = at + len(piece) - len(self._inflater.unused_data), self._inflater.eof
        if ended:
            self._inflater = zlib.decompressobj(-15)
            self._streams += 1
        return end, ended
