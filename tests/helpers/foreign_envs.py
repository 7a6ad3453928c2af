"""Envs that a user might pass to --env: one that keeps the contract, and some that do not."""

import os
import time
from pathlib import Path

import gymnasium

from pitfall_truth import make_ale


class Plain(gymnasium.Env):
    action_space = gymnasium.spaces.Discrete(18)
    observation_space = gymnasium.spaces.Box(0, 255, (210, 160, 3), "uint8")

    def __init__(self, flaw=None):
        self._ale, self._flaw = make_ale(), flaw
        if flaw == "Actions":
            self.action_space = gymnasium.spaces.Discrete(6)

    def reset(self, *, seed=None, options=None):
        self._ale.reset_game()
        self._steps = 0
        return self._frame(), self._info()

    def step(self, action):
        if self._flaw == "Raises":
            raise RuntimeError("broken\non two lines")
        self._steps += 1
        if self._flaw in ("Signs", "Hangs") and self._steps == 100:
            Path("playing").touch()
            time.sleep(600 * (self._flaw == "Hangs"))
        reward = sum(self._ale.act(action) for _ in range(4 if self._flaw == "Skips" else 1))
        truncated = self._flaw in ("Truncates", "Untidy") and self._steps == 50
        return self._frame(), reward, self._ale.game_over(), truncated, self._info()

    def close(self):
        if self._flaw == "Untidy":
            print("chatter from Python")
            os.write(1, b"chatter from C\n")
            raise OSError("already closed")

    def _frame(self):
        return self._ale.getScreenGrayscale() if self._flaw == "Grey" else self._ale.getScreenRGB()

    def _info(self):
        counts = {
            "lives": self._ale.lives(),
            "episode_frame_number": self._ale.getEpisodeFrameNumber(),
        }
        return {} if self._flaw == "NoLives" else counts


FLAWS = "Plain Actions Grey NoLives Raises Signs Hangs Skips Truncates Untidy"
for name in FLAWS.split():
    gymnasium.register(f"{name}-v0", Plain, kwargs={"flaw": name})

# ALE's own env, with settings and no game.
SETTINGS = {"mode": 3, "difficulty": 1, "repeat_action_probability": 0.0}
gymnasium.register("Mode3-v0", "ale_py.env:AtariEnv", kwargs=SETTINGS, max_episode_steps=3)
