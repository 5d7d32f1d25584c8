"""The desk, the overlay and the local file for OBS, in Chromium, against a real server."""

import contextlib
import io
import re
import signal
import socket
import zipfile
from pathlib import Path

import pytest
from browsing import CHROMIUM, percentages
from builder import build
from PIL import Image
from playwright.sync_api import expect
from serving import append, eventually, predictions_of, serving
from support import ROOT, needs_data, recording, table

from initiative.adapters.games import SIMULATED
from initiative.engine.recordings.one import score
from initiative.storage import cache_folder


def painted(page):
    """The box around all pixels that are not transparent, or None."""
    picture = Image.open(io.BytesIO(page.screenshot(omit_background=True)))
    return picture.convert("RGBA").getchannel("A").getbbox()


def shown(page):
    overlay = page.locator("#overlay")
    expect(overlay).to_have_css("opacity", "1")
    return overlay


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def open_desk(visit, server, state, width=320):
    page = visit(f"{server.url}/desk", width, 900)
    expect(page.locator("#state")).to_have_text(state)
    return page


def test_the_clock_by_mouse_and_by_keyboard(visit):
    with serving("replay", SIMULATED, "--paused") as server:
        page, watcher = open_desk(visit, server, "paused"), server.desk()
        time, state = page.locator("#on-air"), page.locator("#state")
        page.get_by_label("Game time").fill("10:00")
        click(page, "Set")
        for name, result in (("+10", "10:10"), ("+1", "10:11"), ("−10", "10:01"), ("−1", "10:00")):
            click(page, name)
            expect(time).to_have_text(result)
        keys = {"Shift+ArrowLeft": "9:50", "ArrowLeft": "9:49", "Shift+ArrowRight": "9:59"}
        for key, result in (keys | {"ArrowRight": "10:00"}).items():
            page.keyboard.press(key)
            expect(time).to_have_text(result)

        page.keyboard.type("tsoon\n")  # letters in a field are no shortcuts
        expect(page.get_by_role("alert")).to_contain_text("soon")
        page.get_by_label("Game time").fill("3:20")
        page.keyboard.press("Enter")
        expect(time).to_have_text("3:20")
        expect(page.get_by_role("alert")).to_have_count(0)
        assert not watcher.last("scene")["swapped"]

        expect(page.get_by_label("Seek")).to_be_hidden()
        expect(page.locator("#lag")).to_be_empty()
        page.get_by_text("Settings", exact=True).click()
        page.get_by_label("Show me the length").click()
        expect(page.locator("#lag")).to_have_text(re.compile(r"of \d+:\d\d"))
        first = page.locator("#prep button").first
        first.click()
        expect(time).to_have_text(first.locator("time").inner_text().split("–")[0])
        page.get_by_label("Seek").fill("60000")
        expect(time).to_have_text("1:00")

        click(page, "Play")
        expect(state).to_have_text("playing")
        expect(time).not_to_have_text("1:00")
        click(page, "+1")
        page.keyboard.press("Space")  # pauses, and does not press the last button again
        expect(state).to_have_text("paused")
        page.get_by_label("Speed").select_option("4×")
        watcher.until("desk", speed=4)
        watcher.command("speed", times=3)
        expect(page.get_by_label("Speed")).to_have_value("3")
        for key, speed in (("+", "4"), ("+", "8"), ("+", "8"), ("-", "4")):
            page.keyboard.press(key)
            expect(page.get_by_label("Speed")).to_have_value(speed)


