"""What each stroke of the joystick does to the player, in two dimensions and with inertia."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oomdp.core.transition import Vector

Point = tuple[float, float]
KNOWN_AFTER, KEPT = 12, 300
# A player who keeps more of his speed than this, tick after tick, never comes to rest.
_DAMPED = 0.7


class Sample(NamedTuple):
    """One tick: the stroke and the step before it, then its own step."""

    before: int
    px: int
    py: int
    dx: int
    dy: int


class Stroke(NamedTuple):
    """One tick of an action: step = `push` + `keep` * the last step + the last stroke's `lag`.

    `speed` is the step that holding it settles to, or 0 on an axis where that is only noise.
    """

    push: Point = (0.0, 0.0)
    keep: Point = (0.0, 0.0)
    lag: Point = (0.0, 0.0)
    speed: Point = (0.0, 0.0)

    @property
    def way(self) -> Vector:
        x, y = self.speed
        return (x > 0) - (x < 0), (y > 0) - (y < 0)


class Steering:
    """A fit to samples by stroke. `idle` is the stroke that does least, and `top` the speed."""

    def __init__(self, samples: dict[int, list[Sample]]) -> None:
        self.strokes = _fit(samples) if samples else {}
        self.ways = {number: stroke.way for number, stroke in self.strokes.items()}
        self.idle = min(self.strokes, key=lambda s: any(self.ways[s]), default=-1)
        self.top = max((abs(v) for s in self.strokes.values() for v in s.speed), default=0.0)
        self.axes = tuple(any(way[axis] for way in self.ways.values()) for axis in (0, 1))

    def step(self, stroke: int, before: int, last: Point) -> Point:
        push, keep, _, _ = self.strokes.get(stroke, _UNSEEN)
        lag = (self.strokes.get(before) or self.strokes.get(self.idle, _UNSEEN)).lag
        dx = push[0] + keep[0] * last[0] + lag[0] if self.axes[0] else 0.0
        return dx, push[1] + keep[1] * last[1] + lag[1] if self.axes[1] else 0.0

    def coast(self, before: int, last: Point) -> Point:
        """How far the player slides once the stick is let go, if he does stop."""
        if (
            self.idle < 0
            or any(self.ways[self.idle])
            or max(self.strokes[self.idle].keep) > _DAMPED
        ):
            return 0.0, 0.0
        first = self.step(self.idle, before, last)
        second = self.step(self.idle, self.idle, first)
        return first[0] + second[0], first[1] + second[1]


_UNSEEN = Stroke()


def _fit(samples: dict[int, list[Sample]]) -> dict[int, Stroke]:
    numbers = sorted(samples)
    rows = np.array([(n, *sample) for n in numbers for sample in samples[n]], float)
    now, before = (rows[:, i, None] == np.array(numbers) for i in (0, 1))
    steps = rows[:, 4:]
    designs = [np.hstack([now, now * rows[:, 2 + axis, None], before]) for axis in (0, 1)]
    # A wall hides what a stroke does, so a rough fit first tells which ticks were stopped.
    rough = np.array([_solve(design, steps[:, axis]) for axis, design in enumerate(designs)])
    pushed = now @ (_speeds(rough) != 0).T
    free = ~(pushed & (steps == 0)).any(axis=1)
    fits = []
    for axis, design in enumerate(designs):
        kept = free
        for _ in range(3):
            weights = _solve(design[kept], steps[kept, axis])
            errors = np.abs((design * weights.ravel()).sum(axis=1) - steps[:, axis])
            kept = free & (errors <= 1.5 + 3 * np.median(errors))
        fits.append(weights)
    table = np.concatenate([fits, _speeds(np.array(fits))[:, None]], axis=1).round(3)
    return {n: Stroke(*map(tuple, table[..., i].T.tolist())) for i, n in enumerate(numbers)}


def _solve(design: NDArray[np.float64], steps: NDArray[np.float64]) -> NDArray[np.float64]:
    """(3, strokes): push, keep and lag. The last two are 0 unless the data insist."""
    ridge = np.diag(np.repeat([1e-3, 3.0, 1.0], design.shape[1] // 3))
    # Not `@`, whose threads make it ten times slower when other runs have the other cores.
    moments = np.einsum("ni,nj->ij", design, np.column_stack([design, steps]))
    weights = np.linalg.solve(moments[:, :-1] + ridge, moments[:, -1])
    return np.asarray(weights, np.float64).reshape(3, -1)


def _speeds(fits: NDArray[np.float64]) -> NDArray[np.float64]:
    """(2, strokes), from (2, 3, strokes)."""
    push, keep, lag = fits.swapaxes(0, 1)
    drive = push + lag
    real = np.abs(drive) > np.maximum(0.15 * np.abs(drive).max(axis=1, keepdims=True), 0.3)
    real &= np.abs(drive) > 0.3 * np.abs(drive).max(axis=0)
    return np.asarray(real * drive / (1 - np.clip(keep, -0.5, 0.5)))
