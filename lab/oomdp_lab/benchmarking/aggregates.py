"""Aggregates over games, as rliable defines them (Agarwal et al., 2021).

Each takes a list of normalised scores for each game, with one score a run.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Scores = Sequence[Sequence[float]]
_BATCHES, _RESAMPLES_A_BATCH = 50, 1_000


def mean(scores: Scores) -> float:
    """The mean of the games' means."""
    return float(np.mean([np.mean(runs) for runs in scores]))


def median(scores: Scores) -> float:
    """The median of the games' means."""
    return float(np.median([np.mean(runs) for runs in scores]))


def iqm(scores: Scores) -> float:
    """The mean of all runs but the lowest and the highest quarter, each rounded down."""
    return float(_middle_mean(np.concatenate(list(scores))))


def iqm_interval(scores: Scores, rng: np.random.Generator) -> tuple[float, float]:
    """The 95% percentile interval of the IQM, when each game's runs are resampled on their own."""

    def batch() -> NDArray[np.float64]:
        drawn = [rng.choice(runs, (_RESAMPLES_A_BATCH, len(runs))) for runs in scores]
        return _middle_mean(np.concatenate(drawn, axis=1))

    low, high = np.percentile([batch() for _ in range(_BATCHES)], [2.5, 97.5])
    return float(low), float(high)


def _middle_mean(runs: NDArray[np.float64]) -> NDArray[np.float64]:
    count = runs.shape[-1]
    return np.asarray(np.sort(runs)[..., count // 4 : count - count // 4].mean(axis=-1))
