"""The desk in Chromium at the width of an OBS dock, fed canned messages."""

import pytest
from browsing import HOSTILE_NAMES, spills
from canned import Canned, card, desk, history, on_air, prediction
from playwright.sync_api import expect
from serving import eventually

from initiative.engine import messages as m
from initiative.engine.broadcast.scene import AiredGames, Caption, Clock, Scene
from initiative.engine.broadcast.scoreboard import GameRow
from initiative.engine.picture.protocol import PictureState
from initiative.engine.server.protocol import Entry, PrepPoint, Reply

PACK = {"source": "replay", "pack": ["Game 1", "Game 2", "Game 3"], "lag_ms": None}
PREGAME = m.Pregame((0.78, 0.22), (2801, 2294), "ladder")


def opened(canned, *more, **fields):
    return canned.open("desk", *on_air(), desk(**fields), *more)


def unfold(page):
    """Open every section but the one with the preview."""
    page.evaluate(
        "for (const d of document.querySelectorAll('details:not(#overlay-setup)')) d.open = true"
    )


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


UPDATES = {
    "the sides are swapped": [Scene(swapped=True)],
    "the players change slots": [card(["Bo"], ["Ada"])],
    "the player joins a team": [card(["Bo", "Di"], ["Cy", "Ada"]), Scene(swapped=True)],
    "other people play": [card(["Cy"], ["Di"])],
    "the match goes off air": [m.Status("waiting"), desk(loaded=False)],
    "another desk renames the player": [Scene(names={"Ada": "Other"})],
}


def test_no_update_takes_the_focus_or_the_text_from_a_name(dock):
    page = opened(dock)
    for what, messages in UPDATES.items():
        dock.tell(*on_air(), desk())
        page.get_by_placeholder("Ada").click()
        page.keyboard.type("Mi")
        dock.tell(*messages)
        page.keyboard.type("hail\n")
        assert dock.taken() == [{"type": "rename", "name": "Ada", "to": "Mihail"}], what
        page.keyboard.press("Escape")


def test_a_field_follows_its_player_and_leaves_once_the_typing_is_over(dock):
    page = opened(dock)
    page.get_by_placeholder("Ada").click()
    dock.tell(card(["Bo"], ["Ada"]))
    expect(page.locator(".side").last.locator("input")).to_be_focused()
    expect(page.locator(".side").last).to_have_class("side right")
    dock.tell(card(["Cy"], ["Di"]))
    page.keyboard.press("Escape")
    expect(page.locator(".side input")).to_have_count(2)
    button(page, "Add a point to the right side").click()
    assert dock.taken() == [{"type": "point", "side": 1, "by": 1}]


def test_typing_outlasts_a_lost_connection_and_the_error_does_not(dock):
    page = opened(dock)
    page.get_by_label("Title").click()
    page.keyboard.type("Se")
    dock.answer, dock.greeting, lost = lambda command: None, [], dock.socket
    button(page, "Swap sides").evaluate("(node) => node.click()")
    assert len(dock.taken()) == 1
    lost.close()
    expect(page.locator("#state")).to_have_text("offline")
    expect(page.get_by_role("alert")).to_have_text("Not connected.")
    eventually(lambda: dock.settle() or dock.socket is not lost)
    dock.tell(*on_air(), desk())
    expect(page.get_by_role("alert")).to_have_count(0)
    page.keyboard.type("mi\n")
    assert dock.taken() == [{"type": "set", "title": "Semi"}]


def test_a_title_that_only_has_the_focus_follows_other_desks(dock):
    page = opened(dock, Scene(title="Old"))
    title = page.get_by_label("Title")
    title.click()
    dock.tell(Scene(title="New"))
    expect(title).to_have_value("New")
    page.keyboard.type("x")
    dock.tell(Scene(title="Newer"))
    page.keyboard.press("Backspace")
    page.keyboard.press("Tab")
    expect(title).to_have_value("Newer")
    assert dock.taken() == []


def test_keys_in_a_menu_are_no_shortcuts_and_air_nothing_until_enter(dock):
    page = opened(dock, **PACK, speed=8)
    page.get_by_text("Overlay", exact=False).filter(has=page.locator("#viewers")).click()
    page.get_by_label("Theme").focus()
    page.keyboard.press("l")
    assert dock.taken() == [{"type": "set", "theme": "light"}]
    for label, key in (("Speed", "2"), ("Speed", "ArrowDown"), ("Recording", "ArrowDown")):
        menu = page.get_by_label(label, exact=True)
        before = menu.input_value()
        menu.focus()
        page.keyboard.press(key)
        dock.tell(desk(**PACK, speed=8, viewers=1))
        assert menu.input_value() != before
        page.keyboard.press("Escape")
        assert dock.taken() == [] and menu.input_value() == before
    menu.focus()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert dock.taken() == [{"type": "pick", "index": 2}]


