"""What every small world shares: the Gymnasium side of it, and a picture."""

from dataclasses import replace
from typing import Any, ClassVar

import gymnasium
import numpy as np
from numpy.typing import NDArray

from oomdp.core.domain import Domain
from oomdp.core.space import StateSpace
from oomdp.core.state import Obj, State
from oomdp.core.transition import Outcomes, Vector
from oomdp.learners.factors import Factors

COMPASS: dict[str, Vector] = {"North": (0, -1), "South": (0, 1), "East": (1, 0), "West": (-1, 0)}
# In a picture, in pixels: the side of a cell, and half the thickness of a wall.
_CELL = 48
_LINE = 3
_COLOURS = ((240, 190, 30), (60, 120, 220), (70, 170, 90), (200, 200, 200), (200, 80, 160))


class World(gymnasium.Env[State, int]):
    """A grid of objects. A subclass gives `start` and `outcomes`, and a domain to learn in.

    `reset` takes the options `state`, which chooses the start, and `frames`, a lower step limit.

    Attributes:
        size: The grid's width and height, in cells.
        r_max: The greatest reward of any step.
        discount: The discount that agents use here.
        samples_to_know: KOOL's M, the number of samples after which a condition is known.
        stochastic: Whether an action can have several outcomes.
        gives_reward: Whether KOOL is given `judge`, because no term determines the reward.
        max_steps: The number of steps after which an episode is truncated.
        max_states: The most states that value iteration expands.
        factors: The state variables that the tabular baselines need, if the world has them.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 4}  # type: ignore[misc]
    r_max = 0.0
    discount = 0.95
    samples_to_know = 20
    stochastic = False
    gives_reward = False
    max_steps = 100
    max_states = 20_000
    factors: Factors | None = None

    def __init__(self, domain: Domain, size: Vector, render_mode: str | None = None) -> None:
        sides = {"x": size[0], "y": size[1]}
        on_grid = [
            (a, (0, sides[a.name] - 1))
            for a in domain.attributes
            if a.name in sides and a.cls == domain.player
        ]
        domain = replace(domain, limits=(*domain.limits, *on_grid))
        self.domain, self.size, self.render_mode = domain, size, render_mode
        self.observation_space = StateSpace(domain.classes, *size)
        self.action_space = gymnasium.spaces.Discrete(domain.action_count)  # type: ignore[assignment]

    def start(self) -> State:
        """A first state, drawn with `self.np_random`."""
        raise NotImplementedError

    def outcomes(self, state: State, action: int) -> Outcomes:
        """The true dynamics. They are for the env and for measurements; no agent sees them."""
        raise NotImplementedError

    def judge(self, state: State, action: int, after: State) -> tuple[float, bool]:
        """A transition's reward, and whether it ends the episode. See `gives_reward`."""
        raise NotImplementedError

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[State, dict[str, Any]]:
        super().reset(seed=seed)
        options = options or {}
        self._state: State = options.get("state") or self.start()
        self._steps = 0
        self._limit = min(self.max_steps, options.get("frames", self.max_steps))
        return self._state, {}

    def step(self, action: int) -> tuple[State, float, bool, bool, dict[str, Any]]:
        self.domain.check(action)
        self._state, reward, ended = self._draw(self._state, int(action))
        self._steps += 1
        truncated = not ended and self._steps >= self._limit
        return self._state, reward, ended, truncated, {}

    def render(self) -> NDArray[np.uint8] | None:
        return self.picture(self._state) if self.render_mode == "rgb_array" else None

    def picture(self, state: State) -> NDArray[np.uint8]:
        """Walls as lines, and other objects as squares, each class smaller than the one before."""
        width, height = (cells * _CELL + 2 * _LINE for cells in self.size)
        image = np.full((height, width, 3), 255, np.uint8)
        image[_LINE::_CELL] = image[:, _LINE::_CELL] = 225
        solid = [c for c in self.domain.classes if any(o.w and o.h for o in state.all(c))]
        for o in sorted(state.objects, key=lambda o: self.domain.classes.index(o.cls)):
            if o.x < 0 or o.y < 0:
                continue
            if o.w and o.h:
                rank = solid.index(o.cls)
                inset = 2 + rank * (_CELL // 2 - 4) // len(solid)
                image[cell(o, inset)] = _COLOURS[(len(solid) - 1 - rank) % len(_COLOURS)]
            else:
                image[cell(o, -_LINE)] = (40, 40, 40)
        return image

    def _draw(self, state: State, action: int) -> tuple[State, float, bool]:
        """Sample the next state, the reward, and whether the episode ends."""
        outcomes = self.outcomes(state, action)
        remaining = self.np_random.random() if len(outcomes) > 1 else 0.0
        for outcome in outcomes:
            remaining -= outcome.probability
            if remaining < 0:
                break
        return outcome.state, outcome.reward, outcome.ended


def cell(o: Obj, inset: int) -> tuple[slice, slice]:
    """The rows and columns of a picture that an object covers, less a margin."""
    rows = slice(_LINE + o.y * _CELL + inset, _LINE + (o.y + o.h) * _CELL - inset)
    return rows, slice(_LINE + o.x * _CELL + inset, _LINE + (o.x + o.w) * _CELL - inset)


class Walls:
    """A grid's border and inner walls, as objects with no thickness.

    An inner wall `(x, top, bottom)` runs down the left side of column x, through those rows.
    """

    def __init__(self, size: Vector, inner: tuple[tuple[int, int, int], ...]) -> None:
        width, height = self._size = size
        boxes = [(0, 0, width, 0), (0, height, width, 0), (0, 0, 0, height), (width, 0, 0, height)]
        boxes += [(x, top, 0, bottom - top + 1) for x, top, bottom in inner]
        self.objects = tuple(Obj("wall", i, *box) for i, box in enumerate(boxes))
        self._blocked = {(x, y) for x, top, bottom in inner for y in range(top, bottom + 1)}

    def move(self, o: Obj, step: Vector) -> Obj:
        """`o` after a step, unless a wall is in the way."""
        x, y = o.x + step[0], o.y + step[1]
        inside = 0 <= x < self._size[0] and 0 <= y < self._size[1]
        if not inside or (step[0] and (max(x, o.x), y) in self._blocked):
            return o
        return o._replace(x=x, y=y)


def position(o: Obj) -> Vector:
    return o.x, o.y
