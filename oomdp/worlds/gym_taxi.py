"""Gymnasium's own Taxi-v4, seen as objects."""

from dataclasses import replace
from typing import Any

import gymnasium

from oomdp.core.domain import Attribute, Relation
from oomdp.core.state import Obj, State
from oomdp.core.transition import Outcome, Outcomes, merged
from oomdp.worlds.taxi import DOMAIN, SMALL
from oomdp.worlds.world import Walls, World

# Gymnasium's number for the passenger's place while in the taxi.
_RIDING = 4


class GymTaxi(World):
    """Steps are Gymnasium's own; only the observation is translated.

    Its passenger may get out at any stop. So the stops are objects, with a term of their own, and
    the passenger's x and y follow the taxi: "goes to where the taxi is" is not an add or a set-to.
    """

    r_max = 20.0
    max_steps = 200

    def __init__(self, is_rainy: bool = False, render_mode: str | None = None) -> None:
        domain = replace(
            DOMAIN,
            classes=("wall", "stop", *DOMAIN.classes[1:]),
            actions=("South", "North", "East", "West", "Pickup", "Dropoff"),
            terms=(*DOMAIN.terms, Relation("on", "stop")),
            attributes=(
                *DOMAIN.attributes,
                Attribute("passenger", "x"),
                Attribute("passenger", "y"),
            ),
            limits=tuple((Attribute("passenger", axis), (0, SMALL.side - 1)) for axis in "xy"),
        )
        super().__init__(domain, (SMALL.side, SMALL.side), render_mode)
        inner: Any = gymnasium.make("Taxi-v4", is_rainy=is_rainy)
        self.inner = inner.unwrapped
        self.stochastic = is_rainy
        self._stops = [(column, row) for row, column in self.inner.locs]
        stops = (Obj("stop", i, *place) for i, place in enumerate(self._stops))
        fixed = (*stops, *Walls(self.size, SMALL.walls).objects)
        self.states = [self._translate(number, fixed) for number in self.inner.P]
        self._numbers = {state: number for number, state in enumerate(self.states)}

    def start(self) -> State:
        return self.states[int(self.inner.reset(seed=int(self.np_random.integers(2**31)))[0])]

    def outcomes(self, state: State, action: int) -> Outcomes:
        # `P` can list a next state twice.
        listed = self.inner.P[self._numbers[state]][action]
        return merged(Outcome(self.states[n], float(r), bool(end), 1, p) for p, n, r, end in listed)

    def _draw(self, state: State, action: int) -> tuple[State, float, bool]:
        self.inner.s = self._numbers[state]
        number, reward, ended, _, _ = self.inner.step(action)
        return self.states[number], float(reward), bool(ended)

    def _translate(self, number: int, fixed: tuple[Obj, ...]) -> State:
        y, x, stop, destination = self.inner.decode(number)
        place = (x, y) if stop == _RIDING else self._stops[stop]
        passenger = Obj("passenger", 0, place[0], place[1], 1, 1, (("in_taxi", stop == _RIDING),))
        goal = Obj("destination", 0, *self._stops[destination])
        return State.of((goal, passenger, Obj("taxi", 0, x, y), *fixed))
