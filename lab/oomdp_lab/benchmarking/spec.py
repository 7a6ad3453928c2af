"""The data types of a benchmark: its protocol, its games and the result of one seed."""

from hashlib import sha256
from math import ceil
from typing import NamedTuple

import msgspec

from oomdp.config.keys import SettingValue
from oomdp_lab.runs.settings import MAX_FRAMES, check_range
from oomdp_roms.console import Emulator
from oomdp_roms.env import MAX_NOOPS
from oomdp_roms.options import ConsoleOptions

RANDOM = "random"
# This name stands for each game's own default agent, when those are not all the same.
BY_GAME = "default"
MAX_EPISODES = 10_000
MAX_EVALUATIONS = 1_000


class Protocol(msgspec.Struct, frozen=True):
    """The options that results depend on, named as the flags of `oomdp benchmark` are.

    `frames`, `eval_every` and `noops` count emulator frames. Random play trains for 0 `frames`.
    `config` has the settings that differ from their defaults.
    """

    agent: str
    planner: str | None
    frames: int
    eval_every: int
    episodes: int
    discover: bool
    sticky: float
    noops: int
    mode: int | None
    difficulty: int | None
    config: dict[str, SettingValue] = {}

    def __post_init__(self) -> None:
        if self.agent != RANDOM:
            check_range("--frames", self.frames, 1, MAX_FRAMES)
            shortest_period = ceil(self.frames / MAX_EVALUATIONS)
            check_range("--eval-every", self.eval_every, shortest_period, MAX_FRAMES)
        check_range("--episodes", self.episodes, 1, MAX_EPISODES)
        check_range("--noops", self.noops, 0, MAX_NOOPS)
        ConsoleOptions(self.sticky)  # This checks the probability's range.

    def emulator(self, game: str) -> Emulator:
        """A new emulator of `game`, with this protocol's sticky actions, mode and difficulty."""
        return Emulator(game, None, self.sticky, self.mode, self.difficulty)


class Entry(NamedTuple):
    """One game of a benchmark, by its name in ALE.

    `given` says where its profile comes from, such as "shipped profile" or "drafted profile".
    `profile` is that profile's text, or None if each run drafts one or needs none.
    """

    game: str
    given: str
    profile: str | None = None

    @property
    def identity(self) -> str:
        """`given`, with a digest that changes when the profile does."""
        if self.profile is None:
            return self.given
        return f"{self.given} {sha256(self.profile.encode()).hexdigest()[:8]}"


class Evaluation(msgspec.Struct, frozen=True):
    """Episodes played without learning, when training reached the scheduled `point` in frames.

    Training first finishes its action, so the exact count of `frames` may be a little higher.
    `returns` and `lengths` (in frames) have one entry for each episode.
    """

    point: int
    frames: int
    returns: list[float]
    lengths: list[int]


class Cost(msgspec.Struct):
    """The CPU time of one seed.

    Training stepped `frames` frames. In the same time, the emulator alone would step `bare_frames`.
    """

    training_seconds: float = 0.0
    evaluation_seconds: float = 0.0
    frames: int = 0
    bare_frames: float = 0.0


class Result(msgspec.Struct):
    """The result of one seed of one game. Its score is the mean return of the last evaluation.

    If discovery or perception could not handle the game, `refused` says why, and there is no score.
    """

    evaluations: list[Evaluation] = msgspec.field(default_factory=list)
    cost: Cost = msgspec.field(default_factory=Cost)
    refused: str | None = None
    warnings: list[str] = msgspec.field(default_factory=list)
