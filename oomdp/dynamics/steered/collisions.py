"""How two boxes meet within a tick. Both go straight, so a fast one cannot jump over the other."""

from typing import NamedTuple

from oomdp.core.jit import Array, X, Y, inlined, no_refcounts
from oomdp.core.relations import measure
from oomdp.dynamics.relations import case_of
from oomdp.dynamics.screen import Point
from oomdp.dynamics.steered.terms import GRAZE_PIXELS, OVERLAP_PIXELS

# The width of the screen, and the height of the tallest.
SCREEN_PIXELS = 160, 250


class MovingBox(NamedTuple):
    """A box that ends a tick with its middle at (x, y), after a step of (dx, dy)."""

    x: float
    y: float
    dx: float
    dy: float
    half_width: float
    half_height: float


class Meeting(NamedTuple):
    """An object is (dx, dy) from a box. They touch if that is within (reach_x, reach_y)."""

    dx: float
    dy: float
    reach_x: float
    reach_y: float


class ContactChances(NamedTuple):
    """The chances that a box will `touch` an object, and that it will even `overlap` it.

    `offset` is the object's along the box's longer side, from -1 to 1.
    """

    touch: float
    overlap: float
    offset: float


@inlined
def meet(paths: Array, row: int, tick: int, box: MovingBox) -> Meeting:
    """How the object with this `row` of `paths` lies from `box` as they meet during `tick`."""
    was, now = paths[row, tick - 1], paths[row, tick]
    reach_x = box.half_width + now.half_size[X]
    reach_y = box.half_height + now.half_size[Y]
    x0, x1 = was.middle[X] - box.x + box.dx, now.middle[X] - box.x
    y0, y1 = was.middle[Y] - box.y + box.dy, now.middle[Y] - box.y
    if abs(x1 - x0) > SCREEN_PIXELS[X] / 2:  # It has wrapped round the screen.
        x0 = x1
    if abs(x1 - x0) * reach_y > abs(y1 - y0) * reach_x:
        dx, dy = _approach(x0, x1, reach_x, y0, y1)
    else:
        dy, dx = _approach(y0, y1, reach_y, x0, x1)
    return Meeting(dx, dy, reach_x, reach_y)


@no_refcounts
def contact_case(ranges: Array, paths: Array, row: int, tick: int, box: MovingBox) -> int:
    """Which relations hold for a contact, by the places at the start of `tick` and its steps."""
    was, now = paths[row, tick - 1], paths[row, tick]
    x0, x1 = was.middle[X] - box.x + box.dx, now.middle[X] - box.x
    y0, y1 = was.middle[Y] - box.y + box.dy, now.middle[Y] - box.y
    if abs(x1 - x0) > SCREEN_PIXELS[X] / 2:  # It has wrapped round the screen.
        x0 = x1
    own, other = (box.half_width, box.half_height), (now.half_size[X], now.half_size[Y])
    return case_of(ranges, measure((x0, y0), (x1 - x0, y1 - y0), own, other))


@inlined
def _approach(start: float, end: float, reach: float, aside0: float, aside1: float) -> Point:
    """The least distance on the axis that closes faster, and the other's once the boxes overlap."""
    if start * end < 0:
        nearest = 0.0
    elif abs(start) < abs(end):
        nearest = start
    else:
        nearest = end
    share_of_tick = 1.0
    if start != end:
        share_of_tick = min(max((abs(start) - reach / 3) / abs(end - start), 0.0), 1.0)
    return nearest, aside0 + share_of_tick * (aside1 - aside0)


@inlined
def chance_within(distance: float, reach: float, spread: float) -> float:
    """The chance that a distance is under `reach`, if it is off by up to `spread` either way."""
    return max(min(distance + spread, reach) - max(distance - spread, -reach), 0.0) / (2 * spread)


@inlined
def contact(paths: Array, row: int, tick: int, box: MovingBox, spread: float) -> ContactChances:
    """The chances of a contact during `tick`. The box may be `spread` off, along its step."""
    now = paths[row, tick]
    spread_x, spread_y = now.spread[X], now.spread[Y]
    if box.dx != 0 or box.dy == 0:
        spread_x += spread
    if box.dy != 0 or box.dx == 0:
        spread_y += spread
    # Most objects are far above or below, which is quick to see.
    furthest = box.half_height + now.half_size[Y] + spread_y + GRAZE_PIXELS
    y0, y1 = paths[row, tick - 1].middle[Y] - box.y + box.dy, now.middle[Y] - box.y
    if min(y0, y1) > furthest or max(y0, y1) < -furthest:
        return ContactChances(0.0, 0.0, 0.0)
    dx, dy, reach_x, reach_y = meet(paths, row, tick, box)
    touch = chance_within(dx, reach_x + GRAZE_PIXELS, spread_x)
    if touch == 0:
        return ContactChances(0.0, 0.0, 0.0)
    touch *= chance_within(dy, reach_y + GRAZE_PIXELS, spread_y)
    overlap = chance_within(dx, reach_x - OVERLAP_PIXELS, spread_x)
    overlap *= chance_within(dy, reach_y - OVERLAP_PIXELS, spread_y)
    offset = dx / reach_x if box.half_width >= box.half_height else dy / reach_y
    return ContactChances(touch, overlap, offset)


@no_refcounts
def hop_contact(
    paths: Array, row: int, tick: int, box: MovingBox, spread: float
) -> tuple[float, float]:
    """The chances of a touch and of an overlap at the worse end of a hop; zeros for no hop.

    A hop is a step longer than the box. It may come all at once, at any moment of the tick.
    """
    x, y, dx, dy, half_width, half_height = box
    if abs(dy) * half_width > abs(dx) * half_height:
        if abs(dy) <= 2 * half_height:
            return 0.0, 0.0
        start = MovingBox(x, y - dy, dx, 0.0, half_width, half_height)
        end = MovingBox(x, y, dx, 0.0, half_width, half_height)
    else:
        if abs(dx) <= 2 * half_width:
            return 0.0, 0.0
        start = MovingBox(x - dx, y, 0.0, dy, half_width, half_height)
        end = MovingBox(x, y, 0.0, dy, half_width, half_height)
    before, after = contact(paths, row, tick, start, spread), contact(paths, row, tick, end, spread)
    return max(before.touch, after.touch), max(before.overlap, after.overlap)
