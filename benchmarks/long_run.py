"""Whether the cost of a frame, or the memory, grows over a long run.

    python benchmarks/long_run.py boxing --seed 215

It prints a line for each tenth of the run. The cost is in bare emulator frames a frame, and the
emulator is timed again for each line, so that a change of the machine's speed cancels.
"""

import argparse
import resource
import tempfile
import time

from figures import recording
from oomdp_lab import train
from oomdp_lab.benchmarking.floor import bare_frame_seconds
from oomdp_lab.runs.episodes import Moment
from oomdp_roms.console import Emulator

PARTS = 10


class Stopwatch:
    """An onlooker that prints the cost and the peak memory after every `part_frames`."""

    def __init__(self, game: str, part_frames: int) -> None:
        self._emulator, self._part_frames = Emulator(game), part_frames
        self._frames = self._episode_frames = self._reported_frames = 0
        self._began = time.process_time()

    def __call__(self, moment: Moment) -> None:
        if moment.episode.actions == 1:
            self._episode_frames = 0
        self._frames += moment.episode.frames - self._episode_frames
        self._episode_frames = moment.episode.frames
        if self._frames - self._reported_frames >= self._part_frames:
            self.report()

    def report(self) -> None:
        seconds = (time.process_time() - self._began) / (self._frames - self._reported_frames)
        cost = seconds / bare_frame_seconds(self._emulator)
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{self._frames:,} frames: cost {cost:.1f}, peak {megabytes:.0f} MB", flush=True)
        self._reported_frames, self._began = self._frames, time.process_time()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--frames", type=int, default=4_000_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    stopwatch = Stopwatch(arguments.game, arguments.frames // PARTS)
    options = {"frames": arguments.frames, "seed": arguments.seed, "noops": 30, "discover": True}
    with tempfile.TemporaryDirectory() as folder:
        train(arguments.game, out=folder, onlookers=[stopwatch], **options)
    stopwatch.report()


if __name__ == "__main__":
    with recording("long-run"):
        main()
