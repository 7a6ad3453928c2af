"""Which console to play on, and how it is set."""

from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

import gymnasium
from ale_py.env import AtariEnv as AleEnv
from gymnasium.envs import registration
from gymnasium.envs.registration import EnvSpec

from oomdp import InputError
from oomdp_roms.cartridge import all_games, canonical
from oomdp_roms.console import Console, Emulator
from oomdp_roms.foreign import ForeignEnv, reported_as_input_error

# ALE's default probability of sticky actions, and the versions of its ids that keep that default.
_ALE_STICKY = 0.25
_STICKY_VERSIONS = ("-v0", "-v5")


@dataclass(frozen=True)
class ConsoleOptions:
    """The flags of the same names, with None for one that is not given.

    `env` is a Gymnasium id to use in place of the emulator.
    """

    sticky: float | None = None
    rom: str | Path | None = None
    env: str | None = None
    mode: int | None = None
    difficulty: int | None = None

    def __post_init__(self) -> None:
        if self.sticky is not None and not 0 <= self.sticky < 1:
            raise InputError(f"--sticky is {self.sticky}; give a probability from 0 to below 1")

    def resolved(self, game: object = None) -> "ConsoleOptions":
        """These options, with what one of ALE's own ids sets filled in.

        The id is `env`, or else `game` as the user named it. A given `sticky` overrides the id's.
        """
        if self.env is None and self.sticky is None:
            return replace(self, sticky=sticky_of_name(game))
        spec = _ale_spec(self.env)
        if spec is None:
            return self
        settings = {}
        if self.sticky is None:
            settings["sticky"] = spec.kwargs.get("repeat_action_probability", _ALE_STICKY)
        for name in ("mode", "difficulty"):
            if (value := spec.kwargs.get(name)) is not None:
                if getattr(self, name) not in (None, value):
                    raise InputError(f"--env {self.env} sets {name} {value}; leave out --{name}")
                settings[name] = value
        return replace(self, **settings)

    def open(self, game: str, shape: tuple[int, ...] | None = None) -> Console:
        """Start the console. A user's env must draw frames of `shape`, or of the game's own."""
        spec = _ale_spec(self.env)
        if self.env is not None and spec is None:
            if self.sticky or (self.rom, self.mode, self.difficulty) != (None, None, None):
                flags = "--sticky, --rom, --mode and --difficulty"
                raise InputError(f"{flags} need ALE; leave them out with --env {self.env}")
            return ForeignEnv(self.env, shape or Emulator(game).screen().shape)
        # One of ALE's own ids, made to take one frame a step and all 18 actions, is our emulator.
        if spec and canonical(spec.kwargs.get("game", game)) != canonical(game):
            raise InputError(f"--env {self.env} is not {game}; give the id of the same game")
        options = self.resolved()
        return Emulator(
            game,
            rom=Path(self.rom) if self.rom else None,
            sticky=options.sticky or 0.0,
            mode=options.mode,
            difficulty=options.difficulty,
            frame_limit=_frame_limit(spec) if spec else None,
        )


def sticky_of_name(game: object) -> float | None:
    """The probability of sticky actions that a name such as `ALE/Pong-v5` stands for.

    It is None for a name with no version, such as `pong`, and for a path or a profile.
    """
    if not isinstance(game, str) or canonical(game) not in map(canonical, all_games()):
        return None
    name = game.strip().lower()
    if name.endswith(_STICKY_VERSIONS):
        return _ALE_STICKY
    return 0.0 if name.endswith("-v4") else None


def _ale_spec(env_id: str | None) -> EnvSpec | None:
    """The registration of `env_id`, if it is ALE's own env with no wrapper."""
    if env_id is None:
        return None
    module, _, name = env_id.rpartition(":")
    with reported_as_input_error(env_id, "could not be made"):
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
