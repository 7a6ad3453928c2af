"""Where an object that follows a maze's corridors may go: any way at a junction, but never back."""

import numpy as np

from oomdp.core.jit import Array, Record, X, Y, compiled, copy_record, no_refcounts, record_type
from oomdp.dynamics.paths import PATH
from oomdp.dynamics.screen import (
    CELL_PIXELS,
    CELLS,
    SIDES,
    axis_of,
    cell,
    main_side,
    opposite,
    sign_of,
)

MAX_ROUTES = 6
# A route's spread starts at the first, and grows by the second each tick.
_SPREAD_PIXELS = 1.5
_SPREAD_PIXELS_A_TICK = 0.12
# A corridor is a cell or two wide, so a turn must lead on for more cells than that.
_TURN_CELLS = 3
_ALL_SIDES = (1 << len(SIDES)) - 1

_HEADING = record_type(side=np.int64, turns=np.int64, cell=np.int64)
"""The `side` that a route heads for, and a bit for each of the `turns` that its last `cell` had."""


@no_refcounts
def _neighbour(side: int, column: int, row: int) -> tuple[int, int]:
    if axis_of(side) == X:
        return column + sign_of(side), row
    return column, row + sign_of(side)


@no_refcounts
def _leads_on(walls: Array, side: int, column: int, row: int, cells: int) -> bool:
    """Whether one can go so many `cells` towards a side."""
    for _ in range(cells):
        if not (0 <= column < CELLS and 0 <= row < CELLS) or walls[side, column, row]:
            return False
        column, row = _neighbour(side, column, row)
    return True


@no_refcounts
def in_corridor(walls: Array, x: float, y: float) -> bool:
    """Whether there is a way both out of this place's cell and back into it."""
    column, row = cell(x), cell(y)
    for side in range(len(SIDES)):
        next_column, next_row = _neighbour(side, column, row)
        leads_back = _leads_on(walls, opposite(side), next_column, next_row, 1)
        if leads_back and not walls[side, column, row]:
            return True
    return False


@compiled
def maze_routes(track: Record, pace: Array, walls: Array, ticks: int) -> tuple[Array, Array]:
    """(route, ticks + 1) of `PATH` for one object, and the chance at each tick that it is on each.

    The first route goes straight on where it can. Another has no chance until it parts from one.
    `pace` is the object's speed along each axis.
    """
    paths, chances = np.zeros((MAX_ROUTES, ticks + 1), PATH), np.zeros((MAX_ROUTES, ticks + 1))
    headings = np.zeros(MAX_ROUTES, _HEADING)
    headings[0].side, headings[0].cell = main_side(track.velocity[X], track.velocity[Y]), -1
    paths[0, 0].middle[X], paths[0, 0].middle[Y] = track.middle[X], track.middle[Y]
    chances[0, 0], count = 1, 1
    for tick in range(1, ticks + 1):
        for route in range(count):
            copy_record(paths[route, tick], paths[route, tick - 1])
            first_new = count
            count = _branch(paths, headings, route, tick, count, walls)
            chances[route, tick] = chances[route, tick - 1] / (1 + count - first_new)
            chances[first_new:count, tick] = chances[route, tick]
        for route in range(count):
            axis, sign = axis_of(headings[route].side), sign_of(headings[route].side)
            paths[route, tick].middle[axis] += min(pace[axis], CELL_PIXELS) * sign
    for route in range(count):
        for tick in range(ticks + 1):
            for axis in (X, Y):
                paths[route, tick].half_size[axis] = track.size[axis] / 2
                paths[route, tick].spread[axis] = _SPREAD_PIXELS + _SPREAD_PIXELS_A_TICK * tick
    return paths[:count], chances[:count]


@no_refcounts
def _branch(paths: Array, headings: Array, route: int, tick: int, count: int, walls: Array) -> int:
    """If a route has come to a new cell, turn it or add a route for each turn there.

    Returns the new number of routes.
    """
    heading, at = headings[route], paths[route, tick].middle
    column, row = cell(at[X]), cell(at[Y])
    if heading.cell == column * CELLS + row:
        return count
    heading.cell = column * CELLS + row
    turns = _turns(walls, heading.side, column, row)
    must_turn = not _leads_on(walls, heading.side, column, row, 2)
    if must_turn and not turns:
        if not walls[heading.side, column, row]:
            return count
        # It has overshot the turns of the last cell, or else this is a dead end.
        turns = heading.turns
        if not turns:
            heading.side = opposite(heading.side)
    # A junction spans two cells, and is taken only once.
    offered = turns if must_turn else turns & ~heading.turns
    heading.turns = turns
    for side in range(len(SIDES)):
        if not offered >> side & 1:
            continue
        if must_turn:
            heading.side, heading.turns, must_turn = side, _ALL_SIDES, False
        elif count < MAX_ROUTES:
            for earlier in range(tick + 1):
                copy_record(paths[count, earlier], paths[route, earlier])
            new = headings[count]
            new.side, new.turns, new.cell = side, _ALL_SIDES, heading.cell
            count += 1
    return count


@no_refcounts
def _turns(walls: Array, heading: int, column: int, row: int) -> int:
    """A bit for each side, to the left or right of `heading`, on which a corridor opens."""
    turns = 0
    for side in range(len(SIDES)):
        if axis_of(side) != axis_of(heading) and _leads_on(walls, side, column, row, _TURN_CELLS):
            turns |= 1 << side
    return turns
