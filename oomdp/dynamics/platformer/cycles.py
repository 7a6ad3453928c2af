"""Periodic motion: finding a cycle in a long look, and its phase in the last few."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array
from oomdp.core.state import Attributes, Obj
from oomdp.dynamics.platformer.facts import Watch
from oomdp.dynamics.rulebook import Box, Cycle

Look = tuple[Box, ...]
"""A class's objects at one tick; empty if none is in sight."""
WATCH_TICKS, PHASE_TICKS = 256, 48
# A period need not be a whole number of ticks, and its frames are then finer than ticks.
_FRAMES_A_TICK, _SHORTEST_TICKS, _UNSETTLED_TICKS = 4, 8, 24
# How far a cycle may have slipped while it was out of sight.
_CLOCK_TICKS = 1.0
_APART_PIXELS, _SAME_PIXELS, _OTHER_PIXELS = 50, 1.5, 6


class Frames(NamedTuple):
    """A cycle by frame: the `shapes` and first `places` of its looks, and by frame and row the
    `middles` of its objects and whether each is `present`. A row is one form, size and number.
    """

    rows: list[tuple[str, int, int, int]]
    shapes: Array
    places: Array
    middles: Array
    present: Array
    numbers: dict[object, int]


class Course(NamedTuple):
    """By row and tick: `middles`, and whether the object `may` be there, and `must` be.

    `phase` is the likeliest frame that the cycle is at.
    """

    middles: Array
    may: Array
    must: Array
    settled: bool
    phase: int


class Clock(NamedTuple):
    """A `cycle` was at the frame `phase` at this `tick`."""

    cycle: Cycle
    phase: int
    tick: int


def looks_of(looks: Sequence[tuple[Obj, ...]], cls: str) -> list[Look]:
    return [tuple([(form_of(o.attrs), *o[2:6]) for o in look if o.cls == cls]) for look in looks]


@lru_cache(1024)
def form_of(attrs: Attributes) -> str:
    """What tells objects of a class apart, such as "open". A sprite's pose does not."""
    names = (
        n if v is True else f"not {n}" if v is False else str(v) for n, v in attrs if n != "pose"
    )
    return ", ".join(names)


