"""Finding the player's mode afresh, when the predicted one does not fit what was seen."""

from collections.abc import Sequence

import numpy as np

from oomdp.core.jit import Record, X, Y, inlined, no_refcounts
from oomdp.core.state import Obj, State
from oomdp.dynamics.platformer.depths import IN_AIR, MIDDLE, NO_TOUCH, STANDING_ON
from oomdp.dynamics.platformer.filter.belief import TICK_END, TICK_START, PlatformerBelief
from oomdp.dynamics.platformer.simulator.body import (
    CARRIED,
    CLIMBING,
    NONE,
    SUPPORTED,
    UNCONTROLLED,
)
from oomdp.dynamics.platformer.simulator.geometry import (
    floor_at,
    is_low,
    touch_cells,
    underfoot_cell,
)
from oomdp.dynamics.platformer.simulator.world import KNOWN_FLOOR, PhysicsWorld
from oomdp.dynamics.platformer.terrain import is_on_ledge

SEAT_PIXELS = 3  # A rider may be this far from the usual place on a carrier.
REST_TICKS = 3  # The top of a jump can pass for a floor, but not for this long.
_RIDE_TICKS = 6  # A ride is recognised after the player has kept to an object for this long.
_RIDE_PIXELS = 6  # They must have gone this far together.
_REACH_PIXELS = 4  # A carrier may be this far to one side of the player.


@no_refcounts
def settle(world: PhysicsWorld, body: Record, at_rest: bool) -> bool:
    """Put the body on a known carrier, or if it is `at_rest` on a floor or a known support.

    Return whether there was any such thing within a few pixels.
    """
    if at_rest and _settle_on_floor(world, body):
        return True
    for obj in range(len(world.classes)):
        if _settle_on_carrier(world, body, obj):
            return True
        if at_rest and _settle_on_support(world, body, obj):
            return True
    return False


@inlined
def _settle_on_floor(world: PhysicsWorld, body: Record) -> bool:
    for dy in (0, 1, -1, 2, -2):
        floor = floor_at(world, body.x, body.y + dy)
        if floor:
            if floor == KNOWN_FLOOR:  # A guessed floor's height is less sure than the player's.
                body.y += dy
            body.mode = SUPPORTED
            body.holder = NONE
            return True
    return False


@inlined
def _settle_on_carrier(world: PhysicsWorld, body: Record, obj: int) -> bool:
    effects = world.tables[world.table_of[obj], IN_AIR, MIDDLE, MIDDLE]
    middle = world.paths[obj, TICK_END].middle
    off_seat = max(
        abs(body.x - middle[X] - effects.seat_x), abs(body.y - middle[Y] - effects.seat_y)
    )
    if not effects.carries or off_seat > SEAT_PIXELS:
        return False
    body.mode = CARRIED
    body.holder = world.classes[obj]
    return True


@inlined
def _settle_on_support(world: PhysicsWorld, body: Record, obj: int) -> bool:
    effects = world.tables[world.table_of[obj], STANDING_ON, MIDDLE, MIDDLE]
    seat_y = world.paths[obj, TICK_END].middle[Y] + effects.seat_y
    if not (effects.known and effects.holds > 0 and abs(body.y - seat_y) <= 1):
        return False
    if underfoot_cell(world, obj, TICK_END, body.x, seat_y) == NO_TOUCH:
        return False
    body.y = seat_y
    body.mode = SUPPORTED
    body.holder = NONE
    return True


def guess_mode(
    belief: PlatformerBelief, player: str, x: float, y: float, drifting: bool, walked_off: bool
) -> tuple[int, int | None]:
    """Guess the mode of a player whom nothing known holds up, from how it has been moving.

    Return the mode, and the class that holds the player or `NONE`, or None if that cannot be told.
    `drifting` says that the player moved sideways, and `walked_off` that it walked off a ladder.
    """
    world, objects = belief.world, range(len(belief.kinds))
    carriers = possible_carriers(world, x, y)
    for obj in carriers:
        cls, _ = belief.kinds[obj]
        if _is_riding(belief.history[-_RIDE_TICKS:], player, cls):
            return CARRIED, world.classes[obj]
    touched = [
        obj
        for obj in objects
        if touch_cells(world, obj, TICK_END, TICK_END, x, y, x, y)[0] != NO_TOUCH
    ]
    on_ledge = is_on_ledge(belief.scene.terrain, x, y, world.player_height)
    in_mid_air = world.has_terrain and not on_ledge and belief.adrift[Y] < 0
    # A ride is level for a while at the bottom of its swing, and so is a jump at its top.
    rest_ticks = 2 * _RIDE_TICKS + 1 if carriers or in_mid_air else REST_TICKS
    if not walked_off and belief.ticks_at_height < rest_ticks:
        return UNCONTROLLED, None
    underfoot = (obj for obj in objects if underfoot_cell(world, obj, TICK_END, x, y) != NO_TOUCH)
    on_object = any(is_low(world, obj, TICK_END) for obj in underfoot)
    if walked_off or drifting or on_ledge or on_object:
        return SUPPORTED, NONE
    return CLIMBING, world.classes[touched[-1]] if touched else NONE


def possible_carriers(world: PhysicsWorld, x: float, y: float) -> list[int]:
    """Return the moving objects that the player is beside, and is not standing on."""
    carriers = []
    for obj in np.flatnonzero(world.moving).tolist():
        left, right = x - _REACH_PIXELS, x + _REACH_PIXELS
        across, _ = touch_cells(world, obj, TICK_START, TICK_END, left, y, right, y)
        if across != NO_TOUCH and underfoot_cell(world, obj, TICK_END, x, y) == NO_TOUCH:
            carriers.append(obj)
    return carriers


def _is_riding(history: Sequence[tuple[Obj, ...]], player: str, cls: str) -> bool:
    """Say whether the player has kept its place on an object of a class, while that has moved."""
    places, offsets = [], []
    for state in map(State, history):
        rider, carriers = state.first(player), state.all(cls)
        if rider is None or not carriers:
            return False
        each = [(rider.x - carrier.x, rider.y - carrier.y) for carrier in carriers]
        offsets.append(min(each, key=lambda offset: abs(offset[X]) + abs(offset[Y])))
        places.append((rider.x, rider.y))
    return bool(
        len(history) >= _RIDE_TICKS
        and np.ptp(offsets, axis=0).max() <= SEAT_PIXELS
        and np.ptp(places, axis=0).max() >= _RIDE_PIXELS
    )
