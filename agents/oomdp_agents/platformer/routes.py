"""Choosing the way from room to room. Costs are in ticks."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from oomdp.core.jit import Array
from oomdp.dynamics.platformer.laws import Kind
from oomdp.dynamics.platformer.rooms import PRIZE, START, Key, Map, Port, Whereabouts
from oomdp_agents.platformer.tours import FAR, Stop, next_stop

Node = tuple[Key, Port]
"""A room, and the port that he comes into it by."""
Departure = tuple[Key | None, Port, frozenset[str]]
"""A room, an exit and what he carries."""
# A death on the way; and, for each time squared that he has come in without making it, a crossing
# that is only guessed.
_DEATH_TICKS, _FAILED_TICKS, _MOST_ENTRIES, _EXCUSED_RETREATS = 5000.0, 40.0, 12, 3
# Up to the last of these rates, deaths take only his spare lives.
_HOPED_DEATHS, _FEARED_DEATHS, _SPARE_DEATHS = 1.2, 0.1, 0.02
# With no map to go by: turning back, and keeping to another level.
_BACK_TICKS, _OTHER_LEVEL_TICKS, _ASIDE_TICKS = 600.0, 300.0, 100.0
# Where an exit leads whose stride is not known.
_SOMEWHERE: Node = ((10**6, 10**6), (0, 0))


class Journey(NamedTuple):
    """He is `here` in the `world`, whose rooms may have these `ports`.

    `worth` says what a kind of object pays, and whether it is worth a first touch. One who is
    `exploring` makes for what is new, by crossings that he may have guessed. It is this `tick`.
    """

    world: Map
    here: Whereabouts
    ports: Sequence[Port]
    carried: frozenset[str]
    worth: Callable[[Kind], tuple[float, bool]]
    exploring: bool
    tick: int


@dataclass
class Routes:
    """One episode's. `side` is that of the direction of progress, if there is one.

    These go by what he carried: `shut` has the exits that he has given up, `spent` the rooms that
    he has been to, and `reach`, by structure and way in, the ports that the laws let him get to.
    An exit that is shut only by danger, and so has False, is tried again when there is no other.
    `taken` counts how often he has `meant` to leave by each exit.
    `tour` is the order in which he means to visit the rooms that pay.
    """

    side: int | None
    shut: dict[tuple[Node, Port, frozenset[str]], bool] = field(default_factory=dict)
    spent: set[tuple[Key, frozenset[str], bool]] = field(default_factory=set)
    reach: dict[tuple[str, frozenset[str]], dict[Port, set[Port]]] = field(default_factory=dict)
    taken: Counter[Departure] = field(default_factory=Counter)
    meant: list[Departure] = field(default_factory=list)
    tour: list[Key] = field(default_factory=list)

    def exits(self, journey: Journey, offered: Sequence[Port]) -> list[Port]:
        """The best of the ports `offered` to leave by."""
        world, here, ports, carried, *_ = journey
        found = self._open(journey, offered)
        if not found and not all(self.shut.values()):
            self.shut = {way: True for way, firmly in self.shut.items() if firmly}
            found = self._open(journey, offered)
        found = found or {port: self._by_sight(world, here, port, ports) for port in offered}
        least = min(found.values(), default=0)
        best = [port for port, cost in found.items() if cost == least]
        self.meant = [(here.room, port, carried) for port in best]
        return best

    def move_on(self) -> None:
        """He has left the room that the last exits were for."""
        self.taken.update(self.meant)
        self.meant = []

    def _open(self, journey: Journey, offered: Sequence[Port]) -> dict[Port, float]:
        found = self._by_map(journey) if journey.here.room else {}
        return {port: found[port] for port in offered if found.get(port, FAR) < FAR}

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

    def _by_map(self, journey: Journey) -> dict[Port, float]:
        """The cost of the way to the next goal, by each exit."""
        world, here, _, carried, *_ = journey
        assert here.room
        self.spent.add((here.room, carried, _reaches_prizes(world, (here.room, here.port))))
        nodes, graph, firsts = self._graph(journey)
        novel, stops = self._goals(journey, nodes)
        if stops and not (journey.exploring and np.isfinite(novel).any()):
            self.tour, novel = next_stop(
                graph, stops, self.tour, (world.lifetime or FAR) - journey.tick
            )
        if not len(goals := np.flatnonzero(np.isfinite(novel))):
            return {}
        left = (dijkstra(graph.T, indices=goals) + novel[goals, None]).min(axis=0)
        return {port: cost + float(left[i]) for port, (i, cost) in firsts.items()}

    def _goals(self, journey: Journey, nodes: list[Node]) -> tuple[Array, dict[Key, Stop]]:
        """0 for each node that is new, or else infinity; and the nodes of the rooms that pay."""
        world, _, _, carried, worth, exploring, _ = journey
        unseen = [
            not world.room(key) and not {(key, carried, True), (key, carried, False)} & self.spent
            for key, _ in nodes
        ]
        # All else that is new can wait while there are new rooms straight on.
        onward = [new and self._is_onward(world, n[1]) for new, n in zip(unseen, nodes)]
        pressing_on = any(onward)
        novel, stops = np.array(onward if pressing_on else unseen), dict[Key, Stop]()
        for i, node in enumerate(nodes):
            novel[i] |= node == _SOMEWHERE
            room = world.room(node[0])
            if room and (node[0], carried, True) not in self.spent and _reaches_prizes(world, node):
                pays, new = map(max, zip((0, False), *map(worth, room.kinds)))
                novel[i] |= new and exploring and not pressing_on
                if pays:
                    stops.setdefault(node[0], Stop(pays, [])).nodes.append(i)
        return np.where(novel, 0.0, np.inf), stops

    def _is_onward(self, world: Map, port: Port) -> bool:
        """Whether this way in is in the direction of progress, on the level where play began."""
        return port[0] ^ 1 == self.side and port[1] in (0, world.level)

    def _graph(
        self, journey: Journey
    ) -> tuple[list[Node], csr_matrix, dict[Port, tuple[int, float]]]:
        """The nodes that he can reach from his own, which is the first, and the costs between them.

        Last comes the number of the node that each of his exits leads to, with its cost.
        """
        world, here, _, carried, _, exploring, _ = journey
        assert here.room
        nodes, edges = [(here.room, here.port)], dict[tuple[int, int], float]()
        firsts: dict[Port, tuple[int, float]] = {}
        numbers, ways = {nodes[0]: 0}, cache(lambda *way_in: self._ways(journey, *way_in))
        for i, (key, port) in enumerate(nodes):
            look = room.look if (room := world.room(key)) else None if i else here.trail[-1][1]
            for exit, cost in ways(world.structure(look), port).items() if look else ():
                # Where the map is a little wrong, routes can lead round in a circle.
                taken = self.taken.get((key, exit, carried), 0)
                cost += _FAILED_TICKS * max(taken - 1, 0) ** 2
                if stride := world.stride(exit):
                    to = world.beyond(key, exit[0], stride), (exit[0] ^ 1, exit[1])
                elif exploring and not taken and world.is_surveyed(key, exit[0]):
                    to = _SOMEWHERE
                else:
                    continue
                if ((key, port), exit, carried) not in self.shut:
                    if numbers.setdefault(to, len(nodes)) == len(nodes):
                        nodes.append(to)
                    edges[i, numbers[to]] = max(cost, 1)
                    firsts |= {} if i else {exit: (numbers[to], cost)}
        ends = np.array(list(edges), int).reshape(-1, 2).T
        return nodes, csr_matrix((list(edges.values()), ends), (len(nodes),) * 2), firsts

    def _ways(self, journey: Journey, structure: str, port: Port) -> dict[Port, float]:
        """What it costs to get to each exit from this way in."""
        world, _, ports, carried, _, exploring, _ = journey
        made = [c.ticks for each in world.entries.values() for c in each.crossings if c.ticks > 1]
        usual, entry, ways = median(made or [1]), world.entry(structure, port), dict[Port, float]()
        if self.side is not None and (port == START or self._is_onward(world, port)):
            ways[self.side, (world.level or 0) if self.side < 2 else 0] = usual
        for exit in ports if exploring else ():
            joined = self._are_joined(self.reach.get((structure, carried), {}), port, exit)
            if joined or (joined is None and entry.times <= _MOST_ENTRIES):
                ways[exit] = usual + _FAILED_TICKS * entry.times**2 * (not joined)
        # What opens one way is used up, so he keeps it for the one that has led to most.
        best = max((c.sequel or 0 for c in entry.crossings), default=0)
        for c in (c for c in entry.crossings if exploring or c.sequel in (None, best)):
            ways[c.to] = min(c.ticks, usual) if exploring and c.times < 2 else c.ticks
        # A danger is overcome by meeting it, so in training he hopes that it is less than it seems.
        times = max(entry.times, 1)
        doubt = -_HOPED_DEATHS / times**0.5 if exploring else _FEARED_DEATHS / times
        prize, deaths = ways.pop(PRIZE, 0), entry.deaths + doubt
        danger = _DEATH_TICKS * max(deaths - _SPARE_DEATHS, 0)
        # Where he has often turned back, he would lose the way there and back again.
        crossed = sum(c.times for c in entry.crossings if c.to not in (port, PRIZE))
        danger += 2 * usual * max(entry.retreats - _EXCUSED_RETREATS, 0) / (crossed + 1)
        ways = {exit: ticks + danger for exit, ticks in ways.items()}
        # He can always turn back. Where there is a prize, he does so only after it.
        return ways if port == START else ways | {port: 1 + 2 * prize}

    @staticmethod
    def _are_joined(reach: dict[Port, set[Port]], a: Port, b: Port) -> bool | None:
        """Whether he can get from `a` to `b`, by what he has found from any way in; or None."""
        if a in reach:
            return b in reach[a]
        found = [(a in each, b in each) for each in reach.values()]
        if any(all(both) for both in found):
            return True
        return False if any(map(any, found)) else None


def _reaches_prizes(world: Map, node: Node) -> bool:
    """Whether he has reached one from this way in, or has yet to show that he cannot."""
    room = world.room(node[0])
    known = world.entry(world.structure(room.look), node[1]).crossings if room else ()
    return any(crossing.to == PRIZE for crossing in known) or node[1][1] in (0, world.level)
