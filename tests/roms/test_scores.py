"""Rewards where a score's counter wraps. RAM is set only to stage a high score."""

import gymnasium
import pytest

from oomdp_roms import AtariEnv
from oomdp_roms.console import Emulator
from oomdp_roms.scores import unwrapped_reward

RIGHT_FIRE, LEFT_FIRE, UP_FIRE, DOWN_FIRE = 11, 12, 10, 13
NEARLY_A_MILLION = 0x99, 0x99, 0x90
SCORE_ADDRESSES = {"asterix": (94, 95, 96), "demon_attack": (1, 3, 5)}


def first_reward_after_staging(console, game):
    console.reset(0)
    for _ in range(300):
        console.step(1)
    for address, digits in zip(SCORE_ADDRESSES[game], NEARLY_A_MILLION):
        console.ale.setRAM(address, digits)
    assert console.step(0)[0] > 990_000
    moves = RIGHT_FIRE, UP_FIRE, LEFT_FIRE, DOWN_FIRE
    rewards = (console.step(moves[frame // 30 % 4] * (frame % 4 > 0))[0] for frame in range(3_000))
    return next(filter(None, rewards))


@pytest.mark.parametrize(("game", "points"), [("asterix", 50), ("demon_attack", 10)])
def test_passing_a_million_pays_the_points_gained(game, points):
    assert first_reward_after_staging(Emulator(game), game) == points


def test_so_it_does_in_a_users_env():
    def wrapped_ale():
        return gymnasium.make("ALE/Asterix-v5", frameskip=1, full_action_space=True)

    gymnasium.register("WrappedAsterix-v0", wrapped_ale)
    console = AtariEnv("pong", env="WrappedAsterix-v0").console
    assert first_reward_after_staging(console, "asterix") == 50


@pytest.mark.parametrize("penalty", [-1, -100, -999, -2_000, -10_000, -15_000])
def test_a_penalty_stays_as_it_is(penalty):
    assert unwrapped_reward(penalty) == penalty


def test_the_price_of_missed_gates_is_not_taken_for_a_wrap():
    console = Emulator("skiing")
    console.reset(0)
    rewards, over = [], False
    while not over:
        console.ale.setRAM(107, 0x19)  # gates left, at 500 each
        reward, over, _ = console.step(0)
        rewards.append(reward)
    assert max(rewards) <= 0 and unwrapped_reward(min(rewards)) > 0
