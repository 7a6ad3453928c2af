"""Games on one screen: the model's parts, and the agent on the real emulator."""

from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import court
from oomdp import Arena
from oomdp.arena.ledger import Cause, Ledger
from oomdp.arena.motion import course
from oomdp.arena.steering import Sample, Steering
from oomdp_agents import ForwardSearch, KwikRmax, episode
from oomdp_agents.foresight import Foresight
from oomdp_lab import load_run, train
from oomdp_lab.runs.episodes import run_episode
from oomdp_roms import AtariEnv


@given(st.integers(10, 90), st.integers(-9, 9))
def test_a_course_bounces_as_small_steps_would(x, speed):
    path = course((x, 0), (speed, 0), (90, 10, None, None), np.arange(40.0), 0)[0]
    for foreseen in path:
        assert foreseen == pytest.approx(x)
        x += speed
        if not 10 <= x <= 90:
            x, speed = 2 * min(max(x, 10), 90) - x, -speed


@given(st.integers(4, 12), st.sampled_from([0.0, 0.25, 0.5]))
def test_steering_finds_push_and_inertia(push, keep):
    rng, samples, before, last = Random(0), {0: [], 1: [], 2: []}, 0, 0
    for _ in range(600):
        stroke = rng.randrange(3)
        step = round((0, push, -push)[stroke] + keep * last)
        samples[stroke].append(Sample(before, 0, last, 0, step))
        before, last = stroke, step
    steering = Steering(samples)
    assert steering.ways == {0: (0, 0), 1: (0, 1), 2: (0, -1)}
    assert steering.step(1, 1, (0, push))[1] == pytest.approx(push + keep * push, abs=0.6)


def test_a_late_reward_goes_to_the_cause_with_a_steady_delay():
    ledger, rng = Ledger({"true": Cause(), "idle": Cause()}), Random(0)
    for _ in range(30):
        ledger.ticks += 200
        for cause in ledger.causes.values():
            cause.happen()
        ledger.explain(1.0, [("true", 20), ("idle", rng.randrange(1, 60))])
    assert ledger.expected("true") > 100 and ledger.expected("idle") == 0


def test_the_agent_learns_to_return_a_ball_and_stays_frozen():
    model, world = Arena(court.DOMAIN), court.Court()
    search = ForwardSearch(Foresight(model), budget=24, curiosity=1e4)
    for seed in range(25):
        list(episode(world, KwikRmax(model, search, Random(seed)), seed))
    assert "touch(bat, ball): ball rebounds along y" in "\n".join(model.rules())
    saved = model.to_json()
    for seed in range(100, 104):
        frozen = KwikRmax(model, search, Random(seed), frozen=True)
        assert sum(t.reward for t, _ in episode(world, frozen, seed)) == 5
    assert model.to_json() == saved


def test_freeway_is_learned_from_pixels_with_no_direction(tmp_path):
    train("freeway", frames=10_000, out=tmp_path)
    run = load_run(tmp_path)
    rules = "\n".join(run.model.rules())
    assert "Up: chicken.y += -4.0" in rules and "touch(chicken, car): chicken loses" in rules
    assert run.frames == 10_000 and run.profile.heading is None
    played = run_episode(AtariEnv("freeway"), run.model, Random(0), [], frozen=True, frames=2_048)
    # Holding Up scores 5 in this time.
    assert played.episode.score >= 7
    assert "best at 100k" in (tmp_path / "report.html").read_text()
