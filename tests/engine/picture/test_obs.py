"""The OBS client, against a stand-in that keeps to the protocol's documentation."""

import contextlib
import http.server
import threading

import pytest
from obs_rig import PASSWORD, StandIn

from initiative.engine.picture.obs import OVERLAY_NAME, Obs, ObsGone, ObsRefused, proof
from initiative.errors import InitiativeError

OVERLAY = ("http://127.0.0.1:7341/overlay", "/data/obs.html")


@pytest.fixture
def stand_in():
    with StandIn() as running:
        yield running


@pytest.fixture
def obs(stand_in):
    with contextlib.closing(Obs(stand_in.address, PASSWORD)) as connected:
        yield connected


def test_the_proof_for_the_example_in_the_protocol():
    salt = "lM1GncleQOaCu9lT1yeUZhFYnqhsLLP1G5lAGo3ixaI="
    challenge = "+IxH4CnCiqpX1rM9scsNynZzbOe4KhDeYcTNS3PDaeY="
    expected = "1Ct943GAT+6YQUUX47Ia/ncufilbe6+oD6lY+5kaCu4="
    assert proof("supersecretpassword", salt, challenge) == expected


def test_it_lists_what_has_a_picture_and_never_our_overlay(obs, stand_in):
    obs.add_overlay(*OVERLAY)
    assert obs.sources() == ["Game", "Match", "Break"]
    assert "secret" not in "".join(stand_in.heard)


@pytest.mark.parametrize(("password", "why"), [("wrong", "refused the"), ("", "wants a")])
def test_a_wrong_password_is_named(stand_in, password, why):
    with pytest.raises(ObsRefused, match=f"OBS {why} password"):
        Obs(stand_in.address, password)


def test_an_obs_without_a_password_needs_none():
    with StandIn(password="") as stand_in, contextlib.closing(Obs(stand_in.address, "old")) as obs:
        assert "Game" in obs.sources()


def test_another_program_on_the_port_is_named():
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(ObsGone, match="is not OBS 28 or later"):
            Obs(f"127.0.0.1:{server.server_port}", "")


def test_the_overlay_is_added_at_the_size_of_the_canvas_and_once_to_each_scene(obs, stand_in):
    assert obs.add_overlay(*OVERLAY) == "Added to the scene Match."
    assert obs.add_overlay(OVERLAY[0], "/moved/obs.html") == "It is already in the scene Match."
    stand_in.on_air = "Break"
    assert obs.add_overlay(OVERLAY[0], "/moved/obs.html") == "Added to the scene Break."
    assert stand_in.scenes == {"Match": ["Game", OVERLAY_NAME], "Break": [OVERLAY_NAME]}
    assert stand_in.inputs[OVERLAY_NAME] == (
        "browser_source",
        {"width": 2560, "height": 1440, "is_local_file": True, "local_file": "/moved/obs.html"},
    )


def test_an_overlay_in_a_group_of_a_nested_scene_is_not_added_again(obs, stand_in):
    obs.add_overlay(*OVERLAY)
    stand_in.groups = {"Empty": [], "Graphics": [OVERLAY_NAME]}
    stand_in.scenes = {"Match": ["Game", "Empty", "Break"], "Break": ["Graphics"]}
    assert obs.add_overlay(*OVERLAY) == "It is already in the scene Match."
    stand_in.hidden = {"Graphics"}
    assert obs.add_overlay(*OVERLAY) == "Not on air. It is in the scene Match, but hidden there."
    assert OVERLAY_NAME not in stand_in.scenes["Match"]


def test_in_studio_mode_it_says_what_is_left_to_do(obs, stand_in):
    stand_in.programme = ["Game"]
    to_do = "Not on air yet. It is in the scene Match: preview that and press Transition."
    assert [obs.add_overlay(*OVERLAY), obs.add_overlay(*OVERLAY)] == [to_do, to_do]
    stand_in.programme = stand_in.scenes["Match"]
    assert stand_in.programme == ["Game", OVERLAY_NAME]
    assert obs.add_overlay(*OVERLAY) == "It is already in the scene Match."


def test_an_obs_on_another_computer_gets_an_address_that_it_can_reach(obs, stand_in, monkeypatch):
    monkeypatch.setattr(Obs, "_is_local", False)
    with pytest.raises(InitiativeError, match="--lan"):
        obs.add_overlay(*OVERLAY)
    obs.add_overlay("http://caster.example:7341/overlay", OVERLAY[1])
    settings = stand_in.inputs[OVERLAY_NAME][1]
    assert (settings["is_local_file"], settings["url"]) == (
        False,
        "http://caster.example:7341/overlay",
    )


def test_an_obs_without_browser_sources_says_so(obs, stand_in):
    stand_in.kinds.remove("browser_source")
    with pytest.raises(InitiativeError, match="without browser sources"):
        obs.add_overlay(*OVERLAY)
