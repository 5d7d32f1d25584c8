"""The player book: what it may know of a match, and that nothing harms it."""

import pickle
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
from msgspec.structs import replace
from seasons import DAY, START, entry
from support import ROOT

from initiative.engine.players import book as module
from initiative.engine.players.book import Book, BookError
from initiative.engine.players.history import History
from initiative.engine.players.pregame import enter_match, find_pregame, pregames
from initiative.engine.players.strengths import PRIOR_EVIDENCE, RATE, Strength, after_result

SAMPLE = ROOT / "tests" / "stored" / "players-1.sqlite"


@pytest.fixture
def book():
    return Book()


def answers(book, matches):
    return [History(book.matches(match.info.game)).pregame(match) for match in matches]


def chance(book, match):
    (pregame,) = answers(book, [match])
    return pregame and pregame.win[0]


def league(seed, count=60):
    dice, names = random.Random(seed), ["Ada", "Bo", "Cy", "Di", "Ed"]
    return [entry(day, *dice.sample(names, 2), dice.randrange(2)) for day in range(count)]


def test_one_result_gives_the_hand_worked_chance(book):
    book.enter([entry(0, "Ada", "Bo")])
    # Each moves by 1.5 * 0.5 / sqrt(0.25 + 0.2), and the gap is divided by sqrt(1 + 2 * 2 / 0.45).
    assert chance(book, entry(1, "Ada", "Bo")) == pytest.approx(0.67064, abs=1e-5)
    assert (
        answers(book, [entry(1, "Bo", "Ada")])[0].win[::-1]
        == answers(book, [entry(1, "Ada", "Bo")])[0].win
    )
    assert 0.5 < chance(book, entry(1, "Ada", "Cy")) < 0.67
    assert chance(book, entry(1, "Cy", "Di")) is None


def test_a_match_uses_neither_its_own_result_nor_a_later_one(book):
    pack = [entry(game / 24, "Ada", "Bo", ratings=(1500, 1400) * (game == 2)) for game in range(3)]
    book.enter(pack)
    assert chance(book, pack[0]) is None
    assert chance(book, pack[1]) == pytest.approx(0.67064, abs=1e-5)
    assert chance(book, entry(0, "Ada", "Bo", id="in the same second")) is None
    other_view = replace(pack[0], info=replace(pack[0].info, played_at=START + 5))
    assert chance(book, other_view) is None


def test_an_undated_match_counts_only_from_when_it_was_entered(book):
    book.enter([entry(None, "Ada", "Bo"), entry(0, "Cy", "Di")])
    assert chance(book, entry(5, "Ada", "Bo")) is None
    assert chance(book, entry((time.time() - START) / DAY + 1, "Ada", "Bo")) > 0.5
    assert chance(book, entry(None, "Cy", "Di")) is None


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_entry_changes_no_answer(book, tmp_path, seed):
    matches, in_order = league(seed, 25), Book(tmp_path / "in order")
    expected = []
    for match in matches:
        expected += answers(in_order, [match])
        in_order.enter([match])
    shuffled = random.Random(seed).sample(matches, len(matches))
    for first in range(0, len(matches), 5):
        book.enter(shuffled[first : first + 5] * 2)
    assert answers(book, matches) == expected
    assert sum(map(bool, expected)) > 20


def test_an_answer_follows_the_book_and_not_what_was_asked_before(book):
    match = entry(9, "Ada", "Bo")
    book.enter([match])
    assert chance(book, match) is None
    book.enter([entry(0, "Ada", "Bo")])
    assert chance(book, match) == pytest.approx(0.67064, abs=1e-5)


def test_a_game_that_has_not_aired_is_not_used(book):
    first, second = entry(0, "Ada", "Bo"), entry(1, "Ada", "Bo")
    book.enter([first])
    assert find_pregame(second).preview.head_to_head == (1, 0)
    pregame, _, preview = find_pregame(second, unaired={first.info.id})
    assert (pregame, preview.head_to_head, preview.players[0].games) == (None, None, 0)


def test_the_learner_is_rivers_adagrad():
    from river import optim

    optimizer, values = optim.AdaGrad(RATE, eps=PRIOR_EVIDENCE), {0: 0.0, 1: 0.0}
    strengths = [Strength(), Strength()]
    for winner in (0, 0, 1, 0, 1, 1):
        slope = optim.losses.Log().gradient(winner == 0, values[0] - values[1])
        values = optimizer.step(values, {0: slope, 1: -slope})
        strengths = after_result([0, 1], strengths, winner)
    assert [strength.value for strength in strengths] == pytest.approx([values[0], values[1]])


def test_it_remembers_the_latest_earlier_ratings_of_the_same_ladder(book):
    book.enter(
        [
            entry(0, "Ada", "Cy", ratings=(1000, 1000)),
            entry(1, "Ada", "Cy", ratings=(1400, 1000)),
            entry(1, "Di", "Bo", ratings=(1000, 1000)),
            entry(2, "Ada+Bo", "Cy+Di", None, ratings=(2000, 2200, 1500, 1500)),
            entry(9, "Ada", "Bo", ratings=(500, 2500)),
        ]
    )
    duel, teams, much_later = answers(
        book, [entry(3, "Ada", "Bo"), entry(3, "Ada+Cy", "Bo+Di"), entry(900, "Ada", "Bo")]
    )
    assert (duel.ratings, duel.source) == ((1400, 1000), "book")
    assert teams.ratings == (1750, 1850)
    assert much_later.ratings is None


