"""The geometry of a contact: how deep the player's box has gone into an object's."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from oomdp.core.state import Attributes, Obj
from oomdp.core.transition import Vector

# Deeper than this, all contacts are alike. That lets one rule serve a pit of any width.
DEEPEST = 8
_WIDTH = DEEPEST + 1
# Anything that seems to move further in a tick has wrapped round, or is another object.
_FASTEST = 24
Sweep = tuple[int, int, int, int]
"""The least and greatest offset in x, then in y."""


class Thing(NamedTuple):
    """An object at one tick. It has just moved by `dx`, and `inner` things lie inside it.

    A forecast may offer several things that cannot all be there; those are not `sure`.
    """

    kind: str
    x: int
    y: int
    w: int
    h: int
    dx: int = 0
    sure: bool = True
    inner: tuple["Thing", ...] = ()


class Touch(NamedTuple):
    """How many pixels the player is past each edge of a thing; 0 is touching from outside.

    `air` says that he is in mid-jump.
    """

    kind: str
    air: bool
    left: int
    right: int
    top: int
    bottom: int

    @property
    def bits(self) -> int:
        """The truth of the terms "left >= 0", "left >= 1", ..., "bottom >= 8".

        Over these terms, DOORmax's ⊕ finds the least depth on each side that has had an effect.
        """
        return sum(((2 << depth) - 1) << i * _WIDTH for i, depth in enumerate(self[2:]))

    @property
    def across(self) -> int:
        return min(self.left, self.right)

    @property
    def down(self) -> int:
        return min(self.top, self.bottom)


def depths(bits: int) -> tuple[int, ...]:
    """The inverse of `Touch.bits`: left, right, top and bottom."""
    return tuple((bits >> i * _WIDTH & (1 << _WIDTH) - 1).bit_length() - 1 for i in range(4))


@cache
def _kind(cls: str, attrs: Attributes) -> str:
    names = [n if v is True else f"not {n}" if v is False else str(v) for n, v in attrs]
    return f"{cls} ({', '.join(names)})" if names else cls


def kind_of(o: Obj) -> str:
    """A class with its attributes, such as "door (open)". Each kind has rules of its own."""
    return _kind(o.cls, o.attrs)


def class_of(kind: str) -> str:
    return kind.partition(" (")[0]


def sweep(thing: Thing, before: Vector, now: Vector) -> Sweep:
    """The player's offsets from `thing` in the course of a tick: contacts happen between looks."""
    a, b = before[0] - thing.x + thing.dx, now[0] - thing.x
    c, d = before[1] - thing.y, now[1] - thing.y
    return *((a, b) if a < b else (b, a)), *((c, d) if c < d else (d, c))


def touch(size: Vector, thing: Thing, swept: Sweep, air: bool) -> Touch | None:
    """The contact, if any, of a player of `size` with `thing`."""
    w, h = size
    left, right, top, bottom = swept[1] + w, thing.w - swept[0], swept[3] + h, thing.h - swept[2]
    if min(left, right, top, bottom) < 0:
        return None
    across, down = min(DEEPEST, (w + thing.w) // 2), min(DEEPEST, (h + thing.h) // 2)
    return Touch(
        thing.kind, air, min(left, across), min(right, across), min(top, down), min(bottom, down)
    )


def things(now: Iterable[Obj], before: Iterable[Obj], sure: bool = True) -> list[Thing]:
    """Objects as things, with how far each has moved since the tick `before`."""
    was = {(o.cls, o.id, o.w): o.x for o in before}
    moved = ((o, o.x - was.get((o.cls, o.id, o.w), o.x)) for o in now)
    return [Thing(kind_of(o), *o[2:6], dx if abs(dx) < _FASTEST else 0, sure) for o, dx in moved]


def nest(found: Sequence[Thing]) -> tuple[Thing, ...]:
    """The same things, each with the narrower things of other classes that lie within it."""
    nested = []
    for a in found:
        inner = tuple(
            b
            for b in found
            if b.w < a.w
            and a.x <= b.x <= a.x + a.w - b.w
            and a.y - b.h < b.y < a.y + a.h
            and class_of(a.kind) != class_of(b.kind)
        )
        nested.append(a._replace(inner=inner) if inner else a)
    return tuple(nested)
