"""The whole of a platformer: score, speed and memory. For Pitfall, also two harder tasks."""

import argparse
import resource
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import fmean

from joblib import Parallel, delayed

from figures import recording, table
from oomdp import Dynamics
from oomdp_lab import play, train
from oomdp_lab.benchmarking.floor import bare_frame_seconds
from oomdp_lab.runs.episodes import run_episode
from oomdp_roms import AtariEnv, load_profile
from oomdp_roms.console import Emulator
from staging import StagedEnv

EPISODES = 5
# Pitfall's objects take 256 frames to go round, so only a long idle start varies its episodes.
NOOPS = {"pitfall": 255}
NOOPS |= dict.fromkeys(("montezuma_revenge", "pitfall2", "kangaroo", "donkey_kong"), 30)
# A bonus shows that a level was finished. These games' timelines are too short to be thinned.
HAS_LEVELS = "montezuma_revenge", "kangaroo", "donkey_kong"


def largest_gain(episode):
    """The most that one step of an episode's timeline gained, such as the bonus for a level."""
    scores = [0, *(point.score for point in episode.timeline)]
    return max(0, *(later - earlier for earlier, later in pairwise(scores)))


def score(game, seed, args):
    """Train and play one seed. Return its mean return, and its row of the table."""
    bare, began = 1 / bare_frame_seconds(Emulator(args.game)), time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        out = Path(args.out or folder, f"{args.game}-{seed}")
        run = train(game, out=out, seed=seed, frames=args.frames, sticky=args.sticky)
    trained = time.process_time()
    played = play(run, episodes=args.episodes, noops=NOOPS[args.game], seed=seed)
    playing = sum(e.frames for e in played) / (time.process_time() - trained)
    training = run.frames / (trained - began)
    mean = fmean(e.score for e in played)
    gains = "; ".join(f"{largest_gain(e):,.0f}" for e in played)
    return mean, [
        seed,
        f"{mean:,.0f}",
        "; ".join(f"{e.score:,.0f}" for e in played),
        *([gains] if args.game in HAS_LEVELS else []),
        len(run.model.rulebook.map.rooms) if run.model.rulebook.map else 0,
        f"{(trained - began) / 60:.1f}",
        f"{bare / training:.1f}, {bare / playing:.1f}",
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    ]


def scores(game, args, numbers):
    jobs = (delayed(score)(game, seed, args) for seed in args.seeds)
    numbers["means"], rows = zip(*Parallel(args.jobs)(jobs))
    gains = ["largest single rewards"] if args.game in HAS_LEVELS else []
    header = "seed", "mean return", "returns", *gains, "rooms mapped"
    costs = "CPU minutes of training", "cost in training, and in play", "peak MB"
    print(*table([*header, *costs], rows), "", sep="\n")
    print(f"Mean return: {fmean(numbers['means']):,.0f}")


def until(env, model, rng, done, **options):
    """Play an episode, and stop early once `done` holds of its record."""
    over = []
    onlookers = [lambda moment: over.append(done(moment.episode))]
    return run_episode(env, model, rng, onlookers, stop=lambda: over[-1], **options).episode


def transfer(seed, frames):
    env = AtariEnv("pitfall", noops=30)
    model, rng, left = Dynamics(env.profile.domain), Random(seed), frames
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
    print(f"seed {seed}: {clean} of 10 with no life lost")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["score", "transfer", "no-direction"])
    parser.add_argument("--game", choices=NOOPS, default="pitfall", help="for `score`")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--frames", type=int, default=400_000)
    parser.add_argument("--episodes", type=int, default=EPISODES, help="to play after training")
    parser.add_argument("--sticky", type=float, default=0.0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--out", help="keep the runs in this folder")
    args = parser.parse_args()
    name = args.game if args.what == "score" else f"pitfall-{args.what}"
    with (
        recording(f"{name}-sticky" if args.sticky else name) as numbers,
        tempfile.TemporaryDirectory() as folder,
    ):
        if args.what == "transfer":
            for seed in args.seeds:
                transfer(seed, args.frames)
        elif args.what == "score":
            scores(args.game, args, numbers)
        else:
            profile = Path(folder, "profile.toml")
            profile.write_text(load_profile("pitfall").text.replace('progress = "right"\n', ""))
            scores(profile, args, numbers)


if __name__ == "__main__":
    main()
