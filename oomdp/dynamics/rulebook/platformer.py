"""The entries of a rulebook that only the platformer has. The player's place is its feet's."""

from typing import Annotated, Literal

import msgspec

from oomdp.dynamics.rulebook.common import (
    BookEntry,
    Chance,
    Colour,
    Coordinate,
    Count,
    Depths,
    Length,
    Pair,
    Pixels,
    Points,
    Ticks,
)
from oomdp.dynamics.screen import CELLS, Side

Mode = Literal["supported", "climbing", "carried"]
MODES: tuple[Mode, ...] = ("supported", "climbing", "carried")
MAX_STEPS = 64

_Corner = Annotated[int, msgspec.Meta(ge=-1000, le=1000)]
_Size = Annotated[int, msgspec.Meta(ge=0, le=1000)]
_Cell = Annotated[int, msgspec.Meta(ge=0, lt=CELLS)]
_Heading = Annotated[int, msgspec.Meta(ge=0, le=4)]
Box = tuple[str, _Corner, _Corner, _Size, _Size]
"""An object's form, its top left corner and its size."""


class Gravity(BookEntry, frozen=True, kw_only=True):
    """How the player falls, and how exactly it moves.

    Attributes:
        falls: The speed of a fall, in pixels a tick.
        safe: The longest drop that the player has survived.
        deadly: The shortest drop that has killed, if one has.
        steers: How far the joystick moves the player in the air, in pixels a tick.
        lag: The share of a step that is still the last step's.
        slips: The chances that a move ends -2, -1, 0, 1 or 2 pixels further on than predicted.
            There is a row each for standing, walking and jumping from rest, the same three in
            motion, and letting go of what carries the player.
        runs_on: Whether an action lasts for as long as the player is falling.
        exits: The sides by which the player has left the screen.
        setbacks: How often the game has sent the player back, with no life lost. The rules count
            that as a death.
    """

    falls: Annotated[float, msgspec.Meta(ge=0.5, le=1000)] = 4
    safe: Length = 0
    deadly: Length | None = None
    steers: Length = 0
    lag: Chance = 0
    slips: tuple[tuple[Chance, Chance, Chance, Chance, Chance], ...] = ()
    runs_on: bool = False
    exits: tuple[Side, ...] = ()
    setbacks: Count = 0
    count: Count = 0


class Primitive(BookEntry, frozen=True, kw_only=True):
    """A motion primitive: what an `action` does to a player who is in a `mode`.

    Attributes:
        kind: The player "walks", "flies" or "climbs" by `steps`, one a tick. Or the action
            "brings" a `reward`, or a chance that it `kills`, besides its usual steps.
        lands: The number of steps after which a flight comes down.
        to: The column that a climb puts the player in.
        where: If given, it holds only within this left, right, top and bottom. They are measured
            from the middle of an object of the class `of`, or else on the screen of a `layout`.
            Off the floor, the nearest primitive is the guess for all other places.
    """

    mode: Mode = "supported"
    action: str
    kind: Literal["walks", "flies", "climbs", "brings"]
    steps: Annotated[tuple[Pair, ...], msgspec.Meta(max_length=MAX_STEPS)] = ()
    lands: Count = 0
    to: Pixels | None = None
    of: str | None = None
    layout: Count | None = None
    where: tuple[Pixels, Pixels, Pixels, Pixels] | None = None
    kills: Chance = 0
    reward: Points = 0
    count: Count = 0


class Floor(BookEntry, frozen=True, kw_only=True):
    """Whether the row `y` `holds` the player's feet. Of the floors that fit, the last applies.

    Attributes:
        colour: If given, it fits only where terrain of this colour is under the feet.
        depth: How far the feet are below the top edge of that colour. Every long edge of the
            colour is guessed to be a floor at this depth, and the player follows its slope. Of
            the floors of one colour that hold, the last gives the depth.
        layout: If given, it fits only in this layout.
        span: If given, it fits only in these columns.
        drift: How far it moves the player in a tick, as a conveyor belt does.
    """

    y: Coordinate
    colour: Colour | None = None
    depth: Annotated[int, msgspec.Meta(ge=-2, le=100)] = 0
    layout: Count | None = None
    span: tuple[Count, Count] | None = None
    holds: bool = True
    drift: Pixels = 0
    count: Count = 0


class Tested(BookEntry, frozen=True, kw_only=True):
    """The deepest touches of a class that did nothing: the negative examples of its rules.

    A touch that is deeper than these `depths`, and less deep than a rule's, is not known.
    `carrying` has each item with which the player has touched it squarely; "" is any.
    """

    of: str
    form: str = ""
    when: tuple[str, ...] = ()
    depths: tuple[Depths, ...] = ()
    carrying: tuple[str, ...] = ()
    count: Count = 0


class Cycle(BookEntry, frozen=True, kw_only=True):
    """In one `layout`, the class `cls` repeats the same motion every `period` ticks.

    Attributes:
        tolerance: How far an object may be from where the cycle puts it, in pixels.
        frames: Animation frames, evenly spaced over the period. Each entry is the number of times
            that a frame repeats, and its objects.
    """

    cls: str
    layout: Count = 0
    period: Annotated[float, msgspec.Meta(ge=1, le=1000)]
    tolerance: Length = 0
    frames: Annotated[
        tuple[tuple[Ticks, tuple[Box, ...]], ...], msgspec.Meta(min_length=1, max_length=1000)
    ]
    count: Count = 0


class Trail(BookEntry, frozen=True, kw_only=True, cache_hash=True):
    """In one `layout`, the class `cls` keeps to ways that no law of motion describes.

    Each of the `steps` has a column and a row of cells, a heading, the step that an object then
    makes in a tick, and the row or column that its middle keeps to. The heading is the side that
    its last step was towards: 0 is right, 1 left, 2 down and 3 up. It is 4 after no step. A second
    entry for a cell and heading is a fork, which objects take less often.
    """

    cls: str
    layout: Count = 0
    steps: tuple[tuple[_Cell, _Cell, _Heading, Pixels, Pixels, Pixels], ...] = ()
    count: Count = 0


class Layout(BookEntry, frozen=True, kw_only=True):
    """One arrangement of terrain, which several rooms may share.

    Attributes:
        look: Its signature: a letter for the colour of each cell, row by row.
        walls: The cells in which the player's feet could not go on, as a side, column and row.
        steady: The classes that have been watched here, and have no cycle.
    """

    look: Annotated[str, msgspec.Meta(pattern="^[a-z.]*$", max_length=CELLS**2)] = ""
    walls: tuple[tuple[Literal[0, 1], Count, Count], ...] = ()
    steady: tuple[str, ...] = ()
