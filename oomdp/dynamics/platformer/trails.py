"""Trails: where the objects of a class go next from each place, as barrels do along girders.

A trail's state is a cell and a heading. The heading is the side that the object's last step was
mostly towards, or `NO_STEP`. A state has a usual way on, and at a fork also a second.
"""

from collections import Counter
from functools import lru_cache

import numpy as np

from oomdp.core.jit import Array, X, Y, no_refcounts, portable, record_type
from oomdp.dynamics.platformer.facts import Travel
from oomdp.dynamics.rulebook import Trail
from oomdp.dynamics.screen import CELLS, SIDES, axis_of, cell, main_side

NO_STEP = len(SIDES)
USUAL_WAY, SECOND_WAY = 0, 1
NO_FORK = 0  # This stands in for the tick at which a path takes a second way.
_LEAST_FORK_SAMPLES = 3
_WAY = record_type(seen=np.bool_, dx=np.float32, dy=np.float32, line=np.float32)


@portable
def heading_of(dx: float, dy: float) -> int:
    """Return the heading of an object that has just made this step."""
    return main_side(dx, dy) if dx or dy else NO_STEP


def fit_trail(cls: str, layout: int, travels: Counter[Travel]) -> Trail:
    """From each state, keep the commonest next heading, and the commonest that turns off it."""
    states: dict[tuple[int, int, int], dict[int, Counter[Travel]]] = {}
    for travel, times in sorted(travels.items()):
        ways = states.setdefault((cell(travel.x), cell(travel.y), travel.heading), {})
        ways.setdefault(heading_of(travel.dx, travel.dy), Counter())[travel] = times
    steps = []
    for state, ways in states.items():
        usual, *others = sorted(ways, key=lambda heading: -ways[heading].total())
        steps.append((*state, *_mean_step(usual, ways[usual])))
        turns = [each for each in others if each != NO_STEP and usual != NO_STEP]
        if turns and ways[turns[0]].total() >= _LEAST_FORK_SAMPLES:
            steps.append((*state, *_mean_step(turns[0], ways[turns[0]])))
    return Trail(cls=cls, layout=layout, steps=tuple(steps), count=travels.total())


def _mean_step(heading: int, travels: Counter[Travel]) -> tuple[float, float, float]:
    """Return the mean of some steps, and the row or column that they keep to."""
    rows = [(each.dx, each.dy, each.x + each.dx, each.y + each.dy) for each in travels]
    dx, dy, x, y = np.average(rows, axis=0, weights=list(travels.values())).round(1).tolist()
    return dx, dy, y if axis_of(heading) == X else x


@lru_cache(16)
def trail_table(trail: Trail) -> Array:
    """Return a trail's ways by column, row, heading, and `USUAL_WAY` or `SECOND_WAY`."""
    table = np.zeros((CELLS, CELLS, NO_STEP + 1, 2), _WAY)
    for column, row, heading, dx, dy, line in trail.steps:
        ways = table[column, row, heading]
        ways[SECOND_WAY if ways["seen"][USUAL_WAY] else USUAL_WAY] = True, dx, dy, line
    return table


@no_refcounts
def follow_trail(path: Array, table: Array, dx: float, dy: float, fork_within: int) -> int:
    """Overwrite a `PATH` after its first tick. The object's last step was (`dx`, `dy`).

    It takes the second way at the first fork that it comes to within `fork_within` ticks. Return
    the tick of that, or `NO_FORK`. Off the trail, it repeats its last step.
    """
    fork = NO_FORK
    for tick in range(1, len(path)):
        x, y = path[tick - 1].middle[X], path[tick - 1].middle[Y]
        ways = table[cell(x), cell(y), heading_of(dx, dy)]
        way = ways[USUAL_WAY]
        if fork == NO_FORK and tick <= fork_within and ways[SECOND_WAY].seen:
            way, fork = ways[SECOND_WAY], tick
        if way.seen:
            dx, dy = way.dx, way.dy
        path[tick].middle[X], path[tick].middle[Y] = x + dx, y + dy
        heading = heading_of(dx, dy)
        if way.seen and heading != NO_STEP:
            path[tick].middle[Y if axis_of(heading) == X else X] = way.line
    return fork
