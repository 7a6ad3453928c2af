"""Objects followed from tick to tick, with their velocities and where they came from."""

from typing import NamedTuple

import numpy as np

from oomdp.core.jit import (
    PAIR,
    Array,
    Record,
    X,
    Y,
    compiled,
    copy_record,
    no_refcounts,
    record_type,
)
from oomdp.dynamics.screen import Point, unwrapped

# Where an object came from.
ELSEWHERE = 0
ON_PLAYER = 1  # It appeared on the player and is still there, as a spark or a score is.
NEAR_PLAYER = 2  # It has just appeared in line with the player, and may turn out to be a shot.
SHOT = 3  # The player fired it.


class Track(NamedTuple):
    """One object that is in sight. Distances are in pixels, and times in ticks.

    Attributes:
        cls: The index of its class in the domain.
        id: The identity that perception gave it within that class.
        serial: An identity that outlasts a change of class, as when a pose is misjudged.
        velocity: The mean of its latest steps that were alike.
        steady_ticks: On each axis, how many steps that mean is of.
        step: Its last step, and `earlier_step` the one before that.
        age: The ticks since it appeared.
        ticks_at_rest: The ticks since it last moved.
        origin: ELSEWHERE, ON_PLAYER, NEAR_PLAYER or SHOT.
        birth_offset: Where it appeared, from the player's middle at the time.
    """

    cls: int
    id: int
    serial: int
    middle: Point
    size: Point
    velocity: Point
    steady_ticks: Point
    step: Point
    earlier_step: Point
    age: int
    ticks_at_rest: int
    origin: int
    birth_offset: Point


TRACK = record_type(
    **{name: np.int64 if kind is int else PAIR for name, kind in Track.__annotations__.items()}
)
"""A `Track` as an element of an array."""
DETECTION = record_type(cls=np.int64, id=np.int64, x=float, y=float, w=float, h=float)
"""An object as perception reports it, with (x, y) its middle."""
NO_TRACKS: Array = np.zeros(0, TRACK)


class PlayerBox(NamedTuple):
    """The player's middle and size, in pixels."""

    middle: Point
    size: Point


# Whatever moves further than this in a tick is another object, or has been put somewhere else.
LEAP_PIXELS = 40
# A step that differs from the velocity by more than this starts a new mean.
_SWERVE_PIXELS = 1.6
_LONGEST_MEAN_TICKS = 12
# A shot may first show this far from the player.
_NEAR_PIXELS = 28
# What appeared on the player is a thing of its own once it is this far off.
_CLEAR_PIXELS = 6
# Places or sizes that differ by no more than this are the same.
_SAME_PIXELS = 4
_LEAST_SHOT_SPEED = 3


def select(tracks: Array, chosen: Array) -> list[Track]:
    """The tracks for which `chosen` is true, as tuples, which Python reads faster than records."""
    (rows,) = chosen.nonzero()
    return at_rows(tracks, rows) if len(rows) else []


def at_rows(tracks: Array, rows: Array) -> list[Track]:
    """The tracks with these indices, as tuples."""
    taken = tracks.take(rows)
    return list(map(Track._make, zip(*[taken[name].tolist() for name in Track._fields])))


@no_refcounts
def any_has_moved(tracks: Array) -> bool:
    """Whether some track has made a step in the last tick."""
    found = False
    for i in range(len(tracks)):
        found |= tracks[i].ticks_at_rest == 0 and tracks[i].age > 0
    return found


@compiled
def follow(old: Array, detections: Array, player: PlayerBox, wrap: int, serial: int) -> Array:
    """A track for each detection, which continues one of the `old` tracks if it can.

    The serials of new tracks count up from `serial`.
    """
    tracks: Array = np.zeros(len(detections), TRACK)
    old_keys = _key(old["cls"], old["id"])
    order = np.argsort(old_keys)
    sorted_keys = old_keys[order]
    for i in range(len(detections)):
        track, seen = tracks[i], detections[i]
        _place(track, seen)
        key = _key(seen.cls, seen.id)
        at = np.searchsorted(sorted_keys, key)
        is_known = at < len(order) and sorted_keys[at] == key
        before = order[at] if is_known else _find_by_place(old, track)
        if before >= 0 and _continues(old[before], track, wrap):
            copy_record(track, old[before])
            _place(track, seen)
            _measure_step(old[before], track, wrap)
        else:
            track.serial = serial + i
            _mark_birth(track, player)
        _judge_origin(track, player)
    return tracks


@compiled
def _key(cls: Array, identity: Array) -> Array:
    """One number for a class and an identity."""
    keys: Array = (cls << 24) + identity % (1 << 24)
    return keys


@no_refcounts
def _place(track: Record, seen: Record) -> None:
    track.cls, track.id = seen.cls, seen.id
    track.middle[X], track.middle[Y] = seen.x, seen.y
    track.size[X], track.size[Y] = seen.w, seen.h


