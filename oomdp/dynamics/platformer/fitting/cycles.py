"""Finding a cycle in a long watch of one class, by autocorrelation."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array
from oomdp.dynamics.platformer.cycles import MISMATCH_PIXELS, WATCH_TICKS, Snapshot, encode
from oomdp.dynamics.platformer.facts import Watch
from oomdp.dynamics.rulebook import Cycle

VAIN_WATCHES = 8  # A class has no cycle after this many watches cut short, or one whole watch.
_SHORTEST_PERIOD_TICKS = 8  # Anything faster is an animation.
_SAME_PIXELS = 1.5  # A period apart, snapshots differ by no more than this on average.
_DIFFERENT_PIXELS = 6  # Half a period apart, they differ by more than this.
_FRAMES_PER_TICK = 4  # A period that is no whole number of ticks needs frames finer than ticks.
_PERIOD_STEPS = 20  # Such a period is measured to 1 / this of a tick.
_TOLERANCE_QUANTILE = 0.95  # The tolerance covers this share of the steps between frames.


class FittedCycles(NamedTuple):
    """The `cycles` that have been found, and each class and layout that is `aperiodic`."""

    cycles: tuple[Cycle, ...] = ()
    aperiodic: tuple[tuple[str, int], ...] = ()


def fit_cycles(watches: Counter[Watch]) -> FittedCycles:
    """Keep the longest cycle that has been found for each class and layout."""
    found = {(watch.cls, watch.layout): watch for watch in sorted(watches) if watch.period}
    cycles = tuple(Cycle(**watch._asdict(), count=watches[watch]) for watch in found.values())
    vain = Counter((watch.cls, watch.layout) for watch in watches.elements() if not watch.period)
    return FittedCycles(cycles, tuple(sorted(key for key, n in vain.items() if n >= VAIN_WATCHES)))


def find_cycle(cls: str, layout: int, snapshots: Sequence[Snapshot]) -> Watch | None:
    """Return the shortest cycle that the snapshots have gone through twice, if there is one."""
    shapes, places = encode(snapshots, {})
    lag = _best_lag(shapes, places)
    if lag is None:
        return None
    errors = _errors_at_lag(shapes, places, lag)
    if np.isin(errors, (0, MISMATCH_PIXELS)).all():  # Every place repeats exactly.
        period, frames, tolerance = float(lag), list(snapshots[-lag:]), 0.0
    elif len(snapshots) >= min(3 * lag, WATCH_TICKS):
        period = _fractional_period(places, lag)
        order = _order_by_phase(len(snapshots), period)
        frames, tolerance = [snapshots[i] for i in order], _tolerance(shapes[order], places[order])
    else:  # A fraction of a tick takes longer to measure.
        return None
    runs = tuple((len(list(run)), snapshot) for snapshot, run in groupby(frames))
    return Watch(cls, layout, period, tolerance, runs) if any(frames) else None


def _errors_at_lag(shapes: Array, places: Array, lag: int) -> Array:
    """Return how far each snapshot is from the one so many ticks later, in pixels."""
    distances = np.minimum(np.abs(places[lag:] - places[:-lag]), MISMATCH_PIXELS)
    return np.where(shapes[lag:] == shapes[:-lag], distances, MISMATCH_PIXELS)


def _best_lag(shapes: Array, places: Array) -> int | None:
    """Return the period in whole ticks: the bottom of the first dip in the mean error."""
    lags = range(_SHORTEST_PERIOD_TICKS // 2, len(shapes) // 2)
    errors = {lag: _errors_at_lag(shapes, places, lag).mean() for lag in lags}
    repeating = [
        lag
        for lag in lags
        if errors[lag] <= _SAME_PIXELS and errors.get(lag // 2, 0) > _DIFFERENT_PIXELS
    ]
    first_dip = [lag for lag in repeating if 2 * lag < 3 * repeating[0]]
    best = min(first_dip, key=errors.__getitem__, default=None)
    return best if best is not None and best + 1 in lags else None  # The next may be better still.


def _fractional_period(places: Array, lag: int) -> float:
    """Return the period within three quarters of a tick of `lag` that fits the places best."""
    ticks = np.arange(len(places))

    def misfit(period: float) -> float:
        later = ticks + period * ((len(places) - period / 2) // period)
        return float(np.abs(np.interp(later, ticks, places) - places)[later < ticks[-1]].mean())

    reach = 3 * _PERIOD_STEPS // 4
    return min((lag + step / _PERIOD_STEPS for step in range(-reach, reach + 1)), key=misfit)


def _order_by_phase(ticks: int, period: float) -> Array:
    """Return, for each frame of a cycle, the tick whose phase is nearest to it."""
    count, phases = round(period * _FRAMES_PER_TICK), np.arange(ticks) / period % 1
    gaps = np.abs((np.arange(count)[:, None] / count - phases + 0.5) % 1 - 0.5)
    return np.asarray(gaps.argmin(axis=1))


def _tolerance(shapes: Array, places: Array) -> float:
    """Neighbouring frames differ by as much as a snapshot can be off through its phase alone."""
    steps = np.abs(np.diff(places))[np.diff(shapes) == 0]
    return max(round(float(np.quantile([0, *steps], _TOLERANCE_QUANTILE)), 1), _SAME_PIXELS)
