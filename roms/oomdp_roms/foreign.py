"""A user's Gymnasium env as a console."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium
import numpy as np

from oomdp import InputError
from oomdp.core.errors import InputWarning
from oomdp_roms.console import Frame
from oomdp_roms.scores import unwrapped_reward

_JOYSTICK = gymnasium.spaces.Discrete(18)
# ALE's env, and wrappers around it, count emulated frames under this key of `info`.
_FRAME_COUNTER = "episode_frame_number"


class ForeignEnv:
    """A user's env, held to its contract: one RGB frame a step, 18 actions, `lives` in `info`."""

    def __init__(self, env_id: str, shape: tuple[int, ...]) -> None:
        self._id, self._shape = env_id, shape
        with reported_as_input_error(env_id, "could not be made"):
            self._env = gymnasium.make(env_id, disable_env_checker=True)
        if self._env.action_space != _JOYSTICK:
            raise self._contract_error(f"has actions {self._env.action_space}; it needs ALE's 18")

    @property
    def ale(self) -> Any:
        """The emulator inside the user's env. Raises AttributeError if it shows none."""
        return getattr(self._env.unwrapped, "ale")  # noqa: B009

    def reset(self, seed: int | None) -> None:
        with reported_as_input_error(self._id, "failed in reset()"):
            frame, info = self._env.reset(seed=seed)
        self._keep(frame, info)
        # A wrapper may idle in `reset` and return the info from before it did.
        self._last_frame_number: int | None = None
        self._score = 0.0

    def step(self, joystick: int) -> tuple[float, bool, bool]:
        with reported_as_input_error(self._id, "failed in step()"):
            frame, reward, ended, truncated, info = self._env.step(joystick)
            reward, ended, truncated = float(reward), bool(ended), bool(truncated)
        if not math.isfinite(reward):
            raise self._contract_error(f"gave the reward {reward}; it must be a finite number")
        # A counter that wraps loses no more than it held. A larger loss is the env's own penalty.
        if self._score + reward >= 0:
            reward = unwrapped_reward(reward)
        self._score += reward
        self._keep(frame, info)
        if isinstance(frame_number := info.get(_FRAME_COUNTER), int | np.integer):
            if (
                self._last_frame_number is not None
                and (frames := frame_number - self._last_frame_number) > 1
            ):
                raise self._contract_error(
                    f"runs {frames} frames a step; give it a frame skip of 1"
                )
            self._last_frame_number = int(frame_number)
        return reward, ended, truncated

    def screen(self) -> Frame:
        # The env is free to draw its next frame into the same array.
        return self._frame.copy()

    def lives(self) -> int:
        return self._lives

    def close(self) -> None:
        """A failure here is only a warning, since the work that the env was for is done."""
        try:
            with reported_as_input_error(self._id, "failed in close()"):
                self._env.close()
        except InputError as error:
            warnings.warn(str(error), InputWarning, stacklevel=2)

    def _keep(self, frame: Any, info: Any) -> None:
        """Check the env's observation and info, and store its frame and lives."""
        shape, dtype = getattr(frame, "shape", None), getattr(frame, "dtype", type(frame).__name__)
        if shape != self._shape or dtype != np.uint8:
            raise self._contract_error(
                f"observes {dtype} of shape {shape}; it needs uint8 RGB {self._shape}"
            )
        if not isinstance(info, dict) or not isinstance(info.get("lives"), int | np.integer):
            raise self._contract_error("has no whole number under 'lives' in its info; add one")
        self._frame: Frame = frame
        self._lives = int(info["lives"])

    def _contract_error(self, cause: str) -> InputError:
        return InputError(f"--env {self._id} {cause}")


@contextmanager
def reported_as_input_error(env_id: str, what: str) -> Iterator[None]:
    """Turn whatever the user's env raises into an InputError that says `what` happened."""
    try:
        yield
    except (Exception, SystemExit) as error:  # The user's code can raise anything.
        raise InputError(f"--env {env_id} {what}: {type(error).__name__}: {error}") from error
