"""A toy game that moves: a frog crosses three lanes of cars, each lane at its own speed."""

import gymnasium

from oomdp import Attribute, Domain, Obj, Relation, State, Tick
from oomdp.core.relations import RELATIONS, relation
from oomdp.core.space import StateSpace

WIDTH, START, TICKS = 64, 56, 200
# By its row, each lane's speed in pixels a tick.
SPEEDS = {12: -3, 26: 1.5, 40: 2}
CLASSES = ("car", "frog")
DOMAIN = Domain(
    "frog",
    CLASSES,
    ("Wait", "Up"),
    tuple(Relation(name, "car") for name in RELATIONS),
    (Attribute("frog", "x"), Attribute("frog", "y")),
    reach=2,
    look_ahead=True,
    wrap=WIDTH,
    rooms=False,
)
WAIT, UP = range(2)


class Road(gymnasium.Env):
    """The top pays 1, and a car costs 1. Either puts the frog back at the start."""

    domain = DOMAIN
    observation_space = StateSpace(CLASSES, WIDTH, WIDTH)
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.y, self.ticks = START, 0
        self.phases = self.np_random.integers(WIDTH, size=len(SPEEDS)).tolist()
        return self._state(), {}

    def step(self, action):
        self.ticks += 1
        if action == UP:
            self.y -= 4
        state, reward = self._state(), 0.0
        if any(relation(state.first("frog"), car) == "on" for car in state.all("car")):
            reward = -1.0
        elif self.y < 0:
            reward = 1.0
        if reward:
            self.y = START
        tick = Tick(self._state(), reward)
        return tick.state, reward, False, self.ticks == TICKS, {"ticks": (tick,)}

    def _state(self):
        cars = [
            Obj("car", lane, int(phase + speed * self.ticks) % WIDTH, y, 12, 4)
            for lane, (phase, (y, speed)) in enumerate(zip(self.phases, SPEEDS.items()))
        ]
        return State.of([*cars, Obj("frog", 0, 30, self.y, 4, 4)])
