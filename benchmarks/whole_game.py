"""The whole of Pitfall: score, speed and memory; transfer; and play with no direction."""

import argparse
import resource
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import fmean

from oomdp import Dynamics
from oomdp_lab import play, train
from oomdp_lab.runs.episodes import run_episode
from oomdp_roms import AtariEnv, load_profile
from oomdp_roms.console import Emulator
from staging import StagedEnv


def bare_speed(frames=20_000):
    """Frames a second of the emulator alone, in processor time."""
    emulator, start = Emulator("pitfall"), time.process_time()
    for frame in range(frames):
        emulator.step(3 + frame // 8 % 2)
    return frames / (time.process_time() - start)


class Stopwatch:
    """Processor time at each 40,000th frame of training."""

    def __init__(self):
        self.marks, self._before = [time.process_time()], 0

    def __call__(self, moment):
        if self._before + moment.episode.frames >= 40_000 * len(self.marks):
            self.marks.append(time.process_time())
        if moment.transition.ended or moment.transition.truncated:
            self._before += moment.episode.frames


def score(game, args):
    bare, watch = bare_speed(), Stopwatch()
    options = {"seed": args.seed, "frames": args.frames, "sticky": args.sticky}
    run = train(game, out=args.out, onlookers=[watch], **options)
    trained = time.process_time()
    played = play(run, episodes=5, noops=255, sticky=args.sticky)
    playing = sum(e.frames for e in played) / (time.process_time() - trained)
    training = run.frames / (trained - watch.marks[0])
    first = next(i for i, e in enumerate(run.episodes) if e.first_gain)
    first = sum(e.frames for e in run.episodes[:first]) + run.episodes[first].first_gain
    print(f"seed {args.seed}: first treasure by frame {first:,}")
    print(
        "returns", *(f"{e.score:g}" for e in played), f"mean {fmean(e.score for e in played):.0f}"
    )
    print("screens", *(e.screen for e in played), "lives lost", *(len(e.deaths) for e in played))
    for name, speed in (("training", training), ("play", playing)):
        print(f"{name}: {speed:.0f} frames a second, {bare / speed:.1f} times the emulator's cost")
    blocks = [b - a for a, b in zip(watch.marks, watch.marks[1:])]
    print("cost of each 40,000 frames over the first's:", *(f"{b / blocks[0]:.2f}" for b in blocks))
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


def until(env, model, rng, done, **options):
    """Play an episode, and stop early once `done` holds of its record."""
    over = []
    onlookers = [lambda moment: over.append(done(moment.episode))]
    return run_episode(env, model, rng, onlookers, stop=lambda: over[-1], **options).episode


def transfer(args):
    env = AtariEnv("pitfall", noops=30)
    model, rng, left = Dynamics(env.profile.domain), Random(args.seed), args.frames
    while left > 0:
        left -= until(
            env, model, rng, lambda e: not 0 <= e.screen < 50, frozen=False, frames=left
        ).frames
    staged, clean = StagedEnv(noops=255), 0
    for start in range(60, 241, 20):
        env = staged.at(start)
        played = until(
            env, model, rng, lambda e: e.screen == 20 or e.deaths, frozen=True, frames=20_000
        )
        clean += played.screen == 20 and not played.deaths
        print(f"from screen {start}: {played.screen} crossed, {len(played.deaths)} lives lost")
    print(f"seed {args.seed}: {clean} of 10 with no life lost")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["score", "transfer", "no-direction"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--frames", type=int, default=400_000)
    parser.add_argument("--sticky", type=float, default=0.0)
    parser.add_argument("--out", help="keep the run in this folder")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        args.out = args.out or Path(folder, "run")
        if args.what == "transfer":
            transfer(args)
        elif args.what == "score":
            score("pitfall", args)
        else:
            profile = Path(folder, "profile.toml")
            profile.write_text(load_profile("pitfall").text.replace('progress = "right"\n', ""))
            score(profile, args)


if __name__ == "__main__":
    main()
