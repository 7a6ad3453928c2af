"""All that the simulator runs, as data. Distances are in pixels, times in ticks, and y is down.

A place is that of an object's middle. `count` is the number of samples behind a law or rule.
"""

from typing import Annotated, Literal

import msgspec

from oomdp.dynamics.platformer.rooms import RoomMap

Chance = Annotated[float, msgspec.Meta(ge=0, le=1)]
Pixels = Annotated[float, msgspec.Meta(ge=-1000, le=1000)]
Length = Annotated[float, msgspec.Meta(ge=0, le=1000)]
Points = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]
Count = Annotated[int, msgspec.Meta(ge=0, le=10**9)]
Pair = tuple[Pixels, Pixels]
Axis = Literal["x", "y"]
Side = Literal["right", "left", "bottom", "top"]
Contact = Literal["touch", "shot"]
Mode = Literal["supported", "climbing", "carried"]
Depth = Annotated[int, msgspec.Meta(ge=0, le=8)]
Depths = tuple[Depth, Depth, Depth, Depth]
"""How far the player is past an object's left, right, top and bottom edges. 8 is its middle."""
Colour = Annotated[str, msgspec.Meta(pattern="^#[0-9A-Fa-f]{6}$")]
Button = Literal["left", "right", "up", "down", "fire"]
Trigger = Literal["touch", "shot", "leaves", "rises", "falls"]

FORMAT = 1
CONTACTS: tuple[Contact, ...] = ("touch", "shot")
AXES: tuple[Axis, ...] = ("x", "y")
# Side 2 * axis is the way in which that axis grows, and the next is its opposite.
SIDES: tuple[Side, ...] = ("right", "left", "bottom", "top")
CELL_PIXELS = 4
CELLS = 320 // CELL_PIXELS
MODES: tuple[Mode, ...] = ("supported", "climbing", "carried")
MAX_SHOTS, MAX_STEPS, MAX_ADVANTAGES = 32, 64, 2000
# In a rule, this stands for every class that has been tried too seldom to have rules of its own.
UNTRIED = "*"
KNOWN_AFTER_CONTACTS = 3


class _Entry(
    msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True
):
    pass


class Move(_Entry, frozen=True, kw_only=True):
    """On one axis: step = `push` + `keep` * the last step + the `lag` of the last action."""

    axis: Axis
    actions: tuple[str, ...]
    push: Pixels = 0
    keep: Annotated[float, msgspec.Meta(ge=-1, le=1)] = 0
    lag: Pixels = 0
    count: Count = 0


class Body(_Entry, frozen=True, kw_only=True):
    """`ticks` has the length of each action that is known. `error` is a step's, as a share of it.

    The player has been within `range`, by side, and cannot pass those of the sides that are `firm`.
    In a `maze` he can go only where he has gone before, or back from there. If he `glides`,
    then with no push, or one into a wall, he goes on as his last push would have taken him.
    If he is `four_way`, a diagonal takes him along either axis, and so is not planned with.
    """

    ticks: dict[str, Annotated[int, msgspec.Meta(ge=1, le=1000)]] = {}
    error: Length = 0
    range: tuple[Pixels, Pixels, Pixels, Pixels] | None = None
    firm: tuple[Side, ...] = ()
    maze: bool = False
    glides: bool = False
    four_way: bool = False
    count: Count = 0


class Solid(_Entry, frozen=True, kw_only=True):
    """Terrain of this colour stops the player when his middle is `clearance` from it."""

    colour: Colour
    clearance: tuple[Length, Length]
    count: Count = 0


class Motion(_Entry, frozen=True, kw_only=True):
    """How a class moves. On each axis it keeps a share of its velocity from tick to tick.

    Along an axis that it `pursues`, it makes for the player at `speed`. `launch` is the velocity
    of one that has just appeared. `spread` is the usual error of a forecast 6 ticks ahead.
    One with a `pace`, which is its speed along each axis, keeps to the ways between the walls.
    """

    cls: str
    keep: tuple[Chance, Chance] = (1, 1)
    pursues: tuple[Axis, ...] = ()
    speed: Length = 0
    launch: Pair = (0, 0)
    pace: tuple[Length, Length] = (0, 0)
    bounces: dict[Side, Pixels] = {}
    spread: tuple[Length, Length] = (0, 0)
    count: Count = 0


