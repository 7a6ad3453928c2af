"""The effects of the objects that the player touches in a tick, averaged over possible slips.

Risks and losses are expectations over the slips. What changes the player's course (a fall, a catch,
a prize that is collected) follows from the likeliest case alone, which is that of no slip.
"""

from typing import NamedTuple

from oomdp.core.jit import Record, X, Y, inlined, no_refcounts
from oomdp.dynamics.platformer.depths import IN_AIR, MIDDLE, NO_TOUCH, ON_FOOT, STANDING_ON
from oomdp.dynamics.platformer.simulator.body import (
    AT_REST,
    ATTACHED_MODES,
    CARRIED,
    CLIMBING,
    FALLING,
    FLYING,
    GUESSED_FLIGHT,
    MAX_SLIP_PIXELS,
    NONE,
    SUPPORTED,
    add_risk,
)
from oomdp.dynamics.platformer.simulator.geometry import (
    LEAST_SUPPORT,
    best_support,
    floor_at,
    touch_cells,
    touch_table,
    touchdown_x,
    underfoot_cell,
)
from oomdp.dynamics.platformer.simulator.world import (
    GUESSED_FLOOR,
    LEAP_PIXELS,
    NEAR_PIXELS,
    SURE,
    PhysicsWorld,
    TickStart,
)

_SHALLOW_CATCH_RISK = 5e-5  # For each cell off the middle, so that plans prefer a deep catch.
_STRAY_CATCH_RISK = 0.01  # A catch that the plan does not count on upsets its flight.
_HIT_AT_TAKEOFF_RISK = 0.02  # A blow just as a jump begins may keep it from happening.


class _Sweep(NamedTuple):
    """The player's way through a tick, up to where the body now is.

    Attributes:
        start: Where and when it begins. After a landing, that is later than the `tick_start`.
        posture: How the player meets objects along it.
        nearby: A bit for each object that is near enough to be touched.
        pursuer_dx: How far the pursuer has been drawn from its path in this tick.
    """

    start: TickStart
    tick_start: TickStart
    posture: int
    nearby: int
    pursuer_dx: float


class _Touches(NamedTuple):
    """The worst of each effect among the touches at one slip.

    Attributes:
        kills, sinks, drops: The chances of a death, of a deadly fall through the floor, and of one
            that is survived.
        drop_reward: The reward of the last, which is 0 or less.
        known: Whether every chance of death rests on samples.
        catcher: The object that catches the player, or `NONE`.
    """

    kills: float
    sinks: float
    drops: float
    drop_reward: float
    known: bool
    catcher: int


@inlined
def apply_touches(
    world: PhysicsWorld,
    body: Record,
    start: TickStart,
    posture: int,
    was_standing: bool,
    pursuer_dx: float,
) -> None:
    """Add the effects of a tick's touches to the body, which may then fall or be caught.

    `posture` is the action's, and holds if the player has been on foot throughout the tick.
    """
    tick_start = start
    if body.mode != SUPPORTED:
        posture = IN_AIR
    elif not was_standing:
        posture, pursuer_dx = ON_FOOT, 0.0
        start = TickStart(touchdown_x(start.x, body.x), body.y, start.next_tick, start.next_tick)
    sweep = _Sweep(start, tick_start, posture, _nearby_objects(world, body, start), pursuer_dx)
    falls, catcher = _average_over_slips(world, body, sweep)
    if falls:
        _start_falling(world, body)
    elif catcher != NONE:
        carries = world.tables[world.table_of[catcher], IN_AIR, MIDDLE, MIDDLE].carries
        body.mode = CARRIED if carries else CLIMBING
        body.primitive = NONE
        body.holder = world.classes[catcher]
        move_to_seat(world, body, catcher, start.next_tick)
    _forget_flight(body)


@inlined
def move_to_seat(world: PhysicsWorld, body: Record, obj: int, tick: int) -> None:
    """Put the player where an object holds it. A climber keeps its height."""
    middle = world.paths[obj, tick].middle
    effects = world.tables[world.table_of[obj], IN_AIR, MIDDLE, MIDDLE]
    body.x = middle[X] + effects.seat_x
    if effects.carries:
        body.y = middle[Y] + effects.seat_y


