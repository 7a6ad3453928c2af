"""The laws of a player under gravity, run a tick at a time."""

from oomdp.core.jit import Array, inlined, uncounted
from oomdp.dynamics.platformer import depths as d
from oomdp.dynamics.platformer.world import (
    BEYOND,
    BOTTOMLESS,
    BRINGS,
    CARRIED,
    CLIMBING,
    CLIMBS,
    DOUBT,
    DOWNWARDS,
    DROP,
    EVERYWHERE,
    EXIT,
    FALLING,
    FLIES,
    FLYING,
    FROM,
    GAIN,
    GUESS,
    GUESSED_FLOOR,
    HELPLESS,
    HOLDER,
    KILLS,
    KIND,
    KNOWN_FLOOR,
    LANDS,
    LAST,
    LAW,
    LEAP_PIXELS,
    LENGTH,
    LETTING_GO,
    LOSS,
    LURED,
    MET,
    MODE,
    NEAR_PIXELS,
    NO_PLACE,
    OF,
    PAID,
    PHASE,
    POSTURE,
    REWARD,
    RISK,
    SLIP,
    STEERS,
    STILL,
    STOPPING,
    STRAY,
    SUPPORTED,
    SURE,
    TICKS,
    TO,
    WANT,
    WAY,
    WHERE,
    World,
    X,
    Y,
    cell_of,
    drift,
    floor_at,
    in_control,
    nearest,
    support,
    touchdown,
    under,
)
from oomdp.dynamics.simulator import HALF, cell

# Chances: the least that an object holds him, for him to land on it; of death by a drop that has
# not been tried; of a guess from afar; and that a catch fails, for each pixel short of the deepest.
_LEAST_SUPPORT, _UNTRIED_FALL, _FAR_GUESS, _SHALLOW_CATCH = 0.3, 0.1, 0.5, 5e-5
# What may upset a flight is guessed to be so dangerous: a catch that he does not count on, and a
# blow as he takes off.
_STRAY_CATCH_RISK, _BLOWN_JUMP_RISK = 0.01, 0.02
# An action runs on while the player descends, but no longer than the slowest fall off the screen.
_LONGEST_ACTION_TICKS = 1000


@uncounted
def act(w: World, b: Array, action: int, t: int) -> int:
    """Run a whole action from tick `t`. Returns its ticks."""
    ticks = 0
    while ticks < w.actions[action, TICKS] or (
        w.runs_on
        and ticks < _LONGEST_ACTION_TICKS
        and FLYING <= b[MODE] <= FALLING
        and b[WANT + 1] > 0
    ):
        step(w, b, action, ticks == 0, t + ticks)
        ticks += 1
        if b[EXIT] or b[MODE] == HELPLESS:
            break
    return ticks


@uncounted
def step(w: World, b: Array, action: int, first: bool, t: int) -> None:
    """Move `b` on from tick `t`, which is the `first` of its action or a later one."""
    was, now = min(t, w.paths.shape[1] - 1), min(t + 1, w.paths.shape[1] - 1)
    if first and in_control(b):
        _begin(w, b, action, was)
    if b[MODE] == HELPLESS:
        return
    x0, y0, grounded, law = b[X], b[Y], b[MODE] == SUPPORTED, int(b[LAW])
    dx, dy = _own_step(w, b, action, law)
    b[WANT], b[WANT + 1] = dx, dy
    if grounded:
        dx += drift(w, was, now, x0, y0)
    b[X], b[Y] = x0 + dx, y0 + dy
    if b[MODE] == CARRIED:
        _seat(w, b, nearest(w, b[HOLDER], now, x0, y0), now)
    elif b[MODE] != CLIMBING and dx:
        _block(w, b, was, now, x0, y0)
    if b[MODE] == CLIMBING or b[MODE] >= FLYING:
        _land(w, b, law, now, y0)
        if b[MODE] == SUPPORTED and law >= 0 and w.actions[action, TICKS] >= w.laws[law, LANDS] > 1:
            b[LAST] = b[WANT] * (w.laws[law, KIND] == FLIES)  # The stick is still held.
    if b[LAW] >= 0 and b[PHASE] >= w.laws[law, LENGTH]:
        b[LAW] = -1
    _bound(w, b)
    drawn = 0.0
    if w.pursuer >= 0:
        p = w.paths[w.pursuer]
        follows = min(max(x0 - p[was, 0] - b[LURED], -w.pursuit), w.pursuit)
        drawn = follows - (p[now, 0] - p[was, 0])
        b[LURED] += drawn
    if not b[EXIT]:
        _meet(w, b, int(w.actions[action, POSTURE]), was, now, x0, y0, grounded, drawn)


