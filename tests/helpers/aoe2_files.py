"""Reading and rewriting Age of Empires II recordings the plain way, for tests."""

from functools import cache
from itertools import pairwise
from random import Random
from struct import Struct, pack, unpack_from
from typing import NamedTuple

import numpy as np
from builder import Options, action, build, sized_action
from support import DATA, recording, table

from initiative.adapters.aoe2.decoder import Aoe2Decoder
from initiative.adapters.aoe2.header import read_header
from initiative.adapters.aoe2.snapshots import GAUGES
from initiative.adapters.events import EVENT, Kind
from initiative.engine.match.match import Match

CHECKSUM, ACTION, TICK, CAMERA, CHAT = range(5)

ROWS = {
    f"{folder}/{row['file'].removesuffix('.zip')}": row
    for folder in ("duels", "formats")
    for row in table(f"aoe2/{folder}.csv")
}
DUELS = [
    f"{folder}/{path.stem}"
    for folder in ("duels", "more-duels")
    for path in sorted((DATA / "aoe2" / folder).glob("*.zip"))
]


@cache
def duel_of_save(save):
    """The name of the shortest duel of a save version."""
    duels = [name for name, row in ROWS.items() if "winner" in row and row["save"] == save]
    return min(duels, key=lambda name: int(ROWS[name]["action_records"]))


def real(name):
    """The bytes of ``formats/team-2v2`` and the like, or of a duel given by its save version."""
    return recording(f"aoe2/{name if '/' in name else duel_of_save(name)}.zip")


class Decoded(NamedTuple):
    decoder: Aoe2Decoder
    events: np.ndarray  # ``first`` is 0 throughout, since it depends on the chunks
    subjects: list[list[int]]

    @property
    def story(self):
        """The events in a form that compares with ``==``."""
        return repr(self.events.tolist()), self.subjects

    def of(self, *kinds):
        return self.events[np.isin(self.events["kind"], kinds)]

    def gauges(self, player, until_ms=2**31 - 1):
        """A player's readings by name, with a row for each snapshot."""
        own = self.of(Kind.GAUGE)
        own = own[(own["player"] == player) & (own["game_ms"] <= until_ms)].reshape(-1, len(GAUGES))
        names = ["game_ms", *(gauge.name for gauge in GAUGES)]
        return np.rec.fromarrays([own["game_ms"][:, 0], *own["value"].T], names=names)

    def without(self, *kinds):
        kept = ~np.isin(self.events["kind"], kinds)
        return Decoded(
            self.decoder, self.events[kept], [self.subjects[i] for i in kept.nonzero()[0]]
        )


def decode(*chunks, cameras=False):
    decoder, events, subjects = Aoe2Decoder(cameras), [np.zeros(0, EVENT)], []
    for chunk in (*chunks, None):
        batch = decoder.finish() if chunk is None else decoder.feed(chunk)
        if batch.size:
            new = batch.events[: batch.size].copy()
            spans = zip(new["first"].tolist(), new["count"].tolist(), strict=True)
            subjects += [batch.subjects[first : first + count].tolist() for first, count in spans]
            new["first"] = 0
            events.append(new)
    return Decoded(decoder, np.concatenate(events), subjects)


def bytewise(data):
    return [data[at : at + 1] for at in range(len(data))]


def random_chunks(data, seed, count=300):
    cuts = sorted(Random(seed).choices(range(len(data) + 1), k=count))
    return [data[start:end] for start, end in pairwise([0, *cuts, len(data)])]


def scored(data, finish=True):
    match = Match()
    match.feed(data)
    if finish:
        match.finish()
    return match


def header_of(data):
    return read_header(data[8 : int.from_bytes(data[:4], "little")])


def body_start(data, definitive=True):
    return unpack_from("<I", data)[0] + (32 if definitive else 28)


def walk(data, definitive=True):
    """Each record as (operation, bytes). A chapter and the post-game block come as None."""
    at, size = body_start(data, definitive), len(data)
    padded, three_words = bytes(data) + bytes(12), Struct("<3I").unpack_from
    lengths = {CHECKSUM: 360 if definitive else 28, TICK: 8, CAMERA: 16, 5: 8}
    while at < size:
        operation, word, text = three_words(padded, at)
        if operation in lengths:
            end = at + lengths[operation]
        elif operation in (ACTION, CHAT):
            end = at + 12 + (word if operation == ACTION else text)
        else:  # a chapter starts with the place of its end
            operation, end = None, size if operation == 6 else operation
        yield operation, data[at:end]
        at = end


def rewritten(data, operation, change):
    """A DE recording in which ``change`` has replaced every record of one operation."""
    body = (change(record) if found == operation else record for found, record in walk(data))
    return data[: body_start(data)] + b"".join(body)


class Script:
    """A duel written by hand, in which player 1 gives the orders unless a method says otherwise."""

    CENTRE = 4000

    def __init__(self, **options):
        self._data = bytearray(build(seconds=0, winner=None, postgame=False, **options))
        self._clock_ms = 0

    def add(self, record):
        self._data += record
        return self

    def wait(self, second):
        """Until a time of the match."""
        while self._clock_ms < 1000 * second:
            self._clock_ms += 500
            self.add(pack("<II", TICK, 500))
        return self

    def queue(self, unit, building=CENTRE, amount=1, maker=0):
        return self._act(129, pack("<H4xHHH4xi", 1, maker, unit, amount, building))

    def research(self, technology):
        return self._act(101, pack("<iHHix", self.CENTRE, 0, technology, -1))

    def cancel(self, position):
        return self._act(117, pack("<Ii12xIIi", 1, -1, position, 4, self.CENTRE))

    def delete(self, target):
        return self._act(106, pack("<i", target))

    def build(self, building, builders=1, first_builder=4001):
        return self._command("build", 1, range(first_builder, first_builder + builders), building)

    def patrol(self, *soldiers):
        return self._command("attack", 1, soldiers)

    def attack(self, target):
        """By a soldier of player 2."""
        return self._command("order", 2, [9999], target)

    def snapshot(self, second, bank=700, *, objects=0, types=0, excess=0, timers=0, ids=0):
        """With player 1's sums given as what they are above those of the start."""
        objects += 15
        own = (0, bank, 8000 + types, 2 * objects + excess, timers, 0, objects, 0, 1, 0, ids)
        sums = pack("<22i", *own, 0, 700, 8000, 30, 0, 0, 15, 0, 2, 0, 0).ljust(352, b"\0")
        return self.wait(second).add(bytes(4) + sums + pack("<I", self._clock_ms))

    def decoded(self):
        return decode(bytes(self._data))

    def gauges(self, second=10**6):
        """Player 1's at the last snapshot up to a time, by name."""
        row = self.decoded().gauges(1, 1000 * second)[-1]
        return {gauge.name: float(row[gauge.name]) for gauge in GAUGES}

    def _act(self, kind, fields):
        return self.add(action(pack("<BBH", kind, 1, len(fields)) + fields, self._clock_ms))

    def _command(self, verb, player, subjects, item=-1):
        payload = sized_action(Options(), verb, player, list(subjects), (50, 50), item)
        return self.add(action(payload, self._clock_ms))