@inlined
def _nearby_objects(world: PhysicsWorld, body: Record, start: TickStart) -> int:
    """Return a bit for each object that might be touched. This cheap test only saves time."""
    nearby = 0
    for obj in range(len(world.classes)):
        box, earlier = world.paths[obj, start.next_tick], world.paths[obj, start.tick]
        reach = box.half_size[X] + world.player_width / 2 + 2 * NEAR_PIXELS + abs(body.x - start.x)
        reach += min(abs(box.middle[X] - earlier.middle[X]), LEAP_PIXELS)
        x = box.middle[X] + body.pursuer_shift if obj == world.pursuer else box.middle[X]
        level = abs(box.middle[Y] - body.y) < box.half_size[Y] + 2 * world.player_height
        if world.presence[obj, start.next_tick] and abs(x - body.x) <= reach and level:
            nearby |= 1 << obj
    return nearby


@inlined
def _average_over_slips(world: PhysicsWorld, body: Record, sweep: _Sweep) -> tuple[bool, int]:
    """Add the expected risk. Return whether the player falls, and what catches it or `NONE`."""
    standing = body.mode == SUPPORTED
    if not (standing or sweep.nearby):
        return False, NONE
    case = AT_REST if body.slip_case == GUESSED_FLIGHT else body.slip_case
    known_risk, guessed_risk, falls, catcher = 0.0, 0.0, False, NONE
    for slip in range(-MAX_SLIP_PIXELS, MAX_SLIP_PIXELS + 1):
        chance = world.slips[case, MAX_SLIP_PIXELS + slip]
        if not chance:
            continue
        shift = float(slip * body.slip_direction)
        touches = _touch_objects(world, body, sweep, shift, chance, slip == 0)
        kills, known, gives_way = touches.kills, touches.known, False
        if standing:
            tick = sweep.start.next_tick
            kills, known, gives_way = _stand(world, body, touches, tick, shift, chance, slip == 0)
        if slip == 0:
            falls, catcher = gives_way, touches.catcher
        if known:
            known_risk += chance * kills
        else:
            guessed_risk += chance * kills
    add_risk(body, known_risk, True)
    add_risk(body, guessed_risk, False)
    return falls, catcher


@inlined
def _touch_objects(
    world: PhysicsWorld, body: Record, sweep: _Sweep, shift: float, chance: float, likeliest: bool
) -> _Touches:
    """Look up each touch of a player who has slipped by `shift`, and add its expected loss."""
    start = sweep.start
    kills, sinks, drops, drop_reward, known, catcher = 0.0, 0.0, 0.0, 0.0, True, NONE
    for obj in range(len(world.classes)):
        if not (sweep.nearby & ~body.collected) >> obj & 1:
            continue
        across, down = _shifted_touch(world, body, sweep, obj, shift)
        if across == NO_TOUCH:
            continue
        table = _shifted_table(world, body, sweep, obj, shift)
        effects = world.tables[table, sweep.posture, across, down]
        if effects.kills or effects.sinks:
            known &= effects.known and not world.tables[table, sweep.posture, MIDDLE, down].novel
        kills, sinks = max(kills, effects.kills), max(sinks, effects.sinks)
        if effects.drops > drops:
            drops, drop_reward = effects.drops, effects.drop_reward
        body.loss -= chance * effects.costs  # `costs` is a negative reward.
        if likeliest and world.presence[obj, start.next_tick] == SURE:
            _note_touch(world, body, obj, effects)
            free = body.mode not in ATTACHED_MODES and world.classes[obj] != body.holder
            if free and _try_catch(world, body, start, obj, table, across, down):
                catcher = obj
    return _Touches(kills, sinks, drops, drop_reward, known, catcher)


@inlined
def _shifted_touch(
    world: PhysicsWorld, body: Record, sweep: _Sweep, obj: int, shift: float
) -> tuple[int, int]:
    """Return a touch's cells of depth, across and down, as `depths.py` numbers them.

    A pursuer's shift from its path is applied to the player.
    """
    start = sweep.start
    if obj == world.pursuer:
        shift -= body.pursuer_shift
        x0 = start.x + shift + sweep.pursuer_dx
    else:
        x0 = start.x + shift
    return touch_cells(world, obj, start.tick, start.next_tick, x0, start.y, body.x + shift, body.y)


@inlined
def _shifted_table(world: PhysicsWorld, body: Record, sweep: _Sweep, obj: int, shift: float) -> int:
    """Return the index of the table for the touch that `_shifted_touch` finds."""
    x0, y0, was, now = sweep.tick_start
    if obj == world.pursuer:
        shift -= body.pursuer_shift
        x0 += sweep.pursuer_dx
    return touch_table(world, obj, TickStart(x0 + shift, y0, was, now), body.x + shift, body.y)


