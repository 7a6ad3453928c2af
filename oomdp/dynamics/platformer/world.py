"""A player under gravity and his world, as arrays. A place is that of his feet."""

from typing import NamedTuple

from oomdp.core.jit import Array, inlined, uncounted
from oomdp.dynamics.platformer import depths as d
from oomdp.dynamics.simulator import BLUR, HALF

# The player's state. LAW is the row of the primitive under way, or -1, and PHASE its next step.
# FROM is the row that he took off from, HOLDER the class that carries him, and LAST his own last
# step across. SLIP is his row of `slips`, which lie along WAY. STRAY is the chance that this flight
# has been caught, though he does not count on that.
X, Y, MODE, LAW, PHASE, FROM, HOLDER, LAST, SLIP, WAY, STRAY = range(11)
# What has befallen him since these were zeroed: the known chance of death, and a guessed one; what
# he has lost and gained; the ticks that are not known; a bit for each object that has paid, and for
# each new one touched; 1 + the side that he has left by; and whether he has gone beyond his range.
# LURED is how far his moves have drawn the world's `pursuer` from its path.
RISK, GUESS, LOSS, GAIN, DOUBT, PAID, MET, EXIT, BEYOND, LURED = range(11, 21)
# Of the last tick: the step that he would have made with nothing in the way.
WANT, BODY = 21, 23
SUPPORTED, CLIMBING, CARRIED, FLYING, FALLING, HELPLESS = range(6)
# Columns of `laws`. WHERE has four, and DROP is how far below its start a flight ends.
OF, KIND, LENGTH, LANDS, DROP, TO, KILLS, REWARD, EVERYWHERE, STILL, WHERE = range(11)
WALKS, FLIES, CLIMBS, BRINGS = range(4)
# Columns of `actions`. STEERS is its step in the air, and VERTICAL is 1 if it presses up or
# down, and 2 if nothing else. DOWNWARDS is 1 for down, and -1 for up.
TICKS, POSTURE, STEERS, VERTICAL, DOWNWARDS = range(5)
ABSENT, MAYBE, SURE = range(3)
NO_FLOOR, GUESSED_FLOOR, KNOWN_FLOOR = range(3)
MAX_OBJECTS, NO_PLACE, BOTTOMLESS = 48, 1e6, 999.0
# Places this near are the same, and an object that moves further in a tick has wrapped.
NEAR_PIXELS, LEAP_PIXELS = 2, 24
# Rows of `slips`: for no step, in motion; for a flight from what he holds; and their number.
STOPPING, LETTING_GO, SLIP_CASES = 3, 6, 7


class World(NamedTuple):
    """A forecast and the laws, as arrays.

    By object: its `paths` as in the simulator, whether it is `present` at each tick, its row of
    `cells`, its class, whether it is `moving`, and its path's `errors` in pixels.

    `floors` is by row and column, and `drifts` has
    rows of y, two columns and a step. An action's `laws` in a mode begin at `starts[3 * action +
    mode]`. `limits` is his range by side, and `exits` the sides that he may leave by.
    The object `pursuer`, unless that is -1, follows him across at the speed of its `pursuit`.
    """

    paths: Array
    present: Array
    kinds: Array
    classes: Array
    moving: Array
    errors: Array
    cells: Array
    floors: Array
    drifts: Array
    walls: Array
    laws: Array
    steps: Array
    starts: Array
    actions: Array
    slips: Array
    limits: Array
    exits: Array
    width: float
    height: float
    falls: float
    safe: float
    deadly: float
    lag: float
    runs_on: bool
    has_terrain: bool
    pursuer: int = -1
    pursuit: float = 0.0


@inlined
def in_control(b: Array) -> bool:
    return bool(b[LAW] < 0 and b[MODE] <= CARRIED)


@inlined
def floor_at(w: World, x: float, y: float) -> int:
    row, column = round(y), min(max(round(x), 0), w.floors.shape[1] - 1)
    return int(w.floors[row, column]) if 0 <= row < w.floors.shape[0] else NO_FLOOR


