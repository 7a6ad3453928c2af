"""A scene as a table of whole numbers, with a row for each thing that a term may be about."""

from functools import lru_cache
from itertools import product

import numpy as np

from oomdp.core.jit import Array, Record, X, Y, compiled, inlined, record_type
from oomdp.core.relations import BoxRelation, measure
from oomdp.core.state import Attributes
from oomdp.dynamics.relations import case_of, range_table
from oomdp.dynamics.rulebook.network import MEASURES, SUBJECTS
from oomdp.dynamics.screen import Point
from oomdp.dynamics.steered.filter import SteeredScene
from oomdp.dynamics.tracks import SHOT

ABSENT = -(1 << 30)
"""The value of a measure that a row does not have. No term that tests it holds."""
ROW = record_type(**dict.fromkeys(MEASURES, np.int32), subjects=np.int32)
"""`subjects` has a bit for each of the `SUBJECTS` that the row is."""
_COLUMNS = len(MEASURES) + 1
_OF_HISTORY = MEASURES.index("unseen")
(
    _PLAYER,
    _MOVING,
    _NEAREST_MOVING,
    _NEAREST_MOVING_OF_CLASS,
    _RESTING,
    _NEAREST_RESTING_OF_CLASS,
    _TARGET,
    _RELATED,
    _TERRAIN,
    _METER,
) = (1 << bit for bit in range(len(SUBJECTS)))

# An object counts as moving until it has stood for this long.
_REST_TICKS = 40
# Only so many of the nearest objects that move are measured, and as many of those that rest.
_MOST_NEARBY = 32
# An object that rests matters only within this distance, unless it is the nearest of its class.
_CLOSE_PIXELS = 24
_AHEAD_TICKS = 4
# Where the terrain's colour is read: these offsets from the player's middle, with either sign.
_QUARTER = (*product((0, 6, 13), (0, 9, 17, 30)), (24, 0), (24, 30))
_SPOTS = np.array(sorted({(x * i, y * j) for x, y in _QUARTER for i in (-1, 1) for j in (-1, 1)}))
NO_TERRAIN = np.frombuffer(bytes(4), np.uint32).reshape(1, 1)


def measures_in(
    scene: SteeredScene, class_numbers: Array, relations: tuple[BoxRelation, ...]
) -> Array:
    """(row, column), with a column for each field of `ROW`. The player's row is the first.

    `class_numbers` has the number to give each of the domain's classes.
    With no player, offsets are from the middle of the screen.
    """
    history, player = scene.history, scene.player
    looks = [look for o in scene.objects for look in pose_and_colour(o.attrs)]
    of_player = [ABSENT] * 4
    if player and not scene.ticks_unseen:
        of_player = [*pose_and_colour(player.attrs), player.w, player.h]
    of_history = (
        scene.ticks_unseen,
        scene.ticks_since_reward,
        history.ticks_still,
        history.scroll,
        history.facing,
        *history.aim,
        *history.last,
        history.earlier.fire,
    )
    return _measure(
        scene.tracks,
        np.array(looks, np.int64),
        class_numbers,
        (float(scene.middle[X]), float(scene.middle[Y])),
        scene.step or (0.0, 0.0),
        np.array([*of_player, *of_history], np.int64),
        scene.box.size,
        range_table(relations),
        scene.terrain.codes() if scene.terrain else NO_TERRAIN,
        np.array([length for _, length in sorted(scene.meters.items())], np.int64),
    )


@lru_cache(1 << 12)
def pose_and_colour(attrs: Attributes) -> tuple[int, int]:
    """An object's pose, and its colour as the number 0xRRGGBB. Either may be `ABSENT`."""
    pose, colour = dict(attrs).get("pose"), str(dict(attrs).get("colour"))
    code = int(colour[1:], 16) if colour.startswith("#") else ABSENT
    return pose if isinstance(pose, int) else ABSENT, code


