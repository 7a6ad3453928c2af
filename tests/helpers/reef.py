"""A toy game on one screen: a diver shoots fish, among sharks whose bite takes his life late."""

import gymnasium

from oomdp import Attribute, Domain, Obj, State, Tick
from oomdp.core.space import StateSpace

SIZE, TICKS, DYING_TICKS, LANE = 120, 300, 10, 100
STEPS = {"Wait": 0, "Left": -4, "Right": 4, "Fire": 0}
CLASSES = ("diver", "fish", "harpoon", "shark")
DOMAIN = Domain("diver", CLASSES, tuple(STEPS), (), (Attribute("diver", "x"),), rooms=False)


class Reef(gymnasium.Env):
    """One shark sinks through the diver's lane, and kills. One lies in it, and is harmless.

    With a `ledge`, going right of it is deadly too, and nothing on the screen shows that.
    """

    domain = DOMAIN
    observation_space = StateSpace(CLASSES, SIZE, SIZE + 20)
    action_space = gymnasium.spaces.Discrete(len(STEPS))

    def __init__(self, ledge=None):
        self.ledge = ledge

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.ticks, self.dying, self.harpoon = 56, 0, 0, None
        self.fish, self.shark = self._new("fish", 20), self._new("shark", 40)
        return self._state(), {}

    def step(self, action):
        self.ticks, name, reward = self.ticks + 1, DOMAIN.actions[action], 0.0
        if self.dying:
            self.dying += 1
        else:
            self.x = min(max(self.x + STEPS[name], 0), SIZE - 8)
            reward = self._shoot(name == "Fire")
            self.shark = self.shark._replace(y=self.shark.y + 4)
            if self.shark.y > SIZE:
                self.shark = self._new("shark", 40, near=self.x)
            bitten = abs(self.shark.x - self.x) < 8 and abs(self.shark.y - LANE) < 8
            self.dying = int(bitten or (self.ledge is not None and self.x > self.ledge))
        tick = Tick(self._state(), reward, died=self.dying > DYING_TICKS)
        return tick.state, reward, tick.died, self.ticks == TICKS, {"ticks": (tick,)}

    def _shoot(self, pressed):
        if self.harpoon is None:
            self.harpoon = (
                Obj("harpoon", self.ticks, self.x + 3, LANE - 6, 2, 4) if pressed else None
            )
            return 0.0
        self.harpoon = self.harpoon._replace(y=self.harpoon.y - 8)
        hit = -2 < self.harpoon.x - self.fish.x < 8 and self.harpoon.y < 28
        if hit:
            self.fish = self._new("fish", 20, unlike=self.fish.x)
        if hit or self.harpoon.y < 0:
            self.harpoon = None
        return 10.0 * hit

    def _new(self, cls, y, near=None, unlike=None):
        places = [x for x in range(0, SIZE - 4, 4) if unlike is None or abs(x - unlike) > 12]
        places = [x for x in places if near is None or abs(x - near) <= 8]
        return Obj(cls, self.ticks + 1, int(self.np_random.choice(places)), y, 8, 8)

    def _state(self):
        things = self.fish, self.shark, self.harpoon, Obj("shark", 0, 28, LANE, 8, 8)
        return State.of([Obj("diver", 0, self.x, LANE, 8, 8), *filter(None, things)])
