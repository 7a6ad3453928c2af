"""The geometry of a touch: how deep the player's box is in an object's box.

Along each axis a touch falls in one of 17 cells. Cells 0 to 7 are that many pixels past the
object's left (or top) edge, cell 8 is its middle, and cells 9 to 16 are 7 to 0 pixels past its
right (or bottom) edge. A touch is a pair of cells, `across` and `down`.

The model's one assumption about touches is monotonicity: going deeper never lessens an effect.
"""

from collections.abc import Collection, Iterable

import numpy as np
from scipy.ndimage import distance_transform_cdt

from oomdp.core.jit import Array, inlined
from oomdp.dynamics.rulebook.common import Depths

MIDDLE = 8  # The deepest cell. Sprites are small, so more depth than this makes no difference.
DEPTH_CELLS = 2 * MIDDLE + 1
NO_TOUCH = -1  # This stands in for a cell where the boxes are apart.
SQUARE_CELLS = 3  # A touch this near the middle is square, and so a fair test of an object.

# The terms that a rule's condition may have. A class's name follows `CARRYING`.
# Any other term is the name of a relation.
AIRBORNE = "airborne"
UNDERFOOT = "underfoot"
PRESSING = "pressing "
CARRYING = "carrying "

# A posture says how the player meets an object. It is an index into `POSTURES`.
ON_FOOT = 0
IN_AIR = 1
FIRING = 2  # On foot, with the button pressed.
DUCKING = 3  # On foot, with the stick pushed down.
STANDING_ON = 4  # The object is under the player's feet, and may hold them up.
POSTURES = (), (AIRBORNE,), (PRESSING + "fire",), (PRESSING + "down",), (UNDERFOOT,)
"""The terms that are true in each posture."""

CELL_DEPTH = MIDDLE - np.abs(np.arange(DEPTH_CELLS) - MIDDLE)
"""How many pixels each cell is past the nearer edge."""


def _depth_order() -> Array:
    order = np.zeros((DEPTH_CELLS, DEPTH_CELLS))
    for cell in range(DEPTH_CELLS):
        order[cell, min(cell, MIDDLE) : max(cell, MIDDLE) + 1] = 1
    return order


DEEPER = _depth_order()
"""`DEEPER[a, b]` is 1 if cell b lies from cell a to the middle, and so is at least as deep."""


@inlined
def cell_along(past_first: float, past_last: float, both_sizes: float) -> int:
    """Return the cell of a touch along one axis, or `NO_TOUCH`.

    The first two arguments are how far the player is past each of the object's edges. The third is
    the sum of their sizes, since two small boxes meet squarely at less than the full depth.
    """
    first, last = round(past_first), round(past_last)
    if first < 0 or last < 0:
        return NO_TOUCH
    middle = min(MIDDLE, int(both_sizes / 2))
    if first < middle and first <= last:
        return first
    return 2 * MIDDLE - last if last < middle else MIDDLE


def depths_of(across: int, down: int) -> Depths:
    """Return how far a touch is past the left, right, top and bottom edges, up to the middle."""
    ends = across, 2 * MIDDLE - across, down, 2 * MIDDLE - down
    left, right, top, bottom = (min(int(end), MIDDLE) for end in ends)
    return left, right, top, bottom


def cells_of(depths: Depths) -> tuple[int, int]:
    """Return the cells across and down of the touch that has these depths."""
    left, right, top, bottom = depths
    return MIDDLE + left - right, MIDDLE + top - bottom


def region(depths: Depths) -> tuple[slice, slice]:
    """Return the cells across and down that are at least so far past each edge."""
    left, right, top, bottom = depths
    return slice(left, DEPTH_CELLS - right), slice(top, DEPTH_CELLS - bottom)


def pixels_from_safety(harmless: Array) -> Array:
    """Return how far each cell is from a `harmless` one, or from no touch at all."""
    return np.asarray(distance_transform_cdt(np.pad(~harmless, 1), "taxicab")[1:-1, 1:-1])


def is_relation(literal: str) -> bool:
    """Say whether a term, or its negation, is a relation between the two boxes."""
    term = literal.removeprefix("not ")
    return term not in (AIRBORNE, UNDERFOOT) and not term.startswith((PRESSING, CARRYING))


def condition_holds(condition: Iterable[str], true_terms: Collection[str]) -> bool:
    """Say whether all of a rule's literals hold. A literal is a term, or "not" and a term."""
    return all(
        (literal.removeprefix("not ") in true_terms) != literal.startswith("not ")
        for literal in condition
    )
