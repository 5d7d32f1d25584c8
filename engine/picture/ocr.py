"""Text from pixels, by RapidOCR. Importing this needs the extra ``picture``."""

import base64
import unicodedata
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import InitiativeError, MissingExtra
from .protocol import JOB, Box

try:
    # This comes before RapidOCR, which would import ONNX Runtime with its telemetry on.
    from . import runtime  # noqa: F401, I001
    import cv2
    import rapidocr
except ModuleNotFoundError:
    raise MissingExtra(JOB, "picture") from None

Image = np.ndarray  # rows of blue, green and red

_LINE_HEIGHT = 48  # the recogniser scales each line to this many pixels
_LONGEST_LINE = 40  # in heights; the time to read a line grows with this
_GAP = 1.2  # in heights; characters whose centres are further apart are not in one word
_PREVIEW_WIDTH = 960


class Area(NamedTuple):
    """A rectangle in pixels."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def of(cls, box: Box, width: int, height: int) -> "Area":
        """Where a box is in a picture of that size."""
        return cls(box[0] * width, box[1] * height, box[2] * width, box[3] * height)

    def box(self, image: Image) -> Box:
        left, top, right, bottom = self.inside(image)
        height, width = image.shape[:2]
        return left / width, top / height, right / width, bottom / height

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    def grown(self, across: float, down: float) -> "Area":
        return Area(self.left - across, self.top - down, self.right + across, self.bottom + down)

    def holds(self, other: "Area") -> bool:
        """Whether the other's centre is inside."""
        return self.left <= other.x <= self.right and self.top <= other.y <= self.bottom

    def inside(self, image: Image) -> "Area":
        """The whole pixels that this shares with the image; at least one."""
        height, width = image.shape[:2]
        left = min(max(round(self.left), 0), width - 1)
        top = min(max(round(self.top), 0), height - 1)
        right = min(max(round(self.right), left + 1), width)
        return Area(left, top, right, min(max(round(self.bottom), top + 1), height))

    def cut(self, image: Image) -> Image:
        left, top, right, bottom = map(int, self.inside(image))
        return image[top:bottom, left:right]


class Line(NamedTuple):
    """A line of text, with the centre and the confidence of each character."""

    area: Area
    text: str
    xs: list[float]
    confidences: list[float]


def decode(encoded: bytes) -> Image:
    image = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_COLOR) if encoded else None
    if image is None:
        raise InitiativeError("not a PNG, JPEG, BMP or WebP picture")
    return image


def preview(image: Image) -> str:
    """A small JPEG of the image, as a data URL."""
    jpeg = cv2.imencode(".jpg", _narrowed(image, _PREVIEW_WIDTH), [cv2.IMWRITE_JPEG_QUALITY, 70])[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"


def _narrowed(image: Image, longest_side: int) -> Image:
    height, width = image.shape[:2]
    if (scale := longest_side / max(height, width)) >= 1:
        return image
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _bundled_model(pattern: str) -> str:
    """Given no path, RapidOCR would download a model that is missing or damaged."""
    for model in (Path(rapidocr.__file__).parent / "models").glob(pattern):
        return str(model)
    raise InitiativeError("RapidOCR's models are missing: install the extra picture again")


class Ocr:
    """Works on one thread, so that it leaves the other cores to the game and the stream."""

    def __init__(self) -> None:
        cv2.setNumThreads(0)
        self._engine: Any = rapidocr.RapidOCR(
            params={
                "Global.log_level": "critical",
                "Global.use_cls": False,
                "Global.use_preprocess_img": False,
                "Global.use_vertical_padding": False,
                "Det.model_path": _bundled_model("*_det_*.onnx"),
                "Det.limit_type": "min",
                "Det.limit_side_len": 1,  # no scaling of its own
                "Det.use_dilation": False,  # it would merge a clock with a label right under it
                "Rec.model_path": _bundled_model("*_rec_*.onnx"),
                # By default a line is padded to 320 pixels, which doubles the cost of a clock.
                "Rec.rec_img_shape": [3, _LINE_HEIGHT, _LINE_HEIGHT],
                "EngineConfig.onnxruntime.intra_op_num_threads": 1,
                "EngineConfig.onnxruntime.inter_op_num_threads": 1,
            }
        )

    def lines(self, image: Image, area: Area, longest_side: int) -> list[Line]:
        """All the text in the area. It is located on a copy of at most ``longest_side`` pixels."""
        area = area.inside(image)
        small = _narrowed(area.cut(image), longest_side)
        scale = area.width / small.shape[1]
        # The detector stretches its input to multiples of 32 pixels, so pad it to those instead.
        padded = np.pad(small, [(0, -small.shape[0] % 32), (0, -small.shape[1] % 32), (0, 0)])
        corners = getattr(self._engine(padded, use_det=True, use_rec=False), "boxes", None)
        placed = [] if corners is None else corners * scale + (area.left, area.top)
        areas = [Area(*quad.min(axis=0), *quad.max(axis=0)) for quad in placed]
        return [self.line(image, one) for one in areas if one.width >= one.height / 2]

    def line(self, image: Image, area: Area) -> Line:
        """The text in an area that holds a single line."""
        area = area.inside(image)
        line = Line(area, "", [], [])
        if area.width > _LONGEST_LINE * area.height:
            return line
        found = self._engine(area.cut(image), use_det=False, use_rec=True, return_word_box=True)
        if not getattr(found, "txts", None) or not (words := found.word_results[0]).words:
            return line
        step = area.width / words.line_txt_len
        columns = iter(column for word in words.word_cols for column in word)
        text, x = "", area.left
        for character, confidence in zip(found.txts[0], words.confs, strict=False):
            spelled = unicodedata.normalize("NFKC", character)[0]  # such as a full-width colon
            if not character.isspace():
                last, x = x, area.left + (next(columns) + 0.5) * step
                # The recogniser drops gaps and icons, and would join the cells of a table.
                if text and x - last > _GAP * area.height:
                    spelled = "  " + spelled
            text += spelled
            line.xs.extend([x] * len(spelled))
            line.confidences.extend([confidence] * len(spelled))
        return line._replace(text=text)
