"""The process that talks to OBS and reads the clock.

It is a process and not a thread so that no viewer ever waits for it: loading the OCR library and
unpacking screenshots hold Python's global lock. It limits its own processor time, and has normal
priority: at a lower one, a game and an encoder that fill every core would starve it. It ends when
its pipe to the server closes, however the server ends.
"""

import contextlib
import signal
import time
from concurrent.futures import Future, ThreadPoolExecutor
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from ...adapters import client
from ...errors import InitiativeError
from ..broadcast.clock import PictureTime
from .choices import Choices
from .obs import Obs, ObsGone, ObsRefused, RequestFailed
from .protocol import (
    AddToObs,
    Box,
    ConnectObs,
    FindClock,
    PictureCommand,
    PictureState,
    PreviewPicture,
)
from .tracker import Tracker

if TYPE_CHECKING:
    from .ocr import Ocr
    from .reader import Camera, Reader

_RETRY_SECONDS = 1.0
_DIAL_SECONDS = 0.1  # how often a connection in the making is checked
_LIST_SECONDS = 3.0  # how often the sources are listed, which also shows that OBS is still there
_SHARE = 0.07  # of one core, for looking; on a slow computer the looks become rarer
_BURST_SECONDS = 0.25  # of processor time that can be saved up, to confirm a jump quickly


class Order(NamedTuple):
    """From the server: the choices after a command, numbered."""

    number: int
    choices: Choices
    command: PictureCommand | None
    overlay: tuple[str, str]  # its address, and its local file


class Report(NamedTuple):
    """To the server, after each look."""

    number: int  # of the last order
    state: PictureState
    time: PictureTime | None
    box: Box | None  # to be saved


