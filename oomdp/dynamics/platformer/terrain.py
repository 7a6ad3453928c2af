"""Reading terrain: which known layout it is, and where the rulebook's floors lie in it."""

from collections.abc import Sequence
from typing import NamedTuple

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
_LEDGE_PIXELS = 2 * _LEAST_EDGE_PIXELS  # Nothing this wide is a rung of a ladder.
_RGB = 0xFFFFFF  # These are the bits of a terrain's code that give its colour.
_ANY_COLOUR = -1
_NO_TERRAIN = np.zeros((250, 160), np.uint32)

_FLOOR_LAW = record_type(
    y=np.int64,
    colour=np.int64,
    depth=np.int64,
    has_span=np.bool_,
    left=np.int64,
    right=np.int64,
    holds=np.bool_,
)
"""A rulebook's `Floor`. It is for the columns `left` to `right` if it has a span."""


class Surface(NamedTuple):
    """A `colour` under the feet, which are `depth` pixels below its top edge."""

    colour: str
    depth: int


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


def background_colour(
    terrain: Terrain | None, x: float, y: float, reach: int = _LEDGE_PIXELS
) -> str | None:
    """Return the commonest colour on a row, within `reach` of a column."""
    if terrain is None:
        return None
    columns = range(max(round(x) - reach, 0), min(round(x) + reach + 1, terrain.width), CELL_PIXELS)
    colours = [terrain.colour(column, round(y)) for column in columns]
    return max(colours, key=colours.count, default=None)


def surface_under(terrain: Terrain | None, x: float, y: float, height: float) -> Surface | None:
    """Return what a player of some height may be standing on, by the look of the terrain.

    It is not the background, and it ends below the player's middle, as a wall or ladder does not.
    """
    if terrain is None:
        return None
    column, feet, middle = min(max(round(x), 0), terrain.width - 1), round(y), y - height / 2
    # Beside a wall, the nearby colour is the wall's, so that of the whole row counts too.
    background = {
        background_colour(terrain, x, middle, reach) for reach in (_LEDGE_PIXELS, terrain.width)
    }
    for top in range(feet, feet + _SOLE_ROWS):
        colour = terrain.colour(column, top)
        if colour is None or colour in background:
            continue
        while terrain.colour(column, top - 1) == colour:
            top -= 1
        is_gap = top > feet and terrain.colour(column, feet - CELL_PIXELS) == colour
        if top > middle and not is_gap:  # A gap between two rungs or bricks is no surface.
            return Surface(colour, feet - top)
    return None


def is_on_ledge(terrain: Terrain | None, x: float, y: float, height: float) -> bool:
    """Say whether the feet are on a surface that is too wide for a rung, with room above it."""
    surface = surface_under(terrain, x, y, height)
    if surface is None:
        return False
    offsets = range(-_LEDGE_PIXELS, _LEDGE_PIXELS + 1, CELL_PIXELS)
    alike = [
        surface.colour in colours_under(terrain, x + dx, y)
        and surface.colour not in colours_under(terrain, x + dx, y - height / 2 - _SOLE_ROWS)
        for dx in offsets
    ]
    cells = _LEDGE_PIXELS // CELL_PIXELS
    return any(all(alike[first : first + cells]) for first in range(1, cells + 1))


@compiled
def rung_grid(codes: Array) -> Array:
    """Mark the tops of rungs: narrow patches that recur, just as wide, a few rows up or down."""
    height, width = codes.shape
    spans, rungs = np.zeros(codes.shape, np.int64), np.zeros(codes.shape, np.bool_)
    for y in range(1, height):
        start = 0
        for x in range(1, width):
            if codes[y, x] == codes[y, start]:
                continue
            is_narrow = x - start < _LEDGE_PIXELS and codes[y, start - 1] == codes[y, x]
            if is_narrow and not _is_chequered(codes, y, start, x):
                for column in range(start, x):
                    if codes[y - 1, column] != codes[y, column]:
                        spans[y, column] = start * width + x
            start = x
    for y, x in zip(*np.nonzero(spans)):
        for row in range(y + _SOLE_ROWS, min(y + _LEAST_EDGE_PIXELS, height)):
            if spans[row, x] == spans[y, x] and codes[row, x] == codes[y, x]:
                rungs[y, x] = rungs[row, x] = True
    return rungs


@inlined
def _is_chequered(codes: Array, y: int, start: int, stop: int) -> bool:
    """Say whether a patch meets its own colour corner to corner at both ends, as in a lattice."""
    colour = codes[y, start]
    for row in (y - 1, min(y + 1, len(codes) - 1)):
        if codes[row, start - 1] == codes[row, stop] == colour != codes[row, start]:
            return True
    return False


def colour_number(colour: str) -> int:
    """Return "#RRGGBB" as a number."""
    return int(colour.removeprefix("#"), 16)


