"""Questions about a place in a `PhysicsWorld`: what is there, and what would hold the player up.

They change nothing. `obj` is the index of an object, and (x, y) is the middle of the player's feet.
"""

import numpy as np

from oomdp.core.jit import Record, X, Y, inlined, no_refcounts
from oomdp.core.relations import Measures, measure
from oomdp.dynamics.platformer.depths import MIDDLE, NO_TOUCH, STANDING_ON, cell_along
from oomdp.dynamics.platformer.simulator.body import CARRIED, NONE
from oomdp.dynamics.platformer.simulator.world import (
    LEAP_PIXELS,
    NEAR_PIXELS,
    NO_FLOOR,
    SURE,
    PhysicsWorld,
    TickStart,
)
from oomdp.dynamics.relations import case_of

LEAST_SUPPORT = 0.3  # An object that is this likely to hold the feet is tried as a floor.
_TIE_BREAK_SHARE = 100  # An object's height counts for 1 / this of a distance, so only in a tie.


@inlined
def last_tick(world: PhysicsWorld) -> int:
    """Return the forecast's last tick. After it, objects are taken to stay where they are."""
    return int(world.paths.shape[1] - 1)


@inlined
def floor_at(world: PhysicsWorld, x: float, y: float) -> int:
    """Return `NO_FLOOR`, `GUESSED_FLOOR` or `KNOWN_FLOOR`."""
    height, width = world.floors.shape
    row, column = round(y), min(max(round(x), 0), width - 1)
    return int(world.floors[row, column]) if 0 <= row < height else NO_FLOOR


@inlined
def _swept_cell(start: float, end: float, reach: float, spread: float) -> int:
    """Return the deepest cell along one axis, as the offset between two middles changes.

    The boxes just touch at an offset of `reach`.
    """
    past_first = max(start, end) + spread + reach
    past_last = reach + spread - min(start, end)
    return cell_along(past_first, past_last, 2 * reach)


@inlined
def touch_cells(
    world: PhysicsWorld, obj: int, was: int, now: int, x0: float, y0: float, x: float, y: float
) -> tuple[int, int]:
    """Return the deepest touch of an object, as cells across and down.

    The player goes from (x0, y0) at tick `was` to (x, y) at tick `now`. If they do not touch, the
    cell across is `NO_TOUCH`.
    """
    end = world.paths[obj, now]
    wrapped = abs(end.middle[X] - world.paths[obj, was].middle[X]) > LEAP_PIXELS
    start = world.paths[obj, now if wrapped or not world.presence[obj, was] else was]
    half_width, half_height = world.player_width / 2, world.player_height / 2
    across = _swept_cell(
        x0 - start.middle[X], x - end.middle[X], end.half_size[X] + half_width, end.spread[X]
    )
    down = _swept_cell(
        y0 - half_height - start.middle[Y],
        y - half_height - end.middle[Y],
        end.half_size[Y] + half_height,
        end.spread[Y],
    )
    return NO_TOUCH if down == NO_TOUCH else across, down


@no_refcounts
def touch_measures(
    world: PhysicsWorld, obj: int, start: TickStart, x: float, y: float, ahead: bool
) -> Measures:
    """Return what a touch's relations test: the places at the `start` of a tick, and its steps.

    With `ahead`, the object starts from where this tick of its path ends, and keeps its velocity.
    """
    was, now = world.paths[obj, start.tick], world.paths[obj, start.next_tick]
    vx, vy = now.middle[X] - was.middle[X], now.middle[Y] - was.middle[Y]
    if abs(vx) > LEAP_PIXELS or not world.presence[obj, start.tick]:
        vx = vy = 0.0
    own = world.player_width / 2, world.player_height / 2
    dx, dy = now.middle[X] - start.x, now.middle[Y] - start.y + own[Y]
    offset = (dx, dy) if ahead else (dx - vx, dy - vy)
    velocity = vx - (x - start.x), vy - (y - start.y)
    return measure(offset, velocity, own, (now.half_size[X], now.half_size[Y]))


@inlined
def touch_table(world: PhysicsWorld, obj: int, start: TickStart, x: float, y: float) -> int:
    """Return the index of the table for a touch on the way to (x, y), by its relations."""
    table = world.table_of[obj]
    if world.relations.shape[1]:
        measures = touch_measures(world, obj, start, x, y, False)
        table += case_of(world.relations[world.classes[obj]], measures)
    return int(table)


