"""`oomdp benchmark` from names alone, on one of the three parts of Atari-57.

The test games are never watched, debugged or tuned on, so only their median is printed.
"""

import argparse
from pathlib import Path

from figures import recording, table
from oomdp_lab import benchmark, load_run
from oomdp_lab.benchmarking.anchors import AGENTS, BASELINES, BEYOND_100K
from oomdp_lab.benchmarking.checking import SUITES

OTHER_GAMES = (
    *("asteroids", "atlantis", "centipede", "double_dunk", "enduro", "ice_hockey"),
    *("montezuma_revenge", "pitfall", "skiing", "space_invaders", "tennis", "time_pilot"),
    *("wizard_of_wor", "yars_revenge", "zaxxon"),
)
OPEN_GAMES = *SUITES["atari-100k"], *OTHER_GAMES
PARTS = {
    "atari-100k": SUITES["atari-100k"],
    "other-games": OTHER_GAMES,
    "test-games": [game for game in SUITES["atari-57"] if game not in OPEN_GAMES],
}
BBF = next(agent.scores for agent in AGENTS if agent.name == "BBF") | BEYOND_100K.scores
# A game whose human-normalised score is under this has hardly been learned.
FLOOR = 0.05


def controllers(summary, game):
    """Which controllers play the game's runs."""
    seeds = (seed["seed"] for seed in summary["games"][game]["seeds"])
    books = (load_run(Path(summary["out"], "runs", f"{game}-{s}")).model.rulebook for s in seeds)
    return ", ".join(sorted({"network" if book.has_values else "search" for book in books}))


def print_games(summary):
    rows = [
        [
            game,
            ", ".join(f"{score:,.1f}" for score in own["runs"]),
            f"{own['hns']:.2f}",
            f"{BASELINES[game].normalised(BBF[game]):.2f}" if game in BBF else "",
            f"{own['cpu_minutes']:.1f}",
            f"{own['training_cost']:.1f}",
            controllers(summary, game),
        ]
        for game, own in sorted(summary["games"].items(), key=lambda item: -item[1]["hns"])
    ]
    header = "game", "score, by seed", "HNS", "BBF's HNS", "CPU minutes", "cost", "played by"
    print(*table(header, rows), "", sep="\n")
    low = sum(own["hns"] < FLOOR for own in summary["games"].values())
    print(f"HNS: mean {summary['mean_hns']:.2f}, IQM {summary['iqm']:.2f}")
    print(f"Above human: {summary['above_human']}. Under {FLOOR}: {low}.")
    print(f"Median cost: {summary['median_training_cost']:.1f} bare emulator frames a frame")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--first-seed", type=int, required=True, help="200 or more, and unused")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--sticky", type=float, default=0.0)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--out", help="the benchmark's folder")
    options = vars(parser.parse_args())
    part = options.pop("part")
    with recording(f"{part}-sticky" if options["sticky"] else part) as numbers:
        summary = benchmark(PARTS[part], discover=True, eval_every=400_000, **options)
        numbers |= {"games": sorted(PARTS[part]), "median_hns": summary["median_hns"]}
        if part != "test-games":
            numbers["hns"] = {game: round(own["hns"], 4) for game, own in summary["games"].items()}
            print_games(summary)
        print(f"Median HNS: {summary['median_hns']:.2f}")
        print(f"Runs that failed or were refused: {len(summary['failed'] + summary['refused'])}")


if __name__ == "__main__":
    main()