def test_the_scene_is_shared_by_all_pages_and_survives_a_restart(visit):
    with serving("replay", SIMULATED, "--paused") as server:
        page, overlay = open_desk(visit, server, "paused"), visit(f"{server.url}/overlay")
        server.desk().command("set", layout="curve")
        names, scores = overlay.locator(".name"), overlay.locator(".score")
        page.locator(".side.left input").fill("Ada <3")
        page.keyboard.press("Enter")
        expect(names).to_have_text(["Ada <3", "Red (simulated)"])
        for _ in range(3):
            click(page, "Add a point to the left side")
        click(page, "Take a point from the left side")
        expect(scores).to_have_text(["2", "0"])
        click(page, "Swap sides")
        expect(page.locator(".points")).to_have_text(["0", "2"])
        for key, result in (("1", ["1", "2"]), ("2", ["1", "3"]), ("Shift+2", ["1", "2"])):
            page.keyboard.press(key)
            expect(scores).to_have_text(result)
        page.get_by_label("Title").fill("Grand final")
        page.get_by_text("Overlay", exact=False).filter(has=page.locator("#viewers")).click()
        page.get_by_label("Custom CSS").fill(".name { color: rgb(1, 2, 3) }")
        page.keyboard.press("Escape")
        expect(overlay.locator(".tag")).to_contain_text("Grand final")
        expect(names.first).to_have_css("color", "rgb(1, 2, 3)")
        page.keyboard.press("h")
        expect(overlay.locator("#overlay")).to_be_hidden()
        page.get_by_label("Theme").select_option("light")
        page.get_by_label("Scale").fill("1.25")
        page.keyboard.press("Escape")
        server.viewer().until("scene", scale=1.25)
        server.desk().command("pause")  # all that came before a reply has been saved
    expect(page.locator("#state")).to_have_text("offline")
    expect(page.locator("#toggle")).to_be_disabled()
    expect(page.locator("#on-air")).to_have_text("–:––")

    with serving("replay", SIMULATED, "--paused", port=server.port):
        click(page, "Show overlay")
        expect(overlay.locator("#overlay")).to_be_visible()
        expect(names).to_have_text(["Red (simulated)", "Ada <3"])
        expect(overlay.locator("html")).to_have_attribute("data-theme", "light")
        page.reload()
        expect(page.get_by_label("Scale")).to_have_value("1.25")
        page.keyboard.press("s")
        expect(scores).to_have_text(["2", "1"])
        expect(page.locator(".side.left input")).to_have_value("Ada <3")  # the desk has swapped too
        page.locator(".side.left input").fill("")
        page.locator("#series summary").click()
        click(page, "New series")
        expect(scores).to_have_text(["0", "0"])
        expect(names.first).to_have_text("Blue (simulated)")
        page.get_by_label("Show the series score").click()
        expect(scores).to_have_count(0)


def test_a_desk_takes_keys_as_soon_as_it_shows_the_settings(visit):
    with serving("replay", SIMULATED, "--paused") as server:
        server.desk().command("set", title="Grand final")
        page, viewer = visit("about:blank"), server.viewer()
        page.add_init_script("window.setTimeout = () => {}")  # so the first drawing never comes
        page.goto(f"{server.url}/desk")
        expect(page.get_by_label("Title")).to_have_value("Grand final")
        page.keyboard.press("s")
        viewer.until("scene", swapped=True)


def test_a_live_match_that_is_withheld_then_held_then_ended(visit, tmp_path):
    path = tmp_path / "rec.aoe2record"
    data = build(seconds=600, cameras=True, teams=(1, 2, 1, 2), winner=None, postgame=False)
    append(path, data[:-30_000])
    with serving("live", path) as server:
        server.desk()
        append(path, data[-30_000:-20_000])
        page, overlay = (
            open_desk(visit, server, "withheld"),
            visit(f"{server.url}/overlay?layout=curve"),
        )
        page.get_by_label("I am spectating").click()
        expect(page.locator("#state")).to_have_text("held")
        expect(page.locator("#lag")).to_have_text(re.compile(r"\d:\d\d behind"))
        expect(overlay.locator("#overlay")).to_be_hidden()
        page.keyboard.press("l")
        append(path, data[-20_000:])
        expect(overlay.locator(".clock")).to_have_text("10:00")
        expect(page.locator("#lag")).to_have_text("Live")
        page.get_by_placeholder("Team name").last.fill("The Reds")
        page.get_by_text("Settings", exact=True).click()
        expect(overlay.locator(".team.right .name")).to_have_text("The Reds")
        page.get_by_label("waits for Play").click()
        eventually(lambda: server.desk().last("desk")["wait_for_go"])
        click(page, "End this match, with no winner")
        expect(overlay.locator(".tag")).to_contain_text("No winner")
        click(page, "Undo end")
        expect(overlay.locator(".tag")).to_contain_text("Paused")
        page.get_by_label("I am spectating").click()
        expect(overlay.locator("#overlay")).to_be_hidden()


