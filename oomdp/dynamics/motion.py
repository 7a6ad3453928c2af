"""Learning how each class moves: laws compete on the error of their forecasts."""

from statistics import median

import msgspec
import numpy as np

from oomdp.core.jit import Array, compiled
from oomdp.dynamics import tables as t
from oomdp.dynamics import tracks as tr
from oomdp.dynamics.rulebook import AXES, SIDES, Motion
from oomdp.dynamics.simulator import SPREAD_TICKS, course

# The shares of its velocity that an object may keep: straight, two kinds of wandering, and still.
# One more law follows them, which is pursuit.
_KEEPS = 1.0, 0.85, 0.6, 0.0
_LAWS = len(_KEEPS) + 1
_MAX_ERROR_PIXELS, _MEMORY, _SPREAD_QUANTILE = 24, 400, 0.65
# A law must beat going straight by this factor, and pursuit must beat the rest by it.
_MARGIN = 0.92
# Something that ignores a maze is on its ways for about a third of the time.
_ON_WAYS_SHARE, _LEAST_RUN_SHARE, _LEAST_WAYS_SEEN = 0.55, 0.1, 100
_LEAST_CHECKS, _KEPT_TURNS, _LEAST_TURNS = 6, 40, 4


class MotionEvidence(msgspec.Struct, forbid_unknown_fields=True):
    """One class. `errors` and `spreads` are the mean and a quantile, by axis and then law.

    `turns` has the places of its bounces by side, and `range` the furthest that it has gone.
    `velocity` and `speeds` are the means of its velocity and of its speed along each axis.
    `runs` has the shares of its steps that were mostly along each. In a maze, it was on a way in
    the share `on_ways` of `ways_seen` steps.
    """

    errors: list[float] = msgspec.field(default_factory=lambda: [0.0] * 2 * _LAWS)
    spreads: list[float] = msgspec.field(default_factory=lambda: [0.0] * 2 * _LAWS)
    checks: int = 0
    turns: list[list[float]] = msgspec.field(default_factory=lambda: [[] for _ in SIDES])
    range: list[float] = []
    velocity: list[float] = msgspec.field(default_factory=lambda: [0.0, 0.0])
    speeds: list[float] = msgspec.field(default_factory=lambda: [0.0, 0.0])
    steps: int = 0
    on_ways: float = 0.0
    ways_seen: int = 0
    runs: list[float] = msgspec.field(default_factory=lambda: [0.0, 0.0])

    def watch(self, track: list[float], before: list[float] | None) -> None:
        """Learn from a step. `before` is the track a tick ago, unless it has touched the player."""
        x, y = track[tr.X], track[tr.Y]
        right, left, bottom, top = self.range or (x, x, y, y)
        if not (left <= x <= right and top <= y <= bottom and self.range):
            self.range = [max(right, x), min(left, x), max(bottom, y), min(top, y)]
        self.steps += 1
        rate = 1 / min(self.steps, _MEMORY)
        for axis in (0, 1):
            c = track[tr.DX + axis]
            self.velocity[axis] += rate * (c - self.velocity[axis])
            self.speeds[axis] += rate * (abs(c) - self.speeds[axis])
            along = abs(c) > abs(track[tr.DY - axis])
            self.runs[axis] += rate * (along - self.runs[axis])
            if before and (a := before[tr.PX + axis]) * c < 0:
                b = before[tr.DX + axis]
                if abs(a + c) <= 1 < abs(a) and abs(b) <= abs(a):
                    # The wall is halfway between where it came from and would have got to.
                    places = self.turns[2 * axis + (a < 0)]
                    places[:] = [*places[-_KEPT_TURNS:], track[tr.X + axis] - c + (a - b) / 2]

    def place(self, on_a_way: bool) -> None:
        self.ways_seen += 1
        self.on_ways += (on_a_way - self.on_ways) / min(self.ways_seen, _MEMORY)

    def check(self, errors: list[float]) -> None:
        self.checks += 1
        rate, stride = 1 / min(self.checks, _MEMORY), max(4 / self.checks**0.7, 0.08)
        for i, error in enumerate(errors):
            self.errors[i] += rate * (error - self.errors[i])
            above = _SPREAD_QUANTILE - (error <= self.spreads[i])
            self.spreads[i] = max(self.spreads[i] + stride * above, 0)

    def law(self, cls: str, maze: bool) -> Motion | None:
        """None for a class that has hardly been seen to move."""
        if self.steps < _LEAST_CHECKS:
            return None
        on_ways = self.ways_seen >= _LEAST_WAYS_SEEN and self.on_ways > _ON_WAYS_SHARE
        if maze and on_ways and min(self.runs) > _LEAST_RUN_SHARE:
            x, y = (round(speed / share, 1) for speed, share in zip(self.speeds, self.runs))
            return Motion(cls=cls, pace=(x, y), spread=(2, 2), count=self.steps)
        best = [self._best(axis) for axis in (0, 1)]
        keep_x, keep_y = ((*_KEEPS, 1.0)[law] for law in best)
        spread_x, spread_y = (
            round(self.spreads[axis * _LAWS + law], 1) for axis, law in enumerate(best)
        )
        vx, vy = (
            round(v, 1) if abs(v) > 0.7 * s else 0 for v, s in zip(self.velocity, self.speeds)
        )
        pursues = tuple(axis for axis, law in zip(AXES, best) if law == len(_KEEPS))
        walls = {side: _wall(places) for side, places in zip(SIDES, self.turns)}
        return Motion(
            cls=cls,
            keep=(keep_x, keep_y),
            pursues=pursues,
            speed=round(sum(self.speeds), 1) if pursues else 0,
            launch=(vx or 0, vy or 0),
            bounces={side: wall for side, wall in walls.items() if wall is not None},
            spread=(spread_x, spread_y),
            count=self.steps,
        )

    def _best(self, axis: int) -> int:
        handicaps = _MARGIN, *[1.0] * (len(_KEEPS) - 1), 1 / _MARGIN
        errors = [(e + 0.2) * h for e, h in zip(self.errors[axis * _LAWS :], handicaps)]
        return errors.index(min(errors)) if self.checks >= _LEAST_CHECKS else 0


