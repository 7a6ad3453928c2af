"""Turning the options of `train` into a new run, or into a saved run to resume."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import msgspec

from oomdp import InputError
from oomdp.config import Config
from oomdp_lab.plugins.loading import DEFAULT_PLANNER, Plugin, is_plugin
from oomdp_lab.plugins.terms import check_agent_reads, term_names
from oomdp_lab.recipes import Game, domain_of, find_game, new_model, task_defaults, with_terms
from oomdp_lab.runs.configuring import check_same, given_values, training_config
from oomdp_lab.runs.files import is_vacant, sole_writer
from oomdp_lab.runs.loading import FORMER_AGENT, current_agent_name, differences, read_run
from oomdp_lab.runs.run import FILES, PROGRESS_FILES, Run, has_checkpoint, holds_run
from oomdp_lab.runs.settings import Settings
from oomdp_perception.revision.lineage import is_revision
from oomdp_roms import Profile
from oomdp_roms.cartridge import canonical
from oomdp_roms.discovery import FRAMES, MIN_FRAMES, discover
from oomdp_roms.profile import NoProfileError
from oomdp_roms.writing import grown


@contextmanager
def open_run(
    game: str | Path | Profile, out: str | Path | None, resume: bool, options: dict[str, Any]
) -> Iterator[Run]:
    """Yield the run to train, with its folder locked against other writers.

    An option of None counts as not given.
    If bad input is found before a new run has finished an episode, the run is removed.
    """
    given, plugins = _given_options(options)
    values = given_values(given.pop("config", None), given.pop("policy", None))
    terms = given.pop("terms", None)
    name, found = resolve_game(game, given.get("discover", False))
    settings = _settings(name, found, given, game)
    config = training_config(values, settings.agent, settings.planner)
    folder = Path(out or _default_folder(settings))
    # A stored run's default folder may be named after the agent's former name.
    if resume and not out and "agent" not in given and not folder.exists():
        former = _default_folder(msgspec.structs.replace(settings, agent=FORMER_AGENT))
        if former.exists():
            folder = former
    # Checking first keeps the lock file out of a folder that holds a user's other files.
    _check_folder(folder, resume)
    with sole_writer(folder):
        # Another process may have written to the folder before we got the lock.
        _check_folder(folder, resume)
        if resume and holds_run(folder) and has_checkpoint(folder):
            run = _reopen(folder, {"game": name} | given, plugins, terms)
            check_same(folder, run.config, values)
            if isinstance(found, Profile) and isinstance(game, str | Path) and Path(game).is_file():
                _check_same_profile(run, found, game)
            yield run
            return
        run = _new(
            folder, settings, with_terms(found or _discover(settings), terms), plugins, config
        )
        try:
            yield run
        except InputError:
            if not run.episodes:
                for file in (*FILES, *PROGRESS_FILES):
                    (folder / file).unlink(missing_ok=True)
            raise


def _given_options(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Plugin]]:
    """Return the options that were given, as `Settings` stores them, and the user's plug-ins."""
    given = {name: value for name, value in options.items() if value is not None}
    plugins = {}
    if is_plugin(given.get("agent")):
        plugins["agent"] = Plugin.of(given["agent"])
    if (planner := given.pop("planner", DEFAULT_PLANNER)) != DEFAULT_PLANNER:
        plugins["planner"] = Plugin.of(planner)
    for key in ("task", "agent"):
        if key in given and key not in plugins:
            given[key] = given[key].lower()
    for key, plugin in plugins.items():
        given[key] = plugin.name
    if "rom" in given:
        given["rom"] = str(Path(given["rom"]).absolute())
    return given, plugins


def resolve_game(game: str | Path | Profile, discover: bool) -> tuple[str, Game | None]:
    """Return the game's name, and its profile or small world, or None if it needs discovery."""
    try:
        found = game if isinstance(game, Profile) else find_game(game)
    except NoProfileError as error:
        return error.game, None
    if not discover:
        return found.game, found
    if not isinstance(found, Profile):
        raise InputError(f"{found.game} has no screen to discover; leave out --discover")
    if not isinstance(game, str) or canonical(game) != canonical(found.game):
        raise InputError("--discover drafts a profile, and one is given; name the game instead")
    return found.game, None