@inlined
def _begin(w: World, b: Array, action: int, t: int) -> None:
    """Start the action's primitive for this mode and place."""
    mode, law, least = int(b[MODE]), -1, NO_PLACE
    shift = 0.0
    for s in range(w.starts[3 * action + mode], w.starts[3 * action + mode + 1]):
        row, x, y, i = w.laws[s], b[X], b[Y] * (mode != CARRIED), 0
        if row[OF] >= 0 and mode != CARRIED:
            i = nearest(w, row[OF], t, x, y)
            x, y = (x - w.paths[i, t, 0], y - w.paths[i, t, 1]) if i >= 0 else (x, y)
        across = max(row[WHERE] - x, x - row[WHERE + 1], 0.0)
        down = max(row[WHERE + 2] - y, y - row[WHERE + 3], 0.0)
        inside = across <= 0.5 and down <= NEAR_PIXELS
        if row[EVERYWHERE]:
            apart = 1e3
        elif i < 0 or not (
            inside or (row[OF] == b[HOLDER] if mode == CARRIED else mode and across <= 3)
        ):
            continue
        elif row[KIND] == BRINGS:
            b[RISK] += inside * (1 - b[RISK]) * row[KILLS]
            b[GAIN] += inside * row[REWARD]
            continue
        else:  # That a climb ends somewhere holds just beyond there too, and not short of it.
            apart, way = across + down, w.actions[action, DOWNWARDS]
            if row[STILL] and way and down > 1 and mode == CLIMBING:
                apart = 0.0 if 0 < way * (y - row[WHERE + 2]) <= LEAP_PIXELS / 2 else apart + 100
        if apart < least:
            law, least, shift = s, apart, row[TO] - x if row[TO] < NO_PLACE else 0.0
    unknown = law < 0 or (mode != SUPPORTED and least > NEAR_PIXELS)
    b[DOUBT] += unknown
    b[LAW], b[PHASE] = law, 0
    if law < 0:
        b[MODE] = HELPLESS if mode == SUPPORTED else mode
        return
    kind, dx = w.laws[law, KIND], w.steps[law, 0, 0]
    b[SLIP] = 3 * (b[LAST] != 0) + (2 if kind == FLIES else dx != 0)
    b[SLIP] = LETTING_GO if kind == FLIES and mode != SUPPORTED else b[SLIP]
    b[WAY] = 1 if (b[LAST] or dx) >= 0 else -1
    if kind == FLIES:
        if floor_at(w, b[X], b[Y]) and not floor_at(w, b[X] + w.lag * b[LAST], b[Y]):
            b[GUESS] = max(b[GUESS], _FAR_GUESS)  # His last step may take him over the edge first.
        for e in range(3, 5 if b[LAST] and mode == SUPPORTED else 0):
            sinks = _sinks_at(w, t, b[X] + (e - 2) * b[WAY], b[Y])
            _risk(b, w.slips[STOPPING, e] * sinks, True)
        b[MODE], b[FROM] = FLYING, b[Y]
        b[SLIP] = -1 if unknown else b[SLIP]
    elif kind == CLIMBS and mode != CARRIED:
        b[MODE], b[X] = CLIMBING, b[X] + shift


