"""Which thing the player is holding on to, or could take hold of."""

from collections.abc import Iterable, Sequence

from oomdp.contact.belief import ADRIFT
from oomdp.contact.knowledge import Knowledge
from oomdp.contact.touch import Thing
from oomdp.core.state import Obj
from oomdp.core.transition import Vector

# What carries the player may be drawn a little ahead of him.
_SLACK = 3


def overlapped(found: Iterable[Thing], player: Obj) -> list[Thing]:
    """The things that the player stands squarely in front of."""
    return [
        t
        for t in found
        if min(player.x + player.w - t.x, t.x + t.w - player.x) >= min(player.w, t.w)
        and t.y - player.h < player.y < t.y + t.h
    ]


def nearest(found: Iterable[Thing], kind: str, player: Obj) -> Thing | None:
    same = (thing for thing in found if thing.kind == kind)
    return min(same, key=lambda t: abs(t.x - player.x) + abs(t.y - player.y), default=None)


def holder_among(knowledge: Knowledge, found: Sequence[Thing], player: Obj) -> str | None:
    """The kind that keeps the player off the ground: None if he is on it, or else `ADRIFT`."""
    if player.y in knowledge.levels or not knowledge.levels:
        return None
    climbed = knowledge.holds.climbed()
    kinds = (thing.kind for thing in beside(found, player))
    return next((k for k in kinds if k in climbed or knowledge.regions.carries(k)), ADRIFT)


def beside(found: Iterable[Thing], player: Obj) -> list[Thing]:
    """The things near enough for the player to be holding on to."""
    return [
        t
        for t in found
        if -player.w - _SLACK < player.x - t.x < t.w + _SLACK
        and -player.h - _SLACK < player.y - t.y < t.h + _SLACK
    ]


def place_on(thing: Thing, player: Obj, carried: bool) -> Vector:
    """What a move depends on: where a carrier has got to, or where the player is on the rest."""
    return (thing.x, thing.y) if carried else (player.x - thing.x, player.y - thing.y)