def test_max_speed_and_a_leap_to_the_result_need_a_second_word(dock):
    page = opened(dock, **PACK, speed=8)
    dock.answer = lambda command: Reply() if "confirm" in command else Reply("Sure?", confirm=True)
    page.keyboard.press("+")
    page.get_by_label("Speed").select_option("Max")
    button(page, "No").click()
    expect(page.get_by_label("Speed")).to_have_value("8")
    assert dock.taken() == [fastest := {"type": "speed", "times": 0}]
    page.get_by_label("Speed").select_option("Max")
    button(page, "Yes, go on").click()
    assert dock.taken() == [fastest, fastest | {"confirm": True}]

    seek = {"type": "seek", "to": "32:00"}
    page.keyboard.type("t32:00\n")
    expect(page.get_by_role("alert")).to_have_text("Sure?")
    page.keyboard.type("\ny")
    assert dock.taken() == [seek, seek | {"confirm": True}]
    page.keyboard.type("t32:00\n")
    expect(page.get_by_role("alert")).to_have_text("Sure?")
    dock.tell(card(["Cy"], ["Di"]))  # the question was about the match before
    page.keyboard.press("y")
    assert dock.taken() == [seek]


def test_a_rejected_time_is_not_the_start_of_the_next(dock):
    page = opened(dock)
    dock.answer = lambda command: Reply("That is no time.")
    page.keyboard.type("tsoon\n")
    expect(page.get_by_role("alert")).to_have_text("That is no time.")
    page.keyboard.type("3:20\n")
    assert [command["to"] for command in dock.taken()] == ["soon", "3:20"]


def double_click(canned, control):
    """With the answer to the first click on screen before the second."""
    control.hover()
    for count in (1, 2):
        canned.page.mouse.down(click_count=count)
        canned.page.mouse.up(click_count=count)
        canned.settle()


def test_a_double_click_does_one_thing(dock):
    page = opened(dock, **PACK)
    double_click(dock, button(page, "Next game"))
    double_click(dock, button(page, "+1"))
    assert [command["type"] for command in dock.taken()] == ["next", "nudge", "nudge"]
    for toggle in ("toggle", "show", "curve", "swap"):  # twice would be as good as never
        double_click(dock, page.locator(f"#{toggle}"))
        assert dock.taken() == [{"type": toggle}]

    listings = {"": [Entry("Cup", "/cup", True)], "/cup": [Entry("Final", "/cup/final", False)]}
    dock.answer = lambda command: Reply(entries=listings.get(command["path"]))
    page.keyboard.press("o")
    double_click(dock, page.get_by_role("button", name="Cup"))
    assert dock.taken() == [{"type": "browse", "path": path} for path in listings]
    double_click(dock, button(page, "Final"))  # nor does it press what the picker covered
    assert dock.taken() == [{"type": "open", "path": "/cup/final"}]


def test_no_control_moves_when_something_is_said_or_offered(dock):
    page = opened(dock)
    unfold(page)
    controls = page.locator("#controls :is(button, input, select):not(#follow, li *, #picture *)")
    places = "(all) => all.map((node) => node.getBoundingClientRect()).map(({ x, y }) => [x, y])"
    before = controls.evaluate_all(places)
    long = "A sentence that goes on for some time. " * 5
    told = [
        [m.Status("stalled", long), card(pregame=PREGAME)],
        [desk(held=True, lag_ms=4_000_000, driver="picture", pregame=PREGAME)],
        [m.Result(0, 4_000_000, text=long), desk(award=0, driver="hand", queued=2, prompt=long)],
        [desk(undo=True, undoes="end", withheld=True), Caption("Look")],
        [desk(games=[GameRow(number, "Arabia", 0) for number in range(1, 8)])],
    ]
    for messages in told:
        dock.tell(*messages)
        assert controls.evaluate_all(places) == before and not spills(page, "body")