@uncounted
def _sinks_at(w: World, t: int, x: float, y: float) -> float:
    """The chance that he would die by standing here."""
    chance = 0.0
    for i in range(len(w.kinds)):
        across, down = cell_of(w, i, t, t, x, y, x, y)
        if across >= 0 and w.present[i, t]:
            chance = max(chance, w.cells[w.kinds[i], d.ON_FOOT, across, down, d.SINKS])
    return chance * (1 - support(w, t, x, y)[0]) if chance else 0.0


@inlined
def _own_step(w: World, b: Array, action: int, law: int) -> tuple[float, float]:
    dx = dy = 0.0
    phase, last = int(b[PHASE]), b[LAST]
    if law >= 0:
        dx, dy, b[PHASE] = w.steps[law, phase, 0], w.steps[law, phase, 1], phase + 1
    b[LAST] = dx if b[MODE] == SUPPORTED else 0.0
    if law >= 0 and phase == 0 and b[MODE] != CLIMBING:
        dx += w.lag * (last - b[LAST])
    if b[MODE] == FLYING and phase:
        dx += w.actions[action, STEERS]
    return dx, w.falls if b[MODE] == FALLING else dy


@inlined
def _block(w: World, b: Array, was: int, now: int, x0: float, y0: float) -> None:
    """Stop him at a wall, or short of an object that blocks."""
    side, row = int(b[X] < x0), cell(b[Y] - 1)
    for column in range(cell(x0), cell(b[X]), 1 - 2 * side):
        if w.walls[side, column, row]:
            b[X] = x0 if column == cell(x0) else 4.0 * column + 2
    if cell(x0) == cell(b[X]) and w.walls[side, cell(x0), row]:
        b[X] = x0
    posture = d.ON_FOOT if b[MODE] == SUPPORTED else d.IN_AIR
    for i in range(len(w.kinds)):
        if w.present[i, now] and (w.paths[i, now, 0] - x0) * (b[X] - x0) > 0:
            across, down = cell_of(w, i, was, now, x0, y0, b[X], b[Y])
            blocks = across >= 0 and w.cells[w.kinds[i], posture, across, down, d.BLOCKS] > 0.5
            if blocks and not w.cells[w.kinds[i], posture, d.MIDDLE, down, d.NEW]:
                b[X] = x0


@inlined
def _land(w: World, b: Array, law: int, t: int, y0: float) -> None:
    """End a climb, flight or fall at the first floor on the way."""
    if b[MODE] == CLIMBING:
        sign = 1 if b[Y] > y0 else -1
        for y in range(round(y0) + 2 * sign, round(b[Y]) + 2 * sign if b[Y] != y0 else 0, sign):
            if b[Y] != y0 and floor_at(w, b[X], y) == KNOWN_FLOOR:
                b[Y], b[MODE], b[LAW] = y, SUPPORTED, -1
                break
        return
    flying = b[MODE] == FLYING
    ends = flying and b[PHASE] >= w.laws[law, LANDS]
    for y in range(round(y0) + 1, round(b[Y]) + 1 + NEAR_PIXELS * ends if b[Y] > y0 or ends else 0):
        through = abs(y - b[FROM]) <= NEAR_PIXELS and (
            not flying or w.laws[law, DROP] > NEAR_PIXELS
        )
        through = through and b[HOLDER] < 0
        chance, i = support(w, t, b[X], y)
        seated = False
        if chance > _LEAST_SUPPORT:
            found = w.cells[w.kinds[i], d.STANDING_ON, d.MIDDLE, d.MIDDLE]
            seat = w.paths[i, t, 1] + found[d.SEAT + 1]
            seated = abs(y - seat) <= 0.5 if found[d.KNOWN] else ends and y == round(b[Y])
        if (floor_at(w, b[X], y) or seated) and not through:
            _fell(w, b, y - b[FROM])
            in_time = flying and b[PHASE] >= w.laws[law, LANDS] - 1
            b[Y], b[MODE] = y, SUPPORTED
            b[LAW], b[PHASE] = (law, w.laws[law, LANDS]) if in_time else (-1, 0.0)
            return
    if b[Y] >= w.floors.shape[0]:
        _fell(w, b, BOTTOMLESS)
        b[MODE], b[LAW] = HELPLESS, -1
    elif ends:
        b[MODE], b[LAW] = FALLING, -1


