"""Forecasting periodic motion: matching the latest observations to a known cycle's phases.

A cycle's `frames` are evenly spaced over its period, and its phase is the index of one of them.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array
from oomdp.core.state import Attributes, Obj
from oomdp.dynamics.rulebook import Cycle
from oomdp.dynamics.rulebook.platformer import Box

Snapshot = tuple[Box, ...]
"""The objects of one class at one tick. It is empty if none is in sight."""
Shape = tuple[tuple[str, int, int], ...]
"""The form, width and height of each object of a snapshot."""

WATCH_TICKS = 256  # The filter remembers this many observations, in which to find a cycle.
PHASE_TICKS = 48  # The latest observations, up to this many, decide a phase.
MISMATCH_PIXELS = 50  # This is the error between two snapshots of different shapes.
_UNSETTLED_TICKS = 24  # With the phase in doubt, anything is possible after this long.
_PHASE_DRIFT_TICKS = 1.0  # A cycle may have slipped this much while it was out of sight.


class CycleObject(NamedTuple):
    """One object of a cycle: the `number`-th of a snapshot, when it has this form and size."""

    form: str
    width: int
    height: int
    number: int


class CycleTable(NamedTuple):
    """A cycle as arrays.

    Attributes:
        objects: The objects that ever appear in it.
        shapes, places: Each frame, as `encode` gives it.
        middles: The middle of each object, by frame and object.
        present: Whether each object is there, by frame and object.
        shape_codes: The code of each shape in `shapes`.
    """

    objects: list[CycleObject]
    shapes: Array
    places: Array
    middles: Array
    present: Array
    shape_codes: dict[Shape, int]


class CycleForecast(NamedTuple):
    """What a cycle will do, over all the phases that fit what has been seen.

    Attributes:
        middles: Each object's middle at the likeliest phase, by object and tick.
        possible: Whether the object may be there, by object and tick.
        certain: Whether it must be.
        settled: Whether the phases that fit are all much the same.
        phase: The likeliest phase now.
    """

    middles: Array
    possible: Array
    certain: Array
    settled: bool
    phase: int


class KnownPhase(NamedTuple):
    """A `cycle` was at this `phase` at this `tick`."""

    cycle: Cycle
    phase: int
    tick: int


@lru_cache(1024)
def form_of(attributes: Attributes) -> str:
    """Return what tells the objects of a class apart, such as "open". A sprite's pose does not."""
    words = []
    for name, value in attributes:
        if name == "pose":
            continue
        if isinstance(value, bool):
            words.append(name if value else f"not {name}")
        else:
            words.append(str(value))
    return ", ".join(words)


def snapshots_of(history: Sequence[tuple[Obj, ...]], cls: str) -> list[Snapshot]:
    """Pick one class out of the objects of each tick."""
    return [
        tuple([(form_of(o.attrs), o.x, o.y, o.w, o.h) for o in objects if o.cls == cls])
        for objects in history
    ]


def encode(snapshots: Sequence[Snapshot], shape_codes: dict[Shape, int]) -> tuple[Array, Array]:
    """Return a code for each snapshot's shape, and its first object's corner as x + iy.

    New shapes are added to `shape_codes`.
    """
    shapes, places = [], []
    for snapshot in snapshots:
        shape = tuple([(form, width, height) for form, _, _, width, height in snapshot])
        shapes.append(shape_codes.setdefault(shape, len(shape_codes)))
        _, x, y, _, _ = snapshot[0] if snapshot else ("", 0, 0, 0, 0)
        places.append(complex(x, y))
    return np.array(shapes), np.array(places)


@lru_cache(256)
def cycle_table(cycle: Cycle) -> CycleTable:
    """Convert a cycle to arrays. An object that is absent is put where it first appears."""
    frames = [snapshot for repeats, snapshot in cycle.frames for _ in range(repeats)]
    appearances = [
        (frame, CycleObject(form, width, height, number), (x + width / 2, y + height / 2))
        for frame, snapshot in enumerate(frames)
        for number, (form, x, y, width, height) in enumerate(snapshot)
    ]
    objects = sorted({obj for _, obj, _ in appearances})
    middles = np.zeros((len(frames), len(objects), 2))
    present = np.zeros((len(frames), len(objects)), np.bool_)
    for frame, obj, middle in appearances:
        index = objects.index(obj)
        if not present[:, index].any():
            middles[:, index] = middle
        middles[frame, index], present[frame, index] = middle, True
    shape_codes: dict[Shape, int] = {}
    return CycleTable(objects, *encode(frames, shape_codes), middles, present, shape_codes)


