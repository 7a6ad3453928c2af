"""Taxi (Diuk, 3.1 and 5.7.1). The dissertation counts y from the bottom, and we from the top."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oomdp.core.domain import Attribute, Domain, Relation, Test
from oomdp.core.state import Obj, State
from oomdp.core.transition import Outcome, Outcomes, Vector
from oomdp.learners.factors import Factors, Variables
from oomdp.worlds.world import COMPASS, Walls, World, position

ACTIONS = (*COMPASS, "Pickup", "Dropoff")
PICKUP = 4
DROPOFF = 5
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


class TaxiMap(NamedTuple):
    """A square grid of `side` cells, with named `stops`. `walls` are given as for `Walls`."""

    side: int
    stops: dict[str, Vector]
    walls: tuple[tuple[int, int, int], ...]


SMALL = TaxiMap(
    5, {"R": (0, 0), "G": (4, 0), "Y": (0, 4), "B": (3, 4)}, ((1, 3, 4), (3, 3, 4), (2, 0, 1))
)
LARGE = TaxiMap(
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

    def __init__(self, layout: TaxiMap = SMALL, render_mode: str | None = None) -> None:
        super().__init__(DOMAIN, (layout.side, layout.side), render_mode)
        self._layout, self._stops = layout, list(layout.stops.values())
        self._walls = Walls(self.size, layout.walls)
        # The dynamic Bayes nets of 3.3, over x, y, the passenger's stop and the destination.
        vertical, horizontal = ((0,), (1,), (2,), (3,)), ((0, 1), (1,), (2,), (3,))
        pickup, dropoff = ((0,), (1,), (0, 1, 2), (3,)), ((0,), (1,), (0, 1, 2, 3), (3,))
        self.factors = Factors(
            ("x", "y", "passenger", "destination"),
            self._encode,
            lambda values: self.state(*values),
            (vertical, vertical, horizontal, horizontal, pickup, dropoff),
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
        """The state with these variables. A `stop` one past the last means "in the taxi"."""
        riding = stop == len(self._stops)
        place = self._stops[0] if riding else self._stops[stop]
        passenger = Obj("passenger", 0, *place, 1, 1, (("in_taxi", riding),))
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
        if action == PICKUP:
            legal = not riding and position(taxi) == position(passenger)
        else:
            legal = bool(riding) and position(taxi) == position(goal)
        if not legal:
            return (Outcome(state, -10.0),)
        after = State((goal, passenger.set("in_taxi", not riding), taxi, *walls))
        return (Outcome(after, 0.0, ended=True) if riding else Outcome(after, -1.0),)

    def picture(self, state: State) -> NDArray[np.uint8]:
        goal, passenger, taxi, *walls = state.objects
        shown = passenger._replace(x=taxi.x, y=taxi.y) if passenger.get("in_taxi") else passenger
        return super().picture(State((goal, shown, taxi, *walls)))

    def _encode(self, state: State) -> Variables:
        goal, passenger, taxi = state.objects[:3]
        # `get("in_taxi")` is slower, and the tabular learners call this several times a step.
        ((_, riding),) = passenger.attrs
        stop = len(self._stops) if riding else self._stops.index((passenger.x, passenger.y))
        return taxi.x, taxi.y, stop, self._stops.index((goal.x, goal.y))

    def _judge(self, before: Variables, action: int, after: Variables) -> tuple[float, bool]:
        if action < PICKUP:
            return -1.0, False
        if before == after:
            return -10.0, False
        return (0.0, True) if action == DROPOFF else (-1.0, False)
