"""The samples in ``stored/`` of what commands leave among the user's own files.

The samples of the data folder's formats are opened by the tests of the code that reads them.
"""

import shutil

from support import ROOT

from initiative.engine.reports.folder import Folder
from initiative.engine.reports.marks import Mark, read_mark
from initiative.engine.reports.output import Writer
from initiative.engine.video.clock_map import Game, read_clock_map
from initiative.engine.video.sidecars import Sidecars

STORED = ROOT / "tests" / "stored"
MATCHES = ("0123456789abcdef", "fedcba9876543210")


def test_a_page_with_mark_1_gives_way_with_its_files(tmp_path):
    folder = shutil.copytree(STORED / "mark-1", tmp_path / "review")
    mark, edited = read_mark(folder / "index.html")
    assert (mark.kind, mark.matches, edited) == ("review", MATCHES, False)
    assert (folder / "games.csv").exists()
    Folder(folder, "review", Writer(), named=False).save(b"<p>New", {}, MATCHES)
    assert [path.name for path in folder.iterdir()] == ["index.html"]


def test_a_picture_with_mark_1_is_known_and_unedited():
    assert read_mark(STORED / "mark-1.png") == (Mark("report", MATCHES[:1], 900_000), False)


def test_the_files_beside_a_video_are_known_and_its_clock_map_reads():
    sidecars = Sidecars.beside(STORED / "render-1" / "cast.mov")
    assert [sidecars.objection(path) for path in sidecars] == [None] * 4
    clock = read_clock_map(sidecars.clock, [Game(0, 900_000, 1.0, 1.7)])
    places = [clock.at(video_ms) for video_ms in (0, 15_000, 65_001, 95_001)]
    assert [place and place.game_ms for place in places] == [None, 17_000, 600_000, None]
