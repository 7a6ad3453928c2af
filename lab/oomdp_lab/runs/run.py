"""A training run, and the files in which it is saved."""

import platform
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import msgspec

from oomdp import InputError, Model, __version__
from oomdp.config import Config
from oomdp.config.keys import SettingValue, flattened
from oomdp.core.model import Learned
from oomdp_agents import Planner
from oomdp_agents.agent import ModelFree
from oomdp_lab.plugins.checked import CheckedModel, CheckedPlanner
from oomdp_lab.plugins.loading import Plugin, is_plugin
from oomdp_lab.recipes import Game, domain_of
from oomdp_lab.runs.checkpoints import checkpoint_file, write_checkpoint
from oomdp_lab.runs.configuring import CONFIGURABLE_AGENT
from oomdp_lab.runs.episodes import Episode
from oomdp_lab.runs.files import Versioned
from oomdp_lab.runs.settings import Settings
from oomdp_lab.views.album import Album
from oomdp_lab.views.atlas import Atlas
from oomdp_lab.views.sprites import Sprite
from oomdp_roms import Profile

if TYPE_CHECKING:  # numba is slow to import
    from oomdp.dynamics.model import Dynamics

FORMAT = 5
RUN_FILE = "run.json"
PROFILE_FILE = "profile.toml"
EPISODES_FILE = "episodes.jsonl"
MODEL_FILE = "model.json"
TRANSITIONS_FILE = "transitions.jsonl.gz"
METRICS_FILE = "metrics.csv"
EVENTS_FILE = "events.out.tfevents.oomdp"
# These are appended to between checkpoints, and `FILES` are those of a checkpoint.
PROGRESS_FILES = METRICS_FILE, EVENTS_FILE
FILES = RUN_FILE, PROFILE_FILE, EPISODES_FILE, MODEL_FILE, TRANSITIONS_FILE
_RECORDED_DEPENDENCIES = "ale-py", "gymnasium", "numpy"


class RunFile(Versioned):
    """The contents of `run.json`. `versions` maps Python and each main package to its version.

    `config` has every setting of the default agent, by key. Formats 1 and 2 had the defaults.
    """

    settings: Settings
    versions: dict[str, str]
    config: dict[str, SettingValue] = msgspec.field(default_factory=dict)


class ModelFile(Versioned):
    """The contents of `model.json`.

    `episodes` is the number of episodes that the model has learned from.
    `profile` summarises the profile that it learned with, so that later edits can be detected.
    Format 1 stored only the `names` of that profile's macros and classes.
    `sprites`, `atlas` and `album` hold the report's pictures.
    """

    episodes: int
    solved: bool
    rules: list[str]
    model: dict[str, Any]
    sprites: dict[str, Sprite] = msgspec.field(default_factory=dict)
    profile: dict[str, Any] = msgspec.field(default_factory=dict)
    names: list[str] | None = None
    atlas: Atlas = msgspec.field(default_factory=Atlas)
    album: Album = msgspec.field(default_factory=Album)


@dataclass
class Run:
    """A model, with the settings, the game and the training episodes that produced it.

    `solved` is true if training stopped early because the task was learned.
    `plugins` holds the user's own "agent" and "planner", if this process was given them.
    `config` has the default agent's settings, which its model was made with.
    """

    folder: Path
    settings: Settings
    game: Game
    model: Learned
    episodes: list[Episode] = field(default_factory=list)
    solved: bool = False
    sprites: dict[str, Sprite] = field(default_factory=dict, repr=False)
    plugins: dict[str, Plugin] = field(default_factory=dict, repr=False)
    atlas: Atlas = field(default_factory=Atlas, repr=False)
    config: Config = field(default_factory=Config, repr=False)
    album: Album = field(default_factory=Album, repr=False)

    @property
    def checked(self) -> Learned:
        """The model. A user's own model is wrapped, so that its every answer is validated."""
        if not is_plugin(self.settings.agent):
            return self.model
        return CheckedModel(self.settings.agent, self.model, domain_of(self.game))

    @property
    def has_model(self) -> bool:
        """False for a model-free agent, which learns only values."""
        return not isinstance(self.model, ModelFree)

    @property
    def simulated(self) -> "Dynamics | None":
        """The model if it is defined by a rulebook, as `dynamics` is; otherwise None."""
        if not self.has_model:
            return None
        return cast("Dynamics | None", cast(Model, self.checked).guidance().simulated)

    def planner(self) -> Planner | None:
        """Return a new instance of the user's planner, or None if the run uses the default one."""
        if self.settings.planner is None:
            return None
        plugin = self.plugins.get("planner")
        if plugin is None:
            fix = "give that again if you trust it, or play with --planner default"
            raise InputError(
                f"{self.folder} was trained with --planner {self.settings.planner}; {fix}"
            )
        return CheckedPlanner(plugin.name, plugin.make("plan", self.checked.domain))

    @property
    def profile(self) -> Profile:
        """The game's profile. Raises InputError for a small world, which has none."""
        if not isinstance(self.game, Profile):
            raise InputError(f"{self.settings.game} is a small world, and has no profile")
        return self.game

    @property
    def frames(self) -> int:
        """The number of frames used so far, including those spent on discovering the profile."""
        discovery = self.game.discovery_frames if isinstance(self.game, Profile) else 0
        return discovery + sum(episode.frames for episode in self.episodes)

    def save(self, transitions: bytes | None = None) -> None:
        """Write a checkpoint. If the process dies, the folder holds this one or the previous one.

        `transitions` is the new content of the recording. By default that file is left as it is.
        """
        versions = {"python": platform.python_version(), "oomdp-atari": __version__}
        versions |= {name: version(name) for name in _RECORDED_DEPENDENCIES}
        model_file = ModelFile(
            format=FORMAT,
            episodes=len(self.episodes),
            solved=self.solved,
            rules=self.checked.rules(),
            model=self.checked.to_json(),
            sprites=self.sprites,
            profile=self.game.summary() if isinstance(self.game, Profile) else {},
            atlas=self.atlas,
            album=self.album,
        )
        config = flattened(self.config) if self.settings.agent == CONFIGURABLE_AGENT else {}
        run_file = RunFile(FORMAT, self.settings, versions, config)
        files = {
            RUN_FILE: msgspec.json.format(msgspec.json.encode(run_file)),
            EPISODES_FILE: msgspec.json.Encoder().encode_lines(self.episodes),
            MODEL_FILE: msgspec.json.encode(model_file),
        }
        if isinstance(self.game, Profile):
            files[PROFILE_FILE] = self.game.text.encode()
        if transitions is not None:
            files[TRANSITIONS_FILE] = transitions
        write_checkpoint(self.folder, files)


def holds_run(folder: Path) -> bool:
    """Return whether training has ever written to `folder`."""
    return checkpoint_file(folder, RUN_FILE).is_file()


def has_checkpoint(folder: Path) -> bool:
    """Return whether `folder` holds a saved model, or episodes that must not be overwritten."""
    if checkpoint_file(folder, MODEL_FILE).exists():
        return True
    episodes = checkpoint_file(folder, EPISODES_FILE)
    return episodes.is_file() and episodes.stat().st_size > 0
