"""What cuts a step short: walls, objects that block, floors, and the edges of the screen."""

from oomdp.core.jit import Record, X, Y, inlined
from oomdp.dynamics.platformer.depths import IN_AIR, MIDDLE, NO_TOUCH, ON_FOOT, STANDING_ON
from oomdp.dynamics.platformer.directions import ALL_SIDES, HORIZONTAL_SIDES
from oomdp.dynamics.platformer.simulator.body import (
    CLIMBING,
    FALLING,
    FLYING,
    NONE,
    SUPPORTED,
    UNCONTROLLED,
    add_risk,
)
from oomdp.dynamics.platformer.simulator.geometry import (
    LEAST_SUPPORT,
    best_support,
    floor_at,
    touch_cells,
    touch_table,
)
from oomdp.dynamics.platformer.simulator.world import (
    KNOWN_FLOOR,
    LEAP_PIXELS,
    NEAR_PIXELS,
    OFF_SCREEN,
    PhysicsWorld,
    TickStart,
)
from oomdp.dynamics.screen import BOTTOM, CELL_PIXELS, LEFT, RIGHT, cell

_UNTRIED_DROP_RISK = 0.1  # A drop longer than any survived is guessed at least this deadly.


@inlined
def stop_at_walls(world: PhysicsWorld, body: Record, start: TickStart) -> None:
    """Take a sideways step back to the wall that it has passed."""
    side, direction = (LEFT, -1) if body.x < start.x else (RIGHT, 1)
    first_column, row = cell(start.x), cell(body.y - 1)
    for column in range(first_column, cell(body.x), direction):
        if world.walls[side, column, row]:
            body.x = start.x if column == first_column else CELL_PIXELS * (column + 0.5)
    if cell(body.x) == first_column and world.walls[side, first_column, row]:
        body.x = start.x


@inlined
def stop_at_objects(world: PhysicsWorld, body: Record, start: TickStart) -> None:
    """Undo a sideways step into an object that blocks, unless that is untried with these items."""
    posture = ON_FOOT if body.mode == SUPPORTED else IN_AIR
    was, now = start.tick, start.next_tick
    for obj in range(len(world.classes)):
        ahead = (world.paths[obj, now].middle[X] - start.x) * (body.x - start.x) > 0
        if not (ahead and world.presence[obj, now]):
            continue
        across, down = touch_cells(world, obj, was, now, start.x, start.y, body.x, body.y)
        if across == NO_TOUCH:
            continue
        table = touch_table(world, obj, start, body.x, body.y)
        blocks = world.tables[table, posture, across, down].blocks > 0.5
        if blocks and not world.tables[table, posture, MIDDLE, down].novel:
            body.x = start.x


@inlined
def follow_slope(world: PhysicsWorld, body: Record) -> None:
    """Keep a walker on a floor that has risen or sunk by a pixel or two."""
    for dy in (0, -1, 1, -NEAR_PIXELS, NEAR_PIXELS):
        if floor_at(world, body.x, body.y + dy):
            body.y += dy
            return


@inlined
def end_climb_at_floor(world: PhysicsWorld, body: Record, start_y: float) -> None:
    """Put a climber on the first known floor on the way, other than the one just left."""
    if body.y == start_y:
        return
    direction = 1 if body.y > start_y else -1
    for row in range(round(start_y) + 2 * direction, round(body.y) + 2 * direction, direction):
        if floor_at(world, body.x, row) == KNOWN_FLOOR:
            body.y = row
            body.mode = SUPPORTED
            body.primitive = NONE
            return


@inlined
def land(world: PhysicsWorld, body: Record, start: TickStart) -> None:
    """End a flight or a fall on the first footing on the way. A flight that finds none falls."""
    flying, flight = body.mode == FLYING, world.primitives[body.primitive]
    flight_over = flying and body.phase >= flight.flight_ticks
    if flight_over or body.y > start.y:
        lowest = round(body.y) + NEAR_PIXELS if flight_over else round(body.y)
        # A fall, or a flight that ends lower down, goes through the floor that it began on.
        leaves_level = body.holder == NONE and (not flying or flight.net_drop > NEAR_PIXELS)
        for row in range(round(start.y) + 1, lowest + 1):
            if leaves_level and abs(row - body.takeoff_y) <= NEAR_PIXELS:
                continue
            if _can_land(world, body, row, start.next_tick, flight_over):
                _touch_down(world, body, row)
                return
    if body.y >= len(world.floors):
        _add_drop_risk(world, body, OFF_SCREEN)
        body.mode = UNCONTROLLED
        body.primitive = NONE
    elif flight_over:
        body.mode = FALLING
        body.primitive = NONE


@inlined
def _can_land(world: PhysicsWorld, body: Record, row: int, tick: int, flight_over: bool) -> bool:
    """Say whether this row is a floor, or the height at which an object holds the feet."""
    if floor_at(world, body.x, row):
        return True
    chance, support = best_support(world, tick, body.x, row)
    if chance <= LEAST_SUPPORT:
        return False
    standing = world.tables[world.table_of[support], STANDING_ON, MIDDLE, MIDDLE]
    if standing.known:
        return bool(abs(row - (world.paths[support, tick].middle[Y] + standing.seat_y)) <= 0.5)
    return bool(flight_over and row == round(body.y))


@inlined
def _touch_down(world: PhysicsWorld, body: Record, row: int) -> None:
    """Land on a row. A jump that lands on time goes on with its steps along the ground."""
    _add_drop_risk(world, body, row - body.takeoff_y)
    flight = world.primitives[body.primitive]
    if body.mode == FLYING and body.phase >= flight.flight_ticks - 1:
        body.phase = flight.flight_ticks
    else:
        body.primitive = NONE
        body.phase = 0
    body.y = row
    body.mode = SUPPORTED


@inlined
def _add_drop_risk(world: PhysicsWorld, body: Record, drop: float) -> None:
    """Between the safe drop and the deadly one, the risk is guessed by interpolation."""
    if drop >= world.deadly_drop:
        add_risk(body, 1.0, True)
    elif drop > world.safe_drop + NEAR_PIXELS:
        share = (drop - world.safe_drop) / (world.deadly_drop - world.safe_drop)
        add_risk(body, max(share, _UNTRIED_DROP_RISK), False)
        body.guessed = True


@inlined
def check_limits(world: PhysicsWorld, body: Record) -> None:
    """Mark a player who has gone past a limit as out of the screen, or out of the known range.

    Only a climber can leave by the top or the bottom.
    """
    for side in range(len(ALL_SIDES) if body.mode == CLIMBING else len(HORIZONTAL_SIDES)):
        horizontal = side in HORIZONTAL_SIDES
        outwards = 1 if side in (RIGHT, BOTTOM) else -1
        limit = world.limits[side]
        if outwards * ((body.x if horizontal else body.y) - limit) <= 0.5:
            continue
        if world.exits[side]:
            body.exited = True
            body.exit_side = side
        elif horizontal and world.walls[side, cell(limit), cell(body.y - 1)]:
            body.x = limit
        elif horizontal:
            body.out_of_range = True
            body.x = outwards * min(outwards * body.x, outwards * limit + LEAP_PIXELS)