def check_budget(frames: int, game: Game | None) -> None:
    """Refuse a budget that discovery would use up. `game` is None if it is yet to be discovered."""
    if game is None and frames <= MIN_FRAMES:
        raise InputError(f"--frames is {frames}, and discovery takes {MIN_FRAMES}; give more")
    if isinstance(game, Profile) and frames <= game.discovery_frames:
        raise InputError(
            f"--frames is {frames:,}, and discovering {game.game} took {game.discovery_frames:,}, "
            "which count; give more"
        )


def _settings(name: str, game: Game | None, given: dict[str, Any], named: object) -> Settings:
    """`named` is the game as the user gave it, which may be an id with settings of its own."""
    task = given.get("task", "score")
    defaults = task_defaults(game, task, given.get("agent"))._asdict()
    settings = Settings(**{"game": name, "task": task} | defaults | given)
    console = replace(settings.console, sticky=given.get("sticky")).resolved(named)
    return msgspec.structs.replace(settings, **asdict(console) | {"sticky": console.sticky or 0.0})


def _default_folder(settings: Settings) -> Path:
    name = f"{settings.game}-{settings.task}-{settings.agent}-{settings.seed}"
    return Path("runs", re.sub(r"[^\w-]+", "-", name))


def _check_folder(folder: Path, resume: bool) -> None:
    if not resume and not is_vacant(folder):
        raise InputError(f"{folder} exists already; add --resume to go on, or choose another --out")
    if resume and not (holds_run(folder) or (folder.is_dir() and is_vacant(folder))):
        raise InputError(f"{folder} holds no run to resume; check --out, or leave out --resume")


def _new(
    folder: Path, settings: Settings, game: Game, plugins: dict[str, Plugin], config: Config
) -> Run:
    model = new_model(plugins.get("agent", settings.agent), game, config, settings.task)
    player = domain_of(game).player
    check_agent_reads(game.terms, settings.agent, player)
    settings = msgspec.structs.replace(settings, terms=term_names(game.terms, player))
    check_budget(settings.frames, game)
    return Run(folder, settings, game, model, plugins=plugins, config=config)


def _discover(settings: Settings) -> Profile:
    check_budget(settings.frames, None)
    frames = min(max(settings.frames // 2, MIN_FRAMES), FRAMES)
    console = asdict(settings.console)
    return discover(settings.game, frames=frames, seed=settings.seed, **console).profile


def _reopen(folder: Path, given: dict[str, Any], plugins: dict[str, Plugin], terms: object) -> Run:
    """Load a run to resume. Of the `given` options, only the budget and the ROM may differ."""
    run = read_run(folder, ("progress",), plugins.get("agent"), terms)
    run.plugins = plugins
    if is_plugin(env := run.settings.env) and "env" not in given:
        fix = "give that again if you trust it, since a folder is never allowed to name code to run"
        raise InputError(f"{folder} was trained with --env {env}; {fix}")
    if "agent" in given:
        given["agent"] = current_agent_name(given["agent"])
    if given.get("frames", run.frames) < run.frames:
        raise InputError(
            f"--frames is {given['frames']:,}, and {folder} has used {run.frames:,} already; "
            "give the total that it should reach"
        )
    changeable = {name: given.pop(name) for name in ("frames", "rom") if name in given}
    for name, value in given.items():
        if value != (saved := getattr(run.settings, name)):
            raise InputError(
                f"{folder} was trained with {name} {'unset' if saved is None else saved}, "
                f"not {value}; resume with the same, or start another run"
            )
    run.settings = msgspec.structs.replace(run.settings, **changeable)
    return run


def _check_same_profile(run: Run, given: Profile, path: str | Path) -> None:
    """Refuse to resume `run` with a profile other than the one that it was trained with."""
    if is_revision(given.appearance, run.profile.appearance):
        given = grown(given, run.profile.appearance)
    own, other = (
        p.summary() | {"looks": (p.appearance.classes, p.appearance.screen.visible)}
        for p in (run.profile, given)
    )
    if keys := differences(own, other):
        raise InputError(
            f"{run.folder} was trained with another profile than {path}, which differs in {keys}; "
            f"resume with {run.folder / 'profile.toml'}, or start another run"
        )
