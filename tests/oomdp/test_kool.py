"""KOOL, and each of its learners alone."""

import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oomdp import Attribute, Domain, Obj, State, Tick, Transition
from oomdp import Test as AttributeTest
from oomdp.core.effects import Add, SetTo
from oomdp.kool import (
    AdaptiveMeteorologists,
    Kool,
    KwikLR,
    PartitionLearner,
    ScoredMeteorologists,
    SkwikLR,
)
from oomdp.kool.ambiguity import Explainer
from oomdp.kool.partition import partition
from oomdp.worlds import GymTaxi, MountainClimber, StochasticTaxi
from oomdp_lab import play, train
from oomdp_lab.experiments.stochastic import expected, maze, taxi

TRUTH = {"ahead": 0.8, "back": 0.0, "left": 0.1, "right": 0.1}


@pytest.mark.parametrize("make", [KwikLR, SkwikLR, lambda effects: PartitionLearner(200)])
def test_probabilities_are_learned_from_ambiguous_observations(make):
    learner, rng = make(list(TRUTH)), Random(0)
    alone = tuple(frozenset([effect]) for effect in TRUTH)
    assert learner.predict(alone) is None
    for _ in range(2000):
        blocked = rng.sample(list(TRUTH), rng.choice([0, 2]))
        classes = partition(TRUTH, lambda effect, blocked=blocked: effect in blocked or effect)
        (effect,) = rng.choices(list(TRUTH), list(TRUTH.values()))
        learner.learn(tuple(classes.values()), classes[effect in blocked or effect])
    slack = 0.1 if isinstance(learner, SkwikLR) else 0.04
    assert learner.predict(alone) == pytest.approx(list(TRUTH.values()), abs=slack)


def test_skwik_lr_finds_the_one_real_effect_of_driving_north():
    effects = [Add(1), *(SetTo(y) for y in range(1, 101))]
    learner = SkwikLR(effects)
    for y in range(100):
        classes = partition(effects, lambda effect, y=y: effect.apply(y))
        learner.learn(tuple(classes.values()), classes[y + 1])
    assert learner.probabilities()[Add(1)] > 0.99


@given(st.sampled_from([Add(-1), Add(3), SetTo(15)]), st.sets(st.integers(1, 12), min_size=2))
def test_an_add_is_told_from_a_set_to(effect, starts):
    explainer = Explainer(tuple((x, effect.apply(x)) for x in sorted(starts)), None)
    assert {explainer.explain(x, effect.apply(x)) for x in starts} == {effect}


@pytest.mark.parametrize("learner", [AdaptiveMeteorologists(4, 1, 200), ScoredMeteorologists(4, 2)])
def test_the_meteorologists_find_the_term_that_matters(learner):
    rng = Random(0)
    assert learner.predict(0) is None
    for _ in range(3000):
        bits = rng.getrandbits(4)
        learner.learn(bits, "moves" if not bits & 4 and rng.random() < 0.8 else "stays")
    assert learner.predict(0b0100) == {"stays": 1}
    assert learner.predict(0b1011)["moves"] == pytest.approx(0.8, abs=0.07)


def test_algorithm_11_keeps_the_true_set_by_default():
    for seed in range(20):
        rng, learner = Random(seed), AdaptiveMeteorologists(4, 2)
        for _ in range(2700):
            bits = rng.getrandbits(4)
            learner.learn(bits, rng.random() < (0.8 if bits & 0b11 == 0b11 else 0.4))
        assert learner.masks == [0b11]


def test_terms_that_have_never_parted_are_one_candidate_until_they_do():
    learner, twins = ScoredMeteorologists(300, 3, m=2), (1 << 200) - 1
    for bits in [0, twins] * 10:
        learner.learn(bits, bool(bits))
    assert (learner.best, learner.predict(twins)) == (1, {True: 1})
    assert learner.predict(twins - 2) is None and learner.predict(1 << 250) is None


class Oracle:
    def __init__(self, world):
        self.domain, self.predict = world.domain, world.outcomes


def test_the_worlds_have_the_published_optima():
    world = StochasticTaxi()
    assert expected(world, Oracle(world), world.starts)[0] == pytest.approx(17.05, abs=0.01)
    world = MountainClimber()
    assert expected(world, Oracle(world), [world.start()])[1] == pytest.approx(-40.59, abs=0.01)


def test_ten_episodes_of_stochastic_taxi_are_enough():
    assert taxi(seed=0).value <= 18.8


def test_kwik_lr_shares_what_the_partition_learner_cannot():
    assert 3 * maze("kwik-lr", 0).value <= maze("partition", 0).value


@pytest.mark.slow
def test_rainy_probabilities_approach_gymnasiums(tmp_path):
    world = GymTaxi(is_rainy=True)
    model = train("taxi-v4-rainy", frames=4000, out=tmp_path).model
    errors = []
    for state in world.states[::7]:
        for action in range(4):
            learned = {o.state: o.probability for o in model.guess(state, action)}
            errors.append(
                sum(
                    max(o.probability - learned.get(o.state, 0), 0)
                    for o in world.outcomes(state, action)
                )
            )
    assert sum(errors) / len(errors) < 0.06


@pytest.mark.slow
def test_kool_crosses_the_first_screen_with_sticky_actions(tmp_path):
    options = {"sticky": 0.25, "noops": 30}
    run = train("pitfall", task="first-screen", agent="kool", frames=8000, out=tmp_path, **options)
    assert sum((e.score, e.screen) == (0, 1) for e in play(tmp_path, episodes=10, **options)) >= 8
    assert any("lands_on(harry, hole)" in rule and "%" in rule for rule in run.model.rules())


@pytest.mark.parametrize(
    "game",
    [
        ("stochastic-taxi", "--frames", 1_000),
        pytest.param(
            ("pitfall", "--task", "first-screen", "--sticky", 0.5), marks=pytest.mark.slow
        ),
    ],
)
def test_doormax_says_that_its_assumption_has_failed_and_goes_on_with_kool(oomdp, game):
    printed = oomdp("train", *game, "--agent", "doormax", "--out", "run")
    assert printed.err.count("DOORmax assumes a deterministic world") == 1
    assert ", by KOOL: " in oomdp("rules", "run").out


@pytest.mark.parametrize("losses_apart", [False, True])
def test_losses_that_are_learned_apart_are_not_crowded_out_by_effects(losses_apart):
    # One term decides the step and the other the loss, and there is room for only one.
    terms = AttributeTest("floor", "icy", True), AttributeTest("floor", "hot", True)
    domain = Domain("man", ("floor", "man"), ("Walk",), terms, (Attribute("man", "x"),))
    model, rng = Kool(domain, d=1, m=3, losses_apart=losses_apart), Random(0)

    def state(x, icy, hot):
        return State.of(
            [Obj("man", 0, x, 0), Obj("floor", 0, 0, 9, attrs=(("hot", hot), ("icy", icy)))]
        )

    for x in range(200):
        icy, hot = rng.random() < 0.5, rng.random() < 0.1
        tick = Tick(state(x + (3 if icy else 1), icy, hot), -4.0 if hot else 0.0)
        model.learn(Transition(state(x, icy, hot), 0, (tick,), truncated=x == 199))
    outcomes = model.guess(state(0, icy=True, hot=True), 0)
    assert {outcome.state.first("man").x for outcome in outcomes} == {3}
    assert (sum(o.probability * o.reward for o in outcomes) == -4) == losses_apart
    line = r"Walk: points lost: floor.hot\b.* -> 100% reward -4 on average"
    assert any(re.match(line, rule) for rule in model.rules()) == losses_apart
