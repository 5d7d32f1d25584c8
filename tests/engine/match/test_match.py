import contextlib
import gc
import io
import itertools
import os
import subprocess
import sys
import weakref
import zipfile

import msgspec
import numpy as np
import pytest
from builder import build
from hypothesis import given
from hypothesis import strategies as st
from support import DATA, needs_data, recording, table

from initiative import Match, read_match
from initiative.adapters.events import Kind
from initiative.engine.features.table import feature_table, read_table
from initiative.engine.match.choice import scorer_for
from initiative.engine.match.timeline import HISTORY_POINTS
from initiative.engine.messages import Pregame
from initiative.engine.recordings.one import score
from initiative.errors import DamagedRecording
from initiative.models.file import SHIPPED
from initiative.models.scorer import LEAD

SHORT = build(seed=4, seconds=420, ticks_per_second=1)
REAL = "aoe2/duels/0313d19df07a7291.zip"


def fed(*chunks):
    match = Match()
    for chunk in chunks:
        match.feed(chunk)
    return match


def predictions(match):
    return list(match.timeline)


def cut(content, places):
    edges = [0, *sorted(places), len(content)]
    return [content[start:end] for start, end in itertools.pairwise(edges)]


def test_single_bytes_give_the_same_match():
    whole, bytewise = fed(SHORT), fed(*cut(SHORT, range(len(SHORT))))
    assert predictions(bytewise) == predictions(whole) != []
    assert bytewise.result == whole.result
    assert bytewise.timeline.history(10**9) == whole.timeline.history(10**9)


@given(st.lists(st.integers(0, len(SHORT)), max_size=30))
def test_any_prefix_in_any_chunks_gives_the_start_of_the_whole(places):
    start = predictions(fed(*cut(SHORT, places)[:-1]))
    assert start == predictions(fed(SHORT))[: len(start)]


@needs_data
def test_a_real_recording_in_random_chunks_and_single_bytes():
    content = recording(REAL)
    whole, match = fed(content), Match()
    places = [*np.random.default_rng(0).integers(len(content), size=3000), *range(900_000, 960_000)]
    seen, told = [], []
    for chunk in cut(content, places):
        match.feed(chunk)
        markers = match.timeline.markers(match.clock_ms)
        assert markers[: len(seen)] == seen
        moments = match.timeline.moments(match.clock_ms)
        assert moments[: len(told)] == told
        seen, told = markers, moments
    assert predictions(match) == predictions(whole)
    assert seen == whole.timeline.markers() != []
    assert told == whole.timeline.moments() != []
    assert match.timeline.standings() == whole.timeline.standings() != []
    assert match.cards == whole.cards


def test_one_prediction_per_action_and_snapshot_until_the_deciding_resignation():
    _, batch, _ = read_table(SHORT)
    kinds = batch.events["kind"]
    expected = np.count_nonzero(kinds[: np.argmax(kinds == Kind.RESIGN)] <= Kind.SNAPSHOT)
    assert [p.seq for p in predictions(fed(SHORT))] == list(range(expected))


@pytest.mark.parametrize(
    "name",
    [None, *(pytest.param(n, marks=needs_data) for n in (REAL, "aoe2/formats/team-3v3.zip"))],
)
def test_swapped_sides_negate_the_lead_exactly(name):
    content = recording(name) if name else SHORT
    straight, batch, _ = read_table(content)
    players = tuple(msgspec.structs.replace(p, side=1 - p.side) for p in straight.info.players)
    swapped = feature_table(msgspec.structs.replace(straight.info, players=players), batch)
    match = fed(content)
    lead = scorer_for(match.model, straight.info).score(swapped.rows)[:, LEAD]
    assert np.array_equal(0.5 - lead, match.timeline.win)
    assert swapped.result.winner == 1 - match.result.winner


@needs_data
@pytest.mark.parametrize("row", table("aoe2/duels.csv")[::8], ids=lambda row: row["file"])
def test_the_curve_is_fit_for_air(row):
    match = read_match(DATA / "aoe2" / "duels" / row["file"], ratings="off")
    win, made = match.timeline.win, predictions(match)
    assert match.result.winner == int(row["winner"]) - 1
    assert win[0] == pytest.approx(0.5, abs=0.005)
    assert 0.0099 < win.min() <= win.max() < 0.9901
    assert np.abs(np.diff(win)).max() < 0.08
    assert np.abs(np.diff(win))[np.diff(match.timeline.records["window"]) > 0].max() < 0.06
    explained = [0.5 + sum(msgspec.structs.astuple(p.why)) for p in made]
    assert explained == pytest.approx(win, abs=1e-12)


def test_views_hold_nothing_later_than_their_time():
    options = {"seed": 0, "seconds": 1800, "town_centres": False}
    content = build(**options)
    whole = fed(content).timeline
    for share in (0.3, 0.6, 0.9):
        part = fed(content[: int(len(content) * share)])
        then = part.timeline.prediction(len(part.timeline) - 1).game_ms - 1
        assert whole.history(then) == part.timeline.history(then)
        assert whole.standing(then) == part.timeline.standing(then)
        assert whole.activity(then) == part.timeline.activity(then)
    assert whole.activity(1000).origins == [[], []]


