"""A toy game whose reward no contact explains: a punch lands from some way off."""

import gymnasium

from oomdp import Attribute, Domain, Obj, State, Tick
from oomdp.core.space import StateSpace

SIZE, TICKS = 150, 200
REACH = range(16, 33)
STEPS = {"Wait": 0, "Left": -2, "Right": 2, "Fire": 0}
CLASSES = ("bag", "boxer")
BUTTONS = tuple(frozenset([name.lower()]) - {"wait"} for name in STEPS)
ATTRIBUTES = (Attribute("boxer", "x"),)
DOMAIN = Domain("boxer", CLASSES, tuple(STEPS), (), ATTRIBUTES, rooms=False, buttons=BUTTONS)


class Ring(gymnasium.Env):
    """Firing pays 1 if the bag is within `REACH` to his right. It then hangs somewhere else."""

    domain = DOMAIN
    observation_space = StateSpace(CLASSES, SIZE, SIZE)
    action_space = gymnasium.spaces.Discrete(len(STEPS))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.ticks = 50, 0
        self._hang()
        return self._state(), {}

    def step(self, action):
        name, self.ticks = DOMAIN.actions[action], self.ticks + 1
        self.x = min(max(self.x + STEPS[name], 20), 90)
        if hit := name == "Fire" and self.bag.x - self.x in REACH:
            self._hang()
        tick = Tick(self._state(), float(hit))
        return tick.state, tick.reward, False, self.ticks == TICKS, {"ticks": (tick,)}

    def _hang(self):
        self.bag = Obj("bag", self.ticks, int(self.np_random.integers(45, 110)), 30, 8, 8)

    def _state(self):
        return State.of([self.bag, Obj("boxer", 0, self.x, 60, 8, 8)])
