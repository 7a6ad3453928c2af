"""Advantages: their terms, their learning, and the turns that decide whether they are used."""

import json
from dataclasses import replace
from functools import cache
from random import Random

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reef
import ring
from oomdp import BoxRelation
from oomdp.config.values import SelectorConfig
from oomdp.dynamics.rulebook import FORMAT, Advantage, Rulebook
from oomdp.dynamics.wording import sentence
from oomdp.values import boosting
from oomdp.values.feature_tests import parse_test
from oomdp.values.features import feature_names, kinds
from oomdp.values.replay import BLOCK_STEPS, CUT, DIED, ENDED, GOES_ON, ReplayBuffer
from oomdp_agents import episode
from oomdp_agents.default import DefaultAgent
from oomdp_agents.learned import DynamicsAndValues
from oomdp_agents.selector import Selector

NAMES = feature_names(ring.CLASSES, [BoxRelation("near", gap=(0, 9))])
KINDS = kinds(len(NAMES), 1)


def play(model, world, seeds, frozen=True):
    """The mean return."""
    total = 0
    for seed in seeds:
        agent = DefaultAgent(model, None, Random(seed), frozen=frozen)
        total += sum(transition.reward for transition, _ in episode(world, agent, seed))
    return total / len(seeds)


@cache
def boxer():
    play(model := DynamicsAndValues(ring.DOMAIN), ring.Ring(), range(50), frozen=False)
    return model


def score_by(book):
    model = DynamicsAndValues(ring.DOMAIN)
    model.rulebook = book
    return play(model, ring.Ring(), range(100, 105))


def test_advantages_win_a_game_that_no_contact_explains():
    book = boxer().rulebook
    assert score_by(book) > 10 + 2 * score_by(msgspec.structs.replace(book, advantages=()))
    assert any("the nearest bag is" in line and "is better" in line for line in boxer().rules())


def test_the_search_keeps_a_game_that_it_plays_better():
    play(model := DynamicsAndValues(reef.DOMAIN), reef.Reef(), range(25), frozen=False)
    assert model.to_json()["selector"]["ticks"] > 2_500
    assert model.rulebook.rules and not model.rulebook.advantages


def test_written_advantages_are_all_that_it_plays_by():
    advantages = (
        Advantage(press=("fire",), when=("dx(bag) in 16..32",), value=1),
        Advantage(press=("right",), when=("dx(bag) >= 33",), value=1),
        Advantage(press=("left",), when=("dx(bag) <= 15",), value=1),
    )
    assert score_by(Rulebook(format=FORMAT, advantages=advantages)) > 10
    shy = Advantage(press=("fire",), value=-2)
    assert score_by(Rulebook(format=FORMAT, advantages=(*advantages, shy))) < 2


def test_a_restored_model_goes_on_learning_as_the_original_would():
    original, restored = DynamicsAndValues(ring.DOMAIN), DynamicsAndValues(ring.DOMAIN)
    play(original, ring.Ring(), range(11), frozen=False)
    restored.restore(json.loads(json.dumps(original.to_json())))
    for model in (original, restored):
        play(model, ring.Ring(), range(11, 15), frozen=False)
    assert original.to_json()["values"]["parts"] and restored.to_json() == original.to_json()


def test_the_order_of_the_classes_makes_no_difference_to_a_restored_model():
    original = DynamicsAndValues(ring.DOMAIN)
    swapped = DynamicsAndValues(replace(ring.DOMAIN, classes=ring.CLASSES[::-1]))
    play(original, ring.Ring(), range(11), frozen=False)
    swapped.restore(json.loads(json.dumps(original.to_json())))
    for model in (original, swapped):
        play(model, ring.Ring(), range(11, 15), frozen=False)
    assert original.to_json()["values"]["parts"] and swapped.to_json() == original.to_json()


def test_the_last_of_many_classes_has_features_even_if_it_is_added_in_training():
    others = tuple(f"thing{n}" for n in range(70))
    model = DynamicsAndValues(replace(ring.DOMAIN, classes=("boxer", "first")))
    play(model, ring.Ring(), range(1), frozen=False)
    model.domain = replace(ring.DOMAIN, classes=("boxer", "first", *others, "bag"))
    play(model, ring.Ring(), range(1, 40), frozen=False)
    assert any("dx(bag)" in term for entry in model.rulebook.advantages for term in entry.when)


@pytest.mark.parametrize(
    "damage",
    [
        lambda values: values["experience"]["blocks"][0].update(actions=[]),
        lambda values: values["experience"]["blocks"][0].update(data="AAAA"),
        lambda values: values["experience"]["blocks"][0].update(actions=[99] * BLOCK_STEPS),
        lambda values: values["parts"].append([[], 99]),
        lambda values: values["parts"].append([[[9999, 1, 1]], 1]),
    ],
)
def test_damaged_values_are_refused(damage):
    damage((saved := boxer().to_json())["values"])
    with pytest.raises(ValueError):
        DynamicsAndValues(ring.DOMAIN).restore(saved)


def test_any_class_has_terms_of_its_own():
    names = feature_names(("nearest", "Nearest", "big  bag", "a <= 1"))
    assert [parse_test(f"{n} >= 1", names).column for n in names if n.startswith("dx")] == [
        column for column, name in enumerate(names) if name.startswith("dx")
    ]


@given(st.integers(0, len(NAMES) - 1), st.lists(st.integers(0, 250), min_size=2, max_size=6))
def test_a_term_holds_of_just_the_values_in_its_bins_and_reads_back(column, values):
    experience, features = ReplayBuffer(), np.full(len(NAMES), np.nan)
    for step in range(BLOCK_STEPS):
        features[column] = values[step % len(values)]
        experience.add(features, KINDS, 0, 0, GOES_ON, BLOCK_STEPS)
    bins = experience.batch(KINDS).bins[column, : len(values)].tolist()
    term = experience.test_of(KINDS, column, bins[0], bins[0])
    assert [term.low <= value <= term.high for value in values] == [b == bins[0] for b in bins]
    assert parse_test(term.text(NAMES).upper(), NAMES) == term
    words = sentence(Advantage(press=("fire",), when=(term.text(NAMES),), value=1), "boxer")
    assert words.startswith("if ") and "inf" not in words


def test_a_return_stops_at_a_death_or_the_end_and_does_not_cross_a_cut():
    values, rewards = np.zeros(5), np.array([0.0, 1, 0, 4, 0])
    for end, expected in [(GOES_ON, [1, 2]), (DIED, [0.5, 1]), (ENDED, [0.5, 1]), (CUT, [0, 0])]:
        ends = np.array([GOES_ON, end, GOES_ON, GOES_ON, GOES_ON])
        assert (
            boosting.return_errors(values, values, rewards, ends, 0.5, 1)[:2].tolist() == expected
        )


@pytest.mark.parametrize("better", [False, True])
def test_the_better_way_to_play_gets_most_turns_and_the_other_keeps_some(better):
    turns, greedy = Selector(), []
    for _ in range(30_000):
        greedy.append(turns.values_turn)
        turns.add_tick(4 if turns.values_turn == better else 0.1, False, True, SelectorConfig())
    assert turns.values_win(SelectorConfig()) == better
    assert 0.7 < greedy[-10_000:].count(better) / 10_000 < 0.97


def test_a_small_lead_wins_only_once_the_search_has_had_its_practice():
    turns, won = Selector(), []
    for _ in range(30_000):
        turns.add_tick(1.5 if turns.values_turn else 1, False, True, SelectorConfig())
        won.append(turns.values_win(SelectorConfig()))
    assert not any(won[:8_000]) and won[-1]
