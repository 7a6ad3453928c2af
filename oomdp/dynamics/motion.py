"""One class's law of motion. Candidate laws compete on the errors of their forecasts."""

from statistics import median

import msgspec

from oomdp.config.model import MotionConfig
from oomdp.core.jit import X, Y
from oomdp.dynamics.rulebook import Motion
from oomdp.dynamics.screen import AXES, SIDES, Side, side_towards
from oomdp.dynamics.tracks import Track

# A candidate keeps one of these shares of its velocity: it goes straight, wanders in one of two
# degrees, or has no steady course. One more candidate follows them, which pursues the player.
KEPT_SHARES = 1.0, 0.85, 0.6, 0.0
STRAIGHT = 0
PURSUIT = len(KEPT_SHARES)
CANDIDATES = PURSUIT + 1

# Running means weigh about this many of the latest samples.
_MEMORY = 400
# The share of forecasts that are within a law's `spread`.
_SPREAD_QUANTILE = 0.65
# A candidate's error must be under this share of going straight's, and pursuit's of the others'.
_MARGIN = 0.92
# Added to every error, so that the margin counts even where forecasts are nearly exact.
_ERROR_FLOOR_PIXELS = 0.2
_LEAST_SAMPLES = 6
# What ignores a maze is in its corridors for about a third of the time.
_IN_CORRIDOR_SHARE = 0.55
_LEAST_CORRIDOR_SAMPLES = 100
# What follows corridors spends at least this share of its steps on each axis.
_LEAST_AXIS_SHARE = 0.1
# A class has a launch velocity on an axis if its mean velocity is this share of its mean speed.
_ONE_WAY_SHARE = 0.7
_KEPT_TURNS = 40
_LEAST_TURNS = 4
# A class bounces at a line if this share of its turns were within 2 pixels of it.
_BOUNCE_SHARE = 0.6


def _zeros(count: int) -> list[float]:
    return [0.0] * count


