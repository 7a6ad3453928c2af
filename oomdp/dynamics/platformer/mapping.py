"""Learning the room graph. Each function takes a map, and returns a new one."""

from typing import NamedTuple

from msgspec.structs import replace

from oomdp.core.transition import Tick
from oomdp.dynamics.platformer.filter.belief import PlatformerBelief
from oomdp.dynamics.platformer.filter.location import TRAIL_ROOMS
from oomdp.dynamics.platformer.rooms import (
    GRID_STEPS,
    LAYOUT,
    MAX_ROOMS,
    PRIZE,
    START,
    Arrival,
    Entrance,
    MapLocation,
    Port,
    Room,
    RoomKey,
    RoomMap,
    Traversal,
    entrance_key,
    key_text,
)
from oomdp.dynamics.rulebook import Rulebook
from oomdp.dynamics.screen import opposite

_DITHER_TICKS = 300  # Coming in again by the same way within this time is no new try.
_GLANCE_TICKS = 8  # Turning back within this time is no failure to cross.
_REMEMBERED_TRIES = 200  # The latest try always has at least 1 / this of the weight in a mean.
_DEATH_DIGITS = 5  # A rate of deaths is stored to this many places.


class _SpentItem(NamedTuple):
    """Going from an `entrance` to an `exit` used up an item, when the episode had this `score`."""

    entrance: str
    exit: Port
    score: float


class RoomMapper:
    """Follows one episode, and adds its rooms and traversals to the map."""

    def __init__(self) -> None:
        self._here: MapLocation | None = None
        self._items_held: set[str] = set()  # All that the player has carried in this room.
        self._score = 0.0
        self._last_entered: dict[tuple[RoomKey | None, Port], int] = {}
        self._spent: list[_SpentItem] = []

    def observe(
        self,
        room_map: RoomMap,
        before: PlatformerBelief,
        after: PlatformerBelief,
        tick: Tick,
        layout: int,
    ) -> RoomMap:
        """Return the map after a tick. The terrain's `layout` may have been numbered only now."""
        if not after.location.trail:
            return room_map
        ticks_in_room = after.scene.tick - before.scene.entered
        if after.scene.tick > room_map.lifetime:
            room_map = replace(room_map, lifetime=after.scene.tick)
        if any(tick.crossed) and not after.responded:  # The game has carried the player across.
            self._here = after.location._replace(port=START)
            return room_map
        if self._here and any(tick.crossed):
            room_map = self._leave(room_map, self._here, after, ticks_in_room)
        if self._here is None or any(tick.crossed):
            self._here = _with_layout(after.location, layout)
            room_map = self._enter(room_map, self._here, after.scene.tick)
        self._items_held |= after.carried
        self._score += tick.reward
        for spent in self._spent:
            room_map = _with_return(room_map, spent, self._score - spent.score)
        if tick.died:
            room_map = with_death(room_map, self._here)
        if tick.reward > 0:
            room_map = with_traversal(room_map, self._here, PRIZE, ticks_in_room)
        key = after.location.room
        if key and (room := room_map.room(key)) and not room.kinds.issuperset(after.kinds):
            room_map = _with_room(room_map, key, replace(room, kinds=room.kinds.union(after.kinds)))
        return room_map

    def _leave(
        self, room_map: RoomMap, left: MapLocation, after: PlatformerBelief, ticks: int
    ) -> RoomMap:
        exit = after.location.trail[-1].exit
        if self._items_held - after.carried:
            self._spent.append(_SpentItem(_entrance_of(room_map, left)[0], exit, self._score))
        self._items_held.clear()
        return with_traversal(room_map, left, exit, ticks)

    def _enter(self, room_map: RoomMap, here: MapLocation, tick: int) -> RoomMap:
        last = self._last_entered.get((here.room, here.port))
        self._last_entered[here.room, here.port] = tick
        if last is None or tick - last >= _DITHER_TICKS:
            key, entrance = _entrance_of(room_map, here)
            entrance = _with_safe_try(replace(entrance, times=entrance.times + 1))
            room_map = _with_entrance(room_map, key, entrance)
        return with_arrival(room_map, here)


def with_arrival(room_map: RoomMap, here: MapLocation) -> RoomMap:
    """Vote for the stride of the exit just taken, and add or correct the room that it led to."""
    arrival = here.trail[-1]
    if here.origin and room_map.stride(arrival.exit) is None:
        level = str(arrival.exit.level)
        votes = *room_map.strides.get(level, ()), *room_map.matching_strides(here.origin, arrival)
        room_map = replace(room_map, strides=room_map.strides | {level: votes})
    has_space = room_map.room(here.room) or len(room_map.rooms) < MAX_ROOMS
    if here.room and has_space and not room_map.matches(here.room, arrival.signature):
        room_map = _with_room(room_map, here.room, Room(arrival.signature))
        if alias := _earlier_alias(room_map, here.room, here.trail):
            room_map = _with_ring(room_map, here.room, alias, arrival.exit.side)
    return room_map


def with_traversal(room_map: RoomMap, here: MapLocation, to: Port, ticks: int) -> RoomMap:
    """Record that the player got to an exit or a `PRIZE`, so many ticks after coming in."""
    key, entrance = _entrance_of(room_map, here)
    if to == here.port and ticks > _GLANCE_TICKS:
        entrance = replace(entrance, retreats=entrance.retreats + 1)
    old = _traversal_to(entrance, to)
    if old.times:  # One long search or wait says little of the next time.
        ticks = min(ticks, round(2 * old.ticks))
    weight = _weight_of_latest(old.times + 1)
    if 2 * ticks < old.ticks:  # The player has found a much better way.
        weight = max(weight, 0.5)
    mean = round(old.ticks + weight * (ticks - old.ticks), 1)
    new = replace(old, times=old.times + 1, ticks=mean)
    return _with_entrance(room_map, key, _replace_traversal(entrance, new))