def floor_grid(terrain: Terrain | None, floors: Sequence[Floor], layout: int) -> Array:
    """Return `NO_FLOOR`, `GUESSED_FLOOR` or `KNOWN_FLOOR` for each row and column of pixels."""
    laws = [
        _floor_law(floor)
        for floor in floors
        if floor.layout in (None, layout) and not (floor.drift and floor.span)
    ]
    return _paint(terrain.codes() if terrain else _NO_TERRAIN, np.array(laws, _FLOOR_LAW))


def _floor_law(floor: Floor) -> tuple[int, int, int, bool, int, int, bool]:
    colour = _ANY_COLOUR if floor.colour is None else colour_number(floor.colour)
    left, right = floor.span or (0, 0)
    return floor.y, colour, floor.depth, floor.span is not None, left, right, floor.holds


@compiled
def _paint(codes: Array, laws: Array) -> Array:
    """Paint the guesses, and then each law over what is there."""
    edges, rungs = np.zeros(codes.shape, np.int8), rung_grid(codes)
    for y in range(2, len(codes)):
        _guess_edges(edges, rungs, codes, laws, y)
    grid = edges.copy()
    for law in laws:
        if law.y >= len(codes):
            continue
        if law.has_span:
            grid[law.y, law.left : law.right + 1] = KNOWN_FLOOR if law.holds else NO_FLOOR
        elif _colour_holds(laws, law.y, law.colour):
            _paint_colour(grid, edges, rungs, codes, law.y, law.colour)
    return grid


@inlined
def _guess_edges(edges: Array, rungs: Array, codes: Array, laws: Array, y: int) -> None:
    """Guess a floor at each long stretch of one colour on a row, if it is the top of something."""
    width, start = codes.shape[1], 0
    for x in range(1, width + 1):
        if x < width and codes[y, x] == codes[y, start]:
            continue
        is_long = x - start >= _LEAST_EDGE_PIXELS and not rungs[y, (start + x) // 2]
        if is_long and _has_headroom(codes, y, start, x):
            _guess_floor(edges, codes, laws, y, start, x)
        start = x


@inlined
def _has_headroom(codes: Array, top: int, start: int, stop: int) -> bool:
    """Say whether half of a stretch is clear above, as one within a girder or a wall is not."""
    clear = 0
    for x in range(start, stop):
        is_clear = codes[top - 1, x] != 0
        for row in range(top - 1, max(top - 2 * _SOLE_ROWS, 0), -1):
            if codes[row, x] == codes[top, x]:
                is_clear = False
                break
        if is_clear:
            clear += 1
    return 2 * clear >= stop - start


@inlined
def _guess_floor(edges: Array, codes: Array, laws: Array, top: int, start: int, stop: int) -> None:
    """Guess a floor at its depth below an edge, if the colour holds and has not failed there."""
    colour, row = codes[top, start] & _RGB, -1
    for law in laws:
        if law.colour == colour and law.holds and not law.has_span:
            row = top + law.depth
    if not 0 <= row < len(codes):
        return
    for law in laws:
        if law.colour == colour and law.y == row and not _colour_holds(laws, row, colour):
            return
    for x in range(start, stop):
        is_near_top = not codes[top - 2, x] == codes[top - 1, x] == codes[top, x]
        if is_near_top and (row <= top or codes[row, x] == codes[top, x]):
            edges[row, x] = GUESSED_FLOOR


@inlined
def _paint_colour(
    grid: Array, edges: Array, rungs: Array, codes: Array, y: int, colour: int
) -> None:
    """Make a known floor of a row, wherever the colour is under the feet and is no mere rung."""
    height, width = codes.shape
    if colour == _ANY_COLOUR:
        for x in range(width):
            grid[y, x] = KNOWN_FLOOR
        return
    for x in range(width):
        for row in range(y, min(y + _SOLE_ROWS, height)):
            is_colour = codes[row, x] & _RGB == colour
            if is_colour and not rungs[row, x] and not _slopes_away(edges, x, y):
                grid[y, x] = KNOWN_FLOOR


@inlined
def _slopes_away(edges: Array, x: int, y: int) -> bool:
    """Say whether, at a column, the platform that a row runs through has its floor on another."""
    if edges[y, x]:
        return False
    for row in range(max(y - 2 * _SOLE_ROWS, 0), min(y + 2 * _SOLE_ROWS, len(edges))):
        if edges[row, x]:
            return True
    return False


@inlined
def _colour_holds(laws: Array, y: int, colour: int) -> bool:
    """Say whether a colour holds at a row, by the last law for both."""
    holds = False
    for law in laws:
        if law.y == y and law.colour == colour and not law.has_span:
            holds = law.holds
    return holds
