"""Bounds on the living units of a finished Age of Empires II recording, to judge the estimates by.

Ids are given out in order, so a unit was born by the time that its id, or a higher one, first stood
in a command. It lived at least until its own last command. One that ever builds is a villager, and
one that ever patrols or attack-moves and never builds is a soldier. That gives floors. The ceiling
is the snapshot's count of objects, less the corpses that its sum of states needs at least.
"""

from typing import NamedTuple

import numpy as np
from aoe2_files import body_start, header_of, real
from support import DATA

from initiative.adapters.aoe2.catalogue import DONJON
from initiative.adapters.aoe2.decoder import Aoe2Decoder
from initiative.adapters.events import Kind


def _names(*patterns):
    paths = [path for pattern in patterns for path in (DATA / "aoe2").glob(f"{pattern}.zip")]
    return [f"{path.parent.name}/{path.stem}" for path in sorted(paths, key=lambda path: path.stem)]


GROUPS = {
    "duels": _names("*duels/*", "formats/duel-with*"),
    "team games": _names("teams/*", "formats/team-*"),
}
# A third of each. The settings of the estimates were chosen on the others.
KEPT_APART = {
    "duels": GROUPS["duels"][2::3],
    "team games": _names(
        *("teams/58f0*", "teams/96d9*", "teams/b5e5*", "teams/f8f5*"),
        *("formats/team-2v2", "formats/team-4v4-non-unicode-chat"),
    ),
}


class Readings(NamedTuple):
    """One entry for each player and minute."""

    workers: np.ndarray
    army: np.ndarray
    fewest_workers: np.ndarray
    fewest_soldiers: np.ndarray
    most_units: np.ndarray
    shown: np.ndarray  # whether the estimates were shown as numbers, and not only as a lead

    def workers_too_low(self):
        """The share of readings that are more than 10% and 3 below the floor."""
        return _share_below(self.workers, self.fewest_workers, 0.1, 3)

    def army_too_low(self):
        """The share of readings that are more than 25% and 4 below the floor."""
        return _share_below(self.army, self.fewest_soldiers, 0.25, 4)

    def too_high(self):
        return float(np.mean(self.workers + self.army > self.most_units))


def readings(names):
    """Of all the named recordings that have snapshots."""
    rows = [row for name in names for row in _by_player(real(name))]
    return Readings(*map(np.concatenate, zip(*rows, strict=True)))


def _share_below(estimates, floors, share, count):
    return float(np.mean(floors - estimates > np.maximum(share * floors, count)))


def _by_player(data):
    decoder = Aoe2Decoder()
    batch = decoder.feed(data)
    events, gauges = batch.events[: batch.size], decoder.info.gauges
    times = events["game_ms"][events["kind"] == Kind.SNAPSHOT]
    if len(times) == 0:
        return
    minutes = np.searchsorted(times, np.arange(60_000, times[-1], 60_000), "right") - 1
    minutes = minutes[minutes >= 0]
    lives = _Lives(events, batch.subjects, header_of(data).objects.ids.max())
    sums = _sums(data, times[minutes])

    column = {gauge.name: index for index, gauge in enumerate(gauges)}
    values = events[events["kind"] == Kind.GAUGE]
    tables = {
        player.number: values["value"][values["player"] == player.number].reshape(-1, len(gauges))
        for player in decoder.info.players
    }
    most_dead = np.max([table[minutes, column["dead"]] for table in tables.values()], axis=0)
    for number, table in tables.items():
        _, _, _, states, _, _, objects, *_ = sums[sums[:, :, 8] == number].T
        yield Readings(
            table[minutes, column["workers"]].round(),
            table[minutes, column["army"]].round(),
            lives.alive(lives.villagers, number, times[minutes]),
            lives.alive(lives.soldiers, number, times[minutes]),
            objects - np.maximum(states - 2 * objects, 0) // 3,
            most_dead < gauges[column["workers"]].lead_after,
        )


def _sums(data, times):
    """The eight rows of eleven words that stand before each of the times."""
    blocks, at = [], body_start(data)
    for time in times.tolist():
        at = data.index(time.to_bytes(4, "little"), at)
        while not data.startswith(b"\2\0\0\0", at - 364) or any(data[at - 356 : at - 352]):
            at = data.index(time.to_bytes(4, "little"), at + 1)  # that was an action's time
        blocks.append(np.frombuffer(data, "<i4", 88, at - 352))
    return np.reshape(blocks, (-1, 8, 11))


class _Lives:
    """What the commands prove of each object that they name."""

    def __init__(self, events, subjects, last_starting_id):
        commands = events[(events["kind"] <= Kind.OTHER) & (events["count"] > 0)]
        counts = commands["count"]
        place = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        commands = np.repeat(commands, counts)  # once for each subject
        named = subjects[commands["first"] + place]
        ids, which = np.unique(named, return_inverse=True)

        first_above = np.searchsorted(np.maximum.accumulate(named), ids)
        self.born_ms = np.where(ids <= last_starting_id, 0, commands["game_ms"][first_above])
        last = np.zeros(len(ids), int)
        np.maximum.at(last, which, np.arange(len(named)))
        self.last_ms, self.owner = commands["game_ms"][last], commands["player"][last]

        builds = (commands["kind"] == Kind.BUILD) & (commands["item"] != DONJON)
        self.villagers = np.isin(ids, named[builds])
        self.soldiers = np.isin(ids, named[commands["kind"] == Kind.ATTACK]) & ~self.villagers

    def alive(self, kind, player, times):
        own = kind & (self.owner == player)
        times = times[:, None]
        return ((self.born_ms[own] <= times) & (times < self.last_ms[own])).sum(axis=1)
