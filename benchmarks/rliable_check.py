"""Our aggregates beside rliable's, on random tables of scores.

python -m venv ../rliable && ../rliable/bin/pip install rliable "pandas<3"
python benchmarks/rliable_check.py ../rliable/bin/python
"""

import json
import subprocess
import sys

import numpy as np

from figures import recording
from oomdp_lab.benchmarking import aggregates

THEIRS = """
import json, sys
import numpy as np
from rliable import metrics

scores = np.array(json.load(sys.stdin))
points = [metrics.aggregate_mean, metrics.aggregate_median, metrics.aggregate_iqm]
print(json.dumps([point(scores) for point in points]))
"""


def main(python):
    rng = np.random.default_rng(100)
    for games, seeds in (26, 5), (7, 3):
        scores = rng.lognormal(-1, 1, (games, 1)) * rng.lognormal(0, 0.4, (games, seeds))
        printed = subprocess.check_output(
            [python, "-c", THEIRS], input=json.dumps(scores.T.tolist()), text=True
        )
        table = scores.tolist()
        ours = [aggregates.mean(table), aggregates.median(table), aggregates.iqm(table)]
        print(f"{games} games, {seeds} seeds: ours, rliable's, difference")
        for name, a, b in zip(("mean", "median", "IQM"), ours, json.loads(printed)):
            print(f"  {name:6} {a:.5f} {b:.5f} {a - b:.1e}")


if __name__ == "__main__":
    with recording("rliable"):
        main(sys.argv[1])
