"""Objects as rows of an array, followed from tick to tick."""

import numpy as np

from oomdp.core.jit import Array, compiled, uncounted

# The columns. X and Y are the middle's. SERIAL outlasts a change of class, which KEY does not.
# VX and VY are means over the last NX and NY like steps. DX, DY is the last step, and PX, PY the
# one before. AGE and RESTED are in ticks. BX, BY is where it appeared, from the player's middle.
CLS, KEY, X, Y, W, H, SERIAL, VX, VY, NX, NY, DX, DY, PX, PY, AGE, RESTED, ORIGIN, BX, BY = range(
    20
)
COLUMNS = 20
# A key is the class's number times this, plus the object's id.
IDS = 1 << 24
# Origins: from elsewhere; on the player, as a spark or a score does; near him; and shot by him.
ELSEWHERE, ON_PLAYER, NEAR_PLAYER, SHOT = range(4)
LEAP_PIXELS = 40
_SWERVE_PIXELS, _MEAN_TICKS = 1.6, 12
_NEAR_PIXELS, _CLEAR_PIXELS, _SAME_PIXELS = 28, 6, 4


@uncounted
def short(dx: float, wrap: int) -> float:
    """`dx` by the shorter way round a screen that wraps."""
    return (dx + wrap / 2) % wrap - wrap / 2 if wrap else dx


@compiled
def follow(old: Array, seen: Array, player: Array, wrap: int, serial: int) -> Array:
    """The tracks of `seen`, whose rows are CLS to H. New ones are numbered from `serial`.

    `player` is his middle and size.
    """
    tracks, order = np.zeros((len(seen), COLUMNS)), np.argsort(old[:, KEY])
    keys = old[order, KEY]
    for i in range(len(seen)):
        track = tracks[i]
        for column in range(H + 1):
            track[column] = seen[i, column]
        at = np.searchsorted(keys, track[KEY])
        j = order[at] if at < len(keys) and keys[at] == track[KEY] else _same(old, track)
        if j >= 0 and _continues(old[j], track, wrap):
            _advance(old[j], track, wrap)
        else:
            track[SERIAL], track[BX], track[BY] = (
                serial + i,
                track[X] - player[0],
                track[Y] - player[1],
            )
        _judge_origin(track, player)
    return tracks


@uncounted
def _same(old: Array, track: Array) -> int:
    """The track of which this is a new pose that perception has given another class, or -1."""
    for j in range(len(old)):
        apart = abs(old[j, X] + old[j, VX] - track[X]) + abs(old[j, Y] + old[j, VY] - track[Y])
        unlike = abs(old[j, W] - track[W]) + abs(old[j, H] - track[H])
        if apart <= _SAME_PIXELS and unlike <= _SAME_PIXELS:
            return j
    return -1


@uncounted
def _continues(old: Array, track: Array, wrap: int) -> bool:
    """A shot that turns back is the next shot."""
    dx, dy = short(track[X] - old[X], wrap), track[Y] - old[Y]
    turned = old[ORIGIN] == SHOT and min(dx * old[VX], dy * old[VY]) < -(_SAME_PIXELS**2) / 2
    return max(abs(dx), abs(dy)) <= LEAP_PIXELS and not turned


@uncounted
def _advance(old: Array, track: Array, wrap: int) -> None:
    for column in range(SERIAL, COLUMNS):
        track[column] = old[column]
    for axis in range(2):
        step = short(track[X + axis] - old[X + axis], wrap * (1 - axis))
        # What changes size where it stands, as a wall that loses a brick, has not moved.
        if abs(step) <= abs(track[W + axis] - old[W + axis]) / 2 and old[VX + axis] == 0:
            step = 0.0
        swerved = abs(step - old[VX + axis]) > _SWERVE_PIXELS
        track[NX + axis] = 1 if swerved else min(old[NX + axis] + 1, _MEAN_TICKS)
        track[VX + axis] += (step - old[VX + axis]) / track[NX + axis]
        track[PX + axis], track[DX + axis] = old[DX + axis], step
    track[AGE] += 1
    track[RESTED] = 0 if track[DX] or track[DY] else old[RESTED] + 1
    if track[RESTED] > _MEAN_TICKS:
        track[VX] = track[VY] = 0


@uncounted
def _judge_origin(track: Array, player: Array) -> None:
    across = abs(track[X] - player[0]) - (track[W] + player[2]) / 2
    down = abs(track[Y] - player[1]) - (track[H] + player[3]) / 2
    gap = max(across, down)
    if track[AGE] == 0:
        in_line = gap <= _NEAR_PIXELS and min(across, down) <= _SAME_PIXELS
        track[ORIGIN] = ON_PLAYER if gap <= 1 else NEAR_PLAYER if in_line else ELSEWHERE
    elif track[ORIGIN] == ON_PLAYER or track[ORIGIN] == NEAR_PLAYER:
        axis = int(abs(track[DY]) > abs(track[DX]))
        away = track[DX + axis] * (track[X + axis] - player[axis]) > 0
        straight = abs(track[DX + axis]) >= max(3, 2 * abs(track[DY - axis]))
        in_line = abs(track[BY - axis]) <= player[3 - axis] / 2 + _SAME_PIXELS
        leaving = gap > 0 and away and straight
        if leaving and in_line and track[DX + axis] * track[BX + axis] >= 0:
            track[ORIGIN] = SHOT
            if track[AGE] > 2 or (track[AGE] == 2 and track[PX + axis] * track[DX + axis] <= 0):
                _release(track, player)
        elif track[ORIGIN] == NEAR_PLAYER or gap > _CLEAR_PIXELS:
            track[ORIGIN] = ELSEWHERE
    elif track[ORIGIN] == SHOT and gap <= 0 and track[AGE] <= 2:
        track[ORIGIN] = ON_PLAYER


@uncounted
def _release(track: Array, player: Array) -> None:
    """A shot that the player has been carrying begins when it leaves him."""
    track[AGE] = 0
    for axis in range(2):
        track[BX + axis], track[DX + axis] = track[X + axis] - player[axis], 0
