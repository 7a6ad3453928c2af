"""What each mechanism of the steered engine and its search is worth, where the search plays well.

    python benchmarks/ablations.py --seed 214

Each game is trained once. Then each switch is turned off in turn, the rulebook is fitted again to
the same evidence, and the model plays frozen from the same starts. So this measures what a
mechanism adds to play, and not what it adds to exploration.
"""

import argparse
import tempfile
from random import Random

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import sem

from figures import recording
from oomdp.config.keys import changed, flattened
from oomdp.dynamics.model import Dynamics
from oomdp_agents.learned import DynamicsAndValues
from oomdp_lab import Run, train
from oomdp_lab.runs.episodes import run_episode
from oomdp_roms import AtariEnv

GAMES = (
    *("ms_pacman", "pacman", "alien", "seaquest", "assault", "chopper_command"),
    *("demon_attack", "asterix", "space_invaders", "breakout", "pong", "freeway"),
)
SECTIONS = "motion.", "steered.", "beam."
TRAINING_FRAMES, EPISODE_FRAMES = 56_000, 5_000


def refitted(run: Run, settings: dict[str, object]) -> Dynamics:
    model = DynamicsAndValues(run.profile.domain, changed(run.config, settings))
    model.restore(run.model.to_json())
    model.fit()
    return model


def mean_return(env: AtariEnv, model: Dynamics, episodes: int) -> str:
    """The mean, with its standard error."""
    returns = []
    for number in range(episodes):
        last = run_episode(env, model, Random(number), (), frozen=True, frames=EPISODE_FRAMES)
        returns.append(last.episode.score)
    return f"{np.mean(returns):.1f} ± {sem(returns):.1f}"


def ablate(game: str, seed: int, episodes: int) -> str:
    """A line with the mean return as trained, and with each switch off that changes it."""
    with tempfile.TemporaryDirectory() as folder:
        options = {"frames": TRAINING_FRAMES, "seed": seed, "noops": 30, "policy": "search"}
        run = train(game, out=folder, discover=True, **options)
    env, whole = AtariEnv(run.profile, noops=30), refitted(run, {})
    usual = mean_return(env, whole, episodes)
    parts = [f"{game}: {usual}"]
    for key, value in flattened(run.config).items():
        if value is not True or not key.startswith(SECTIONS):
            continue
        model = refitted(run, {key: False})
        may_matter = key.startswith("beam.") or model.rulebook != whole.rulebook
        if may_matter and (without := mean_return(env, model, episodes)) != usual:
            parts.append(f"{key} {without}")
    return "; ".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=GAMES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    workers = Parallel(arguments.jobs, return_as="generator_unordered")
    jobs = (delayed(ablate)(game, arguments.seed, arguments.episodes) for game in arguments.games)
    for line in workers(jobs):
        print(line, flush=True)


if __name__ == "__main__":
    with recording("ablations"):
        main()
