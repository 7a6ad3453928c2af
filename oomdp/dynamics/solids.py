"""Walls from terrain: which colours stop the player, and the edges of cells that they shut."""

import msgspec
import numpy as np

from oomdp.core.jit import Array, compiled
from oomdp.core.state import Terrain
from oomdp.dynamics.rulebook import CELL_PIXELS, CELLS, Solid

# How far from the player's middle, and from his edge, terrain is looked for.
_REACH_PIXELS, _AHEAD_PIXELS = 24, 4
_LEAST_STOPS = 6
# A colour is solid if it has stopped him this many times as often as he has come nearer to it.
_STOPS_A_PASS = 3
# How much nearer than his usual clearance he may be seen.
_SLACK_PIXELS = 1
# What a passing sprite cuts from a small object may be mapped as terrain. A speck has fewer pixels
# than a line would within this distance.
_SPECK_PIXELS = 4


class SolidEvidence(msgspec.Struct, forbid_unknown_fields=True):
    """One colour ahead of the player: counts by axis, and then by its distance from his middle."""

    stops: list[int] = msgspec.field(default_factory=lambda: [0] * 2 * _REACH_PIXELS)
    passes: list[int] = msgspec.field(default_factory=lambda: [0] * 2 * _REACH_PIXELS)

    def add(self, axis: int, distance: int, stopped: bool) -> None:
        (self.stops if stopped else self.passes)[axis * _REACH_PIXELS + distance] += 1

    def law(self, colour: str) -> Solid | None:
        stops, passes = np.reshape((self.stops, self.passes), (2, 2, _REACH_PIXELS))
        if stops.sum() < _LEAST_STOPS or not stops.any(axis=1).all():
            return None
        x, y = (int(np.searchsorted(row.cumsum(), row.sum() / 2)) for row in stops)
        nearer = sum(row[: max(at - _SLACK_PIXELS, 1)].sum() for row, at in zip(passes, (x, y)))
        solid = stops.sum() > _STOPS_A_PASS * nearer
        return Solid(colour=colour, clearance=(x, y), count=int(stops.sum())) if solid else None


def colours_ahead(terrain: Terrain, box: Array, side: int) -> dict[str, int]:
    """Each colour that begins by a `side` of the player's `box`, and how far from his middle."""
    found = _ahead(terrain.codes(), box, side).tolist()
    return {f"#{code & 0xFFFFFF:06X}": distance for code, distance in found}


def floor_colour(terrain: Terrain, box: Array) -> str | None:
    """The colour that lies under the whole of the player's `box`, if one does."""
    x, y, w, h = box.tolist()
    spots = (x, y), (x - w / 2 + 1, y), (x + w / 2 - 1, y), (x, y - h / 2 + 1), (x, y + h / 2 - 1)
    first, *others = (terrain.colour(int(a), int(b)) for a, b in spots)
    return first if all(other == first for other in others) else None


def terrain_walls(terrain: Terrain, solids: tuple[Solid, ...]) -> Array:
    """(side, column, row): the edges that lead into a cell with no room for the player's middle."""
    room = np.ones((terrain.height, terrain.width), np.bool_)
    for solid in solids:
        x, y = (max(round(each) - _SLACK_PIXELS, 0) for each in solid.clearance)
        mask = terrain.mask(solid.colour)
        mask &= _counts(mask, _SPECK_PIXELS + 1, _SPECK_PIXELS + 1) > 2 * _SPECK_PIXELS
        room &= _counts(mask, x, y) == 0
    return _edges(room)


@compiled
def _ahead(codes: Array, box: Array, side: int) -> Array:
    """Rows of a colour's code and distance. What lies across his middle is the floor."""
    axis, sign = side // 2, 1 - 2 * (side % 2)
    middle, across, half = int(box[axis]), int(box[1 - axis]), int(box[3 - axis] / 2)
    length, breadth = codes.shape[1 - axis], codes.shape[axis]
    found, count = np.zeros((16, 2), np.int64), 0
    for distance in range(min(int(box[2 + axis] / 2) + _AHEAD_PIXELS + 1, _REACH_PIXELS)):
        line = middle + sign * distance
        for other in range(max(across - half, 0), min(across + half, breadth)):
            code = 0
            if 0 <= line < length:
                code = codes[line, other] if axis else codes[other, line]
            for i in range(count):
                code *= found[i, 0] != code
            if code and count < len(found):
                found[count, 0], found[count, 1], count = code, distance, count + 1
    return found[:count][found[:count, 1] > 0]


@compiled
def _counts(solid: Array, across: int, down: int) -> Array:
    """For each pixel, how many of `solid` are nearer to it than `across` and `down`."""
    height, width = solid.shape
    counts = np.empty((height, width), np.int32)
    sums = np.zeros((height + 1, width + 1), np.int32)
    for y in range(height):
        for x in range(width):
            sums[y + 1, x + 1] = solid[y, x] + sums[y, x + 1] + sums[y + 1, x] - sums[y, x]
    for y in range(height):
        top, bottom = max(y - down + 1, 0), min(y + down, height)
        for x in range(width):
            left, right = max(x - across + 1, 0), min(x + across, width)
            counts[y, x] = (
                sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
            )
    return counts


@compiled
def _edges(room: Array) -> Array:
    free = np.zeros((CELLS + 2, CELLS + 2), np.bool_)
    for y in range(room.shape[0]):
        for x in range(room.shape[1]):
            free[x // CELL_PIXELS + 1, y // CELL_PIXELS + 1] |= room[y, x]
    walls = np.empty((4, CELLS, CELLS), np.bool_)
    walls[0], walls[1] = ~free[2:, 1:-1], ~free[:-2, 1:-1]
    walls[2], walls[3] = ~free[1:-1, 2:], ~free[1:-1, :-2]
    return walls
