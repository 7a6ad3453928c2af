"""The geometry of the screen: its axes, its sides, and the grid of cells that walls lie on.

Distances are in pixels, the origin is at the top left, and y grows downwards.
"""

from typing import Literal

from oomdp.core.jit import portable

Axis = Literal["x", "y"]
Side = Literal["right", "left", "bottom", "top"]
Point = tuple[float, float]
Edge = tuple[int, int, int]
"""One way out of a cell: the number of a side, and the cell's column and row."""

# An axis or a side is passed about as its index in these.
AXES: tuple[Axis, ...] = ("x", "y")
SIDES: tuple[Side, ...] = ("right", "left", "bottom", "top")
RIGHT, LEFT, BOTTOM, TOP = range(4)

CELL_PIXELS = 4
# The grid is square, and larger than any Atari screen.
GRID_PIXELS = 320
CELLS = GRID_PIXELS // CELL_PIXELS


@portable
def cell(pixel: float) -> int:
    """The column or row of cells that a coordinate lies in, or the nearest one on the grid."""
    return min(max(int(pixel / CELL_PIXELS), 0), CELLS - 1)


@portable
def axis_of(side: int) -> int:
    """The axis along which one moves towards a side."""
    return side // 2


@portable
def sign_of(side: int) -> int:
    """1 if the coordinate grows towards a side, and -1 if it falls."""
    return 1 - 2 * (side % 2)


@portable
def opposite(side: int) -> int:
    return side ^ 1


@portable
def side_towards(axis: int, amount: float) -> int:
    """The side that a move of this signed amount along an axis heads for."""
    return 2 * axis + int(amount < 0)


@portable
def main_side(dx: float, dy: float) -> int:
    """The side that a move mostly heads for."""
    if abs(dx) > abs(dy):
        return side_towards(0, dx)
    return side_towards(1, dy)


@portable
def unwrapped(distance: float, wrap: int) -> float:
    """A signed distance by the shorter way round a screen that wraps at `wrap`, unless it is 0."""
    if not wrap:
        return distance
    return (distance + wrap / 2) % wrap - wrap / 2
