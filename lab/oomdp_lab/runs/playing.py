"""Playing a run with its model frozen."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random

from oomdp_lab.abstracting import for_goal
from oomdp_lab.recipes import open_env
from oomdp_lab.runs.episodes import Episode, Onlooker, run_episode
from oomdp_lab.runs.pursuit import pursue
from oomdp_lab.runs.run import Run, load_run
from oomdp_lab.runs.settings import MAX_SEED, check_range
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
    onlookers: Sequence[Onlooker] = (),
) -> list[Episode]:
    """Play a run's task. The model learns nothing, and the run's folder is left as it is.

    Given a `goal`, the agent plans for that in an abstraction of the run's recorded transitions,
    and each episode says whether it was `reached`.
    """
    check_range("--episodes", episodes, 1, 100_000)
    check_range("--seed", seed, 0, MAX_SEED)
    run = run if isinstance(run, Run) else load_run(run)
    aim = None if goal is None else for_goal(run, goal)
    # The game is the one that was trained on, unless the user brings another console.
    switches = (None, None) if env else (run.settings.mode, run.settings.difficulty)
    world = open_env(
        run.game, run.settings.task, noops, ConsoleOptions(sticky, rom, env, *switches)
    )
    with closing(world), ExitStack() as stack:
        fps = (
            60 / world.profile.tick if isinstance(world, AtariEnv) else world.metadata["render_fps"]
        )
        sinks: list[Sink] = [stack.enter_context(closing(Window(fps)))] if watch else []
        sinks += [stack.enter_context(Video(Path(video), fps))] if video else []
        shown: Sequence[Onlooker] = [*onlookers, Screening(world, sinks)] if sinks else onlookers
        rngs = (Random(f"play {seed} {i}") for i in range(episodes))
        if aim:
            return [pursue(*aim, world, rng, shown) for rng in rngs]
        return [run_episode(world, run.model, rng, shown, frozen=True).episode for rng in rngs]
