"""The env of objects, on the real emulator."""

import gymnasium
import pytest
from gymnasium import wrappers
from gymnasium.utils.env_checker import check_env

from oomdp_roms import AtariEnv


def run(env, *names):
    steps = [env.step(list(env.unwrapped.profile.macros).index(name)) for name in names]
    return steps[-1]


@pytest.mark.filterwarnings("error")
def test_the_registered_env_passes_check_env():
    check_env(gymnasium.make("oomdp/Pitfall-v0", noops=9, sticky=0.25).unwrapped)


def test_it_works_under_standard_wrappers_and_in_a_vector():
    env = wrappers.RecordEpisodeStatistics(
        wrappers.TimeLimit(gymnasium.make("oomdp/Pitfall-v0"), 3)
    )
    env.reset(seed=0)
    *_, truncated, info = run(env, "Wait", "Wait", "Wait")
    assert truncated and info["episode"]["l"] == 3
    envs = gymnasium.make_vec("oomdp/Pitfall-v0", 2, vectorization_mode="sync")
    envs.reset(seed=0)
    left, right = envs.step([1, 0])[0]
    assert right.first("harry").x - left.first("harry").x >= 3


@pytest.mark.parametrize("seed", range(6))
def test_macros_go_as_far_whenever_the_episode_starts(seed):
    env = AtariEnv("pitfall", noops=7)
    env.reset(seed=seed)
    start = run(env, "StickRight", "Wait")[0].first("harry")
    end = run(env, "JumpRight", "JumpRight", "StickLeft", "JumpUp")[0].first("harry")
    assert (end.x - start.x, end.y) == (34, start.y)


def test_a_macro_lasts_until_a_fall_is_over():
    env = AtariEnv("pitfall")
    start = env.reset(seed=0)[0].first("harry")
    state, reward, *_, info = run(env, "StickRight", "StickRight", *["JumpRight"] * 3)
    assert (state.first("harry").y - start.y, reward) == (54, -100)
    assert len(info["ticks"]) == len(info["screens"]) > 20


def test_the_first_screen_ends_when_harry_leaves_it():
    env = AtariEnv("pitfall", task="first-screen")
    env.reset(seed=0)
    _, _, ended, _, info = run(env, "JumpLeft")
    assert ended and info["ticks"][-1].crossed == (-1, 0)


def test_a_frame_limit_is_exact():
    env = AtariEnv("pitfall")
    env.reset(seed=0, options={"frames": 50})
    *_, truncated, info = run(env, "JumpRight", "JumpRight")
    assert (truncated, info["frames"], info["whole"]) == (True, 50, False)
