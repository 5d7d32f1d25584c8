import pytest

from initiative.engine.messages import PlayerCard, Side
from initiative.engine.players.people import People, side_of_first


def sides(text):
    """Sides from "Ada#1,Bo/Cy", where a profile id follows the #."""
    people = [[one.partition("#") for one in side.split(",")] for side in text.split("/")]
    return [Side([PlayerCard(0, name, "", "", id) for name, _, id in side]) for side in people]


@pytest.mark.parametrize(
    ("earlier", "later", "side"),
    [
        ("Ada/Bo", "Ada/Bo", 0),
        ("Ada/Bo", "bo/[X] Ada", 1),
        ("Ada#1/Bo#2", "Robert#2/Lovelace#1", 1),
        ("Ada/Bo", "Ada#1/Bo#2", 0),
        ("Ada#1/Bo#2", "Ada#3/Bo#2", None),
        ("Ada,Bo/Cy,Di", "Di,Cy/Bo,Ada", 1),
        ("Ada,Bo/Cy,Di", "Ada,Cy/Bo,Di", None),
        ("Ada/Bo", "Ada,Cy/Bo", None),
        ("[A]/Bo", "[B]/Bo", None),
    ],
)
def test_the_same_people_are_found_on_either_side(earlier, later, side):
    assert side_of_first(sides(earlier), sides(later)) == side


def test_a_name_without_an_id_is_the_one_person_who_has_used_it():
    known = sides("Ada#1,Bo#2/Bo#3")
    people = People(player for side in known for player in side.players)
    asked = sides("[aM] ADA,Bo,<X> Cy,Ｃｙ")[0].players
    assert [people.identity(player) for player in asked] == ["1", "name:bo", "name:cy", "name:cy"]
