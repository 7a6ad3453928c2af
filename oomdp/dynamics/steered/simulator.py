"""One tick of a steered player, compiled. Predictions, the beam search and `why` all run it.

It says what the player meets, and with what chance. What that is worth is for the caller to judge.
"""

from typing import NamedTuple

import numpy as np

from oomdp.core.jit import PAIR, Array, Record, X, Y, compiled, inlined, no_refcounts, record_type
from oomdp.dynamics.screen import CELLS, SIDES, Point, axis_of, cell, side_towards, sign_of
from oomdp.dynamics.steered.collisions import (
    SCREEN_PIXELS,
    MovingBox,
    chance_within,
    contact,
    contact_case,
    hop_contact,
    meet,
)
from oomdp.dynamics.steered.terms import GEOMETRIES, GRAZE_PIXELS

BODY = record_type(middle=PAIR, step=PAIR, owed=PAIR, glide=PAIR, facing=np.int64)
"""The player's motion, in pixels. `step` is its last, and `owed` the last action's lag.

`glide` is the step that it goes on with if it is not pushed. `facing` is 0 for left, 1 for right.
"""
PLAYER = record_type(body=BODY, spread=float, meter_room=float, armed_tick=np.int64)
"""All that a tick changes. The player may be `spread` pixels off, and can shoot from `armed_tick`.

`meter_room` is how far the deadly meter has still to go.
"""
CONTACT = record_type(row=np.int64, touch=float, overlap=float, offset=float, first=np.int64)
"""An object's row, with its `ContactChances`, and the `first` geometry of the contact's case."""
EDGE = record_type(side=np.int64, column=np.int64, row=np.int64)
HIT = record_type(row=np.int64, chance=float, tick=np.int64)
"""A shot reaches the object with this row at this tick, with this chance."""

# A set of objects is an integer with a bit for each row, and so holds only so many.
MAX_SET_ROWS = 62
# Each new observation corrects all but this share of the spread of the player's position.
_SPREAD_DECAY = 0.7
# A meter that refills is never taken to have more room than this, unless it has already.
_FULL_METER = 64.0
# A shot is followed until its chance of still flying is this low.
_LEAST_FLYING_CHANCE = 0.1


class Objects(NamedTuple):
    """The other objects. All arrays but `touchable` have a row for each.

    Attributes:
        paths: A `PATH` for each tick.
        chances: For each tick, the chance that the object is on that path.
        touchable: The rows whose contacts with the player are reported.
        shootable: Whether a shot can hit it.
        stop_chances: The chance that it stops a shot that hits it.
        hop_checked: Whether its contacts are also tested at both ends of a hop.
    """

    paths: Array
    chances: Array
    touchable: Array
    shootable: Array
    stop_chances: Array
    hop_checked: Array


class SteeredWorld(NamedTuple):
    """The laws, and the forecast from one scene.

    Attributes:
        moves: A `MOVE` for each group of actions that do the same, and `shots` their `SHOT`s.
        walls: (side, column, row): whether the player cannot leave a cell by a side.
        limits: By side, how far the player's middle can go.
        exit_lines: By side, the coordinate that the player leaves by passing.
        relations: The `range_table` of those that the rules name.
        meter_per_tick: How much of the deadly meter a tick uses, and `meter_per_shot` a shot.
        step_error: The share of each step that is added to the spread of the player's position.
    """

    moves: Array
    shots: Array
    walls: Array
    limits: Array
    exit_lines: Array
    objects: Objects
    relations: Array
    half_size: Point
    meter_per_tick: float
    meter_per_shot: float
    step_error: float


class Buffers(NamedTuple):
    """Where `step` and `fly` write what they find. Each call overwrites the last one's."""

    contacts: Array
    edges: Array
    hits: Array


class TickReport(NamedTuple):
    """How many `contacts` and `edges` a tick has written, and a bit for each side's `exits`."""

    contacts: int
    edges: int
    exits: int


@compiled
def new_buffers(objects: int) -> Buffers:
    return Buffers(np.empty(objects, CONTACT), np.empty(2 * CELLS, EDGE), np.empty(objects, HIT))


