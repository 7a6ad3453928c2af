"""Reading a saved run. Nothing here writes to its folder."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import msgspec

from oomdp import InputError
from oomdp.config import Config
from oomdp.config.keys import SettingValue, changed
from oomdp.core.blame import BreachError
from oomdp.worlds import WORLDS
from oomdp_lab.plugins.loading import Plugin, is_plugin
from oomdp_lab.plugins.terms import RECORDING_AGENT, term_names
from oomdp_lab.recipes import Game, SmallWorld, domain_of, new_model, with_terms
from oomdp_lab.runs.checkpoints import checkpoint_file
from oomdp_lab.runs.episodes import Episode
from oomdp_lab.runs.files import damaged, read_bytes, read_json
from oomdp_lab.runs.recording import recorded
from oomdp_lab.runs.run import (
    EPISODES_FILE,
    FORMAT,
    MODEL_FILE,
    PROFILE_FILE,
    RUN_FILE,
    ModelFile,
    Run,
    RunFile,
    holds_run,
)
from oomdp_lab.runs.settings import Settings
from oomdp_lab.views.sprites import sizes
from oomdp_roms import load_profile

# Stored runs may call the `dynamics` agent by this earlier name.
FORMER_AGENT = "contact"
_SHIPPED = Path(__file__).parents[1] / "models"
# The model does not depend on these keys of the profile, so they may be edited before play.
_EDITABLE_FOR_PLAY = "progress", "frame_limit", "discovery_frames"


def shipped_runs() -> dict[str, Path]:
    """Return the folder of each trained model that comes with the package, by name."""
    return {path.parent.name: path.parent for path in sorted(_SHIPPED.glob(f"*/{RUN_FILE}"))}


def load_run(run: str | Path, *, agent: object = None, terms: object = None) -> Run:
    """Load the run in a folder or, if there is no such run, the shipped one of that name.

    A run of a user's own model needs that model's factory again, as `agent`.
    One that was trained with a user's `terms` needs those again.
    Code is never imported just because a folder names it.
    """
    folder = Path(run)
    if not holds_run(folder):
        folder = shipped_runs().get(str(run).lower(), folder)
    if not holds_run(folder):
        cause = f"has no {RUN_FILE}" if folder.is_dir() else "is not a folder"
        shipped = ", ".join(shipped_runs())
        raise InputError(f"{folder} {cause}; give one that `oomdp train` wrote, or: {shipped}")
    return read_run(folder, _EDITABLE_FOR_PLAY, agent, terms)


def read_run(folder: Path, editable: Collection[str], agent: object, terms: object = None) -> Run:
    """Load the run in `folder`.

    An edit of its profile is refused, unless it is to a class's appearance or an `editable` key.
    """
    settings, config = read_settings(folder)
    model_path = checkpoint_file(folder, MODEL_FILE)
    saved = read_json(model_path, ModelFile, FORMAT)
    game = with_terms(_read_game(folder, settings, saved, editable), terms)
    _check_terms(folder, settings, game)
    plugins = _agent_plugin(folder, settings.agent, agent)
    run = Run(
        folder,
        settings,
        game,
        model=new_model(plugins.get("agent", settings.agent), game, config, settings.task),
        episodes=read_episodes(checkpoint_file(folder, EPISODES_FILE), saved.episodes),
        solved=saved.solved,
        sprites=saved.sprites,
        plugins=plugins,
        atlas=saved.atlas,
        config=config,
        album=saved.album,
    )
    try:
        run.checked.restore(_current_model(run, saved))
    except BreachError:
        raise
    except (ValueError, LookupError, TypeError) as error:
        raise damaged(model_path, error) from None
    return run


def read_settings(folder: Path) -> tuple[Settings, Config]:
    """Read the options of the run in `folder`, and the default agent's settings."""
    path = checkpoint_file(folder, RUN_FILE)
    run_file = read_json(path, RunFile, FORMAT)
    try:
        config = changed(Config(), _current_config(run_file))
    except InputError as error:
        raise damaged(path, error) from None
    stored = run_file.settings
    return msgspec.structs.replace(stored, agent=current_agent_name(stored.agent)), config