@inlined
def _fell(w: World, b: Array, drop: float) -> None:
    if drop >= w.deadly:
        _risk(b, 1.0, True)
    elif drop > w.safe + NEAR_PIXELS:
        _risk(b, max((drop - w.safe) / (w.deadly - w.safe), _UNTRIED_FALL), False)
        b[DOUBT] += 1


@inlined
def _risk(b: Array, chance: float, known: bool) -> None:
    """After a guessed flight, which may go quite another way, no danger is known."""
    if known and b[SLIP] >= 0:
        b[RISK] += (1 - b[RISK]) * chance
    else:
        b[GUESS] = max(b[GUESS], chance if b[SLIP] >= 0 else min(chance, _FAR_GUESS))


@inlined
def _bound(w: World, b: Array) -> None:
    for side in range(4 if b[MODE] == CLIMBING else 2):
        axis, sign = side // 2, 1 - 2 * (side % 2)
        if sign * (b[X + axis] - w.limits[side]) > 0.5:
            if w.exits[side]:
                b[EXIT] = 1 + side
            elif not axis:
                b[BEYOND] = 1
                b[X] = sign * min(sign * b[X], sign * w.limits[side] + LEAP_PIXELS)


@inlined
def _seat(w: World, b: Array, i: int, t: int) -> None:
    if i >= 0:
        found = w.cells[w.kinds[i], d.IN_AIR, d.MIDDLE, d.MIDDLE]
        b[X] = w.paths[i, t, 0] + found[d.SEAT]
        b[Y] = w.paths[i, t, 1] + found[d.SEAT + 1] if found[d.CARRIES] else b[Y]


@uncounted
def _catch(
    w: World, b: Array, i: int, was: int, now: int, x0: float, y0: float, across: int, down: int
) -> bool:
    """Whether he can count on object `i` to catch him in this cell.

    It may be as far from its forecast place as its error. His risk is added to.
    """
    cells, error = w.cells[w.kinds[i], d.IN_AIR], w.errors[i]
    least = most = cells[across, down, d.HOLDS]
    known = cells[across, down, d.KNOWN] > 0
    # What hangs still will be there for the deeper touch that is known to catch him.
    if not most or not (known or w.moving[i] or not cells[d.MIDDLE, down, d.KNOWN]):
        return False
    for dx in (error, -error):
        at, by = cell_of(w, i, was, now, x0 + dx, y0 + error / 2, b[X] + dx, b[Y] + error / 2)
        least = min(least, cells[at, by, d.HOLDS] * (at >= 0))
    # A catch that is foreseen for the end of a flight may come too late.
    ending = b[LAW] >= 0 and b[PHASE] >= w.laws[int(b[LAW]), LANDS] - 1
    if least <= 0.5 or (ending and error):
        b[STRAY] = max(b[STRAY], most)
        return False
    _risk(b, (1 - least) / (1 + known), known)
    _risk(b, _SHALLOW_CATCH * (abs(across - d.MIDDLE) + abs(down - d.MIDDLE)), True)
    return True