def test_from_live_to_a_pack_and_back(visit, tmp_path, monkeypatch):
    monkeypatch.setenv("INITIATIVE_CACHE", str(cache_folder()))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    for folder in ("Downloads", "savegame"):
        (tmp_path / folder).mkdir()
    (tmp_path / "bad.aoe2record").write_bytes(bytes(5000))
    with zipfile.ZipFile(tmp_path / "Downloads" / "<b>final.zip", "w") as pack:
        for game in (1, 2, 10):
            pack.writestr(f"G{game}.aoe2record", build(seed=game, seconds=60, names=(f"P{game}",)))
        pack.writestr("G3.aoe2record", bytes(5000))
    with serving("live", tmp_path / "savegame") as server:
        page = open_desk(visit, server, "waiting")
        first = page.locator(".side.left input")
        page.keyboard.press("o")
        page.get_by_label("Path").fill(str(tmp_path / "missing"))
        click(page, "Open")
        expect(page.locator("dialog .error")).to_contain_text("missing")
        click(page, "Cancel")
        (tmp_path / "Downloads" / "loop").symlink_to("loop")
        assert "loop" in server.desk().ask("browse", path=str(tmp_path / "Downloads/loop"))["error"]
        click(page, "Recordings…")
        for name in ("Downloads", "Usual places", "Downloads", "<b>final.zip"):
            page.get_by_role("button", name=name).click()
        expect(first).to_have_attribute("placeholder", "P1")
        games = [re.compile(f"G{game}") for game in (1, 2, 3, 10)]
        expect(page.locator("#pack option")).to_have_text(games)
        click(page, "Next game")
        expect(first).to_have_attribute("placeholder", "P2")
        page.locator("#pack").select_option(index=3)
        expect(first).to_have_attribute("placeholder", "P10")
        page.keyboard.type("t0:30\n")
        expect(page.locator("#on-air")).to_have_text("0:30")
        expect(page.get_by_label("Game time")).not_to_be_focused()
        page.keyboard.press("o")
        page.get_by_label("Path").fill(str(tmp_path / "bad.aoe2record"))
        click(page, "Open")
        expect(page.locator("dialog .error")).to_contain_text("bad.aoe2record")
        click(page, "Cancel")
        expect(page.locator("#state")).to_have_text("paused")
        click(page, "Live")
        expect(page.locator("#state")).to_have_text("waiting")
        click(page, "Recordings")
        expect(page.locator("#on-air")).to_have_text("0:30")
        expect(first).to_have_attribute("placeholder", "P10")


