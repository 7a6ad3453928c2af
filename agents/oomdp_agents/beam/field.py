"""What each cell is worth beyond the horizon: the best prize that stays put, less the way to it."""

import numpy as np

from oomdp.core.jit import Array, compiled
from oomdp.dynamics.rulebook import CELL_PIXELS, CELLS
from oomdp.dynamics.simulator import cell

_MAX_SWEEPS = 12


@compiled
def value_field(edges: Array, prizes: Array, walls: Array, limits: Array, decay: Array) -> Array:
    """(column, row). `edges` is the worth of going out of each cell by each side.

    `prizes` has rows of x, y, the reach on each axis, and worth. Crossing a cell multiplies worth
    by that axis's `decay`.
    """
    values = np.zeros((CELLS, CELLS))
    right, left, bottom, top = cell(limits[0]), cell(limits[1]), cell(limits[2]), cell(limits[3])
    for x in range(left, right + 1):
        for y in range(top, bottom + 1):
            for side in range(4):
                if decay[side // 2] and not walls[side, x, y]:
                    values[x, y] = max(values[x, y], edges[side, x, y])
    half = CELL_PIXELS / 2
    for px, py, rx, ry, worth in prizes:
        for x in range(max(cell(px - rx + half), left), min(cell(px + rx - half), right) + 1):
            for y in range(max(cell(py - ry + half), top), min(cell(py + ry - half), bottom) + 1):
                values[x, y] = max(values[x, y], worth)
    for _ in range(_MAX_SWEEPS):
        changed = False
        for sign in (1, -1):
            side = int(sign > 0)
            for i in range(right - left + 1):
                x = left + i if sign > 0 else right - i
                for j in range(bottom - top + 1):
                    y = top + j if sign > 0 else bottom - j
                    best = values[x, y]
                    if i and not walls[side, x, y]:
                        best = max(best, decay[0] * values[x - sign, y])
                    if j and not walls[2 + side, x, y]:
                        best = max(best, decay[1] * values[x, y - sign])
                    changed |= best > values[x, y]
                    values[x, y] = best
        if not changed:
            break
    return values