def with_death(room_map: RoomMap, here: MapLocation) -> RoomMap:
    """Count a death against the way in, whose latest try was taken to be safe."""
    key, entrance = _entrance_of(room_map, here)
    deaths = round(entrance.deaths + _weight_of_latest(entrance.times), _DEATH_DIGITS)
    return _with_entrance(room_map, key, replace(entrance, deaths=deaths))


def aged(room_map: RoomMap) -> RoomMap:
    """Discount old deaths and retreats as an episode begins, since the player improves."""
    entrances = {
        key: replace(_with_safe_try(entrance), retreats=entrance.retreats // 2)
        for key, entrance in room_map.entrances.items()
    }
    return replace(room_map, entrances=entrances)


def with_class_roles(room_map: RoomMap, book: Rulebook) -> RoomMap:
    """Note which classes are transient, mobile and structural, by a rulebook's laws and rules."""
    vanishing = {cycle.cls for cycle in book.cycles if not all(boxes for _, boxes in cycle.frames)}
    collected = {rule.of for rule in book.rules if rule.reward > 0}
    mobile = room_map.mobile.union(law.cls for law in book.motions) | {c.cls for c in book.cycles}
    barring = {rule.of for rule in book.rules if rule.blocks or (rule.drops and not rule.kills)}
    climbed = {p.of for p in book.primitives if p.of and p.mode == "climbing"}
    return replace(
        room_map,
        transient=room_map.transient | vanishing | collected,
        mobile=mobile,
        structural=frozenset(barring | climbed) - mobile,
    )


def _earlier_alias(room_map: RoomMap, key: RoomKey, trail: tuple[Arrival, ...]) -> RoomKey | None:
    """Return a room far behind that the new room `key` really is, if the world is a ring.

    The evidence is a straight run of varied rooms that occurs at just one other place on the map.
    """
    side = trail[-1].exit.side
    straight = all(arrival.exit == (side, room_map.level) for arrival in trail)
    varied = len({room_map.landmarks(arrival.signature) for arrival in trail}) > TRAIL_ROOMS / 2
    if room_map.links or len(trail) < TRAIL_ROOMS or not (straight and varied):
        return None
    aliases = [end for end in room_map.trail_ends(trail) if end != key]
    if len(aliases) != 1:
        return None
    (alias_x, _), (x, _), (dx, _) = aliases[0], key, GRID_STEPS[side]
    return aliases[0] if (x - alias_x) * dx >= 2 * TRAIL_ROOMS else None


def _with_ring(room_map: RoomMap, key: RoomKey, alias: RoomKey, side: int) -> RoomMap:
    """Drop the rooms at the end of the map that repeat those at its start, and link the ends."""
    back, last, first = opposite(side), key, room_map.beyond(alias, side)
    rooms = dict(room_map.rooms)
    while key_text(room_map.beyond(first, back)) in rooms:
        rooms.pop(key_text(last), None)
        last, first = room_map.beyond(last, back), room_map.beyond(first, back)
    links = {key_text((*last, side)): first, key_text((*first, back)): last}
    return replace(room_map, rooms=rooms, links=links)


def _with_return(room_map: RoomMap, spent: _SpentItem, paid_since: float) -> RoomMap:
    """Keep the most that has been paid after a traversal that used up an item."""
    entrance = room_map.entrances.get(spent.entrance, Entrance())
    traversal = _traversal_to(entrance, spent.exit)
    best = max(traversal.best_return or 0, paid_since)
    if best == traversal.best_return:
        return room_map
    entrance = _replace_traversal(entrance, replace(traversal, best_return=best))
    return _with_entrance(room_map, spent.entrance, entrance)


def _with_layout(here: MapLocation, layout: int) -> MapLocation:
    exit, signature = here.trail[-1]
    objects = [(cls, column) for cls, column in signature if cls != LAYOUT]
    arrival = Arrival(exit, frozenset([*objects, (LAYOUT, layout)]))
    return here._replace(trail=(*here.trail[:-1], arrival))


def _weight_of_latest(times: int) -> float:
    """Return the weight of the last of so many tries. It is over 1 / n, as the player improves."""
    return max(3 / (max(times, 1) + 2), 1 / _REMEMBERED_TRIES)


def _with_safe_try(entrance: Entrance) -> Entrance:
    deaths = entrance.deaths * (1 - _weight_of_latest(entrance.times))
    return replace(entrance, deaths=round(deaths, _DEATH_DIGITS))


def _entrance_of(room_map: RoomMap, here: MapLocation) -> tuple[str, Entrance]:
    structure = room_map.structure(here.trail[-1].signature)
    return entrance_key(structure, here.port), room_map.entrance(structure, here.port)


def _traversal_to(entrance: Entrance, to: Port) -> Traversal:
    return next((each for each in entrance.traversals if each.to == to), Traversal(to))


def _replace_traversal(entrance: Entrance, new: Traversal) -> Entrance:
    traversals = {each.to: each for each in entrance.traversals} | {new.to: new}
    return replace(entrance, traversals=tuple(traversals.values()))


def _with_entrance(room_map: RoomMap, key: str, entrance: Entrance) -> RoomMap:
    return replace(room_map, entrances=room_map.entrances | {key: entrance})


def _with_room(room_map: RoomMap, key: RoomKey, room: Room) -> RoomMap:
    return replace(room_map, rooms=room_map.rooms | {key_text(key): room})
