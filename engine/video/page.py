"""The real overlay page, stepped through the frames of a video. See pages/js/stepping.js."""

import base64
import hashlib
import io
import math
from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

import msgspec
from PIL import Image

from ...errors import InitiativeError
from ..messages import Message
from ..server.routes import PAGES
from .browser import Tab, new_tab

_SITE = "https://overlay.invalid/"  # we answer for it from the disk
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_BATCH = 300  # steps that are sent to the page together
_SHADOW = 1 / 150  # of the picture's width: how far the overlay draws outside its boxes
_KEPT_PICTURES, _KEPT_BYTES = 2000, 30_000  # the strip's pictures are small, and come again


class Step(NamedTuple):
    frame: int
    video_ms: int
    messages: list[Message]
    cut: bool  # nothing may glide or fade from the frame before


class Area(NamedTuple):
    """In pixels. All four are even, as video with halved colour needs."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def size(self) -> tuple[int, int]:
        return self.right - self.left, self.bottom - self.top

    @property
    def clip(self) -> dict[str, int]:
        """As the browser's protocol spells it."""
        width, height = self.size
        return {"x": self.left, "y": self.top, "width": width, "height": height, "scale": 1}

    def joined(self, other: "Area") -> "Area":
        return Area(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))


class Picture(NamedTuple):
    area: Area
    png: bytes

    def image(self) -> Image.Image:
        return Image.open(io.BytesIO(self.png)).convert("RGBA")


class Run(NamedTuple):
    """What shows up to a frame, from the end of the run before."""

    picture: Picture | None
    until: int  # the first frame after it


class OverlayPage:
    def __init__(self, tab: Tab, width: int, height: int) -> None:
        self.whole = Area(0, 0, width // 2 * 2, height // 2 * 2)
        self._tab = tab
        self._screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self._shown: Picture | None = None
        self._kept: OrderedDict[bytes, Picture] = OrderedDict()
        tab.on_event = self._serve
        tab.call("Fetch.enable")
        tab.call("Inspector.enable")
        self._look_at(self.whole)
        tab.call("Emulation.setDefaultBackgroundColorOverride", color=dict.fromkeys("rgba", 0))
        tab.call("Page.navigate", url=f"{_SITE}pages/overlay.html?stepped")
        self._evaluate(
            "document.readyState === 'complete' || "
            "new Promise((loaded) => addEventListener('load', () => loaded(true)))"
        )

    def runs(self, steps: Iterable[Step], frames: int) -> Iterator[Run]:
        """Play these steps. The page is photographed only when it has changed."""
        coming = iter(steps)
        while batch := deque(islice(coming, _BATCH)):
            unsent = [step[1:] for step in batch]
            while batch:
                taken, change = self._ask("advance", unsent)
                unsent = []
                *_, last = (batch.popleft() for _ in range(taken))
                yield Run(self._shown, last.frame)
                if change:
                    self._shown = self._picture(**change) if change["key"] else None
        yield Run(self._shown, frames)

    def reach(self) -> Area:
        """All that the overlay as it now stands may come to cover."""
        return self._area(self._ask("extent"))

    def _picture(self, key: str, box: dict[str, float]) -> Picture:
        digest = hashlib.sha256(key.encode()).digest()
        if digest in self._kept:
            self._kept.move_to_end(digest)
            return self._kept[digest]
        area = self._area(box)
        if area != self._in_view:
            self._look_at(area)
        shot = self._tab.call("Page.captureScreenshot", clip=area.clip, optimizeForSpeed=True)
        picture = Picture(area, base64.b64decode(shot["data"]))
        if len(picture.png) <= _KEPT_BYTES:
            self._kept[digest] = picture
        if len(self._kept) > _KEPT_PICTURES:
            self._kept.popitem(last=False)
        return picture

    def _look_at(self, area: Area) -> None:
        """A screenshot of any other area would have the page drawn afresh, there and back."""
        self._tab.call("Emulation.setDeviceMetricsOverride", **self._screen, viewport=area.clip)
        self._in_view = area

    def _area(self, box: dict[str, float]) -> Area:
        shadow = self.whole.right * _SHADOW
        left, top = (max(2 * math.floor((box[e] - shadow) / 2), 0) for e in ("left", "top"))
        right, bottom = (2 * math.ceil((box[e] + shadow) / 2) for e in ("right", "bottom"))
        return Area(left, top, min(right, self.whole.right), min(bottom, self.whole.bottom))

    def _ask(self, method: str, *arguments: object) -> Any:
        spelt = msgspec.json.encode(arguments).decode()
        return self._evaluate(f"stepper.then((page) => page.{method}(...{spelt}))")

    def _evaluate(self, script: str) -> Any:
        answer = self._tab.call(
            "Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True
        )
        if "exceptionDetails" in answer:
            cause = answer["result"].get("description", "").partition("\n")[0]
            raise InitiativeError(f"the browser could not draw the overlay: {cause}")
        return answer["result"].get("value")

    def _serve(self, event: str, parameters: dict[str, Any]) -> None:
        """Our own files are given, and all else is refused."""
        if event != "Fetch.requestPaused":
            return
        request = {"requestId": parameters["requestId"]}
        name = parameters["request"]["url"].partition("?")[0].rpartition("/pages/")[2]
        path = PAGES / name
        if path not in PAGES.rglob("*.*"):
            self._tab.send("Fetch.failRequest", errorReason="BlockedByClient", **request)
            return
        kind = _TYPES.get(path.suffix, "application/octet-stream")
        self._tab.send(
            "Fetch.fulfillRequest",
            responseCode=200,
            responseHeaders=[{"name": "Content-Type", "value": f"{kind}; charset=utf-8"}],
            body=base64.b64encode(path.read_bytes()).decode(),
            **request,
        )


@contextmanager
def overlay_page(browser: str, size: tuple[int, int]) -> Iterator[OverlayPage]:
    """In a browser of its own, with nothing on air."""
    with new_tab(browser) as tab:
        yield OverlayPage(tab, *size)