@inlined
def _meet(
    w: World,
    b: Array,
    posture: int,
    was: int,
    now: int,
    x0: float,
    y0: float,
    grounded: bool,
    drawn: float,
) -> None:
    """Add up what his touches do, over his possible slips. Then he may fall or be caught.

    The pursuer has been `drawn` so far from its path in this tick.
    """
    x, y, standing = b[X], b[Y], b[MODE] == SUPPORTED
    posture = posture * grounded if standing else d.IN_AIR
    if standing and not grounded:
        x0, y0, was, drawn = touchdown(x0, x), y, now, 0.0
    near = 0
    for i in range(len(w.kinds)):
        reach = w.paths[i, now, HALF] + w.width / 2 + 2 * NEAR_PIXELS + abs(x - x0)
        reach += min(abs(w.paths[i, now, 0] - w.paths[i, was, 0]), LEAP_PIXELS)
        if w.present[i, now] and abs(w.paths[i, now, 0] + b[LURED] * (i == w.pursuer) - x) <= reach:
            near |= int(abs(w.paths[i, now, 1] - y) < w.paths[i, now, HALF + 1] + 2 * w.height) << i
    known_risk, guessed_risk, falls, catcher = 0.0, 0.0, False, -1
    for e in range(5 if near or standing else 0):
        p, shift, usual = w.slips[max(int(b[SLIP]), 0), e], (e - 2) * b[WAY], e == 2
        kills = sinks = drops = cost = 0.0
        known = True
        for i in range(len(w.kinds) if p and near else 0):
            if not near >> i & 1 or int(b[PAID]) >> i & 1:
                continue
            off = shift - b[LURED] * (i == w.pursuer)
            start = x0 + off + drawn * (i == w.pursuer)
            across, down = cell_of(w, i, was, now, start, y0, x + off, y)
            if across < 0:
                continue
            found, sure = w.cells[w.kinds[i], posture, across, down], w.present[i, now] == SURE
            untried = w.cells[w.kinds[i], posture, d.MIDDLE, down, d.NEW]
            known &= (found[d.KNOWN] > 0 and not untried) or not (found[d.KILLS] or found[d.SINKS])
            kills, sinks = max(kills, found[d.KILLS]), max(sinks, found[d.SINKS])
            if found[d.DROPS] > drops:
                drops, cost = found[d.DROPS], found[d.DROP_COST]
            b[LOSS] -= p * found[d.COSTS]
            if usual and sure:
                b[DOUBT] += not found[d.KNOWN]
                b[MET] = int(b[MET]) | int(found[d.NEW] and w.classes[i] != b[HOLDER]) << i
                if found[d.PAYS]:
                    b[GAIN], b[PAID] = b[GAIN] + found[d.PAYS], int(b[PAID]) | 1 << i
                if b[MODE] == FLYING and b[PHASE] <= 1 and found[d.COSTS]:
                    _risk(b, _BLOWN_JUMP_RISK, False)
                flying = b[MODE] >= FLYING and w.classes[i] != b[HOLDER]
                if flying and _catch(w, b, i, was, now, x0, y0, across, down):
                    catcher = i
        floor = floor_at(w, x + shift, y) if standing and p else KNOWN_FLOOR
        if standing and (not floor or sinks or drops):
            held, i = support(w, now, x + shift, y)
            if i >= 0:
                across = under(w, i, now, x + shift, y)
                firm = w.cells[w.kinds[i], d.STANDING_ON, across, d.MIDDLE, d.KNOWN] > 0
                known, b[DOUBT] = known and firm, b[DOUBT] + (usual and not firm)
            falls |= usual and (held < _LEAST_SUPPORT if not floor else drops * (1 - held) > 0.5)
            b[LOSS] -= p * drops * (1 - held) * cost
            unheld = 0.0 if floor or (usual and falls) else 1.0 if i >= 0 else 0.5
            kills = max(kills, max(sinks, unheld) * (1 - held))
        b[DOUBT] += usual and floor == GUESSED_FLOOR
        known_risk, guessed_risk = (
            known_risk + p * kills * known,
            guessed_risk + p * kills * (not known),
        )
    _risk(b, known_risk, True)
    _risk(b, guessed_risk, False)
    if falls:
        b[MODE], b[LAW], b[FROM], b[LAST], b[WANT + 1] = FALLING, -1, y, 0, w.falls
    elif catcher >= 0:
        carries = w.cells[w.kinds[catcher], d.IN_AIR, 0, 0, d.CARRIES]
        b[MODE], b[LAW], b[HOLDER] = CARRIED if carries else CLIMBING, -1, w.classes[catcher]
        _seat(w, b, catcher, now)
    if b[MODE] == SUPPORTED:
        b[HOLDER] = -1
        _risk(b, _STRAY_CATCH_RISK * b[STRAY], False)
    if b[MODE] <= CARRIED:
        b[STRAY] = 0
    if b[MODE] <= CARRIED and b[LAW] < 0:
        b[SLIP] = 0
