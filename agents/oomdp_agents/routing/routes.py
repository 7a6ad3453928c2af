"""Choosing the way from room to room. Costs are in ticks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from oomdp.core.jit import Array
from oomdp.dynamics.modes.laws import Kind
from oomdp.dynamics.modes.rooms import PRIZE, Key, Map, Port, Whereabouts

Node = tuple[Key, Port]
"""A room, and the port that he comes into it by."""
# A death on the way; and, for each time squared that he has come in without finding it, a way
# across that has never been tried.
_DEATH_TICKS, _FAILED_TICKS, _MOST_ENTRIES, _UNCROSSED_TICKS = 3000.0, 40.0, 12, 200.0
# With no map to go by: turning back, and keeping to another level.
_BACK_TICKS, _OTHER_LEVEL_TICKS, _ASIDE_TICKS, _MOST_TICKS = 600.0, 300.0, 100.0, 900.0
_MOST_STOPS, _FIRST_STOPS, _FAR = 48, 6, 1e6


@dataclass
class Routes:
    """One episode's. `side` is that of the direction of progress, if there is one.

    `shut` has the exits that could not be reached, and `spent` the rooms that he has been to, both
    with what he carried. `tour` is the order in which he means to visit the rooms that pay.
    """

    side: int | None
    shut: set[tuple[Node, Port, frozenset[str]]] = field(default_factory=set)
    spent: set[tuple[Key, frozenset[str], bool]] = field(default_factory=set)
    tour: list[Key] = field(default_factory=list)

    def exits(
        self,
        world: Map,
        here: Whereabouts,
        ports: Sequence[Port],
        carried: frozenset[str],
        worth: Callable[[Kind], tuple[bool, bool]],
        exploring: bool,
    ) -> dict[Port, float]:
        """How much worse than the best each of `ports` is to leave by.

        `worth` says whether a kind of object pays, and whether it is worth a first touch.
        """
        found = self._by_map(world, here, ports, carried, worth, exploring) if here.room else {}
        if not found or min(found.values()) >= _FAR:
            found = {port: self._by_sight(world, here, port, ports) for port in ports}
        least = min(found.values(), default=0)
        return {port: min(cost - least, _MOST_TICKS) for port, cost in found.items()}

    def _by_sight(self, world: Map, here: Whereabouts, port: Port, ports: Sequence[Port]) -> float:
        """Onwards, and on the level where play began."""
        home = port[0] > 1 or port[1] == (world.level or min(y for side, y in ports if side < 2))
        back = port[0] == here.port[0] and port[1] == here.port[1]
        if home and self.side is not None and not (back and here.port[0] == self.side):
            return _BACK_TICKS * (port[0] != self.side)
        return (
            _BACK_TICKS * back
            + _OTHER_LEVEL_TICKS * (not home)
            + _ASIDE_TICKS * (port[0] != self.side)
        )

    def _by_map(
        self,
        world: Map,
        here: Whereabouts,
        ports: Sequence[Port],
        carried: frozenset[str],
        worth: Callable[[Kind], tuple[bool, bool]],
        exploring: bool,
    ) -> dict[Port, float]:
        assert here.room
        self.spent.add((here.room, carried, _reaches_prizes(world, (here.room, here.port))))
        nexts = {port: node for port in ports if (node := _through(world, here.room, port))}
        nodes, graph = self._graph(world, nexts.values(), carried)
        paying: dict[Key, list[int]] = {}
        novel = np.full(len(nodes), np.inf)
        # Other ways through known rooms can wait while there are new rooms straight on.
        onward = any(self._is_onward(world, node) and not world.room(node[0]) for node in nodes)
        aside = exploring and not onward
        for i, node in enumerate(nodes):
            if (room := world.room(node[0])) is None:
                novel[i] = (
                    np.inf
                    if node[0] == here.room or (onward and not self._is_onward(world, node))
                    else 0
                )
                continue
            pays, new = map(any, zip((False, False), *map(worth, room.kinds)))
            if (node[0], carried, True) not in self.spent and _reaches_prizes(world, node):
                paying.setdefault(node[0], []).extend([i] * pays)
                novel[i] = 0 if new and aside else novel[i]
            if aside and self._untried(world, node, ports, carried):
                entries = world.entries.get(world.way_in(room.look, node[1]), 0)
                novel[i] = min(novel[i], _FAILED_TICKS * entries**2)
        stops = {key: entries for key, entries in paying.items() if entries}
        if stops and not (exploring and np.isfinite(novel).any()):
            novel = self._next_stop(graph, stops, [nodes.index(node) for node in nexts.values()])
        # One more node, from which each goal is as far as it costs.
        goals = np.flatnonzero(np.isfinite(novel))
        backward = graph.T.tolil()
        backward.resize(len(nodes) + 1, len(nodes) + 1)
        backward[len(nodes), goals] = novel[goals] + 1
        left = np.minimum(dijkstra(backward.tocsr(), indices=len(nodes)), _FAR)
        costs = {
            port: float(left[nodes.index(nexts[port])]) if port in nexts else _FAR for port in ports
        }
        tries = self._untried(world, (here.room, here.port), ports, carried) if aside else []
        return costs | dict.fromkeys(tries, min(costs.values(), default=0) - _ASIDE_TICKS)

    def _is_onward(self, world: Map, node: Node) -> bool:
        """Whether it is come to in the direction of progress, on the level where play began."""
        return node[1][0] ^ 1 == self.side and node[1][1] in (0, world.level)

    def _untried(
        self, world: Map, node: Node, ports: Iterable[Port], carried: frozenset[str]
    ) -> list[Port]:
        """The exits that have seldom been reached from here, and that would not leave him lost."""
        room = world.room(node[0])
        way_in = world.way_in(room.look, node[1]) if room else ""
        if room is None or world.entries.get(way_in, 0) > _MOST_ENTRIES:
            return []
        tried = {
            c.to for c in world.crossings.get(way_in, ()) if c.times > 1 and world.stride(c.to)
        }
        return [
            port
            for port in ports
            if port not in tried and port != node[1] and (node, port, carried) not in self.shut
            if world.stride(port) or world.is_surveyed(node[0], port[0])
        ]

    def _graph(
        self, world: Map, starts: Iterable[Node], carried: frozenset[str]
    ) -> tuple[list[Node], csr_matrix]:
        """All that can be reached from `starts` by crossings that have been made."""
        nodes, edges = list(dict.fromkeys(starts)), []
        numbers = {node: i for i, node in enumerate(nodes)}
        for i, node in enumerate(nodes):
            room = world.room(node[0])
            known = world.crossings.get(world.way_in(room.look, node[1]), ()) if room else ()
            ways = {c.to: c.ticks + _DEATH_TICKS * c.deaths for c in known if c.to != PRIZE}
            # He can always turn back. Where there is a prize, he does so only after it.
            if room:
                if self.side is not None and self._is_onward(world, node):
                    ways.setdefault((self.side, node[1][1]), _UNCROSSED_TICKS)
                ways[node[1]] = 1 + min((2 * c.ticks for c in known if c.to == PRIZE), default=0)
            for port, cost in ways.items():
                if (node, port, carried) not in self.shut and (
                    to := _through(world, node[0], port)
                ):
                    if numbers.setdefault(to, len(nodes)) == len(nodes):
                        nodes.append(to)
                    edges.append((i, numbers[to], max(cost, 1)))
        starts_, ends, costs = np.array(edges, float).reshape(-1, 3).T
        return nodes, csr_matrix(
            (costs, (starts_.astype(int), ends.astype(int))), (len(nodes),) * 2
        )

    def _next_stop(
        self, graph: csr_matrix, stops: dict[Key, list[int]], starts: list[int]
    ) -> Array:
        """For each way into the tour's next room, what the rest of the tour costs."""
        if not stops.keys() <= set(self.tour):
            self.tour = list(stops)[:_MOST_STOPS]
            fresh = True
        else:
            self.tour, fresh = [key for key in self.tour if key in stops], False
        ways = [i for key in self.tour[: None if fresh else 2] for i in stops[key]]
        apart = np.minimum(dijkstra(graph, indices=[*starts, *ways]), _FAR)
        rows = {i: len(starts) + n for n, i in enumerate(ways)}

        def between(a: Key | None, b: Key) -> Array:
            froms = (
                apart[[rows[i] for i in stops[a]]] if a else apart[: len(starts)].min(axis=0)[None]
            )
            return np.asarray(froms[:, stops[b]])

        if fresh:
            self.tour = _shortest_tour(self.tour, between)
        costs = np.full(graph.shape[0], np.inf)
        costs[stops[self.tour[0]]] = (
            between(*self.tour[:2]).min(axis=1) % _FAR if len(self.tour) > 1 else 0
        )
        return costs


