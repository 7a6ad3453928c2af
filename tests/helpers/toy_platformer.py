"""A toy game under gravity, whose best plan is known: over a pit, under a pendulum, up to a key.

                                    H   key
                     |           ===H=======   y = 86
                     O              H
    player                          H
    ======~~========================H=======   y = 120

The pit and the pendulum take the player's life only some ticks later, as in Atari's games.
"""

import math
from functools import cache
from typing import NamedTuple

import gymnasium
import numpy as np

from oomdp import Attribute, Domain, Obj, Tick
from oomdp.core.space import StateSpace
from oomdp.core.state import Observation, Terrain
from oomdp.dynamics.platformer.terrain import layout_signature
from oomdp.dynamics.rulebook import (
    FORMAT,
    Body,
    Cycle,
    Floor,
    Gravity,
    Layout,
    Primitive,
    Rule,
    Rulebook,
    Tested,
)

SIZE, TICKS, DYING_TICKS, KEY_REWARD = 160, 600, 12, 100.0
WIDTH, HEIGHT, START_X, LEFT_END, RIGHT_END = 8, 16, 12, 4, 156
GROUND, LEDGE, LEDGE_LEFT, LADDER_X = 120, 86, 112, 124
SPEED, FALL_SPEED, JUMP = 2, 4, (-4, -3, -2, -1, 1, 2, 3, 4)
PERIOD = 48.5
SKY, EARTH = "#000040", "#A06020"
PIT = Obj("pit", 0, 40, GROUND, 8, 4)
LADDER = Obj("ladder", 0, LADDER_X - 4, LEDGE, 8, GROUND - LEDGE)
KEY = Obj("key", 0, 146, LEDGE - 12, 4, 8)
BUTTONS = {
    "Wait": (),
    "Left": ("left",),
    "Right": ("right",),
    "Up": ("up",),
    "Down": ("down",),
    "JumpLeft": ("left", "fire"),
    "JumpRight": ("right", "fire"),
}
CLASSES = ("hero", "key", "ladder", "pendulum", "pit")
DOMAIN = Domain(
    "hero",
    CLASSES,
    tuple(BUTTONS),
    (),
    (Attribute("hero", "x"), Attribute("hero", "y")),
    buttons=tuple(map(frozenset, BUTTONS.values())),
)


class Hero(NamedTuple):
    """The middle of the feet, and the steps that are left of a jump."""

    x: int = START_X
    y: int = GROUND
    flight: tuple[tuple[int, int], ...] = ()

    def touches(self, obj):
        across = obj.x <= self.x + WIDTH / 2 and self.x - WIDTH / 2 <= obj.x + obj.w
        return across and obj.y <= self.y and self.y - HEIGHT <= obj.y + obj.h

    def is_in_pit(self):
        return self.y >= GROUND and PIT.x <= self.x <= PIT.x + PIT.w

    def after(self, name):
        """The true law of motion."""
        pressed = BUTTONS[name]
        dx = SPEED * (("right" in pressed) - ("left" in pressed))
        dy = SPEED * (("down" in pressed) - ("up" in pressed))
        standing = self.y == GROUND or (self.y == LEDGE and self.x >= LEDGE_LEFT)
        if self.flight:
            return self._moved(*self.flight[0], self.flight[1:])
        if dy and abs(self.x - LADDER_X) <= SPEED and LEDGE <= self.y + dy <= GROUND:
            return Hero(LADDER_X, self.y + dy)
        if standing and "fire" in pressed:
            return self._replace(flight=tuple((dx, rise) for rise in JUMP)).after(name)
        if standing:
            return self._moved(dx, 0)
        return self if self.x == LADDER_X else self._moved(0, FALL_SPEED)

    def _moved(self, dx, dy, flight=()):
        return Hero(min(max(self.x + dx, LEFT_END), RIGHT_END), min(self.y + dy, GROUND), flight)


def pendulum(tick):
    """It is low enough to hit a walker only in the middle of its swing."""
    offset = round(20 * math.sin(2 * math.pi * tick / PERIOD))
    return Obj("pendulum", 0, 77 + offset, GROUND - HEIGHT - abs(offset), 6, 6)


def _terrain():
    codes = np.full((SIZE, SIZE), int(f"FF{SKY[1:]}", 16), np.uint32)
    codes[GROUND:] = codes[LEDGE : LEDGE + 4, LEDGE_LEFT:] = int(f"FF{EARTH[1:]}", 16)
    return Terrain(SIZE, SIZE, codes.tobytes())


TERRAIN = _terrain()


