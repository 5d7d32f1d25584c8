"""Checks the lessons on the real duels, or prints random ones for somebody to judge.

``python bench/lessons.py`` prints the figures. The games are cut into thirds, and each third is
judged by a yardstick made from the other two. The rules and margins were chosen without the first
third, so its counts are given apart. Further recordings can be named, to be counted with it.

``python bench/lessons.py --judge 50 --seed 1`` prints that many of the lessons that users get, each
with the plain events of its span. Those of StarCraft II are read by sc2reader.
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from common import DATA, Row, limit_row, print_rows, recording
from lessons_evidence import AOE2_NOTE, SC2_NOTE, Tracked, aoe2_evidence, disagreement

from initiative import InitiativeError, read_match
from initiative.adapters.coaching import coaching_of
from initiative.engine.cli.rebuild_yardsticks import summed_up
from initiative.engine.match.lessons import Pupil, lessons_of
from initiative.engine.text import clock

GAMES = {"aoe2": "aoe2/*duels/*.zip", "sc2": "sc2/*/*.SC2Replay"}
_COMPARED = 60  # replays, since sc2reader is slow


Duel = tuple[Pupil, Pupil]  # the winner and the loser


def third_of(path: Path) -> int:
    return int(path.stem, 16) % 3


def duels(paths: Sequence[Path]) -> Iterator[Duel]:
    """The regular ones."""
    for path in paths:
        try:
            match = read_match(path)
        except InitiativeError:
            continue
        assert match.info
        pupils = [match.pupil(player.number) for player in match.info.players]
        if any(pupil.exemplary for pupil in pupils):
            loser, winner = sorted(pupils, key=lambda pupil: pupil.exemplary)
            yield winner, loser


def kinds_in(known: Sequence[Duel], fresh: Sequence[Duel]) -> list[list[list[str]]]:
    """By fresh duel, the kinds of the winner's lessons and of the loser's."""
    reference = summed_up([winner for winner, _ in known])
    return [
        [[one.kind for one in lessons_of(pupil, reference=reference)] for pupil in duel]
        for duel in fresh
    ]


def frequencies(game: str, thirds: Sequence[list[Duel]], further: list[Duel]) -> list[Row]:
    coaching = coaching_of(game)
    assert coaching
    apart = kinds_in(thirds[1] + thirds[2], thirds[0] + further)
    every = apart + kinds_in(thirds[0] + thirds[2], thirds[1])
    every += kinds_in(thirds[0] + thirds[1], thirds[2])
    rows = []
    for name, games in (("kept apart", apart), ("in all", every)):
        where = f"{game}, {len(games)} duels {name}"
        for kind in coaching.kinds:
            winners, losers = (sum(kind in duel[at] for duel in games) for at in range(2))
            figures = {"ours": f"{losers} losers", "peer": f"{winners} winners"}
            rows.append({"work": f"{where}: {kind}", **figures, "met": losers > winners})
        winners, losers = (
            100 * sum(not duel[at] for duel in games) / len(games) for at in range(2)
        )
        work = f"{where}: losers with no lesson"
        rows.append(limit_row(work, losers, 25, "%", peer=f"{winners:.3g} % of winners"))
    return rows


def against_tracker(paths: Sequence[Path]) -> list[Row]:
    counts, wrong = Counter[str](), Counter[str]()
    for path in paths:
        match, tracked = read_match(path), Tracked(path)
        assert match.info
        for player in match.info.players:
            for habit in match.pupil(player.number).habits:
                if habit.text:
                    counts[habit.kind] += 1
                    if reason := disagreement(habit, tracked, player.number):
                        wrong[habit.kind] += 1
                        print(f"{path.name}, player {player.number}: {habit.text}; {reason}")
    work = f"sc2: figures unlike sc2reader's, of {counts.total()} of {len(counts)} kinds"
    return [limit_row(work, 100 * wrong.total() / counts.total(), 2, "%")]


def measure(more: Sequence[Path] = ()) -> list[Row]:
    rows, further = [], list(duels(more))
    for game, pattern in GAMES.items():
        paths = sorted(DATA.glob(pattern))
        thirds = [list(duels([path for path in paths if third_of(path) == n])) for n in range(3)]
        rows += frequencies(game, thirds, [duel for duel in further if duel[0].info.game == game])
    replays = sorted(DATA.glob(GAMES["sc2"]))
    return rows + against_tracker(random.Random(0).sample(replays, _COMPARED))


def judge(count: int, seed: int) -> None:
    """The games take turns."""
    dice = random.Random(seed)
    paths = [sorted(DATA.glob(pattern)) for pattern in GAMES.values()]
    print(AOE2_NOTE, SC2_NOTE, sep="\n\n")
    number = 0
    while number < count:
        pool = paths[number % len(paths)]
        path = pool.pop(dice.randrange(len(pool)))
        match = read_match(path)
        info = match.info
        assert info
        if not (found := [(p, one) for p in info.players for one in match.lessons(p.number)]):
            continue
        (player, lesson), number = dice.choice(found), number + 1
        times = (lesson.since_ms, lesson.until_ms, match.clock_ms)
        since, until, end = (clock(ms, info.clock_scale) for ms in times)
        print(f"\n## {number}. {info.game} {path.stem}, P{player.number} ({player.faction})")
        print(f"LESSON ({lesson.title}, {since} to {until}; the game ends at {end}): {lesson.text}")
        if info.game == "sc2":
            lines = Tracked(path).evidence(lesson, player.number, info.clock_scale)
        else:
            lines = aoe2_evidence(recording(path), lesson, player.number)
        print(*lines, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("more", nargs="*", type=Path, metavar="RECORDING")
    parser.add_argument("--judge", type=int, metavar="N")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.judge:
        judge(arguments.judge, arguments.seed)
    else:
        print_rows(measure(arguments.more))
