"""Where objects will be, by the laws of motion. It does not depend on what the player does."""

from collections.abc import Sequence

import numpy as np

from oomdp.core.jit import PAIR, Array, Record, X, Y, compiled, no_refcounts, record_type
from oomdp.dynamics.rulebook import Motion
from oomdp.dynamics.screen import AXES, SIDES, Point, side_towards, sign_of

PATH = record_type(middle=PAIR, half_size=PAIR, spread=PAIR)
"""An object at one tick, in pixels. It may be as far as `spread` from `middle` on each axis."""
MOTION = record_type(
    keep=PAIR, pursuit=PAIR, launch=PAIR, spread=PAIR, pace=PAIR, bounces=(float, len(SIDES))
)
"""A class's `Motion`. `pursuit` is its speed towards the player along each axis, or 0."""

# A law's `spread` is measured this far ahead.
SPREAD_TICKS = 6
_LEAST_SPREAD_PIXELS = 0.75
# The spread after t ticks is _SPREAD_FACTOR * spread * (t / SPREAD_TICKS) ** _SPREAD_POWER.
_SPREAD_FACTOR = 1.5
_SPREAD_POWER = 0.8
_NO_BOUNCE = 1e6
_NEVER_SEEN_MOVING = Motion(cls="", spread=(1, 1))


def motion_table(motions: Sequence[Motion], classes: Sequence[str]) -> Array:
    """A `MOTION` for each of `classes`."""
    by_class = {motion.cls: motion for motion in motions}
    return np.array([_row(by_class.get(cls, _NEVER_SEEN_MOVING)) for cls in classes], MOTION)


def _row(motion: Motion) -> tuple[Sequence[float], ...]:
    pursuit = [motion.speed if axis in motion.pursues else 0 for axis in AXES]
    bounces = [motion.bounces.get(name, sign_of(i) * _NO_BOUNCE) for i, name in enumerate(SIDES)]
    return motion.keep, pursuit, motion.launch, motion.spread, motion.pace, bounces


@compiled
def forecast_paths(tracks: Array, motions: Array, player: Point, wrap: int, ticks: int) -> Array:
    """(tracks, ticks + 1) of `PATH`. Whatever pursues the player heads for the place `player`."""
    paths = np.empty((len(tracks), ticks + 1), PATH)
    for i in range(len(tracks)):
        fill_path(paths[i], tracks[i], motions[tracks[i].cls], player, wrap)
    return paths


@no_refcounts
def fill_path(path: Array, track: Record, law: Record, player: Point, wrap: int) -> None:
    """Overwrite `path` with where one object will be at each tick from now, under `law`."""
    for axis in (X, Y):
        at, velocity = track.middle[axis], track.velocity[axis]
        if not (track.age or velocity):
            velocity = law.launch[axis]
        high, low = law.bounces[side_towards(axis, 1)], law.bounces[side_towards(axis, -1)]
        # What is past its wall already has got through, as a ball does that passes a bat.
        if at > high + 2:
            high = _NO_BOUNCE
        if at < low - 2:
            low = -_NO_BOUNCE
        for tick in range(len(path)):
            growth = (tick / SPREAD_TICKS) ** _SPREAD_POWER
            path[tick].middle[axis] = at
            path[tick].half_size[axis] = track.size[axis] / 2
            path[tick].spread[axis] = (
                _LEAST_SPREAD_PIXELS + _SPREAD_FACTOR * law.spread[axis] * growth
            )
            velocity += (1 - law.keep[axis]) * (law.launch[axis] - velocity)
            if law.pursuit[axis]:
                velocity = min(max(player[axis] - at, -law.pursuit[axis]), law.pursuit[axis])
            at += velocity
            if at > high and velocity > 0:
                at, velocity = 2 * high - at, -velocity
            elif at < low and velocity < 0:
                at, velocity = 2 * low - at, -velocity
            if wrap and axis == X:
                at %= wrap
