"""Reading a file that the game is still writing, without getting in the game's way."""

import os
import sys
from pathlib import Path
from typing import BinaryIO

if sys.platform == "win32":
    import _winapi
    import msvcrt

    _SHARE_READ_WRITE_DELETE = 0x7

    def _open(path: str | Path) -> int:
        # os.open leaves out delete sharing, so the game could not rename its recording.
        handle = _winapi.CreateFile(
            os.fspath(path),
            _winapi.GENERIC_READ,
            _SHARE_READ_WRITE_DELETE,
            _winapi.NULL,
            _winapi.OPEN_EXISTING,
            0,
            _winapi.NULL,
        )
        return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)

else:

    def _open(path: str | Path) -> int:
        return os.open(path, os.O_RDONLY)


def open_shared(path: str | Path) -> BinaryIO:
    """Open for reading, while others remain free to write, rename and delete the file."""
    return open(path, "rb", opener=lambda name, _flags: _open(name))
