"""Reading terrain: which known layout it is, and where the rulebook's floors lie in it."""

from collections.abc import Sequence

import numpy as np

from oomdp.core.jit import Array, compiled, inlined, record_type
from oomdp.core.state import Terrain
from oomdp.dynamics.platformer.simulator.world import (
    GUESSED_FLOOR,
    KNOWN_FLOOR,
    NEAR_PIXELS,
    NO_FLOOR,
)
from oomdp.dynamics.rulebook import Floor
from oomdp.dynamics.screen import CELL_PIXELS

UNKNOWN_LAYOUT = -1
_UNLIKE_CELLS = 60  # Terrain that differs from a layout in this many cells has none of its laws.
_SOLE_ROWS = 3  # The feet are on any colour within this many rows, from their own down.
_LEAST_EDGE_PIXELS = 12  # A shorter horizontal edge is not guessed to be a floor.
_RGB = 0xFFFFFF  # These are the bits of a terrain's code that give its colour.
_ANY_COLOUR = -1
_NO_TERRAIN = np.zeros((250, 160), np.uint32)

_FLOOR_LAW = record_type(
    y=np.int64, colour=np.int64, has_span=np.bool_, left=np.int64, right=np.int64, holds=np.bool_
)
"""A rulebook's `Floor`. It is for the columns `left` to `right` if it has a span."""


def layout_signature(terrain: Terrain | None) -> str:
    """Return a letter for the colour of each cell, row by row, with a dot for no colour."""
    if terrain is None:
        return ""
    codes = terrain.codes()[CELL_PIXELS // 2 :: CELL_PIXELS, CELL_PIXELS // 2 :: CELL_PIXELS]
    letters = np.where(codes, ord("a") + codes % 251 % 26, ord("."))  # The prime mixes the bits.
    return letters.astype(np.uint8).tobytes().decode()


def signature_letters(signature: str) -> Array:
    """Return a signature as an array, which is quick to compare."""
    return np.frombuffer(signature.encode(), np.uint8)


def nearest_layout(terrain: Terrain | None, layouts: Sequence[Array]) -> tuple[int, float]:
    """Return the index of the most similar layout or `UNKNOWN_LAYOUT`, and the cells that differ.

    Each of `layouts` is the letters of a signature.
    """
    letters = signature_letters(layout_signature(terrain))
    differences = [
        float(np.count_nonzero(letters != layout)) if len(layout) == len(letters) else np.inf
        for layout in layouts
    ]
    least = min(differences, default=np.inf)
    return differences.index(least) if least < _UNLIKE_CELLS else UNKNOWN_LAYOUT, least


def colours_under(terrain: Terrain | None, x: float, y: float) -> list[str | None]:
    """Return the colours under the feet. One that is also just above them comes last."""
    if terrain is None:
        return [None]
    column, row = min(max(round(x), 0), terrain.width - 1), round(y)
    above = terrain.colour(column, row - NEAR_PIXELS)
    colours = dict.fromkeys(terrain.colour(column, row + n) for n in range(_SOLE_ROWS))
    return sorted(colours, key=lambda colour: colour == above)


def floor_grid(terrain: Terrain | None, floors: Sequence[Floor], layout: int) -> Array:
    """Return `NO_FLOOR`, `GUESSED_FLOOR` or `KNOWN_FLOOR` for each row and column of pixels."""
    laws = [
        _floor_law(floor)
        for floor in floors
        if floor.layout in (None, layout) and not (floor.drift and floor.span)
    ]
    return _paint(terrain.codes() if terrain else _NO_TERRAIN, np.array(laws, _FLOOR_LAW))


def _floor_law(floor: Floor) -> tuple[int, int, bool, int, int, bool]:
    colour = _ANY_COLOUR if floor.colour is None else int(floor.colour.removeprefix("#"), 16)
    left, right = floor.span or (0, 0)
    return floor.y, colour, floor.span is not None, left, right, floor.holds


@compiled
def _paint(codes: Array, laws: Array) -> Array:
    """Paint the guesses, and then each law over what is there."""
    grid = np.zeros(codes.shape, np.int8)
    for y in range(1, len(codes)):
        _guess_edges(grid, codes, laws, y)
    for law in laws:
        if law.y >= len(codes):
            continue
        if law.has_span:
            grid[law.y, law.left : law.right + 1] = KNOWN_FLOOR if law.holds else NO_FLOOR
        elif _colour_holds(laws, law.y, law.colour):
            _paint_colour(grid, codes, law.y, law.colour)
    return grid


@inlined
def _guess_edges(grid: Array, codes: Array, laws: Array, y: int) -> None:
    """Guess a floor along each long edge of a row, if its colour holds at some other height."""
    width, run = codes.shape[1], 0
    for x in range(width + 1):
        if x < width and codes[y, x] != codes[y - 1, x] and codes[y, x] and codes[y - 1, x]:
            run += 1
            continue
        if run >= _LEAST_EDGE_PIXELS and _holds_elsewhere(laws, y, codes[y, x - 1] & _RGB):
            grid[y, x - run : x] = GUESSED_FLOOR
        run = 0


@inlined
def _paint_colour(grid: Array, codes: Array, y: int, colour: int) -> None:
    """Make a known floor of a row, wherever the colour is under the feet."""
    height, width = codes.shape
    for x in range(width):
        for row in range(y, min(y + _SOLE_ROWS, height)):
            if colour == _ANY_COLOUR or codes[row, x] & _RGB == colour:
                grid[y, x] = KNOWN_FLOOR


@inlined
def _colour_holds(laws: Array, y: int, colour: int) -> bool:
    """Say whether a colour holds at a row, by the last law for both."""
    holds = False
    for law in laws:
        if law.y == y and law.colour == colour and not law.has_span:
            holds = law.holds
    return holds


@inlined
def _holds_elsewhere(laws: Array, y: int, colour: int) -> bool:
    """Say whether a colour holds at some row, and has no law at this one."""
    holds = False
    for law in laws:
        if law.colour == colour and not law.has_span:
            if abs(law.y - y) <= NEAR_PIXELS:
                return False
            holds |= law.holds
    return holds
