"""``initiative download``, against a stand-in on loopback. No test reaches the real service."""

import gzip
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from collections import Counter
from email.utils import formatdate
from itertools import islice, pairwise
from random import Random

import pytest
from builder import build
from service import RECORDING, Reply, service, zipped  # noqa: F401
from support import ROOT

from initiative import read_match
from initiative.adapters import web
from initiative.adapters.aoe2.service import Service
from initiative.adapters.sources import one_recording
from initiative.engine.cli.app import app
from initiative.engine.recordings.download import download_match, names_a_match
from initiative.errors import InitiativeError

ADA, BO, CY = 11, 22, 33


@pytest.fixture(autouse=True)
def stand_in(service):  # noqa: F811
    for profile, name, rating in ((ADA, "Ada", 1507), (BO, "Bo", 1307), (CY, "[x] Adam", 1107)):
        service.add_player(profile, name, rating)
    return service


@pytest.fixture
def out(tmp_path):
    return tmp_path / "games"


@pytest.fixture
def download(out, monkeypatch, capsys):
    """Runs the command, and gives its exit code and all that it printed."""

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["initiative", "download", "--out", str(out), *args])
        try:
            app(prog_name="initiative")
        except SystemExit as exit:
            code, problem = exit.code, ""
        except InitiativeError as error:
            code, problem = 1, str(error)
        return code, "".join((*capsys.readouterr(), problem)).replace(str(out), "")

    return run


def held(folder):
    return sorted(int(path.stem.rpartition("_")[2]) for path in folder.glob("*"))


def test_a_players_last_matches_come_once_each_and_well_spaced(stand_in, download, out):
    for number in range(1, 5):
        stand_in.add_match(number, [BO, ADA], days_ago=9 - number, content=b"game %d" % number)
    assert download("--player", " aDa ", "--last", "3")[0] == 0
    assert held(out) == [2, 3, 4]
    assert one_recording(out / "AgeIIDE_Replay_4.zip").read() == b"game 4"
    fetches = stand_in.calls("replay")
    assert [request.query["profileId"] for request in fetches] == [str(ADA)] * 3
    assert min(b.at_s - a.at_s for a, b in pairwise(fetches)) >= 5
    assert min(b.at_s - a.at_s for a, b in pairwise(stand_in.requests[:3])) >= 1
    assert all(r.headers["user-agent"].startswith("Initiative/") for r in stand_in.requests)

    (out / "week 1").mkdir()
    (out / "AgeIIDE_Replay_3.zip").rename(out / "week 1" / "AgeIIDE_Replay_3 (1).zip")
    code, said = download("--player", str(ADA))
    assert (code, len(stand_in.calls("replay"))) == (0, 4)
    assert "1 downloaded, 3 already there, 0 missing" in said


def test_nothing_that_is_printed_or_named_depends_on_the_result(stand_in, download, out):
    stand_in.add_match(7, [ADA, BO], content=b"short")
    first = download("--match", "7"), held(out)
    shutil.rmtree(out)
    start = stand_in.matches[7]["startgametime"]
    stand_in.add_match(7, [BO, ADA], content=Random(0).randbytes(99_999))
    stand_in.matches[7] |= {"startgametime": start, "completiontime": start + 7000}
    assert (download("--match", "7"), held(out)) == first
    assert "Ada against Bo" in first[0][1]


def test_an_ambiguous_name_lists_the_candidates(stand_in, download, out):
    code, said = download("--player", "ad")
    assert code == 1 and "any of 2 players" in said
    assert all(word in said for word in ("11", "Ada", "1507", "33", "[x] Adam"))
    assert "nobody on the ladders" in download("--player", "Zed")[1]
    assert "does not know that player" in download("--player", "999")[1]
    assert not out.exists()


