"""The value policy: acting on learned values, with no search."""

from random import Random

import numpy as np

from oomdp import Model, State
from oomdp.config import Config
from oomdp.core.jit import Array, compiled
from oomdp.dynamics.model import Dynamics, dynamics_of
from oomdp.dynamics.steered.filter import SteeredScene
from oomdp.values.action_values import ActionValues
from oomdp_agents.learned import DynamicsAndValues
from oomdp_agents.planner import Plan, Step

# ε falls from its start towards 0 over this time, until it reaches its end.
_DECAY_TICKS = 40_000
# After this long with no reward or death, the policy explores for as long again, with this ε.
_STUCK_TICKS = 200
_STUCK_EPSILON = 0.12
_STUCK = "no reward has come for a long time"
# A random action is held for a Pareto-distributed number of repeats, with this shape and limits.
_PARETO_SHAPE = 1.3
_MOST_REPEATS_IN_TRAINING = 40
_MOST_REPEATS_IN_EVALUATION = 4
_LEAST_TEMPERATURE = 1e-5


class ValuePolicy:
    """A `Planner` that takes one of the actions with the highest value, for one episode.

    Each choice is repeated, since one step often does too little to show in the return. It explores
    by temporally extended ε-greedy (Dabney et al., 2021).
    """

    def __init__(self, config: Config | None = None) -> None:
        self._config = (config or Config()).value_policy
        self._values: tuple[tuple[object, ...], ActionValues] | None = None
        self._action = self._steps_left = 0
        self._may_go_on = False
        self._cause = ""  # Why the last choice was random, if it was.

    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        self._steps_left -= 1
        reason = "it is still holding an earlier choice"
        if self._cause:
            reason += ", which was random"
        if self._steps_left <= 0:
            dynamics = dynamics_of(model)
            values, scene = self._values_of(dynamics, optimistic), dynamics.steered_scene(state)
            goes_on, self._may_go_on = self._may_go_on and scene.moved, False
            if goes_on:
                self._steps_left = values.hold
            else:
                self._choose(values, scene, _exploring_since(dynamics) if optimistic else None, rng)
                reason = f"it chose at random, because {self._cause}" if self._cause else ""
        return Plan((Step(self._action),), reason=reason)

    def _values_of(self, model: Dynamics, training: bool) -> ActionValues:
        """In training they are the learner's own, and otherwise the rulebook's."""
        learner = model if training and isinstance(model, DynamicsAndValues) else None
        source = model.domain, learner.values if learner else model.rulebook
        if self._values is None or any(a is not b for a, b in zip(source, self._values[0])):
            if learner:
                values = ActionValues(model.domain, learner.values.function, learner.advantages)
            else:
                values = ActionValues.of(model.rulebook, model.domain)
            self._values = source, values
        return self._values[1]

    def _choose(
        self, values: ActionValues, scene: SteeredScene, trained_ticks: int | None, rng: Random
    ) -> None:
        """Set the action, and how long it is held. `trained_ticks` is None in evaluation."""
        config = self._config
        epsilon = config.epsilon_eval
        if trained_ticks is not None:
            falling = config.epsilon_start * (1 - trained_ticks / _DECAY_TICKS)
            epsilon = max(falling, config.epsilon_end)
        is_stuck = config.unstick and scene.ticks_since_reward % (2 * _STUCK_TICKS) > _STUCK_TICKS
        if rng.random() < (max(epsilon, _STUCK_EPSILON) if is_stuck else epsilon):
            self._action = rng.randrange(len(values.domain.actions))
            repeats = self._repeats(is_stuck or trained_ticks is not None, rng)
            self._steps_left = values.hold * repeats
            self._cause = _STUCK if is_stuck else "a few of its choices always are"
        else:
            self._cause = ""
            self._action = _softmax(values.values(scene), config.temperature, rng.random())
            self._steps_left = values.hold
            # A player that is stuck may be dithering, so a choice that moves it is held once more.
            self._may_go_on = is_stuck

    def _repeats(self, is_exploring: bool, rng: Random) -> int:
        if not self._config.long_holds:
            return 1
        most = _MOST_REPEATS_IN_TRAINING if is_exploring else _MOST_REPEATS_IN_EVALUATION
        return min(int(rng.paretovariate(_PARETO_SHAPE)), most)


def _exploring_since(model: Dynamics) -> int | None:
    """The ticks that the values have learned from, or None in a trial, which has no exploration."""
    if not isinstance(model, DynamicsAndValues):
        return 0
    return None if model.is_on_trial else model.values.ticks


@compiled
def _softmax(values: Array, temperature: float, draw: float) -> int:
    """The action that a `draw` from 0 to 1 picks. Its noise breaks the loops of a fixed choice."""
    scale = _LEAST_TEMPERATURE + temperature * values.std()
    odds = np.exp((values - values.max()) / scale).cumsum()
    return int(np.searchsorted(odds, draw * odds[-1]))