def _shortest_tour(stops: list[Key], between: Callable[[Key | None, Key], Array]) -> list[Key]:
    """An open tour: the best of several greedy and circular ones, with single stops then moved."""
    apart = np.array([[between(a, b).min() for b in stops] for a in [*stops, None]])

    def length(order: list[int]) -> float:
        return float(apart[[-1, *order[:-1]], order].sum())

    def improved(order: list[int]) -> list[int]:
        while True:
            moved = ([*order[:i], *order[i + 1 :]] for i in range(len(order)))
            others = [
                [*rest[:j], stop, *rest[j:]]
                for stop, rest in zip(order, moved)
                for j in range(len(order))
            ]
            if length(best := min(others, key=length)) >= length(order):
                return order
            order = best

    tours = []
    for first in np.argsort(apart[-1], kind="stable")[:_FIRST_STOPS].tolist():
        order = [first]
        while len(order) < len(stops):
            order.append(
                min(set(range(len(stops))) - set(order), key=lambda b: apart[order[-1], b])
            )
        tours.append(order)
    along = sorted(range(len(stops)), key=stops.__getitem__)
    tours += [[*way[i:], *way[:i]] for way in (along, along[::-1]) for i in range(len(stops))]
    return [stops[i] for i in min(map(improved, sorted(tours, key=length)[:4]), key=length)]


def _through(world: Map, key: Key, port: Port) -> Node | None:
    stride = world.stride(port) if port[0] >= 0 else None
    return (world.beyond(key, port[0], stride), (port[0] ^ 1, port[1])) if stride else None


def _reaches_prizes(world: Map, node: Node) -> bool:
    """Whether he has reached one from this way in, or has yet to show that he cannot."""
    room = world.room(node[0])
    way_in = world.way_in(room.look, node[1]) if room else ""
    known = any(crossing.to == PRIZE for crossing in world.crossings.get(way_in, ()))
    return known or node[1][1] in (0, world.level)
