"""The value policy: acting on learned advantages, with no search."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from oomdp import Model, State
from oomdp.config import Config
from oomdp.core.jit import Array, compiled
from oomdp.dynamics.model import dynamics_of
from oomdp.dynamics.rulebook import Advantage
from oomdp.dynamics.steered.filter import SteeredScene
from oomdp.dynamics.wording import sentence
from oomdp.values.advantages import AdvantageTable
from oomdp_agents.learned import DynamicsAndValues
from oomdp_agents.planner import Plan, Step

# ε falls from its start towards 0 over this time, until it reaches its end.
_DECAY_TICKS = 14_000
# After this long with no reward or death, the policy explores for as long again.
_STUCK_TICKS = 200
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
        self._table: AdvantageTable | None = None
        self._action = self._steps_left = 0
        self._may_extend = False

    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        dynamics = dynamics_of(model)
        advantages: Sequence[Advantage] = dynamics.rulebook.advantages
        trained_ticks = 0 if optimistic else None
        if optimistic and isinstance(dynamics, DynamicsAndValues):
            advantages, trained_ticks = dynamics.latest_advantages(), dynamics.values.fitted
        table = self._table
        if table is None or table.advantages is not advantages or table.domain is not model.domain:
            table = self._table = AdvantageTable(advantages, model.domain)
        return Plan((Step(self._choose(table, dynamics.steered_scene(state), trained_ticks, rng)),))

    def _choose(
        self, table: AdvantageTable, scene: SteeredScene, trained_ticks: int | None, rng: Random
    ) -> int:
        """`trained_ticks` is None in evaluation."""
        config = self._config
        self._steps_left -= 1
        if self._steps_left == 0 and self._may_extend:
            # In training a choice gets a second repeat if it still moves the player, as in a hop.
            self._steps_left = config.action_repeat if scene.moved else 0
            self._may_extend = False
        if self._steps_left > 0:
            return self._action
        if config.unstick and scene.ticks_since_reward % (2 * _STUCK_TICKS) > _STUCK_TICKS:
            trained_ticks = 0
        if rng.random() < self._epsilon(trained_ticks):
            self._action = rng.randrange(len(table.domain.actions))
            self._steps_left = config.action_repeat * self._repeats(trained_ticks is None, rng)
        else:
            self._action = _softmax(table.values(scene), config.temperature, rng.random())
            self._steps_left = config.action_repeat
            self._may_extend = trained_ticks is not None
        return self._action

    def _epsilon(self, trained_ticks: int | None) -> float:
        config = self._config
        if trained_ticks is None:
            return config.epsilon_eval
        return max(config.epsilon_start * (1 - trained_ticks / _DECAY_TICKS), config.epsilon_end)

    def _repeats(self, in_evaluation: bool, rng: Random) -> int:
        if not self._config.long_holds:
            return 1
        most = _MOST_REPEATS_IN_EVALUATION if in_evaluation else _MOST_REPEATS_IN_TRAINING
        return min(int(rng.paretovariate(_PARETO_SHAPE)), most)


@compiled
def _softmax(values: Array, temperature: float, draw: float) -> int:
    """The action that a `draw` from 0 to 1 picks. Its noise breaks the loops of a fixed choice."""
    scale = _LEAST_TEMPERATURE + temperature * values.std()
    odds = np.exp((values - values.max()) / scale).cumsum()
    return int(np.searchsorted(odds, draw * odds[-1]))


class ActionValue(NamedTuple):
    """These `actions` have the same `value`. `advantages` are behind it, the weightiest first."""

    actions: list[str]
    value: float
    advantages: list[str]


def action_values(table: AdvantageTable, scene: SteeredScene) -> list[ActionValue]:
    """Every action's value in a scene, best first."""
    contributions = np.where(table.holding(scene)[:, None], table.contributions, 0)
    alike: dict[bytes, list[int]] = {}
    for action, column in enumerate(contributions.T):
        alike.setdefault(np.flatnonzero(column).tobytes(), []).append(action)
    found = []
    for actions in alike.values():
        column = contributions[:, actions[0]]
        weightiest = sorted(np.flatnonzero(column).tolist(), key=lambda i: -abs(column[i]))
        names = [table.domain.actions[action] for action in actions]
        words = [sentence(table.advantages[i], table.domain.player) for i in weightiest]
        found.append(ActionValue(names, round(float(column.sum()), 3), words))
    return sorted(found, key=lambda each: -each.value)
