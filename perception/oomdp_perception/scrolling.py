"""How far the view has moved between two looks."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from oomdp_perception.appearance import Pair
from oomdp_perception.sprites import compiled
from oomdp_perception.sprites.segments import Pixels

MAX_SHIFT_PIXELS = 16
_SHIFTS = np.arange(-MAX_SHIFT_PIXELS, MAX_SHIFT_PIXELS + 1)
VOTES = len(_SHIFTS) + 1
# Of the shifts that fit a repeating pattern equally, the smallest wins.
_PREFERENCE = 1 - np.abs(_SHIFTS) / (10 * MAX_SHIFT_PIXELS)


def votes(before: Pixels, now: Pixels, rows: Pair, axis: int) -> NDArray[np.int64]:
    """The edges in `rows` that each shift along x (0) or y (1) explains, and then their number."""
    return compiled.shift_votes(before, now, *rows, axis, MAX_SHIFT_PIXELS)


def best_shift(counts: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """From (..., votes): the picture's shift in pixels, and the share of edges that it explains."""
    best = (counts[..., :-1] * _PREFERENCE).argmax(axis=-1)
    share = counts[..., :-1].max(axis=-1) / np.maximum(counts[..., -1], 1)
    return np.where(share > 0.5, _SHIFTS[best], 0), share


def view_shift(before: Pixels, now: Pixels, bands: Iterable[Pair], axis: int) -> int:
    """Pixels that the view has moved by along `axis`: the picture moves the other way."""
    return -int(best_shift(np.sum([votes(before, now, rows, axis) for rows in bands], axis=0))[0])
