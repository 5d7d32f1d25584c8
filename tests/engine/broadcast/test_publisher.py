"""Whatever happens in whatever order, viewers get nothing withheld and nothing from the future,
and no slip of the hand airs a result."""

import contextlib
import copy
import json
import re
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

import msgspec
from builder import build
from serving import times_in
from show import Show
from support import ROOT

from initiative import Match
from initiative.engine.broadcast.commands import BroadcastCommand
from initiative.engine.broadcast.following import Follower
from initiative.engine.broadcast.source import Source
from initiative.engine.cli.console import KEYS
from initiative.errors import InitiativeError

FILES = {
    "Ada": build(seed=1, seconds=240, names=("Ada", "Bo")),
    "Cy": build(seed=2, seconds=180, names=("Cy", "Di"), winner=1),
    "Me": build(seed=3, seconds=200, names=("Me", "You"), cameras=True),
}
COMMANDS = [
    *((kind, {}) for kind in ("play", "pause", "toggle", "head", "next", "end", "undo", "live")),
    *((kind, {}) for kind in ("recordings", "follow", "swap", "award", "play")),
    *(("seek", {"to": to}) for to in (0, 100_000, 170_000, 9_000_000)),
    *((kind, {"confirm": True}) for kind in ("head", "live", "recordings")),
    *(("seek", {"to": to, "confirm": True}) for to in (175_000, 9_000_000)),
    *(("pick", {"index": index}) for index in range(3)),
    ("speed", {"times": 0, "confirm": True}),
    *(("nudge", {"seconds": seconds}) for seconds in (-30, 5)),
    *(("speed", {"times": times}) for times in (1, 8, 0)),
    *(("set", {field: on}) for field in ("spectating", "reveal") for on in (False, False, True)),
    ("say", {"text": "Hello"}),
    ("ratings", {"text": "70%"}),
]
DESK = (ROOT / "engine/pages/desk.html").read_text("utf-8")
# All that one press can send: from the desk's buttons, the terminal's keys, and any other client.
PRESSES = [
    *map(json.loads, re.findall(r"data-command='(.*?)'", DESK.replace("addtoobs", "show"))),
    *(msgspec.to_builtins(command) for command in KEYS.values()),
    *({"type": kind, **fields} for kind, fields in COMMANDS if "confirm" not in fields),
    *({"type": "seek", "to": to} for to in (179_999, 180_000, "3:01", 239_000, 240_000, "4:01")),
    {"type": "speed", "times": 8.5},
]
PRESSES = list(
    {json.dumps(one | {"confirm": False}, sort_keys=True): one for one in PRESSES}.values()
)


def end_of(recording):
    """The length of the shortest start that holds the result."""
    match, at = Match(), len(recording) - 3000
    match.feed(recording[:at])
    while not match.result:
        match.feed(recording[at : (at := at + 1)])
    return at


OWN_ENDS_AT = end_of(FILES["Me"])


def near_the_end(slot):
    return slot.source.winner is not None and slot.clock.game_ms > slot.source.head_ms - 15_000


