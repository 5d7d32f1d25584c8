"""The ladder client, against a stand-in on loopback. No test reaches the real service."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from msgspec.structs import replace
from seasons import entry

from initiative.adapters.aoe2 import ladder
from initiative.engine.players.pregame import enter_match, find_pregame


def reply(*rows, groups=((1, 11), (2, 22))):
    """Rows are a group, a leaderboard and a rating. A group is its id and its members' ids."""
    return {
        "result": {"code": 0, "message": "SUCCESS"},
        "statGroups": [
            {"id": group, "type": len(members), "members": [{"profile_id": m} for m in members]}
            for group, *members in groups
        ],
        "leaderboardStats": [
            {"statgroup_id": group, "leaderboard_id": board, "rating": rating, "rank": -1}
            for group, board, rating in rows
        ],
    }


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path, {name.lower() for name in self.headers}))
        body = server.body if isinstance(server.body, bytes) else json.dumps(server.body).encode()
        self.send_response(server.status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        while server.trickles and len(body) > 1 and not server.over.wait(0.05):
            self.wfile.write(body[:1])
            body = body[1:]
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def service(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.requests, server.status, server.trickles = [], 200, False
        server.body = reply((2, 4, 1100), (2, 3, 2000), (1, 3, 2365), (1, 4, 1200), (1, 13, 900))
        server.over = threading.Event()
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setattr(ladder, "ADDRESS", f"http://127.0.0.1:{server.server_port}/stat")
        monkeypatch.setattr(ladder, "TIMEOUT_S", 30)
        monkeypatch.setattr(ladder, "_recent", {})
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.over.set()
        server.shutdown()


def duel(day=1, **more):
    match = entry(day, "11", "22", game="aoe2", rating_scale=365, **more)
    players = tuple(replace(p, name=("Ada", "Bo")[p.side]) for p in match.info.players)
    return replace(match, info=replace(match.info, players=players))


def test_it_sends_the_ids_alone_and_asks_once(service):
    assert ladder.look_up(["22", "11", "a name"], False) == {"11": 2365, "22": 2000}
    assert ladder.look_up(["11", "22"], True) == {"11": 1200, "22": 1100}
    ((path, headers),) = service.requests
    assert parse_qs(urlsplit(path).query) == {"title": ["age2"], "profile_ids": ["[11,22]"]}
    assert headers == {"accept", "accept-encoding", "connection", "host", "user-agent"}


def test_the_ladder_is_asked_only_when_on_and_when_nothing_better_is_known(service):
    assert find_pregame(duel()).pregame is None
    assert find_pregame(duel(), "off", ladder=True).pregame is None
    assert find_pregame(duel(), "60%", ladder=True).pregame.source == "typed"
    assert find_pregame(duel(ratings=(900, 800)), ladder=True).pregame.source == "recording"
    assert find_pregame(duel(simulated=True), ladder=True).pregame is None
    assert find_pregame(entry(1, "11", "22"), ladder=True)[:2] == (None, "")
    assert not service.requests
    enter_match(duel(0))
    pregame, note = find_pregame(duel(), ladder=True)
    assert (pregame.source, pregame.ratings, note) == ("ladder", (2365, 2000), "")
    assert pregame.win[0] == pytest.approx(10 / 11)


@pytest.mark.parametrize(
    ("status", "body", "note"),
    [
        (503, b"", "The ladder answered with error 503."),
        (200, b"", "The ladder sent a reply that cannot be read."),
        (200, b"<html>Please sign in", "The ladder sent a reply that cannot be read."),
        (200, [], "The ladder sent a reply that cannot be read."),
        (200, b" " * (2 << 20) + b"{}", "The ladder sent a reply that cannot be read."),
        (200, {"result": {"code": 9}}, "The ladder refused the request, with code 9."),
        (200, reply(groups=()), "The ladder has no rating for Ada and Bo."),
        (200, reply((1, 3, 2000), (2, 4, 1500)), "The ladder has no rating for Bo."),
        (200, reply((1, 3, -1), (2, 3, None)), "The ladder has no rating for Ada and Bo."),
        (200, reply((1, 3, 900), (3, 3, 900), groups=((1, 11), (3, 22, 11))),
         "The ladder has no rating for Bo."),
    ],
    ids=lambda value: str(value)[:12],
)  # fmt: skip
def test_a_bad_reply_falls_back_on_the_book_and_says_why(service, status, body, note):
    service.status, service.body = status, body
    enter_match(duel(0))
    found = find_pregame(duel(), ladder=True)
    assert (found.pregame.source, found.note) == ("book", note)


def test_a_reply_that_trickles_in_is_not_waited_for(service, monkeypatch):
    service.trickles = True
    monkeypatch.setattr(ladder, "TIMEOUT_S", 0.5)
    assert find_pregame(duel(), ladder=True).note == "The ladder did not answer within 0.5 seconds."


def test_a_failure_is_tried_again_only_after_a_while(service, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with monkeypatch.context() as patch:
            patch.setattr(ladder, "ADDRESS", f"http://127.0.0.1:{closed.getsockname()[1]}/")
            assert find_pregame(duel(), ladder=True).note == "The ladder cannot be reached."
    service.status = 500
    assert find_pregame(duel(), ladder=True).note
    service.status = 200
    assert find_pregame(duel(), ladder=True).note and len(service.requests) == 1
    monkeypatch.setattr(ladder, "FAILURE_KEPT_S", -1)
    assert find_pregame(duel(), ladder=True).pregame.source == "ladder"
