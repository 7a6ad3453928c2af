"""The options of a training run."""

import msgspec

from oomdp import InputError
from oomdp_roms.options import ConsoleOptions

MAX_SEED = 2**32 - 1
MAX_FRAMES = 10**9


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The options of `oomdp train`, with their defaults filled in.

    `frames` is the training budget, in emulator frames or in a small world's steps.
    `sticky` is the probability that a frame repeats the previous frame's action.
    `noops` is the most idle frames at the start of an episode.
    A `mode` or `difficulty` of None is the game's default.
    With `discover`, the profile is drafted even if one is shipped.

    A user's `agent` or `planner` is named as `module:name`.
    That module is never imported just because a run's folder names it.
    Of a user's own `terms`, only the names are kept.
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
    terms: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_range("--frames", self.frames, 1, MAX_FRAMES)
        check_range("--seed", self.seed, 0, MAX_SEED)

    @property
    def console(self) -> ConsoleOptions:
        return ConsoleOptions(self.sticky, self.rom, self.env, self.mode, self.difficulty)


def check_range(option: str, value: int, least: int, most: int) -> None:
    """Raise InputError, naming `option`, unless `value` is from `least` to `most`."""
    if not least <= value <= most:
        raise InputError(f"{option} is {value}; give {least:,} to {most:,}")
