"""Aggregates over games: the mean, median and IQM of Agarwal et al. (2021), and an interval.

Each function takes one list of human-normalised scores for each game, with one score for each run.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Scores = Sequence[Sequence[float]]

# With fewer runs in all, the interval was measured to cover less than 95% of the time.
MIN_RUNS = 20
# Scores are skewed, so a nominal 95% interval covers too seldom. This quantile, of a nominal
# 99% interval, covers at least 95% of the time in benchmarks/interval_coverage.py.
_T_QUANTILE = 0.995
# Resamples are drawn in batches to bound the memory that they take.
_BATCHES = 10
_RESAMPLES_PER_BATCH = 200


def mean(scores: Scores) -> float:
    """The mean of the games' means."""
    return float(np.mean([np.mean(runs) for runs in scores]))


def median(scores: Scores) -> float:
    """The median of the games' means."""
    return float(np.median([np.mean(runs) for runs in scores]))


def iqm(scores: Scores) -> float:
    """The interquartile mean: of all runs but the lowest and the highest quarter, rounded down."""
    return float(_interquartile_mean(np.concatenate(list(scores))))


def iqm_interval(scores: Scores, rng: np.random.Generator) -> tuple[float, float] | None:
    """A 95% confidence interval for the IQM, or None if these runs cannot support one.

    It is Student's interval around the IQM, with a stratified bootstrap's standard error.
    rliable's percentile interval is not used, because it is too narrow with few seeds.
    """
    from scipy.special import stdtrit  # SciPy is slow to import.

    seeds = np.array([len(runs) for runs in scores])
    if seeds.sum() < MIN_RUNS or seeds.min() < 2:
        return None
    variances = _winsorised_variances(scores)
    if not variances.any():
        return None
    # Welch and Satterthwaite's degrees of freedom: few, if a few games cause most of the variance.
    shares = seeds * variances
    degrees_of_freedom = shares.sum() ** 2 / (shares**2 / (seeds - 1)).sum()
    # A bootstrap of n runs underestimates their variance by the factor (n - 1) / n.
    correction = np.sqrt(seeds.min() / (seeds.min() - 1))
    standard_error = correction * _bootstrap_error(scores, rng)
    half_width = float(stdtrit(degrees_of_freedom, _T_QUANTILE) * standard_error)
    return iqm(scores) - half_width, iqm(scores) + half_width


def _winsorised_variances(scores: Scores) -> NDArray[np.float64]:
    """Each game's variance over seeds, once scores are clipped to the range that the IQM keeps."""
    ordered = np.sort(np.concatenate(list(scores)))
    trimmed = len(ordered) // 4
    clipped = [np.clip(runs, ordered[trimmed], ordered[-1 - trimmed]) for runs in scores]
    # Subtracting the first makes the variance of equal scores exactly 0.
    return np.array([np.var(runs - runs[0], ddof=1) for runs in clipped])


def _bootstrap_error(scores: Scores, rng: np.random.Generator) -> float:
    """The standard deviation of the IQM, when each game's runs are resampled on their own."""
    estimates = []
    for _ in range(_BATCHES):
        resampled = [rng.choice(runs, (_RESAMPLES_PER_BATCH, len(runs))) for runs in scores]
        estimates.append(_interquartile_mean(np.concatenate(resampled, axis=1)))
    return float(np.std(estimates))


def _interquartile_mean(runs: NDArray[np.float64]) -> NDArray[np.float64]:
    """The IQM along the last axis."""
    count = runs.shape[-1]
    trimmed = count // 4
    return np.asarray(np.sort(runs)[..., trimmed : count - trimmed].mean(axis=-1))
