"""Learning where the player can go, and what places bring that nothing else explains."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from oomdp.dynamics.belief import Edge
from oomdp.dynamics.rulebook import CELL_PIXELS, CELLS, SIDES, Place, Side
from oomdp.dynamics.simulator import cell

_WALL_STOPS, _FIRM_STOPS, _MAX_COUNT = 2, 4, 32
# A place pays if this share of the tries there have, or more.
_PAYING_SHARE = 0.25
# It must also have had this share of all unexplained rewards, or else they come from elsewhere.
_OWN_SHARE = 0.2
# It is a maze if this share of the edges tried are walls, with so many open ones added.
_WALLED_SHARE, _WALLED_DOUBT = 0.1, 100


class Unexplained(NamedTuple):
    """How many deaths and rewards with no other cause came at an edge, and the rewards' sum."""

    deaths: int = 0
    rewards: int = 0
    points: float = 0.0

    def plus(self, reward: float) -> "Unexplained":
        """With one more effect; a reward of 0 is a death."""
        paid = reward != 0
        return Unexplained(self.deaths + (not paid), self.rewards + paid, self.points + reward)


class Ground(msgspec.Struct, forbid_unknown_fields=True):
    """`edges` counts the player's recent passes and stops, and `tries` all of both, by `_key`.

    `range` is by side.
    """

    edges: dict[int, tuple[int, int]] = {}
    tries: dict[int, int] = {}
    range: list[float] = []

    def reach(self, at: Sequence[float], speed: Sequence[float]) -> None:
        """Along an axis with no speed, a change of place is perception's mistake."""
        ends = self.range or [at[side // 2] for side in range(len(SIDES))]
        self.range = [
            (max, min)[side % 2](end, at[side // 2]) if speed[side // 2] else at[side // 2]
            for side, end in enumerate(ends)
        ]

    def push(self, edge: Edge, passed: bool) -> None:
        passes, stops = self.edges.get(_key(edge), (0, 0))
        if passes + stops >= _MAX_COUNT:  # so that a new level's walls take over
            passes, stops = passes // 2, stops // 2
        self.edges[_key(edge)] = passes + passed, stops + (not passed)
        self.tries[_key(edge)] = self.tries.get(_key(edge), 0) + 1

    def forget_stops(self) -> None:
        """Keep only those at the ends of his range."""
        self.edges = {k: (p, s * self.at_end(_edge(k))) for k, (p, s) in self.edges.items()}

    def cross(self, first: Edge, to: Iterable[float]) -> None:
        """Pass every edge from `first` on, along its axis, as far as the place `to`."""
        side, *at = first
        axis, end = side // 2, [cell(pixel) for pixel in to]
        for line in range(at[axis], end[axis], (-1) ** side):
            for other in {at[1 - axis], end[1 - axis]}:
                self.push((side, other, line) if axis else (side, line, other), True)

    def walled(self) -> bool:
        """Whether so many of the ways tried inside his range are shut that any other may be."""
        inside = [edge for edge in map(_edge, self.edges) if not self.at_end(edge)]
        return sum(map(self.is_wall, inside)) > _WALLED_SHARE * (len(inside) + _WALLED_DOUBT)

    def at_end(self, edge: Edge) -> bool:
        middle = (edge[1 + edge[0] // 2] + 0.5) * CELL_PIXELS
        return self.at_limit(edge[0], middle, 1.5 * CELL_PIXELS)

    def is_wall(self, edge: Edge) -> bool:
        passes, stops = self.edges.get(_key(edge), (0, 0))
        return stops >= _WALL_STOPS + 3 * passes

    def at_limit(self, side: int, at: float, margin: float) -> bool:
        return bool(self.range) and abs(self.range[side] - at) <= margin

    def firm(self) -> tuple[Side, ...]:
        """The sides on which he has often been stopped at the end of his range."""
        totals = [0] * len(SIDES)
        for key, (_, stops) in self.edges.items():
            totals[_edge(key)[0]] += stops * self.at_end(_edge(key))
        return tuple(name for name, stops in zip(SIDES, totals) if stops >= _FIRM_STOPS)

    def maps(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The rulebook's `walls` and `ways`."""
        edges = {_edge(key): passes for key, (passes, _) in self.edges.items()}
        walls = set(filter(self.is_wall, edges))
        return _drawn(walls), _drawn(e for e, passes in edges.items() if passes and e not in walls)

    def places(self, unexplained: Sequence[tuple[Edge, Unexplained]], least: int) -> list[Place]:
        """Each edge's effects as a share of its tries. It must have paid at `least` so often."""
        places = []
        least = max(least, round(_OWN_SHARE * sum(found.rewards for _, found in unexplained)))
        for (side, column, row), (deaths, rewards, points) in unexplained:
            tries = max(self.tries.get(_key((side, column, row)), 0), deaths + rewards)
            pays = rewards >= max(_PAYING_SHARE * tries, least)
            if deaths or pays:
                x, y = column * CELL_PIXELS, row * CELL_PIXELS
                # However rare, a death must not be rounded away: the place is not known to be safe.
                kills = max(round(deaths / tries, 2), 0.01) if deaths else 0
                reward = round(pays * points / tries, 2)
                places.append(
                    Place(x=x, y=y, side=SIDES[side], reward=reward, kills=kills, count=tries)
                )
        return places


def _key(edge: Edge) -> int:
    return (edge[0] * CELLS + edge[1]) * CELLS + edge[2]


def _edge(key: int) -> Edge:
    return key // CELLS**2, key // CELLS % CELLS, key % CELLS


def _drawn(edges: Iterable[Edge]) -> tuple[str, ...]:
    rows: Sequence[list[int]] = [[0] * CELLS for _ in range(CELLS)]
    for side, column, row in edges:
        rows[row][column] |= 1 << side
    lines = ("".join(".123456789abcdef"[digit] for digit in row).rstrip(".") for row in rows)
    return tuple("\n".join(lines).rstrip("\n").splitlines())
