"""The process pool."""

import pickle

import pytest

from initiative.engine.recordings.pool import Workers
from initiative.engine.training.recipes import ANY_GAME, PAPER, Recipe


def test_a_call_that_cannot_be_sent_is_an_error_and_no_hang():
    with pytest.raises((pickle.PicklingError, AttributeError)):
        list(Workers(2).map(repr, [(lambda: None,)] * 20, "Sending"))


def test_recipes_reach_other_processes():
    recipes = [Recipe("plain", None, (), frozenset()), ANY_GAME, PAPER]
    calls = [(recipe, "keeps") for recipe in recipes]
    assert list(Workers(2).map(getattr, calls, "Sending")) == [each.keeps for each in recipes]
