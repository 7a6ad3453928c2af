"""The space-time A*, in the written rulebook of a toy whose best plan is known."""

from random import Random

import pytest
from msgspec.structs import replace

import toy_platformer as toy
from oomdp.config import Config
from oomdp.config.platformer import AStarConfig, PlatformerConfig
from oomdp.dynamics.rulebook import Rule
from oomdp_agents.platformer.planner import SpaceTimeAStar
from oomdp_agents.platformer.task import root_node
from toy_play import played, watched_view, written_model

# With the pendulum at the first phase a runner gets through, and at the second it must wait.
CLEAR_PHASE, WAITING_PHASE = 4, 12


def searched(book=toy.RULEBOOK, phase=CLEAR_PHASE, start_x=toy.START_X, **settings):
    """The actions of one search's plan, its last node, and whether it reaches a goal."""
    config = Config(astar=AStarConfig(**settings))
    view = watched_view(written_model(book, config), phase, start_x)
    planner, forecast = SpaceTimeAStar(None, config), view.forecast()
    task = planner.pose_problem(view, forecast, exploring=False, rng=Random(0)).task
    plan, found = planner.solve(forecast, task, root_node(forecast.body))
    return plan["action"][1:].tolist(), plan[-1], found


def outcome(actions, phase=CLEAR_PHASE, start_x=toy.START_X):
    """Play actions in the true game, with no replanning. Return the tick of the key, or None."""
    env = toy.ToyPlatformer(phase, start_x)
    env.reset()
    return next((tick for tick, action in enumerate(actions, 1) if env.step(action)[1]), None)


def with_pendulum_rule(**effects):
    rules = [rule for rule in toy.RULEBOOK.rules if rule.of != "pendulum"]
    rule = Rule(on="touch", of="pendulum", depth=(0, 0, 0, 0), **effects)
    return replace(toy.RULEBOOK, rules=(*rules, rule))


def test_one_search_finds_the_best_plan():
    actions, end, found = searched()
    assert found and outcome(actions) == end["goal_tick"] == toy.fewest_ticks(CLEAR_PHASE)


def test_it_plans_a_wait_for_the_pendulum():
    best = toy.fewest_ticks(WAITING_PHASE)
    assert best > toy.fewest_ticks(CLEAR_PHASE)
    actions, _, found = searched(phase=WAITING_PHASE)
    # The model sweeps a touch over its whole tick, and the toy tests only the end of it.
    assert found and outcome(actions, WAITING_PHASE) in (best, best + 1)


@pytest.mark.parametrize("phase", range(0, 24, 3))
def test_the_agent_is_within_a_tick_of_the_best_from_any_phase(phase):
    game = played(written_model(), toy.ToyPlatformer(phase))
    assert game[-1].reward == toy.KEY_REWARD
    assert len(game) - toy.fewest_ticks(phase) in (0, 1)


def test_it_takes_a_risk_only_if_that_costs_less_than_waiting():
    book = with_pendulum_rule(kills=0.01)
    _, careful, _ = searched(book, WAITING_PHASE)
    _, reckless, _ = searched(book, WAITING_PHASE, life_cost=10)
    assert reckless["goal_tick"] == toy.fewest_ticks(CLEAR_PHASE) < careful["goal_tick"]


def test_it_loses_points_only_if_that_costs_less_than_waiting():
    book = with_pendulum_rule(reward=-1)
    _, thrifty, _ = searched(book, WAITING_PHASE)
    _, hasty, _ = searched(book, WAITING_PHASE, point_cost=0.1)
    assert hasty["goal_tick"] == toy.fewest_ticks(CLEAR_PHASE) < thrifty["goal_tick"]


def test_with_no_way_to_the_key_it_waits_in_safety():
    moves = tuple(each for each in toy.RULEBOOK.primitives if each.kind != "climbs")
    actions, end, found = searched(replace(toy.RULEBOOK, primitives=moves))
    assert actions and not found and end["danger"] < 1


def test_a_guided_search_finds_what_a_small_budget_misses():
    assert not searched(node_budget=100, guided_search=False)[2]
    actions, _, found = searched(node_budget=100)
    assert found and outcome(actions)


def test_without_its_cycle_the_pendulum_is_not_foreseen():
    config = Config(platformer=PlatformerConfig(cycles=False))
    forecast = watched_view(written_model(config=config)).forecast()
    pendulum = forecast.kinds.index(("pendulum", ""))
    x, _ = forecast.world.paths["middle"][pendulum, 24]
    assert abs(x - 3 - toy.pendulum(24).x) > toy.WIDTH
