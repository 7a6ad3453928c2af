"""Relations between two boxes, as ranges over their offset, gap and relative velocity.

The built-in relations and a user's own are the same kind of data, which compiled code can read.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from math import inf
from numbers import Real

from oomdp.core.errors import InputError
from oomdp.core.state import Obj

Pair = tuple[float, float]
Measures = tuple[float, float, float, float, float, float, float, float, float]
MEASURES = "dx", "dy", "gap_x", "gap_y", "gap", "vx", "vy", "offset", "feet"
"""The names of what `measure` returns, in order."""
# The default agent tabulates a contact's effects for every combination of the relations.
MAX_RELATIONS = 8
ANY = -inf, inf
STILL = 0.0, 0.0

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
"""The names of `on` and the touches, of which at most one holds between two boxes."""
OFFSET_TERMS = {f"offset > {n}/3" if n else "offset > 0": n / 3 for n in range(-2, 3)}

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,31}")
# Printed rules, rules files and goals give these words meanings of their own.
_RESERVED = (
    *("not", "and", "or", "touch", "motionless", "rising", "falling", "airborne"),
    *("leaves", "lands_on", "stands_on", "bumps", "passes"),
    *("hits", "meets", "nears", "deflected"),
    *("x", "dx", "dy", "across", "vx", "vy", "count", "pose", "colour", "terrain", "been"),
)


@dataclass(frozen=True)
class BoxRelation:
    """A relation that holds while each measure of two boxes is in its range, with both ends.

    Distances are in pixels or cells, from the player to the other object, and y grows downwards.

    Attributes:
        dx, dy: The offset of the object's middle from the player's.
        gap_x, gap_y: The space between the boxes along one axis. It is negative if they overlap.
        gap: The larger of those two.
        vx, vy: The object's velocity less the player's, in a tick.
        offset: The offset along the player's longer side, scaled so that they just touch at ±1.
        feet: The space between the player's bottom edge and the object's rows.
    """

    name: str
    dx: Pair = ANY
    dy: Pair = ANY
    gap_x: Pair = ANY
    gap_y: Pair = ANY
    gap: Pair = ANY
    vx: Pair = ANY
    vy: Pair = ANY
    offset: Pair = ANY
    feet: Pair = ANY

    def __post_init__(self) -> None:
        for key in MEASURES:
            object.__setattr__(self, key, _range(f"{self.name}.{key}", getattr(self, key)))
        if not self._limited:
            raise InputError(f"{self.name}: has no range; give one, such as dx = [-8, 8]")

    def __str__(self) -> str:
        ranges = (f"{MEASURES[i]} = [{low:.10g}, {high:.10g}]" for i, low, high in self._limited)
        return f"{self.name} = {{ {', '.join(ranges)} }}"

    @property
    def ranges(self) -> tuple[Pair, ...]:
        """The range of each of the `MEASURES`."""
        return tuple(getattr(self, key) for key in MEASURES)

    def fits(self, measures: Measures) -> bool:
        return all(low <= measures[i] <= high for i, low, high in self._limited)

    def holds(self, player: Obj, other: Obj, velocity: Pair = STILL) -> bool:
        """Whether it holds with an object whose `velocity` is this much more than the player's."""
        return self.fits(measures_of(player, other, velocity))

    @cached_property
    def _limited(self) -> list[tuple[int, float, float]]:
        return [(i, *limits) for i, limits in enumerate(self.ranges) if limits != ANY]


def _range(where: str, given: object) -> Pair:
    ends = list(given) if isinstance(given, tuple | list) else []
    are_numbers = all(isinstance(end, Real) and not isinstance(end, bool) for end in ends)
    if len(ends) != 2 or not are_numbers or not all(abs(e) < 1e9 or abs(e) == inf for e in ends):
        raise InputError(f"{where}: is no range; write two numbers, such as [-8, 8] or [0, inf]")
    low, high = map(float, ends)
    if low > high or low == inf or high == -inf:
        raise InputError(f"{where}: [{low:g}, {high:g}] is empty; put the lesser number first")
    return low, high


def measure(offset: Pair, velocity: Pair, own_half: Pair, other_half: Pair) -> Measures:
    """The `MEASURES` of an object at this offset and relative velocity, given the half sizes.

    The default agent compiles this function, so it must keep to arithmetic.
    """
    (dx, dy), (vx, vy) = offset, velocity
    reach_x, reach_y = own_half[0] + other_half[0], own_half[1] + other_half[1]
    gap_x, gap_y = abs(dx) - reach_x, abs(dy) - reach_y
    along, reach = (dx, reach_x) if own_half[0] >= own_half[1] else (dy, reach_y)
    share = along / reach if reach else 0.0
    feet = abs(dy - own_half[1]) - other_half[1]
    return dx, dy, gap_x, gap_y, max(gap_x, gap_y), vx, vy, share, feet


def measures_of(a: Obj, b: Obj, velocity: Pair = STILL) -> Measures:
    """The `MEASURES` of `b` from `a`."""
    offset = b.x - a.x + (b.w - a.w) / 2, b.y - a.y + (b.h - a.h) / 2
    return measure(offset, velocity, (a.w / 2, a.h / 2), (b.w / 2, b.h / 2))


@cache
def built_in(reach: int) -> dict[str, BoxRelation]:
    """By name, the relations that every domain has. Boxes touch if their gap is under `reach`."""
    deep = -inf, -1
    # The middles of two boxes differ by a multiple of a half.
    offsets = {-1: (-inf, -0.5), 0: ANY, 1: (0, inf)}
    gaps = {-1: (0, reach - 1), 0: deep, 1: (0, reach - 1)}
    overlapping = BoxRelation("overlapping", gap=deep)
    relations = [
        *(
            BoxRelation(name, dx=offsets[x], dy=offsets[y], gap_x=gaps[x], gap_y=gaps[y])
            for (x, y), name in _BY_SIDE.items()
        ),
        overlapping,
        *(replace(overlapping, name=n, offset=(at, inf)) for n, at in OFFSET_TERMS.items()),
        BoxRelation("underfoot", gap_x=(-inf, 0), feet=(-inf, 1)),
    ]
    return {each.name: each for each in relations}


def check_name(name: object) -> None:
    """Raise InputError unless a user's relation or predicate may have this name."""
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        fix = "use up to 32 letters, digits and underscores, starting with a letter"
        raise InputError(f"{name!r:.40} cannot name a relation; {fix}")
    if name.lower() in (*_RESERVED, *map(str.lower, built_in(1))):
        raise InputError(f"{name!r} is a built-in name; choose another for your own relation")


def check_relations(relations: Sequence[BoxRelation]) -> None:
    """Raise InputError unless one domain may define all these relations."""
    if len(relations) > MAX_RELATIONS:
        raise InputError(f"there are {len(relations)} relations; keep at most {MAX_RELATIONS}")
    seen = set()
    for each in relations:
        if not isinstance(each, BoxRelation):
            raise InputError(f"{each!r:.60} is no BoxRelation; a function goes in a Predicate")
        check_name(each.name)
        if each.name.lower() in seen:
            raise InputError(f"the relation {each.name!r} is defined twice; rename one")
        seen.add(each.name.lower())


def relation(a: Obj, b: Obj, reach: int = 1) -> str | None:
    """How `b` lies from `a`: "on" if they overlap, "touch_E" if it adjoins to the east, ...

    This is a fast way to find which of `RELATIONS` holds, by the ranges in `built_in`.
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
