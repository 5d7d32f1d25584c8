"""Small sequences whose variables are worked out from the definitions."""

import json
import os
import time

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DATA, needs_data, run

from initiative.adapters.events import Capability, Category, Kind, MatchInfo, Player
from initiative.adapters.rows import Row, batch_of
from initiative.adapters.sources import find_recordings, one_recording
from initiative.engine.reports.folder import Folder
from initiative.engine.reports.output import Writer
from initiative.engine.skill.profile import read_profile
from initiative.engine.skill.state import SkillState
from initiative.engine.skill.variables import VARIABLES
from initiative.engine.studies.league import ladder as skill_ladder
from initiative.engine.studies.league.table import read_table
from initiative.errors import Withheld

INFO = MatchInfo(
    game="test",
    id="test",
    version="1",
    map="Flat",
    map_size=(200, 200),
    players=(Player(number=1, side=0, name="A"), Player(number=2, side=1, name="B")),
    clock_rate=1.0,
    capabilities=frozenset(Capability),
)


def look(ms, x, y=100):
    return Row(ms, Kind.CAMERA, player=1, x=x, y=y)


def do(ms, kind=Kind.OTHER, **fields):
    return Row(ms, kind, player=1, **fields)


def variables(*rows, player=1, **changes):
    """The variables of a match that lasts one game minute."""
    state = SkillState(msgspec.structs.replace(INFO, **changes))
    state.update(batch_of([*rows, Row(60_000, Kind.END)]))
    return state.read()[player]


def cycles(*rows, **changes):
    found = variables(*rows, **changes)
    names = "NumberOfPACs", "ActionsInPAC", "ActionLatency", "GapBetweenPACs"
    return tuple(map(found.get, names))


def test_two_cycles_with_an_idle_fixation_between_them():
    rows = look(0, 10), do(400), do(900), look(1000, 50), look(1700, 90), do(1900)
    assert cycles(*rows) == (2, 1.5, 300, 700)


def test_a_fixation_needs_twenty_timestamps():
    assert cycles(look(0, 10), do(5), look(223, 50)) == (1, 1, 5, None)
    assert cycles(look(0, 10), do(5), look(222, 50)) == (0, None, None, None)


def test_times_are_real_time():
    """On Faster, twenty timestamps are five loops, which can round to 312 game ms."""
    assert cycles(look(0, 10), do(140), look(312, 50), clock_rate=1.4)[:3] == pytest.approx(
        (1.4, 1, 100)
    )
    assert cycles(look(0, 10), do(140), look(250, 50), clock_rate=1.4)[0] == 0


def test_dispersion_is_the_x_range_plus_the_y_range():
    start = look(0, 10, 100), do(100), look(500, 14, 100)
    assert cycles(*start, look(600, 12, 102), do(700)) == (1, 2, 100, None)
    assert cycles(*start, look(600, 12, 102.5), do(700)) == (2, 1, 100, 0)


def test_a_failed_window_drops_only_its_first_position():
    """The fixation starts at 100 ms, and the action before it belongs to no cycle."""
    assert cycles(look(0, 10), do(50), look(100, 15), look(200, 20), do(250)) == (1, 1, 150, None)


def test_the_position_that_breaks_a_fixation_starts_the_next_search():
    assert cycles(look(0, 10), look(500, 15), look(1000, 17), do(1010)) == (1, 1, 10, None)


def test_selecting_by_hotkey_counts_for_apm_but_not_in_a_cycle():
    recall, assign = do(10, Kind.HOTKEY_SELECT, item=3), do(30, Kind.HOTKEY_ASSIGN, item=4)
    found = variables(look(0, 10), recall, do(20, Kind.SELECT), assign, assign)
    assert (found["APM"], found["ActionsInPAC"], found["ActionLatency"]) == (4, 3, 20)
    assert (found["SelectByHotkeys"], found["AssignToHotkeys"], found["UniqueHotkeys"]) == (1, 2, 1)


@pytest.mark.parametrize(("east", "south"), [(20, 0), (-20, 0), (0, 6), (0, -15.5)])
def test_off_screen_bounds(east, south):
    def aim(kind, reach):
        return do(10, kind, x=100 + east * reach, y=100 + south * reach)

    kinds = Kind.ATTACK, Kind.MOVE, Kind.ORDER, Kind.ABILITY
    found = variables(look(0, 100), *(aim(kind, reach) for kind in kinds for reach in (1, 1.01)))
    assert (found["MinimapAttacks"], found["MinimapRightClicks"]) == (1, 2)


def test_map_explored_counts_cells_with_a_fixation():
    rows = look(0, 1), look(1000, 23), look(2000, 150), look(2100, 35), look(3000, 2)
    assert variables(*rows)["TotalMapExplored"] == 2


