"""The entries of a rulebook that only the steered engine has. A place is an object's middle."""

from typing import Annotated, Literal

import msgspec

from oomdp.dynamics.rulebook.common import (
    BookEntry,
    Chance,
    Colour,
    Coordinate,
    Count,
    Length,
    Pair,
    Pixels,
    Points,
)
from oomdp.dynamics.screen import Axis, Side

Facing = Literal["left", "right"]
FACINGS: tuple[Facing, ...] = ("left", "right")


class Move(BookEntry, frozen=True, kw_only=True):
    """What some `actions` do to the player along one axis, in each tick:

    step = `push` + `keep` * the last step + the `lag` of the last tick's action
    """

    axis: Axis
    actions: tuple[str, ...]
    push: Pixels = 0
    keep: Annotated[float, msgspec.Meta(ge=-1, le=1)] = 0
    lag: Pixels = 0
    count: Count = 0


class Solid(BookEntry, frozen=True, kw_only=True):
    """Terrain of this colour stops the player, at `clearance` from its middle on each axis."""

    colour: Colour
    clearance: tuple[Length, Length]
    count: Count = 0


class Shot(BookEntry, frozen=True, kw_only=True):
    """While no shot is in flight, these `actions` fire one, which is an object of the class `cls`.

    Attributes:
        facing: If given, this holds only when the player last moved that way.
        offset: Where the shot starts, from where the player was.
        delay: The ticks until it shows.
    """

    actions: tuple[str, ...]
    cls: str
    facing: Facing | None = None
    offset: Pair = (0, 0)
    velocity: Pair = (0, 0)
    size: tuple[Length, Length] = (1, 1)
    delay: Annotated[int, msgspec.Meta(ge=0, le=8)] = 0
    count: Count = 0


class MeterLaw(BookEntry, frozen=True, kw_only=True):
    """How a bar changes, in pixels. It `refills` while the player is at that end of its range."""

    meter: str
    refills: Side | None = None
    per_tick: Pixels = 0
    per_shot: Pixels = 0
    count: Count = 0


class Place(BookEntry, frozen=True, kw_only=True):
    """What follows when the player leaves a cell by a `side`, and nothing else explains.

    `x` and `y` are the cell's top left pixel. `reward` is a mean, and `kills` a chance.
    """

    x: Coordinate
    y: Coordinate
    side: Side
    reward: Points = 0
    kills: Chance = 0
    count: Count = 0
