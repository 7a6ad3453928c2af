"""A game that pays or charges for time."""

from random import Random

import gymnasium
import pytest

import reef
from oomdp import Dynamics
from oomdp_agents import KwikRmax, episode
from oomdp_agents.choosing import choose_planner
from oomdp_lab import train, write_rules
from oomdp_lab.runs.rules_file import with_rules


class Timed(gymnasium.Wrapper):
    """Each tick costs 6 or 7."""

    def step(self, action):
        state, reward, ended, truncated, info = self.env.step(action)
        reward -= 6 + self.env.ticks % 2
        return (
            state,
            reward,
            ended,
            truncated,
            {"ticks": (info["ticks"][0]._replace(reward=reward),)},
        )


def test_time_is_one_rule_and_a_contact_keeps_its_own_reward():
    model = Dynamics(reef.DOMAIN)
    for seed in range(10):
        agent = KwikRmax(model, choose_planner(model, None, (160, 210)), Random(seed))
        list(episode(Timed(reef.Reef()), agent, seed))
    book = model.rulebook
    assert book.each_tick.reward == pytest.approx(-6.5, abs=0.1)
    assert {(rule.on, rule.of) for rule in book.rules if rule.reward} <= {
        ("shot", "fish"),
        ("shot", "*"),
    }
    assert max(rule.reward for rule in book.rules) > 7 and not any(p.reward for p in book.places)
    (outcome,) = model.guess(reef.Reef().reset(seed=0)[0], 0)
    assert outcome.reward == book.each_tick.reward


def test_skiing_blames_its_clock_on_no_object(tmp_path):
    run = train("skiing", frames=12_000, out=tmp_path / "run")
    book = run.model.rulebook
    assert -7 <= book.each_tick.reward <= -6
    # The penalty for missed gates comes once, at the finish. It is no part of the clock.
    blamed = [entry for entry in (*book.rules, *book.places) if entry.reward]
    assert all(entry.reward < -1_000 for entry in blamed)
    write_rules(run, tmp_path / "rules.toml")
    assert with_rules(run, tmp_path / "rules.toml").model.rulebook.each_tick == book.each_tick
