"""Real replays whose lobbies are not a plain duel's."""

import numpy as np
import pytest
from support import DATA, needs_data, recording, run

from initiative.adapters.events import Capability, Kind
from initiative.adapters.games import decode_whole

pytestmark = needs_data


def decoded(name):
    decoder, batch = decode_whole(recording(f"{name}.SC2Replay"))
    return decoder, batch.events


@pytest.mark.parametrize(
    ("name", "winners", "losers"),
    [
        ("archon", [("P3 + P4", "Zerg")], [("P1 + P2", "Terran")]),
        ("allies-against-ai", [("P1", "Terran"), ("P2", "Protoss")], [("A.I. 3 (Easy)", "Zerg")]),
        ("duel-with-gap", [("A.I. 7 (Easy)", "Terran")], [("P1", "Zerg")]),
    ],
)
def test_the_sides_and_the_winner(name, winners, losers):
    decoder, events = decoded(f"field/{name}")
    players = decoder.info.players
    won = next(player.side for player in players if player.number == events[-1]["player"])
    sides = [
        [(p.name.replace("_", ""), p.faction) for p in players if p.side == side]
        for side in (won, 1 - won)
    ]
    assert sides == [winners, losers]
    assert Capability.SNAPSHOTS in decoder.info.capabilities


def test_a_shared_army_has_the_commands_of_both_and_stays_until_both_have_left():
    decoder, events = decoded("field/archon")
    resigned = events[events["kind"] == Kind.RESIGN][["game_ms", "player"]]
    assert resigned.tolist() == [(17_171 * 1000 // 16, 1)]  # the partner left at loop 17,058
    actions = np.bincount(events[events["kind"] <= Kind.OTHER]["player"])
    assert actions[1] >= 212 + 117  # the plain commands of each partner
    assert actions[2] >= 296 + 95
    assert decoder.info.irregular == ("Archon mode",)


def test_a_co_op_mission_has_no_sides():
    info = decoded("field/co-op")[0].info
    assert info.unsupported == "it is a co-op mission, which has no two sides"
    assert {player.side for player in info.players} == {None}


def test_a_building_that_morphs_is_told_when_it_was_ordered():
    decoder, events = decoded("sc2/tournament/0a4a10e8697f6cf7")

    def seconds(kind):
        made = events[events["kind"] == kind]
        return next(e["game_ms"] for e in made if decoder.name_of(kind, e["item"]) == "Lair") / 1400

    assert int(seconds(Kind.PLACED)) == 3 * 60 + 22
    assert seconds(Kind.PLACED) == pytest.approx(seconds(Kind.BUILD), abs=1)


def test_a_map_has_one_id_in_every_language_and_revision():
    names = ("0dbcf3825453f6cf", "f4bf80de9d0d4542", "8bc299d4f52a1c2a", "20323bcc1d85c6ee")
    infos = [decoded(f"sc2/ladder/{name}")[0].info for name in names]
    titles = ["Akropol ER", "Acropolis LE", "Ptak Gromu ER", "Thunderbird LE"]
    assert [info.map for info in infos] == titles
    assert infos[0].map_id == infos[1].map_id != infos[2].map_id == infos[3].map_id


def test_a_review_has_one_row_for_a_map_in_two_languages(tmp_path):
    names = ("8bc299d4f52a1c2a", "20323bcc1d85c6ee", "5bc340036c431b9e")
    files = [DATA / f"sc2/ladder/{name}.SC2Replay" for name in names]
    done = run("review", *files, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    page = (tmp_path / "by-map.csv").read_text("utf-8")
    assert "Thunderbird LE" in page
    assert "Ptak Gromu" not in page
