"""A run, and the folder that holds it."""

import json
import os
import platform
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from oomdp import InputError
from oomdp.model import Learned
from oomdp.worlds import WORLDS
from oomdp_lab.recipes import Game, SmallWorld, new_model
from oomdp_lab.runs.episodes import Episode
from oomdp_lab.runs.settings import Settings
from oomdp_lab.views.sprites import Sprite
from oomdp_roms import Profile, load_profile

FORMAT = 1
MAX_BYTES = 256 << 20
_SHIPPED = Path(__file__).parents[1] / "models"
_PACKAGES = ("oomdp-atari", "ale-py", "gymnasium", "numpy")
T = TypeVar("T")


class Versioned(msgspec.Struct):
    format: int


class _RunFile(Versioned):
    settings: Settings
    versions: dict[str, str]


class _ModelFile(Versioned):
    """The checkpoint. It counts its episodes, so it alone says how far the run has got.

    A model knows actions by number and classes by name, so an edited profile must keep `names`.
    """

    episodes: int
    solved: bool
    rules: list[str]
    model: dict[str, Any]
    sprites: dict[str, Sprite] = {}
    names: list[str] | None = None


@dataclass
class Run:
    """A model with the settings, game and episodes that made it.

    `solved` says that training stopped by itself, because the task was learned.
    """

    folder: Path
    settings: Settings
    game: Game
    model: Learned
    episodes: list[Episode] = field(default_factory=list)
    solved: bool = False
    sprites: dict[str, Sprite] = field(default_factory=dict, repr=False)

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
        rules, learned = self.model.rules(), self.model.to_json()
        state = len(self.episodes), self.solved, rules, learned, self.sprites, _names(self.model)
        files = {
            "run.json": msgspec.json.format(
                msgspec.json.encode(_RunFile(FORMAT, self.settings, versions))
            ),
            "profile.toml": self.game.text.encode() if isinstance(self.game, Profile) else None,
            "episodes.jsonl": msgspec.json.Encoder().encode_lines(self.episodes),
            "model.json": msgspec.json.encode(_ModelFile(FORMAT, *state)),
        }
        for name, content in files.items():
            if content is not None:
                write_atomically(self.folder / name, content)


def _names(model: Learned) -> list[str]:
    return [*model.domain.actions, *sorted(model.domain.classes)]


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.part")
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def is_vacant(folder: Path) -> bool:
    """Whether a new run can go in `folder` without overwriting anything."""
    if not folder.is_dir():
        return not folder.exists()
    return all(
        path.name in (".run.json.part", ".experiment.json.part") for path in folder.iterdir()
    )


def has_checkpoint(folder: Path) -> bool:
    """False for a run that was killed while it wrote its first, empty checkpoint."""
    episodes = folder / "episodes.jsonl"
    return (folder / "model.json").exists() or (episodes.is_file() and episodes.stat().st_size > 0)


def shipped_runs() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(_SHIPPED.glob("*/run.json"))}


def load_run(run: str | Path) -> Run:
    """The run in a folder, or else the shipped one of that name."""
    folder = Path(run)
    if not (folder / "run.json").exists():
        folder = shipped_runs().get(str(run).lower(), folder)
    if not (folder / "run.json").is_file():
        cause = "has no run.json" if folder.is_dir() else "is not a folder"
        shipped = ", ".join(shipped_runs())
        raise InputError(f"{folder} {cause}; give one that `oomdp train` wrote, or: {shipped}")
    settings = read_json(folder / "run.json", _RunFile).settings
    checkpoint = read_json(folder / "model.json", _ModelFile)
    small = settings.game in WORLDS
    game = SmallWorld(settings.game) if small else load_profile(folder / "profile.toml")
    model = new_model(settings.agent, game)
    if not small and checkpoint.names not in (None, _names(model)):
        raise InputError(
            f"{folder / 'profile.toml'} no longer has the macros and classes that the model "
            "learned; undo the edit, and train a copy of the profile in a new run"
        )
    try:
        model.restore(checkpoint.model)
    except (ValueError, LookupError, TypeError) as error:
        raise _damaged(folder / "model.json", error) from None
    path = folder / "episodes.jsonl"
    try:
        lines = _bytes(path).splitlines()[: checkpoint.episodes]
        episodes = [msgspec.json.decode(line, type=Episode) for line in lines]
    except msgspec.DecodeError as error:
        raise _damaged(path, error) from None
    if len(episodes) != checkpoint.episodes:
        raise _damaged(path, f"it has {len(episodes)} of {checkpoint.episodes} episodes")
    return Run(folder, settings, game, model, episodes, checkpoint.solved, checkpoint.sprites)


def read_json(path: Path, kind: type[T]) -> T:
    content = _bytes(path)
    try:
        data = json.loads(content)
        found = msgspec.convert(data, Versioned).format if issubclass(kind, Versioned) else FORMAT
        if found <= FORMAT:
            return msgspec.convert(data, kind)
    except (ValueError, RecursionError) as error:
        raise _damaged(path, error) from None
    raise InputError(f"{path} has format {found}, from a newer version; upgrade oomdp-atari")


def _bytes(path: Path) -> bytes:
    if not path.is_file():
        raise _damaged(path, "it is missing")
    if path.stat().st_size > MAX_BYTES:
        raise _damaged(path, f"it is over {MAX_BYTES >> 20} MiB")
    return path.read_bytes().removeprefix(b"\xef\xbb\xbf")


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path} is damaged ({cause}); restore it, or start afresh in another folder")
