"""The order in which to visit the rooms that pay. Costs are in ticks."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.special import expit

from oomdp.core.jit import Array
from oomdp.dynamics.platformer.rooms import Key

FAR = 1e6
_MOST_STOPS, _FIRST_STOPS, _FORESEEN_STOPS = 48, 6, 4
# As shares of the time left: how far off a tour's times may be, and the loss for taking it all.
_TIME_SPREAD, _LENGTH_WEIGHT = 0.03, 0.05


class Stop(NamedTuple):
    """A room that `pays` so much, and the `nodes` from which he can get that."""

    pays: float
    nodes: list[int]


def next_stop(
    graph: csr_matrix, stops: dict[Key, Stop], tour: list[Key], ticks: float
) -> tuple[list[Key], Array]:
    """The rest of the tour, and what its next few stops cost from each way into the first.

    He is at node 0, with so many `ticks` left. The `tour` is kept unless it lacks a stop.
    """

    @cache
    def distances(key: Key | None) -> Array:
        return np.asarray(
            np.minimum(dijkstra(graph, indices=stops[key].nodes if key else [0]), FAR)
        )

    def between(a: Key | None, b: Key) -> Array:
        return distances(a)[:, stops[b].nodes]

    tour = [key for key in tour if key in stops]
    if len(tour) < min(len(stops), _MOST_STOPS):
        tour = _best_tour(
            {key: stops[key].pays for key in list(stops)[:_MOST_STOPS]}, between, ticks
        )
    ahead = tour[:_FORESEEN_STOPS]
    left = np.zeros(len(stops[ahead[-1]].nodes))
    for a, b in zip(ahead[-2::-1], ahead[::-1]):
        left = (between(a, b) + left).min(axis=1)
        left -= left.min()
    costs = np.full(graph.shape[0], np.inf)
    costs[stops[tour[0]].nodes] = np.minimum(left, FAR / 2)
    return tour, costs


def _best_tour(
    pays: dict[Key, float], between: Callable[[Key | None, Key], Array], ticks: float
) -> list[Key]:
    """The one that is paid most within `ticks`, and then the shortest.

    It is the best of several greedy and circular ones, with single stops then moved.
    """
    stops, shares = list(pays), np.array(list(pays.values())) / sum(pays.values())
    apart = np.array([[between(a, b).min() for b in stops] for a in [*stops, None]])
    ticks = max(ticks, 1)

    def loss(order: list[int]) -> float:
        times = apart[[-1, *order[:-1]], order].cumsum() / ticks
        return float(shares[order] @ expit((times - 1) / _TIME_SPREAD) + _LENGTH_WEIGHT * times[-1])

    def improved(order: list[int]) -> list[int]:
        while True:
            moved = ([*order[:i], *order[i + 1 :]] for i in range(len(order)))
            others = [
                [*rest[:j], stop, *rest[j:]]
                for stop, rest in zip(order, moved)
                for j in range(len(order))
            ]
            if loss(best := min(others, key=loss)) >= loss(order):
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
    return [stops[i] for i in min(map(improved, sorted(tours, key=loss)[:4]), key=loss)]