@pytest.mark.parametrize(
    "text",
    [
        "500615037",
        " #500615037\n",
        "https://aoe.ms/replay/?gameId=500615037&profileId=22",
        "https://www.ageofempires.com/stats/?profileId=22&game=age2&gameid=500615037",
        "aoe2insights.com/match/500615037/#savegames",
        "https://www.aoe2companion.com/matches/500615037",
        "aoe2de://1/500615037",
        "AgeIIDE_Replay_500615037.aoe2record",
    ],
)
def test_the_ways_to_name_a_match(text):
    assert Service.match_in(text) == 500615037


@pytest.mark.parametrize(
    ("args", "problem"),
    [
        ((), "give one of"),
        (("--player", "Ada", "--match", "5"), "give one of"),
        (("--match", "5", "--last", "2"), "--last goes with --player"),
        (("--rating", "900-1000"), "go together"),
        (("--rating", "1200-1000", "--count", "1"), "a lower and a higher rating"),
        (("--player", " "), "needs a name"),
        (("--match", "5", "--match", "../5"), "neither a match's id nor a link"),
        (("--match", "9" * 30), "neither a match's id nor a link"),
    ],
)
def test_a_slip_is_told_before_any_call(stand_in, download, args, problem):
    code, said = download(*args)
    assert (code, stand_in.requests) == (1, [])
    assert problem in said


def test_every_view_is_tried_and_what_is_missing_is_explained(stand_in, download, out):
    stand_in.add_match(1, [ADA, BO], views=[], days_ago=40)
    stand_in.add_match(2, [ADA, BO], views=[], days_ago=5)
    stand_in.add_match(3, [ADA, BO], views=[BO], days_ago=4)
    stand_in.add_match(4, [ADA, BO], views=[], days_ago=0.1)
    code, said = download("--player", "Ada")
    assert (code, held(out)) == (0, [3])
    reasons = [line.rpartition("missing: ")[2] for line in said.splitlines() if "missing:" in line]
    assert reasons == [
        "it has no recording yet; a new one can take hours to appear",
        "the game's service has no recording of it",
        "it is too old, and its recording is gone",
    ]
    assert "after about a month" in said
    assert download("--match", "1")[0] == download("--match", "404")[0] == 1


def test_a_link_works_even_if_the_match_is_not_listed(stand_in, download, out):
    stand_in.add_match(5, [ADA, BO], views=[BO])
    stand_in.odd["getMatchHistory"] = [Reply(404)]
    assert download("--match", "https://example.invalid/replay/?gameId=5&profileId=22")[0] == 0
    assert held(out) == [5]


@pytest.mark.parametrize(
    ("replies", "waits"),
    [
        ([Reply(429)] * 5, [15, 30, 60, 120, 120]),
        ([Reply(429, headers=(("Retry-After", 200),))], [200]),
        ([Reply(503, headers=(("Retry-After", "date"),))], [90]),
        ([Reply(429, headers=(("Retry-After", "soon"),))], [15]),
        ([Reply(502), Reply(200, bytes(1000), sent=10)], [5, 15]),
        ([Reply(200, bytes(1000), sent=10, stalls=True)], [5]),
    ],
)
def test_faults_that_pass_are_waited_out(stand_in, download, out, monkeypatch, replies, waits):
    if replies[0].stalls:
        monkeypatch.setattr(web, "SILENCE_S", 1)
    if replies[0].status == 503:
        replies = [
            Reply(503, headers=(("Retry-After", formatdate(time.time() + 90, usegmt=True)),))
        ]
    stand_in.add_match(5, [ADA, BO])
    stand_in.odd[RECORDING] = list(replies)
    code, said = download("--match", "5")
    assert (code, held(out), said.count("Waiting")) == (0, [5], len(waits))
    gaps = [b.at_s - a.at_s for a, b in pairwise(stand_in.calls(RECORDING))]
    assert gaps == pytest.approx(waits, rel=0.1)