def work(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server
    with contextlib.suppress(EOFError, ConnectionError), contextlib.closing(Worker()) as worker:
        wait = None
        while True:
            while pipe.poll(wait):
                worker.take(pipe.recv())
                wait = 0
            wait = worker.step()
            pipe.send(worker.report())


class Worker:
    def __init__(self) -> None:
        self._order = Order(0, Choices(), None, ("", ""))
        self._state = PictureState()
        self._obs: Obs | None = None
        self._ocr: Ocr | None = None
        self._reader: Reader | None = None
        self._camera: Camera | None = None
        self._told = Tracker()  # what the game's client says
        self._dialler = ThreadPoolExecutor(1)
        self._dialling: Future[Obs] | None = None
        self._wants_preview = self._wants_overlay = False
        self._connect_at = self._list_at = self._look_at = 0.0
        self._paid_at = 0.0  # when the processor time that was used so far will be within _SHARE

    def close(self) -> None:
        if self._obs:
            self._obs.close()
        if self._dialling:
            self._dialling.add_done_callback(lambda done: done.exception() or done.result().close())
        self._obs = self._dialling = self._camera = None

    def take(self, order: Order) -> None:
        old, new, command = self._order.choices, order.choices, order.command
        self._order = order
        if isinstance(command, ConnectObs) or new.address != old.address:
            self.close()
            self._state.obs = "connecting" if new.address else "off"
            self._state.obs_note, self._state.sources, self._connect_at = "", [], 0.0
        if isinstance(command, FindClock) or new.view != old.view:
            self._reader = self._camera = None
            self._told = Tracker()
            self._look_at, self._state.note = 0.0, ""
        self._wants_preview |= isinstance(command, PreviewPicture)
        self._wants_overlay |= isinstance(command, AddToObs)

    def step(self) -> float:
        """Do what is due. Returns the seconds until something is due again."""
        try:
            self._keep_connected()
            if self._wants_overlay:
                self._add_overlay()
            if self._order.choices.client:
                self._ask_client()
            elif self._order.choices.view:
                self._look()
        except ObsGone as error:
            self.close()
            self._state.obs = "refused" if isinstance(error, ObsRefused) else "connecting"
            self._state.obs_note = str(error)
            self._connect_at = time.monotonic() + _RETRY_SECONDS
            if self._reader and self._order.choices.source:
                self._reader.lose()
        wait = self._look_at - time.monotonic() if self._order.choices.view else _RETRY_SECONDS
        return min(max(wait, 0), _DIAL_SECONDS if self._dialling else _RETRY_SECONDS)

    def report(self) -> Report:
        state, reader = msgspec.structs.replace(self._state), self._reader
        self._state.preview = self._state.added = ""
        choices = self._order.choices
        if reader:
            state.status, state.box, shown = reader.showing()
            state.note = state.note or reader.note
            state.screens = getattr(self._camera, "screens", 1)
            followed, box = reader.time, reader.box
        else:
            followed = shown = self._told.time
            state.status = "following" if shown else "lost" if choices.view else "off"
            box = choices.box
        if shown:
            state.shown_ms, state.rate = int(shown.shown_ms // 1000) * 1000, round(shown.rate, 1)
        return Report(self._order.number, state, followed, box)

    def _keep_connected(self) -> None:
        choices, now = self._order.choices, time.monotonic()
        if self._state.obs == "connecting" and now >= self._connect_at and not self._dialling:
            # A failure can take seconds, in which a screen must still be read.
            self._dialling = self._dialler.submit(Obs, choices.address, choices.password)
        if self._dialling and self._dialling.done():
            self._obs, self._dialling = self._dialling.result(), None
            self._look_at = 0.0
            self._state.obs, self._state.obs_note, self._list_at = "connected", "", 0.0
        if self._obs and now >= self._list_at:
            self._list_at = now + _LIST_SECONDS
            with contextlib.suppress(RequestFailed):  # while OBS starts or changes its scenes
                self._state.sources = self._obs.sources()

    def _add_overlay(self) -> None:
        self._wants_overlay = False
        self._state.added = "OBS is not connected."
        try:
            if self._obs:
                self._state.added = self._obs.add_overlay(*self._order.overlay)
        except ObsGone:
            raise
        except InitiativeError as error:
            self._state.added = str(error)

    def _ask_client(self) -> None:
        if (started := time.monotonic()) < self._look_at:
            return
        try:
            seconds = client.shown_seconds(self._order.choices.client)
        except InitiativeError as error:
            self._told.lose()
            self._state.note, self._look_at = str(error), started + _RETRY_SECONDS
            return
        self._told.see((started + time.monotonic()) / 2, seconds)
        self._state.note, self._look_at = "", started + self._told.interval

    def _look(self) -> None:
        started = time.monotonic()
        due = started >= self._look_at
        if due:
            self._look_at = started + _RETRY_SECONDS
        try:
            reader, camera = self._prepare()
            spent, settled = time.process_time() - reader.search_seconds, reader.box
            if self._wants_preview:
                from .ocr import preview

                self._wants_preview = False
                self._state.preview = preview(camera.take(None)[0])
                if due and not settled:
                    self._look_at = 0.0  # show the picture first, since a search takes seconds
                    return
            if due:
                reader.look(camera)
                self._state.note = ""
        except ObsGone:
            raise
        except InitiativeError as error:
            self._state.note = str(error)
            if self._reader:
                self._reader.lose()
                if due and self._reader.box:  # a capture that OBS has stopped is soon back
                    self._look_at = started + self._reader.interval
            return
        cost = time.process_time() - reader.search_seconds - spent
        self._paid_at = max(self._paid_at, started - _BURST_SECONDS / _SHARE) + cost / _SHARE
        if due:
            self._look_at = max(started + reader.interval, self._paid_at)

    def _prepare(self) -> "tuple[Reader, Camera]":
        """The OCR library is loaded only now, since "Add to OBS" works without it."""
        choices = self._order.choices
        if not (choices.screen or self._obs):
            raise InitiativeError("OBS is not connected.")
        try:
            from .ocr import Ocr
            from .reader import ObsCamera, Reader, ScreenCamera
        except ImportError as error:  # it is installed, but a library of the system is missing
            raise InitiativeError(f"The OCR library does not load: {error}") from error
        self._ocr = self._ocr or Ocr()
        self._reader = self._reader or Reader(self._ocr, choices.box)
        if not self._camera:
            from_obs = self._obs and choices.source and ObsCamera(self._obs, choices.source)
            self._camera = from_obs or ScreenCamera(choices.screen)
        return self._reader, self._camera
