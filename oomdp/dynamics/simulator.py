"""The laws and rules, run a tick at a time. Predictions and the search both go through these."""

import numpy as np

from oomdp.core.jit import Array, compiled, uncounted
from oomdp.dynamics import tables as t
from oomdp.dynamics.rulebook import CELL_PIXELS, CELLS
from oomdp.dynamics.terms import GEOMETRIES, GRAZE_PIXELS, OVERLAP_PIXELS, approach, pred, within
from oomdp.dynamics.tracks import AGE, CLS, VX, W, X

# The player's state: his middle, last step, the last action's lag, the step that he glides on
# with, and 1 if he faces right.
AT, STEP, OWED, GLIDING, FACING = 0, 2, 4, 6, 8
BODY = 9
# Columns of a path: the middle, the half size and the spread, each for x and then y.
MIDDLE, HALF, BLUR = 0, 2, 4
SPREAD_TICKS = 6
_LEAST_SPREAD_PIXELS = 0.75
_SCREEN_PIXELS = 160, 250


@uncounted
def cell(pixel: float) -> int:
    return min(max(int(pixel / CELL_PIXELS), 0), CELLS - 1)


@uncounted
def steer(body: Array, moves: Array, move: int, walls: Array, limits: Array) -> None:
    """Move the player's `body` on by a tick. Pushed only at a wall, he does as if left alone."""
    column, row = cell(body[AT]), cell(body[AT + 1])
    pushes = stops = 0
    for axis in range(2):
        push = moves[move, t.PUSH + axis]
        pushes += int(push != 0)
        stops += int(push != 0 and walls[2 * axis + int(push < 0), column, row])
    law = move * int(stops == 0 or stops < pushes)
    glides = stops == pushes and (body[GLIDING] != 0 or body[GLIDING + 1] != 0)
    for axis in range(2):
        step = moves[law, t.PUSH + axis] + moves[law, t.KEEP + axis] * body[STEP + axis]
        step += body[OWED + axis]
        if glides:
            step = body[GLIDING + axis]
        else:
            body[GLIDING + axis] = moves[law, t.GLIDE + axis]
        if walls[2 * axis + int(step < 0), column, row]:
            step = 0.0
        at = min(max(body[AT + axis] + step, limits[2 * axis + 1]), limits[2 * axis])
        body[STEP + axis], body[AT + axis] = at - body[AT + axis], at
        body[OWED + axis] = body[OWED + axis] if glides else moves[law, t.LAG + axis]
    if moves[move, t.PUSH]:
        body[FACING] = moves[move, t.PUSH] > 0


@uncounted
def course(path: Array, track: Array, law: Array, player: Array, wrap: int) -> None:
    """Fill `path`, (ticks + 1, 6), with where one object will be under a row of `motions`."""
    for axis in range(2):
        at = track[X + axis]
        velocity = track[VX + axis] if track[AGE] or track[VX + axis] else law[t.LAUNCH + axis]
        high, low = law[t.BOUNCE + 2 * axis], law[t.BOUNCE + 2 * axis + 1]
        # What is past its wall already has got through, as a ball past a bat.
        high, low = high if at <= high + 2 else t.NO_BOUNCE, low if at >= low - 2 else -t.NO_BOUNCE
        for tick in range(len(path)):
            path[tick, MIDDLE + axis], path[tick, HALF + axis] = at, track[W + axis] / 2
            blur = 1.5 * law[t.SPREAD + axis] * (tick / SPREAD_TICKS) ** 0.8
            path[tick, BLUR + axis] = _LEAST_SPREAD_PIXELS + blur
            velocity += (1 - law[t.RETAIN + axis]) * (law[t.LAUNCH + axis] - velocity)
            speed = law[t.PURSUE + axis]
            if speed:
                velocity = min(max(player[axis] - at, -speed), speed)
            at += velocity
            if (at > high and velocity > 0) or (at < low and velocity < 0):
                at, velocity = 2 * (high if velocity > 0 else low) - at, -velocity
            if wrap and not axis:
                at %= wrap


