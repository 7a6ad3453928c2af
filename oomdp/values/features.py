"""The features that an advantage may test: the player's, and each class's nearest object's.

A row of features has the player's first, then those of `NEAREST`, and then each class's. Each of
those groups ends with the domain's own relations. Stored runs depend on this order, and rules files
on these names.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from oomdp.core.jit import Array, Record, X, Y, compiled, inlined, record_type
from oomdp.core.relations import BoxRelation
from oomdp.core.state import Attributes
from oomdp.dynamics.relations import range_table
from oomdp.dynamics.screen import Point
from oomdp.dynamics.steered.filter import SteeredScene
from oomdp.dynamics.tracks import PlayerBox
from oomdp.values.measures import ABSENT, NO_TERRAIN, case_with, pose_and_colour

NEAREST = "nearest"
"""Stands where a class would, for whatever is nearest of all the objects that move."""

POSE, COLOUR = "pose", "colour"

# Where the terrain's colour is read, from the player's middle.
_TERRAIN_SPOTS = (
    *((x, y) for y in (-28, -19, -10, 0, 10, 19, 28, 38) for x in (-12, 0, 12)),
    *((x, 0) for x in (-24, -6, 6, 24)),
)
# Where it is asked whether the player has been in this episode.
_VISIT_SPOTS = (-7, 0), (7, 0), (0, -8), (0, 8), *((x, y) for y in (-28, 28) for x in (-12, 12))

OF_PLAYER = (
    *("x", "y", "step x", "step y", POSE, "unseen", "unpaid", "meter"),
    *("last x", "last y", "last fire", "earlier x", "earlier y", "earlier fire"),
    *("held", "stayed", "facing", "scroll"),
    *(f"been{spot}" for spot in _VISIT_SPOTS),
    *(f"terrain{spot}" for spot in _TERRAIN_SPOTS),
)
OF_CLASS = "dx", "dy", "across", "vx", "vy", "x", "count", POSE, COLOUR

_CLASS_FEATURES = record_type(**dict.fromkeys(OF_CLASS, float))
_FIRST_CLASS_COLUMN = len(OF_PLAYER)
_FIRST_TERRAIN_COLUMN = len(OF_PLAYER) - len(_TERRAIN_SPOTS)
_SPOTS = np.array(_TERRAIN_SPOTS)


def is_colour_feature(name: str) -> bool:
    """Whether the feature with this one of the `feature_names` is a colour."""
    return name.partition("(")[0] in (COLOUR, "terrain")


def feature_names(classes: tuple[str, ...], relations: Sequence[BoxRelation] = ()) -> list[str]:
    """By column, such as "step x" and "dx(shark)"."""
    spelt = (" ".join(cls.split()) for cls in classes)
    subjects = NEAREST, *(f"class {cls}" if cls == NEAREST else cls for cls in spelt)
    group = *OF_CLASS, *(each.name for each in relations)
    return [*OF_PLAYER, *(f"{name}({of})" for of in subjects for name in group)]


def features(scene: SteeredScene, classes: int, relations: tuple[BoxRelation, ...]) -> Array:
    """By column, with NaN for what is not in sight. A colour is the number 0xRRGGBB."""
    row, middle = np.full(len(OF_PLAYER) + len(OF_CLASS) * (1 + classes), np.nan), scene.box.middle
    row[:_FIRST_TERRAIN_COLUMN] = _player_features(scene)
    terrain = scene.terrain.codes() if scene.terrain else NO_TERRAIN
    _read_terrain(row[_FIRST_TERRAIN_COLUMN:_FIRST_CLASS_COLUMN], terrain, middle)
    by_class = row[_FIRST_CLASS_COLUMN:].view(_CLASS_FEATURES)
    poses, colours = by_class["pose"], by_class["colour"]
    for index, nearest in enumerate(_measure_nearest(by_class, scene.tracks, middle).tolist()):
        if nearest >= 0:
            poses[index], colours[index] = _pose_and_colour(scene.objects[nearest].attrs)
    if not relations:
        return row
    holding, step = np.zeros((1 + classes, len(relations))), scene.step or (0.0, 0.0)
    _test_relations(holding, range_table(relations), scene.tracks, scene.box, step)
    groups = np.hstack([row[_FIRST_CLASS_COLUMN:].reshape(1 + classes, -1), holding])
    return np.concatenate([row[:_FIRST_CLASS_COLUMN], groups.ravel()])


def _player_features(scene: SteeredScene) -> list[float]:
    """In the order of `OF_PLAYER`, up to the terrain's."""
    history, (x, y), (dx, dy) = scene.history, scene.box.middle, scene.step or (0, 0)
    pose = np.nan
    if scene.player and not scene.ticks_unseen:
        pose, _ = _pose_and_colour(scene.player.attrs)
    return [
        *map(round, (x, y, dx, dy)),
        pose,
        scene.ticks_unseen,
        scene.ticks_since_reward,
        next(iter(scene.meters.values()), np.nan),
        *history.last,
        *history.earlier,
        history.ticks_held,
        history.ticks_still,
        history.facing,
        history.scroll,
        *[history.has_visited(x + across, y + down) for across, down in _VISIT_SPOTS],
    ]


@lru_cache(1 << 12)
def _pose_and_colour(attrs: Attributes) -> tuple[float, ...]:
    return tuple(np.nan if value == ABSENT else value for value in pose_and_colour(attrs))


@compiled
def _read_terrain(colours: Array, terrain: Array, middle: Point) -> None:
    """Write the colour at each spot that has one."""
    for i in range(len(_SPOTS)):
        x, y = int(middle[X] + _SPOTS[i, X]), int(middle[Y] + _SPOTS[i, Y])
        if 0 <= x < terrain.shape[1] and 0 <= y < terrain.shape[0] and terrain[y, x]:
            colours[i] = terrain[y, x] & 0xFFFFFF


@compiled
def _measure_nearest(by_class: Array, tracks: Array, middle: Point) -> Array:
    """Write all but the labels into `by_class`. Returns the row of each nearest track, or -1."""
    rows, distances = np.full(len(by_class), -1), np.full(len(by_class), np.inf)
    for own in by_class:
        own["count"] = 0
    for row, track in enumerate(tracks):
        dx, dy = np.rint(track.middle[X] - middle[X]), np.rint(track.middle[Y] - middle[Y])
        for index in (0, 1 + track.cls):
            if index == 0 and not _is_moving(track):
                continue
            own = by_class[index]
            own["count"] += 1
            if abs(dx) + abs(dy) < distances[index]:
                rows[index], distances[index] = row, abs(dx) + abs(dy)
                own.dx, own.dy, own.across = dx, dy, abs(dx)
                own.vx, own.vy = np.rint(track.step[X]), np.rint(track.step[Y])
                own.x = np.rint(track.middle[X])
    return rows


@compiled
def _test_relations(
    holding: Array, ranges: Array, tracks: Array, player: PlayerBox, step: Point
) -> None:
    """Set `holding`, by group and relation, to 1 where the relation holds with some track."""
    for track in tracks:
        case = case_with(ranges, track, player.middle, step, player.size)
        for bit in range(len(ranges)):
            if case >> bit & 1:
                holding[1 + track.cls, bit] = 1
                if _is_moving(track):
                    holding[0, bit] = 1


@inlined
def _is_moving(track: Record) -> bool:
    return bool(track.ticks_at_rest < min(track.age, 2))