@no_refcounts
def _mark_birth(track: Record, player: PlayerBox) -> None:
    for axis in (X, Y):
        track.birth_offset[axis] = track.middle[axis] - player.middle[axis]


@no_refcounts
def _find_by_place(old: Array, track: Record) -> int:
    """The index of the old track of which this is a new pose, given another class; or -1."""
    for i in range(len(old)):
        apart = unlike = 0.0
        for axis in (X, Y):
            apart += abs(old[i].middle[axis] + old[i].velocity[axis] - track.middle[axis])
            unlike += abs(old[i].size[axis] - track.size[axis])
        if apart <= _SAME_PIXELS and unlike <= _SAME_PIXELS:
            return i
    return -1


@no_refcounts
def _continues(old: Record, track: Record, wrap: int) -> bool:
    """Whether two tracks are one object. A shot that seems to turn back is the next shot."""
    dx = unwrapped(track.middle[X] - old.middle[X], wrap)
    dy = track.middle[Y] - old.middle[Y]
    turned_back = min(dx * old.velocity[X], dy * old.velocity[Y]) < -(_SAME_PIXELS**2) / 2
    if old.origin == SHOT and turned_back:
        return False
    return bool(max(abs(dx), abs(dy)) <= LEAP_PIXELS)


@no_refcounts
def _measure_step(old: Record, track: Record, wrap: int) -> None:
    """Update the steps, velocity and ages of `track`, which was `old` a tick ago."""
    for axis in (X, Y):
        step = unwrapped(track.middle[axis] - old.middle[axis], wrap if axis == X else 0)
        # What changes size where it stands, as a wall that loses a brick, has not moved.
        if abs(step) <= abs(track.size[axis] - old.size[axis]) / 2 and old.velocity[axis] == 0:
            step = 0.0
        surprise = step - old.velocity[axis]
        if abs(surprise) > _SWERVE_PIXELS:
            track.steady_ticks[axis] = 1
        else:
            track.steady_ticks[axis] = min(old.steady_ticks[axis] + 1, _LONGEST_MEAN_TICKS)
        track.velocity[axis] += surprise / track.steady_ticks[axis]
        track.earlier_step[axis] = old.step[axis]
        track.step[axis] = step
    track.age += 1
    track.ticks_at_rest = 0 if track.step[X] or track.step[Y] else old.ticks_at_rest + 1
    if track.ticks_at_rest > _LONGEST_MEAN_TICKS:
        track.velocity[X] = track.velocity[Y] = 0


@no_refcounts
def _judge_origin(track: Record, player: PlayerBox) -> None:
    """Update the track's origin, by where it appeared and how it has moved since."""
    gap_x = abs(track.middle[X] - player.middle[X]) - (track.size[X] + player.size[X]) / 2
    gap_y = abs(track.middle[Y] - player.middle[Y]) - (track.size[Y] + player.size[Y]) / 2
    gap = max(gap_x, gap_y)
    if track.age == 0:
        if gap <= 1:
            track.origin = ON_PLAYER
        elif gap <= _NEAR_PIXELS and min(gap_x, gap_y) <= _SAME_PIXELS:
            track.origin = NEAR_PLAYER
    elif track.origin == SHOT:
        if gap <= 0 and track.age <= 2:
            track.origin = ON_PLAYER
    elif track.origin != ELSEWHERE:
        if gap > 0 and _flies_from(track, player):
            _make_shot(track, player)
        elif track.origin == NEAR_PLAYER or gap > _CLEAR_PIXELS:
            track.origin = ELSEWHERE


@no_refcounts
def _main_axis(track: Record) -> int:
    return Y if abs(track.step[Y]) > abs(track.step[X]) else X


@no_refcounts
def _flies_from(track: Record, player: PlayerBox) -> bool:
    """Whether it appeared in line with the player, and moves fast and straight away."""
    along = _main_axis(track)
    aside = 1 - along
    step = track.step[along]
    away = step * (track.middle[along] - player.middle[along]) > 0
    straight = abs(step) >= max(_LEAST_SHOT_SPEED, 2 * abs(track.step[aside]))
    in_line = abs(track.birth_offset[aside]) <= player.size[aside] / 2 + _SAME_PIXELS
    return bool(away and straight and in_line and step * track.birth_offset[along] >= 0)


@no_refcounts
def _make_shot(track: Record, player: PlayerBox) -> None:
    """A shot that the player has been carrying counts as new from when it leaves."""
    track.origin = SHOT
    along = _main_axis(track)
    has_just_set_off = track.earlier_step[along] * track.step[along] <= 0
    if track.age > 2 or (track.age == 2 and has_just_set_off):
        track.age = 0
        track.step[X] = track.step[Y] = 0
        _mark_birth(track, player)
