"""KOOL on Pitfall's first screen with sticky actions, and then evaluated on screen 15."""

import argparse
import tempfile
import time
from random import Random

from figures import recording
from oomdp_lab import play, train
from oomdp_lab.runs.episodes import run_episode
from staging import StagedEnv

OPTIONS = {"sticky": 0.25, "noops": 30}


def clean(episodes):
    return sum(episode.screen == 1 and episode.score == 0 for episode in episodes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--episodes", type=int, default=100)
    args = parser.parse_args()
    for seed in range(args.seeds):
        start = time.process_time()
        with tempfile.TemporaryDirectory() as folder:
            run = train(
                "pitfall", task="first-screen", agent="kool", seed=seed, out=folder, **OPTIONS
            )
        speed = run.frames / (time.process_time() - start)
        first = clean(play(run, episodes=args.episodes, **OPTIONS))
        env = StagedEnv(task="first-screen", **OPTIONS).at(15)
        rngs = map(Random, range(args.episodes))
        other = clean(run_episode(env, run.model, rng, (), frozen=True).episode for rng in rngs)
        print(
            f"seed {seed}: trained for {run.frames:,} frames at {speed:.0f} a second; crossed with "
            f"no loss {first} times of {args.episodes}, and {other} times on screen 15",
            flush=True,
        )


if __name__ == "__main__":
    with recording("sticky-first-screen"):
        main()
