"""The builder of offline pages."""

import csv
import math

from browsing import HOSTILE_NAMES, spills

from initiative.engine.reports.document import Document, Shown
from initiative.engine.reports.folder import Folder
from initiative.engine.reports.output import Writer
from initiative.models.intervals import Estimate


def test_a_csv_holds_numbers_and_keeps_names_as_text(tmp_path):
    page = Document("Title")
    rows = [
        ["=1+1", Estimate(0.6, 0.523, 0.677), Shown("25%", 0.25)],
        ["Bo", -2, math.nan],
    ]
    page.table("t", ["Name", "Rate", "Share"], rows)
    path = page.save(Folder(tmp_path, "test", Writer()))
    assert '<td class="number">0.600 (0.523 to 0.677)</td>' in path.read_text("utf-8")
    assert list(csv.reader((tmp_path / "t.csv").read_text("utf-8").splitlines())) == [
        ["Name", "Rate", "Rate low", "Rate high", "Share"],
        ["'=1+1", "0.6", "0.523", "0.677", "0.25"],
        ["Bo", "-2", "", "", ""],
    ]


def test_a_page_links_to_its_files_and_fits(visit, tmp_path):
    document = Document(HOSTILE_NAMES[0])
    wide = [[name, *[Estimate(0.6, 0.5, 0.7)] * 10] for name in HOSTILE_NAMES[:2]]
    document.table("t", ["Name", *["A long heading"] * 10], wide)
    with document.figure("f", HOSTILE_NAMES[1], 1) as figure:
        figure.subplots()
    page = visit(document.save(Folder(tmp_path, "test", Writer())).as_uri(), 390, 800)
    assert page.locator(".download a").get_attribute("href") == "t.csv"
    assert page.locator("img").evaluate("(image) => image.naturalWidth") == 1500
    assert page.locator("h1").inner_text() == HOSTILE_NAMES[0] and not spills(page, "main")
    page.set_viewport_size({"width": 700, "height": 1000})  # A4, within its margins
    page.emulate_media(media="print", color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
