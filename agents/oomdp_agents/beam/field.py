"""The value of each cell beyond the horizon: the best lasting reward, discounted by the way."""

from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array, X, Y, compiled, no_refcounts
from oomdp.dynamics.screen import (
    BOTTOM,
    CELL_PIXELS,
    CELLS,
    LEFT,
    RIGHT,
    SIDES,
    TOP,
    axis_of,
    cell,
    side_towards,
)

_MAX_SWEEPS = 12


class Prizes(NamedTuple):
    """Objects that pay and will stay. A touch from within `reaches` of `middles` has `values`."""

    middles: Array
    reaches: Array
    values: Array


class _Area(NamedTuple):
    """The cells that the player can be in, with all four ends included."""

    left: int
    right: int
    top: int
    bottom: int


@compiled
def value_field(edges: Array, prizes: Prizes, walls: Array, limits: Array, decay: Array) -> Array:
    """(column, row), by value iteration. `edges` has the value of leaving each cell by each side.

    Crossing a cell multiplies a value by that axis's `decay`, which is 0 if the player cannot.
    """
    values = np.zeros((CELLS, CELLS))
    area = _Area(cell(limits[LEFT]), cell(limits[RIGHT]), cell(limits[TOP]), cell(limits[BOTTOM]))
    for x in range(area.left, area.right + 1):
        for y in range(area.top, area.bottom + 1):
            for side in range(len(SIDES)):
                if decay[axis_of(side)] and not walls[side, x, y]:
                    values[x, y] = max(values[x, y], edges[side, x, y])
    _add_prizes(values, prizes, area)
    for _ in range(_MAX_SWEEPS):
        changed = _sweep(values, walls, decay, area, 1)
        changed |= _sweep(values, walls, decay, area, -1)
        if not changed:
            break
    return values


@no_refcounts
def _add_prizes(values: Array, prizes: Prizes, area: _Area) -> None:
    """Give each prize's value to the cells whose middles are within its reach."""
    half = CELL_PIXELS / 2
    for i in range(len(prizes.values)):
        at, reach = prizes.middles[i], prizes.reaches[i]
        left, right = cell(at[X] - reach[X] + half), cell(at[X] + reach[X] - half)
        top, bottom = cell(at[Y] - reach[Y] + half), cell(at[Y] + reach[Y] - half)
        for x in range(max(left, area.left), min(right, area.right) + 1):
            for y in range(max(top, area.top), min(bottom, area.bottom) + 1):
                values[x, y] = max(values[x, y], prizes.values[i])


@no_refcounts
def _sweep(values: Array, walls: Array, decay: Array, area: _Area, sign: int) -> bool:
    """Spread values right and down, or with a `sign` of -1 left and up. True if any has changed."""
    back_x, back_y, changed = side_towards(X, -sign), side_towards(Y, -sign), False
    for i in range(area.right - area.left + 1):
        x = area.left + i if sign > 0 else area.right - i
        for j in range(area.bottom - area.top + 1):
            y = area.top + j if sign > 0 else area.bottom - j
            best = values[x, y]
            if i and not walls[back_x, x, y]:
                best = max(best, decay[X] * values[x - sign, y])
            if j and not walls[back_y, x, y]:
                best = max(best, decay[Y] * values[x, y - sign])
            changed |= best > values[x, y]
            values[x, y] = best
    return changed
