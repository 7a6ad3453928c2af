"""Tabular Q-learning with ε-greedy exploration (Diuk, Algorithm 2)."""

from random import Random
from typing import Any

import msgspec

from oomdp import Domain, State, Transition
from oomdp.core.model import Learned
from oomdp.learners.factors import Factors, Variables
from oomdp_agents.valuation import best


class _Saved(msgspec.Struct):
    values: list[tuple[Variables, list[float]]]


class QTable(Learned):
    """Q-values, keyed by a state's variables, and the settings with which they are learned.

    `alpha` is the learning rate, `epsilon` the probability of a random action, and `initial` the
    value at which every entry starts.
    """

    def __init__(
        self, domain: Domain, factors: Factors, alpha: float, epsilon: float, initial: float
    ) -> None:
        self.domain = domain
        self.alpha = alpha
        self.epsilon = epsilon
        self.discount = 0.95
        self._encode = factors.encode
        self._initial_row = [initial] * domain.action_count
        self._values: dict[Variables, list[float]] = {}

    def row(self, state: State) -> list[float]:
        """The value of each action in `state`."""
        return self._values.get(self._encode(state), self._initial_row)

    def update(self, state: State, action: int, target: float) -> None:
        """Move Q(state, action) towards `target`, by the learning rate."""
        row = self._values.setdefault(self._encode(state), list(self._initial_row))
        row[action] += self.alpha * (target - row[action])

    def agent(self, rng: Random, *, frozen: bool) -> "QLearning":
        return QLearning(self, rng, frozen=frozen)

    def rules(self) -> list[str]:
        choices = [row.index(max(row)) for row in self._values.values()]
        counts = {self.domain.name(a): choices.count(a) for a in sorted(set(choices))}
        return [
            f"{name}: the best action in {n} states (values only, no rules)"
            for name, n in counts.items()
        ]

    def to_json(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(_Saved(list(self._values.items()))))

    def restore(self, saved: dict[str, Any]) -> None:
        self._values = dict(msgspec.convert(saved, _Saved).values)
        if any(len(row) != len(self._initial_row) for row in self._values.values()):
            raise ValueError("a row has the wrong number of actions")


class QLearning:
    """The agent that fills a `QTable`. In evaluation it is greedy, and learns nothing."""

    def __init__(self, table: QTable, rng: Random, *, frozen: bool = False) -> None:
        self._table, self._rng, self._frozen = table, rng, frozen

    def choose(self, state: State) -> int:
        row = self._table.row(state)
        if not self._frozen and self._rng.random() < self._table.epsilon:
            return self._rng.randrange(len(row))
        return best(dict(enumerate(row)), self._rng)

    def observe(self, transition: Transition) -> None:
        if not self._frozen:
            next_value = 0.0 if transition.ended else max(self._table.row(transition.next_state))
            target = transition.reward + self._table.discount * next_value
            self._table.update(transition.state, transition.action, target)
