"""A match made straight from events, with a game's own vocabulary, for tests of the story."""

from math import nan
from unittest.mock import patch

from initiative import Match
from initiative.adapters.aoe2.story import VOCABULARY
from initiative.adapters.events import Capability, Category, Gauge, Kind, MatchInfo, Player
from initiative.adapters.games import SNIFF_BYTES
from initiative.adapters.rows import Row, batch_of
from initiative.engine.match import transcript

NAMES = ("Ada", "Bo", "Cy", "Di")
HOMES = ((10, 10), (90, 90), (10, 40), (90, 60))  # odd numbers play the even ones
FIGURES = ("workers", "army", "losses", "bank", "workers_lost")
AGES = ("Feudal Age", "Castle Age", "Imperial Age")


class Script:
    """Add events, with times in seconds, and then ``play`` them. It is its own decoder."""

    first_person, recorder, error = False, None, None

    def __init__(self, players=2, vocabulary=VOCABULARY, gauge=(), origins=True, **info):
        self.vocabulary, self.notes, self.clock_ms = vocabulary, [], 0
        self._rows, self._names = [], []
        roster = [
            Player(
                number=at + 1, side=at % 2, name=NAMES[at], origin=HOMES[at] if origins else None
            )
            for at in range(players)
        ]
        defaults = {
            "capabilities": frozenset(
                {Capability.HISTORY, Capability.SNAPSHOTS, Capability.PRODUCTION}
            ),
            "gauges": tuple(
                Gauge(name, "army", 1, 5, shows=name, **dict(gauge)) for name in FIGURES
            ),
            "milestones": AGES,
            "start_age": "Dark Age",
        }
        self.info = MatchInfo(
            game="scripted", id="1", version="1", map="Plain", map_size=(100, 100), clock_rate=1,
            players=tuple(roster), **defaults | info,
        )  # fmt: skip

    def add(self, second, kind, player=0, name=None, at=(nan, nan), **fields):
        if name:
            self._names += [name] * (name not in self._names)
            fields = {"item": self._names.index(name), "amount": 1} | fields
        self._rows.append(Row(1000 * second, kind, player=player, x=at[0], y=at[1], **fields))
        return self

    def train(self, second, player, name, amount=1, category=Category.ARMY):
        return self.add(second, Kind.TRAIN, player, name, amount=amount, category=category)

    def build(self, second, player, name, at):
        return self.add(second, Kind.BUILD, player, name, at)

    def research(self, second, player, name):
        category = Category.AGE if name in AGES else Category.TECHNOLOGY
        return self.add(second, Kind.RESEARCH, player, name, category=category)

    def attack(self, second, player):
        """Two units are sent against something at the first opponent's home."""
        enemy = player % 2 + 1
        fields = {"target": 7, "target_owner": enemy, "subjects": 2}
        return self.add(second, Kind.ORDER, player, at=HOMES[enemy - 1], **fields)

    def reach(self, second, player, name):
        return self.add(second, Kind.MILESTONE, player, item=self.info.milestones.index(name))

    def snapshot(self, second, **figures):
        """Each figure is a tuple by player, and 0 where it is not given."""
        for item, gauge in enumerate(self.info.gauges):
            for player, value in enumerate(
                figures.get(gauge.name, [0] * len(self.info.players)), 1
            ):
                self.add(second, Kind.GAUGE, player, item=item, value=value)
        return self.add(second, Kind.SNAPSHOT)

    def play(self, each=None):
        """The match. With ``each``, events come one at a time, and it sees the match after each."""
        rows, match = sorted(self._rows, key=lambda row: row.game_ms), Match()
        with patch.object(transcript, "decoder_for", lambda *_, **__: self):
            for self._next in [[row] for row in rows] if each else [rows]:
                match.feed(bytes(SNIFF_BYTES))
                if each:
                    each(match)
        return match

    def feed(self, _):
        self.clock_ms = self._next[-1].game_ms
        return batch_of(self._next, subjects=(1, 2))

    def finish(self):
        return batch_of()

    def name_of(self, kind, item):
        return self._names[item] if 0 <= item < len(self._names) else None

    def facts(self):
        return {}


def told(script, *kinds):
    """Each moment's second and sentence."""
    moments = script.play().timeline.moments()
    return [(m.game_ms // 1000, m.text) for m in moments if not kinds or m.kind in kinds]
