"""The entries of a rulebook that do not belong to one engine, and the range of every number."""

from typing import Annotated, Literal

import msgspec

from oomdp.dynamics.screen import Axis, Side

Chance = Annotated[float, msgspec.Meta(ge=0, le=1)]
Pixels = Annotated[float, msgspec.Meta(ge=-1000, le=1000)]
Length = Annotated[float, msgspec.Meta(ge=0, le=1000)]
Points = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]
Count = Annotated[int, msgspec.Meta(ge=0, le=10**9)]
Coordinate = Annotated[int, msgspec.Meta(ge=0, le=319)]
Ticks = Annotated[int, msgspec.Meta(ge=1, le=1000)]
Pair = tuple[Pixels, Pixels]
Colour = Annotated[str, msgspec.Meta(pattern="^#[0-9A-Fa-f]{6}$")]
Depth = Annotated[int, msgspec.Meta(ge=0, le=8)]
Depths = tuple[Depth, Depth, Depth, Depth]
"""How far the player is past an object's left, right, top and bottom edges. 8 is its middle."""
Button = Literal["left", "right", "up", "down", "fire"]
ContactKind = Literal["touch", "shot"]
Trigger = Literal["touch", "shot", "leaves", "rises", "falls"]

CONTACTS: tuple[ContactKind, ...] = ("touch", "shot")
# In a rule, this stands for every class that has been tried too seldom to have rules of its own.
UNTRIED = "*"
KNOWN_AFTER_CONTACTS = 3


class BookEntry(
    msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True
):
    """A part of a rulebook. Its `count`, if it has one, is the number of samples behind it."""


class Body(BookEntry, frozen=True, kw_only=True):
    """What holds of the player, whichever action is taken.

    Attributes:
        ticks: The length of each action that has been tried often enough to be known.
        error: The usual error of a predicted step, as a share of the step.
        range: The furthest that the player has been to the right, left, bottom and top.
        firm: The sides on which the player cannot go beyond that range.
        maze: Whether the player can only go where it has gone before, or back from there.
        glides: Whether the player goes on as its last push took it, when it is not pushed or is
            pushed into a wall.
        four_way: Whether the player moves along one axis at a time. A diagonal press may then go
            either way, so plans do not use one.
        count: The ticks that the model has learned from.
    """

    ticks: dict[str, Ticks] = {}
    error: Length = 0
    range: tuple[Pixels, Pixels, Pixels, Pixels] | None = None
    firm: tuple[Side, ...] = ()
    maze: bool = False
    glides: bool = False
    four_way: bool = False
    count: Count = 0


class Motion(BookEntry, frozen=True, kw_only=True):
    """How the objects of the class `cls` move.

    Attributes:
        keep: On each axis, the share of its velocity that an object keeps from tick to tick.
        pursues: The axes along which it heads for the player instead, at `speed`.
        launch: The velocity of an object that has just appeared.
        pace: If not zero, it follows the corridors of a maze, at this speed along each axis.
        bounces: The coordinate at which it turns back, for each side that has one.
        spread: On each axis, the usual error of a forecast 6 ticks ahead.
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


class Rule(BookEntry, frozen=True, kw_only=True):
    """What follows a trigger. Of a trigger's rules, the first whose terms hold applies.

    Attributes:
        on: The trigger. The player may "touch" an object, the player's "shot" may hit one, an
            object "leaves" by passing `at` on a `side`, or a meter "rises" or "falls" to `at`.
        of: The object's class, or the meter.
        when: The terms that must hold.
        kills: The chance of losing a life.
        reward: The mean reward.
        vanishes: The chance that the object vanishes.
        stops: The chance that the shot stops.
        rebounds: The chance that the object turns back.
        stuns: The ticks for which the player is out of control.
        later: The mean reward between a rebound and the object's next contact.
        delay: The ticks until the game shows the reward or the death.

    The platformer's rules are all of touches, and each effect has a first rule of its own:
        form: The form of the class, such as "open".
        depth: The least overlap from which the rule applies.
        drops: The chance that the floor gives way.
        blocks: The chance that the object stops the player.
        catches: The chance that the player takes hold of it, and can climb.
        carries: The chance that it carries the player along.
        supports: The chance that the player can stand on it.
        seat: Where a player who is held is, from the object's middle.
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


class TickReward(BookEntry, frozen=True, kw_only=True):
    """The mean reward that every tick brings, whatever the player does."""

    reward: Points
    count: Count = 0


class Advantage(BookEntry, frozen=True, kw_only=True):
    """One term of the value policy's sum. It says what to do, and not what will happen.

    Attributes:
        press: The buttons that an action must hold to get the value.
        alone: Whether it must also hold no other direction.
        when: The tests of features that must all pass.
        value: What is added to the action's value. 1 is the game's usual reward, at once.
    """

    press: tuple[Button, ...] = ()
    alone: bool = False
    when: tuple[str, ...] = ()
    value: Points = msgspec.field(name="worth")
    count: Count = 0
