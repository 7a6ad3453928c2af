"""How often the benchmark's 95% interval contains the true IQM, on scores whose truth is known.

    python benchmarks/interval_coverage.py [DIAMOND.json]

The optional file is results/data/DIAMOND.json, from github.com/eloialonso/diamond.
"""

import json
import sys
from functools import partial
from pathlib import Path

import numpy as np

from figures import recording, table
from oomdp_lab.benchmarking import aggregates
from oomdp_lab.benchmarking.anchors import BASELINES
from oomdp_roms.cartridge import canonical

POPULATION = 200
SHAPES = [(1, 20), (2, 10), (4, 5), (7, 3), (10, 2), (26, 2), (26, 3)]


def skewed(games, rng):
    """Each game has its own level, and its runs are log-normal around that."""
    return rng.lognormal(-1, 1, (games, 1)) * rng.lognormal(0, 0.6, (games, POPULATION))


def sometimes_failing(games, rng):
    """Three runs in ten learn almost nothing."""
    shape = games, POPULATION
    failed = rng.random(shape) < 0.3
    runs = np.where(failed, rng.normal(0.05, 0.02, shape), rng.normal(1, 0.15, shape))
    return rng.lognormal(-1, 1, (games, 1)) * runs


def published(path, games, rng):
    """The runs of some games of a file that has a list of scores for each game."""
    baselines = {canonical(game): baseline for game, baseline in BASELINES.items()}
    scores = json.loads(Path(path).read_text())
    names = rng.choice(list(scores), games, replace=False)
    return np.array([baselines[canonical(n)].normalised(np.array(scores[n])) for n in names])


def coverage(population_of, games, seeds, trials):
    """The share of the intervals given that contain the IQM of the whole population."""
    rng = np.random.default_rng(1)
    covered = []
    for _ in range(trials):
        population = population_of(games, rng)
        # Four copies make the quarters exact.
        truth = aggregates.iqm(np.tile(population, 4))
        interval = aggregates.iqm_interval([rng.choice(runs, seeds) for runs in population], rng)
        if interval is not None:
            covered.append(interval[0] <= truth <= interval[1])
    return np.mean(covered)


def main(paths):
    populations = {"skewed": skewed, "sometimes failing": sometimes_failing}
    populations |= {Path(path).stem: partial(published, path) for path in paths}
    rows = []
    for name, population_of in populations.items():
        shares = [coverage(population_of, *shape, trials=1_000) for shape in SHAPES]
        rows.append([name, *(f"{share:.1%}" for share in shares)])
    header = "games x seeds", *(f"{games} x {seeds}" for games, seeds in SHAPES)
    print(*table(header, rows), sep="\n")


if __name__ == "__main__":
    with recording("interval-coverage"):
        main(sys.argv[1:])
