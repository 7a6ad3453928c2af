"""DOORmax and KOOL in worlds that move: Pitfall's second screen and beyond, and Freeway."""

import argparse
import tempfile
import time
from collections import Counter
from itertools import product

from figures import recording, table
from oomdp_lab import play, train

EPISODES = 10
# Two screens take about 650 frames. The last episode goes on, to show how far the agent gets.
SHORT_FRAMES = 900
LONG_FRAMES = 2_400
FREEWAY_FRAMES, FREEWAY_EPISODES = 60_000, 2


class Losses:
    """An onlooker that adds up the points lost on each screen of one episode."""

    def __init__(self):
        self.by_screen, self.screen, self.farthest = Counter(), 0, 0

    def __call__(self, moment):
        for tick in moment.transition.ticks:
            self.screen += tick.crossed[0]
            self.farthest = max(self.farthest, self.screen)
            self.by_screen[self.screen] += min(tick.reward, 0)


def trained(game, agent, seed, frames):
    """A run, and the processor seconds that it took."""
    start = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        run = train(game, agent=agent, frames=frames, seed=seed, out=folder)
    return run, round(time.process_time() - start)


def pitfall_cells(agent, seed, training_frames):
    run, seconds = trained("pitfall", agent, seed, training_frames)
    episodes = [Losses() for _ in range(EPISODES)]
    for number, losses in enumerate(episodes):
        frames = LONG_FRAMES if number == EPISODES - 1 else SHORT_FRAMES
        play(run, seed=seed * EPISODES + number, frames=frames, onlookers=[losses])
    clean = sum(each.farthest >= 2 and not each.by_screen[1] for each in episodes)
    return f"{clean} of {EPISODES}", episodes[-1].farthest, seconds


def freeway_cells(agent, seed):
    run, seconds = trained("freeway", agent, seed, FREEWAY_FRAMES)
    played = play(run, episodes=FREEWAY_EPISODES, noops=30, seed=seed)
    return "; ".join(f"{episode.score:.0f}" for episode in played), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", nargs="+", default=["doormax", "kool"])
    parser.add_argument("seeds", nargs="+", type=int)
    parser.add_argument("--frames", type=int, default=100_000, help="of Pitfall's training")
    args = parser.parse_args()
    rows = [
        [agent, seed, *pitfall_cells(agent, seed, args.frames), *freeway_cells(agent, seed)]
        for agent, seed in product(args.agents, args.seeds)
    ]
    pitfall = "Pitfall's second screen with no loss", f"screens in {LONG_FRAMES:,} frames"
    seconds = "CPU seconds of training"
    header = "agent", "seed", *pitfall, seconds, "Freeway's returns", seconds
    print(*table(header, rows), sep="\n")


if __name__ == "__main__":
    with recording("second-screen"):
        main()
