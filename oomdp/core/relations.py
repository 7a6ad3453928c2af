"""Relations between two boxes: `on`, and `touch` in eight directions."""

from oomdp.core.state import Obj

_BY_SIDE = {
    (0, 0): "on",
    (0, -1): "touch_N",
    (1, -1): "touch_NE",
    (1, 0): "touch_E",
    (1, 1): "touch_SE",
    (0, 1): "touch_S",
    (-1, 1): "touch_SW",
    (-1, 0): "touch_W",
    (-1, -1): "touch_NW",
}
RELATIONS = tuple(_BY_SIDE.values())


def relation(a: Obj, b: Obj, reach: int = 1) -> str | None:
    """How `b` lies from `a`: "on" if they overlap, "touch_E" if it adjoins to the east, ...

    At most one relation holds. Boxes touch when the gap between them is less than `reach`.
    """
    across = _side(a.x, a.w, b.x, b.w, reach)
    if across is None:
        return None
    down = _side(a.y, a.h, b.y, b.h, reach)
    return None if down is None else _BY_SIDE[across, down]


def _side(a: int, a_size: int, b: int, b_size: int, reach: int) -> int | None:
    """On one axis: 0 if the intervals overlap, ±1 if `b` touches that side of `a`, else None."""
    if (gap := b - a - a_size) >= 0:
        return 1 if gap < reach else None
    if (gap := a - b - b_size) >= 0:
        return -1 if gap < reach else None
    return 0
