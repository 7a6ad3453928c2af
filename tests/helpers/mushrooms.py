"""Toy games in which a tall mushroom pays and a short one costs, and no built-in term sees height.

`TALL` tells them apart, and so does `IS_TALL`.
"""

from dataclasses import replace
from math import inf

import oomdp
import toy_platformer as toy
from oomdp import Attribute, BoxRelation, Domain, Obj, Outcome, Predicate, Relation, State, Tick
from oomdp.core.state import Observation
from oomdp.worlds import World

STEPS = {"Wait": 0, "Left": -4, "Right": 4}
MIDDLE, LEFT_END = 60, 20
SHORT_HEIGHT, TALL_HEIGHT = 24, 40
TALL = BoxRelation("tall", gap_y=(-inf, -20))
IS_TALL = Predicate("tall", "mushroom", lambda picker, mushroom: mushroom.h > 30)
DOMAIN = Domain(
    "picker",
    ("mushroom", "picker", "stump"),
    tuple(STEPS),
    (oomdp.Test("picker", "x", LEFT_END), Relation("touch_E", "mushroom")),
    (Attribute("picker", "x"),),
    rooms=False,
    buttons=tuple(frozenset([name.lower()]) - {"wait"} for name in STEPS),
)


class Meadow(World):
    """One mushroom is to the right, with its middle level with the picker's. Picking ends it all.

    The best mean return is 0.5, and whoever cannot tell the two apart gets 0.
    """

    r_max, max_steps, samples_to_know = 1.0, 20, 3

    def __init__(self, terms=()):
        super().__init__(DOMAIN.with_terms(terms), (80, 100))

    def start(self):
        x, is_tall = 4 * int(self.np_random.integers(10, 15)), self.np_random.random() < 0.5
        return scene(x, is_tall)

    def outcomes(self, state, action):
        picker, mushroom = state.first("picker"), state.first("mushroom")
        moved = picker._replace(x=max(picker.x + STEPS[DOMAIN.actions[action]], LEFT_END))
        picked = moved.x + moved.w > mushroom.x
        reward = (1.0 if mushroom.h == TALL_HEIGHT else -1.0) if picked else 0.0
        return (Outcome(State.of(state.swap({picker: moved}).objects), reward, picked),)


def scene(x, is_tall):
    height = TALL_HEIGHT if is_tall else SHORT_HEIGHT
    mushroom = Obj("mushroom", 0, x, MIDDLE - height // 2, 8, height)
    stump = Obj("stump", 0, 0, 0, 8, 8)
    return State.of([mushroom, stump, Obj("picker", 0, LEFT_END + 4, MIDDLE - 4, 8, 8)])


TOWERING = BoxRelation("towering", dy=(-inf, -8))


class Cave(toy.ToyPlatformer):
    """Under gravity, with a mushroom closing in from each side. Each is taller than any depth.

    The tall one pays. The short one takes a life, some ticks later.
    """

    def __init__(self, terms=()):
        super().__init__(start_x=68)
        self.domain = replace(toy.DOMAIN, classes=("hero", "mushroom")).with_terms(terms)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        heights = self.np_random.permutation([SHORT_HEIGHT, TALL_HEIGHT]).tolist()
        self.mushrooms = [
            Obj("mushroom", n, x, toy.GROUND - h, 8, h)
            for n, (x, h) in enumerate(zip((8, 120), heights))
        ]
        return self._state(), {}

    def step(self, action):
        self.ticks, won = self.ticks + 1, False
        if self.dying:
            self.dying += 1
        else:
            self.mushrooms = [o._replace(x=o.x + (-1 if o.id else 1)) for o in self.mushrooms]
            self.hero = self.hero.after(toy.DOMAIN.actions[action])
            for touched in filter(self.hero.touches, self.mushrooms):
                won = touched.h == TALL_HEIGHT
                self.dying = int(not won)
        died = self.dying > toy.DYING_TICKS
        if won:
            self.mushrooms = [each for each in self.mushrooms if each.h != TALL_HEIGHT]
        tick = Tick(self._state(), toy.KEY_REWARD if won else 0.0, died)
        return tick.state, tick.reward, won or died, self.ticks == 200, {"ticks": (tick,)}

    def _state(self):
        hero = toy.observation(self.hero, 0).first("hero")
        return Observation((hero, *self.mushrooms), {}, {}, toy.TERRAIN, (0, 0))