class Shot(_Entry, frozen=True, kw_only=True):
    """While no shot is in flight, these actions send one, which shows `delay` ticks later.

    It starts at `offset` from where the player was. `facing` is the way that he last went.
    """

    actions: tuple[str, ...]
    cls: str
    facing: Literal["left", "right"] | None = None
    offset: Pair = (0, 0)
    velocity: Pair = (0, 0)
    size: tuple[Length, Length] = (1, 1)
    delay: Annotated[int, msgspec.Meta(ge=0, le=8)] = 0
    count: Count = 0


class MeterLaw(_Entry, frozen=True, kw_only=True):
    """It `refills` while the player is at that side of his range."""

    meter: str
    refills: Side | None = None
    per_tick: Pixels = 0
    per_shot: Pixels = 0
    count: Count = 0


class Rule(_Entry, frozen=True, kw_only=True):
    """What follows a trigger, `delay` ticks later. Of a trigger's rules, the first that fits holds.

    The player may `touch` an object of the class `of`, his `shot` may hit one, or one `leaves` by
    passing `at` on a `side`. The meter `of` `rises` or `falls` to `at`. `when` lists terms.

    `reward` is the mean. `vanishes`, `stops` (the shot) and `rebounds` are chances. `stuns` is the
    ticks that the player loses, and `later` the mean reward until a rebound's next contact.

    Under gravity, a touch of one `form` of the class has its effect from a `depth` on, and each
    effect has its own first rule. By chance the floor `drops` him, or the object `blocks`,
    `catches`, `carries` or `supports` him. He is then at `seat` from its middle.
    """

    on: Trigger
    of: str
    side: Side | None = None
    at: Pixels | None = None
    when: tuple[str, ...] = ()
    kills: Chance = 0
    reward: Points = 0
    vanishes: Chance = 0
    stops: Chance = 0
    rebounds: Chance = 0
    stuns: Length = 0
    later: Points = 0
    delay: Count = 0
    form: str = ""
    depth: Depths | None = None
    drops: Chance = 0
    blocks: Chance = 0
    catches: Chance = 0
    carries: Chance = 0
    supports: Chance = 0
    seat: Pair = (0, 0)
    count: Count = 0


class Place(_Entry, frozen=True, kw_only=True):
    """What nothing else explains, on going out by `side` from the cell with this top left pixel."""

    x: Annotated[int, msgspec.Meta(ge=0, le=319)]
    y: Annotated[int, msgspec.Meta(ge=0, le=319)]
    side: Side
    reward: Points = 0
    kills: Chance = 0
    count: Count = 0


class TickReward(_Entry, frozen=True, kw_only=True):
    """The mean reward that every tick brings, whatever the player does."""

    reward: Points
    count: Count = 0


class Advantage(_Entry, frozen=True, kw_only=True):
    """`when` all these terms hold, an action is followed by `worth` more if it has this `press`.

    With `alone`, it must press no other direction. A worth of 1 is the game's usual reward, now.
    """

    press: tuple[Button, ...] = ()
    alone: bool = False
    when: tuple[str, ...] = ()
    worth: Points
    count: Count = 0


class Gravity(_Entry, frozen=True, kw_only=True):
    """With no floor he `falls` so fast. A drop of up to `safe` is, and one of `deadly` kills.

    The stick `steers` him so far a tick in the air, and the share `lag` of a step is the last
    one's. `slips` has the chances of ending -2 to 2 px along his way: for no step, a step and a
    jump, from rest and then in motion; and for a flight from what he holds. An action `runs_on`
    while he falls. He has left the screen by the sides in `exits`.
    """

    falls: Annotated[float, msgspec.Meta(ge=0.5, le=1000)] = 4
    safe: Length = 0
    deadly: Length | None = None
    steers: Length = 0
    lag: Chance = 0
    slips: tuple[tuple[Chance, Chance, Chance, Chance, Chance], ...] = ()
    runs_on: bool = False
    exits: tuple[Side, ...] = ()
    count: Count = 0