@inlined
def _note_touch(world: PhysicsWorld, body: Record, obj: int, effects: Record) -> None:
    """Record a touch that a plan can count on: what it pays, and what it would teach."""
    if not effects.known:
        body.guessed = True
    if effects.novel and world.classes[obj] != body.holder:
        body.discovered |= 1 << obj
    if effects.pays and not body.rewarded >> obj & 1:
        body.gain += effects.pays
        body.rewarded |= 1 << obj
    if effects.pays and not effects.stays:
        body.collected |= 1 << obj
    if effects.costs and body.mode == FLYING and body.phase <= 1:
        add_risk(body, _HIT_AT_TAKEOFF_RISK, False)


@no_refcounts
def _try_catch(
    world: PhysicsWorld,
    body: Record,
    start: TickStart,
    obj: int,
    table: int,
    across: int,
    down: int,
) -> bool:
    """Say whether a plan can count on a touch to catch the player, and add the risk of a miss.

    The catch must hold even if the object is off its path by its error, to either side.
    """
    error = world.path_errors[obj]
    effects = world.tables[table, IN_AIR, across, down]
    if not effects.holds:
        return False
    # What hangs still will be there for the deeper touch that is known to catch.
    deeper_known = world.tables[table, IN_AIR, MIDDLE, down].known
    if not effects.known and not world.moving[obj] and deeper_known:
        return False
    worst = effects.holds
    for dx in (error, -error):
        x0, y0, x, y = start.x + dx, start.y + error / 2, body.x + dx, body.y + error / 2
        off_across, off_down = touch_cells(world, obj, start.tick, start.next_tick, x0, y0, x, y)
        if off_across == NO_TOUCH:
            worst = 0.0
        else:
            worst = min(worst, world.tables[table, IN_AIR, off_across, off_down].holds)
    # A catch that is foreseen for the very end of a flight may come too late.
    flight = world.primitives[body.primitive]
    flight_ending = body.primitive != NONE and body.phase >= flight.flight_ticks - 1
    if worst <= 0.5 or (flight_ending and error):
        body.stray_catch = max(body.stray_catch, effects.holds)
        return False
    add_risk(body, (1 - worst) / 2 if effects.known else 1 - worst, effects.known)
    add_risk(body, _SHALLOW_CATCH_RISK * (abs(across - MIDDLE) + abs(down - MIDDLE)), True)
    return True


@inlined
def _stand(
    world: PhysicsWorld,
    body: Record,
    touches: _Touches,
    tick: int,
    shift: float,
    chance: float,
    likeliest: bool,
) -> tuple[float, bool, bool]:
    """Test the footing of a player who has slipped by `shift`, and add a drop's expected loss.

    Return the chance of death with that of the `touches`, whether it is known, and whether the
    player falls.
    """
    x, known = body.x + shift, touches.known
    floor = floor_at(world, x, body.y)
    if likeliest and floor == GUESSED_FLOOR:
        body.guessed = True
    if floor and not (touches.sinks or touches.drops):
        return touches.kills, known, False
    held, support = best_support(world, tick, x, body.y)
    if support != NONE:
        across = underfoot_cell(world, support, tick, x, body.y)
        if not world.tables[world.table_of[support], STANDING_ON, across, MIDDLE].known:
            known = False
            body.guessed |= likeliest
    falls = likeliest and (touches.drops * (1 - held) > 0.5 if floor else held < LEAST_SUPPORT)
    body.loss -= chance * touches.drops * (1 - held) * touches.drop_reward
    # A fall that is not simulated is taken to be deadly from an object, and half so from an edge.
    sinks = touches.sinks
    if not (floor or falls):
        sinks = max(sinks, 0.5 if support == NONE else 1.0)
    return max(touches.kills, sinks * (1 - held)), known, falls


@inlined
def _start_falling(world: PhysicsWorld, body: Record) -> None:
    body.mode = FALLING
    body.primitive = NONE
    body.takeoff_y = body.y
    body.last_dx = 0.0
    body.intended_dy = world.fall_speed


@inlined
def _forget_flight(body: Record) -> None:
    """Clear what only a flight needs, once the player is out of the air."""
    if body.mode == SUPPORTED:
        body.holder = NONE
        add_risk(body, _STRAY_CATCH_RISK * body.stray_catch, False)
    if body.mode in ATTACHED_MODES:
        body.stray_catch = 0.0
        if body.primitive == NONE:
            body.slip_case = AT_REST
