"""The order in which to visit the rooms that pay: an orienteering problem, by local search."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.special import expit

from oomdp.core.jit import Array
from oomdp.dynamics.platformer.rooms import RoomKey

UNREACHABLE = 1e6  # This stands in for an infinite cost, in ticks, so that costs can be added.
_MAX_STOPS = 48  # The local search takes time as the cube of this.
_FIRST_STOPS = 6  # A greedy tour is tried from each of this many of the nearest stops.
_IMPROVED_TOURS = 4  # This many of the best first tours are improved.
_FORESEEN_STOPS = 4  # The way into the next stop is chosen for the sake of this many.
_TIME_SPREAD = 0.03  # A tour's times may be off by this share of the time that is left.
_LENGTH_WEIGHT = 0.05  # Taking all that time costs this share of all the pay.


class TourStop(NamedTuple):
    """A room that `pays` so much, and the `vertices` of the graph from which that can be had."""

    pays: float
    vertices: list[int]


def next_stop(
    graph: csr_matrix, stops: dict[RoomKey, TourStop], tour: list[RoomKey], ticks_left: float
) -> tuple[list[RoomKey], Array]:
    """Return the rest of the tour, and the cost of ending a route at each vertex.

    That cost is infinite except at the first stop, where it is that of going on to the next few.
    The player is at vertex 0. The last `tour` is kept unless it lacks a stop.
    """

    @cache
    def distances_from(key: RoomKey | None) -> Array:
        sources = stops[key].vertices if key else [0]
        return np.asarray(np.minimum(dijkstra(graph, indices=sources), UNREACHABLE))

    def distances(source: RoomKey | None, target: RoomKey) -> Array:
        """Return the cost from each vertex of one stop, or from the player, to each of another."""
        return distances_from(source)[:, stops[target].vertices]

    tour = [key for key in tour if key in stops]
    if len(tour) < min(len(stops), _MAX_STOPS):
        keys = list(stops)[:_MAX_STOPS]
        between = np.array([[distances(a, b).min() for b in keys] for a in [*keys, None]])
        order = _best_order(keys, np.array([stops[key].pays for key in keys]), between, ticks_left)
        tour = [keys[index] for index in order]
    ahead = tour[:_FORESEEN_STOPS]
    to_go = np.zeros(len(stops[ahead[-1]].vertices))
    for target, source in pairwise(reversed(ahead)):
        to_go = (distances(source, target) + to_go).min(axis=1)
        to_go -= to_go.min()
    final_costs = np.full(graph.shape[0], np.inf)
    final_costs[stops[tour[0]].vertices] = np.minimum(to_go, UNREACHABLE / 2)
    return tour, final_costs


def _best_order(keys: list[RoomKey], pays: Array, between: Array, ticks_left: float) -> list[int]:
    """Return the order of stops that is paid most in the time left, and is then the shortest.

    `between` has the cost from each stop to each other, and from the player in its last row.
    """
    shares, ticks_left = pays / sum(pays.tolist()), max(ticks_left, 1)

    def loss(order: list[int]) -> float:
        arrivals = between[[-1, *order[:-1]], order].cumsum() / ticks_left
        too_late = expit((arrivals - 1) / _TIME_SPREAD)
        return float(shares[order] @ too_late + _LENGTH_WEIGHT * arrivals[-1])

    nearest = np.argsort(between[-1], kind="stable")[:_FIRST_STOPS].tolist()
    orders = [_greedy_order(first, between) for first in nearest]
    along_the_map = sorted(range(len(keys)), key=keys.__getitem__)
    for way_round in (along_the_map, along_the_map[::-1]):
        orders += [way_round[start:] + way_round[:start] for start in range(len(keys))]
    best_few = sorted(orders, key=loss)[:_IMPROVED_TOURS]
    return min((_improve(order, loss) for order in best_few), key=loss)


def _greedy_order(first: int, between: Array) -> list[int]:
    order, count = [first], between.shape[1]
    while len(order) < count:
        order.append(min(set(range(count)) - set(order), key=between[order[-1]].__getitem__))
    return order


def _improve(order: list[int], loss: Callable[[list[int]], float]) -> list[int]:
    """Move one stop at a time to its best place, for as long as that lowers the loss."""
    while True:
        neighbours = []
        for index, stop in enumerate(order):
            rest = order[:index] + order[index + 1 :]
            neighbours += [[*rest[:place], stop, *rest[place:]] for place in range(len(order))]
        best = min(neighbours, key=loss)
        if loss(best) >= loss(order):
            return order
        order = best