def test_history_is_bounded_and_spans_the_match():
    timeline = fed(build(seconds=6000, ticks_per_second=1)).timeline
    history, records = timeline.history(10**9), timeline.records
    assert HISTORY_POINTS / 2 < len(history.win) <= HISTORY_POINTS < len(timeline)
    assert [history.game_ms[0], history.game_ms[-1]] == records["game_ms"][[0, -1]].tolist()


def test_a_timeline_is_a_sequence_with_arrays():
    timeline = fed(SHORT).timeline
    made = list(timeline)
    assert (timeline[-1], timeline.prediction(-2), timeline[3:9:2]) == (*made[:-3:-1], made[3:9:2])
    assert timeline.game_ms.tolist() == [p.game_ms for p in made]
    assert timeline.why["army"].tolist() == [p.why.army for p in made]
    for beyond in (len(made), -len(made) - 1):
        with pytest.raises(IndexError):
            timeline[beyond]


def test_the_pregame_chance_redraws_the_curve_at_once_and_never_the_position():
    content, pregame = build(seconds=900, ticks_per_second=1), Pregame((0.8, 0.2), None, "typed")
    plain, late, early = fed(content), fed(content), Match()
    early.set_pregame(pregame)
    early.feed(content)
    late.set_pregame(pregame)
    assert predictions(late) == predictions(early) and late.cards == early.cards
    assert late.card(0).pregame == pregame and late.timeline[0].win[0] == pytest.approx(0.8, 0.01)
    for p, alone in zip(late.timeline, plain.timeline, strict=True):
        assert p.position == alone.win and late.timeline.prediction(p.seq, alone=True) == alone
        assert p.why.players > 0 or p.win[0] > 0.989
        assert sum(msgspec.structs.astuple(p.why)) == pytest.approx(p.win[0] - 0.5, abs=1e-12)
    history = late.timeline.history()
    assert late.timeline.history(alone=True) == plain.timeline.history() != history
    assert history.position == plain.timeline.history().win
    assert late.timeline.win == pytest.approx([p.win[0] for p in late.timeline], abs=1e-12)
    assert late.timeline.markers() == plain.timeline.markers()
    late.set_pregame(None)
    assert predictions(late) == predictions(plain) and late.card() == plain.card()


def test_bytes_a_zip_s_bytes_and_a_model_s_path_are_read():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("game.aoe2record", SHORT)
    assert predictions(score(SHORT)) == predictions(score(packed.getvalue())) != []
    assert score(SHORT, str(SHIPPED / "generic.model")).card().model == "generic"


def test_a_listener_hears_every_event_and_changes_no_prediction():
    content, kinds = build(seconds=60, cameras=True), []
    match = score(
        content, listener=lambda _, batch: kinds.extend(batch.events["kind"][: batch.size])
    )
    assert {Kind.CAMERA, Kind.END} <= set(kinds)
    assert predictions(match) == predictions(score(content))


def test_kept_rows_are_those_of_training():
    kept = []
    score(SHORT, keep_rows=lambda rows, timeline: kept.append(rows.copy()))
    assert np.array_equal(np.concatenate(kept), read_table(SHORT)[0].rows)


@needs_data
def test_the_ratings_after_the_result_are_read_and_change_nothing():
    content = recording("aoe2/duels/ae888967def6b6cb.zip")
    match = fed(content[:-20])
    before = match.result, predictions(match), match.ratings
    match.feed(content[-20:])
    assert before == (match.result, predictions(match), {})
    assert match.ratings == {1: 2801, 2: 2294}


def test_a_damaged_match_stays_failed_and_keeps_what_it_read():
    match = fed(build(seconds=100, winner=None, postgame=False))
    before = predictions(match)
    for chunk in (b"\xee" * 8000, b""):
        with pytest.raises(DamagedRecording):
            match.feed(chunk)
    assert predictions(match) == before != []


def test_the_kernels_give_the_same_as_plain_python(tmp_path):
    path = tmp_path / "short.aoe2record"
    path.write_bytes(build(seed=4, seconds=240, ticks_per_second=1))
    code = "import sys, initiative; print(*initiative.read_match(sys.argv[1]).timeline.win)"
    plain = subprocess.run(
        [sys.executable, "-W", "error", "-c", code, path],
        env={**os.environ, "NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert plain.stderr == ""
    assert np.array(plain.stdout.split(), float) == pytest.approx(
        read_match(path).timeline.win, abs=1e-4
    )


@pytest.mark.parametrize(
    "content", [SHORT, SHORT[:-3000] + b"\xee" * 8000], ids=["whole", "damaged"]
)
def test_a_match_is_freed_at_once_without_a_garbage_collection(content):
    """Its arrays take megabytes, but count too little to bring on a collection."""
    fed(SHORT)
    gc.disable()
    try:
        match = Match()
        with contextlib.suppress(DamagedRecording):
            match.feed(content)
        held = [weakref.ref(match), weakref.ref(match.decoder)]
        del match
        assert [reference() for reference in held] == [None, None]
    finally:
        gc.enable()
