"""The filter's correction: whether what was seen fits the predicted mode, within a tolerance."""

from typing import NamedTuple

from oomdp.core.jit import Record, inlined, no_refcounts
from oomdp.dynamics.platformer.filter.belief import TICK_END
from oomdp.dynamics.platformer.filter.modes import SEAT_PIXELS, settle
from oomdp.dynamics.platformer.simulator.body import (
    ATTACHED_MODES,
    CARRIED,
    CLIMBING,
    FALLING,
    FLYING,
    HANGING_MODES,
    NONE,
    SUPPORTED,
    UNCONTROLLED,
)
from oomdp.dynamics.platformer.simulator.geometry import floor_at
from oomdp.dynamics.platformer.simulator.step import run_tick
from oomdp.dynamics.platformer.simulator.world import KNOWN_FLOOR, NEAR_PIXELS, PhysicsWorld

_FASTEST_CLIMB_PIXELS = 4  # A climber who goes down further in a tick is falling.


class SeenMove(NamedTuple):
    """The player's move in one tick, as it was seen.

    Attributes:
        x, y: Where the feet ended.
        dx, dy: The step, which is zero if its start was not seen.
        ticks_at_height: How long the height has not changed.
        after_pause: Whether it did not change in the tick before.
        action: The action under way.
        sway_pixels: How far sideways a climber may shift without having stepped off.
    """

    x: float
    y: float
    dx: float
    dy: float
    ticks_at_height: int
    after_pause: bool
    action: int
    sway_pixels: float


@no_refcounts
def match_prediction(world: PhysicsWorld, previous: Record, body: Record, seen: SeenMove) -> bool:
    """Say whether a move from `previous` fits the predicted `body`, and correct that if it does."""
    if body.mode == UNCONTROLLED:
        return False
    if body.mode == CARRIED and previous.mode == CARRIED:
        body.x = seen.x
        return bool(max(abs(seen.y - body.y), abs(seen.x - previous.x) / 4) <= 2 * SEAT_PIXELS)
    if body.mode in HANGING_MODES and previous.mode not in ATTACHED_MODES:  # A catch.
        _place(body, seen, body.mode)
        return True
    if _may_be_climbing(previous, body, seen, world.actions[seen.action].stick_y):
        return _match_climb(world, previous, body, seen)
    if _has_begun_to_climb(previous, body, seen, world.actions[seen.action].stick_y):
        _place(body, seen, CLIMBING)
        return True
    if _is_still_falling(previous, body, seen):
        _place(body, seen, FALLING)
        slowed = seen.y > previous.takeoff_y + 2 * NEAR_PIXELS and seen.dy < world.fall_speed
        settle(world, body, slowed)
        return True
    if body.mode == FALLING and previous.mode == SUPPORTED and seen.y >= body.y - 1:
        body.x = seen.x
        body.y = max(seen.y, body.y)
        return True
    return _match_height(world, previous, body, seen)


@inlined
def _place(body: Record, seen: SeenMove, mode: int) -> None:
    body.x = seen.x
    body.y = seen.y
    body.mode = mode


@inlined
def _may_be_climbing(previous: Record, body: Record, seen: SeenMove, stick_y: int) -> bool:
    """Say whether a climb was predicted to go on or to end, and the player has kept to it."""
    ending = previous.mode == CLIMBING and body.mode == SUPPORTED
    if not (ending or body.mode == CLIMBING):
        return False
    tolerance = SEAT_PIXELS if ending or previous.mode == SUPPORTED else 1
    plausible = seen.dy * stick_y > 0 or abs(seen.dy) <= 1 or abs(seen.y - body.y) <= 1
    plausible |= previous.mode == CLIMBING and seen.dy < 0  # The step up may show a tick late.
    return bool(abs(seen.x - body.x) <= tolerance and plausible)


@inlined
def _match_climb(world: PhysicsWorld, previous: Record, body: Record, seen: SeenMove) -> bool:
    """Go on climbing unless the player has fallen or stepped off, and stop at a floor.

    One that is only guessed may be a line of bricks beside the ladder, so the climb must end there.
    """
    by_rungs = seen.after_pause and world.actions[seen.action].stick_y > 0
    fell = seen.dy > _FASTEST_CLIMB_PIXELS and not (by_rungs or floor_at(world, seen.x, seen.y))
    stepped_off = not seen.dy and abs(seen.x - previous.x) > seen.sway_pixels
    if previous.mode == CLIMBING and (fell or stepped_off):
        return False
    _place(body, seen, CLIMBING)
    if body.primitive == NONE and previous.mode in (SUPPORTED, CLIMBING):
        is_at_top = world.actions[seen.action].stick_y < 0 and seen.ticks_at_height > 1
        for row in (seen.y, seen.y + 1, seen.y - 1):
            floor = floor_at(world, seen.x, row)
            if floor == KNOWN_FLOOR or (floor and is_at_top):
                body.y = row
                body.mode = SUPPORTED
                break
    return True


@inlined
def _has_begun_to_climb(previous: Record, body: Record, seen: SeenMove, stick_y: int) -> bool:
    """Say whether a player who should have stood still has left the floor, the stick's way."""
    stood = previous.mode == body.mode == SUPPORTED and not body.intended_dx
    return bool(stood and stick_y * (seen.y - body.y) > NEAR_PIXELS)


@inlined
def _is_still_falling(previous: Record, body: Record, seen: SeenMove) -> bool:
    """Say whether a fall goes on, though it may be slow to start or short of its landing."""
    starting = not seen.dy and seen.ticks_at_height < 2 and seen.y <= previous.takeoff_y + 1
    short_of_landing = body.mode == FALLING or seen.y < body.y - 1
    return bool(previous.mode == FALLING and (seen.dy > 0 or starting) and short_of_landing)


@inlined
def _match_height(world: PhysicsWorld, previous: Record, body: Record, seen: SeenMove) -> bool:
    """Say whether the height is as predicted, allowing a flight to be a tick late or early."""
    mode, off_course = body.mode, abs(seen.y - body.y) > NEAR_PIXELS
    if off_course and previous.mode == FLYING:
        paused = abs(seen.y - previous.y) <= NEAR_PIXELS and seen.ticks_at_height < 2
        if paused and previous.phase > 0:  # It is a tick late.
            body.y = previous.y
            body.mode = FLYING
            body.primitive = previous.primitive
            body.phase = previous.phase
            off_course = False
        elif mode == FLYING:  # It may be a tick early.
            run_tick(world, body, seen.action, False, TICK_END)
            off_course = abs(seen.y - body.y) > NEAR_PIXELS
    elif off_course and mode == FLYING and abs(seen.dy) <= 1:  # The jump has yet to begin.
        body.y = previous.y
        body.phase = 0
        off_course = False
    body.x = seen.x
    return bool(not off_course and mode != CLIMBING)
