"""The integer counter (Wolfe and Barto)."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from oomdp.abstraction.features import Features
from oomdp.core.domain import Attribute, Domain, Test
from oomdp.core.state import Obj, State
from oomdp.core.transition import Outcomes
from oomdp.worlds.goal_world import GoalWorld, Setting

BITS = 10
_REVERSAL_PROBABILITY = 0.2
_NAMES = [f"bit{i + 1}" for i in range(BITS)]
_ATTRIBUTES = tuple(Attribute("counter", name) for name in _NAMES)
DOMAIN = Domain(
    "counter",
    ("output", "counter"),
    ("Add", "Subtract"),
    tuple(Test("counter", name, True) for name in _NAMES),
    _ATTRIBUTES,
)


class Counter(GoalWorld):
    """Ten bits that wrap around; `bit1` is the lowest. One step in five goes the other way."""

    r_max = 40.0
    stage = 500
    output = _ATTRIBUTES[2:4]
    goals = tuple(product((False, True), repeat=2))

    def __init__(self, goal: Setting = (True, True), render_mode: str | None = None) -> None:
        super().__init__(DOMAIN, (BITS, 1), render_mode)
        self.features = Features(dict.fromkeys(_ATTRIBUTES, (True,)), {"Add": {0}})
        self.states = [_state(number) for number in range(1 << BITS)]
        self._numbers = {state: number for number, state in enumerate(self.states)}
        self.aim(goal)

    def start(self) -> State:
        return self.states[self.np_random.integers(len(self.states))]

    def outcomes(self, state: State, action: int) -> Outcomes:
        number = self._numbers[state]
        step = 1 if self.domain.actions[action] == "Add" else -1
        intended = self.states[(number + step) % len(self.states)]
        opposite = self.states[(number - step) % len(self.states)]
        next_states = [(intended, 1 - _REVERSAL_PROBABILITY), (opposite, _REVERSAL_PROBABILITY)]
        return self._as_outcomes(state, action, next_states)

    def picture(self, state: State) -> NDArray[np.uint8]:
        """A square for each bit that is set, the lowest at the right. The output's are framed."""
        cells = {name: BITS - 1 - i for i, name in enumerate(_NAMES)}
        shown = [Obj("output", 0, cells[name], 0) for _, name in self.output]
        shown += [Obj("counter", 0, cells[name], 0) for name, on in state.objects[0].attrs if on]
        return super().picture(State.of(shown))


def _state(number: int) -> State:
    bits = sorted((name, bool(number >> i & 1)) for i, name in enumerate(_NAMES))
    return State((Obj("counter", 0, 0, 0, 1, 1, tuple(bits)),))