def test_players_are_followed_by_id_and_within_one_game(book):
    book.enter([entry(0, "Ada", "Bo")])
    later = entry(1, "Ada", "Bo")

    def changed(**fields):
        players = tuple(
            replace(p, **{key: value + str(p.number) for key, value in fields.items()})
            for p in later.info.players
        )
        return replace(later, info=replace(later.info, players=players))

    assert chance(book, changed(name="New name")) > 0.6
    assert chance(book, changed(profile="namesake")) is None
    assert chance(book, entry(1, "Ada", "Bo", game="chess")) is None


def test_a_second_view_adds_the_result_that_the_first_lacked(book):
    book.enter([entry(0, "Ada+Bo", "Cy+Di", None, ratings=(1000,) * 4)])
    assert chance(book, entry(1, "Ada", "Cy")) is None
    book.enter([entry(0, "Ada+Bo", "Cy+Di", 1)])
    assert chance(book, entry(1, "Ada", "Cy")) < 0.5


def test_unfinished_uneven_and_simulated_matches_stay_out(book):
    unfinished = replace(entry(0, "Ada", "Bo"), finished=False)
    book.enter([unfinished, entry(0, "Ada", "Bo+Cy"), entry(0, "Ada", "Di", simulated=True)])
    assert not book.path.exists()


@pytest.mark.parametrize("name", ["players-1.sqlite", "players-2.sqlite"])
def test_a_stored_book_opens_whole_before_and_after_it_is_written_to(book, name):
    shutil.copy(SAMPLE.with_name(name), book.path)
    before = book.matches("skirmish")
    rated, learned = answers(book, [entry(5, "Ada", "Bo"), entry(5, "Cy", "Di")])
    assert rated.ratings == (1500, 1400)
    assert learned.win[0] == pytest.approx(0.67064, abs=1e-5)
    assert book.path.read_bytes() == SAMPLE.with_name(name).read_bytes()
    book.enter([entry(6, "Ed", "Flo")])
    assert set(before) < set(book.matches("skirmish"))


def test_a_match_of_format_1_gains_its_map_when_it_is_read_again(book):
    shutil.copy(SAMPLE, book.path)
    old = next(match for match in book.matches("skirmish") if match.seats[0].name == "Cy")
    book.enter([entry(None, "Cy", "Di", id=old.id)])
    assert replace(old, map="Lakes") in book.matches("skirmish")


def newer(path):
    shutil.copy(SAMPLE, path)
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")


def foreign(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE recipes (name)")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.write_bytes(b"not a database" * 99),
        lambda path: path.write_bytes(SAMPLE.read_bytes()[:5000]),
        lambda path: path.write_bytes(SAMPLE.read_bytes()[:4096].ljust(40_960, b"\xff")),
        newer,
        foreign,
    ],
)
def test_a_book_that_cannot_be_used_stops_nothing_and_is_left_alone(book, spoil, caplog):
    spoil(book.path)
    before = book.path.read_bytes()
    enter_match(entry(7, "Ada", "Bo"))
    pregame, note, _ = find_pregame(entry(8, "Ada", "Bo"))
    assert pregame is None and str(book.path) in note and str(book.path) in caplog.text
    caplog.clear()
    assert pregames([entry(8, "Ada", "Bo")], "book") == [None] and len(caplog.records) == 1
    assert book.path.read_bytes() == before


def test_a_read_only_book_still_answers(book, monkeypatch):
    book.enter([entry(0, "Ada", "Bo")])
    before, connect = book.path.read_bytes(), sqlite3.connect
    address = f"{book.path.as_uri()}?mode=ro"  # permissions do not bind the root user
    monkeypatch.setattr(
        sqlite3, "connect", lambda *_, **__: connect(address, uri=True, isolation_level=None)
    )
    with pytest.raises(BookError):
        book.enter([entry(1, "Ada", "Bo")])
    assert chance(book, entry(2, "Ada", "Bo")) == pytest.approx(0.67064, abs=1e-5)
    assert book.path.read_bytes() == before


def test_a_book_that_another_process_is_writing_still_answers(book, monkeypatch):
    book.enter([entry(0, "Ada", "Bo")])
    monkeypatch.setattr(module, "_BUSY_S", 0.05)
    with closing(sqlite3.connect(book.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert chance(book, entry(2, "Ada", "Bo")) == pytest.approx(0.67064, abs=1e-5)


def test_two_processes_lose_nothing(book, tmp_path):
    code = f"""if True:
        import pickle, sys
        from initiative.engine.players import book
        book._BUSY_S = 60
        for match in pickle.load(open({str(tmp_path / "matches")!r}, "rb"))[int(sys.argv[1]) :: 2]:
            book.Book().enter([match])"""
    matches, alone = league(0, 30), Book(tmp_path / "alone")
    (tmp_path / "matches").write_bytes(pickle.dumps(matches))
    both = [subprocess.Popen([sys.executable, "-c", code, half]) for half in "01"]
    assert [process.wait() for process in both] == [0, 0]
    alone.enter(matches)
    assert answers(book, matches) == answers(alone, matches)
