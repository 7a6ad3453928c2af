"""What a forward search aims at."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from oomdp import Outcome, State
from oomdp.core.transition import Vector


class Target(NamedTuple):
    """One search's heuristic, which estimates the ticks to the goal, and its goal test."""

    estimate: Callable[[State], float]
    reached: Callable[[Outcome], bool]


class Goal(Protocol):
    def aim(self, state: State, optimistic: bool) -> Target:
        """The target of a search that starts from `state`."""


@dataclass(frozen=True)
class Direction:
    """The goal of leaving the screen.

    Attributes:
        player: The player's class.
        heading: The direction in which to leave. None means left or right, whichever is nearer.
        size: The screen's width and height, in pixels.
        pace: Gives the player's speed in a direction, as learned so far, in pixels a tick.
    """

    player: str
    heading: Vector | None
    size: Vector
    pace: Callable[[Vector], float]

    def aim(self, state: State, optimistic: bool) -> Target:
        heading = self.heading or min(
            ((1, 0), (-1, 0)), key=lambda side: self._distance(state, side)
        )
        pace = max(self.pace(heading), 0) or 1.0

        def estimate(state: State) -> float:
            return self._distance(state, heading) / pace

        def reached(outcome: Outcome) -> bool:
            if not outcome.ended or outcome.died:
                return False
            return self._distance(outcome.state, heading) < self._length(heading) / 2

        return Target(estimate, reached)

    def _length(self, heading: Vector) -> int:
        return self.size[0] if heading[0] else self.size[1]

    def _distance(self, state: State, heading: Vector) -> int:
        """The pixels between the player and the edge of the screen that lies towards `heading`."""
        player = state.first(self.player)
        if player is None:
            return self._length(heading)
        along = player.x * heading[0] + player.y * heading[1]
        return self._length(heading) - along if sum(heading) > 0 else -along


@dataclass(frozen=True)
class Payoff:
    """The goal of any reward. `estimator` gives a heuristic, by what is known to pay by then."""

    estimator: Callable[[], Callable[[State], float]]

    def aim(self, state: State, optimistic: bool) -> Target:
        return Target(self.estimator(), lambda outcome: outcome.reward > 0 and not outcome.died)


@dataclass(frozen=True)
class Reach:
    """Reach a state that passes `test`. With no heuristic, A* is Dijkstra's search.

    If no state passes, an optimistic search goes to the nearest unknown action.
    """

    test: Callable[[State], bool] = lambda state: False

    def aim(self, state: State, optimistic: bool) -> Target:
        return Target(lambda _: 0.0, lambda o: not o.ended and self.test(o.state))
