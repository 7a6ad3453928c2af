"""What every model and every planner must do."""

import json
from functools import cache
from random import Random

import pytest

import court
from corridor import BEST_RETURN, DOMAIN, GOAL, Corridor, at
from oomdp import Doormax, Dynamics, InputError
from oomdp.abstraction import Abstraction
from oomdp.abstraction.tree_model import TreeModel
from oomdp.config import Config
from oomdp.learners.tabular import Flat
from oomdp.worlds import Counter, Taxi
from oomdp_agents import (
    ForwardSearch,
    KwikRmax,
    SparseSampling,
    Uct,
    Valuation,
    ValueIteration,
    episode,
)
from oomdp_agents.beam.planner import BeamSearch
from oomdp_agents.default import EngineSearch
from oomdp_agents.goals import Reach
from oomdp_agents.lifting import Lifted
from oomdp_agents.platformer.planner import SpaceTimeAStar
from oomdp_agents.value_policy import ValuePolicy
from oomdp_lab import check_model, check_planner, load_run, recorded
from oomdp_lab.plugins.checked import CheckedPlanner
from oomdp_lab.small_worlds import recipe
from places import FIXTURES

IN_CORRIDOR = {"doormax": Doormax, "rmax": Flat}
IN_TAXI = ("factored-rmax", "dshp", "occam", "kool")
IN_COUNTER = ("cmp-tree", "utree")
VALUATION = Valuation(r_max=1, tick_cost=0.1)
PLANNERS = {
    "forward": ForwardSearch(GOAL, exploration_bonus=20),
    "value-iteration": ValueIteration(VALUATION),
    "sparse-sampling": SparseSampling(VALUATION, depth=8),
    "uct": Uct(VALUATION, simulations=150, depth=8),
    "lifted": Lifted(ValueIteration(VALUATION)),
}
# The default agent's planners keep a plan between calls, so each use needs a new one. Each is
# given with a stored run that it can play.
DEFAULT_PLANNERS = {
    "beam": (lambda: BeamSearch(Config()), "steered"),
    "value-network": (lambda: ValuePolicy(Config()), "../release-0.2/network"),
    "value-policy": (lambda: ValuePolicy(Config()), "advantages"),
    "a-star": (lambda: SpaceTimeAStar((-1, 0), Config()), "platformer"),
    "engine-steered": (lambda: EngineSearch(None, Config()), "steered"),
    "engine-platformer": (lambda: EngineSearch((-1, 0), Config()), "platformer"),
}
every_model = pytest.mark.parametrize(
    "name", [*IN_CORRIDOR, *IN_TAXI, *IN_COUNTER, "abstraction", "dynamics"]
)
every_planner = pytest.mark.parametrize("planner", PLANNERS.values(), ids=PLANNERS)


def new(name):
    """A fresh model, and a world that suits it."""
    if name in IN_CORRIDOR:
        return IN_CORRIDOR[name](DOMAIN), Corridor()
    if name == "dynamics":
        return Dynamics(court.DOMAIN), court.Court()
    if name == "abstraction":
        return Abstraction(DOMAIN, [*DOMAIN.attributes, "reward"]), Corridor()
    world = Counter() if name in IN_COUNTER else Taxi()
    return recipe(name).model(world), world


class Wanderer:
    def __init__(self, model, seed):
        self.model, self.rng = model, Random(seed)

    def choose(self, state):
        return self.rng.randrange(self.model.domain.action_count)

    def observe(self, transition):
        self.model.learn(transition)


@cache
def taught(name):
    model, world = new(name)
    episodes = 200 if name in IN_COUNTER else 40
    seen = [t for seed in range(episodes) for t, _ in episode(world, Wanderer(model, seed), seed)]
    return model, seen[:200]


def answers(model, transition):
    asked = (ask(transition.state, transition.action) for ask in (model.predict, model.guess))
    return [found and [(o.state.objects, *o[1:]) for o in found] for found in asked]


@every_model
def test_a_new_model_knows_nothing(name):
    model, world = new(name)
    start, actions = world.reset(seed=0)[0], range(min(model.domain.action_count, 3))
    assert {model.predict(start, action) for action in actions} == {None}
    assert model.rules() == []


