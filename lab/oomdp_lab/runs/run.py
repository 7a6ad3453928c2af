"""A run, and the folder that holds it."""

import platform
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import msgspec

from oomdp import InputError, Model
from oomdp.core.guidance import Simulated
from oomdp.core.model import Learned
from oomdp.worlds import WORLDS
from oomdp_agents import Planner
from oomdp_agents.agent import ModelFree
from oomdp_lab.plugins.checked import CheckedModel, CheckedPlanner
from oomdp_lab.plugins.loading import BreachError, Plugin, is_plugin
from oomdp_lab.recipes import Game, SmallWorld, domain_of, new_model
from oomdp_lab.runs.episodes import Episode
from oomdp_lab.runs.files import Versioned, damaged, read_bytes, read_json, write_atomically
from oomdp_lab.runs.recording import recorded
from oomdp_lab.runs.settings import Settings
from oomdp_lab.views.atlas import Atlas
from oomdp_lab.views.sprites import Sprite, sizes
from oomdp_roms import Profile, load_profile

FORMAT = 2
FILES = ("run.json", "profile.toml", "episodes.jsonl", "model.json")
_SHIPPED = Path(__file__).parents[1] / "models"
_PACKAGES = ("oomdp-atari", "ale-py", "gymnasium", "numpy")
# Keys of the profile that a model does not depend on. Training depends on the last two.
_FREE_IN_PLAY = ("progress", "frame_limit", "discovery_frames")


class _RunFile(Versioned):
    settings: Settings
    versions: dict[str, str]


class _ModelFile(Versioned):
    """The checkpoint. It counts its episodes, so it alone says how far the run has got.

    `profile` is the summary of the one that the model learned with. Format 1 has only the `names`
    of its macros and classes.
    """

    episodes: int
    solved: bool
    rules: list[str]
    model: dict[str, Any]
    sprites: dict[str, Sprite] = msgspec.field(default_factory=dict)
    profile: dict[str, Any] = msgspec.field(default_factory=dict)
    names: list[str] | None = None
    atlas: Atlas = msgspec.field(default_factory=Atlas)


@dataclass
class Run:
    """A model with the settings, game and episodes that made it.

    `solved` says that training stopped by itself, because the task was learned. `plugins` has the
    user's "agent" and "planner", where this process has been given them.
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

    @property
    def checked(self) -> Learned:
        """The model. A user's own is held to its protocol."""
        if not is_plugin(self.settings.agent):
            return self.model
        return CheckedModel(self.settings.agent, self.model, domain_of(self.game))

    @property
    def has_model(self) -> bool:
        """False for an agent that learns only values."""
        return not isinstance(self.model, ModelFree)

    @property
    def simulated(self) -> Simulated | None:
        """The model, if its printed rules are the very ones that it plans by."""
        return cast(Model, self.checked).guidance().simulated if self.has_model else None

    def planner(self) -> Planner | None:
        """The user's planner, made afresh; None if the run has the one that suits its model."""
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
        if not isinstance(self.game, Profile):
            raise InputError(f"{self.settings.game} is a small world, and has no profile")
        return self.game

    @property
    def frames(self) -> int:
        """All that were stepped, with those that it took to discover the profile."""
        discovery = self.game.discovery_frames if isinstance(self.game, Profile) else 0
        return discovery + sum(episode.frames for episode in self.episodes)

    def save(self) -> None:
        """Write a checkpoint. Killed at any point, the folder holds this one or the last."""
        self.folder.mkdir(parents=True, exist_ok=True)
        versions = {"python": platform.python_version()} | {p: version(p) for p in _PACKAGES}
        rules, learned = self.checked.rules(), self.checked.to_json()
        summary = self.game.summary() if isinstance(self.game, Profile) else {}
        state = len(self.episodes), self.solved, rules, learned, self.sprites, summary
        contents = (
            msgspec.json.format(msgspec.json.encode(_RunFile(FORMAT, self.settings, versions))),
            self.game.text.encode() if isinstance(self.game, Profile) else None,
            msgspec.json.Encoder().encode_lines(self.episodes),
            msgspec.json.encode(_ModelFile(FORMAT, *state, atlas=self.atlas)),
        )
        for name, content in zip(FILES, contents):
            if content is not None:
                write_atomically(self.folder / name, content)


