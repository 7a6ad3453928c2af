"""Each setting of the default agent changes what it learns or does, in some real game."""

import pytest

import traces
from oomdp.config.keys import settings

# By golden trace, a value for each setting that takes the run off that trace.
CHANGES = {
    "breakout": {
        "policy": "values",
        "model.refit_ticks": 5,
        "motion.bounces": False,
        "steered.max_delay": 2,
        "steered.min_credit": 1,
        "steered.inertia": False,
        "steered.places": False,
        "steered.conditions": False,
        "steered.pooling": False,
        "beam.life_cost": 0,
        "beam.discount": 0.5,
        "beam.width": 1,
        "beam.horizon_1d": 4,
        "beam.contact_bonus": 50,
        "beam.warmup_ticks": 20,
        "beam.epsilon": 0.5,
        "beam.margins": False,
        "beam.vary_rebounds": False,
        "beam.unstick": False,
        "selector.opening_ticks": 100,
    },
    "freeway": {"beam.frontier_bonus": 0, "beam.value_field": False},
    "ms-pacman": {
        "motion.corridors": False,
        "steered.gliding": False,
        "steered.solids": False,
        "beam.horizon_2d": 4,
        "beam.early_turns": False,
    },
    "seaquest": {
        "steered.shots": False,
        "steered.meters": False,
    },
    "pong-values": {
        "values.hold": 1,
        "values.discount": 0.5,
        "values.trace_decay": 0,
        "values.novelty_bonus": 5,
        "values.action_gap": 0,
        "values.step_size": 0.1,
        "values.dropout": 0,
        "values.weight_decay": 1e-5,
        "values.averaged_fits": 1,
        "values.replay_ratio": 2,
        "values.replay_steps": 200,
        "value_policy.epsilon_start": 0.9,
        "value_policy.epsilon_end": 0.9,
        "value_policy.temperature": 10,
        "value_policy.long_holds": False,
    },
    "breakout-turns": {
        "values.life_cost": 100,
        "selector.turn_ticks": 500,
        "selector.practice_ticks": 0,
    },
    "boxing-play": {"value_policy.epsilon_eval": 0.5},
    "skiing": {"model.time_rewards": False},
    "pitfall": {
        "platformer.enabled": False,
        "astar.exploration_bonus": 0,
        "astar.optimism": 0,
        "astar.random_actions": False,
    },
    "montezuma": {
        "platformer.retraction": False,
        "astar.novelty_bonus": 0,
        "astar.safer_search": False,
        "astar.repeat_penalty": False,
    },
    "montezuma-play": {
        "platformer.room_map": False,
        "astar.prize_value": 1,
        "astar.urgency": 1000,
        "astar.guided_node_budget": 100,
        "astar.guided_search": False,
    },
    "pitfall-play": {
        "platformer.horizon": 32,
        "platformer.cycles": False,
        "platformer.slips": False,
        "astar.life_cost": 1,
        "astar.point_cost": 0,
        "astar.exit_value": 1,
        "astar.patience": 0,
        "astar.node_budget": 100,
        "astar.heuristic_weight": 0,
        "astar.plan_reuse": False,
    },
    "pitfall-play-long": {
        "platformer.pursuit": False,
        "routes.death_cost": 100_000,
    },
}
# These switches matter in no golden trace. Each has a run, and other settings, in which it does.
SWITCHES = {
    "motion.pursuit": (traces.Scenario("road_runner", 8_000), {}),
    "steered.four_way": (traces.Scenario("alien", 12_000), {}),
    "value_policy.unstick": (
        traces.Scenario("freeway", 12_000),
        {"policy": "values", "value_policy.epsilon_start": 1},
    ),
}
# No short run is known in which these matter. Each has a test of its own module.
IN_UNIT_TESTS = ["routes.tours", "steered.mazes", "platformer.trails", "selector.search_share"]
CASES = [(key, value, name) for name, changes in CHANGES.items() for key, value in changes.items()]


def test_every_setting_has_a_case():
    assert sorted([*(key for key, _, _ in CASES), *SWITCHES, *IN_UNIT_TESTS]) == sorted(settings())


@pytest.mark.slow
@pytest.mark.parametrize(("key", "value", "name"), CASES, ids=[key for key, _, _ in CASES])
def test_a_setting_changes_something(key, value, name):
    with pytest.raises(traces.DiffersError):
        traces.trace(name, expected=traces.recorded(name), config={key: value})


@pytest.mark.slow
@pytest.mark.parametrize("key", SWITCHES)
def test_a_switch_changes_something(key, monkeypatch):
    scenario, config = SWITCHES[key]
    monkeypatch.setitem(traces.SCENARIOS, key, scenario)
    with_it = traces.trace(key, config=config)
    with pytest.raises(traces.DiffersError):
        traces.trace(key, expected=with_it, config=config | {key: False})
