"""The ladder look-up, against a stand-in on loopback. No test reaches the real service."""

import socket

import pytest
from msgspec.structs import replace
from seasons import entry
from service import SUCCESS, Reply, service  # noqa: F401

from initiative.adapters import web
from initiative.adapters.aoe2 import ladder
from initiative.engine.players.pregame import enter_match, find_pregame

CALL = "getPersonalStat"


@pytest.fixture(autouse=True)
def stand_in(service):  # noqa: F811
    service.add_player(11, "Ada", 2365, _4=1200, _13=900)
    service.add_player(22, "Bo", 2000, _4=1100, _13=1300)
    return service


def reply(*rows, groups=((1, 11), (2, 22))):
    """Rows are a group, a leaderboard and a rating. A group is its id and its members' ids."""
    return {
        "result": SUCCESS,
        "statGroups": [
            {"id": group, "members": [{"profile_id": m} for m in members]}
            for group, *members in groups
        ],
        "leaderboardStats": [
            {"statgroup_id": group, "leaderboard_id": board, "rating": rating}
            for group, board, rating in rows
        ],
    }


def duel(day=1, **more):
    match = entry(day, "11", "22", game="aoe2", rating_scale=365, **more)
    players = tuple(replace(p, name=("Ada", "Bo")[p.side]) for p in match.info.players)
    return replace(match, info=replace(match.info, players=players))


def test_it_sends_the_ids_alone_asks_once_and_reads_the_matchs_own_ladder(stand_in):
    info = duel().info
    stranger = replace(info.players[0], number=3, profile="a name")
    assert ladder.look_up(info) == {1: 2365, 2: 2000}
    assert ladder.look_up(replace(info, players=(*info.players, stranger))) == {1: 1200, 2: 1100}
    assert ladder.look_up(replace(info, mode="Empire Wars")) == {1: 900, 2: 1300}
    assert ladder.look_up(replace(info, mode="Death Match")) == {}
    (request,) = stand_in.requests
    assert request.query == {"title": "age2", "profile_ids": "[11,22]"}
    assert set(request.headers) == {"accept", "accept-encoding", "connection", "host", "user-agent"}


def test_the_ladder_is_asked_only_when_on_and_when_nothing_better_is_known(stand_in):
    assert find_pregame(duel()).pregame is None
    assert find_pregame(duel(), "off", ladder=True).pregame is None
    assert find_pregame(duel(), "60%", ladder=True).pregame.source == "typed"
    assert find_pregame(duel(ratings=(900, 800)), ladder=True).pregame.source == "recording"
    assert find_pregame(duel(simulated=True), ladder=True).pregame is None
    assert find_pregame(entry(1, "11", "22"), ladder=True)[:2] == (None, "")
    assert not stand_in.requests
    enter_match(duel(0))
    pregame, note, _ = find_pregame(duel(), ladder=True)
    assert (pregame.source, pregame.ratings, note) == ("ladder", (2365, 2000), "")
    assert pregame.win[0] == pytest.approx(10 / 11)


@pytest.mark.parametrize(
    ("status", "body", "note"),
    [
        (503, b"", "The ladder answered with error 503."),
        (200, b"", "The ladder sent a reply that cannot be read."),
        (200, b"<html>Please sign in", "The ladder sent a reply that cannot be read."),
        (200, [], "The ladder sent a reply that cannot be read."),
        (200, b" " * (17 << 20) + b"{}", "The ladder sent more than the limit of 16 MB."),
        (200, {"result": {"code": 9}}, "The ladder refused the request, with code 9."),
        (200, reply(groups=()), "The ladder has no rating for Ada and Bo."),
        (200, reply((1, 3, 2000), (2, 4, 1500)), "The ladder has no rating for Bo."),
        (200, reply((1, 3, -1), (2, 3, None)), "The ladder has no rating for Ada and Bo."),
        (200, reply((1, 3, 900), (3, 3, 900), groups=((1, 11), (3, 22, 11))),
         "The ladder has no rating for Bo."),
    ],
    ids=lambda value: str(value)[:12],
)  # fmt: skip
def test_a_bad_reply_falls_back_on_the_book_and_says_why(stand_in, status, body, note):
    stand_in.odd[CALL] = [Reply(status, body)]
    enter_match(duel(0))
    found = find_pregame(duel(), ladder=True)
    assert (found.pregame.source, found.note) == ("book", note)


def test_it_waits_as_long_as_the_wiki_asks_and_no_longer(stand_in, monkeypatch):
    assert web.SILENCE_S >= 30
    stand_in.odd[CALL] = [Reply(200, reply(), sent=1, stalls=True)]
    monkeypatch.setattr(web, "SILENCE_S", 0.2)
    assert find_pregame(duel(), ladder=True).note == "The ladder did not answer within 0.2 seconds."


def test_a_failure_is_tried_again_only_after_a_while(stand_in):
    stand_in.odd[CALL] = [Reply(500)]
    assert find_pregame(duel(), ladder=True).note
    assert find_pregame(duel(), ladder=True).note and len(stand_in.requests) == 1
    stand_in.clock.sleep(ladder.FAILURE_KEPT_S + 1)
    assert find_pregame(duel(), ladder=True).pregame.source == "ladder"


def test_it_keeps_away_for_as_long_as_it_is_told(stand_in):
    stand_in.odd[CALL] = [Reply(429, headers=(("Retry-After", 100),))]
    assert find_pregame(duel(), ladder=True).note == "The ladder asks for a pause of 100 s."
    stand_in.clock.sleep(60)
    assert find_pregame(duel(), ladder=True).note == "The ladder asks for a pause of 40 s."
    assert len(stand_in.requests) == 1


def test_a_service_out_of_reach(monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("INITIATIVE_SERVICE", f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert find_pregame(duel(), ladder=True).note.startswith("The ladder cannot be reached")