def test_a_series_from_the_ratings_to_the_break(visit, tmp_path):
    for game, names in enumerate((("Ada", "Bo"), ("Bo", "Ada"), ("Ada", "Bo")), 1):
        (tmp_path / f"G{game}.aoe2record").write_bytes(build(seed=game, seconds=300, names=names))
    with serving("replay", tmp_path, "--paused") as server:
        page, overlay = open_desk(visit, server, "paused"), visit(f"{server.url}/overlay")
        server.desk().command("set", layout="curve", show_score=True)
        page.get_by_text("Pre-game chance").click()
        page.get_by_label("Two ratings").fill("70%")
        click(page, "Use")
        expect(overlay.locator(".percent")).to_have_text(["70", "30"])
        expect(overlay.locator(".pregame")).to_contain_text("from the caster")
        page.get_by_label("position alone").click()
        expect(overlay.locator(".percent")).to_have_text(["50", "50"])
        page.get_by_label("Your own caption").fill("Hello")
        click(page, "Air")
        expect(overlay.locator(".story.on")).to_have_text("Hello")

        for tally in ("1 – 0", "1 – 1"):
            page.keyboard.type("t32:00\n")
            expect(page.locator("#question")).to_be_visible()
            expect(page.locator("#on-air")).to_have_text("0:00")
            click(page, "Yes, go on")
            server.desk().command("set", layout="series")
            expect(overlay.locator(".tally")).to_have_text(tally)
            click(page, "Next game")
            expect(page.locator("#on-air")).to_have_text("0:00")
        expect(overlay.locator(".game h2 bdi")).to_have_text(["Ada won", "Bo won"])


def test_addresses_the_preview_and_the_saved_local_file(visit, tmp_path):
    with serving("replay", SIMULATED, "--paused") as server:
        page = open_desk(visit, server, "paused", width=1280)
        page.context.grant_permissions(["clipboard-read"])
        page.get_by_label("Layout").select_option("panel")
        page.get_by_label("Theme").select_option("light")
        page.get_by_label("Scale").fill("0.8")
        expect(page.frame_locator("#preview").locator(".map")).to_be_visible()
        expect(page.locator("#viewers")).to_have_text("0 connected")
        page.get_by_label("Fix this look").click()
        page.get_by_text("Other addresses").click()
        links = server.desk().last("desk")["links"]
        links["overlay"] += "?layout=panel&theme=light&scale=0.8"
        expect(page.locator("#overlay-url")).to_have_value(links["overlay"])
        for name, address in links.items():
            page.locator(f"[data-link={name}] + button").click()
            assert page.evaluate("navigator.clipboard.readText()") == address
        page.get_by_label("Write text files").click()
        eventually(lambda: list(Path(links["text_folder"]).glob("*.txt")))

        with page.expect_download() as download:
            click(page, "Save as a local file for OBS")
        download.value.save_as(tmp_path / "saved.html")
        saved = visit((tmp_path / "saved.html").as_uri()).frame_locator("iframe")
        expect(saved.locator("[data-theme=light] .map")).to_be_visible()
        offered = visit(Path(links["obs_file"]).as_uri()).frame_locator("iframe")
        page.get_by_label("Layout").select_option("bar")
        expect(offered.locator("[data-layout=bar] .scoreboard")).to_be_visible()
        expect(saved.locator(".map")).to_be_visible()
        expect(page.locator("#viewers")).to_have_text("2 connected")


