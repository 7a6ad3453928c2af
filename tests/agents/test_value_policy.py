"""The value policy in toy games, and the selector that decides whether it plays."""

import json
from dataclasses import replace
from functools import cache
from random import Random

import msgspec
import pytest

import reef
import ring
from oomdp import Tick
from oomdp.config import Config
from oomdp.config.keys import changed
from oomdp.config.values import SelectorConfig
from oomdp.dynamics.rulebook import FORMAT, Advantage, Rulebook
from oomdp.values.explanation import weightiest_terms
from oomdp_agents import episode
from oomdp_agents.default import DefaultAgent
from oomdp_agents.learned import DynamicsAndValues
from oomdp_agents.selector import Selector

SOON = changed(Config(), {"selector.opening_ticks": 1200})
FORCED = changed(Config(), {"policy": "values"})


def play(model, world, seeds, frozen=True):
    """The mean return."""
    total = 0
    for seed in seeds:
        agent = DefaultAgent(model, None, Random(seed), frozen=frozen)
        total += sum(transition.reward for transition, _ in episode(world, agent, seed))
    return total / len(seeds)


@cache
def boxer():
    play(model := DynamicsAndValues(ring.DOMAIN, SOON), ring.Ring(), range(50), frozen=False)
    return model


def score_by(book):
    model = DynamicsAndValues(ring.DOMAIN)
    model.rulebook = book
    return play(model, ring.Ring(), range(100, 105))


def test_the_network_wins_a_game_that_no_contact_explains():
    book = boxer().rulebook
    assert score_by(book) > 10 + 2 * score_by(msgspec.structs.replace(book, network=None))
    lines = weightiest_terms(boxer().values, ring.DOMAIN)
    assert any("right of boxer" in line and "fire is better" in line for line in lines)


def test_the_search_keeps_a_game_that_it_plays_better():
    play(model := DynamicsAndValues(reef.DOMAIN, SOON), reef.Reef(), range(25), frozen=False)
    assert model.selector.values.trials
    assert model.rulebook.rules and not model.rulebook.has_values


def test_written_advantages_play_alone_and_add_to_a_network():
    advantages = (
        Advantage(press=("fire",), when=("dx(bag) in 16..32",), value=1),
        Advantage(press=("right",), when=("dx(bag) >= 33",), value=1),
        Advantage(press=("left",), when=("dx(bag) <= 15",), value=1),
    )
    assert score_by(Rulebook(format=FORMAT, advantages=advantages)) > 10
    shy = Advantage(press=("fire",), value=-20)
    assert score_by(msgspec.structs.replace(boxer().rulebook, advantages=(shy,))) < 2


class Corner(ring.Ring):
    """The only reward comes with the end of the game, far to the right."""

    def step(self, action):
        state, _, _, truncated, _ = super().step(action)
        ended = self.x == 90
        return state, float(ended), ended, truncated, {"ticks": (Tick(state, float(ended)),)}


def test_it_learns_from_the_reward_that_ends_a_game():
    play(model := DynamicsAndValues(ring.DOMAIN, FORCED), Corner(), range(60), frozen=False)
    agent = DefaultAgent(model, None, Random(0), frozen=True)
    assert len(list(episode(Corner(), agent, 0))) < 40


def test_it_does_not_stand_still_for_an_episode(monkeypatch):
    monkeypatch.setattr(ring, "TICKS", 2000)
    waiting = Advantage(alone=True, value=5), Advantage(press=("fire",), value=-5)
    scores = []
    for unstick in (False, True):
        settings = {"value_policy.unstick": unstick, "value_policy.epsilon_eval": 0}
        model = DynamicsAndValues(ring.DOMAIN, changed(Config(), settings))
        model.rulebook = Rulebook(format=FORMAT, advantages=waiting)
        scores.append(play(model, Corner(), range(4)))
    assert scores[0] == 0 < scores[1]


