import json
import shutil
import signal
import subprocess
import sys
from contextlib import closing

import msgspec
import pytest
from builder import build
from serving import serving
from support import ROOT

from initiative.engine.broadcast.scene import AiredGame
from initiative.engine.broadcast.scoreboard import Scoreboard
from initiative.engine.broadcast.store import Store
from initiative.engine.server.settings import SettingsFile
from initiative.storage import data_folder

STORED = ROOT / "tests" / "stored"
TOKEN = "0123456789abcdefghijklmn"

_KILLED = """
import msgspec, resource, signal
from initiative.engine.broadcast.store import Store
from initiative.engine.server.settings import SettingsFile
file = SettingsFile(1)
_, settings = file.load(Store(), {})
settings.scene.title = "Half written"
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40))
file.save(msgspec.to_builtins(settings))
"""


def load(port=1, store=None, aired=None):
    return SettingsFile(port).load(store or Store(), aired or {})


def put(**changes):
    """Settings of format 2."""
    stored = json.loads((STORED / "settings-2.json").read_text()) | changes
    (data_folder() / "settings.json").write_text(json.dumps(stored))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_process_killed_while_writing_leaves_the_settings_whole():
    settings = load()
    assert subprocess.run([sys.executable, "-B", "-c", _KILLED]).returncode == -signal.SIGXFSZ
    assert load() == settings


@pytest.mark.parametrize("version", [1, 2, 3])
def test_stored_settings_and_series_open_whole(version):
    shutil.copy(STORED / f"settings-{version}.json", data_folder() / "settings.json")
    if version == 3:
        shutil.copy(STORED / "series-1.sqlite", data_folder() / "series.sqlite")
    for _ in range(2):  # the second time, from what the first has written
        with closing(Store(data_folder() / "series.sqlite")) as store:
            token, choices = load(store=store)
        assert (token, choices.wait_for_go, choices.text_files) == (TOKEN, True, True)
        assert (choices.scene.title, choices.scene.css) == ("Final", "body { color: gold }")
        assert store.names.shown == {"Ada": "Lovelace"}
        assert Scoreboard(store).told(None)[0] == (2, 1)
    assert not list(data_folder().glob("*.unreadable"))


def test_a_migrated_score_and_name_go_on_air(tmp_path):
    shutil.copy(STORED / "settings-1.json", data_folder() / "settings.json")
    (game := tmp_path / "game.aoe2record").write_bytes(build(seconds=9, names=("Bo", "Ada")))
    with serving("replay", game, "--paused") as server:
        server.viewer().until("match")
        row = server.feed()
    assert (row["left_name"], row["left_score"], row["right_score"]) == ("Lovelace", "2", "1")


def test_games_that_had_aired_are_part_of_the_migrated_score():
    put()
    games = [AiredGame(f"{n}", "", ("", ""), 1, 9, [0], [0.5]) for n in range(2)]
    load(store=(store := Store()), aired={"12137a3e7be1": games})
    score, message = Scoreboard(store).told(None)
    assert score == (2, 1) and [(game.id, game.number) for game in message.games] == [("0", 3)]


@pytest.mark.parametrize(
    ("scene", "layout"),
    [({"title": "Final"}, "auto"), ({"layout": "bar"}, "bar"), ({"position": "left"}, "curve")],
)
def test_a_look_that_was_chosen_is_kept(scene, layout):
    put(scene=scene, ports={"2": {"layout": "panel"}})
    assert [load(port)[1].scene.layout for port in (1, 2)] == [layout, "panel"]


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('"text_files": true', '"text_files": true,', "not quite JSON"),
        ('"wait_for_go": true,', '"wait_for_go": true // for the final\n', "not quite JSON"),
        ('"visible": true', '"visible": "perhaps"', "scene.visible"),
        ('"wait_for_go": true', '"wait_for_go": [1]', "wait_for_go"),
        ('"Ada": "Lovelace"', '"Ada": "Lovelace", "Bo": 5', "scene.names.Bo"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_one_mistake_costs_only_itself(caplog, old, new, named, encoding):
    text = (STORED / "settings-1.json").read_text()
    assert old in text
    (data_folder() / "settings.json").write_text(text.replace(old, new), encoding)
    token, choices = load(store=(store := Store()))
    assert (token, choices.text_files, choices.scene.title) == (TOKEN, True, "Final")
    assert store.names.shown == {"Ada": "Lovelace"} and caplog.text.count(named) == 1
    (kept,) = data_folder().glob("*.unreadable")
    assert new in kept.read_text(encoding)


def test_each_port_keeps_its_own_choices_and_a_new_one_starts_from_the_latest():
    files = [SettingsFile(port) for port in (1, 2)]
    (token, first), (same_token, second) = (file.load(Store(), {}) for file in files)
    assert token == same_token
    for file, choices, title in ((0, first, "Final"), (1, second, "Third"), (0, first, "Grand")):
        choices.scene.title = title
        files[file].save(msgspec.to_builtins(choices))
    assert [load(port)[1].scene.title for port in (1, 2, 3)] == ["Grand", "Third", "Grand"]


def test_deleting_the_token_gives_a_new_one_and_keeps_the_rest():
    stored = json.loads((STORED / "settings-3.json").read_text())
    del stored["token"]
    (data_folder() / "settings.json").write_text(json.dumps(stored))
    assert load()[0] == load()[0] != TOKEN and load()[1].scene.title == "Final"