@compiled
def forecast(tracks: Array, motions: Array, player: Array, wrap: int, ticks: int) -> Array:
    """(tracks, ticks + 1, 6): every object's path. It is the same whatever the player does."""
    paths = np.empty((len(tracks), ticks + 1, 6))
    for i in range(len(tracks)):
        course(paths[i], tracks[i], motions[int(tracks[i, CLS])], player, wrap)
    return paths


@uncounted
def rule_for(rules: Array, trigger: int, cls: float, bits: int) -> int:
    """The first row of `rules` that fits, or -1."""
    for r in range(len(rules)):
        same = rules[r, t.TRIGGER] == trigger and rules[r, t.CLASS] == cls
        if same and not (bits ^ int(rules[r, t.BITS])) & int(rules[r, t.MASK]):
            return r
    return -1


@compiled
def effects(tracks: Array, rules: Array, doubts: Array) -> Array:
    """(trigger, tracks, geometry, effect): what a touch or a shot would bring about.

    For a class in doubt, its own rules are mixed with those of the untried.
    """
    found = np.zeros((2, len(tracks), GEOMETRIES, t.EFFECTS))
    for trigger in range(2):
        for i in range(len(tracks)):
            doubt = doubts[trigger, int(tracks[i, CLS])]
            for shape in range(GEOMETRIES):
                bits = pred(tracks[i], shape)
                own = rule_for(rules, trigger, tracks[i, CLS], bits)
                pooled = rule_for(rules, trigger, -1.0, bits) if doubt else -1
                share = doubt**2 if own < 0 else 0.0
                for e in range(t.DOUBT if max(own, pooled) >= 0 else 0):
                    found[trigger, i, shape, e] = (
                        rules[own, e] if own >= 0 else share * rules[pooled, e]
                    )
                found[trigger, i, shape, t.DOUBT] = doubt
    return found


