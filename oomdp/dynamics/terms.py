"""`pred` for a pair of moving boxes: whether they touch during a tick, how, and in what state."""

from collections.abc import Iterable

from oomdp.core.conditions import Condition
from oomdp.core.errors import InputError, unknown_name
from oomdp.core.jit import Array, uncounted
from oomdp.dynamics.tracks import RESTED, VY

# Term i is bit i. An offset is along the player's longer side, and is 1 where boxes just touch.
TERMS = (
    *("overlapping", "motionless", "rising", "falling"),
    *(f"offset > {share}" for share in ("-2/3", "-1/3", "0", "1/3", "2/3")),
)
OVERLAPPING, FIRST_OFFSET = 1, 4
# A geometry is 0 for a graze, and 1 to 6 for an overlap at each band of offsets.
GEOMETRIES = 7
# Boxes graze from this far apart, and overlap from this deep.
GRAZE_PIXELS, OVERLAP_PIXELS = 1.0, 1.0
_MOTIONLESS_TICKS = 3


@uncounted
def approach(
    x0: float, y0: float, x1: float, y1: float, rx: float, ry: float
) -> tuple[float, float]:
    """How one box lies from another as they meet, while that goes from (x0, y0) to (x1, y1).

    They touch within `rx` and `ry`. The axis that closes faster gives its nearest, and the other
    is taken when they are well into each other.
    """
    swapped = abs(x1 - x0) * ry > abs(y1 - y0) * rx
    a0, a1, reach, b0, b1 = (x0, x1, rx, y0, y1) if swapped else (y0, y1, ry, x0, x1)
    nearest = 0.0 if a0 * a1 < 0 else a0 if abs(a0) < abs(a1) else a1
    share = 1.0 if a0 == a1 else min(max((abs(a0) - reach / 3) / abs(a1 - a0), 0.0), 1.0)
    other = b0 + share * (b1 - b0)
    return (nearest, other) if swapped else (other, nearest)


@uncounted
def within(apart: float, reach: float, spread: float) -> float:
    """The chance that a distance is under `reach`, if it is off by up to `spread` either way."""
    return max(min(apart + spread, reach) - max(apart - spread, -reach), 0.0) / (2 * spread)


@uncounted
def geometry(offset: float) -> int:
    """Of an overlap at this offset."""
    return 1 + min(max(int(3 + 3 * offset), 0), GEOMETRIES - 2)


@uncounted
def pred(track: Array, shape: int) -> int:
    """The terms that hold for a contact of this geometry with `track`."""
    bits = int(shape > 0) | int(track[RESTED] >= _MOTIONLESS_TICKS) << 1
    bits |= int(track[VY] < -1) << 2 | int(track[VY] > 1) << 3
    return bits | ((1 << max(shape - 1, 0)) - 1) << FIRST_OFFSET


def literals(condition: Condition) -> tuple[str, ...]:
    used = [(i, term) for i, term in enumerate(TERMS) if condition.mask >> i & 1]
    return tuple(term if condition.bits >> i & 1 else f"not {term}" for i, term in used)


def condition_of(when: Iterable[str]) -> Condition:
    """Raises InputError for what is no term."""
    bits = mask = 0
    for literal in (" ".join(text.lower().split()) for text in when):
        if (term := literal.removeprefix("not ")) not in TERMS:
            raise unknown_name("term", term, TERMS)
        bit = 1 << TERMS.index(term)
        if mask & bit and bool(bits & bit) != (term == literal):
            raise InputError(f"{term!r} cannot both hold and not hold; keep one")
        mask, bits = mask | bit, bits | bit * (term == literal)
    return Condition(bits, mask)
