"""The interface to a game, one frame at a time, and the built-in emulator behind it."""

from pathlib import Path
from typing import Protocol

import numpy as np
from ale_py import ALEInterface, LoggerMode
from numpy.typing import NDArray

from oomdp import InputError
from oomdp_roms.cartridge import read_rom, temporary_rom
from oomdp_roms.scores import unwrapped_reward

Frame = NDArray[np.uint8]


class Console(Protocol):
    """All that an agent's world is made of: frames, reward, lives and the end of the game."""

    def reset(self, seed: int | None) -> None:
        """Start an episode. With a seed, it depends on nothing that went before."""

    def step(self, joystick: int) -> tuple[float, bool, bool]:
        """Run one frame of one of ALE's 18 actions. Returns reward, terminated and truncated."""

    def screen(self) -> Frame:
        """The latest frame in RGB, as an array that the caller may keep."""

    def lives(self) -> int:
        """The number of lives that are left."""

    def close(self) -> None:
        """Release whatever the console holds."""


class Emulator:
    """ALE, with a checked ROM. An episode is cut off after `frame_limit` frames, if one is given.

    `mode` and `difficulty` are the console's switches; None leaves the game's default.
    """

    def __init__(
        self,
        game: str,
        rom: Path | None = None,
        sticky: float = 0.0,
        mode: int | None = None,
        difficulty: int | None = None,
        frame_limit: int | None = None,
    ) -> None:
        self._game, self._rom, self._sticky = game, read_rom(game, rom), sticky
        self._mode, self._difficulty, self._frame_limit = mode, difficulty, frame_limit
        ALEInterface.setLoggerMode(LoggerMode.Error)
        self.ale = ALEInterface()
        self.ale.setFloat("repeat_action_probability", sticky)
        self._played, self._frames, self._score = False, 0, 0.0
        self._load(0)

    def reset(self, seed: int | None) -> None:
        # Some games keep part of the last episode through `reset_game`, and ALE takes a seed only
        # as it loads a ROM. Loading is slow, so one that has not been played is used as it is.
        if seed is not None and (self._played or self._sticky):
            self._load(seed)
        self.ale.reset_game()
        self._played, self._frames, self._score = True, 0, 0.0

    def step(self, joystick: int) -> tuple[float, bool, bool]:
        self._played = True
        self._frames += 1
        reward: float = self.ale.act(joystick)
        # A score below zero is no counter: it is time or penalties, which can be of any size.
        if self._score >= 0:
            reward = unwrapped_reward(reward)
        self._score += reward
        return reward, self.ale.game_over(), self._frames == self._frame_limit

    def screen(self) -> Frame:
        return self.ale.getScreenRGB()

    def lives(self) -> int:
        return self.ale.lives()

    def close(self) -> None:
        """ALE holds nothing that must be given back."""

    def _load(self, seed: int) -> None:
        """Load the ROM afresh, and set the switches."""
        self.ale.setInt("random_seed", seed)
        # ALE goes by a file's name as well as its bytes, so it gets a copy under the usual one.
        with temporary_rom(self._rom, f"{self._game}.bin") as path:
            self.ale.loadROM(path)
        if self._mode is not None:
            self.ale.setMode(self._checked("mode", self._mode, self.ale.getAvailableModes()))
        if self._difficulty is not None:
            levels = self.ale.getAvailableDifficulties()
            self.ale.setDifficulty(self._checked("difficulty", self._difficulty, levels))

    def _checked(self, switch: str, value: int, available: list[int]) -> int:
        if value not in available:
            listed = ", ".join(map(str, available))
            raise InputError(f"{self._game} has no {switch} {value!r}; choose from: {listed}")
        return int(value)
