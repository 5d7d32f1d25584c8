"""What a video's viewers are told, and the files beside it. No browser is needed."""

import re
import time
from fractions import Fraction
from itertools import pairwise

import pytest
from builder import build

from initiative.adapters.games import SIMULATED
from initiative.adapters.sources import find_recordings
from initiative.engine import messages as m
from initiative.engine.broadcast import commands as c
from initiative.engine.broadcast.scene import AiredGames, Caption, Scene
from initiative.engine.video import planning, sidecars
from initiative.engine.video.airing import Airing, Cue, load_games
from initiative.engine.video.clock_map import ClockMap, Game, Row, at_own_speed
from initiative.engine.video.encoding import PRORES
from initiative.errors import InitiativeError, Withheld

FPS = Fraction(60)


def load(*paths, spectating=False):
    return load_games(find_recordings(paths), None, spectating, "auto")


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    """Three short games, of which side 0 wins the first and the last."""
    folder = tmp_path_factory.mktemp("pack")
    for game, winner in enumerate((0, 1, 0), 1):
        (folder / f"{game}.aoe2record").write_bytes(build(seed=game, seconds=90, winner=winner))
    return load(folder)[0]


@pytest.fixture(scope="module")
def simulated():
    return load(SIMULATED)[0]


def steps_of(games, rows, *commands, fps=FPS):
    clock = ClockMap([Row(*row) for row in rows])
    return list(Airing(games, commands).steps(clock, fps, clock.end_ms * fps // 1000)), clock


def told(steps, kind):
    return [(step, one) for step in steps for one in step.messages if isinstance(one, kind)]


def test_nothing_is_told_before_the_picture_reaches_it_and_cuts_are_exact(pack):
    end = pack[0].match.clock_ms
    rows = [
        (0,),
        (1010, 0, 1),
        (3000, 3400, 1),
        (4000, 3400, 1),  # a pause
        (6000, 60_000, 1),  # fast-forward
        (7000, 30_000, 1),  # a rewind that can be seen
        (7001,),  # a cutaway
        (8010, end - 2000, 1),
        (9000, end - 1, 1),
        (10_000, end - 1, 1),  # a pause just short of the end
        (10_001, end, 1),
        (11_010, end, 1),
        (11_010, 40_000, 1),  # a replay
        (12_000, 41_700, 1),
    ]
    steps, clock = steps_of(pack, rows)
    assert [step.frame for step in steps if step.cut] == [0, 61, 421, 481, 661]
    shown = [(step.frame, scene.visible) for step, scene in told(steps, Scene)]
    changes = [now for before, now in pairwise([(0, True), *shown]) if now[1] != before[1]]
    assert changes == [(0, False), (61, True), (421, False), (481, True)]
    predictions = told(steps[1:], m.Prediction)
    assert len(predictions) > 50
    for step, prediction in predictions:
        assert 0 <= clock.at(step.video_ms).game_ms - prediction.game_ms < 10_000
    assert [step.frame for step, _ in told(steps[1:], m.Result)] == [602]
    assert not told(steps[:1], m.Result)


def test_the_score_counts_each_earlier_game_even_if_its_end_was_cut(pack):
    end = pack[2].match.clock_ms
    rows = [(0, 0, 1), (1000, 0, 3), (2000, 0, 2), (3000, end - 1000, 3), (4000, end, 3), (5000,)]
    steps, _ = steps_of(pack, rows, c.Set(best_of=7), c.Set(score=(1, 0)))

    def latest(kind, video_ms):
        return [one for step, one in told(steps, kind) if step.video_ms <= video_ms][-1]

    times = (0, 1000, 2000, 3900, 4100)
    assert [latest(Scene, ms).score for ms in times] == [(1, 0), (2, 1), (2, 0), (2, 1), (3, 1)]
    assert [len(latest(AiredGames, ms).games) for ms in times] == [0, 2, 1, 2, 3]
    assert latest(AiredGames, 4100).match_point == (True, False)


def test_a_pack_skips_bad_files_and_copies_and_a_running_match_is_withheld(tmp_path):
    (tmp_path / "1.aoe2record").write_bytes(b"junk" * 100)
    for name in "23":
        (tmp_path / f"{name}.aoe2record").write_bytes(build(seconds=30))
    games, errors = load(tmp_path)
    assert len(games) == len(errors) == 1 and "1.aoe2record" in str(errors[0])
    with pytest.raises(InitiativeError, match=r"1\.aoe2record"):
        load(tmp_path / "1.aoe2record")

    own = build(seconds=30, cameras=True, winner=None, postgame=False, played_at=int(time.time()))
    (tmp_path / "4.aoe2record").write_bytes(own)
    with pytest.raises(Withheld):
        load(tmp_path)
    assert load(tmp_path / "4.aoe2record", spectating=True)[0]


def test_captions_chapters_and_markers_are_at_the_videos_times(simulated):
    (game,) = simulated
    match, fps = game.match, Fraction(2)
    clock = at_own_speed([Game.of(match)], start_ms=30_000)
    red = match.card().sides[1].players[0].name
    airing = Airing(simulated, [c.Rename(red, "<b>Bo|")])
    steps = list(airing.steps(clock, fps, clock.end_ms * fps // 1000))
    up = [(step.video_ms, caption.text) for step, caption in told(steps, Caption) if caption.text]
    assert len(up) > 5 and [(cue.since_ms, cue.text) for cue in airing.cues] == up
    assert all(a.since_ms < a.until_ms <= b.since_ms for a, b in pairwise(airing.cues))

    lines = sidecars.chapters([match], clock, clock.end_ms).splitlines()
    assert lines[:2] == ["00:00 Introduction", "00:30 Opening on Arabia"]
    feudal = next(one for one in match.timeline.markers() if one.label == "Feudal Age")
    minutes, seconds = divmod(int(30 + feudal.game_ms / 1000 / match.info.clock_rate), 60)
    assert f"{minutes:02}:{seconds:02} Feudal Age" in lines
    starts = [60 * int(line[:2]) + int(line[3:5]) for line in lines]
    assert all(later - earlier >= 10 for earlier, later in pairwise(starts))
    assert not re.search("Red|Blue|won|resign", "".join(lines))

    edl = sidecars.markers([match], airing.names, clock, Fraction(30), 40_000)
    swings = [one for one in match.timeline.markers() if one.kind == "swing"]
    assert edl.count("ResolveColorYellow") == len(swings) > 0 and "ResolveColorRed" in edl
    minutes, seconds = divmod(int(30 + swings[0].since_ms / 1000 / match.info.clock_rate), 60)
    assert f" 01:{minutes:02}:{seconds:02}:" in edl and "<b>Bo/" in edl and "Bo|" not in edl
    gainers = [match.card().sides[one.side].players[0].name for one in swings]
    assert re.findall(r"Swing \+\d+ for (.*?):", edl.replace("<b>Bo/", red)) == gainers
    assert "|M:" not in sidecars.markers([match], {}, clock, Fraction(30), 900)  # all intro


def test_a_packs_chapters_number_no_game_and_name_no_map(simulated):
    matches = [simulated[0].match] * 2
    clock = at_own_speed([Game.of(match) for match in matches])
    lines = sidecars.chapters(matches, clock, clock.end_ms).splitlines()
    assert len(lines) >= 3 and lines[0] == "00:00 Opening"
    assert not any(re.search(r"\d|Arabia|Game", line[6:]) for line in lines)


def test_a_name_is_no_markup_in_the_subtitles():
    cues = [Cue(3_599_999, 3_601_005, r"<i>{\an8}Bo --> won")]
    assert sidecars.subtitles(cues) == "1\n00:59:59,999 --> 01:00:01,005\n‹i›(/an8)Bo --› won\n\n"


def test_the_frames_that_size_a_video_have_its_share_of_swings(simulated):
    clock = at_own_speed([Game.of(simulated[0].match)])
    job = planning.Job(simulated, [], clock, PRORES, None, (640, 360), FPS, clock.end_ms, "")
    sampled = sum(
        share
        for messages, share in planning._stills(job)
        if any(isinstance(one, Caption) and one.kind == "swing" for one in messages)
    )
    airing, frames = Airing(simulated, []), clock.end_ms * 4 // 1000
    shown = sum(airing.caption.kind == "swing" for _ in airing.steps(clock, Fraction(4), frames))
    assert sampled == pytest.approx(shown / frames, rel=0.15) and shown
