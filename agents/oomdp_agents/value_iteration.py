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

# Iteration stops once no value changes by this much, or after this many sweeps.
_PRECISION = 1e-4
_MAX_SWEEPS = 2000
# An unexpanded state's value is this much less than an unknown action's, so that it loses ties.
_FRONTIER_PENALTY = 1e-6
# After each solution that is not yet provably optimal, the graph grows by this factor.
_GROWTH_FACTOR = 8


class _Graph:
    """The part of the state space that has been found so far, breadth first.

    Attributes:
        states: The states found, in order. The first `expanded` of them have been expanded.
        numbers: The index of each state in `states`.
        outcomes: The outcomes of each expanded state and each of `actions`, state by state.
    """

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
        # Each pair of a state and an action has an expected reward, and an edge for each outcome:
        # (the pair's index, the next state's index, probability times discount).
        self._rewards: list[float] = []
        self._edges: list[tuple[int, int, float]] = []

    def grow(self, size: int) -> None:
        """Expand states until `size` of them are expanded, or none is left."""
        valuation = self._valuation
        while self.expanded < min(size, len(self.states)):
            state = self.states[self.expanded]
            for action in self.actions:
                outcomes = valuation.outcomes(self._model, state, action, self._optimistic) or ()
                reward = 0.0 if outcomes else valuation.unknown(self._optimistic)
                for outcome in outcomes:
                    immediate, discount = valuation.step(outcome)
                    reward += outcome.probability * immediate
                    if discount:
                        number = self.numbers.setdefault(outcome.state, len(self.states))
                        if number == len(self.states):
                            self.states.append(outcome.state)
                        self._edges.append(
                            (len(self._rewards), number, outcome.probability * discount)
                        )
                self._rewards.append(reward)
                self.outcomes.append(outcomes)
            self.expanded += 1

    def solve(self, frontier_value: float) -> NDArray[np.float64]:
        """Q, of shape (expanded, actions). Each unexpanded state has `frontier_value`."""
        rewards, edges = np.array(self._rewards), np.array(self._edges).reshape(-1, 3)
        pairs, targets, weights = edges[:, 0].astype(int), edges[:, 1].astype(int), edges[:, 2]
        values = np.full(len(self.states), frontier_value)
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
                discount = self._valuation.step(outcome)[1]
                if discount and (n := self.numbers[outcome.state]) not in seen:
                    seen.add(n)
                    todo.append(n)
        return {self.states[number]: self.actions[choices[number]] for number in seen}


@dataclass(frozen=True)
class ValueIteration:
    """Exact planning that expands no more of the state space than it needs.

    Unexpanded states get the greatest possible value. Once the greedy policy avoids them even so,
    it is optimal. Past `max_states` their value is 0, and the plan is approximate.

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
        stochastic = len(groups) == 1 and any(len(outcomes) > 1 for outcomes in graph.outcomes)
        policy = graph.greedy(q) if stochastic else None
        steps, complete = self._likeliest_path(graph, q, rng)
        return Plan(steps, complete, policy or {})

    def policy(self, model: Model, state: State) -> dict[State, int]:
        """The greedy action, without optimism, in every state that the model can reach."""
        return {s: q.index(max(q)) for s, q in self.values(model, [state]).items()}

    def values(self, model: Model, states: Sequence[State]) -> dict[State, list[float]]:
        """Each action's value, without optimism, in `states` and all that they lead to."""
        graph = _Graph(model, states, range(model.domain.action_count), self.valuation, False)
        graph.grow(self.max_states)
        return dict(zip(graph.states, graph.solve(0.0).tolist()))

    def _likeliest_path(
        self, graph: _Graph, q: NDArray[np.float64], rng: Random
    ) -> tuple[tuple[Step, ...], bool]:
        """Greedy steps along the likeliest outcomes, and whether they end the episode."""
        steps: list[Step] = []
        visited = set()
        number = 0
        while number < graph.expanded and number not in visited:
            visited.add(number)
            choice = best(dict(enumerate(q[number].tolist())), rng)
            outcomes = graph.outcomes[number * len(graph.actions) + choice]
            if not outcomes:
                return (*steps, Step(graph.actions[choice])), False
            outcome = max(outcomes, key=lambda o: o.probability)
            steps.append(Step(graph.actions[choice], outcome.state))
            _, discount = self.valuation.step(outcome)
            if not discount:
                return tuple(steps), outcome.ended
            number = graph.numbers[outcome.state]
        return tuple(steps), False

    def _solve(self, graph: _Graph) -> tuple[_Graph, NDArray[np.float64]]:
        """Grow `graph` until its greedy policy is optimal or it can grow no more. Also gives Q."""
        size = 1
        while True:
            graph.grow(min(size, self.max_states))
            if graph.expanded == min(len(graph.states), self.max_states):
                return graph, graph.solve(0.0)
            q = graph.solve(self.valuation.unknown(optimistic=True) - _FRONTIER_PENALTY)
            if graph.greedy(q):
                return graph, q
            size *= _GROWTH_FACTOR