def observation(hero, tick, key=True):
    player = Obj("hero", 0, hero.x - WIDTH // 2, hero.y - HEIGHT, WIDTH, HEIGHT)
    objects = [player, PIT, LADDER, pendulum(tick), *([KEY] if key else [])]
    return Observation(tuple(sorted(objects)), {}, {}, TERRAIN, (0, 0))


class ToyPlatformer(gymnasium.Env):
    """An episode ends with the key or with a death. The pendulum starts at the tick `phase`."""

    domain = DOMAIN
    observation_space = StateSpace(CLASSES, SIZE, SIZE)
    action_space = gymnasium.spaces.Discrete(len(BUTTONS))

    def __init__(self, phase=0, start_x=START_X):
        self.phase, self.start_x = phase, start_x

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.hero, self.ticks, self.dying = Hero(self.start_x), 0, 0
        return observation(self.hero, self.phase), {}

    def step(self, action):
        self.ticks += 1
        if self.dying:
            self.dying += 1
            if self.hero.is_in_pit():
                self.hero = self.hero._replace(y=min(self.hero.y + FALL_SPEED, GROUND + HEIGHT))
        else:
            self.hero = self.hero.after(DOMAIN.actions[action])
            self.dying = int(is_fatal(self.hero, self.phase + self.ticks))
        won, died = self.hero.touches(KEY), self.dying > DYING_TICKS
        state = observation(self.hero, self.phase + self.ticks, key=not won)
        tick = Tick(state, KEY_REWARD if won else 0.0, died)
        return state, tick.reward, won or died, self.ticks == TICKS, {"ticks": (tick,)}


def is_fatal(hero, tick):
    return hero.is_in_pit() or hero.touches(pendulum(tick))


@cache
def fewest_ticks(phase=0):
    """The length of the best plan, by a breadth-first search of the true game."""
    heroes = {Hero()}
    for tick in range(1, TICKS):
        heroes = {hero.after(name) for hero in heroes for name in BUTTONS}
        heroes = {hero for hero in heroes if not is_fatal(hero, phase + tick)}
        if any(hero.touches(KEY) for hero in heroes):
            return tick
    raise AssertionError("the key cannot be reached")


def _primitives():
    for name, pressed in BUTTONS.items():
        dx = SPEED * (("right" in pressed) - ("left" in pressed))
        if "fire" in pressed:
            steps = tuple((dx, dy) for dy in JUMP)
            yield Primitive(action=name, kind="flies", steps=steps, lands=len(JUMP))
        else:
            yield Primitive(action=name, kind="walks", steps=((dx, 0),) if dx else ())
    rungs = LADDER_X, LADDER_X, LEDGE, GROUND
    for name, dy, level in (("Up", -SPEED, GROUND), ("Down", SPEED, LEDGE)):
        climb = {"action": name, "kind": "climbs", "steps": ((0, dy),)}
        end = LADDER_X - SPEED, LADDER_X + SPEED, level, level
        yield Primitive(where=end, to=LADDER_X, **climb)
        yield Primitive(mode="climbing", where=rungs, **climb)
    yield Primitive(mode="climbing", action="Wait", kind="climbs", where=rungs)


_ANY_TOUCH, _MIDDLE = (0, 0, 0, 0), (8, 8, 8, 8)
RULEBOOK = Rulebook(
    format=FORMAT,
    body=Body(ticks=dict.fromkeys(BUTTONS, 1), range=(RIGHT_END, LEFT_END, GROUND, LEDGE)),
    gravity=Gravity(falls=FALL_SPEED, safe=GROUND - LEDGE),
    primitives=tuple(_primitives()),
    floors=(Floor(y=GROUND, colour=EARTH), Floor(y=LEDGE, colour=EARTH)),
    cycles=(
        Cycle(
            cls="pendulum",
            period=PERIOD,
            tolerance=0.5,
            frames=tuple((1, (("", *pendulum(n / 2)[2:6]),)) for n in range(int(2 * PERIOD))),
        ),
    ),
    rules=(
        Rule(on="touch", of="pit", when=("not airborne",), depth=(4, 4, 0, 0), drops=1, kills=1),
        Rule(on="touch", of="pendulum", depth=_ANY_TOUCH, kills=1),
        Rule(on="touch", of="key", depth=_ANY_TOUCH, reward=KEY_REWARD),
    ),
    tested=(
        Tested(of="pit", when=("not airborne",), depths=((3, 8, 8, 8), (8, 3, 8, 8))),
        Tested(of="pit", when=("airborne",), depths=(_MIDDLE,)),
        *(Tested(of=cls, depths=(), carrying=("",)) for cls in ("pit", "pendulum", "key")),
        Tested(of="ladder", depths=(_MIDDLE,), carrying=("",)),
    ),
    layouts=(Layout(look=layout_signature(TERRAIN)),),
)
"""The true laws and rules, as a person would write them."""