@compiled
def _measure(
    tracks: Array,
    looks: Array,
    class_numbers: Array,
    middle: Point,
    step: Point,
    of_player: Array,
    size: Point,
    relations: Array,
    terrain: Array,
    meters: Array,
) -> Array:
    most = 1 + len(tracks) * (2 + len(relations)) + len(_SPOTS) + len(meters)
    space: Array = np.empty(most * _COLUMNS, np.int32)
    table, rows = space.reshape(most, _COLUMNS), space.view(ROW)
    blank = np.full(_COLUMNS, ABSENT, np.int32)
    blank[_OF_HISTORY:-1] = of_player[4:]
    own = _new_row(table, rows, blank, 0, _PLAYER)
    own.x, own.y, own.vx, own.vy = middle[X], middle[Y], np.rint(step[X]), np.rint(step[Y])
    own.pose, own.colour, own.width, own.height = of_player[:4]
    count = 1
    subjects, peers = _subjects_of(tracks, middle, len(class_numbers))
    for i, track in enumerate(tracks):
        if not subjects[i]:
            continue
        row = _new_row(table, rows, blank, count, subjects[i])
        _measure_object(row, track, middle)
        row.cls, row.count = class_numbers[track.cls], peers[track.cls]
        row.pose, row.colour = looks[2 * i], looks[2 * i + 1]
        count += 1
        case = case_with(relations, track, middle, step, size)
        for relation in range(len(relations)):
            if case >> relation & 1:
                related = _new_row(table, rows, blank, count, _RELATED)
                related.cls, related.number = row.cls, relation
                related.dx, related.dy = row.dx, row.dy
                count += 1
        target = _nearest_other(tracks, i) if track.origin == SHOT else -1
        if target >= 0:
            row = _new_row(table, rows, blank, count, _TARGET)
            _measure_object(row, tracks[target], (track.middle[X], track.middle[Y]))
            count += 1
    for dx, dy in _SPOTS:
        x, y = int(middle[X] + dx), int(middle[Y] + dy)
        if 0 <= x < terrain.shape[1] and 0 <= y < terrain.shape[0] and terrain[y, x]:
            row = _new_row(table, rows, blank, count, _TERRAIN)
            row.dx, row.dy, row.colour = dx, dy, terrain[y, x] & 0xFFFFFF
            count += 1
    for number, length in enumerate(meters):
        row = _new_row(table, rows, blank, count, _METER)
        row.number, row.width = number, length
        count += 1
    return table[:count]


@inlined
def _new_row(table: Array, rows: Array, blank: Array, index: int, subjects: int) -> Record:
    for column in range(_COLUMNS):
        table[index, column] = blank[column]
    rows[index].subjects = subjects
    return rows[index]


@compiled
def _subjects_of(tracks: Array, middle: Point, classes: int) -> tuple[Array, Array]:
    """The bits of each track's subjects; and by class, how many objects move."""
    distances = np.array([_distance(track, middle) for track in tracks])
    subjects = np.zeros(len(tracks), np.int64)
    moving, resting = np.zeros(classes, np.int64), np.zeros(classes, np.int64)
    all_moving = all_resting = 0
    for i in np.argsort(distances, kind="mergesort"):
        cls = tracks[i].cls
        if tracks[i].ticks_at_rest < _REST_TICKS:
            if all_moving == 0:
                subjects[i] |= _NEAREST_MOVING
            if moving[cls] == 0:
                subjects[i] |= _NEAREST_MOVING_OF_CLASS
            if all_moving < _MOST_NEARBY:
                subjects[i] |= _MOVING
            moving[cls] += 1
            all_moving += 1
        else:
            if resting[cls] == 0:
                subjects[i] |= _NEAREST_RESTING_OF_CLASS
            if all_resting < _MOST_NEARBY and distances[i] < _CLOSE_PIXELS:
                subjects[i] |= _RESTING
            resting[cls] += 1
            all_resting += 1
    return subjects, moving


@inlined
def _distance(track: Record, to: Point) -> float:
    return float(abs(track.middle[X] - to[X]) + abs(track.middle[Y] - to[Y]))


@inlined
def _measure_object(row: Record, track: Record, origin: Point) -> None:
    """Write where a track is and how it moves, with its offsets from `origin`."""
    dx, dy = track.middle[X] - origin[X], track.middle[Y] - origin[Y]
    row.x, row.y = track.middle[X], track.middle[Y]
    row.width, row.height = track.size[X], track.size[Y]
    row.dx, row.dy = np.rint(dx), np.rint(dy)
    row.vx, row.vy = np.rint(track.velocity[X]), np.rint(track.velocity[Y])
    row.dx_ahead = np.rint(dx + _AHEAD_TICKS * track.velocity[X])
    row.dy_ahead = np.rint(dy + _AHEAD_TICKS * track.velocity[Y])


@inlined
def case_with(relations: Array, track: Record, middle: Point, step: Point, size: Point) -> int:
    """A bit for each relation that holds between the player and a track."""
    offset = track.middle[X] - middle[X], track.middle[Y] - middle[Y]
    velocity = track.velocity[X] - step[X], track.velocity[Y] - step[Y]
    own, other = (size[X] / 2, size[Y] / 2), (track.size[X] / 2, track.size[Y] / 2)
    return case_of(relations, measure(offset, velocity, own, other))


@inlined
def _nearest_other(tracks: Array, shot: int) -> int:
    """The index of the moving track that is nearest to a shot and is none itself, or -1."""
    nearest, least = -1, np.inf
    for i in range(len(tracks)):
        if tracks[i].origin != SHOT and tracks[i].ticks_at_rest < _REST_TICKS:
            distance = _distance(tracks[i], (tracks[shot].middle[X], tracks[shot].middle[Y]))
            if distance < least:
                nearest, least = i, distance
    return nearest
