"""A scene as whole numbers: the player's own, and those of the nearest object of each class."""

from functools import lru_cache
from itertools import chain

import numpy as np

from oomdp.core.jit import Array, compiled
from oomdp.core.state import Attributes
from oomdp.dynamics import tracks as tr
from oomdp.dynamics.belief import Scene

NEAREST = "nearest"
"""Stands for a class: whatever is nearest of the things that move."""

# A feature's values fall into bins, and each of these has the least value of every bin but one.
_FAR = 2, 4, 6, 8, 10, 12, 14, 16, 19, 22, 25, 28, 32, 36, 42, 48, 56, 64, 80, 100
_OFFSETS = *(-far for far in _FAR[::-1]), 0, *_FAR
_STEPS, _SIGNS, _FEW = tuple(range(-5, 7)), (0, 1), tuple(range(1, 13))
_TICKS = *_FEW, 16, 20, 26, 32, 40, 50, 64, 80, 100, 130, 170, 220, 300, 400
# A label has no order, and so no bins of its own.
POSE, COLOUR = "pose", "colour"
Bins = tuple[int, ...] | str

# Where terrain is looked at, from the player's middle.
_SPOTS = (
    *((x, y) for y in (-28, -19, -10, 0, 10, 19, 28, 38) for x in (-12, 0, 12)),
    *((x, 0) for x in (-24, -6, 6, 24)),
)
_SPOT_ARRAY = np.array(_SPOTS)
# Where it is asked whether he has been.
_NEIGHBOURS = (-7, 0), (7, 0), (0, -8), (0, 8), *((x, y) for y in (-28, 28) for x in (-12, 12))
OWN: dict[str, Bins] = {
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
    **{f"been{spot}": (1,) for spot in _NEIGHBOURS},
    **{f"terrain{spot}": COLOUR for spot in _SPOTS},
}
EACH: dict[str, Bins] = {
    "dx": _OFFSETS,
    "dy": _OFFSETS,
    "across": _FAR,
    "vx": _STEPS,
    "vy": _STEPS,
    "x": OWN["x"],
    "count": _FEW,
    "pose": POSE,
    "colour": COLOUR,
}
BINS: tuple[Bins, ...] = (*OWN.values(), *EACH.values())
"""By kind of feature. `kinds` gives each column's."""
_FIRST, _WIDTH, _TERRAIN = len(OWN), len(EACH), len(OWN) - len(_SPOTS)
_COUNT, _POSE = list(EACH).index("count"), list(EACH).index("pose")
_NO_TERRAIN = np.frombuffer(bytes(4), np.uint32).reshape(1, 1)


@lru_cache
def kinds(width: int) -> Array:
    """By column: its place in `BINS`. The player's come first, then `NEAREST`'s, then a class's."""
    columns = np.arange(width)
    return np.where(columns < _FIRST, columns, _FIRST + (columns - _FIRST) % _WIDTH)


def bins_of(column: int) -> Bins:
    return BINS[int(kinds(column + 1)[column])]


def width_for(classes: int) -> int:
    """The number of features of a game with so many classes."""
    return _FIRST + _WIDTH * (1 + classes)


def feature_names(classes: tuple[str, ...]) -> list[str]:
    """By column, such as "step x" and "dx(shark)"."""
    spelt = (" ".join(cls.split()) for cls in classes)
    subjects = NEAREST, *(f"class {cls}" if cls == NEAREST else cls for cls in spelt)
    return [*OWN, *(f"{name}({of})" for of in subjects for name in EACH)]


@lru_cache(4)
def column_order(classes: tuple[str, ...], wanted: tuple[str, ...]) -> Array:
    """The indices that put the features of a domain with `classes` in the `wanted` order."""
    order = np.arange(width_for(len(classes)))
    by_class = order[_FIRST + _WIDTH :].reshape(-1, _WIDTH)
    by_class[: len(wanted)] = by_class[[classes.index(cls) for cls in wanted]]
    return order


@lru_cache(2)
def features(scene: Scene, classes: int) -> Array:
    """By column, with NaN for what is not in sight. A colour is 0xRRGGBB."""
    terrain = scene.terrain.codes() if scene.terrain else _NO_TERRAIN
    values, nearest = _measure(scene.tracks, scene.box, terrain, classes)
    past, step, (x, y) = scene.history, scene.step or (0, 0), scene.box[:2].tolist()
    pose = _labels(scene.player.attrs)[0] if scene.player and not scene.unseen else np.nan
    values[:_TERRAIN] = tuple(
        chain(
            map(round, (x, y, *step)),
            (pose, scene.unseen, scene.dry, next(iter(scene.meters.values()), np.nan)),
            (*past.last, *past.earlier, past.held, past.stayed, past.facing, past.scroll),
            [past.been(x + dx, y + dy) for dx, dy in _NEIGHBOURS],
        )
    )
    for column, row in nearest.tolist():
        values[column], values[column + 1] = _labels(scene.objects[row].attrs)
    return values


@lru_cache(1 << 12)
def _labels(attrs: Attributes) -> tuple[float, float]:
    pose, colour = dict(attrs).get(POSE), str(dict(attrs).get(COLOUR))
    code = int(colour[1:], 16) if colour.startswith("#") else np.nan
    return pose if isinstance(pose, int) else np.nan, code


@compiled
def _measure(tracks: Array, box: Array, terrain: Array, classes: int) -> tuple[Array, Array]:
    """The features but for labels; and for each nearest object, its pose's column and its row."""
    values = np.full(_FIRST + _WIDTH * (1 + classes), np.nan)
    for i in range(len(_SPOT_ARRAY)):
        x, y = int(box[0] + _SPOT_ARRAY[i, 0]), int(box[1] + _SPOT_ARRAY[i, 1])
        if 0 <= x < terrain.shape[1] and 0 <= y < terrain.shape[0] and terrain[y, x]:
            values[_TERRAIN + i] = terrain[y, x] & 0xFFFFFF
    slots = values[_FIRST:].reshape(-1, _WIDTH)
    slots[:, _COUNT] = 0
    rows, least = np.full(len(slots), -1), np.full(len(slots), np.inf)
    for row, track in enumerate(tracks):
        dx, dy = np.rint(track[tr.X] - box[0]), np.rint(track[tr.Y] - box[1])
        moving = track[tr.AGE] > 0 and track[tr.RESTED] < min(track[tr.AGE], 2)
        for slot in (0 if moving else -1, 1 + int(track[tr.CLS])):
            if not 0 <= slot < len(slots):
                continue
            slots[slot, _COUNT] += 1
            if abs(dx) + abs(dy) < least[slot]:
                rows[slot], least[slot] = row, abs(dx) + abs(dy)
                vx, vy = np.rint(track[tr.DX]), np.rint(track[tr.DY])
                slots[slot, :_COUNT] = dx, dy, abs(dx), vx, vy, np.rint(track[tr.X])
    seen = np.flatnonzero(rows >= 0)
    return values, np.column_stack((_FIRST + _WIDTH * seen + _POSE, rows[seen]))
