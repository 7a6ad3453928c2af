"""Choosing the way from room to room, by Dijkstra's algorithm on the room graph.

In training the route leads to the nearest novelty. In evaluation, or with none left, it follows a
tour of the rooms that pay. Off the map, the player goes straight on.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from oomdp.config.platformer import RoutesConfig
from oomdp.core.jit import Array
from oomdp.dynamics.platformer.directions import HORIZONTAL_SIDES
from oomdp.dynamics.platformer.rooms import PRIZE, MapLocation, Port, RoomKey, RoomMap
from oomdp_agents.platformer.route_costs import (
    FAILURE_COST,
    CrossingCosts,
    Reachability,
    RouteQuery,
)
from oomdp_agents.platformer.tours import UNREACHABLE, TourStop, next_stop

# With no map to go by, exits are ranked by these costs.
_BACK_COST = 600.0
_OTHER_LEVEL_COST = 300.0
_ASIDE_COST = 100.0


class _Vertex(NamedTuple):
    """A vertex of the graph: a `room`, and the `port` that the player comes into it by."""

    room: RoomKey
    port: Port


# An exit whose stride is not yet known leads here.
_UNKNOWN_ROOM = _Vertex((int(UNREACHABLE), 0), Port(0, 0))


class _Graph(NamedTuple):
    """The part of the room graph that the player can reach.

    Attributes:
        vertices: The first is where the player is.
        costs: The cost of each edge, between indices into `vertices`.
        first_edges: For each exit of this room, the index that it leads to and the cost.
    """

    vertices: list[_Vertex]
    costs: csr_matrix
    first_edges: dict[Port, tuple[int, float]]


class RoutePlanner:
    """Plans one episode's routes. `heading` is the side of progress, if the game has one.

    All that it remembers is by the items carried, since those change what can be done.
    """

    def __init__(self, heading: int | None, config: RoutesConfig) -> None:
        self._heading, self._config = heading, config
        # The exits that have been given up, and whether each is unreachable or only dangerous.
        self._closed: dict[tuple[_Vertex, Port, frozenset[str]], bool] = {}
        self._reachability: dict[tuple[str, frozenset[str]], Reachability] = {}
        self._visited: set[tuple[RoomKey, frozenset[str]]] = set()
        self._looted: set[tuple[RoomKey, frozenset[str]]] = set()
        # The exits last chosen, and how often each has been chosen in a room that was then left.
        self._chosen: list[tuple[RoomKey | None, Port, frozenset[str]]] = []
        self._times_taken: Counter[tuple[RoomKey | None, Port, frozenset[str]]] = Counter()
        self._tour: list[RoomKey] = []

    def choose_exits(self, query: RouteQuery, offered: Sequence[Port]) -> list[Port]:
        """Return the best of the `offered` ports to leave by, once this room's prizes are taken."""
        costs = self._costs_by_map(query, offered)
        if not costs and not all(self._closed.values()):  # Try the dangerous exits again.
            self._closed = {way: True for way, unreachable in self._closed.items() if unreachable}
            costs = self._costs_by_map(query, offered)
        costs = costs or {port: self._cost_without_map(query, port) for port in offered}
        least = min(costs.values(), default=0)
        best = [port for port, cost in costs.items() if cost == least]
        self._chosen = [(query.location.room, port, query.carried) for port in best]
        return best

    def leave_room(self) -> None:
        """Note that the player has left the room that the last exits were chosen for."""
        self._times_taken.update(self._chosen)
        self._chosen = []

    def close_exit(
        self, here: MapLocation, exit: Port, carried: frozenset[str], unreachable: bool
    ) -> None:
        """Leave an exit out of routes. Unless it is `unreachable`, it is a last resort."""
        if here.room:
            self._closed[_Vertex(here.room, here.port), exit, carried] = unreachable

    def note_reachable(
        self, structure: str, carried: frozenset[str], port: Port, exits: set[Port]
    ) -> None:
        """Remember the exits that the laws connect to a port, in rooms of this structure."""
        self._reachability.setdefault((structure, carried), {})[port] = exits

    def _cost_without_map(self, query: RouteQuery, exit: Port) -> float:
        """Rank an exit: onwards is best, and then the level on which play began."""
        home = True
        if exit.side in HORIZONTAL_SIDES:
            highest = min(port.level for port in query.ports if port.side in HORIZONTAL_SIDES)
            home = exit.level == (query.room_map.level or highest)
        back, onward = exit == query.location.port, exit.side == self._heading
        if home and self._heading is not None and not (back and onward):
            return 0 if onward else _BACK_COST
        faults = (back, _BACK_COST), (not home, _OTHER_LEVEL_COST), (not onward, _ASIDE_COST)
        return sum(cost for applies, cost in faults if applies)

    def _costs_by_map(self, query: RouteQuery, offered: Sequence[Port]) -> dict[Port, float]:
        """Return the cost of the way to the next target, by each offered exit that has a way."""
        here = query.location
        if here.room is None:
            return {}
        self._visited.add((here.room, query.carried))
        if _reaches_prizes(query.room_map, _Vertex(here.room, here.port)):
            self._looted.add((here.room, query.carried))
        crossing = CrossingCosts(query, self._heading, self._config.death_cost)
        graph = self._build_graph(query, _Vertex(here.room, here.port), crossing)
        final_costs = self._choose_targets(query, graph, crossing)
        targets = np.flatnonzero(np.isfinite(final_costs))
        if not len(targets):
            return {}
        to_go = (dijkstra(graph.costs.T, indices=targets) + final_costs[targets, None]).min(axis=0)
        costs = {exit: cost + float(to_go[to]) for exit, (to, cost) in graph.first_edges.items()}
        return {exit: costs[exit] for exit in offered if costs.get(exit, np.inf) < UNREACHABLE}

    def _choose_targets(self, query: RouteQuery, graph: _Graph, crossing: CrossingCosts) -> Array:
        """Return the cost of ending the route at each vertex, which is infinite for most."""
        novel, stops = self._novelties_and_stops(query, graph.vertices, crossing)
        if not stops or (query.exploring and novel.any()):
            return np.where(novel, 0.0, np.inf)
        if not self._config.tours:
            final_costs = np.full(len(novel), np.inf)
            final_costs[[vertex for stop in stops.values() for vertex in stop.vertices]] = 0
            return final_costs
        ticks_left = (query.room_map.lifetime or UNREACHABLE) - query.tick
        self._tour, final_costs = next_stop(graph.costs, stops, self._tour, ticks_left)
        return final_costs

    def _novelties_and_stops(
        self, query: RouteQuery, vertices: list[_Vertex], crossing: CrossingCosts
    ) -> tuple[Array, dict[RoomKey, TourStop]]:
        """Return whether each vertex has something new, and the rooms that still pay."""
        room_map, carried = query.room_map, query.carried
        unseen = np.array(
            [not room_map.room(key) and (key, carried) not in self._visited for key, _ in vertices]
        )
        onward = unseen & [crossing.is_onward(vertex.port) for vertex in vertices]
        pressing_on = onward.any()  # Other novelties can wait while there are new rooms ahead.
        novel = onward if pressing_on else unseen
        novel |= [vertex == _UNKNOWN_ROOM for vertex in vertices]
        stops: dict[RoomKey, TourStop] = {}
        for index, vertex in enumerate(vertices):
            room = room_map.room(vertex.room)
            looted = (vertex.room, carried) in self._looted
            if not room or looted or not _reaches_prizes(room_map, vertex):
                continue
            appraisals = [query.appraise(kind) for kind in room.kinds]
            if (
                query.exploring
                and not pressing_on
                and any(untouched for _, untouched in appraisals)
            ):
                novel[index] = True
            if pays := max((pays for pays, _ in appraisals), default=0):
                stops.setdefault(vertex.room, TourStop(pays, [])).vertices.append(index)
        return novel, stops

    def _build_graph(self, query: RouteQuery, start: _Vertex, crossing: CrossingCosts) -> _Graph:
        """Expand the graph breadth first from where the player is."""

        @cache
        def exit_costs(structure: str, port: Port) -> dict[Port, float]:
            reachability = self._reachability.get((structure, query.carried), {})
            return crossing.to_exits(structure, port, reachability)

        vertices, indices = [start], {start: 0}
        edges: dict[tuple[int, int], float] = {}
        first_edges: dict[Port, tuple[int, float]] = {}
        for index, vertex in enumerate(vertices):  # The list grows as it is read.
            room = query.room_map.room(vertex.room)
            if room is None and vertex != start:
                continue
            signature = room.signature if room else query.location.trail[-1].signature
            for exit, cost in exit_costs(query.room_map.structure(signature), vertex.port).items():
                # Where the map is a little wrong, routes could lead round in a circle for ever.
                times_taken = self._times_taken[vertex.room, exit, query.carried]
                cost += FAILURE_COST * max(times_taken - 1, 0) ** 2
                target = _destination(query, vertex.room, exit, times_taken)
                if target is None or (vertex, exit, query.carried) in self._closed:
                    continue
                if target not in indices:
                    indices[target] = len(vertices)
                    vertices.append(target)
                edges[index, indices[target]] = max(cost, 1)
                if vertex == start:
                    first_edges[exit] = indices[target], cost
        ends = np.array(list(edges), int).reshape(-1, 2).T
        costs = csr_matrix((list(edges.values()), ends), (len(vertices), len(vertices)))
        return _Graph(vertices, costs, first_edges)


def _destination(query: RouteQuery, room: RoomKey, exit: Port, times_taken: int) -> _Vertex | None:
    """Return where an exit leads. An unknown stride is worth a try where it would be learned."""
    if stride := query.room_map.stride(exit):
        return _Vertex(query.room_map.beyond(room, exit.side, stride), exit.facing())
    if query.exploring and not times_taken and query.room_map.is_surveyed(room, exit.side):
        return _UNKNOWN_ROOM
    return None


def _reaches_prizes(room_map: RoomMap, vertex: _Vertex) -> bool:
    """Say whether a way in leads to a room's prizes. On the home level it is taken to."""
    if vertex.port.level in (0, room_map.level):
        return True
    room = room_map.room(vertex.room)
    if room is None:
        return False
    entrance = room_map.entrance(room_map.structure(room.signature), vertex.port)
    return any(traversal.to == PRIZE for traversal in entrance.traversals)
