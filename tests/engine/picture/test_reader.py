"""Finding and reading the clock, by real OCR, on real frames and drawn ones."""

import io
import re
from types import SimpleNamespace

import numpy as np
import pytest
from canned import Canned, on_air
from obs_rig import HAS_OBS, virtual_screen
from pictures import jpeg, scenery, write
from PIL import Image
from playwright.sync_api import expect
from support import DATA, NO_SKIPS, ROOT, needs_data

from initiative.engine.picture import reader as reader_module
from initiative.engine.picture.finding import _clocks, read_clock, search, whole
from initiative.engine.picture.ocr import Area, Line, Ocr, decode
from initiative.engine.picture.reader import Reader, ScreenCamera
from initiative.errors import InitiativeError


@pytest.fixture(scope="module")
def ocr():
    return Ocr()


def found(ocr, image):
    pixels = decode(jpeg(image.convert("RGB")))
    return search(ocr, pixels, whole(pixels), 1280)[0]


@needs_data
@pytest.mark.parametrize("scale", [1, 2 / 3])
@pytest.mark.parametrize(
    ("name", "seconds"),
    [
        ("aoe2-00-00-12", [12]),
        ("aoe2-00-03-54", [234]),
        ("aoe2-00-09-56", [596]),
        ("aoe4-01-57", [117]),
        ("aoe2-no-clock", []),
    ],
)
def test_real_frames_at_their_own_size_and_at_720p(ocr, name, seconds, scale):
    image = Image.open(DATA / "frames" / f"{name}.png")
    image = image.resize((round(image.width * scale), round(image.height * scale)))
    assert [clock.seconds for clock in found(ocr, image)] == seconds


@needs_data
@pytest.mark.parametrize(
    ("name", "width", "first", "others"),
    [
        ("sc2-01-51", 1920, "1:51", {"1:53", "2:01", "2:02", "2:43"}),
        ("sc2-01-51", 1280, "1:51", {"1:53", "2:01", "2:02", "2:43"}),
        ("captureage-13-18", 1920, "13:18", {"2:01", "13:15", "0:53", "42:39", "3:02:32"}),
    ],
)
def test_the_games_clock_comes_before_tables_of_times(ocr, name, width, first, others):
    image = Image.open(DATA / "frames" / f"{name}.jpg").resize((width, width * 9 // 16))
    texts = [clock.text for clock in found(ocr, image)]
    assert texts[0] == first and others <= set(texts[1:])


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("00:09:56 (Normal - 1.7)", [596]),
        ("1:02:03", [3723]),
        ("7:05", [425]),
        ("104:30", [6270]),
        ("00 : 09.56(", [596]),
        ("3:10/24:00", [190, 1440]),
        ("Time:12:34", [754]),
        ("21/25 12:34", [754]),
        *((text, []) for text in ("01-10:08", "01 10:08", "00:01F40", "0009:56", "00:0956")),
        *((text, []) for text in ("9:45 PM", "16:9", "2:75", "190/250", "127.0.0.1:7341")),
    ],
)
def test_what_counts_as_a_clock(text, seconds):
    line = Line(Area(0, 0, 99, 9), text, list(range(len(text))), [1.0] * len(text))
    assert [clock.seconds for clock in _clocks(line)] == seconds


@pytest.mark.parametrize(
    ("font", "anchor", "style"),
    [
        ("DejaVuSans.ttf", "lm", {}),
        ("DejaVuSansMono-Bold.ttf", "mm", {"fill": "#7fffb0"}),
        ("STIXGeneralBolIta.ttf", "rm", {"fill": "black", "stroke_fill": "white"}),
    ],
)
def test_a_box_found_on_a_short_clock_reads_it_as_it_grows(ocr, font, anchor, style):
    def picture(text):
        return write(scenery(384, 64), text, 0.5, 0.5, 18, font, anchor, **style)

    (clock,) = found(ocr, picture("9:58"))
    texts = ("9:59", "10:00", "59:59", "1:00:00")
    readings = [read_clock(ocr, decode(jpeg(picture(text))), clock.room) for text in texts]
    assert readings == [599, 600, 3599, 3600]


def our_overlay(layout="overlay"):
    return Image.open(ROOT / "docs" / "images" / f"{layout}.png").convert("RGB")


@pytest.mark.parametrize("layout", ["bar", "overlay"])
def test_our_own_clock_and_axis_are_never_found(ocr, layout):
    image = write(our_overlay(layout), "12:07", 0.02, 0.9, 24, "DejaVuSans.ttf")
    assert [clock.text for clock in found(ocr, image)] == ["12:07"]