class MotionEvidence(msgspec.Struct, forbid_unknown_fields=True):
    """Running statistics of how one class has moved. Distances are in pixels.

    Attributes:
        errors: The mean error of each candidate's forecasts: first along x, and then along y.
        spreads: A quantile of the same errors.
        checks: The number of forecasts behind those.
        turns: By side, the latest places at which an object turned back.
        range: By side, the furthest that an object has gone.
        velocity: The mean step along each axis, and `speeds` the mean length of a step.
        steps: The number of steps seen.
        in_corridors: In a maze, the share of `corridor_samples` that were in a corridor.
        axis_shares: The share of the steps that were mostly along each axis.
    """

    errors: list[float] = msgspec.field(default_factory=lambda: _zeros(2 * CANDIDATES))
    spreads: list[float] = msgspec.field(default_factory=lambda: _zeros(2 * CANDIDATES))
    checks: int = 0
    turns: list[list[float]] = msgspec.field(default_factory=lambda: [[] for _ in SIDES])
    range: list[float] = []
    velocity: list[float] = msgspec.field(default_factory=lambda: _zeros(2))
    speeds: list[float] = msgspec.field(default_factory=lambda: _zeros(2))
    steps: int = 0
    in_corridors: float = msgspec.field(default=0.0, name="on_ways")
    corridor_samples: int = msgspec.field(default=0, name="ways_seen")
    axis_shares: list[float] = msgspec.field(default_factory=lambda: _zeros(2), name="runs")

    def add_step(self, track: Track, before: Track | None) -> None:
        """Learn from an object's last step. `before` is its track a tick ago, if that can help."""
        x, y = track.middle
        right, left, bottom, top = self.range or (x, x, y, y)
        if not (self.range and left <= x <= right and top <= y <= bottom):
            self.range = [max(right, x), min(left, x), max(bottom, y), min(top, y)]
        self.steps += 1
        rate = 1 / min(self.steps, _MEMORY)
        for axis in (X, Y):
            step = track.step[axis]
            is_main_axis = float(abs(step) > abs(track.step[1 - axis]))
            self.velocity[axis] += rate * (step - self.velocity[axis])
            self.speeds[axis] += rate * (abs(step) - self.speeds[axis])
            self.axis_shares[axis] += rate * (is_main_axis - self.axis_shares[axis])
            if before and before.earlier_step[axis] * step < 0:
                self._add_turn(track, before, axis)

    def _add_turn(self, track: Track, before: Track, axis: int) -> None:
        """Note a bounce: a step in, a shorter step at the wall, and a like step out."""
        step_in, step_at_wall = before.earlier_step[axis], before.step[axis]
        step_out = track.step[axis]
        if abs(step_in + step_out) <= 1 < abs(step_in) and abs(step_at_wall) <= abs(step_in):
            # The wall is halfway between where the object got to and where it would have.
            wall = track.middle[axis] - step_out + (step_in - step_at_wall) / 2
            side = side_towards(axis, step_in)
            self.turns[side] = [*self.turns[side][-_KEPT_TURNS:], wall]

    def add_place(self, in_corridor: bool) -> None:
        """Learn whether an object is in one of a maze's corridors."""
        self.corridor_samples += 1
        surprise = float(in_corridor) - self.in_corridors
        self.in_corridors += surprise / min(self.corridor_samples, _MEMORY)

    def add_errors(self, errors: list[float]) -> None:
        """Learn from one forecast by each candidate, in the order of `errors`."""
        self.checks += 1
        rate = 1 / min(self.checks, _MEMORY)
        # The quantile is found by stochastic approximation, with a step that shrinks to a floor.
        stride = max(4 / self.checks**0.7, 0.08)
        for i, error in enumerate(errors):
            self.errors[i] += rate * (error - self.errors[i])
            gradient = _SPREAD_QUANTILE - float(error <= self.spreads[i])
            self.spreads[i] = max(self.spreads[i] + stride * gradient, 0)

    def law(self, cls: str, in_maze: bool, config: MotionConfig) -> Motion | None:
        """The law that fits best; None for a class that has hardly been seen to move."""
        if self.steps < _LEAST_SAMPLES:
            return None
        if in_maze and config.corridors and self._follows_corridors():
            x, y = (round(speed / share, 1) for speed, share in zip(self.speeds, self.axis_shares))
            return Motion(cls=cls, pace=(x, y), spread=(2, 2), count=self.steps)
        best = [self._best_candidate(axis, config) for axis in (X, Y)]
        keep_x, keep_y = (1.0 if each == PURSUIT else KEPT_SHARES[each] for each in best)
        spread_x, spread_y = (round(self.spreads[a * CANDIDATES + best[a]], 1) for a in (X, Y))
        pursues = tuple(axis for axis, each in zip(AXES, best) if each == PURSUIT)
        return Motion(
            cls=cls,
            keep=(keep_x, keep_y),
            pursues=pursues,
            speed=round(sum(self.speeds), 1) if pursues else 0,
            launch=(self._launch(X), self._launch(Y)),
            bounces=self._bounces() if config.bounces else {},
            spread=(spread_x, spread_y),
            count=self.steps,
        )

    def _follows_corridors(self) -> bool:
        return (
            self.corridor_samples >= _LEAST_CORRIDOR_SAMPLES
            and self.in_corridors > _IN_CORRIDOR_SHARE
            and min(self.axis_shares) > _LEAST_AXIS_SHARE
        )

    def _best_candidate(self, axis: int, config: MotionConfig) -> int:
        if self.checks < _LEAST_SAMPLES:
            return STRAIGHT
        errors = self.errors[axis * CANDIDATES : (axis + 1) * CANDIDATES]
        scores = [error + _ERROR_FLOOR_PIXELS for error in errors]
        scores[STRAIGHT] *= _MARGIN
        scores[PURSUIT] *= 1 / _MARGIN
        if not config.pursuit:
            del scores[PURSUIT]
        return scores.index(min(scores))

    def _launch(self, axis: int) -> float:
        if abs(self.velocity[axis]) <= _ONE_WAY_SHARE * self.speeds[axis]:
            return 0
        return round(self.velocity[axis], 1) or 0

    def _bounces(self) -> dict[Side, float]:
        """The line on each side at which the class turns back, if that is always the same."""
        lines = {}
        for side, places in zip(SIDES, self.turns):
            if len(places) >= _LEAST_TURNS:
                middle = median(places)
                if sum(abs(place - middle) <= 2 for place in places) > _BOUNCE_SHARE * len(places):
                    lines[side] = round(middle, 1)
        return lines