def find_cycle(cls: str, layout: int, looks: Sequence[Look]) -> Watch | None:
    """The shortest cycle that `looks` have gone through twice."""
    shapes, places = _coded(looks, {})

    def errors(lag: int) -> Array:
        apart = np.minimum(np.abs(places[lag:] - places[:-lag]), _APART_PIXELS)
        return np.where(shapes[lag:] == shapes[:-lag], apart, _APART_PIXELS)

    means = {lag: errors(lag).mean() for lag in range(_SHORTEST_TICKS // 2, len(looks) // 2)}
    good = [
        n for n, e in means.items() if e <= _SAME_PIXELS and means.get(n // 2, 0) > _OTHER_PIXELS
    ]
    lag = min((n for n in good if n < 1.5 * good[0]), key=means.__getitem__, default=None)
    if lag is None or lag + 1 not in means:  # The next lag may be better.
        return None
    period, frames, tolerance = float(lag), list(looks[-lag:]), 0.0
    if (errors(lag) % _APART_PIXELS).any():
        if len(looks) < min(3 * lag, WATCH_TICKS):  # A fraction of a tick takes longer to measure.
            return None
        period = min((lag + n / 20 for n in range(-15, 16)), key=lambda p: _misfit(places, p))
        count, phases = round(period * _FRAMES_A_TICK), np.arange(len(looks)) / period % 1
        order = np.abs((np.arange(count)[:, None] / count - phases + 0.5) % 1 - 0.5).argmin(axis=1)
        frames = [looks[i] for i in order]
        # Neighbouring frames differ by as much as a look can be off through its phase alone.
        steps = np.abs(np.diff(places[order]))[np.diff(shapes[order]) == 0]
        tolerance = max(round(float(np.quantile([0, *steps], 0.95)), 1), _SAME_PIXELS)
    runs = tuple((len(list(run)), look) for look, run in groupby(frames))
    return Watch(cls, layout, period, tolerance, runs) if any(frames) else None


@lru_cache(256)
def frames_of(cycle: Cycle) -> Frames:
    looks = [look for times, look in cycle.frames for _ in range(times)]
    rows = sorted({(b[0], b[3], b[4], n) for look in looks for n, b in enumerate(look)})
    middles, numbers = np.zeros((len(looks), len(rows), 2)), dict[object, int]()
    present = np.zeros((len(looks), len(rows)), np.bool_)
    for frame, look in enumerate(looks):
        for n, (form, x, y, w, h) in enumerate(look):
            row = rows.index((form, w, h, n))
            if not present[:, row].any():
                middles[:, row] = x + w / 2, y + h / 2
            middles[frame, row], present[frame, row] = (x + w / 2, y + h / 2), True
    return Frames(rows, *_coded(looks, numbers), middles, present, numbers)


def course_of(
    cycle: Cycle, frames: Frames, looks: Sequence[Look], ticks: int, clock: Clock | None = None
) -> Course | None:
    """What may follow `looks`, over all the phases that fit them. None if it has no cycle here.

    If any of those agree with a `clock`, whose tick is counted from now, the rest are left out.
    """
    count, looks = len(frames.shapes), looks[-PHASE_TICKS:][::-1]
    speed = count / cycle.period
    shapes, places = _coded(looks, dict(frames.numbers))
    at = (np.arange(count) - np.rint(np.arange(len(looks)) * speed).astype(int)[:, None]) % count
    errors = np.abs(frames.places[at] - places[:, None])
    errors[frames.shapes[at] != shapes[:, None]] = _APART_PIXELS
    fits = np.logical_and.accumulate(errors <= cycle.tolerance + 0.5)
    used = int(fits.any(axis=1).sum())
    may_rest = not cycle.tolerance and all(look == looks[0] for look in looks)
    if not used or (used < len(looks) and all(look == looks[0] for look in looks)):
        return None
    totals = np.where(fits[used - 1], errors[:used].sum(axis=0), np.inf)
    phases = np.flatnonzero(totals <= totals.min() + 2 + used / 4)

    def apart(phase: float) -> Array:
        return np.asarray(np.abs((phases - phase + count // 2) % count - count // 2) / speed)

    if clock and (agree := apart(clock.phase - clock.tick * speed) <= _CLOCK_TICKS).any():
        phases = phases[agree]
    best = int(phases[totals[phases].argmin()])
    spread = apart(best).max()
    settled = spread <= (2 if cycle.tolerance else 1) and not may_rest
    ahead = np.rint(np.arange(-1, ticks + 2) * speed).astype(int)
    if settled:
        may = must = frames.present[(best + ahead) % count]
    else:
        each = frames.present[(phases[:, None] + ahead[: _UNSETTLED_TICKS + 2]) % count]
        may = np.ones((len(ahead), len(frames.rows)), np.bool_)
        must = ~may
        may[: each.shape[1]] = each.any(axis=0) | (frames.present[best] & may_rest)
        must[: each.shape[1]] = each.all(axis=0) & (frames.present[best] | (not may_rest))
        must &= not cycle.tolerance
    # A form changes at some moment within a tick, so its neighbours may apply too.
    may, must = may[:-2] | may[1:-1] | may[2:], must[:-2] & must[1:-1] & must[2:]
    must[0] = may[0] = frames.present[best]
    middles = frames.middles[(best + ahead[1:-1]) % count]
    return Course(middles.transpose(1, 0, 2), may.T, must.T, bool(settled), best)


def _coded(looks: Sequence[Look], numbers: dict[object, int]) -> tuple[Array, Array]:
    """A number for each look's forms and sizes, and its first object's place as x + iy."""
    keys = (tuple([(b[0], b[3], b[4]) for b in look]) for look in looks)
    shapes = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
    return shapes, np.array([complex(*look[0][1:3]) if look else 0j for look in looks])


def _misfit(places: Array, period: float) -> float:
    """How far places are from those a whole number of periods later, read between the ticks."""
    ticks = np.arange(len(places))
    later = ticks + period * ((len(places) - period / 2) // period)
    return float(np.abs(np.interp(later, ticks, places) - places)[later < ticks[-1]].mean())
