"""A scene as whole numbers: the player's own features, and those of each class's nearest object.

A row of features has the player's first, then those of `NEAREST`, and then each class's. Each of
those groups ends with the domain's own relations. Stored replay buffers depend on this order, and
rules files on these names.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from oomdp.core.jit import Array, Record, X, Y, compiled, inlined, record_type
from oomdp.core.relations import BoxRelation, measure
from oomdp.core.state import Attributes
from oomdp.dynamics.relations import case_of, range_table
from oomdp.dynamics.screen import Point
from oomdp.dynamics.steered.filter import SteeredScene
from oomdp.dynamics.tracks import PlayerBox

NEAREST = "nearest"
"""Stands where a class would, for whatever is nearest of all the objects that move."""

Bins = tuple[int, ...] | str
"""The least value of every bin but the first. A label, `POSE` or `COLOUR`, has a bin a value."""
POSE, COLOUR = "pose", "colour"
_DISTANCES = 2, 4, 6, 8, 10, 12, 14, 16, 19, 22, 25, 28, 32, 36, 42, 48, 56, 64, 80, 100
_OFFSETS = *(-distance for distance in reversed(_DISTANCES)), 0, *_DISTANCES
_STEPS = tuple(range(-5, 7))
_SIGNS = 0, 1
_FEW = tuple(range(1, 13))
_TICKS = *_FEW, 16, 20, 26, 32, 40, 50, 64, 80, 100, 130, 170, 220, 300, 400

# Where the terrain's colour is read, from the player's middle.
_TERRAIN_SPOTS = (
    *((x, y) for y in (-28, -19, -10, 0, 10, 19, 28, 38) for x in (-12, 0, 12)),
    *((x, 0) for x in (-24, -6, 6, 24)),
)
# Where it is asked whether the player has been in this episode.
_VISIT_SPOTS = (-7, 0), (7, 0), (0, -8), (0, 8), *((x, y) for y in (-28, 28) for x in (-12, 12))

OF_PLAYER: dict[str, Bins] = {
    "x": tuple(range(3, 160, 3)),
    "y": tuple(range(4, 250, 4)),
    "step x": _STEPS,
    "step y": _STEPS,
    "pose": POSE,
    "unseen": _TICKS,
    "unpaid": _TICKS,
    "meter": tuple(range(4, 160, 4)),
    **dict.fromkeys(("last x", "last y", "last fire"), _SIGNS),
    **dict.fromkeys(("earlier x", "earlier y", "earlier fire"), _SIGNS),
    "held": _FEW,
    "stayed": _FEW,
    "facing": _SIGNS,
    "scroll": _STEPS,
    **{f"been{spot}": (1,) for spot in _VISIT_SPOTS},
    **{f"terrain{spot}": COLOUR for spot in _TERRAIN_SPOTS},
}
OF_CLASS: dict[str, Bins] = {
    "dx": _OFFSETS,
    "dy": _OFFSETS,
    "across": _DISTANCES,
    "vx": _STEPS,
    "vy": _STEPS,
    "x": OF_PLAYER["x"],
    "count": _FEW,
    "pose": POSE,
    "colour": COLOUR,
}
BINS: tuple[Bins, ...] = (*OF_PLAYER.values(), *OF_CLASS.values(), (1,))
"""By kind of feature. `kinds` gives each column's."""
RELATION_KIND = len(BINS) - 1
"""The feature is 1 if the relation holds with any object of the class, and otherwise 0."""

_CLASS_FEATURES = record_type(**dict.fromkeys(OF_CLASS, float))
_FIRST_CLASS_COLUMN = len(OF_PLAYER)
_FIRST_TERRAIN_COLUMN = len(OF_PLAYER) - len(_TERRAIN_SPOTS)
_SPOTS = np.array(_TERRAIN_SPOTS)
_NO_TERRAIN = np.frombuffer(bytes(4), np.uint32).reshape(1, 1)


def width_for(classes: int, relations: int = 0) -> int:
    """The number of features in a game with so many classes and relations."""
    return len(OF_PLAYER) + (len(OF_CLASS) + relations) * (1 + classes)


@lru_cache
def kinds(width: int, relations: int) -> Array:
    """For each of so many columns, its index in `BINS`."""
    columns = np.arange(width)
    within_class = (columns - _FIRST_CLASS_COLUMN) % (len(OF_CLASS) + relations)
    of_class = np.minimum(_FIRST_CLASS_COLUMN + within_class, RELATION_KIND)
    return np.where(columns < _FIRST_CLASS_COLUMN, columns, of_class)


def is_colour_feature(name: str) -> bool:
    """Whether the feature with this one of the `feature_names` is a colour."""
    return COLOUR in (OF_PLAYER.get(name), OF_CLASS.get(name.partition("(")[0]))


def feature_names(classes: tuple[str, ...], relations: Sequence[BoxRelation] = ()) -> list[str]:
    """By column, such as "step x" and "dx(shark)"."""
    spelt = (" ".join(cls.split()) for cls in classes)
    subjects = NEAREST, *(f"class {cls}" if cls == NEAREST else cls for cls in spelt)
    group = *OF_CLASS, *(each.name for each in relations)
    return [*OF_PLAYER, *(f"{name}({of})" for of in subjects for name in group)]


@lru_cache(4)
def column_order(classes: tuple[str, ...], wanted: tuple[str, ...], relations: int) -> Array:
    """The indices that put the features of a domain with `classes` in the `wanted` order."""
    order = np.arange(width_for(len(classes), relations))
    by_class = order[width_for(0, relations) :].reshape(len(classes), -1)
    by_class[:] = by_class[[classes.index(cls) for cls in wanted]]
    return order


@lru_cache(2)
def features(scene: SteeredScene, classes: int, relations: tuple[BoxRelation, ...]) -> Array:
    """By column, with NaN for what is not in sight. A colour is the number 0xRRGGBB."""
    row, middle = np.full(width_for(classes), np.nan), scene.box.middle
    row[:_FIRST_TERRAIN_COLUMN] = _player_features(scene)
    terrain = scene.terrain.codes() if scene.terrain else _NO_TERRAIN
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
def _pose_and_colour(attrs: Attributes) -> tuple[float, float]:
    pose, colour = dict(attrs).get(POSE), str(dict(attrs).get(COLOUR))
    code = int(colour[1:], 16) if colour.startswith("#") else np.nan
    return pose if isinstance(pose, int) else np.nan, code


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
    own = player.size[X] / 2, player.size[Y] / 2
    for track in tracks:
        offset = track.middle[X] - player.middle[X], track.middle[Y] - player.middle[Y]
        velocity = track.velocity[X] - step[X], track.velocity[Y] - step[Y]
        other = track.size[X] / 2, track.size[Y] / 2
        case = case_of(ranges, measure(offset, velocity, own, other))
        for bit in range(len(ranges)):
            if case >> bit & 1:
                holding[1 + track.cls, bit] = 1
                if _is_moving(track):
                    holding[0, bit] = 1


@inlined
def _is_moving(track: Record) -> bool:
    return bool(track.ticks_at_rest < min(track.age, 2))
