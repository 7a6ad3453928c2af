"""The options of a training run."""

import msgspec

from oomdp import InputError
from oomdp_roms.options import ConsoleOptions

MAX_SEED, MAX_FRAMES = 2**32 - 1, 10**9


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`frames` is the budget. `rom` and `env` are as the user gave them.

    A `mode` or `difficulty` of None is the game's default. A user's `agent` or `planner` is
    named as `module:name`, which is never imported on the word of a run's folder.
    With `discover`, the profile is drafted even if one is shipped.
    """

    game: str
    task: str
    agent: str
    frames: int
    seed: int = 0
    sticky: float = 0.0
    noops: int = 0
    rom: str | None = None
    env: str | None = None
    mode: int | None = None
    difficulty: int | None = None
    planner: str | None = None
    discover: bool = False

    def __post_init__(self) -> None:
        check_range("--frames", self.frames, 1, MAX_FRAMES)
        check_range("--seed", self.seed, 0, MAX_SEED)

    @property
    def console(self) -> ConsoleOptions:
        return ConsoleOptions(self.sticky, self.rom, self.env, self.mode, self.difficulty)


def check_range(option: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise InputError(f"{option} is {value}; give {least:,} to {most:,}")
