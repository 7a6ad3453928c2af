"""The small worlds, and what is learned in them."""

from random import Random

import cv2
import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from oomdp.worlds import WORLDS, GymTaxi, Taxi
from oomdp.worlds.taxi import LARGE
from oomdp_lab import load_run, train
from oomdp_lab.experiments.deterministic import ends_within, goldmine, shortest, taxi
from oomdp_lab.small_worlds import AGENTS

IDS = [i for i, spec in gymnasium.registry.items() if spec.entry_point in WORLDS.values()]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("env_id", IDS)
def test_a_world_passes_check_env(env_id):
    assert len(IDS) == len(WORLDS)
    check_env(gymnasium.make(env_id, render_mode="rgb_array").unwrapped)


def test_the_maps_have_the_published_shortest_plans():
    assert [shortest(Taxi(), p) for p in Taxi().probes] == [10, 14, 13, 13, 10, 13]
    assert [shortest(Taxi(LARGE), p) for p in Taxi(LARGE).probes] == [17, 22, 20, 24, 13, 21]


@pytest.mark.parametrize(
    ("agent", "least", "most"),
    [("occam", 40, 100), ("dshp", 200, 500), ("doormax", 350, 750), ("factored-rmax", 1100, 2400)],
)
def test_taxi_takes_about_as_long_as_it_should(agent, least, most):
    assert least < sum(taxi("taxi", agent, seed).value for seed in range(5)) / 5 < most


def test_goldmine_rules_serve_every_miner():
    assert goldmine(4, 6, seed=0).value < 500


def test_a_model_of_the_small_taxi_plays_the_large_one_optimally(tmp_path):
    model, large = train("taxi", out=tmp_path).model, Taxi(LARGE)
    for start in [*large.probes, *(large.reset(seed=seed)[0] for seed in range(40))]:
        assert ends_within(large, model, start, shortest(large, start), Random(0), False)


def test_gymnasiums_taxi_is_learned_exactly(tmp_path):
    model, world = train("Taxi-v4", out=tmp_path).model, GymTaxi()
    starts = [s for s, p in zip(world.states, world.inner.initial_state_distrib) if p]
    predicted = {(s, a): model.predict(s, a) for s in world.states for a in range(6)}
    known = {pair: outcomes for pair, outcomes in predicted.items() if outcomes}
    assert len(starts) == 300 and len(known) >= 2400
    assert all(outcomes == world.outcomes(*pair) for pair, outcomes in known.items())
    assert all(ends_within(world, model, s, shortest(world, s), Random(0), False) for s in starts)


@pytest.mark.parametrize("agent", AGENTS)
def test_every_agent_trains_resumes_plays_and_prints(oomdp, agent):
    world, steps = ("Counter", 600) if agent.endswith("tree") else ("Taxi", 250)
    command = ("train", world, "--agent", agent, "--out", "run", "--json")
    assert oomdp(*command, "--frames", 130).json["frames"] == 130
    assert oomdp(*command, "--frames", steps, "--resume").json["actions"] == steps
    assert len(oomdp("play", "run", "--episodes", 2, "--json").json["episodes"]) == 2
    assert oomdp("rules", "run", "--json").json["rules"] == load_run("run").model.rules() != []


def test_taxis_rules_are_the_true_ones_and_play_is_filmed(oomdp):
    oomdp("train", "taxi", "--out", "run")
    rules = oomdp("rules", "run").out
    assert "North: touch_N(taxi, wall) -> reward -1\nNorth: otherwise -> taxi.y -= 1" in rules
    steps = oomdp("play", "run", "--video", "taxi.webm", "--json").json["actions"]
    assert cv2.VideoCapture("taxi.webm").get(cv2.CAP_PROP_FRAME_COUNT) == steps < 20


def test_what_a_world_cannot_do_is_refused(oomdp):
    oomdp("train", "taxi", "--sticky", 0.25).refused("no emulator")
    oomdp("train", "taxi", "--task", "first-screen").refused("--task")
    oomdp("train", "goldmine", "--agent", "maxq").refused("taxi")
    oomdp("train", "taxi", "--agent", "cmp-tree").refused("counter or blocks-world")
    oomdp("train", "taxxi").refused("did you mean 'taxi'")
    oomdp("train", "pitfall", "--agent", "rmax").refused("--task explore")