@needs_data
def test_it_follows_a_real_recording_as_it_grows(visit, tmp_path):
    long_enough = (row for row in table("aoe2/duels.csv") if int(row["clock_ms"]) > 600_000)
    row = min(long_enough, key=lambda row: int(row["clock_ms"]))
    data, path = recording(f"aoe2/duels/{row['file']}"), tmp_path / "rec.aoe2record"
    expected = predictions_of(data)
    with serving("live", path, "--spectating", "--clock", "head", "--ratings", "off") as server:
        page, viewer = visit(f"{server.url}/overlay?layout=curve"), server.viewer()
        assert painted(page) is None
        written, curves, line = 0, set(), page.locator(".line")
        for size in (len(data) * 2 // 3, len(data) * 9 // 10):
            append(path, data[written:size])
            written, last = size, predictions_of(data[:size])[-1]
            assert viewer.until("prediction", seq=last["seq"]) == expected[last["seq"]]
            expect(page.locator(".percent")).to_have_text(percentages(last["win"]))
            curves.add(eventually(lambda: {line.get_attribute("d")} - curves - {None, ""}).pop())
        names = [side["players"][0]["name"] for side in viewer.last("match")["sides"]]
        expect(page.locator(".name")).to_have_text(names)
        append(path, data[written:])
        wing = ("left", "right")[viewer.until("result")["winner"]]
        expect(page.locator(f".team.{wing} .badge")).to_have_text("Winner")
        expect(page.locator(f".team.{wing} .percent")).to_have_text("100")


def test_the_local_file_loads_before_the_server_and_survives_a_restart(browser, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    local = tmp_path / "obs.html"
    template = (ROOT / "engine/pages/obs.html").read_text("utf-8")
    local.write_text(template.replace(":7341", f":{port}"), "utf-8")
    # OBS gives a local file this origin, and exempts its websockets from Chromium's checks.
    flags = ["--disable-features=LocalNetworkAccessChecksWebSockets"]
    with contextlib.closing(
        browser.browser_type.launch(executable_path=CHROMIUM, args=flags)
    ) as obs:
        pages = {local.as_uri(): browser.new_page(), "http://absolute/obs.html": obs.new_page()}
        for url, page in pages.items():
            page.route("http://absolute/**", lambda route: route.fulfill(path=local))
            page.goto(f"{url}?layout=panel")
        for time in ("12:00", "5:00"):
            eventually(lambda: not any(map(painted, pages.values())))
            with serving("replay", SIMULATED, "--paused", port=port) as server:
                server.viewer().until("match")
                server.desk().command("seek", to=time)
                for page in pages.values():
                    eventually(lambda page=page: painted(page))
                    frame = page.frames[-1]
                    expect(frame.locator(".clock")).to_have_text(time)
                    expect(frame.locator(".map")).to_be_visible()
                    assert painted(page)[0] > 100
        pages[local.as_uri()].close()


def test_it_shows_the_match_as_of_the_clock_also_after_a_rewind(visit):
    timeline = score(SIMULATED).timeline
    with serving("replay", SIMULATED, "--paused", "--ratings", "off") as server:
        page, desk = visit(f"{server.url}/overlay?layout=panel"), server.desk()
        shown(page)
        for game_ms, swapped in ((1_500_000, False), (700_000, True)):
            desk.command("swap", on=swapped)
            desk.command("seek", to=game_ms)
            order = slice(None, None, -1 if swapped else 1)
            now = timeline.prediction(timeline.count_until(game_ms) - 1)
            expect(page.locator(".percent")).to_have_text(percentages(now.win)[order])

            economy = page.locator(".driver", has_text="Economy")
            expect(economy.locator(".value")).to_have_text(
                re.compile(rf"^\+?{round(abs(now.why.economy) * 100)}$")
            )
            if abs(now.why.economy) > 0.005:
                wing = ("left", "right")[order][now.why.economy < 0]
                expect(economy).to_have_class(f"driver {wing}")
            markers = timeline.markers(game_ms)
            for kind, most in (("milestone", 6), ("escalation", 1), ("swing", 5)):
                count = sum(marker.kind == kind for marker in markers)
                expect(page.locator(f"span.{kind}")).to_have_count(min(count, most))
            paces = [str(round(s.variables["APM"])) for s in timeline.activity(game_ms).skills]
            expect(page.locator(".skills td:last-child")).to_have_text(paces[order])
            assert page.locator(".border").get_attribute("d").count("M") == 1
        expect(page.locator(".tag")).to_have_text("Simulated · Paused")


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="processes cannot be frozen here")
def test_a_frozen_server_takes_the_number_off_air(visit):
    with serving("replay", SIMULATED) as server:
        page = visit("about:blank")
        page.clock.install()
        page.goto(f"{server.url}/overlay")
        overlay = shown(page)
        server.process.send_signal(signal.SIGSTOP)
        expect(overlay).to_have_class("shown stale")
        eventually(lambda: page.clock.run_for(13_000) or overlay.is_hidden())
        server.process.send_signal(signal.SIGCONT)
        shown(page)
