"""A toy game on one screen: slide a bat under a ball, which pays a while after it is hit."""

import gymnasium

from oomdp import Attribute, Domain, Obj, State, Tick
from oomdp.core.space import StateSpace

SIZE, TICKS = 64, 150
STEPS = {"Wait": 0, "Left": -4, "Right": 4}
CLASSES = ("ball", "bat")
DOMAIN = Domain("bat", CLASSES, tuple(STEPS), (), (Attribute("bat", "x"),), rooms=False)


class Court(gymnasium.Env):
    """The ball bounces off three walls. The top pays 1, and a miss ends the episode."""

    domain = DOMAIN
    observation_space = StateSpace(CLASSES, SIZE, SIZE)
    action_space = gymnasium.spaces.Discrete(len(STEPS))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.bat, self.ticks = 24, 0
        self.x, self.y = 3 * int(self.np_random.integers(2, 18)), 4
        self.dx, self.dy = int(self.np_random.choice([-3, 3])), 4
        return self._state(), {}

    def step(self, action):
        self.bat = min(max(self.bat + STEPS[DOMAIN.actions[action]], 0), SIZE - 12)
        self.x, self.y, self.ticks = self.x + self.dx, self.y + self.dy, self.ticks + 1
        if self.x in (0, 60):
            self.dx = -self.dx
        if self.y == 0 or (self.y == 56 and -2 < self.x - self.bat < 12):
            self.dy = -self.dy
        tick = Tick(self._state(), float(self.y == 0), died=self.y > SIZE + 8)
        return tick.state, tick.reward, tick.died, self.ticks == TICKS, {"ticks": (tick,)}

    def _state(self):
        ball = [Obj("ball", 0, self.x, self.y, 2, 2)] * (self.y < SIZE)
        return State.of([*ball, Obj("bat", 0, self.bat, 58, 12, 2)])
