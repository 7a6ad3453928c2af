"""Walls from terrain: which colours stop the player, and the edges of cells that they shut."""

import msgspec
import numpy as np

from oomdp.core.jit import Array, X, compiled
from oomdp.core.state import Terrain
from oomdp.dynamics.rulebook import Solid
from oomdp.dynamics.screen import (
    BOTTOM,
    CELL_PIXELS,
    CELLS,
    LEFT,
    RIGHT,
    SIDES,
    TOP,
    axis_of,
    sign_of,
)
from oomdp.dynamics.tracks import PlayerBox

# Terrain is looked for this far beyond the player's edge, and at most this far from its middle.
_AHEAD_PIXELS = 4
_REACH_PIXELS = 24
_MAX_COLOURS_AHEAD = 16
_LEAST_STOPS = 6
# A colour is solid if it has stopped the player this many times as often as it has let it nearer.
_STOPS_A_PASS = 3
# How much nearer than its usual clearance the player may be seen.
_SLACK_PIXELS = 1
# What a passing sprite cuts from a small object may be mapped as terrain. Such a speck has fewer
# pixels than a line would within this distance, and is no wall.
_SPECK_PIXELS = 4


class SolidEvidence(msgspec.Struct, forbid_unknown_fields=True):
    """How often one colour ahead of the player has stopped it, and how often it has not.

    Each list is by axis, and within that by the colour's distance from the player's middle.
    """

    stops: list[int] = msgspec.field(default_factory=lambda: [0] * 2 * _REACH_PIXELS)
    passes: list[int] = msgspec.field(default_factory=lambda: [0] * 2 * _REACH_PIXELS)

    def add(self, axis: int, distance: int, stopped: bool) -> None:
        counts = self.stops if stopped else self.passes
        counts[axis * _REACH_PIXELS + distance] += 1

    def law(self, colour: str) -> Solid | None:
        """None unless the colour has stopped the player on both axes, and seldom let it nearer."""
        stops, passes = np.reshape((self.stops, self.passes), (2, 2, _REACH_PIXELS))
        if stops.sum() < _LEAST_STOPS or not stops.any(axis=1).all():
            return None
        # The clearance is the median distance of a stop.
        x, y = (int(np.searchsorted(row.cumsum(), row.sum() / 2)) for row in stops)
        nearer = sum(row[: max(at - _SLACK_PIXELS, 1)].sum() for row, at in zip(passes, (x, y)))
        if stops.sum() <= _STOPS_A_PASS * nearer:
            return None
        return Solid(colour=colour, clearance=(x, y), count=int(stops.sum()))


def colours_ahead(terrain: Terrain, box: PlayerBox, side: int) -> dict[str, int]:
    """Each colour that begins by a `side` of the player, with its distance from the middle."""
    codes, distances = _ahead(terrain.codes(), box, side)
    found = zip(codes.tolist(), distances.tolist())
    # What lies across the player's middle is the floor.
    return {f"#{code & 0xFFFFFF:06X}": distance for code, distance in found if distance}


def floor_colour(terrain: Terrain, box: PlayerBox) -> str | None:
    """The colour that lies under the whole of the player, if one does."""
    (x, y), (w, h) = box
    spots = (x, y), (x - w / 2 + 1, y), (x + w / 2 - 1, y), (x, y - h / 2 + 1), (x, y + h / 2 - 1)
    first, *others = (terrain.colour(int(column), int(row)) for column, row in spots)
    return first if all(other == first for other in others) else None


def terrain_walls(terrain: Terrain, solids: tuple[Solid, ...]) -> Array:
    """(side, column, row): the edges that lead into a cell with no room for the player's middle."""
    has_room = np.ones((terrain.height, terrain.width), np.bool_)
    for solid in solids:
        x, y = (max(round(each) - _SLACK_PIXELS, 0) for each in solid.clearance)
        mask = terrain.mask(solid.colour)
        mask &= _count_nearby(mask, _SPECK_PIXELS + 1, _SPECK_PIXELS + 1) > 2 * _SPECK_PIXELS
        has_room &= _count_nearby(mask, x, y) == 0
    return _shut_edges(has_room)


@compiled
def _ahead(terrain: Array, box: PlayerBox, side: int) -> tuple[Array, Array]:
    """The code of each colour from the player's middle towards a side, and its least distance."""
    along, aside = axis_of(side), 1 - axis_of(side)
    extent = terrain.shape[1], terrain.shape[0]
    middle, half_breadth = int(box.middle[aside]), int(box.size[aside] / 2)
    codes, distances = np.zeros((2, _MAX_COLOURS_AHEAD), np.int64)
    count = 0
    for distance in range(min(int(box.size[along] / 2) + _AHEAD_PIXELS + 1, _REACH_PIXELS)):
        line = int(box.middle[along]) + sign_of(side) * distance
        if not 0 <= line < extent[along]:
            continue
        for other in range(
            max(middle - half_breadth, 0), min(middle + half_breadth, extent[aside])
        ):
            code = terrain[other, line] if along == X else terrain[line, other]
            is_new = code != 0 and count < len(codes)
            for i in range(count):
                is_new &= codes[i] != code
            if is_new:
                codes[count], distances[count] = code, distance
                count += 1
    return codes[:count], distances[:count]


@compiled
def _count_nearby(mask: Array, across: int, down: int) -> Array:
    """For each pixel, how many of `mask` are nearer to it than `across` and `down`."""
    height, width = mask.shape
    counts = np.empty((height, width), np.int32)
    sums = np.zeros((height + 1, width + 1), np.int32)  # a summed-area table
    for y in range(height):
        for x in range(width):
            sums[y + 1, x + 1] = mask[y, x] + sums[y, x + 1] + sums[y + 1, x] - sums[y, x]
    for y in range(height):
        top, bottom = max(y - down + 1, 0), min(y + down, height)
        for x in range(width):
            left, right = max(x - across + 1, 0), min(x + across, width)
            counts[y, x] = (
                sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
            )
    return counts


@compiled
def _shut_edges(has_room: Array) -> Array:
    free = np.zeros((CELLS + 2, CELLS + 2), np.bool_)  # by column and row, with a border
    for y in range(has_room.shape[0]):
        for x in range(has_room.shape[1]):
            free[x // CELL_PIXELS + 1, y // CELL_PIXELS + 1] |= has_room[y, x]
    walls = np.empty((len(SIDES), CELLS, CELLS), np.bool_)
    walls[RIGHT], walls[LEFT] = ~free[2:, 1:-1], ~free[:-2, 1:-1]
    walls[BOTTOM], walls[TOP] = ~free[1:-1, 2:], ~free[1:-1, :-2]
    return walls