def _current_config(stored: RunFile) -> dict[str, SettingValue]:
    """Return a run's settings, without those of a value learner that format 4 replaced."""
    if stored.format >= 4:
        return stored.config
    replaced = "values.", "selector.", "value_policy.action_repeat"
    return {key: value for key, value in stored.config.items() if not key.startswith(replaced)}


def current_agent_name(stored: str) -> str:
    """Return today's name for the agent that a stored run names."""
    return "dynamics" if stored == FORMER_AGENT else stored


def differences(expected: Mapping[str, Any], found: Mapping[str, Any]) -> str:
    """List the keys of `expected` that have another value in `found`; empty if there are none."""
    return ", ".join(key for key, value in expected.items() if found.get(key) != value)


def _read_game(
    folder: Path, settings: Settings, saved: ModelFile, editable: Collection[str]
) -> Game:
    if settings.game in WORLDS:
        return SmallWorld(settings.game)
    path = checkpoint_file(folder, PROFILE_FILE)
    profile = load_profile(path)
    expected = {"game": settings.game, "relations": []} | saved.profile
    if saved.names:
        expected["names"] = saved.names
    found = profile.summary() | {"names": [*profile.macros, *sorted(profile.domain.classes)]}
    # Release 0.1 wrote the profile before the model, so a killed run may have extra classes in it.
    if saved.profile and set(found["classes"]).issuperset(expected.get("classes", ())):
        found["classes"] = expected.get("classes")
    fixed = {key: value for key, value in expected.items() if key not in editable}
    if keys := differences(fixed, found):
        raise InputError(
            f"{path} has been edited in {keys.replace('names', 'macros or classes')}, which "
            "the run depends on; undo the edit, or train a copy of the profile in a new run"
        )
    return profile


def _check_terms(folder: Path, settings: Settings, game: Game) -> None:
    """Refuse a game whose added terms are not those that the run's model has learned with."""
    given = term_names(game.terms, domain_of(game).player)
    if given == settings.terms or settings.agent == RECORDING_AGENT:
        return
    if not settings.terms:
        raise InputError(f"{folder} was trained without --terms; leave it out")
    trained = f"{folder} was trained with --terms that gave {', '.join(settings.terms)}"
    if given:
        raise InputError(f"{trained}, not {', '.join(given)}; give the same, or start another run")
    fix = "give that again if you trust it, since a folder is never allowed to name code to run"
    raise InputError(f"{trained}; {fix}")


def _current_model(run: Run, saved: ModelFile) -> dict[str, Any]:
    """Return the stored model's JSON in today's format."""
    if run.settings.agent != "dynamics":
        return saved.model
    from oomdp.migrations import upgraded_model  # numba is slow to import

    return upgraded_model(saved.model, run.model.domain, lambda: recorded(run), sizes(run.sprites))


def _agent_plugin(folder: Path, saved: str, given: object) -> dict[str, Plugin]:
    # A user's model may have moved to another module, so its name is not compared.
    if is_plugin(saved) and is_plugin(given):
        return {"agent": Plugin.of(given)}
    if is_plugin(saved):
        fix = "give that again if you trust it, since a folder is never allowed to name code to run"
        raise InputError(f"{folder} was trained with --agent {saved}; {fix}")
    if given is not None and current_agent_name(str(given).lower()) != saved:
        raise InputError(f"{folder} was trained with agent {saved}, not {given}; leave out --agent")
    return {}


def read_episodes(path: Path, count: int | None = None) -> list[Episode]:
    """Read all of a run's episodes, or the first `count`, which must be there."""
    try:
        lines = read_bytes(path).splitlines()[:count]
        episodes = [msgspec.json.decode(line, type=Episode) for line in lines]
    except msgspec.DecodeError as error:
        raise damaged(path, error) from None
    if count not in (None, len(episodes)):
        raise damaged(path, f"it has {len(episodes)} of {count} episodes")
    return episodes
