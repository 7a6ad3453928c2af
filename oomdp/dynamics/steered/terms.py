"""`pred` for a pair of moving boxes: whether they touch during a tick, how, and in what state."""

from collections.abc import Iterable, Sequence

from oomdp.core.conditions import Condition
from oomdp.core.errors import InputError, unknown_name
from oomdp.core.jit import Record, Y, no_refcounts
from oomdp.core.relations import OFFSET_TERMS, BoxRelation

# Term i is bit i. The offset is that of the object from the player's middle, along the player's
# longer side. It is 1 or -1 where their boxes just touch. The bits of a case follow these.
TERMS = "overlapping", "motionless", "rising", "falling", *OFFSET_TERMS
OVERLAPPING, _MOTIONLESS, _RISING, _FALLING = (1 << bit for bit in range(4))
FIRST_OFFSET_TERM = 4
FIRST_RELATION_TERM = len(TERMS)

# A contact's *geometry* is GRAZE, or else 1 to 6 for an overlap in each band of offsets.
# Each case of the relations has that many again, so case c adds c * GEOMETRIES.
GRAZE = 0
GEOMETRIES = 7
HEAD_ON = GEOMETRIES // 2
# Boxes graze from this far apart.
GRAZE_PIXELS = 1.0
# Boxes overlap from this deep.
OVERLAP_PIXELS = 1.0
MOTIONLESS_TICKS = 3


@no_refcounts
def geometry(offset: float) -> int:
    """The geometry of an overlap at this offset."""
    return 1 + min(max(int(3 + 3 * offset), 0), GEOMETRIES - 2)


@no_refcounts
def pred(track: Record, contact_geometry: int) -> int:
    """The terms, as bits, that hold for a contact with `track`."""
    case, band = divmod(contact_geometry, GEOMETRIES)
    bits = case << FIRST_RELATION_TERM
    if band != GRAZE:
        offsets_passed = (1 << band - 1) - 1
        bits |= OVERLAPPING | offsets_passed << FIRST_OFFSET_TERM
    if track.ticks_at_rest >= MOTIONLESS_TICKS:
        bits |= _MOTIONLESS
    if track.velocity[Y] < -1:
        bits |= _RISING
    if track.velocity[Y] > 1:
        bits |= _FALLING
    return bits


def literals(condition: Condition, relations: Sequence[BoxRelation]) -> tuple[str, ...]:
    """A condition as a rule's `when`."""
    names = *TERMS, *(each.name for each in relations)
    used = [(i, term) for i, term in enumerate(names) if condition.mask >> i & 1]
    return tuple(term if condition.bits >> i & 1 else f"not {term}" for i, term in used)


def condition_of(when: Iterable[str], relations: Sequence[BoxRelation]) -> Condition:
    """The inverse of `literals`. Raises InputError for what is no term."""
    names = *TERMS, *(each.name for each in relations)
    indices = {name.lower(): i for i, name in enumerate(names)}
    bits = mask = 0
    for text in when:
        literal = " ".join(text.lower().split())
        term = literal.removeprefix("not ")
        if term not in indices:
            raise unknown_name("term", term, names)
        bit, is_true = 1 << indices[term], term == literal
        if mask & bit and bool(bits & bit) != is_true:
            raise InputError(f"{term!r} cannot both hold and not hold; keep one")
        mask |= bit
        if is_true:
            bits |= bit
    return Condition(bits, mask)
