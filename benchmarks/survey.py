"""A short `train` from the name of every ROM for one player, each in a process of its own.

It prints only what may be read of a game that is kept as a test set: its exit status and memory.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

from figures import recording
from oomdp_roms.cartridge import all_games

TWO_PLAYERS = "combat", "joust", "maze_craze", "warlords"


def survey(game, args):
    """The exit status of a game's training, and its peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--discover", "--frames", str(args.frames), "--seed", str(args.seed)]
        program = [sys.executable, "-c", "from oomdp_lab.cli import main; raise SystemExit(main())"]
        process = subprocess.Popen(
            [*program, "train", game, *options, "--out", folder],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    megabytes = usage.ru_maxrss // 1024
    print(f"{game}: exit status {process.returncode}, {megabytes} MB", file=sys.stderr)
    return process.returncode, megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "games", nargs="*", default=[g for g in all_games() if g not in TWO_PLAYERS]
    )
    parser.add_argument("--frames", type=int, default=10_000, help="half of them discovery's")
    parser.add_argument("--seed", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    with ThreadPoolExecutor(args.jobs) as pool:
        statuses, megabytes = zip(*pool.map(partial(survey, args=args), args.games))
    print(
        f"{statuses.count(0)} of {len(statuses)} trained; peak memory: median "
        f"{median(megabytes):.0f} MB, greatest {max(megabytes)} MB"
    )


if __name__ == "__main__":
    with recording("survey"):
        main()
