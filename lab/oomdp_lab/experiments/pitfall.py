"""The experiments on Pitfall: its first screen, and the whole game."""

from functools import partial
from statistics import fmean
from tempfile import TemporaryDirectory

from oomdp_lab.experiments.spec import Arm, Experiment, Trial
from oomdp_lab.runs.playing import play
from oomdp_lab.runs.training import train


def first_screen(seed: int) -> Trial:
    """The frames of training until the agent has learned to cross the first screen."""
    with TemporaryDirectory() as folder:
        run = train("pitfall", task="first-screen", seed=seed, out=folder)
    if not run.solved:
        raise RuntimeError(f"the crossing was not learned in {run.frames:,} frames")
    (crossing,) = play(run, noops=0)
    extras = {
        "actions": float(sum(episode.actions for episode in run.episodes)),
        "crossing frames": crossing.frames,
        "return": crossing.score,
    }
    return Trial(run.frames, extras)


def whole_game(sticky: float, seed: int) -> Trial:
    """The mean return of five evaluation episodes, after training for the default budget."""
    with TemporaryDirectory() as folder:
        run = train("pitfall", seed=seed, sticky=sticky, out=folder)
    played = play(run, episodes=5, noops=255, sticky=sticky)
    return Trial(
        fmean(episode.score for episode in played),
        extras={"screens": fmean(episode.screen for episode in played)},
        curves={"return": [episode.score for episode in run.episodes]},
    )


EXPERIMENTS = (
    Experiment(
        "pitfall-first-screen",
        "frames to learn the crossing",
        {"doormax": Arm(first_screen, 10, 4_810)},
        "The dissertation had touch terms alone and other macros; see docs/results.md.",
    ),
    Experiment(
        "pitfall",
        "mean return of 5 frozen episodes with up to 255 idle frames, after 400,000 frames",
        {"dynamics": Arm(partial(whole_game, 0.0), 3)},
        "The agent is given a profile, macros and a direction; published agents mostly are not.",
    ),
    Experiment(
        "pitfall-sticky",
        "the same mean return, with sticky actions at 0.25 in training and in play",
        {"dynamics": Arm(partial(whole_game, 0.25), 3)},
        "The agent is given a profile, macros and a direction; published agents mostly are not.",
    ),
)
