"""The start of a move: choosing the motion primitive for an action, a mode and a place."""

import numpy as np

from oomdp.core.jit import Record, X, Y, inlined, no_refcounts
from oomdp.dynamics.platformer.depths import NO_TOUCH, ON_FOOT
from oomdp.dynamics.platformer.simulator.body import (
    CARRIED,
    CLIMBING,
    FAR_GUESS_RISK,
    FLYING,
    GUESSED_FLIGHT,
    MAX_SLIP_PIXELS,
    NONE,
    STOPPING,
    SUPPORTED,
    UNCONTROLLED,
    add_risk,
    slip_case_of,
    slip_direction_of,
)
from oomdp.dynamics.platformer.simulator.geometry import (
    best_support,
    floor_at,
    nearest_object,
    touch_cells,
)
from oomdp.dynamics.platformer.simulator.world import (
    BRINGS,
    CLIMBS,
    FLIES,
    LEAP_PIXELS,
    NEAR_PIXELS,
    PhysicsWorld,
)

# The primitive that was seen nearest is chosen. These are distances in pixels.
_DEFAULT_DISTANCE = 1e3  # An action's default loses to any primitive of a place.
_STAYING_PUT_DISTANCE = 100  # Away from where it was seen, staying put loses to any move.
_SAME_LADDER_PIXELS = 3  # A climber uses the primitives of columns this near.


@inlined
def start_move(world: PhysicsWorld, body: Record, action: int, tick: int) -> None:
    """Start an action's primitive. An action that is untried on a floor ends all control."""
    mode = body.mode
    index, distance, snap_dx = _choose_primitive(world, body, action, tick)
    unknown = index == NONE or (mode != SUPPORTED and distance > NEAR_PIXELS)
    body.guessed |= unknown
    body.primitive = index
    body.phase = 0
    if index == NONE:
        if mode == SUPPORTED:
            body.mode = UNCONTROLLED
        return
    primitive = world.primitives[index]
    first_dx = primitive.steps[0, X]
    body.slip_case = slip_case_of(mode, primitive.kind == FLIES, body.last_dx, first_dx)
    body.slip_direction = slip_direction_of(body.last_dx, first_dx)
    if primitive.kind == FLIES:
        _add_takeoff_risks(world, body, tick)
        body.mode = FLYING
        body.takeoff_y = body.y
        if unknown:
            body.slip_case = GUESSED_FLIGHT
    elif primitive.kind == CLIMBS and mode != CARRIED:
        body.mode = CLIMBING
        body.x += snap_dx


@inlined
def _choose_primitive(
    world: PhysicsWorld, body: Record, action: int, tick: int
) -> tuple[int, float, float]:
    """Return the nearest primitive or `NONE`, its distance, and how far it snaps the player.

    Any reward or death that the action brings at this place is added to the body.
    """
    best, least, snap_dx = NONE, np.inf, 0.0
    candidates = world.primitive_ranges[action, body.mode]
    for index in range(candidates.start, candidates.stop):
        primitive = world.primitives[index]
        x, y = body.x, body.y
        if body.mode == CARRIED:
            y = 0.0
        elif primitive.anchor != NONE:
            anchor = nearest_object(world, primitive.anchor, tick, x, y)
            if anchor != NONE:
                x -= world.paths[anchor, tick].middle[X]
                y -= world.paths[anchor, tick].middle[Y]
            elif not primitive.everywhere:
                continue
        if primitive.kind == BRINGS:
            if _is_inside(*_gaps(primitive, x, y)):
                body.known_risk += (1 - body.known_risk) * primitive.kills
                body.gain += primitive.reward
                body.place_gain += primitive.reward
            continue
        distance = _distance(primitive, body, x, y, world.actions[action].stick_y)
        if distance < least:
            best, least = index, distance
            snap_dx = primitive.snap_x - x if primitive.snaps else 0.0
    return best, least, snap_dx


@inlined
def _gaps(primitive: Record, x: float, y: float) -> tuple[float, float]:
    """Return how far a place is, across and down, from those where a primitive has been seen."""
    across = max(primitive.left - x, x - primitive.right, 0.0)
    down = max(primitive.top - y, y - primitive.bottom, 0.0)
    return across, down


@inlined
def _is_inside(gap_across: float, gap_down: float) -> bool:
    return gap_across <= 0.5 and gap_down <= NEAR_PIXELS


@inlined
def _distance(primitive: Record, body: Record, x: float, y: float, stick_y: int) -> float:
    """Return how badly a primitive fits the place (x, y), or infinity if it does not apply.

    On a floor it applies only where it was seen. Elsewhere it is a guess for the rest of the same
    ladder or carrier. A climb is also the last guess for any other ladder.
    """
    if primitive.everywhere:
        return _DEFAULT_DISTANCE
    across, down = _gaps(primitive, x, y)
    same_carrier = body.mode == CARRIED and primitive.anchor == body.holder
    same_ladder = body.mode == CLIMBING and across <= _SAME_LADDER_PIXELS
    if not (_is_inside(across, down) or same_carrier or same_ladder):
        goes_along = primitive.kind == CLIMBS and stick_y and not primitive.stays_put
        return _DEFAULT_DISTANCE + across if body.mode == CLIMBING and goes_along else np.inf
    if same_carrier and primitive.stays_put and across > NEAR_PIXELS:
        return across + _STAYING_PUT_DISTANCE  # One failure to let go must not close every way off.
    if body.mode == CLIMBING and primitive.stays_put and stick_y and down > 1:
        # That a climb ends somewhere holds just beyond there too, and not short of it.
        beyond = stick_y * (y - primitive.top)
        return 0.0 if 0 < beyond <= LEAP_PIXELS / 2 else across + down + _STAYING_PUT_DISTANCE
    return across + down


@inlined
def _add_takeoff_risks(world: PhysicsWorld, body: Record, tick: int) -> None:
    """Add the risk that a running player overshoots into a pit before the jump begins."""
    lagged_x = body.x + world.lag * body.last_dx
    if floor_at(world, body.x, body.y) and not floor_at(world, lagged_x, body.y):
        body.guessed_risk = max(body.guessed_risk, FAR_GUESS_RISK)
    if body.last_dx and body.mode == SUPPORTED:
        for slip in range(1, MAX_SLIP_PIXELS + 1):
            sinks = _sinking_chance(world, tick, body.x + slip * body.slip_direction, body.y)
            add_risk(body, world.slips[STOPPING, MAX_SLIP_PIXELS + slip] * sinks, True)


@no_refcounts
def _sinking_chance(world: PhysicsWorld, tick: int, x: float, y: float) -> float:
    """Return the chance that a player who stood here would sink and die."""
    chance = 0.0
    for obj in range(len(world.classes)):
        across, down = touch_cells(world, obj, tick, tick, x, y, x, y)
        if across != NO_TOUCH and world.presence[obj, tick]:
            chance = max(chance, world.tables[world.table_of[obj], ON_FOOT, across, down].sinks)
    if not chance:
        return 0.0
    held, _ = best_support(world, tick, x, y)
    return chance * (1 - held)
