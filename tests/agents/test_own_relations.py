"""Each learner, in a toy game whose outcome only a user's relation explains."""

import json
from random import Random
from statistics import fmean

import numpy as np
import pytest
from msgspec.structs import replace

import mushrooms as m
import toy_play
from oomdp import Doormax, Dynamics, InputError, Kool, Occam, Predicate, Transition
from oomdp.abstraction import Abstraction
from oomdp.abstraction.language import Vocabulary
from oomdp.config import Config
from oomdp.config.keys import changed
from oomdp.dynamics.rulebook import Rule
from oomdp.dynamics.validation import validated
from oomdp.values.explanation import weightiest_terms
from oomdp.values.templates import TEMPLATES
from oomdp_agents import KwikRmax, Valuation, ValueIteration, episode
from oomdp_agents.default import DefaultAgent
from oomdp_agents.learned import DynamicsAndValues
from oomdp_agents.platformer.explanation import options

NAMED = "tall(picker, mushroom)"
RIGHT = m.DOMAIN.actions.index("Right")
PUBLISHED = {"doormax": Doormax, "occam": Occam, "kool": lambda domain: Kool(domain, 3, 3)}


def returns(model, world, seeds, frozen):
    found = []
    for seed in seeds:
        if isinstance(model, Dynamics):
            agent = DefaultAgent(model, None, Random(seed), frozen=frozen)
        else:
            planner = ValueIteration(Valuation(world.r_max, discount=world.discount), 100)
            agent = KwikRmax(model, planner, Random(seed), frozen=frozen)
        found.append(sum(transition.reward for transition, _ in episode(world, agent, seed)))
    return found


def regret(model, world):
    """The mean return that it misses: 0 if it picks just the tall ones, and 0.5 if it is blind."""
    seeds = range(1000, 1020)
    is_tall = [world.reset(seed=s)[0].first("mushroom").h == m.TALL_HEIGHT for s in seeds]
    return fmean(is_tall) - fmean(returns(model, world, seeds, frozen=True))


def assert_it_needs_the_relation(make, term, episodes):
    """Returns the model that has learned with it."""
    for terms in ((), (term,)):
        world = m.Meadow(terms)
        model = make(world.domain)
        returns(model, world, range(episodes), frozen=False)
        assert (NAMED in "\n".join(model.rules())) == bool(terms)
        assert regret(model, world) <= 0.1 if terms else regret(model, world) >= 0.3
    return model


@pytest.mark.parametrize("term", [m.TALL, m.IS_TALL], ids=["ranges", "function"])
@pytest.mark.parametrize("learner", PUBLISHED)
def test_a_published_learner_needs_the_relation(learner, term):
    assert_it_needs_the_relation(PUBLISHED[learner], term, episodes=60)


def default_model(policy):
    return lambda domain: DynamicsAndValues(domain, changed(Config(), {"policy": policy}))


def restored(model):
    copy = DynamicsAndValues(model.domain, model.config)
    copy.restore(json.loads(json.dumps(model.to_json())))
    return copy


def test_the_steered_rules_need_the_relation():
    model = restored(assert_it_needs_the_relation(default_model("search"), m.TALL, episodes=80))
    for is_tall in (True, False):
        state, reward = model.believe(m.scene(36, is_tall), None), 0.0
        for _ in range(2):
            (outcome,) = model.guess(state, RIGHT)
            state, reward = outcome.state, reward + outcome.reward
        assert reward == pytest.approx(1 if is_tall else -1, abs=0.3)
    shot = Rule(on="shot", of="mushroom", when=("tall",), reward=1)
    with pytest.raises(InputError, match="between the player and what it touches"):
        validated(replace(model.rulebook, rules=(shot,)), model.domain)
    with pytest.raises(InputError, match="unknown term 'tal'; did you mean 'tall'"):
        validated(replace(model.rulebook, rules=(replace(shot, when=("tal",)),)), model.domain)


def test_the_values_need_the_relation_if_no_other_term_sees_height(monkeypatch):
    blind = [each for each in TEMPLATES if "height" not in dict(each.ranges)]
    monkeypatch.setattr("oomdp.values.templates.TEMPLATES", blind)
    for terms in ((), (m.TALL,)):
        world = m.Meadow(terms)
        model = default_model("values")(world.domain)
        returns(model, world, range(300), frozen=False)
        assert regret(model, world) <= 0.1 if terms else regret(model, world) >= 0.3
    assert "if tall(picker, " in "\n".join(weightiest_terms(model.values, model.domain))
    assert restored(model).values.function.network() == model.rulebook.network


@pytest.mark.slow
def test_the_platformer_needs_the_relation():
    for terms in ((), (m.TOWERING,)):
        cave = m.Cave(terms)
        model = Dynamics(cave.domain)
        for seed in range(50):  # Most early touches are in a jump, where neither mushroom towers.
            toy_play.played(model, cave, seed, frozen=False)
        assert model.is_platformer
        assert ("towering(hero, mushroom)" in "\n".join(model.rules())) == bool(terms)
        wins = sum(toy_play.played(model, cave, seed)[-1].reward > 0 for seed in range(100, 110))
        assert wins == 10 if terms else wins <= 7
    names = [cave.domain.actions[transition.action] for transition in toy_play.played(model, cave)]
    cave.np_random = np.random.default_rng(0)  # The next reset repeats that episode's.
    *_, (_, state) = toy_play.filtered(model, cave, names[:-10])
    view = toy_play.view(model, state)
    best = options(view, None, model.config)[0]
    assert any("towering(hero, mushroom) holds" in reason.rule for reason in best.reasons)


def test_an_abstraction_asks_a_predicate_and_keeps_the_attributes_that_it_reads():
    ripe = Predicate("ripe", "mushroom", lambda picker, mushroom: mushroom.get("ripe"))
    world = m.Meadow([ripe])
    model, states = Abstraction(world.domain, ["reward"]), []
    for x, is_tall in [(x, tall) for x in (32, 40, 48) for tall in (True, False)] * 20:
        plain = m.scene(x, is_tall)
        state = plain.swap({plain.first("mushroom"): plain.first("mushroom").set("ripe", is_tall)})
        states.append(state)
        for action in range(3):
            world.reset(options={"state": state})
            after, reward, ended, *_ = world.step(action)
            model.learn(Transition(state, action, (m.Tick(after, reward),), ended))
    assert "ripe(picker, mushroom)" in "\n".join(model.rules())
    rewards = [model.predict(model.believe(s, None), RIGHT)[0].reward for s in states[:2]]
    assert rewards == [1, -1]
    goal = Vocabulary(world.domain, states).goal("Ripe(picker, mushroom)")
    assert [goal.holds(state) for state in states[:2]] == [True, False]
