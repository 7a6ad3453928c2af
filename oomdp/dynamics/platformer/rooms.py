"""The room graph: what is in each room, where its exits lead, and what crossing it has cost.

A room's key is its place on a grid, counted in exits from where play began. An exit on another
level may lead several rooms on, and the grid may close into a ring. A map is a frozen value:
`filter.location` reads it, and `mapping` makes the next one from it.
"""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated, NamedTuple

import msgspec

from oomdp.dynamics.screen import BOTTOM, LEFT, RIGHT, TOP, opposite

_Whole = Annotated[int, msgspec.Meta(ge=-(10**6), le=10**6)]
_Count = Annotated[int, msgspec.Meta(ge=0, le=10**9)]
_Amount = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
_Points = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]
RoomKey = tuple[_Whole, _Whole]
RoomSignature = frozenset[tuple[str, _Whole]]
"""A room's appearance: each object's class and column of cells, and `LAYOUT` with the layout."""
LAYOUT = ""

MAX_ROOMS = 2_000  # This bounds the size of a saved map.
LONGEST_STRIDE = 8  # No exit is taken to lead more rooms on than this.
_LEAST_STRIDE_VOTES = 2  # One arrival may fit a stride by chance.
GRID_STEPS = {RIGHT: (1, 0), LEFT: (-1, 0), BOTTOM: (0, 1), TOP: (0, -1)}


class Port(NamedTuple):
    """A way into or out of a room: a `side`, and the `level` of a floor there.

    The level is 0 at the top and the bottom.
    """

    side: _Whole
    level: _Whole

    def facing(self) -> "Port":
        """Return the port of the next room that this one leads into."""
        return Port(opposite(self.side), self.level)


START = Port(-1, 0)  # This stands in for a port where the player appears within a room.
PRIZE = Port(-2, 0)  # This stands in for a port as the end of the way to a reward.


class _Stored(msgspec.Struct, frozen=True, array_like=True, forbid_unknown_fields=True):
    """It is stored as an array, so the order of its fields must not change."""


class Room(_Stored, frozen=True):
    """A room is recognised by its `signature`. `kinds` has each class and form ever seen in it."""

    signature: RoomSignature = msgspec.field(name="look")
    kinds: frozenset[tuple[str, str]] = frozenset()


class Traversal(_Stored, frozen=True):
    """The record of going from some port of a room to an exit, or to its prize.

    Attributes:
        to: The side and level of the exit, or `PRIZE`.
        times: How often the player has got there.
        ticks: The mean time that it has taken, in which recent times count most.
        best_return: If this way uses up an item, such as a key, the most that the player has
            been paid in the rest of an episode. It is None for any other way.
    """

    to: tuple[_Whole, _Whole]
    times: _Count = 0
    ticks: _Amount = 0
    best_return: _Points | None = None


class Entrance(_Stored, frozen=True):
    """The record of coming by one port into any room of one structure.

    Attributes:
        times: How often the player has come in.
        deaths: The mean deaths for each time, in which recent times count most.
        traversals: Where the player has got to from here.
        retreats: How often the player has lately tried in vain, and left by the same port.
    """

    times: _Count = 0
    deaths: _Amount = 0
    traversals: tuple[Traversal, ...] = ()
    retreats: _Count = 0


class Arrival(NamedTuple):
    """The player left a room by this `exit`, and came to one with this `signature`."""

    exit: Port
    signature: RoomSignature


class MapLocation(NamedTuple):
    """Where the player is on the map.

    Attributes:
        room: The room's key, or None if that is not known.
        port: The port by which the player came in.
        trail: The last few arrivals, which tell aliased rooms apart. The last is at this room.
        origin: The key of the room before, if that was known.
    """

    room: RoomKey | None = None
    port: Port = START
    trail: tuple[Arrival, ...] = ()
    origin: RoomKey | None = None


