"""Which console to play on, and how it is set."""

import warnings
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

import gymnasium
from ale_py.env import AtariEnv as AleEnv
from gymnasium.envs import registration
from gymnasium.envs.registration import EnvSpec

from oomdp import InputError
from oomdp.core.errors import InputWarning
from oomdp_roms.cartridge import canonical
from oomdp_roms.console import Console, Emulator
from oomdp_roms.foreign import ForeignEnv, blamed

_ALE_STICKY = 0.25  # what ALE's env takes where an id does not say


@dataclass(frozen=True)
class ConsoleOptions:
    """The flags of the same names. `env` is a Gymnasium id to use in place of the emulator."""

    sticky: float = 0.0
    rom: str | Path | None = None
    env: str | None = None
    mode: int | None = None
    difficulty: int | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.sticky < 1:
            raise InputError(f"--sticky is {self.sticky}; give a probability from 0 to below 1")

    def resolved(self) -> "ConsoleOptions":
        """These options, with the mode and difficulty that one of ALE's own ids sets."""
        spec = _ale_spec(self.env)
        switches = {}
        for name in ("mode", "difficulty"):
            if spec and (value := spec.kwargs.get(name)) is not None:
                if getattr(self, name) not in (None, value):
                    raise InputError(f"--env {self.env} sets {name} {value}; leave out --{name}")
                switches[name] = value
        return replace(self, **switches)

    def open(self, game: str, shape: tuple[int, ...] | None = None) -> Console:
        """The console. A user's env must draw frames of `shape`, or else of the game's own."""
        spec, rom = _ale_spec(self.env), Path(self.rom) if self.rom else None
        if self.env is None:
            return Emulator(game, rom, self.sticky, self.mode, self.difficulty)
        if spec is None:
            if self != ConsoleOptions(env=self.env):
                flags = "--sticky, --rom, --mode and --difficulty"
                raise InputError(f"{flags} need ALE; leave them out with --env {self.env}")
            return ForeignEnv(self.env, shape or Emulator(game).screen().shape)
        # One of ALE's own ids, made to take one frame a step and all 18 actions, is our emulator.
        if canonical(spec.kwargs.get("game", game)) != canonical(game):
            raise InputError(f"--env {self.env} is not {game}; give the id of the same game")
        switches = self.resolved()
        console = Emulator(
            game, rom, self.sticky, switches.mode, switches.difficulty, _frame_limit(spec)
        )
        if (meant := spec.kwargs.get("repeat_action_probability", _ALE_STICKY)) != self.sticky:
            message = f"--env {self.env} means sticky actions at {meant:g}, and --sticky"
            message += f" {self.sticky:g} holds; pass --sticky {meant:g} to match the id"
            warnings.warn(message, InputWarning, stacklevel=2)
        return console


def _ale_spec(env_id: str | None) -> EnvSpec | None:
    """The registration of `env_id`, if it is ALE's own env with no wrapper."""
    if env_id is None:
        return None
    module, _, name = env_id.rpartition(":")
    with blamed(env_id, "could not be made"):
        if module:
            import_module(module)
        namespace, bare, version = registration.parse_env_id(name)
        if version is None:
            version = registration.find_highest_version(namespace, bare)
        spec = gymnasium.spec(registration.get_env_id(namespace, bare, version))
        entry = spec.entry_point
        creator = registration.load_env_creator(entry) if isinstance(entry, str) else entry
    return spec if creator is AleEnv and not spec.additional_wrappers else None


def _frame_limit(spec: EnvSpec) -> int | None:
    """The frames after which the id cuts an episode off, by ALE's own limit or by Gymnasium's."""
    skip = spec.kwargs.get("frameskip", 4)
    frames_a_step = skip if isinstance(skip, int) else (skip[0] + skip[1] - 1) / 2
    by_steps = round((spec.max_episode_steps or 0) * frames_a_step)
    limits = (spec.kwargs.get("max_num_frames_per_episode"), by_steps)
    return min(filter(None, limits), default=None)
