"""A stand-in for the game's service on loopback, shaped after real replies, and a clock for it."""

import io
import json
import threading
import time
import zipfile
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import pytest

from initiative.adapters import web
from initiative.adapters.aoe2 import ladder

RECORDING = "GetMatchReplay"
SUCCESS = {"code": 0, "message": "SUCCESS"}
LENGTH_S = 1337  # of every match


class Reply(NamedTuple):
    status: int = 200
    body: object = b""  # bytes, or what JSON can hold
    headers: tuple = ()
    sent: int | None = None  # how many bytes come before the connection breaks
    stalls: bool = False  # whether it first falls silent until the test is over


class Request(NamedTuple):
    call: str  # the last part of the path
    query: dict
    headers: dict
    at_s: float


class Clock:
    """Takes the place of ``time`` in the client, so that its waits pass at once."""

    time = staticmethod(time.time)

    def __init__(self):
        self.slept_s = 0.0

    def monotonic(self):
        return self.slept_s

    def sleep(self, seconds):
        self.slept_s += seconds


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.clock, self.requests = Clock(), []
        self.stalled, self.over = threading.Event(), threading.Event()
        self.players = {}  # by profile id: the name, and the ratings by ladder
        self.matches, self.recordings = {}, {}  # by id, and by id and view
        self.odd = {}  # by call, replies that come before the usual ones; None is a usual one

    def add_player(self, profile, name, rating=1500, **ladders):
        self.players[profile] = name, {3: rating} | {int(n[1:]): r for n, r in ladders.items()}

    def add_match(self, number, profiles, *, views=None, kind=6, days_ago=2.0, content=b"match"):
        """The first player wins. ``views`` are those who have a recording; by default all do."""
        start = int(time.time() - days_ago * 86_400)
        self.matches[number] = {
            "id": number,
            "matchtype_id": kind,
            "startgametime": start,
            "completiontime": start + LENGTH_S,
            "matchhistorymember": [
                {"profile_id": profile, "teamid": at % 2, "outcome": 1 - at % 2}
                | {"oldrating": self.players[profile][1][3] - 7, "newrating": 1}
                for at, profile in enumerate(profiles)
            ],
        }
        for view in profiles if views is None else views:
            self.recordings[number, view] = content

    def calls(self, call):
        return [request for request in self.requests if request.call == call]

    def answer(self, call, query):
        if self.odd.get(call) and (reply := self.odd[call].pop(0)):
            return reply
        if call == "replay":  # to another host, which the client must replace too
            rest = f"gameId={query['gameId']}&profileId={query['profileId']}"
            target = f"https://service.invalid/api/GameStats/AgeII/{RECORDING}/?{rest}"
            return Reply(301, headers=(("Location", target),))
        if call == RECORDING:
            content = self.recordings.get((int(query["gameId"]), int(query["profileId"])))
            name = f"AgeIIDE_Replay_{query['gameId']}.aoe2record"
            return Reply(200, zipped(**{name: content})) if content else Reply(404, b"Not found.")
        if call == "Leaderboard":
            items = [
                {"rlUserId": profile, "userName": name, "elo": ratings[query["matchType"]]}
                for profile, (name, ratings) in self.players.items()
                if query["searchPlayer"].lower() in name.lower() and query["matchType"] in ratings
            ]
            return Reply(200, {"count": len(items), "items": items})
        return Reply(200, self._of_ladders(call, query))

    def _of_ladders(self, call, query):
        assert query["title"] == "age2"
        if call == "getLeaderBoard2":
            ranked = sorted(self.players, key=lambda profile: -self.players[profile][1][3])
            page = ranked[int(query["start"]) - 1 :][: int(query["count"])]
            return self._standings(page) | {"rankTotal": len(ranked)}
        people = [{"profile_id": p, "alias": name} for p, (name, _) in self.players.items()]
        if call == "getMatchHistory":
            found = [self.matches[n] for n in json.loads(query["matchIDs"]) if n in self.matches]
            return {"result": SUCCESS, "matchHistory": found, "profiles": people}
        profiles = json.loads(query["profile_ids"])
        if not set(profiles) <= set(self.players):
            return {"result": {"code": 3, "message": "UNREGISTERED_PROFILE_NAME"}}
        if call == "getPersonalStat":
            return self._standings(profiles)
        found = [
            match
            for match in self.matches.values()
            if any(member["profile_id"] in profiles for member in match["matchhistorymember"])
        ]
        return {"result": SUCCESS, "matchHistoryStats": found, "profiles": people[:50]}

    def _standings(self, profiles):
        return {
            "result": SUCCESS,
            "statGroups": [{"id": -p, "members": [{"profile_id": p}]} for p in profiles],
            "leaderboardStats": [
                {"statgroup_id": -p, "leaderboard_id": board, "rating": rating}
                for p in profiles
                for board, rating in self.players[p][1].items()
            ],
        }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._serve(dict(parse_qsl(urlsplit(self.path).query)))

    def do_POST(self):
        self._serve(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def _serve(self, query):
        server, call = self.server, urlsplit(self.path).path.rstrip("/").rpartition("/")[2]
        headers = {name.lower(): value for name, value in self.headers.items()}
        server.requests.append(Request(call, query, headers, server.clock.monotonic()))
        reply = server.answer(call, query)
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for header in (("Content-Length", len(body)), *reply.headers):
            self.send_header(*header)
        self.end_headers()
        with suppress(ConnectionError):  # the client may have had enough
            self.wfile.write(body[: reply.sent])
        if reply.stalls:
            server.stalled.set()
            server.over.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def service(monkeypatch):
    """A running stand-in, at which every call of this test and of its child processes is aimed."""
    with StandIn() as server:
        monkeypatch.setenv("INITIATIVE_SERVICE", server.url)
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setattr(web, "time", server.clock)
        monkeypatch.setattr(ladder, "time", server.clock)
        monkeypatch.setattr(ladder, "_recent", {})
        web._client_for.cache_clear()  # an earlier stand-in may have had the same port
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.over.set()
        server.shutdown()