@every_model
def test_a_model_predicts_what_it_has_often_seen(name):
    model, seen = taught(name)
    # A tree splits a leaf as soon as it has enough samples, and then has too few in each half.
    ask = model.guess if isinstance(model, TreeModel) else model.predict
    known = [t for t in seen if ask(t.state, t.action)]
    # KOOL asks for 20 samples of each case, which the rare ones have not had.
    assert len(known) >= len(seen) * (0.8 if name == "kool" else 1)
    for transition in known:
        outcomes = ask(transition.state, transition.action)
        assert sum(outcome.probability for outcome in outcomes) == pytest.approx(1)
        if isinstance(model, TreeModel):
            # Its world has chance in it, and it speaks of abstract states.
            happened = model.abstract(transition.next_state), transition.reward, transition.ended
            assert happened in [outcome[:3] for outcome in outcomes]
            continue
        likeliest, player = max(outcomes, key=lambda o: o.probability), model.domain.player
        if name == "dynamics":
            # It gives a late reward at its cause, which here is the bat's touching the ball.
            bat, ball = (transition.next_state.first(cls) for cls in ("bat", "ball"))
            assert abs(likeliest.state.first(player).x - bat.x) <= 1
            assert likeliest.reward == 0 or ball is None or ball.y >= 52
            continue
        # A hierarchy marks the actions that it does not offer as fatal.
        assert likeliest.ended == transition.ended or name == "dshp"
        if not likeliest.ended:
            assert likeliest.state.first(player) == transition.next_state.first(player)
            assert likeliest.reward == pytest.approx(transition.reward)


@every_model
@pytest.mark.parametrize("action", [-1, 99, "Right", None])
def test_what_is_no_action_is_an_error_and_not_unknown(name, action):
    model, seen = taught(name)
    for ask in (model.predict, model.guess):
        with pytest.raises(InputError, match="number"):
            ask(seen[0].state, action)


@every_model
def test_a_model_passes_the_check_that_users_are_offered(name):
    check_model(lambda domain: new(name)[0], new(name)[1], steps=300)


@every_model
def test_a_well_taught_model_survives_json(name):
    model, seen = taught(name)
    copy, _ = new(name)
    copy.restore(json.loads(json.dumps(model.to_json())))
    for transition in seen:
        assert answers(copy, transition) == answers(model, transition)
    assert copy.rules() == model.rules() != []


@every_model
def test_a_model_refuses_damaged_json(name):
    with pytest.raises(ValueError):
        new(name)[0].restore({"nonsense": 1})


@pytest.mark.parametrize("name", IN_CORRIDOR)
@every_planner
def test_the_agent_learns_the_best_way_and_stays_frozen(name, planner):
    model, world = new(name)
    learner = KwikRmax(model, planner, Random(0))
    for _ in range(25):
        list(episode(world, learner))
    saved = model.to_json()
    frozen = KwikRmax(model, planner, Random(0), frozen=True)
    assert sum(t.reward for t, _ in episode(world, frozen)) == BEST_RETURN
    assert model.to_json() == saved


@pytest.mark.parametrize("name", [*PLANNERS, *DEFAULT_PLANNERS])
@pytest.mark.parametrize("optimistic", [True, False])
def test_a_planner_acts_with_no_knowledge_and_repeats_with_its_seed(name, optimistic):
    model = Doormax if name in PLANNERS else Dynamics

    def plan():
        planner = PLANNERS.get(name) or DEFAULT_PLANNERS[name][0]()
        return planner.plan(model(DOMAIN), at(0), Random(3), optimistic=optimistic)

    assert plan().steps[0].action in range(3)
    assert plan() == plan()


@pytest.mark.parametrize("name", DEFAULT_PLANNERS)
@pytest.mark.parametrize("optimistic", [True, False])
def test_a_planner_of_a_trained_model_is_legal_repeats_and_changes_nothing(name, optimistic):
    make, stored = DEFAULT_PLANNERS[name]
    run = load_run(FIXTURES / "028dc81" / stored)
    model, played = run.model, list(recorded(run))[:40]
    saved, states = model.to_json(), [model.believe(played[0].state, None)]
    for transition in played:
        states.append(model.believe(transition.next_state, transition._replace(state=states[-1])))

    def plans():
        planner, rng = CheckedPlanner(name, make()), Random(3)
        return [planner.plan(model, state, rng, optimistic=optimistic).steps for state in states]

    first = plans()
    assert first == plans() and len({steps[0].action for steps in first}) > 1
    assert model.to_json() == saved


@pytest.mark.parametrize("name", PLANNERS)
def test_a_planner_passes_the_check_that_users_are_offered(name):
    # Taxi has more actions than the corridor, and no edge to make for.
    smaller = {
        "forward": ForwardSearch(Reach(), budget=200),
        "sparse-sampling": SparseSampling(depth=2),
    }
    check_planner(smaller.get(name, PLANNERS[name]))