@inlined
def cell_of(
    w: World, i: int, was: int, now: int, x0: float, y0: float, x: float, y: float
) -> tuple[int, int]:
    """The cell of a touch of object `i` as he goes from (x0, y0) to (x, y); -1 across for none."""
    p = w.paths
    if not w.present[i, was] or abs(p[i, now, 0] - p[i, was, 0]) > LEAP_PIXELS:
        was = now
    rx, ry = p[i, now, HALF] + w.width / 2, p[i, now, HALF + 1] + w.height / 2
    a, b, blur = x0 - p[i, was, 0], x - p[i, now, 0], p[i, now, BLUR]
    across = d.cell_along(max(a, b) + blur + rx, rx + blur - min(a, b), 2 * rx)
    a, b = y0 - w.height / 2 - p[i, was, 1], y - w.height / 2 - p[i, now, 1]
    blur = p[i, now, BLUR + 1]
    down = d.cell_along(max(a, b) + blur + ry, ry + blur - min(a, b), 2 * ry)
    return across if down >= 0 else -1, down


@inlined
def touchdown(x0: float, x: float) -> float:
    """Where he lands within a tick. What he has flown over until then is not under his feet."""
    return (x0 + x) / 2


@inlined
def under(w: World, i: int, t: int, x: float, y: float) -> int:
    """The cell across of object `i`, if his feet are on or in it; else -1."""
    p = w.paths
    if not w.present[i, t] or abs(y - p[i, t, 1]) > p[i, t, HALF + 1] + 1:
        return -1
    apart, reach = x - p[i, t, 0], p[i, t, HALF] + w.width / 2
    return d.cell_along(apart + reach, reach - apart, 2 * reach)


@inlined
def support(w: World, t: int, x: float, y: float) -> tuple[float, int]:
    """The chance that an object holds his feet here, and its row. None as tall as he is does."""
    best, row = 0.0, -1
    for i in range(len(w.kinds)):
        across = under(w, i, t, x, y)
        if across >= 0 and w.present[i, t] == SURE and w.paths[i, t, HALF + 1] < w.height / 2:
            chance = w.cells[w.kinds[i], d.STANDING_ON, across, d.MIDDLE, d.HOLDS]
            if chance > best:
                best, row = chance, i
    return best, row


@uncounted
def is_held(w: World, t: int, x: float, y: float) -> bool:
    return floor_at(w, x, y) > 0 or support(w, t, x, y)[1] >= 0


@inlined
def nearest(w: World, cls: float, t: int, x: float, y: float) -> int:
    least, row = NO_PLACE, -1
    for i in range(len(w.kinds)):
        apart = abs(w.paths[i, t, 0] - x) + abs(w.paths[i, t, 1] - y)
        if w.classes[i] == cls and w.present[i, t] and apart < least:
            least, row = apart, i
    return row


@uncounted
def place(w: World, b: Array, t: int) -> tuple[int, float, float]:
    """The class that his primitives go by, or -1 for the layout; and his place from it.

    What carries him has got to where he is. With no terrain to go by, an object stands in for it.
    """
    if b[MODE] == CARRIED:
        return int(b[HOLDER]), b[X], 0.0
    least, row = w.width, -1
    for i in range(0 if w.has_terrain else len(w.kinds)):
        p = w.paths[i, t]
        apart = abs(b[X] - p[0]) - p[HALF + 1] / 100  # of two as near, the taller
        level = abs(b[Y] - w.height / 2 - p[1]) <= p[HALF + 1] + w.height + NEAR_PIXELS
        if w.present[i, t] and not w.moving[i] and level and apart < least:
            least, row = apart, i
    if row < 0:
        return -1, b[X], b[Y]
    return int(w.classes[row]), b[X] - w.paths[row, t, 0], b[Y] - w.paths[row, t, 1]


@inlined
def drift(w: World, was: int, now: int, x: float, y: float) -> float:
    """How far the floor or the object under his feet takes him."""
    if not floor_at(w, x, y):
        i = support(w, was, x, y)[1]
        dx = w.paths[i, now, 0] - w.paths[i, was, 0] if i >= 0 else 0.0
        return float(dx) if abs(dx) < LEAP_PIXELS else 0.0
    for k in range(len(w.drifts)):
        if abs(w.drifts[k, 0] - y) <= NEAR_PIXELS and w.drifts[k, 1] <= x <= w.drifts[k, 2]:
            return float(w.drifts[k, 3])
    return 0.0
