"""The tracker driving a broadcast, in made-up time, as a viewer of the overlay sees it."""

import random

import msgspec
from pictures import CATCH_UP_SECONDS, FRAMES_PER_SECOND, mark, script, truth_at
from show import Show

from initiative.adapters.games import SIMULATED
from initiative.engine.picture.tracker import Tracker
from initiative.engine.recordings.one import score

STEP = 0.05
READING_SECONDS = 0.1  # from the screenshot to the server


def follow(seed):
    """The script of ``bench/picture.py``, with one reading in fifty wrong."""
    chance, shots = random.Random(seed), script(score(SIMULATED).result.game_ms / 1000)
    show, tracker = Show(replay=SIMULATED), Tracker()
    start, look_at, samples, heard = show.now.steady, 0.0, [], []

    def shown(at):
        return truth_at(shots, int((at - start) * FRAMES_PER_SECOND) / FRAMES_PER_SECOND)

    while (now := show.now.steady) < start + sum(shot.seconds for shot in shots):
        if now >= look_at:
            truth = shown(at := max(now - READING_SECONDS, start))
            seconds = chance.randrange(1800) if chance.random() < 0.02 else int(truth.clock)
            tracker.see(at + chance.uniform(0, 0.05), None if truth.shot.cutaway else seconds)
            show.broadcast.see_picture(tracker.time, on=True)
            look_at = now + tracker.interval - chance.uniform(-0.02, 0.04)
        show.tick()
        heard += [(now, msgspec.to_builtins(message)) for message in show.sent]
        show.sent.clear()
        samples.append((now, shown(now)))
        show.skip(STEP)
    return mark(shots, samples, heard)


def test_the_overlay_keeps_step_and_never_spoils_the_result():
    within, catching_up, result_after, _ = zip(*map(follow, range(5)), strict=True)
    assert sum(within) / len(within) >= 0.95
    assert max(catching_up) <= CATCH_UP_SECONDS
    assert min(result_after) >= 0 and max(result_after) < 2
