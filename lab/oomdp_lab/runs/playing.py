"""Playing a run with its model frozen."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

import msgspec

from oomdp import InputError
from oomdp.config import Config
from oomdp_lab.abstracting import for_goal
from oomdp_lab.plugins.loading import DEFAULT_PLANNER, Plugin, is_plugin
from oomdp_lab.recipes import open_env
from oomdp_lab.runs.configuring import (
    GivenConfig,
    check_used,
    differing,
    evaluation_config,
    given_values,
)
from oomdp_lab.runs.episodes import Episode, Onlooker, run_episode
from oomdp_lab.runs.loading import load_run
from oomdp_lab.runs.pursuit import pursue
from oomdp_lab.runs.run import Run
from oomdp_lab.runs.settings import MAX_FRAMES, MAX_SEED, check_range
from oomdp_lab.views.video import Video
from oomdp_lab.views.viewing import Screening, Sink
from oomdp_roms.options import ConsoleOptions
from oomdp_roms.window import Window

# The options of `play` that `run_to_play` applies.
MODEL_OPTIONS = "agent", "planner", "terms", "rules", "config", "policy"


def play(
    run: Run | str | Path,
    *,
    episodes: int = 1,
    seed: int = 0,
    sticky: float | None = None,
    noops: int | None = None,
    rom: str | Path | None = None,
    env: str | None = None,
    video: str | Path | None = None,
    watch: bool = False,
    goal: str | None = None,
    frames: int | None = None,
    mode: int | None = None,
    difficulty: int | None = None,
    agent: object = None,
    terms: object = None,
    planner: object = None,
    rules: str | Path | None = None,
    config: GivenConfig = None,
    policy: str | None = None,
    onlookers: Sequence[Onlooker] = (),
) -> list[Episode]:
    """Evaluate a run on its task. The model is frozen, and the run's folder is not changed.

    `sticky`, `noops`, `mode`, `difficulty` and `env` default to what the run was trained with.
    Given another `env`, the defaults of `sticky`, `mode` and `difficulty` are that env's.
    `frames` truncates each episode.
    `rules` names a rules file to play by, in place of the run's model.
    `config` and `policy` change the run's settings for this call, and are given as for `train`.

    A run of a user's own `agent`, `planner` or `terms` needs them again if it is read from disk.
    Any run may be played with another `planner`, or with "default".

    Given a `goal`, the agent plans for it in an abstraction of the run's recorded transitions,
    and each episode says whether it was `reached`.
    """
    check_range("--episodes", episodes, 1, 100_000)
    check_range("--seed", seed, 0, MAX_SEED)
    check_range("--frames", 1 if frames is None else frames, 1, MAX_FRAMES)
    if goal is not None and rules is not None:
        raise InputError("--goal plans in the run's recorded transitions; leave out --rules")
    if goal is not None and planner is not None:
        raise InputError("--goal has a search of its own; leave out --planner")
    run = run_to_play(
        run, agent=agent, terms=terms, planner=planner, rules=rules, config=config, policy=policy
    )
    goal_and_model = None if goal is None else for_goal(run, goal)
    trained = run.settings
    if env is None and is_plugin(trained.env):
        fix = "give that again if you trust it, since a folder is never allowed to name code to run"
        raise InputError(f"{run.folder} was trained with --env {trained.env}; {fix}")
    if env in (None, trained.env):
        env = trained.env
        sticky = trained.sticky if sticky is None else sticky
        mode = trained.mode if mode is None else mode
        difficulty = trained.difficulty if difficulty is None else difficulty
    noops = trained.noops if noops is None else noops
    console = ConsoleOptions(sticky, rom, env, mode, difficulty)
    world = open_env(run.game, trained.task, noops, console)
    with closing(world), ExitStack() as stack:
        fps = world.metadata["render_fps"]
        sinks: list[Sink] = []
        if watch:
            sinks.append(stack.enter_context(closing(Window(fps))))
        if video:
            sinks.append(stack.enter_context(Video(Path(video), fps)))
        if sinks:
            onlookers = [*onlookers, Screening(world, sinks)]
        rngs = (Random(f"play {seed} {i}") for i in range(episodes))
        if goal_and_model:
            return [pursue(*goal_and_model, world, rng, onlookers, frames) for rng in rngs]
        run_frozen = partial(run_episode, world, run.checked, frozen=True, frames=frames)
        return [run_frozen(rng, onlookers, planner=run.planner()).episode for rng in rngs]


def run_to_play(
    run: Run | str | Path,
    *,
    agent: object = None,
    terms: object = None,
    planner: object = None,
    rules: str | Path | None = None,
    config: GivenConfig = None,
    policy: str | None = None,
) -> Run:
    """Load `run` if need be, and apply `play`'s options of these names. The original is kept."""
    if not isinstance(run, Run):
        run = load_run(run, agent=agent, terms=terms)
    elif terms is not None:
        raise InputError(
            "this run has its terms already; give them to load_run, or give its folder"
        )
    if planner is not None:
        run = _with_planner(run, planner)
    if rules is not None:
        from oomdp_lab.runs.rules_file import with_rules  # numba is slow to import

        run = with_rules(run, rules)
    return _with_config(run, evaluation_config(run.config, given_values(config, policy)))


def _with_config(run: Run, config: Config) -> Run:
    """Return `run` with a copy of its model that has these settings."""
    keys = differing(run.config, config)
    if not keys:
        return run
    check_used(keys, run.settings.agent, run.settings.planner)
    from oomdp_agents.learned import DynamicsAndValues  # numba is slow to import

    model = DynamicsAndValues(run.model.domain, config)
    model.restore(run.model.to_json())
    if config.policy == "values" and not model.rulebook.has_values:
        model.rulebook = model.with_values(model.rulebook, wanted=True)
        if not model.rulebook.has_values:
            raise InputError(f"{run.folder} has learned no values; train it with --policy values")
    elif config.policy == "search":
        model.rulebook = model.with_values(model.rulebook, wanted=False)
        if "policy" in keys and not model.rulebook.body.ticks:
            raise InputError(f"{run.folder} has learned no laws; train it with --policy search")
    return replace(run, model=model, config=config)


def _with_planner(run: Run, planner: object) -> Run:
    plugins = {} if planner == DEFAULT_PLANNER else {"planner": Plugin.of(planner)}
    name = plugins["planner"].name if plugins else None
    settings = msgspec.structs.replace(run.settings, planner=name)
    return replace(run, settings=settings, plugins=run.plugins | plugins)