def has_checkpoint(folder: Path) -> bool:
    """False for a run that was killed while it wrote its first, empty checkpoint."""
    episodes = folder / "episodes.jsonl"
    return (folder / "model.json").exists() or (episodes.is_file() and episodes.stat().st_size > 0)


def shipped_runs() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(_SHIPPED.glob("*/run.json"))}


def load_run(run: str | Path, *, agent: object = None) -> Run:
    """The run in a folder, or else the shipped one of that name. The folder is left as it is.

    A run of a user's own model needs its factory again, as `agent`: no code is imported because
    a folder names it.
    """
    folder = Path(run)
    if not (folder / "run.json").exists():
        folder = shipped_runs().get(str(run).lower(), folder)
    if not (folder / "run.json").is_file():
        cause = "has no run.json" if folder.is_dir() else "is not a folder"
        shipped = ", ".join(shipped_runs())
        raise InputError(f"{folder} {cause}; give one that `oomdp train` wrote, or: {shipped}")
    return read_run(folder, _FREE_IN_PLAY, agent)


def read_run(folder: Path, free: Collection[str], agent: object) -> Run:
    """The run in `folder`. Of its profile, looks and the keys in `free` may have been edited."""
    settings = read_json(folder / "run.json", _RunFile, FORMAT).settings
    checkpoint = read_json(folder / "model.json", _ModelFile, FORMAT)
    game: Game = SmallWorld(settings.game)
    if settings.game not in WORLDS:
        game = load_profile(path := folder / "profile.toml")
        learned = {"game": settings.game} | checkpoint.profile
        learned |= {"names": checkpoint.names} if checkpoint.names else {}
        found = game.summary() | {"names": [*game.macros, *sorted(game.domain.classes)]}
        # A checkpoint writes the profile first, and so may be killed with more classes in it.
        if checkpoint.profile and set(found["classes"]).issuperset(learned.get("classes", ())):
            found["classes"] = learned.get("classes")
        if keys := differences({k: v for k, v in learned.items() if k not in free}, found):
            raise InputError(
                f"{path} has been edited in {keys.replace('names', 'macros or classes')}, which "
                "the run depends on; undo the edit, or train a copy of the profile in a new run"
            )
    plugins = _agent_plugin(folder, settings.agent, agent)
    model = new_model(plugins.get("agent", settings.agent), game)
    episodes = _read_episodes(folder / "episodes.jsonl", checkpoint.episodes)
    run = Run(
        folder, settings, game, model, episodes, checkpoint.solved, checkpoint.sprites, plugins
    )
    run.atlas = checkpoint.atlas
    # Release 0.1 had another model under this name, which is converted to the present one.
    replaced = settings.agent == "contact" and isinstance(game, Profile)
    known: list[object] = []
    if replaced and run.profile.domain.rooms:
        known = [(), sizes(run.sprites)]
    elif replaced and checkpoint.format == 1:
        known = [recorded(run)]
    try:
        run.checked.restore(checkpoint.model, *known)
    except BreachError:
        raise
    except (ValueError, LookupError, TypeError) as error:
        raise damaged(folder / "model.json", error) from None
    return run


def _agent_plugin(folder: Path, saved: str, given: object) -> dict[str, Plugin]:
    """A user's model may have moved to another module, so any factory will do for one."""
    if is_plugin(saved) and is_plugin(given):
        return {"agent": Plugin.of(given)}
    if is_plugin(saved):
        fix = "give that again if you trust it, since a folder is never allowed to name code to run"
        raise InputError(f"{folder} was trained with --agent {saved}; {fix}")
    if given is not None and str(given).lower() != saved:
        raise InputError(f"{folder} was trained with agent {saved}, not {given}; leave out --agent")
    return {}


def differences(expected: Mapping[str, Any], found: Mapping[str, Any]) -> str:
    """The keys of `expected` that have other values in `found`, as text; empty if none has."""
    return ", ".join(key for key, value in expected.items() if found.get(key) != value)


def _read_episodes(path: Path, count: int) -> list[Episode]:
    try:
        lines = read_bytes(path).splitlines()[:count]
        episodes = [msgspec.json.decode(line, type=Episode) for line in lines]
    except msgspec.DecodeError as error:
        raise damaged(path, error) from None
    if len(episodes) != count:
        raise damaged(path, f"it has {len(episodes)} of {count} episodes")
    return episodes