def test_production_and_complex_abilities():
    found = variables(
        do(1, Kind.TRAIN, category=Category.WORKER, item=7, amount=5),
        do(2, Kind.TRAIN, category=Category.WORKER, item=7, amount=1),
        do(3, Kind.TRAIN, category=Category.COMPLEX, item=8, amount=2),
        do(4, Kind.BUILD, item=9, amount=1),
        do(5, Kind.ABILITY, category=Category.COMPLEX),
        do(6, Kind.ABILITY),
    )
    names = "WorkersMade", "UniqueUnitsMade", "ComplexUnitsMade", "ComplexAbilitiesUsed"
    assert [found[name] for name in names] == [6, 2, 2, 1]


def test_a_player_is_measured_until_leaving():
    assert variables(do(1), do(30_000, Kind.RESIGN), do(40_000))["APM"] == 2


def test_what_a_recording_lacks_is_absent():
    assert variables(look(0, 1), do(1), player=2, capabilities=frozenset()) == {"APM": 0}


def by_definition(moves):
    """The dispersion method, word for word, on the camera's position at every millisecond."""
    track, actions = [], []
    for wait, x, acts in moves:
        actions += [len(track)] * acts
        track += [x] * wait
    found, start = [], 0
    while start + 223 <= len(track):
        low, high = min(track[start : start + 223]), max(track[start : start + 223])
        stop = start + 223
        if high - low > 6:
            start += 1
            continue
        while stop < len(track) and max(high, track[stop]) - min(low, track[stop]) <= 6:
            low, high, stop = min(low, track[stop]), max(high, track[stop]), stop + 1
        if inside := [ms for ms in actions if start <= ms < stop]:
            found.append((len(inside), inside[0] - start))
        start = stop
    return found


@given(st.lists(st.tuples(st.integers(20, 260), st.integers(0, 14), st.booleans()), min_size=15))
def test_the_fold_equals_the_definition_however_it_is_fed_and_read(moves):
    state, now = SkillState(INFO), 0
    for wait, x, acts in moves:
        state.update(batch_of([look(now, x), *[do(now)] * acts]))
        state.read()
        now += wait
    state.update(batch_of([Row(now, Kind.END)]))
    found, expected = state.read()[1], by_definition(moves)
    assert found["NumberOfPACs"] * now / 60_000 == pytest.approx(len(expected))
    if expected:
        means = [sum(column) / len(expected) for column in zip(*expected, strict=True)]
        assert [found["ActionsInPAC"], found["ActionLatency"]] == pytest.approx(means)


def running(path, *opponents, **header):
    """A match without a result that player 1's own game is writing."""
    players = [{"number": n, "name": "A", "human": h} for n, h in enumerate([True, *opponents], 1)]
    match = {"type": "match", "format": 1, "game": "test", "map_size": [9, 9], "recorder": 1}
    move = {"type": "move", "game_ms": 30_000, "player": 1}
    path.write_text(f"{json.dumps(match | {'players': players} | header)}\n{json.dumps(move)}\n")
    return one_recording(path)


@pytest.mark.parametrize("opponents", [[True], [True, True], [False, True]])
def test_a_players_own_running_match_is_withheld(tmp_path, opponents):
    recording = running(tmp_path / "own.jsonl", *opponents)
    os.utime(recording.path, (time.time() - 3600,) * 2)
    with pytest.raises(Withheld):
        read_profile(recording)
    assert read_profile(recording, spectating=True).players[0].variables["APM"].value == 2


@pytest.mark.parametrize("opponents", [[False], [False, False]])
def test_a_running_match_against_only_computers_is_shown(tmp_path, opponents):
    profile = read_profile(running(tmp_path / "own.jsonl", *opponents))
    assert profile.players[0].variables["APM"].value == 2


@needs_data
def test_aoe2_has_cycles_for_the_recording_player_only_and_no_league():
    done = run("skill", DATA / "aoe2/duels/0199c26699065d4f.zip", "--json")
    recorder, other = json.loads(done.stdout)["players"]
    assert list(other["variables"]) == ["APM", "WorkersMade", "UniqueUnitsMade"]
    assert recorder["variables"]["ActionLatency"]["unit"] == "ms"
    assert recorder["variables"]["APM"]["percentile"] is recorder["league"] is None


@needs_data
def test_the_command_prints_every_variable_a_league_and_the_caveat():
    text = run("skill", DATA / "sc2/ladder/01ea6eb43d4e2ca3.SC2Replay").stdout
    assert all(text.count(variable.label) == 2 for variable in VARIABLES)
    assert text.count("Resembles") == 2
    assert "first years" in text


@needs_data
def test_ladder_replays_are_within_a_factor_of_two_of_the_table(tmp_path):
    table = read_table(DATA / "published/SkillCraft1_Dataset.csv")
    ladder = skill_ladder.gather(map(read_profile, find_recordings([DATA / "sc2/ladder"])[::6]))
    for label, _, _, ratio, _, _, trend, ours in skill_ladder.comparison(table, ladder.table):
        assert 0.5 < ratio < 2 or label.startswith("Complex")  # too rare for 50 replays
        assert trend * ours > 0 or abs(trend) < 0.3
    folder = Folder(tmp_path, "ladder study", Writer())
    assert skill_ladder.write_page(folder, table, ladder).stat().st_size
