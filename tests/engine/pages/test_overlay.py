"""The overlay in Chromium, fed canned messages."""

import io
import uuid
from typing import get_args

import pytest
from browsing import HOSTILE_NAMES, cut, spills
from canned import activity, card, history, on_air, prediction, swing_caption
from PIL import Image, ImageChops
from playwright.sync_api import expect

from initiative.engine import messages as m
from initiative.engine.broadcast.scene import (
    MAX_CAPTION,
    AiredGame,
    AiredGames,
    Caption,
    Clock,
    Layout,
    Scene,
)
from initiative.engine.players.preview import PlayerPreview, Preview, Record, UsualOpening

LAYOUTS = ("bar", "curve", "panel")
LONG = ("Clan.TAG | The King of the North", "[W_W_W] MEMBER WWWBuilds.com")
CYRILLIC = "Александр Константинопольск"
TEAM = ("Sergeant Banana Hammock", "[clan tag] Somebody", "Eve", "Fay", "Gus", "Hal", "Ivy")
PREGAME = m.Pregame((0.78, 0.22), (2801, 2294), "recording")


def box(page):
    found = page.locator("#overlay").bounding_box()
    return [
        found[key] * 1920 / page.viewport_size["width"] for key in ("x", "y", "width", "height")
    ]


def frames(canned, expression, *messages):
    """The values that a script's expression takes, frame by frame, as the messages arrive."""
    canned.page.evaluate(
        f"""() => {{
          const seen = (window.seen = []);
          const look = () => {{
            const value = {expression};
            if (value !== seen.at(-1)) seen.push(value);
            if (window.seen === seen) requestAnimationFrame(look);
          }};
          look();
        }}"""
    )
    for message in messages:
        canned.tell(message)
    last = m.Marker("milestone", 0, 0, uuid.uuid4().hex)  # the curve's labels are drawn last
    canned.tell(last)
    canned.page.get_by_text(last.label).wait_for(state="attached")
    canned.page.wait_for_function("!document.getAnimations().length")
    canned.settle()
    return canned.page.evaluate("seen")


def standing(*rows, **fields):
    players = [m.PlayerStanding(number, *row) for number, row in enumerate(rows, 1)]
    return m.Standing(0, players, **fields)


@pytest.mark.parametrize(
    "sides", [(LONG[:1], LONG[1:]), (TEAM[:3], (LONG[1], "Bo", "Cy")), (LONG[:1], TEAM)]
)
def test_long_names_and_factions_are_whole_and_legible(canned, sides):
    match = card(*sides, pregame=PREGAME)
    held = standing(*[("Imperial Age", 120, 60, 200, 12000)] * 8, estimated=["workers", "army"])
    page = canned.open("overlay", *on_air(match, show_score=True), held)
    for layout in LAYOUTS:
        canned.tell(Scene(layout=layout, show_score=True))
        assert not cut(page) and not spills(page, "#overlay")
        for name in (*sides[0], *sides[1]):
            expect(page.get_by_text(name, exact=True).first).to_be_visible()


def test_tone_marks_are_not_shaved_off(canned):
    page = canned.open("overlay", *on_air(card(["ẤN ĐỘ Ễ"], ["Ẩ Ỗ Ặ"]), title="CHUNG KẾT Ẩ"))

    def picture():
        area = {"x": 500, "y": 130, "width": 920, "height": 110}
        return Image.open(io.BytesIO(page.screenshot(clip=area, animations="disabled")))

    for layout in ("bar", "curve"):
        canned.tell(Scene(layout=layout, title="CHUNG KẾT Ẩ"))
        usual = picture()
        unclipped = page.add_style_tag(content=".clipped { overflow: visible }")
        _, most = ImageChops.difference(usual, picture()).convert("L").getextrema()
        assert most < 32  # rounded corners are not drawn exactly alike each time
        unclipped.evaluate("(node) => node.remove()")


@pytest.mark.parametrize("names", [HOSTILE_NAMES[:2], HOSTILE_NAMES[2:4], HOSTILE_NAMES])
def test_hostile_names_stay_text_and_a_long_title_leaves_the_state(canned, names):
    match = card(names[::2], names[1::2], simulated=True)
    page = canned.open("overlay", *on_air(match), Caption(HOSTILE_NAMES[0] * 9))
    for layout in LAYOUTS:
        canned.tell(Scene(layout=layout, title=HOSTILE_NAMES[0] * 7, show_score=True))
        for name in names:
            expect(page.get_by_text(name, exact=True).first).to_be_visible()
        assert (
            not spills(page, "#overlay") and not page.locator("#overlay :is(img, script)").count()
        )
        expect(page.locator(".state")).to_have_text("Simulated · Paused")
        assert page.locator(".state").evaluate("(node) => node.scrollWidth <= node.clientWidth")
        x, y, _, height = box(page)
        middle = page.locator(".middle").bounding_box()
        assert x > 0 and y + height <= 851
        assert middle["x"] + middle["width"] / 2 == pytest.approx(960, abs=1)


