"""Learning where the player can go, and what places bring that nothing else explains."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from oomdp.core.jit import X, Y
from oomdp.dynamics.rulebook import Place
from oomdp.dynamics.screen import (
    CELL_PIXELS,
    CELLS,
    SIDES,
    Edge,
    Point,
    Side,
    axis_of,
    cell,
    sign_of,
)

# An edge is a wall after this many stops, and three more for each pass.
_WALL_STOPS = 2
# An end of the player's range is firm after this many stops.
_FIRM_STOPS = 4
# An edge's counts are halved at this total, so that a new level's walls take over.
_MAX_COUNT = 32
# A place pays if at least this share of the tries there have been paid.
_PAYING_SHARE = 0.25
# It must also have had this share of all unexplained rewards, or else they come from elsewhere.
_OWN_SHARE = 0.2
# The game is a maze if this share of the edges tried are walls, with so many open ones imagined.
_MAZE_SHARE = 0.1
_IMAGINED_OPEN_EDGES = 100
# However rare, a death must not be rounded away: the place is not known to be safe.
_LEAST_KILL_CHANCE = 0.01


class Unexplained(NamedTuple):
    """The `deaths` and `rewards` with no other cause at one edge, and the rewards' sum."""

    deaths: int = 0
    rewards: int = 0
    points: float = 0.0

    def plus(self, reward: float) -> "Unexplained":
        """With one more reward, or with one more death if `reward` is 0."""
        if reward:
            return self._replace(rewards=self.rewards + 1, points=self.points + reward)
        return self._replace(deaths=self.deaths + 1)


class WallEvidence(msgspec.Struct, forbid_unknown_fields=True):
    """What has happened at the edges of cells. An edge's key is its index in (side, column, row).

    Attributes:
        edges: By key, the recent numbers of passes and of stops.
        tries: By key, the number of both since training began.
        range: By side, the furthest that the player's middle has been.
    """

    edges: dict[int, tuple[int, int]] = {}
    tries: dict[int, int] = {}
    range: list[float] = []

    def add_position(self, at: Sequence[float], speed: Sequence[float]) -> None:
        """Extend the range. On an axis with no `speed`, the latest position replaces it."""
        ends = self.range or [at[axis_of(side)] for side in range(len(SIDES))]
        self.range = []
        for side, end in enumerate(ends):
            here = at[axis_of(side)]
            is_further = sign_of(side) * (here - end) > 0
            self.range.append(here if is_further or not speed[axis_of(side)] else end)

    def add_try(self, edge: Edge, passed: bool) -> None:
        key = _key(edge)
        passes, stops = self.edges.get(key, (0, 0))
        if passes + stops >= _MAX_COUNT:
            passes, stops = passes // 2, stops // 2
        self.edges[key] = (passes + 1, stops) if passed else (passes, stops + 1)
        self.tries[key] = self.tries.get(key, 0) + 1

    def add_passes(self, first: Edge, to: Point) -> None:
        """Count a pass of every edge from `first` on, along its axis, as far as the place `to`."""
        side, *start = first
        axis, end = axis_of(side), (cell(to[X]), cell(to[Y]))
        for along in range(start[axis], end[axis], sign_of(side)):
            for aside in {start[1 - axis], end[1 - axis]}:
                self.add_try((side, along, aside) if axis == X else (side, aside, along), True)

    def forget_stops(self) -> None:
        """Keep only the stops at the ends of the player's range."""
        for key, (passes, _) in self.edges.items():
            if not self.is_at_end(_edge(key)):
                self.edges[key] = passes, 0

    def is_maze(self) -> bool:
        """Whether so many of the edges tried inside the range are walls that any other may be."""
        inside = [edge for edge in map(_edge, self.edges) if not self.is_at_end(edge)]
        return sum(map(self.is_wall, inside)) > _MAZE_SHARE * (len(inside) + _IMAGINED_OPEN_EDGES)

    def is_wall(self, edge: Edge) -> bool:
        passes, stops = self.edges.get(_key(edge), (0, 0))
        return stops >= _WALL_STOPS + 3 * passes

    def is_at_end(self, edge: Edge) -> bool:
        """Whether an edge leads out of the player's range."""
        side, *column_and_row = edge
        middle = (column_and_row[axis_of(side)] + 0.5) * CELL_PIXELS
        return self.is_at_limit(side, middle, 1.5 * CELL_PIXELS)

    def is_at_limit(self, side: int, coordinate: float, margin: float) -> bool:
        """Whether a coordinate is within `margin` pixels of that end of the range."""
        return bool(self.range) and abs(self.range[side] - coordinate) <= margin

    def firm_sides(self) -> tuple[Side, ...]:
        """The sides on which the player has often been stopped at the end of its range."""
        totals = [0] * len(SIDES)
        for key, (_, stops) in self.edges.items():
            if stops and self.is_at_end(edge := _edge(key)):
                totals[edge[0]] += stops
        return tuple(name for name, stops in zip(SIDES, totals) if stops >= _FIRM_STOPS)

    def maps(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """A rulebook's `walls` and `ways`."""
        passes = {_edge(key): count for key, (count, _) in self.edges.items()}
        walls = set(filter(self.is_wall, passes))
        ways = (edge for edge, count in passes.items() if count and edge not in walls)
        return _drawn(walls), _drawn(ways)

    def places(self, unexplained: Sequence[tuple[Edge, Unexplained]], least: int) -> list[Place]:
        """Each edge's effects as shares of its tries. To pay, it needs `least` rewards."""
        places = []
        least = max(least, round(_OWN_SHARE * sum(found.rewards for _, found in unexplained)))
        for (side, column, row), (deaths, rewards, points) in unexplained:
            tries = max(self.tries.get(_key((side, column, row)), 0), deaths + rewards)
            pays = rewards >= max(_PAYING_SHARE * tries, least)
            if deaths or pays:
                place = Place(
                    x=column * CELL_PIXELS,
                    y=row * CELL_PIXELS,
                    side=SIDES[side],
                    reward=round(points / tries, 2) if pays else 0.0,
                    kills=max(round(deaths / tries, 2), _LEAST_KILL_CHANCE) if deaths else 0,
                    count=tries,
                )
                places.append(place)
        return places


def _key(edge: Edge) -> int:
    side, column, row = edge
    return (side * CELLS + column) * CELLS + row


def _edge(key: int) -> Edge:
    return key // CELLS**2, key // CELLS % CELLS, key % CELLS


def _drawn(edges: Iterable[Edge]) -> tuple[str, ...]:
    """Rows of cells, each a hexadecimal digit with a bit for each side, or a dot for none."""
    rows = [[0] * CELLS for _ in range(CELLS)]
    for side, column, row in edges:
        rows[row][column] |= 1 << side
    lines = ("".join(".123456789abcdef"[digit] for digit in row).rstrip(".") for row in rows)
    return tuple("\n".join(lines).rstrip("\n").splitlines())