@needs_data
@pytest.mark.parametrize(("width", "scene"), [(1920, {}), (1280, {"position_only": True})])
def test_a_games_clock_above_our_strip_is_not_taken_for_ours(ocr, visit, width, scene):
    canned = Canned(visit("about:blank"))
    canned.open("overlay", *on_air(layout="strip", **scene))
    expect(canned.page.locator("#overlay")).to_contain_text("70")
    shot = canned.page.screenshot(omit_background=True, animations="disabled")
    image = Image.open(DATA / "frames" / "captureage-13-18.jpg").convert("RGBA")
    image.alpha_composite(Image.open(io.BytesIO(shot)))
    top = image.crop((0, 0, 1920, 288)).resize((width, width * 3 // 20))
    assert found(ocr, top)[0].text == "13:18"


def test_a_games_clock_between_two_counts_is_not_taken_for_ours(ocr):
    image = write(scenery(384, 64), "48          12:07          52", 0.5, 0.5, 18, anchor="mm")
    assert [clock.text for clock in found(ocr, image)] == ["12:07"]


def test_the_likeliest_clock_comes_first(ocr):
    image = write(scenery(640, 192), "Blue reached Castle Age at 17:40", 0.05, 0.15, 18)
    write(write(image, "3:10 / 24:00", 0.1, 0.5, 18), "19:45", 0.85, 0.9, 18)
    assert [clock.text for clock in found(ocr, image)] == ["3:10", "19:45", "24:00"]
    write(image, "00:05:21 (Fast - 2.0)", 0.4, 0.7, 18)
    assert found(ocr, image)[0].text == "00:05:21"


class Studio:
    """A camera and a clock for the reader, in which time passes only when it waits."""

    def __init__(self, monkeypatch, draw):
        self.now, self.draw = 0.0, draw
        time = SimpleNamespace(monotonic=lambda: self.now, process_time=lambda: next(self.cpu))
        self.cpu = iter(range(1000))
        monkeypatch.setattr(reader_module, "time", time)

    def take(self, box):
        image = np.asarray(self.draw(self.now))[:, :, ::-1].copy()
        return image, Area(*np.multiply(box or (0, 0, 1, 1), image.shape[1::-1] * 2))

    def run(self, reader, seconds):
        while self.now < seconds:
            reader.look(self)
            self.now += reader.interval


def three_clocks(now):
    """A countdown and the time of day, above a game that starts at 4 s and is hidden from 14 s."""
    image = write(scenery(384, 128, now), f"4:{59 - int(now):02}", 0.1, 0.2, 18)
    write(image, "19:45", 0.7, 0.2, 18)
    return image if now > 14 else write(image, f"7:{int(max(now - 4, 0) * 1.7):02}", 0.4, 0.7, 18)


def test_it_follows_the_clock_that_runs_and_no_other(ocr, monkeypatch):
    studio, reader = Studio(monkeypatch, three_clocks), Reader(ocr, None)
    studio.run(reader, 4)
    assert reader.showing()[0] == "found" and reader.time is None and reader.box is None
    studio.run(reader, 13)
    assert reader.time.shown_ms / 1000 == pytest.approx(420 + (reader.time.at - 4) * 1.7, abs=1)
    box = reader.box
    studio.run(reader, 17)
    assert reader.showing() == ("lost", box, None)


def test_it_finds_the_clock_that_runs_under_many_that_do_not(ocr, monkeypatch):
    still = scenery(384, 192)
    for number in range(5):
        write(still, f"{number + 1}:30", 0.05 + 0.18 * number, 0.1 + 0.14 * number, 18)

    def draw(now):
        return write(still.copy(), f"7:{int(now * 1.7):02}", 0.1, 0.9, 18)

    Studio(monkeypatch, draw).run(reader := Reader(ocr, None), 12)
    assert reader.time.shown_ms / 1000 == pytest.approx(420 + reader.time.at * 1.7, abs=1)


def test_a_rough_box_is_fitted_to_its_clock_and_trusted_at_once(ocr, monkeypatch):
    reader = Reader(ocr, (0.2, 0.4, 0.9, 1))
    Studio(monkeypatch, three_clocks).run(reader, 2.5)
    assert reader.time[:2] == (420_500, 0)
    assert reader.box[3] - reader.box[1] < 0.3


def test_a_paused_clock_with_its_speed_beside_it_is_followed_at_once(ocr, monkeypatch):
    image = write(scenery(384, 64), "00:00:00 (Normal - 1.7)", 0.2, 0.5, 18)
    Studio(monkeypatch, lambda now: image).run(reader := Reader(ocr, None), 2.5)
    assert reader.time[:2] == (500, 0)


def test_a_box_dragged_around_our_own_clock_is_refused(ocr, monkeypatch):
    image = our_overlay("bar")
    pixels = decode(jpeg(image))
    area = search(ocr, pixels, whole(pixels), 1280)[1][0].area
    reader = Reader(ocr, tuple(np.divide(area, image.size * 2)))
    Studio(monkeypatch, lambda now: image).run(reader, 2)
    assert reader.box is None and reader.time is None
    assert re.search("own clock", reader.note)


@pytest.mark.skipif(not HAS_OBS and not NO_SKIPS, reason="Xvfb is not on PATH")
def test_a_screen_gives_its_whole_picture_or_the_box_alone(monkeypatch):
    with virtual_screen(800, 600, "-wr", "-noreset") as display:
        monkeypatch.setenv("DISPLAY", display)
        image, area = ScreenCamera(1).take(None)
        assert image.shape == (600, 800, 3) and area == (0, 0, 800, 600) and image.min() == 255
        assert ScreenCamera(1).take((0.5, 0.25, 0.75, 0.5))[0].shape == (150, 200, 3)
        with pytest.raises(InitiativeError, match="no screen 2"):
            ScreenCamera(2).take(None)
