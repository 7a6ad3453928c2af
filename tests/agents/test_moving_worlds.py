"""DOORmax and KOOL learn how other objects move, and the forward search looks ahead in time."""

import json
import warnings
from collections import Counter
from functools import cache
from itertools import islice
from math import lgamma
from random import Random
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import road
from oomdp import Doormax, Kool, Obj, State
from oomdp.core.drift import Drifts, is_as_predicted
from oomdp.core.errors import InputWarning
from oomdp.core.look_ahead import relations_to_mover
from oomdp.kool.counts import CountIndex
from oomdp.worlds import WORLDS
from oomdp_agents import KwikRmax, episode
from oomdp_agents.choosing import choose_planner
from oomdp_lab import check_model, load_run, play, train

LEARNERS = {"doormax": Doormax, "kool": Kool}
every_learner = pytest.mark.parametrize("name", LEARNERS)


def new(name):
    return LEARNERS[name](road.DOMAIN, d=6, m=3, thorough=False)


def agent(model, seed, frozen):
    planner = choose_planner(model, None, (road.WIDTH, road.WIDTH), whole_game=True)
    return KwikRmax(model, planner, Random(seed), frozen=frozen)


@cache
def taught(name):
    model = new(name)
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        for seed in range(6):
            list(episode(road.Road(), agent(model, seed, frozen=False), seed))
    return model


def watched(model, ticks):
    """The env after so many ticks of waiting, and the model's belief in its state."""
    env, waiter = road.Road(), agent(model, 0, frozen=True)
    waiter.choose = lambda state: road.WAIT
    waiter.state = model.believe(env.reset(seed=9)[0], None)
    list(islice(episode(env, waiter, 9), ticks))
    return env, waiter.state


@every_learner
def test_it_prints_the_effects_on_the_cars(name):
    rules = "\n".join(taught(name).rules())
    assert "each tick: car moves at (-3, 0) -> 100% car.x -= 3" in rules
    assert "each tick: car moves at (1.5, 0) -> 50% car.x += " in rules


@every_learner
def test_it_foresees_the_cars_twenty_ticks_ahead(name):
    model = taught(name)
    env, state = watched(model, 14)
    for _ in range(20):
        state = max(model.guess(state, road.WAIT), key=lambda o: o.probability).state
        seen, *_ = env.step(road.WAIT)
    assert is_as_predicted(state, seen)


@every_learner
def test_with_no_direction_it_crosses_for_the_reward_and_is_seldom_hit(name):
    player = agent(taught(name), 0, frozen=True)
    rewards = Counter(t.reward for seed in (20, 21) for t, _ in episode(road.Road(), player, seed))
    blind = Counter()
    for seed in (20, 21):
        env = road.Road()
        env.reset(seed=seed)
        blind.update(env.step(road.UP)[1] for _ in range(road.TICKS))
    assert rewards[1] >= 18 and rewards[-1] <= 1 and blind[-1] > 10


@every_learner
def test_a_moving_model_survives_json_and_passes_the_users_check(name):
    model, copy = taught(name), new(name)
    copy.restore(json.loads(json.dumps(model.to_json())))
    _, state = watched(model, 5)
    assert copy.rules() == model.rules()
    assert copy.predict(state, road.UP) == model.predict(state, road.UP) is not None
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        check_model(lambda domain: new(name), road.Road(), steps=200)


def test_a_relation_to_a_mover_is_judged_by_where_it_will_be():
    frog, wait = Obj("frog", 0, 30, 10, 4, 4), ((0, 0), (0, 0))

    def relations(x, speed):
        car = Obj("car", 0, x, 10, 8, 4)
        return set(relations_to_mover(wait, frog, car, (speed, 0), 2, 64))

    assert {"nears", "meets", "hits", "bumps"} <= relations(38, -4)
    assert relations(38, 4) == set() and relations(39, -2) == {"nears"}
    assert relations(38 + 64, -4) == relations(38, -4)


def test_a_plan_is_kept_while_only_a_rounded_drift_is_off():
    def state(frog, car, belief=None):
        return State((Obj("car", 0, car, 0), Obj("frog", 0, frog, 9)), belief)

    predicted = state(5, 20, Drifts(((1.5, 0), (0, 0))))
    assert is_as_predicted(predicted, state(5, 21))
    assert not is_as_predicted(predicted, state(5, 22))
    assert not is_as_predicted(predicted, state(6, 20))


def test_kool_learns_only_the_effects_that_refute_doormax():
    world = WORLDS["stochastic-taxi"]()
    model, rng = Doormax(world.domain), Random(0)
    wanderer = SimpleNamespace(choose=lambda state: rng.randrange(6), observe=model.learn)
    with pytest.warns(InputWarning, match="KOOL now learns") as caught:
        for seed in range(20):
            list(islice(episode(world, wanderer, seed), 150))
    by_kool = {line.split(",")[0] for line in model.rules() if ", by KOOL: " in line}
    assert len(caught) == 1 and {"North", "East"} <= by_kool and "Pickup" not in by_kool
    start, _ = world.reset(seed=0)
    assert len(model.predict(start, world.domain.actions.index("Pickup"))) == 1
    outcomes = model.guess(start, world.domain.actions.index("North"))
    assert len(outcomes) > 1 and sum(o.probability for o in outcomes) == pytest.approx(1)


@given(st.lists(st.tuples(st.integers(0, 31), st.integers(0, 2)), min_size=1), st.integers(0, 31))
def test_the_index_of_counts_agrees_with_counting_plainly(samples, query):
    counts = {}
    for bits, label in samples:
        counts.setdefault(bits, Counter())[label] += 1
    index = CountIndex(counts, 5)
    prior_mass = 0.1 * (len({label for _, label in samples}) + 1)

    def log_likelihood(mask):
        cells = Counter(bits & mask for bits, _ in samples)
        pairs = Counter((bits & mask, label) for bits, label in samples)
        total = sum(lgamma(prior_mass) - lgamma(n + prior_mass) for n in cells.values())
        return total + sum(lgamma(n + 0.1) - lgamma(0.1) for n in pairs.values())

    mask = sum(index.candidates[::2])
    expected = [log_likelihood(mask | term) for term in index.candidates]
    assert index.log_likelihoods_with(mask) == pytest.approx(expected)
    agreeing = sum(not (bits ^ query) & mask for bits, _ in samples)
    assert index.has(mask, query, agreeing) and not index.has(mask, query, agreeing + 1)


@pytest.mark.filterwarnings("ignore:DOORmax assumes")
@every_learner
def test_a_run_that_is_cut_off_equals_its_folder(name, tmp_path):
    run = train("freeway", agent=name, frames=4_602, seed=1, out=tmp_path / "run")
    assert load_run(run.folder).model.rules() == run.model.rules()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:DOORmax assumes")
@every_learner
def test_it_beats_holding_up_in_freeway(name, tmp_path):
    run = train("freeway", agent=name, frames=30_000, out=tmp_path / "run")
    assert play(run)[0].score > 21
    for action in run.model.domain.actions:  # The first rule that fits applies.
        lines = [
            line for line in run.model.rules() if line.startswith((f"{action}:", f"{action},"))
        ]
        assert not any("otherwise" in line for line in lines[:-1] if "%" in line)
