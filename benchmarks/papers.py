"""`oomdp experiment`, for one or more of the two papers' experiments."""

import argparse

from figures import recording
from oomdp_lab.experiments import run_experiment
from oomdp_lab.experiments.summary import as_text

GROUPS = {
    "taxi": ("taxi", "taxi-10x10", "goldmine"),
    "boxes": ("boxes",),
    "stochastic": ("stochastic-taxi", "mountain-climber", "maze"),
    "homomorphisms": ("counter", "blocks-world"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", choices=GROUPS)
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    with recording(args.group):
        for name in GROUPS[args.group]:
            summary = run_experiment(name, jobs=args.jobs)
            print(as_text(summary | {"earlier": []}), end="\n\n")


if __name__ == "__main__":
    main()