class Evening:
    """A game, a caster and a picture that all act at random, and a viewer who checks."""

    def __init__(self, seed, folder):
        self.random, self.folder = Random(seed), folder
        self.show = show = Show(folder, at_head=seed % 4 == 0)
        self.written = dict.fromkeys(FILES, 0)
        self.seen, self.on_air, self.spectating = Counter(), None, False
        self._tick, show.tick = show.tick, self.tick_and_check
        for _ in range(2):  # from here on it has been seen to grow
            self.grow("Me", 0.25)
            show.wait(1)

    def grow(self, name, share):
        start, path = self.written[name], self.folder / f"{name}.aoe2record"
        self.written[name] = min(start + int(len(FILES[name]) * share), len(FILES[name]))
        self.show.write(path, FILES[name][: self.written[name]])

    def step(self):
        random, show = self.random, self.show
        name, dice = random.choice(list(FILES)), random.random()
        path = self.folder / f"{name}.aoe2record"
        if dice < 0.2:
            self.grow(name, random.choice([0.01, 0.02, 0.3]))
        elif dice < 0.5:
            show.wait(random.choice([0.25, 1, 4, 15]), step=1)
        elif dice < 0.52:
            show.skip(700)
        elif dice < 0.54:
            self.on_air, self.spectating = None, False
            show.restart()
        elif dice < 0.56:
            path.unlink(missing_ok=True)
        elif dice < 0.6:
            show.see(random.choice([None, 3000, 150_000, 240_000]), random.choice([0, 1.7]))
        else:
            opened = ("open", {"path": str(path if dice < 0.62 else self.folder)})
            kind, fields = opened if dice < 0.65 else random.choice(COMMANDS)
            self.spectating = fields.get("spectating", self.spectating)
            with contextlib.suppress(InitiativeError):
                show.do(kind, **fields)

    def tick_and_check(self):
        show = self.show
        show.sent.clear()
        self._tick()
        messages = msgspec.to_builtins(show.sent)
        for message in messages:
            self.seen[message["type"]] += 1
            if message["type"] == "match":
                self.on_air = message["sides"][0]["players"][0]["name"]
            if self.on_air == "Me" and message["type"] in ("match", "prediction", "moment"):
                assert self.may_show_own()
        self.seen[show.state] += 1
        slot = show.broadcast.slot
        greeting = msgspec.to_builtins(show.told.greeting())
        times = times_in([one for one in greeting if one["type"] != "series"])
        if show.state in ("waiting", "withheld", "unsupported", "failed"):
            assert [one["type"] for one in greeting] == ["status", "clock", "scene"]
            assert set(show.feed.values()) == {show.state, ""}
        else:
            assert show.names[0] != "Me" or self.may_show_own()
            if not any(message["type"] == "match" for message in messages):
                times += times_in([one for one in messages if one["type"] != "series"])
            assert max(times) <= slot.clock.game_ms
            if show.told.result and show.told.result.winner is not None:
                assert slot.clock.game_ms == show.told.result.game_ms
                assert self.written[show.names[0]] > len(FILES[show.names[0]]) - 3000
            assert show.told.result or show.told.card.id not in str(show.told.games)

    def situation(self):
        """What tells the states apart in which a press may do something different."""
        broadcast = self.show.broadcast
        slots = (broadcast.queue.current, broadcast.playlist and broadcast.playlist.slot)
        each = [
            one and (one.phase, one.source.over, near_the_end(one), not one.clock.speed)
            for one in slots
        ]
        shown = each[broadcast.replaying]
        behind = each[not broadcast.replaying]
        return shown, bool(behind and behind[2]), broadcast.replaying, bool(broadcast.undoable)

    def try_every_press(self):
        """Each on a copy of the broadcast, and held down if it is a nudge."""
        original, now = self.show.broadcast, self.show.now
        if original.launch.at_head or original.driver.drives:
            return False  # the command line has confirmed, or the picture decides
        before = original.slot
        was_there = before and near_the_end(before) and self.show.told.card
        for press in PRESSES:
            broadcast = copy.deepcopy(original)
            slots = (broadcast.queue.current, broadcast.playlist and broadcast.playlist.slot)
            confirmed = {
                id(slot): slot.clock.speed for slot in (*slots, broadcast.queue.cut_short) if slot
            }
            for _ in range(50 if press.get("seconds", 0) > 1 else 1):
                with contextlib.suppress(InitiativeError):
                    if load := broadcast.obey(msgspec.convert(press, BroadcastCommand), now):
                        broadcast.show(load())
                broadcast.tick(now)
            slot, told = broadcast.slot, broadcast.publisher
            if told.card and near_the_end(slot):
                assert was_there and slot.source.id == before.source.id, press
                assert slot.clock.game_ms <= before.clock.game_ms, press
            if slot and not 0 < slot.clock.speed <= 8:
                assert confirmed.get(id(slot)) == slot.clock.speed, press
        return True

    def may_show_own(self):
        return self.spectating or self.written["Me"] >= OWN_ENDS_AT


def test_nothing_withheld_or_later_than_on_air_is_published_and_no_press_airs_a_result(monkeypatch):
    for kind in (Match, Source, Follower):  # copies of a broadcast share what has been read
        monkeypatch.setattr(kind, "__deepcopy__", lambda self, _: self, raising=False)
    seen, tried = Counter(), set()
    for seed in range(24):
        with tempfile.TemporaryDirectory() as folder:
            evening = Evening(seed, Path(folder))
            for _ in range(150):
                evening.step()
                if (situation := evening.situation()) not in tried and evening.try_every_press():
                    tried.add(situation)
        seen += evening.seen
    states = ("withheld", "playing", "paused", "stalled", "finished", "waiting")
    assert min(seen[kind] for kind in (*states, "prediction", "result")) > 10, seen
    assert seen["moment"] and len(tried) > 40, len(tried)
