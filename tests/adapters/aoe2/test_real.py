"""Every real Age of Empires II recording, against the tables that come with them."""

import numpy as np
import pytest
from aoe2_files import ACTION, ROWS, bytewise, decode, header_of, random_chunks, real, scored, walk
from support import DATA, needs_data, recording

from initiative.adapters.aoe2.layouts import MOVE, ORDER
from initiative.adapters.events import Capability, Kind
from initiative.adapters.sources import one_recording
from initiative.engine.recordings.contents import describe
from initiative.errors import UnsupportedMatch

pytestmark = needs_data

CHAPTERS = ["formats/chapters-save-13.08", "formats/duel-with-chapter-save-66.3"]


@pytest.mark.parametrize("name", ROWS)
def test_inspect_agrees_with_the_table(name):
    row, facts = ROWS[name], describe(one_recording(DATA / "aoe2" / f"{name}.zip"))
    for column in ("clock_ms", "action_records", "moves", "orders", "queues", "snapshots"):
        assert facts[column] == int(row[column]), column
    assert facts["resigned"] == [int(number) for number in row["resigned"].split()]
    assert f"save {float(row['save'])}" in facts["version"]
    assert len(facts["players"]) == int(row["players"] or len(facts["players"]))
    assert facts["malformed_actions"] == facts["start_ms"] == 0
    assert not facts["caveats"]
    for centre in row["town_centres"].split():
        number, place = centre.split(":")
        assert facts["players"][int(number) - 1]["origin"] == tuple(map(float, place.split("/")))
    if "winner" in row:
        assert [player["side"] for player in facts["players"]] == [0, 1]
        assert facts["winner"] == int(row["winner"]) - 1
        assert not facts["irregular"]


@pytest.mark.parametrize("name", [name for name in ROWS if name.startswith("duels/")])
def test_every_move_order_and_queue_of_a_duel_becomes_an_event(name):
    row, decoded = ROWS[name], decode(real(name))
    counts = [len(decoded.of(kind)) for kind in (Kind.MOVE, Kind.ORDER, Kind.TRAIN, Kind.SNAPSHOT)]
    assert counts == [int(row[column]) for column in ("moves", "orders", "queues", "snapshots")]
    assert decoded.of(Kind.MOVE, Kind.ORDER, Kind.TRAIN)["player"].min() > 0
    assert np.isnan(decoded.of(Kind.MOVE)["x"]).mean() < 0.01


@pytest.mark.parametrize("save", ["13.07", "26.18", "50.7", "68.0"])
def test_a_repeated_selection_is_that_of_the_players_last_move_or_order(save):
    data, sized = real(save), float(save) > 37
    selected, expected = {}, []
    for operation, record in walk(data):
        if operation == ACTION and record[8] in (MOVE, ORDER):
            count = record[8 + (16 if sized else 8)]
            if count != 255:
                ids = np.frombuffer(record[-4 - 4 * count : -4], "<i4").tolist()
                selected[record[9]] = [subject for subject in ids if subject >= 0]
            expected.append(selected.get(record[9], []))
    decoded = decode(data)
    directing = np.isin(decoded.events["kind"], (Kind.MOVE, Kind.ORDER))
    assert [decoded.subjects[index] for index in directing.nonzero()[0]] == expected


@pytest.mark.parametrize("name", ["12.97", "68.0", "formats/hd-5.8-team", *CHAPTERS])
def test_random_chunks_give_the_same_events(name):
    whole = decode(real(name), cameras=True)
    for seed in range(2):
        pieces = decode(*random_chunks(real(name), seed), cameras=True)
        assert pieces.story == whole.story
        assert pieces.decoder.facts() == whole.decoder.facts()


def test_single_bytes_give_the_same_events():
    data = real("formats/duel-six-seconds")
    whole, pieces = decode(data), decode(*bytewise(data))
    assert pieces.story == whole.story
    assert pieces.decoder.info == whole.decoder.info
    assert whole.events["kind"][-1] == Kind.END


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_whose_offset_is_not_written_yet(name):
    data = real(name)
    chapters = [record for operation, record in walk(data) if operation is None and record[0] != 6]
    assert chapters
    unwritten = data[:4] + bytes(4) + data[8:]
    for chapter in chapters:
        unwritten = unwritten.replace(chapter, bytes(8) + chapter[8:])
    decoded = decode(unwritten)
    assert decoded.decoder.error is None
    assert decoded.story == decode(data).story


