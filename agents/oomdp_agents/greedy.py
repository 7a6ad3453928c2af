"""Acting on a model's advantages, with no search."""

from random import Random
from typing import NamedTuple

import numpy as np

from oomdp.core.jit import Array, compiled
from oomdp.dynamics.belief import Scene
from oomdp.dynamics.describe import sentence
from oomdp.values.policy import Policy

# The chance that a random action begins: in training at first and at last, and frozen.
_FIRST_CHANCE, _LAST_CHANCE, _FROZEN_CHANCE = 0.12, 0.03, 0.008
_EXPLORING_TICKS = 14_000
# After this long with no reward or death, it explores for as long again.
_STUCK_TICKS = 200
# A choice is repeated, since one step alone often does too little to show in the return.
# In training it is repeated for as long again if it still moves him, as in a slow hop or turn.
_REPEAT_STEPS = 3
# A random action is held for at most so many repeats: in training, and frozen.
_LONGEST_HOLD_REPEATS = 40, 4
# Of the spread of the actions' worths. It breaks the loops that a fixed choice falls into.
_NOISE = 0.15


class Greedy:
    """Takes the action that is worth most. Now and then it holds a random one, for a time with a
    heavy tail, so that some holds go far.
    """

    def __init__(self) -> None:
        self._action = self._left = 0
        self._renewable = False

    def choose(self, policy: Policy, scene: Scene, rng: Random) -> int:
        self._left -= 1
        if self._left == 0 and self._renewable:
            self._left, self._renewable = _REPEAT_STEPS * any(scene.step or ()), False
        trained = 0 if scene.dry % (2 * _STUCK_TICKS) > _STUCK_TICKS else policy.trained
        if self._left <= 0 and rng.random() < _random_chance(trained):
            self._action = rng.randrange(len(policy.domain.actions))
            repeats = min(int(rng.paretovariate(1.3)), _LONGEST_HOLD_REPEATS[trained is None])
            self._left = _REPEAT_STEPS * repeats
        if self._left <= 0:
            self._action, self._left = _softmax(policy.worths(scene), rng.random()), _REPEAT_STEPS
            self._renewable = trained is not None
        return self._action


def _random_chance(trained: int | None) -> float:
    if trained is None:
        return _FROZEN_CHANCE
    return max(_FIRST_CHANCE * (1 - trained / _EXPLORING_TICKS), _LAST_CHANCE)


@compiled
def _softmax(worths: Array, draw: float) -> int:
    """The action that a `draw` from 0 to 1 picks, at a low temperature."""
    odds = np.exp((worths - worths.max()) / (1e-5 + _NOISE * worths.std())).cumsum()
    return int(np.searchsorted(odds, draw * odds[-1]))


class Choice(NamedTuple):
    """`actions` are worth the same. `advantages` are those behind that, the weightiest first."""

    actions: list[str]
    worth: float
    advantages: list[str]


def choices(policy: Policy, scene: Scene) -> list[Choice]:
    """Every action's worth in a scene, best first."""
    shares = policy.shares * policy.holding(scene)[:, None]
    alike: dict[bytes, list[int]] = {}
    for action, column in enumerate(shares.T):
        alike.setdefault(np.flatnonzero(column).tobytes(), []).append(action)
    found = []
    for actions in alike.values():
        column = shares[:, actions[0]]
        order = sorted(np.flatnonzero(column).tolist(), key=lambda i: -abs(column[i]))
        names = [policy.domain.actions[action] for action in actions]
        words = [sentence(policy.advantages[i], policy.domain.player) for i in order]
        found.append(Choice(names, round(float(column.sum()), 3), words))
    return sorted(found, key=lambda choice: -choice.worth)
