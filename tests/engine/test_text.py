from initiative.adapters.events import Player
from initiative.engine.text import clock, listed, percentages


def test_clock():
    assert [clock(ms) for ms in (0, 61_999, 3_600_000)] == ["0:00", "1:01", "1:00:00"]
    assert clock(14_000, 1 / 1.4) == "0:10"


def test_percentages_add_up_and_only_a_result_is_certain():
    assert [percentages(win) for win in (0, 0.505001, 0.999)] == [(0, 100), (51, 49), (99, 1)]
    assert [percentages(win) for win in (0.625, 0.375)] == [(63, 37), (37, 63)]


def test_a_name_holds_no_control_characters():
    player = Player(number=1, side=0, name="\x1b[2JAda\r\nL\u2028\x00 風\ud800")
    assert player.name == "[2JAda L  風"


def test_listed():
    assert [listed("ABC"[:count]) for count in range(4)] == ["", "A", "A and B", "A, B and C"]
