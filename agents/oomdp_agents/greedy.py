"""Acting on a model's advantages, with no search."""

from random import Random

import numpy as np

from oomdp.core.jit import Array, compiled
from oomdp.dynamics.belief import Scene
from oomdp.dynamics.values.policy import Policy

# The chance that a random action begins: in training at first and at last, and frozen.
_FIRST_CHANCE, _LAST_CHANCE, _FROZEN_CHANCE = 0.16, 0.032, 0.008
_EXPLORING_TICKS = 14_000
_LONGEST_HOLD_STEPS = 40, 4
# Of the spread of the actions' worths. It breaks the loops that a fixed choice falls into.
_NOISE = 0.15


class Greedy:
    """Takes the action that is worth most. Now and then it holds a random one, and a hold is as
    likely to last n steps more as to have lasted n, so that some of them go far.
    """

    def __init__(self) -> None:
        self._action = self._left = 0

    def choose(self, policy: Policy, scene: Scene, rng: Random, trained: int | None) -> int:
        """`trained` is the ticks of training so far, or None in frozen play."""
        self._left -= 1
        if self._left <= 0 and rng.random() < _random_chance(trained):
            self._action = rng.randrange(len(policy.domain.actions))
            self._left = min(int(rng.paretovariate(1.3)), _LONGEST_HOLD_STEPS[trained is None])
        return self._action if self._left > 0 else _softmax(policy.worths(scene), rng.random())


def _random_chance(trained: int | None) -> float:
    if trained is None:
        return _FROZEN_CHANCE
    return max(_FIRST_CHANCE * (1 - trained / _EXPLORING_TICKS), _LAST_CHANCE)


@compiled
def _softmax(worths: Array, draw: float) -> int:
    """The action that a `draw` from 0 to 1 picks, at a low temperature."""
    odds = np.exp((worths - worths.max()) / (1e-5 + _NOISE * worths.std())).cumsum()
    return int(np.searchsorted(odds, draw * odds[-1]))
