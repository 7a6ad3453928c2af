"""What a forward search aims at."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from oomdp import Outcome, State
from oomdp.core.transition import Vector


class Target(NamedTuple):
    """One search's heuristic, in ticks from the goal, and its test of having got there."""

    estimate: Callable[[State], float]
    reached: Callable[[Outcome], bool]


class Goal(Protocol):
    def aim(self, state: State, optimistic: bool) -> Target:
        """The target of a search that starts from `state`."""


@dataclass(frozen=True)
class Direction:
    """Leave a screen of `size` by the side that `heading` points at, or else by the nearer side.

    `pace` gives the player's speed in a direction, as learned so far, in pixels a tick.
    """

    player: str
    heading: Vector | None
    size: Vector
    pace: Callable[[Vector], float]

    def aim(self, state: State, optimistic: bool) -> Target:
        way = self.heading or min(((1, 0), (-1, 0)), key=lambda side: self._distance(state, side))
        pace = max(self.pace(way), 0) or 1.0

        def estimate(state: State) -> float:
            return self._distance(state, way) / pace

        def reached(outcome: Outcome) -> bool:
            if not outcome.ended or outcome.died:
                return False
            return self._distance(outcome.state, way) < self._length(way) / 2

        return Target(estimate, reached)

    def _length(self, way: Vector) -> int:
        return self.size[0] if way[0] else self.size[1]

    def _distance(self, state: State, way: Vector) -> int:
        player = state.first(self.player)
        if player is None:
            return self._length(way)
        along = player.x * way[0] + player.y * way[1]
        return self._length(way) - along if sum(way) > 0 else -along


@dataclass(frozen=True)
class Reach:
    """Get to a state that passes `test`. There is no heuristic, so the search spreads evenly.

    If no state passes, an optimistic search goes to the nearest thing that it does not know.
    """

    test: Callable[[State], bool] = lambda state: False

    def aim(self, state: State, optimistic: bool) -> Target:
        return Target(lambda _: 0.0, lambda o: not o.ended and self.test(o.state))
