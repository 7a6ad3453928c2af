"""MaxQ-0 (Dietterich) on Taxi's hierarchy, with state abstraction and optimistic values."""

from random import Random
from typing import Any, NamedTuple

import msgspec

from oomdp import Domain, State, Transition
from oomdp.core.model import Learned
from oomdp.core.transition import Vector
from oomdp.learners.factors import Factors, Variables
from oomdp.worlds.taxi import DROPOFF, PICKUP
from oomdp_agents.hierarchy import DESTINATION, MOVES, PASSENGER, X, Y
from oomdp_agents.valuation import best

# Tasks are numbered after the primitive actions: Get, Put, then a Navigate for each stop.
_GET = 6
_PUT = 7
_NAVIGATE = 8
# In a table key, this stands in the parent's place to mean a primitive action's own reward.
_PRIMITIVE = -1
_NAMES = {_GET: "Get", _PUT: "Put"}


class _Saved(msgspec.Struct):
    entries: list[tuple[Variables, float]]


class MaxqValues(Learned):
    """The rewards of primitive actions and the completion values C. All start at 0, the best.

    Throughout, `s` is Taxi's state variables, and a task is a primitive action or a subtask.
    """

    def __init__(self, domain: Domain, factors: Factors, stops: list[Vector]) -> None:
        self.domain, self.encode, self.stops = domain, factors.encode, stops
        self.table: dict[Variables, float] = {}

    def children(self, task: int, s: Variables) -> list[int]:
        """The tasks that `task` may call in `s`."""
        if task >= _NAVIGATE:
            return list(MOVES)
        taxi = s[X], s[Y]
        navigates = [_NAVIGATE + i for i, stop in enumerate(self.stops) if stop != taxi]
        return [*navigates, PICKUP if task == _GET else DROPOFF]

    def has_terminated(self, task: int, s: Variables) -> bool:
        if task >= _NAVIGATE:
            return (s[X], s[Y]) == self.stops[task - _NAVIGATE]
        riding = s[PASSENGER] == len(self.stops)
        return riding if task == _GET else not riding

    def value(self, task: int, s: Variables) -> float:
        """V(task, s): the return from `s` until the task terminates."""
        if task < _GET:
            return self.table.get(self.key(_PRIMITIVE, task, s), 0.0)
        return 0.0 if self.has_terminated(task, s) else max(self.q(task, s).values())

    def q(self, task: int, s: Variables) -> dict[int, float]:
        """Q(task, s, child) = V(child, s) + C(task, s, child), for each child."""
        children = self.children(task, s)
        return {c: self.value(c, s) + self.table.get(self.key(task, c, s), 0.0) for c in children}

    def key(self, task: int, child: int, s: Variables) -> Variables:
        """The table key of C(task, s, child). It has only the variables that matter."""
        if child in MOVES:
            return (task, child) if task == _PRIMITIVE else (task, child, s[X], s[Y])
        target = s[DESTINATION] if child == DROPOFF or task == _PUT else s[PASSENGER]
        if child >= _NAVIGATE:
            return task, child, target  # A Navigate ends at its stop wherever it began.
        return task, child, target, s[X], s[Y]

    def agent(self, rng: Random, *, frozen: bool) -> "Maxq":
        return Maxq(self, rng, frozen=frozen)

    def rules(self) -> list[str]:
        tasks = [_NAMES.get(key[0], "Navigate") for key in self.table if key[0] != _PRIMITIVE]
        return [
            f"{t}: {tasks.count(t)} completion values (values only, no rules)"
            for t in sorted(set(tasks))
        ]

    def to_json(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(_Saved(list(self.table.items()))))

    def restore(self, saved: dict[str, Any]) -> None:
        self.table = dict(msgspec.convert(saved, _Saved).entries)


class _Call(NamedTuple):
    """One level of the call stack: `task` has called `child`, which has `visited` these states."""

    task: int
    child: int
    visited: list[Variables]


class Maxq:
    """Greedy, undiscounted, and with a learning rate of 1, since Taxi is deterministic."""

    def __init__(self, values: MaxqValues, rng: Random, *, frozen: bool = False) -> None:
        self._values, self._rng, self._frozen = values, rng, frozen
        self._stack: list[_Call] = []

    def choose(self, state: State) -> int:
        values = self._values
        s = values.encode(state)
        if self._stack:
            task = self._stack[-1].child
        else:
            # Root has no choice to make: exactly one of Get and Put has not terminated.
            task = _PUT if values.has_terminated(_GET, s) else _GET
        while task >= _GET:
            self._stack.append(_Call(task, best(values.q(task, s), self._rng), []))
            task = self._stack[-1].child
        return task

    def observe(self, transition: Transition) -> None:
        values = self._values
        s, after = values.encode(transition.state), values.encode(transition.next_state)
        updates = {values.key(_PRIMITIVE, transition.action, s): transition.reward}
        for call in self._stack:
            call.visited.append(s)
        while self._stack and (
            self._stack[-1].child < _GET or values.has_terminated(self._stack[-1].child, after)
        ):
            task, child, visited = self._stack.pop()
            if not self._frozen:
                values.table.update(updates)
                completion = 0.0 if transition.ended else values.value(task, after)
                values.table.update((values.key(task, child, v), completion) for v in visited)
        if transition.ended or transition.truncated:
            self._stack.clear()