def forecast_cycle(
    cycle: Cycle, snapshots: Sequence[Snapshot], ticks: int, earlier: KnownPhase | None = None
) -> CycleForecast | None:
    """Forecast so many ticks after some snapshots, or return None if they fit no phase.

    `earlier` is the phase on another screen, with its tick counted from now. If any of the phases
    that fit agree with it, the rest are left out.
    """
    table, recent = cycle_table(cycle), snapshots[-PHASE_TICKS:]
    count = len(table.shapes)
    frames_per_tick = count / cycle.period
    unchanging = all(snapshot == recent[0] for snapshot in recent)
    matched, errors = _match_phases(table, cycle.tolerance, recent, frames_per_tick)
    if not matched or (unchanging and matched < len(recent)):
        return None
    phases = np.flatnonzero(errors <= errors.min() + 2 + matched / 4)

    def ticks_from(phase: float) -> Array:
        frames = (phases - phase + count // 2) % count - count // 2
        return np.asarray(np.abs(frames) / frames_per_tick)

    if earlier:
        agreeing = ticks_from(earlier.phase - earlier.tick * frames_per_tick) <= _PHASE_DRIFT_TICKS
        phases = phases[agreeing] if agreeing.any() else phases
    best = int(phases[errors[phases].argmin()])
    # What only changes form, and has not yet done so, may have no cycle on this screen.
    may_be_static = unchanging and not cycle.tolerance
    settled = ticks_from(best).max() <= (2 if cycle.tolerance else 1) and not may_be_static
    offsets = np.rint(np.arange(-1, ticks + 2) * frames_per_tick).astype(int)
    if settled:
        possible = certain = table.present[(best + offsets) % count]
    else:
        possible, certain = _unsettled_presence(table, phases, offsets, best, may_be_static)
        if cycle.tolerance:  # It moves, so nothing is certain of where it will be.
            certain[:] = False
    # A form changes at some moment within a tick, so those of the ticks on each side apply too.
    possible = possible[:-2] | possible[1:-1] | possible[2:]
    certain = certain[:-2] & certain[1:-1] & certain[2:]
    possible[0] = certain[0] = table.present[best]
    middles = table.middles[(best + offsets[1:-1]) % count]
    return CycleForecast(middles.swapaxes(0, 1), possible.T, certain.T, bool(settled), best)


def _match_phases(
    table: CycleTable, tolerance: float, snapshots: Sequence[Snapshot], frames_per_tick: float
) -> tuple[int, Array]:
    """Return how many of the latest snapshots fit some phase, and each phase's error over those.

    The error is in pixels, and is infinite for a phase that does not fit them all.
    """
    shapes, places = encode(snapshots[::-1], dict(table.shape_codes))
    frames_ago = np.rint(np.arange(len(snapshots)) * frames_per_tick).astype(int)
    frames = (np.arange(len(table.shapes)) - frames_ago[:, None]) % len(table.shapes)
    errors = np.abs(table.places[frames] - places[:, None])  # By age and phase.
    errors[table.shapes[frames] != shapes[:, None]] = MISMATCH_PIXELS
    fits_so_far = np.logical_and.accumulate(errors <= tolerance + 0.5)
    matched = int(fits_so_far.any(axis=1).sum())
    return matched, np.where(fits_so_far[matched - 1], errors[:matched].sum(axis=0), np.inf)


def _unsettled_presence(
    table: CycleTable, phases: Array, offsets: Array, best: int, may_be_static: bool
) -> tuple[Array, Array]:
    """Return whether each object is there at any of the phases, and at all, by tick and object."""
    soon = offsets[: _UNSETTLED_TICKS + 2]
    by_phase = table.present[(phases[:, None] + soon) % len(table.shapes)]
    possible = np.ones((len(offsets), len(table.objects)), np.bool_)
    certain = np.zeros_like(possible)
    possible[: len(soon)], certain[: len(soon)] = by_phase.any(axis=0), by_phase.all(axis=0)
    if may_be_static:
        possible |= table.present[best]
        certain &= table.present[best]
    return possible, certain
