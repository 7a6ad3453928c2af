"""How far the view has moved between two looks."""

from collections.abc import Iterable
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from oomdp.core.jit import Array, compiled
from oomdp_perception.appearance import Pair
from oomdp_perception.sprites.compiled import CELL_PIXELS
from oomdp_perception.sprites.segments import Pixels

MAX_SHIFT_PIXELS = 16
_SHIFTS = np.arange(-MAX_SHIFT_PIXELS, MAX_SHIFT_PIXELS + 1)
VOTES = len(_SHIFTS) + 1
# Of the shifts that fit a repeating pattern equally, the smallest wins.
_PREFERENCE = 1 - np.abs(_SHIFTS) / (10 * MAX_SHIFT_PIXELS)


def votes(before: Pixels, now: Pixels, rows: Pair, axis: int) -> NDArray[np.int64]:
    """The edges in `rows` that each shift along x (0) or y (1) explains, and then their number."""
    return _shift_votes(before, now, *rows, axis, MAX_SHIFT_PIXELS)


def best_shift(counts: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """From (..., votes): the picture's shift in pixels, and the share of edges that it explains."""
    shifts, shares = _winners(counts.reshape(-1, VOTES), _PREFERENCE)
    return shifts.reshape(counts.shape[:-1]), shares.reshape(counts.shape[:-1])


def view_shift(before: Pixels, now: Pixels, bands: Iterable[Pair], axis: int) -> int:
    """Pixels that the view has moved by along `axis`: the picture moves the other way."""
    counts = reduce(np.add, [votes(before, now, rows, axis) for rows in bands])
    return -int(best_shift(counts)[0])


@compiled
def _shift_votes(before: Array, now: Array, first: int, last: int, axis: int, reach: int) -> Array:
    """How many of the edges in these rows of `now` were in `before` at each shift along `axis`.

    Entry `reach + s` is for a picture that has moved by s pixels. The last is the number of edges.
    """
    votes, (height, width) = np.zeros(2 * reach + 2, np.int64), now.shape
    dx, dy = 1 - axis, axis
    # Playfield is the same over a cell's width, and mostly over two rows.
    for y in range(max(first, dy), last + 1, 2 - axis):
        for x in range(dx, width, 1 + (CELL_PIXELS - 1) * axis):
            a, b = now[y - dy, x - dx], now[y, x]
            if a == b:
                continue
            votes[-1] += 1
            for s in range(-reach, reach + 1):
                u, v = x - s * dx, y - s * dy
                if dx <= u < width and dy <= v < height:
                    votes[reach + s] += before[v, u] == b and before[v - dy, u - dx] == a
    return votes


@compiled
def _winners(counts: Array, preference: Array) -> tuple[Array, Array]:
    shifts, shares = np.zeros(len(counts), np.int64), np.zeros(len(counts))
    for n, row in enumerate(counts):
        shares[n] = row[:-1].max() / max(row[-1], 1)
        if shares[n] > 0.5:
            shifts[n] = (row[:-1] * preference).argmax() - MAX_SHIFT_PIXELS
    return shifts, shares