@pytest.mark.parametrize(
    ("replies", "problem"),
    [
        ([Reply(429, headers=(("Retry-After", 7200),))], "asks for a pause of 120 minutes"),
        ([Reply(429)] * 7, "too many requests"),
        ([Reply(403)], "answered with error 403"),
        ([Reply(500)] * 15, "failed 5 times in a row"),
    ],
)
def test_it_stops_when_it_is_turned_away(stand_in, download, out, replies, problem):
    for number in range(1, 9):
        stand_in.add_match(number, [ADA, BO])
    stand_in.odd[RECORDING] = [None, *replies]
    code, said = download("--player", "Ada")
    assert (code, held(out), len(stand_in.calls(RECORDING))) == (1, [8], 1 + len(replies))
    assert problem in said


@pytest.mark.parametrize(
    "reply",
    [
        Reply(200, b""),
        Reply(200, b"<html>Please sign in"),
        Reply(200, zipped()),
        Reply(200, zipped(**{"notes.txt": b"hello"})),
        Reply(200, zipped(**{"a.aoe2record": b"1", "b.aoe2record": b"2"})),
        Reply(200, zipped(**{"a.aoe2record": b"whole match"})[:-30]),
        Reply(200, gzip.compress(bytes(65 << 20), 1), (("Content-Encoding", "gzip"),)),
        Reply(302, headers=(("Location", f"/{RECORDING}"),)),
    ],
    ids=range(8),
)
def test_a_reply_that_is_no_recording_leaves_no_file(stand_in, download, out, reply):
    stand_in.add_match(1, [ADA, BO], days_ago=3)
    stand_in.add_match(2, [ADA, BO], views=[])
    stand_in.odd[RECORDING] = [reply] * (3 if reply.status == 302 else 1)
    code, said = download("--player", "Ada")
    assert (code, held(out)) == (0, [1])
    assert "Match 2 (Ada against Bo" in said


def test_names_from_the_service_choose_no_path_and_steer_no_terminal(stand_in, download, out):
    stand_in.add_player(BO, "\x1b[2JBo")
    stand_in.add_match(5, [ADA, BO])
    stand_in.matches[6] = stand_in.matches[5] | {"id": "../../6"}
    stand_in.odd[RECORDING] = [Reply(200, zipped(**{"x/y.aoe2record": b"match"}))]
    code, said = download("--player", "11")
    assert (code, held(out)) == (0, [5]) and "\x1b" not in said
    assert one_recording(out).name == "AgeIIDE_Replay_5.aoe2record"


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_it_can_be_stopped_in_the_middle_of_a_file_and_takes_up(stand_in, download, out):
    stand_in.add_match(5, [ADA, BO])
    stand_in.odd[RECORDING] = [Reply(200, bytes(1000), sent=500, stalls=True)]
    command = [sys.executable, "-m", "initiative", "download", "--match", "5", "--out", out]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=_heeding) as child:
        assert stand_in.stalled.wait(120)
        child.send_signal(signal.SIGINT)
        assert "The same command takes up" in child.stderr.read()
    assert (child.returncode, held(out)) == (130, [])
    assert (download("--match", "5")[0], held(out)) == (0, [5])


def _heeding():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a job in the background starts by ignoring it


