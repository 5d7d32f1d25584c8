"""The desk's section for the picture, in a browser, with the stand-in for OBS."""

import pytest
from browsing import spills
from game_client import GameClient
from obs_rig import PASSWORD, StandIn, free_port
from pictures import scenery, write
from playwright.sync_api import expect
from serving import serving

from initiative.adapters.games import SIMULATED
from initiative.engine.picture.obs import OVERLAY_NAME

HOSTILE = "<img src=x onerror=alert(1)>" * 4


def test_a_caster_connects_picks_a_source_and_drags_another_box(visit):
    picture = write(write(scenery(480, 270), "12:34", 0.1, 0.1, 20), "3:21", 0.6, 0.8, 20)
    with StandIn(lambda: picture) as obs, serving("replay", SIMULATED) as server:
        obs.scenes[HOSTILE] = []
        page = visit(f"{server.url}/desk", 300, 2400)
        page.locator("details").evaluate_all("(all) => all.forEach((one) => (one.open = true))")
        page.get_by_label("OBS password").fill("wrong")
        page.locator("#obs-address").fill(obs.address)
        page.keyboard.press("Enter")
        expect(page.locator("#obs-state")).to_contain_text("refused the password")
        page.get_by_label("OBS password").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.locator("#obs-state")).to_have_text("Connected to OBS.")
        expect(page.locator("#obs-password")).to_have_value("")

        page.locator("#picture-source").select_option(label="OBS: Game")
        expect(page.locator("#picture-state")).to_contain_text("Found 12:34")
        view = page.locator(".viewfinder")
        view.click()  # a slip of the hand, which changes nothing
        left, top, width, height = map(view.bounding_box().get, ("x", "y", "width", "height"))
        page.mouse.move(left + 0.8 * width, top + 0.9 * height)
        page.mouse.down()
        page.mouse.move(left + 0.5 * width, top + 0.7 * height)
        page.mouse.up()
        expect(page.locator("#picture-state")).to_have_text("The picture shows 3:21, paused.")
        expect(page.locator("#on-air")).to_have_text("3:21")
        found = page.locator(".viewfinder .found").bounding_box()
        assert (found["y"] + found["height"] / 2 - top) / height == pytest.approx(0.8, abs=0.03)
        assert spills(page, ".picture") == []

        page.get_by_role("button", name="Add to OBS").click()
        expect(page.get_by_text("Added to the scene Match.")).to_be_visible()
        assert obs.scenes["Match"] == ["Game", OVERLAY_NAME]
        page.get_by_role("button", name="Disconnect").click()
        expect(view).to_be_hidden()


def test_a_caster_follows_the_games_own_clock_at_another_address(visit):
    with GameClient(lambda: 201) as client, serving("replay", SIMULATED) as server:
        # The desk would begin with the game's usual port, where a real game may be running.
        server.desk().command("readclock", client=str(free_port()))
        page = visit(f"{server.url}/desk", 300, 2400)
        page.locator("details").evaluate_all("(all) => all.forEach((one) => (one.open = true))")
        expect(page.locator("#picture-source option:checked")).to_contain_text("StarCraft II")
        expect(page.locator("#picture-state")).to_contain_text("does not answer")
        page.get_by_label("The game's address").fill(f"http://127.0.0.1:{client.port}")
        page.keyboard.press("Enter")
        expect(page.locator("#picture-state")).to_have_text("The game shows 3:21, paused.")
        expect(page.locator("#on-air")).to_have_text("3:21")
        expect(page.get_by_role("button", name="Find again")).to_be_hidden()
        assert spills(page, ".picture") == []