class Primitive(_Entry, frozen=True, kw_only=True):
    """What an action does in a `mode`. A place is that of the player's feet.

    He `walks`, `flies` or `climbs` by `steps`, one a tick. A flight `lands` after so many, and a
    climb puts him at the column `to`. Or the action `brings` a reward or death, besides its steps.
    One with `where` (left, right, top, bottom) holds only there: in a `layout`, or from the middle
    of an object of the class `of`. Off the floor, the nearest is the guess for other places.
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


class Floor(_Entry, frozen=True, kw_only=True):
    """The row `y` `holds` his feet, or does not, where terrain of this `colour` is under them.

    One with a `layout` holds only there, and with a `span` only in those columns, where it may
    move him by `drift` a tick. The last that fits holds.
    """

    y: Annotated[int, msgspec.Meta(ge=0, le=319)]
    colour: Colour | None = None
    layout: Count | None = None
    span: tuple[Count, Count] | None = None
    holds: bool = True
    drift: Pixels = 0
    count: Count = 0


class Tested(_Entry, frozen=True, kw_only=True):
    """The deepest touches that did nothing. Between these and a rule's, a touch is not known.

    He has touched it squarely while `carrying` each of these; "" is anything.
    """

    of: str
    form: str = ""
    when: tuple[str, ...] = ()
    depths: tuple[Depths, ...] = ()
    carrying: tuple[str, ...] = ()
    count: Count = 0


_Corner = Annotated[int, msgspec.Meta(ge=-1000, le=1000)]
_Size = Annotated[int, msgspec.Meta(ge=0, le=1000)]
Box = tuple[str, _Corner, _Corner, _Size, _Size]
"""An object's form, its top left corner and its size."""


class Cycle(_Entry, frozen=True, kw_only=True):
    """In a `layout`, a class goes through `frames`, which are evenly spaced over `period` ticks.

    Each has the number of times that it repeats, and its objects. A place is right to within
    `tolerance`.
    """

    cls: str
    layout: Count = 0
    period: Annotated[float, msgspec.Meta(ge=1, le=1000)]
    tolerance: Length = 0
    frames: Annotated[
        tuple[tuple[Annotated[int, msgspec.Meta(ge=1, le=1000)], tuple[Box, ...]], ...],
        msgspec.Meta(min_length=1, max_length=1000),
    ]
    count: Count = 0


class Layout(_Entry, frozen=True, kw_only=True):
    """One arrangement of terrain. Its `look` has a letter for the colour of each cell, row by row.

    `walls` lists the cells in which his feet could not go on: a side's number, a column and a row.
    The `steady` classes have been watched here, and have no cycle.
    """

    look: Annotated[str, msgspec.Meta(pattern="^[a-z.]*$", max_length=CELLS**2)] = ""
    walls: tuple[tuple[Literal[0, 1], Count, Count], ...] = ()
    steady: tuple[str, ...] = ()


_Steered = Move | Solid | Shot | MeterLaw | Place | Advantage
Entry = _Steered | Motion | Rule | Primitive | Floor | Tested | Cycle


class Rulebook(_Entry, frozen=True, kw_only=True):
    """`tried` counts contacts by trigger and class. If no rule fits a tried one, nothing happens.

    `walls` and `ways` are maps of cells, with a hexadecimal digit for each: bit n is set where
    `SIDES[n]` has stopped the player, or has let him through. `unexplained` counts the deaths that
    no contact, exit or meter accounts for. If there are `advantages`, the agent acts on them.

    Without `gravity` the player is always steered, by `moves`. With it he has modes, and moves by
    `primitives`. A layout's number is its place in `layouts`.
    """

    format: int
    body: Body = Body()
    moves: tuple[Move, ...] = ()
    solids: tuple[Solid, ...] = ()
    shots: tuple[Shot, ...] = ()
    meters: tuple[MeterLaw, ...] = ()
    motions: tuple[Motion, ...] = ()
    rules: tuple[Rule, ...] = ()
    places: tuple[Place, ...] = ()
    tried: dict[Contact, dict[str, Count]] = {}
    unexplained: Count = 0
    walls: tuple[str, ...] = ()
    ways: tuple[str, ...] = ()
    advantages: tuple[Advantage, ...] = ()
    gravity: Gravity | None = None
    primitives: tuple[Primitive, ...] = ()
    floors: tuple[Floor, ...] = ()
    tested: tuple[Tested, ...] = ()
    cycles: tuple[Cycle, ...] = ()
    layouts: tuple[Layout, ...] = ()
    map: RoomMap | None = None
    each_tick: TickReward | None = None
