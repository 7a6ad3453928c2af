"""Playing a run with its model frozen."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

import msgspec

from oomdp import InputError
from oomdp_lab.abstracting import for_goal
from oomdp_lab.plugins.loading import DEFAULT_PLANNER, Plugin
from oomdp_lab.recipes import open_env
from oomdp_lab.runs.episodes import Episode, Onlooker, run_episode
from oomdp_lab.runs.loading import load_run
from oomdp_lab.runs.pursuit import pursue
from oomdp_lab.runs.run import Run
from oomdp_lab.runs.settings import MAX_FRAMES, MAX_SEED, check_range
from oomdp_lab.views.video import Video
from oomdp_lab.views.viewing import Screening, Sink
from oomdp_roms import AtariEnv
from oomdp_roms.options import ConsoleOptions
from oomdp_roms.window import Window


def play(
    run: Run | str | Path,
    *,
    episodes: int = 1,
    seed: int = 0,
    sticky: float = 0.0,
    noops: int = 0,
    rom: str | Path | None = None,
    env: str | None = None,
    video: str | Path | None = None,
    watch: bool = False,
    goal: str | None = None,
    frames: int | None = None,
    mode: int | None = None,
    difficulty: int | None = None,
    agent: object = None,
    planner: object = None,
    rules: str | Path | None = None,
    onlookers: Sequence[Onlooker] = (),
) -> list[Episode]:
    """Play a run's task. The model learns nothing, and the run's folder is left as it is.

    Given a `goal`, the agent plans for that in an abstraction of the run's recorded transitions,
    and each episode says whether it was `reached`.

    `frames` cuts each episode off. `mode` and `difficulty` default to the run's. A run of a user's
    own `agent` or `planner` that is read from its folder needs them again; any run may be played
    with another `planner`, or with "default". `rules` names a file of them, to play by in place
    of the run's model.
    """
    check_range("--episodes", episodes, 1, 100_000)
    check_range("--seed", seed, 0, MAX_SEED)
    check_range("--frames", 1 if frames is None else frames, 1, MAX_FRAMES)
    run = run if isinstance(run, Run) else load_run(run, agent=agent)
    if rules is not None:
        if goal is not None:
            raise InputError("--goal plans in the run's recorded transitions; leave out --rules")
        from oomdp_lab.runs.rules_file import with_rules  # numba is slow to import

        run = with_rules(run, rules)
    if planner is not None:
        if goal is not None:
            raise InputError("--goal has a search of its own; leave out --planner")
        run = _with_planner(run, planner)
    aim = None if goal is None else for_goal(run, goal)
    console = ConsoleOptions(sticky, rom, env, mode, difficulty)
    if env is None:
        console = replace(
            console,
            mode=run.settings.mode if mode is None else mode,
            difficulty=run.settings.difficulty if difficulty is None else difficulty,
        )
    world = open_env(run.game, run.settings.task, noops, console)
    with closing(world), ExitStack() as stack:
        fps = (
            60 / world.profile.tick if isinstance(world, AtariEnv) else world.metadata["render_fps"]
        )
        sinks: list[Sink] = [stack.enter_context(closing(Window(fps)))] if watch else []
        sinks += [stack.enter_context(Video(Path(video), fps))] if video else []
        shown: Sequence[Onlooker] = [*onlookers, Screening(world, sinks)] if sinks else onlookers
        rngs = (Random(f"play {seed} {i}") for i in range(episodes))
        if aim:
            return [pursue(*aim, world, rng, shown, frames) for rng in rngs]
        run_frozen = partial(run_episode, world, run.checked, frozen=True, frames=frames)
        return [run_frozen(rng, shown, planner=run.planner()).episode for rng in rngs]


def _with_planner(run: Run, planner: object) -> Run:
    plugins = {} if planner == DEFAULT_PLANNER else {"planner": Plugin.of(planner)}
    name = plugins["planner"].name if plugins else None
    settings = msgspec.structs.replace(run.settings, planner=name)
    return replace(run, settings=settings, plugins=run.plugins | plugins)