@pytest.mark.parametrize("who", ["player", "spectator"])
def test_a_mid_game_capture_gives_the_start_of_the_finished_file(who):
    early, final = (
        recording(f"aoe2/live/{who}-{when}.aoe2record") for when in ("mid-game", "finished")
    )
    start, whole = scored(early, finish=False).timeline, scored(final).timeline
    assert 0 < len(start) < len(whole)
    assert start.win.tolist() == whole.win[: len(start)].tolist()
    assert decode(early).decoder.first_person == (who == "player")


def test_player_and_spectator_record_the_same_match():
    player, spectator = (
        decode(recording(f"aoe2/live/{who}-finished.aoe2record")) for who in ("player", "spectator")
    )
    assert player.decoder.info == spectator.decoder.info


def test_every_match_has_its_own_id():
    assert len({header_of(real(name)).info.id for name in ROWS}) == len(ROWS)


@pytest.mark.parametrize(
    ("name", "sides", "winner"),
    [
        ("team-2v2", [0, 1, 0, 1], 1),
        ("team-2v2-save-13.34", [0, 1, 0, 1], 0),
        ("team-3v3", [0, 1] * 3, 0),
        ("team-4v4-non-unicode-chat", [0, 1] * 4, 0),
        ("team-4v4-save-67.2", [0, 1] * 4, 0),
        ("spectated-eight-players", [0, 1] * 4, None),
        ("hd-5.8-team", [0, 1] * 3, None),  # one of the losers never resigns
        ("against-ai", [0, 1], 1),
        ("co-op-against-ai", [0, 1], 1),
        ("duel-without-resignation", [0, 1], None),
        ("conquerors-1.0c-duel", [0, 1], 0),
        ("hd-4.6-duel", [0, 1], 0),
        ("userpatch-1.4-duel", [0, 1], 0),
        ("userpatch-1.5-duel", [0, 1], 1),
    ],
)
def test_sides_and_results(name, sides, winner):
    match = scored(real(f"formats/{name}"))
    assert [player.side for player in match.info.players] == sides
    assert match.result.winner == winner
    assert len(match.timeline) > 0
    has_snapshots = ROWS[f"formats/{name}"]["edition"] == "DE"
    assert (Capability.SNAPSHOTS in match.model.card.needs) == has_snapshots


def test_co_op_partners_are_one_player_who_resigns_when_both_have():
    decoded = decode(real("formats/co-op-against-ai"))
    assert [player.human for player in decoded.decoder.info.players] == [True, False]
    assert decoded.of(Kind.RESIGN)["player"].tolist() == [1]
    assert set(decoded.of(Kind.TRAIN)["player"].tolist()) == {1, 2}


def test_one_player_is_unsupported():
    with pytest.raises(UnsupportedMatch, match="only one player"):
        scored(real("formats/one-player"))


@pytest.mark.parametrize(
    ("name", "reasons"),
    [
        ("against-ai", {"AI"}),
        ("against-ai-unusual-header", {"AI", "high resources"}),
        ("scenario-with-triggers", {"AI", "high resources", "scenario"}),
    ],
)
def test_irregular_games_say_why(name, reasons):
    assert set(decode(real(f"formats/{name}")).decoder.info.irregular) == reasons


def test_settings_of_the_newest_save():
    info = decode(real("68.0")).decoder.info
    assert (info.map, info.map_size, info.clock_rate) == ("Arabia", (120, 120), 1.69)
    assert info.version == "DE, save 68.0, build 180059"
    assert info.played_at == 1787142935


def test_a_date_that_only_the_end_of_the_lobby_has():
    assert header_of(real("duels/020c9213f3429acd")).info.played_at == 1695047135


def test_the_recorder_is_whoever_has_the_camera():
    names = ("team-2v2", "duel-without-resignation", "spectated-eight-players")
    assert [decode(real(f"formats/{name}")).decoder.recorder for name in names] == [3, 2, None]


def test_a_custom_map_is_named_after_its_file():
    assert decode(real("formats/team-2v2-save-13.34")).decoder.info.map == "ES_Graveyards"


def test_a_header_whose_length_is_not_written_yet():
    data = real("formats/userpatch-1.5-duel")
    assert decode(*random_chunks(bytes(4) + data[4:], 1)).story == decode(data).story
