"""Finding which room of the map the player is in, by dead reckoning and by appearance."""

from oomdp.dynamics.platformer.rooms import (
    START,
    Arrival,
    MapLocation,
    RoomKey,
    RoomMap,
    RoomSignature,
    key_of,
)

TRAIL_ROOMS = 6  # This many arrivals are remembered, and must repeat before a ring is believed.


def first_location(room_map: RoomMap, screen: RoomKey, signature: RoomSignature) -> MapLocation:
    """Return where the player is as the filter starts, on a `screen` counted from the first."""
    fits = not room_map.room(screen) or room_map.matches(screen, signature)
    return MapLocation(screen if fits else None, START, (Arrival(START, signature),))


def locate(room_map: RoomMap, previous: MapLocation, arrival: Arrival) -> MapLocation:
    """Return where the player is after an arrival by an exit."""
    trail = (*previous.trail[1 - TRAIL_ROOMS :], arrival)
    key = _reckon(room_map, previous.room, arrival)
    contradicted = key and room_map.room(key) and not room_map.matches(key, arrival.signature)
    if key is None or contradicted:
        ends = room_map.trail_ends(trail[-3:]) or room_map.trail_ends(trail[-2:])
        if len(ends) == 1 and (key is None or len(trail) > 2):
            key = ends[0]
    return MapLocation(key, arrival.exit.facing(), trail, previous.room)


def _reckon(room_map: RoomMap, origin: RoomKey | None, arrival: Arrival) -> RoomKey | None:
    """Return the key that an exit leads to by the grid, if its stride can be told."""
    if origin is None or (room_map.links and not room_map.room(origin)):
        return None  # The second case is a room that was dropped as a ring closed.
    stride = room_map.stride(arrival.exit)
    strides = [stride] if stride else room_map.matching_strides(origin, arrival)
    return room_map.beyond(origin, arrival.exit.side, strides[0]) if len(strides) == 1 else None


def relocate(room_map: RoomMap, here: MapLocation, signature: RoomSignature) -> MapLocation:
    """Return where the player is after a death, which may have put it back in another room."""
    if not here.room or not room_map.room(here.room) or room_map.matches(here.room, signature):
        return here
    keys = [key for key in map(key_of, room_map.rooms) if room_map.matches(key, signature)]
    if here.origin and here.origin in keys:
        keys = [here.origin]
    return MapLocation(keys[0], START, (Arrival(START, signature),)) if len(keys) == 1 else here
