"""The order in which to visit the rooms that pay."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix

from oomdp_agents.platformer.tours import TourStop, next_stop


def ring(size, ticks=10):
    """Each room is one node, with a way to both its neighbours."""
    graph = np.zeros((size, size))
    for room in range(size):
        graph[room, (room + 1) % size] = graph[room, room - 1] = ticks
    return csr_matrix(graph)


@given(st.dictionaries(st.integers(1, 29), st.integers(1, 5), min_size=1, max_size=8))
def test_a_tour_has_each_stop_once_and_leads_to_the_first(pays):
    stops = {(room, 0): TourStop(pay, [room]) for room, pay in pays.items()}
    tour, costs = next_stop(ring(30), stops, [], 1_000)
    assert sorted(tour) == sorted(stops)
    assert np.flatnonzero(np.isfinite(costs)).tolist() == [tour[0][0]]


def test_with_time_for_only_one_side_it_takes_the_richer():
    stops = {(2, 0): TourStop(1, [2]), (24, 0): TourStop(5, [24])}
    assert next_stop(ring(30), stops, [], 70)[0][0] == (24, 0)
    assert next_stop(ring(30), stops, [], 1_000)[0][0] == (2, 0)
