"""Each recording is read by the rules, and in the words, of the game that wrote it."""

from struct import pack

import pytest
from aoe2_files import Script, decode, scored
from builder import split, with_header
from support import needs_data, recording

from initiative.adapters.aoe2.catalogue import TECHNOLOGIES, items
from initiative.adapters.aoe2.rules import Rules
from initiative.adapters.aoe2.settings import DEFINITIVE, names
from initiative.adapters.aoe2.world import read_world
from initiative.adapters.events import Capability, Kind


def ordered(decoded, kind):
    return {decoded.decoder.name_of(kind, item) for item in decoded.of(kind)["item"].tolist()}


def test_the_names_before_the_naval_patch_are_those_of_aocref():
    known, rules = names(DEFINITIVE), Rules(save=66.6)
    differing = {
        rules.name_of(table, number)
        for table, number in items()
        if (theirs := (known.technologies if table == TECHNOLOGIES else known.objects).get(number))
        if theirs != rules.name_of(table, number)
    }
    assert differing == {"Counterweights", "Heavy Demolition Ship"}  # aocref has the boxes' forms


@pytest.mark.parametrize(
    ("number", "save", "name"),
    [
        (34, 66.6, "War Galley"),
        (34, 67.2, "Medium Warships"),
        (35, 68.0, "Heavy Warships"),
        (7, 50.7, "Mahouts"),
        (7, 60.0, "Citadels"),
        (237, 12.5, "Arbalest"),
    ],
)
def test_an_upgrade_has_the_name_of_its_time(number, save, name):
    assert Rules(save=save).name_of(TECHNOLOGIES, number) == name


@needs_data
def test_berbers_order_galleon_and_their_galleys_become_galleons():
    decoded = decode(recording("aoe2/duels/cc700891427ca7db.zip"))
    upgrades = ordered(decoded, Kind.RESEARCH)
    assert {"War Galley", "Galleon"} <= upgrades
    assert "Dragon Ship" not in upgrades
    assert decoded.decoder.vocabulary.lines["Galleon"] == ("Galley", "Galleon")


@needs_data
def test_every_upgrade_of_an_hd_game_has_a_name():
    upgrades = ordered(decode(recording("aoe2/formats/hd-5.8-team.zip")), Kind.RESEARCH)
    assert {"Cartography", "Tracking"} <= upgrades
    assert None not in upgrades


@needs_data
def test_hindustanis_were_indians_until_2022():
    def factions(name):
        return {p.faction for p in decode(recording(f"aoe2/teams/{name}.zip")).decoder.info.players}

    assert "Indians" in factions("f2c5e0ef5cafad09")
    assert "Hindustanis" in factions("a9177032bf13f0ae")


@needs_data
def test_wololo_kingdoms_is_known_by_its_civilisations_if_it_states_no_number():
    header, body = split(recording("aoe2/formats/userpatch-1.5-duel.zip"))
    changed = bytearray(header)
    for state in read_world(header).players.values():
        at = state.at + 6 + 4 * 198
        changed[at : at + 4] = bytes(4)
    players = decode(with_header(changed, body)).decoder.info.players
    assert [player.faction for player in players] == ["Malians", "Spanish"]


@needs_data
def test_units_start_upgraded_as_far_as_the_civilisation_allows():
    cumans, franks = decode(recording("field/death-match.zip")).decoder.info.players
    assert dict(cumans.upgraded)["Spearman"] == dict(franks.upgraded)["Spearman"] == "Halberdier"
    assert dict(cumans.upgraded)["Scout Cavalry"] == "Hussar"
    assert dict(franks.upgraded)["Scout Cavalry"] == "Light Cavalry"
    assert not decode(recording("field/restored.zip")).decoder.info.players[0].upgraded


@needs_data
def test_a_dropped_player_did_not_resign():
    result = scored(recording("aoe2/duels/0cb4549c69dadd5f.zip")).result
    assert (result.winner, result.resigned) == (0, [2])
    assert result.text.endswith(" dropped out")


@needs_data
def test_a_team_game_takes_no_ratings_from_the_duel_ladder():
    assert decode(recording("aoe2/teams/9ffc5204f5540e0b.zip")).decoder.facts()["ratings"] == {}


def test_return_of_rome_has_its_own_ages_names_and_prices():
    header, body = split(bytes(Script().queue(83).research(101).wait(200).queue(281)._data))
    usual, rome = pack("<4I", 1000, 1, 1, 2), pack("<4I", 1000, 1, 1, 11)  # the list of DLC
    decoded = decode(with_header(header.replace(usual, rome, 1), body))
    info = decoded.decoder.info
    assert (info.start_age, *info.milestones) == ("Stone Age", "Tool Age", "Bronze Age", "Iron Age")
    assert ordered(decoded, Kind.TRAIN) == {"Villager", "Clubman"}
    assert decoded.of(Kind.TRAIN)[["value", "work_ms"]].tolist() == [(50, 20_000), (50, 26_000)]
    assert Capability.SNAPSHOTS not in info.capabilities
    assert any("Return of Rome" in caveat for caveat in info.caveats)
