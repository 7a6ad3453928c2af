"""DOORmax and KOOL on Pitfall's `score` task: the second screen, and how far they get."""

import argparse
import tempfile
import time
from collections import Counter
from itertools import product

from figures import recording
from oomdp_lab import play, train

EPISODES = 10
# Two screens take about 650 frames. The last episode goes on, to show how far the agent gets.
SHORT_FRAMES = 900
LONG_FRAMES = 2_400


class Losses:
    """An onlooker that adds up the points lost on each screen of one episode."""

    def __init__(self):
        self.by_screen, self.screen, self.farthest = Counter(), 0, 0

    def __call__(self, moment):
        for tick in moment.transition.ticks:
            self.screen += tick.crossed[0]
            self.farthest = max(self.farthest, self.screen)
            self.by_screen[self.screen] += min(tick.reward, 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", nargs="+", default=["doormax", "kool"])
    parser.add_argument("seeds", nargs="+", type=int)
    parser.add_argument("--frames", type=int, default=100_000)
    args = parser.parse_args()
    for agent, seed in product(args.agents, args.seeds):
        start = time.process_time()
        with tempfile.TemporaryDirectory() as folder:
            run = train("pitfall", agent=agent, frames=args.frames, seed=seed, out=folder)
        seconds, episodes = time.process_time() - start, []
        for number in range(EPISODES):
            episodes.append(Losses())
            frames = LONG_FRAMES if number == EPISODES - 1 else SHORT_FRAMES
            play(run, seed=seed * EPISODES + number, frames=frames, onlookers=episodes[-1:])
        clean = sum(each.farthest >= 2 and not each.by_screen[1] for each in episodes)
        print(
            f"{agent}, seed {seed}: trained in {seconds:.0f} s; second screen with no loss in "
            f"{clean} of {EPISODES}; screens crossed: {[each.farthest for each in episodes]}",
            flush=True,
        )


if __name__ == "__main__":
    with recording("second-screen"):
        main()
