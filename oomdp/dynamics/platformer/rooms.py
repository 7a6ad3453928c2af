"""The map: what each room looks like, where its exits lead, and what crossing it has cost.

A room's key is its place on a grid, counted in exits from where play began. An exit on another
level may lead several rooms on, and the grid may close into a ring.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Annotated, NamedTuple

import msgspec

_Whole = Annotated[int, msgspec.Meta(ge=-(10**6), le=10**6)]
_Count = Annotated[int, msgspec.Meta(ge=0, le=10**9)]
_Amount = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
_Points = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]
Key = tuple[_Whole, _Whole]
Port = tuple[_Whole, _Whole]
"""A side's number and a level, which is 0 at the top and the bottom."""
Look = frozenset[tuple[str, _Whole]]
"""Each object's class and column of cells; and with no class, the number of the layout."""
START: Port = (-1, 0)
PRIZE: Port = (-2, 0)
MAX_ROOMS, _TRAIL_ROOMS, LONGEST_STRIDE, _STRIDE_VOTES, _KEPT_CROSSINGS = 2_000, 6, 8, 2, 200
# He who turns back within this time has not tried to cross.
_GLANCE_TICKS = 8
_STEPS = (1, 0), (-1, 0), (0, 1), (0, -1)


class Room(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    """It is known by its `look`. `kinds` are the classes ever seen in it, each with its form."""

    look: Look
    kinds: frozenset[tuple[str, str]] = frozenset()


class Crossing(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    """The mean ticks of the last of the `times` that he went from a port to `to`.

    If the way has used up something that he carried, such as a key, `sequel` is the most that he
    has been paid in the rest of an episode.
    """

    to: Port
    times: _Count = 0
    ticks: _Amount = 0
    sequel: _Points | None = None


class Entry(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    """The mean deaths in the last of the `times` that he came in by a port, and where he got to.

    `retreats` counts the recent times that he has tried in vain, and left by the same port.
    """

    times: _Count = 0
    deaths: _Amount = 0
    crossings: list[Crossing] = []
    retreats: _Count = 0

    def fade(self) -> None:
        """Weigh a try with no death into `deaths`."""
        self.deaths = round(self.deaths * (1 - _rate(self.times)), 5)


class Whereabouts(NamedTuple):
    """The `room` that he is in, if that is known, and the `port` that he came in by.

    `trail` has the last few exits, each with the look that it led to. He came from `origin`.
    """

    room: Key | None = None
    port: Port = START
    trail: tuple[tuple[Port, Look], ...] = ()
    origin: Key | None = None


class Map(msgspec.Struct, forbid_unknown_fields=True):
    """An exit on the `level` where play begins leads to the next room, and `strides` has the votes
    for how far those on other levels lead. `links` are the exits that close a ring.

    Classes that are `transient` say nothing of a room, nor do the places of `mobile` ones. Rooms
    with the same `structural` objects are taken to be crossed alike: `entries` go
    by those, and the port that he came in by. The longest episode has had `lifetime` ticks.
    """

    rooms: dict[str, Room] = {}
    level: _Whole | None = None
    strides: dict[str, list[int]] = {}
    links: dict[str, Key] = {}
    transient: frozenset[str] = frozenset()
    mobile: frozenset[str] = frozenset()
    structural: frozenset[str] = frozenset()
    entries: dict[str, Entry] = {}
    lifetime: _Count = 0

    def room(self, key: Key | None) -> Room | None:
        return self.rooms.get(name(key)) if key else None

    def structure(self, look: Look) -> str:
        return _structure(look, self.structural - self.transient)

    def stride(self, exit: Port) -> int | None:
        """How many rooms on an exit leads, if that is known."""
        if exit[0] > 1 or exit[1] == self.level:
            return 1
        return _elected(tuple(self.strides.get(str(exit[1]), ())))

    def beyond(self, key: Key, side: int, rooms: int = 1) -> Key:
        for _ in range(rooms):
            step = key[0] + _STEPS[side][0], key[1] + _STEPS[side][1]
            key = self.links.get(name((*key, side)), step) if self.links else step
        return key

    def is_surveyed(self, key: Key, side: int) -> bool:
        """Whether he would know where an exit on this side leads, whatever its stride."""
        return all(self.room(self.beyond(key, side, n + 1)) for n in range(LONGEST_STRIDE))

    def locate(self, was: Whereabouts, exit: Port, look: Look) -> Whereabouts:
        """Where he is after leaving by `exit`, or at the `START`. It changes nothing."""
        trail, key = (*was.trail[1 - _TRAIL_ROOMS :], (exit, look)), None
        if exit == START:
            key = (0, 0) if not self.rooms or self._fits((0, 0), look) else None
        elif was.room and (self.room(was.room) or not self.links):  # A ring drops its overlap.
            strides = [n] if (n := self.stride(exit)) else self._strides(was.room, exit, look)
            key = self.beyond(was.room, exit[0], strides[0]) if len(strides) == 1 else None
        if key is None or (self.room(key) and not self._fits(key, look)):
            ends = list(self._ends(trail[-3:])) or list(self._ends(trail[-2:]))
            key = ends[0] if len(ends) == 1 and (key is None or len(trail) > 2) else key
        return Whereabouts(key, exit if exit == START else (exit[0] ^ 1, exit[1]), trail, was.room)

    def recognise(self, was: Whereabouts, look: Look) -> Whereabouts:
        """Where he is after a death, which may have put him back in another room."""
        if not was.room or not self.room(was.room) or self._fits(was.room, look):
            return was
        keys = [key for key in map(key_of, self.rooms) if self._fits(key, look)]
        keys = [was.origin] if was.origin and was.origin in keys else keys
        return Whereabouts(keys[0], START, ((START, look),)) if len(keys) == 1 else was

    def enter(self, here: Whereabouts, counted: bool = True) -> None:
        """Add a room, or correct it. The last few rooms may turn out to be ones that it has."""
        exit, look = here.trail[-1]
        if counted:
            entry = self._entry(here)
            entry.times += 1
            entry.fade()
        if here.origin and self.stride(exit) is None:
            found = self._strides(here.origin, exit, look)
            self.strides.setdefault(str(exit[1]), []).extend(found)
        kept = self.room(here.room) or len(self.rooms) < MAX_ROOMS
        if here.room and kept and not self._fits(here.room, look):
            self.rooms[name(here.room)] = Room(look)
            self._close_ring(here.room, here.trail)

    def cross(self, here: Whereabouts, to: Port, ticks: int) -> Crossing:
        """He has got to an exit or a `PRIZE`, so long after he came in."""
        entry = self._entry(here)
        entry.retreats += to == here.port and ticks > _GLANCE_TICKS
        known = entry.crossings
        crossing = next((each for each in known if each.to == to), None)
        if crossing is None:
            known.append(crossing := Crossing(to))
        crossing.times += 1
        # One long look round, or one long wait, says little of the next time.
        ticks = min(ticks, round(2 * crossing.ticks)) if crossing.times > 1 else ticks
        rate = max(_rate(crossing.times), 0.5 * (2 * ticks < crossing.ticks))
        crossing.ticks = round(crossing.ticks + rate * (ticks - crossing.ticks), 1)
        return crossing

    def age(self) -> None:
        """An episode begins. He improves, so his old deaths and failures count for less."""
        for entry in self.entries.values():
            entry.fade()
            entry.retreats //= 2

    def die(self, here: Whereabouts) -> None:
        entry = self._entry(here)
        entry.deaths = round(entry.deaths + _rate(entry.times), 5)

    def entry(self, structure: str, port: Port) -> Entry:
        return self.entries.get(f"{structure}: {name(port)}") or Entry()

    def _entry(self, here: Whereabouts) -> Entry:
        structure = self.structure(here.trail[-1][1])
        return self.entries.setdefault(f"{structure}: {name(here.port)}", Entry())

    def _close_ring(self, key: Key, trail: Sequence[tuple[Port, Look]]) -> None:
        side = trail[-1][0][0]
        straight = {exit for exit, _ in trail} == {(side, self.level)} and len(
            trail
        ) == _TRAIL_ROOMS
        varied = (
            len({_parts(look, self.transient, self.mobile) for _, look in trail}) > _TRAIL_ROOMS / 2
        )
        ends = [end for end in self._ends(trail) if end != key] if straight and varied else []
        if (
            len(ends) != 1
            or self.links
            or (ends[0][0] - key[0]) * _STEPS[side][0] > -2 * _TRAIL_ROOMS
        ):
            return
        twin = self.beyond(ends[0], side)
        while self.room(self.beyond(twin, side ^ 1)):
            self.rooms.pop(name(key), None)
            key, twin = self.beyond(key, side ^ 1), self.beyond(twin, side ^ 1)
        self.links = {name((*key, side)): twin, name((*twin, side ^ 1)): key}

    def _fits(self, key: Key, look: Look) -> bool:
        """What moves may be hidden for a moment."""
        if (room := self.room(key)) is None:
            return False
        (a, b), (c, d) = (_parts(each, self.transient, self.mobile) for each in (look, room.look))
        return a == c and (b <= d or d <= b) and len(b ^ d) <= 1

    def _strides(self, key: Key, exit: Port, look: Look) -> list[int]:
        strides = range(1, LONGEST_STRIDE + 1) if self.is_surveyed(key, exit[0]) else ()
        return [n for n in strides if self._fits(self.beyond(key, exit[0], n), look)]

    def _ends(self, trail: Sequence[tuple[Port, Look]]) -> Iterator[Key]:
        """The rooms in which this trail can end, if it has a step and all its strides are known."""
        for end in map(key_of, self.rooms if len(trail) > 1 else ()):
            key = end
            for i, (exit, look) in reversed(list(enumerate(trail))):
                if not self._fits(key, look) or (i and not self.stride(exit)):
                    break
                key = self.beyond(key, exit[0] ^ 1, self.stride(exit) or 0) if i else key
            else:
                yield end


def _rate(times: int) -> float:
    """The weight in a mean of the last of so many tries. He improves, so the first count least."""
    return max(3 / (max(times, 1) + 2), 1 / _KEPT_CROSSINGS)


def name(numbers: Iterable[int]) -> str:
    """As the key of a saved table."""
    return " ".join(map(str, numbers))


@lru_cache(64)
def _elected(votes: tuple[int, ...]) -> int | None:
    (stride, most), (_, next_most), *_ = [*Counter(votes).most_common(2), (0, 0), (0, 0)]
    return stride if most >= max(_STRIDE_VOTES, next_most + 1) else None


@lru_cache(2 * MAX_ROOMS)
def key_of(text: str) -> Key:
    x, y = map(int, text.split())
    return x, y


@lru_cache(2 * MAX_ROOMS)
def _parts(
    look: Look, transient: frozenset[str], mobile: frozenset[str]
) -> tuple[Look, frozenset[str]]:
    """What tells rooms apart: the objects that stay put, and the classes of those that move."""
    lasting = [thing for thing in look if thing[0] not in transient]
    return frozenset(t for t in lasting if t[0] not in mobile), mobile & {cls for cls, _ in lasting}


@lru_cache(2 * MAX_ROOMS)
def _structure(look: Look, structural: frozenset[str]) -> str:
    return ", ".join(
        f"{cls or 'layout'} {n}" for cls, n in sorted(look) if not cls or cls in structural
    )
