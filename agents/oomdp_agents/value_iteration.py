"""Value iteration over the states that a model can reach."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.typing import NDArray

from oomdp import Model, State
from oomdp.core.transition import Outcomes
from oomdp_agents.planner import Plan, Step
from oomdp_agents.valuation import Valuation, best

_PRECISION, _MAX_SWEEPS = 1e-4, 2000
# A state not yet expanded is worth this much less than the unknown, so that it loses ties.
_SHADE = 1e-6


class _Graph:
    """The states found so far, breadth first, and the outcomes of those `expanded`."""

    def __init__(
        self,
        model: Model,
        roots: Sequence[State],
        actions: Sequence[int],
        valuation: Valuation,
        optimistic: bool,
    ) -> None:
        self._model, self._valuation, self._optimistic = model, valuation, optimistic
        self.actions, self.states, self.expanded = actions, list(dict.fromkeys(roots)), 0
        self.numbers = {state: number for number, state in enumerate(self.states)}
        self.outcomes: list[Outcomes] = []
        self._rewards: list[float] = []
        self._edges: list[tuple[int, int, float]] = []

    def grow(self, size: int) -> None:
        valuation = self._valuation
        while self.expanded < min(size, len(self.states)):
            state = self.states[self.expanded]
            for action in self.actions:
                outcomes = valuation.outcomes(self._model, state, action, self._optimistic) or ()
                reward = 0.0 if outcomes else valuation.unknown(self._optimistic)
                for outcome in outcomes:
                    worth, onward = valuation.step(outcome)
                    reward += outcome.probability * worth
                    if onward:
                        number = self.numbers.setdefault(outcome.state, len(self.states))
                        if number == len(self.states):
                            self.states.append(outcome.state)
                        self._edges.append(
                            (len(self._rewards), number, outcome.probability * onward)
                        )
                self._rewards.append(reward)
                self.outcomes.append(outcomes)
            self.expanded += 1

    def solve(self, beyond: float) -> NDArray[np.float64]:
        """Q, of shape (expanded, actions), with each state not yet expanded worth `beyond`."""
        rewards, edges = np.array(self._rewards), np.array(self._edges).reshape(-1, 3)
        pairs, targets, weights = edges[:, 0].astype(int), edges[:, 1].astype(int), edges[:, 2]
        values = np.full(len(self.states), beyond)
        # From below, a deterministic world is solved exactly in as many sweeps as it is deep.
        values[: self.expanded] = min(rewards.min(), 0) / (1 - self._valuation.discount)
        for _ in range(_MAX_SWEEPS):
            q = rewards + np.bincount(pairs, weights * values[targets], len(rewards))
            q = q.reshape(self.expanded, -1)
            change = np.abs(q.max(axis=1) - values[: self.expanded]).max()
            values[: self.expanded] = q.max(axis=1)
            if change < _PRECISION:
                break
        return np.asarray(q)

    def greedy(self, q: NDArray[np.float64]) -> dict[State, int] | None:
        """The greedy policy wherever it leads from the root; None if that is not all expanded."""
        choices, seen, todo = q.argmax(axis=1).tolist(), {0}, [0]
        while todo:
            number = todo.pop()
            if number >= self.expanded:
                return None
            for outcome in self.outcomes[number * len(self.actions) + choices[number]]:
                onward = self._valuation.step(outcome)[1]
                if onward and (n := self.numbers[outcome.state]) not in seen:
                    seen.add(n)
                    todo.append(n)
        return {self.states[number]: self.actions[choices[number]] for number in seen}


@dataclass(frozen=True)
class ValueIteration:
    """Exact planning, in no more of the state space than it takes.

    States not yet expanded get the greatest possible value. Once the greedy policy avoids them
    even so, it is optimal. Past `max_states` they are worth 0, and the plan is approximate.

    Several subjects are planned for one at a time, and the one with the best plan acts.
    """

    valuation: Valuation = Valuation()  # noqa: RUF009 (frozen)
    max_states: int = 20_000

    def plan(self, model: Model, state: State, rng: Random, *, optimistic: bool) -> Plan:
        verbs = len(model.domain.actions)
        groups = [
            range(first, first + verbs) for first in range(0, model.domain.action_count, verbs)
        ]
        graphs = (_Graph(model, [state], group, self.valuation, optimistic) for group in groups)
        solved = [self._solve(graph) for graph in graphs]
        graph, q = solved[best({i: q[0].max() for i, (_, q) in enumerate(solved)}, rng)]
        chancy = len(groups) == 1 and any(len(outcomes) > 1 for outcomes in graph.outcomes)
        policy = (chancy and graph.greedy(q)) or {}
        steps: list[Step] = []
        number, seen = 0, set()
        while number < graph.expanded and number not in seen:
            seen.add(number)
            choice = best(dict(enumerate(q[number].tolist())), rng)
            outcomes = graph.outcomes[number * verbs + choice]
            outcome = max(outcomes, key=lambda o: o.probability, default=None)
            steps.append(Step(graph.actions[choice], outcome.state if outcome else None))
            if outcome is None or not self.valuation.step(outcome)[1]:
                return Plan(tuple(steps), outcome is not None and outcome.ended, policy)
            number = graph.numbers[outcome.state]
        return Plan(tuple(steps), policy=policy)

    def policy(self, model: Model, state: State) -> dict[State, int]:
        """The greedy action, without optimism, in every state that the model can reach."""
        return {s: q.index(max(q)) for s, q in self.values(model, [state]).items()}

    def values(self, model: Model, states: Sequence[State]) -> dict[State, list[float]]:
        """Each action's value, without optimism, in `states` and all that they lead to."""
        graph = _Graph(model, states, range(model.domain.action_count), self.valuation, False)
        graph.grow(self.max_states)
        return dict(zip(graph.states, graph.solve(0.0).tolist()))

    def _solve(self, graph: _Graph) -> tuple[_Graph, NDArray[np.float64]]:
        size = 1
        while True:
            graph.grow(min(size, self.max_states))
            if graph.expanded == min(len(graph.states), self.max_states):
                return graph, graph.solve(0.0)
            q = graph.solve(self.valuation.unknown(optimistic=True) - _SHADE)
            if graph.greedy(q):
                return graph, q
            size *= 8
