"""The report on one match, in Chromium."""

import re
import subprocess
from html import unescape
from shutil import which
from xml.etree import ElementTree

import numpy as np
import pytest
from browsing import HOSTILE_NAMES, spills
from builder import build
from PIL import Image
from playwright.sync_api import expect
from reporting import command, skirmish
from support import DATA, needs_data, table

from initiative import read_match
from initiative.adapters.games import SIMULATED
from initiative.engine.match.summary import summarise
from initiative.engine.text import CAUSES, clock, percentages

BLUE, RED = "Blue (simulated)", "Red (simulated)"


@pytest.fixture
def report(tmp_path):
    """The address of the report on a file, or on some bytes."""

    def write(source, *options):
        if isinstance(source, bytes):
            (tmp_path / "match").write_bytes(source)
            source = tmp_path / "match"
        command("report", source, "--out", tmp_path / "page.html", *options)
        return (tmp_path / "page.html").as_uri()

    return write


def part(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title))


def readout_at(match, seconds, field="win"):
    prediction = match.timeline[match.timeline.count_until(seconds * 1000) - 1]
    first, second = percentages(getattr(prediction, field)[0])
    label = clock(seconds * 1000) if field == "win" else "From the match alone:"
    return f"{label}{BLUE} {first}%{RED} {second}%"


def test_it_tells_the_match_with_scripts_off(visit, report):
    match = read_match(SIMULATED, ratings=(1800, 1600))
    page = visit(report(SIMULATED, "--ratings", "1800,1600"), 1280, 900, java_script_enabled=False)
    expect(page.locator(".entrant", has_text="Winner")).to_contain_text(BLUE)
    expect(page.locator(".outcome")).to_have_text(f"{RED} resigned.")
    expect(page.locator(".length")).to_contain_text("30:00")
    first, second = percentages(match.pregame.win[0])
    assert first > 70
    expect(page.locator("main")).to_contain_text(
        f"{BLUE} had a chance of {first}% and {RED} of {second}%, from the ratings that were "
        "typed in (1800 against 1600)."
    )
    both = [readout_at(match, 1800), readout_at(match, 1800, "position")]
    expect(page.locator(".readout")).to_have_text(both)
    for cause in summarise(match).causes:
        row = f"{CAUSES[cause.name]}+{100 * cause.size:.0f}{(BLUE, RED)[cause.side]}{cause.fact}"
        expect(page.locator(".causes")).to_contain_text(row)
    expect(page.locator(".hint")).to_be_hidden()
    expect(page.locator(".win .line")).to_have_count(2)
    swings = [marker for marker in match.timeline.markers() if marker.kind == "swing"]
    assert swings
    for swing, item in zip(swings, page.locator(".turns li").all(), strict=True):
        expect(item).to_contain_text(
            f"{swing.text}{clock(swing.since_ms)} to {clock(swing.peak_ms)}"
        )
    expect(page.locator(".moments bdi")).to_have_text([m.text for m in match.timeline.moments()])
    expect(page.locator(".initiative .scale")).to_have_text(["100", "0", "100"])
    expect(part(page, "Where they acted").locator(".key")).to_have_text(f"●{BLUE}■{RED}")
    expect(page.locator(".map")).to_have_count(4)


def test_it_shows_what_each_player_had_and_built(visit, report):
    timeline, page = read_match(SIMULATED).timeline, visit(report(SIMULATED))
    workers = part(page, "Standing").locator("div", has=page.get_by_text("Workers, estimated")).last
    last = timeline.standing().players
    expect(workers.locator(".key span")).to_have_text(
        [f"━{BLUE}: about {last[0].workers}", f"┅{RED}: about {last[1].workers}"]
    )
    unit, count = next(iter(timeline.unit_mix(2).items()))
    expect(page.locator(".mix").last.locator("tbody tr").first).to_have_text(f"{unit}{count}")
    times = "".join(clock(timeline.milestones(number)["Castle Age"]) for number in (1, 2))
    expect(page.locator(".upgrades")).to_contain_text(f"Castle Age reached{times}")
    expect(part(page, "Build orders").locator("li").first).to_have_text("0:00House ×2")


def test_the_curve_answers_a_pointer_a_finger_and_the_keys(visit, report):
    match, page = read_match(SIMULATED), visit(report(SIMULATED), 390, 844, has_touch=True)
    plot, readout = page.locator(".win .plot"), page.locator(".readout")

    def shown():
        minutes, seconds = readout.locator(".time").inner_text().split(":")
        seconds = 60 * int(minutes) + int(seconds)
        expect(readout).to_have_text([readout_at(match, seconds, f) for f in ("win", "position")])
        return seconds

    box = plot.bounding_box()
    width, (top, bottom) = (
        box["width"],
        (h.bounding_box() for h in page.locator(".win .half").all()),
    )
    assert top["y"] + top["height"] <= box["y"] and bottom["y"] >= box["y"] + box["height"]
    for touch, share in ((plot.tap, 0.7), (plot.tap, 0.4), (plot.hover, 0.9)):
        touch(position={"x": width * share, "y": 60})
        assert shown() == pytest.approx(1800 * share, abs=10)
    page.reload()
    page.keyboard.press("Tab")
    expect(plot).to_be_focused()
    for key, seconds in (("ArrowLeft", 1795), ("PageUp", 1705), ("End", 1800)):
        page.keyboard.press(key)
        assert shown() == seconds
    assert re.fullmatch(r"30:00, Blue .*%, Red .*%", plot.get_attribute("aria-valuetext"))