@inlined
def touchdown_x(start_x: float, end_x: float) -> float:
    """Return where the player lands within a tick. What was flown over until then is untouched."""
    return (start_x + end_x) / 2


@inlined
def underfoot_cell(world: PhysicsWorld, obj: int, tick: int, x: float, y: float) -> int:
    """Return the cell across of an object that the feet are on or in, or else `NO_TOUCH`."""
    box = world.paths[obj, tick]
    if not world.presence[obj, tick] or abs(y - box.middle[Y]) > box.half_size[Y] + 1:
        return NO_TOUCH
    offset, reach = x - box.middle[X], box.half_size[X] + world.player_width / 2
    return cell_along(offset + reach, reach - offset, 2 * reach)


@inlined
def is_low(world: PhysicsWorld, obj: int, tick: int) -> bool:
    """Say whether an object is shorter than the player. Only such an object can be stood on."""
    return bool(world.paths[obj, tick].half_size[Y] < world.player_height / 2)


@inlined
def best_support(world: PhysicsWorld, tick: int, x: float, y: float) -> tuple[float, int]:
    """Return the best chance that an object holds the feet up, and that object or `NONE`."""
    best_chance, best = 0.0, NONE
    for obj in range(len(world.classes)):
        across = underfoot_cell(world, obj, tick, x, y)
        if across != NO_TOUCH and world.presence[obj, tick] == SURE and is_low(world, obj, tick):
            chance = world.tables[world.table_of[obj], STANDING_ON, across, MIDDLE].holds
            if chance > best_chance:
                best_chance, best = chance, obj
    return best_chance, best


@no_refcounts
def has_footing(world: PhysicsWorld, tick: int, x: float, y: float) -> bool:
    """Say whether any floor or object might hold the feet up."""
    _, support = best_support(world, tick, x, y)
    return floor_at(world, x, y) != NO_FLOOR or support != NONE


@inlined
def nearest_object(world: PhysicsWorld, cls: int, tick: int, x: float, y: float) -> int:
    """Return the nearest object of a class, or `NONE`."""
    least, nearest = np.inf, NONE
    for obj in range(len(world.classes)):
        middle = world.paths[obj, tick].middle
        distance = abs(middle[X] - x) + abs(middle[Y] - y)
        if world.classes[obj] == cls and world.presence[obj, tick] and distance < least:
            least, nearest = distance, obj
    return nearest


@no_refcounts
def anchored_place(world: PhysicsWorld, body: Record, tick: int) -> tuple[int, float, float]:
    """Return the class that an action from here is learned relative to, and the place from it.

    The class is `NONE`, and the place is on the screen, wherever there is terrain to go by. Without
    terrain a still object nearby stands in for it. On a carrier, only the column matters.
    """
    if body.mode == CARRIED:
        return body.holder, body.x, 0.0
    if world.has_terrain:
        return NONE, body.x, body.y
    least, anchor = world.player_width, NONE
    for obj in range(len(world.classes)):
        box = world.paths[obj, tick]
        distance = abs(body.x - box.middle[X]) - box.half_size[Y] / _TIE_BREAK_SHARE
        above = abs(body.y - world.player_height / 2 - box.middle[Y])
        level = above <= box.half_size[Y] + world.player_height + NEAR_PIXELS
        if world.presence[obj, tick] and not world.moving[obj] and level and distance < least:
            least, anchor = distance, obj
    if anchor == NONE:
        return NONE, body.x, body.y
    middle = world.paths[anchor, tick].middle
    return int(world.classes[anchor]), body.x - middle[X], body.y - middle[Y]


@inlined
def ground_drift(world: PhysicsWorld, was: int, now: int, x: float, y: float) -> float:
    """Return how far the conveyor or the object under the feet takes the player in a tick."""
    if floor_at(world, x, y) == NO_FLOOR:
        _, support = best_support(world, was, x, y)
        if support == NONE:
            return 0.0
        dx = world.paths[support, now].middle[X] - world.paths[support, was].middle[X]
        return float(dx) if abs(dx) < LEAP_PIXELS else 0.0
    for index in range(len(world.conveyors)):
        conveyor = world.conveyors[index]
        if abs(conveyor.y - y) <= NEAR_PIXELS and conveyor.left <= x <= conveyor.right:
            return float(conveyor.dx)
    return 0.0
