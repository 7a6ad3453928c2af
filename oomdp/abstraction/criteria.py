"""Statistical tests of whether to split a leaf, and whether two leaves differ."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from math import log
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Targets = NDArray[Any]
"""What a tree must predict, of shape (samples, targets)."""
SplitScores = tuple[Floats, NDArray[np.bool_]]
"""Each candidate split's score, and whether it passes the test."""


class Criterion(Protocol):
    def __call__(self, cells: Floats, targets: Targets, tests: Floats) -> SplitScores:
        """Score and test some candidate splits of one leaf.

        `cells`, of shape (candidates, cells, samples), is 1 where a sample falls in a cell.
        `tests` has, for each candidate, the number of tests for a Bonferroni correction.
        """


@dataclass(frozen=True)
class InformationGain:
    """Scores a split by its information gain in bits, summed over the targets.

    A split passes if it gains more than `least`, and a chi-squared test passes on any target.
    `confidence` holds for all the tests together; otherwise one in a hundred would pass by chance.
    """

    least: float = 0.1
    confidence: float = 0.99

    def __call__(self, cells: Floats, targets: Targets, tests: Floats) -> SplitScores:
        from scipy.special import chdtrc

        gain, p_value = np.zeros(len(cells)), np.ones(len(cells))
        for target in targets.T:
            values, counts = _counts(cells, target)
            if len(values) > 1:
                sizes = counts.sum(axis=2)
                before = _total_entropy(counts[0].sum(axis=0))
                nats = np.maximum(before - _total_entropy(counts).sum(axis=1), 0)
                freedom = (np.count_nonzero(sizes, axis=1) - 1) * (len(values) - 1)
                # The likelihood-ratio statistic: Pearson's makes far too much of a rare label.
                p_value = np.minimum(p_value, chdtrc(freedom, 2 * nats))
                gain += nats / len(target) / log(2)
        return gain, (gain > self.least) & (p_value * tests < 1 - self.confidence)


@dataclass(frozen=True)
class ValueDifference:
    """Scores a split by how far a cell's mean value is from the leaf's.

    A cell counts only if a Kolmogorov-Smirnov test tells it from the rest of the leaf.
    `confidence` holds for each test alone, as published: a needless split costs UTree little.
    """

    confidence: float = 0.95

    def __call__(self, cells: Floats, targets: Targets, tests: Floats) -> SplitScores:
        from scipy.special import kolmogorov

        values, counts = _counts(cells, targets[:, 0])
        sizes, n = counts.sum(axis=2), len(targets)
        gaps = (counts / np.maximum(sizes, 1)[..., None]) - counts[0].sum(axis=0) / n
        rest = np.maximum(n - sizes, 1)
        distance = np.abs(gaps.cumsum(axis=2)).max(axis=2) * n / rest
        differs = kolmogorov(distance * np.sqrt(sizes * rest / n)) < 1 - self.confidence
        scores = np.where(differs, np.abs(gaps @ values), 0.0)
        return scores.max(axis=1), differs.any(axis=1)


def homogeneity_p_value(a: Mapping[Any, float], b: Mapping[Any, float]) -> float:
    """The p-value of a likelihood-ratio test that two sets of counts share one distribution."""
    from scipy.special import chdtrc

    both: dict[Hashable, float] = {key: a.get(key, 0) + b.get(key, 0) for key in (*a, *b)}
    if len(both) < 2 or not a or not b:
        return 1.0
    pooled, first, second = (
        sum(n * log(sum(counts.values()) / n) for n in counts.values()) for counts in (both, a, b)
    )
    return float(chdtrc(len(both) - 1, 2 * max(pooled - first - second, 0)))


def _counts(cells: Floats, target: Targets) -> tuple[Targets, Floats]:
    """The target's values in order, and how often each occurs in each cell of each candidate."""
    values, labels = np.unique(target, return_inverse=True)
    counts = cells.reshape(-1, len(target)) @ (labels[:, None] == np.arange(len(values)))
    return values, counts.reshape(*cells.shape[:2], -1)


def _total_entropy(counts: Floats) -> Floats:
    """The entropy along the last axis in nats, times the number of samples."""
    total = counts.sum(axis=-1)
    n_log_n = (counts * np.log(np.maximum(counts, 1))).sum(axis=-1)
    return np.asarray(total * np.log(np.maximum(total, 1)) - n_log_n)
