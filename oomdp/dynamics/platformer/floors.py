"""Terrain under gravity: which layout it is, and where it has floors and walls."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from oomdp.core.jit import Array, compiled
from oomdp.core.state import Terrain
from oomdp.dynamics.platformer.facts import Drift, Footing, Push
from oomdp.dynamics.platformer.world import GUESSED_FLOOR, KNOWN_FLOOR, NEAR_PIXELS
from oomdp.dynamics.rulebook import CELL_PIXELS, Floor

# In cells that differ: from the first, terrain is a new layout; from the second, like none.
NEW_LAYOUT_CELLS, _UNLIKE_CELLS, MAX_LAYOUTS = 9, 60, 128
# His feet are on a colour that begins within these rows. An edge so long is guessed to be a floor.
_SOLE_ROWS, _EDGE_PIXELS = 3, 12
_LEAST_STOPS, _WALL_CELLS, _LEAST_DRIFT_PIXELS, _DRIFT_GAP_CELLS = 2, 6, 0.75, 3
_LEAST_HOLDS, _HOLDS_A_FALL = 3, 8
_BLANK = np.zeros((250, 160), np.uint32)


def look_of(terrain: Terrain | None) -> str:
    """A layout's `look`."""
    if terrain is None:
        return ""
    codes = terrain.codes()[CELL_PIXELS // 2 :: CELL_PIXELS, CELL_PIXELS // 2 :: CELL_PIXELS]
    return (
        np.where(codes, ord("a") + codes % 251 % 26, ord(".")).astype(np.uint8).tobytes().decode()
    )


def nearest_layout(look: str, looks: Sequence[Array]) -> tuple[int, int]:
    """The number of the likest of `looks`, or -1 if none is like it, and the cells that differ."""
    own = np.frombuffer(look.encode(), np.uint8)
    apart = [np.count_nonzero(own != each) if len(each) == len(own) else 10**6 for each in looks]
    least = min(apart, default=10**6)
    return apart.index(least) if least < _UNLIKE_CELLS else -1, int(least)


def colours_under(terrain: Terrain | None, x: float, y: float) -> list[str | None]:
    """Those under his feet, with any that differs from what is behind him first."""
    if terrain is None:
        return [None]
    column, row = min(max(round(x), 0), terrain.width - 1), round(y)
    behind = terrain.colour(column, row - NEAR_PIXELS)
    found = dict.fromkeys(terrain.colour(column, row + n) for n in range(_SOLE_ROWS))
    return sorted(found, key=lambda colour: colour == behind)


def fit_floors(counts: Counter[Any]) -> list[Floor]:
    """One layout's: by colour, then the places that are exceptions, then those that move."""
    votes: dict[Footing, list[int]] = {}
    drifts: dict[tuple[int, int, int], list[int]] = {}
    for fact, n in counts.items():
        if isinstance(fact, Drift):
            drifts.setdefault(fact[:3], []).extend([fact.dx] * min(n, 50))
        else:
            votes.setdefault(fact._replace(held=True), [0, 0])[fact.held] += n
    floors = [
        Floor(
            y=f.y,
            colour=f.colour,
            layout=f.layout,
            span=None if f.x is None else (f.x, f.x),
            holds=held > (dropped * _HOLDS_A_FALL if f.x is None else dropped),
            count=held + dropped,
        )
        for f, (dropped, held) in sorted(votes.items(), key=lambda v: (v[0].x is not None, str(v)))
        if dropped or held >= _LEAST_HOLDS or f.x is not None
    ]
    return [*floors, *_moving(drifts)]


def _moving(drifts: dict[tuple[int, int, int], list[int]]) -> Iterator[Floor]:
    runs: list[tuple[tuple[int, int, int], int, list[int]]] = []
    for (layout, y, column), steps in sorted(drifts.items()):
        if abs(np.mean(steps)) >= _LEAST_DRIFT_PIXELS:
            if runs and runs[-1][0][1] == y and column - runs[-1][1] <= _DRIFT_GAP_CELLS:
                runs[-1] = runs[-1][0], column, runs[-1][2] + steps
            else:
                runs.append(((layout, y, column), column, steps))
    for (layout, y, first), last, steps in runs:
        span = (
            max(first - _DRIFT_GAP_CELLS, 0) * CELL_PIXELS,
            (last + _DRIFT_GAP_CELLS) * CELL_PIXELS,
        )
        if len(steps) > 1:
            yield Floor(
                y=y, layout=layout, span=span, drift=float(np.median(steps)), count=len(steps)
            )


def pool_floors(floors: Iterable[Floor]) -> list[Floor]:
    """What holds in most layouts as a law of all, and then each layout's exceptions."""
    floors, votes, counts = list(floors), Counter[Any](), Counter[Any]()
    coloured = any(floor.colour for floor in floors)
    general = [f for f in floors if f.span is None and (f.colour or not coloured)]
    for floor in general:
        votes[floor.y, floor.colour] += 1 if floor.holds else -1
        counts[floor.y, floor.colour] += floor.count
    pooled = [
        Floor(y=y, colour=colour, holds=n > 0, count=counts[y, colour])
        for (y, colour), n in sorted(votes.items(), key=str)
    ]
    return pooled + [f for f in floors if f.span or f.holds != (votes[f.y, f.colour] > 0)]


def fit_walls(counts: Counter[Push]) -> tuple[Any, ...]:
    """Where he has often been stopped. A wall is taken to go on up, until he has passed over it."""
    walls = set()
    for push, n in counts.items():
        if not push.passed and n >= _LEAST_STOPS:
            for row in range(push.row, max(push.row - _WALL_CELLS, -1), -1):
                if counts[push._replace(row=row, passed=True)] >= (n if row == push.row else 1):
                    break
                walls.add((push.side, push.column, row))
    return tuple(sorted(walls))


def floor_grid(terrain: Terrain | None, floors: Sequence[Floor], layout: int) -> Array:
    """By row and column, whether there is a floor under his middle."""
    rows = [
        (f.y, -1 if f.colour is None else int(f.colour[1:], 16), *(f.span or (-1, -1)), f.holds)
        for f in floors
        if f.layout in (None, layout) and not (f.drift and f.span)
    ]
    return _grid(terrain.codes() if terrain else _BLANK, np.array(rows, np.int64).reshape(-1, 5))


@compiled
def _grid(codes: Array, laws: Array) -> Array:
    height, width = codes.shape
    grid = np.zeros((height, width), np.int8)
    for y in range(1, height):
        run = 0
        for x in range(width + 1):
            if x < width and codes[y, x] != codes[y - 1, x] and codes[y, x] and codes[y - 1, x]:
                run += 1
            else:
                if run >= _EDGE_PIXELS and _may_hold(laws, y, codes[y, x - 1] & 0xFFFFFF):
                    grid[y, x - run : x] = GUESSED_FLOOR
                run = 0
    for k, (y, colour, left, right, _) in enumerate(laws):
        holds = _verdict(laws, y, colour)
        if y < height and left >= 0:
            grid[y, left : right + 1] = KNOWN_FLOOR * laws[k, 4]
        for x in range(width if y < height and left < 0 and holds else 0):
            for row in range(y, min(y + _SOLE_ROWS, height)):
                if colour < 0 or codes[row, x] & 0xFFFFFF == colour:
                    grid[y, x] = KNOWN_FLOOR
    return grid


@compiled
def _verdict(laws: Array, y: int, colour: int) -> bool:
    holds = False
    for law in laws:
        if law[0] == y and law[1] == colour and law[2] < 0:
            holds = law[4] > 0
    return holds


@compiled
def _may_hold(laws: Array, y: int, colour: int) -> bool:
    """Whether the colour holds at some row, and nothing is known of this one."""
    holds = False
    for law in laws:
        if law[1] == colour and law[2] < 0:
            if abs(law[0] - y) <= NEAR_PIXELS:
                return False
            holds |= law[4] > 0
    return holds
