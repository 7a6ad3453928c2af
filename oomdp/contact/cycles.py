"""Periodic motion: finding a period in a record, and a phase in the last few looks."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from oomdp.core.state import Obj

Layout = tuple[Obj, ...]
"""A class's objects at one tick; empty if none is in sight."""

# A period need not be a whole number of ticks, so phases are finer than ticks.
STEPS_A_TICK = 4
_SHORTEST = 8
_APART = 1000


def distance(a: Layout, b: Layout) -> int:
    """How far the worst-placed object is out; very far if the objects themselves differ."""
    if len(a) != len(b) or any(p[4:] != q[4:] for p, q in zip(a, b)):
        return _APART
    return max((max(abs(p.x - q.x), abs(p.y - q.y)) for p, q in zip(a, b)), default=0)


class Cycle:
    """A class goes through `layouts`, evenly spaced over `period` ticks, to within `tolerance`."""

    def __init__(self, period: float, layouts: Sequence[Layout], tolerance: int) -> None:
        self.period, self.layouts, self.tolerance = period, tuple(layouts), tolerance
        self._speed = len(layouts) / period
        self._errors: dict[Layout, NDArray[np.int64]] = {}
        runs = [len(list(run)) for layout, run in groupby(self.layouts * 2) if layout]
        self.longest_rest = max(runs, default=0) / self._speed

    def at(self, phase: int, tick: int) -> Layout:
        return self.layouts[(phase + round(tick * self._speed)) % len(self.layouts)]

    def phases(self, looks: Sequence[Layout], tick: int) -> tuple[list[int], int]:
        """The phases that fit `looks`, which end at `tick`, best first; and how many looks.

        Looks are taken from the last backwards, for as long as some phase fits them all.
        """
        total, fits, used = np.zeros(len(self.layouts)), np.zeros(len(self.layouts), bool), 0
        for age, look in enumerate(reversed(looks)):
            errors = np.roll(self._error(look), -round((tick - age) * self._speed))
            still = (errors <= self.tolerance) & (fits if used else True)
            if not still.any():
                break
            total, fits, used = total + errors, still, used + 1
        if self.tolerance and used:
            fits &= total <= total[fits].min() + 2 + used / 4
        return sorted(np.flatnonzero(fits).tolist(), key=lambda p: total[p]), used

    def spread(self, phases: Sequence[int]) -> float:
        """How many ticks the furthest of `phases` is from the first."""
        n = len(self.layouts)
        return max(min((p - phases[0]) % n, (phases[0] - p) % n) for p in phases) / self._speed

    def _error(self, look: Layout) -> NDArray[np.int64]:
        key = _anonymous(look)
        if key not in self._errors:
            if len(self._errors) > 1000:
                self._errors.clear()
            self._errors[key] = np.array([distance(key, layout) for layout in self.layouts])
        return self._errors[key]


def find_cycle(record: Sequence[Layout], longest: int) -> Cycle | None:
    """The shortest cycle that `record` has gone through twice. No record exceeds `longest`."""
    looks = [_anonymous(look) for look in record]

    def mismatch(lag: int) -> float:
        return float(np.mean([min(distance(a, b), 50) for a, b in zip(looks, looks[lag:])]))

    near = (
        lag for lag in range(_SHORTEST, len(looks) // 2) if distance(looks[-1], looks[-1 - lag]) < 8
    )
    errors = {lag: mismatch(lag) for lag in near}
    good = [lag for lag, error in errors.items() if error <= 1.5 and mismatch(lag // 2) > 6]
    if not good:
        return None
    lag = min((lag for lag in good if lag < 1.5 * good[0]), key=lambda lag: errors[lag])
    if lag == len(looks) // 2 - 1:
        return None  # The next lag, which the record is too short for, may be better.
    if not any(0 < distance(a, b) < _APART for a, b in zip(looks, looks[lag:])):
        return Cycle(float(lag), [look for look in looks[-lag:] for _ in range(STEPS_A_TICK)], 0)
    if len(looks) < min(3 * lag, longest):
        return None  # A fraction of a tick takes longer to measure.
    period = min((lag + step / 20 for step in range(-15, 16)), key=lambda p: _misfit(looks, p))
    size, phases = round(period * STEPS_A_TICK), np.arange(len(looks)) / period % 1
    gaps = np.abs((np.arange(size)[:, None] / size - phases + 0.5) % 1 - 0.5)
    cycle = Cycle(period, [looks[i] for i in gaps.argmin(axis=1)], 0)
    # Neighbouring steps differ by as much as a look can be off through its phase alone.
    steps = [distance(a, b) for a, b in zip(cycle.layouts, cycle.layouts[1:])]
    return Cycle(period, cycle.layouts, max([1, *(s for s in steps if s < _APART)]))


def _misfit(looks: Sequence[Layout], period: float) -> float:
    """How far places are from those a whole number of periods later, read between the ticks."""
    places = np.array([complex(look[0].x, look[0].y) if look else 0 for look in looks])
    ticks = np.arange(len(looks))
    later = ticks + period * ((len(looks) - period / 2) // period)
    errors = np.abs(np.interp(later, ticks, places) - places)[later < ticks[-1]]
    return float(errors.mean())


def _anonymous(look: Layout) -> Layout:
    # Something that vanishes for part of its cycle comes back under a new id.
    return tuple(o._replace(id=i) for i, o in enumerate(look))
