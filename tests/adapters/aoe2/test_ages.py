"""When an age is reached: by the game's notice, or else by the town centre's queue."""

import json
import re
from struct import pack

import numpy as np
import pytest
from aoe2_files import CHAT, DUELS, TICK, Script, decode, real, rewritten, walk
from builder import chat, notice
from support import needs_data

from initiative.adapters.events import Kind

VILLAGER, LOOM, FEUDAL_AGE, CASTLE_AGE = 83, 22, 101, 102
PERSIANS, GOTHS, MALAY = 8, 3, 29
WAIT = 2.5  # for the notice of the first age


def arrivals(script):
    return (script.wait(1000).decoded().of(Kind.MILESTONE)["game_ms"] / 1000).tolist()


def about(*seconds):
    return pytest.approx(seconds, abs=0.5)  # a tick


def test_without_notices_an_age_waits_for_its_queue():
    script = Script().queue(VILLAGER).research(LOOM).research(FEUDAL_AGE).wait(400)
    assert arrivals(script.research(CASTLE_AGE)) == about(25 + 25 + 130 + WAIT, 400 + 160)


@pytest.mark.parametrize(
    ("civilisation", "seconds"), [(MALAY, 25 + 130 / 1.66), (PERSIANS, 155 / 1.05), (GOTHS, 131)]
)
def test_civilisations_bonuses(civilisation, seconds):
    script = Script(civilisations=(civilisation, 1)).research(LOOM).research(FEUDAL_AGE)
    assert arrivals(script) == about(seconds + WAIT)


def test_cancelling_what_is_ahead_brings_an_age_forward():
    script = Script().queue(VILLAGER).research(FEUDAL_AGE).wait(10).cancel(0)
    assert arrivals(script) == about(10 + 130 + WAIT)


def test_a_double_click_changes_nothing_and_a_later_one_starts_anew():
    assert arrivals(Script().research(FEUDAL_AGE).wait(1).research(FEUDAL_AGE)) == about(130 + WAIT)
    script = Script().research(FEUDAL_AGE).wait(40).cancel(0).wait(60).research(FEUDAL_AGE)
    assert arrivals(script) == about(60 + 130 + WAIT)


def plain(text):
    return pack("<IiI", 4, -1, len(text.encode())) + text.encode()


NOTICES = [
    notice(1, 1),
    chat(player=1, channel=0, message="2 Ada 升级至封建时代。", messageAGP=""),
    chat(player=1, message=" Ada — переход в феодальную эпоху.", messageAGP="@#1 Ada — переход"),
    plain("@#12 Ada ist zur Feudalzeit vorangeschritten.\0"),
]
NO_NOTICES = [
    chat(player=1, message="<player_id,1,0> advanced to the Feudal Age.", destinationMap=12),
    chat(player=1, message="Ada advanced to the Feudal Age.", messageAGP="@#12 Ada: Ada advanced"),
    chat(player=1, message="gl hf", messageAGP=""),
    plain("@#12 Ada: Ada advanced to the Feudal Age."),
    plain("{not JSON"),
    notice(2, 1),
]


@pytest.mark.parametrize("line", NOTICES + NO_NOTICES, ids=lambda _: "")
def test_only_the_games_own_line_is_a_notice(line):
    script = Script(names=("Ada",)).queue(VILLAGER).research(FEUDAL_AGE).wait(135).add(line)
    assert arrivals(script) == about(135 if line in NOTICES else 155 + WAIT)


def test_notices_that_come_too_soon_are_left_from_another_game_or_typed():
    script = Script().add(notice(1, 1)).wait(10).research(FEUDAL_AGE).wait(60).add(notice(1, 1))
    assert arrivals(script) == about(140 + WAIT)


def test_once_a_recording_has_notices_each_age_waits_for_its_own():
    script = Script().research(FEUDAL_AGE).wait(130).add(notice(1, 1))
    script.wait(200).research(CASTLE_AGE).wait(444).add(notice(1, 2))
    assert arrivals(script) == about(130, 444)


# The words for the three ages in the languages of our recordings.
WORDS = (
    "eudal|féodal|феод|封建",
    "Castle Age|Castillos|Ritterzeit|châteaux|замков|城堡",
    "Imperial|impérial|импер|帝王",
)
VERBS = "advanced to|avanzó|vorangeschritten|progressé|переход|升.至"


def true_times(data):
    """Read by their words, which the decoder never does."""
    times, clock_ms = {}, 0
    for operation, record in walk(data):
        if operation == TICK:
            clock_ms += int.from_bytes(record[4:], "little")
        elif operation == CHAT and clock_ms > 60_000:
            text = record[12:].rstrip(b"\0").decode(errors="replace")
            player = json.loads(text)["player"] if text.startswith("{") else int(text[2])
            for age, words in enumerate(WORDS):
                if re.search(words, text) and re.search(VERBS, text):
                    times.setdefault((player, age), clock_ms)
    return times


def errors(data, truth):
    ours = decode(data).of(Kind.MILESTONE)[["player", "item", "game_ms"]].tolist()
    times = {(player, age): game_ms for player, age, game_ms in ours}
    return [abs(times.get(key, np.inf) - game_ms) / 1000 for key, game_ms in truth.items()]


def from_nobody(data):
    """The chat lines name no player. A pattern that starts with plain text is found quickly."""
    return re.sub(rb"@#(?<=\0\0@#)\d", b"@#0", re.sub(rb'"player":\d', b'"player":0', data))


@needs_data
def test_the_ages_of_real_duels():
    with_notices, without = [], []
    for name in DUELS:
        data = real(name)
        truth = true_times(data)
        with_notices += errors(data, truth)
        without += errors(from_nobody(data), truth)
    told, untold = np.mean(np.array(with_notices) <= 2), np.mean(np.array(without) <= 5)
    print(f"Of {len(without)} ages, {told:.1%} with notices and {untold:.1%} without are in time.")
    assert len(without) > 700
    assert told >= 0.97 and 0.9 <= untold < told


@needs_data
def test_the_malay_reach_their_ages_in_the_right_order_without_notices():
    data = real("duels/98ad0abd01244ac3")
    ours = decode(rewritten(data, CHAT, lambda _: b"")).of(Kind.MILESTONE)
    assert ours[["player", "item"]].tolist() == list(true_times(data))