@pytest.mark.parametrize("classes", [ring.CLASSES, ring.CLASSES[::-1]])
def test_a_restored_model_learns_on_as_the_original_whatever_the_order_of_classes(classes):
    config = changed(SOON, {"values.replay_steps": 400})
    original = DynamicsAndValues(ring.DOMAIN, config)
    restored = DynamicsAndValues(replace(ring.DOMAIN, classes=classes), config)
    play(original, ring.Ring(), range(11), frozen=False)
    restored.restore(json.loads(json.dumps(original.to_json())))
    for model in (original, restored):
        play(model, ring.Ring(), range(11, 15), frozen=False)
    assert original.values.fits and restored.to_json() == original.to_json()


def test_the_last_of_many_classes_has_terms_even_if_it_is_added_in_training():
    others = tuple(f"thing{n}" for n in range(70))
    model = DynamicsAndValues(replace(ring.DOMAIN, classes=("boxer", "first")), FORCED)
    play(model, ring.Ring(), range(1), frozen=False)
    model.domain = replace(ring.DOMAIN, classes=("boxer", "first", *others, "bag"))
    play(model, ring.Ring(), range(1, 30), frozen=False)
    assert any(" bag " in line for line in weightiest_terms(model.values, model.domain))


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: saved["values"]["stretches"].__setitem__(0, "AAAA"),
        lambda saved: saved["values"]["stretches"].reverse(),
        lambda saved: saved["values"].update(embeddings="AAAA"),
        lambda saved: saved["values"].update(terms="", counts="", embeddings=""),
        lambda saved: saved["values"].update(classes=["bag", "ghost"]),
        lambda saved: saved["rulebook"]["network"].update(layers="AAAA"),
        lambda saved: saved["rulebook"]["network"].update(terms="AAAA"),
        lambda saved: saved["rulebook"]["network"].update(classes=["ghost"]),
    ],
)
def test_damaged_values_are_refused(damage):
    damage(saved := boxer().to_json())
    with pytest.raises(ValueError):
        DynamicsAndValues(ring.DOMAIN).restore(saved)


def turns_taken(selector, score, episodes=200):
    """Whether the values played each episode, which lasts 500 ticks and has this `score`."""
    turns = []
    for _ in range(episodes):
        turns.append(selector.values_turn)
        selector.add(500, score(selector), SelectorConfig())
        selector.end_episode(False, SelectorConfig())
    return turns


@pytest.mark.parametrize(("values_score", "share"), [(-3, 0.85), (-5, 0.5)])
def test_the_better_controller_leads_and_the_other_keeps_some_turns(values_score, share):
    selector = Selector()
    turns = turns_taken(selector, lambda s: values_score if s.values_turn else -4)
    assert selector.values_lead == (values_score > -4)
    assert not any(turns[:10]) and sum(turns[10:50]) / 40 == pytest.approx(share, abs=0.05)
    assert sum(turns[100:]) == 90


def test_points_that_exploration_gains_or_costs_do_not_count():
    def score(selector):
        if not selector.values_turn:
            return 10 if selector.is_trial else 50
        return 12 if selector.is_trial else 0

    turns_taken(selector := Selector(), score)
    assert selector.values_lead


def test_a_trial_that_the_budget_cuts_short_does_not_count():
    turns_taken(selector := Selector(), lambda _: 10, episodes=7)
    assert selector.is_trial
    selector.add(20, 0, SelectorConfig())
    selector.end_episode(True, SelectorConfig())
    assert selector.search.mean_score == pytest.approx(10)


def test_ending_an_episode_again_changes_nothing():
    selector = Selector()
    for _ in range(30):
        turns_taken(selector, lambda _: 1, episodes=1)
        before = msgspec.to_builtins(selector)
        selector.end_episode(True, SelectorConfig())
        assert msgspec.to_builtins(selector) == before


def test_only_the_start_of_a_long_episode_is_a_trial():
    selector, config = Selector(is_trial=True), SelectorConfig()
    for points in (5, 900, 900):
        selector.add(config.turn_ticks, points, config)
    assert selector.search.mean_score == 5 and not selector.values.trials