def _wall(places: list[float]) -> float | None:
    """Where it bounces, if that is always the same place."""
    if len(places) < _LEAST_TURNS:
        return None
    middle = median(places)
    return (
        round(middle, 1) if sum(abs(p - middle) <= 2 for p in places) > 0.6 * len(places) else None
    )


@compiled
def forecast_errors(old: Array, new: Array, motions: Array, player: Array, wrap: int) -> Array:
    """For each moving track of `old` that is in `new`: its class, then its errors by axis and law.

    `new` is `SPREAD_TICKS` later, and `player` is where he is by then.
    """
    found, count = np.empty((len(old), 1 + 2 * _LAWS)), 0
    path = np.empty((SPREAD_TICKS + 1, 6))
    for track in old:
        speed = abs(track[tr.VX]) + abs(track[tr.VY])
        if track[tr.AGE] < 1 or not speed or track[tr.ORIGIN] == tr.SHOT:
            continue
        for j in range(len(new)):
            if new[j, tr.SERIAL] == track[tr.SERIAL]:
                law = motions[int(track[tr.CLS])].copy()
                for n in range(_LAWS):
                    law[t.RETAIN] = law[t.RETAIN + 1] = _KEEPS[n] if n < len(_KEEPS) else 1.0
                    law[t.PURSUE] = law[t.PURSUE + 1] = 0.0 if n < len(_KEEPS) else speed
                    course(path, track, law, player, wrap)
                    for axis in range(2):
                        error = tr.short(path[-1, axis] - new[j, tr.X + axis], wrap * (1 - axis))
                        found[count, 1 + axis * _LAWS + n] = min(abs(error), _MAX_ERROR_PIXELS)
                found[count, 0] = track[tr.CLS]
                count += 1
                break
    return found[:count]