@pytest.mark.parametrize("count", [2, 8])
def test_names_stay_text_and_whole_on_a_phone(visit, report, count):
    names = HOSTILE_NAMES[:count]
    address = report(build(seconds=900, names=names, teams=(1, 2) * (count // 2)))
    for width in (1280, 390):
        page = visit(address, width, 900)
        for name in names:
            expect(page.locator(".heading").get_by_text(name, exact=True)).to_be_visible()
        assert not [tag for tag in spills(page, "main") if "Z\u0336" not in tag]  # one letter
        assert not page.locator("main :is(img, script)").count()
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_only_skill_rows_that_both_players_have_are_shown_and_they_fit(visit, report):
    names = ("Clan.Somebody |WithASponsor.com", "Another_LongName")
    page = visit(report(build(seconds=600, cameras=True, names=names)), 390, 844)
    figures = page.locator(".skills td.number").all_inner_texts()
    assert len(figures) >= 2 and all(float(figure) > 0 for figure in figures)
    assert "Action latency" not in page.locator(".skills").inner_text()
    scrolling = "(all) => all.filter((box) => box.scrollWidth > box.clientWidth).length"
    assert page.locator(".scrolls").evaluate_all(scrolling) == 0


@pytest.mark.skipif(not which("pdftoppm"), reason="pdftoppm is not on PATH")
def test_it_prints_dark_on_white(visit, report, tmp_path):
    page = visit(report(SIMULATED), color_scheme="dark")
    page.pdf(path=tmp_path / "page.pdf", format="A4", print_background=True)
    subprocess.run(["pdftoppm", "-gray", "-r", "30", "page.pdf", "sheet"], cwd=tmp_path, check=True)
    sheets = [np.asarray(Image.open(path)) for path in tmp_path.glob("sheet*")]
    assert 2 <= len(sheets) <= 6
    assert all(220 < sheet.mean() < 254.9 for sheet in sheets)


def test_a_recording_that_stops_says_so(visit, report, tmp_path):
    page = visit(report(skirmish("cut", winner=None) + b'{"type":"end","game_ms":300000}\n'))
    expect(page.locator(".outcome")).to_contain_text("The recording stops")
    expect(page.locator(".winner")).to_have_count(0)


def test_a_match_with_no_actions(visit, report):
    expect(visit(report(build(seconds=0))).locator(".length")).to_contain_text("0:00")


def test_control_characters_in_a_name_leave_the_svg_valid(tmp_path):
    (tmp_path / "match").write_bytes(build(seconds=300, names=("A\x01\x1bda<", "B\x0b\uffffo")))
    command("report", tmp_path / "match", "--out", tmp_path / "curve.svg")
    notebook = read_match(tmp_path / "match")._repr_svg_()
    for picture in ((tmp_path / "curve.svg").read_bytes(), notebook):
        assert "B o favoured" in "".join(ElementTree.fromstring(picture).itertext())


@needs_data
def test_it_has_each_players_lessons_with_the_skills_behind_them(tmp_path):
    pytest.importorskip("sc2reader")
    path = DATA / "sc2/ladder/091d1356b7525dd3.SC2Replay"
    command("report", path, "--out", tmp_path / "page.html")
    page, match = unescape((tmp_path / "page.html").read_text("utf-8")), read_match(path)
    lessons = match.lessons(1) + match.lessons(2)
    assert lessons and all(one.text in page and one.yardstick in page for one in lessons)
    assert re.search(r"Winners [^<]*\. [^<]*, in the weakest tenth of \w+ players", page)


@needs_data
def test_a_real_duel_has_its_date_and_ratings(visit, report):
    page = visit(report(DATA / "aoe2/duels/ae888967def6b6cb.zip"))
    expect(page.locator("h1")).to_have_text("Match report: Arabia, 21 February 2023")
    expect(page.locator(".entrant .muted")).to_have_text(["Celts, rated 2801", "Goths, rated 2294"])
    expect(page.locator("main")).to_contain_text("from the ratings in the recording")
    click = page.get_by_text("clicked up to Feudal Age").first
    expect(click).to_be_hidden()
    page.get_by_text("Show all").click()
    expect(click).to_be_visible()


@needs_data
def test_starcraft_is_told_by_the_clock_that_its_players_see(visit, report):
    pytest.importorskip("sc2reader")
    path = DATA / "sc2" / table("sc2/replays.csv")[0]["file"]
    page, seen = visit(report(path)), clock(round(read_match(path).clock_ms / 1.4))
    expect(page.locator(".length")).to_have_text(f"Length {seen}")
    expect(page.locator(".readout .time")).to_have_text(seen)
    expect(page.locator(".skills")).to_contain_text("Action latency")
    assert "estimated" not in part(page, "Standing").inner_text()
