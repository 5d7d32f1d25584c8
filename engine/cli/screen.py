"""What a running server writes to its terminal goes through here."""

import contextlib
import logging
import os
import queue
import shutil
import sys
import threading
import time

from rich.cells import set_cell_size

from .terminal import printable

_BACKLOG_LINES = 1000


class Screen(logging.Handler):
    """Standard error, written by a thread of its own.

    A Windows console blocks whoever writes to it while text is selected, and a full pipe does the
    same. So the event loop only queues text, and what does not fit in the queue is dropped.
    """

    def __init__(self) -> None:
        super().__init__()
        self.redraws = sys.stderr.isatty()
        self._line = ""  # the status line, as it was last queued
        self._texts = queue.Queue[str](_BACKLOG_LINES)
        threading.Thread(target=self._write, name="screen", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        for line in self.format(record).splitlines():
            self.say(line)

    def say(self, text: str) -> None:
        self.show("")
        self._put(printable(text) + "\n")

    def show(self, line: str) -> None:
        """Draw the status line in place, unless the screen is behind."""
        if line != self._line and not (line and self._texts.qsize() > 10):
            # Carriage returns only: an old Windows console does not know escape codes.
            fitted = set_cell_size(printable(line), shutil.get_terminal_size().columns - 1)
            self._put(f"\r{fitted}\r{fitted.rstrip()}")
            self._line = line

    def drain(self) -> None:
        """Give what is queued a moment to come out."""
        self.show("")
        deadline = time.monotonic() + 1
        while self._texts.unfinished_tasks and time.monotonic() < deadline:
            time.sleep(0.005)

    def _put(self, text: str) -> None:
        with contextlib.suppress(queue.Full):
            self._texts.put_nowait(text)

    def _write(self) -> None:
        # A stream of its own, so that the exit does not wait for the lock of one that is stuck.
        stream = open(  # noqa: SIM115
            sys.stderr.fileno(), "w", encoding="utf-8", errors="replace", newline="", closefd=False
        )
        while True:
            text = self._texts.get()
            with contextlib.suppress(OSError):  # whoever read the log has left; viewers have not
                print(text.replace("\n", os.linesep), end="", file=stream, flush=True)
            self._texts.task_done()
