"""MaxQ-0 (Dietterich) on Taxi's hierarchy, with state abstraction and optimistic values."""

from random import Random
from typing import Any, NamedTuple

import msgspec

from oomdp import Domain, State, Transition
from oomdp.core.model import Learned
from oomdp.core.transition import Vector
from oomdp.learners.factors import Factors, Values
from oomdp.worlds.taxi import DROPOFF, PICKUP
from oomdp_agents.hierarchy import MOVES
from oomdp_agents.valuation import best

# Tasks are numbered after the primitive actions: Get, Put, then a Navigate for each stop.
_GET, _PUT, _NAVIGATE = 6, 7, 8
_NAMES = {_GET: "Get", _PUT: "Put"}


class _Saved(msgspec.Struct):
    entries: list[tuple[Values, float]]


class MaxqValues(Learned):
    """The rewards of actions and the completion values C. All start at 0, the best possible."""

    def __init__(self, domain: Domain, factors: Factors, stops: list[Vector]) -> None:
        self.domain, self.encode, self.stops = domain, factors.encode, stops
        self.table: dict[Values, float] = {}

    def children(self, task: int, s: Values) -> list[int]:
        if task >= _NAVIGATE:
            return list(MOVES)
        navigates = [_NAVIGATE + i for i, stop in enumerate(self.stops) if stop != s[:2]]
        return [*navigates, PICKUP if task == _GET else DROPOFF]

    def is_over(self, task: int, s: Values) -> bool:
        if task >= _NAVIGATE:
            return s[:2] == self.stops[task - _NAVIGATE]
        return (s[2] == len(self.stops)) == (task == _GET)

    def value(self, task: int, s: Values) -> float:
        if task < _GET:
            return self.table.get(self.key(-1, task, s), 0.0)
        return 0.0 if self.is_over(task, s) else max(self.q(task, s).values())

    def q(self, task: int, s: Values) -> dict[int, float]:
        children = self.children(task, s)
        return {c: self.value(c, s) + self.table.get(self.key(task, c, s), 0.0) for c in children}

    def key(self, task: int, child: int, s: Values) -> Values:
        """The variables that matter to C(task, s, child); with task -1, to the child's reward."""
        if child in MOVES:
            return (task, child) if task < 0 else (task, child, *s[:2])
        target = s[3] if child == DROPOFF or task == _PUT else s[2]
        # A Navigate ends at its stop wherever it began.
        return (task, child, target) if child >= _NAVIGATE else (task, child, target, *s[:2])

    def agent(self, rng: Random, *, frozen: bool) -> "Maxq":
        return Maxq(self, rng, frozen=frozen)

    def rules(self) -> list[str]:
        tasks = [_NAMES.get(key[0], "Navigate") for key in self.table if key[0] >= 0]
        return [
            f"{t}: {tasks.count(t)} completion values (values only, no rules)"
            for t in sorted(set(tasks))
        ]

    def to_json(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(_Saved(list(self.table.items()))))

    def restore(self, saved: dict[str, Any]) -> None:
        self.table = dict(msgspec.convert(saved, _Saved).entries)


class _Call(NamedTuple):
    """`task` has called `child`, which has been running through `visited`."""

    task: int
    child: int
    visited: list[Values]


class Maxq:
    """Greedy, undiscounted, and with a learning rate of 1, since Taxi is deterministic."""

    def __init__(self, values: MaxqValues, rng: Random, *, frozen: bool = False) -> None:
        self._values, self._rng, self._frozen = values, rng, frozen
        self._stack: list[_Call] = []

    def choose(self, state: State) -> int:
        values = self._values
        s = values.encode(state)
        # Root has no choice to make: exactly one of Get and Put is not over.
        task = self._stack[-1].child if self._stack else _PUT if values.is_over(_GET, s) else _GET
        while task >= _GET:
            self._stack.append(_Call(task, best(values.q(task, s), self._rng), []))
            task = self._stack[-1].child
        return task

    def observe(self, transition: Transition) -> None:
        values = self._values
        s, after = values.encode(transition.state), values.encode(transition.next_state)
        updates = {values.key(-1, transition.action, s): transition.reward}
        for call in self._stack:
            call.visited.append(s)
        while self._stack and (
            self._stack[-1].child < _GET or values.is_over(self._stack[-1].child, after)
        ):
            task, child, visited = self._stack.pop()
            if not self._frozen:
                values.table.update(updates)
                rest = 0.0 if transition.ended else values.value(task, after)
                values.table.update((values.key(task, child, v), rest) for v in visited)
        if transition.ended or transition.truncated:
            self._stack.clear()
