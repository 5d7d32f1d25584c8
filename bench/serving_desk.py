"""Every action of the desk, on a small show and a large one: ``python bench/serving_desk.py``.

An action lasts until its reply, which comes after viewers have been told and it is saved, or until
its answer if that comes later. Meanwhile a viewer pings the server. The game's service, OBS and
the game's client are the tests' stand-ins. Run alone, this prints a row for every action.
"""

import json
import os
import random
import shutil
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, get_args
from unittest.mock import patch

import numpy as np
from common import DATA, Row, limit_row, print_rows
from common import recording as read
from msgspec.structs import replace
from serving_rig import PATIENCE, Rig, live, until

from initiative.engine.players.book import Book
from initiative.engine.players.entry import Entry, entry_of
from initiative.engine.recordings.one import score
from initiative.engine.server.protocol import AnyCommand

# isort: split
import obs_rig  # common puts these on the path
import service
from builder import build
from game_client import GameClient
from pictures import scenery, write

DUEL = DATA / "aoe2" / "duels" / "1b28a86fdfaf701a.zip"  # it has no ratings, so the ladder is asked
MATCH_ID = 500_000_001
ROUNDS = 5
QUICK_MS = 50  # for a viewer's wait, and for any action that is not named below
LIMITS_MS = {
    "open": 250,
    "pick": 250,
    "next": 250,
    "undo a next": 250,
    "browse": 250,
    "look up the ladder": 250,
    "download": 1000,
    "connectobs": 1000,  # it starts a process
    "addtoobs": 250,
    "the first previewpicture": 3000,  # it loads the OCR library
    "findclock": 3000,
    "previewpicture": 500,
}

Answered = Callable[[dict[str, Any]], object]


class Size(NamedTuple):
    name: str
    game_seconds: int  # of the three games that are opened
    further: int  # real duels in the pack, behind those
    book: int  # matches
    score: int  # of each side
    picture: tuple[int, int]


SMALL = Size("a small show", 1800, 0, 0, 0, (1280, 720))
LARGE = Size("a large show", 18_000, 150, 20_000, 40, (3840, 2160))


class Desk:
    """Times what is done on it, and how long a viewer waits meanwhile."""

    def __init__(self, rig: Rig) -> None:
        self.took_ms: dict[str, list[float]] = defaultdict(list)
        self.waits_ms: dict[str, list[float]] = defaultdict(list)
        self.kinds: set[str] = set()
        self._socket, self._viewer = rig.client("/ws/desk"), rig.client()
        until(self._socket, "status", reason="Waiting for a match.")

    def do(
        self, kind: str, name: str = "", answered: Answered | None = None, /, **fields: object
    ) -> None:
        time.sleep(0.03)  # within the limit on commands
        name = name or kind
        self.kinds.add(kind)
        with self._pinging() as waits:
            start, replied = time.perf_counter(), False
            self._socket.send(json.dumps({"type": kind, **fields}))
            while not replied or answered:
                message = json.loads(self._socket.recv(PATIENCE))
                assert time.perf_counter() < start + PATIENCE, name
                if message["type"] == "reply":
                    assert not message["error"], (name, message["error"])
                    replied = True
                elif answered and answered(message):
                    answered = None
            self.took_ms[name].append(1000 * (time.perf_counter() - start))
        self.waits_ms[name].append(1000 * max(waits))

    @contextmanager
    def _pinging(self) -> Iterator[list[float]]:
        waits, done = [], threading.Event()

        def ping() -> None:
            while not (waits and done.wait(0.002)):
                start = time.perf_counter()
                assert self._viewer.ping().wait(PATIENCE)
                waits.append(time.perf_counter() - start)

        (pinger := threading.Thread(target=ping)).start()
        try:
            yield waits
        finally:
            done.set()
            pinger.join()


def picture_has(field: str) -> Answered:
    return lambda message: message["type"] == "picture" and message[field]


def cast_a_pack(desk: Desk, pack: Path, size: Size, turn: int) -> None:
    desk.do("browse", path=str(pack))
    desk.do("open", path=str(pack))
    desk.do("set", "set best_of", best_of=2 * size.score + 7)
    desk.do("set", "set score", score=[size.score + 1, size.score])
    desk.do("set", "set layout", layout=("preview", "series")[turn % 2])
    for kind in ("play", "pause", "toggle", "show", "show", "swap", "curve"):
        desk.do(kind)
    desk.do("speed", times=2)
    desk.do("seek", to=(size.game_seconds - 60) * 1000)
    desk.do("nudge", seconds=-30)
    desk.do("ratings", text=f"{2000 + turn},2100")
    for on in (True, False):
        desk.do("set", "set position_only", position_only=on)
        desk.do("set", "set reveal", reveal=on)
        desk.do("set", "set text_files", text_files=on)
    desk.do("say", text=f"Caption {turn}")
    desk.do("rename", name="Ada", to=f"Ada {turn}")
    desk.do("end")
    desk.do("undo")
    desk.do("head", confirm=True)
    desk.do("point", side=0, by=-1)
    desk.do("award")
    desk.do("earlier", side=1)
    desk.do("winner", index=0, side=1)
    desk.do("strike", index=0)
    desk.do("newseries")
    desk.do("undo", "undo a newseries")
    desk.do("pick", index=1)
    desk.do("next")
    desk.do("undo", "undo a next")
    desk.do("live")
    desk.do("recordings")


