"""Where the player can go, and what going there pays."""

from typing import NamedTuple

import msgspec

from oomdp.core.transition import Vector

CELL = 4
SIDES: tuple[Vector, ...] = ((1, 0), (-1, 0), (0, 1), (0, -1))
# A pause in the game looks like a wall, so it takes this many refusals to undo one passage.
_TRUST = 16
_MAX_TRIES = 64


class Edge(NamedTuple):
    """The way out of a cell by one of `SIDES`."""

    column: int
    row: int
    side: int


class Crossing(NamedTuple):
    """What came of pushing along an edge. Below 0, `trust` means a wall.

    `paid` counts the tries that brought something which no contact explains.
    """

    trust: int = 0
    tries: int = 0
    paid: int = 0
    reward: float = 0.0
    deaths: int = 0

    @property
    def pays(self) -> bool:
        """A single loss is not enough: nobody would go back to find out that it was chance."""
        return 4 * self.paid > self.tries and (self.paid > 1 or self.reward > 0)


class Saved(msgspec.Struct):
    bounds: tuple[Vector, Vector] | None
    edges: list[tuple[Edge, Crossing]]


class Ground:
    """`bounds` has the least and the greatest (x, y) that the player has moved to.

    `changed` has the edges that a chart has yet to draw.
    """

    def __init__(self, saved: Saved | None = None) -> None:
        self.bounds = saved.bounds if saved else None
        self.edges = dict(saved.edges) if saved else {}
        self.changed: set[Edge] = set()

    def save(self) -> Saved:
        return Saved(self.bounds, list(self.edges.items()))

    def at_limit(self, x: int, y: int, axes: tuple[bool, ...]) -> bool:
        low, high = self.bounds or ((x, y), (x, y))
        return any(axes[i] and not low[i] + 1 < v < high[i] - 1 for i, v in enumerate((x, y)))

    def reach(self, x: int, y: int) -> None:
        low, high = self.bounds or ((x, y), (x, y))
        self.bounds = (min(low[0], x), min(low[1], y)), (max(high[0], x), max(high[1], y))

    def push(self, edge: Edge, passed: bool) -> None:
        old = self.edges.get(edge, _UNTRIED)
        if old.tries >= _MAX_TRIES:
            share = old.paid // 2 / max(old.paid, 1)
            old = Crossing(
                old.trust, old.tries // 2, old.paid // 2, old.reward * share, old.deaths // 2
            )
        trust = _TRUST if passed else max(old.trust - 1, -1)
        self._set(edge, old._replace(trust=trust, tries=old.tries + 1))

    def credit(self, edge: Edge, reward: float, died: bool) -> None:
        old = self.edges.get(edge, _UNTRIED)
        tries, paid = max(old.tries, old.paid + 1), old.paid + 1
        self._set(edge, Crossing(old.trust, tries, paid, old.reward + reward, old.deaths + died))

    def _set(self, edge: Edge, crossing: Crossing) -> None:
        self.edges[edge] = crossing
        self.changed.add(edge)


_UNTRIED = Crossing()


def edges_from(x: float, y: float, way: Vector) -> list[Edge]:
    """One edge for each axis on which `way` goes anywhere."""
    column, row = int(x // CELL), int(y // CELL)
    return [Edge(column, row, 2 * axis + (way[axis] < 0)) for axis in (0, 1) if way[axis]]