class RoomMap(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """All the rooms that have been seen. Its tables are never changed in place.

    Attributes:
        rooms: Each room, by the text of its key.
        level: The level on which play begins. An exit on it leads to the very next room.
        strides: For each other level, the votes for how many rooms on its exits lead.
        links: The exits that close a ring, by the text of a key and a side, and where they lead.
        transient: The classes that come and go, and so say nothing of a room.
        mobile: The classes that move, whose places say nothing of a room.
        structural: The classes that decide how a room is crossed, such as ladders and walls.
        entrances: The record of each way in, by `entrance_key`.
        lifetime: The ticks of the longest episode.
    """

    rooms: dict[str, Room] = {}
    level: _Whole | None = None
    strides: dict[str, tuple[int, ...]] = {}
    links: dict[str, RoomKey] = {}
    transient: frozenset[str] = frozenset()
    mobile: frozenset[str] = frozenset()
    structural: frozenset[str] = frozenset()
    entrances: dict[str, Entrance] = msgspec.field(default_factory=dict, name="entries")
    lifetime: _Count = 0

    def room(self, key: RoomKey | None) -> Room | None:
        """Return the room with this key, if it has been seen."""
        return self.rooms.get(key_text(key)) if key else None

    def structure(self, signature: RoomSignature) -> str:
        """Name a room's layout and structural objects. Rooms that share them are crossed alike."""
        return _structure(signature, self.structural - self.transient)

    def entrance(self, structure: str, port: Port) -> Entrance:
        """Return the record of a way in, which is empty if that has never been taken."""
        return self.entrances.get(entrance_key(structure, port), Entrance())

    def stride(self, exit: tuple[int, int]) -> int | None:
        """Return how many rooms on an exit leads, if that is known."""
        side, level = exit
        if side in (BOTTOM, TOP) or level == self.level:
            return 1
        return _elected_stride(self.strides.get(str(level), ()))

    def beyond(self, key: RoomKey, side: int, rooms: int = 1) -> RoomKey:
        """Return the key that is so many rooms on from another, towards a side."""
        dx, dy = GRID_STEPS[side]
        for _ in range(rooms):
            link = self.links.get(key_text((*key, side))) if self.links else None
            key = link or (key[0] + dx, key[1] + dy)
        return key

    def is_surveyed(self, key: RoomKey, side: int) -> bool:
        """Say whether every room that an exit on this side might lead to is on the map."""
        return all(self.room(self.beyond(key, side, n + 1)) for n in range(LONGEST_STRIDE))

    def landmarks(self, signature: RoomSignature) -> tuple[RoomSignature, frozenset[str]]:
        """Return what tells rooms apart: the objects that stay put, and the classes that move."""
        return _landmarks(signature, self.transient, self.mobile)

    def matches(self, key: RoomKey, signature: RoomSignature) -> bool:
        """Say whether a signature fits a room. One class that moves may be hidden for a moment."""
        if (room := self.room(key)) is None:
            return False
        fixed, moving = self.landmarks(signature)
        known_fixed, known_moving = self.landmarks(room.signature)
        return fixed == known_fixed and len(moving ^ known_moving) <= 1

    def matching_strides(self, origin: RoomKey, arrival: Arrival) -> list[int]:
        """Return the strides that could explain an arrival, or none if the map cannot tell."""
        side = arrival.exit.side
        if not self.is_surveyed(origin, side):
            return []
        strides = range(1, LONGEST_STRIDE + 1)
        return [n for n in strides if self.matches(self.beyond(origin, side, n), arrival.signature)]

    def trail_ends(self, trail: tuple[Arrival, ...]) -> list[RoomKey]:
        """Return the rooms in which a trail of two or more arrivals could have ended."""
        if len(trail) < 2:
            return []
        return [key for key in map(key_of, self.rooms) if self._ends_at(trail, key)]

    def _ends_at(self, trail: tuple[Arrival, ...], key: RoomKey) -> bool:
        for exit, signature in reversed(trail[1:]):
            if not (self.matches(key, signature) and (stride := self.stride(exit))):
                return False
            key = self.beyond(key, opposite(exit.side), stride)
        return self.matches(key, trail[0].signature)


def key_text(numbers: Iterable[int]) -> str:
    """Return numbers as the key of a stored table."""
    return " ".join(map(str, numbers))


@lru_cache(2 * MAX_ROOMS)
def key_of(text: str) -> RoomKey:
    """Return the key of a room from its text."""
    x, y = map(int, text.split())
    return x, y


def entrance_key(structure: str, port: Port) -> str:
    """Return the key of a way in, in a map's `entrances`."""
    return f"{structure}: {key_text(port)}"


@lru_cache(64)
def _elected_stride(votes: tuple[int, ...]) -> int | None:
    (stride, most), (_, runner_up), *_ = [*Counter(votes).most_common(2), (0, 0), (0, 0)]
    return stride if most >= _LEAST_STRIDE_VOTES and most > runner_up else None


@lru_cache(2 * MAX_ROOMS)
def _landmarks(
    signature: RoomSignature, transient: frozenset[str], mobile: frozenset[str]
) -> tuple[RoomSignature, frozenset[str]]:
    lasting = [(cls, column) for cls, column in signature if cls not in transient]
    fixed = frozenset((cls, column) for cls, column in lasting if cls not in mobile)
    return fixed, mobile & {cls for cls, _ in lasting}


@lru_cache(2 * MAX_ROOMS)
def _structure(signature: RoomSignature, structural: frozenset[str]) -> str:
    return ", ".join(
        f"{cls or 'layout'} {number}"
        for cls, number in sorted(signature)
        if cls == LAYOUT or cls in structural
    )