def ladder(stand_in, players):
    """Ratings fall evenly from 3,000 to 0, and a player's id is their rank."""
    stand_in.players.clear()
    for rank in range(1, players + 1):
        stand_in.add_player(rank, f"P{rank}", 3001 - rank * 3000 // players)


def test_players_are_drawn_from_the_range_with_few_calls_and_the_strong_sooner(stand_in):
    ladder(stand_in, 12_000)
    drawn = list(Service().draw_players(1400, 1449, Random(0)))
    assert sorted(drawn) == [p for p, (_, r) in stand_in.players.items() if 1400 <= r[3] <= 1449]
    assert len(stand_in.requests) < 15  # of 60 pages
    early = islice(Service().draw_players(1300, 2299, Random(0)), 300)
    bands = Counter((stand_in.players[profile][1][3] - 1300) // 500 for profile in early)
    assert bands[1] / bands[0] == pytest.approx(2.5, rel=0.3)  # the curve's areas about 1,800


def test_a_sample_is_spread_over_players_and_is_taken_up(stand_in, download, out):
    ladder(stand_in, 30)
    for rank in range(1, 31):
        for game in range(3):
            stand_in.add_match(100 * rank + game, [rank], kind=0 if game == 2 else 6)
    assert download("--rating", "1000-1500", "--count", "4")[0] == 0
    assert len({number // 100 for number in held(out)}) == 4
    assert download("--rating", "2000 – 2200", "--count", "1")[0] == 0
    assert download("--rating", "1000-1500", "--count", "7")[0] == 0
    assert len(held(out)) == len(stand_in.calls(RECORDING)) == 8
    calls = len(stand_in.requests)
    assert download("--rating", "1000-1500", "--count", "7")[0] == 0
    assert len(stand_in.requests) == calls

    code, said = download("--rating", "1000-1500", "--count", "50")
    assert code == 0 and "no more recordings" in said
    wanted = {100 * rank + game for rank in range(16, 21) for game in range(2)}  # ranked duels
    assert len(set(held(out)) - wanted) == 1 and wanted < set(held(out))


def test_a_sample_leaves_a_player_at_the_first_recording_that_has_expired(stand_in, download):
    for number in range(1, 9):
        stand_in.add_match(number, [ADA], views=[], days_ago=40 + number)
    assert download("--rating", "1400-1600", "--count", "3")[0] == 1
    assert len(stand_in.calls(RECORDING)) == 1


def test_the_services_ratings_stay_with_the_file(stand_in, download, out, tmp_path):
    for number, kind in ((1, 6), (2, 0)):
        game = build(seed=number, seconds=60, profiles=(BO, ADA), postgame=False)
        stand_in.add_match(number, [ADA, BO], kind=kind, content=game)
    download("--player", "Ada")
    moved = (out / "AgeIIDE_Replay_1.zip").rename(tmp_path / "final.zip")
    assert read_match(moved).pregame.ratings == (1300, 1500)
    assert read_match(moved.read_bytes()).pregame.ratings == (1300, 1500)
    assert read_match(out).pregame is None  # a lobby's ratings are those of another ladder
    assert zipfile.ZipFile(moved).namelist() == ["AgeIIDE_Replay_1.aoe2record"]


def test_a_stored_download_of_version_1_keeps_its_ratings():
    stored = ROOT / "tests/stored/download-1.zip"
    assert read_match(stored).pregame.ratings == (1300, 1500)
    assert one_recording(stored).receipt.sample == "1000-1600"


def test_the_desk_gets_a_match_by_its_link_once(stand_in):
    stand_in.add_match(5, [ADA, BO])
    assert names_a_match("aoe2de://1/5") and not names_a_match("games/5.zip")
    path = download_match("aoe2de://1/5")
    calls = len(stand_in.requests)
    assert (download_match("5"), len(stand_in.requests)) == (path, calls)
    with pytest.raises(InitiativeError, match=r"match 6: .* no recording with that id"):
        download_match("6")


@pytest.mark.parametrize(
    ("variable", "value", "problem"),
    [
        ("INITIATIVE_SERVICE", "127.0.0.1:1", "INITIATIVE_SERVICE must be a URL"),
        ("all_proxy", "gopher://127.0.0.1:1", "proxy cannot be used"),
    ],
)
def test_a_wrong_setting_gets_one_line(download, monkeypatch, variable, value, problem):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv(variable, value)
    assert problem in download("--match", "5")[1]


def test_an_empty_file_is_not_taken_for_the_match(stand_in, download, out):
    stand_in.add_match(1, [BO, ADA], content=b"game")
    out.mkdir()
    (path := out / "AgeIIDE_Replay_1.zip").touch()
    assert download("--player", "Ada")[0] == 0
    assert one_recording(path).read() == b"game"
