"""Where an object that keeps to a maze's ways may go: on at each junction, but never back."""

import numpy as np

from oomdp.core.jit import Array, compiled, uncounted
from oomdp.dynamics.rulebook import CELL_PIXELS, CELLS
from oomdp.dynamics.simulator import BLUR, HALF, MIDDLE, cell
from oomdp.dynamics.tracks import VX, VY, W, X, Y

MAX_ROUTES = 6
_SPREAD_PIXELS, _SPREAD_PIXELS_A_TICK = 1.5, 0.12
# A way is a cell or two wide, so a turn must lead on for more cells than that.
_TURN_CELLS = 3


@uncounted
def _leads_on(walls: Array, side: int, column: int, row: int, cells: int) -> bool:
    sign = 1 - 2 * (side % 2)
    for _ in range(cells):
        if not (0 <= column < CELLS and 0 <= row < CELLS) or walls[side, column, row]:
            return False
        column, row = column + sign * (side < 2), row + sign * (side >= 2)
    return True


@uncounted
def on_a_way(walls: Array, x: float, y: float) -> bool:
    """Whether there is a way both out of this place's cell and back into it."""
    column, row = cell(x), cell(y)
    for side in range(4):
        sign = 1 - 2 * (side % 2)
        beyond = column + sign * (side < 2), row + sign * (side >= 2)
        if not walls[side, column, row] and _leads_on(walls, side ^ 1, beyond[0], beyond[1], 1):
            return True
    return False


@compiled
def routes(track: Array, pace: Array, walls: Array, ticks: int) -> tuple[Array, Array]:
    """The simulator's paths for one object, and the chance at each tick that it is on each.

    The first goes straight on where it can. A route has no chance before it parts from another.
    `pace` is the speed along each axis.
    """
    paths, chances = np.zeros((MAX_ROUTES, ticks + 1, 6)), np.zeros((MAX_ROUTES, ticks + 1))
    # By route: its side, the turns that it has just had, and the cell in which it had them.
    sides, had, cells = np.zeros((3, MAX_ROUTES), np.int64)
    sides[0] = int(track[VX] < 0) if abs(track[VX]) > abs(track[VY]) else 2 + int(track[VY] < 0)
    paths[0, 0, MIDDLE], paths[0, 0, MIDDLE + 1], chances[0, 0] = track[X], track[Y], 1
    cells[0], count = -1, 1
    for tick in range(1, ticks + 1):
        for r in range(count):
            paths[r, tick, :2], chances[r, tick] = paths[r, tick - 1, :2], chances[r, tick - 1]
            column, row, first = cell(paths[r, tick, 0]), cell(paths[r, tick, 1]), count
            if cells[r] == column * CELLS + row:
                continue
            cells[r], turns, back = column * CELLS + row, 0, sides[r] ^ 1
            for side in range(4):
                if side // 2 != sides[r] // 2 and _leads_on(walls, side, column, row, _TURN_CELLS):
                    turns |= 1 << side
            shut = not _leads_on(walls, sides[r], column, row, 2)
            if shut and not turns:
                if walls[sides[r], column, row] and had[r] == 0:
                    sides[r] = back
                elif walls[sides[r], column, row]:
                    turns = had[r]
                else:
                    continue
            new, had[r] = turns if shut else turns & ~had[r], turns
            for side in range(4):
                if new >> side & 1 and shut:
                    sides[r], had[r], shut = side, 15, False
                elif new >> side & 1 and count < MAX_ROUTES:
                    paths[count, : tick + 1] = paths[r, : tick + 1]
                    sides[count], had[count], cells[count] = side, 15, cells[r]
                    count += 1
            chances[r, tick] /= 1 + count - first
            chances[first:count, tick] = chances[r, tick]
        for r in range(count):
            axis = sides[r] // 2
            paths[r, tick, MIDDLE + axis] += min(pace[axis], CELL_PIXELS) * (1 - 2 * (sides[r] % 2))
    for tick in range(ticks + 1):
        for axis in range(2):
            paths[:count, tick, HALF + axis] = track[W + axis] / 2
            paths[:count, tick, BLUR + axis] = _SPREAD_PIXELS + _SPREAD_PIXELS_A_TICK * tick
    return paths[:count], chances[:count]
