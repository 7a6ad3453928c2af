"""How far the view has moved between two observations.

Each edge between two colours votes for every shift at which the earlier frame had the same edge.
A tally is an array of `TALLY_SIZE`: the votes for each shift in order, then the number of edges.
"""

from collections.abc import Iterable
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from oomdp.core.jit import Array, compiled, inlined
from oomdp_perception.appearance import Pair
from oomdp_perception.sprites.runs import CELL_PIXELS
from oomdp_perception.sprites.segments import Pixels

MAX_SHIFT_PIXELS = 16
_SHIFTS = np.arange(-MAX_SHIFT_PIXELS, MAX_SHIFT_PIXELS + 1)
EDGE_COUNT = len(_SHIFTS)  # the index of the number of edges in a tally
TALLY_SIZE = EDGE_COUNT + 1
# Of the shifts that fit a repeating pattern equally, the smallest wins.
_PREFERENCE = 1 - np.abs(_SHIFTS) / (10 * MAX_SHIFT_PIXELS)


def view_shift(before: Pixels, now: Pixels, bands: Iterable[Pair], axis: int) -> int:
    """The pixels by which the view has moved along `axis`. The picture moves the other way."""
    tally = reduce(np.add, [tally_shifts(before, now, *rows, axis) for rows in bands])
    shift, _ = best_shift(tally)
    return -int(shift)


def best_shift(tallies: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """For each tally: the picture's shift in pixels, and the share of edges that it explains.

    The shift is 0 unless one explains over half of the edges. Tallies lie along the last axis.
    """
    shifts, shares = _winners(tallies.reshape(-1, TALLY_SIZE), _PREFERENCE)
    return shifts.reshape(tallies.shape[:-1]), shares.reshape(tallies.shape[:-1])


@compiled
def tally_shifts(before: Array, now: Array, first: int, last: int, axis: int) -> Array:
    """The tally of rows `first` to `last` of `now`, for shifts along x (`axis` 0) or y (1)."""
    tally = np.zeros(TALLY_SIZE, np.int64)
    width = now.shape[1]
    dx, dy = 1 - axis, axis
    # Playfield is the same over a cell's width, and mostly over two rows, so some are skipped.
    row_step, column_step = (2, 1) if axis == 0 else (1, CELL_PIXELS)
    for y in range(max(first, dy), last + 1, row_step):
        for x in range(dx, width, column_step):
            previous, colour = now[y - dy, x - dx], now[y, x]
            if previous == colour:
                continue
            tally[EDGE_COUNT] += 1
            if axis == 0:
                _vote(tally, before[y], x, previous, colour)
            else:
                _vote(tally, before[:, x], y, previous, colour)
    return tally


@inlined
def _vote(tally: Array, line: Array, at: int, previous: int, colour: int) -> None:
    """Vote for each shift that brings an edge between these colours in `line` to the place `at`."""
    first, last = max(at - MAX_SHIFT_PIXELS, 1), min(at + MAX_SHIFT_PIXELS, len(line) - 1)
    # With no branch in it, and unsigned indices, this loop is vectorised.
    for old in range(first, last + 1):
        is_same = (line[np.uint64(old)] == colour) & (line[np.uint64(old - 1)] == previous)
        tally[np.uint64(MAX_SHIFT_PIXELS + at - old)] += is_same


@compiled
def _winners(tallies: Array, preference: Array) -> tuple[Array, Array]:
    shifts, shares = np.zeros(len(tallies), np.int64), np.zeros(len(tallies))
    for i, tally in enumerate(tallies):
        votes = tally[:EDGE_COUNT]
        shares[i] = votes.max() / max(tally[EDGE_COUNT], 1)
        if shares[i] > 0.5:
            shifts[i] = (votes * preference).argmax() - MAX_SHIFT_PIXELS
    return shifts, shares
