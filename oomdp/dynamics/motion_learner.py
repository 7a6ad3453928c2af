"""Gathering the evidence for the laws of motion, from one unbroken stretch of play."""

from collections.abc import Callable, Collection, Container

import numpy as np

from oomdp.core.domain import Domain
from oomdp.core.jit import Array, Record, X, Y, compiled, copy_record, no_refcounts
from oomdp.dynamics.motion import CANDIDATES, KEPT_SHARES, PURSUIT, MotionEvidence
from oomdp.dynamics.paths import MOTION, PATH, SPREAD_TICKS, fill_path
from oomdp.dynamics.scene import Scene, TrackChanges
from oomdp.dynamics.screen import Point, unwrapped
from oomdp.dynamics.tracks import SHOT

# In a crowd, only this many objects are learned from in every tick, and the rest in every fourth.
_MAX_WATCHED = 12
# One forecast that goes far wrong must not outweigh all the others.
_MAX_ERROR_PIXELS = 24


class MotionLearner:
    """Adds to `evidence`, which is by class, from the scenes that follow `start`."""

    def __init__(self, evidence: dict[str, MotionEvidence], start: Scene) -> None:
        self._evidence = evidence
        self._forecast_from = start

    def add_steps(
        self,
        domain: Domain,
        changes: TrackChanges[Scene],
        touched: Container[int] = (),
        in_corridor: Callable[[float, float], bool] | None = None,
    ) -> None:
        """Learn from the last step of each object that moves, other than the player's shots.

        `touched` has the serials of those that the player may have turned. `in_corridor` tests a
        place, if the game has a maze.
        """
        for number, track in enumerate(changes.moving):
            cls = domain.classes[track.cls]
            skipped = number >= _MAX_WATCHED and cls in self._evidence and changes.now.tick % 4
            if track.origin == SHOT or skipped:
                continue
            if cls not in self._evidence:
                self._evidence[cls] = MotionEvidence()
            before = None if track.serial in touched else changes.earlier.get(track.serial)
            self._evidence[cls].add_step(track, before)
            if in_corridor:
                self._evidence[cls].add_place(in_corridor(*track.middle))

    def score_forecasts(
        self, domain: Domain, now: Scene, motions: Array, rebounding: Collection[int] = ()
    ) -> None:
        """Every `SPREAD_TICKS`, learn how far off each candidate law's forecast would have been.

        `motions` is the table of today's laws. `rebounding` has the classes that a contact turns.
        """
        if now.tick - self._forecast_from.tick < SPREAD_TICKS:
            return
        old, self._forecast_from = self._forecast_from.tracks, now
        if now.ticks_since_motion:  # The game has paused.
            return
        if rebounding:
            old = _without_rebounds(old, now.tracks, rebounding)
        classes, errors = _errors(old, now.tracks, motions, now.box.middle, domain.wrap)
        for cls, row in zip(classes[:_MAX_WATCHED].tolist(), errors[:_MAX_WATCHED].tolist()):
            if evidence := self._evidence.get(domain.classes[cls]):
                evidence.add_errors(row)


def _without_rebounds(old: Array, new: Array, rebounding: Collection[int]) -> Array:
    """`old`, less what rebounds and has turned back since. A contact did that, and not its law."""
    kept = np.ones(len(old), np.bool_)
    for i in np.flatnonzero(np.isin(old["cls"], list(rebounding))):
        velocity = new["velocity"][new["serial"] == old["serial"][i]]
        kept[i] = (velocity * old["velocity"][i] >= 0).all()
    return np.asarray(old[kept])


@compiled
def _errors(
    old: Array, new: Array, motions: Array, player: Point, wrap: int
) -> tuple[Array, Array]:
    """The class of each moving object that is in both `old` and `new`, and its forecasts' errors.

    `new` is `SPREAD_TICKS` later. The errors are in the order of `MotionEvidence.errors`.
    """
    classes, errors = np.empty(len(old), np.int64), np.empty((len(old), 2 * CANDIDATES))
    path, law = np.empty(SPREAD_TICKS + 1, PATH), np.empty(1, MOTION)
    count = 0
    for track in old:
        speed = abs(track.velocity[X]) + abs(track.velocity[Y])
        later = _index_of(new, track.serial)
        if track.age < 1 or not speed or track.origin == SHOT or later < 0:
            continue
        copy_record(law[0], motions[track.cls])
        for candidate in range(CANDIDATES):
            _make_candidate(law[0], candidate, speed)
            fill_path(path, track, law[0], player, wrap)
            for axis in (X, Y):
                error = path[-1].middle[axis] - new[later].middle[axis]
                error = abs(unwrapped(error, wrap if axis == X else 0))
                errors[count, axis * CANDIDATES + candidate] = min(error, _MAX_ERROR_PIXELS)
        classes[count] = track.cls
        count += 1
    return classes[:count], errors[:count]


@no_refcounts
def _index_of(tracks: Array, serial: int) -> int:
    for i in range(len(tracks)):
        if tracks[i].serial == serial:
            return i
    return -1


@no_refcounts
def _make_candidate(law: Record, candidate: int, speed: float) -> None:
    """Change `law` into a candidate. A pursuer keeps the `speed` that it has."""
    for axis in (X, Y):
        law.keep[axis] = 1.0 if candidate == PURSUIT else KEPT_SHARES[candidate]
        law.pursuit[axis] = speed if candidate == PURSUIT else 0.0
