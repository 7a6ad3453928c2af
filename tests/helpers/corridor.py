"""A toy world: walk or hop along a corridor, with a wall behind, a puddle, and an exit."""

import gymnasium

from oomdp import Attribute, Domain, Obj, Relation, State, Tick
from oomdp.core.space import StateSpace
from oomdp_agents import Direction

LENGTH = 64
PATHS = {"Right": [(4, 0)], "Left": [(-4, 0)], "Hop": [(0, -9), (12, -9), (24, -9), (24, 0)]}
WALL, PUDDLE = Obj("wall", 0, -8, 0, 8, 8), Obj("puddle", 0, 25, 6, 2, 2)
CLASSES = ("puddle", "walker", "wall")
DOMAIN = Domain(
    "walker",
    CLASSES,
    tuple(PATHS),
    (Relation("touch_W", "wall"), Relation("on", "puddle")),
    (Attribute("walker", "x"),),
    look_ahead=True,
)
GOAL = Direction("walker", (1, 0), (LENGTH, 8), lambda heading: 6.0)
BEST_RETURN = 1


def at(x, y=0):
    return State.of([WALL, PUDDLE, Obj("walker", 0, x, y, 8, 8)])


class Corridor(gymnasium.Env):
    """A tick that ends in the puddle costs 10, and the exit pays 1."""

    domain = DOMAIN
    observation_space = StateSpace(CLASSES, LENGTH, 8)
    action_space = gymnasium.spaces.Discrete(len(PATHS))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.steps = 0
        return at(0), {}

    def step(self, action):
        ticks = []
        for dx, dy in PATHS[DOMAIN.actions[action]]:
            x = max(self.x + dx, 0)
            wet = not dy and PUDDLE.x - 8 < x < PUDDLE.x + PUDDLE.w
            if x >= LENGTH:
                ticks.append(Tick(at(0), 1.0, crossed=(1, 0)))
                break
            ticks.append(Tick(at(x, dy), -10.0 * wet))
        self.x, self.steps = x, self.steps + 1
        reward = sum(tick.reward for tick in ticks)
        return ticks[-1].state, reward, x >= LENGTH, self.steps == 60, {"ticks": tuple(ticks)}
