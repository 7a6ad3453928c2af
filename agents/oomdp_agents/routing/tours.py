"""The order in which to visit the rooms that pay. Costs are in ticks."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from oomdp.core.jit import Array
from oomdp.dynamics.modes.rooms import Key

FAR = 1e6
_MOST_STOPS, _FIRST_STOPS, _FORESEEN_STOPS = 48, 6, 4


def next_stop(
    graph: csr_matrix, stops: dict[Key, list[int]], tour: list[Key]
) -> tuple[list[Key], Array]:
    """The rest of the tour, and what its next few stops cost from each way into the first.

    `stops` has each room's nodes in `graph`, and he is at node 0. The `tour` is kept unless it
    lacks a stop.
    """

    @cache
    def distances(key: Key | None) -> Array:
        return np.asarray(np.minimum(dijkstra(graph, indices=stops[key] if key else [0]), FAR))

    def between(a: Key | None, b: Key) -> Array:
        return distances(a)[:, stops[b]]

    tour = [key for key in tour if key in stops]
    if len(tour) < min(len(stops), _MOST_STOPS):
        tour = _shortest_tour(list(stops)[:_MOST_STOPS], between)
    ahead = tour[:_FORESEEN_STOPS]
    left = np.zeros(len(stops[ahead[-1]]))
    for a, b in zip(ahead[-2::-1], ahead[::-1]):
        left = (between(a, b) + left).min(axis=1)
        left -= left.min()
    costs = np.full(graph.shape[0], np.inf)
    costs[stops[tour[0]]] = np.minimum(left, FAR / 2)
    return tour, costs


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
