"""The desk and the overlay with no server: a test says what they are told, and sees what they send.

The messages are the server's own structs, and each command must decode as one of its commands.
"""

import math
from urllib.parse import urlsplit

import msgspec
from support import ROOT

from initiative.engine import messages as m
from initiative.engine.broadcast.scene import Caption, Clock, Scene
from initiative.engine.server.protocol import AnyCommand, Desk, Links, Reply

SITE = "http://absolute"
COLOURS = ("#4a7dff", "#f0453a", "#3cc24a", "#f2d21f", "#2fd0d6", "#d655d6", "#a0a0a0", "#ff9224")
FACTIONS = ("Lithuanians", "Vietnamese", "Byzantines", "Hindustanis")


def card(first=("Ada",), second=("Bo",), **fields):
    """A match between two sides with these names. Players are numbered from 1, side 0 first."""
    players = [
        m.PlayerCard(at + 1, name, FACTIONS[at % 4], COLOURS[at], f"id of {name}")
        for at, name in enumerate((*first, *second))
    ]
    sides = [m.Side(players[: len(first)]), m.Side(players[len(first) :])]
    usual = {"id": repr((first, second)), "game": "aoe2", "map": "Arabia", "model": "aoe2"}
    return m.MatchCard(sides=sides, **usual | {"caveats": [], "map_size": (120, 120)} | fields)


def history(minutes=20, win=lambda minute: 0.5 + 0.3 * math.sin(minute / 3), **fields):
    times = list(range(0, minutes * 60_000 + 1, 10_000))
    wins = [win(ms / 60_000) for ms in times]
    return m.History(times, wins, [one - 0.5 for one in wins], **{"markers": []} | fields)


def prediction(win=0.7, game_ms=1_200_000, initiative=0.2, **why):
    parts = {"initiative": 0, "economy": win - 0.5, "army": 0, "technology": 0} | why
    return m.Prediction(
        0, game_ms, 0, (win, 1 - win), initiative, m.Why(**parts), 0, (win, 1 - win)
    )


def swing_caption(detail="Bo won a fight"):
    return Caption(f"A swing: {detail}", 1, "swing", 1_020_000, 0.23, detail=detail)


def activity(match, **variables):
    numbers = [player.number for side in match.sides for player in side.players]
    skills = [m.PlayerSkill(number, variables or {"APM": 60 + number}) for number in numbers]
    return m.Activity(0, [[(30, 30)], [(90, 90)]], [[(40, 35)], [(70, 80)]], skills)


def desk(**fields):
    links = Links(f"{SITE}/overlay", f"{SITE}/desk", "feed", "action", "obs.html", "text")
    off = ("held", "at_head", "spectating", "wait_for_go", "reveal", "text_files")
    usual = dict.fromkeys(off, False) | dict.fromkeys(("queued", "pack_index", "viewers"), 0)
    usual |= {"source": "live", "loaded": True, "paused": True, "speed": 1, "game_ms": 0}
    usual |= {"lag_ms": 0, "length_ms": None, "pack": [], "folders": [], "links": links}
    return Desk(**usual | fields)


def on_air(match=None, state="paused", **scene):
    """What a new viewer is told twenty minutes into a match."""
    match = match or card()
    told = [m.Status(state), match, history(), prediction(), activity(match)]
    return [*told, Clock(1_200_000, 0), Scene(**{"layout": "curve"} | scene)]


class Canned:
    """``commands`` holds what the page has sent, and ``answer`` gives each one's reply, if any."""

    def __init__(self, page):
        self.page = page
        self.commands = []
        self.answer = lambda command: Reply()
        self.socket = None
        self.greeting = []
        page.route(f"{SITE}/**", self._serve)
        page.route_web_socket("**/ws**", self._accept)

    def open(self, address, *greeting):
        """Load a page such as ``overlay?layout=bar``, and wait until it has drawn the greeting."""
        self.greeting = greeting
        self.page.goto(f"{SITE}/{address}")
        self.page.wait_for_selector("#overlay.shown, #sides .side", state="attached")
        self.page.add_style_tag(content="#overlay { transition: none }")
        self.page.evaluate("document.fonts.ready")
        self.settle()
        return self.page

    def tell(self, *messages):
        self.send(*messages)
        self.settle()

    def send(self, *messages):
        for message in messages:
            self.socket.send(m.encode(message).decode())

    def settle(self):
        """Wait for the page's own timer, which draws at most 30 ms after a message."""
        self.page.evaluate(
            "new Promise((done) => setTimeout(() => requestAnimationFrame(done), 70))"
        )

    def taken(self):
        """The commands since the last call."""
        self.settle()
        taken, self.commands = self.commands, []
        return taken

    def _serve(self, route):
        path = urlsplit(route.request.url).path
        name = path.removeprefix("/pages/") if "." in path else f"{path[1:]}.html"
        route.fulfill(path=ROOT / "engine/pages" / name)

    def _accept(self, socket):
        if not socket.url.endswith("?preview"):
            self.socket = socket
            socket.on_message(self._obey)
        for message in self.greeting:
            socket.send(m.encode(message).decode())

    def _obey(self, text):
        msgspec.json.decode(text, type=AnyCommand)
        self.commands.append(msgspec.json.decode(text))
        if reply := self.answer(self.commands[-1]):
            self.send(reply)
