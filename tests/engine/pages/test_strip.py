"""The strip and `auto`, stepped frame by frame and judged by the pixels that they cover."""

import io

import msgspec
import numpy as np
import pytest
from browsing import HOSTILE_NAMES
from canned import SITE, card, history, on_air, prediction, swing_caption
from PIL import Image
from playwright.sync_api import expect

from initiative.engine import messages as m
from initiative.engine.broadcast.scene import AiredGames, Caption, Scene, Spotlight

SERIES = AiredGames(best_of=5, match_point=(True, False), chance_if=(1, 0.4))
CLOCK_BOTTOM = 148  # of CaptureAge's, at 1080p
MIDDLE = np.s_[270:810, 480:1440]


class Stepped:
    def __init__(self, page):
        self.page, self.ms = page, 0
        page.goto(f"{SITE}/overlay?stepped")

    def step(self, *messages, after=40, cut=False):
        """Whether the picture has changed."""
        self.ms += after
        step = [self.ms, msgspec.json.decode(m.encode(messages)), cut]
        _, picture = self.page.evaluate("async (step) => (await stepper).advance([step])", step)
        return picture is not None

    def covered(self):
        shot = Image.open(io.BytesIO(self.page.screenshot(omit_background=True)))
        return np.array(shot.getchannel("A")) > 0


@pytest.fixture
def stepped(canned):
    return Stepped(canned.page)


def test_the_strip_is_small_and_under_the_clock_and_auto_is_the_strip_by_default(stepped):
    told = on_air(card(simulated=True), layout="strip", show_score=True)
    stepped.step(*told, SERIES, swing_caption(), cut=True)
    strip = stepped.covered()
    rows = np.flatnonzero(strip.any(axis=1))
    assert 0.005 < strip.mean() <= 0.02 and CLOCK_BOTTOM < rows[0] < CLOCK_BOTTOM + 10
    expect(stepped.page.locator(".strip")).to_have_text("70%Win chance · Simulated30%")
    stepped.step(Scene(show_score=True), Caption(), cut=True)
    assert (stepped.covered() == strip).all()


@pytest.mark.parametrize("position", ["top", "left", "bottom-right"])
def test_what_auto_opens_stays_out_of_the_middle_half(stepped, position):
    match = card(HOSTILE_NAMES[2:3], HOSTILE_NAMES[:1])
    stepped.step(*on_air(match, layout="auto", position=position), SERIES, cut=True)
    shut, long = stepped.covered().sum(), "A very long sentence. " * 20
    for caption in (swing_caption(long), Caption(long, kind="moment")):
        stepped.step(caption, cut=True)
        covered = stepped.covered()
        assert covered.sum() > 1.5 * shut and not covered[MIDDLE].any()
        assert not covered[:CLOCK_BOTTOM].any()


def test_auto_opens_for_a_swing_the_result_and_the_caster_and_for_nothing_else(stepped):
    drawer = stepped.page.locator(".drawer")
    stepped.step(*on_air(layout="auto"), Caption("Ada reached Castle Age", 0, "moment"), cut=True)
    expect(drawer).to_be_hidden()
    for told, headline, account in (
        ([swing_caption()], "Swing +23 since 17:00", "Bo won a fight"),
        ([Spotlight(True)], "The match so far", "Economy +20 Ada Army 0 Even Technology 0 Even"),
        ([m.Result(1, 0), Caption("Ada resigned.", 1, "result")], "WinnerBo", "Ada resigned."),
    ):
        stepped.step(Caption(), *told, cut=True)
        expect(drawer.locator(".plot")).to_be_visible()
        expect(drawer.locator(".headline")).to_have_text(headline)
        expect(drawer.locator(".account")).to_have_text(account, use_inner_text=True)
        stepped.step(Caption(), Spotlight(False), cut=True)
        expect(drawer).to_be_hidden()


def test_movement_follows_the_given_time_alone_and_comes_to_rest(stepped):
    def opening():
        stepped.step(Caption(), cut=True)
        stepped.step(swing_caption())
        stepped.step()
        areas = []
        for _ in range(4):
            assert stepped.step(after=160)
            areas.append(stepped.covered().sum())
        return areas

    stepped.step(*on_air(layout="auto"), cut=True)
    areas = opening()
    assert areas == sorted(set(areas)) == opening()

    stepped.step(Caption(), cut=True)
    stepped.step(prediction(0.8))
    shown = set()
    for _ in range(30):
        stepped.step()
        shown.add(stepped.page.inner_text(".left .percent"))
    assert len(shown) > 5 and "80" in shown
    assert not any(stepped.step(prediction(0.8 + at / 1000)) for at in range(4))
    assert stepped.step(history(5, lambda minute: 0.4), cut=True)
    expect(stepped.page.locator(".percent")).to_have_text(["40", "60"])


def test_in_a_video_the_details_wait_for_other_news_but_no_longer_than_a_second(stepped):
    stepped.step(*on_air(), prediction(0.701), cut=True)
    assert not stepped.step(prediction(0.703, 1_210_000))
    assert not any(stepped.step(after=100) for _ in range(9))
    assert stepped.step(after=100) and not stepped.step(after=2000)
    stepped.step(Caption("Look"))
    assert stepped.step()
