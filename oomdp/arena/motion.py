"""How the other objects move: straight on, round the screen, and bouncing."""

from statistics import median
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from oomdp.arena.steering import Point
from oomdp.core.state import Obj
from oomdp.core.transition import Vector

Floats = NDArray[np.float64]
_LOOKS, _SWERVE, _REST = 12, 1.6, 8
_KEPT, _LEAST = 60, 4


class Trail(NamedTuple):
    """An object that has moved lately. `steps` are its last three.

    `runs` has its latest like steps on each axis, as a bounce turns only one. `velocity` is
    their mean.
    """

    obj: Obj
    velocity: Point = (0.0, 0.0)
    steps: tuple[Vector, ...] = ()
    runs: tuple[tuple[int, ...], ...] = ((), ())
    rested: int = 0

    @property
    def at_rest(self) -> bool:
        return self.rested >= _REST

    def then(self, obj: Obj, wrap: int) -> "Trail":
        step = short(obj.x - self.obj.x, wrap), obj.y - self.obj.y
        across, down = (
            (d,) if abs(d - v) > _SWERVE else (*run[-_LOOKS:], d)
            for run, d, v in zip(self.runs, step, self.velocity)
        )
        velocity = sum(across) / len(across), sum(down) / len(down)
        rested = 0 if any(step) else self.rested + 1
        return Trail(obj, velocity, (*self.steps[-2:], step), (across, down), rested)


class Motion(msgspec.Struct):
    """One class. `turns` has the places of its bounces, for each of the four sides.

    `drift` is the error of a forecast, in pixels for each tick ahead, over `checks` of them.
    `bounds` has the least and greatest x, then y, at which it was seen moving.
    """

    turns: tuple[list[float], list[float], list[float], list[float]] = msgspec.field(
        default_factory=lambda: ([], [], [], [])
    )
    drift: float = 0.0
    checks: int = 0
    speed: float = 0.0
    bounds: tuple[int, int, int, int] | None = None

    def watch(self, trail: Trail, free: bool) -> None:
        """Learn from the latest step. It is `free` if it has touched nothing lately."""
        _, _, x, y, *_ = trail.obj
        left, right, top, bottom = self.bounds or (x, x, y, y)
        self.bounds = min(left, x), max(right, x), min(top, y), max(bottom, y)
        for axis in (0, 1) if free and len(trail.steps) == 3 else ():
            a, b, c = (step[axis] for step in trail.steps)
            if a * c < 0 and abs(a + c) <= 1 < abs(a) and abs(b) <= abs(a):
                # The wall is halfway between where it came from and where it would have got to.
                places = self.turns[2 * axis + (a < 0)]
                places[:] = [*places[-_KEPT:], (x, y)[axis] - c + (a - b) / 2]

    def check(self, error: float, speed: float) -> None:
        self.checks = min(self.checks + 1, 200)
        self.drift += (min(error, 2 * speed) - self.drift) / self.checks
        self.speed += (speed - self.speed) / self.checks

    def wall(self, side: int) -> float | None:
        """Where it bounces on one side, if that is always the same place."""
        places = self.turns[side]
        if len(places) < _LEAST:
            return None
        middle = median(places)
        return middle if sum(abs(p - middle) <= 2 for p in places) > 0.6 * len(places) else None

    def exit(self, trail: Trail) -> int | None:
        """The side by which an object that has just vanished was leaving, if any."""
        for side, limit in enumerate(self.bounds or ()):
            axis, sign = side // 2, 1 if side % 2 else -1
            v, at = trail.velocity[axis], (trail.obj.x, trail.obj.y)[axis]
            if v * sign > 0.5 and (at + v - limit) * sign > -2 and self.wall(side ^ 1) is None:
                return 2 * axis + (sign < 0)
        return None


Walls = tuple[float | None, ...]


def course(start: Point, velocity: Point, walls: Walls, times: Floats, wrap: int) -> Floats:
    """(2, times): where an object will be, bouncing between `walls`."""
    path: Floats = np.array(start)[:, None] + np.array(velocity)[:, None] * times
    for axis in (0, 1):
        high, low = walls[2 * axis : 2 * axis + 2]
        if high is not None and low is not None and high > low:
            path[axis] = high - np.abs((path[axis] - low) % (2 * (high - low)) - (high - low))
        elif high is not None and velocity[axis] > 0 and start[axis] <= high + 2:
            path[axis] = high - np.abs(high - path[axis])
        elif low is not None and velocity[axis] < 0 and start[axis] >= low - 2:
            path[axis] = low + np.abs(path[axis] - low)
    if wrap:
        path[0] %= wrap
    return path


def short(dx: int, wrap: int) -> int:
    return (dx + wrap // 2) % wrap - wrap // 2 if wrap else dx