def test_it_tells_the_truth_about_caveats_captions_and_a_withheld_clock(dock):
    page = opened(dock, card(caveats=["A sentence that goes on for some time. " * 5]))
    assert page.locator(".small-print").evaluate("(node) => node.scrollHeight <= node.clientHeight")
    for scene, words in (
        (Scene(), "Caption on air"),
        (Scene(visible=False), "Caption hidden"),
        (Scene(layout="series"), "Not in this layout"),
    ):
        dock.tell(scene, Caption("Look"))
        expect(page.locator("#caption-state")).to_have_text(words)
    dock.tell(m.Status("withheld"), desk(withheld=True))
    expect(page.locator("#on-air")).to_have_text("–:––")
    expect(page.locator("#toggle")).to_be_disabled()


def test_the_games_of_a_series_and_its_chance(dock):
    games = [GameRow(None, "Arena", 0), GameRow(1, "", 1), GameRow(2, "Arabia", None, True)]
    series = AiredGames([], 3, (False, True), (0.5, 0.0))
    page = opened(dock, Scene(swapped=True), series, games=games, best_of=3)
    unfold(page)
    expect(page.locator("#series-chance")).to_have_text("65% – 35% · Match point")
    expect(page.locator("#games b")).to_have_text(["Struck out", "Game 1", "Game 2"])
    page.get_by_label("Winner of game 1").select_option("Ada")
    page.get_by_label("Length of the series").select_option("Best of 5")
    for name in ("Restore", "Bo", "New series"):
        button(page, name).click()
    page.keyboard.press("c")
    assert dock.taken() == [
        {"type": "winner", "index": 1, "side": 0},
        {"type": "set", "best_of": 5},
        {"type": "strike", "index": 0, "on": False},
        {"type": "earlier", "side": 1},
        {"type": "newseries"},
        {"type": "curve"},
    ]


def test_each_cause_has_the_fact_of_the_side_that_it_favours_until_the_result(dock):
    facts = m.Facts(0, {"economy": ("52 villagers to 40", "no"), "army": ("no", "9 soldiers to 4")})
    page = opened(dock, prediction(economy=0.3, army=-0.1), facts)
    causes = page.locator("#causes li")
    expect(causes).to_have_text(["+30 Economy 52 villagers to 40", "+10 Army 9 soldiers to 4"])
    dock.tell(m.Result(0, 1_200_000))
    expect(causes).to_have_count(0)


def test_a_held_match_offers_go_to_live_first_and_names_show_off_air(dock):
    scene = Scene(names={"Bo": "Bob"}, score=(2, 1))
    page = dock.open("desk", m.Status("waiting"), scene, desk(held=True, sides=card().sides))
    expect(page.locator("#controls .primary")).to_have_text(["Go to live"])
    expect(page.locator("#toggle")).to_have_text("From 0:00")
    expect(page.locator(".points")).to_have_text(["2", "1"])
    expect(page.locator(".chance")).to_have_text(["", ""])
    expect(page.get_by_placeholder("Bo")).to_have_value("Bob")
    page.keyboard.press("l")
    page.get_by_placeholder("Ada").fill("Ann")
    page.keyboard.press("Enter")
    head, rename = dock.taken()
    assert head == {"type": "head"} and rename["to"] == "Ann"
    expect(page.locator("#caveats")).to_be_empty()
    dock.tell(desk(loaded=False, sides=card().sides))
    expect(page.locator("#caveats")).to_contain_text("of the last match")
    expect(page.get_by_placeholder("Bo")).to_have_value("Bob")


def test_the_result_shows_100_and_offers_a_point_that_does_not_count(dock):
    page = opened(dock, Scene(swapped=True, names={"Ada": "Ann"}))
    expect(page.locator(".chance")).to_have_text(["30%", "70%"])
    dock.tell(m.Result(0, 1_200_000), m.Status("finished"), desk(award=0))
    expect(page.locator(".chance")).to_have_text(["0%", "100%"])
    double_click(dock, button(page, "Point to Ann"))
    assert dock.taken() == [{"type": "award"}]


def test_it_says_who_drives_the_clock_and_hands_it_back(dock):
    page = opened(dock, PictureState(status="following", shown_ms=0), driver="picture")
    expect(page.locator("#driver")).to_have_text("Following the picture")
    dock.tell(PictureState(status="lost"))
    expect(page.locator("#driver")).to_have_text("No clock in view: holding")
    dock.tell(desk(driver="hand"))
    expect(page.locator("#driver")).to_be_empty()
    button(page, "Follow the picture").click()
    assert dock.taken() == [{"type": "follow"}]


