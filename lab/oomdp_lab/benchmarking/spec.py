"""A benchmark's protocol, its games and a seed's result, as data."""

from hashlib import sha256
from typing import NamedTuple

import msgspec

from oomdp_lab.runs.settings import MAX_FRAMES, check_range
from oomdp_roms.console import Emulator
from oomdp_roms.env import MAX_NOOPS
from oomdp_roms.options import ConsoleOptions

RANDOM = "random"
# The agent of a benchmark whose games do not all have the same one by default.
BY_GAME = "default"
MAX_EPISODES, MAX_EVALUATIONS = 10_000, 1_000


class Protocol(msgspec.Struct, frozen=True):
    """The flags that results depend on. Random play trains for 0 `frames`."""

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

    def __post_init__(self) -> None:
        if self.agent != RANDOM:
            check_range("--frames", self.frames, 1, MAX_FRAMES)
            shortest = -(-self.frames // MAX_EVALUATIONS)
            check_range("--eval-every", self.eval_every, shortest, MAX_FRAMES)
        check_range("--episodes", self.episodes, 1, MAX_EPISODES)
        check_range("--noops", self.noops, 0, MAX_NOOPS)
        ConsoleOptions(self.sticky)

    def emulator(self, game: str) -> Emulator:
        return Emulator(game, None, self.sticky, self.mode, self.difficulty)


class Entry(NamedTuple):
    """ALE's id for a game, what the agent is `given` of it, and its profile's text, if any."""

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
    """Frozen episodes, played at the end of the macro in which training reached `point` frames.

    `frames` is the exact count then. `returns` and `lengths` (in frames) have one for each episode.
    """

    point: int
    frames: int
    returns: list[float]
    lengths: list[int]


class Cost(msgspec.Struct):
    """CPU time. Training stepped `frames`, in the time of `bare_frames` of the emulator alone."""

    training_seconds: float = 0.0
    evaluation_seconds: float = 0.0
    frames: int = 0
    bare_frames: float = 0.0


class Result(msgspec.Struct):
    """One seed of one game. The last evaluation is its score, unless the game was `refused`."""

    evaluations: list[Evaluation] = msgspec.field(default_factory=list)
    cost: Cost = msgspec.field(default_factory=Cost)
    refused: str | None = None
    warnings: list[str] = msgspec.field(default_factory=list)
