"""What is captioned, in which order, and what takes a caption down."""

import pytest
from builder import build
from show import Show

from initiative.engine.broadcast.captions import Captions
from initiative.engine.broadcast.scene import MAX_CAPTION, Caption
from initiative.engine.messages import Moment, Result
from initiative.errors import InitiativeError

GAME = build(seed=1, seconds=900, names=("Ada", "Bo"))


@pytest.fixture
def show(tmp_path):
    (tmp_path / "game.aoe2record").write_bytes(GAME)
    return Show(replay=tmp_path)


def until_a_caption(show):
    for _ in range(500):
        if show.feed["caption"]:
            return
        show.wait(1, step=1)
    raise AssertionError("nothing was captioned")


def aired(*news, game_ms=0):
    """The captions, in order, when all of the news comes at once."""
    captions, texts = Captions(), []
    for one in news:
        captions.add(one)
    for second in range(60):
        captions.advance(second, game_ms, lambda told: Caption(told.text, 0, "moment"))
        texts.append(captions.on_air.text)
    return list(dict.fromkeys(filter(None, texts)))


def moment(text, weight):
    return Moment(0, 1, "fight", text, major=True, weight=weight)


def test_news_that_comes_together_is_told_by_weight_and_short_news_shares_a_caption():
    long = [letter * 100 for letter in "abc"]
    assert aired(*map(moment, long, (0.5, 0.8, 0.6))) == [long[1], long[2], long[0]]
    assert aired(moment("Bo grew", 0.5), moment("Ada won", 0.7)) == ["Ada won. Bo grew"]


def test_the_deciding_fight_and_the_end_are_told_when_other_news_has_gone_stale():
    news = moment("a" * 150, 0.5), moment("b" * 150, 0.95), Result(0, 0, text="Bo has resigned")
    assert aired(*news, game_ms=600_000) == ["Bo has resigned", "b" * 150]
    assert aired(moment("Bo lost 40 units", 0.95), news[2]) == ["Bo lost 40 units. Bo has resigned"]


def test_the_result_goes_up_at_once_and_the_news_that_it_cuts_short_comes_back():
    captions, texts = Captions(), []
    arrivals = {0: moment("a" * 150, 0.5), 1: Result(0, 0, text="Bo has resigned")}
    for second in range(7):
        if second in arrivals:
            captions.add(arrivals[second])
        captions.advance(second, 0, lambda told: Caption(told.text, 0, "moment"))
        texts.append(captions.on_air.text[:2])
    assert texts == ["aa", "Bo", "Bo", "Bo", "aa", "aa", "aa"]


def test_news_that_is_too_long_loses_whole_clauses():
    first = "Ada" * 35 + " won a fight (12 units to 3)"
    assert aired(moment(f"{first}; Bo lost workers (9 to 2, in a raid)", 0.5)) == [
        f"{first}; Bo lost workers"
    ]
    assert aired(moment("word " * 40, 0.5)) == ["word " * 31 + "word…"]


def test_a_long_name_never_makes_a_caption_too_long(show):
    show.do("rename", name="Ada", to="The Countess of Lovelace and her Analytical Engine " * 2)
    show.wait(560, step=1)
    assert 120 < max(len(one.text) for one in show.all("caption")) <= MAX_CAPTION
    assert all(one.text.endswith(one.detail) for one in show.all("caption"))


def test_all_news_of_a_match_is_captioned_with_the_casters_names(show):
    show.do("rename", name="Ada", to="Lovelace")
    show.wait(560, step=1)
    captions = [one for one in show.all("caption") if one.text]
    told = " ".join(one.text for one in captions)
    majors = [one.text.replace("Ada", "Lovelace") for one in show.all("moment") if one.major]
    assert majors and all(text in told for text in majors) and "Ada" not in told
    swings = [one for one in show.all("marker") if one.kind == "swing"]
    of_swings = [one for one in captions if one.kind == "swing"]
    assert swings and [one.since_ms for one in of_swings] == [one.since_ms for one in swings]
    assert all("swing" in one.text and one.text.endswith(one.detail) for one in of_swings)
    assert captions[-1].kind == "result" and captions[-1].text.endswith("Bo resigned")


@pytest.mark.parametrize("seconds", [-1, 1, 30])
def test_a_seek_takes_a_caption_down_and_airs_none_of_what_it_skips(show, seconds):
    until_a_caption(show)
    show.do("pause")
    show.do("nudge", seconds=seconds)
    assert show.feed["caption"] == ""
    show.wait(15, step=1)
    assert sum(bool(one.text) for one in show.all("caption")) == 1


def test_captions_can_be_off_and_the_casters_own_still_air(show):
    until_a_caption(show)
    show.do("set", captions=False)
    assert show.feed["caption"] == ""
    show.sent.clear()
    show.wait(200, step=1)
    assert show.all("moment") and not show.all("caption")
    show.do("say", text="Watch the left", side=1)
    show.wait(9)
    assert [one.text for one in show.all("caption")] == ["Watch the left", ""]


def test_a_caption_that_is_too_long_to_show_is_refused(show):
    with pytest.raises(InitiativeError, match=f"room for {MAX_CAPTION}"):
        show.do("say", text="x" * (MAX_CAPTION + 1))


def test_the_next_live_match_waits_until_the_end_has_been_told(tmp_path):
    show = Show(tmp_path)
    show.write(tmp_path / "1.aoe2record", GAME[:-3000])
    show.wait(3)
    show.append(tmp_path / "1.aoe2record", GAME[-3000:])
    show.write(tmp_path / "2.aoe2record", build(seconds=60, names=("Cy", "Di"))[:-600])
    show.wait(3)
    show.do("seek", to=899_000, confirm=True)
    show.do("say", text="x" * MAX_CAPTION)
    show.wait(25)
    assert show.names == ["Cy", "Di"] and "result" in [one.kind for one in show.all("caption")]