def call_the_service(desk: Desk) -> None:
    def has_ratings(message: dict[str, Any]) -> bool:
        return message["type"] == "match" and (message["pregame"] or {}).get("source") == "ladder"

    desk.do("open", "download", path=str(MATCH_ID))
    desk.do("open", path=str(DUEL))
    time.sleep(1)  # the client leaves that long between its calls
    desk.do("set", "look up the ladder", has_ratings, ladder=True)


def follow_the_picture(desk: Desk, size: Size) -> None:
    height = size.picture[1]
    picture = write(scenery(*size.picture), "00:12:34 (Normal - 1.7)", 0.4, 0.1, height // 36)
    with obs_rig.StandIn(lambda: picture) as obs, GameClient(lambda: 754) as client:
        connection = {"address": obs.address, "password": obs_rig.PASSWORD}
        desk.do("connectobs", "", picture_has("sources"), **connection)
        desk.do("addtoobs", "", picture_has("added"))
        desk.do("readclock", source="Game")
        desk.do("previewpicture", "the first previewpicture", picture_has("preview"))
        desk.do("findclock", "", picture_has("box"))
        desk.do("previewpicture", "", picture_has("preview"))
        desk.do("follow")
        desk.do("readclock", client=str(client.port))
        desk.do("forgetobs")


def write_pack(pack: Path, size: Size) -> None:
    pack.mkdir()
    for number in range(3):
        game = build(
            seed=number, seconds=size.game_seconds, ticks_per_second=20, names=("Ada", "Bo")
        )
        (pack / f"{number}.aoe2record").write_bytes(game)
    for path in sorted(DUEL.parent.iterdir())[: size.further]:
        shutil.copy(path, pack / f"further {path.name}")


def earlier_games(duel: Entry, count: int) -> Iterator[Entry]:
    """Of the duel's first player, against a thousand others."""
    (own, other), chance = duel.players, random.Random(0)
    for number in range(count):
        rival = str(chance.randrange(1000))
        players = (own, replace(other, name=f"Rival {rival}", profile=rival))
        info = replace(duel.info, id=str(number), played_at=10**9 + number, players=players)
        yield replace(duel, info=info, winner=chance.randrange(2))


@contextmanager
def stand_in(duel: Entry, download: bytes) -> Iterator[None]:
    """Servers that are started meanwhile call it in place of the game's service."""
    with service.StandIn() as server:
        profiles = [int(player.profile) for player in duel.players]
        for profile in profiles:
            server.add_player(profile, f"Player {profile}")
        server.add_match(MATCH_ID, profiles, content=download)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with patch.dict(os.environ, INITIATIVE_SERVICE=server.url, no_proxy="*"):
            yield
        server.shutdown()


def timed(folder: Path, size: Size) -> Desk:
    duel, pack, home = entry_of(score(read(DUEL))), folder / "pack", folder / "home"
    write_pack(pack, size)
    Book(home / "players.sqlite").enter(earlier_games(duel, size.book))
    with (
        stand_in(duel, (pack / "0.aoe2record").read_bytes()),
        live(folder / "nothing", home=home) as rig,
    ):
        desk = Desk(rig)
        for turn in range(ROUNDS):
            time.sleep(0.7)  # or Next would be a double click
            cast_a_pack(desk, pack, size, turn)
        call_the_service(desk)
        follow_the_picture(desk, size)
    untimed = {kind.__struct_config__.tag for kind in get_args(AnyCommand)} - desk.kinds
    assert not untimed, untimed
    return desk


def desk_actions(folder: Path, _: bytes = b"", *, every: bool = False) -> Iterator[Row]:
    """The slow kinds of action, and of the others the slowest and any that miss their limit."""
    for size in (SMALL, LARGE):
        (own := folder / size.name).mkdir()
        desk = timed(own, size)
        took = {name: float(np.median(times)) for name, times in desk.took_ms.items()}
        slowest = max(took.keys() - LIMITS_MS.keys(), key=took.__getitem__)
        for name in sorted(took, key=took.__getitem__, reverse=True):
            if every or name in LIMITS_MS or name == slowest or took[name] > QUICK_MS:
                limit = LIMITS_MS.get(name, QUICK_MS)
                yield limit_row(f"Desk, {size.name}: {name}", took[name], limit, "ms")
        waits = {name: float(np.median(times)) for name, times in desk.waits_ms.items()}
        for name, wait in waits.items():
            if wait > QUICK_MS or wait == max(waits.values()):
                yield limit_row(f"Desk, {size.name}: a viewer during {name}", wait, QUICK_MS, "ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_rows(list(desk_actions(Path(scratch), every=True)))
