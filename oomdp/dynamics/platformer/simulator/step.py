"""The transition function. The filter, predictions, the search and explanations all run it."""

from oomdp.core.jit import Record, X, Y, inlined, no_refcounts
from oomdp.dynamics.platformer.simulator.body import (
    AIRBORNE_MODES,
    CARRIED,
    CLIMBING,
    FALLING,
    FLYING,
    NONE,
    SUPPORTED,
    UNCONTROLLED,
    in_control,
)
from oomdp.dynamics.platformer.simulator.collisions import (
    check_limits,
    end_climb_at_floor,
    follow_slope,
    land,
    stop_at_objects,
    stop_at_walls,
)
from oomdp.dynamics.platformer.simulator.geometry import (
    floor_at,
    ground_drift,
    last_tick,
    nearest_object,
)
from oomdp.dynamics.platformer.simulator.primitives import start_move
from oomdp.dynamics.platformer.simulator.touches import apply_touches, move_to_seat
from oomdp.dynamics.platformer.simulator.world import FLIES, PhysicsWorld, TickStart

_LONGEST_ACTION_TICKS = 1000  # Even the slowest fall is off the screen by then.


@no_refcounts
def run_action(world: PhysicsWorld, body: Record, action: int, tick: int) -> int:
    """Move `body` through a whole action that begins at `tick`, and return its length in ticks."""
    ticks = 0
    while True:
        run_tick(world, body, action, ticks == 0, tick + ticks)
        ticks += 1
        if body.exited or body.mode == UNCONTROLLED:
            return ticks
        descending = body.mode in AIRBORNE_MODES and body.intended_dy > 0
        runs_on = world.actions_run_on and descending and ticks < _LONGEST_ACTION_TICKS
        if ticks >= world.actions[action].ticks and not runs_on:
            return ticks


@no_refcounts
def run_tick(world: PhysicsWorld, body: Record, action: int, first: bool, tick: int) -> None:
    """Move `body` from `tick` to the next. `first` says that the tick begins its action."""
    was, now = min(tick, last_tick(world)), min(tick + 1, last_tick(world))
    if first and in_control(body):
        start_move(world, body, action, was)
    if body.mode == UNCONTROLLED:
        return
    start, was_standing = TickStart(body.x, body.y, was, now), body.mode == SUPPORTED
    _move(world, body, action, start)
    if body.mode != SUPPORTED:
        _seek_footing(world, body, action, start)
    if body.primitive != NONE and body.phase >= world.primitives[body.primitive].length:
        body.primitive = NONE
    check_limits(world, body)
    pursuer_dx = _draw_pursuer(world, body, start)
    if not body.exited:
        apply_touches(world, body, start, world.actions[action].posture, was_standing, pursuer_dx)


@inlined
def _move(world: PhysicsWorld, body: Record, action: int, start: TickStart) -> None:
    """Take the player's own step and the ground's, as far as walls and objects allow."""
    dx, dy = _own_step(world, body, action)
    body.intended_dx = dx
    body.intended_dy = dy
    if body.mode == SUPPORTED:
        dx += ground_drift(world, start.tick, start.next_tick, start.x, start.y)
    body.x += dx
    body.y += dy
    if body.mode == CARRIED:
        carrier = nearest_object(world, body.holder, start.next_tick, start.x, start.y)
        if carrier != NONE:
            move_to_seat(world, body, carrier, start.next_tick)
    elif body.mode != CLIMBING and dx:
        stop_at_walls(world, body, start)
        stop_at_objects(world, body, start)
        if body.mode == SUPPORTED and floor_at(world, start.x, start.y):
            follow_slope(world, body)


@inlined
def _own_step(world: PhysicsWorld, body: Record, action: int) -> tuple[float, float]:
    """Advance the primitive, and return its step with the lag, the steering and the fall."""
    phase, earlier_dx = body.phase, body.last_dx
    dx, dy = 0.0, 0.0
    if body.primitive != NONE:
        steps = world.primitives[body.primitive].steps
        dx, dy = steps[phase, X], steps[phase, Y]
        body.phase += 1
    body.last_dx = dx if body.mode == SUPPORTED else 0.0
    if body.primitive != NONE and phase == 0 and body.mode != CLIMBING:
        dx += world.lag * (earlier_dx - body.last_dx)
    if body.mode == FLYING and phase > 0:
        dx += world.actions[action].air_steering
    return dx, world.fall_speed if body.mode == FALLING else dy


@inlined
def _seek_footing(world: PhysicsWorld, body: Record, action: int, start: TickStart) -> None:
    """End a climb, a flight or a fall on any floor that this tick has reached."""
    index = body.primitive
    if body.mode == CLIMBING:
        end_climb_at_floor(world, body, start.y)
    elif body.mode in AIRBORNE_MODES:
        land(world, body, start)
    if body.mode == SUPPORTED and index != NONE:
        primitive = world.primitives[index]
        # If the action lasts the whole flight, the stick is still held as the player lands.
        if world.actions[action].ticks >= primitive.flight_ticks > 1:
            body.last_dx = body.intended_dx if primitive.kind == FLIES else 0.0


@inlined
def _draw_pursuer(world: PhysicsWorld, body: Record, start: TickStart) -> float:
    """Move the pursuer towards the player, and return how far that takes it off its path."""
    if world.pursuer == NONE:
        return 0.0
    path_x = world.paths[world.pursuer, start.tick].middle[X]
    path_dx = world.paths[world.pursuer, start.next_tick].middle[X] - path_x
    gap = start.x - path_x - body.pursuer_shift
    drawn = min(max(gap, -world.pursuer_speed), world.pursuer_speed) - path_dx
    body.pursuer_shift += drawn
    return float(drawn)
