"""Taxi (Diuk, 3.1 and 5.7.1). The dissertation counts y from the bottom, and we from the top."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oomdp.core.domain import Attribute, Domain, Relation, Test
from oomdp.core.state import Obj, State
from oomdp.core.transition import Outcome, Outcomes, Vector
from oomdp.learners.factors import Factors, Values
from oomdp.worlds.world import COMPASS, Walls, World

ACTIONS = (*COMPASS, "Pickup", "Dropoff")
PICKUP, DROPOFF = 4, 5
TERMS: tuple[Relation | Test, ...] = (
    *(Relation(f"touch_{side}", "wall") for side in "NSEW"),
    Relation("on", "passenger"),
    Relation("on", "destination"),
    Test("passenger", "in_taxi", True),
)
DOMAIN = Domain(
    "taxi",
    ("wall", "destination", "taxi", "passenger"),
    ACTIONS,
    TERMS,
    (Attribute("taxi", "x"), Attribute("taxi", "y"), Attribute("passenger", "in_taxi")),
)


class Map(NamedTuple):
    side: int
    stops: dict[str, Vector]
    walls: tuple[tuple[int, int, int], ...]


SMALL = Map(
    5, {"R": (0, 0), "G": (4, 0), "Y": (0, 4), "B": (3, 4)}, ((1, 3, 4), (3, 3, 4), (2, 0, 1))
)
LARGE = Map(
    10,
    dict(zip("RGCWMYBP", [(0, 0), (5, 0), (8, 0), (3, 3), (6, 4), (0, 8), (4, 9), (9, 9)])),
    ((1, 6, 9), (4, 6, 9), (8, 6, 9), (6, 2, 5), (3, 0, 3), (8, 0, 3)),
)
# The taxi's place as the dissertation gives it, then the passenger's stop and the destination.
_PROBES = ((2, 2, "YR"), (2, 2, "YG"), (2, 2, "YB"), (2, 2, "RB"), (0, 4, "YR"), (0, 3, "BG"))


class Taxi(World):
    """Fetch a passenger and deliver them. A step costs 1, and a wrong Pickup or Dropoff 10.

    While riding, the passenger's x and y stay those of their stop.
    """

    def __init__(self, layout: Map = SMALL, render_mode: str | None = None) -> None:
        super().__init__(DOMAIN, (layout.side, layout.side), render_mode)
        self._layout, self._stops = layout, list(layout.stops.values())
        self._walls = Walls(self.size, layout.walls)
        # The dynamic Bayes nets of 3.3, over x, y, the passenger's stop and the destination.
        upright, sideways = ((0,), (1,), (2,), (3,)), ((0, 1), (1,), (2,), (3,))
        pickup, dropoff = ((0,), (1,), (0, 1, 2), (3,)), ((0,), (1,), (0, 1, 2, 3), (3,))
        self.factors = Factors(
            ("x", "y", "passenger", "destination"),
            self._encode,
            lambda values: self.state(*values),
            (upright, upright, sideways, sideways, pickup, dropoff),
            self._judge,
        )

    @property
    def stops(self) -> list[Vector]:
        return self._stops

    @property
    def probes(self) -> list[State]:
        """The six starts on which a policy is tested."""
        index, top = list(self._layout.stops).index, self._layout.side - 1
        return [self.state(x, top - y, *map(index, trip)) for x, y, trip in _PROBES]

    def state(self, x: int, y: int, stop: int, destination: int) -> State:
        """A `stop` one past the last stands for the taxi."""
        riding = stop == len(self._stops)
        passenger = Obj(
            "passenger", 0, *self._stops[stop * (not riding)], 1, 1, (("in_taxi", riding),)
        )
        goal = Obj("destination", 0, *self._stops[destination])
        return State((goal, passenger, Obj("taxi", 0, x, y), *self._walls.objects))

    def start(self) -> State:
        side, stops = self._layout.side, len(self._stops)
        return self.state(*self.np_random.integers((side, side, stops, stops)).tolist())

    def outcomes(self, state: State, action: int) -> Outcomes:
        goal, passenger, taxi, *walls = state.objects
        riding = passenger.get("in_taxi")
        if action < PICKUP:
            moved = self._walls.move(taxi, COMPASS[ACTIONS[action]])
            return (Outcome(State((goal, passenger, moved, *walls)), -1.0),)
        wanted = (not riding and taxi[2:4] == passenger[2:4], riding and taxi[2:4] == goal[2:4])
        if not wanted[action - PICKUP]:
            return (Outcome(state, -10.0),)
        after = State((goal, passenger.set("in_taxi", not riding), taxi, *walls))
        return (Outcome(after, 0.0, ended=True) if riding else Outcome(after, -1.0),)

    def picture(self, state: State) -> NDArray[np.uint8]:
        goal, passenger, taxi, *walls = state.objects
        shown = passenger._replace(x=taxi.x, y=taxi.y) if passenger.get("in_taxi") else passenger
        return super().picture(State((goal, shown, taxi, *walls)))

    def _encode(self, state: State) -> Values:
        goal, passenger, taxi = state.objects[:3]
        stop = len(self._stops) if passenger.attrs[0][1] else self._stops.index(passenger[2:4])
        return taxi.x, taxi.y, stop, self._stops.index(goal[2:4])

    def _judge(self, before: Values, action: int, after: Values) -> tuple[float, bool]:
        if action < PICKUP:
            return -1.0, False
        if before == after:
            return -10.0, False
        return (0.0, True) if action == DROPOFF else (-1.0, False)