@inlined
def step(
    world: SteeredWorld, player: Record, move: int, tick: int, ignored: int, out: Buffers
) -> TickReport:
    """Advance `player` to `tick` by one of the world's moves, and report what it meets.

    Contacts with the set of objects `ignored` are left out.
    """
    body = player.body
    column, row = cell(body.middle[X]), cell(body.middle[Y])
    steer(body, world.moves, move, world.walls, world.limits)
    distance = abs(body.step[X]) + abs(body.step[Y])
    player.spread = _SPREAD_DECAY * player.spread + world.step_error * distance
    room = player.meter_room
    player.meter_room = min(room - world.meter_per_tick, max(room, _FULL_METER))
    return TickReport(
        _find_contacts(world, player, tick, ignored, out.contacts),
        _find_edges(body, column, row, out.edges),
        _find_exits(body, world.exit_lines),
    )


@no_refcounts
def steer(body: Record, moves: Array, move: int, walls: Array, limits: Array) -> None:
    """Advance `body` by a tick. A move that only pushes into walls acts as no move, the first."""
    column, row = cell(body.middle[X]), cell(body.middle[Y])
    pushes = blocked = 0
    for axis in (X, Y):
        push = moves[move].push[axis]
        if push:
            pushes += 1
            if walls[side_towards(axis, push), column, row]:
                blocked += 1
    is_free = blocked == pushes  # Nothing pushes the player anywhere.
    law = moves[0] if pushes and is_free else moves[move]
    glides = is_free and (body.glide[X] != 0 or body.glide[Y] != 0)
    for axis in (X, Y):
        if glides:
            wanted = body.glide[axis]
        else:
            wanted = law.push[axis] + law.keep[axis] * body.step[axis] + body.owed[axis]
            body.glide[axis], body.owed[axis] = law.glide[axis], law.lag[axis]
        if walls[side_towards(axis, wanted), column, row]:
            wanted = 0.0
        low, high = limits[side_towards(axis, -1)], limits[side_towards(axis, 1)]
        at = min(max(body.middle[axis] + wanted, low), high)
        body.step[axis], body.middle[axis] = at - body.middle[axis], at
    if moves[move].push[X]:
        body.facing = int(moves[move].push[X] > 0)


@inlined
def _find_contacts(world: SteeredWorld, player: Record, tick: int, ignored: int, out: Array) -> int:
    objects, body, count = world.objects, player.body, 0
    half_width, half_height = world.half_size
    x, y, dx, dy = body.middle[X], body.middle[Y], body.step[X], body.step[Y]
    box = MovingBox(x, y, dx, dy, half_width, half_height)
    for row in objects.touchable:
        if contains(ignored, row) or not objects.chances[row, tick]:
            continue
        touch, overlap, offset = contact(objects.paths, row, tick, box, player.spread)
        if objects.hop_checked[row]:
            hop_touch, hop_overlap = hop_contact(objects.paths, row, tick, box, player.spread)
            touch, overlap = max(touch, hop_touch), max(overlap, hop_overlap)
        if touch:
            found = out[count]
            found.row, found.touch, found.overlap, found.offset = row, touch, overlap, offset
            found.first = 0
            if len(world.relations):
                case = contact_case(world.relations, objects.paths, row, tick, box)
                found.first = case * GEOMETRIES
            count += 1
    return count


@inlined
def _find_edges(body: Record, column: int, row: int, out: Array) -> int:
    """The edges by which the last step has left each cell, from the one at (column, row) on."""
    count = 0
    side = side_towards(X, body.step[X])
    for passed in range(column, cell(body.middle[X]), sign_of(side)):
        out[count].side, out[count].column, out[count].row = side, passed, row
        count += 1
    side = side_towards(Y, body.step[Y])
    for passed in range(row, cell(body.middle[Y]), sign_of(side)):
        out[count].side, out[count].column, out[count].row = side, column, passed
        count += 1
    return count