BADGES = """[...document.querySelectorAll(".badge")]
  .map((node) => (getComputedStyle(node).opacity > 0 ? node.textContent : "")).join("|")"""


def test_only_the_winner_is_ever_called_winner(canned):
    page = canned.open("overlay", *on_air())
    expect(page.locator(".left .badge")).to_have_css("opacity", "1")
    seen = frames(canned, BADGES, m.Result(1, 1_200_000), m.Status("finished"))
    assert seen[0] == "Initiative|" and set(seen[1:]) <= {"|", "|Winner"}
    expect(page.locator(".percent")).to_have_text(["0", "100"])

    canned.tell(history(), prediction(), m.Status("paused"))
    seen = frames(canned, BADGES, m.Result(None, 1_200_000), m.Status("finished"))
    assert "Winner" not in "".join(seen) and seen[-1] == "|"
    expect(page.locator(".tag")).to_have_text("No winner")


def test_a_rewind_from_the_result_shows_no_number_between(canned):
    canned.open("overlay", *on_air(state="finished"), m.Result(0, 1_200_000))
    both = (
        "document.querySelector('.percent').textContent + document.querySelector('.tag').innerText"
    )
    rewind = history(5, lambda minute: 0.4), prediction(0.4, 300_000), m.Status("paused")
    assert frames(canned, both, *rewind) == ["100GAME OVER", "40GAME OVER", "40PAUSED"]


def test_the_panel_stays_whole_when_the_scene_changes(canned):
    canned.open("overlay?layout=panel", *on_air())
    whole = """[document.querySelector("#overlay").offsetHeight,
      document.querySelectorAll("td").length,
      document.querySelector(".line").getAttribute("d")?.length > 100].join()"""
    scenes = Scene(score=(1, 0), show_score=True), Scene(swapped=True), Scene(names={"Bo": "B"})
    (only,) = frames(canned, whole, *scenes)
    assert only.endswith(",2,true")


def test_the_largest_swing_keeps_its_label_beside_any_other(canned):
    page = canned.open("overlay", *on_air())
    for peak in (0.5, 0.7, 0.78, 0.82, 0.99):
        markers = [
            m.Marker("milestone", 600_000, 0, "Castle Age"),
            m.Marker("escalation", 600_000, 0, "First attack"),
            m.Marker("swing", 620_000, 0, "army", 500_000, 0.2, peak_ms=590_000),
            m.Marker("swing", 660_000, 0, "army", 300_000, 0.4, peak_ms=600_000),
        ]
        canned.tell(history(win=lambda minute, peak=peak: peak, markers=markers))
        page.evaluate("dispatchEvent(new Event('resize'))")  # draws at once
        expect(page.get_by_text("+40")).to_be_visible()
        expect(page.get_by_text("Castle Age")).to_be_visible()
    # In one call, since each drawing replaces these elements.
    dot, tick = page.evaluate(
        "['span.swing', '.milestone'].map("
        "(one) => [...document.querySelectorAll(one)].at(-1).getBoundingClientRect().x)"
    )
    assert dot > 0 and dot == pytest.approx(tick, abs=1)  # at its peak, not its announcement


def test_beside_a_clear_favourite_a_swing_is_drawn_as_large_as_its_label(canned):
    swing = m.Marker("swing", 660_000, 1, "army", 0, 0.3, peak_ms=600_000)
    position = history(win=lambda minute: 0.5 - 0.03 * minute).win
    curve = history(win=lambda minute: 0.9 - 0.01 * minute, markers=[swing], position=position)
    page = canned.open("overlay", *on_air(card(pregame=PREGAME)), curve)
    assert page.locator("path.swing").evaluate("(path) => path.getBBox().height") == 300
    expect(page.locator(".key")).to_contain_text("Position alone")
    canned.tell(card(), curve)
    expect(page.locator(".key")).to_have_count(0)
    assert page.locator(".position").get_attribute("d") is None


