"""All that a trained agent plays by, as immutable data that a person can read and edit.

A *law* says how something moves or changes by itself, and a *rule* says what follows a trigger.
Distances are in pixels, times are in ticks, and y grows downwards.
"""

import msgspec

from oomdp.dynamics.platformer.rooms import RoomMap
from oomdp.dynamics.rulebook.common import (
    Advantage,
    Body,
    BookEntry,
    ContactKind,
    Count,
    Motion,
    Rule,
    TickReward,
)
from oomdp.dynamics.rulebook.network import Network
from oomdp.dynamics.rulebook.platformer import (
    Cycle,
    Floor,
    Gravity,
    Layout,
    Primitive,
    Tested,
    Trail,
)
from oomdp.dynamics.rulebook.steered import MeterLaw, Move, Place, Shot, Solid

__all__ = [
    "FORMAT",
    "NETWORK_FORMAT",
    "Advantage",
    "Body",
    "Cycle",
    "Floor",
    "Gravity",
    "Layout",
    "MeterLaw",
    "Motion",
    "Move",
    "Network",
    "Place",
    "Primitive",
    "Rule",
    "Rulebook",
    "Shot",
    "Solid",
    "Tested",
    "TickReward",
    "Trail",
]

FORMAT = 1
NETWORK_FORMAT = 2
"""The format of a rulebook that has a network. It differs in nothing else."""


class Rulebook(BookEntry, frozen=True, kw_only=True):
    """The laws and rules of one game. It is a platformer's if it has `gravity`.

    Attributes:
        tried: The number of contacts so far, by trigger and class. If no rule fits a class that
            has been tried, nothing happens.
        unexplained: The number of deaths that no contact, exit or meter accounts for.
        walls: Rows of cells, each a hexadecimal digit. Bit n is set where `SIDES[n]` has stopped
            a steered player.
        ways: The same, for the sides that have let the player through.
        network: With the `advantages`, it gives each action's value.
        layouts: A layout's number is its index here.
        map: The rooms of a platformer, and what crossing each has cost.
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
    tried: dict[ContactKind, dict[str, Count]] = msgspec.field(default_factory=dict)
    unexplained: Count = 0
    walls: tuple[str, ...] = ()
    ways: tuple[str, ...] = ()
    advantages: tuple[Advantage, ...] = ()
    network: Network | None = None
    gravity: Gravity | None = None
    primitives: tuple[Primitive, ...] = ()
    floors: tuple[Floor, ...] = ()
    tested: tuple[Tested, ...] = ()
    cycles: tuple[Cycle, ...] = ()
    trails: tuple[Trail, ...] = ()
    layouts: tuple[Layout, ...] = ()
    map: RoomMap | None = None
    each_tick: TickReward | None = None

    @property
    def has_values(self) -> bool:
        """Whether a trained agent acts on the values, and does not search."""
        return self.network is not None or bool(self.advantages)