@compiled
def fates(tracks: Array, paths: Array, rules: Array) -> Array:
    """(tracks, 2): the row of `rules` for each object's leaving, or -1, and the tick of that."""
    found = np.full((len(tracks), 2), -1)
    for r in range(len(rules)):
        side = int(rules[r, t.SIDE])
        sign = 1 - 2 * (side % 2)
        for i in range(len(tracks) if rules[r, t.TRIGGER] == t.LEAVES else 0):
            for tick in range(1, paths.shape[1] if tracks[i, CLS] == rules[r, t.CLASS] else 0):
                was, now = paths[i, tick - 1, side // 2], paths[i, tick, side // 2]
                if sign * was <= sign * rules[r, t.AT] < sign * now and found[i, 0] < 0:
                    found[i, 0], found[i, 1] = r, tick
    return found


@uncounted
def meet(
    paths: Array, i: int, tick: int, box: tuple[float, float, float, float, float, float]
) -> tuple[float, float, float, float]:
    """How object `i` lies from a box as they meet in `tick`, and how far apart they would touch.

    `box` is its middle at the end of the tick, its step, and its half size.
    """
    x, y, dx, dy, half_w, half_h = box
    rx, ry = half_w + paths[i, tick, HALF], half_h + paths[i, tick, HALF + 1]
    x0, x1 = paths[i, tick - 1, MIDDLE] - x + dx, paths[i, tick, MIDDLE] - x
    if abs(x1 - x0) > _SCREEN_PIXELS[0] / 2:  # it has wrapped
        x0 = x1
    y0, y1 = paths[i, tick - 1, MIDDLE + 1] - y + dy, paths[i, tick, MIDDLE + 1] - y
    across, down = approach(x0, y0, x1, y1, rx, ry)
    return across, down, rx, ry


@uncounted
def touch(
    paths: Array, i: int, tick: int, body: Array, size: tuple[float, float], spread: float
) -> tuple[float, float, float]:
    """The chances that the player touches object `i` in `tick`, and that he overlaps it; and its
    offset along his longer side, from -1 to 1. `size` is half his own, and `spread` is how far
    off his place may be.
    """
    x, y, dx, dy = body[AT], body[AT + 1], body[STEP], body[STEP + 1]
    blur_y = paths[i, tick, BLUR + 1] + spread * (dy != 0 or dx == 0)
    reach = size[1] + paths[i, tick, HALF + 1] + blur_y + GRAZE_PIXELS
    was, now = paths[i, tick - 1, MIDDLE + 1] - y + dy, paths[i, tick, MIDDLE + 1] - y
    if min(was, now) > reach or max(was, now) < -reach:
        return 0.0, 0.0, 0.0
    across, down, rx, ry = meet(paths, i, tick, (x, y, dx, dy, size[0], size[1]))
    blur_x = paths[i, tick, BLUR] + spread * (dx != 0 or dy == 0)
    near = within(across, rx + GRAZE_PIXELS, blur_x)
    if near == 0:
        return 0.0, 0.0, 0.0
    near *= within(down, ry + GRAZE_PIXELS, blur_y)
    deep = within(across, rx - OVERLAP_PIXELS, blur_x) * within(down, ry - OVERLAP_PIXELS, blur_y)
    return near, deep, across / rx if size[0] >= size[1] else down / ry


@uncounted
def hop_touch(
    paths: Array, i: int, tick: int, body: Array, size: tuple[float, float], spread: float
) -> tuple[float, float]:
    """The first two of `touch`, at the worse end of a hop; zeros if his step was no hop.

    A step longer than he is may have come at any moment of the tick, all at once.
    """
    axis = int(abs(body[STEP + 1]) * size[0] > abs(body[STEP]) * size[1])
    step, near, deep = body[STEP + axis], 0.0, 0.0
    if abs(step) > 2 * size[axis]:
        at = body[AT + axis]
        for end in (at - step, at):
            body[AT + axis], body[STEP + axis] = end, 0.0
            chances = touch(paths, i, tick, body, size, spread)
            near, deep = max(near, chances[0]), max(deep, chances[1])
        body[STEP + axis] = step
    return near, deep


@uncounted
def fly(
    shot: Array, x: float, y: float, start: int, paths: Array, open_: Array, hits: Array
) -> int:
    """Send a shot from a player at (x, y). Returns the tick at which it would leave the screen.

    `shot` is a row of `shots`, and shows at tick `start`. Each row of `hits` gets the chance and
    tick of its reaching that object, if the object is `open_` to it.
    """
    x, y, vx, vy = (
        x + shot[t.OFFSET],
        y + shot[t.OFFSET + 1],
        shot[t.VELOCITY],
        shot[t.VELOCITY + 1],
    )
    axis = int(abs(vy) > abs(vx))
    at, speed = (y, vy) if axis else (x, vx)
    speed = speed if speed else 1.0
    end = start + max(int(((_SCREEN_PIXELS[axis] if speed > 0 else 0) - at) / speed), 0) + 1
    last = min(end, paths.shape[1] - 1)
    for i in range(len(paths)):
        hits[i, 0] = 0
        if not open_[i] or start > last:
            continue
        # Two rounds settle when the shot comes level with it.
        tick = start
        for _ in range(2):
            tick = min(
                max(start + round((paths[i, tick, MIDDLE + axis] - at) / speed), start), last
            )
        for k in range(max(tick - 1, start, 1), min(tick + 1, last) + 1):
            flown = k - start
            box = x + flown * vx, y + flown * vy, vx, vy, shot[t.SIZE] / 2, shot[t.SIZE + 1] / 2
            across, down, rx, ry = meet(paths, i, k, box)
            along, aside = (down, across) if axis else (across, down)
            if abs(along) < (ry if axis else rx) + GRAZE_PIXELS:
                hits[i, 0] = within(aside, rx if axis else ry, paths[i, k, BLUR + 1 - axis] + 1)
                hits[i, 1] = k
                break
    return end