def test_talking_points_captions_and_the_prep_sheet(dock):
    scale = 16 / 22.4
    swing = m.Marker("swing", 900_000, 1, "initiative", 0, 0.3, "Bo ran", 840_000, "{s1} ran")
    early = m.Moment(84_000, 1, "age", "Ada grew", template="{p1} grew")
    scene = Scene(names={"Ada": "<b>$& {s1}"})
    told = card(clock_scale=scale), history(markers=[swing], moments=[early]), scene
    page = opened(dock, *told, Clock(1_260_000, 0), clock_scale=scale, lag_ms=140_000)
    dock.tell(m.Moment(1_260_000, 2, "fight", "A fight"))
    expect(page.locator(".readout")).to_contain_text("15:00 1:40 behind")
    expect(page.locator("#talking-points li")).to_have_text(
        ["15:00 A fightAir", "0:00–10:00 +30 Map control Bo ranAir", "1:00 <b>$& {s1} grewAir"]
    )
    button(page, "Air: Bo ran").click()
    page.get_by_label("Your own caption").fill("Hello")
    page.keyboard.press("Enter")
    dock.tell(Caption("Hello"))
    button(page, "Take down").click()
    page.get_by_label("Caption swings").click()
    said = [{"text": "Bo ran", "side": 1}, {"text": "Hello"}, {}]
    off = {"type": "set", "captions": False}
    assert dock.taken() == [*({"type": "say"} | one for one in said), off]

    expect(page.get_by_text("Prep sheet Spoilers")).to_be_hidden()
    dock.tell(history(1), desk(reveal=True, prep=[PrepPoint(1_400_000, 0, "The last fight")]))
    expect(page.locator("#talking-points li")).to_have_count(0)
    button(page, "16:40 The last fight").click()
    assert dock.taken() == [{"type": "seek", "to": 1_400_000}]


def test_the_pregame_chance_is_shown_and_typed_for_the_left_side(dock):
    page = opened(dock, pregame_note="The ladder did not answer.")
    unfold(page)
    expect(page.locator("#pregame")).to_have_text("Pre-game 50% – 50%: no ratings known")
    expect(page.get_by_text("The ladder did not answer.")).to_be_visible()
    dock.tell(Scene(swapped=True, position_only=True), desk(pregame=PREGAME))
    line = "Pre-game 22% – 78%: ratings 2294 v 2801 from the ladder (not on air)"
    expect(page.locator("#pregame")).to_have_text(line)
    page.get_by_label("Two ratings").fill("65%")
    page.keyboard.press("Enter")
    page.get_by_label("Look up ratings").click()
    typed = {"type": "ratings", "text": "65%", "side": 1}
    assert dock.taken() == [typed, {"type": "set", "ladder": True}]


@pytest.mark.parametrize("in_obs", [True, False])
def test_a_dock_adds_the_overlay_to_obs_in_place_of_saving_a_file(dock, in_obs):
    if in_obs:
        dock.page.add_init_script("window.obsstudio = {}")
    page = opened(dock)
    page.locator("#overlay-setup summary").click()
    expect(button(page, "Save as a local file for OBS")).to_be_visible(visible=not in_obs)
    expect(page.get_by_text("first connect to OBS")).to_be_visible(visible=in_obs)
    dock.tell(PictureState(obs="connected"))
    button(page, "Add to OBS").click()
    assert dock.taken() == [{"type": "addtoobs"}]
    dock.tell(PictureState(obs="connected", added="It is there."), PictureState(obs="connected"))
    expect(page.locator("#added")).to_have_text("It is there.")


def test_by_touch_with_hostile_names(visit):
    phone = Canned(visit("about:blank", 300, 700, has_touch=True, is_mobile=True))
    match = card(HOSTILE_NAMES[::2], HOSTILE_NAMES[1::2])
    told = on_air(match), m.Moment(0, 1, "age", HOSTILE_NAMES[2]), m.Result(0, 0)
    page = phone.open("desk", *told[0], *told[1:], desk(award=0), PictureState())
    unfold(page)
    for name in HOSTILE_NAMES:
        expect(page.get_by_placeholder(name, exact=True)).to_be_visible()
    assert not spills(page, "body") and page.evaluate("document.body.scrollWidth") == 300
    sizes = page.locator("button:visible, summary:visible, select:visible").evaluate_all(
        "(all) => all.map((node) => [node.offsetWidth, node.offsetHeight])"
    )
    assert not [(width, height) for width, height in sizes if width < 30 or height < 40]
    for name in ("+10", "Add a point to the left side", "Swap sides"):
        button(page, name).tap()
    assert [command["type"] for command in phone.taken()] == ["nudge", "point", "swap"]
