"""The server's side of the picture: it keeps the choices, and relays to and from the worker."""

import asyncio
import contextlib
import importlib.util
import logging
import multiprocessing
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from ...errors import InitiativeError, MissingExtra
from ..broadcast.clock import PictureTime
from .choices import Choices, load_choices, save_changes
from .protocol import (
    JOB,
    AddToObs,
    ConnectObs,
    FindClock,
    ForgetObs,
    PictureCommand,
    PictureState,
    PreviewPicture,
)
from .worker import Order, Report, work

_LIBRARIES = ("rapidocr", "onnxruntime", "mss")
_RESTART_SECONDS = 3.0

log = logging.getLogger(__name__)


def is_installed() -> bool:
    """Whether the extra ``picture`` is there. This imports none of it."""
    return all(map(importlib.util.find_spec, _LIBRARIES))


class Picture:
    """Keep ``run`` going as a task. No process is started until OBS or a clock is chosen.

    ``on_time`` gets each confirmed reading, a few times a second, and None when the clock goes out
    of view. ``on_change`` is called when ``state``, and perhaps ``on``, has changed. ``overlay``
    gives the overlay's address and the path of its local file. All are called on the event loop.
    """

    def __init__(
        self,
        on_time: Callable[[PictureTime | None], None],
        on_change: Callable[[], None],
        overlay: Callable[[], tuple[str, str]],
    ) -> None:
        self._on_time, self._on_change, self._overlay = on_time, on_change, overlay
        self._installed = is_installed()
        self._choices = load_choices()
        self._time: PictureTime | None = None
        self._orders = asyncio.Queue[Order]()
        self._number = 0  # of the last order that changed what is read
        self._disk = ThreadPoolExecutor(1)  # one thread, so that saves keep their order
        self.state = self._with_choices(self._fresh_state())

    @property
    def on(self) -> bool:
        """Whether the caster has chosen a picture to read."""
        return bool(self._choices.view)

    async def obey(self, command: PictureCommand) -> None:
        """Raises ``InitiativeError`` for the caster. It never waits for OBS or the worker."""
        choices = self._choices.after(command)
        if choices.needs_ocr and choices.view != self._choices.view and not self._installed:
            raise MissingExtra(JOB, "picture")
        if isinstance(command, AddToObs) and self.state.obs != "connected":
            raise InitiativeError("Connect to OBS first")
        if isinstance(command, AddToObs | PreviewPicture):
            if not choices.idle:
                self._order(command)
            return
        anew = isinstance(command, FindClock) or choices.view != self._choices.view
        self._number += 1
        self._choose(choices)
        self._order(command)
        state = replace(self.state, preview="", added="")
        fresh = self._fresh_state()
        if isinstance(command, ConnectObs | ForgetObs):
            state = replace(state, obs=fresh.obs, obs_note="", sources=[])
        if anew:
            kept = {
                name: getattr(state, name) for name in ("obs", "obs_note", "sources", "screens")
            }
            state = replace(fresh, **kept)
            self._tell(None)
        self._show(state)

    async def run(self) -> None:
        try:
            while True:
                while self._choices.idle:
                    await self._orders.get()
                self._orders = asyncio.Queue()
                self._order(None)
                if await self._relay():
                    continue
                log.warning("The process that reads the picture has ended. Starting another.")
                self._tell(None)
                self._show(self._fresh_state())
                await asyncio.sleep(_RESTART_SECONDS)
        finally:
            self._disk.shutdown()

    async def _relay(self) -> bool:
        """Run one worker. Returns True once it has nothing left to do, and False if it dies."""
        loop = asyncio.get_running_loop()
        context = multiprocessing.get_context("spawn")
        pipe, other_end = context.Pipe()
        process = context.Process(target=work, args=(other_end,), daemon=True)
        ended = asyncio.Event()

        def listen() -> None:
            with contextlib.suppress(RuntimeError):  # the loop has closed
                with contextlib.suppress(EOFError, OSError):
                    while True:
                        loop.call_soon_threadsafe(self._take, pipe.recv())
                loop.call_soon_threadsafe(ended.set)

        async def speak() -> None:
            while not (order := await self._orders.get()).choices.idle:
                with contextlib.suppress(OSError):  # it has died, which ``listen`` notices
                    await asyncio.to_thread(pipe.send, order)
            ended.set()

        await asyncio.to_thread(process.start)
        other_end.close()
        threading.Thread(target=listen, name="picture", daemon=True).start()
        speaking = asyncio.create_task(speak())
        try:
            await ended.wait()
            return speaking.done()
        finally:
            speaking.cancel()
            process.kill()

    def _order(self, command: PictureCommand | None) -> None:
        self._orders.put_nowait(Order(self._number, self._choices, command, self._overlay()))

    def _take(self, report: Report) -> None:
        if report.number != self._number:  # it is about a picture or box that is no longer wanted
            return
        if report.box != self._choices.box:
            self._choose(self._choices.with_box(report.box))
        self._tell(report.time)
        self._show(report.state)

    def _choose(self, choices: Choices) -> None:
        if choices != self._choices:
            self._disk.submit(_save, self._choices, choices)
            self._choices = choices

    def _tell(self, time: PictureTime | None) -> None:
        if time != self._time:
            self._time = time
            self._on_time(time)

    def _show(self, state: PictureState) -> None:
        state = self._with_choices(state)
        if state != self.state or state.added:
            self.state = state
            self._on_change()

    def _fresh_state(self) -> PictureState:
        """How things stand until the worker reports."""
        return PictureState(
            obs="connecting" if self._choices.address else "off",
            status="searching" if self.on else "off",
            box=self._choices.box,
        )

    def _with_choices(self, state: PictureState) -> PictureState:
        choices = self._choices
        return replace(
            state,
            installed=self._installed,
            address=choices.address,
            has_password=bool(choices.password),
            source=choices.source,
            screen=choices.screen,
            client=choices.client,
        )


def _save(old: Choices, new: Choices) -> None:
    try:
        save_changes(old, new)
    except OSError as error:
        log.warning("The choice of picture cannot be saved: %s", error)