def test_options_in_the_address(canned):
    def placed(query, width=1920):
        canned.page.set_viewport_size({"width": width, "height": width * 9 // 16})
        return box(canned.open(f"overlay?{query}&layout=curve", *on_air()))

    x, y, width, height = usual = placed("")
    assert x + width / 2 == 960 and y >= 150
    assert placed("layout=nonsense&scale=big&position=&x=?") == placed("layout=auto")
    assert placed("", 1280) == pytest.approx(usual, abs=2)
    assert placed("scale=1,5")[2] == placed("scale=150%25")[2] == width * 1.5
    assert placed("x=-100&y=30") == [x - 100, y + 30, width, height]
    corner = placed("position=Bottom-Right")
    assert (corner[0] + width, corner[1] + height) == pytest.approx((1896, 850), abs=1)
    assert placed("layout=bar&theme=light&css=.name{color:rgb(1,2,3)}")[3] < 60
    expect(canned.page.locator("#overlay")).to_have_css("background-color", "rgb(250, 251, 253)")
    expect(canned.page.locator(".name").first).to_have_css("color", "rgb(1, 2, 3)")


def test_the_desks_look_changes_only_an_overlay_whose_address_sets_none(canned):
    chosen = Scene(layout="bar", position="bottom", theme="light", scale=1.5, x=40)
    usual = box(canned.open("overlay?layout=curve", *on_air()))
    canned.tell(chosen)
    assert box(canned.page) == usual
    canned.open("overlay", *on_air())
    canned.tell(chosen)
    x, y, width, height = box(canned.page)
    assert (x + width / 2, y + height, width) == pytest.approx((1000, 850, 1.5 * usual[2]), abs=1)
    expect(canned.page.locator("html")).to_have_attribute("data-theme", "light")


def test_the_width_is_obeyed_and_nothing_leaves_the_picture(canned):
    page = canned.open("overlay", *on_air(card(TEAM[:3], TEAM[3:6])), Caption("Look"))
    for layout in (*LAYOUTS, "series"):
        canned.tell(Scene(layout=layout, css="#overlay { --width: 75rem }"))
        assert box(page)[2] == 1200
        for look in ({"scale": 3}, {"scale": 2, "position": "bottom-left", "x": -900, "y": 900}):
            canned.tell(Scene(layout=layout, **look))
            edges = page.locator("#overlay, #overlay > *").evaluate_all(
                "(all) => all.map((node) => node.getBoundingClientRect().toJSON())"
            )
            assert all(0 <= one["left"] <= one["right"] <= 1920 for one in edges)
            assert all(0 <= one["top"] <= one["bottom"] <= 1080 for one in edges)
            assert box(page)[2] > 1408


def test_a_caption_comes_and_goes_and_moves_nothing(canned):
    page = canned.open("overlay", *on_air())
    line = page.locator(".story")
    sentence = (
        f"{LONG[0]} reached Castle Age 1:40 earlier; {LONG[1]} lost about 12 units in a fight"
    )
    for layout in LAYOUTS:
        canned.tell(Scene(layout=layout, swapped=True), Caption())
        expect(line).to_be_hidden()
        before = box(page)
        canned.tell(Caption(sentence, 0))
        expect(line).to_be_visible()
        expect(line).to_have_text(sentence)
        expect(line).to_have_class("story on right")
        assert box(page) == before and not cut(page)


def test_a_cause_gives_the_fact_of_the_side_that_it_favours_until_the_result(canned):
    now = prediction(0.62, economy=0.12, army=-0.06, technology=-0.03, fights=0.03, players=0.06)
    causes = {"economy": ("52 villagers to 40", "3 farms to 1"), "army": ("9 knights to 4", "")}
    told = on_air(card(pregame=PREGAME), names={"Bo": "Bob"}, swapped=True)
    page = canned.open("overlay", *told, now, m.Facts(0, causes | {"technology": ("", "Loom")}))
    expect(page.locator(".driver")).to_have_text(
        [
            "Economy+1252 villagers to 40",
            "Army+6Bob",
            "Technology+3Loom",
            "Fights+3Ada",
            "Map control0Even",
            "Players+6rated 2801 to 2294",
        ]
    )
    ending = m.Result(0, 1_200_000, template="{s1} resigned."), Caption("Over", kind="result")
    for layout in ("curve", "panel"):
        canned.tell(Scene(layout=layout, names={"Bo": "Bob"}), *ending)
        expect(page.locator(".drivers")).to_have_text("Bob resigned.", use_inner_text=True)
        expect(page.locator(".story")).to_be_hidden()
    canned.tell(history(), prediction())
    expect(page.locator(".driver").first).to_be_visible()
    expect(page.locator(".ending")).to_be_hidden()


def test_the_longest_caption_is_whole_in_every_layout(canned):
    words = "Somebody lost about 16 units against 3 (including 7 villagers); " * 3
    page = canned.open("overlay", *on_air())
    for layout in get_args(Layout):
        for caption in (Caption(words[:MAX_CAPTION]), swing_caption(words[: MAX_CAPTION - 35])):
            canned.tell(Scene(layout=layout, title="Grand final"), caption)
            assert not cut(page), layout
            if caption.kind == "said":
                expect(page.locator(".story.on")).to_have_text(caption.text)


def test_a_swings_caption_says_that_it_is_one_and_since_when(canned):
    page = canned.open("overlay", *on_air(card(clock_scale=0.5)), swing_caption())
    expect(page.locator(".story")).to_have_text("Swing +23 since 8:30 Bo won a fight")


def test_milestones_that_are_close_together_all_keep_their_labels(canned):
    names = ("Second base", "Third base", "Lair")
    markers = [m.Marker("milestone", 60_000 * at, 0, name) for at, name in enumerate(names, 1)]
    page = canned.open("overlay", *on_air(), history(40, markers=markers))
    page.evaluate("dispatchEvent(new Event('resize'))")  # draws at once
    plot, *labels = page.evaluate(
        "[...document.querySelectorAll('.plot, .milestone b')].map("
        "(node) => node.getBoundingClientRect().toJSON())"
    )
    edges = [plot["left"] - 1, *(label[edge] for label in labels for edge in ("left", "right"))]
    assert len(set(edges)) == 7 and edges == sorted(edges)


def test_the_series_chance_and_match_point(canned):
    series = AiredGames(best_of=5, match_point=(True, False), chance_if=(1, 0.4))
    page = canned.open("overlay", *on_air())
    line = page.locator(".series-line > *")
    expect(line.first).to_be_hidden()
    for layout in ("auto", "strip", "bar", "curve", "panel", "series"):
        canned.tell(Scene(layout=layout, swapped=True), series)
        expect(line).to_have_text(["18%", "Series", "82%Match point"])
    canned.tell(Scene(layout="strip", show_score=True, score=(2, 1)), m.Result(0, 1_200_000))
    expect(line).to_have_text(["100%Won", "Series 2–1", "0%"])
    decider = AiredGames(best_of=5, match_point=(True, True), chance_if=(1, 0))
    canned.tell(Scene(layout="strip"), history(), prediction(), decider)
    expect(line).to_have_text(["70%", "Series · Decider", "30%"])


def test_the_preview_shows_what_has_enough_games_and_nothing_of_the_match(canned):
    match = card(pregame=PREGAME)
    known = PlayerPreview(
        1, 12, 2700, [True, False, True], Record(3, 4), None, UsualOpening("Scouts", 5, 9)
    )
    told = on_air(match, layout="preview", swapped=True)
    page = canned.open("overlay", *told, Preview(match.id, [known, PlayerPreview(2, 1)], (1, 0)))
    expect(page.locator(".percent")).to_have_text(["22", "78"])
    expect(page.locator(".versus")).to_have_text(
        [
            "0of 1 gameHead to head1of 1 game",
            "2294Rating2801",
            "–Latest gamesWLW",
            "–On Arabia3 – 14 games",
            "–Usual openingScouts5 of 9 games",
            "1Games on record12",
        ]
    )
    canned.tell(card(("Cy",), ("Di",)))  # strangers, for whom no preview has come
    expect(page.locator(".name")).to_have_text(["Di", "Cy"])
    expect(page.locator(".versus, .percent")).to_have_count(0)


@pytest.mark.parametrize("sides", [((CYRILLIC,), LONG[1:]), ((CYRILLIC, *TEAM[:3]), TEAM[3:])])
def test_no_type_is_under_eleven_pixels_at_720p(canned, sides):
    match = card(*sides, pregame=PREGAME, simulated=True)
    curve = history(markers=[m.Marker("milestone", 600_000, 0, "Castle Age")])
    game = AiredGame("1", "Arena", ("Huns", "Goths"), 0, 1_200_000, curve.game_ms, curve.win)
    held = standing(*[("Imperial Age", 120, 60, 200, 12000)] * 8, estimated=["workers", "army"])
    records = [PlayerPreview(n, 9, 2000, [True] * 5, Record(3, 4)) for n in range(1, 9)]
    canned.page.set_viewport_size({"width": 1280, "height": 720})
    page = canned.open("overlay", *on_air(match), curve, held, Preview(match.id, records, (2, 1)))
    canned.tell(AiredGames([game] * 6, 7, (True, False), (1, 0.4)), swing_caption())
    for layout in get_args(Layout):
        canned.tell(Scene(layout=layout, title="Grand final", show_score=True))
        expect(page.locator("html")).to_have_attribute("data-layout", layout)
        sizes = page.locator("#overlay *").evaluate_all(
            """(all) => all
              .filter((node) => [...node.childNodes].some((child) => child.data?.trim()))
              .map((node) => parseFloat(getComputedStyle(node).fontSize))"""
        )
        assert min(sizes) >= 11, layout
        assert layout != "panel" or not cut(page)


def test_the_pregame_chance_and_its_source(canned):
    page = canned.open("overlay", *on_air(card(pregame=PREGAME), swapped=True))
    line = page.locator(".pregame")
    expect(line).to_have_text("Pre-game 22% – 78%: ratings 2294 v 2801 from the recording")
    canned.tell(card(pregame=m.Pregame((0.65, 0.35), None, "typed")), Scene(layout="curve"))
    expect(line).to_have_text("Pre-game 65% – 35%: from the caster")
    canned.tell(card())
    expect(line).to_have_text("Pre-game 50% – 50%: no ratings known")
    expect(page.locator(".driver")).to_have_count(5)
    canned.tell(Scene(layout="curve", position_only=True))
    expect(line).to_contain_text("The position alone")

    canned.tell(Scene(layout="bar"), card(pregame=PREGAME), m.History([], [], [], []), Clock(0, 0))
    expect(page.locator(".percent")).to_have_text(["78", "22"])
    expect(page.locator(".story.on")).to_contain_text("Pre-game 78% – 22%")


def test_the_standing_labels_estimates_and_gives_no_number_for_a_lead(canned):
    rows = ("Castle Age", 52, 31, 9, None), ("Feudal Age", 47, 12, 10, None)
    held = standing(*rows, estimated=["workers", "army"], leads=["army", "losses"])
    page = canned.open("overlay?layout=panel", *on_air(), held)
    headings = ["", "Age", "Workers est.", "Army est.", "Losses est.", "APM"]
    expect(page.locator(".left thead th")).to_have_text(headings)
    expect(page.locator(".left td")).to_have_text(["Castle Age", "≈52", "More", "Even", "61"])
    expect(page.locator(".right td")).to_have_text(["Feudal Age", "≈47", "Less", "Even", "62"])

    match = card(("Ada", "Cy"), ("Bo", "Di"))
    counted = [(None, 20 + at, army, None, 400) for at, army in enumerate((1, 30, 8, 9))]
    canned.tell(*on_air(match), standing(*counted, leads=["army"]))
    expect(page.locator(".left td")).to_have_text(["20", "More", "400", "61", "21", "400", "62"])

    weighed = [
        m.PlayerStanding(n, army=9, losses=2, army_supply=30, lost_value=450) for n in (1, 2)
    ]
    canned.tell(*on_air(), m.Standing(0, weighed))
    expect(page.locator(".left thead th")).to_have_text(
        ["", "Army supply", "Resources lost", "APM"]
    )


def test_times_are_on_the_clock_that_the_players_see(canned):
    match = card(clock_scale=16 / 22.4)
    page = canned.open("overlay", *on_air(match), history(50), Clock(2_997_000, 0))
    expect(page.locator(".clock")).to_have_text("35:40")
    expect(page.locator(".tick").last).to_have_text("35:00")
    share = page.locator(".tick").last.evaluate("(node) => parseFloat(node.style.left) / 100")
    assert share * 1.03 * 50 == pytest.approx(35 * 1.4, abs=0.01)


def test_the_break_shows_the_aired_games_and_nothing_of_any_other(canned):
    curve, loaded = history(), card(map="Next map")
    games = [
        AiredGame(name, name, ("Huns", "Goths"), winner, 1_200_000, curve.game_ms, curve.win)
        for name, winner in (("Arena", 1), ("Nomad", None))
    ]
    told = on_air(loaded, swapped=True, show_score=True, score=(0, 1))
    page = canned.open("overlay?layout=series", *told, AiredGames(games[:1]), activity(loaded))
    expect(page.locator(".standings")).to_have_text("Bo1 – 0Ada")
    expect(page.locator(".game h2")).to_have_text(["Game 1Bo won20:00"])
    canned.tell(AiredGames(games))
    expect(page.locator(".game h2").last).to_have_text("Game 2No winner20:00")
    expect(page.locator(".setting")).to_have_text(["Arena · Goths v Huns", "Nomad · Goths v Huns"])
    assert page.locator(".game .line").first.get_attribute("d").count("L") == len(curve.win) - 1
    assert not any(word in page.inner_text("body") for word in ("Next map", "Lithuanians", "%"))
    for count in (1, 4, 7, 9):
        canned.tell(AiredGames(games[:1] * count))
        _, y, _, height = box(page)
        assert y + height <= 851 and not spills(page, "#overlay")
