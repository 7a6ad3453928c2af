"""Explore Pitfall's first screen, find what matters for Harry's height, and go to new goals."""

import argparse
import tempfile
import time

from figures import recording
from oomdp_lab import abstract, play, train
from oomdp_lab.runs.run import TRANSITIONS_FILE

GOALS = {"tunnel": "harry.y>=150", "wall": "touch(harry, wall)", "left edge": "harry.x<=10"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--episodes", type=int, default=5)
    args = parser.parse_args()
    for seed in args.seeds:
        with tempfile.TemporaryDirectory() as folder:
            start = time.process_time()
            run = train("pitfall", task="explore", frames=args.frames, seed=seed, out=folder)
            trained = time.process_time()
            model = abstract(run, "harry.y")
            sources = model.relevance.sources
            print(
                f"seed {seed}: {run.frames:,} frames in {trained - start:.0f} s, "
                f"{sum(e.actions for e in run.episodes):,} transitions in "
                f"{(run.folder / TRANSITIONS_FILE).stat().st_size / 1000:.0f} kB, "
                f"abstracted in {time.process_time() - trained:.1f} s"
            )
            print(f"  harry.y: {sources._replace(untold=len(sources.untold))}", model.warning or "")
            for name, goal in GOALS.items():
                for options in ({}, {"sticky": 0.25, "noops": 30}):
                    played = play(run, goal=goal, episodes=args.episodes, seed=seed, **options)
                    frames = [attempt.frames for attempt in played]
                    print(
                        f"  {name}{', sticky' * bool(options)}: reached "
                        f"{sum(attempt.reached for attempt in played)} of {len(played)}, "
                        f"in {min(frames)} to {max(frames)} frames",
                        flush=True,
                    )


if __name__ == "__main__":
    with recording("abstraction"):
        main()