@inlined
def _find_exits(body: Record, exit_lines: Array) -> int:
    exits = 0
    for side in range(len(SIDES)):
        past = (body.middle[axis_of(side)] - exit_lines[side]) * sign_of(side)
        if 0 <= past < body.step[axis_of(side)] * sign_of(side):
            exits |= 1 << side
    return exits


@inlined
def contains(rows: int, row: int) -> bool:
    """Whether a set of objects has this one."""
    return row < MAX_SET_ROWS and bool(rows >> row & 1)


@inlined
def shot_of(world: SteeredWorld, player: Record, move: int) -> int:
    """The index of the shot that a move fires if the player is armed, or -1."""
    return int(world.moves[move].shot[player.body.facing])


@inlined
def spend_shot(world: SteeredWorld, player: Record, armed_tick: int) -> None:
    """Change `player` for having fired a shot that flies until `armed_tick`."""
    player.meter_room -= world.meter_per_shot
    player.armed_tick = armed_tick


@no_refcounts
def fly(
    objects: Objects, shot: Record, origin: Point, start: int, ignored: int, hits: Array
) -> tuple[int, int]:
    """Follow a shot from a player at `origin`, from the tick `start`, at which it shows.

    Writes what it hits to `hits`, earliest first. Returns their number, and the tick from which
    the shot has most likely stopped or left the screen.
    """
    x, y = origin[X] + shot.offset[X], origin[Y] + shot.offset[Y]
    axis = Y if abs(shot.velocity[Y]) > abs(shot.velocity[X]) else X
    speed = shot.velocity[axis] or 1.0
    edge = SCREEN_PIXELS[axis] if speed > 0 else 0
    end = start + max(int((edge - (x, y)[axis]) / speed), 0) + 1
    last = min(end, objects.paths.shape[1] - 1)
    count = 0
    for row in range(len(objects.paths)):
        if objects.shootable[row] and not contains(ignored, row) and start <= last:
            chance, tick = _reach(objects.paths, row, shot, (x, y), axis, start, last)
            if chance > 0:
                _insert_hit(hits, count, row, chance, tick)
                count += 1
    flying = 1.0
    for i in range(count):
        if flying <= _LEAST_FLYING_CHANCE:
            return i, end
        hits[i].chance *= flying
        flying -= hits[i].chance * objects.stop_chances[hits[i].row]
        if flying < 0.5:
            end = min(end, hits[i].tick + 1)
    return count, end


@inlined
def _reach(
    paths: Array, row: int, shot: Record, at: Point, axis: int, start: int, last: int
) -> tuple[float, int]:
    """The chance that a shot which is `at` a place at `start` reaches one object, and when."""
    speed, aside = shot.velocity[axis] or 1.0, 1 - axis
    vx, vy = shot.velocity[X], shot.velocity[Y]
    # The object moves too, so it takes two rounds to find when the shot comes level with it.
    level = start
    for _ in range(2):
        ticks = round((paths[row, level].middle[axis] - at[axis]) / speed)
        level = min(max(start + ticks, start), last)
    for tick in range(max(level - 1, start, 1), min(level + 1, last) + 1):
        x, y = at[X] + (tick - start) * vx, at[Y] + (tick - start) * vy
        box = MovingBox(x, y, vx, vy, shot.size[X] / 2, shot.size[Y] / 2)
        dx, dy, reach_x, reach_y = meet(paths, row, tick, box)
        distance, reach = (dx, dy), (reach_x, reach_y)
        if abs(distance[axis]) < reach[axis] + GRAZE_PIXELS:
            spread = paths[row, tick].spread[aside] + 1
            return chance_within(distance[aside], reach[aside], spread), tick
    return 0.0, 0


@inlined
def _insert_hit(hits: Array, count: int, row: int, chance: float, tick: int) -> None:
    """Add a hit to the first `count`, which are in the order of their ticks."""
    at = count
    while at > 0 and hits[at - 1].tick > tick:
        earlier = hits[at - 1]
        hits[at].row, hits[at].chance, hits[at].tick = earlier.row, earlier.chance, earlier.tick
        at -= 1
    hits[at].row, hits[at].chance, hits[at].tick = row, chance, tick
