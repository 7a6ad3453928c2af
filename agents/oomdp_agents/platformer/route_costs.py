"""What it costs to cross a room from one port to another, in ticks, by the records of the map."""

from collections.abc import Callable, Sequence
from statistics import median
from typing import NamedTuple

from oomdp.dynamics.platformer.directions import HORIZONTAL_SIDES
from oomdp.dynamics.platformer.rooms import PRIZE, START, Entrance, MapLocation, Port, RoomMap
from oomdp.dynamics.platformer.simulator.laws import ObjectKind
from oomdp.dynamics.screen import opposite

Reachability = dict[Port, set[Port]]
"""In rooms of one structure, the ports that the laws let the player get to from each way in."""

FAILURE_COST = 40.0  # This is charged for the square of the times that a way has not worked.
_MAX_FAILED_ENTRIES = 12  # A guessed way that has not been found in this many entries is dropped.
_EXCUSED_RETREATS = 3  # This many retreats may have had other reasons than a blocked way.
_OPTIMISTIC_DEATHS = 1.2  # In training, this / sqrt(entries) is taken off the rate of deaths.
_PESSIMISTIC_DEATHS = 0.1  # In evaluation, this / entries is added to it.
_FREE_DEATH_RATE = 0.02  # Deaths up to this rate take only the player's spare lives.


class RouteQuery(NamedTuple):
    """All that a route depends on.

    Attributes:
        room_map: The current map.
        location: Where the player is on it.
        ports: The ports that any room may have.
        carried: The classes of the items that the player carries.
        appraise: What a kind of object pays, and whether it has yet to be touched.
        exploring: Whether to make for what is new, and by ways that are only guessed.
        tick: The tick of the episode.
    """

    room_map: RoomMap
    location: MapLocation
    ports: Sequence[Port]
    carried: frozenset[str]
    appraise: Callable[[ObjectKind], tuple[float, bool]]
    exploring: bool
    tick: int


class CrossingCosts:
    """The costs of crossing rooms, for one query. `heading` is the side of progress, if any."""

    def __init__(self, query: RouteQuery, heading: int | None, death_cost: float) -> None:
        self._query, self._heading, self._death_cost = query, heading, death_cost
        entrances = query.room_map.entrances.values()
        ticks = [each.ticks for entrance in entrances for each in entrance.traversals]
        self._usual_ticks = median([each for each in ticks if each > 1] or [1])

    def is_onward(self, port: Port) -> bool:
        """Say whether coming in by a port is progress, on the level where play began."""
        on_home_level = port.level in (0, self._query.room_map.level)
        return opposite(port.side) == self._heading and on_home_level

    def to_exits(self, structure: str, port: Port, reachability: Reachability) -> dict[Port, float]:
        """Return the cost from a way into a room to each exit that may be reached from it."""
        entrance = self._query.room_map.entrance(structure, port)
        ticks = self._guessed_ticks(entrance, port, reachability) | self._measured_ticks(entrance)
        ticks_to_prize = ticks.pop(PRIZE, 0)
        danger = self._danger(entrance, port)
        costs = {exit: each + danger for exit, each in ticks.items()}
        if port != START:  # The player can always turn back, though only after any prize.
            costs[port] = 1 + 2 * ticks_to_prize
        return costs

    def _guessed_ticks(
        self, entrance: Entrance, port: Port, reachability: Reachability
    ) -> dict[Port, float]:
        """Guess that the way straight on is open, and in training any not known to be shut."""
        ticks: dict[Port, float] = {}
        if self._heading is not None and (port == START or self.is_onward(port)):
            level = self._query.room_map.level if self._heading in HORIZONTAL_SIDES else 0
            ticks[Port(self._heading, level or 0)] = self._usual_ticks
        if not self._query.exploring:
            return ticks
        for exit in self._query.ports:
            connected = _are_connected(reachability, port, exit)
            if connected:
                ticks[exit] = self._usual_ticks
            elif connected is None and entrance.times <= _MAX_FAILED_ENTRIES:
                ticks[exit] = self._usual_ticks + FAILURE_COST * entrance.times**2
        return ticks

    def _measured_ticks(self, entrance: Entrance) -> dict[Port, float]:
        """In evaluation, a key is kept for the way after which the player has been paid most."""
        if self._query.exploring:  # A first crossing is slow, so it is hoped to become the usual.
            return {
                Port(*each.to): each.ticks if each.times > 1 else min(each.ticks, self._usual_ticks)
                for each in entrance.traversals
            }
        best = max((each.best_return or 0 for each in entrance.traversals), default=0)
        return {
            Port(*each.to): each.ticks
            for each in entrance.traversals
            if each.best_return in (None, best)
        }

    def _danger(self, entrance: Entrance, port: Port) -> float:
        """Return the cost of the deaths, and of the retreats, that are expected on coming in."""
        times = max(entrance.times, 1)
        if self._query.exploring:  # A danger is overcome only by meeting it.
            deaths = entrance.deaths - _OPTIMISTIC_DEATHS / times**0.5
        else:
            deaths = entrance.deaths + _PESSIMISTIC_DEATHS / times
        crossings = sum(each.times for each in entrance.traversals if each.to not in (port, PRIZE))
        retreats = max(entrance.retreats - _EXCUSED_RETREATS, 0)
        there_and_back = 2 * self._usual_ticks * retreats / (crossings + 1)
        return float(self._death_cost * max(deaths - _FREE_DEATH_RATE, 0) + there_and_back)


def _are_connected(reachability: Reachability, port: Port, exit: Port) -> bool | None:
    """Say whether one port leads to another, by the surveys from any way in; None if unknown."""
    if port in reachability:
        return exit in reachability[port]
    if any(port in reached and exit in reached for reached in reachability.values()):
        return True
    if any(port in reached or exit in reached for reached in reachability.values()):
        return False
    return None
